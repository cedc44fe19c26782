//! Detects where an inline switch would change when a value is dropped. Tests can see that through locks and channels.

use std::collections::{HashMap, HashSet};

use crate::languages::rust::{callee, is_const_function};
use crate::syntax::Node;
use crate::text::words;
use crate::{Mutant, Severity, Span};

/// Methods that are known to return a guard.
const GUARDS: &[&str] =
    &["borrow", "borrow_mut", "drain", "enter", "entry", "lock", "peek_mut", "read", "try_lock", "write"];
/// Expressions that read a variable without moving it.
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
pub fn ends_temporaries_early(target: Node) -> bool {
    if target.field_name() == "condition" || target.parent_is(&["expression_statement"]) {
        return false;
    }
    let mut within =
        target.ancestors().take_while(|outer| !outer.is(&["block", "closure_expression", "match_arm"]));
    let is_matched = within.any(|outer| {
        outer.field_name() == "value"
            && outer.parent_is(&["match_expression", "let_condition", "for_expression"])
    });
    let is_temporary = |call: Node| {
        let user = call
            .ancestors()
            .skip(1)
            .find(|outer| !outer.is(&["try_expression", "await_expression", "parenthesized_expression"]));
        user.is_some_and(|user| {
            target.span().contains(user.span())
                && user.is(&[
                    "field_expression",
                    "unary_expression",
                    "reference_expression",
                    "index_expression",
                ])
        })
    };
    let mut calls = target.subtree().filter(|part| part.kind() == "call_expression" && is_temporary(*part));
    calls.any(|call| is_matched || callee(call).is_some_and(|name| GUARDS.contains(&name)))
}

/// The outermost closure or async block that may stop owning a value once the mutant is in it.
pub fn changes_captures<'a>(function: Node<'a>, target: Node<'a>, mutant: &Mutant) -> Option<Node<'a>> {
    let removed = || {
        let names = target
            .subtree()
            .filter(|part| part.is(&["identifier", "self"]) && mutant.span.contains(part.span()));
        let kept: HashSet<&str> = words(&mutant.replacement).collect();
        names.filter(move |name| !kept.contains(name.text()))
    };
    let loses_value = |closure: &Node| {
        let moves_all = closure.children().any(|word| word.text() == "move");
        removed().filter(|name| may_own(function, *closure, name.text())).any(|name| {
            let is_used_elsewhere = |path: &str| {
                let uses =
                    closure.cached(extents_of_uses).get(&[name.text(), path].map(str::to_owned)).copied();
                uses.is_some_and(|uses| !mutant.span.contains(uses))
            };
            if moves_all {
                !is_used_elsewhere(captured_path(name)) && !is_used_elsewhere(name.text())
            } else {
                !name.parent_is(READS)
            }
        })
    };
    let closures = target.ancestors().skip(1).take_while(|outer| *outer != function);
    closures.filter(|outer| outer.is(&["closure_expression", "async_block"])).filter(loses_value).last()
}

/// What a use of a name captures: the variable, or one of its fields.
fn captured_path(name: Node<'_>) -> &str {
    name.parent()
        .filter(|parent| parent.kind() == "field_expression" && parent.field_name() != "function")
        .unwrap_or(name)
        .text()
}

/// For each word and its [`captured_path`], the span from its first use to its last.
fn extents_of_uses(closure: Node) -> HashMap<[String; 2], Span> {
    let mut extents = HashMap::new();
    for word in closure.subtree().filter(|part| part.children().next().is_none()) {
        extents.entry([word.text(), captured_path(word)].map(str::to_owned)).or_insert(word.span()).end =
            word.span().end;
    }
    extents
}

/// Whether a name is bound before `user` to something that may have a destructor.
fn may_own(function: Node, user: Node, name: &str) -> bool {
    function.cached(first_owners).get(name).is_some_and(|first| *first < user.span().start)
}

/// The offset at which each name is first bound to a value that may have a destructor.
fn first_owners(function: Node) -> HashMap<String, usize> {
    let is_bound = |outer: &Node| {
        outer.field_name() == "pattern" || outer.parent_is(&["self_parameter", "closure_parameters"])
    };
    let owns = |binder: Node| {
        let has_no_destructor = binder
            .field("type")
            .is_some_and(|declared| declared.is(&["primitive_type", "reference_type", "pointer_type"]))
            || binder
                .field("value")
                .is_some_and(|value| value.kind().ends_with("_literal") || value.is(READS));
        !has_no_destructor && !binder.text().starts_with('&')
    };
    let mut first = HashMap::new();
    for name in function.subtree().filter(|part| part.is(&["identifier", "self"])) {
        if name.ancestors().find(is_bound).and_then(Node::parent).is_some_and(owns) {
            first.entry(name.text().to_owned()).or_insert(name.span().start);
        }
    }
    first
}

/// Whether the mutant may drop a value in a `const fn`. A plain build rejects that, but a switched one would not.
pub fn may_drop_in_constant(function: Node, target: Node, mutant: &Mutant) -> bool {
    let names =
        target.subtree().filter(|part| part.is(&["identifier", "self"]) && mutant.span.contains(part.span()));
    // Reading a field moves nothing out of a value that the original could not drop either.
    let mut moved = names.filter(|name| {
        !name.parent_is(READS) && captured_path(*name) == name.text() && name.field_name() != "left"
    });
    is_const_function(function)
        && mutant.operator.severity() != Severity::Low
        && moved.any(|name| may_own(function, target, name.text()))
}
