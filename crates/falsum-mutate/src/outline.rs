//! Splits a file into sections and function bodies, so that a caller can tell what an edit changed.

use crate::syntax::{Node, SyntaxTree};
use crate::{Language, Span};

/// A function, a class, a test or a top-level statement, without the sections that are nested in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// The names of the enclosing items, such as `Version::parse`. It is empty at the top level.
    pub name: String,
    pub kind: SectionKind,
    pub span: Span,
    /// The section's code, without comments, blank lines and nested sections.
    pub code: String,
    pub comments: String,
    /// For a test, the parts of its code that may have an effect before any test runs.
    pub load_time_code: String,
    /// The section is test code, even if it is in a source file.
    pub is_for_tests: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// A named item, such as a function or a class.
    Item,
    /// One test, whose full name contains this title.
    Test(String),
    /// The code examples in one doc comment.
    Examples,
    Other,
}

/// The sections of a file. Sections of code are in source order, each before those that are nested in it.
pub fn sections(language: &dyn Language, text: &str) -> Vec<Section> {
    let syntax = language.parse(text);
    let quirks = &language.tables().quirks;
    let is_attribute = |node: Node| node.is(quirks.attributes);
    let (mut sections, mut open): (Vec<Section>, Vec<usize>) = Default::default();
    // For each section, the spans of the sections directly inside it.
    let mut gaps: Vec<Vec<Span>> = Vec::new();
    for node in syntax.root().subtree().skip(1).filter(|node| node.is_named() && !is_attribute(*node)) {
        let (item, test_title, holds_tests) =
            (language.item(node), language.test_title(node), language.holds_tests(node));
        let is_member = node.parent() == Some(syntax.root()) || node.parent_is(quirks.member_lists);
        if item.is_none() && test_title.is_none() && !holds_tests && !is_member {
            continue;
        }
        let first =
            node.previous_siblings().take_while(|earlier| is_attribute(*earlier)).last().unwrap_or(node);
        let span = Span { start: first.span().start, end: node.span().end };
        while open.pop_if(|outer| !sections[*outer].span.contains(span)).is_some() {}
        let outer = open.last().map(|outer| &sections[*outer]);
        let names = [outer.map(|outer| outer.name.as_str()), item.as_ref().map(|(name, _)| name.as_str())];
        let names: Vec<&str> = names.into_iter().flatten().filter(|name| !name.is_empty()).collect();
        let section = Section {
            name: names.join(language.tables().separator),
            load_time_code: test_title.iter().flat_map(|_| language.load_time_parts_of_test(node)).collect(),
            kind: test_title.map(SectionKind::Test).unwrap_or(if item.is_some() {
                SectionKind::Item
            } else {
                SectionKind::Other
            }),
            span,
            code: String::new(),
            comments: String::new(),
            is_for_tests: holds_tests || outer.is_some_and(|outer| outer.is_for_tests),
        };
        open.last().inspect(|outer| gaps[**outer].push(span));
        open.push(sections.len());
        sections.push(section);
        gaps.push(Vec::new());
    }
    for (section, gaps) in sections.iter_mut().zip(gaps) {
        for part in span_without(section.span, &gaps) {
            let from = syntax.comments.partition_point(|comment| comment.start < part.start);
            let to = syntax.comments.partition_point(|comment| comment.end <= part.end);
            let comments = syntax.comments.get(from..to).unwrap_or_default();
            section
                .comments
                .extend(comments.iter().map(|comment| without_blank_lines(&text[comment.range()])));
            section.code.extend(span_without(part, comments).map(|code| &text[code.range()]));
        }
        section.code = without_blank_lines(&section.code);
    }
    sections.extend(in_comments(&syntax, quirks.pragmas));
    sections
}

/// The parts of a span that are outside the gaps, which must be sorted.
fn span_without(span: Span, gaps: &[Span]) -> impl Iterator<Item = Span> {
    let starts = std::iter::once(span.start).chain(gaps.iter().map(|gap| gap.end));
    let ends = gaps.iter().map(|gap| gap.start).chain([span.end]);
    starts.zip(ends).map(|(start, end)| Span { start, end: end.max(start) })
}

fn without_blank_lines(text: &str) -> String {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

/// The documentation's examples, and the comments that a test runner obeys.
fn in_comments(syntax: &SyntaxTree, pragmas: &[&str]) -> Vec<Section> {
    let text = syntax.text();
    let section = |kind, span, code| Section {
        name: String::new(),
        kind,
        span,
        code,
        comments: String::new(),
        load_time_code: String::new(),
        is_for_tests: false,
    };
    let mut sections = Vec::new();
    for run in syntax.comments.chunk_by(|a, b| text[a.end..b.start].trim().is_empty()) {
        let span = Span { start: run[0].start, end: run[run.len() - 1].end };
        let fenced: String =
            text[span.range()].split("```").skip(1).step_by(2).map(without_blank_lines).collect();
        sections.extend((!fenced.is_empty()).then(|| section(SectionKind::Examples, span, fenced)));
        let pragma_lines =
            text[span.range()].lines().filter(|line| pragmas.iter().any(|word| line.contains(word)));
        sections
            .extend(pragma_lines.map(|line| section(SectionKind::Other, span, without_blank_lines(line))));
    }
    sections
}

/// The statements of each outermost function, in order. An edit there has no effect until the function is called.
pub fn bodies(language: &dyn Language, text: &str) -> Vec<Span> {
    bodies_in(language, &language.parse(text))
}

/// Returns the [`bodies`] and the frame, which is the text of everything that has an effect even if no
/// function is called.
pub fn bodies_and_frame(language: &dyn Language, text: &str) -> (Vec<Span>, String) {
    let syntax = language.parse(text);
    let bodies = bodies_in(language, &syntax);
    let around = span_without(Span { start: 0, end: text.len() }, &bodies).map(|span| &text[span.range()]);
    let frame = around.chain(language.load_time_code(&syntax)).collect::<Vec<_>>().join("\0");
    (bodies, frame)
}

pub(crate) fn bodies_in(language: &dyn Language, syntax: &SyntaxTree) -> Vec<Span> {
    let mut bodies: Vec<Span> = Vec::new();
    for node in syntax.root().subtree().filter(|node| node.field_name() == "body" && !node.has_error()) {
        if bodies.last().is_none_or(|last| last.end <= node.span().start) {
            let first = language.first_statement(node);
            bodies.extend(first.map(|first| Span { start: first.span().start, end: node.span().end }));
        }
    }
    bodies
}
