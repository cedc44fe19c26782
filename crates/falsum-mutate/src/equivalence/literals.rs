//! Reading values off the text: brackets, whole numbers, plain strings and the parts of an operation.

use crate::language::Tables;
use crate::operators::split_number;
use crate::syntax::Node;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What is within any brackets.
pub fn bare(mut node: Node<'_>) -> Node<'_> {
    while node.kind() == "parenthesized_expression" {
        let mut inner = node.named_children();
        let (Some(only), None) = (inner.next(), inner.next()) else { break };
        node = only;
    }
    node
}

/// The value and the suffix of a literal that is an integer.
pub fn integer<'a>(tables: &Tables, node: Node<'a>) -> Option<(u128, &'a str)> {
    let text = Some(bare(node)).filter(|node| node.is(tables.number))?.text();
    let (radix, value, suffix) = split_number(text)?;
    let is_width = |width: &str| width == "size" || width.parse::<u8>().is_ok();
    let is_whole = suffix.chars().all(|letter| "uUlL".contains(letter))
        || suffix.strip_prefix(['u', 'i']).is_some_and(is_width);
    let may_be_octal = radix == 10 && text.starts_with('0') && value != 0;
    (is_whole && !may_be_octal).then_some((value, suffix))
}

/// What is between the quotes of a string that has no prefix, escape or placeholder.
pub fn plain_text<'a>(tables: &Tables, node: Node<'a>) -> Option<&'a str> {
    let inner = Some(node).filter(|node| node.is(tables.text))?.text().strip_prefix(QUOTES)?;
    inner.strip_suffix(QUOTES).filter(|inner| !inner.contains(QUOTES) && !inner.contains(['\\', '$', '\r']))
}

/// The operands and the sign of an operation that has two. That of `a += b` is `+`.
pub fn operation<'a>(tables: &Tables, node: Node<'a>) -> Option<(Node<'a>, &'a str, Node<'a>)> {
    let assigns = node.kind() == tables.compound_assignment;
    if !(assigns || node.is(tables.binary) || node.is(tables.quirks.comparison_chains)) {
        return None;
    }
    let mut parts = node.children();
    let (left, sign, right) = (parts.next()?, parts.next()?.text(), parts.next()?);
    let single = |side: Node<'a>| side.children().next().filter(|_| side.is(tables.quirks.operand_lists));
    let sign = if assigns { sign.strip_suffix('=')? } else { sign };
    parts.next().is_none().then(|| (single(left).unwrap_or(left), sign, single(right).unwrap_or(right)))
}
