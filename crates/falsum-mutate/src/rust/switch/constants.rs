//! Which `const fn`s run at compile time. Those keep their `const`, and so can hold no switch.

use std::collections::{HashMap, HashSet};

use super::locators::Locators;
use super::{Board, IN_CONSTANT, Placement};
use crate::Language;
use crate::rust::{Rust, callee, enclosing_function, is_const_function, type_name};
use crate::syntax::Node;
use crate::text::{is_word, words};

const AT_COMPILE_TIME: &str = "its function runs at compile time";

/// A function as a call names it. Names are matched loosely; the compiler reports any that was missed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Callee {
    owner: Owner,
    name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Free,
    Type(String),
    Any,
}

impl Callee {
    pub fn of_function(function: Node) -> Self {
        let name = function.field("name").map_or("", Node::text).to_owned();
        let owner = function
            .lineage()
            .nth(2)
            .filter(|outer| outer.kind() == "impl_item")
            .and_then(|block| block.field("type"));
        Self { owner: owner.map_or(Owner::Free, |owner| Owner::Type(type_name(owner).to_owned())), name }
    }

    /// Reads a path such as `module::Type::<T>::name`.
    fn of_path(path: &str) -> Self {
        let mut depth = 0;
        let outside_arguments = path.chars().filter(|c| {
            depth += i32::from(*c == '<') - i32::from(*c == '>');
            depth == 0 && *c != '>'
        });
        let path: String = outside_arguments.collect();
        let mut names = path.rsplit("::").filter(|name| !name.is_empty());
        let name = names.next().unwrap_or_default().to_owned();
        let owner = names.next().filter(|owner| owner.starts_with(char::is_uppercase));
        Self { owner: owner.map_or(Owner::Free, |owner| Owner::Type(owner.to_owned())), name }
    }

    fn of_call(call: Node) -> Option<Self> {
        let function = call.field("function")?;
        let function =
            if function.kind() == "generic_function" { function.field("function")? } else { function };
        if function.kind() == "field_expression" {
            return Some(Self { owner: Owner::Any, name: callee(call)?.to_owned() });
        }
        let own_type =
            call.lineage().find(|outer| outer.kind() == "impl_item").and_then(|block| block.field("type"));
        Some(Self::of_path(&function.text().replacen(
            "Self::",
            &format!("{}::", own_type.map_or("Self", type_name)),
            1,
        )))
    }

    fn loosely(&self) -> Self {
        Self { owner: Owner::Any, name: self.name.clone() }
    }
}

/// What a whole project does at compile time, and with the lines of its calls.
#[derive(Default)]
pub struct ConstantUse {
    called: HashSet<Callee>,
    /// What each `const fn` calls, until it is found to be needed.
    calls: HashMap<Callee, Vec<Callee>>,
    /// In how many files each word in capitals stands.
    mentions: HashMap<String, usize>,
    /// Some doctest must fail to compile, and a constant may be what makes it.
    expects_failure: bool,
    locators: Locators,
}

impl ConstantUse {
    /// Reads one file. In a file that is not switched, every `const fn` stays and needs what it calls.
    pub fn read(&mut self, text: &str, switched: bool) {
        self.read_words(text);
        let syntax = Rust.parse(text);
        for call in syntax.root().subtree().filter(|node| node.kind() == "call_expression") {
            let Some(called) = Callee::of_call(call) else { continue };
            let caller = enclosing_function(call).filter(|function| is_const_function(*function));
            if is_evaluated_by_compiler(call) || (caller.is_some() && !switched) {
                self.called.insert(called);
            } else if let Some(caller) = caller {
                self.calls.entry(Callee::of_function(caller)).or_default().push(called);
            }
        }
        self.locators.read(&syntax);
        // Examples in documentation and the bodies of macros are not parsed, but a line shows the usual case.
        let constants =
            text.lines().filter(|line| ["const ", "static "].iter().any(|word| line.contains(word)));
        let values = constants
            .filter(|line| line.contains("//") || line.contains('$'))
            .filter_map(|line| line.split_once(" = "));
        self.called.extend(values.flat_map(|(_, value)| calls_in(value)));
    }

    /// Notes the names of constants in any text that may hold code, such as a README.
    pub fn read_words(&mut self, text: &str) {
        for example in text
            .split("```")
            .filter(|block| block.lines().next().is_some_and(|tags| tags.contains("compile_fail")))
        {
            self.expects_failure = true;
            self.called.extend(
                calls_in(example).filter(|_| example.contains("const")).map(|callee| callee.loosely()),
            );
        }
        let capitals: HashSet<&str> = words(text).filter(|word| !word.contains(char::is_lowercase)).collect();
        for word in capitals.into_iter().filter(|word| word.contains(char::is_uppercase)) {
            *self.mentions.entry(word.to_owned()).or_default() += 1;
        }
    }

    /// Notes the calls that a compiler's message says cannot be made. Gives whether any is news.
    pub fn learn(&mut self, message: &str) -> bool {
        let paths = message.split("cannot call non-const ").skip(1).filter_map(|rest| rest.split('`').nth(1));
        let named: HashSet<Callee> = paths.map(Callee::of_path).collect();
        // If the exact name was known already, the call goes through an alias.
        let new: Vec<Callee> =
            named.into_iter().map(|c| if self.called.contains(&c) { c.loosely() } else { c }).collect();
        let known = self.called.len();
        self.called.extend(new);
        self.called.len() > known
    }

    /// Gives `const` back to the functions that need it, and withdraws the switches that this rules out.
    pub fn pin<'a>(&mut self, boards: impl Iterator<Item = &'a mut Board>) {
        loop {
            let needed: Vec<Callee> =
                self.calls.keys().filter(|function| self.needs(function)).cloned().collect();
            if needed.is_empty() {
                break;
            }
            self.called.extend(needed.iter().filter_map(|function| self.calls.remove(function)).flatten());
        }
        for board in boards {
            // A constant is switched only where its own file reads it.
            for switch in &mut board.switches {
                let name = switch.twin.map(|twin| &board.source[board.constants[twin].name.range()]);
                if name.is_some_and(|name| self.mentions.get(name) != Some(&1)) {
                    switch.demote(Placement::Plain(IN_CONSTANT));
                }
                if self.expects_failure && switch.touches_constant && switch.function.is_some() {
                    switch.demote(Placement::Plain("a `compile_fail` test may depend on it"));
                }
            }
            self.locators.rule_out_copies(board);
            let is_needed = |index: &usize| {
                let function = &board.functions[*index];
                function.pinned || (function.const_keyword.is_some() && self.needs(&function.name))
            };
            let needed: Vec<usize> = (0..board.functions.len()).filter(is_needed).collect();
            board.withdraw_functions(&needed, AT_COMPILE_TIME);
        }
    }

    fn needs(&self, function: &Callee) -> bool {
        self.called.contains(function) || self.called.contains(&function.loosely())
    }
}

/// The calls in text that is not parsed.
fn calls_in(text: &str) -> impl Iterator<Item = Callee> {
    let pieces = text.split_inclusive('(').filter_map(|piece| piece.strip_suffix('('));
    pieces.filter_map(|piece| piece.rsplit(|c| !is_word(c) && !":<>".contains(c)).next()).map(Callee::of_path)
}

/// Whether a node lies in a constant, an array's length or the like, and not in a closure there.
pub(super) fn is_evaluated_by_compiler(node: Node) -> bool {
    let mut within = node.lineage().take_while(|outer| !outer.is(&["function_item", "closure_expression"]));
    within.any(|outer| {
        outer.is(&["const_item", "static_item", "const_block", "enum_variant", "type_arguments"])
            || outer.role() == "length"
    })
}
