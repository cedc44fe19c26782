//! The operators that imitate bugs in web apps. They match the names that query builders, ORMs and frameworks use.
//!
//! If a general operator already makes the same change, its mutant keeps its id and is tagged with the web
//! operator too.

mod access;
mod normalising;
mod order;
mod queries;

pub use access::is_guard;

use std::cell::RefCell;
use std::collections::HashMap;

use super::values::opposite;
use crate::edit::Edit;
use crate::limits::max_parts;
use crate::syntax::Node;
use crate::tables::Tables;
use crate::text::is_word_char;
use crate::{Language, Operator, Span};

/// A node, and the edits that have been proposed for it so far.
struct NodeContext<'a, 'e> {
    language: &'e dyn Language,
    tables: &'static Tables,
    node: Node<'a>,
    edits: &'e mut Vec<Edit>,
    /// The calls that are lost if this statement is deleted or this returned value is emptied.
    droppable: Vec<Call<'a>>,
    /// How many more of the node's parts may be changed.
    budget: usize,
}

/// A call of a function or a method.
struct Call<'a> {
    node: Node<'a>,
    name: Node<'a>,
    /// The name after [`folded`] has been applied to it.
    folded_name: String,
    receiver: Option<Node<'a>>,
    list: Node<'a>,
}

impl<'a> Call<'a> {
    fn arguments(&self) -> Vec<Node<'a>> {
        self.list.named_children().take(max_parts(self.node.span())).collect()
    }
}

pub fn add(language: &dyn Language, node: Node, edits: &mut Vec<Edit>) {
    let (tables, budget) = (language.tables(), max_parts(node.span()));
    let mut context = NodeContext { language, tables, node, edits, droppable: Vec::new(), budget };
    if context.has(CALL_DROPPING) {
        let wrapped = std::iter::successors(Some(node), |outer| outer.named_children().next());
        context.droppable = wrapped.take(4).filter_map(|node| context.call(node)).collect();
    }
    if let Some(call) = context.call(node) {
        for operator in [queries::at_call, order::at_call, access::at_call, normalising::at_call] {
            operator(&mut context, &call);
        }
    }
    for operator in [queries::at_node, order::at_node, access::at_node, normalising::at_node] {
        operator(&mut context);
    }
}

impl<'a> NodeContext<'a, '_> {
    fn call(&self, node: Node<'a>) -> Option<Call<'a>> {
        let callee = node.field("function").filter(|_| node.is(self.tables.call))?;
        let name = member(callee).or(callee.field("name")).unwrap_or(callee);
        let receiver = ["object", "operand", "value"].into_iter().find_map(|field| callee.field(field));
        let list = node.field("arguments").filter(|list| list.text().starts_with('('))?;
        name.children().next().is_none().then(|| Call {
            node,
            name,
            folded_name: folded(name.text()),
            receiver: receiver.filter(|receiver| receiver.text() != "super"),
            list,
        })
    }

    /// The call that the node is an argument of.
    fn call_around(&self) -> Option<Call<'a>> {
        self.node
            .parent()
            .filter(|list| list.field_name() == "arguments")?
            .parent()
            .and_then(|call| self.call(call))
    }

    fn has(&self, operators: &[Operator]) -> bool {
        self.edits.iter().any(|edit| operators.contains(&edit.operator))
    }

    fn push(&mut self, edit: Edit) {
        let is_duplicate = |old: &&mut Edit| old.span == edit.span && old.replacement == edit.replacement;
        match self.edits.iter_mut().find(is_duplicate) {
            Some(duplicate) => duplicate.web_operator = Some(edit.operator),
            None => self.edits.extend(self.language.adjust_edit(self.node, edit)),
        }
    }

    /// Replaces a part of the node.
    fn replace_part(&mut self, operator: Operator, part: Node, text: &str) {
        self.splice(operator, part.span(), text);
    }

    fn splice(&mut self, operator: Operator, part: Span, text: &str) {
        if self.budget > 0 {
            self.budget -= 1;
            self.push(Edit::within(operator, self.node, part, text));
        }
    }

    /// Tags the existing edits of the `general` operators with the web operator `operator`.
    fn tag_existing(&mut self, operator: Operator, general: &[Operator]) {
        for edit in self.edits.iter_mut().filter(|edit| general.contains(&edit.operator)) {
            edit.web_operator.get_or_insert(operator);
        }
    }

    /// Renames a call to the other name in its pair. A free function must be called in the file already, or
    /// it may not be imported.
    fn rename(&mut self, operator: Operator, call: &Call, pairs: &[[&'static str; 2]]) {
        let is_known = |other: &&'static str| {
            call.node.field("function") != Some(call.name) || is_called(self.node, other)
        };
        if let Some(other) = opposite(call.name.text(), pairs).filter(is_known) {
            self.replace_part(operator, call.name, other);
        }
    }

    /// Replaces each word of a string for which `other` returns a replacement. `other` gets the word and the
    /// text before it.
    fn replace_words(&mut self, operator: Operator, other: impl Fn(&str, &str) -> Option<&'static str>) {
        let text = self.node.text();
        let mut start = 0;
        for part in text.split_inclusive(|c| !is_word_char(c)) {
            let word = part.trim_end_matches(|c| !is_word_char(c));
            if self.budget > 0
                && let Some(other) = other(word, &text[..start])
            {
                let at = self.node.span().start + start;
                self.splice(operator, (at..at + word.len()).into(), other);
            }
            start += part.len();
        }
    }
}

/// The operators that leave out a call.
const CALL_DROPPING: &[Operator] = &[Operator::DeleteStatement, Operator::EmptyReturn];

/// Whether a function is called anywhere in a node's file.
fn is_called(node: Node, name: &'static str) -> bool {
    let known = node.root().cached(|_| RefCell::new(HashMap::new()));
    *known.borrow_mut().entry(name).or_insert_with(|| node.source().contains(&format!("{name}(")))
}

/// The name after the dot.
fn member(node: Node<'_>) -> Option<Node<'_>> {
    ["property", "attribute", "field"].into_iter().find_map(|field| node.field(field))
}

/// A name in lower case and without underscores, so that `orderBy` and `order_by` match.
fn folded(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

fn mentions(node: Node, words: &[&str]) -> bool {
    const MAX_SEARCHED_BYTES: usize = 200;
    let text = Some(node.text()).filter(|text| text.len() <= MAX_SEARCHED_BYTES).map(folded);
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
