//! Comments that ask for mutants to be ignored: Falsum's own, Stryker's and mutmut's.

use std::collections::BTreeMap;

use crate::language::Quirks;
use crate::syntax::Syntax;
use crate::{Lines, Operator, Span};

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The comment's line if it follows code, or else the next statement or item.
    Near,
    NextLine,
    File,
    Start,
    End,
}

/// A directive comes before any other that it starts with.
const DIRECTIVES: &[(&str, Reach)] = &[
    ("falsum: ignore-file", Reach::File),
    ("falsum: ignore-start", Reach::Start),
    ("falsum: ignore-end", Reach::End),
    ("falsum: ignore", Reach::Near),
    ("Stryker disable next-line", Reach::NextLine),
    ("Stryker disable", Reach::Start),
    ("Stryker restore", Reach::End),
    ("pragma: no mutate start", Reach::Start),
    ("pragma: no mutate end", Reach::End),
    ("pragma: no mutate", Reach::Near),
];

struct Suppression {
    /// Holds the start of each mutant that is ignored.
    span: Span,
    /// Empty for all.
    operators: Vec<Operator>,
    reason: String,
}

/// From each offset up to the next, the index of the first suppression that holds there.
type Cover = BTreeMap<usize, Option<usize>>;

pub(crate) struct Suppressions {
    found: Vec<Suppression>,
    /// By operator, or `None` for all.
    covers: BTreeMap<Option<Operator>, Cover>,
}

impl Suppressions {
    pub fn read(syntax: &Syntax, quirks: &Quirks, lines: &Lines) -> Self {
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
                DIRECTIVES.iter().find_map(|(name, reach)| Some((name, *reach, words.strip_prefix(name)?)));
            let Some((name, reach, rest)) =
                directive.filter(|(.., rest)| !rest.starts_with(char::is_alphanumeric))
            else {
                continue;
            };
            let line = lines.around(Span { start: comment.start, end: comment.start });
            let follows_code =
                !text[line.start..comment.start].trim_start_matches('\u{feff}').trim().is_empty();
            let span = match reach {
                Reach::Near if follows_code => line,
                Reach::Near => next_node(syntax, quirks, *comment),
                Reach::NextLine => {
                    let start = text.len().min(line.end + 1);
                    lines.around(Span { start, end: start })
                }
                Reach::File => Span::from(0..text.len()),
                Reach::Start => {
                    open.push(found.len());
                    Span::from(comment.end..text.len())
                }
                Reach::End => {
                    open.drain(..).for_each(|index| found[index].span.end = comment.start);
                    continue;
                }
            };
            let (operators, why) = operators_and_reason(rest);
            let reason = format!("suppressed by `{name}`{}{why}", if why.is_empty() { "" } else { ": " });
            found.push(Suppression { span, operators, reason });
        }
        let mut covers = BTreeMap::new();
        for (index, Suppression { span, operators, .. }) in found.iter().enumerate().rev() {
            for operator in operators.iter().copied().map(Some).chain(operators.is_empty().then_some(None)) {
                lay(covers.entry(operator).or_default(), *span, index);
            }
        }
        Self { found, covers }
    }

    pub fn reason(&self, span: Span, operator: Operator) -> Option<String> {
        let covers = [None, Some(operator), Some(operator.general())]
            .into_iter()
            .filter_map(|key| self.covers.get(&key));
        let first = covers.filter_map(|cover| index_at(cover, span.start)).min()?;
        Some(self.found[first].reason.clone())
    }
}

fn index_at(cover: &Cover, offset: usize) -> Option<usize> {
    *cover.range(..=offset).next_back()?.1
}

/// Lays a suppression over those that are there.
fn lay(cover: &mut Cover, span: Span, index: usize) {
    let after = index_at(cover, span.end);
    while let Some((&hidden, _)) = cover.range(span.range()).next() {
        cover.remove(&hidden);
    }
    cover.extend([(span.start, Some(index)), (span.end, after)]);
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
fn next_node(syntax: &Syntax, quirks: &Quirks, comment: Span) -> Span {
    // In Python a comment may count to the block before it, so the search widens.
    let mut later = syntax.covering(comment).lineage().flat_map(|outer| outer.children_from(comment.end));
    let next = later.find(|node| node.is_named() && !node.is(quirks.passed_over));
    let next = next
        .and_then(|node| if node.is(quirks.bare_blocks) { node.named_children().next() } else { Some(node) });
    Span::from(comment.end..next.map_or(comment.end, |node| node.span().end))
}
