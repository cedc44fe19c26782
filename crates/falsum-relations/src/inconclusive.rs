//! What has kept a run from being judged: the words for a person, and a kind for triage.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct InconclusiveReason {
    pub kind: InconclusiveKind,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InconclusiveKind {
    /// A page is not as the relation has it.
    #[default]
    Page,
    Server,
    /// The browser, the settings or the commands around the app.
    Harness,
    Unstable,
    Vacuous,
}

impl InconclusiveKind {
    pub(crate) fn because(self, cause: impl Into<String>) -> InconclusiveReason {
        InconclusiveReason { kind: self, cause: cause.into() }
    }
}
