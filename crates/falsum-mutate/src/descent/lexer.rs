//! Tokens, cut one at a time so that a parser can split one or pass over foreign text.

use crate::Span;
use crate::text::is_word;

/// Each before any other that it starts with.
const SIGNS: &[&str] = &[
    ">>>=", "~>>", "^>>", ">>>", "<<=", ">>=", "<=>", "&&=", "||=", "==", "!=", "<=", ">=", "&&", "||", "<<",
    ">>", "++", "--", "**", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "=>", "->", ":=", "~/", "^/",
    "??",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Text,
    #[default]
    Sign,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub class: Class,
    pub span: Span,
}

impl Default for Token {
    fn default() -> Self {
        Self { class: Class::default(), span: Span::from(0..0) }
    }
}

pub struct Lexicon {
    pub line_comment: &'static str,
    pub block_comment: [&'static str; 2],
    /// A line comment within one too, which then hides the end of it.
    pub nests_comments: bool,
    /// The class and the length of the token that a text starts with.
    pub cut: fn(&str) -> (Class, usize),
}

impl Lexicon {
    pub const SLASHES: Self =
        Self { line_comment: "//", block_comment: ["/*", "*/"], nests_comments: false, cut: plain_token };

    /// The first token from an offset on. Comments on the way are noted, unless they are known.
    pub(super) fn token(&self, text: &str, offset: usize, comments: &mut Vec<Span>) -> Token {
        let mut rest = &text[offset..];
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let start = text.len() - rest.len();
            let Some(length) = self.comment(rest) else {
                let (class, length) = if rest.is_empty() { (Class::Sign, 0) } else { (self.cut)(rest) };
                return Token { class, span: Span::from(start..start + length) };
            };
            if comments.last().is_none_or(|last| last.start < start) {
                comments.push(Span::from(start..start + length));
            }
            rest = &rest[length..];
        }
    }

    fn comment(&self, text: &str) -> Option<usize> {
        if text.starts_with(self.line_comment) {
            return Some(text.find(['\r', '\n']).unwrap_or(text.len()));
        }
        let [open, close] = self.block_comment;
        let (mut rest, mut depth) = (text.strip_prefix(open)?, 1);
        while depth > 0 && !rest.is_empty() {
            (rest, depth) = match (rest.strip_prefix(close), rest.strip_prefix(open)) {
                (Some(after), _) => (after, depth - 1),
                (_, Some(after)) if self.nests_comments => (after, depth + 1),
                _ if self.nests_comments && rest.starts_with(self.line_comment) => {
                    (&rest[self.comment(rest)?..], depth)
                }
                _ => (&rest[rest.chars().next()?.len_utf8()..], depth),
            };
        }
        Some(text.len() - rest.len())
    }
}

/// A token as in C. A name may also stand in backticks, and a text in three quotes.
fn plain_token(text: &str) -> (Class, usize) {
    let is_letter = |c: char| is_word(c) || c == '$';
    let letters = |from: usize| from + text[from..].find(|c| !is_letter(c)).unwrap_or(text.len() - from);
    let first = text.chars().next().unwrap_or_default();
    if let Some(length) = quoted(text, true) {
        (if first == '`' { Class::Word } else { Class::Text }, length)
    } else if first.is_ascii_digit() {
        let mut end = letters(0);
        for (joint, before) in [(".", ""), ("-", "e")] {
            let goes_on = text[end..]
                .strip_prefix(joint)
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            if goes_on && text[..end].ends_with(before) && !text.starts_with("0x") {
                end = letters(end + 1);
            }
        }
        (Class::Number, end)
    } else if is_letter(first) {
        (Class::Word, letters(0))
    } else {
        (
            Class::Sign,
            SIGNS.iter().find(|sign| text.starts_with(**sign)).map_or(first.len_utf8(), |sign| sign.len()),
        )
    }
}

/// The length of the quoted text that this starts with, if it is closed.
pub fn quoted(text: &str, has_escapes: bool) -> Option<usize> {
    let quote = ["\"\"\"", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote))?;
    let mut letters = text.char_indices().skip(quote.len());
    while let Some((offset, letter)) = letters.next() {
        if text[offset..].starts_with(quote) {
            return Some(offset + quote.len());
        } else if letter == '\n' && quote.len() == 1 {
            break;
        } else if letter == '\\' && has_escapes {
            letters.nth(usize::from(text[offset..].starts_with("\\\r\n")));
        }
    }
    None
}
