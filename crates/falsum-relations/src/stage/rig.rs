//! The seam through which a caller runs the app from an altered copy, and follows each step.

use std::io;
use std::time::Duration;

use falsum_sandbox::Launch;

use crate::compare::Role;

pub trait Rig: Sync {
    /// Leads one of the app's commands to the copy.
    fn place(&self, launch: Launch) -> Launch;

    /// Runs in each page before its own scripts. It is a function, and gets one that reports a list of marks.
    fn page_script(&self) -> Option<String>;

    /// Present while the app may well be broken, and is not worth the usual waits.
    fn haste(&self) -> Option<Haste>;

    fn notice(&self, moment: Moment) -> io::Result<()>;
}

#[derive(Clone, Copy)]
pub struct Haste {
    pub step: Duration,
    pub start: Duration,
}

pub enum Moment<'a> {
    Starting,
    Started,
    /// The run with this index begins. The app is up, and its state is put back.
    Running(usize),
    /// A step is done. `look` has its role if it was a reading.
    Stepped {
        marks: &'a [u32],
        look: Option<Role>,
    },
    Idle,
}
