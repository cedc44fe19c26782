//! The operators that all languages share, written once over their tables.

mod binary;
pub(crate) mod braces;
mod control;
mod regex;
mod values;
mod web;

pub(crate) use binary::{alternatives, rewrite};
pub(crate) use control::forced;
pub(crate) use regex::regex_edits;
pub(crate) use values::{FILLER, opposite, other_text, split_number, swap_method, with_comma};
pub(crate) use web::is_guard;

use crate::syntax::Node;
use crate::{Language, Operator, Span};

/// A splice that an operator proposes.
pub struct Edit {
    pub operator: Operator,
    /// An operator for web faults that asks for the same change.
    pub also: Option<Operator>,
    pub span: Span,
    pub replacement: String,
    /// Other mutants ask the same of the tests, so the default set leaves this one out.
    pub redundant: bool,
    pub change: Change,
}

/// What an edit does to its node, where the prover would otherwise have to parse the replacement.
#[derive(Clone, Copy)]
pub enum Change {
    /// The operands stay, and get this operator. That of `a += b` is `+`.
    Sign(&'static str),
    /// The argument at this place trades places with the next.
    Swap(usize),
    Other,
}

impl Edit {
    pub fn new(operator: Operator, node: Node, replacement: impl Into<String>) -> Self {
        let (span, replacement) = (node.span(), replacement.into());
        Self { operator, also: None, span, replacement, redundant: false, change: Change::Other }
    }

    /// The whole of `node`, with `text` in the place of a part of it.
    pub fn within(operator: Operator, node: Node, part: Span, text: &str) -> Self {
        Self::new(operator, node, node.span().splice(node.source(), part, text))
    }

    pub fn making(self, change: Change) -> Self {
        Self { change, ..self }
    }

    pub fn redundant_if(self, redundant: bool) -> Self {
        Self { redundant: self.redundant || redundant, ..self }
    }
}

pub(crate) fn edits(language: &dyn Language, node: Node) -> Vec<Edit> {
    let tables = language.tables();
    let mut edits = Vec::new();
    let shared = [
        control::statement,
        control::condition,
        control::loop_control,
        binary::swap_operator,
        values::unary,
        values::literal,
        values::swap_arguments,
    ];
    for operator in shared {
        operator(tables, node, &mut edits);
    }
    language.own_edits(node, &mut edits);
    let mut edits: Vec<Edit> = edits.into_iter().filter_map(|edit| language.refine(node, edit)).collect();
    web::add(language, node, &mut edits);
    // Of two that make the same splice, the first is kept.
    edits.sort_by_key(|edit| (edit.redundant, edit.operator));
    edits
}
