//! A mutant in words: what it changes, and what behaviour it questions.

use crate::syntax::Node;
use crate::{Language, Mutant, Operator};

const QUOTED_LENGTH: usize = 80;

/// Code on one line, in backticks, and cut if it is long.
pub fn quoted(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = if line.chars().count() > QUOTED_LENGTH { "…" } else { "" };
    format!("`{line:.QUOTED_LENGTH$}{cut}`")
}

/// The mutant in words: "`a < b` becomes `a <= b`".
pub fn change(text: &str, mutant: &Mutant) -> String {
    match (quoted(&text[mutant.span.range()]), mutant.replacement.trim()) {
        (old, "") => format!("{old} is removed"),
        (old, new) => format!("{old} becomes {}", quoted(new)),
    }
}

/// What the code does today and the mutant would not, as a sentence without its full stop.
pub fn behaviour(language: &dyn Language, text: &str, mutant: &Mutant) -> String {
    let (syntax, tables) = (language.parse(text), language.tables());
    let (node, item) = (syntax.covering(mutant.span), quoted(&mutant.item));
    let (old, new) = (quoted(&text[mutant.span.range()]), quoted(&mutant.replacement));
    // What follows if a condition holds.
    let deed = |condition: Node| {
        let whole = condition.lineage().find(|outer| outer.span() != condition.span());
        let branch =
            whole.into_iter().flat_map(Node::lineage).take(2).find(|outer| outer.is(tables.branch))?;
        let is_whole = branch.field("condition")?.text().trim_matches(['(', ')', ' '])
            == condition.text().trim_matches(['(', ')', ' ']);
        let then = branch.field("consequence").or_else(|| branch.field("body")).filter(|_| is_whole)?;
        Some(quoted(
            then.text().trim_start_matches('{').trim_end_matches(['}', ';']).trim_end().trim_end_matches(';'),
        ))
    };
    match (mutant.operator, boundary(node, mutant), deed(node)) {
        (_, Some((case, true)), Some(deed)) => format!("{case}, {item} does {deed} today"),
        (_, Some((case, false)), Some(deed)) => format!("{case}, {item} does not do {deed} today"),
        (_, Some((case, holds)), None) => format!("{case}, {old} is {holds} in {item} today"),
        (Operator::ConditionTrue, _, Some(deed)) => format!("Today {item} does {deed} only when {old}"),
        (_, _, Some(deed)) => format!("Today {item} does {deed} when {old}"),
        (Operator::FunctionBody, ..) => format!("Today {item} does {old}"),
        (operator, ..) if operator == Operator::StatementError || mutant.replacement.trim().is_empty() => {
            format!("Today {item} does {old}")
        }
        _ => {
            let literal = [tables.number, tables.text, tables.boolean].concat();
            let around = node
                .parent()
                .filter(|_| node.is(&literal))
                .map(|outer| format!(" in {}", quoted(outer.text())));
            format!("Today {item} has {old}{}, and not {new}", around.unwrap_or_default())
        }
    }
}

/// For a mutant that differs only where two values are equal: that case in words, and whether the original holds there.
fn boundary(node: Node, mutant: &Mutant) -> Option<(String, bool)> {
    let [left, sign, right] = node.children().collect::<Vec<_>>()[..] else { return None };
    let other = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")]
        .into_iter()
        .find(|(old, _)| *old == sign.text())?
        .1;
    let is_nudged = node.span().splice(node.source(), sign.span(), other) == mutant.replacement;
    let case = format!("When {} is exactly {}", quoted(left.text()), quoted(right.text()));
    is_nudged.then(|| (case, sign.text().ends_with('=')))
}
