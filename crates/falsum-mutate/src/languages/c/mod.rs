//! C and C++: their tables, which code is mutated, and the operators specific to them.

mod type_rules;

use crate::Operator;
use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::operators::{c_like, opposite, replace_text};
use crate::syntax::Node;
use crate::tables::{Quirks, Tables};
use crate::types::TypeRules;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CFamily {
    C,
    /// A header may be of either language, so it is read as C++ and gets mutants that both accept.
    Header,
    Cpp,
}

const C_TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "assignment_expression",
    precedence: c_like::PRECEDENCE,
    unmixable_operators: &[],
    and_or: ["&&", "||"],
    equality: ["==", "!="],
    unary: &["unary_expression"],
    not: "!",
    boolean: &[],
    false_true: ["0", "1"],
    number: &["number_literal"],
    text: &["string_literal"],
    branch: &["if_statement", "conditional_expression"],
    conditional_loop: &["while_statement", "do_statement", "for_statement"],
    unforceable_conditions: &["declaration"],
    call: &["call_expression"],
    unswappable_arguments: &[],
    break_continue: ["break_statement", "continue_statement"],
    statement: &["expression_statement", "return_statement", "break_statement", "continue_statement"],
    error_statement: "__builtin_trap();",
    separator: "::",
    runs_top_level: false,
    is_typed: true,
    quirks: Quirks { member_lists: &["declaration_list"], ..Quirks::NONE },
};
const HEADER_TABLES: Tables = Tables {
    unforceable_conditions: &["declaration", "init_statement"],
    unswappable_arguments: &["lambda_expression", "parameter_pack_expansion"],
    statement: &[
        "expression_statement",
        "return_statement",
        "throw_statement",
        "break_statement",
        "continue_statement",
    ],
    ..C_TABLES
};
const CPP_TABLES: Tables =
    Tables { false_true: ["false", "true"], error_statement: "throw \"mutant\";", ..HEADER_TABLES };

const LISTS: &[&str] = &["compound_statement", "preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif"];
const NOT_CODE: &[&str] = &[
    "attribute_declaration",
    "attribute_specifier",
    "enum_specifier",
    "gnu_asm_expression",
    "sizeof_expression",
    "static_assert_declaration",
    "template_argument_list",
    "template_parameter_list",
];
const SCOPES: &[&str] = &["class_specifier", "struct_specifier", "namespace_definition"];
const BOOLEANS: &[[&str; 2]] = &[["false", "true"], ["FALSE", "TRUE"]];
const CHECKS: &[&str] = &["assert", "static_assert", "_Static_assert"];

/// The chain of declarators in a declaration, from the outermost pointer or reference down to the name.
fn declared(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(declaration.field("declarator"), |outer| match outer.kind() {
        "reference_declarator" | "parenthesized_declarator" => outer.named_children().next(),
        _ => outer.field("declarator"),
    })
}

impl CFamily {
    /// The empty values of a function's return type.
    fn empty_values(self, function: Node) -> &'static [&'static str] {
        let declarator = declared(function).next().map_or("", Node::kind);
        match (declarator, function.field("type").map(|kind| (kind.kind(), kind.text()))) {
            ("pointer_declarator", _) => &["0"],
            ("function_declarator", Some((_, "void"))) => &[""],
            ("function_declarator", Some((_, "bool"))) => &["false", "true"],
            ("function_declarator", Some(("primitive_type" | "sized_type_specifier", _))) => &["0"],
            ("function_declarator", Some((kind, _)))
                if self == Self::Cpp && kind != "placeholder_type_specifier" =>
            {
                &["{}"]
            }
            _ => &[],
        }
    }
}

impl Language for CFamily {
    fn name(&self) -> &'static str {
        if *self == Self::Cpp { "cpp" } else { "c" }
    }

    fn extensions(&self) -> &'static [&'static str] {
        match self {
            Self::C => &["c"],
            Self::Header => &["h"],
            Self::Cpp => &["cc", "cpp", "cxx", "hh", "hpp", "hxx"],
        }
    }

    fn grammar(&self) -> Grammar {
        if *self == Self::C { tree_sitter_c::LANGUAGE } else { tree_sitter_cpp::LANGUAGE }.into()
    }

    fn tables(&self) -> &'static Tables {
        [&C_TABLES, &HEADER_TABLES, &CPP_TABLES][*self as usize]
    }

    fn is_auxiliary(&self, file_name: &str) -> bool {
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        stem.split(['_', '-', '.']).any(|word| ["test", "tests", "unittest"].contains(&word))
            || ["Test", "Tests"].iter().any(|end| stem.ends_with(end))
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        match self {
            Self::Header => &Self::Header,
            Self::C | Self::Cpp => &Self::C,
        }
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        let callee = node.expression().and_then(|call| call.field("function")).map_or("", Node::text);
        let is_fixed = match (node.field_name(), node.parent().map_or("", Node::kind)) {
            ("condition", outer) => outer.starts_with("preproc"),
            pair => matches!(pair, ("size", "array_declarator") | ("value", "case_statement")),
        };
        if node.is(NOT_CODE) || is_fixed {
            Eligibility::Never
        } else if CHECKS.contains(&callee) || callee.ends_with(".reserve") {
            Eligibility::Arid
        } else {
            Eligibility::Ordinary
        }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        let is_outside_code = || !node.ancestors().any(|outer| outer.kind() == "compound_statement");
        let name = match node.kind() {
            "function_definition" => declared(node).last()?,
            "declaration" | "field_declaration" if is_outside_code() => declared(node).last()?,
            _ => node.field("name").filter(|_| node.is(SCOPES) && node.field("body").is_some())?,
        };
        Some((name.text().split_whitespace().collect(), !node.is(SCOPES)))
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        let function =
            || node.ancestors().find(|outer| outer.is(&["function_definition", "lambda_expression"]));
        let values = || function().map_or(&[][..], |function| self.empty_values(function));
        let last = node.named_children().last();
        if node.parent_is(&["return_statement"]) {
            edits.extend(c_like::empty_return(node, values()));
        }
        if let Some((word, next)) = node
            .children()
            .find(|word| word.text() == "virtual")
            .and_then(|word| Some((word, word.next_sibling()?)))
        {
            let span = (word.span().start..next.span().start).into();
            edits.push(Edit { span, ..Edit::new(Operator::DropVirtual, word, "") });
        }
        match (node.kind(), last) {
            ("update_expression", _) => edits.extend(c_like::swap_increment(node)),
            ("true" | "false", _) => edits.extend(
                opposite(node.text(), BOOLEANS).map(|other| Edit::new(Operator::Boolean, node, other)),
            ),
            ("string_literal", _)
                if node.text().starts_with('"') && !node.parent_is(&["concatenated_string"]) =>
            {
                edits.push(replace_text(node, node.text() == "\"\"", "", "\""))
            }
            ("compound_statement", _) if node.parent_is(&["function_definition"]) => {
                edits.extend(c_like::replace_body(node, values()))
            }
            ("delete_expression", Some(operand)) => {
                let is_array = node.children().any(|part| part.text() == "[");
                let other = format!("delete{} {}", if is_array { "" } else { "[]" }, operand.text());
                edits.push(Edit::new(Operator::DeleteForm, node, other));
            }
            ("call_expression", Some(list)) if node.text().starts_with("std::move(") => {
                if let [moved] = list.named_children().collect::<Vec<_>>()[..]
                    && node.field("function").is_some_and(|callee| callee.text() == "std::move")
                {
                    edits.push(Edit::new(Operator::DropMove, node, moved.text()));
                }
            }
            _ => {}
        }
    }

    fn adjust_edit(&self, node: Node, edit: Edit) -> Option<Edit> {
        let is_octal =
            || node.text().starts_with('0') && node.text()[1..].starts_with(|c: char| c.is_ascii_digit());
        let is_stream =
            || ["std::c", "cout", "cerr", "os ", "out "].iter().any(|start| node.text().starts_with(start));
        match edit.operator {
            Operator::Number
                if is_octal() || node.text().contains('\'') || node.field_name() == "default_value" =>
            {
                None
            }
            Operator::Shift if is_stream() => None,
            _ => c_like::adjust_edit(self.tables(), LISTS, node, edit),
        }
    }
}
