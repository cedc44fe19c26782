//! The symbol table of a file: the names that it binds, and which binding each use refers to.
//!
//! Types and values share one table. A type can therefore hide a value of the same name, which only loses a proof.

use std::collections::{HashMap, HashSet};

use super::{TypeKind, TypeRules};
use crate::syntax::Node;

/// Where a name gets its type.
#[derive(Clone)]
pub enum TypeSource<'a> {
    Unknown,
    Known(TypeKind<'a>),
    /// The name is declared with the type that is written at this node.
    Typed(Node<'a>),
    /// The name is initialised with this expression.
    Value(Node<'a>),
    /// The name takes each element of this collection.
    ElementOf(Node<'a>),
    /// The name takes each index of this collection.
    IndexOf(Node<'a>),
    /// The name takes each integer between these two.
    Between(Node<'a>, Node<'a>),
    /// The name has this type, unless the file redefines the standard name at this node.
    Standard(Node<'a>, TypeKind<'a>),
    /// The name is an instance of the class that this node names.
    Instance(Node<'a>),
    /// The name is a function with this return type.
    Function(Node<'a>),
    /// The name is an alias of this type.
    Alias(Node<'a>),
    /// The name is imported from the standard library, and is treated as built in.
    Library,
}

impl<'a> TypeSource<'a> {
    /// Applies `make` to an optional node. Without the node, the source is unknown.
    pub fn of(make: fn(Node<'a>) -> Self, part: Option<Node<'a>>) -> Self {
        part.map_or(Self::Unknown, make)
    }
}

pub struct Binding<'a> {
    /// The binding applies from this offset to the end of its scope.
    from: usize,
    pub name_node: Node<'a>,
    pub source: TypeSource<'a>,
}

pub enum Lookup<'n, 'a> {
    /// The name refers to one of these bindings.
    Bound(&'n [Binding<'a>]),
    /// The file does not bind the name here. `is_certain` is false if another file could bind it.
    Free {
        is_certain: bool,
    },
    Unresolvable,
}

#[derive(Default)]
pub struct NameTable<'a> {
    bindings: HashMap<(Node<'a>, &'a str), Vec<Binding<'a>>>,
    counts: HashMap<&'a str, usize>,
    /// The key is the owner's name, the member's name, and whether it is a method.
    members: HashMap<(&'a str, &'a str, bool), Vec<Binding<'a>>>,
    incomplete: HashSet<Node<'a>>,
    unresolvable: HashSet<&'a str>,
    /// Each name comes with the top-level item in which it is assigned.
    reassigned: HashSet<(Node<'a>, &'a str)>,
}

impl<'a> NameTable<'a> {
    pub fn read(type_rules: &dyn TypeRules, root: Node<'a>) -> Self {
        let (mut names, mut broken_until) = (Self::default(), 0);
        for node in root.subtree() {
            if node.kind() == "ERROR" {
                broken_until = node.span().end.max(broken_until);
            }
            // Code that does not parse may declare any name that it mentions.
            if node.span().start < broken_until && node.children().next().is_none() {
                names.mark_unresolvable(node.text());
            } else if node.is_named() {
                type_rules.declare(node, &mut names);
            }
        }
        names.bindings.values_mut().for_each(|all| all.sort_by_key(|binding| binding.from));
        names
    }

    /// Binds a name in the whole of a scope.
    pub fn bind(&mut self, scope: Node<'a>, name: Node<'a>, source: TypeSource<'a>) {
        self.bind_from(0, scope, name, source);
    }

    pub fn bind_from(&mut self, from: usize, scope: Node<'a>, name: Node<'a>, source: TypeSource<'a>) {
        self.add(scope, name.text(), Binding { from, name_node: name, source });
    }

    /// Binds a word such as `this`, which no node declares.
    pub fn bind_implicit(&mut self, scope: Node<'a>, word: &'a str, source: TypeSource<'a>) {
        self.add(scope, word, Binding { from: 0, name_node: scope, source });
    }

    fn add(&mut self, scope: Node<'a>, name: &'a str, binding: Binding<'a>) {
        *self.counts.entry(name).or_default() += 1;
        self.bindings.entry((scope, name)).or_default().push(binding);
    }

    /// Binds a pattern. A single name gets `source`. In any other pattern, each node of these kinds gets an
    /// unknown type.
    pub fn bind_pattern(
        &mut self,
        (from, scope): (usize, Node<'a>),
        pattern: Node<'a>,
        kinds: &[&str],
        source: &TypeSource<'a>,
    ) {
        for name in pattern.subtree().filter(|part| part.is(kinds)) {
            self.bind_from(
                from,
                scope,
                name,
                if name == pattern { source.clone() } else { TypeSource::Unknown },
            );
        }
    }

    pub fn member(&mut self, owner: &'a str, name: Node<'a>, source: TypeSource<'a>) {
        let key = (owner, name.text(), matches!(source, TypeSource::Function(_)));
        self.members.entry(key).or_default().push(Binding { from: 0, name_node: name, source });
    }

    /// Records that a scope has names that the file does not show, such as inherited ones or a wildcard import.
    pub fn mark_incomplete(&mut self, scope: Node<'a>) {
        self.incomplete.insert(scope);
    }

    /// Stops resolving a name anywhere in the file.
    pub fn mark_unresolvable(&mut self, name: &'a str) {
        self.unresolvable.insert(name);
    }

    pub fn is_unresolvable(&self, name: &str) -> bool {
        self.unresolvable.contains(name)
    }

    /// Records that a variable may not keep its initial value.
    pub fn mark_reassigned(&mut self, name: Node<'a>) {
        self.reassigned.insert((top_item(name), name.text()));
    }

    pub fn is_reassigned(&self, name: Node<'a>) -> bool {
        self.reassigned.contains(&(top_item(name), name.text()))
    }

    /// How often the file binds a name, in any scope.
    pub fn count(&self, name: &str) -> usize {
        self.counts.get(name).copied().unwrap_or(0)
    }

    pub fn members(&self, owner: &'a str, name: &'a str, is_method: bool) -> &[Binding<'a>] {
        self.members.get(&(owner, name, is_method)).map_or(&[], Vec::as_slice)
    }

    pub fn lookup(&self, at: Node<'a>, name: &'a str) -> Lookup<'_, 'a> {
        if self.is_unresolvable(name) {
            return Lookup::Unresolvable;
        }
        let mut is_certain = true;
        for scope in at.ancestors() {
            let all = self.bindings.get(&(scope, name)).map_or(&[][..], Vec::as_slice);
            let begun = &all[..all.partition_point(|binding| binding.from <= at.span().start)];
            if let Some(last) = begun.last() {
                return match &begun[begun.partition_point(|binding| binding.from < last.from)..] {
                    [Binding { source: TypeSource::Library, .. }] => Lookup::Free { is_certain },
                    latest if is_certain => Lookup::Bound(latest),
                    _ => Lookup::Unresolvable,
                };
            }
            is_certain &= !self.incomplete.contains(&scope);
        }
        Lookup::Free { is_certain }
    }
}

fn top_item(node: Node<'_>) -> Node<'_> {
    node.ancestors().take_while(|outer| outer.parent().is_some()).last().unwrap_or(node)
}
