//! Proofs that a mutant changes nothing, from the types that its file declares.
//!
//! The rules are written once. Each language gives a [`Typing`], which is asked only when an edit fits a rule.

mod arguments;
mod guesses;
mod literals;
mod names;
mod numbers;
mod reader;
mod types;
mod typing;

pub use literals::bare;
pub use names::{Names, Source};
pub use reader::Reader;
pub use types::{Shape, Type};
pub use typing::{Arithmetic, Form, Semantics, Typing, Untyped};

use crate::Equivalence;
use crate::operators::{Change, Edit};
use crate::syntax::Node;

/// Why an edit at a node changes nothing, or may not.
pub fn prove<'a>(reader: &Reader<'a>, node: Node<'a>, edit: &Edit, is_arid: bool) -> Option<Equivalence> {
    let found = match edit.change {
        // A division right before a comment starts another one.
        Change::Sign("/") if edit.replacement.contains("//") => None,
        Change::Sign(new) => numbers::other_comparison(reader, node, new)
            .or_else(|| numbers::neutral_operand(reader, node, new))
            .or_else(|| guesses::tie(reader, node, new)),
        Change::Swap(first) => arguments::same(reader, node, first),
        Change::Other => {
            let constant = reader.tables.false_true.iter().position(|word| *word == edit.replacement.trim());
            let constant = constant.filter(|_| edit.span == node.span());
            constant.and_then(|index| numbers::forced_comparison(reader, bare(node), index == 1))
        }
    };
    let found = found.or_else(|| is_arid.then(|| guesses::capacity(node))?)?;
    Some(Equivalence { ground: found.ground.min(reader.typing.ceiling(node)), ..found })
}
