//! Lets a caller run the app from an altered copy, and follow each step. Admission uses this to switch mutants on.

use std::io;
use std::time::Duration;

use falsum_sandbox::Launch;

use crate::compare::Role;

pub trait AppHooks: Sync {
    /// Changes one of the app's commands so that it runs in the copy.
    fn wrap_launch(&self, launch: Launch) -> Launch;

    /// A JavaScript function that runs in each page before its own scripts. Its argument is a function that reports the
    /// ids of the probes that have run.
    fn page_script(&self) -> Option<String>;

    /// Returns shorter timeouts while the app may well be broken, and is not worth the usual waits.
    fn short_timeouts(&self) -> Option<ShortTimeouts>;

    fn on_event(&self, event: AppEvent) -> io::Result<()>;
}

#[derive(Clone, Copy)]
pub struct ShortTimeouts {
    pub step: Duration,
    pub start: Duration,
}

pub enum AppEvent<'a> {
    Starting,
    Started,
    /// The run with this index is about to begin. The app is up, and has been reset if that was needed.
    RunStarting(usize),
    /// A step is done. `role` is set if the step was a reading.
    StepDone {
        hits: &'a [u32],
        role: Option<Role>,
    },
    Idle,
}
