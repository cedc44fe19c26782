//! Rewrites Rust code on one line, so that a switch changes no line number.

use crate::text::is_word_char;

/// The same tokens with no comments and no line breaks.
pub fn flatten(code: &str) -> String {
    let mut flat = String::with_capacity(code.len());
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("/*") {
            flat.push(' ');
            block_comment(rest)
        } else if first == '"' {
            string(rest, &mut flat)
        } else if let Some(length) = raw_string(rest, &mut flat) {
            length
        } else if first.is_whitespace() {
            flat.push(' ');
            rest.len() - rest.trim_start().len()
        } else {
            let length = token(rest, first);
            flat.push_str(&rest[..length]);
            length
        };
        rest = &rest[length..];
    }
    flat
}

/// The length of a word, a character literal or a single symbol.
fn token(code: &str, first: char) -> usize {
    if is_word_char(first) {
        code.find(|c| !is_word_char(c)).unwrap_or(code.len())
    } else if code.starts_with("'\\") {
        code.get(3..).and_then(|rest| rest.find('\'')).map_or(1, |end| end + 4)
    } else if let ('\'', Some((end, '\''))) = (first, code.char_indices().nth(2)) {
        end + 1
    } else {
        first.len_utf8()
    }
}

fn block_comment(code: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while at < code.len() {
        match code.as_bytes().get(at..at + 2) {
            Some(b"/*") => (depth, at) = (depth + 1, at + 2),
            Some(b"*/") if depth == 1 => return at + 2,
            Some(b"*/") => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    code.len()
}

fn string(code: &str, flat: &mut String) -> usize {
    flat.push('"');
    let mut characters = code.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => {
                flat.push('"');
                return at + 1;
            }
            '\\' if characters.peek().is_some_and(|(_, next)| matches!(next, '\n' | '\r')) => {
                while characters.next_if(|(_, next)| matches!(next, ' ' | '\t' | '\n' | '\r')).is_some() {}
            }
            '\\' => flat.extend(['\\'].into_iter().chain(characters.next().map(|(_, escaped)| escaped))),
            '\n' => flat.push_str("\\n"),
            '\r' => {}
            other => flat.push(other),
        }
    }
    code.len()
}

/// A raw string cannot escape a line break, so one that has any becomes an ordinary string.
fn raw_string(code: &str, flat: &mut String) -> Option<usize> {
    let unprefixed = code.strip_prefix(['b', 'c']).unwrap_or(code);
    let fenced = unprefixed.strip_prefix('r')?;
    let quoted = fenced.trim_start_matches('#');
    let closing = format!("\"{}", &fenced[..fenced.len() - quoted.len()]);
    let (content, after) = quoted.strip_prefix('"')?.split_once(&closing)?;
    let length = code.len() - after.len();
    if content.contains('\n') {
        let escaped =
            content.replace('\\', "\\\\").replace('"', "\\\"").replace('\r', "").replace('\n', "\\n");
        flat.push_str(&format!("{}\"{escaped}\"", &code[..code.len() - unprefixed.len()]));
    } else {
        flat.push_str(&code[..length]);
    }
    Some(length)
}

#[cfg(test)]
mod tests {
    use super::flatten;

    #[test]
    fn comments_go_and_strings_keep_their_value() {
        let pairs = [
            ("a // b\n + /* c /* d */ */ e", "a  +   e"),
            ("f(\"x // y\r\nz\", '\"', '\\'', &'a b)", "f(\"x // y\\nz\", '\"', '\\'', &'a b)"),
            ("\"a\\\n    b\\\"\"", "\"ab\\\"\""),
            ("br#\"a\\\"\nb\"# r\"\\\" r#type", "b\"a\\\\\\\"\\nb\" r\"\\\" r#type"),
        ];
        for (code, expected) in pairs {
            assert_eq!(flatten(code), expected);
        }
    }
}
