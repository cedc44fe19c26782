//! What the engine tells its caller while it works.

use crate::Verdict;

#[derive(Clone, Debug)]
pub enum Event {
    /// A step of unknown length has begun.
    Step(String),
    /// This many mutants are about to be tried.
    Judging {
        count: usize,
        how: &'static str,
    },
    Judged(Verdict),
    /// Something that the user may want to know.
    Note(String),
    /// Something that the user may want to mend.
    Warning(String),
}

pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

impl Event {
    pub(crate) fn building(switching: bool) -> Self {
        Self::Step(if switching { "Building all mutants at once" } else { "Building" }.to_owned())
    }
}
