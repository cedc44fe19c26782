//! Mutants in constants. Each gets a twin: a second constant with the mutant in it.
//!
//! The twin lets the compiler say whether the value changes at all. If only running code reads the constant,
//! each place that does so can also be switched to the twin.

use std::collections::HashMap;

use super::constants::is_evaluated_by_compiler;
use crate::Span;
use crate::rust::enclosing_function;
use crate::syntax::{Node, Syntax};
use crate::text::is_word;

/// A constant that can have twins.
pub(super) struct Constant {
    pub item: Span,
    pub name: Span,
    pub declared_type: Span,
    pub value: Span,
    /// Every place in the file that reads it, unless one of them cannot hold a switch.
    pub reads: Option<Vec<Read>>,
}

pub(super) struct Read {
    /// The name with any path before it.
    pub path: Span,
    pub name: Span,
    pub function: Span,
}

impl Constant {
    /// Only a whole number, a boolean or a character can be compared at compile time, and an associated
    /// constant is not worked out until it is used.
    pub fn of(item: Node, syntax: &Syntax) -> Option<Self> {
        let is_free =
            item.lineage().skip(1).all(|outer| outer.is(&["source_file", "mod_item", "declaration_list"]));
        let declared = item.field("type").filter(|_| is_free && item.kind() == "const_item")?;
        let name = item.field("name").filter(|name| name.text() != "_")?;
        let value = item.field("value")?.span();
        let is_comparable = declared.kind() == "primitive_type" && !declared.text().starts_with(['f', 's']);
        is_comparable.then(|| Self {
            item: item.span(),
            name: name.span(),
            declared_type: declared.span(),
            value,
            reads: reads(item, name, syntax),
        })
    }
}

/// Goes by the text, so that a use in a macro, a pattern or a format string is not missed.
fn reads(item: Node, name: Node, syntax: &Syntax) -> Option<Vec<Read>> {
    let places = syntax.root().once(places_of_words);
    let found = places.get(name.text())?.iter().map(|start| Span::from(*start..start + name.text().len()));
    let whole = found.filter(|span| *span != name.span());
    // An example in a comment is a test, and can read a public constant.
    let is_public = item.children().next().is_some_and(|first| first.text() == "pub");
    let in_code = whole.filter(|span| is_public || !span.lies_in(&syntax.comments));
    in_code.map(|span| read(syntax.covering(span), span)).collect()
}

fn places_of_words(file: Node) -> HashMap<String, Vec<usize>> {
    let (mut places, mut start) = (HashMap::<String, Vec<usize>>::new(), 0);
    for piece in file.source().split_inclusive(|c| !is_word(c)) {
        let word = piece.trim_end_matches(|c| !is_word(c));
        if !word.is_empty() {
            places.entry(word.to_owned()).or_default().push(start);
        }
        start += piece.len();
    }
    places
}

fn read(name: Node, span: Span) -> Option<Read> {
    let function = enclosing_function(name)
        .filter(|function| function.field("body").is_some_and(|body| body.span().contains(span)))?;
    let path = name
        .parent()
        .filter(|parent| parent.kind() == "scoped_identifier" && name.role() == "name")
        .unwrap_or(name);
    let mut within = path.lineage().take_while(|outer| *outer != function);
    let is_no_value = |outer: Node| {
        outer.is(&[
            "token_tree",
            "use_declaration",
            "shorthand_field_initializer",
            "attribute",
            "macro_definition",
        ]) || (outer.role() == "pattern"
            && outer.field("condition").is_none_or(|guard| !guard.span().contains(span)))
    };
    let is_value = name.kind() == "identifier" && !is_evaluated_by_compiler(path) && !within.any(is_no_value);
    is_value.then(|| Read { path: path.span(), name: span, function: function.span() })
}
