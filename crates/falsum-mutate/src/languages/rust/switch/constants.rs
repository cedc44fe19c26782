//! Finds the constants whose mutants can be checked or switched without a separate build.
//!
//! Each such mutant is written as a second constant next to the original, so that the compiler can say
//! whether the value changes. If the constant is only read at run time, each read also gets a switch between
//! the two.

use std::collections::HashMap;

use super::compile_time::is_evaluated_by_compiler;
use crate::Span;
use crate::languages::rust::enclosing_function;
use crate::syntax::{Node, SyntaxTree};
use crate::text::is_word_char;

/// A constant that can be given mutated copies.
pub(super) struct Constant {
    pub item: Span,
    pub name: Span,
    pub declared_type: Span,
    pub value: Span,
    /// Every read of the constant in the file, or `None` if one of them cannot hold a switch.
    pub reads: Option<Vec<Read>>,
}

pub(super) struct Read {
    /// The name with any path before it.
    pub path: Span,
    pub name: Span,
    pub function: Span,
}

impl Constant {
    /// Only integers, booleans and characters can be compared at compile time. Associated constants are left
    /// out, because the compiler does not evaluate them until they are used.
    pub fn of(item: Node, syntax: &SyntaxTree) -> Option<Self> {
        let is_free =
            item.ancestors().skip(1).all(|outer| outer.is(&["source_file", "mod_item", "declaration_list"]));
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

/// Searches the text and not the tree, so that a use in a macro, a pattern or a format string is not missed.
fn reads(item: Node, name: Node, syntax: &SyntaxTree) -> Option<Vec<Read>> {
    let offsets = syntax.root().cached(word_offsets);
    let found = offsets.get(name.text())?.iter().map(|start| Span::from(*start..start + name.text().len()));
    let whole = found.filter(|span| *span != name.span());
    // A doctest in a comment can read a public constant.
    let is_public = item.children().next().is_some_and(|first| first.text() == "pub");
    let in_code = whole.filter(|span| is_public || !span.is_within_any(&syntax.comments));
    in_code.map(|span| read(syntax.covering(span), span)).collect()
}

fn word_offsets(file: Node) -> HashMap<String, Vec<usize>> {
    let (mut offsets, mut start) = (HashMap::<String, Vec<usize>>::new(), 0);
    for chunk in file.source().split_inclusive(|c| !is_word_char(c)) {
        let word = chunk.trim_end_matches(|c| !is_word_char(c));
        if !word.is_empty() {
            offsets.entry(word.to_owned()).or_default().push(start);
        }
        start += chunk.len();
    }
    offsets
}

fn read(name: Node, span: Span) -> Option<Read> {
    let function = enclosing_function(name)
        .filter(|function| function.field("body").is_some_and(|body| body.span().contains(span)))?;
    let path = name
        .parent()
        .filter(|parent| parent.kind() == "scoped_identifier" && name.field_name() == "name")
        .unwrap_or(name);
    let mut within = path.ancestors().take_while(|outer| *outer != function);
    let is_no_value = |outer: Node| {
        outer.is(&[
            "token_tree",
            "use_declaration",
            "shorthand_field_initializer",
            "attribute",
            "macro_definition",
        ]) || (outer.field_name() == "pattern"
            && outer.field("condition").is_none_or(|guard| !guard.span().contains(span)))
    };
    let is_value = name.kind() == "identifier" && !is_evaluated_by_compiler(path) && !within.any(is_no_value);
    is_value.then(|| Read { path: path.span(), name: span, function: function.span() })
}
