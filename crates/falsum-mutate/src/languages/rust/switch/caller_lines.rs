//! Finds the functions that use `Location::caller`, and keeps their callers from being copied.
//!
//! A copy is written on one line, so each call in it would report the wrong line number.

use std::collections::{HashMap, HashSet};

use super::{CANNOT_COPY, Placement, SwitchPlan};
use crate::syntax::{Node, SyntaxTree};

#[derive(Default)]
pub(super) struct CallerLineUse {
    /// The name of each such function, followed by `(`.
    calls: HashSet<String>,
    /// Whether anything in the project calls `.line()`.
    are_read: bool,
}

impl CallerLineUse {
    pub fn read(&mut self, syntax: &SyntaxTree) {
        let notes_caller =
            |node: &Node| node.kind() == "function_item" && node.text().contains("Location::caller");
        let names =
            syntax.root().subtree().filter(notes_caller).filter_map(|function| function.field("name"));
        self.calls.extend(names.map(|name| format!("{}(", name.text())));
        self.are_read |= syntax.text().contains(".line()");
    }

    pub fn rule_out_copies(&self, plan: &mut SwitchPlan) {
        let mut known = HashMap::new();
        for index in (0..plan.switches.len()).filter(|_| self.are_read) {
            let copied =
                plan.switches[index].copy_block.map(|block| plan.copy_blocks[plan.widest(block)].span);
            let switch = &mut plan.switches[index];
            let Some(block) = copied.filter(|block| *block != switch.span) else { continue };
            let calls_one = || self.calls.iter().any(|call| plan.source[block.range()].contains(call));
            if *known.entry(block).or_insert_with(calls_one) {
                switch.copy_block = None;
                if switch.placement == Placement::Copied {
                    switch.demote(Placement::Plain(CANNOT_COPY));
                }
            }
        }
    }
}
