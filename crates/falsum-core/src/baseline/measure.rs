//! Running each group whole and each test alone with no mutant, to learn what they cost and what they reach.

use std::collections::HashSet;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::Limits;
#[cfg(not(test))]
use falsum_sandbox::can_seal;

use super::failures::Failure;
#[cfg(test)]
use crate::fake::can_seal;
use crate::runner::{
    Conditions, Isolation, Outcome, Prepared, RecordedTest, Run, StartCost, Switches, Worker,
};
use crate::schedule::Dispatcher;
use crate::suite::{Batch, Cost, Suite};
use crate::{Event, Note, Pool, Result, UnitContext};

/// One run of a batch with no mutant.
pub(super) struct Measurement {
    pub run: Run,
    pub cost: Cost,
    pub reach: Vec<Site>,
    static_reach: Vec<Site>,
}

impl Measurement {
    /// Stands in for a run that is not needed.
    fn assumed(cost: Cost, reach: Vec<Site>) -> Self {
        Self { run: Run::unstarted(Outcome::Passed, String::new()), cost, reach, static_reach: Vec::new() }
    }

    pub fn passed(&self) -> bool {
        self.run.passed()
    }
}

pub(super) struct Baseline<'a> {
    pub context: &'a UnitContext<'a>,
    pub prepared: &'a Prepared,
    pub dispatcher: &'a Dispatcher<'a>,
    pub suite: Suite,
    has_switches: bool,
    /// For each group, the time limit of a test alone, which may wait for ever for what an earlier test does.
    limits_alone: Vec<Option<Duration>>,
    /// The time limit of any run, if it is known what the suite takes.
    pub limit: Option<Duration>,
}

impl<'a> Baseline<'a> {
    pub fn new(
        context: &'a UnitContext,
        prepared: &'a Prepared,
        dispatcher: &'a Dispatcher,
        suite: Suite,
    ) -> Self {
        let (has_switches, limits_alone) = (prepared.has_switches(), vec![None; suite.groups.len()]);
        Self { context, prepared, dispatcher, suite, has_switches, limits_alone, limit: None }
    }

    /// `loaded` is what listing each group reached. If there are `wanted` sites, groups that miss them all are idle.
    pub fn run(
        mut self,
        pool: &mut Pool,
        loaded: &[Vec<Site>],
        wanted: Option<HashSet<Site>>,
    ) -> Result<(Suite, Vec<Failure>)> {
        let wholes = self.run_groups(pool, loaded)?;
        let wanted =
            wanted.filter(|wanted| self.has_switches && wanted.is_disjoint(&self.suite.static_sites));
        for (group, whole) in wholes.iter().enumerate() {
            let Some(whole) = whole.as_ref().filter(|whole| whole.passed()) else { continue };
            self.limits_alone[group] = whole.cost.limits(None).time;
            self.suite.groups[group].is_idle =
                wanted.as_ref().is_some_and(|wanted| !whole.reach.iter().any(|site| wanted.contains(site)));
        }
        let alone = self.run_tests(pool, &wholes)?;
        self.suite.uses_network =
            wholes.iter().flatten().chain(&alone).any(|seen| seen.run.finished.used_network);
        let mut alone = alone.into_iter();
        self.suite.reach = vec![Vec::new(); self.prepared.last_site as usize + 1];
        let mut failures = Vec::new();
        for (group, whole) in wholes.into_iter().enumerate() {
            let own = alone.by_ref().take(self.suite.groups[group].tests.len()).collect();
            failures.extend(self.assess_group(pool.first(), group, whole, own)?);
        }
        self.suite.find_overheads();
        Ok((self.suite, failures))
    }

    /// Runs each group whole, and finds the groups and the sites for which a warm process will not do. A group gives
    /// `None` if its tests never share a process.
    fn run_groups(&mut self, pool: &mut Pool, loaded: &[Vec<Site>]) -> Result<Vec<Option<Measurement>>> {
        let (suite, isolation) = (&self.suite, self.suite.isolation());
        let groups: Vec<usize> = (0..suite.groups.len()).collect();
        let mut wholes = pool.map(&groups, |worker, group| {
            let batch = suite.whole(*group);
            let fewest_tests = match isolation {
                Isolation::ProcessPerTest => return Ok(None),
                Isolation::ResetPerTest | Isolation::Forked | Isolation::Reused { .. } => 1,
                _ => 2,
            };
            if batch.tests.len() < fewest_tests {
                return Ok(None);
            }
            let mut seen = self.measure(worker, &batch, false)?;
            if isolation.is_reused() && seen.passed() {
                // What ran the first time and not the second has left something behind in the process.
                let first = std::mem::replace(&mut seen, self.measure(worker, &batch, false)?);
                let earlier = first.reach.iter().chain(&loaded[*group]);
                let once = earlier.filter(|site| seen.reach.binary_search(site).is_err());
                seen.static_reach.extend(once.chain(&first.static_reach));
            }
            Ok(Some(seen))
        })?;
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
            whole.take_if(|_| profile.tests.len() < 2);
        }
        Ok(wholes)
    }

    /// For a group that has failed in a warm process. Gives a passing run if new processes are the cure.
    fn try_new_processes(&mut self, pool: &mut Pool, group: usize) -> Result<Option<Measurement>> {
        let batch = self.suite.whole(group);
        // The failure may have come from a clash with the other workers.
        pool.reset()?;
        if self.repeat(pool.first(), &batch)?.failed.is_none() {
            return Ok(None);
        }
        self.suite.groups[group].needs_new_process = true;
        let fresh = self.repeat(pool.first(), &batch)?;
        let passed = fresh.passed.filter(|_| fresh.failed.is_none());
        self.suite.groups[group].needs_new_process = passed.is_some();
        if passed.is_some() {
            let group = self.suite.groups[group].key.clone();
            (self.context.observe)(Event::Note(Note::NeedsNewProcess { group }));
        }
        Ok(passed)
    }

    /// Runs each test alone where that can show anything new, and finds out which are contained.
    fn run_tests(&mut self, pool: &mut Pool, wholes: &[Option<Measurement>]) -> Result<Vec<Measurement>> {
        let (suite, isolation) = (&self.suite, self.suite.isolation());
        // The driver of a reused process reports what its tests did, and needs no help from the kernel for that.
        let seals = (can_seal() || isolation.is_reused()) && !isolation.is_whole_command();
        let passing = |group: usize| wholes[group].as_ref().filter(|whole| whole.passed());
        // With no reach to learn, a test need not run alone if its whole group is contained.
        let may_skip = seals && !self.has_switches && suite.capabilities.start_cost == StartCost::High;
        let groups: Vec<usize> = (0..suite.groups.len()).collect();
        let contained = pool.map(&groups, |worker, group| match passing(*group).filter(|_| may_skip) {
            Some(_) => {
                Ok(Some(self.measure(worker, &suite.whole(*group), true)?).filter(Measurement::passed))
            }
            None => Ok(None),
        })?;
        let tests: Vec<usize> = (0..suite.tests.len()).collect();
        let found = pool.map(&tests, |worker, test| {
            let group = suite.tests[*test].group;
            let recorded = passing(group).zip(self.prepared.groups[group].recorded(&suite.tests[*test].name));
            if let Some((whole, RecordedTest { time, reach, contained })) = recorded {
                let cost = Cost { time, idle: Duration::ZERO, ..whole.cost };
                return Ok((Measurement::assumed(cost, reach), contained));
            }
            let idle = passing(group).filter(|_| suite.groups[group].is_idle);
            if let Some(whole) = contained[group].as_ref().or(idle) {
                return Ok((Measurement::assumed(whole.cost, Vec::new()), idle.is_none()));
            }
            let sealed = seals.then(|| self.measure(worker, &suite.alone(*test), true)).transpose()?;
            match sealed.filter(Measurement::passed) {
                Some(seen) => Ok((seen, true)),
                None => Ok((self.measure(worker, &suite.alone(*test), false)?, false)),
            }
        })?;
        for (test, (_, is_contained)) in self.suite.tests.iter_mut().zip(&found) {
            test.contained = *is_contained;
            test.dependent = contained[test.group].is_some() || self.suite.groups[test.group].is_idle;
        }
        Ok(found.into_iter().map(|(seen, _)| seen).collect())
    }

    pub fn measure(&self, worker: &mut dyn Worker, batch: &Batch, sealed: bool) -> Result<Measurement> {
        let isolation = self.suite.isolation();
        // A whole command may have a build to do first.
        let building = if isolation.is_whole_command() { self.prepared.build_time } else { Duration::ZERO };
        let given = self.context.options.timeout.map(|timeout| 2 * timeout + building);
        let time = given.or(self.limits_alone[batch.group].filter(|_| batch.tests.len() == 1)).or(self.limit);
        let conditions = Conditions {
            sealed,
            switches: if self.has_switches { Switches::AllOff } else { Switches::None },
            fresh: self.suite.groups[batch.group].needs_new_process || isolation == Isolation::ProcessPerTest,
            // Memory is measured only if it has a limit.
            limits: Limits { memory: Some(u64::MAX), time, ..Limits::default() },
            ..Conditions::default()
        };
        worker.memory().start_recording()?;
        let mut run = self.prepared.groups[batch.group].run(worker, &self.suite.names(batch), conditions)?;
        let (done, memory) = (&run.finished, worker.memory());
        let cost = Cost {
            time: done.elapsed,
            idle: done.idle,
            steps: memory.steps()?.0,
            memory: done.peak_memory,
            output: done.output_bytes,
        };
        let first = &self.suite.tests[batch.tests[0]].name;
        tracing::debug!(first, tests = batch.tests.len(), sealed, outcome = ?run.outcome, "ran with no mutant");
        if run.passed() {
            run.finished.output = String::new();
        }
        Ok(Measurement { run, cost, reach: memory.reach()?, static_reach: memory.static_reach()? })
    }
}
