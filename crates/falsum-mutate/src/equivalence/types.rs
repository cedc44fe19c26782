//! What the prover knows of a value, and how firmly.

use crate::Ground;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape<'a> {
    Unknown,
    /// A whole number as it is written, which takes its type from its place.
    Literal,
    Unsigned,
    /// Of a signed type, but never below zero, as a length is.
    Count,
    Signed,
    /// An integer that may be of either kind.
    Whole,
    Text,
    Sequence(Box<Type<'a>>),
    /// With the type of its values.
    Map(Box<Type<'a>>),
    /// A type of the user's, whose members the file may declare.
    Named(&'a str),
    /// A float, or anything else that is known to be none of the above.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type<'a> {
    pub shape: Shape<'a>,
    pub ground: Ground,
}

impl Shape<'_> {
    pub fn sequence() -> Self {
        Self::Sequence(Box::new(Self::Unknown.into()))
    }

    pub fn map() -> Self {
        Self::Map(Box::new(Self::Unknown.into()))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Literal | Self::Unsigned | Self::Count | Self::Signed | Self::Whole)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Text | Self::Sequence(_) | Self::Map(_))
    }
}

impl<'a> From<Shape<'a>> for Type<'a> {
    fn from(shape: Shape<'a>) -> Self {
        Self { shape, ground: Ground::Enforced }
    }
}

impl Type<'_> {
    pub fn at_most(self, ground: Ground) -> Self {
        Self { ground: self.ground.min(ground), ..self }
    }

    /// What holds for a value that is of one type or the other.
    pub fn or(self, other: Self) -> Self {
        let is_signed = |shape: &Shape| matches!(shape, Shape::Count | Shape::Signed);
        let shape = match (self.shape, other.shape) {
            (one, another) if one == another => one,
            (one, another) if is_signed(&one) && is_signed(&another) => Shape::Signed,
            (Shape::Unknown, _) | (_, Shape::Unknown) => Shape::Unknown,
            _ => Shape::Other,
        };
        Self { shape, ground: self.ground.min(other.ground) }
    }
}
