//! Learning what each test costs and reaches with no mutant: from the records of its group's run, or else from a run
//! of its own.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use falsum_mutate::Site;

use super::can_seal;
use super::failures::Failure;
use super::listing::Listed;
use super::parts::{FORKED_PARTS, interleaved};
use super::tester::{Measurement, Tester, Trial};
use crate::runner::{RecordedTest, Worker};
use crate::schedule::Dispatcher;
use crate::suite::{Batch, Cost, Suite};
use crate::{Event, Note, Pool, Result, UnitContext, error_line};

pub(super) struct Baseline<'a> {
    pub context: &'a UnitContext<'a>,
    pub tester: Tester<'a>,
    pub dispatcher: &'a Dispatcher<'a>,
    pub suite: Suite,
    /// For each group, the time limit of a test alone, which may wait for ever for what an earlier test does.
    limits_alone: Vec<Option<Duration>>,
    /// Each test counts twice: with its group, and apart from it.
    done: AtomicUsize,
}

impl<'a> Baseline<'a> {
    pub fn new(
        context: &'a UnitContext,
        tester: Tester<'a>,
        dispatcher: &'a Dispatcher,
        suite: Suite,
    ) -> Self {
        let limits_alone = vec![None; suite.groups.len()];
        Self { context, tester, dispatcher, suite, limits_alone, done: AtomicUsize::new(0) }
    }

    /// `wholes` are the runs of groups that have been made already. If there are `wanted` sites, groups that miss them
    /// all are idle.
    pub fn run(
        mut self,
        pool: &mut Pool,
        listed: &[Listed],
        mut wholes: Vec<Option<Measurement>>,
        wanted: Option<HashSet<Site>>,
    ) -> Result<(Suite, Vec<Failure>)> {
        self.run_groups(pool, listed, &mut wholes)?;
        let wanted =
            wanted.filter(|wanted| self.tester.has_switches && wanted.is_disjoint(&self.suite.static_sites));
        for (group, whole) in wholes.iter().enumerate() {
            let Some(whole) = whole.as_ref().filter(|whole| whole.passed()) else { continue };
            self.limits_alone[group] = whole.cost.limits(None).time;
            self.suite.groups[group].is_idle =
                wanted.as_ref().is_some_and(|wanted| !whole.reach.iter().any(|site| wanted.contains(site)));
        }
        self.run_parts(pool, &mut wholes)?;
        let alone = self.run_tests(pool, &wholes)?;
        self.suite.uses_network =
            wholes.iter().flatten().chain(&alone).any(|seen| seen.run.finished.used_network);
        let mut alone = alone.into_iter();
        self.suite.reach = vec![Vec::new(); self.tester.prepared.last_site as usize + 1];
        let mut failures = Vec::new();
        for (group, whole) in wholes.into_iter().enumerate() {
            let own = alone.by_ref().take(self.suite.groups[group].tests.len()).collect();
            failures.extend(self.assess_group(pool.first(), group, whole, own)?);
        }
        self.suite.find_overheads();
        Ok((self.suite, failures))
    }

    fn advance(&self, tests: usize) {
        let (done, total) = (self.done.fetch_add(tests, Relaxed) + tests, 2 * self.suite.tests.len());
        (self.context.observe)(Event::Measured { done: done.min(total), total });
    }

    /// Runs each group whole, and finds the groups and the sites for which a warm process will not do.
    fn run_groups(
        &mut self,
        pool: &mut Pool,
        listed: &[Listed],
        wholes: &mut [Option<Measurement>],
    ) -> Result<()> {
        let (suite, isolation) = (&self.suite, self.suite.isolation());
        let batches: Vec<Batch> = (0..suite.groups.len()).map(|group| suite.whole(group)).collect();
        // A reused process runs the parts at once.
        let runs = 1 + usize::from(isolation.is_reused());
        let found = pool.map(&batches, |worker, batch| {
            let whole = match wholes[batch.group] {
                Some(_) => None,
                None => {
                    self.tester.run_group(worker, batch.group, &suite.names(batch), &listed[batch.group])?
                }
            };
            self.advance(runs * batch.tests.len());
            Ok(whole)
        })?;
        for ((whole, found), batch) in wholes.iter_mut().zip(found).zip(&batches) {
            whole.iter_mut().for_each(|whole| whole.keep_only(&suite.names(batch)));
            *whole = whole.take().filter(|_| !batch.tests.is_empty()).or(found);
        }
        for (group, whole) in wholes.iter_mut().enumerate().filter(|_| isolation.is_warm()) {
            if let Some(failed) = whole.as_mut().filter(|seen| !seen.passed())
                && let Some(fresh) = self.try_new_processes(pool, group)?
            {
                *failed = Measurement { static_reach: Vec::new(), ..fresh };
            }
            let profile = &mut self.suite.groups[group];
            if let Some(seen) = whole.as_ref().filter(|seen| seen.passed()) {
                self.suite.static_sites.extend(&seen.static_reach);
                profile.reach =
                    (isolation.is_reused() && !profile.needs_new_process).then(|| seen.reach.clone());
            }
            whole.take_if(|seen| profile.tests.len() < 2 && (seen.run.records.is_empty() || !seen.passed()));
        }
        Ok(())
    }

    /// For a group that has failed in a warm process. Gives a passing run if new processes are the cure.
    fn try_new_processes(&mut self, pool: &mut Pool, group: usize) -> Result<Option<Measurement>> {
        let batch = self.suite.whole(group);
        // The failure may have come from a clash with the other workers.
        pool.reset()?;
        let Some(failed) = self.repeat(pool.first(), &batch)?.failed else { return Ok(None) };
        self.suite.groups[group].needs_new_process = true;
        let fresh = self.repeat(pool.first(), &batch)?;
        let passed = fresh.passed.filter(|_| fresh.failed.is_none());
        self.suite.groups[group].needs_new_process = passed.is_some();
        if passed.is_some() {
            let output = self.context.store.masked(&failed.run.finished.output);
            let (group, error) = (self.suite.groups[group].key.clone(), error_line(&output));
            (self.context.observe)(Event::Note(Note::NeedsNewProcess { group, error }));
        }
        Ok(passed)
    }

    /// Runs the parts of the recorded groups that a reused process has not run already.
    fn run_parts(&self, pool: &mut Pool, wholes: &mut [Option<Measurement>]) -> Result<()> {
        let (suite, isolation) = (&self.suite, self.suite.isolation());
        let (count, mut jobs) = (if self.tester.has_switches { FORKED_PARTS } else { 1 }, Vec::new());
        for (group, profile) in suite.groups.iter().enumerate() {
            let is_due = isolation.shares_state() && (profile.needs_new_process || !isolation.is_reused());
            let Some(whole) = wholes[group].as_ref().filter(|_| is_due && !profile.is_idle) else { continue };
            let mut names: Vec<&str> = profile.tests.iter().map(|test| &*suite.tests[*test].name).collect();
            names.retain(|name| record_of(whole, name).is_some());
            // Such a group pays for each part with a new process.
            let count = if profile.needs_new_process { count.div_ceil(2) } else { count };
            jobs.extend(interleaved(&names, count).map(|part| (group, whole, part)));
        }
        let runs = pool.map(&jobs, |worker, (group, whole, part)| {
            let runs =
                self.tester.run_part(worker, *group, part, whole, suite.groups[*group].needs_new_process)?;
            self.advance(part.len());
            Ok((*group, runs))
        })?;
        for (group, parts) in runs {
            wholes[group].iter_mut().for_each(|whole| parts.iter().for_each(|part| whole.take_in(part)));
        }
        Ok(())
    }

    /// Runs each test alone that has no record, where that can show anything new, and finds out which are contained.
    fn run_tests(&mut self, pool: &mut Pool, wholes: &[Option<Measurement>]) -> Result<Vec<Measurement>> {
        let (suite, isolation) = (&self.suite, self.suite.isolation());
        // The driver of a reused process reports what its tests did, and needs no help from the kernel for that.
        let seals = (can_seal() || isolation.is_reused()) && !isolation.is_whole_command();
        let record = |test: usize| {
            let whole = wholes[suite.tests[test].group].as_ref()?;
            Some((whole, record_of(whole, &suite.tests[test].name)?))
        };
        let tests: Vec<usize> = (0..suite.tests.len()).collect();
        let found = pool.map(&tests, |worker, test| {
            if let Some((whole, RecordedTest { time, idle, steps, reach, contained })) = record(*test) {
                // A test that waits for a busy child process is not idle.
                let idle = whole.cost.idle.min(*idle);
                let cost = Cost { time: *time, steps: *steps, idle, ..whole.cost };
                return Ok((Measurement::assumed(cost, reach.clone()), *contained == Some(true)));
            }
            let group = suite.tests[*test].group;
            if let Some(whole) = wholes[group].as_ref().filter(|_| suite.groups[group].is_idle) {
                return Ok((Measurement::assumed(whole.cost, Vec::new()), false));
            }
            let sealed = seals.then(|| self.measure(worker, &suite.alone(*test), true)).transpose()?;
            self.advance(1);
            match sealed.filter(Measurement::passed) {
                Some(seen) => Ok((seen, true)),
                None => Ok((self.measure(worker, &suite.alone(*test), false)?, false)),
            }
        })?;
        let recorded: Vec<bool> = tests.iter().map(|test| record(*test).is_some()).collect();
        for ((test, (seen, is_contained)), is_recorded) in
            self.suite.tests.iter_mut().zip(&found).zip(recorded)
        {
            (test.contained, test.is_recorded) = (*is_contained, is_recorded && isolation.shares_state());
            test.is_inert = *is_contained && seen.run.leaves_no_state;
            test.dependent = self.suite.groups[test.group].is_idle && !is_recorded;
        }
        Ok(found.into_iter().map(|(seen, _)| seen).collect())
    }

    pub fn measure(&self, worker: &mut dyn Worker, batch: &Batch, sealed: bool) -> Result<Measurement> {
        let trial = Trial {
            sealed,
            fresh: self.suite.groups[batch.group].needs_new_process,
            records: batch.tests.len() > 1,
            limit: self.limits_alone[batch.group].filter(|_| batch.tests.len() == 1),
        };
        self.tester.run(worker, batch.group, &self.suite.names(batch), trial)
    }
}

/// A test that has failed may have stopped short of its usual reach.
fn record_of<'a>(whole: &'a Measurement, name: &str) -> Option<&'a RecordedTest> {
    let failed = &whole.run.failed_tests;
    let has_passed = whole.passed() || !(failed.is_empty() || failed.iter().any(|other| other == name));
    whole.run.records.get(name).filter(|_| has_passed)
}
