//! What makes a failure a kill.
//!
//! A test can fail for other causes than the mutant: luck, a clash with another worker, what an earlier run left in a
//! warm process, the order of tests, or a slow machine. [`next_step`] rules these out one by one. It is a pure function
//! of the runs so far and the health of the tests, and either asks for one more run or concludes.
//!
//! The rules read as if they ran tests. In fact each call replays the runs so far, and `?` leaves with a request
//! at the first run that has not happened yet.

use std::time::Duration;

use super::{BatchResult, Decision, Purpose, Request, Situation, Step};
use crate::runner::{Isolation, Outcome, Run};
use crate::suite::{Batch, Cost, HealthReport};
use crate::{JudgedOn, Judgement, Overrun, PlainReason, Reason, Verdict};

/// How often a test that is not yet trusted must repeat its failure, if it takes less than `QUICK_RERUN`.
const UNTRUSTED_RERUNS: usize = 3;
const QUICK_RERUN: Duration = Duration::from_secs(1);
/// A trusted, contained test repeats its failure only if it takes no longer than this.
const CHEAP_RERUN: Duration = Duration::from_millis(100);
/// How often the original runs to find out whether a test is flaky. Past the least, it runs only until `CONTROL_TIME`.
const FEWEST_CONTROLS: usize = 3;
const MOST_CONTROLS: usize = 12;
const CONTROL_TIME: Duration = Duration::from_secs(3);
/// How often a group must pass, to show that a test which races when it is alone is sound in its place.
const CLEARING_CONTROLS: usize = 8;

/// Decides what to do about one batch of tests under a mutant. `runs` answer the earlier requests, in order.
pub fn next_step(situation: &Situation, batch: &Batch, runs: &[Run]) -> Step {
    let mut replay = Replay { situation, runs: runs.iter(), reports: Vec::new() };
    match replay.judge(batch) {
        Ok(result) => Step::Conclude(result, replay.reports),
        Err(request) => Step::Run(request),
    }
}

/// An `Err` is the run that is needed before the rules can go on.
type Pending<T> = Result<T, Request>;

struct Replay<'a> {
    situation: &'a Situation<'a>,
    runs: std::slice::Iter<'a, Run>,
    reports: Vec<(usize, HealthReport)>,
}

impl<'a> Replay<'a> {
    fn run(&mut self, batch: &Batch, purpose: Purpose, time_limit: Option<Duration>) -> Pending<&'a Run> {
        self.runs.next().ok_or_else(|| Request { batch: batch.clone(), purpose, time_limit })
    }

    fn control(&mut self, batch: &Batch) -> Pending<&'a Run> {
        self.run(batch, Purpose::Control, None)
    }

    fn report(&mut self, tests: &[usize], report: HealthReport) {
        self.reports.extend(tests.iter().map(|test| (*test, report.clone())));
    }

    fn judge(&mut self, batch: &Batch) -> Pending<BatchResult> {
        let Situation { suite, options, .. } = self.situation;
        // Nothing outside the process, and no earlier run, can have affected such tests.
        let is_undisturbed = suite.is_contained(batch) && !self.situation.reuses_process(batch);
        let mut run = self.run(batch, Purpose::First, None)?;
        if matches!(run.outcome, Outcome::Broken(_)) {
            run = self.run(batch, Purpose::Repeat, None)?;
        }
        let mut time_limit = None;
        if run.outcome == Outcome::Overran(Overrun::Clock) && !self.is_slowed_by_switches(run) {
            // The original is timed again, in case the machine has slowed down.
            let control = self.control(batch)?;
            if !control.passed() {
                return self.after_failed_control(batch, control);
            }
            let usual = control.finished.elapsed;
            let longer = match options.timeout {
                Some(timeout) => timeout.max(2 * usual),
                None => Cost::of_time(usual.max(suite.cost(batch).time)).second_try(),
            };
            time_limit = Some(longer);
            // A run that had the processor for about that long was not held up by the machine.
            if !(is_undisturbed && run.finished.busy > longer.mul_f64(0.9)) {
                run = self.run(batch, Purpose::Repeat, time_limit)?;
            }
        }
        match run.outcome {
            _ if self.is_slowed_by_switches(run) => {
                Ok(BatchResult::Decided(Decision::NeedsPlain(PlainReason::Slow)))
            }
            Outcome::Failed | Outcome::Overran(Overrun::Deadlock | Overrun::Steps) => {
                self.confirm(batch, run, time_limit)
            }
            // Such a run is too costly to repeat, and no matter of chance.
            Outcome::Overran(Overrun::Memory | Overrun::Output) => {
                let killer = suite.failed(batch, &run.failed_tests).first().copied();
                let in_order = self.situation.with_missing_predecessors(batch, killer, run);
                Ok(self.check_order(batch, in_order, run)?.unwrap_or_else(|| self.conclude(batch, run)))
            }
            _ => Ok(self.conclude(batch, run)),
        }
    }

    /// Switched code is several times slower, so the time that it takes proves no hang. The time that it waits does.
    fn is_slowed_by_switches(&self, Run { outcome, finished, .. }: &Run) -> bool {
        let has_only_waited = finished.idle > finished.elapsed.mul_f64(0.8);
        self.situation.path == JudgedOn::Switched
            && matches!(outcome, Outcome::Overran(Overrun::Clock | Overrun::Work))
            && !has_only_waited
    }

    /// A failure is a kill if it repeats, if the test passes with no mutant, and if it holds after the preceding tests.
    fn confirm(
        &mut self,
        batch: &Batch,
        first: &'a Run,
        time_limit: Option<Duration>,
    ) -> Pending<BatchResult> {
        let situation @ Situation { suite, health, fresh, .. } = self.situation;
        if suite.isolation() == Isolation::ResetPerTest && suite.is_contained(batch) {
            return Ok(self.conclude(batch, first));
        }
        let killer = suite.failed(batch, &first.failed_tests).first().copied();
        let can_run_alone = |test: &usize| !situation.needs_others(*test);
        let mut failing =
            killer.filter(can_run_alone).map_or_else(|| batch.clone(), |test| suite.alone(test));
        let is_trusted = killer.is_some_and(|test| health.tests[test].is_trusted());
        let in_order = situation.with_missing_predecessors(batch, killer, first);
        // A fork shares open files with those before it, so its failure may be none of the mutant's.
        let may_be_fork = first.has_resumed
            && !first.passes_without_mutant
            && first.outcome != Outcome::Overran(Overrun::Steps);
        // The pass in suite order rules that out with a control of its own.
        let part = in_order.as_ref().and_then(|all| situation.reaching_part(all));
        let awaits_pass = first.outcome == Outcome::Failed
            && killer.is_some()
            && part.is_some_and(|part| batch.includes(&part));

        // Check 1: the failure repeats.
        // A run of several tests is cut short at its failure, and only a repeat can show that the killer leaves nothing.
        let may_be_inert = batch.tests.len() > 1 && killer.is_some_and(|test| suite.tests[test].is_inert);
        let runs_in_order = in_order.is_some() && !may_be_inert;
        let (reruns, mut last) = (self.reruns(batch, &failing, first, is_trusted, runs_in_order), first);
        for _ in 0..reruns.saturating_sub(first.repeats).max((may_be_fork && !awaits_pass).into()) {
            let again = self.repeat(batch, &mut failing, time_limit)?;
            match again.outcome {
                Outcome::Passed if may_be_fork && !self.run(batch, Purpose::First, None)?.passed() => {
                    return Ok(BatchResult::CannotResume);
                }
                Outcome::Passed => return self.after_disagreement(&failing, killer),
                Outcome::Overran(Overrun::Clock | Overrun::Work) => {}
                _ => last = again,
            }
        }

        // Check 2: the test passes with no mutant.
        if self.needs_control(batch, &failing, first, is_trusted) {
            let control = self.control(&failing)?;
            if !control.passed() {
                return self.after_failed_control(&failing, control);
            } else if *fresh && failing.tests.len() == 1 {
                self.report(&failing.tests, HealthReport::PassesFresh);
            }
        }

        // Check 3: the test also fails after the tests that precede it.
        let in_order = if last.leaves_no_state {
            situation.with_missing_predecessors(batch, killer, last)
        } else {
            in_order
        };
        let instead = self.check_order(batch, in_order, first)?;
        let result = instead.unwrap_or_else(|| self.conclude(&failing, last));
        if matches!(&result, BatchResult::Decided(Decision::Judged(found)) if found.verdict.is_detected()) {
            self.report(killer.as_slice(), HealthReport::ConfirmedKill);
        }
        Ok(result)
    }

    /// Runs `all` tests up to the one that was `found` to fail in a batch. Gives `None` if that failure holds as it is.
    fn check_order(
        &mut self,
        batch: &Batch,
        all: Option<Batch>,
        found: &Run,
    ) -> Pending<Option<BatchResult>> {
        let (situation, Some(all)) = (self.situation, all) else { return Ok(None) };
        // The other tests do the same under every mutant, so one pass can serve all kills.
        if let Some(part) = situation.reaching_part(&all).filter(|_| found.outcome == Outcome::Failed) {
            let run = if batch.includes(&part) { found } else { self.run(&part, Purpose::InOrder, None)? };
            if let BatchResult::Decided(Decision::Judged(
                kill @ Judgement { verdict: Verdict::Killed, killer: Some(_), .. },
            )) = self.conclude(&part, run)
            {
                let waiting = Judgement { reason: Some(Reason::KilledInSearch), ..kill };
                return Ok(Some(BatchResult::Decided(Decision::Judged(waiting))));
            }
        }
        let run = self.run(&all, Purpose::InOrder, None)?;
        Ok(match run.outcome {
            // The killer passes after the tests before it, so only the whole group can decide.
            Outcome::Passed => Some(BatchResult::RunInstead(situation.whole(batch.group))),
            _ if self.is_slowed_by_switches(run) => {
                Some(BatchResult::Decided(Decision::NeedsPlain(PlainReason::Slow)))
            }
            Outcome::Failed | Outcome::Overran(_) => None,
            _ => Some(self.conclude(&all, run)),
        })
    }

    /// Runs the failing tests again. If they pass without the rest of their batch, the whole batch takes their place.
    fn repeat(
        &mut self,
        batch: &Batch,
        failing: &mut Batch,
        time_limit: Option<Duration>,
    ) -> Pending<&'a Run> {
        let again = self.run(failing, Purpose::Repeat, time_limit)?;
        if !again.passed() || failing == batch {
            return Ok(again);
        }
        failing.clone_from(batch);
        self.run(failing, Purpose::Repeat, time_limit)
    }

    /// Whether the failing tests must run with no mutant, because nothing else shows that they would pass.
    fn needs_control(&self, batch: &Batch, failing: &Batch, first: &Run, is_trusted: bool) -> bool {
        let situation @ Situation { suite, health, fresh, .. } = self.situation;
        let is_first_fresh = *fresh && failing.tests.iter().any(|test| !health.tests[*test].passes_fresh);
        let is_beyond_chance = is_trusted || first.outcome == Outcome::Overran(Overrun::Steps);
        let is_in_doubt = !(is_beyond_chance && suite.is_contained(batch))
            || situation.reuses_process(batch)
            || situation.is_untried(failing);
        // On the plain path a control costs a build, which only a reused process is worth.
        let can_control = situation.path == JudgedOn::Switched || situation.reuses_process(batch);
        can_control && (is_first_fresh || (is_in_doubt && !first.passes_without_mutant))
    }

    /// How often a failure must be repeated. `failing` is the part of the batch that will run again.
    fn reruns(
        &self,
        batch: &Batch,
        failing: &Batch,
        first: &Run,
        is_trusted: bool,
        runs_in_order: bool,
    ) -> usize {
        let suite = self.situation.suite;
        let start = if self.situation.is_warm(batch) { Duration::ZERO } else { first.finished.elapsed };
        let (time, is_contained) = (suite.cost(failing).time.max(start), suite.is_contained(batch));
        // A test that waits for what never comes takes much longer to fail than to pass.
        let time_to_fail = time + first.finished.elapsed.saturating_sub(suite.cost(batch).time.max(start));
        match is_trusted {
            _ if is_contained && first.outcome == Outcome::Overran(Overrun::Steps) => 0,
            // The run after the preceding tests repeats the failure too.
            true if is_contained && (runs_in_order || (failing == batch && time > CHEAP_RERUN)) => 0,
            false if first.outcome == Outcome::Failed && time_to_fail < QUICK_RERUN => UNTRUSTED_RERUNS,
            _ => 1,
        }
    }

    /// The batch has failed and then passed with the same mutant.
    fn after_disagreement(&mut self, batch: &Batch, killer: Option<usize>) -> Pending<BatchResult> {
        if self.situation.reuses_process(batch) {
            return Ok(BatchResult::NeedsNewProcess);
        }
        let mut spent = Duration::ZERO;
        for count in 0..MOST_CONTROLS {
            if count >= FEWEST_CONTROLS && spent > CONTROL_TIME {
                break;
            }
            let control = self.control(batch)?;
            if !control.passed() {
                return self.after_failed_control(batch, control);
            }
            spent += control.finished.elapsed;
        }
        let suspects = killer.map_or_else(|| batch.tests.clone(), |test| vec![test]);
        // Repeats run with no other test beside them, so a second pass points to a clash in the first run.
        let may_clash = !self.situation.suite.is_contained(batch) && self.situation.workers > 1;
        if may_clash && self.run(batch, Purpose::Repeat, None)?.passed() {
            self.report(&suspects, HealthReport::Clashes);
            return Ok(BatchResult::Passed);
        }
        Ok(BatchResult::Inconsistent { test: suspects[0] })
    }

    /// The batch has failed with no mutant, so its failure under the mutant means nothing.
    fn after_failed_control(&mut self, batch: &Batch, control: &Run) -> Pending<BatchResult> {
        let situation @ Situation { suite, fresh, .. } = self.situation;
        let (whole, named) = (situation.whole(batch.group), suite.failed(batch, &control.failed_tests));
        let suspects = if named.is_empty() { &batch.tests } else { &named };
        let is_fresh_part = *fresh && *batch != whole;
        // A test that passes alone in a warm process may need what its group has left there, or what other files load.
        let may_need_others = situation.is_untried(batch)
            || (is_fresh_part && suite.isolation().is_warm())
            || (*batch != whole && suite.members(batch).any(|test| test.is_recorded));
        if is_fresh_part && suite.isolation() == Isolation::Forked {
            self.report(suspects, HealthReport::FailsAlone);
            return Ok(BatchResult::RunInstead(whole));
        } else if let Outcome::Broken(cause) | Outcome::DoesNotCompile(cause) = &control.outcome {
            let error = Judgement::new(Verdict::Error, Reason::RunError(cause.clone()));
            return Ok(match situation.reuses_process(batch) {
                true => BatchResult::NeedsNewProcess,
                false => BatchResult::Decided(Decision::Judged(error)),
            });
        } else if may_need_others && self.passes_only_with_others(batch, &whole)? {
            self.report(suspects, HealthReport::FailsAlone);
            return Ok(BatchResult::RunInstead(whole));
        } else if situation.reuses_process(batch) {
            return Ok(BatchResult::NeedsNewProcess);
        }
        let report = HealthReport::Flaky { failed_tests: control.failed_tests.clone() };
        self.report(suspects, report);
        Ok(BatchResult::StartAgain)
    }

    /// For a batch that has failed with no mutant. If it also passes at times, its group must pass more often to clear it.
    fn passes_only_with_others(&mut self, batch: &Batch, whole: &Batch) -> Pending<bool> {
        let always_fails = !self.control(batch)?.passed() && !self.control(batch)?.passed();
        if !always_fails && self.situation.reuses_process(batch) {
            return Ok(false);
        }
        for _ in 0..if always_fails { 1 } else { CLEARING_CONTROLS } {
            if !self.control(whole)?.passed() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes a run at its word.
    fn conclude(&self, batch: &Batch, run: &Run) -> BatchResult {
        let suite = self.situation.suite;
        let (verdict, reason) = match run.outcome.clone() {
            Outcome::Passed => return BatchResult::Passed,
            Outcome::NeedsPlain(reason) => return BatchResult::Decided(Decision::NeedsPlain(reason)),
            Outcome::Failed => {
                let inner = run.failed_tests.first().filter(|_| suite.isolation().is_whole_command());
                (Verdict::Killed, inner.cloned().map(Reason::TestFailed))
            }
            Outcome::Overran(overrun) => (Verdict::Timeout, Some(Reason::Overran(overrun))),
            Outcome::DoesNotCompile(error) => (Verdict::Unviable, Some(Reason::CompileError(error))),
            Outcome::Equivalent(proof) => (Verdict::Ignored, Some(Reason::Equivalent(proof.to_owned()))),
            Outcome::Broken(cause) => (Verdict::Error, Some(Reason::RunError(cause))),
            Outcome::BrokeSeal => {
                let cause = "the tests made a system call that is not allowed here";
                (Verdict::Error, Some(Reason::RunError(cause.to_owned())))
            }
        };
        let killer = suite.failed(batch, &run.failed_tests).first().map(|test| suite.tests[*test].id);
        BatchResult::Decided(Decision::Judged(Judgement {
            reason,
            killer: killer.filter(|_| verdict.is_detected()),
            output: run.finished.output.clone(),
            ..verdict.into()
        }))
    }
}
