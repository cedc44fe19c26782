//! Noting where a rehearsal's time goes. Once it is known how hangs end, they are no longer waited out.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::Duration;

use falsum_core::Overrun;
use falsum_core::confirm::{Request, RunHook};
use falsum_core::runner::{Conditions, Outcome, Run};
use falsum_core::suite::{Batch, Suite, Test};

/// A run that takes this much longer than usual is late.
const LATE: Duration = Duration::from_millis(500);
const SLOW_TEST: Duration = Duration::from_millis(100);

/// Whether late runs are hangs. Each that reaches its time limit adds 1, and each that ends sooner takes away 2.
#[derive(Default)]
pub struct HangEvidence(AtomicIsize);

/// Times the runs of one mutant.
pub struct Stopwatch<'a> {
    suite: &'a Suite,
    hang_evidence: &'a HangEvidence,
    /// The real time limit of the run under way, if it can be late, and whether that limit was cut.
    limit: Option<(Duration, bool)>,
    /// What a campaign would have waited besides.
    pub saved: Duration,
    /// The part of `saved` in tests that are not contained, for which other workers queue.
    pub saved_in_turn: Duration,
    /// Each run, and whether a mutant passed it.
    runs: Vec<(Duration, bool)>,
    /// Seconds, by the index of each slow test.
    pub by_test: Vec<(usize, f64)>,
}

/// What a test takes besides the start of its process. In a small group, the quickest test does not show that start.
pub fn own_time(suite: &Suite, test: usize) -> Duration {
    let Test { cost, dependent, group, .. } = &suite.tests[test];
    let overheads = suite.groups.iter().filter(|other| !other.tests.is_empty()).map(|other| other.overhead);
    let start = match suite.groups[*group].tests.len() {
        _ if suite.tests.len() == 1 => Duration::ZERO,
        _ if *dependent => cost.time,
        1 | 2 => overheads.min().unwrap_or_default(),
        _ => suite.groups[*group].overhead,
    };
    cost.time.saturating_sub(start)
}

impl<'a> Stopwatch<'a> {
    pub fn new(suite: &'a Suite, hang_evidence: &'a HangEvidence) -> Self {
        let (saved, saved_in_turn, runs, by_test) = Default::default();
        Self { suite, hang_evidence, limit: None, saved, saved_in_turn, runs, by_test }
    }

    /// What a kill would not have cost with its killer known and trusted: all but the failure and one more run.
    pub fn avoidable(&self) -> Duration {
        let failure = self.runs.iter().position(|(_, has_passed)| !has_passed).unwrap_or(0);
        let is_avoidable = |index: &usize| *index != failure && index + 1 < self.runs.len();
        (0..self.runs.len()).filter(is_avoidable).map(|index| self.runs[index].0).sum()
    }

    fn late(&self, batch: &Batch) -> Duration {
        LATE + 3 * self.suite.cost(batch).time
    }

    fn note_slow_tests(&mut self, batch: &Batch, run: &Run, has_stopped: bool) {
        let last = self.suite.failed(batch, &run.failed_tests).first().copied().filter(|_| has_stopped);
        let ran = batch.tests.iter().copied().filter(|test| last.is_none_or(|last| *test <= last));
        let own: Vec<(usize, Duration)> = ran.map(|test| (test, own_time(self.suite, test))).collect();
        let scale = run.finished.elapsed.div_duration_f64(own.iter().map(|(_, time)| time).sum()).min(1.0);
        let slow = own.into_iter().filter(|(_, time)| *time >= SLOW_TEST);
        self.by_test.extend(slow.map(|(test, time)| (test, time.as_secs_f64() * scale)));
    }
}

impl RunHook for Stopwatch<'_> {
    fn before(&mut self, Request { batch, purpose, .. }: &Request, conditions: &mut Conditions) {
        // A whole command may have a build to do, which the baseline's time does not show.
        let can_be_late = purpose.is_mutated() && !self.suite.isolation().is_whole_command();
        let real = conditions.limits.time.filter(|real| can_be_late && *real > self.late(batch));
        self.limit = real.map(|real| (real, self.hang_evidence.0.load(Relaxed) > 0));
        if let Some((_, true)) = self.limit {
            conditions.limits.time = Some(self.late(batch));
        }
    }

    fn after(&mut self, Request { batch, purpose, .. }: &Request, conditions: &Conditions, run: &mut Run) {
        let (HangEvidence(hang_evidence), late) = (self.hang_evidence, self.late(batch));
        self.runs.push((run.finished.elapsed, purpose.is_mutated() && run.passed()));
        match (run.outcome == Outcome::Overran(Overrun::Clock), self.limit) {
            (true, Some((real, true))) => {
                self.saved += real - late;
                self.saved_in_turn += (real - late) * u32::from(!self.suite.is_contained(batch));
                run.finished.busy = run.finished.busy.mul_f64(real.div_duration_f64(late));
            }
            (true, _) => drop(hang_evidence.fetch_add(1, Relaxed)),
            (false, limit) => {
                hang_evidence
                    .fetch_sub(if limit.is_some() && run.finished.elapsed > late { 2 } else { 0 }, Relaxed);
                self.note_slow_tests(batch, run, conditions.stop_at_failure);
            }
        }
    }
}
