//! The rules for integers: comparing what is never negative with zero, and operands that change nothing.

use super::literals::{bare, integer, operation};
use super::{Form, Reader, Shape, Type};
use crate::syntax::Node;
use crate::{Equivalence, Ground};

const NEVER_NEGATIVE: &str = "an unsigned value or a length is never below zero";

fn is_number(reader: &Reader, node: Node, number: u128) -> bool {
    integer(reader.tables, node).is_some_and(|(value, _)| value == number)
}

/// What a comparison with zero gives for zero, and for anything above.
fn outcomes(sign: &str, zero_is_first: bool) -> Option<[bool; 2]> {
    Some(match sign {
        "==" | "===" => [true, false],
        "!=" | "!==" => [false, true],
        "<" => [false, zero_is_first],
        "<=" => [true, zero_is_first],
        ">" => [false, !zero_is_first],
        ">=" => [true, !zero_is_first],
        _ => return None,
    })
}

/// The operand that a node compares with zero, the outcomes, and whether the zero comes first.
fn against_zero<'a>(reader: &Reader<'a>, node: Node<'a>) -> Option<(Node<'a>, [bool; 2], bool)> {
    let (left, sign, right) = operation(reader.tables, node)?;
    let zero_is_first = is_number(reader, left, 0);
    let operand = if zero_is_first { right } else { is_number(reader, right, 0).then_some(left)? };
    Some((operand, outcomes(sign, zero_is_first)?, zero_is_first))
}

/// Whoever writes `x >= 0` expects that `x` can be negative, so for such a comparison not knowing is no guess.
fn never_negative(operand: &Type, outcomes: [bool; 2]) -> Option<Equivalence> {
    let ground = match operand.shape {
        Shape::Unsigned | Shape::Count => operand.ground,
        Shape::Unknown | Shape::Whole if outcomes[0] != outcomes[1] => Ground::Guess,
        _ => return None,
    };
    Some(Equivalence { ground, reason: NEVER_NEGATIVE })
}

pub fn other_comparison<'a>(reader: &Reader<'a>, node: Node<'a>, new: &str) -> Option<Equivalence> {
    let (operand, old, zero_is_first) = against_zero(reader, node)?;
    (outcomes(new, zero_is_first)? == old).then(|| never_negative(&reader.type_of(operand), old))?
}

pub fn forced_comparison<'a>(reader: &Reader<'a>, node: Node<'a>, value: bool) -> Option<Equivalence> {
    let (operand, old, _) = against_zero(reader, node).filter(|(_, old, _)| *old == [value; 2])?;
    let found = never_negative(&reader.type_of(operand), old)?;
    // Without the operand, a variable may be unused or no longer captured.
    let most = if is_inert(reader, operand) { Ground::Declared } else { Ground::Guess };
    Some(Equivalence { ground: found.ground.min(most), ..found })
}

/// Whether working out an expression has no effect and cannot fail.
fn is_inert<'a>(reader: &Reader<'a>, expression: Node<'a>) -> bool {
    let (node, semantics) = (bare(expression), &reader.semantics);
    let is_collection = |whole| reader.type_of(whole).shape.is_collection() && is_inert(reader, whole);
    match reader.typing.form(node) {
        Some(Form::Name) => true,
        Some(Form::Member(owner, _)) => !semantics.has_null && is_inert(reader, owner),
        Some(Form::Method(owner, name)) => {
            !semantics.has_null && name == semantics.length_method && is_collection(owner)
        }
        Some(Form::Call(callee)) => {
            let argument = node.field("arguments").and_then(|list| list.named_children().next());
            semantics.length_functions.contains(&callee.text())
                && reader.names().count(callee.text()) == 0
                && argument.is_some_and(is_collection)
        }
        _ => false,
    }
}

pub fn neutral_operand<'a>(reader: &Reader<'a>, node: Node<'a>, new: &str) -> Option<Equivalence> {
    let ((left, old, right), semantics) = (operation(reader.tables, node)?, &reader.semantics);
    let families: [(&[&str], u128, &str); 4] = [
        (&["+", "-"], 0, "adding or subtracting zero changes no integer"),
        (&["<<", ">>"], 0, "a shift by zero is the same either way"),
        (&["|", "^"], 0, "zero sets and flips no bit"),
        (&["*", "**", semantics.division], 1, "multiplying or dividing by one changes no integer"),
    ];
    let (_, neutral, reason) =
        families.into_iter().find(|(signs, ..)| signs.contains(&old) && signs.contains(&new))?;
    let commutes = ["|", "^"].contains(&old);
    let operand = if is_number(reader, right, neutral) {
        left
    } else {
        (commutes && is_number(reader, left, neutral)).then_some(right)?
    };
    if semantics.integer_operators.contains(&old) {
        return Some(Equivalence { ground: Ground::Enforced, reason });
    }
    let operand = reader.type_of(operand);
    let ground = match operand.shape {
        Shape::Signed if !semantics.shifts_signed && ["<<", ">>"].contains(&old) => return None,
        Shape::Unknown => Ground::Guess,
        shape => shape.is_integer().then_some(operand.ground)?,
    };
    Some(Equivalence { ground, reason })
}
