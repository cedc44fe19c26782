//! The [`TypeRules`] trait, by which a language describes its declarations, expressions and types.

use super::{NameTable, Type, TypeKind, TypeResolver};
use crate::Certainty;
use crate::syntax::Node;

/// The kinds of expression whose type can be inferred.
pub enum ExpressionKind<'a> {
    Name,
    Member(Node<'a>, &'a str),
    Method(Node<'a>, &'a str),
    /// A call of the function that this node names.
    Call(Node<'a>),
    Index(Node<'a>, Node<'a>),
    /// An expression of the type that is written at this node, such as a cast.
    Typed(Node<'a>),
    /// A reference to this expression.
    Reference(Node<'a>),
    /// The value that this expression refers to.
    Dereference(Node<'a>),
    /// The length of this collection, or an index into it.
    Length(Node<'a>),
    /// An expression of this type, unless the file redefines the standard name.
    Standard(&'a str, TypeKind<'a>),
    Known(TypeKind<'a>),
}

/// The type that arithmetic on integers produces.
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
    /// The symbol for integer division.
    pub division: &'static str,
    /// Operators that always work on integers, because they cannot be overloaded.
    pub integer_operators: &'static [&'static str],
    /// Whether a negative value may be shifted to the left.
    pub shifts_signed: bool,
    /// Whether reading a member may fail on a null value.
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

/// What type inference needs to know about a language. Every default is safe, and only loses proofs.
pub trait TypeRules: Sync {
    fn semantics(&self) -> Semantics {
        Semantics::USUAL
    }

    /// The highest certainty that a proof about this node can have.
    fn max_certainty(&self, _node: Node) -> Certainty {
        Certainty::Declared
    }

    /// Records the names that this node binds. A binding that is missed could be confused with another of the
    /// same name.
    fn declare<'a>(&self, _node: Node<'a>, _names: &mut NameTable<'a>) {}

    /// The built-in type with this name.
    fn builtin(&self, _name: &str) -> Option<TypeKind<'static>> {
        None
    }

    /// The type that is written at a node.
    fn resolve_type<'a>(&self, _type_node: Node<'a>, _resolver: &TypeResolver<'a>) -> Option<Type<'a>> {
        None
    }

    /// Classifies an expression. Parentheses, integers and binary operators are already known from the tables.
    fn expression_kind<'a>(&self, _node: Node<'a>) -> Option<ExpressionKind<'a>> {
        None
    }
}

/// The rules for a language without type inference.
pub struct Untyped;

impl TypeRules for Untyped {}
