//! What the shared operators are told of the trees that this parser makes.

use crate::language::{Quirks, Tables};
use crate::syntax::Node;

/// A dialect adds its precedence and its error statement.
pub const TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "assignment_expression",
    precedence: &[],
    unranked: &[],
    and_or: ["&&", "||"],
    equality: ["==", "!="],
    unary: &["unary_expression"],
    not: "!",
    boolean: &["boolean"],
    false_true: ["false", "true"],
    number: &["number"],
    text: &["string"],
    branch: &["if_statement", "ternary_expression"],
    conditional_loop: &["while_statement", "for_statement"],
    fixed_conditions: &[],
    call: &["call_expression"],
    fixed_arguments: &["mutate_expression", "function"],
    break_continue: ["break_statement", "continue_statement"],
    statement: &[
        "expression_statement",
        "return_statement",
        "emit_statement",
        "throw_statement",
        "assert_statement",
        "break_statement",
        "continue_statement",
    ],
    error_statement: "",
    separator: ".",
    runs_top_level: false,
    is_typed: true,
    quirks: Quirks { tuples: &["tuple_expression"], ..Quirks::NONE },
};

/// A function with no name goes by its keyword, such as `constructor` or `receive`.
pub fn item(node: Node) -> Option<(String, bool)> {
    let name = node.is(&["container", "function", "constant"]).then(|| node.field("name"))??;
    Some((name.text().split_whitespace().collect::<Vec<_>>().join(" "), node.kind() != "container"))
}

pub fn function_of(node: Node<'_>) -> Option<Node<'_>> {
    node.lineage().find(|outer| outer.kind() == "function")
}

pub fn name_of(node: Node<'_>) -> &str {
    node.field("name").map_or("", Node::text)
}

/// The last name in what a call, or a statement that is one, calls.
pub fn callee(node: Node<'_>) -> &str {
    let function = node.expression().and_then(|call| call.field("function"));
    function.map_or("", |function| function.field("property").unwrap_or(function).text())
}
