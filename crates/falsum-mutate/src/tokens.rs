//! Reduces a file to the tokens of its production code, without layout, comments or tests.
//!
//! Callers compare these to tell whether an edit changed more than tests and formatting.

use crate::syntax::{Node, SyntaxTree};
use crate::{Language, Span};

/// Go's compiler obeys such a comment. It counts as code in every language, because stored fingerprints include it.
const DIRECTIVE: &str = "//go:";

/// Whether a comma is one that a formatter may add or drop. The comma in a tuple of one element is not.
fn is_trailing_comma(node: Node, tuples: &[&str]) -> bool {
    node.text() == ","
        && node.next_sibling().is_some_and(|next| [")", "]", "}", ">"].contains(&next.text()))
        && (node.previous_siblings().any(|earlier| earlier.text() == ",") || !node.parent_is(tuples))
}

/// The tokens of the production code, each as `((depth, text), offset)`.
pub fn production_tokens(language: &dyn Language, text: &str) -> Vec<((usize, String), usize)> {
    production_tokens_in(language, &language.parse(text))
}

fn production_tokens_in(language: &dyn Language, syntax: &SyntaxTree) -> Vec<((usize, String), usize)> {
    let (text, quirks) = (syntax.text(), &language.tables().quirks);
    let is_for_tests = |node: Node| {
        let mut siblings = std::iter::successors(Some(node), |node| node.next_sibling());
        // Test code inside a production function is kept, because it changes what the tests see of that function.
        siblings.find(|node| !node.is(quirks.attributes)).is_some_and(|item| language.holds_tests(item))
            && !node
                .ancestors()
                .skip(1)
                .any(|outer| language.item(outer).is_some_and(|(_, is_mutated)| is_mutated))
    };
    let (mut tokens, mut skip_until) = (Vec::new(), 0);
    for node in syntax.root().subtree().skip(1) {
        if node.span().start < skip_until || is_trailing_comma(node, quirks.tuples) {
            continue;
        } else if node.is_named() && (language.is_docstring(node) || is_for_tests(node)) {
            skip_until = node.span().end;
        } else if node.children().next().is_none() || node.is(language.tables().text) {
            // A string is one token, because a grammar may list only its escapes as children.
            skip_until = node.span().end;
            tokens.push(((node.ancestors().count(), node.text().replace("\r\n", "\n")), node.span().start));
        }
    }
    let comments = syntax.comments.iter().map(|span| (text[span.range()].trim_end(), span.start));
    let directives = comments.filter(|(comment, _)| comment.starts_with(DIRECTIVE));
    tokens.extend(directives.map(|(comment, offset)| ((0, comment.to_owned()), offset)));
    tokens
}

/// A short hash of the tokens of the function that contains `span`. Users store it, so it must never change.
pub fn fingerprint(language: &dyn Language, text: &str, span: Span) -> String {
    let syntax = language.parse(text);
    let is_item = |node: &Node| language.item(*node).is_some() || node.parent() == Some(syntax.root());
    let whole = syntax.covering(span).ancestors().find(is_item).map_or(span, Node::span);
    let tokens = production_tokens_in(language, &syntax)
        .into_iter()
        .filter(|(_, offset)| whole.range().contains(offset));
    let code: String = tokens.map(|((_, token), _)| token).collect();
    blake3::hash(code.as_bytes()).to_hex()[..12].to_owned()
}
