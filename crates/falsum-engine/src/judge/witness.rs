//! Running some chosen tests on the plain path: often on the original, and then on each mutant.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::limits::Cost;
use super::listing::{list, name_of};
use super::plain::Workshop;
use super::suite::Batch;
use super::trial::Stage;
use super::{Court, Ledger, Session};
use crate::inventory::Subject;
use crate::runner::{Conditions, Method, Outcome, Run};
use crate::worker::{Pool, Worker};
use crate::{Event, Result, TestName};

/// Unless a number is given, the runs on the original end with the first of these counts and times that are both reached.
const ENOUGH: [(usize, Duration); 3] =
    [(30, Duration::ZERO), (10, Duration::from_secs(5)), (3, Duration::from_secs(120))];
const PATIENCE: Duration = Duration::from_secs(600);
const RUNS_ON_MUTANT: usize = 3;
/// How many failing tests are heard alone.
const MOST_HEARD: usize = 5;

#[derive(Default)]
pub struct Hearing {
    pub tests: Vec<TestName>,
    /// The tests are one command, which Falsum cannot look into.
    pub is_opaque: bool,
    pub passes: usize,
    /// The runs on the original that did not pass.
    pub failures: Vec<Run>,
    /// A failure of the tests around them, which pass without them.
    pub in_company: Option<Run>,
    /// For each subject, unless the original has failed.
    pub mutants: Vec<Reaction>,
}

pub enum Reaction {
    /// No test has failed, for this reason.
    None(Outcome),
    /// Each test that has, with its runs alone.
    Failures(Vec<(TestName, Vec<Run>)>),
}

struct Hearer<'a> {
    session: &'a Session<'a>,
    workshop: Workshop<'a>,
    worker: &'a mut Worker,
    /// What the chosen tests take with no mutant.
    usual: Duration,
}

impl Court<'_> {
    /// `choose` gives indexes of tests.
    pub fn hear(
        &self,
        pool: &mut Pool,
        method: &Method,
        (subjects, ledger): (&[Subject], &Ledger),
        runs: Option<usize>,
        mut choose: impl FnMut(&[TestName]) -> HashSet<usize>,
    ) -> Result<Hearing> {
        self.in_unit(method, subjects[0].file.unit, subjects, |court, subjects| {
            let (runner, rules) = (&*method.runner, &method.rules);
            let (mirror, prepared) = court.prepare(pool, runner, rules, subjects)?;
            let (suite, _) = list(court, pool, &prepared, rules)?;
            let names: Vec<TestName> =
                suite.tests.iter().map(|test| name_of(court, &prepared, test)).collect();
            let (chosen, is_opaque) = (choose(&names), prepared.habits.opaque);
            let batches = suite.chosen(|test| is_opaque || chosen.contains(&test));
            let tests =
                batches.iter().flat_map(|batch| &batch.tests).map(|test| names[*test].clone()).collect();
            let mut hearing = Hearing { tests, is_opaque, ..Hearing::default() };
            if batches.is_empty() {
                return Ok(hearing);
            }
            let session = &Session { court, runner, rules, prepared, suite, workers: 1, ledger };
            let workshop = Workshop::new(session, mirror);
            let mut hearer = Hearer { session, workshop, worker: pool.first(), usual: Duration::ZERO };
            (court.observe)(Event::Step("Running the new tests on the code as it is".to_owned()));
            hearer.repeat(&batches, runs, &mut hearing)?;
            if hearing.failures.is_empty() && !is_opaque {
                hearing.in_company = hearer.try_company(&batches)?;
            }
            for subject in subjects.iter().filter(|_| hearing.failures.is_empty()) {
                (court.observe)(Event::Step(format!("Running them on {}", subject.mutant.id)));
                hearer.workshop.load(Some(*subject));
                hearing.mutants.push(hearer.react(&batches, &names)?);
            }
            Ok(hearing)
        })
    }
}

impl Hearer<'_> {
    /// Each run is a new process, so that what varies from one start to the next shows.
    fn run(&mut self, batch: &Batch, mutated: bool) -> Result<Run> {
        if let Some(decided) = self.workshop.ready(self.worker, batch, mutated)? {
            return Ok(decided);
        }
        let (cost, timeout) = (Cost { time: self.usual, ..Cost::default() }, self.session.rules.timeout);
        let time = if mutated { cost.second_try() + self.session.prepared.build_time } else { PATIENCE };
        let conditions =
            Conditions { limits: cost.limits(timeout.or(Some(time))), fresh: true, ..Conditions::default() };
        let mut run = self.workshop.run(self.worker, batch, mutated, conditions, None)?;
        run.finished.output = self.session.court.state.store.mask(&run.finished.output);
        Ok(Run { outcome: run.outcome.doubted(&run.finished), ..run })
    }

    fn repeat(&mut self, batches: &[Batch], runs: Option<usize>, hearing: &mut Hearing) -> Result<()> {
        let began = Instant::now();
        for count in 0.. {
            let is_enough = || ENOUGH.iter().any(|(least, time)| count >= *least && began.elapsed() >= *time);
            let has_hung = hearing.failures.iter().any(|run| matches!(run.outcome, Outcome::Overran(_)));
            if runs.map_or_else(is_enough, |runs| count >= runs)
                || has_hung
                || (hearing.passes > 0 && !hearing.failures.is_empty())
            {
                break;
            }
            let mut failure = None;
            for batch in batches {
                let run = self.run(batch, false)?;
                self.usual = self.usual.max(run.finished.elapsed);
                failure = failure.or((run.outcome != Outcome::Passed).then_some(run));
            }
            hearing.passes += usize::from(failure.is_none());
            hearing.failures.extend(failure);
        }
        Ok(())
    }

    fn try_company(&mut self, batches: &[Batch]) -> Result<Option<Run>> {
        let suite = &self.session.suite;
        for batch in batches.iter().filter(|batch| !suite.groups[batch.group].isolated) {
            let (whole, mut others) = (suite.whole(batch.group), suite.whole(batch.group));
            others.tests.retain(|test| !batch.tests.contains(test));
            if others.tests.is_empty() {
                continue;
            }
            let mut run = |batch| self.workshop.restore().and_then(|()| self.run(batch, false));
            let together = run(&whole)?;
            // The second failure sets a flaky neighbour apart.
            if together.outcome != Outcome::Passed
                && run(&others)?.outcome == Outcome::Passed
                && run(&whole)?.outcome != Outcome::Passed
            {
                return Ok(Some(together));
            }
        }
        Ok(None)
    }

    fn react(&mut self, batches: &[Batch], names: &[TestName]) -> Result<Reaction> {
        let (suite, mut failures) = (&self.session.suite, Vec::new());
        for batch in batches {
            let run = self.run(batch, true)?;
            match run.outcome {
                Outcome::Passed => continue,
                Outcome::Failed => {}
                other => return Ok(Reaction::None(other)),
            }
            let named = Some(suite.named(batch, &run.culprits)).filter(|named| !named.is_empty());
            let mut first = Some(run).filter(|_| batch.tests.len() == 1);
            for test in named.as_ref().unwrap_or(&batch.tests).iter().take(MOST_HEARD) {
                let mut runs = Vec::from_iter(first.take());
                while runs.len() < RUNS_ON_MUTANT {
                    self.workshop.restore()?;
                    runs.push(self.run(&suite.alone(*test), true)?);
                }
                failures.push((names[*test].clone(), runs));
            }
        }
        Ok(if failures.is_empty() { Reaction::None(Outcome::Passed) } else { Reaction::Failures(failures) })
    }
}
