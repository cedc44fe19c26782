//! Finds the comments and docstrings of a file. They may say what the code is meant to do.

use crate::syntax::{Node, SyntaxTree};
use crate::{Language, Span};

/// The comments and docstrings in source order. Comments on consecutive lines are merged into one span.
pub fn comment_spans(language: &dyn Language, text: &str) -> Vec<Span> {
    comment_spans_in(language, &language.parse(text))
}

fn comment_spans_in(language: &dyn Language, syntax: &SyntaxTree) -> Vec<Span> {
    // Some grammars include the line break in a comment, and some do not.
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

/// The comments and docstrings inside, or directly above, the function that contains `span`.
pub fn comments_near(language: &dyn Language, text: &str, span: Span) -> Vec<Span> {
    let syntax = language.parse(text);
    let Some(item) = syntax.covering(span).ancestors().find(|node| language.item(*node).is_some()) else {
        return Vec::new();
    };
    let is_above = |comment: &Span| {
        let between = text.get(comment.end..item.span().start).unwrap_or("{");
        let mut whole_lines =
            between.lines().rev().skip(usize::from(!between.ends_with('\n'))).map(str::trim);
        !between.contains(['{', '}', ';'])
            && whole_lines.all(|line| line.is_empty() || line.starts_with(['#', '@']))
    };
    comment_spans_in(language, &syntax)
        .into_iter()
        .filter(|comment| item.span().contains(*comment) || is_above(comment))
        .collect()
}
