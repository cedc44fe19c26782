//! Running tests of one group with no mutant, and reading what they cost and what they reach.

use std::collections::BTreeSet;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::Limits;

use super::listing::Listed;
use crate::runner::{Conditions, Isolation, Outcome, Prepared, Run, Switches, Worker};
use crate::suite::Cost;
use crate::{Options, Result};

/// One run of some tests with no mutant.
pub(super) struct Measurement {
    pub run: Run,
    pub cost: Cost,
    pub reach: Vec<Site>,
    pub static_reach: Vec<Site>,
    /// The sites that a test reaches or not, depending on the tests before it.
    pub order_dependent: BTreeSet<Site>,
    /// The tests that have passed here, and failed without some of the others.
    pub failed_apart: BTreeSet<String>,
}

impl Measurement {
    fn new(run: Run, cost: Cost, reach: Vec<Site>) -> Self {
        let (static_reach, order_dependent, failed_apart) = Default::default();
        Self { run, cost, reach, static_reach, order_dependent, failed_apart }
    }

    /// Stands in for a run that is not needed.
    pub fn assumed(cost: Cost, reach: Vec<Site>) -> Self {
        Self::new(Run::unstarted(Outcome::Passed, String::new()), cost, reach)
    }

    pub fn passed(&self) -> bool {
        self.run.passed()
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Trial {
    pub sealed: bool,
    pub fresh: bool,
    pub records: bool,
    /// Takes the place of the tester's limit.
    pub limit: Option<Duration>,
}

#[derive(Clone, Copy)]
pub(super) struct Tester<'a> {
    options: &'a Options,
    pub prepared: &'a Prepared,
    pub has_switches: bool,
    /// The time limit of any run, if it is known what the suite takes.
    pub limit: Option<Duration>,
}

impl<'a> Tester<'a> {
    pub fn new(options: &'a Options, prepared: &'a Prepared) -> Self {
        Self { options, prepared, has_switches: prepared.has_switches(), limit: None }
    }

    pub fn isolation(&self) -> Isolation {
        self.prepared.capabilities.isolation
    }

    /// Runs a group whole. Gives `None` if that would show no more than its tests do alone.
    pub fn run_group(
        &self,
        worker: &mut dyn Worker,
        group: usize,
        names: &[&str],
        listed: &Listed,
    ) -> Result<Option<Measurement>> {
        let fewest_tests = match self.isolation() {
            Isolation::ProcessPerTest => return Ok(None),
            Isolation::ResetPerTest | Isolation::Forked | Isolation::Reused { .. } => 1,
            _ => 2,
        };
        if names.len() < fewest_tests {
            return Ok(None);
        }
        let trial = Trial { records: true, ..Trial::default() };
        let mut first = self.run(worker, group, names, trial)?;
        if !(self.isolation().is_reused() && first.passed()) {
            return Ok(Some(first));
        }
        let earlier = [&first.reach[..], &listed.reach].concat();
        let again = match self.repeat_in_parts(worker, group, names, &mut first)? {
            Some(reach) => reach,
            None => {
                let mut second = self.run(worker, group, names, trial)?;
                second.run.finished.used_network |= first.run.finished.used_network;
                first.static_reach.extend(&second.static_reach);
                (first.run, first.cost, first.reach) = (second.run, second.cost, second.reach);
                first.reach.iter().copied().collect()
            }
        };
        // What ran the first time and not the second has left something behind in the process.
        first.static_reach.extend(earlier.into_iter().filter(|site| !again.contains(site)));
        Ok(Some(first))
    }

    pub fn run(
        &self,
        worker: &mut dyn Worker,
        group: usize,
        names: &[&str],
        Trial { sealed, fresh, records, limit }: Trial,
    ) -> Result<Measurement> {
        let isolation = self.isolation();
        // A whole command may have a build to do first.
        let building = if isolation.is_whole_command() { self.prepared.build_time } else { Duration::ZERO };
        let time = self.options.timeout.map(|timeout| 2 * timeout + building).or(limit).or(self.limit);
        let conditions = Conditions {
            sealed,
            records,
            switches: if self.has_switches { Switches::AllOff } else { Switches::None },
            fresh: fresh || isolation == Isolation::ProcessPerTest,
            // Memory is measured only if it has a limit.
            limits: Limits { memory: Some(u64::MAX), time, ..Limits::default() },
            ..Conditions::default()
        };
        worker.memory().start_recording()?;
        let mut run = self.prepared.groups[group].run(worker, names, conditions)?;
        let (done, memory) = (&run.finished, worker.memory());
        let cost = Cost {
            time: done.elapsed,
            idle: done.idle,
            steps: memory.steps()?.0,
            memory: done.peak_memory,
            output: done.output_bytes,
        };
        tracing::debug!(first = names[0], tests = names.len(), sealed, time = ?cost.time, outcome = ?run.outcome, "ran with no mutant");
        if run.passed() {
            run.finished.output = String::new();
        }
        Ok(Measurement {
            static_reach: memory.static_reach()?,
            ..Measurement::new(run, cost, memory.reach()?)
        })
    }
}
