//! Reads literals and binary operations from the syntax tree of any language.

use crate::syntax::Node;
use crate::tables::Tables;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The expression inside any number of parentheses.
pub fn without_parentheses(mut node: Node<'_>) -> Node<'_> {
    while node.kind() == "parenthesized_expression" {
        let mut inner = node.named_children();
        let (Some(only), None) = (inner.next(), inner.next()) else { break };
        node = only;
    }
    node
}

/// Splits a number into its base, the value of its leading digits, and the text after them.
pub fn split_number(literal: &str) -> Option<(u32, u128, &str)> {
    let (prefix, radix) = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)]
        .into_iter()
        .find(|(prefix, _)| literal.to_ascii_lowercase().starts_with(prefix))?;
    let rest = &literal[prefix.len()..];
    let (digits, suffix) =
        rest.split_at(rest.find(|c: char| !c.is_digit(radix) && c != '_').unwrap_or(rest.len()));
    Some((radix, u128::from_str_radix(&digits.replace('_', ""), radix).ok()?, suffix))
}

/// The value and the suffix of a literal that is an integer.
pub fn integer<'a>(tables: &Tables, node: Node<'a>) -> Option<(u128, &'a str)> {
    let text = Some(without_parentheses(node)).filter(|node| node.is(tables.number))?.text();
    let (radix, value, suffix) = split_number(text)?;
    let is_width = |width: &str| width == "size" || width.parse::<u8>().is_ok();
    let is_integer = suffix.chars().all(|letter| "uUlL".contains(letter))
        || suffix.strip_prefix(['u', 'i']).is_some_and(is_width);
    let may_be_octal = radix == 10 && text.starts_with('0') && value != 0;
    (is_integer && !may_be_octal).then_some((value, suffix))
}

/// The content of a string literal that has no prefix, escape or interpolation.
pub fn plain_text<'a>(tables: &Tables, node: Node<'a>) -> Option<&'a str> {
    let inner = Some(node).filter(|node| node.is(tables.text))?.text().strip_prefix(QUOTES)?;
    inner.strip_suffix(QUOTES).filter(|inner| !inner.contains(QUOTES) && !inner.contains(['\\', '$', '\r']))
}

/// The left operand, symbol and right operand of a binary operation. For `a += b` the symbol is `+`.
pub fn operation<'a>(tables: &Tables, node: Node<'a>) -> Option<(Node<'a>, &'a str, Node<'a>)> {
    let assigns = node.kind() == tables.compound_assignment;
    if !(assigns || node.is(tables.binary) || node.is(tables.quirks.comparison_chains)) {
        return None;
    }
    let mut parts = node.children();
    let (left, symbol, right) = (parts.next()?, parts.next()?.text(), parts.next()?);
    let single = |side: Node<'a>| side.children().next().filter(|_| side.is(tables.quirks.operand_lists));
    let symbol = if assigns { symbol.strip_suffix('=')? } else { symbol };
    parts.next().is_none().then(|| (single(left).unwrap_or(left), symbol, single(right).unwrap_or(right)))
}
