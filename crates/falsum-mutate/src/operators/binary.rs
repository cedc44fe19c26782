//! Operators that put one binary operator in the place of another, and keep the expression's shape.

use super::{Change, Edit};
use crate::Operator;
use crate::language::Tables;
use crate::syntax::Node;

const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%"];
const BITWISE: &[&str] = &["&", "|", "^"];
const SHIFTS: &[&str] = &["<<", ">>"];
const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">="];

/// The replacements in the default set. Tests that catch these catch the rest of the family too.
fn essential(token: &str) -> &'static [&'static str] {
    match token {
        "+" => &["-", "*"],
        "-" => &["+", "/"],
        "*" => &["+", "/"],
        "/" => &["*", "%"],
        "%" => &["/", "+"],
        "//" => &["/", "*"],
        "**" => &["*"],
        ">>>" => &[">>"],
        "<" => &["<=", "!=", "false"],
        "<=" => &["<", "==", "true"],
        ">" => &[">=", "!=", "false"],
        ">=" => &[">", "==", "true"],
        // Not every type that has equality has an order.
        "==" => &["!=", "false", "true"],
        "!=" => &["==", "false", "true"],
        _ => &[],
    }
}

/// What can take an operator's place, and whether the default set leaves that out. Constants end the list.
pub fn alternatives(tables: &Tables, token: &str) -> Option<(Operator, Vec<(&'static str, bool)>)> {
    let strict = tables.equality.iter().position(|sign| *sign == token).map(|index| COMPARISONS[index]);
    let is_loose = strict.is_none() && COMPARISONS[..2].contains(&token);
    let token = strict.unwrap_or(token);
    let kin = match token {
        "//" | "**" => "*",
        ">>>" => ">>",
        other => other,
    };
    let families = [
        (ARITHMETIC, Operator::Arithmetic),
        (BITWISE, Operator::Bitwise),
        (SHIFTS, Operator::Shift),
        (COMPARISONS, Operator::Comparison),
        (&tables.and_or, Operator::Logical),
    ];
    let (family, operator) = families.into_iter().find(|(family, _)| family.contains(&kin))?;
    let constants = ["false", "true"].iter().filter(|_| operator == Operator::Comparison);
    let others = family.iter().chain(constants).filter(|other| **other != token).map(|other| {
        let spelled = match *other {
            "==" if !is_loose => tables.equality[0],
            "!=" if !is_loose => tables.equality[1],
            "false" => tables.false_true[0],
            "true" => tables.false_true[1],
            other => other,
        };
        (spelled, !essential(token).is_empty() && !essential(token).contains(other))
    });
    Some((operator, others.collect()))
}

pub fn swap_operator(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let assigns = node.kind() == tables.compound_assignment;
    let Some(sign) = node.field("operator").filter(|_| assigns || node.is(tables.binary)) else { return };
    let token = if assigns { sign.text().trim_end_matches('=') } else { sign.text() };
    let Some((operator, others)) = alternatives(tables, token) else { return };
    for (other, redundant) in others {
        let edit = if assigns {
            let operator = match operator {
                Operator::Arithmetic => Operator::ArithmeticAssign,
                Operator::Bitwise => Operator::BitwiseAssign,
                Operator::Shift => Operator::ShiftAssign,
                other => other,
            };
            Edit::within(operator, node, sign.span(), &format!("{other}=")).making(Change::Sign(other))
        } else if tables.false_true.contains(&other) {
            Edit::new(operator, node, other)
        } else {
            let Some(rewritten) = rewrite(tables, node, sign, other) else { continue };
            Edit::new(operator, node, rewritten).making(Change::Sign(other))
        };
        edits.push(edit.redundant_if(redundant));
    }
}

/// The expression with another operator, and brackets wherever that one would bind differently.
pub fn rewrite(tables: &Tables, node: Node, sign: Node, other: &str) -> Option<String> {
    let rank = |token: &str| tables.precedence.iter().position(|level| level.contains(&token));
    let rank_of =
        |node: Node| node.field("operator").filter(|_| node.is(tables.binary)).and_then(|s| rank(s.text()));
    let bracket = |text: &str, needed: bool| if needed { format!("({text})") } else { text.to_owned() };
    let (left, right, new) = (node.field("left")?, node.field("right")?, rank(other)?);
    let clashes = |node: Node| {
        let token = node.field("operator").filter(|_| node.is(tables.binary)).map_or(other, Node::text);
        token != other
            && tables.unranked.iter().any(|family| family.contains(&token) && family.contains(&other))
    };
    let source = node.source();
    let text = [
        bracket(left.text(), clashes(left) || rank_of(left).is_some_and(|inner| inner < new)).as_str(),
        &source[left.span().end..sign.span().start],
        other,
        // Without a space, `a+-b` would become `a--b`, and `a+*b` a comment.
        if sign.span().end == right.span().start
            && right.text().starts_with(['*', '-', '+', '/', '&', '^', '<', '|'])
        {
            " "
        } else {
            ""
        },
        &source[sign.span().end..right.span().start],
        &bracket(right.text(), clashes(right) || rank_of(right).is_some_and(|inner| inner <= new)),
    ]
    .concat();
    // Only a power binds more tightly than a sign before it.
    let outer = if node.parent_is(tables.unary) && sign.text() == "**" {
        Some(usize::MAX)
    } else {
        node.parent().and_then(rank_of)
    };
    let is_looser = outer.is_some_and(|outer| new < outer || (new == outer && node.role() == "right"));
    Some(bracket(&text, is_looser || node.parent().is_some_and(clashes)))
}
