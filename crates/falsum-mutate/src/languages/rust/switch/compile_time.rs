//! Finds the `const fn`s that run at compile time, across a whole project.
//!
//! A switch is a run-time call, so a function with a switch loses its `const`. A function that the compiler
//! evaluates must keep it, and its mutants get plain builds.

use std::collections::{HashMap, HashSet};

use super::caller_lines::CallerLineUse;
use super::{IN_CONSTANT, Placement, SwitchPlan};
use crate::Language;
use crate::languages::rust::{Rust, callee, enclosing_function, is_const_function, type_name};
use crate::syntax::Node;
use crate::text::{is_word_char, words};

const AT_COMPILE_TIME: &str = "its function runs at compile time";

/// A function, as a call names it. Names are matched loosely, and the compiler reports any call that was missed.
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
            .ancestors()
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
        let self_type =
            call.ancestors().find(|outer| outer.kind() == "impl_item").and_then(|block| block.field("type"));
        Some(Self::of_path(&function.text().replacen(
            "Self::",
            &format!("{}::", self_type.map_or("Self", type_name)),
            1,
        )))
    }

    fn loosely(&self) -> Self {
        Self { owner: Owner::Any, name: self.name.clone() }
    }
}

/// What a project evaluates at compile time. Read every file into it, and then call [`Self::apply_to`].
#[derive(Default)]
pub struct CompileTimeUse {
    called: HashSet<Callee>,
    /// The calls in each `const fn`. They move to `called` once the function is found to run at compile time.
    calls: HashMap<Callee, Vec<Callee>>,
    /// For each upper-case word, the number of files that mention it.
    mentions: HashMap<String, usize>,
    /// The project has a `compile_fail` doctest, which may depend on the value of a constant.
    expects_failure: bool,
    caller_lines: CallerLineUse,
}

impl CompileTimeUse {
    /// Reads one file. If the file is not switched, its `const fn`s stay `const`, and so must everything that
    /// they call.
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
        self.caller_lines.read(&syntax);
        // Doctests and macro bodies are not parsed, so look for constants in them line by line.
        let constants =
            text.lines().filter(|line| ["const ", "static "].iter().any(|word| line.contains(word)));
        let values = constants
            .filter(|line| line.contains("//") || line.contains('$'))
            .filter_map(|line| line.split_once(" = "));
        self.called.extend(values.flat_map(|(_, value)| calls_in(value)));
    }

    /// Records the names of constants in any text that may contain code, such as a README.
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

    /// Records the functions that the compiler says must be `const`. Returns whether any was new.
    pub fn read_compiler_message(&mut self, message: &str) -> bool {
        let paths = message.split("cannot call non-const ").skip(1).filter_map(|rest| rest.split('`').nth(1));
        let named: HashSet<Callee> = paths.map(Callee::of_path).collect();
        // If the exact name was known already, the call goes through an alias.
        let new: Vec<Callee> =
            named.into_iter().map(|c| if self.called.contains(&c) { c.loosely() } else { c }).collect();
        let known = self.called.len();
        self.called.extend(new);
        self.called.len() > known
    }

    /// Restores `const` on the functions that need it, and withdraws the switches that this rules out.
    pub fn apply_to<'a>(&mut self, plans: impl Iterator<Item = &'a mut SwitchPlan>) {
        loop {
            let needed: Vec<Callee> =
                self.calls.keys().filter(|function| self.needs(function)).cloned().collect();
            if needed.is_empty() {
                break;
            }
            self.called.extend(needed.iter().filter_map(|function| self.calls.remove(function)).flatten());
        }
        for plan in plans {
            // A constant can only be switched if no other file mentions it.
            for switch in &mut plan.switches {
                let name =
                    switch.constant.map(|constant| &plan.source[plan.constants[constant].name.range()]);
                if name.is_some_and(|name| self.mentions.get(name) != Some(&1)) {
                    switch.demote(Placement::Plain(IN_CONSTANT));
                }
                if self.expects_failure && switch.touches_constant && switch.function.is_some() {
                    switch.demote(Placement::Plain("a `compile_fail` test may depend on it"));
                }
            }
            self.caller_lines.rule_out_copies(plan);
            let is_needed = |index: &usize| {
                let function = &plan.functions[*index];
                function.is_left_unchanged || (function.const_keyword.is_some() && self.needs(&function.name))
            };
            let needed: Vec<usize> = (0..plan.functions.len()).filter(is_needed).collect();
            plan.withdraw_functions(&needed, AT_COMPILE_TIME);
        }
    }

    fn needs(&self, function: &Callee) -> bool {
        self.called.contains(function) || self.called.contains(&function.loosely())
    }
}

/// The calls in text that is not parsed.
fn calls_in(text: &str) -> impl Iterator<Item = Callee> {
    let chunks = text.split_inclusive('(').filter_map(|chunk| chunk.strip_suffix('('));
    chunks
        .filter_map(|chunk| chunk.rsplit(|c| !is_word_char(c) && !":<>".contains(c)).next())
        .map(Callee::of_path)
}

/// Whether a node is in a constant, an array length or the like, and not inside a closure there.
pub(super) fn is_evaluated_by_compiler(node: Node) -> bool {
    let mut within = node.ancestors().take_while(|outer| !outer.is(&["function_item", "closure_expression"]));
    within.any(|outer| {
        outer.is(&["const_item", "static_item", "const_block", "enum_variant", "type_arguments"])
            || outer.field_name() == "length"
    })
}
