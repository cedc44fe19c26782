//! Proves equivalence for integers: comparisons of an unsigned value with zero, and neutral operands as in `x + 0`.

use crate::literals::{integer, operation, without_parentheses};
use crate::syntax::Node;
use crate::types::{ExpressionKind, Type, TypeKind, TypeResolver};
use crate::{Certainty, Equivalence};

const NEVER_NEGATIVE: &str = "an unsigned value or a length is never below zero";

fn is_number(resolver: &TypeResolver, node: Node, number: u128) -> bool {
    integer(resolver.tables, node).is_some_and(|(value, _)| value == number)
}

/// The results of comparing with zero: for an operand of zero, and for a positive one.
fn outcomes(symbol: &str, zero_is_first: bool) -> Option<[bool; 2]> {
    Some(match symbol {
        "==" | "===" => [true, false],
        "!=" | "!==" => [false, true],
        "<" => [false, zero_is_first],
        "<=" => [true, zero_is_first],
        ">" => [false, !zero_is_first],
        ">=" => [true, !zero_is_first],
        _ => return None,
    })
}

/// For a comparison with zero, returns the other operand, the [`outcomes`], and whether zero is on the left.
fn against_zero<'a>(resolver: &TypeResolver<'a>, node: Node<'a>) -> Option<(Node<'a>, [bool; 2], bool)> {
    let (left, symbol, right) = operation(resolver.tables, node)?;
    let zero_is_first = is_number(resolver, left, 0);
    let operand = if zero_is_first { right } else { is_number(resolver, right, 0).then_some(left)? };
    Some((operand, outcomes(symbol, zero_is_first)?, zero_is_first))
}

/// An unknown type gives a guess for `x > 0`, but not for `x >= 0`, whose author expects that `x` can be negative.
fn never_negative(operand: &Type, outcomes: [bool; 2]) -> Option<Equivalence> {
    let certainty = match operand.kind {
        TypeKind::Unsigned | TypeKind::NonNegative => operand.certainty,
        TypeKind::Unknown | TypeKind::AnyInteger if outcomes[0] != outcomes[1] => Certainty::Guess,
        _ => return None,
    };
    Some(Equivalence { certainty, reason: NEVER_NEGATIVE })
}

pub fn other_comparison<'a>(resolver: &TypeResolver<'a>, node: Node<'a>, new: &str) -> Option<Equivalence> {
    let (operand, old, zero_is_first) = against_zero(resolver, node)?;
    (outcomes(new, zero_is_first)? == old).then(|| never_negative(&resolver.type_of(operand), old))?
}

pub fn forced_comparison<'a>(
    resolver: &TypeResolver<'a>,
    node: Node<'a>,
    value: bool,
) -> Option<Equivalence> {
    let (operand, old, _) = against_zero(resolver, node).filter(|(_, old, _)| *old == [value; 2])?;
    let found = never_negative(&resolver.type_of(operand), old)?;
    // Without the operand, a variable may be unused or no longer captured.
    let most = if is_pure(resolver, operand) { Certainty::Declared } else { Certainty::Guess };
    Some(Equivalence { certainty: found.certainty.min(most), ..found })
}

/// Whether evaluating an expression has no side effect and cannot fail.
fn is_pure<'a>(resolver: &TypeResolver<'a>, expression: Node<'a>) -> bool {
    let (node, semantics) = (without_parentheses(expression), &resolver.semantics);
    let is_collection =
        |collection| resolver.type_of(collection).kind.is_collection() && is_pure(resolver, collection);
    match resolver.type_rules.expression_kind(node) {
        Some(ExpressionKind::Name) => true,
        Some(ExpressionKind::Member(owner, _)) => !semantics.has_null && is_pure(resolver, owner),
        Some(ExpressionKind::Method(owner, name)) => {
            !semantics.has_null && name == semantics.length_method && is_collection(owner)
        }
        Some(ExpressionKind::Call(callee)) => {
            let argument = node.field("arguments").and_then(|list| list.named_children().next());
            semantics.length_functions.contains(&callee.text())
                && resolver.names().count(callee.text()) == 0
                && argument.is_some_and(is_collection)
        }
        _ => false,
    }
}

pub fn neutral_operand<'a>(resolver: &TypeResolver<'a>, node: Node<'a>, new: &str) -> Option<Equivalence> {
    let ((left, old, right), semantics) = (operation(resolver.tables, node)?, &resolver.semantics);
    let families: [(&[&str], u128, &str); 4] = [
        (&["+", "-"], 0, "adding or subtracting zero changes no integer"),
        (&["<<", ">>"], 0, "a shift by zero is the same either way"),
        (&["|", "^"], 0, "zero sets and flips no bit"),
        (&["*", "**", semantics.division], 1, "multiplying or dividing by one changes no integer"),
    ];
    let (_, neutral, reason) =
        families.into_iter().find(|(symbols, ..)| symbols.contains(&old) && symbols.contains(&new))?;
    let commutes = ["|", "^"].contains(&old);
    let operand = if is_number(resolver, right, neutral) {
        left
    } else {
        (commutes && is_number(resolver, left, neutral)).then_some(right)?
    };
    if semantics.integer_operators.contains(&old) {
        return Some(Equivalence { certainty: Certainty::Enforced, reason });
    }
    let operand = resolver.type_of(operand);
    let certainty = match operand.kind {
        TypeKind::Signed if !semantics.shifts_signed && ["<<", ">>"].contains(&old) => return None,
        TypeKind::Unknown => Certainty::Guess,
        kind => kind.is_integer().then_some(operand.certainty)?,
    };
    Some(Equivalence { certainty, reason })
}
