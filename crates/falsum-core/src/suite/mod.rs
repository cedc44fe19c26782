//! The test suite as the baseline found it: its groups and tests, what each costs, and what each reaches.

mod cost;
mod health;
#[cfg(test)]
mod tests;
mod turns;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use falsum_mutate::Site;

pub use self::cost::Cost;
pub use self::health::{Health, HealthReport, TestHealth};
pub(crate) use self::turns::Turns;
use crate::TestId;
use crate::runner::{BuildDepth, Capabilities, Isolation};

const STARTS_TO_SPARE: u32 = 4;

/// Tests and groups are named by their indexes here.
#[derive(Default)]
pub struct Suite {
    pub groups: Vec<GroupProfile>,
    pub tests: Vec<Test>,
    pub capabilities: Capabilities,
    /// For each site, the tests that reach it.
    pub reach: Vec<Vec<u32>>,
    /// The sites that some groups must run whole for, with those groups. The order of tests decides which reach them.
    pub group_reach: HashMap<Site, Vec<usize>>,
    /// The sites in code that a warm process does not load again. Their mutants need a new process.
    pub static_sites: HashSet<Site>,
    /// The sites that are reached before any test is chosen.
    pub load_sites: HashSet<Site>,
    /// The sites that the project's own command reaches, and no test here does.
    pub missed_sites: HashSet<Site>,
    /// That command fails on switched code, so there may be more such sites.
    pub may_miss_sites: bool,
    /// A digest of which tests there are, and which of them pass under the project's own command.
    pub outcomes: String,
    /// Some test uses a server or a port that it may share with other workers.
    pub uses_network: bool,
    pub(crate) turns: Turns,
}

#[derive(Default)]
pub struct GroupProfile {
    pub key: String,
    pub depth: BuildDepth,
    pub tests: Vec<usize>,
    pub cost: Cost,
    /// Its tests pass only with a process each.
    pub process_per_test: bool,
    /// Its tests do not pass in a warm process.
    pub needs_new_process: bool,
    /// Its runner can try mutants where a test stands in a run of the others.
    pub takes_trials: bool,
    /// It reaches no mutant that is to be judged, so its tests were not run alone.
    pub is_idle: bool,
    /// The sites that it reaches as a whole in a reused process, if it passes there.
    pub reach: Option<Vec<Site>>,
    /// What a run takes besides its tests, as the quickest of them shows.
    pub overhead: Duration,
    /// The time of its slowest recorded test. Any other may take as much longer alone, if it must do that one's set-up.
    pub shared_time: Duration,
    /// The steps that it takes to load.
    pub load_steps: u64,
    /// What it took to start a process and list the tests.
    pub load_time: Duration,
}

#[derive(Default)]
pub struct Test {
    pub id: TestId,
    pub name: String,
    pub group: usize,
    pub cost: Cost,
    /// Its share of the time that its group takes as a whole.
    pub time_in_order: Duration,
    /// It was shown to write no file, open no socket and start no process.
    pub contained: bool,
    /// It is contained, and was seen to leave nothing in its process either. So it can hide no mutant from a later test.
    pub is_inert: bool,
    /// It passes only after others in its group, or was never run without them.
    pub dependent: bool,
    /// Its cost and its reach come from a run among other tests, so it may yet prove dependent.
    pub is_recorded: bool,
    /// Of all test code that has run in its process by the time it ends. It is empty if that is not known.
    pub digest: String,
    /// Its definition has changed since the last run.
    pub is_edited: bool,
}

/// Some tests of one group, which run in one process and in suite order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub group: usize,
    pub tests: Vec<usize>,
}

impl Batch {
    pub fn includes(&self, other: &Self) -> bool {
        other.tests.iter().all(|test| self.tests.binary_search(test).is_ok())
    }
}

impl Suite {
    pub fn isolation(&self) -> Isolation {
        self.capabilities.isolation
    }

    pub fn alone(&self, test: usize) -> Batch {
        Batch { group: self.tests[test].group, tests: vec![test] }
    }

    pub fn whole(&self, group: usize) -> Batch {
        Batch { group, tests: self.groups[group].tests.clone() }
    }

    /// A test after all that precede it in its process.
    pub fn up_to(&self, test: usize) -> Batch {
        let mut batch = self.whole(self.tests[test].group);
        let is_alone = self.groups[batch.group].process_per_test;
        batch.tests.retain(|other| *other == test || (*other < test && !is_alone));
        batch
    }

    /// How much time of other tests is worth running to spare a start or two.
    pub(crate) fn spare_time(&self, group: usize) -> Duration {
        STARTS_TO_SPARE * self.groups[group].overhead
    }

    /// Works out each group's overhead, once all costs are known.
    pub(crate) fn find_overheads(&mut self) {
        for group in self.groups.iter_mut().filter(|group| !group.process_per_test) {
            group.overhead =
                group.tests.iter().map(|test| self.tests[*test].cost.time).min().unwrap_or_default();
            let recorded = group.tests.iter().map(|test| &self.tests[*test]).filter(|test| test.is_recorded);
            group.shared_time =
                recorded.map(|test| test.cost.time - group.overhead).max().unwrap_or_default();
            // Alone, each test repeats the set-up that it would share with others.
            let own = |test: &Test| test.cost.time - group.overhead;
            let sum: Duration = group.tests.iter().map(|test| own(&self.tests[*test])).sum();
            let scale = group.cost.time.div_duration_f64(sum).min(1.0);
            for test in &group.tests {
                self.tests[*test].time_in_order = own(&self.tests[*test]).mul_f64(scale);
            }
        }
    }

    /// The batches that run a group as the project itself would.
    pub(crate) fn as_written(&self, group: usize) -> Vec<Batch> {
        let profile = &self.groups[group];
        if profile.process_per_test {
            profile.tests.iter().map(|test| self.alone(*test)).collect()
        } else {
            vec![self.whole(group)]
        }
    }

    /// The batches that run some tests of all groups as the project itself would.
    pub fn chosen(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<Batch> {
        let mut batches: Vec<Batch> =
            (0..self.groups.len()).flat_map(|group| self.as_written(group)).collect();
        batches.iter_mut().for_each(|batch| batch.tests.retain(|test| is_chosen(*test)));
        batches.retain(|batch| !batch.tests.is_empty());
        batches
    }

    pub(crate) fn members<'a>(&'a self, batch: &'a Batch) -> impl Iterator<Item = &'a Test> {
        batch.tests.iter().map(|test| &self.tests[*test])
    }

    pub fn names<'a>(&'a self, batch: &'a Batch) -> Vec<&'a str> {
        self.members(batch).map(|test| test.name.as_str()).collect()
    }

    pub fn is_contained(&self, batch: &Batch) -> bool {
        self.members(batch).all(|test| test.contained)
    }

    pub fn cost(&self, batch: &Batch) -> Cost {
        let profile = &self.groups[batch.group];
        let summed = self.members(batch).fold(Cost::default(), |cost, test| cost.then(test.cost));
        let is_whole = batch.tests.len() > 1 && batch.tests.len() == profile.tests.len();
        if is_whole || self.members(batch).any(|test| test.dependent) {
            Cost { steps: summed.steps.max(profile.cost.steps), ..profile.cost }
        } else {
            let saved = profile.overhead * batch.tests.len().saturating_sub(1) as u32;
            Cost { time: summed.time.saturating_sub(saved), ..summed }
        }
    }

    /// The tests of a batch that a run names as failed, or the batch's only test.
    pub fn failed(&self, batch: &Batch, names: &[String]) -> Vec<usize> {
        let is_named = |test: &usize| batch.tests.len() == 1 || names.contains(&self.tests[*test].name);
        batch.tests.iter().copied().filter(is_named).collect()
    }
}
