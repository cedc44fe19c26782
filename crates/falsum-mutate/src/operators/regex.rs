//! The operator for regular expressions. Its changes are valid in the syntax that most engines share.

use std::ops::Range;

use crate::edit::Edit;
use crate::limits::max_parts;
use crate::syntax::Node;
use crate::{Operator, Span};

const LOOKAROUNDS: &[[&str; 2]] = &[["(?=", "(?!"], ["(?<=", "(?<!"]];

/// The edits of a literal. `pattern` is the span of the expression inside it, which must not be escaped as a string.
pub fn regex_edits(literal: Node, pattern: Span) -> impl Iterator<Item = Edit> {
    let text = &literal.source()[pattern.range()];
    // An empty pattern would be a comment in JavaScript.
    let kept =
        changes(text).into_iter().filter(move |(part, new)| part.len() < text.len() || !new.is_empty());
    kept.take(max_parts(literal.span())).map(move |(part, new)| {
        let part = Span::from(pattern.start + part.start..pattern.start + part.end);
        Edit::within(Operator::Regex, literal, part, &new)
    })
}

/// Drops each anchor and quantifier, and negates each class and lookaround.
fn changes(pattern: &str) -> Vec<(Range<usize>, String)> {
    let mut found = Vec::new();
    let (mut at, mut class_depth) = (0, 0);
    while let Some(first) = pattern[at..].chars().next() {
        let rest = &pattern[at..];
        let mut change = |length: usize, new: &str| {
            found.push((at..at + length, new.to_owned()));
            length
        };
        let lookaround = LOOKAROUNDS.iter().find_map(|pair| {
            pair.iter().position(|open| rest.starts_with(open)).map(|index| pair[1 - index])
        });
        at += match (first, rest.chars().nth(1)) {
            ('\\', Some(letter @ ('d' | 's' | 'w'))) => {
                change(2, &format!("\\{}", letter.to_ascii_uppercase()))
            }
            ('\\', Some(letter @ ('D' | 'S' | 'W'))) => {
                change(2, &format!("\\{}", letter.to_ascii_lowercase()))
            }
            ('\\', Some('p' | 'P' | 'u' | 'x' | 'N')) if rest[2..].starts_with('{') => {
                rest.find('}').map_or(2, |end| end + 1)
            }
            ('\\', Some(escaped)) => 1 + escaped.len_utf8(),
            ('[', Some(':')) if class_depth > 0 && rest.contains(":]") => {
                rest.find(":]").map_or(1, |end| end + 2)
            }
            (']', _) if class_depth > 0 => {
                class_depth -= 1;
                1
            }
            _ if class_depth > 0 => first.len_utf8(),
            ('[', second) => {
                class_depth += 1;
                match second {
                    Some('^') if rest[2..].starts_with('^') => 2,
                    Some('^') => change(2, "["),
                    _ => change(1, "[^"),
                }
            }
            ('(', Some('?')) => lookaround.map_or(2, |other| change(other.len(), other)),
            ('^' | '$', _) => change(1, ""),
            _ => match quantifier(rest) {
                Some(length) if at > 0 => change(length, ""),
                _ => first.len_utf8(),
            },
        };
    }
    found
}

/// The length of the quantifier that a text starts with, with any mark that makes it lazy or possessive.
fn quantifier(text: &str) -> Option<usize> {
    let length = if text.starts_with(['*', '+', '?']) {
        1
    } else {
        let (bounds, _) = text.strip_prefix('{')?.split_once('}')?;
        let is_count = bounds.starts_with(|c: char| c.is_ascii_digit())
            && bounds.chars().all(|c| c.is_ascii_digit() || c == ',');
        is_count.then_some(bounds.len() + 2)?
    };
    Some(length + usize::from(text[length..].starts_with(['?', '+'])))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_part_of_a_pattern_is_changed_and_nothing_else() {
        let changed = |pattern: &str| -> Vec<String> {
            let changes = super::changes(pattern).into_iter();
            changes.map(|(part, new)| [&pattern[..part.start], &new, &pattern[part.end..]].concat()).collect()
        };
        assert_eq!(changed(r"^\d+?$"), [r"\d+?$", r"^\D+?$", r"^\d$", r"^\d+?"]);
        assert_eq!(changed(r"[^*$\]]{1,2}"), [r"[*$\]]{1,2}", r"[^*$\]]"]);
        assert_eq!(changed(r"(?:é)(?<!b)\p{L}\u{20}\+{a}"), [r"(?:é)(?<=b)\p{L}\u{20}\+{a}"]);
    }
}
