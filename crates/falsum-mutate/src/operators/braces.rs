//! Operators and rules for the languages that are written as C is.

use super::Edit;
use crate::Operator;
use crate::language::Tables;
use crate::syntax::Node;

/// As C has it, from the loosest binding to the tightest.
pub const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `++` for `--`, before or after its operand.
pub fn step(update: Node) -> Option<Edit> {
    let sign = update.children().find(|part| ["++", "--"].contains(&part.text()))?;
    Some(Edit::within(
        Operator::ArithmeticAssign,
        update,
        sign.span(),
        if sign.text() == "++" { "--" } else { "++" },
    ))
}

/// A function's body as one that only returns each of these values. An empty value is for a function that gives none.
pub fn bodies<'a>(body: Node<'a>, values: &'a [&str]) -> impl Iterator<Item = Edit> {
    let spelled =
        |value: &&str| if value.is_empty() { "{ }".to_owned() } else { format!("{{ return {value}; }}") };
    let has_code = body.named_children().next().is_some();
    values
        .iter()
        .filter(move |_| has_code)
        .map(move |value| Edit::new(Operator::FunctionBody, body, spelled(value)))
}

/// A returned value as the empty one of its type.
pub fn emptied(value: Node, values: &[&str]) -> Option<Edit> {
    values
        .first()
        .filter(|empty| !empty.is_empty())
        .map(|empty| Edit::new(Operator::EmptyReturn, value, *empty))
}

/// Keeps a statement's place filled, and leaves alone what cannot do without it. `lists` hold statements side by side.
pub fn fit(tables: &Tables, lists: &[&str], node: Node, mut edit: Edit) -> Option<Edit> {
    let is_last_return = || {
        let ends_body = node.next().is_some_and(|next| next.text() == "}")
            && node
                .parent()
                .and_then(Node::parent)
                .is_some_and(|outer| outer.field("name").or(outer.field("declarator")).is_some());
        node.kind() == "return_statement" && ends_body
    };
    let has_text = || node.children().any(|operand| operand.is(tables.text));
    match edit.operator {
        Operator::StatementError if node.is(&tables.break_continue) => return None,
        Operator::StatementError | Operator::DeleteStatement if node.text() == ";" => return None,
        Operator::DeleteStatement if is_last_return() => return None,
        Operator::DeleteStatement if !node.parent_is(lists) => edit.replacement = "{ }".to_owned(),
        Operator::Arithmetic | Operator::ArithmeticAssign | Operator::Shift if has_text() => return None,
        _ => {}
    }
    Some(edit)
}
