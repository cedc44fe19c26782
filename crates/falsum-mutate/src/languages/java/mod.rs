//! Java: its tables, which code is mutated, and the operators specific to it.
//!
//! This is the smallest language, and the one to copy when adding another.

mod type_rules;

use crate::Operator;
use crate::edit::Edit;
use crate::language::{Eligibility, Grammar, Language};
use crate::operators::{c_like, replace_text};
use crate::syntax::Node;
use crate::tables::{Quirks, Tables};
use crate::types::TypeRules;

pub struct Java;

const TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "assignment_expression",
    precedence: c_like::PRECEDENCE,
    unmixable_operators: &[],
    and_or: ["&&", "||"],
    equality: ["==", "!="],
    unary: &["unary_expression"],
    not: "!",
    boolean: &["false", "true"],
    false_true: ["false", "true"],
    number: &["decimal_integer_literal", "hex_integer_literal", "binary_integer_literal"],
    text: &["string_literal"],
    branch: &["if_statement", "ternary_expression"],
    conditional_loop: &["while_statement", "do_statement", "for_statement"],
    unforceable_conditions: &[],
    call: &["method_invocation", "object_creation_expression"],
    unswappable_arguments: &["lambda_expression", "method_reference"],
    break_continue: ["break_statement", "continue_statement"],
    statement: &[
        "expression_statement",
        "return_statement",
        "throw_statement",
        "break_statement",
        "continue_statement",
    ],
    error_statement: "throw new AssertionError(\"mutant\");",
    separator: ".",
    runs_top_level: false,
    is_typed: true,
    quirks: Quirks::NONE,
};

const LISTS: &[&str] = &["block", "constructor_body", "switch_block_statement_group"];
const TYPES: &[&str] =
    &["class_declaration", "enum_declaration", "interface_declaration", "record_declaration"];
const METHODS: &[&str] =
    &["method_declaration", "constructor_declaration", "compact_constructor_declaration"];
const LOGGERS: &[&str] = &["log", "logger"];

/// The empty values of a method's return type.
fn empty_values(method: Node) -> &'static [&'static str] {
    match method.field("type").map_or("", Node::kind) {
        "void_type" => &[""],
        "boolean_type" => &["false", "true"],
        "integral_type" | "floating_point_type" => &["0"],
        "" => &[],
        _ => &["null"],
    }
}

impl Language for Java {
    fn name(&self) -> &'static str {
        "java"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["java"]
    }

    fn grammar(&self) -> Grammar {
        tree_sitter_java::LANGUAGE.into()
    }

    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn type_rules(&self) -> &'static dyn TypeRules {
        &Java
    }

    fn eligibility(&self, node: Node) -> Eligibility {
        let owner =
            node.expression().and_then(|call| call.field("object")).map(|owner| owner.text().to_lowercase());
        if node.is(&["annotation", "switch_label", "assert_statement"]) {
            Eligibility::Never
        } else if owner.is_some_and(|owner| LOGGERS.contains(&owner.as_str())) {
            Eligibility::Arid
        } else {
            Eligibility::Ordinary
        }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        let is_field =
            node.parent_is(&["field_declaration", "constant_declaration"]) || node.kind() == "enum_constant";
        let name = node.field("name").filter(|_| node.is(TYPES) || node.is(METHODS) || is_field)?;
        Some((name.text().to_owned(), !node.is(TYPES)))
    }

    fn add_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        let method =
            || node.ancestors().find(|outer| outer.is(METHODS) || outer.kind() == "lambda_expression");
        let values = || method().map_or(&[][..], empty_values);
        match node.kind() {
            "update_expression" => edits.extend(c_like::swap_increment(node)),
            "string_literal" => edits.push(replace_text(node, node.text() == "\"\"", "", "\"")),
            "block" if node.parent_is(METHODS) => edits.extend(c_like::replace_body(node, values())),
            _ if node.parent_is(&["return_statement"]) => edits.extend(c_like::empty_return(node, values())),
            _ => {}
        }
    }

    /// The compiler rejects code that it can see is unreachable, so these edits hide that from it.
    fn adjust_edit(&self, node: Node, mut edit: Edit) -> Option<Edit> {
        match edit.operator {
            Operator::StatementError if node.kind() == "expression_statement" => {
                edit.replacement = format!("{{ if (true) {} }}", edit.replacement)
            }
            Operator::LoopFalse => edit.replacement = "Boolean.FALSE".to_owned(),
            _ => {}
        }
        c_like::adjust_edit(&TABLES, LISTS, node, edit)
    }
}
