//! The operators that remove the normalising of input, such as a change of case or the trimming of spaces.

use super::{Call, NodeContext, key_of};
use crate::Operator::DropNormalising;
use crate::edit::Edit;

const METHODS: &[&str] = &[
    "casefold",
    "lower",
    "strip",
    "toLocaleLowerCase",
    "toLocaleUpperCase",
    "toLowerCase",
    "toUpperCase",
    "trim",
    "upper",
];
/// These Rust methods return a new `String`, so they are replaced with `to_owned`.
const COPYING_METHODS: &[&str] =
    &["to_ascii_lowercase", "to_ascii_uppercase", "to_lowercase", "to_uppercase"];
/// These functions of Go's `strings` are replaced with `Clone`, which keeps the import in use.
const FUNCTIONS: &[&str] = &["ToLower", "ToUpper", "TrimSpace"];
/// Django's lookups that ignore case.
const LOOKUPS: &[&str] = &["__icontains", "__iendswith", "__iexact", "__istartswith"];

pub fn at_call(context: &mut NodeContext, call: &Call) {
    let (name, is_typed) = (call.name.text(), context.tables.is_typed);
    let normalises = call.folded_name.starts_with("normaliz") || call.folded_name.starts_with("normalis");
    match (call.receiver, &call.arguments()[..]) {
        (Some(_), []) if COPYING_METHODS.contains(&name) => {
            context.replace_part(DropNormalising, call.name, "to_owned")
        }
        (Some(text), []) if METHODS.contains(&name) && !is_typed => {
            context.push(Edit::new(DropNormalising, call.node, text.text()))
        }
        (Some(package), [_]) if package.text() == "strings" && FUNCTIONS.contains(&name) => {
            context.replace_part(DropNormalising, call.name, "Clone")
        }
        (_, [text]) if normalises && !is_typed && text.kind() == "identifier" => {
            context.push(Edit::new(DropNormalising, call.node, text.text()))
        }
        _ => {}
    }
    for key in call.arguments().iter().filter_map(|argument| key_of(*argument)) {
        if let Some(lookup) = LOOKUPS.iter().find(|lookup| key.text().ends_with(*lookup)) {
            context.replace_part(
                DropNormalising,
                key,
                &key.text().replace(lookup, &lookup.replace("__i", "__")),
            );
        }
    }
}

pub fn at_node(context: &mut NodeContext) {
    if context.node.is(context.tables.text) && context.node.text().contains("ILIKE") {
        context.replace_words(DropNormalising, |word, _| (word == "ILIKE").then_some("LIKE"));
    }
}
