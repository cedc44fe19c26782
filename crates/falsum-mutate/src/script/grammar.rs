//! Parsing around the faults of the grammars, which get a stand-in for the text with what misleads them changed.

use super::receiver;
use crate::language::Grammar;
use crate::syntax::{Node, Syntax};

/// The grammar takes `await (a)(b)` for a call of `await`, and has no such doubt about `void`.
pub fn parse_javascript<'a>(grammar: &Grammar, text: &'a str) -> Syntax<'a> {
    let mut stand_in = text.as_bytes().to_vec();
    let syntax = grammar.parse(text, &stand_in);
    let is_misread = |node: &Node| {
        node.kind() == "identifier"
            && node.text() == "await"
            && node.parent().and_then(receiver) == Some(*node)
    };
    for word in syntax.root().subtree().filter(is_misread) {
        stand_in[word.span().range()].copy_from_slice(b"void ");
    }
    if stand_in == text.as_bytes() { syntax } else { grammar.parse(text, &stand_in) }
}

/// The grammar reads `a + b!` as `(a + b)!` and `!f<T>()` as `(!f)<T>()`, so it gets a text without those marks.
pub fn parse_typescript<'a>(grammar: &Grammar, text: &'a str) -> Syntax<'a> {
    let mut parsed = text.as_bytes().to_vec();
    let mut syntax = grammar.parse(text, &parsed);
    if !syntax.errors.is_empty() && blank_variance(text, &mut parsed) {
        syntax = grammar.parse(text, &parsed);
    }
    // There the mark misleads nothing, and a blank would be left outside the statement.
    let ends_statement = |mark: &Node| {
        mark.lineage()
            .any(|outer| outer.kind().ends_with("_statement") && outer.span().end == mark.span().end)
    };
    let is_mark = |node: &Node| match node.kind() {
        "!" => node.parent_is(&["non_null_expression"]) && !ends_statement(node),
        "type_arguments" => node.parent_is(&["call_expression"]),
        _ => false,
    };
    let mut stand_in = parsed.clone();
    for mark in syntax.root().subtree().filter(is_mark) {
        stand_in[mark.span().range()].fill(b' ');
    }
    if stand_in == parsed { syntax } else { grammar.parse(text, &stand_in) }
}

/// The grammar does not know `<in T, out U>`. Gives whether there was any.
fn blank_variance(text: &str, stand_in: &mut [u8]) -> bool {
    let mut any = false;
    for (start, _) in text.match_indices(['<', ',']) {
        let from = text.len() - text[start + 1..].trim_start().len();
        let word = ["in out ", "in ", "out "].into_iter().find(|word| text[from..].starts_with(word));
        if let Some(word) = word.filter(|word| text[from + word.len()..].starts_with(char::is_uppercase)) {
            stand_in[from..from + word.len()].fill(b' ');
            any = true;
        }
    }
    any
}
