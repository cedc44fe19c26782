//! The rule for swapped arguments that are one value, spelled in two ways.

use super::literals::{bare, integer, plain_text};
use super::{Form, Reader};
use crate::syntax::Node;
use crate::{Equivalence, Ground};

/// Above this, the base of a number may decide its type.
const LARGEST: u128 = i32::MAX as u128;

/// `first` is the place of the first of the two among the arguments.
pub fn same<'a>(reader: &Reader<'a>, call: Node<'a>, first: usize) -> Option<Equivalence> {
    let mut pair = call.field("arguments")?.named_children().skip(first);
    // The spelling of a literal may choose between overloads.
    let is_overloaded = || call.field("function").is_some_and(|name| reader.names().count(name.text()) > 1);
    (are_alike(reader, pair.next()?, pair.next()?) && !is_overloaded())
        .then_some(Equivalence { ground: Ground::Enforced, reason: "both arguments are the same value" })
}

fn are_alike<'a>(reader: &Reader<'a>, one: Node<'a>, other: Node<'a>) -> bool {
    let (tables, one, other) = (reader.tables, bare(one), bare(other));
    if let Some(number) = integer(tables, one).filter(|(value, _)| *value <= LARGEST) {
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
        || matches!(reader.typing.form(one), Some(Form::Member(..)));
    has_no_effect
        && one.children().count() == other.children().count()
        && one.children().zip(other.children()).all(|(one, other)| are_alike(reader, one, other))
}
