//! Why the engine could not finish, sorted by whose move is next.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The flags or the configuration are wrong.
    #[error("{0}")]
    Usage(String),
    /// The suite fails unmutated, or a tool is missing.
    #[error("{0}")]
    CannotJudge(String),
    #[error(
        "no test ran, so no mutant can be judged. Write a test, or check any filter after `--` and any --skip-test."
    )]
    NoTests,
    #[error(
        "{} changed while builds or tests were using it, so no verdict is kept. Run the same command again.",
        .0.display()
    )]
    Edited(std::path::PathBuf),
    /// `State::confined` answers this by starting again.
    #[error("a view of the project will not do, because {0}")]
    NeedsCopy(String),
    /// An interrupt or the time limit. Verdicts so far are stored.
    #[error("stopped before the end; the same command goes on from here")]
    Stopped,
    #[error("{0}\nVerdicts so far are stored; once this is mended, the same command goes on from here.")]
    Io(#[from] std::io::Error),
    #[error(
        "the store in .falsum cannot be used: {0}\nIf the disk is full, make room and run the same command. \
         If the store is damaged, `falsum clean` drops it."
    )]
    Store(#[from] rusqlite::Error),
}

impl From<falsum_relations::Error> for Error {
    fn from(error: falsum_relations::Error) -> Self {
        match error {
            falsum_relations::Error::Usage(cause) => Self::Usage(cause),
            falsum_relations::Error::Stopped => Self::Stopped,
            other => Self::CannotJudge(other.to_string()),
        }
    }
}
