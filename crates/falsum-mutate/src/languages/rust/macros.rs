//! Parses the arguments of well-known macros as expressions, so that they can be mutated.
//!
//! The grammar sees only tokens inside a macro, so it is given a copy of the text in which the macro is a call.

use std::collections::HashSet;

use crate::Span;
use crate::language::Grammar;
use crate::syntax::{Node, SyntaxTree};
use crate::text::is_word_char;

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

pub fn parse_with_arguments<'a>(grammar: &Grammar, text: &'a str) -> SyntaxTree<'a> {
    let base = without_unknown_words(text);
    let original = grammar.parse(text, base.as_bytes());
    let mut lists: Vec<Node> = original.root().subtree().filter(|node| can_parse_as_call(*node)).collect();
    let old_errors: HashSet<&Span> = original.errors.iter().collect();
    // A project's macro may have a well-known name and other syntax. If parsing it as a call fails, retry without it.
    for _ in 0..3 {
        if lists.is_empty() {
            break;
        }
        let mut bytes = base.clone().into_bytes();
        lists.iter().for_each(|list| rewrite_as_call(*list, &mut bytes));
        let reparsed = grammar.parse(text, &bytes);
        let mut new_errors: Vec<Span> =
            reparsed.errors.iter().filter(|span| !old_errors.contains(span)).copied().collect();
        if new_errors.is_empty() {
            return reparsed;
        }
        new_errors.dedup_by(|inner, outer| outer.contains(*inner));
        let is_broken = |list: &Node| {
            let later = &new_errors[new_errors.partition_point(|error| error.end < list.span().start)..];
            let mut near = later.iter().take_while(|error| error.start <= list.span().end);
            near.any(|error| list.span().contains(*error) || list.span().overlaps(*error))
        };
        lists.retain(|list| !list.ancestors().any(|outer| outer.kind() == "token_tree" && is_broken(&outer)));
    }
    original
}

/// Patches what the grammar cannot parse: the `try!` macro of edition 2015, and `unsafe extern` blocks.
fn without_unknown_words(text: &str) -> String {
    let patches = [
        ("r#try!(", "r_try_("),
        ("try!(", "try_("),
        ("unsafe extern \"C\" {", "       extern \"C\" {"),
        ("safe fn ", "     fn "),
        ("safe static ", "     static "),
    ];
    patches.into_iter().fold(text.to_owned(), |text, (words, patched)| {
        let mut parts = text.split(words);
        let mut changed = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            changed.extend([if changed.ends_with(is_word_char) { words } else { patched }, part]);
        }
        changed
    })
}

fn can_parse_as_call(node: Node) -> bool {
    let is_known = |list: Node| {
        macro_name(list).is_some_and(|name| KNOWN.contains(&name)) && !list.text().starts_with('{')
    };
    let mut lists = node.ancestors().take_while(|outer| outer.kind() == "token_tree");
    node.kind() == "token_tree"
        && is_known(node)
        && lists.all(|list| {
            if macro_name(list).is_some() { is_known(list) } else { list.parent_is(&["token_tree"]) }
        })
}

/// The macro that a bracketed list of tokens belongs to, if it follows a name and `!`.
fn macro_name(list: Node<'_>) -> Option<&str> {
    let mut before = list.previous_siblings();
    let (bang, name) = (before.next().filter(|bang| bang.text() == "!")?, before.next()?);
    (name.span().end == bang.span().start && name.is_named()).then(|| name.text().rsplit("::").next())?
}

/// Turns `vec![a; n]` into `vec_(a, n)`, byte for byte.
fn rewrite_as_call(list: Node, bytes: &mut [u8]) {
    if let Some(bang) = list.previous_siblings().next() {
        bytes[bang.span().start] = b'_';
    }
    bytes[list.span().start] = b'(';
    bytes[list.span().end - 1] = b')';
    for separator in list.children().filter(|token| token.text() == ";") {
        bytes[separator.span().start] = b',';
    }
}
