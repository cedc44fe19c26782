//! Defines the errors that end a whole command. A problem that affects only one relation is an `InconclusiveReason`.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A relation, the settings or the flags are wrong.
    #[error("{0}")]
    Usage(String),
    /// A tool is missing, or the app does not start.
    #[error("{0}")]
    CannotJudge(String),
    #[error("stopped before the end")]
    Stopped,
    #[error("{0}")]
    Io(#[from] std::io::Error),
}
