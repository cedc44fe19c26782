//! The types that inference can tell apart. Each comes with how certain it is.

use crate::Certainty;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeKind<'a> {
    Unknown,
    /// An integer literal, which takes its type from its context.
    Literal,
    Unsigned,
    /// A value of a signed type that is never negative, such as a length.
    NonNegative,
    Signed,
    /// An integer that may be signed or unsigned.
    AnyInteger,
    Text,
    Sequence(Box<Type<'a>>),
    /// A map, with the type of its values.
    Map(Box<Type<'a>>),
    /// A user-defined type, whose members the file may declare.
    Named(&'a str),
    /// A float, or anything else that is known to be none of the above.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub certainty: Certainty,
}

impl TypeKind<'_> {
    pub fn sequence() -> Self {
        Self::Sequence(Box::new(Self::Unknown.into()))
    }

    pub fn map() -> Self {
        Self::Map(Box::new(Self::Unknown.into()))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Literal | Self::Unsigned | Self::NonNegative | Self::Signed | Self::AnyInteger)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Self::Text | Self::Sequence(_) | Self::Map(_))
    }
}

impl<'a> From<TypeKind<'a>> for Type<'a> {
    fn from(kind: TypeKind<'a>) -> Self {
        Self { kind, certainty: Certainty::Enforced }
    }
}

impl Type<'_> {
    pub fn at_most(self, certainty: Certainty) -> Self {
        Self { certainty: self.certainty.min(certainty), ..self }
    }

    /// The type of a value that has either this type or the other.
    pub fn or(self, other: Self) -> Self {
        let is_signed = |kind: &TypeKind| matches!(kind, TypeKind::NonNegative | TypeKind::Signed);
        let kind = match (self.kind, other.kind) {
            (one, another) if one == another => one,
            (one, another) if is_signed(&one) && is_signed(&another) => TypeKind::Signed,
            (TypeKind::Unknown, _) | (_, TypeKind::Unknown) => TypeKind::Unknown,
            _ => TypeKind::Other,
        };
        Self { kind, certainty: self.certainty.min(other.certainty) }
    }
}
