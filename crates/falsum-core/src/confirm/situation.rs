//! The inputs of the checks in `rules`, other than the runs so far, and the limits under which each run is made.

use std::time::Duration;

use super::{Purpose, Request};
use crate::runner::{Conditions, Isolation, Outcome, Run, Switches};
use crate::suite::{Batch, Cost, Health, Suite};
use crate::{JudgedOn, Options, Overrun};

/// How many times their usual steps the tests before a killer may take, before a loop can count as endless.
const IN_ORDER_FACTOR: u64 = 10;

pub struct Situation<'a> {
    pub suite: &'a Suite,
    pub health: &'a Health,
    pub options: &'a Options,
    pub path: JudgedOn,
    /// Each run of this mutant needs a new process.
    pub fresh: bool,
    pub workers: usize,
    pub shortcuts: Shortcuts<'a>,
}

/// What some runners can do in place of running all tests before a killer.
#[derive(Clone, Copy, Default)]
pub struct Shortcuts<'a> {
    /// A run can start at this test, since those before it have run with no mutant and have not reached it.
    pub start: Option<usize>,
    /// The tests that reach the mutant, if a kill may wait for the pass in suite order.
    pub reaching: &'a [u32],
}

impl Situation<'_> {
    /// The batch without the tests that cannot judge a mutant on this path.
    pub(super) fn usable(&self, batch: Batch) -> Batch {
        let mut batch = self.health.without_flaky(batch);
        batch.tests.retain(|test| self.path == JudgedOn::Plain || !self.health.tests[*test].needs_plain);
        batch
    }

    pub(super) fn whole(&self, group: usize) -> Batch {
        self.usable(self.suite.whole(group))
    }

    /// Whether it is a choice of several tests that the baseline has not run.
    pub(super) fn is_untried(&self, batch: &Batch) -> bool {
        batch.tests.len() > 1 && *batch != self.whole(batch.group)
    }

    pub(super) fn needs_others(&self, test: usize) -> bool {
        self.suite.tests[test].dependent || self.health.tests[test].fails_alone
    }

    /// The batch with all the tests that come before one that needs them.
    pub(super) fn completed(&self, mut batch: Batch) -> Batch {
        if let Some(last) = batch.tests.iter().rposition(|test| self.needs_others(*test)) {
            batch.tests.splice(..=last, self.suite.up_to(batch.tests[last]).tests);
        }
        self.usable(batch)
    }

    /// The tests up to a killer, if a run of the batch has lacked some of them. What they leave behind may hide the mutant from it.
    pub(super) fn with_missing_predecessors(
        &self,
        batch: &Batch,
        killer: Option<usize>,
        run: &Run,
    ) -> Option<Batch> {
        let last =
            killer.or(batch.tests.last().copied()).filter(|_| self.suite.isolation().shares_state())?;
        let mut in_order = self.usable(self.suite.up_to(last));
        // A mutant that makes its killer leave something behind may do that to any test.
        if run.leaves_no_state
            || (run.outcome == Outcome::Overran(Overrun::Steps) && self.suite.tests[last].is_inert)
        {
            in_order.tests.retain(|test| *test == last || !self.suite.tests[*test].is_inert);
        }
        let start = self.shortcuts.start.filter(|_| run.has_resumed);
        let is_missing = |test: &usize| Some(*test) >= start && batch.tests.binary_search(test).is_err();
        in_order.tests.iter().any(is_missing).then_some(in_order)
    }

    /// The tests up to a killer that reach the mutant, if the others among them take too long to run for each mutant.
    pub(super) fn reaching_part(&self, in_order: &Batch) -> Option<Batch> {
        let (suite, Shortcuts { start, reaching }) = (self.suite, self.shortcuts);
        (suite.isolation() == Isolation::Forked || suite.groups[in_order.group].takes_trials).then_some(())?;
        let (tests, others): (Vec<usize>, Vec<usize>) =
            in_order.tests.iter().partition(|test| reaching.binary_search(&(**test as u32)).is_ok());
        let to_run = others.iter().filter(|test| Some(**test) >= start);
        let time: Duration = to_run.map(|test| suite.tests[*test].time_in_order).sum();
        let is_whole = tests.last() == in_order.tests.last();
        (is_whole && time > 2 * suite.spare_time(in_order.group))
            .then_some(Batch { group: in_order.group, tests })
    }

    /// The test at which this run is to resume, if it need not start from the beginning.
    pub(super) fn start_of(&self, Request { batch, purpose, .. }: &Request) -> Option<usize> {
        let is_within = |start: &usize| {
            self.suite.tests[*start].group == batch.group && batch.tests.last() >= Some(start)
        };
        match purpose {
            Purpose::First | Purpose::InOrder => self.shortcuts.start.filter(is_within),
            Purpose::InPlace | Purpose::ControlInPlace => batch.tests.first().copied(),
            Purpose::Repeat | Purpose::Control => None,
        }
        .filter(|_| self.is_warm(batch))
    }

    pub(super) fn is_warm(&self, batch: &Batch) -> bool {
        let can_be_warm = match self.path {
            JudgedOn::Switched => self.suite.isolation().is_warm(),
            JudgedOn::Plain => self.suite.isolation() == Isolation::Reused { on_plain_path: true },
        };
        can_be_warm && !self.fresh && !self.suite.groups[batch.group].needs_new_process
    }

    /// Whether the batch runs in a process in which other mutants have been on.
    pub(super) fn reuses_process(&self, batch: &Batch) -> bool {
        self.is_warm(batch) && self.suite.isolation().is_reused()
    }

    /// The step limit of the whole run, and of each test if the runner can hold each to its own.
    pub(super) fn step_limits(&self, Request { batch, purpose, .. }: &Request) -> (Option<u64>, Vec<u64>) {
        let (suite, rate) = (self.suite, self.suite.capabilities.step_rate);
        if !purpose.is_mutated() {
            return (None, Vec::new());
        }
        let mut cost = suite.cost(batch);
        cost.steps += suite.groups[batch.group].load_steps;
        let mut limit = cost.step_limit(rate);
        // The last test has failed already, so there is no need to be as patient with those before it.
        if let (Purpose::InOrder, Some(last)) = (purpose, batch.tests.last()) {
            limit = limit.min(
                suite.cost(&suite.alone(*last)).step_limit(rate).saturating_add(IN_ORDER_FACTOR * cost.steps),
            );
        }
        let has_own = batch.tests.len() > 1 && suite.isolation() == Isolation::Forked;
        let own = batch.tests.iter().filter(|_| has_own).map(|test| suite.cost(&suite.alone(*test)));
        (Some(limit), own.map(|cost| cost.step_limit(rate)).collect())
    }

    pub(super) fn conditions(&self, Request { batch, purpose, time_limit }: &Request) -> Conditions<'static> {
        let Self { suite, options, .. } = self;
        let (cost, contained, fresh) = (suite.cost(batch), suite.is_contained(batch), !self.is_warm(batch));
        let (is_switched, is_mutated) = (self.path == JudgedOn::Switched, purpose.is_mutated());
        // Each worker has its files to itself, so only the network can make a repeat on the spot fail by a clash.
        let may_repeat = *purpose == Purpose::First && (contained || !suite.uses_network);
        let shared = suite.groups[batch.group].shared_time;
        let mut limits = Cost { time: cost.time + shared, ..cost }.limits(options.timeout);
        // A second try would cost two more builds, and is needless after a first that was as long and undisturbed.
        if !is_switched && contained && options.timeout.is_none() && !self.reuses_process(batch) {
            limits.time = limits.time.max(Some(cost.second_try()));
        }
        limits.time =
            if is_mutated { time_limit.or(limits.time) } else { Some(2 * cost.second_try() + 3 * shared) };
        limits.deadlock = is_mutated;
        // What a warm process took in the baseline says nothing about a new one.
        let is_like_baseline = is_switched && contained && !(fresh && suite.isolation().is_warm());
        limits.work = (limits.deadlock && is_like_baseline && options.timeout.is_none())
            .then(|| cost.work_limit(suite.groups[batch.group].overhead) + 3 * shared);
        Conditions {
            limits,
            fresh,
            contained,
            switches: match (is_switched, is_mutated) {
                (false, _) => Switches::None,
                (true, false) => Switches::AllOff,
                (true, true) => Switches::On,
            },
            // A test that is cut short cannot clean up what it did outside.
            stop_at_failure: suite.capabilities.stops_between_tests || (is_mutated && contained),
            repeat: is_switched && may_repeat,
            // Nothing outside can wake a contained test.
            longest_wait: (limits.deadlock && contained).then(|| cost.longest_wait()),
            ..Conditions::default()
        }
    }
}
