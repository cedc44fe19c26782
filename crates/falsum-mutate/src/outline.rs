//! The outline of a file: its pieces, to tell what an edit touched, and the bodies that matter only once entered.

use crate::syntax::{Node, Syntax};
use crate::{Language, Span};

/// A function, a class, a test or a statement at the top, without the pieces inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The path of items down to it, such as `Version::parse`. Empty at the top.
    pub name: String,
    pub role: Role,
    pub span: Span,
    /// Its own lines that are not blank, without comments.
    pub code: String,
    pub comments: String,
    /// It is test code, even in a file of source.
    pub is_for_tests: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// It adds a name to the path of items.
    Item,
    /// One test, whose full name will hold this title.
    Case(String),
    /// The examples in one stretch of documentation.
    Examples,
    Other,
}

/// The pieces of a file. Those of code are in source order, each before the ones inside it.
pub fn pieces(language: &dyn Language, text: &str) -> Vec<Piece> {
    let syntax = language.parse(text);
    let quirks = &language.tables().quirks;
    let is_attribute = |node: Node| node.is(quirks.attributes);
    let (mut pieces, mut open): (Vec<Piece>, Vec<usize>) = Default::default();
    // For each piece, the spans of those directly inside it.
    let mut holes: Vec<Vec<Span>> = Vec::new();
    for node in syntax.root().subtree().skip(1).filter(|node| node.is_named() && !is_attribute(*node)) {
        let (item, case, holds_tests) =
            (language.item(node), language.case(node), language.holds_tests(node));
        let is_member = node.parent() == Some(syntax.root()) || node.parent_is(quirks.member_lists);
        if item.is_none() && case.is_none() && !holds_tests && !is_member {
            continue;
        }
        let first = node.before().take_while(|earlier| is_attribute(*earlier)).last().unwrap_or(node);
        let span = Span { start: first.span().start, end: node.span().end };
        while open.pop_if(|outer| !pieces[*outer].span.contains(span)).is_some() {}
        let outer = open.last().map(|outer| &pieces[*outer]);
        let names = [outer.map(|outer| outer.name.as_str()), item.as_ref().map(|(name, _)| name.as_str())];
        let names: Vec<&str> = names.into_iter().flatten().filter(|name| !name.is_empty()).collect();
        let piece = Piece {
            name: names.join(language.tables().separator),
            role: case.map(Role::Case).unwrap_or(if item.is_some() { Role::Item } else { Role::Other }),
            span,
            code: String::new(),
            comments: String::new(),
            is_for_tests: holds_tests || outer.is_some_and(|outer| outer.is_for_tests),
        };
        open.last().inspect(|outer| holes[**outer].push(span));
        open.push(pieces.len());
        pieces.push(piece);
        holes.push(Vec::new());
    }
    for (piece, holes) in pieces.iter_mut().zip(holes) {
        for stretch in without(piece.span, &holes) {
            let from = syntax.comments.partition_point(|comment| comment.start < stretch.start);
            let to = syntax.comments.partition_point(|comment| comment.end <= stretch.end);
            let comments = syntax.comments.get(from..to).unwrap_or_default();
            piece.comments.extend(comments.iter().map(|comment| tidied(&text[comment.range()])));
            piece.code.extend(without(stretch, comments).map(|code| &text[code.range()]));
        }
        piece.code = tidied(&piece.code);
    }
    pieces.extend(in_comments(&syntax, quirks.pragmas));
    pieces
}

/// What is left of a span around holes that are in order.
fn without(span: Span, holes: &[Span]) -> impl Iterator<Item = Span> {
    let starts = std::iter::once(span.start).chain(holes.iter().map(|hole| hole.end));
    let ends = holes.iter().map(|hole| hole.start).chain([span.end]);
    starts.zip(ends).map(|(start, end)| Span { start, end: end.max(start) })
}

fn tidied(text: &str) -> String {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

/// The documentation's examples, and the comments that a test runner obeys.
fn in_comments(syntax: &Syntax, pragmas: &[&str]) -> Vec<Piece> {
    let text = syntax.text();
    let piece = |role, span, code| Piece {
        name: String::new(),
        role,
        span,
        code,
        comments: String::new(),
        is_for_tests: false,
    };
    let mut pieces = Vec::new();
    for run in syntax.comments.chunk_by(|a, b| text[a.end..b.start].trim().is_empty()) {
        let span = Span { start: run[0].start, end: run[run.len() - 1].end };
        let fenced: String = text[span.range()].split("```").skip(1).step_by(2).map(tidied).collect();
        pieces.extend((!fenced.is_empty()).then(|| piece(Role::Examples, span, fenced)));
        let obeyed = text[span.range()].lines().filter(|line| pragmas.iter().any(|word| line.contains(word)));
        pieces.extend(obeyed.map(|line| piece(Role::Other, span, tidied(line))));
    }
    pieces
}

/// The statements of each outermost function, in order. An edit there changes nothing until the function is entered.
pub fn bodies(language: &dyn Language, text: &str) -> Vec<Span> {
    bodies_in(language, &language.parse(text))
}

/// The bodies, and as one text all that bears on the code whichever of them are entered.
pub fn framed(language: &dyn Language, text: &str) -> (Vec<Span>, String) {
    let syntax = language.parse(text);
    let bodies = bodies_in(language, &syntax);
    let around = without(Span { start: 0, end: text.len() }, &bodies).map(|span| &text[span.range()]);
    let frame = around.chain(language.lifted(&syntax)).collect::<Vec<_>>().join("\0");
    (bodies, frame)
}

pub(crate) fn bodies_in(language: &dyn Language, syntax: &Syntax) -> Vec<Span> {
    let mut bodies: Vec<Span> = Vec::new();
    for node in syntax.root().subtree().filter(|node| node.role() == "body" && !node.has_error()) {
        if bodies.last().is_none_or(|last| last.end <= node.span().start) {
            let first = language.first_statement(node);
            bodies.extend(first.map(|first| Span { start: first.span().start, end: node.span().end }));
        }
    }
    bodies
}
