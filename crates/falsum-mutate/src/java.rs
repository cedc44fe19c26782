//! Java.

mod typing;

use crate::Operator;
use crate::equivalence::Typing;
use crate::language::{Grammar, Language, Quirks, Standing, Tables};
use crate::operators::{Edit, braces, other_text};
use crate::syntax::Node;

pub struct Java;

const TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "assignment_expression",
    precedence: braces::PRECEDENCE,
    unranked: &[],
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
    fixed_conditions: &[],
    call: &["method_invocation", "object_creation_expression"],
    fixed_arguments: &["lambda_expression", "method_reference"],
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

/// The empty values of what a method returns.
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

    fn typing(&self) -> &'static dyn Typing {
        &Java
    }

    fn standing(&self, node: Node) -> Standing {
        let owner =
            node.expression().and_then(|call| call.field("object")).map(|owner| owner.text().to_lowercase());
        if node.is(&["annotation", "switch_label", "assert_statement"]) {
            Standing::Never
        } else if owner.is_some_and(|owner| LOGGERS.contains(&owner.as_str())) {
            Standing::Arid
        } else {
            Standing::Ordinary
        }
    }

    fn item(&self, node: Node) -> Option<(String, bool)> {
        let is_field =
            node.parent_is(&["field_declaration", "constant_declaration"]) || node.kind() == "enum_constant";
        let name = node.field("name").filter(|_| node.is(TYPES) || node.is(METHODS) || is_field)?;
        Some((name.text().to_owned(), !node.is(TYPES)))
    }

    fn own_edits(&self, node: Node, edits: &mut Vec<Edit>) {
        let method = || node.lineage().find(|outer| outer.is(METHODS) || outer.kind() == "lambda_expression");
        let values = || method().map_or(&[][..], empty_values);
        match node.kind() {
            "update_expression" => edits.extend(braces::step(node)),
            "string_literal" => edits.push(other_text(node, node.text() == "\"\"", "", "\"")),
            "block" if node.parent_is(METHODS) => edits.extend(braces::bodies(node, values())),
            _ if node.parent_is(&["return_statement"]) => edits.extend(braces::emptied(node, values())),
            _ => {}
        }
    }

    /// The compiler refuses code that it can see is never reached.
    fn refine(&self, node: Node, mut edit: Edit) -> Option<Edit> {
        match edit.operator {
            Operator::StatementError if node.kind() == "expression_statement" => {
                edit.replacement = format!("{{ if (true) {} }}", edit.replacement)
            }
            Operator::LoopFalse => edit.replacement = "Boolean.FALSE".to_owned(),
            _ => {}
        }
        braces::fit(&TABLES, LISTS, node, edit)
    }
}
