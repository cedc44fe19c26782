//! Spans of source text, and their conversion to the lines and columns that reports use.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// A range of bytes, end exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Whether one of `spans` contains this span. They must be sorted and must not overlap.
    pub(crate) fn is_within_any(self, spans: &[Self]) -> bool {
        spans.get(spans.partition_point(|span| span.end < self.end)).is_some_and(|span| span.contains(self))
    }

    /// The length of the result of [`Span::splice`], or of the replacement if `inner` is the larger span.
    pub(crate) fn spliced_length(self, inner: Self, replacement: &str) -> usize {
        self.range().len().saturating_sub(inner.range().len()) + replacement.len()
    }

    /// The text of this span, with `replacement` in the place of the span `inner`.
    pub fn splice(self, text: &str, inner: Self, replacement: &str) -> String {
        [&text[self.start..inner.start], replacement, &text[inner.end..self.end]].concat()
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// Whether a character can be part of a name in every language.
pub(crate) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The words of a text, as [`is_word_char`] defines them.
pub(crate) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

/// A line and a column, both from 1. The column counts UTF-16 units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// How many bytes an excerpt keeps on each side of a span. A data table may be a single line of a megabyte.
const EXCERPT_MARGIN_BYTES: usize = 400;

/// An index of where a text's lines start.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// For each non-ASCII character, its offset and the running total of UTF-8 bytes minus UTF-16 units.
    non_ascii: OnceLock<Vec<(usize, usize)>>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { text, starts: std::iter::once(0).chain(breaks).collect(), non_ascii: OnceLock::new() }
    }

    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        Position { line, column: self.units_before(offset) - self.units_before(self.starts[line - 1]) + 1 }
    }

    /// Uses an index, because a line may be megabytes long and have a mutant every few bytes.
    fn units_before(&self, offset: usize) -> usize {
        let non_ascii = self.non_ascii.get_or_init(|| {
            let mut surplus = 0;
            let counted = self.text.char_indices().filter(|(_, c)| !c.is_ascii()).map(|(start, c)| {
                surplus += c.len_utf8() - c.len_utf16();
                (start, surplus)
            });
            counted.collect()
        });
        offset
            - non_ascii[..non_ascii.partition_point(|(start, _)| *start < offset)]
                .last()
                .map_or(0, |(_, surplus)| *surplus)
    }

    /// `None` if the text has no such position.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let (mut offset, mut units) = (*self.starts.get(position.line.checked_sub(1)?)?, 1);
        for c in self.text[offset..].chars().take_while(|c| *c != '\n') {
            if units >= position.column {
                break;
            }
            (offset, units) = (offset + c.len_utf8(), units + c.len_utf16());
        }
        (units == position.column).then_some(offset)
    }

    /// The span widened to whole lines, without the last line break.
    pub fn whole_lines(&self, span: Span) -> Span {
        let end = self.starts.get(self.line(span.end)).map_or(self.text.len(), |next| next - 1);
        Span { start: self.starts[self.line(span.start) - 1], end }
    }

    /// Like [`Lines::whole_lines`], but without the far ends of very long lines.
    pub fn excerpt(&self, span: Span) -> Span {
        let (whole, is_boundary) =
            (self.whole_lines(span), |offset: &usize| self.text.is_char_boundary(*offset));
        let start =
            (whole.start.max(span.start.saturating_sub(EXCERPT_MARGIN_BYTES))..span.start).find(is_boundary);
        let end = (span.end..=whole.end.min(span.end + EXCERPT_MARGIN_BYTES)).rfind(is_boundary);
        Span { start: start.unwrap_or(span.start), end: end.unwrap_or(span.end) }
    }
}
