//! Says why a relation could not be judged: with a message for people, and a kind by which triage groups it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct InconclusiveReason {
    pub kind: InconclusiveKind,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InconclusiveKind {
    /// A page does not look as the relation expects.
    #[default]
    Page,
    Server,
    /// The browser, the settings, or a command such as `reset` is at fault.
    Harness,
    Unstable,
    Vacuous,
}

impl InconclusiveKind {
    pub(crate) fn because(self, cause: impl Into<String>) -> InconclusiveReason {
        InconclusiveReason { kind: self, cause: cause.into() }
    }
}
