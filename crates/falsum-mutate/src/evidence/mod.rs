//! What a file says, for checking a new test: its product apart from its tests, and its prose.

mod sentences;

pub use sentences::{behaviour, change, quoted};

use crate::syntax::{Node, Syntax};
use crate::{Language, Span};

/// Go's compiler obeys such a comment. Stored fingerprints count it in any language.
const DIRECTIVE: &str = "//go:";

/// A formatter adds or drops such a comma. It is all that makes a tuple of one.
fn is_trailing_comma(node: Node, tuples: &[&str]) -> bool {
    node.text() == ","
        && node.next().is_some_and(|next| [")", "]", "}", ">"].contains(&next.text()))
        && (node.before().any(|earlier| earlier.text() == ",") || !node.parent_is(tuples))
}

/// The tokens of the code that ships, each with its depth and its offset. Layout, prose and tests are left out.
pub fn product(language: &dyn Language, text: &str) -> Vec<((usize, String), usize)> {
    product_in(language, &language.parse(text))
}

fn product_in(language: &dyn Language, syntax: &Syntax) -> Vec<((usize, String), usize)> {
    let (text, quirks) = (syntax.text(), &language.tables().quirks);
    let is_for_tests = |node: Node| {
        let mut siblings = std::iter::successors(Some(node), |node| node.next());
        // Inside a function of the product, it would change what the tests see of that function.
        siblings.find(|node| !node.is(quirks.attributes)).is_some_and(|item| language.holds_tests(item))
            && !node
                .lineage()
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
            // A grammar may give only the escapes in a string as its children.
            skip_until = node.span().end;
            tokens.push(((node.lineage().count(), node.text().replace("\r\n", "\n")), node.span().start));
        }
    }
    let comments = syntax.comments.iter().map(|span| (text[span.range()].trim_end(), span.start));
    let directives = comments.filter(|(comment, _)| comment.starts_with(DIRECTIVE));
    tokens.extend(directives.map(|(comment, offset)| ((0, comment.to_owned()), offset)));
    tokens
}

/// A short hash of the function that holds a span, without its layout and prose. It is stored, and must not change.
pub fn fingerprint(language: &dyn Language, text: &str, span: Span) -> String {
    let syntax = language.parse(text);
    let is_whole = |node: &Node| language.item(*node).is_some() || node.parent() == Some(syntax.root());
    let whole = syntax.covering(span).lineage().find(is_whole).map_or(span, Node::span);
    let tokens =
        product_in(language, &syntax).into_iter().filter(|(_, offset)| whole.range().contains(offset));
    let code: String = tokens.map(|((_, token), _)| token).collect();
    blake3::hash(code.as_bytes()).to_hex()[..12].to_owned()
}

/// The comments and docstrings, in order. Comments that follow each other count as one.
pub fn prose(language: &dyn Language, text: &str) -> Vec<Span> {
    prose_in(language, &language.parse(text))
}

fn prose_in(language: &dyn Language, syntax: &Syntax) -> Vec<Span> {
    // A comment may or may not take in the end of its line.
    let follows = |a: &Span, b: &Span| {
        let (comment, between) = (&syntax.text()[a.range()], &syntax.text()[a.end..b.start]);
        between.trim().is_empty() && between.matches('\n').count() + usize::from(comment.ends_with('\n')) < 2
    };
    let runs = syntax.comments.chunk_by(follows);
    let mut spans: Vec<Span> =
        runs.map(|run| Span { start: run[0].start, end: run[run.len() - 1].end }).collect();
    spans.extend(syntax.root().subtree().filter(|node| language.is_docstring(*node)).map(Node::span));
    spans.sort_unstable();
    spans
}

/// The prose in the function that holds a span, and that just above it.
pub fn remarks(language: &dyn Language, text: &str, span: Span) -> Vec<Span> {
    let syntax = language.parse(text);
    let Some(item) = syntax.covering(span).lineage().find(|node| language.item(*node).is_some()) else {
        return Vec::new();
    };
    let is_above = |prose: &Span| {
        let between = text.get(prose.end..item.span().start).unwrap_or("{");
        let mut whole_lines =
            between.lines().rev().skip(usize::from(!between.ends_with('\n'))).map(str::trim);
        !between.contains(['{', '}', ';'])
            && whole_lines.all(|line| line.is_empty() || line.starts_with(['#', '@']))
    };
    prose_in(language, &syntax)
        .into_iter()
        .filter(|prose| item.span().contains(*prose) || is_above(prose))
        .collect()
}
