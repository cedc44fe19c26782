//! Finds the mutants in a source file, and rewrites the file so that each mutant is behind a run-time switch.
//!
//! The crate takes text and returns text. It reads no files and starts no processes.
//!
//! ```
//! use falsum_mutate::{language_of, mutate};
//!
//! let source = "def is_adult(age):\n    return age >= 18\n";
//! let python = language_of("age.py".as_ref()).unwrap();
//! let mutants = mutate(python, "age.py", source).unwrap().mutants;
//! assert!(mutants.iter().any(|mutant| mutant.replacement == "age > 18"));
//! ```
//!
//! A module may only use those that come before it in this table.
//!
//! | Modules | Purpose |
//! |---|---|
//! | `text`, `limits`, `catalogue`, `mutant`, `diff` | Spans, size limits, operator names, and mutants as data |
//! | `syntax`, `tables`, `parser`, `literals` | Syntax trees, and the tables that describe a language's nodes |
//! | `edit`, `types`, `language` | The [`Language`] trait, and the edits and type rules that its methods return |
//! | `operators`, `equivalence`, `suppressions`, `generate` | Making the mutants of a file: [`mutate`] |
//! | `outline`, `tokens`, `comments`, `describe`, `encoding` | Other questions about a file, such as what an edit changed |
//! | `switching` | The part of mutant schemata that languages share |
//! | `languages`, `scaling_tests` | One folder for each language, the list of them, and tests over all of them |

mod catalogue;
pub mod comments;
pub mod describe;
mod diff;
mod edit;
mod encoding;
mod equivalence;
mod generate;
mod language;
mod languages;
mod limits;
mod literals;
mod mutant;
mod operators;
pub mod outline;
mod parser;
#[cfg(test)]
mod scaling_tests;
mod suppressions;
mod switching;
mod syntax;
mod tables;
mod text;
pub mod tokens;
mod types;

pub use catalogue::{Operator, Severity};
pub use diff::Diff;
pub use encoding::{declaring_utf8, decode};
pub use generate::{FileMutants, MAX_SOURCE_BYTES, MutateError, mutate};
pub use language::Language;
pub use languages::{LANGUAGES, go, javascript, language_of, python, rust, solidity};
pub use mutant::{Certainty, Equivalence, Mutant, MutantId};
pub use switching::{EntrySites, Probes, Site, SwitchedFile};
pub use text::{Lines, Position, Span};
