//! Input that is compared as it came: with its case, its spaces or its spelling left as they are.

use super::{Call, Edit, Place, key_of};
use crate::Operator::DropNormalising;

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
/// Rust's give a new text, so a copy takes their place.
const OWNING: &[&str] = &["to_ascii_lowercase", "to_ascii_uppercase", "to_lowercase", "to_uppercase"];
/// Of Go's `strings`. A copy takes their place, and keeps the import in use.
const FUNCTIONS: &[&str] = &["ToLower", "ToUpper", "TrimSpace"];
/// Django's lookups that ignore case.
const LOOKUPS: &[&str] = &["__icontains", "__iendswith", "__iexact", "__istartswith"];

pub fn in_call(place: &mut Place, call: &Call) {
    let (name, is_typed) = (call.name.text(), place.tables.is_typed);
    let normalises = call.word.starts_with("normaliz") || call.word.starts_with("normalis");
    match (call.receiver, &call.arguments()[..]) {
        (Some(_), []) if OWNING.contains(&name) => place.change(DropNormalising, call.name, "to_owned"),
        (Some(text), []) if METHODS.contains(&name) && !is_typed => {
            place.push(Edit::new(DropNormalising, call.node, text.text()))
        }
        (Some(package), [_]) if package.text() == "strings" && FUNCTIONS.contains(&name) => {
            place.change(DropNormalising, call.name, "Clone")
        }
        (_, [text]) if normalises && !is_typed && text.kind() == "identifier" => {
            place.push(Edit::new(DropNormalising, call.node, text.text()))
        }
        _ => {}
    }
    for key in call.arguments().iter().filter_map(|argument| key_of(*argument)) {
        if let Some(lookup) = LOOKUPS.iter().find(|lookup| key.text().ends_with(*lookup)) {
            place.change(DropNormalising, key, &key.text().replace(lookup, &lookup.replace("__i", "__")));
        }
    }
}

pub fn at(place: &mut Place) {
    if place.node.is(place.tables.text) && place.node.text().contains("ILIKE") {
        place.reword(DropNormalising, |word, _| (word == "ILIKE").then_some("LIKE"));
    }
}
