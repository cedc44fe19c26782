//! Finds the locals whose type is inferred from later code. Removing that code can change the type or break the build.
//!
//! An inline switch keeps the original code next to the mutant, and would hide this. Such mutants are copied instead.

use std::collections::{HashMap, HashSet};

use super::compile_time::is_evaluated_by_compiler;
use super::inference::{Assumptions, Inference, Scope};
use crate::Span;
use crate::languages::rust::is_macro;
use crate::syntax::Node;
use crate::text::words;

struct Local {
    inference: Inference,
    declared: Span,
    /// Where its name means this local, unless a later one shadows it.
    scope: Span,
    /// It is used as the receiver of a field or a method.
    is_receiver: bool,
    /// The first and the last of the uses that would give a number its type.
    settling: Option<[Span; 2]>,
}

#[derive(Default)]
pub struct InferredLocals<'a> {
    /// In the order of their declarations.
    all: Vec<Local>,
    /// While the function is read, the indexes of the locals of each name whose scope may not have ended.
    by_name: HashMap<&'a str, Vec<usize>>,
    /// Each with the index of its local.
    uses: Vec<(Node<'a>, usize)>,
}

impl Scope for InferredLocals<'_> {
    fn inference_of(&self, name: Node) -> Option<&Inference> {
        Some(&self.all[self.resolve(name)?].inference)
    }
}

impl<'a> InferredLocals<'a> {
    /// If it `may_assume`, the value of a `let` that is only in doubt is taken to settle its type.
    pub fn of(item: Node<'a>, may_assume: bool) -> Self {
        let mut locals = Self::default();
        for node in item.subtree() {
            if let Some(index) = locals.resolve(node) {
                let local = &mut locals.all[index];
                local.is_receiver |= node.parent_is(&["field_expression"]);
                if settles(node) {
                    local.settling.get_or_insert([node.span(); 2])[1] = node.span();
                }
                locals.uses.push((node, index));
            } else if let Some((pattern, scope, inference)) = locals.binding(node, may_assume) {
                for name in names_bound_by(pattern) {
                    let same = locals.by_name.entry(name.text()).or_default();
                    while same.pop_if(|last| locals.all[*last].scope.end <= node.span().start).is_some() {}
                    same.push(locals.all.len());
                    let (inference, declared) = (inference.clone(), name.span());
                    locals.all.push(Local { inference, declared, scope, is_receiver: false, settling: None });
                }
            }
        }
        locals.by_name.clear();
        locals
    }

    fn resolve(&self, name: Node) -> Option<usize> {
        (name.kind() == "identifier" && !name.parent_is(&["scoped_identifier"])).then_some(())?;
        let mut same = self.by_name.get(name.text())?.iter().copied();
        same.rfind(|index| self.all[*index].scope.contains(name.span()))
    }

    /// The pattern that a node binds, with the scope and the types of its names.
    fn binding(&self, node: Node<'a>, may_assume: bool) -> Option<(Node<'a>, Span, Inference)> {
        let until_end_of = |start: Node, outer: Node| Span { start: start.span().end, end: outer.span().end };
        let (scope, inference) = match node.kind() {
            "let_declaration" => {
                let inference = match (node.field("value"), node.field("type")) {
                    // Without an initial value, the local depends on its later assignments.
                    (None, _) => Inference::Open,
                    (_, Some(stated)) if stated.subtree().any(|part| part.text() == "_") => Inference::Open,
                    (_, Some(_)) => Inference::Settled(Assumptions::new()),
                    (Some(value), None) => self.infer(value, may_assume && can_be_checked(node)),
                };
                (until_end_of(node, node.parent()?), inference)
            }
            "let_condition" => {
                let owner = node
                    .ancestors()
                    .find(|outer| outer.is(&["if_expression", "while_expression", "match_arm"]))?;
                (
                    until_end_of(node, owner.field("consequence").unwrap_or(owner)),
                    self.infer(node.field("value")?, false),
                )
            }
            "for_expression" => (node.field("body")?.span(), self.infer(node.field("value")?, false)),
            "match_arm" => (node.span(), self.infer(node.ancestors().nth(2)?.field("value")?, false)),
            "closure_expression" => {
                return Some((node.field("parameters")?, node.span(), self.infer_parameters(node)));
            }
            _ => return None,
        };
        // A name that may not be bound in every build, or at all, must not hide an open one.
        let is_sure = node.kind() == "let_declaration" && can_be_checked(node);
        (is_sure || inference != Inference::Settled(Assumptions::new())).then_some(())?;
        Some((node.field("pattern")?, scope, inference))
    }

    /// What it takes for all locals that `span` uses to be settled without it. Gives `None` if one is open.
    pub fn used_in(&self, span: Span) -> Option<Assumptions> {
        self.dropped_by(span, "")
    }

    /// The same, for those that are no longer used once `replacement` is in the place of `span`.
    pub fn dropped_by(&self, span: Span, replacement: &str) -> Option<Assumptions> {
        let [first, end] = [span.start, span.end]
            .map(|offset| self.uses.partition_point(|(used, _)| used.span().start < offset));
        let outer =
            self.uses[first..end].iter().filter(|(_, index)| !span.contains(self.all[*index].declared));
        let (kept, mut seen): (HashSet<&str>, _) = (words(replacement).collect(), HashSet::new());
        let dropped = outer.filter(|(used, index)| seen.insert(*index) && !kept.contains(used.text()));
        self.settled_without(span, dropped.map(|(_, index)| &self.all[*index]))
    }

    /// The same, for those that a pattern declares. Their uses may settle the type of what it matches.
    pub fn declared_in(&self, pattern: Span) -> Option<Assumptions> {
        let first = self.all.partition_point(|local| local.declared.start < pattern.start);
        let declared = self.all[first..].iter().take_while(|local| pattern.contains(local.declared));
        self.settled_without(Span { start: 0, end: usize::MAX }, declared)
    }

    fn settled_without<'b>(
        &self,
        span: Span,
        locals: impl Iterator<Item = &'b Local>,
    ) -> Option<Assumptions> {
        let mut assumptions = Assumptions::new();
        for Local { inference, is_receiver, settling, .. } in locals {
            match inference {
                Inference::Settled(theirs) => assumptions.extend(theirs),
                Inference::Number
                    if !is_receiver && settling.iter().flatten().any(|used| !span.contains(*used)) => {}
                _ => return None,
            }
        }
        Some(assumptions)
    }
}

/// Whether a `let` is in every build of its block, and code can go before it.
fn can_be_checked(declaration: Node) -> bool {
    declaration.previous_siblings().next().is_none_or(|before| before.kind() != "attribute_item")
        && !declaration.ancestors().any(is_macro)
        && !is_evaluated_by_compiler(declaration)
}

fn names_bound_by(pattern: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_name = |part: &Node| {
        part.is(&["identifier", "shorthand_field_identifier"])
            && !part.parent_is(&["parameter", "scoped_identifier"])
            && !part.text().starts_with(char::is_uppercase)
    };
    let is_in_guard = move |name: &Node| {
        name.ancestors().take_while(|outer| *outer != pattern).any(|outer| outer.field_name() == "condition")
    };
    pattern.subtree().filter(is_name).filter(move |name| !is_in_guard(name))
}

/// Whether this use of a number gives it a type.
fn settles(used: Node) -> bool {
    let Some(parent) = used.parent() else { return false };
    match parent.kind() {
        "index_expression" | "return_expression" | "field_initializer" | "shorthand_field_initializer" => {
            true
        }
        "block" => parent.parent_is(&["function_item"]),
        "binary_expression" | "compound_assignment_expr" | "assignment_expression" => {
            let is_shift = parent
                .field("operator")
                .is_some_and(|symbol| symbol.text().starts_with("<<") || symbol.text().starts_with(">>"));
            let is_typed = |other: Node| {
                other != used && other.is(&["call_expression", "field_expression", "type_cast_expression"])
            };
            !is_shift && parent.named_children().any(is_typed)
        }
        _ => false,
    }
}
