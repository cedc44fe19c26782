//! The exit codes, which programs rely on.

use falsum_core::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// What was checked falls short: a score, a relation, a new test, a budget, or a verdict in an audit.
    Failed = 1,
    Usage = 2,
    CannotJudge = 3,
    TimeLimit = 4,
    Interrupted = 130,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Usage(_) => Self::Usage,
            Error::Stopped => Self::Interrupted,
            Error::CannotJudge(_)
            | Error::ToolMissing { .. }
            | Error::BuildFails { .. }
            | Error::TestsFail { .. }
            | Error::LoadsOriginal(_)
            | Error::Edited(_)
            | Error::NeedsCopy(_)
            | Error::NeedsBuild
            | Error::NoTests
            | Error::Io(_)
            | Error::Store(_) => Self::CannotJudge,
        }
    }
}
