//! The names that a file binds, and which binding a use of one refers to.
//!
//! Types and values share one table. A name of the wrong sort hides the right one, which only loses a proof.

use std::collections::{HashMap, HashSet};

use super::{Shape, Typing};
use crate::syntax::Node;

/// Where a name gets its type.
#[derive(Clone)]
pub enum Source<'a> {
    Unknown,
    Is(Shape<'a>),
    /// The type that this node spells.
    Typed(Node<'a>),
    /// The expression that it starts with.
    Value(Node<'a>),
    /// Each element of this.
    Each(Node<'a>),
    /// Each place in this.
    Place(Node<'a>),
    /// Each integer between these two.
    Between(Node<'a>, Node<'a>),
    /// Of this shape, unless the file gives the name at this node a meaning of its own.
    Standard(Node<'a>, Shape<'a>),
    /// An object of the class that this node names.
    Instance(Node<'a>),
    /// It is a function, with this result.
    Function(Node<'a>),
    /// It is another name for this type.
    Alias(Node<'a>),
    /// It is imported from the standard library, and so as good as built in.
    Library,
}

impl<'a> Source<'a> {
    /// `make` of a part that may be left out.
    pub fn of(make: fn(Node<'a>) -> Self, part: Option<Node<'a>>) -> Self {
        part.map_or(Self::Unknown, make)
    }
}

pub struct Binding<'a> {
    /// It holds from this offset to the end of its scope.
    from: usize,
    pub site: Node<'a>,
    pub source: Source<'a>,
}

pub enum Meaning<'n, 'a> {
    /// Any of these may hold.
    Bound(&'n [Binding<'a>]),
    /// The file does not bind it here. It is not sure if another file could.
    Free {
        is_sure: bool,
    },
    Hidden,
}

#[derive(Default)]
pub struct Names<'a> {
    bindings: HashMap<(Node<'a>, &'a str), Vec<Binding<'a>>>,
    counts: HashMap<&'a str, usize>,
    /// By owner, name, and whether it is a method.
    members: HashMap<(&'a str, &'a str, bool), Vec<Binding<'a>>>,
    open: HashSet<Node<'a>>,
    spoiled: HashSet<&'a str>,
    /// Each with the item at the top of the file in which it is assigned.
    written: HashSet<(Node<'a>, &'a str)>,
}

impl<'a> Names<'a> {
    pub fn read(typing: &dyn Typing, root: Node<'a>) -> Self {
        let (mut names, mut broken_until) = (Self::default(), 0);
        for node in root.subtree() {
            if node.kind() == "ERROR" {
                broken_until = node.span().end.max(broken_until);
            }
            // What does not parse may declare anything that it names.
            if node.span().start < broken_until && node.children().next().is_none() {
                names.spoil(node.text());
            } else if node.is_named() {
                typing.declare(node, &mut names);
            }
        }
        names.bindings.values_mut().for_each(|all| all.sort_by_key(|binding| binding.from));
        names
    }

    /// Binds a name in the whole of a scope.
    pub fn bind(&mut self, scope: Node<'a>, name: Node<'a>, source: Source<'a>) {
        self.bind_from(0, scope, name, source);
    }

    pub fn bind_from(&mut self, from: usize, scope: Node<'a>, name: Node<'a>, source: Source<'a>) {
        self.add(scope, name.text(), Binding { from, site: name, source });
    }

    /// Binds a word such as `this`, which no node declares.
    pub fn imply(&mut self, scope: Node<'a>, word: &'a str, source: Source<'a>) {
        self.add(scope, word, Binding { from: 0, site: scope, source });
    }

    fn add(&mut self, scope: Node<'a>, name: &'a str, binding: Binding<'a>) {
        *self.counts.entry(name).or_default() += 1;
        self.bindings.entry((scope, name)).or_default().push(binding);
    }

    /// Binds a pattern: to `source` if it is one name, and else each name of these kinds in it to nothing known.
    pub fn bind_pattern(
        &mut self,
        (from, scope): (usize, Node<'a>),
        pattern: Node<'a>,
        kinds: &[&str],
        source: &Source<'a>,
    ) {
        for name in pattern.subtree().filter(|part| part.is(kinds)) {
            self.bind_from(from, scope, name, if name == pattern { source.clone() } else { Source::Unknown });
        }
    }

    pub fn member(&mut self, owner: &'a str, name: Node<'a>, source: Source<'a>) {
        let key = (owner, name.text(), matches!(source, Source::Function(_)));
        self.members.entry(key).or_default().push(Binding { from: 0, site: name, source });
    }

    /// Notes that a scope has names that the file does not show, as by inheritance or an import of everything.
    pub fn open(&mut self, scope: Node<'a>) {
        self.open.insert(scope);
    }

    /// Gives up on a name in the whole file.
    pub fn spoil(&mut self, name: &'a str) {
        self.spoiled.insert(name);
    }

    pub fn is_spoiled(&self, name: &str) -> bool {
        self.spoiled.contains(name)
    }

    /// Notes that a variable may not keep the value that it starts with.
    pub fn write(&mut self, name: Node<'a>) {
        self.written.insert((top_item(name), name.text()));
    }

    pub fn is_written(&self, name: Node<'a>) -> bool {
        self.written.contains(&(top_item(name), name.text()))
    }

    /// How often the file binds a name, in any scope.
    pub fn count(&self, name: &str) -> usize {
        self.counts.get(name).copied().unwrap_or(0)
    }

    pub fn members(&self, owner: &'a str, name: &'a str, is_method: bool) -> &[Binding<'a>] {
        self.members.get(&(owner, name, is_method)).map_or(&[], Vec::as_slice)
    }

    pub fn meaning(&self, at: Node<'a>, name: &'a str) -> Meaning<'_, 'a> {
        if self.is_spoiled(name) {
            return Meaning::Hidden;
        }
        let mut is_sure = true;
        for scope in at.lineage() {
            let all = self.bindings.get(&(scope, name)).map_or(&[][..], Vec::as_slice);
            let begun = &all[..all.partition_point(|binding| binding.from <= at.span().start)];
            if let Some(last) = begun.last() {
                return match &begun[begun.partition_point(|binding| binding.from < last.from)..] {
                    [Binding { source: Source::Library, .. }] => Meaning::Free { is_sure },
                    latest if is_sure => Meaning::Bound(latest),
                    _ => Meaning::Hidden,
                };
            }
            is_sure &= !self.open.contains(&scope);
        }
        Meaning::Free { is_sure }
    }
}

fn top_item(node: Node<'_>) -> Node<'_> {
    node.lineage().take_while(|outer| outer.parent().is_some()).last().unwrap_or(node)
}
