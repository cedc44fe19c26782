//! Functions that note the line they are called from. In a copy, every call is on the same line.

use std::collections::{HashMap, HashSet};

use super::{Board, ON_ONE_LINE, Placement};
use crate::syntax::{Node, Syntax};

#[derive(Default)]
pub(super) struct Locators {
    /// Each name with the bracket that calls it.
    calls: HashSet<String>,
    /// Whether anything in the project reads such a line.
    are_read: bool,
}

impl Locators {
    pub fn read(&mut self, syntax: &Syntax) {
        let notes_caller =
            |node: &Node| node.kind() == "function_item" && node.text().contains("Location::caller");
        let names =
            syntax.root().subtree().filter(notes_caller).filter_map(|function| function.field("name"));
        self.calls.extend(names.map(|name| format!("{}(", name.text())));
        self.are_read |= syntax.text().contains(".line()");
    }

    pub fn rule_out_copies(&self, board: &mut Board) {
        let mut known = HashMap::new();
        for switch in board.switches.iter_mut().filter(|_| self.are_read) {
            let copied = switch.scope.map(|scope| board.scopes[scope].block);
            let Some(block) = copied.filter(|block| *block != switch.span) else { continue };
            let calls_one = || self.calls.iter().any(|call| board.source[block.range()].contains(call));
            if *known.entry(block).or_insert_with(calls_one) {
                switch.scope = None;
                if switch.placement == Placement::Copied {
                    switch.demote(Placement::Plain(ON_ONE_LINE));
                }
            }
        }
    }
}
