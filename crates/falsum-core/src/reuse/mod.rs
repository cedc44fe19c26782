//! Reusing work after an edit. A verdict still holds if its tests, with the mutant on, entered no function that changed.

mod dependencies;
mod outlines;
#[cfg(test)]
mod tests;
pub(crate) mod unaffected;
mod verdicts;

pub use self::dependencies::{BodyId, Dependencies};
pub use self::outlines::{Outlines, ProjectFiles, Revision};
pub(crate) use self::verdicts::Reuse;
