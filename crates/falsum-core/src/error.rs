//! The reasons why a command cannot finish. The command line maps each to an exit code.

use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The flags or the configuration are wrong.
    #[error("{0}")]
    Usage(String),
    #[error("cannot start {tool} ({cause}); {advice}")]
    ToolMissing { tool: String, cause: String, advice: &'static str },
    #[error("the project does not build before any mutation:\n\n{output}")]
    BuildFails { output: String },
    /// The tests do not pass with no mutant.
    #[error("{problem}:\n\n{output}{}", .advice.iter().map(|text| format!("\n\n{text}")).collect::<String>())]
    TestsFail { problem: String, output: String, advice: Vec<String> },
    #[error(
        "no test ran, so no mutant can be judged. Write a test, or check any filter after `--` and any --skip-test."
    )]
    NoTests,
    #[error(
        "the tests load {} from the original tree, where no mutant is.\n\
         Something names it by an absolute path, or links to it from outside the project; make that path relative.",
        .0.display()
    )]
    LoadsOriginal(PathBuf),
    /// Anything else about the project or the machine that the user must fix first.
    #[error("{0}")]
    CannotJudge(String),
    #[error(
        "{} changed while builds or tests were using it, so no verdict is kept. Run the same command again.",
        .0.display()
    )]
    Edited(PathBuf),
    /// The engine answers this by starting again in a copy.
    #[error("a view of the project will not do, because {0}")]
    NeedsCopy(String),
    /// The engine answers this by having the runner prepare again, with no build left out on trust.
    #[error("the tests may need a build that was left out")]
    NeedsBuild,
    /// An interrupt or the time limit. The verdicts so far are stored.
    #[error("stopped before the end; the same command goes on from here")]
    Stopped,
    #[error("{0}\nVerdicts so far are stored; once this is fixed, the same command goes on from here.")]
    Io(#[from] std::io::Error),
    #[error(
        "the store in .falsum cannot be used: {0}\nIf the disk is full, make room and run the same command. \
         If the store is damaged, `falsum clean` drops it."
    )]
    Store(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Whether the project's own tools, build or tests are at fault. The message may then quote their output.
    pub fn is_about_project(&self) -> bool {
        matches!(
            self,
            Self::ToolMissing { .. }
                | Self::BuildFails { .. }
                | Self::TestsFail { .. }
                | Self::LoadsOriginal(_)
                | Self::CannotJudge(_)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_build_is_about_the_project_and_a_wrong_flag_is_not() {
        assert!(Error::BuildFails { output: String::new() }.is_about_project());
        assert!(!Error::Usage(String::new()).is_about_project());
    }
}
