//! The syntax tree that all languages use, whichever parser made it.
//!
//! Its nodes are stored in one flat list, so parents and siblings are cheap to find and no walk needs recursion.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::Span;

#[cfg(test)]
thread_local! {
    /// How often a node was read on this thread. Tests use it to measure work without a clock.
    pub static VISITS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// A node from Falsum's parser, which lists each node after its children.
pub struct ParsedNode {
    /// The kind is empty for an unnamed token.
    pub kind: &'static str,
    pub field_name: &'static str,
    pub span: Span,
    /// The index of the first descendant, or of the node itself if it has none.
    pub first: usize,
}

struct NodeData {
    kind: u16,
    field: u16,
    is_named: bool,
    has_error: bool,
    span: Span,
    parent: Option<usize>,
    previous: Option<usize>,
    /// One past the last descendant.
    end: usize,
}

/// A linked list of a node's children, with the first child of each field name. Index 0, the root, ends the list.
#[derive(Clone, Copy, Default)]
struct FieldLinks {
    first: usize,
    next: usize,
}

/// The results of [`Node::cached`], by node and function.
type Cache = HashMap<(usize, TypeId), Rc<dyn Any>>;

/// Nodes are in source order, each before its children. Comments are kept apart.
pub struct SyntaxTree<'a> {
    text: &'a str,
    nodes: Vec<NodeData>,
    field_links: Vec<FieldLinks>,
    cache: RefCell<Cache>,
    kinds: Vec<String>,
    field_names: Vec<String>,
    pub comments: Vec<Span>,
    /// The spans of the syntax errors.
    pub errors: Vec<Span>,
    pub depth: usize,
}

impl<'a> SyntaxTree<'a> {
    /// Parses `parsed` with tree-sitter. It is `text`, or a copy in which bytes are replaced but none has moved.
    pub fn parse(grammar: &tree_sitter::Language, text: &'a str, parsed: &[u8]) -> Self {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(grammar).expect("the grammar suits the tree-sitter that is linked");
        let tree = parser.parse(parsed, None).expect("a parser with a language and no deadline gives a tree");
        let kinds = (0..grammar.node_kind_count() as u16).map(|id| grammar.node_kind_for_id(id));
        let field_names = (0..=grammar.field_count() as u16).map(|id| grammar.field_name_for_id(id));
        let mut syntax = Self {
            text,
            nodes: Vec::new(),
            field_links: Vec::new(),
            cache: RefCell::default(),
            kinds: kinds.map(|name| name.unwrap_or_default().to_owned()).collect(),
            field_names: field_names.map(|name| name.unwrap_or_default().to_owned()).collect(),
            comments: Vec::new(),
            errors: Vec::new(),
            depth: 0,
        };
        syntax.fill(tree.walk());
        syntax.link_fields();
        syntax
    }

    /// The last of `parsed_nodes` must be the root.
    pub fn from_parsed_nodes(text: &'a str, parsed_nodes: &[ParsedNode], comments: Vec<Span>) -> Self {
        let (nodes, field_links, cache, kinds, field_names, errors) = Default::default();
        let mut syntax =
            Self { text, nodes, field_links, cache, kinds, field_names, comments, errors, depth: 0 };
        let number = |names: &mut Vec<String>, name: &str| {
            let known = names.iter().position(|known| known == name).unwrap_or(names.len());
            names.extend((known == names.len()).then(|| name.to_owned()));
            known as u16
        };
        let error_indexes: Vec<usize> =
            (0..parsed_nodes.len()).filter(|index| parsed_nodes[*index].kind == "ERROR").collect();
        syntax.errors.extend(error_indexes.iter().map(|index| parsed_nodes[*index].span));
        // Each entry is a node, its parent, its depth, and the size of its previous sibling's subtree.
        let mut stack = vec![(parsed_nodes.len() - 1, None, 0, None)];
        while let Some((parsed_index, parent, depth, previous_size)) = stack.pop() {
            let (ParsedNode { kind, field_name, span, first }, index) =
                (&parsed_nodes[parsed_index], syntax.nodes.len());
            let error = error_indexes.get(error_indexes.partition_point(|error| error < first));
            syntax.nodes.push(NodeData {
                kind: number(&mut syntax.kinds, kind),
                field: number(&mut syntax.field_names, field_name),
                is_named: !kind.is_empty(),
                has_error: error.is_some_and(|error| *error <= parsed_index),
                span: *span,
                parent,
                previous: previous_size.map(|size: usize| index - size),
                end: index + parsed_index - first + 1,
            });
            syntax.depth = syntax.depth.max(depth);
            let mut end = parsed_index;
            while end > *first {
                let start = parsed_nodes[end - 1].first;
                let previous_size = (start > *first).then(|| start - parsed_nodes[start - 1].first);
                stack.push((end - 1, Some(index), depth + 1, previous_size));
                end = start;
            }
        }
        syntax.link_fields();
        syntax
    }

    /// Without the lists, asking a wide node for a field from each of its children would take quadratic time.
    fn link_fields(&mut self) {
        self.field_links = vec![FieldLinks::default(); self.nodes.len()];
        for (index, data) in self.nodes.iter().enumerate() {
            let is_field = !self.field_names[usize::from(data.field)].is_empty();
            let Some(parent) = data.parent.filter(|_| is_field) else { continue };
            if self.fields_of(parent).all(|known| self.nodes[known].field != data.field) {
                self.field_links[index].next = std::mem::replace(&mut self.field_links[parent].first, index);
            }
        }
    }

    fn fields_of(&self, parent: usize) -> impl Iterator<Item = usize> {
        let linked = std::iter::successors(Some(self.field_links[parent].first), |index| {
            Some(self.field_links[*index].next)
        });
        linked.take_while(|index| *index != 0)
    }

    fn fill(&mut self, mut cursor: tree_sitter::TreeCursor) {
        let mut open: Vec<usize> = Vec::new();
        let mut previous = None;
        loop {
            let (node, index) = (cursor.node(), self.nodes.len());
            let span = Span::from(node.byte_range());
            if node.is_error() || node.is_missing() {
                self.errors.push(span);
            }
            if node.is_extra() && !node.is_error() {
                self.comments.push(span);
            } else {
                self.nodes.push(NodeData {
                    kind: node.kind_id(),
                    field: cursor.field_id().map_or(0, |id| id.get()),
                    is_named: node.is_named(),
                    has_error: node.has_error(),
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
                self.nodes[parent].end = self.nodes.len();
                // Tree-sitter includes a trailing comment in a statement without a semicolon, so cut it off.
                let last = previous.filter(|_| !open.is_empty()).map(|last| self.nodes[last].span.end);
                if let Some(end) =
                    last.filter(|end| self.comments.last().is_some_and(|comment| comment.start >= *end))
                {
                    self.nodes[parent].span.end = end;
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
        let index = self.nodes.partition_point(|data| data.span.start <= span.start).saturating_sub(1);
        let last = Node { syntax: self, index };
        last.ancestors().find(|node| node.is_named() && node.span().contains(span)).unwrap_or(self.root())
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    syntax: &'a SyntaxTree<'a>,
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
    fn data(self) -> &'a NodeData {
        #[cfg(test)]
        VISITS.set(VISITS.get() + 1);
        &self.syntax.nodes[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { syntax: self.syntax, index }
    }

    pub fn kind(self) -> &'a str {
        self.syntax.kinds.get(usize::from(self.data().kind)).map_or("ERROR", String::as_str)
    }

    pub fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    /// The name of the field that this node fills in its parent, or an empty string.
    pub fn field_name(self) -> &'a str {
        &self.syntax.field_names[usize::from(self.data().field)]
    }

    pub fn is_named(self) -> bool {
        self.data().is_named
    }

    pub fn has_error(self) -> bool {
        self.data().has_error
    }

    pub fn span(self) -> Span {
        self.data().span
    }

    /// The whole file.
    pub fn source(self) -> &'a str {
        self.syntax.text
    }

    pub fn text(self) -> &'a str {
        &self.source()[self.span().range()]
    }

    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|index| self.at(index))
    }

    pub fn parent_is(self, kinds: &[&str]) -> bool {
        self.parent().is_some_and(|parent| parent.is(kinds))
    }

    /// This node, then its ancestors from the nearest.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The earlier siblings, from the nearest.
    pub fn previous_siblings(self) -> impl Iterator<Item = Self> {
        let previous = |node: &Self| node.data().previous.map(|index| node.at(index));
        std::iter::successors(previous(&self), previous)
    }

    pub fn next_sibling(self) -> Option<Self> {
        let next = self.data().end;
        (next < self.parent()?.data().end).then(|| self.at(next))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let first = (self.index + 1 < self.data().end).then(|| self.at(self.index + 1));
        std::iter::successors(first, |node| node.next_sibling())
    }

    pub fn named_children(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.is_named())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.syntax.fields_of(self.index).map(|index| self.at(index)).find(|child| child.field_name() == name)
    }

    /// The children that start at an offset or after it.
    pub fn children_from(self, offset: usize) -> impl Iterator<Item = Self> {
        let inside = &self.syntax.nodes[self.index + 1..self.data().end];
        let last_before = self.at(self.index + inside.partition_point(|data| data.span.start < offset));
        let first = match last_before == self {
            true => self.children().next(),
            false => last_before
                .ancestors()
                .find(|outer| outer.parent() == Some(self))
                .and_then(Self::next_sibling),
        };
        std::iter::successors(first, |node| node.next_sibling())
    }

    pub fn root(self) -> Self {
        self.at(0)
    }

    /// Calls `compute` on this node the first time, and reuses the result afterwards. Many mutants can then
    /// share one walk.
    pub fn cached<T: 'static, F: FnOnce(Node) -> T + 'static>(self, compute: F) -> Rc<T> {
        const {
            assert!(
                size_of::<F>() == 0,
                "an answer is kept by the type of its question, which may capture nothing"
            )
        };
        let key = (self.index, TypeId::of::<F>());
        let known = self.syntax.cache.borrow().get(&key).cloned();
        known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| {
            let value = Rc::new(compute(self));
            self.syntax.cache.borrow_mut().insert(key, value.clone());
            value
        })
    }

    /// The expression of an expression statement. Any other node is returned as it is.
    pub fn expression(self) -> Option<Self> {
        if self.kind() == "expression_statement" { self.children().next() } else { Some(self) }
    }

    /// This node and everything in it, in source order.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        (self.index..self.data().end).map(move |index| self.at(index))
    }
}
