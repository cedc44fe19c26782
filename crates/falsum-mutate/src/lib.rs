//! Languages, mutation operators and switch placement: text in, text out.

mod generate;
mod language;
mod mutant;
mod operator;
mod operators;
pub mod rust;
mod suppress;
mod syntax;
mod text;

pub use generate::{MAX_DEPTH, MAX_SOURCE_BYTES, Mutation, Refusal, mutate};
pub use language::{Language, language_named, language_of};
pub use mutant::{Mutant, MutantId};
pub use operator::{Operator, Severity};
pub use text::{Lines, Position, Span};
