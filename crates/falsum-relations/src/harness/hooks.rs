//! The seam through which a caller runs the app from an altered copy, and follows each step.

use std::io;
use std::time::Duration;

use falsum_sandbox::Launch;

use crate::compare::Role;

pub trait AppHooks: Sync {
    /// Leads one of the app's commands to the copy.
    fn wrap_launch(&self, launch: Launch) -> Launch;

    /// Runs in each page before its own scripts. It is a function, and gets one that reports a list of marks.
    fn page_script(&self) -> Option<String>;

    /// Present while the app may well be broken, and is not worth the usual waits.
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
    /// The run with this index begins. The app is up, and its state is put back.
    RunStarting(usize),
    /// A step is done. `read_point` has its role if it was a reading.
    StepDone {
        hits: &'a [u32],
        role: Option<Role>,
    },
    Idle,
}
