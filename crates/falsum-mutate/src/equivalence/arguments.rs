//! Proves that swapping two arguments changes nothing when both are the same value, as in `f(16, 0x10)`.

use crate::literals::{integer, plain_text, without_parentheses};
use crate::syntax::Node;
use crate::types::{ExpressionKind, TypeResolver};
use crate::{Certainty, Equivalence};

/// Above this, the base of a number may decide its type.
const MAX_COMPARED_INTEGER: u128 = i32::MAX as u128;

/// `first` is the index of the first swapped argument.
pub fn same<'a>(resolver: &TypeResolver<'a>, call: Node<'a>, first: usize) -> Option<Equivalence> {
    let mut pair = call.field("arguments")?.named_children().skip(first);
    // The way in which a literal is written may select another overload.
    let is_overloaded = || call.field("function").is_some_and(|name| resolver.names().count(name.text()) > 1);
    (are_alike(resolver, pair.next()?, pair.next()?) && !is_overloaded()).then_some(Equivalence {
        certainty: Certainty::Enforced,
        reason: "both arguments are the same value",
    })
}

fn are_alike<'a>(resolver: &TypeResolver<'a>, one: Node<'a>, other: Node<'a>) -> bool {
    let (tables, one, other) = (resolver.tables, without_parentheses(one), without_parentheses(other));
    if let Some(number) = integer(tables, one).filter(|(value, _)| *value <= MAX_COMPARED_INTEGER) {
        return integer(tables, other) == Some(number);
    } else if let Some(text) = plain_text(tables, one) {
        return plain_text(tables, other) == Some(text);
    } else if one.kind() != other.kind() {
        return false;
    } else if one.children().next().is_none() {
        return one.text() == other.text();
    }
    let has_no_effect = one.is(tables.binary)
        || (one.is(tables.unary) && one.text().starts_with(['-', '!']))
        || matches!(resolver.type_rules.expression_kind(one), Some(ExpressionKind::Member(..)));
    has_no_effect
        && one.children().count() == other.children().count()
        && one.children().zip(other.children()).all(|(one, other)| are_alike(resolver, one, other))
}
