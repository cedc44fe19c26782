//! The mutation operators that all languages share.
//!
//! An operator is a function that looks at one node and proposes edits. It knows the language only through its tables.

mod binary;
pub(crate) mod c_like;
mod control;
mod regex;
mod values;
mod web;

pub(crate) use binary::{alternatives, rewrite};
pub(crate) use control::force_condition;
pub(crate) use regex::regex_edits;
pub(crate) use values::{FILLER, opposite, replace_text, swap_method, with_comma};
pub(crate) use web::is_guard;

use crate::Language;
use crate::edit::Edit;
use crate::syntax::Node;

/// Returns the edits of every operator at one node, after the language has corrected them.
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
    language.add_edits(node, &mut edits);
    let mut edits: Vec<Edit> =
        edits.into_iter().filter_map(|edit| language.adjust_edit(node, edit)).collect();
    web::add(language, node, &mut edits);
    // If two edits make the same replacement, the caller keeps the first.
    edits.sort_by_key(|edit| (edit.redundant, edit.operator));
    edits
}
