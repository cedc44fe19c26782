//! Where runs are performed: the browser, the app, and what must not leak from either.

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

/// What all workers share.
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
    /// This run is lost, and the next may fare better.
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

/// The files of a run that was recorded.
#[derive(Clone, Debug, Default)]
pub struct EvidenceFiles {
    pub folder: PathBuf,
    /// Starts the name of each file.
    pub prefix: String,
}
