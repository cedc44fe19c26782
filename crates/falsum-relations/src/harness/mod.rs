//! The harness executes runs: it controls the app and the browser, and keeps secrets out of what it records.
//!
//! This is the only module that talks to the browser.

mod app;
mod browser;
mod executor;
mod hooks;
mod install;
mod read_target;
mod secrets;
mod trace;

pub use app::App;
pub use browser::Browser;
pub use executor::Executor;
pub use hooks::{AppEvent, AppHooks, ShortTimeouts};
pub use read_target::ReadTarget;
pub use secrets::Secrets;

use std::path::PathBuf;

use falsum_sandbox::Stop;

use crate::inconclusive::InconclusiveReason;
use crate::{RelationSuite, Settings};

/// Everything that the workers share while they execute runs.
pub struct Harness<'a> {
    pub settings: &'a Settings,
    pub suite: &'a RelationSuite,
    pub browser: Browser,
    pub secrets: Secrets,
    pub stop: &'a Stop,
    pub hooks: Option<&'a dyn AppHooks>,
}

impl Harness<'_> {
    pub fn notify(&self, event: AppEvent) -> std::io::Result<()> {
        self.hooks.map_or(Ok(()), |hooks| hooks.on_event(event))
    }

    fn short_timeouts(&self) -> Option<ShortTimeouts> {
        self.hooks?.short_timeouts()
    }
}

/// Why a run could not be finished.
#[derive(Debug)]
pub enum RunError {
    /// Only this run has failed, and the next may succeed.
    Failed(InconclusiveReason),
    Fatal(crate::Error),
}

impl<E: Into<crate::Error>> From<E> for RunError {
    fn from(error: E) -> Self {
        Self::Fatal(error.into())
    }
}

fn tail(output: &str) -> String {
    falsum_sandbox::last_lines(output, 20)
}

/// Where the screenshots and traces of a run are written.
#[derive(Clone, Debug, Default)]
pub struct EvidenceFiles {
    pub folder: PathBuf,
    /// The start of each file's name.
    pub prefix: String,
}
