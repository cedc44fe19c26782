//! Reading Python files: the encoding that they name, and syntax that is newer than the tree-sitter grammar.

use crate::Span;
use crate::language::Grammar;
use crate::syntax::SyntaxTree;

/// The name after `coding:` or `coding=`, in a comment on the first line, or on the second below no code.
pub fn declared_encoding(bytes: &[u8]) -> Option<Span> {
    let mut start = 0;
    for line in bytes.split_inclusive(|byte| *byte == b'\n').take(2) {
        line.trim_ascii_start().first().is_none_or(|first| *first == b'#').then_some(())?;
        if let Some(at) = line.windows(7).position(|word| word == b"coding:" || word == b"coding=") {
            let rest = line[at + 7..].trim_ascii_start();
            let length =
                rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
            let from = start + line.len() - rest.len();
            return (length > 0).then(|| (from..from + length).into());
        }
        start += line.len();
    }
    None
}

/// The grammar does not know `lazy import`, `case +1` or unpacking in a comprehension, so it parses a copy without them.
pub fn parse<'a>(grammar: &Grammar, text: &'a str) -> SyntaxTree<'a> {
    let syntax = grammar.parse(text, text.as_bytes());
    if syntax.errors.is_empty() {
        return syntax;
    }
    let mut patched = text.as_bytes().to_vec();
    for keyword in ["import", "from"] {
        for (at, found) in text.match_indices(&format!("lazy {keyword} ")) {
            // The keyword moves to the front, so that the statement keeps its indentation.
            patched[at..at + found.len()].copy_from_slice(format!("{keyword:0$}", found.len()).as_bytes());
        }
    }
    for (at, found) in text.match_indices("case +") {
        patched[at + found.len() - 1] = b'-';
    }
    for (at, _) in text.match_indices(['[', '{', '(']) {
        let inside = text[at + 1..].trim_start();
        let stars = inside.len() - inside.trim_start_matches('*').len();
        if stars > 0 && is_comprehension(inside) {
            let from = text.len() - inside.len();
            patched[from..from + stars].fill(b' ');
        }
    }
    grammar.parse(text, &patched)
}

/// Whether `for` comes before the first comma or the end of these brackets.
fn is_comprehension(inside: &str) -> bool {
    let mut depth = 0;
    for (at, sign) in inside.char_indices().take(2000) {
        match sign {
            '[' | '{' | '(' => depth += 1,
            ']' | '}' | ')' | ',' if depth == 0 => return false,
            ']' | '}' | ')' => depth -= 1,
            _ if depth == 0 && sign.is_whitespace() && inside[at + sign.len_utf8()..].starts_with("for ") => {
                return true;
            }
            _ => {}
        }
    }
    false
}
