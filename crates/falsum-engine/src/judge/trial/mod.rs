//! Trying one mutant against a plan of tests, and believing a failure only once it has been confirmed.

mod confirm;

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Session;
use super::limits::Cost;
use super::suite::{Batch, Suite};
use crate::runner::{Conditions, Outcome, Overrun, Run, Switches, Warmth};
use crate::worker::Worker;
use crate::{Judgement, Result, Verdict};

/// A test's first kills are repeated more often, and checked against the original if that is cheap.
/// After that it has earned some trust.
const KILLS_TO_EARN_TRUST: u32 = 3;
pub const ONLY_FLAKY: &str = "only flaky tests run this code";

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
    /// Undoes what tests have done to the project's files, where that is not done after each run.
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
        let doubt = doubt.or_else(|| (!heard).then(|| ONLY_FLAKY.to_owned()));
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
            let run = self.stage.run(self.worker, batch, mutated, conditions, step_limit)?;
            Ok(Run { outcome: run.outcome.doubted(&run.finished), ..run })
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
