//! Keeping tests that use files, ports or processes from running at the same time as each other.

use parking_lot::{Mutex, RwLock};

use super::{Batch, Suite};

#[derive(Default)]
pub(crate) struct Turns {
    /// Shared by all tests that are not contained, and held alone by one that must run alone.
    outside: RwLock<()>,
    /// One for each test.
    running: Vec<Mutex<()>>,
}

impl Turns {
    pub fn new(tests: usize) -> Self {
        Self { outside: RwLock::default(), running: (0..tests).map(|_| Mutex::default()).collect() }
    }
}

impl Suite {
    /// Does `work` when the batch may run. A test that is not contained never runs twice at once, and with `alone`
    /// no other such test runs at all.
    pub(crate) fn in_turn<T>(&self, batch: &Batch, alone: bool, work: impl FnOnce() -> T) -> T {
        if self.is_contained(batch) {
            work()
        } else if alone {
            let _all = self.turns.outside.write();
            work()
        } else {
            let _shared = self.turns.outside.read();
            // A whole command is all that there is to run, so its copies must run side by side.
            let must_wait =
                |test: &&usize| !self.tests[**test].contained && !self.isolation().is_whole_command();
            let _own: Vec<_> =
                batch.tests.iter().filter(must_wait).map(|test| self.turns.running[*test].lock()).collect();
            work()
        }
    }
}
