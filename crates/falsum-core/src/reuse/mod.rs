//! Reusing work after an edit. A verdict still holds if its tests, with the mutant on, entered no function that changed,
//! and if the test code that has run up to its killer is the same.

mod dependencies;
mod outlines;
mod settled;
mod test_code;
mod test_digests;
#[cfg(test)]
mod tests;
pub(crate) mod unaffected;
pub mod unviable;
mod verdicts;

pub use self::dependencies::{BodyId, Dependencies};
pub use self::outlines::{Outlines, ProjectFiles, Revision};
pub(crate) use self::settled::SettledBefore;
pub(crate) use self::verdicts::{Earlier, Reuse};

fn short_digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..24].to_owned()
}
