//! An edit is a replacement that an operator proposes. It becomes a mutant once it has been given an id.

use crate::syntax::Node;
use crate::{Operator, Span};

/// A replacement for one span of the source.
pub struct Edit {
    pub operator: Operator,
    /// A web operator that proposes the same replacement, if there is one.
    pub web_operator: Option<Operator>,
    pub span: Span,
    pub replacement: String,
    /// Tests that kill other mutants also kill this one, so the default set leaves it out.
    pub redundant: bool,
    pub change: Change,
}

/// What an edit does to its node. The equivalence rules read this, so that they need not parse the replacement.
#[derive(Clone, Copy)]
pub enum Change {
    /// The operands stay, and the operator becomes this one. For `a += b` the symbol is `+`.
    Symbol(&'static str),
    /// The argument at this index is swapped with the next.
    Swap(usize),
    Other,
}

impl Edit {
    pub fn new(operator: Operator, node: Node, replacement: impl Into<String>) -> Self {
        let (span, replacement) = (node.span(), replacement.into());
        Self { operator, web_operator: None, span, replacement, redundant: false, change: Change::Other }
    }

    /// Replaces the whole of `node` with a copy in which `text` stands in for `part`.
    pub fn within(operator: Operator, node: Node, part: Span, text: &str) -> Self {
        Self::new(operator, node, node.span().splice(node.source(), part, text))
    }

    pub fn with_change(self, change: Change) -> Self {
        Self { change, ..self }
    }

    pub fn redundant_if(self, redundant: bool) -> Self {
        Self { redundant: self.redundant || redundant, ..self }
    }
}
