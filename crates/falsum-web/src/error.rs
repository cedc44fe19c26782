//! The errors of admission, which may come from the engine or from running relations.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A relation, the settings or the flags are wrong.
    #[error("{0}")]
    Usage(String),
    /// A tool is missing, or the app does not build or start.
    #[error("{0}")]
    CannotJudge(String),
    #[error(transparent)]
    Other(falsum_core::Error),
}

impl From<falsum_core::Error> for Error {
    fn from(error: falsum_core::Error) -> Self {
        match error {
            falsum_core::Error::Usage(cause) => Self::Usage(cause),
            error if error.is_about_project() => Self::CannotJudge(error.to_string()),
            other => Self::Other(other),
        }
    }
}

impl From<falsum_relations::Error> for Error {
    fn from(error: falsum_relations::Error) -> Self {
        match error {
            falsum_relations::Error::Usage(cause) => Self::Usage(cause),
            falsum_relations::Error::Stopped => Self::Other(falsum_core::Error::Stopped),
            other => Self::CannotJudge(other.to_string()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<Error> for falsum_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(cause) => Self::Usage(cause),
            Error::CannotJudge(cause) => Self::CannotJudge(cause),
            Error::Other(other) => other,
        }
    }
}
