//! Finds the assignments that make a name local to a Python function, which cannot simply be deleted.

use std::collections::{HashMap, HashSet};

use super::function_of;
use crate::syntax::Node;

/// Whether an assignment is the first to bind a name. Deleting it would only cause a `NameError`.
pub fn binds_first(assignment: Node) -> bool {
    let is_bound_before = |name: &str| {
        let first =
            function_of(assignment).and_then(|function| function.cached(first_bindings).get(name).copied());
        first.is_some_and(|first| first < assignment.span().start)
    };
    assignment.kind() == "assignment" && !bound_names(assignment).all(is_bound_before)
}

/// Whether a name may be local only because of this assignment, and would refer to another variable without it.
pub fn is_only_binding(assignment: Node) -> bool {
    let is_claimed =
        |function: Node| bound_names(assignment).any(|name| function.cached(nonlocals).contains(name));
    binds_first(assignment)
        && (assignment.ancestors().any(|outer| outer.is(&["try_statement", "with_statement"]))
            || function_of(assignment).is_some_and(is_claimed))
}

/// The plain names that an assignment binds.
fn bound_names(assignment: Node<'_>) -> impl Iterator<Item = &str> {
    let chain = std::iter::successors(Some(assignment), |link| {
        link.field("right").filter(|next| next.kind() == "assignment")
    });
    let targets = chain.filter_map(|link| link.field("left")).flat_map(Node::subtree);
    let is_target = |name: &Node| {
        name.field_name() == "left"
            || name.parent_is(&["pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"])
    };
    targets.filter(move |name| name.kind() == "identifier" && is_target(name)).map(Node::text)
}

/// The offset at which each local of a function is first bound.
fn first_bindings(function: Node) -> HashMap<String, usize> {
    let is_declared = |name: Node| {
        name.parent_is(&["parameters", "typed_parameter", "global_statement", "nonlocal_statement"])
            || (name.field_name() == "name"
                && name.parent_is(&["default_parameter", "typed_default_parameter"]))
    };
    let mut first = HashMap::new();
    for part in function.subtree() {
        let names = match part.kind() {
            "assignment" => bound_names(part).collect(),
            "identifier" if is_declared(part) => vec![part.text()],
            _ => continue,
        };
        for name in names.into_iter().filter(|_| function_of(part) == Some(function)) {
            first.entry(name.to_owned()).or_insert(part.span().start);
        }
    }
    first
}

fn nonlocals(function: Node) -> HashSet<String> {
    let names = function.subtree().filter(|name| name.parent_is(&["nonlocal_statement"]));
    names.map(|name| name.text().to_owned()).collect()
}
