//! Operators and corrections that languages with C-like syntax can choose to use.

use crate::Operator;
use crate::edit::Edit;
use crate::syntax::Node;
use crate::tables::Tables;

/// The binary operators of C, from the lowest precedence to the highest.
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

/// Swaps `++` and `--`.
pub fn swap_increment(update: Node) -> Option<Edit> {
    let symbol = update.children().find(|part| ["++", "--"].contains(&part.text()))?;
    Some(Edit::within(
        Operator::ArithmeticAssign,
        update,
        symbol.span(),
        if symbol.text() == "++" { "--" } else { "++" },
    ))
}

/// Replaces a function's body with a return of each value in turn. An empty string stands for `void`.
pub fn replace_body<'a>(body: Node<'a>, values: &'a [&str]) -> impl Iterator<Item = Edit> {
    let body_text =
        |value: &&str| if value.is_empty() { "{ }".to_owned() } else { format!("{{ return {value}; }}") };
    let has_code = body.named_children().next().is_some();
    values
        .iter()
        .filter(move |_| has_code)
        .map(move |value| Edit::new(Operator::FunctionBody, body, body_text(value)))
}

/// Replaces a returned value with the first of the empty values of its type.
pub fn empty_return(value: Node, values: &[&str]) -> Option<Edit> {
    values
        .first()
        .filter(|empty| !empty.is_empty())
        .map(|empty| Edit::new(Operator::EmptyReturn, value, *empty))
}

/// Drops edits that cannot compile, and turns a deleted statement into `{ }` where the syntax needs one.
/// `lists` are the node kinds from which a statement can simply be removed.
pub fn adjust_edit(tables: &Tables, lists: &[&str], node: Node, mut edit: Edit) -> Option<Edit> {
    let is_last_return = || {
        let ends_body = node.next_sibling().is_some_and(|next| next.text() == "}")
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
