//! Splits text into tokens. It reads one at a time, so that the parser can split a token or skip embedded assembly.

use crate::Span;
use crate::text::is_word_char;

/// A symbol must come before any other that is a prefix of it.
const SYMBOLS: &[&str] = &[
    ">>>=", "~>>", "^>>", ">>>", "<<=", ">>=", "<=>", "&&=", "||=", "==", "!=", "<=", ">=", "&&", "||", "<<",
    ">>", "++", "--", "**", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "=>", "->", ":=", "~/", "^/",
    "??",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    Text,
    #[default]
    Symbol,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

impl Default for Token {
    fn default() -> Self {
        Self { kind: TokenKind::default(), span: Span::from(0..0) }
    }
}

pub struct Lexer {
    pub line_comment: &'static str,
    pub block_comment: [&'static str; 2],
    /// Block comments nest. A line comment inside one then hides the rest of its line, including the closing mark.
    pub nests_comments: bool,
    /// Returns the kind and the length of the first token of a text.
    pub scan_token: fn(&str) -> (TokenKind, usize),
}

impl Lexer {
    pub const C_STYLE: Self = Self {
        line_comment: "//",
        block_comment: ["/*", "*/"],
        nests_comments: false,
        scan_token: c_style_token,
    };

    /// Returns the first token at or after an offset. Comments before it are added to `comments`, unless they
    /// are there already.
    pub(super) fn token(&self, text: &str, offset: usize, comments: &mut Vec<Span>) -> Token {
        let mut rest = &text[offset..];
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let start = text.len() - rest.len();
            let Some(length) = self.comment(rest) else {
                let (kind, length) =
                    if rest.is_empty() { (TokenKind::Symbol, 0) } else { (self.scan_token)(rest) };
                return Token { kind, span: Span::from(start..start + length) };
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

/// Scans a token as in C. A name may also be in backticks, and a string in triple quotes.
fn c_style_token(text: &str) -> (TokenKind, usize) {
    let is_letter = |c: char| is_word_char(c) || c == '$';
    let letters = |from: usize| from + text[from..].find(|c| !is_letter(c)).unwrap_or(text.len() - from);
    let first = text.chars().next().unwrap_or_default();
    if let Some(length) = quoted_length(text, true) {
        (if first == '`' { TokenKind::Word } else { TokenKind::Text }, length)
    } else if first.is_ascii_digit() {
        let mut end = letters(0);
        for (separator, before) in [(".", ""), ("-", "e")] {
            let continues = text[end..]
                .strip_prefix(separator)
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            if continues && text[..end].ends_with(before) && !text.starts_with("0x") {
                end = letters(end + 1);
            }
        }
        (TokenKind::Number, end)
    } else if is_letter(first) {
        (TokenKind::Word, letters(0))
    } else {
        (
            TokenKind::Symbol,
            SYMBOLS
                .iter()
                .find(|symbol| text.starts_with(**symbol))
                .map_or(first.len_utf8(), |symbol| symbol.len()),
        )
    }
}

/// The length of the quoted string at the start of `text`, or `None` if there is no closed one.
pub fn quoted_length(text: &str, has_escapes: bool) -> Option<usize> {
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
