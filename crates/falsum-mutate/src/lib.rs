//! Languages, mutation operators and switch placement: text in, text out.

mod bounds;
mod c;
mod descent;
mod diff;
mod equivalence;
pub mod evidence;
mod generate;
pub mod go;
#[cfg(test)]
mod growth;
mod java;
mod language;
mod mutant;
mod operator;
mod operators;
pub mod outline;
pub mod python;
pub mod rust;
pub mod script;
pub mod solidity;
mod suppress;
mod syntax;
mod text;
mod ton;
mod weave;

pub use diff::Diff;
pub use generate::{MAX_SOURCE_BYTES, Mutation, Refusal, mutate};
pub use language::{LANGUAGES, Language, language_of};
pub use mutant::{Equivalence, Ground, Mutant, MutantId};
pub use operator::{Operator, Severity};
pub use text::{Lines, Position, Span};
pub use weave::{Entries, Site, Woven};
