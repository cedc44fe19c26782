//! A stage for rehearsals. It notes which tests the time goes to, and does not sit out a hang.

use std::time::Duration;

use super::suite::{Batch, Suite};
use super::trial::Stage;
use crate::Result;
use crate::runner::{Conditions, Outcome, Overrun, Run};
use crate::worker::Worker;

/// A run that takes this much longer than usual is taken to go on until its real limit.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Times {
    /// What a campaign would have waited besides.
    pub spared: Duration,
    /// Seconds, by index of test.
    pub by_test: Vec<(usize, f64)>,
}

pub struct Stopwatch<'a, S> {
    pub stage: &'a mut S,
    pub suite: &'a Suite,
    pub times: &'a mut Times,
}

impl<S: Stage> Stage for Stopwatch<'_, S> {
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
        // A whole command may have a build to do, which the baseline's time does not show.
        let real = conditions.limits.time.filter(|_| mutated && !self.suite.habits.opaque);
        let short = real.map(|real| real.min(PATIENCE + 3 * self.suite.cost(batch).time));
        conditions.limits.time = short.or(conditions.limits.time);
        let mut run = self.stage.run(worker, batch, mutated, conditions, step_limit)?;
        if let Some((real, short)) =
            real.zip(short).filter(|_| run.outcome == Outcome::Overran(Overrun::Clock))
        {
            self.times.spared += real - short;
            run.finished.busy = run.finished.busy.mul_f64(real.div_duration_f64(short));
            return Ok(run);
        }
        let last =
            self.suite.named(batch, &run.culprits).first().copied().filter(|_| conditions.stop_at_failure);
        let ran = batch.tests.iter().copied().filter(|test| last.is_none_or(|last| *test <= last));
        let own: Vec<(usize, f64)> =
            ran.map(|test| (test, self.suite.own_time(test).as_secs_f64())).collect();
        let scale =
            (run.finished.elapsed.as_secs_f64() / own.iter().map(|(_, time)| time).sum::<f64>()).min(1.0);
        let is_slow = |(test, _): &(usize, f64)| self.suite.is_slow(*test);
        self.times.by_test.extend(own.into_iter().filter(is_slow).map(|(test, time)| (test, time * scale)));
        Ok(run)
    }

    fn restore(&mut self) -> Result<()> {
        self.stage.restore()
    }
}
