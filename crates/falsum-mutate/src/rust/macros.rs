//! Parsing the arguments of well-known macros as expressions, by showing them to the parser as calls.

use std::collections::HashSet;

use crate::Span;
use crate::language::Grammar;
use crate::syntax::{Node, Syntax};
use crate::text::is_word;

/// Macros that take nothing but expressions.
const KNOWN: &[&str] = &[
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "format",
    "format_args",
    "print",
    "println",
    "vec",
    "write",
    "writeln",
];

pub fn parse_with_arguments<'a>(grammar: &Grammar, text: &'a str) -> Syntax<'a> {
    let base = without_unknown_words(text);
    let closed = grammar.parse(text, base.as_bytes());
    let mut lists: Vec<Node> = closed.root().subtree().filter(|node| can_open(*node)).collect();
    let old_errors: HashSet<&Span> = closed.errors.iter().collect();
    // A macro of the project's own may share a name and take other things; that one stays closed.
    for _ in 0..3 {
        if lists.is_empty() {
            break;
        }
        let mut bytes = base.clone().into_bytes();
        lists.iter().for_each(|list| open(*list, &mut bytes));
        let opened = grammar.parse(text, &bytes);
        let mut new_errors: Vec<Span> =
            opened.errors.iter().filter(|span| !old_errors.contains(span)).copied().collect();
        if new_errors.is_empty() {
            return opened;
        }
        new_errors.dedup_by(|inner, outer| outer.contains(*inner));
        let is_broken = |list: &Node| {
            let later = &new_errors[new_errors.partition_point(|error| error.end < list.span().start)..];
            let mut near = later.iter().take_while(|error| error.start <= list.span().end);
            near.any(|error| list.span().contains(*error) || list.span().overlaps(*error))
        };
        lists.retain(|list| !list.lineage().any(|outer| outer.kind() == "token_tree" && is_broken(&outer)));
    }
    closed
}

/// The grammar takes `try` for a keyword, which in edition 2015 it is not, and does not know `unsafe extern` blocks.
fn without_unknown_words(text: &str) -> String {
    let stand_ins = [
        ("r#try!(", "r_try_("),
        ("try!(", "try_("),
        ("unsafe extern \"C\" {", "       extern \"C\" {"),
        ("safe fn ", "     fn "),
        ("safe static ", "     static "),
    ];
    stand_ins.into_iter().fold(text.to_owned(), |text, (words, stand_in)| {
        let mut pieces = text.split(words);
        let mut changed = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            changed.extend([if changed.ends_with(is_word) { words } else { stand_in }, piece]);
        }
        changed
    })
}

fn can_open(node: Node) -> bool {
    let is_known = |list: Node| {
        macro_name(list).is_some_and(|name| KNOWN.contains(&name)) && !list.text().starts_with('{')
    };
    let mut lists = node.lineage().take_while(|outer| outer.kind() == "token_tree");
    node.kind() == "token_tree"
        && is_known(node)
        && lists.all(|list| {
            if macro_name(list).is_some() { is_known(list) } else { list.parent_is(&["token_tree"]) }
        })
}

/// The macro that a bracketed list of tokens belongs to, if it follows a name and `!`.
fn macro_name(list: Node<'_>) -> Option<&str> {
    let mut before = list.before();
    let (bang, name) = (before.next().filter(|bang| bang.text() == "!")?, before.next()?);
    (name.span().end == bang.span().start && name.is_named()).then(|| name.text().rsplit("::").next())?
}

/// Turns `vec![a; n]` into `vec_(a, n)`, byte for byte.
fn open(list: Node, bytes: &mut [u8]) {
    if let Some(bang) = list.before().next() {
        bytes[bang.span().start] = b'_';
    }
    bytes[list.span().start] = b'(';
    bytes[list.span().end - 1] = b')';
    for separator in list.children().filter(|token| token.text() == ";") {
        bytes[separator.span().start] = b',';
    }
}
