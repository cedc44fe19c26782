//! Rewrites mutated JavaScript on one line, so that the lines after a switch keep their numbers.

use crate::Language;

/// Statements that a line break can end.
const NEED_SEMICOLON: &[&str] = &[
    "break_statement",
    "continue_statement",
    "do_statement",
    "expression_statement",
    "lexical_declaration",
    "return_statement",
    "throw_statement",
    "type_alias_declaration",
    "variable_declaration",
];
/// Nodes in which a line break cannot safely be replaced with a space.
const NEED_LINES: &[&str] = &[
    "class_body",
    "interface_body",
    "jsx_element",
    "jsx_attribute",
    "object_type",
    "string",
    "template_string",
    "type_arguments",
];

/// Returns `None` if the code is on one line already, or must keep its line breaks.
pub fn flatten(language: &dyn Language, code: &str, is_statement: bool) -> Option<String> {
    if !code.contains('\n') {
        return None;
    }
    let (open, close) = if is_statement { ("{", "}") } else { ("(", ")") };
    let text = [open, code, close].concat();
    let syntax = language.parse(&text);
    let nodes = || syntax.root().subtree();
    if !syntax.errors.is_empty() || nodes().any(|node| node.is(NEED_LINES) && node.text().contains('\n')) {
        return None;
    }
    let mut bytes = text.clone().into_bytes();
    syntax.comments.iter().for_each(|comment| bytes[comment.range()].fill(b' '));
    let mut ends: Vec<usize> = nodes()
        .filter(|node| node.is(NEED_SEMICOLON) && !node.text().ends_with(';') && node.span().end < text.len())
        .map(|node| node.span().end)
        .collect();
    ends.sort_unstable();
    let starts = std::iter::once(0).chain(ends.iter().copied());
    let ends = ends.iter().copied().chain([bytes.len()]);
    let parts: Vec<&[u8]> = starts.zip(ends).map(|(start, end)| &bytes[start..end]).collect();
    let spaced = String::from_utf8(parts.join(&b';')).ok()?;
    Some(spaced[1..spaced.len() - 1].lines().map(str::trim).collect::<Vec<_>>().join(" "))
}
