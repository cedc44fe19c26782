//! Doubting a failure: whether luck, a clash, a warm process or the order of tests is behind it, and not the mutant.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Finding, Stage, Testimony, Trial, Try, clash_note};
use crate::judge::baseline::set_aside;
use crate::judge::suite::Batch;
use crate::runner::{Outcome, Overrun, Run, Warmth};
use crate::{Error, Event, Judgement, Result, Verdict};

const FIRST_KILL_RERUNS: usize = 3;
const CHEAP_RERUN: Duration = Duration::from_millis(100);
const CONTROL_RUNS: usize = 12;
const CONTROL_TIME: Duration = Duration::from_secs(3);

impl<S: Stage> Trial<'_, S> {
    /// Looks for every other reason for a failure: luck, a clash, damaged files, or the order of tests.
    pub(super) fn confirm(
        &mut self,
        batch: &Batch,
        failure: Run,
        time: Option<Duration>,
    ) -> Result<Testimony> {
        let suite = self.suite();
        if suite.habits.keeps_apart && suite.is_contained(batch) {
            return Ok(self.conclude(batch, failure));
        }
        let culprit = suite.named(batch, &failure.culprits).first().copied();
        let mut witness = culprit
            .filter(|test| !suite.tests[*test].dependent)
            .filter(|test| !(self.fresh && suite.tests[*test].fails_fresh.load(Relaxed)))
            .map_or_else(|| batch.clone(), |test| suite.alone(test));
        let is_trusted = culprit.is_some_and(|test| self.is_trusted(test));
        let contained = suite.is_contained(batch);

        let is_absolved = failure.is_absolved;
        let mut run = failure;
        let usual = suite.cost(&witness).time.max(if self.is_warm(batch) {
            Duration::ZERO
        } else {
            run.finished.elapsed
        });
        let company = culprit.and_then(|test| self.company(batch, test));
        let reruns = match is_trusted {
            _ if contained && run.outcome == Outcome::Overran(Overrun::Steps) => 0,
            // The run in company repeats the failure.
            true if contained && ((witness == *batch && usual > CHEAP_RERUN) || company.is_some()) => 0,
            false if run.outcome == Outcome::Failed && usual < 10 * CHEAP_RERUN => FIRST_KILL_RERUNS,
            _ => 1,
        };
        for _ in run.repeats..reruns {
            let mut again = self.attempt(&witness, Try::Again, time)?;
            if again.outcome == Outcome::Passed && witness != *batch {
                witness = batch.clone();
                again = self.attempt(&witness, Try::Again, time)?;
            }
            match again.outcome {
                Outcome::Passed => return self.weigh_disagreement(&witness, culprit),
                Outcome::Overran(Overrun::Clock) => {}
                _ => run = again,
            }
        }
        let is_new_start = self.fresh && suite.members(&witness).any(|test| !test.passes_fresh.load(Relaxed));
        let is_in_doubt = !(is_trusted && contained) || self.is_reusing(batch) || self.is_untried(&witness);
        if (S::SWITCHED || self.is_reusing(batch)) && ((is_in_doubt && !is_absolved) || is_new_start) {
            let control = self.attempt(&witness, Try::Control, None)?;
            if control.outcome != Outcome::Passed {
                return self.recant(&witness, &control);
            } else if self.fresh && witness.tests.len() == 1 {
                suite.tests[witness.tests[0]].passes_fresh.store(true, Relaxed);
            }
        }
        if let Some((test, company)) = culprit.zip(company)
            && self.attempt(&company, Try::Again, None)?.outcome == Outcome::Passed
        {
            suite.tests[test].leans_on_company.store(true, Relaxed);
            // The rest of the batch is still unheard, and the company may have gaps.
            return self.hear(&self.usable(&suite.whole(batch.group)));
        }
        if let Some(test) = culprit {
            suite.tests[test].confirmed_kills.fetch_add(1, Relaxed);
        }
        Ok(self.conclude(&witness, run))
    }

    /// The tests up to a killer, if it ran without some of them. What they leave behind may hide the mutant from it.
    fn company(&self, batch: &Batch, killer: usize) -> Option<Batch> {
        let company = self.usable(&self.suite().up_to(killer));
        let is_new = company.tests.iter().any(|test| batch.tests.binary_search(test).is_err());
        (self.suite().habits.shares_state && is_new).then_some(company)
    }

    /// The baseline has run each test alone, and all together, but no other choice of them.
    fn is_untried(&self, batch: &Batch) -> bool {
        batch.tests.len() > 1 && *batch != self.usable(&self.suite().whole(batch.group))
    }

    /// Whether a batch that failed with no mutant always does, for lack of the tests that the whole group has.
    fn lacks_others(&mut self, batch: &Batch, whole: &Batch) -> Result<bool> {
        let is_untried = self.is_untried(batch);
        let mut passes =
            |batch| Ok::<_, Error>(self.attempt(batch, Try::Control, None)?.outcome == Outcome::Passed);
        Ok(is_untried && !passes(batch)? && !passes(batch)? && passes(whole)?)
    }

    /// A batch has failed and then passed with the same mutant.
    fn weigh_disagreement(&mut self, batch: &Batch, culprit: Option<usize>) -> Result<Testimony> {
        if self.is_reusing(batch) {
            return Ok(self.start_afresh());
        }
        let (suite, began) = (self.suite(), Instant::now());
        for count in 0..CONTROL_RUNS {
            if count >= 3 && began.elapsed() > CONTROL_TIME {
                break;
            }
            let control = self.attempt(batch, Try::Control, None)?;
            if control.outcome != Outcome::Passed {
                return self.recant(batch, &control);
            }
        }
        let suspects: Vec<usize> = culprit.map_or_else(|| batch.tests.clone(), |test| vec![test]);
        let name = suite.tests[suspects[0]].name.clone();
        if suite.is_contained(batch)
            || self.session.workers == 1
            || self.attempt(batch, Try::Again, None)?.outcome != Outcome::Passed
        {
            return Ok(Testimony::Wavered(name));
        }
        if suspects.iter().filter(|test| !suite.tests[**test].exclusive.swap(true, Relaxed)).count() > 0 {
            suite.revisions.fetch_add(1, Relaxed);
            (self.session.court.observe)(Event::Note(clash_note(&name)));
            // A clash can hide a mutant as well as feign a kill.
            let ids: Vec<_> = suspects.iter().map(|test| suite.tests[*test].id).collect();
            self.session.ledger.withdraw(|judgement| {
                let was_heard = judgement.is_static
                    || judgement.covered_by.is_empty()
                    || judgement.covered_by.iter().any(|id| ids.contains(id));
                judgement.verdict == Verdict::Survived && was_heard
            })?;
        }
        Ok(Testimony::Passed)
    }

    /// A batch has failed with no mutant, so its failing tests lose their say.
    pub(super) fn recant(&mut self, batch: &Batch, control: &Run) -> Result<Testimony> {
        let whole = self.usable(&self.suite().whole(batch.group));
        if self.is_reusing(batch) {
            return Ok(self.start_afresh());
        } else if self.suite().habits.warmth == Warmth::Forked && self.fresh && *batch != whole {
            // These tests may need what other files do when they are loaded.
            self.suite().members(batch).for_each(|test| test.fails_fresh.store(true, Relaxed));
            return self.hear(&whole);
        } else if let Outcome::Broken(cause) | Outcome::DoesNotCompile(cause) = &control.outcome {
            return Ok(Testimony::Decided(Finding::Judged(Judgement::new(Verdict::Error, cause))));
        } else if self.lacks_others(batch, &whole)? {
            return self.hear(&whole);
        }
        let named = self.suite().named(batch, &control.culprits);
        for test in if named.is_empty() { &batch.tests } else { &named } {
            set_aside(
                self.session.runner,
                self.suite(),
                *test,
                &control.culprits,
                self.session.court.observe,
            );
            self.session
                .ledger
                .withdraw(|judgement| judgement.killer == Some(self.suite().tests[*test].id))?;
        }
        Ok(Testimony::Recanted)
    }
}
