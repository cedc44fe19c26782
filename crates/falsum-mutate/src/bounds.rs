//! Bounds on how often a file's text is repeated, which would otherwise grow with the square of its size.

use crate::Span;

/// For all the replacements of one file together. Each link of a chain such as `a + b + c` holds the links before it.
pub const MOST_REPLACED_BYTES: usize = 128 << 20;
const NODE_BYTES: usize = 1 << 20;
const LEAST_SWITCHED_BYTES: usize = 16 << 20;
const SWITCHED_GROWTH: usize = 16;

/// How many parts of a node an operator may change, if each of those mutants repeats the whole node.
pub fn most_parts(node: Span) -> usize {
    (NODE_BYTES / node.range().len().max(1)).clamp(8, 256)
}

/// Which switches a file has room for, given the bytes that each would add. The largest are left out first.
pub fn affordable(text: &str, sizes: &[usize]) -> Vec<bool> {
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|index| sizes[*index]);
    let (mut room, mut fits) =
        (LEAST_SWITCHED_BYTES.max(SWITCHED_GROWTH * text.len()), vec![false; sizes.len()]);
    for index in order {
        let Some(left) = room.checked_sub(sizes[index]) else { break };
        (room, fits[index]) = (left, true);
    }
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_node_has_fewer_parts_changed() {
        assert_eq!(
            [0, 4 << 10, 16 << 10, 4 << 20].map(|size| most_parts((0..size).into())),
            [256, 256, 64, 8]
        );
    }

    #[test]
    fn the_largest_switches_are_left_out_first() {
        let sizes = [9 << 20, 8 << 20, 0, 8 << 20, 8 << 20];
        assert_eq!(affordable("", &sizes), [false, true, true, true, false]);
        assert_eq!(affordable(&" ".repeat(2 << 20), &sizes), [false, true, true, true, true]);
    }
}
