//! The operators that replace one binary operator with another, and add parentheses to keep the operands the same.

use crate::Operator;
use crate::edit::{Change, Edit};
use crate::syntax::Node;
use crate::tables::Tables;

const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%"];
const BITWISE: &[&str] = &["&", "|", "^"];
const SHIFTS: &[&str] = &["<<", ">>"];
const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">="];

/// The replacements in the default set. Tests that kill these also kill the others in the family.
fn default_replacements(token: &str) -> &'static [&'static str] {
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

/// The replacements for a symbol, each with whether it is redundant. `false` and `true` come last.
pub fn alternatives(tables: &Tables, token: &str) -> Option<(Operator, Vec<(&'static str, bool)>)> {
    let strict = tables.equality.iter().position(|symbol| *symbol == token).map(|index| COMPARISONS[index]);
    let is_loose = strict.is_none() && COMPARISONS[..2].contains(&token);
    let token = strict.unwrap_or(token);
    let family_member = match token {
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
    let (family, operator) = families.into_iter().find(|(family, _)| family.contains(&family_member))?;
    let constants = ["false", "true"].iter().filter(|_| operator == Operator::Comparison);
    let others = family.iter().chain(constants).filter(|other| **other != token).map(|other| {
        let written = match *other {
            "==" if !is_loose => tables.equality[0],
            "!=" if !is_loose => tables.equality[1],
            "false" => tables.false_true[0],
            "true" => tables.false_true[1],
            other => other,
        };
        (written, !default_replacements(token).is_empty() && !default_replacements(token).contains(other))
    });
    Some((operator, others.collect()))
}

pub fn swap_operator(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let assigns = node.kind() == tables.compound_assignment;
    let Some(symbol) = node.field("operator").filter(|_| assigns || node.is(tables.binary)) else { return };
    let token = if assigns { symbol.text().trim_end_matches('=') } else { symbol.text() };
    let Some((operator, others)) = alternatives(tables, token) else { return };
    for (other, redundant) in others {
        let edit = if assigns {
            let operator = match operator {
                Operator::Arithmetic => Operator::ArithmeticAssign,
                Operator::Bitwise => Operator::BitwiseAssign,
                Operator::Shift => Operator::ShiftAssign,
                other => other,
            };
            Edit::within(operator, node, symbol.span(), &format!("{other}="))
                .with_change(Change::Symbol(other))
        } else if tables.false_true.contains(&other) {
            Edit::new(operator, node, other)
        } else {
            let Some(rewritten) = rewrite(tables, node, symbol, other) else { continue };
            Edit::new(operator, node, rewritten).with_change(Change::Symbol(other))
        };
        edits.push(edit.redundant_if(redundant));
    }
}

/// The expression with another operator, and brackets wherever that one would bind differently.
pub fn rewrite(tables: &Tables, node: Node, symbol: Node, other: &str) -> Option<String> {
    let rank = |token: &str| tables.precedence.iter().position(|level| level.contains(&token));
    let rank_of =
        |node: Node| node.field("operator").filter(|_| node.is(tables.binary)).and_then(|s| rank(s.text()));
    let bracket = |text: &str, needed: bool| if needed { format!("({text})") } else { text.to_owned() };
    let (left, right, new) = (node.field("left")?, node.field("right")?, rank(other)?);
    let clashes = |node: Node| {
        let token = node.field("operator").filter(|_| node.is(tables.binary)).map_or(other, Node::text);
        token != other
            && tables
                .unmixable_operators
                .iter()
                .any(|family| family.contains(&token) && family.contains(&other))
    };
    let source = node.source();
    let text = [
        bracket(left.text(), clashes(left) || rank_of(left).is_some_and(|inner| inner < new)).as_str(),
        &source[left.span().end..symbol.span().start],
        other,
        // Without a space, `a+-b` would become `a--b`, and `a+*b` a comment.
        if symbol.span().end == right.span().start
            && right.text().starts_with(['*', '-', '+', '/', '&', '^', '<', '|'])
        {
            " "
        } else {
            ""
        },
        &source[symbol.span().end..right.span().start],
        &bracket(right.text(), clashes(right) || rank_of(right).is_some_and(|inner| inner <= new)),
    ]
    .concat();
    // Only `**` binds more tightly than a unary operator before it.
    let outer = if node.parent_is(tables.unary) && symbol.text() == "**" {
        Some(usize::MAX)
    } else {
        node.parent().and_then(rank_of)
    };
    let is_looser = outer.is_some_and(|outer| new < outer || (new == outer && node.field_name() == "right"));
    Some(bracket(&text, is_looser || node.parent().is_some_and(clashes)))
}
