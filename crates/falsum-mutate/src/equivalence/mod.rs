//! Proves that a mutant is equivalent to the original, from the types that its file declares.
//!
//! The rules are shared by all languages. Types are only inferred once an edit matches a rule, which few do.

mod arguments;
mod guesses;
mod numbers;

use crate::Equivalence;
use crate::edit::{Change, Edit};
use crate::literals::without_parentheses;
use crate::syntax::Node;
use crate::types::TypeResolver;

/// Returns why an edit is equivalent to the original, and how certain that is. Most edits get `None`.
pub fn prove<'a>(
    resolver: &TypeResolver<'a>,
    node: Node<'a>,
    edit: &Edit,
    is_arid: bool,
) -> Option<Equivalence> {
    let found = match edit.change {
        // A `/` directly before a comment would start a line comment, and so change more than the operator.
        Change::Symbol("/") if edit.replacement.contains("//") => None,
        Change::Symbol(new) => numbers::other_comparison(resolver, node, new)
            .or_else(|| numbers::neutral_operand(resolver, node, new))
            .or_else(|| guesses::tie_break(resolver, node, new)),
        Change::Swap(first) => arguments::same(resolver, node, first),
        Change::Other => {
            let constant =
                resolver.tables.false_true.iter().position(|word| *word == edit.replacement.trim());
            let constant = constant.filter(|_| edit.span == node.span());
            constant
                .and_then(|index| numbers::forced_comparison(resolver, without_parentheses(node), index == 1))
        }
    };
    let found = found.or_else(|| is_arid.then(|| guesses::capacity(node))?)?;
    Some(Equivalence { certainty: found.certainty.min(resolver.type_rules.max_certainty(node)), ..found })
}
