//! Where an inline switch would change when a value is dropped, which tests see through locks and channels.

use std::collections::{HashMap, HashSet};

use crate::rust::{callee, is_const_function};
use crate::syntax::Node;
use crate::text::words;
use crate::{Mutant, Severity, Span};

/// Calls that are known to give a guard.
const GUARDS: &[&str] =
    &["borrow", "borrow_mut", "drain", "enter", "entry", "lock", "peek_mut", "read", "try_lock", "write"];
/// A name in one of these is read, and stays where it is.
const READS: &[&str] = &[
    "binary_expression",
    "compound_assignment_expr",
    "index_expression",
    "range_expression",
    "reference_expression",
    "type_cast_expression",
    "unary_expression",
];

/// A match arm drops its temporaries at its end, though the statement around it would have kept them.
pub fn ends_temporaries_early(host: Node) -> bool {
    if host.role() == "condition" || host.parent_is(&["expression_statement"]) {
        return false;
    }
    let mut within =
        host.lineage().take_while(|outer| !outer.is(&["block", "closure_expression", "match_arm"]));
    let is_matched = within.any(|outer| {
        outer.role() == "value" && outer.parent_is(&["match_expression", "let_condition", "for_expression"])
    });
    let is_temporary = |call: Node| {
        let user = call
            .lineage()
            .skip(1)
            .find(|outer| !outer.is(&["try_expression", "await_expression", "parenthesized_expression"]));
        user.is_some_and(|user| {
            host.span().contains(user.span())
                && user.is(&[
                    "field_expression",
                    "unary_expression",
                    "reference_expression",
                    "index_expression",
                ])
        })
    };
    let mut calls = host.subtree().filter(|part| part.kind() == "call_expression" && is_temporary(*part));
    calls.any(|call| is_matched || callee(call).is_some_and(|name| GUARDS.contains(&name)))
}

/// The outermost closure or async block that may stop owning a value once the mutant is in it.
pub fn changes_captures<'a>(function: Node<'a>, host: Node<'a>, mutant: &Mutant) -> Option<Node<'a>> {
    let removed = || {
        let names = host
            .subtree()
            .filter(|part| part.is(&["identifier", "self"]) && mutant.span.contains(part.span()));
        let kept: HashSet<&str> = words(&mutant.replacement).collect();
        names.filter(move |name| !kept.contains(name.text()))
    };
    let loses_value = |closure: &Node| {
        let moves_all = closure.children().any(|word| word.text() == "move");
        removed().filter(|name| may_own(function, *closure, name.text())).any(|name| {
            let is_used_elsewhere = |place: &str| {
                let uses =
                    closure.once(extents_of_uses).get(&[name.text(), place].map(str::to_owned)).copied();
                uses.is_some_and(|uses| !mutant.span.contains(uses))
            };
            if moves_all {
                !is_used_elsewhere(place(name)) && !is_used_elsewhere(name.text())
            } else {
                !name.parent_is(READS)
            }
        })
    };
    let closures = host.lineage().skip(1).take_while(|outer| *outer != function);
    closures.filter(|outer| outer.is(&["closure_expression", "async_block"])).filter(loses_value).last()
}

/// What a use of a name captures: the variable, or one of its fields.
fn place(name: Node<'_>) -> &str {
    name.parent()
        .filter(|parent| parent.kind() == "field_expression" && parent.role() != "function")
        .unwrap_or(name)
        .text()
}

/// For each word and its [`place`], the span from its first use to its last.
fn extents_of_uses(closure: Node) -> HashMap<[String; 2], Span> {
    let mut extents = HashMap::new();
    for word in closure.subtree().filter(|part| part.children().next().is_none()) {
        extents.entry([word.text(), place(word)].map(str::to_owned)).or_insert(word.span()).end =
            word.span().end;
    }
    extents
}

/// Whether a name is bound before `user` to something that may have a destructor.
fn may_own(function: Node, user: Node, name: &str) -> bool {
    function.once(first_owners).get(name).is_some_and(|first| *first < user.span().start)
}

/// Where each name is first bound to such a value.
fn first_owners(function: Node) -> HashMap<String, usize> {
    let is_bound = |outer: &Node| {
        outer.role() == "pattern" || outer.parent_is(&["self_parameter", "closure_parameters"])
    };
    let owns = |binder: Node| {
        let is_plain = binder
            .field("type")
            .is_some_and(|declared| declared.is(&["primitive_type", "reference_type", "pointer_type"]))
            || binder
                .field("value")
                .is_some_and(|value| value.kind().ends_with("_literal") || value.is(READS));
        !is_plain && !binder.text().starts_with('&')
    };
    let mut first = HashMap::new();
    for name in function.subtree().filter(|part| part.is(&["identifier", "self"])) {
        if name.lineage().find(is_bound).and_then(Node::parent).is_some_and(owns) {
            first.entry(name.text().to_owned()).or_insert(name.span().start);
        }
    }
    first
}

/// With `const` gone, the compiler would allow a destructor that the plain splice may not run.
pub fn may_drop_in_constant(function: Node, host: Node, mutant: &Mutant) -> bool {
    let names =
        host.subtree().filter(|part| part.is(&["identifier", "self"]) && mutant.span.contains(part.span()));
    // Reading a field moves nothing out of a value that the original could not drop either.
    let mut moved =
        names.filter(|name| !name.parent_is(READS) && place(*name) == name.text() && name.role() != "left");
    is_const_function(function)
        && mutant.operator.severity() != Severity::Low
        && moved.any(|name| may_own(function, host, name.text()))
}
