//! Damages a source text at random. Most changes are small, so that the result often still parses.

use fastrand::Rng;

const ODD: &[&str] = &[
    "é", "ß", "²", "🦀", "\u{301}", "\u{a0}", "\u{85}", "\u{2028}", "\u{feff}", "\0", "\u{c}", "\t", "\r",
    "\r\n", "\n", "\\\n", " ", "\\", "\"", "'", "`", "\"\"\"", "/*", "*/", "//", "#", ";;", "{-", "0x", "$",
    "@", ";", ",",
];
const COMMENTS: &[&str] = &[
    "falsum: ignore",
    "falsum: ignore-start number -- é",
    "falsum: ignore-end",
    "falsum: ignore-file text",
    "Stryker disable next-line all",
    "```",
];
const NESTINGS: &[[&str; 2]] = &[
    ["(", ")"],
    ["[", "]"],
    ["{", "}"],
    ["f(", ")"],
    ["all(", ")"],
    ["a<", ">"],
    ["!", ""],
    ["- ", ""],
    ["", " + 1"],
    ["", ".a"],
    ["a = ", ""],
    ["a ? b : ", ""],
    ["if (a) ", ""],
    ["if (a) {", "}"],
    ["contract A {", ""],
];

/// Words, and each other character by itself.
pub fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let (token, later) =
            rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8()));
        tokens.push(token);
        rest = later;
    }
    tokens
}

pub fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// `other` is a second source to copy text from.
pub fn damage(rng: &mut Rng, text: &str, other: &str) -> String {
    let split = if rng.u8(..3) == 0 { lines } else { tokens };
    let (mut parts, foreign) = (split(text), split(other));
    if parts.is_empty() || foreign.is_empty() {
        return other.to_owned();
    }
    let mut stretch = |all: usize| {
        let start = rng.usize(..all);
        start..all.min(start + rng.usize(1..4))
    };
    let (here, there, abroad) = (stretch(parts.len()), stretch(parts.len()), stretch(foreign.len()));
    let old = parts[here.clone()].concat();
    let new = match rng.u8(..24) {
        0..3 => String::new(),
        3..5 => old.repeat(rng.usize(2..5)),
        5..8 => {
            parts.swap(here.start, there.start);
            return parts.concat();
        }
        8..11 => foreign[abroad].concat(),
        11..13 => foreign[abroad].concat() + &old,
        13..17 => [ODD[rng.usize(..ODD.len())], &old].concat(),
        17 => {
            let [open, close] = rng.choice([["//", "\n"], ["#", "\n"], [";;", "\n"], ["/*", "*/"]]).unwrap();
            format!("{open} {}{close}{old}", COMMENTS[rng.usize(..COMMENTS.len())])
        }
        18 => return parts[..here.end].concat(),
        19 => return text.replace('\n', "\r\n"),
        20 => return format!("\u{feff}{text}"),
        21 => old.replace(char::is_whitespace, ""),
        _ => {
            // Just within and just beyond the limits of both kinds of parser.
            let depth = if rng.u8(..8) == 0 {
                rng.choice([60, 190, 210, 960, 3000]).unwrap()
            } else {
                rng.usize(1..4)
            };
            let [open, close] = NESTINGS[rng.usize(..NESTINGS.len())];
            [open.repeat(depth), old, close.repeat(depth)].concat()
        }
    };
    [parts[..here.start].concat(), new, parts[here.end..].concat()].concat()
}
