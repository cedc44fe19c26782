//! Recognises mutants that are probably equivalent, although nothing proves it.

use crate::literals::operation;
use crate::syntax::Node;
use crate::types::{TypeKind, TypeResolver};
use crate::{Certainty, Equivalence};

const CAPACITY_CALLS: &[&str] = &["make", "reserve", "reserve_exact", "shrink_to", "with_capacity"];
/// The tokens of an `if` or a ternary that are not part of the two values it chooses between.
const CHOICE_TOKENS: &[&str] = &["if", "else", "return", "?", ":", "=", ";", "{", "}", "(", ")"];

/// Recognises a change to a capacity hint. It is only called for nodes in arid code.
pub fn capacity(node: Node) -> Option<Equivalence> {
    let mut callees = node
        .ancestors()
        .filter(|list| list.field_name() == "arguments")
        .filter_map(|list| list.parent()?.field("function")?.text().rsplit(['.', ':']).next());
    callees
        .any(|name| CAPACITY_CALLS.contains(&name))
        .then_some(Equivalence { certainty: Certainty::Guess, reason: "a capacity is only a hint" })
}

/// Recognises `>` becoming `>=` in `if a > b { a } else { b }` or `if a > b { b = a }`, which only changes a tie.
pub fn tie_break<'a>(resolver: &TypeResolver<'a>, node: Node<'a>, new: &str) -> Option<Equivalence> {
    let (left, old, right) = operation(resolver.tables, node)?;
    if ![["<", "<="], [">", ">="]].iter().any(|pair| pair.contains(&old) && pair.contains(&new)) {
        return None;
    }
    let is_bracket = |outer: &Node| outer.is(&["parenthesized_expression", "condition_clause"]);
    let choice = node.ancestors().skip(1).find(|outer| !is_bracket(outer))?;
    let arms = || value_tokens(choice).filter(|word| !node.span().contains(word.span())).map(Node::text);
    let chooses = |one, other| arms().eq(value_tokens(one).chain(value_tokens(other)).map(Node::text));
    // Floats and objects can be equal and still differ.
    let is_interchangeable =
        |operand| !matches!(resolver.type_of(operand).kind, TypeKind::Other | TypeKind::Named(_));
    ((chooses(left, right) || chooses(right, left)) && is_interchangeable(left) && is_interchangeable(right))
        .then_some(Equivalence { certainty: Certainty::Guess, reason: "of two equal values, either will do" })
}

fn value_tokens(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.subtree().filter(|part| part.children().next().is_none() && !CHOICE_TOKENS.contains(&part.text()))
}
