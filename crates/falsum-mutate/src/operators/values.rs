//! The operators that change single values: negations, literals and the order of arguments.

use crate::edit::{Change, Edit};
use crate::limits::max_parts;
use crate::literals::split_number;
use crate::syntax::Node;
use crate::tables::Tables;
use crate::text::is_word_char;
use crate::{Operator, Span};

/// What an empty string or list is filled with.
pub const FILLER: &str = "xyzzy";
/// Calls whose two arguments may come in either order.
const SYMMETRIC: &[&str] = &["min", "max", "swap", "eq"];

pub fn unary(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let mut parts = node.children();
    if node.is(tables.unary)
        && let (Some(symbol), Some(operand)) = (parts.next(), parts.next())
    {
        if symbol.text() == tables.not {
            edits.push(Edit::new(Operator::DropNegation, node, operand.text()));
        } else if symbol.text() == "-" {
            edits.push(Edit::new(Operator::DropSign, node, operand.text()));
        }
    }
}

pub fn literal(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    if node.is(tables.boolean) {
        let [no, yes] = tables.false_true;
        edits.push(Edit::new(Operator::Boolean, node, if node.text() == no { yes } else { no }));
    } else if node.is(tables.number) {
        edits.extend(
            neighbours(node.text())
                .into_iter()
                .flatten()
                .map(|neighbour| Edit::new(Operator::Number, node, neighbour)),
        );
    }
}

/// The integers on either side, in the same base and with the same suffix.
fn neighbours(literal: &str) -> Option<Vec<String>> {
    let (radix, value, suffix) = split_number(literal)?;
    // The largest value of a type has no neighbour above.
    let above = value.checked_add(1).filter(|above| value < 127 || !above.is_power_of_two());
    let written = above.into_iter().chain(value.checked_sub(1)).map(|value| match radix {
        16 => format!("0x{value:x}{suffix}"),
        8 => format!("0o{value:o}{suffix}"),
        2 => format!("0b{value:b}{suffix}"),
        _ => format!("{value}{suffix}"),
    });
    Some(written.collect())
}

pub fn swap_arguments(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let Some(list) = node.field("arguments").filter(|_| node.is(tables.call)) else { return };
    let callee = node.field("function").map_or("", Node::text);
    let name = callee.rsplit(|c| !is_word_char(c)).next().unwrap_or(callee);
    let arguments: Vec<Node> = list.named_children().collect();
    let pairs = arguments.windows(2).enumerate();
    let free = pairs.filter(|(_, pair)| !pair.iter().any(|one| one.is(tables.unswappable_arguments)));
    for (index, pair) in free.take(max_parts(node.span())) {
        let (first, second) = (pair[0], pair[1]);
        let between = &node.source()[first.span().end..second.span().start];
        let swapped = [second.text(), between, first.text()].concat();
        let both = (first.span().start..second.span().end).into();
        edits.push(
            Edit::within(Operator::SwapArguments, node, both, &swapped)
                .with_change(Change::Swap(index))
                .redundant_if(SYMMETRIC.contains(&name)),
        );
    }
}

/// Replaces the method of a call with its opposite. `name` is the node of the method's name.
pub fn swap_method(call: Node, name: Node, opposites: &[[&str; 2]]) -> Option<Edit> {
    Some(Edit::within(Operator::SwapMethod, call, name.span(), opposite(name.text(), opposites)?))
}

pub fn opposite<'a>(name: &str, pairs: &[[&'a str; 2]]) -> Option<&'a str> {
    pairs.iter().find(|pair| pair.contains(&name)).map(|pair| pair[usize::from(pair[0] == name)])
}

/// Empties a string, or fills an empty one. `quote` opens and closes the new one.
pub fn replace_text(literal: Node, is_empty: bool, prefix: &str, quote: &str) -> Edit {
    Edit::new(Operator::Text, literal, [prefix, quote, if is_empty { FILLER } else { "" }, quote].concat())
}

/// The span of one item in a list, with the comma that would be left over without it.
pub fn with_comma(item: Node) -> Span {
    match item.next_sibling().filter(|next| next.text() == ",") {
        Some(comma) => {
            let next = comma.next_sibling().filter(|next| next.is_named());
            (item.span().start..next.map_or(comma.span().end, |next| next.span().start)).into()
        }
        None => {
            let comma = item.previous_siblings().next().filter(|before| before.text() == ",");
            (comma.unwrap_or(item).span().start..item.span().end).into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::neighbours;

    #[test]
    fn neighbours_keep_their_base_and_stay_in_their_type() {
        let pairs = [
            ("0", "1"),
            ("1_000u32", "1001u32 999u32"),
            ("0xff", "0xfe"),
            ("0b10", "0b11 0b1"),
            ("0X1F", "0x20 0x1e"),
            ("1.5", "2.5 0.5"),
            ("2f64", "3f64 1f64"),
        ];
        for (literal, expected) in pairs {
            assert_eq!(neighbours(literal).unwrap().join(" "), expected);
        }
    }
}
