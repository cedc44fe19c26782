//! A stage for rehearsals. It notes where the time goes, and stops sitting out hangs once it knows how they end.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::Duration;

use super::suite::{Batch, Suite};
use super::trial::Stage;
use crate::Result;
use crate::runner::{Conditions, Outcome, Overrun, Run};
use crate::worker::Worker;

/// A run that takes this much longer than usual is late.
const PATIENCE: Duration = Duration::from_millis(500);

/// Whether late runs go on until their limit, in all of a rehearsal: those that have, less twice those that ended sooner.
#[derive(Default)]
pub struct Lateness(AtomicIsize);

pub struct Times<'a> {
    lateness: &'a Lateness,
    /// What a campaign would have waited besides.
    pub spared: Duration,
    /// The part of `spared` in tests that reach outside, for which other workers queue.
    pub spared_in_turn: Duration,
    /// Each run, and whether a mutant passed it.
    runs: Vec<(Duration, bool)>,
    /// Seconds, by index of test.
    pub by_test: Vec<(usize, f64)>,
}

impl<'a> Times<'a> {
    pub fn new(lateness: &'a Lateness) -> Self {
        let (runs, by_test) = Default::default();
        Self { lateness, spared: Duration::ZERO, spared_in_turn: Duration::ZERO, runs, by_test }
    }

    /// What a kill would not have cost with its killer known and trusted: all but the failure and one more run.
    pub fn avoidable(&self) -> Duration {
        let failure = self.runs.iter().position(|(_, has_passed)| !has_passed).unwrap_or(0);
        let is_avoidable = |index: &usize| *index != failure && index + 1 < self.runs.len();
        (0..self.runs.len()).filter(is_avoidable).map(|index| self.runs[index].0).sum()
    }
}

pub struct Stopwatch<'a, 'b, S> {
    pub stage: &'a mut S,
    pub suite: &'a Suite,
    pub times: &'a mut Times<'b>,
}

impl<S: Stage> Stopwatch<'_, '_, S> {
    fn note_slow_tests(&mut self, batch: &Batch, run: &Run, has_stopped: bool) {
        let last = self.suite.named(batch, &run.culprits).first().copied().filter(|_| has_stopped);
        let ran = batch.tests.iter().copied().filter(|test| last.is_none_or(|last| *test <= last));
        let own: Vec<(usize, f64)> =
            ran.map(|test| (test, self.suite.own_time(test).as_secs_f64())).collect();
        let scale =
            (run.finished.elapsed.as_secs_f64() / own.iter().map(|(_, time)| time).sum::<f64>()).min(1.0);
        let is_slow = |(test, _): &(usize, f64)| self.suite.is_slow(*test);
        self.times.by_test.extend(own.into_iter().filter(is_slow).map(|(test, time)| (test, time * scale)));
    }
}

impl<S: Stage> Stage for Stopwatch<'_, '_, S> {
    const SWITCHED: bool = S::SWITCHED;

    fn ready(&mut self, worker: &mut Worker, batch: &Batch, mutated: bool) -> Result<Option<Run>> {
        self.stage.ready(worker, batch, mutated)
    }

    fn run(
        &mut self,
        worker: &mut Worker,
        batch: &Batch,
        mutated: bool,
        mut conditions: Conditions,
        step_limit: Option<u64>,
    ) -> Result<Run> {
        let (Lateness(lateness), late) = (self.times.lateness, PATIENCE + 3 * self.suite.cost(batch).time);
        // A whole command may have a build to do, which the baseline's time does not show.
        let real = conditions.limits.time.filter(|real| mutated && !self.suite.habits.opaque && *real > late);
        let cut = real.filter(|_| lateness.load(Relaxed) > 0);
        conditions.limits.time = cut.and(Some(late)).or(conditions.limits.time);
        let mut run = self.stage.run(worker, batch, mutated, conditions, step_limit)?;
        self.times.runs.push((run.finished.elapsed, mutated && run.outcome == Outcome::Passed));
        match (run.outcome == Outcome::Overran(Overrun::Clock), cut) {
            (true, Some(real)) => {
                self.times.spared += real - late;
                self.times.spared_in_turn += (real - late) * u32::from(!self.suite.is_contained(batch));
                run.finished.busy = run.finished.busy.mul_f64(real.div_duration_f64(late));
            }
            (true, None) => drop(lateness.fetch_add(1, Relaxed)),
            (false, _) => {
                lateness
                    .fetch_sub(if real.is_some() && run.finished.elapsed > late { 2 } else { 0 }, Relaxed);
                self.note_slow_tests(batch, &run, conditions.stop_at_failure);
            }
        }
        Ok(run)
    }

    fn restore(&mut self) -> Result<()> {
        self.stage.restore()
    }
}
