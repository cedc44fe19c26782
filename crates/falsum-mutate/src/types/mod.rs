//! A small type inference that reads one file at a time. The proofs of equivalence use it.
//!
//! Each language describes its declarations and expressions by implementing [`TypeRules`]. From that, a [`TypeResolver`]
//! works out the type of an expression, and how certain that type is.

mod kinds;
mod names;
mod resolver;
mod rules;

pub use kinds::{Type, TypeKind};
pub use names::{NameTable, TypeSource};
pub use resolver::TypeResolver;
pub use rules::{Arithmetic, ExpressionKind, Semantics, TypeRules, Untyped};
