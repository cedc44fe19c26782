//! Works around bugs in the tree-sitter grammars, by parsing a copy of the text in which the misread tokens
//! are replaced.

use super::receiver;
use crate::language::Grammar;
use crate::syntax::{Node, SyntaxTree};

/// The grammar reads `await (a)(b)` as a call of a function named `await`. It reads `void` correctly there.
pub fn parse_javascript<'a>(grammar: &Grammar, text: &'a str) -> SyntaxTree<'a> {
    let mut patched = text.as_bytes().to_vec();
    let syntax = grammar.parse(text, &patched);
    let is_misread = |node: &Node| {
        node.kind() == "identifier"
            && node.text() == "await"
            && node.parent().and_then(receiver) == Some(*node)
    };
    for word in syntax.root().subtree().filter(is_misread) {
        patched[word.span().range()].copy_from_slice(b"void ");
    }
    if patched == text.as_bytes() { syntax } else { grammar.parse(text, &patched) }
}

/// The grammar reads `a + b!` as `(a + b)!` and `!f<T>()` as `(!f)<T>()`, so the `!` and the `<T>` are blanked out.
pub fn parse_typescript<'a>(grammar: &Grammar, text: &'a str) -> SyntaxTree<'a> {
    let mut parsed = text.as_bytes().to_vec();
    let mut syntax = grammar.parse(text, &parsed);
    if !syntax.errors.is_empty() && blank_variance(text, &mut parsed) {
        syntax = grammar.parse(text, &parsed);
    }
    // At the end of a statement the `!` is harmless, and blanking it would shorten the statement's span.
    let ends_statement = |mark: &Node| {
        mark.ancestors()
            .any(|outer| outer.kind().ends_with("_statement") && outer.span().end == mark.span().end)
    };
    let is_mark = |node: &Node| match node.kind() {
        "!" => node.parent_is(&["non_null_expression"]) && !ends_statement(node),
        "type_arguments" => node.parent_is(&["call_expression"]),
        _ => false,
    };
    let mut patched = parsed.clone();
    for mark in syntax.root().subtree().filter(is_mark) {
        patched[mark.span().range()].fill(b' ');
    }
    if patched == parsed { syntax } else { grammar.parse(text, &patched) }
}

/// Blanks out the `in` and `out` of `<in T, out U>`, which the grammar does not know. Returns whether it found any.
fn blank_variance(text: &str, patched: &mut [u8]) -> bool {
    let mut any = false;
    for (start, _) in text.match_indices(['<', ',']) {
        let from = text.len() - text[start + 1..].trim_start().len();
        let word = ["in out ", "in ", "out "].into_iter().find(|word| text[from..].starts_with(word));
        if let Some(word) = word.filter(|word| text[from + word.len()..].starts_with(char::is_uppercase)) {
            patched[from..from + word.len()].fill(b' ');
            any = true;
        }
    }
    any
}
