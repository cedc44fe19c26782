//! What a language tells the prover: where names are bound, and what its expressions and types are.

use super::{Names, Reader, Shape, Type};
use crate::Ground;
use crate::syntax::Node;

/// An expression, as far as its type goes.
pub enum Form<'a> {
    Name,
    Member(Node<'a>, &'a str),
    Method(Node<'a>, &'a str),
    /// A call, by the name of what is called.
    Call(Node<'a>),
    Index(Node<'a>, Node<'a>),
    /// Of the type that this node spells, as a cast is.
    Typed(Node<'a>),
    /// A reference to this.
    Reference(Node<'a>),
    /// What this refers to.
    Target(Node<'a>),
    /// A length of this, or a place in it.
    Length(Node<'a>),
    /// Of this shape, unless the file gives the name a meaning of its own.
    Standard(&'a str, Shape<'a>),
    Is(Shape<'a>),
}

/// What comes of arithmetic on integers.
#[derive(PartialEq, Eq)]
pub enum Arithmetic {
    /// It keeps their type, and lengths are unsigned.
    Unsigned,
    /// It keeps their type, and lengths and plain numbers are signed.
    Signed,
    /// It may make a signed value of unsigned ones.
    Promoting,
    Floating,
}

pub struct Semantics {
    pub arithmetic: Arithmetic,
    /// The division that gives an integer for two integers.
    pub division: &'static str,
    /// Operators that work on integers whatever they are given, since nothing can overload them.
    pub integer_operators: &'static [&'static str],
    /// Whether a negative value may be shifted to the left.
    pub shifts_signed: bool,
    /// Whether reading a member may fail although the types hold.
    pub has_null: bool,
    /// Whether calling a built-in type converts to it.
    pub calls_convert: bool,
    /// The member, the method and the functions that give the length of a built-in collection.
    pub length_member: &'static str,
    pub length_method: &'static str,
    pub length_functions: &'static [&'static str],
}

impl Semantics {
    pub const BITS: &'static [&'static str] = &["<<", ">>", "|", "^"];
    pub const ALL: &'static [&'static str] = &["<<", ">>", "|", "^", "+", "-", "*", "/", "**"];
    pub const USUAL: Self = Self {
        arithmetic: Arithmetic::Signed,
        division: "/",
        integer_operators: &[],
        shifts_signed: true,
        has_null: false,
        calls_convert: false,
        length_member: "",
        length_method: "",
        length_functions: &[],
    };
}

pub trait Typing: Sync {
    fn semantics(&self) -> Semantics {
        Semantics::USUAL
    }

    /// The firmest ground that a claim about a change to this node can have.
    fn ceiling(&self, _node: Node) -> Ground {
        Ground::Declared
    }

    /// Records the names that this node binds. One that is left out could be taken for another of its name.
    fn declare<'a>(&self, _node: Node<'a>, _names: &mut Names<'a>) {}

    /// What a type's name stands for where nothing redefines it.
    fn builtin(&self, _name: &str) -> Option<Shape<'static>> {
        None
    }

    /// The type that a node spells.
    fn denoted<'a>(&self, _spelling: Node<'a>, _reader: &Reader<'a>) -> Option<Type<'a>> {
        None
    }

    /// Brackets, whole numbers and binary operators are known from the tables.
    fn form<'a>(&self, _node: Node<'a>) -> Option<Form<'a>> {
        None
    }
}

/// For a language that tells the prover nothing.
pub struct Untyped;

impl Typing for Untyped {}
