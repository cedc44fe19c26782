//! Checking that a quotation stands in prose that was committed before the change.

use std::path::Path;

use falsum_core::{Error, Result};
use falsum_mutate::comments::comment_spans;
use falsum_mutate::{Lines, Span, language_of};

use crate::Project;
use crate::gate::Change;

const LEAST_LETTERS: usize = 10;
/// What starts a line of a comment or of a block quotation.
const LEADERS: &[char] = &['/', '*', '#', '!', ';', '>'];

pub struct Requirement {
    /// Relative to the project's root.
    pub path: String,
    pub line: usize,
    pub quotation: String,
}

/// A text without white space, marks of comments or emphasis, and the offset that each of its bytes had.
fn normalized(text: &str) -> (String, Vec<usize>) {
    let (mut normal, mut offsets, mut start) = (String::new(), Vec::new(), 0);
    for line in text.split_inclusive(['\n', '\r']) {
        let rest = line
            .trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
            .trim_start_matches(LEADERS);
        // `>= 50` at the start of a line is no mark.
        let rest = if rest.starts_with('=') { line } else { rest };
        for (offset, c) in rest.char_indices().filter(|(_, c)| !c.is_whitespace() && !"*`".contains(*c)) {
            normal.push(match c {
                '‘' | '’' => '\'',
                '“' | '”' => '"',
                other => other,
            });
            offsets.resize(normal.len(), start + line.len() - rest.len() + offset);
        }
        start += line.len();
    }
    (normal, offsets)
}

/// Where a text has the quotation, from the start of a word to the end of one.
fn places(text: &str, quotation: &str) -> Vec<Span> {
    let ((normal, offsets), wanted) = (normalized(text), normalized(quotation).0);
    let spans = normal.match_indices(&wanted).map(|(start, _)| {
        let last = offsets[start + wanted.len() - 1];
        Span { start: offsets[start], end: last + text[last..].chars().next().map_or(0, char::len_utf8) }
    });
    let is_cut = |at: usize| {
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter)
    };
    spans.filter(|span| !is_cut(span.start) && !is_cut(span.end)).collect()
}

impl Requirement {
    /// Any fault is an error, since the one who asks can fix it.
    pub fn check(&self, change: &Change) -> Result<()> {
        let Self { path, line, quotation } = self;
        let refuse = |cause: String| Err(Error::Usage(format!("the requirement does not hold: {cause}")));
        if quotation.chars().filter(|c| c.is_alphanumeric()).count() < LEAST_LETTERS {
            return refuse("the quotation is too short to say anything; quote the sentence".to_owned());
        } else if Path::new(path).ends_with(Project::DECISIONS) {
            return refuse(format!(
                "{path} is no specification; an answered question counts without --requirement"
            ));
        }
        let now = std::fs::read(change.project.root().join(path)).ok();
        let now = now.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let Some(before) = change.committed(path) else {
            return refuse(if now.is_some() {
                format!("{path} was not committed before the change")
            } else {
                format!("there is no file {path}")
            });
        };
        let (before, now) = (String::from_utf8_lossy(&before), now.unwrap_or_default());
        let (mut found, found_now) = (places(&before, quotation), places(&now, quotation));
        if found.is_empty() {
            return refuse(match found_now.is_empty() {
                true => format!("the quotation is not in {path}; copy it word for word"),
                false => format!(
                    "the quotation is in {path} only since the change, and must be committed before it"
                ),
            });
        }
        if let Some(language) = language_of(Path::new(path)) {
            let prose = comment_spans(language, &before);
            found.retain(|place| prose.iter().any(|span| span.contains(*place)));
            if found.is_empty() {
                return refuse("the quotation is code, which shows what happens and not what should; quote a comment or a document".to_owned());
            }
        }
        // New tests in the same file may have moved it.
        let lines_of = |text: &str, spans: &[Span]| -> Vec<_> {
            let lines = Lines::new(text);
            spans.iter().map(|span| lines.line(span.start)..=lines.line(span.end - 1)).collect()
        };
        let ranges = [lines_of(&now, &found_now), lines_of(&before, &found)].concat();
        match ranges.iter().any(|range| range.contains(line)) {
            true => Ok(()),
            false => {
                refuse(format!("the quotation is not at {path}:{line}, but at line {}", ranges[0].start()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotation_may_span_lines_of_a_comment_but_not_cut_a_word() {
        let text = "/// Orders of **50.00** or\r\n/// more ship free; it’s `500` cents else.\n";
        let found = |quotation| places(text, quotation).first().map(|span| &text[span.range()]);
        assert_eq!(found("50.00 or more ship"), Some("50.00** or\r\n/// more ship"));
        assert_eq!(found("it's 500 cents"), Some("it’s `500` cents"));
        assert_eq!(found("it's 50"), None);
        assert_eq!(found("or less ship free"), None);
        assert!(places("a total\n>= 50 is free", "total = 50").is_empty());
    }
}
