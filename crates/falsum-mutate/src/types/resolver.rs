//! Infers the type of an expression from the declarations in its file.

use std::cell::{Cell, OnceCell};

use super::names::{Binding, Lookup};
use super::{Arithmetic, ExpressionKind, NameTable, Semantics, Type, TypeKind, TypeRules, TypeSource};
use crate::Certainty;
use crate::literals::{integer, operation, without_parentheses};
use crate::syntax::Node;
use crate::tables::Tables;

/// How many nodes one query may visit. This ends cycles, and keeps the cost linear in the size of the file.
const MAX_STEPS: usize = 100;
/// Member names that are guessed to be a length, even if the owner's type is unknown.
const LENGTHS: &[&str] = &["Len", "len", "length", "size"];

pub struct TypeResolver<'a> {
    pub tables: &'static Tables,
    pub type_rules: &'static dyn TypeRules,
    pub semantics: Semantics,
    root: Node<'a>,
    names: OnceCell<NameTable<'a>>,
    steps: Cell<usize>,
}

impl<'a> TypeResolver<'a> {
    pub fn new(tables: &'static Tables, type_rules: &'static dyn TypeRules, root: Node<'a>) -> Self {
        Self {
            tables,
            type_rules,
            semantics: type_rules.semantics(),
            root,
            names: OnceCell::new(),
            steps: 0.into(),
        }
    }

    pub fn names(&self) -> &NameTable<'a> {
        self.names.get_or_init(|| NameTable::read(self.type_rules, self.root))
    }

    pub fn type_of(&self, expression: Node<'a>) -> Type<'a> {
        self.steps.set(MAX_STEPS);
        self.value(expression)
    }

    fn step(&self, find: impl FnOnce() -> Option<Type<'a>>) -> Type<'a> {
        let left = self.steps.get().checked_sub(1).map(|left| self.steps.set(left));
        left.and_then(|()| find()).unwrap_or(TypeKind::Unknown.into())
    }

    pub fn resolve_type(&self, type_node: Node<'a>) -> Type<'a> {
        self.step(|| self.type_rules.resolve_type(type_node, self))
    }

    pub fn sequence_of(&self, element: Node<'a>) -> Type<'a> {
        TypeKind::Sequence(Box::new(self.resolve_type(element))).into()
    }

    /// The type that a name stands for at a node.
    pub fn named(&self, at: Node<'a>, name: &'a str) -> Type<'a> {
        // Members are looked up by their owner's name, so that name must have one meaning in the whole file.
        let kind_if_bound =
            |count| if self.names().count(name) == count { TypeKind::Named(name) } else { TypeKind::Other };
        match self.names().lookup(at, name) {
            Lookup::Free { is_certain } => {
                Type::from(self.type_rules.builtin(name).unwrap_or_else(|| kind_if_bound(0)))
                    .at_most(if is_certain { Certainty::Enforced } else { Certainty::Declared })
            }
            Lookup::Bound([Binding { source: TypeSource::Alias(other), .. }]) => self.resolve_type(*other),
            Lookup::Bound(_) => kind_if_bound(1).into(),
            Lookup::Unresolvable => TypeKind::Other.into(),
        }
    }

    /// Like [`Self::named`], but also resolves the element type of a built-in collection.
    pub fn generic(&self, name: Node<'a>, arguments: &[Node<'a>]) -> Type<'a> {
        let mut collection = self.named(name, name.text());
        if self.is_free(name, name.text())
            && let (TypeKind::Sequence(element), [type_node]) | (TypeKind::Map(element), [_, type_node]) =
                (&mut collection.kind, arguments)
        {
            **element = self.resolve_type(*type_node);
        }
        collection
    }

    fn is_free(&self, at: Node<'a>, name: &'a str) -> bool {
        matches!(self.names().lookup(at, name), Lookup::Free { .. })
    }

    fn standard(&self, at: Node<'a>, name: &'a str, kind: TypeKind<'a>) -> Option<Type<'a>> {
        self.is_free(at, name).then_some(Type { kind, certainty: Certainty::Declared })
    }

    fn value(&self, expression: Node<'a>) -> Type<'a> {
        let node = without_parentheses(expression);
        self.step(|| {
            if node.is(self.tables.number) {
                return Some(Type::from(match integer(self.tables, node) {
                    Some((_, suffix)) if suffix.starts_with('u') => TypeKind::Unsigned,
                    Some((_, "")) => TypeKind::Literal,
                    Some(_) => TypeKind::Signed,
                    None => TypeKind::Other,
                }));
            } else if node.is(self.tables.binary) {
                return self.binary_operation(node);
            }
            match self.type_rules.expression_kind(node)? {
                ExpressionKind::Name => match self.names().lookup(node, node.text()) {
                    Lookup::Bound(bindings) => self.any_of(bindings, false),
                    Lookup::Free { .. } | Lookup::Unresolvable => None,
                },
                ExpressionKind::Member(owner, name) => self.member(owner, name, false),
                ExpressionKind::Method(owner, name) => self.member(owner, name, true),
                ExpressionKind::Call(callee) => self.call(callee),
                ExpressionKind::Index(collection, index) => {
                    let (collection, index) = (self.value(collection), self.value(index));
                    match collection.kind {
                        TypeKind::Map(element) => Some(*element),
                        // Any other index may take a slice.
                        TypeKind::Sequence(element) if index.kind.is_integer() => {
                            Some(element.at_most(index.certainty))
                        }
                        _ => None,
                    }
                    .map(|element| element.at_most(collection.certainty))
                }
                ExpressionKind::Typed(type_node) => Some(self.resolve_type(type_node)),
                ExpressionKind::Reference(inner) => Some(self.value(inner)),
                // A user-defined type can dereference to any other type.
                ExpressionKind::Dereference(inner) => {
                    Some(self.value(inner)).filter(|of| !matches!(of.kind, TypeKind::Named(_)))
                }
                ExpressionKind::Length(collection) => Some(self.length(&self.value(collection))),
                ExpressionKind::Standard(name, kind) => self.standard(node, name, kind),
                ExpressionKind::Known(kind) => Some(kind.into()),
            }
        })
    }

    fn length(&self, collection: &Type) -> Type<'a> {
        let is_unsigned = self.semantics.arithmetic == Arithmetic::Unsigned;
        Type {
            kind: if is_unsigned { TypeKind::Unsigned } else { TypeKind::NonNegative },
            certainty: if collection.kind.is_collection() { collection.certainty } else { Certainty::Guess },
        }
    }

    fn member(&self, owner: Node<'a>, name: &'a str, is_called: bool) -> Option<Type<'a>> {
        let owner = self.value(owner);
        if let TypeKind::Named(class) = owner.kind
            && let Some(found) = self.any_of(self.names().members(class, name, is_called), is_called)
        {
            // A trait or a subclass may override a method.
            return Some(found.at_most(owner.certainty).at_most(if is_called {
                Certainty::Declared
            } else {
                Certainty::Enforced
            }));
        }
        let builtin = if is_called { self.semantics.length_method } else { self.semantics.length_member };
        let is_length = LENGTHS.contains(&name) && !self.names().is_unresolvable(name);
        is_length.then(|| {
            self.length(&owner).at_most(if name == builtin { owner.certainty } else { Certainty::Guess })
        })
    }

    fn call(&self, callee: Node<'a>) -> Option<Type<'a>> {
        let name = callee.text();
        match self.names().lookup(callee, name) {
            Lookup::Bound(bindings) => self.any_of(bindings, true),
            _ if self.semantics.length_functions.contains(&name) => {
                self.standard(callee, name, TypeKind::NonNegative)
            }
            _ if self.semantics.calls_convert => self.standard(callee, name, self.type_rules.builtin(name)?),
            _ => None,
        }
    }

    /// The type of a name with these bindings, or of a call of it.
    fn any_of(&self, bindings: &[Binding<'a>], is_called: bool) -> Option<Type<'a>> {
        let each = Some(bindings).filter(|all| all.len() < MAX_STEPS)?.iter().map(|binding| {
            self.step(|| match (&binding.source, is_called) {
                (TypeSource::Function(result), true) => Some(self.resolve_type(*result)),
                (_, true) => None,
                (_, false) => self.variable(binding),
            })
        });
        each.reduce(Type::or)
    }

    fn variable(&self, binding: &Binding<'a>) -> Option<Type<'a>> {
        let mut found = match &binding.source {
            TypeSource::Known(kind) => kind.clone().into(),
            TypeSource::Typed(type_node) => self.resolve_type(*type_node),
            TypeSource::Value(value) => self.value(*value),
            TypeSource::ElementOf(collection) => match self.value(*collection) {
                Type { kind: TypeKind::Sequence(element), certainty } => element.at_most(certainty),
                _ => return None,
            },
            // The index of a map is its key, and not a position.
            TypeSource::IndexOf(collection) => match self.value(*collection) {
                Type { kind: TypeKind::Map(_), .. } => return None,
                collection => self.length(&collection),
            },
            // Both ends have the same type, so either one will do.
            TypeSource::Between(start, end) => [self.value(*start), self.value(*end)]
                .into_iter()
                .filter(|end| end.kind.is_integer())
                .max_by_key(|end| {
                    (!matches!(end.kind, TypeKind::Literal | TypeKind::AnyInteger), end.certainty)
                })?,
            TypeSource::Standard(name, kind) => self.standard(*name, name.text(), kind.clone())?,
            TypeSource::Instance(class) => self.named(*class, class.text()),
            TypeSource::Unknown | TypeSource::Function(_) | TypeSource::Alias(_) | TypeSource::Library => {
                return None;
            }
        };
        found.kind = match found.kind {
            TypeKind::Literal if self.semantics.arithmetic == Arithmetic::Unsigned => TypeKind::AnyInteger,
            TypeKind::Literal => TypeKind::Signed,
            TypeKind::NonNegative if self.names().is_reassigned(binding.name_node) => TypeKind::Signed,
            kind => kind,
        };
        Some(found)
    }

    fn binary_operation(&self, node: Node<'a>) -> Option<Type<'a>> {
        use TypeKind::{AnyInteger, Literal, NonNegative, Other, Signed, Unknown, Unsigned};
        let (left, symbol, right) = operation(self.tables, node)?;
        let (left, right, arithmetic) = (self.value(left), self.value(right), &self.semantics.arithmetic);
        let is_closed = ["+", "-", "*", "%", "&", "|", "^", self.semantics.division].contains(&symbol);
        let kind = match (left.kind, right.kind) {
            (Unknown, Unknown | Literal | Unsigned | AnyInteger)
            | (Literal | Unsigned | AnyInteger, Unknown) => Unknown,
            (one, another) if !(one.is_integer() && another.is_integer() && is_closed) => Other,
            _ if *arithmetic == Arithmetic::Floating => Other,
            (Signed | NonNegative, _) | (_, Signed | NonNegative) => Signed,
            _ if *arithmetic == Arithmetic::Promoting => Signed,
            (Unsigned, Unsigned | Literal) | (Literal, Unsigned) => Unsigned,
            _ => AnyInteger,
        };
        Some(Type { kind, certainty: left.certainty.min(right.certainty) })
    }
}
