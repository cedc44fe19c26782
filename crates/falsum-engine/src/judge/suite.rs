//! The test suite as the baseline found it, and the turns that its tests take at shared resources.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use falsum_mutate::Site;
use parking_lot::{Mutex, RwLock};

use super::limits::Cost;
use crate::runner::{Depth, Habits};
use crate::verdict::TestId;

/// A whole group is worth running for one mutant if it takes less than this.
const CHEAP_GROUP: Duration = Duration::from_millis(250);
/// In a file that takes longer, the tests under this still keep each other company.
const QUICK_TEST: Duration = Duration::from_millis(25);
const SLOW_TEST: Duration = Duration::from_millis(100);
/// What the tests before a killer may take, to check a kill that is in doubt.
const DEAR_COMPANY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Suite {
    pub groups: Vec<GroupProfile>,
    pub tests: Vec<Test>,
    pub habits: Habits,
    /// For each site, the tests that reach it when run alone.
    pub reach: Vec<Vec<u32>>,
    /// Sites that a group reaches only when it runs whole.
    pub group_reach: HashMap<Site, Vec<usize>>,
    /// Sites in code that a warm process does not load again, whose mutants need a fresh start.
    pub stale: HashSet<Site>,
    /// Sites that are reached before any test is chosen.
    pub loaded: HashSet<Site>,
    pub(super) cheap_files: HashMap<usize, CheapFile>,
    /// Rises whenever a test is found unreliable, so that trials under way can start again.
    pub revisions: AtomicU32,
    pub(super) outside_world: RwLock<()>,
}

/// The tests of a file, or its quick ones, that are cheap to run together.
pub(super) struct CheapFile {
    tests: Vec<usize>,
    /// How many come before the first slow one.
    unbroken: usize,
}

#[derive(Default)]
pub struct GroupProfile {
    pub key: String,
    pub depth: Depth,
    pub tests: Vec<usize>,
    pub cost: Cost,
    /// Its tests pass only with a process each.
    pub isolated: bool,
    /// Its tests pass only from a fresh start.
    pub cold: bool,
    /// It reaches no mutant that is to be judged, so its tests were not tried alone.
    pub is_idle: bool,
    /// The sites that it reaches as a whole in a reused process, if it passes there.
    pub reach: Option<Vec<Site>>,
    /// What a run takes besides its tests, as the quickest of them shows.
    pub overhead: Duration,
    /// The steps that loading it takes.
    pub load_steps: u64,
}

#[derive(Default)]
pub struct Test {
    pub id: TestId,
    pub name: String,
    pub group: usize,
    /// The first test of the same file.
    pub file: usize,
    pub cost: Cost,
    /// Shown to write no file, open no socket and start no process.
    pub contained: bool,
    /// Passes only after others in its group, or was never tried without them.
    pub dependent: bool,
    /// Passes on the code as written, but not with switches in it.
    pub needs_plain: AtomicBool,
    pub flaky: AtomicBool,
    /// Seen to pass from a fresh start, with only its own file loaded.
    pub passes_fresh: AtomicBool,
    /// Seen to fail that way.
    pub fails_fresh: AtomicBool,
    /// Leaves files in the project, or was seen to clash with a test in another worker.
    pub exclusive: AtomicBool,
    /// Was seen to fail alone under a mutant that it misses after the tests before it.
    pub leans_on_company: AtomicBool,
    pub confirmed_kills: AtomicU32,
    pub(super) running: Mutex<()>,
}

/// Tests of one group, to run in one process and in suite order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub group: usize,
    pub tests: Vec<usize>,
}

impl Suite {
    pub fn alone(&self, test: usize) -> Batch {
        Batch { group: self.tests[test].group, tests: vec![test] }
    }

    pub fn whole(&self, group: usize) -> Batch {
        Batch { group, tests: self.groups[group].tests.clone() }
    }

    /// The batches that run a group as the project itself would.
    pub fn as_written(&self, group: usize) -> Vec<Batch> {
        let profile = &self.groups[group];
        if profile.isolated {
            profile.tests.iter().map(|test| self.alone(*test)).collect()
        } else {
            vec![self.whole(group)]
        }
    }

    /// As `as_written`, for some tests of all groups.
    pub fn chosen(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<Batch> {
        let mut batches: Vec<Batch> =
            (0..self.groups.len()).flat_map(|group| self.as_written(group)).collect();
        batches.iter_mut().for_each(|batch| batch.tests.retain(|test| is_chosen(*test)));
        batches.retain(|batch| !batch.tests.is_empty());
        batches
    }

    /// Of one run of all tests.
    pub fn time(&self) -> Duration {
        self.groups.iter().map(|group| group.cost.time).sum()
    }

    /// What a test takes besides the start of its process. In a small group, the quickest test does not show that start.
    pub fn own_time(&self, test: usize) -> Duration {
        let (Test { cost, dependent, .. }, group) = (&self.tests[test], &self.groups[self.tests[test].group]);
        let start = match group.tests.len() {
            _ if self.tests.len() == 1 => Duration::ZERO,
            _ if *dependent => cost.time,
            1 | 2 => self
                .groups
                .iter()
                .filter(|other| !other.tests.is_empty())
                .map(|other| other.overhead)
                .min()
                .unwrap_or_default(),
            _ => group.overhead,
        };
        cost.time.saturating_sub(start)
    }

    pub fn is_slow(&self, test: usize) -> bool {
        self.own_time(test) >= SLOW_TEST
    }

    pub fn is_cheap(&self, group: usize) -> bool {
        !self.groups[group].isolated && self.groups[group].cost.time < CHEAP_GROUP
    }

    pub(super) fn find_cheap_files(&mut self) {
        for group in self.groups.iter_mut().filter(|group| !group.isolated) {
            let times = group.tests.iter().map(|test| self.tests[*test].cost.time);
            group.overhead = times.clone().min().unwrap_or_default();
            // The usual start is slower than the quickest, and that adds up over a file.
            let starts = times.sum::<Duration>().saturating_sub(group.cost.time);
            let start = starts.checked_div(group.tests.len() as u32).unwrap_or_default().max(group.overhead);
            let mut files: HashMap<usize, Vec<usize>> = HashMap::new();
            group.tests.iter().for_each(|test| files.entry(self.tests[*test].file).or_default().push(*test));
            let time = |test: &usize| self.tests[*test].cost.time.saturating_sub(start);
            let is_cheap = |tests: &[usize]| tests.iter().map(time).sum::<Duration>() < CHEAP_GROUP;
            for (file, mut tests) in files {
                let mut unbroken = tests.len();
                if !is_cheap(&tests) {
                    unbroken = tests.iter().take_while(|test| time(test) < QUICK_TEST).count();
                    tests.retain(|test| time(test) < QUICK_TEST);
                }
                if is_cheap(&tests) {
                    self.cheap_files.insert(file, CheapFile { tests, unbroken });
                }
            }
        }
    }

    /// The tests that share state with this one, as far as it is cheap to run them with it.
    fn neighbours(&self, test: usize) -> &[usize] {
        let Test { group, file, .. } = &self.tests[test];
        if self.is_cheap(*group) {
            &self.groups[*group].tests
        } else {
            self.cheap_files.get(file).map_or(&[], |cheap| &cheap.tests)
        }
    }

    /// Its neighbours before the first that is left out, which may undo what they leave behind.
    pub fn company(&self, test: usize) -> &[usize] {
        let (Test { group, file, .. }, neighbours) = (&self.tests[test], self.neighbours(test));
        let cheap = self.cheap_files.get(file).filter(|_| !self.is_cheap(*group));
        cheap.map_or(neighbours, |cheap| &neighbours[..cheap.unbroken])
    }

    /// A killer, after the tests that share its state. Beyond what is cheap, only the first kill of a test with no
    /// such company is worth that, and each one after those tests were seen to matter.
    pub fn up_to(&self, killer: usize) -> Batch {
        let Test { group, file, confirmed_kills, leans_on_company, .. } = &self.tests[killer];
        let before =
            |tests: &[usize]| tests.iter().copied().filter(|test| *test < killer).chain([killer]).collect();
        let cheap = Batch { group: *group, tests: before(self.neighbours(killer)) };
        let leans = leans_on_company.load(Relaxed);
        let is_in_doubt =
            leans || (confirmed_kills.load(Relaxed) == 0 && !self.neighbours(killer).contains(&killer));
        if self.is_cheap(*group) || self.groups[*group].isolated || !is_in_doubt {
            return cheap;
        }
        let mut dear = Batch { group: *group, tests: before(&self.groups[*group].tests) };
        dear.tests.retain(|test| self.tests[*test].file == *file);
        if leans || self.cost(&dear).time < DEAR_COMPANY { dear } else { cheap }
    }

    pub fn members<'a>(&'a self, batch: &'a Batch) -> impl Iterator<Item = &'a Test> + Clone {
        batch.tests.iter().map(|test| &self.tests[*test])
    }

    pub fn names<'a>(&'a self, batch: &'a Batch) -> Vec<&'a str> {
        self.members(batch).map(|test| test.name.as_str()).collect()
    }

    pub fn is_contained(&self, batch: &Batch) -> bool {
        self.members(batch).all(|test| test.contained)
    }

    pub fn is_exclusive(&self, batch: &Batch) -> bool {
        self.members(batch).any(|test| test.exclusive.load(Relaxed))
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

    /// The tests of a batch that the output names as failed; or its only test.
    pub fn named(&self, batch: &Batch, culprits: &[String]) -> Vec<usize> {
        let is_named = |test: &usize| batch.tests.len() == 1 || culprits.contains(&self.tests[*test].name);
        batch.tests.iter().copied().filter(is_named).collect()
    }

    /// Does `work` when the batch may run. No test that reaches outside its process runs twice at once, and
    /// with `alone` no other such test runs at all.
    pub fn in_turn<T>(&self, batch: &Batch, alone: bool, work: impl FnOnce() -> T) -> T {
        let outward = self.members(batch).filter(|test| !test.contained);
        if self.is_contained(batch) {
            work()
        } else if alone || self.is_exclusive(batch) {
            let _all = self.outside_world.write();
            work()
        } else {
            let _shared = self.outside_world.read();
            // A whole command is all that there is to run, so its copies must run side by side.
            let own = outward.filter(|_| !self.habits.opaque);
            let _own: Vec<_> = own.map(|test| test.running.lock()).collect();
            work()
        }
    }
}
