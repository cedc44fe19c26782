//! Describes a mutant in English, for reports and for questions to the user.

use crate::syntax::Node;
use crate::{Language, Mutant, Operator};

const QUOTED_LENGTH: usize = 80;

/// Puts code on one line and in backticks, and truncates it if it is long.
pub fn quote_code(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = if line.chars().count() > QUOTED_LENGTH { "…" } else { "" };
    format!("`{line:.QUOTED_LENGTH$}{cut}`")
}

/// Describes the change, as in "`a < b` becomes `a <= b`".
pub fn describe_change(text: &str, mutant: &Mutant) -> String {
    match (quote_code(&text[mutant.span.range()]), mutant.replacement.trim()) {
        (old, "") => format!("{old} is removed"),
        (old, new) => format!("{old} becomes {}", quote_code(new)),
    }
}

/// Describes what the code does today and the mutant would not. The sentence has no full stop.
pub fn describe_behaviour(language: &dyn Language, text: &str, mutant: &Mutant) -> String {
    let (syntax, tables) = (language.parse(text), language.tables());
    let (node, item) = (syntax.covering(mutant.span), quote_code(&mutant.item));
    let (old, new) = (quote_code(&text[mutant.span.range()]), quote_code(&mutant.replacement));
    // The code that runs if a condition is true.
    let branch_body = |condition: Node| {
        let whole = condition.ancestors().find(|outer| outer.span() != condition.span());
        let branch =
            whole.into_iter().flat_map(Node::ancestors).take(2).find(|outer| outer.is(tables.branch))?;
        let is_whole = branch.field("condition")?.text().trim_matches(['(', ')', ' '])
            == condition.text().trim_matches(['(', ')', ' ']);
        let then = branch.field("consequence").or_else(|| branch.field("body")).filter(|_| is_whole)?;
        Some(quote_code(
            then.text().trim_start_matches('{').trim_end_matches(['}', ';']).trim_end().trim_end_matches(';'),
        ))
    };
    match (mutant.operator, boundary(node, mutant), branch_body(node)) {
        (_, Some((case, true)), Some(action)) => format!("{case}, {item} does {action} today"),
        (_, Some((case, false)), Some(action)) => format!("{case}, {item} does not do {action} today"),
        (_, Some((case, holds)), None) => format!("{case}, {old} is {holds} in {item} today"),
        (Operator::ConditionTrue, _, Some(action)) => format!("Today {item} does {action} only when {old}"),
        (_, _, Some(action)) => format!("Today {item} does {action} when {old}"),
        (Operator::FunctionBody, ..) => format!("Today {item} does {old}"),
        (operator, ..) if operator == Operator::StatementError || mutant.replacement.trim().is_empty() => {
            format!("Today {item} does {old}")
        }
        _ => {
            let literal = [tables.number, tables.text, tables.boolean].concat();
            let around = node
                .parent()
                .filter(|_| node.is(&literal))
                .map(|outer| format!(" in {}", quote_code(outer.text())));
            format!("Today {item} has {old}{}, and not {new}", around.unwrap_or_default())
        }
    }
}

/// If the mutant differs only where two values are equal, returns that case in words and the original's result for it.
fn boundary(node: Node, mutant: &Mutant) -> Option<(String, bool)> {
    let [left, symbol, right] = node.children().collect::<Vec<_>>()[..] else { return None };
    let other = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")]
        .into_iter()
        .find(|(old, _)| *old == symbol.text())?
        .1;
    let moves_boundary = node.span().splice(node.source(), symbol.span(), other) == mutant.replacement;
    let case = format!("When {} is exactly {}", quote_code(left.text()), quote_code(right.text()));
    moves_boundary.then(|| (case, symbol.text().ends_with('=')))
}
