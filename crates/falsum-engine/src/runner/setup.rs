//! What every runner starts from: the user's wishes, and ways to ask a tool and to run a build step.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use falsum_sandbox::{Finished, Launch, Mirror};

use super::{excerpt, quote, shell};
use crate::worker::Worker;
use crate::{Error, Result};

/// What the user asked of a runner.
#[derive(Debug)]
pub struct Setup {
    /// The unit's folder in the user's own tree.
    pub original: PathBuf,
    /// Where its manifests are read.
    pub content: PathBuf,
    pub args: Vec<String>,
    pub build: Option<String>,
    pub isolated: bool,
    /// The code is built to run as a server, with no tests, and its mutants are switched while it runs.
    pub serves: bool,
}

impl Setup {
    pub fn identity(&self) -> String {
        format!("{:?} {:?} {}", self.args, self.build, self.isolated)
    }

    pub fn quoted_args(&self) -> String {
        self.args.iter().map(|word| format!(" {}", quote(word))).collect()
    }

    /// Runs `--build-cmd`, and gives its end if it fails.
    pub fn run_build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<Option<Finished>> {
        self.build.as_ref().map_or(Ok(None), |line| failure(worker, shell(line, mirror), limit))
    }
}

pub fn failure(worker: &mut Worker, mut launch: Launch, limit: Option<Duration>) -> Result<Option<Finished>> {
    launch.limits.time = limit;
    Ok(Some(worker.run(launch)?).filter(|finished| !finished.succeeded()))
}

pub fn does_not_build(finished: &Finished) -> Error {
    unbuilt(&excerpt(&finished.output))
}

pub fn unbuilt(cause: &str) -> Error {
    Error::CannotJudge(format!("the project does not build before any mutation:\n\n{cause}"))
}

/// What a tool prints, or why it printed nothing.
pub fn ask_tool(
    program: impl AsRef<Path>,
    args: &[&str],
    folder: &Path,
) -> std::result::Result<String, String> {
    let done = Command::new(program.as_ref())
        .args(args)
        .current_dir(folder)
        .output()
        .map_err(|error| error.to_string())?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if done.status.success() { Ok(text(&done.stdout)) } else { Err(text(&done.stderr)) }
}
