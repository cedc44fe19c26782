//! Trying one mutant against a plan of tests.
//!
//! `rules` decides what to run next and when a failure is a kill. This file only carries that out, and passes what it
//! learns about tests to the dispatcher.

mod rules;
mod situation;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use falsum_mutate::MutantId;
use tracing::debug;

pub use self::rules::next_step;
pub use self::situation::{Shortcuts, Situation};
use crate::runner::{Conditions, Outcome, Run, Worker};
use crate::suite::{Batch, Health, HealthReport};
use crate::{JudgedOn, Judgement, PlainReason, PreparedRun, Reason, Result, Verdict};

pub enum Step {
    Run(Request),
    /// Comes with what was learned about tests, by their indexes.
    Conclude(BatchResult, Vec<(usize, HealthReport)>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Request {
    pub batch: Batch,
    pub purpose: Purpose,
    /// Takes the place of the limit that follows from the batch's cost.
    pub time_limit: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    First,
    /// Runs the mutant again, on restored files and with no uncontained test beside it.
    Repeat,
    /// Runs the mutant against its killer and all tests before that.
    InOrder,
    /// Runs the mutant against its killer, in the state that the tests before that leave with no mutant.
    InPlace,
    /// Runs the original as a repeat would.
    Control,
    /// Runs the original as `InPlace` would.
    ControlInPlace,
}

impl Purpose {
    pub fn is_mutated(self) -> bool {
        !matches!(self, Self::Control | Self::ControlInPlace)
    }

    fn is_in_place(self) -> bool {
        matches!(self, Self::InPlace | Self::ControlInPlace)
    }
}

pub enum BatchResult {
    Passed,
    /// With the mutant this test both passes and fails, and with the original it only passes.
    Inconsistent {
        test: usize,
    },
    /// The batch cannot decide, but this one can.
    RunInstead(Batch),
    /// An earlier run in the same process may be to blame, so the plan starts again in new processes.
    NeedsNewProcess,
    /// The tests fail only where they resume, so the plan starts again from the beginning of a process.
    CannotResume,
    /// A test was found flaky, so the plan starts again without it.
    StartAgain,
    Decided(Decision),
}

pub enum Decision {
    Judged(Judgement),
    NeedsPlain(PlainReason),
}

/// A build in which tests can run with one mutant and without it.
pub(crate) trait Executor {
    const PATH: JudgedOn;

    /// Builds what a batch needs. Gives a run if that has already decided the matter, as a compile error does.
    fn prepare(&mut self, worker: &mut dyn Worker, batch: &Batch, mutated: bool) -> Result<Option<Run>>;

    fn run(
        &mut self,
        worker: &mut dyn Worker,
        batch: &Batch,
        mutated: bool,
        conditions: Conditions,
        step_limit: Option<u64>,
    ) -> Result<Run>;

    /// As [`TestGroup::advance`](crate::runner::TestGroup::advance). The tests `must_avoid` the mutant's code, or may run it.
    fn advance(&mut self, worker: &mut dyn Worker, before: &Batch, must_avoid: bool) -> Result<usize>;

    /// Undoes what tests have done to the project's files, where that is not done after each run.
    fn restore(&mut self) -> Result<()>;
}

/// Lets `falsum plan` time each run and cut hangs short. `()` does nothing.
pub trait RunHook {
    fn before(&mut self, _request: &Request, _conditions: &mut Conditions) {}

    fn after(&mut self, _request: &Request, _conditions: &Conditions, _run: &mut Run) {}
}

impl RunHook for () {}

/// One mutant on one worker.
pub(crate) struct MutantRun<'a, E> {
    pub run: &'a PreparedRun<'a>,
    pub worker: &'a mut dyn Worker,
    pub executor: &'a mut E,
    pub hook: &'a mut dyn RunHook,
    pub mutant: MutantId,
    /// Each run of this mutant needs a new process.
    pub fresh: bool,
    pub shortcuts: Shortcuts<'a>,
}

impl<'a, E: Executor> MutantRun<'a, E> {
    fn situation<'h>(&self, health: &'h Health) -> Situation<'h>
    where
        'a: 'h,
    {
        let (Self { fresh, shortcuts, .. }, PreparedRun { context, suite, workers, .. }) = (self, self.run);
        let options = context.options;
        Situation {
            suite,
            health,
            options,
            path: E::PATH,
            fresh: *fresh,
            workers: *workers,
            shortcuts: *shortcuts,
        }
    }

    /// Has the tests before `test` run with no mutant, as far as they can. Gives the one at which a run can then resume.
    pub fn advance_to(&mut self, test: usize, must_avoid: bool) -> Result<Option<usize>> {
        let (suite, health) = (&self.run.suite, self.run.dispatcher.health());
        let mut before = self.situation(&health).usable(suite.up_to(test));
        before.tests.retain(|other| *other != test);
        if before.tests.is_empty() {
            return Ok(Some(test));
        }
        let done = suite.in_order(&before, health.is_exclusive(&before), || {
            self.executor.advance(self.worker, &before, must_avoid)
        })?;
        Ok((done > 0).then(|| before.tests.get(done).copied().unwrap_or(test)))
    }

    /// Gives the run if a test, at its place in the suite, fails with the mutant and passes without it.
    pub fn fails_in_place(&mut self, test: usize) -> Result<Option<Run>> {
        let health = self.run.dispatcher.health();
        let (situation, batch) = (self.situation(&health), self.run.suite.alone(test));
        let mut try_for = |purpose| {
            let run = self.execute(&situation, &Request { batch: batch.clone(), purpose, time_limit: None });
            run.map(|run| Some(run).filter(|run| run.has_resumed))
        };
        let Some(failure) = try_for(Purpose::InPlace)?.filter(|run| run.outcome == Outcome::Failed) else {
            return Ok(None);
        };
        Ok(try_for(Purpose::ControlInPlace)?.filter(Run::passed).map(|_| failure))
    }

    /// Gives the decision, and the revision of the tests' health on which it rests.
    pub fn judge(&mut self, plan: &[Batch]) -> Result<(Decision, u32)> {
        let (began, dispatcher) = (Instant::now(), &self.run.dispatcher);
        loop {
            let revision = dispatcher.health().revision;
            if let Some(mut decision) =
                self.run_plan(plan)?.filter(|_| dispatcher.health().revision == revision)
            {
                if let Decision::Judged(judgement) = &mut decision {
                    judgement.duration = began.elapsed();
                }
                return Ok((decision, revision));
            }
        }
    }

    /// Gives `None` if the plan must start again.
    fn run_plan(&mut self, plan: &[Batch]) -> Result<Option<Decision>> {
        let mut undetected = Judgement::new(Verdict::Flaky, Reason::OnlyFlakyTests);
        for batch in plan {
            let mut result = self.run_batch(batch)?;
            while let Some(BatchResult::RunInstead(other)) = &result {
                result = self.run_batch(other)?;
            }
            match result {
                Some(BatchResult::Decided(decision)) => return Ok(Some(decision)),
                Some(BatchResult::StartAgain) => return Ok(None),
                Some(BatchResult::CannotResume) => {
                    self.shortcuts.start = None;
                    return Ok(None);
                }
                Some(BatchResult::NeedsNewProcess) => {
                    debug!(mutant = %self.mutant, "the warm process may be to blame, so it starts again in new ones");
                    self.worker.stop_last_warm_process();
                    self.fresh = true;
                    return Ok(None);
                }
                Some(BatchResult::Inconsistent { test }) => {
                    let name = self.run.suite.tests[test].name.clone();
                    undetected = Judgement::new(Verdict::Flaky, Reason::Inconsistent(name));
                }
                Some(BatchResult::Passed) if undetected.reason == Some(Reason::OnlyFlakyTests) => {
                    undetected = Verdict::Survived.into();
                }
                _ => {}
            }
        }
        Ok(Some(Decision::Judged(undetected)))
    }

    /// Gives `None` if none of the batch's tests is usable.
    fn run_batch(&mut self, batch: &Batch) -> Result<Option<BatchResult>> {
        let PreparedRun { suite, dispatcher, .. } = self.run;
        let health = dispatcher.health();
        let situation = self.situation(&health);
        let (batch, mut runs) = (situation.completed(batch.clone()), Vec::new());
        if batch.tests.is_empty() {
            return Ok(None);
        }
        loop {
            match next_step(&situation, &batch, &runs) {
                Step::Run(request) => runs.push(self.execute(&situation, &request)?),
                Step::Conclude(result, reports) => {
                    reports.iter().try_for_each(|(test, report)| dispatcher.report(suite, *test, report))?;
                    return Ok(Some(result));
                }
            }
        }
    }

    fn execute(&mut self, situation: &Situation, request: &Request) -> Result<Run> {
        let mut start = situation.start_of(request);
        if let Some(wanted) = start {
            start =
                self.advance_to(wanted, !request.purpose.is_in_place())?.filter(|reached| *reached == wanted);
        }
        let mut batch = request.batch.clone();
        let resumes = start.is_some_and(|start| Some(&start) > situation.whole(batch.group).tests.first());
        batch.tests.retain(|test| Some(*test) >= start);
        let request = &Request { batch, ..*request };
        let (Request { batch, purpose, .. }, suite) = (request, situation.suite);
        let mutated = purpose.is_mutated();
        if let Some(decided) = self.executor.prepare(self.worker, batch, mutated)? {
            return Ok(decided);
        }
        let (step_limit, step_limits) = situation.step_limits(request);
        let mut conditions =
            Conditions { step_limits: &step_limits, resumes, ..situation.conditions(request) };
        let alone =
            matches!(purpose, Purpose::Repeat | Purpose::Control) || situation.health.is_exclusive(batch);
        let work = || {
            if alone && !conditions.contained {
                self.executor.restore()?;
            }
            self.hook.before(request, &mut conditions);
            let mut run = self.executor.run(self.worker, batch, mutated, conditions, step_limit)?;
            self.hook.after(request, &conditions, &mut run);
            let run = Run { has_resumed: conditions.resumes, ..run.unless_refused() };
            debug!(
                mutant = %self.mutant,
                ?purpose,
                first = suite.tests[batch.tests[0]].name,
                tests = batch.tests.len(),
                resumed = run.has_resumed,
                time = ?run.finished.elapsed,
                outcome = ?run.outcome,
                failed = run.failed_tests.first(),
                "ran"
            );
            Ok(run)
        };
        let is_many = *purpose == Purpose::First && batch.tests.len() > 1;
        if *purpose == Purpose::InOrder || is_many || (start.is_some() && !purpose.is_in_place()) {
            suite.in_order(batch, alone, work)
        } else {
            suite.in_turn(batch, alone, work)
        }
    }
}
