//! Reads the comments that ask for mutants to be ignored, in the syntax of Falsum, Stryker or mutmut.

use std::collections::BTreeMap;

use crate::syntax::SyntaxTree;
use crate::tables::Quirks;
use crate::{Lines, Operator, Span};

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// The comment's line if it follows code, or else the next statement or item.
    LineOrNextNode,
    NextLine,
    File,
    Start,
    End,
}

/// A directive must come before any other that is a prefix of it.
const DIRECTIVES: &[(&str, Extent)] = &[
    ("falsum: ignore-file", Extent::File),
    ("falsum: ignore-start", Extent::Start),
    ("falsum: ignore-end", Extent::End),
    ("falsum: ignore", Extent::LineOrNextNode),
    ("Stryker disable next-line", Extent::NextLine),
    ("Stryker disable", Extent::Start),
    ("Stryker restore", Extent::End),
    ("pragma: no mutate start", Extent::Start),
    ("pragma: no mutate end", Extent::End),
    ("pragma: no mutate", Extent::LineOrNextNode),
];

struct Suppression {
    /// A mutant is ignored if it starts in this span.
    span: Span,
    /// An empty list means all operators.
    operators: Vec<Operator>,
    reason: String,
}

/// Maps the start of each range to the index of the first suppression that applies there.
type RangeMap = BTreeMap<usize, Option<usize>>;

pub(crate) struct Suppressions {
    found: Vec<Suppression>,
    /// The key `None` is for suppressions of all operators.
    by_operator: BTreeMap<Option<Operator>, RangeMap>,
}

impl Suppressions {
    pub fn read(syntax: &SyntaxTree, quirks: &Quirks, lines: &Lines) -> Self {
        let text = syntax.text();
        let mut found: Vec<Suppression> = Vec::new();
        let mut open = Vec::new();
        for comment in &syntax.comments {
            let words = text[comment.range()]
                .trim_start_matches(['/', '*', '#', '!', ';', '{', '-'])
                .trim_end_matches("*/")
                .trim_end_matches("-}")
                .trim();
            let words = words.replacen("falsum:ignore", "falsum: ignore", 1);
            let directive =
                DIRECTIVES.iter().find_map(|(name, extent)| Some((name, *extent, words.strip_prefix(name)?)));
            let Some((name, extent, rest)) =
                directive.filter(|(.., rest)| !rest.starts_with(char::is_alphanumeric))
            else {
                continue;
            };
            let line = lines.whole_lines(Span { start: comment.start, end: comment.start });
            let follows_code =
                !text[line.start..comment.start].trim_start_matches('\u{feff}').trim().is_empty();
            let span = match extent {
                Extent::LineOrNextNode if follows_code => line,
                Extent::LineOrNextNode => next_node(syntax, quirks, *comment),
                Extent::NextLine => {
                    let start = text.len().min(line.end + 1);
                    lines.whole_lines(Span { start, end: start })
                }
                Extent::File => Span::from(0..text.len()),
                Extent::Start => {
                    open.push(found.len());
                    Span::from(comment.end..text.len())
                }
                Extent::End => {
                    open.drain(..).for_each(|index| found[index].span.end = comment.start);
                    continue;
                }
            };
            let (operators, why) = operators_and_reason(rest);
            let reason = format!("suppressed by `{name}`{}{why}", if why.is_empty() { "" } else { ": " });
            found.push(Suppression { span, operators, reason });
        }
        let mut by_operator = BTreeMap::new();
        for (index, Suppression { span, operators, .. }) in found.iter().enumerate().rev() {
            for operator in operators.iter().copied().map(Some).chain(operators.is_empty().then_some(None)) {
                overwrite(by_operator.entry(operator).or_default(), *span, index);
            }
        }
        Self { found, by_operator }
    }

    pub fn reason(&self, span: Span, operator: Operator) -> Option<String> {
        let by_operator = [None, Some(operator), Some(operator.general())]
            .into_iter()
            .filter_map(|key| self.by_operator.get(&key));
        let first = by_operator.filter_map(|ranges| index_at(ranges, span.start)).min()?;
        Some(self.found[first].reason.clone())
    }
}

fn index_at(ranges: &RangeMap, offset: usize) -> Option<usize> {
    *ranges.range(..=offset).next_back()?.1
}

/// Assigns a span to a suppression, replacing whichever ones covered it before.
fn overwrite(ranges: &mut RangeMap, span: Span, index: usize) {
    let after = index_at(ranges, span.end);
    while let Some((&hidden, _)) = ranges.range(span.range()).next() {
        ranges.remove(&hidden);
    }
    ranges.extend([(span.start, Some(index)), (span.end, after)]);
}

/// Reads `comparison, number -- why`. Words that are not all operators are the reason.
fn operators_and_reason(rest: &str) -> (Vec<Operator>, &str) {
    let (list, why) = rest.split_once("--").or_else(|| rest.split_once(':')).unwrap_or((rest, ""));
    let names = list.split([',', ' ']).filter(|name| !name.is_empty() && *name != "all");
    match names.map(str::parse).collect() {
        Ok(operators) => (operators, why.trim()),
        Err(_) => (Vec::new(), rest.trim()),
    }
}

/// The statement or item after a comment, with the attributes that lead up to it.
fn next_node(syntax: &SyntaxTree, quirks: &Quirks, comment: Span) -> Span {
    // In Python a comment may belong to the block before it, so the search also looks in the ancestors.
    let mut later = syntax.covering(comment).ancestors().flat_map(|outer| outer.children_from(comment.end));
    let next = later.find(|node| node.is_named() && !node.is(quirks.skipped_by_suppressions));
    let next = next
        .and_then(|node| if node.is(quirks.bare_blocks) { node.named_children().next() } else { Some(node) });
    Span::from(comment.end..next.map_or(comment.end, |node| node.span().end))
}
