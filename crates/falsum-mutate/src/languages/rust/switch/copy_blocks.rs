//! The blocks that can be repeated with a mutant in them.
//!
//! A copy of the function's body compiles just as a plain build does. In a long function such copies would grow with the
//! square of its length, so there the nearest block that will do is repeated.

use super::compile_time::is_evaluated_by_compiler;
use super::inference::{Assumptions, gives_result};
use super::locals::InferredLocals;
use super::{Placement, SwitchPlan};
use crate::languages::rust::{callee, enclosing_function, is_macro, return_values};
use crate::syntax::Node;
use crate::{Site, Span};

pub(super) const LOOPS: &[&str] = &["loop_expression", "while_expression", "for_expression"];
/// In bytes. A shorter function is always repeated whole, which never costs a further round of the compiler.
pub(super) const LONG_FUNCTION: usize = 1500;

pub(super) struct CopyBlock {
    pub span: Span,
    /// The offset after the opening brace and any inner attributes.
    pub entry: usize,
    pub site: Site,
    /// A copy compiles if and only if a plain build of the mutant does.
    pub exact: bool,
    /// The function returns `impl Iterator`, so `Either` joins the types of the copies into one.
    pub joins_iterators: bool,
    pub inner: Option<InnerBlock>,
}

/// A branch, an arm or a loop's body. Its copies stand beside it in one `match`, and so share the types around it.
pub(super) struct InnerBlock {
    /// The index of the next wider block.
    pub outer: usize,
    /// What it takes for the block to be *closed*, so that it settles no type outside it. It never is with `None`.
    pub assumptions: Option<Assumptions>,
    /// Its last statement, if nothing but that gives the block its type. The original would lend that to a copy.
    pub result: Option<Span>,
}

impl SwitchPlan {
    /// Copies a mutant in the first block, from its present one outwards, that is closed or `may_be_open`.
    pub(super) fn copy_nearby(&mut self, index: usize, may_be_open: bool) -> bool {
        let (switch, mut has_moved) = (&mut self.switches[index], false);
        switch.assumptions.clear();
        while let Some(inner) = switch.copy_block.and_then(|block| self.copy_blocks[block].inner.as_ref()) {
            let enough = switch.types.as_ref().filter(|_| may_be_open).or(inner.assumptions.as_ref());
            if let Some(enough) =
                enough.filter(|_| inner.result.is_none_or(|result| !result.overlaps(switch.span)))
            {
                switch.assumptions.clone_from(enough);
                break;
            }
            (switch.copy_block, has_moved) = (Some(inner.outer), true);
        }
        switch.demote(Placement::Copied) || has_moved
    }

    pub(super) fn widest(&self, mut block: usize) -> usize {
        while let Some(inner) = &self.copy_blocks[block].inner {
            block = inner.outer;
        }
        block
    }

    /// Copies a mutant in its widest block. Returns whether it was switched in any other way.
    pub(super) fn copy_widely(&mut self, index: usize) -> bool {
        let widest = self.switches[index].copy_block.map(|block| self.widest(block));
        let switch = &mut self.switches[index];
        if !matches!(switch.placement, Placement::Inline | Placement::Copied) {
            return false;
        }
        switch.assumptions.clear();
        (std::mem::replace(&mut switch.copy_block, widest) != widest) | switch.demote(Placement::Copied)
    }
}

/// The inner blocks around a node, the widest first. Each drops its temporaries at its end, as the arm of a switch does.
pub(super) fn inner_around<'a>(target: Node<'a>, widest: &CopyBlock) -> Vec<Node<'a>> {
    let is_plain = widest.exact && !widest.joins_iterators && widest.span.range().len() >= LONG_FUNCTION;
    let within =
        target.ancestors().skip(1).take_while(|outer| is_plain && outer.span().start > widest.span.start);
    let mut blocks = Vec::new();
    for outer in within {
        if is_macro(outer) {
            blocks.clear();
        } else if outer.kind() == "block"
            && (outer.parent_is(&["match_arm", "else_clause"])
                || outer.field_name() == "consequence"
                || (outer.parent_is(LOOPS) && outer.field_name() == "body"))
            && !is_evaluated_by_compiler(outer)
        {
            blocks.push(outer);
        }
    }
    blocks.reverse();
    blocks
}

/// Its site is not chosen yet.
pub(super) fn inner_block(block: Node, outer: usize, locals: &InferredLocals) -> CopyBlock {
    let result = block.named_children().last().map(Node::span).filter(|_| !has_known_type(block));
    let parts = result.into_iter().chain([block.span()]).map(|span| locals.used_in(span));
    let assumptions = parts.collect::<Option<Vec<_>>>().filter(|_| !gives_result(block, block.span()));
    let inner = InnerBlock {
        outer,
        assumptions: assumptions.map(|each| each.into_iter().flatten().collect()),
        result,
    };
    CopyBlock {
        span: block.span(),
        entry: entry_of(block),
        site: 0,
        exact: false,
        joins_iterators: false,
        inner: Some(inner),
    }
}

/// Whether an expression's position gives it a type, because it is a statement or a function's result.
pub(super) fn has_known_type(expression: Node) -> bool {
    let passes_on = [
        "block",
        "expression_statement",
        "match_arm",
        "match_block",
        "match_expression",
        "if_expression",
        "else_clause",
    ];
    let mut outer = expression
        .ancestors()
        .skip(1)
        .skip_while(|outer| outer.is(&passes_on) && !outer.text().ends_with(';'));
    outer.next().is_some_and(|outer| {
        outer.is(&["function_item", "expression_statement", "return_expression"]) || outer.is(LOOPS)
    })
}

/// The widest block to repeat for a copied mutant. Its site is not chosen yet.
pub(super) fn widest_around(target: Node) -> Option<CopyBlock> {
    let copy_block = |block: Node, exact, joins_iterators| CopyBlock {
        span: block.span(),
        entry: entry_of(block),
        site: 0,
        exact,
        joins_iterators,
        inner: None,
    };
    let within = target.ancestors().take_while(|outer| outer.kind() != "function_item");
    let inner = within
        .filter(|outer| outer.kind() == "block")
        .find(|block| block.parent_is(&["closure_expression", "async_block"]));
    let Some(function) = enclosing_function(target) else {
        return inner.map(|block| copy_block(block, false, false));
    };
    let body = function.field("body")?;
    // A copy is written on one line, which would change what `line!` and `column!` return.
    let uses_line_number = |body: Node| {
        body.subtree().any(|node| is_macro(node) && matches!(callee(node), Some("line" | "column")))
    };
    if target != body && *body.cached(uses_line_number) {
        return None;
    }
    let count_opaque =
        |returned: Node| returned.subtree().filter(|part| part.kind() == "abstract_type").count();
    let opaque = function.field("return_type").map_or(0, |returned| *returned.cached(count_opaque));
    let exact = !*body.cached(|body| body.subtree().any(is_global));
    // Each copy of a closure is a new type, and `impl Trait` stands for only one.
    match opaque {
        0 => Some(copy_block(body, exact, false)),
        1 if *function.cached(returns_iterator_at_end) => Some(copy_block(body, exact, true)),
        _ if target == body => None,
        _ => Some(copy_block(inner.unwrap_or(body), false, false)),
    }
}

pub(super) fn is_global(node: Node) -> bool {
    node.kind() == "impl_item"
        || (node.kind() == "attribute"
            && ["export", "no_mangle"].iter().any(|word| node.text().contains(word)))
}

fn returns_iterator_at_end(function: Node) -> bool {
    let owner = |node: Node<'_>| {
        node.ancestors().find(|outer| outer.is(&["function_item", "closure_expression"])).map(Node::span)
    };
    let returns_early = function
        .subtree()
        .any(|node| node.kind() == "return_expression" && owner(node) == Some(function.span()));
    !returns_early
        && function
            .field("return_type")
            .is_some_and(|returned| return_values::of(returned) == [return_values::EMPTY_ITERATOR])
}

pub(super) fn entry_of(block: Node) -> usize {
    let opening = block.children().take_while(|part| part.is(&["label", ":", "{", "inner_attribute_item"]));
    opening.last().unwrap_or(block).span().end
}
