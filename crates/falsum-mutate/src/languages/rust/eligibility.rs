//! Decides which Rust code is never mutated, which is mutated only on request, and which an attribute suppresses.

use super::{attributes, callee, is_macro, type_name};
use crate::language::Eligibility;
use crate::syntax::Node;

const NOT_CODE: &[&str] = &[
    "array_type",
    "attribute_item",
    "closure_parameters",
    "enum_item",
    "inner_attribute_item",
    "macro_definition",
    "parameters",
    "struct_item",
    "token_tree",
    "type_arguments",
    "type_item",
    "type_parameters",
    "where_clause",
];

const ARID_MACROS: &[&str] = &[
    "dbg",
    "debug",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "error",
    "event",
    "info",
    "log",
    "trace",
    "warn",
];
const CAPACITY_HINTS: &[&str] = &["reserve", "reserve_exact", "shrink_to", "shrink_to_fit", "with_capacity"];

pub fn of(node: Node) -> Eligibility {
    let is_pattern = if node.parent_is(&["match_pattern"]) {
        node.field_name() != "condition"
    } else {
        node.field_name() == "pattern" && node.kind() != "match_pattern"
    };
    // A field name is skipped because that of a tuple, as in `a.0`, looks like a number.
    if node.is(NOT_CODE) || is_pattern || node.field_name() == "field" {
        return Eligibility::Never;
    }
    let attributes = attributes::on(node);
    if attributes.iter().any(|attribute| attributes::marks_test(*attribute)) {
        Eligibility::Never
    } else if attributes.iter().any(|attribute| attribute.text().contains("mutants::skip")) {
        Eligibility::Suppressed("suppressed by `#[mutants::skip]`".to_owned())
    } else if is_arid(node) {
        Eligibility::Arid
    } else {
        Eligibility::Ordinary
    }
}

fn is_arid(node: Node) -> bool {
    let call = node.expression();
    let is_hint = call.filter(|call| call.is(&["call_expression", "macro_invocation"])).is_some_and(|call| {
        let name = callee(call).unwrap_or_default().trim_end_matches('!');
        if is_macro(call) { ARID_MACROS } else { CAPACITY_HINTS }.contains(&name)
    });
    is_hint || formats_for_debugging(node)
}

/// Whether a node is inside `Debug::fmt`. The body as a whole keeps one mutant, which shows if any test reads
/// the output.
fn formats_for_debugging(node: Node) -> bool {
    let mut outer = node.ancestors().skip(1);
    outer.next().is_some_and(|body| body.kind() == "block")
        && outer.next().is_some_and(|function| function.kind() == "function_item")
        && outer.nth(1).and_then(|owner| owner.field("trait")).is_some_and(|name| type_name(name) == "Debug")
}
