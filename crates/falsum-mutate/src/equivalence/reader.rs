//! The type of an expression, from what its file declares.

use std::cell::{Cell, OnceCell};

use super::literals::{bare, integer, operation};
use super::names::{Binding, Meaning};
use super::{Arithmetic, Form, Names, Semantics, Shape, Source, Type, Typing};
use crate::language::Tables;
use crate::syntax::Node;
use crate::{Ground, Language};

/// The nodes that one question may look at. This ends cycles, and keeps the cost linear in the file.
const STEPS: usize = 100;
/// What a length is called where its owner's type is not known.
const LENGTHS: &[&str] = &["Len", "len", "length", "size"];

pub struct Reader<'a> {
    pub tables: &'static Tables,
    pub typing: &'static dyn Typing,
    pub semantics: Semantics,
    root: Node<'a>,
    names: OnceCell<Names<'a>>,
    steps: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(language: &dyn Language, root: Node<'a>) -> Self {
        let (tables, typing) = (language.tables(), language.typing());
        Self { tables, typing, semantics: typing.semantics(), root, names: OnceCell::new(), steps: 0.into() }
    }

    pub fn names(&self) -> &Names<'a> {
        self.names.get_or_init(|| Names::read(self.typing, self.root))
    }

    pub fn type_of(&self, expression: Node<'a>) -> Type<'a> {
        self.steps.set(STEPS);
        self.value(expression)
    }

    fn step(&self, find: impl FnOnce() -> Option<Type<'a>>) -> Type<'a> {
        let left = self.steps.get().checked_sub(1).map(|left| self.steps.set(left));
        left.and_then(|()| find()).unwrap_or(Shape::Unknown.into())
    }

    pub fn denoted(&self, spelling: Node<'a>) -> Type<'a> {
        self.step(|| self.typing.denoted(spelling, self))
    }

    pub fn sequence_of(&self, element: Node<'a>) -> Type<'a> {
        Shape::Sequence(Box::new(self.denoted(element))).into()
    }

    /// The type that a name stands for at a node.
    pub fn named(&self, at: Node<'a>, name: &'a str) -> Type<'a> {
        // Members go by their owner's name, which must therefore mean one thing in the whole file.
        let own = |count| if self.names().count(name) == count { Shape::Named(name) } else { Shape::Other };
        match self.names().meaning(at, name) {
            Meaning::Free { is_sure } => Type::from(self.typing.builtin(name).unwrap_or_else(|| own(0)))
                .at_most(if is_sure { Ground::Enforced } else { Ground::Declared }),
            Meaning::Bound([Binding { source: Source::Alias(other), .. }]) => self.denoted(*other),
            Meaning::Bound(_) => own(1).into(),
            Meaning::Hidden => Shape::Other.into(),
        }
    }

    /// As [`Self::named`], with the types that a built-in collection is given to hold.
    pub fn generic(&self, name: Node<'a>, arguments: &[Node<'a>]) -> Type<'a> {
        let mut whole = self.named(name, name.text());
        if self.is_free(name, name.text())
            && let (Shape::Sequence(held), [spelling]) | (Shape::Map(held), [_, spelling]) =
                (&mut whole.shape, arguments)
        {
            **held = self.denoted(*spelling);
        }
        whole
    }

    fn is_free(&self, at: Node<'a>, name: &'a str) -> bool {
        matches!(self.names().meaning(at, name), Meaning::Free { .. })
    }

    fn standard(&self, at: Node<'a>, name: &'a str, shape: Shape<'a>) -> Option<Type<'a>> {
        self.is_free(at, name).then_some(Type { shape, ground: Ground::Declared })
    }

    fn value(&self, expression: Node<'a>) -> Type<'a> {
        let node = bare(expression);
        self.step(|| {
            if node.is(self.tables.number) {
                return Some(Type::from(match integer(self.tables, node) {
                    Some((_, suffix)) if suffix.starts_with('u') => Shape::Unsigned,
                    Some((_, "")) => Shape::Literal,
                    Some(_) => Shape::Signed,
                    None => Shape::Other,
                }));
            } else if node.is(self.tables.binary) {
                return self.computed(node);
            }
            match self.typing.form(node)? {
                Form::Name => match self.names().meaning(node, node.text()) {
                    Meaning::Bound(bindings) => self.any_of(bindings, false),
                    Meaning::Free { .. } | Meaning::Hidden => None,
                },
                Form::Member(owner, name) => self.member(owner, name, false),
                Form::Method(owner, name) => self.member(owner, name, true),
                Form::Call(callee) => self.call(callee),
                Form::Index(whole, index) => {
                    let (whole, index) = (self.value(whole), self.value(index));
                    match whole.shape {
                        Shape::Map(held) => Some(*held),
                        // Any other index may take a slice.
                        Shape::Sequence(held) if index.shape.is_integer() => Some(held.at_most(index.ground)),
                        _ => None,
                    }
                    .map(|held| held.at_most(whole.ground))
                }
                Form::Typed(spelling) => Some(self.denoted(spelling)),
                Form::Reference(inner) => Some(self.value(inner)),
                // A type of the user's can stand for any other.
                Form::Target(inner) => {
                    Some(self.value(inner)).filter(|of| !matches!(of.shape, Shape::Named(_)))
                }
                Form::Length(whole) => Some(self.length(&self.value(whole))),
                Form::Standard(name, shape) => self.standard(node, name, shape),
                Form::Is(shape) => Some(shape.into()),
            }
        })
    }

    fn length(&self, whole: &Type) -> Type<'a> {
        let is_unsigned = self.semantics.arithmetic == Arithmetic::Unsigned;
        Type {
            shape: if is_unsigned { Shape::Unsigned } else { Shape::Count },
            ground: if whole.shape.is_collection() { whole.ground } else { Ground::Guess },
        }
    }

    fn member(&self, owner: Node<'a>, name: &'a str, is_called: bool) -> Option<Type<'a>> {
        let owner = self.value(owner);
        if let Shape::Named(class) = owner.shape
            && let Some(found) = self.any_of(self.names().members(class, name, is_called), is_called)
        {
            // A trait or a subclass may take a method's place.
            return Some(found.at_most(owner.ground).at_most(if is_called {
                Ground::Declared
            } else {
                Ground::Enforced
            }));
        }
        let builtin = if is_called { self.semantics.length_method } else { self.semantics.length_member };
        let is_length = LENGTHS.contains(&name) && !self.names().is_spoiled(name);
        is_length
            .then(|| self.length(&owner).at_most(if name == builtin { owner.ground } else { Ground::Guess }))
    }

    fn call(&self, callee: Node<'a>) -> Option<Type<'a>> {
        let name = callee.text();
        match self.names().meaning(callee, name) {
            Meaning::Bound(bindings) => self.any_of(bindings, true),
            _ if self.semantics.length_functions.contains(&name) => self.standard(callee, name, Shape::Count),
            _ if self.semantics.calls_convert => self.standard(callee, name, self.typing.builtin(name)?),
            _ => None,
        }
    }

    /// The type of a name with these bindings, or of a call of it.
    fn any_of(&self, bindings: &[Binding<'a>], is_called: bool) -> Option<Type<'a>> {
        let each = Some(bindings).filter(|all| all.len() < STEPS)?.iter().map(|binding| {
            self.step(|| match (&binding.source, is_called) {
                (Source::Function(result), true) => Some(self.denoted(*result)),
                (_, true) => None,
                (_, false) => self.variable(binding),
            })
        });
        each.reduce(Type::or)
    }

    fn variable(&self, binding: &Binding<'a>) -> Option<Type<'a>> {
        let mut found = match &binding.source {
            Source::Is(shape) => shape.clone().into(),
            Source::Typed(spelling) => self.denoted(*spelling),
            Source::Value(value) => self.value(*value),
            Source::Each(whole) => match self.value(*whole) {
                Type { shape: Shape::Sequence(held), ground } => held.at_most(ground),
                _ => return None,
            },
            // What counts as a place in a map is its key.
            Source::Place(whole) => match self.value(*whole) {
                Type { shape: Shape::Map(_), .. } => return None,
                whole => self.length(&whole),
            },
            // Both ends are of one type, so either tells it.
            Source::Between(start, end) => [self.value(*start), self.value(*end)]
                .into_iter()
                .filter(|end| end.shape.is_integer())
                .max_by_key(|end| (!matches!(end.shape, Shape::Literal | Shape::Whole), end.ground))?,
            Source::Standard(name, shape) => self.standard(*name, name.text(), shape.clone())?,
            Source::Instance(class) => self.named(*class, class.text()),
            Source::Unknown | Source::Function(_) | Source::Alias(_) | Source::Library => return None,
        };
        found.shape = match found.shape {
            Shape::Literal if self.semantics.arithmetic == Arithmetic::Unsigned => Shape::Whole,
            Shape::Literal => Shape::Signed,
            Shape::Count if self.names().is_written(binding.site) => Shape::Signed,
            shape => shape,
        };
        Some(found)
    }

    fn computed(&self, node: Node<'a>) -> Option<Type<'a>> {
        use Shape::{Count, Literal, Other, Signed, Unknown, Unsigned, Whole};
        let (left, sign, right) = operation(self.tables, node)?;
        let (left, right, arithmetic) = (self.value(left), self.value(right), &self.semantics.arithmetic);
        let is_closed = ["+", "-", "*", "%", "&", "|", "^", self.semantics.division].contains(&sign);
        let shape = match (left.shape, right.shape) {
            (Unknown, Unknown | Literal | Unsigned | Whole) | (Literal | Unsigned | Whole, Unknown) => {
                Unknown
            }
            (one, another) if !(one.is_integer() && another.is_integer() && is_closed) => Other,
            _ if *arithmetic == Arithmetic::Floating => Other,
            (Signed | Count, _) | (_, Signed | Count) => Signed,
            _ if *arithmetic == Arithmetic::Promoting => Signed,
            (Unsigned, Unsigned | Literal) | (Literal, Unsigned) => Unsigned,
            _ => Whole,
        };
        Some(Type { shape, ground: left.ground.min(right.ground) })
    }
}
