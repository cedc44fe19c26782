//! Operators that put one binary operator in the place of another, and keep the expression's shape.

use super::Edit;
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

pub fn swap_operator(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let assigns = node.kind() == tables.compound_assignment;
    let Some(sign) = node.field("operator").filter(|_| assigns || node.kind() == tables.binary) else {
        return;
    };
    let token = if assigns { sign.text().trim_end_matches('=') } else { sign.text() };
    let families = [
        (ARITHMETIC, Operator::Arithmetic, Operator::ArithmeticAssign),
        (BITWISE, Operator::Bitwise, Operator::BitwiseAssign),
        (SHIFTS, Operator::Shift, Operator::ShiftAssign),
        (COMPARISONS, Operator::Comparison, Operator::Comparison),
        (&tables.and_or, Operator::Logical, Operator::Logical),
    ];
    let Some((family, plain, assigning)) = families.into_iter().find(|(family, ..)| family.contains(&token))
    else {
        return;
    };
    let redundant = |other: &str| !essential(token).is_empty() && !essential(token).contains(&other);
    for other in family.iter().filter(|other| **other != token) {
        let edit = if assigns {
            Edit::new(assigning, node, node.span().splice(node.source(), sign.span(), &format!("{other}=")))
        } else {
            let Some(rewritten) = rewrite(tables, node, sign, other) else { continue };
            Edit::new(plain, node, rewritten)
        };
        edits.push(edit.redundant_if(redundant(other)));
    }
    if plain == Operator::Comparison {
        for (word, meaning) in tables.false_true.into_iter().zip(["false", "true"]) {
            edits.push(Edit::new(plain, node, word).redundant_if(redundant(meaning)));
        }
    }
}

/// The expression with another operator, and brackets wherever that one would bind differently.
fn rewrite(tables: &Tables, node: Node, sign: Node, other: &str) -> Option<String> {
    let rank = |token: &str| tables.precedence.iter().position(|level| level.contains(&token));
    let rank_of = |node: Node| {
        node.field("operator").filter(|_| node.kind() == tables.binary).and_then(|s| rank(s.text()))
    };
    let bracket = |text: &str, needed: bool| if needed { format!("({text})") } else { text.to_owned() };
    let (left, right, new) = (node.field("left")?, node.field("right")?, rank(other)?);
    let source = node.source();
    let text = [
        bracket(left.text(), rank_of(left).is_some_and(|inner| inner < new)).as_str(),
        &source[left.span().end..sign.span().start],
        other,
        // Without a space, `a+-b` would become `a--b`, and `a+*b` a comment.
        if sign.span().end == right.span().start && right.text().starts_with(['*', '-', '&', '<', '|']) {
            " "
        } else {
            ""
        },
        &source[sign.span().end..right.span().start],
        &bracket(right.text(), rank_of(right).is_some_and(|inner| inner <= new)),
    ]
    .concat();
    let outer = node.parent().and_then(rank_of);
    Some(bracket(&text, outer.is_some_and(|outer| new < outer || (new == outer && node.role() == "right"))))
}
