//! A syntax tree in a flat list, in which parents and siblings are cheap and no walk recurses.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::Span;

/// A node from Falsum's own parser, which gives each after its children.
pub struct Made {
    /// Empty for a mere token.
    pub kind: &'static str,
    pub role: &'static str,
    pub span: Span,
    /// The index of the first descendant, or its own.
    pub first: usize,
}

struct Entry {
    kind: u16,
    field: u16,
    named: bool,
    broken: bool,
    span: Span,
    parent: Option<usize>,
    previous: Option<usize>,
    /// One past the last descendant.
    end: usize,
}

/// The children that are each the first to fill a field, as a list. Index 0 is the root, and so stands for none.
#[derive(Clone, Copy, Default)]
struct Fields {
    first: usize,
    next: usize,
}

/// What [`Node::once`] has worked out, by node and question.
type Answers = HashMap<(usize, TypeId), Rc<dyn Any>>;

/// Nodes are in source order, each before its children. Comments are kept apart.
pub struct Syntax<'a> {
    text: &'a str,
    entries: Vec<Entry>,
    filled: Vec<Fields>,
    answers: RefCell<Answers>,
    kinds: Vec<String>,
    fields: Vec<String>,
    pub comments: Vec<Span>,
    /// Where the parser lost its way.
    pub errors: Vec<Span>,
    pub depth: usize,
}

impl<'a> Syntax<'a> {
    /// Parses `parsed`, which is `text` or a stand-in for it with every byte in the same place.
    pub fn parse(grammar: &tree_sitter::Language, text: &'a str, parsed: &[u8]) -> Self {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(grammar).expect("the grammar suits the tree-sitter that is linked");
        let tree = parser.parse(parsed, None).expect("a parser with a language and no deadline gives a tree");
        let kinds = (0..grammar.node_kind_count() as u16).map(|id| grammar.node_kind_for_id(id));
        let fields = (0..=grammar.field_count() as u16).map(|id| grammar.field_name_for_id(id));
        let mut syntax = Self {
            text,
            entries: Vec::new(),
            filled: Vec::new(),
            answers: RefCell::default(),
            kinds: kinds.map(|name| name.unwrap_or_default().to_owned()).collect(),
            fields: fields.map(|name| name.unwrap_or_default().to_owned()).collect(),
            comments: Vec::new(),
            errors: Vec::new(),
            depth: 0,
        };
        syntax.fill(tree.walk());
        syntax.link_fields();
        syntax
    }

    /// `made` ends with the root.
    pub fn of(text: &'a str, made: &[Made], comments: Vec<Span>) -> Self {
        let (entries, filled, answers, kinds, fields, errors) = Default::default();
        let mut syntax = Self { text, entries, filled, answers, kinds, fields, comments, errors, depth: 0 };
        let number = |names: &mut Vec<String>, name: &str| {
            let known = names.iter().position(|known| known == name).unwrap_or(names.len());
            names.extend((known == names.len()).then(|| name.to_owned()));
            known as u16
        };
        let failures: Vec<usize> = (0..made.len()).filter(|index| made[*index].kind == "ERROR").collect();
        syntax.errors.extend(failures.iter().map(|index| made[*index].span));
        // Each with its parent's entry, its depth, and the size of the sibling before it.
        let mut waiting = vec![(made.len() - 1, None, 0, None)];
        while let Some((own, parent, depth, before)) = waiting.pop() {
            let (Made { kind, role, span, first }, index) = (&made[own], syntax.entries.len());
            let failure = failures.get(failures.partition_point(|failure| failure < first));
            syntax.entries.push(Entry {
                kind: number(&mut syntax.kinds, kind),
                field: number(&mut syntax.fields, role),
                named: !kind.is_empty(),
                broken: failure.is_some_and(|failure| *failure <= own),
                span: *span,
                parent,
                previous: before.map(|size: usize| index - size),
                end: index + own - first + 1,
            });
            syntax.depth = syntax.depth.max(depth);
            let mut end = own;
            while end > *first {
                let start = made[end - 1].first;
                let before = (start > *first).then(|| start - made[start - 1].first);
                waiting.push((end - 1, Some(index), depth + 1, before));
                end = start;
            }
        }
        syntax.link_fields();
        syntax
    }

    /// Without the lists, asking a wide node for a field from each of its children would take quadratic time.
    fn link_fields(&mut self) {
        self.filled = vec![Fields::default(); self.entries.len()];
        for (index, entry) in self.entries.iter().enumerate() {
            let is_field = !self.fields[usize::from(entry.field)].is_empty();
            let Some(parent) = entry.parent.filter(|_| is_field) else { continue };
            if self.fields_of(parent).all(|known| self.entries[known].field != entry.field) {
                self.filled[index].next = std::mem::replace(&mut self.filled[parent].first, index);
            }
        }
    }

    fn fields_of(&self, parent: usize) -> impl Iterator<Item = usize> {
        let linked =
            std::iter::successors(Some(self.filled[parent].first), |index| Some(self.filled[*index].next));
        linked.take_while(|index| *index != 0)
    }

    fn fill(&mut self, mut cursor: tree_sitter::TreeCursor) {
        let mut open: Vec<usize> = Vec::new();
        let mut previous = None;
        loop {
            let (node, index) = (cursor.node(), self.entries.len());
            let span = Span::from(node.byte_range());
            if node.is_error() || node.is_missing() {
                self.errors.push(span);
            }
            if node.is_extra() && !node.is_error() {
                self.comments.push(span);
            } else {
                self.entries.push(Entry {
                    kind: node.kind_id(),
                    field: cursor.field_id().map_or(0, |id| id.get()),
                    named: node.is_named(),
                    broken: node.has_error(),
                    span,
                    parent: open.last().copied(),
                    previous,
                    end: index + 1,
                });
                if cursor.goto_first_child() {
                    open.push(index);
                    self.depth = self.depth.max(open.len());
                    previous = None;
                    continue;
                }
                previous = Some(index);
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { return };
                cursor.goto_parent();
                self.entries[parent].end = self.entries.len();
                // A statement with no semicolon takes in the comment after it.
                let last = previous.filter(|_| !open.is_empty()).map(|last| self.entries[last].span.end);
                if let Some(end) =
                    last.filter(|end| self.comments.last().is_some_and(|comment| comment.start >= *end))
                {
                    self.entries[parent].span.end = end;
                }
                previous = Some(parent);
            }
        }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn root(&self) -> Node<'_> {
        Node { syntax: self, index: 0 }
    }

    /// The smallest node that holds all of `span`.
    pub fn covering(&self, span: Span) -> Node<'_> {
        let index = self.entries.partition_point(|entry| entry.span.start <= span.start).saturating_sub(1);
        let last = Node { syntax: self, index };
        last.lineage().find(|node| node.is_named() && node.span().contains(span)).unwrap_or(self.root())
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    syntax: &'a Syntax<'a>,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        #[cfg(test)]
        crate::growth::count_visit();
        &self.syntax.entries[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { syntax: self.syntax, index }
    }

    pub fn kind(self) -> &'a str {
        self.syntax.kinds.get(usize::from(self.entry().kind)).map_or("ERROR", String::as_str)
    }

    pub fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    /// The name of the field that this node fills in its parent, or nothing.
    pub fn role(self) -> &'a str {
        &self.syntax.fields[usize::from(self.entry().field)]
    }

    pub fn is_named(self) -> bool {
        self.entry().named
    }

    pub fn has_error(self) -> bool {
        self.entry().broken
    }

    pub fn span(self) -> Span {
        self.entry().span
    }

    /// The whole file.
    pub fn source(self) -> &'a str {
        self.syntax.text
    }

    pub fn text(self) -> &'a str {
        &self.source()[self.span().range()]
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| self.at(index))
    }

    pub fn parent_is(self, kinds: &[&str]) -> bool {
        self.parent().is_some_and(|parent| parent.is(kinds))
    }

    /// This node, then its ancestors from the nearest.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The earlier siblings, from the nearest.
    pub fn before(self) -> impl Iterator<Item = Self> {
        let previous = |node: &Self| node.entry().previous.map(|index| node.at(index));
        std::iter::successors(previous(&self), previous)
    }

    pub fn next(self) -> Option<Self> {
        let next = self.entry().end;
        (next < self.parent()?.entry().end).then(|| self.at(next))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let first = (self.index + 1 < self.entry().end).then(|| self.at(self.index + 1));
        std::iter::successors(first, |node| node.next())
    }

    pub fn named_children(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.is_named())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.syntax.fields_of(self.index).map(|index| self.at(index)).find(|child| child.role() == name)
    }

    /// The children that start at an offset or after it.
    pub fn children_from(self, offset: usize) -> impl Iterator<Item = Self> {
        let inside = &self.syntax.entries[self.index + 1..self.entry().end];
        let last_before = self.at(self.index + inside.partition_point(|entry| entry.span.start < offset));
        let first = match last_before == self {
            true => self.children().next(),
            false => last_before.lineage().find(|outer| outer.parent() == Some(self)).and_then(Self::next),
        };
        std::iter::successors(first, |node| node.next())
    }

    pub fn root(self) -> Self {
        self.at(0)
    }

    /// What `ask` says of this node, worked out only the first time. It is for a walk that many mutants would repeat.
    pub fn once<T: 'static, F: FnOnce(Node) -> T + 'static>(self, ask: F) -> Rc<T> {
        const {
            assert!(
                size_of::<F>() == 0,
                "an answer is kept by the type of its question, which may capture nothing"
            )
        };
        let key = (self.index, TypeId::of::<F>());
        let known = self.syntax.answers.borrow().get(&key).cloned();
        known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| {
            let answer = Rc::new(ask(self));
            self.syntax.answers.borrow_mut().insert(key, answer.clone());
            answer
        })
    }

    /// What a statement of one expression holds. Any other node is given as it is.
    pub fn expression(self) -> Option<Self> {
        if self.kind() == "expression_statement" { self.children().next() } else { Some(self) }
    }

    /// This node and everything in it, in source order.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| self.at(index))
    }
}
