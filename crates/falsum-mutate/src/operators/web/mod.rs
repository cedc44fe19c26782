//! Operators for the faults of web apps. They go by the names that query builders, ORMs and frameworks use.
//!
//! Where a general operator makes the same change, its mutant keeps its id and answers to both.

mod access;
mod normalising;
mod order;
mod queries;

pub use access::is_guard;

use std::cell::RefCell;
use std::collections::HashMap;

use super::Edit;
use super::values::opposite;
use crate::bounds::most_parts;
use crate::language::Tables;
use crate::syntax::Node;
use crate::text::is_word;
use crate::{Language, Operator, Span};

/// A node, and the mutants that it has so far.
struct Place<'a, 'e> {
    language: &'e dyn Language,
    tables: &'static Tables,
    node: Node<'a>,
    edits: &'e mut Vec<Edit>,
    /// The calls in a statement, or in a value that is returned, which a mutant here can leave out.
    droppable: Vec<Call<'a>>,
    /// How many more of the node's parts may be changed.
    room: usize,
}

/// A call of a function or a method.
struct Call<'a> {
    node: Node<'a>,
    name: Node<'a>,
    /// The name in the form that [`plain`] gives.
    word: String,
    receiver: Option<Node<'a>>,
    list: Node<'a>,
}

impl<'a> Call<'a> {
    fn arguments(&self) -> Vec<Node<'a>> {
        self.list.named_children().take(most_parts(self.node.span())).collect()
    }
}

pub fn add(language: &dyn Language, node: Node, edits: &mut Vec<Edit>) {
    let (tables, room) = (language.tables(), most_parts(node.span()));
    let mut place = Place { language, tables, node, edits, droppable: Vec::new(), room };
    if place.has(DROPS) {
        let wrapped = std::iter::successors(Some(node), |outer| outer.named_children().next());
        place.droppable = wrapped.take(4).filter_map(|node| place.call(node)).collect();
    }
    if let Some(call) = place.call(node) {
        for operator in [queries::in_call, order::in_call, access::in_call, normalising::in_call] {
            operator(&mut place, &call);
        }
    }
    for operator in [queries::at, order::at, access::at, normalising::at] {
        operator(&mut place);
    }
}

impl<'a> Place<'a, '_> {
    fn call(&self, node: Node<'a>) -> Option<Call<'a>> {
        let callee = node.field("function").filter(|_| node.is(self.tables.call))?;
        let name = member(callee).or(callee.field("name")).unwrap_or(callee);
        let receiver = ["object", "operand", "value"].into_iter().find_map(|field| callee.field(field));
        let list = node.field("arguments").filter(|list| list.text().starts_with('('))?;
        name.children().next().is_none().then(|| Call {
            node,
            name,
            word: plain(name.text()),
            receiver: receiver.filter(|receiver| receiver.text() != "super"),
            list,
        })
    }

    /// The call that the node is an argument of.
    fn call_around(&self) -> Option<Call<'a>> {
        self.node
            .parent()
            .filter(|list| list.role() == "arguments")?
            .parent()
            .and_then(|call| self.call(call))
    }

    fn has(&self, operators: &[Operator]) -> bool {
        self.edits.iter().any(|edit| operators.contains(&edit.operator))
    }

    fn push(&mut self, edit: Edit) {
        let is_twin = |old: &&mut Edit| old.span == edit.span && old.replacement == edit.replacement;
        match self.edits.iter_mut().find(is_twin) {
            Some(twin) => twin.also = Some(edit.operator),
            None => self.edits.extend(self.language.refine(self.node, edit)),
        }
    }

    /// Replaces a part of the node.
    fn change(&mut self, operator: Operator, part: Node, text: &str) {
        self.splice(operator, part.span(), text);
    }

    fn splice(&mut self, operator: Operator, part: Span, text: &str) {
        if self.room > 0 {
            self.room -= 1;
            self.push(Edit::within(operator, self.node, part, text));
        }
    }

    /// Has the mutants of these general operators answer to `operator` too.
    fn claim(&mut self, operator: Operator, general: &[Operator]) {
        for edit in self.edits.iter_mut().filter(|edit| general.contains(&edit.operator)) {
            edit.also.get_or_insert(operator);
        }
    }

    /// Gives a call the other name of its pair. A bare function must be in the file already, or it is not imported.
    fn rename(&mut self, operator: Operator, call: &Call, pairs: &[[&'static str; 2]]) {
        let is_known = |other: &&'static str| {
            call.node.field("function") != Some(call.name) || is_called(self.node, other)
        };
        if let Some(other) = opposite(call.name.text(), pairs).filter(is_known) {
            self.change(operator, call.name, other);
        }
    }

    /// In a text, replaces each whole word that `other` has a counterpart for. It gets the word and all before it.
    fn reword(&mut self, operator: Operator, other: impl Fn(&str, &str) -> Option<&'static str>) {
        let text = self.node.text();
        let mut start = 0;
        for piece in text.split_inclusive(|c| !is_word(c)) {
            let word = piece.trim_end_matches(|c| !is_word(c));
            if self.room > 0
                && let Some(other) = other(word, &text[..start])
            {
                let at = self.node.span().start + start;
                self.splice(operator, (at..at + word.len()).into(), other);
            }
            start += piece.len();
        }
    }
}

/// The operators that leave out a call.
const DROPS: &[Operator] = &[Operator::DeleteStatement, Operator::EmptyReturn];

/// Whether a function is called anywhere in a node's file.
fn is_called(node: Node, name: &'static str) -> bool {
    let known = node.root().once(|_| RefCell::new(HashMap::new()));
    *known.borrow_mut().entry(name).or_insert_with(|| node.source().contains(&format!("{name}(")))
}

/// The name after the dot.
fn member(node: Node<'_>) -> Option<Node<'_>> {
    ["property", "attribute", "field"].into_iter().find_map(|field| node.field(field))
}

/// A name in lower case and without underscores, which is the same in each language's style.
fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

fn mentions(node: Node, words: &[&str]) -> bool {
    const LONGEST: usize = 200;
    let text = Some(node.text()).filter(|text| text.len() <= LONGEST).map(plain);
    text.is_some_and(|text| words.iter().any(|word| text.contains(word)))
}

/// A text literal without its quotes.
fn unquoted(literal: Node<'_>) -> &str {
    literal.text().trim_matches(['"', '\'', '`'])
}

/// The key of an entry in an object or a dictionary, or the name of a keyword argument.
fn key_of(entry: Node<'_>) -> Option<Node<'_>> {
    entry.field("key").or(entry.field("name")).filter(|_| entry.is(&["pair", "keyword_argument"]))
}

fn is_function(node: Node) -> bool {
    node.field("body").is_some()
}
