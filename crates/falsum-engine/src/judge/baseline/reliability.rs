//! Which tests can be relied on, and which are flaky, depend on others, fail, or leave files behind.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use falsum_sandbox::Mirror;

use super::{Failure, Observation, Survey};
use crate::judge::Session;
use crate::judge::limits::Cost;
use crate::judge::suite::{Batch, Suite};
use crate::page::SwitchOn;
use crate::runner::{Conditions, Runner, Warmth};
use crate::worker::Worker;
use crate::{Event, Observer, Result};

impl Survey<'_> {
    /// Runs a batch several times with nothing else going on. Gives a run that passed and one that failed.
    pub(super) fn repeat(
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
    pub(super) fn settle(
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

/// Where nothing undoes their writes, finds the tests that leave files in the project. Each must find it tidy, so it
/// runs with no other.
pub fn find_litterers(session: &Session, worker: &mut Worker, mirror: &Mirror) -> Result<()> {
    let (suite, snapshot, overlay) =
        (&session.suite, &session.court.state.snapshot, &session.prepared.overlay);
    let is_littered = || -> Result<bool> {
        let found = mirror.is_littered(snapshot);
        mirror.sync(snapshot, overlay)?;
        Ok(found)
    };
    if !mirror.undoes_writes() && is_littered()? && !suite.habits.opaque {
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
