//! Sorting the tests of a group into sound ones, flaky ones, those that depend on others, and those that always fail.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use super::failures::Failure;
use super::measure::Baseline;
use super::tester::Measurement;
use crate::runner::Worker;
use crate::suite::{Batch, Cost, HealthReport};
use crate::{Event, Note, Result};

/// How often a suspect batch runs. After the fewest, `REPEAT_TIME` ends it.
const FEWEST_REPEATS: usize = 2;
const MOST_REPEATS: usize = 8;
const REPEAT_TIME: Duration = Duration::from_secs(2);

/// A run that passed and a run that failed, as far as there were any.
#[derive(Default)]
pub(super) struct Repeats {
    pub passed: Option<Measurement>,
    pub failed: Option<Measurement>,
}

impl Baseline<'_> {
    /// Runs a batch several times while nothing else is going on.
    pub(super) fn repeat(&self, worker: &mut dyn Worker, batch: &Batch) -> Result<Repeats> {
        let (mut repeats, mut spent) = (Repeats::default(), Duration::ZERO);
        for count in 0..MOST_REPEATS {
            let is_flaky = repeats.passed.is_some() && repeats.failed.is_some();
            if is_flaky || (count >= FEWEST_REPEATS && spent > REPEAT_TIME) {
                break;
            }
            let seen = self.measure(worker, batch, false)?;
            spent += seen.cost.time;
            if !seen.passed() && self.suite.isolation().is_reused() {
                worker.stop_warm_processes();
            }
            if seen.passed() { repeats.passed = Some(seen) } else { repeats.failed = Some(seen) }
        }
        Ok(repeats)
    }

    /// Enters the cost and the reach of a group and its tests in the suite, and gives the tests that always fail.
    pub(super) fn assess_group(
        &mut self,
        worker: &mut dyn Worker,
        group: usize,
        mut whole: Option<Measurement>,
        alone: Vec<Measurement>,
    ) -> Result<Vec<Failure>> {
        let mut fail_alone = self.assess_tests(worker, group, whole.as_ref(), alone)?;
        let (order_dependent, failed_apart) = whole.as_mut().map_or_else(Default::default, |seen| {
            (std::mem::take(&mut seen.order_dependent), std::mem::take(&mut seen.failed_apart))
        });
        // A test that fails without the others counts as dependent on them only if it passes with them every time.
        let has_dependent = !(fail_alone.is_empty() && failed_apart.is_empty());
        let mut is_unsure = whole.as_ref().is_some_and(|seen| !seen.passed() || has_dependent);
        while is_unsure {
            let batch = self.dispatcher.health().without_flaky(self.suite.whole(group));
            if batch.tests.is_empty() {
                return Ok(Vec::new());
            }
            let Repeats { passed, failed } = self.repeat(worker, &batch)?;
            (is_unsure, whole) = (passed.is_some() && failed.is_some(), passed);
            let Some(failed) = failed else { break };
            let named = self.suite.failed(&batch, &failed.run.failed_tests);
            if is_unsure {
                let suspects = if named.is_empty() { &batch.tests } else { &named };
                suspects.iter().try_for_each(|test| self.report_flaky(*test, Vec::new()))?;
                fail_alone.retain(|failure| !suspects.contains(&failure.tests[0]));
            } else if fail_alone.is_empty() {
                let file = self.tester.prepared.groups[group].file().to_owned();
                (self.context.observe)(Event::Note(Note::NeedsProcessPerTest { file }));
                self.suite.groups[group].process_per_test = true;
            } else {
                let tests = if named.is_empty() {
                    fail_alone.iter().map(|one| one.tests[0]).collect()
                } else {
                    named
                };
                return Ok(vec![Failure { batch, tests, run: failed.run }]);
            }
        }
        let Some(whole) = whole else {
            let all = self.suite.whole(group);
            self.suite.groups[group].cost =
                self.suite.members(&all).fold(Cost::default(), |cost, test| cost.then(test.cost));
            return Ok(fail_alone);
        };
        self.suite.groups[group].cost = whole.cost;
        fail_alone.iter().for_each(|failure| self.suite.tests[failure.tests[0]].dependent = true);
        for test in &self.suite.groups[group].tests {
            let test = &mut self.suite.tests[*test];
            test.dependent |= failed_apart.contains(&test.name);
        }
        let needed = self.needed_by_dependent_tests(group);
        for site in order_dependent.iter().copied().chain(whole.reach).collect::<BTreeSet<_>>() {
            let reaching = self.suite.reach[site as usize].iter().rev().map(|test| *test as usize);
            let mut own = reaching.take_while(|test| self.suite.tests[*test].group == group).peekable();
            let is_unknown =
                own.peek().is_none() || !fail_alone.is_empty() || order_dependent.contains(&site);
            if is_unknown || (!needed.is_empty() && own.any(|test| needed.contains(&test))) {
                self.suite.group_reach.entry(site).or_default().push(group);
            }
        }
        Ok(Vec::new())
    }

    /// The tests that come before a dependent one in its file. It may check what their code has left behind.
    fn needed_by_dependent_tests(&self, group: usize) -> HashSet<usize> {
        let (suite, mut files) = (&self.suite, HashSet::new());
        let is_needed = |test: &usize| {
            let file = self.tester.prepared.groups[group].file_of(&suite.tests[*test].name);
            let is_needed = files.contains(file);
            files.extend(suite.tests[*test].dependent.then_some(file));
            is_needed
        };
        suite.groups[group].tests.iter().rev().copied().filter(is_needed).collect()
    }

    /// Gives the tests that cannot be relied on alone.
    fn assess_tests(
        &mut self,
        worker: &mut dyn Worker,
        group: usize,
        whole: Option<&Measurement>,
        alone: Vec<Measurement>,
    ) -> Result<Vec<Failure>> {
        let (all, mut failures) = (self.suite.whole(group), Vec::new());
        let failed_together = whole
            .filter(|seen| !seen.passed())
            .map_or_else(Vec::new, |seen| self.suite.failed(&all, &seen.run.failed_tests));
        for (test, mut seen) in all.tests.into_iter().zip(alone) {
            // A first failure may have come from a clash with the other workers.
            if !seen.passed() || failed_together.contains(&test) {
                let batch = self.suite.alone(test);
                match self.repeat(worker, &batch)? {
                    Repeats { passed: Some(passed), failed: None } => seen = passed,
                    // One that passes with its group may race only when it is alone. The group's repeats will tell.
                    Repeats { passed, failed: Some(failed) }
                        if (passed.is_none() && !seen.passed()) || whole.is_some_and(Measurement::passed) =>
                    {
                        failures.push(Failure { batch, tests: vec![test], run: failed.run });
                        continue;
                    }
                    Repeats { passed, failed } => {
                        self.report_flaky(
                            test,
                            failed.map(|seen| seen.run.failed_tests).unwrap_or_default(),
                        )?;
                        seen = passed.unwrap_or(seen);
                    }
                }
            }
            self.suite.tests[test].cost = seen.cost;
            seen.reach.iter().for_each(|site| self.suite.reach[*site as usize].push(test as u32));
        }
        Ok(failures)
    }

    fn report_flaky(&self, test: usize, failed_tests: Vec<String>) -> Result<()> {
        self.dispatcher.report(&self.suite, test, &HealthReport::Flaky { failed_tests })
    }
}
