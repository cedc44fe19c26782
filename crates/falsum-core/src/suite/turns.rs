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
    /// As [`Suite::in_turn`], for many tests of a group. All workers run those, and would always wait for each other.
    pub(crate) fn in_order<T>(&self, batch: &Batch, alone: bool, work: impl FnOnce() -> T) -> T {
        if alone || self.uses_network {
            return self.in_turn(batch, alone, work);
        }
        let _shared = self.turns.outside.read();
        work()
    }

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{COMMAND, batch_of, measured_suite};
    use crate::runner::Isolation;

    /// While a batch of `a`, which is contained, or of `b` or `c` runs: whether another batch could start alone or beside it, and
    /// which tests would have to wait.
    fn while_running(isolation: Isolation, tests: &str, alone: bool) -> (bool, bool, Vec<bool>) {
        let mut suite = measured_suite(isolation, &[&[("a", 1), ("b", 1), ("c", 1)]]);
        (suite.tests[1].contained, suite.tests[2].contained) = (false, false);
        let Turns { outside, running } = &suite.turns;
        suite.in_turn(&batch_of(&suite, tests), alone, || {
            (
                !outside.is_locked(),
                !outside.is_locked_exclusive(),
                running.iter().map(Mutex::is_locked).collect(),
            )
        })
    }

    #[test]
    fn contained_tests_keep_nobody_waiting() {
        assert_eq!(while_running(Isolation::SharedProcess, "a", true), (true, true, vec![false; 3]));
    }

    #[test]
    fn any_other_test_never_runs_twice_at_once_unless_it_is_a_whole_command() {
        assert_eq!(
            while_running(Isolation::SharedProcess, "a b", false),
            (false, true, vec![false, true, false])
        );
        assert_eq!(while_running(COMMAND, "b", false), (false, true, vec![false; 3]));
    }

    #[test]
    fn a_test_that_runs_alone_keeps_all_others_that_are_not_contained_waiting() {
        assert_eq!(while_running(Isolation::SharedProcess, "b", true), (false, false, vec![false; 3]));
    }
}
