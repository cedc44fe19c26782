//! The unmutated run: each group whole and each test alone, to learn reach, cost and which tests to trust.

mod reliability;

use std::collections::HashSet;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::{Limits, can_seal};

pub use self::reliability::{find_litterers, set_aside};
use super::limits::Cost;
use super::listing::list;
use super::suite::{Batch, Suite};
use super::{Court, Rules};
use crate::page::SwitchOn;
use crate::runner::{Conditions, Fate, Outcome, Prepared, Recollection, Run, Runner, Switches, Warmth};
use crate::worker::{Pool, Worker};
use crate::{Event, Observer, Result};

/// One unmutated run of a batch.
struct Observation {
    run: Run,
    cost: Cost,
    reach: Vec<Site>,
    stale: Vec<Site>,
}

impl Observation {
    fn passed(&self) -> bool {
        self.run.outcome == Outcome::Passed
    }
}

/// Tests that fail every time.
pub struct Failure {
    pub batch: Batch,
    pub failing: Vec<usize>,
    pub run: Run,
}

struct Survey<'a> {
    prepared: &'a Prepared,
    suite: Suite,
    runner: &'a dyn Runner,
    is_switched: bool,
    /// The sites of the mutants to be judged, if no test that misses them all can matter.
    wanted: Option<HashSet<Site>>,
    time_limit: Option<Duration>,
    /// For a test alone, by group. It may wait for ever for what an earlier test does.
    lone_limits: Vec<Option<Duration>>,
    observe: Observer<'a>,
}

/// `wanted` are the fates of the mutants to be judged.
pub fn survey<'a>(
    court: &Court,
    pool: &mut Pool,
    runner: &dyn Runner,
    prepared: &Prepared,
    rules: &Rules,
    wanted: impl Iterator<Item = &'a Fate>,
) -> Result<(Suite, Vec<Failure>)> {
    (court.observe)(Event::Step("Running the tests without any mutant".to_owned()));
    let is_switched = prepared.fates.iter().any(|fate| matches!(fate, Fate::Switched { .. }));
    // A whole command may have a build to do first.
    let time_limit = rules.timeout.map(|timeout| {
        2 * timeout + if prepared.habits.opaque { prepared.build_time } else { Duration::ZERO }
    });
    let (suite, loaded) = list(court, pool, prepared, rules)?;
    let (lone_limits, observe) = (vec![None; suite.groups.len()], court.observe);
    let sites = wanted.map(|fate| match fate {
        Fate::Switched { on, probe } => Some(vec![on.site, *probe]),
        Fate::Plain(_) => None,
        _ => Some(Vec::new()),
    });
    let wanted = sites.collect::<Option<Vec<_>>>().filter(|_| is_switched && !rules.thorough);
    let wanted = wanted.map(|sites| sites.concat().into_iter().collect());
    let mut survey =
        Survey { prepared, runner, is_switched, wanted, time_limit, lone_limits, suite, observe };
    let wholes = survey.run_groups(pool, &loaded)?;
    survey.find_idle_groups(&wholes);
    survey.lone_limits = wholes
        .iter()
        .map(|whole| whole.as_ref().filter(|seen| seen.passed())?.cost.limits(None).time)
        .collect();
    let suite = &survey.suite;
    // A runner with a driver reports what its tests did, and needs no help from the kernel for that.
    let seals = (can_seal() || prepared.habits.warmth == Warmth::Reused) && !prepared.habits.opaque;
    let tests: Vec<usize> = (0..suite.tests.len()).collect();
    // With no reach to learn, a test needs no process to itself if its whole group keeps to itself.
    let groups: Vec<usize> = (0..suite.groups.len()).collect();
    let quiet = pool.map(&groups, |worker, group| {
        let is_sound = wholes[*group].as_ref().is_some_and(Observation::passed);
        let may_skip = is_sound && seals && !is_switched && prepared.habits.starts_slowly;
        Ok(may_skip
            .then(|| survey.watch(worker, &suite.whole(*group), true))
            .transpose()?
            .filter(Observation::passed))
    })?;
    let alone = pool.map(&tests, |worker, test| {
        let group = suite.tests[*test].group;
        let recalled = wholes[group]
            .as_ref()
            .filter(|whole| whole.passed())
            .zip(prepared.groups[group].recall(&suite.tests[*test].name));
        if let Some((whole, Recollection { time, reach, contained })) = recalled {
            let (run, cost) = (
                Run::unstarted(Outcome::Passed, String::new()),
                Cost { time, idle: Duration::ZERO, ..whole.cost },
            );
            return Ok((Observation { run, cost, reach, stale: Vec::new() }, contained));
        }
        let idle = wholes[group].as_ref().filter(|_| suite.groups[group].is_idle);
        if let Some(&Observation { cost, .. }) = quiet[group].as_ref().or(idle) {
            let run = Run::unstarted(Outcome::Passed, String::new());
            return Ok((Observation { run, cost, reach: Vec::new(), stale: Vec::new() }, idle.is_none()));
        }
        let sealed = seals.then(|| survey.watch(worker, &suite.alone(*test), true)).transpose()?;
        match sealed.filter(Observation::passed) {
            Some(seen) => Ok((seen, true)),
            None => Ok((survey.watch(worker, &suite.alone(*test), false)?, false)),
        }
    })?;

    for test in &mut survey.suite.tests {
        test.dependent = quiet[test.group].is_some() || survey.suite.groups[test.group].is_idle;
    }
    survey.suite.reach = vec![Vec::new(); prepared.last_site as usize + 1];
    let (mut alone, mut failures) = (alone.into_iter(), Vec::new());
    for (group, whole) in wholes.into_iter().enumerate() {
        let own = alone.by_ref().take(survey.suite.groups[group].tests.len()).collect();
        failures.extend(survey.settle(pool.first(), group, whole, own)?);
    }
    survey.suite.find_cheap_files();
    if is_switched && prepared.habits.runs_in_company && failures.is_empty() {
        survey.try_companies(pool)?;
    }
    Ok((survey.suite, failures))
}

impl Survey<'_> {
    /// Runs each group whole, and finds the groups and the sites that a warm process will not do for.
    fn run_groups(&mut self, pool: &mut Pool, loaded: &[Vec<Site>]) -> Result<Vec<Option<Observation>>> {
        let (suite, warmth) = (&self.suite, self.prepared.habits.warmth);
        let groups: Vec<usize> = (0..suite.groups.len()).collect();
        let least = if self.prepared.habits.keeps_apart { 1 } else { 2 };
        let is_shared =
            |group: usize| suite.groups[group].tests.len() >= least && !suite.groups[group].isolated;
        let mut wholes = pool.map(&groups, |worker, group| {
            let batch = suite.whole(*group);
            if !is_shared(*group) && (warmth == Warmth::None || batch.tests.is_empty()) {
                return Ok(None);
            }
            let mut seen = self.watch(worker, &batch, false)?;
            if warmth == Warmth::Reused && seen.passed() {
                // What ran the first time and not the second has left something behind in the process.
                let first = std::mem::replace(&mut seen, self.watch(worker, &batch, false)?);
                let earlier = first.reach.iter().chain(&loaded[*group]);
                seen.stale.extend(
                    earlier.filter(|site| seen.reach.binary_search(site).is_err()).chain(&first.stale),
                );
            }
            Ok(Some(seen))
        })?;
        for (group, whole) in wholes.iter_mut().enumerate().filter(|_| warmth != Warmth::None) {
            let batch = self.suite.whole(group);
            // The failure may have come from a clash with the other workers.
            if let Some(seen) = whole.as_mut().filter(|seen| !seen.passed()) {
                pool.clear()?;
                let fails_warm = self.repeat(pool.first(), &batch)?.1.is_some();
                self.suite.groups[group].cold = fails_warm;
                let (passed, failed) =
                    if fails_warm { self.repeat(pool.first(), &batch)? } else { (None, None) };
                self.suite.groups[group].cold = passed.is_some() && failed.is_none();
                if let Some(fresh) = passed.filter(|_| failed.is_none()) {
                    (self.observe)(Event::Note(format!(
                        "The tests in {} do not pass in a warm process, so they get a new one for each mutant.",
                        self.prepared.groups[group].key()
                    )));
                    *seen = Observation { stale: Vec::new(), ..fresh };
                }
            }
            if let Some(seen) = whole.as_ref().filter(|seen| seen.passed()) {
                self.suite.stale.extend(&seen.stale);
                let profile = &mut self.suite.groups[group];
                profile.reach = (warmth == Warmth::Reused && !profile.cold).then(|| seen.reach.clone());
            }
            let profile = &self.suite.groups[group];
            whole.take_if(|_| profile.tests.len() < 2 || profile.isolated);
        }
        Ok(wholes)
    }

    fn find_idle_groups(&mut self, wholes: &[Option<Observation>]) {
        let Some(wanted) = self.wanted.as_ref().filter(|wanted| wanted.is_disjoint(&self.suite.stale)) else {
            return;
        };
        let is_idle =
            |seen: &Observation| seen.passed() && !seen.reach.iter().any(|site| wanted.contains(site));
        for (group, whole) in self.suite.groups.iter_mut().zip(wholes) {
            group.is_idle = whole.as_ref().is_some_and(is_idle);
        }
    }

    /// Tests that pass alone and in the whole group may still fail in a part of it, which would look like a kill.
    fn try_companies(&mut self, pool: &mut Pool) -> Result<()> {
        let suite = &self.suite;
        let is_used = |file: &usize| {
            let group = suite.tests[*file].group;
            !suite.is_cheap(group) && !suite.groups[group].is_idle && suite.company(*file).len() > 1
        };
        let files: Vec<usize> = suite.cheap_files.keys().copied().filter(is_used).collect();
        let unsound = pool.map(&files, |worker, file| {
            let batch = Batch { group: suite.tests[*file].group, tests: suite.company(*file).to_vec() };
            let seen = suite.in_turn(&batch, false, || self.watch(worker, &batch, false))?;
            Ok((!seen.passed()).then_some(*file))
        })?;
        self.suite.cheap_files.retain(|file, _| !unsound.contains(&Some(*file)));
        Ok(())
    }

    fn watch(&self, worker: &mut Worker, batch: &Batch, sealed: bool) -> Result<Observation> {
        worker.page.arm(SwitchOn::default(), None)?;
        worker.page.forget_reach()?;
        // A limit that is never met makes the keeper measure memory.
        let switches = if self.is_switched { Switches::AllOff } else { Switches::None };
        let time = self.time_limit.or(self.lone_limits[batch.group].filter(|_| batch.tests.len() == 1));
        let conditions = Conditions {
            sealed,
            switches,
            fresh: self.suite.groups[batch.group].cold || self.prepared.habits.isolated,
            limits: Limits { memory: Some(u64::MAX), time, ..Limits::default() },
            ..Conditions::default()
        };
        let mut run = self.prepared.groups[batch.group].run(worker, &self.suite.names(batch), conditions)?;
        let done = &run.finished;
        let cost = Cost {
            time: done.elapsed,
            idle: done.idle,
            steps: worker.page.steps()?.0,
            memory: done.peak_memory,
            output: done.output_bytes,
        };
        if run.outcome == Outcome::Passed {
            run.finished.output = String::new();
        }
        Ok(Observation { run, cost, reach: worker.page.reach()?, stale: worker.page.stale()? })
    }
}
