//! Which other tests run together with a test, because they may share its state and cost little.

use std::collections::HashMap;
use std::time::Duration;

use super::{Batch, Suite, Test, TestHealth};

/// A whole group is worth running for one mutant if it takes less than this.
const CHEAP_GROUP: Duration = Duration::from_millis(250);
/// In a file that takes longer, the tests under this still run together.
const QUICK_TEST: Duration = Duration::from_millis(25);
/// What the tests before a killer may take, to check a kill that is in doubt.
const LONGEST_CHECK: Duration = Duration::from_secs(2);

/// The tests of a file, or its quick ones, that are cheap to run together.
pub(crate) struct CheapFile {
    tests: Vec<usize>,
    /// How many of them come before the first slow test.
    unbroken: usize,
}

impl Suite {
    pub fn is_cheap(&self, group: usize) -> bool {
        !self.groups[group].process_per_test && self.groups[group].cost.time < CHEAP_GROUP
    }

    /// Works out each group's overhead and each file's cheap tests, once all costs are known.
    pub(crate) fn find_cheap_files(&mut self) {
        for group in self.groups.iter_mut().filter(|group| !group.process_per_test) {
            let times = group.tests.iter().map(|test| self.tests[*test].cost.time);
            group.overhead = times.clone().min().unwrap_or_default();
            // The usual start is slower than the quickest, and that adds up over a file.
            let starts = times.sum::<Duration>().saturating_sub(group.cost.time);
            let start = starts.checked_div(group.tests.len() as u32).unwrap_or_default().max(group.overhead);
            let mut files: HashMap<usize, Vec<usize>> = HashMap::new();
            group.tests.iter().for_each(|test| files.entry(self.tests[*test].file).or_default().push(*test));
            let time = |test: &usize| self.tests[*test].cost.time.saturating_sub(start);
            let is_cheap = |tests: &[usize]| tests.iter().map(time).sum::<Duration>() < CHEAP_GROUP;
            let is_quick = |test: &usize| time(test) < QUICK_TEST;
            for (file, mut tests) in files {
                let mut unbroken = tests.len();
                if !is_cheap(&tests) {
                    unbroken = tests.iter().copied().take_while(is_quick).count();
                    tests.retain(is_quick);
                }
                if is_cheap(&tests) {
                    self.cheap_files.insert(file, CheapFile { tests, unbroken });
                }
            }
        }
    }

    /// The tests that may share state with this one, as far as it is cheap to run them with it.
    fn cheap_neighbours(&self, test: usize) -> &[usize] {
        let Test { group, file, .. } = &self.tests[test];
        if self.is_cheap(*group) {
            &self.groups[*group].tests
        } else {
            self.cheap_files.get(file).map_or(&[], |cheap| &cheap.tests)
        }
    }

    /// A test's cheap neighbours up to the first test that is left out, which might undo what they leave behind.
    pub(crate) fn neighbours(&self, test: usize) -> &[usize] {
        let (Test { group, file, .. }, all) = (&self.tests[test], self.cheap_neighbours(test));
        let cheap = self.cheap_files.get(file).filter(|_| !self.is_cheap(*group));
        cheap.map_or(all, |cheap| &all[..cheap.unbroken])
    }

    /// A killer after the tests that precede it. Slow ones are included only if the kill is in doubt: for the first kill
    /// of a slow test, and for every kill of a test that was seen to be sensitive to order.
    pub(crate) fn with_preceding(&self, killer: usize, health: TestHealth) -> Batch {
        let (Test { group, file, .. }, neighbours) = (&self.tests[killer], self.cheap_neighbours(killer));
        let up_to_killer = |tests: &[usize]| Batch {
            group: *group,
            tests: tests.iter().copied().filter(|test| *test < killer).chain([killer]).collect(),
        };
        let cheap = up_to_killer(neighbours);
        let is_in_doubt =
            health.is_order_sensitive || (health.confirmed_kills == 0 && !neighbours.contains(&killer));
        if self.is_cheap(*group) || self.groups[*group].process_per_test || !is_in_doubt {
            return cheap;
        }
        let mut all = up_to_killer(&self.groups[*group].tests);
        all.tests.retain(|test| self.tests[*test].file == *file);
        if health.is_order_sensitive || self.cost(&all).time < LONGEST_CHECK { all } else { cheap }
    }
}
