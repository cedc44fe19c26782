//! Changes that seldom matter, though nothing proves it.

use super::literals::operation;
use super::{Reader, Shape};
use crate::syntax::Node;
use crate::{Equivalence, Ground};

const CAPACITY_CALLS: &[&str] = &["make", "reserve", "reserve_exact", "shrink_to", "with_capacity"];
/// All that a choice between two values has beside them.
const FRAME: &[&str] = &["if", "else", "return", "?", ":", "=", ";", "{", "}", "(", ")"];

/// For a node in arid code.
pub fn capacity(node: Node) -> Option<Equivalence> {
    let mut callees = node
        .lineage()
        .filter(|list| list.role() == "arguments")
        .filter_map(|list| list.parent()?.field("function")?.text().rsplit(['.', ':']).next());
    callees
        .any(|name| CAPACITY_CALLS.contains(&name))
        .then_some(Equivalence { ground: Ground::Guess, reason: "a capacity is only a hint" })
}

/// `if a > b { a } else { b }` and `if a > b { b = a }`, with `>=`.
pub fn tie<'a>(reader: &Reader<'a>, node: Node<'a>, new: &str) -> Option<Equivalence> {
    let (left, old, right) = operation(reader.tables, node)?;
    if ![["<", "<="], [">", ">="]].iter().any(|pair| pair.contains(&old) && pair.contains(&new)) {
        return None;
    }
    let is_bracket = |outer: &Node| outer.is(&["parenthesized_expression", "condition_clause"]);
    let choice = node.lineage().skip(1).find(|outer| !is_bracket(outer))?;
    let arms = || words(choice).filter(|word| !node.span().contains(word.span())).map(Node::text);
    let chooses = |one, other| arms().eq(words(one).chain(words(other)).map(Node::text));
    // Floats and objects can be equal and still differ.
    let is_plain = |operand| !matches!(reader.type_of(operand).shape, Shape::Other | Shape::Named(_));
    ((chooses(left, right) || chooses(right, left)) && is_plain(left) && is_plain(right))
        .then_some(Equivalence { ground: Ground::Guess, reason: "of two equal values, either will do" })
}

fn words(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.subtree().filter(|part| part.children().next().is_none() && !FRAME.contains(&part.text()))
}
