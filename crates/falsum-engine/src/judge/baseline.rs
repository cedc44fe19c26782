//! The unmutated run: each group whole and each test alone, to learn reach, cost and which tests to trust.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::{Limits, Mirror, can_seal};

use super::limits::Cost;
use super::listing::list;
use super::suite::{Batch, Suite};
use super::{Court, Rules, Session};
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

    /// Runs a batch several times with nothing else going on. Gives a run that passed and one that failed.
    fn repeat(
        &self,
        worker: &mut Worker,
        batch: &Batch,
    ) -> Result<(Option<Observation>, Option<Observation>)> {
        let (mut passed, mut failed, mut spent) = (None, None, Duration::ZERO);
        for count in 0..8 {
            if (passed.is_some() && failed.is_some()) || (count >= 2 && spent > Duration::from_secs(2)) {
                break;
            }
            let seen = self.watch(worker, batch, false)?;
            spent += seen.cost.time;
            if !seen.passed() && self.prepared.habits.warmth == Warmth::Reused {
                worker.dismiss_all();
            }
            if seen.passed() { passed = Some(seen) } else { failed = Some(seen) }
        }
        Ok((passed, failed))
    }

    /// Sorts a group's tests into sound, flaky, order-dependent and failing, and files their reach.
    fn settle(
        &mut self,
        worker: &mut Worker,
        group: usize,
        mut whole: Option<Observation>,
        alone: Vec<(Observation, bool)>,
    ) -> Result<Vec<Failure>> {
        let members = self.suite.groups[group].tests.clone();
        let failed_together = whole
            .as_ref()
            .map_or_else(Vec::new, |seen| self.suite.named(&self.suite.whole(group), &seen.run.culprits));
        let mut fail_alone = Vec::new();
        for (test, (mut seen, contained)) in members.into_iter().zip(alone) {
            self.suite.tests[test].contained = contained;
            // A first failure may have come from a clash with the other workers.
            let failed_alone = !seen.passed();
            if failed_alone || failed_together.contains(&test) {
                match self.repeat(worker, &self.suite.alone(test))? {
                    (Some(passed), None) => seen = passed,
                    (None, Some(failed)) if failed_alone => {
                        fail_alone.push(Failure {
                            batch: self.suite.alone(test),
                            failing: vec![test],
                            run: failed.run,
                        });
                        continue;
                    }
                    (passed, failed) => {
                        let culprits = failed.map(|seen| seen.run.culprits).unwrap_or_default();
                        set_aside(self.runner, &self.suite, test, &culprits, self.observe);
                        seen = passed.unwrap_or(seen);
                    }
                }
            }
            self.suite.tests[test].cost = seen.cost;
            seen.reach.iter().for_each(|site| self.suite.reach[*site as usize].push(test as u32));
        }

        // A test that fails alone is believed to depend on the others only if they carry it every time.
        let mut unsure = whole.as_ref().is_some_and(|seen| !seen.passed() || !fail_alone.is_empty());
        while unsure {
            let mut batch = self.suite.whole(group);
            batch.tests.retain(|test| !self.suite.tests[*test].flaky.load(Relaxed));
            if batch.tests.is_empty() {
                return Ok(Vec::new());
            }
            let (passed, failed) = self.repeat(worker, &batch)?;
            let culprits =
                failed.as_ref().map_or_else(Vec::new, |seen| self.suite.named(&batch, &seen.run.culprits));
            unsure = passed.is_some() && failed.is_some();
            if unsure {
                let suspects = if culprits.is_empty() { &batch.tests } else { &culprits };
                suspects
                    .iter()
                    .for_each(|test| set_aside(self.runner, &self.suite, *test, &[], self.observe));
                fail_alone.retain(|failure| !suspects.contains(&failure.failing[0]));
            } else if let Some(failed) = failed {
                if !fail_alone.is_empty() {
                    let failing = if culprits.is_empty() {
                        fail_alone.iter().map(|failure| failure.failing[0]).collect()
                    } else {
                        culprits
                    };
                    return Ok(vec![Failure { batch, failing, run: failed.run }]);
                }
                let file = self.prepared.groups[group].file();
                (self.observe)(Event::Note(format!(
                    "The tests in {file} fail in one process and pass apart, so each gets its own, as under nextest."
                )));
                self.suite.groups[group].isolated = true;
            }
            whole = passed;
        }
        let Some(whole) = whole else {
            self.suite.groups[group].cost = self
                .suite
                .members(&self.suite.whole(group))
                .fold(Cost::default(), |cost, test| cost.then(test.cost));
            return Ok(fail_alone);
        };
        self.suite.groups[group].cost = whole.cost;
        fail_alone.iter().for_each(|failure| self.suite.tests[failure.failing[0]].dependent = true);
        for site in whole.reach {
            let by_own_test = self.suite.reach[site as usize]
                .last()
                .is_some_and(|test| self.suite.tests[*test as usize].group == group);
            if !by_own_test || !fail_alone.is_empty() {
                self.suite.group_reach.entry(site).or_default().push(group);
            }
        }
        Ok(Vec::new())
    }
}

/// Takes a flaky test's say away. Within a whole command, `culprits` are the tests that really failed.
pub fn set_aside(runner: &dyn Runner, suite: &Suite, test: usize, culprits: &[String], observe: Observer) {
    let name = culprits.first().filter(|_| suite.habits.opaque).unwrap_or(&suite.tests[test].name);
    let fate = if suite.habits.opaque && runner.excuse(culprits) {
        "It is"
    } else if suite.tests[test].flaky.swap(true, Relaxed) {
        return;
    } else if suite.habits.opaque {
        "Leave it out of the test command, which as a whole is"
    } else {
        "It is"
    };
    suite.revisions.fetch_add(1, Relaxed);
    observe(Event::Warning(format!(
        "`{name}` is flaky: it both passes and fails with no mutant. {fate} set aside and kills nothing."
    )));
}

/// Finds the tests that leave files in the project. Each must find it tidy, so it runs with no other.
pub fn find_litterers(session: &Session, worker: &mut Worker, mirror: &Mirror) -> Result<()> {
    let (suite, snapshot, overlay) =
        (&session.suite, &session.court.state.snapshot, &session.prepared.overlay);
    let is_littered = || -> Result<bool> {
        let found = mirror.is_littered(snapshot, overlay);
        mirror.sync(snapshot, overlay)?;
        Ok(found)
    };
    if is_littered()? && !suite.habits.opaque {
        for test in suite.tests.iter().filter(|test| !test.contained && !suite.groups[test.group].is_idle) {
            worker.page.arm(SwitchOn::default(), None)?;
            let fresh = suite.groups[test.group].cold;
            let conditions = Conditions { limits: test.cost.limits(None), fresh, ..Conditions::default() };
            session.prepared.groups[test.group].run(worker, &[&test.name], conditions)?;
            test.exclusive.store(is_littered()?, Relaxed);
        }
    }
    Ok(())
}
