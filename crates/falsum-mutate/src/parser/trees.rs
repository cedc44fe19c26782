//! The tables and helpers for the syntax trees that this parser makes, which all dialects share.

use crate::syntax::Node;
use crate::tables::{Quirks, Tables};

/// A dialect adds its precedence and its error statement.
pub const TABLES: Tables = Tables {
    binary: &["binary_expression"],
    compound_assignment: "assignment_expression",
    precedence: &[],
    unmixable_operators: &[],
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
    unforceable_conditions: &[],
    call: &["call_expression"],
    unswappable_arguments: &["mutate_expression", "function"],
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

/// A function without a name is named after its keyword, such as `constructor` or `receive`.
pub fn item(node: Node) -> Option<(String, bool)> {
    let name = node.is(&["container", "function", "constant"]).then(|| node.field("name"))??;
    Some((name.text().split_whitespace().collect::<Vec<_>>().join(" "), node.kind() != "container"))
}

pub fn function_of(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|outer| outer.kind() == "function")
}

pub fn name_of(node: Node<'_>) -> &str {
    node.field("name").map_or("", Node::text)
}

/// The name of the function that a call or a call statement calls, without its receiver.
pub fn callee(node: Node<'_>) -> &str {
    let function = node.expression().and_then(|call| call.field("function"));
    function.map_or("", |function| function.field("property").unwrap_or(function).text())
}
