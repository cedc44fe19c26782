//! Trying one mutant against a plan of tests, and believing a failure only once it has been confirmed.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Session;
use super::baseline::set_aside;
use super::limits::Cost;
use super::suite::{Batch, Suite};
use crate::runner::{Conditions, Outcome, Overrun, Run, Switches, Warmth};
use crate::worker::Worker;
use crate::{Event, Judgement, Result, Verdict};

/// A test's first kills are repeated more often, and checked against the original if that is cheap.
/// After that it has earned some trust.
const KILLS_TO_EARN_TRUST: u32 = 3;
const FIRST_KILL_RERUNS: usize = 3;
const CHEAP_RERUN: Duration = Duration::from_millis(100);
const CONTROL_RUNS: usize = 12;
const CONTROL_TIME: Duration = Duration::from_secs(3);

/// Where tests can be run with a mutant and without it.
pub trait Stage {
    /// Whether taking the mutant out costs no build.
    const SWITCHED: bool;

    /// Gets ready to run a batch. Gives a run if that has already decided the matter.
    fn ready(&mut self, worker: &mut Worker, batch: &Batch, mutated: bool) -> Result<Option<Run>>;
    fn run(
        &mut self,
        worker: &mut Worker,
        batch: &Batch,
        mutated: bool,
        conditions: Conditions,
        step_limit: Option<u64>,
    ) -> Result<Run>;
    /// Undoes what tests have done to the project's files.
    fn restore(&mut self) -> Result<()>;
}

pub enum Finding {
    Judged(Judgement),
    NeedsPlain(&'static str),
}

/// What came of a batch.
enum Testimony {
    Passed,
    /// The mutant makes the batch pass on one run and fail on another.
    Wavered(String),
    /// A test was found unreliable; the batch must run again.
    Recanted,
    Decided(Finding),
}

#[derive(Clone, Copy, PartialEq)]
enum Try {
    First,
    /// With no other test that reaches outside, and with the project's files restored.
    Again,
    Control,
}

pub struct Trial<'a, S> {
    pub session: &'a Session<'a>,
    pub worker: &'a mut Worker,
    pub stage: &'a mut S,
    /// Whether no warm process will do for this mutant.
    pub fresh: bool,
}

impl<'a, S: Stage> Trial<'a, S> {
    fn suite(&self) -> &'a Suite {
        &self.session.suite
    }

    pub fn judge(&mut self, plan: &[Batch]) -> Result<Finding> {
        let began = Instant::now();
        loop {
            let revisions = self.suite().revisions.load(Relaxed);
            let finding = self.hear_all(plan)?;
            match finding.filter(|_| self.suite().revisions.load(Relaxed) == revisions) {
                Some(Finding::Judged(judgement)) => {
                    return Ok(Finding::Judged(Judgement { duration: began.elapsed(), ..judgement }));
                }
                Some(other) => return Ok(other),
                None => {}
            }
        }
    }

    fn hear_all(&mut self, plan: &[Batch]) -> Result<Option<Finding>> {
        let (mut doubt, mut heard) = (None, false);
        for batch in plan {
            let batch = self.usable(batch);
            if batch.tests.is_empty() {
                continue;
            }
            heard = true;
            match self.hear(&batch)? {
                Testimony::Passed => {}
                Testimony::Wavered(name) => {
                    doubt = Some(format!("with this mutant, `{name}` both passes and fails"))
                }
                Testimony::Recanted => return Ok(None),
                Testimony::Decided(finding) => return Ok(Some(finding)),
            }
        }
        let doubt = doubt.or_else(|| (!heard).then(|| "only flaky tests run this code".to_owned()));
        let survived = Judgement { verdict: Verdict::Survived, ..Judgement::default() };
        Ok(Some(Finding::Judged(doubt.map_or(survived, |reason| Judgement::new(Verdict::Flaky, reason)))))
    }

    fn usable(&self, batch: &Batch) -> Batch {
        let is_usable = |test: &usize| {
            let test = &self.suite().tests[*test];
            !(test.flaky.load(Relaxed) || (S::SWITCHED && test.needs_plain.load(Relaxed)))
        };
        Batch { group: batch.group, tests: batch.tests.iter().copied().filter(is_usable).collect() }
    }

    fn is_trusted(&self, test: usize) -> bool {
        self.suite().tests[test].confirmed_kills.load(Relaxed) >= KILLS_TO_EARN_TRUST
    }

    fn is_warm(&self, batch: &Batch) -> bool {
        let (habits, cold) = (self.suite().habits, self.suite().groups[batch.group].cold);
        (S::SWITCHED || habits.stays_warm)
            && habits.warmth != Warmth::None
            && !(self.fresh || cold || habits.isolated)
    }

    fn is_reusing(&self, batch: &Batch) -> bool {
        self.is_warm(batch) && self.suite().habits.warmth == Warmth::Reused
    }

    /// What an earlier run left in the process may be to blame, so the trial begins again in new ones.
    fn start_afresh(&mut self) -> Testimony {
        self.worker.dismiss_last();
        self.fresh = true;
        Testimony::Recanted
    }

    fn attempt(&mut self, batch: &Batch, kind: Try, time: Option<Duration>) -> Result<Run> {
        let (suite, rules, mutated) = (self.suite(), self.session.rules, kind != Try::Control);
        if let Some(decided) = self.stage.ready(self.worker, batch, mutated)? {
            return Ok(decided);
        }
        let (mut cost, contained) = (suite.cost(batch), suite.is_contained(batch));
        let fresh = !self.is_warm(batch);
        cost.steps += suite.groups[batch.group].load_steps;
        let mut limits = cost.limits(rules.timeout);
        limits.time = if mutated { time.or(limits.time) } else { Some(2 * cost.second_try()) };
        limits.deadlock = mutated && !rules.thorough;
        // A fresh start is not in what a warm process cost.
        let is_comparable = S::SWITCHED && contained && (!fresh || suite.habits.warmth == Warmth::None);
        limits.work = (is_comparable && mutated && !rules.thorough && rules.timeout.is_none())
            .then(|| cost.work_limit(suite.groups[batch.group].overhead));
        let switches = match (S::SWITCHED, mutated) {
            (false, _) => Switches::None,
            (true, false) => Switches::AllOff,
            (true, true) => Switches::OneOn,
        };
        // A test that is cut short cannot clean up what it did outside; a driver stops only between tests.
        let stop_at_failure = (contained && kind == Try::First) || suite.habits.warmth != Warmth::None;
        // Nothing outside can wake a test that keeps to itself.
        let patience = (limits.deadlock && contained).then(|| cost.patience());
        let step_limit = (mutated && !rules.thorough).then(|| cost.step_limit(suite.habits.pace));
        let own_limit = |test: &usize| suite.cost(&suite.alone(*test)).step_limit(suite.habits.pace);
        let has_own = step_limit.is_some() && batch.tests.len() > 1 && suite.habits.warmth == Warmth::Forked;
        let step_limits: &[u64] = &batch.tests.iter().filter(|_| has_own).map(own_limit).collect::<Vec<_>>();
        let conditions = Conditions {
            limits,
            sealed: false,
            stop_at_failure,
            switches,
            fresh,
            contained,
            repeat: S::SWITCHED && contained && kind == Try::First,
            step_limits,
            patience,
        };
        let alone = kind != Try::First || suite.is_exclusive(batch);
        suite.in_turn(batch, alone, || {
            if alone && !contained {
                self.stage.restore()?;
            }
            self.stage.run(self.worker, batch, mutated, conditions, step_limit)
        })
    }

    fn hear(&mut self, batch: &Batch) -> Result<Testimony> {
        let mut run = self.attempt(batch, Try::First, None)?;
        if matches!(run.outcome, Outcome::Broken(_)) {
            run = self.attempt(batch, Try::Again, None)?;
        }
        let mut time = None;
        if run.outcome == Outcome::Overran(Overrun::Clock) {
            // The original is timed afresh, in case it is the machine that has slowed.
            let control = self.attempt(batch, Try::Control, None)?;
            if control.outcome != Outcome::Passed {
                return self.recant(batch, &control);
            }
            let now =
                Cost { time: control.finished.elapsed.max(self.suite().cost(batch).time), ..Cost::default() };
            time = Some(
                self.session
                    .rules
                    .timeout
                    .map_or(now.second_try(), |timeout| timeout.max(2 * control.finished.elapsed)),
            );
            // A try that had the processor to itself for about that long was not held up by the machine.
            let was_busy = time.is_some_and(|time| run.finished.busy > time.mul_f64(0.9));
            if !(was_busy && self.suite().is_contained(batch)) || self.is_reusing(batch) {
                run = self.attempt(batch, Try::Again, time)?;
            }
        }
        match run.outcome {
            Outcome::Failed | Outcome::Overran(Overrun::Deadlock) => self.confirm(batch, run, time),
            Outcome::Overran(Overrun::Steps | Overrun::Work)
                if !self.suite().is_contained(batch) || self.is_reusing(batch) =>
            {
                self.confirm(batch, run, time)
            }
            _ => Ok(self.conclude(batch, run)),
        }
    }

    /// Looks for every other reason for a failure: luck, a clash, damaged files, or the order of tests.
    fn confirm(&mut self, batch: &Batch, failure: Run, time: Option<Duration>) -> Result<Testimony> {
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
        let is_in_doubt = !(is_trusted && contained) || self.is_reusing(batch);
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
            return Ok(Testimony::Passed);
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
    fn recant(&mut self, batch: &Batch, control: &Run) -> Result<Testimony> {
        let whole = self.usable(&self.suite().whole(batch.group));
        if self.is_reusing(batch) {
            return Ok(self.start_afresh());
        } else if self.suite().habits.warmth == Warmth::Forked && self.fresh && *batch != whole {
            // These tests may need what other files do when they are loaded.
            self.suite().members(batch).for_each(|test| test.fails_fresh.store(true, Relaxed));
            return self.hear(&whole);
        } else if let Outcome::Broken(cause) | Outcome::DoesNotCompile(cause) = &control.outcome {
            return Ok(Testimony::Decided(Finding::Judged(Judgement::new(Verdict::Error, cause))));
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

    fn conclude(&self, batch: &Batch, run: Run) -> Testimony {
        let (verdict, reason) = match run.outcome {
            Outcome::Passed => return Testimony::Passed,
            Outcome::NeedsPlain(reason) => return Testimony::Decided(Finding::NeedsPlain(reason)),
            Outcome::Failed => (
                Verdict::Killed,
                run.culprits
                    .first()
                    .filter(|_| self.suite().habits.opaque)
                    .map(|name| format!("`{name}` failed")),
            ),
            Outcome::Overran(overrun) => (Verdict::Timeout, Some(overrun.reason().to_owned())),
            Outcome::DoesNotCompile(complaint) => (Verdict::Unviable, Some(complaint)),
            Outcome::Equivalent(proof) => (Verdict::Ignored, Some(format!("equivalent: {proof}"))),
            Outcome::Broken(cause) => (Verdict::Error, Some(cause)),
            Outcome::BrokeSeal => {
                (Verdict::Error, Some("the tests made a system call that is not allowed here".to_owned()))
            }
        };
        let killer = self
            .suite()
            .named(batch, &run.culprits)
            .first()
            .filter(|_| verdict.is_detected())
            .map(|test| self.suite().tests[*test].id);
        Testimony::Decided(Finding::Judged(Judgement {
            verdict,
            reason,
            killer,
            output: run.finished.output,
            ..Judgement::default()
        }))
    }
}

pub fn clash_note(name: &str) -> String {
    format!(
        "`{name}` clashes with other workers over a file or a port, so it now runs alone. Derive such names from FALSUM_WORKER to run in parallel."
    )
}
