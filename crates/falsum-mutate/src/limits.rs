//! Limits how much of a file its mutants and switches may repeat. Otherwise memory would grow with the square
//! of its size.

use crate::Span;

/// The limit for all replacements in one file. In a long chain such as `a + b + c`, each one repeats the
/// earlier operands.
pub const MAX_REPLACED_BYTES: usize = 128 << 20;
const NODE_BUDGET_BYTES: usize = 1 << 20;
const MIN_SWITCH_BUDGET_BYTES: usize = 16 << 20;
const SWITCH_BUDGET_FACTOR: usize = 16;

/// How many parts of a node an operator may change, if each of those mutants repeats the whole node.
pub fn max_parts(node: Span) -> usize {
    (NODE_BUDGET_BYTES / node.range().len().max(1)).clamp(8, 256)
}

/// Which switches a file has room for, given the bytes that each would add. The largest are left out first.
pub fn switches_that_fit(text: &str, sizes: &[usize]) -> Vec<bool> {
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|index| sizes[*index]);
    let (mut budget, mut fits) =
        (MIN_SWITCH_BUDGET_BYTES.max(SWITCH_BUDGET_FACTOR * text.len()), vec![false; sizes.len()]);
    for index in order {
        let Some(left) = budget.checked_sub(sizes[index]) else { break };
        (budget, fits[index]) = (left, true);
    }
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_node_has_fewer_parts_changed() {
        assert_eq!(
            [0, 4 << 10, 16 << 10, 4 << 20].map(|size| max_parts((0..size).into())),
            [256, 256, 64, 8]
        );
    }

    #[test]
    fn the_largest_switches_are_left_out_first() {
        let sizes = [9 << 20, 8 << 20, 0, 8 << 20, 8 << 20];
        assert_eq!(switches_that_fit("", &sizes), [false, true, true, true, false]);
        assert_eq!(switches_that_fit(&" ".repeat(2 << 20), &sizes), [false, true, true, true, true]);
    }
}
