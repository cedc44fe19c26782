//! Operators on single values: negations, literals and the order of arguments.

use super::Edit;
use crate::Operator;
use crate::language::Tables;
use crate::syntax::Node;

/// Calls whose two arguments may come in either order.
const SYMMETRIC: &[&str] = &["min", "max", "swap", "eq"];

pub fn unary(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let mut parts = node.children();
    if node.kind() == tables.unary
        && let (Some(sign), Some(operand)) = (parts.next(), parts.next())
    {
        if sign.text() == tables.not {
            edits.push(Edit::new(Operator::DropNegation, node, operand.text()));
        } else if sign.text() == "-" {
            edits.push(Edit::new(Operator::DropSign, node, operand.text()));
        }
    }
}

pub fn literal(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    if node.kind() == tables.boolean {
        let [no, yes] = tables.false_true;
        edits.push(Edit::new(Operator::Boolean, node, if node.text() == no { yes } else { no }));
    } else if node.kind() == tables.integer
        && let Some(neighbour) = neighbour(node.text())
    {
        edits.push(Edit::new(Operator::Number, node, neighbour));
    }
}

/// The next integer, in the same base and with the same suffix.
fn neighbour(literal: &str) -> Option<String> {
    let (prefix, radix) = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)]
        .into_iter()
        .find(|(prefix, _)| literal.starts_with(prefix))?;
    let rest = &literal[prefix.len()..];
    let (digits, suffix) =
        rest.split_at(rest.find(|c: char| !c.is_digit(radix) && c != '_').unwrap_or(rest.len()));
    let value = u128::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    // One becomes zero, and the largest value of a type steps down so as to stay in it.
    let is_largest = value >= 127 && value.checked_add(1).is_none_or(u128::is_power_of_two);
    let value = if value == 1 || is_largest { value - 1 } else { value + 1 };
    Some(match radix {
        16 => format!("0x{value:x}{suffix}"),
        8 => format!("0o{value:o}{suffix}"),
        2 => format!("0b{value:b}{suffix}"),
        _ => format!("{value}{suffix}"),
    })
}

pub fn swap_arguments(tables: &Tables, node: Node, edits: &mut Vec<Edit>) {
    let Some(list) = node.field("arguments").filter(|_| node.kind() == tables.call) else { return };
    let callee = node.field("function").map_or("", Node::text);
    let name = callee.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(callee);
    let arguments: Vec<Node> = list.named_children().collect();
    for pair in arguments.windows(2) {
        let (first, second) = (pair[0], pair[1]);
        let between = &node.source()[first.span().end..second.span().start];
        let swapped = [second.text(), between, first.text()].concat();
        let replacement =
            node.span().splice(node.source(), (first.span().start..second.span().end).into(), &swapped);
        edits.push(
            Edit::new(Operator::SwapArguments, node, replacement).redundant_if(SYMMETRIC.contains(&name)),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::neighbour;

    #[test]
    fn a_neighbour_keeps_its_base_and_stays_in_its_type() {
        let pairs = [
            ("0", "1"),
            ("1", "0"),
            ("1_000u32", "1001u32"),
            ("0xff", "0xfe"),
            ("0b10", "0b11"),
            ("2f64", "3f64"),
        ];
        for (literal, expected) in pairs {
            assert_eq!(neighbour(literal).as_deref(), Some(expected));
        }
    }
}
