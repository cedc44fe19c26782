//! Running the new tests on the plain path: many times on the original, and then on each mutant.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use falsum_core::baseline::{Listing, list};
use falsum_core::runner::{Conditions, Outcome, Run, Worker};
use falsum_core::schedule::SplicedBuild;
use falsum_core::suite::{Batch, Cost, Suite};
use falsum_core::{Event, Pool, Result, Subject, TestName};

use crate::run::UnitRun;

/// Unless a number is given, the runs on the original end with the first of these counts and times that are both reached.
const ENOUGH: [(usize, Duration); 3] =
    [(30, Duration::ZERO), (10, Duration::from_secs(5)), (3, Duration::from_secs(120))];
const LONGEST_ORIGINAL: Duration = Duration::from_secs(600);
const RUNS_ON_MUTANT: usize = 3;
/// How many of the failing tests run alone.
const MOST_ALONE: usize = 5;

#[derive(Default)]
pub struct TestRuns {
    pub tests: Vec<TestName>,
    /// The tests are one command, which Falsum cannot look into.
    pub is_whole_command: bool,
    pub passes: usize,
    /// The runs on the original that did not pass.
    pub failures: Vec<Run>,
    /// A failure of the tests around them, which pass without them.
    pub broken_neighbours: Option<Run>,
    /// One for each subject, unless the original has failed.
    pub mutants: Vec<OnMutant>,
}

pub enum OnMutant {
    /// No test has failed, and this is why.
    NoFailure(Outcome),
    /// Each test that has failed, with its runs alone.
    Failures(Vec<(TestName, Vec<Run>)>),
}

struct Tester<'a, 'b> {
    unit: &'a UnitRun<'a>,
    suite: &'a Suite,
    build: SplicedBuild<'a>,
    build_time: Duration,
    worker: &'b mut dyn Worker,
    /// What the chosen tests take with no mutant.
    usual: Duration,
}

/// `choose` gives the indexes of the tests, and `count` is how often they run on the original.
pub fn run_tests(
    unit: &UnitRun,
    pool: &mut Pool,
    subjects: &[Subject],
    count: Option<usize>,
    choose: impl FnOnce(&[TestName]) -> HashSet<usize>,
) -> Result<TestRuns> {
    let (dir, prepared) = unit.prepare(pool, subjects)?;
    let Listing { suite, names } = list(&unit.context(), pool, &prepared)?;
    let (chosen, is_whole_command) = (choose(&names), suite.isolation().is_whole_command());
    let batches = suite.chosen(|test| is_whole_command || chosen.contains(&test));
    let tests = batches.iter().flat_map(|batch| &batch.tests).map(|test| names[*test].clone()).collect();
    let mut runs = TestRuns { tests, is_whole_command, ..TestRuns::default() };
    if batches.is_empty() {
        return Ok(runs);
    }
    let (build, build_time) = (SplicedBuild::new(&prepared, &suite, dir), prepared.build_time);
    let mut tester =
        Tester { unit, suite: &suite, build, build_time, worker: pool.first(), usual: Duration::ZERO };
    (unit.run.observe)(Event::Step("Running the new tests on the code as it is".to_owned()));
    tester.repeat(&batches, count, &mut runs)?;
    if !runs.failures.is_empty() {
        return Ok(runs);
    } else if !is_whole_command {
        runs.broken_neighbours = tester.run_with_neighbours(&batches)?;
    }
    for subject in subjects {
        (unit.run.observe)(Event::Step(format!("Running them on {}", subject.mutant.id)));
        tester.build.load(&[*subject]);
        runs.mutants.push(tester.run_on_mutant(&batches, &names)?);
    }
    Ok(runs)
}

impl Tester<'_, '_> {
    /// Each run is a new process, so that what varies from one start to the next shows.
    fn run(&mut self, batch: &Batch, mutated: bool) -> Result<Run> {
        let (cost, timeout) = (Cost::of_time(self.usual), self.unit.method.options.timeout);
        let time = if mutated { cost.second_try() + self.build_time } else { LONGEST_ORIGINAL };
        let conditions =
            Conditions { limits: cost.limits(timeout.or(Some(time))), fresh: true, ..Conditions::default() };
        let mut run = self.build.run_once(self.worker, batch, mutated, conditions)?;
        run.finished.output = self.unit.state.store.mask(&run.finished.output);
        Ok(run.unless_refused())
    }

    fn repeat(&mut self, batches: &[Batch], wanted: Option<usize>, runs: &mut TestRuns) -> Result<()> {
        let began = Instant::now();
        for count in 0.. {
            let is_enough = || ENOUGH.iter().any(|(least, time)| count >= *least && began.elapsed() >= *time);
            let has_hung = runs.failures.iter().any(|run| matches!(run.outcome, Outcome::Overran(_)));
            let is_flaky = runs.passes > 0 && !runs.failures.is_empty();
            if wanted.map_or_else(is_enough, |wanted| count >= wanted) || has_hung || is_flaky {
                break;
            }
            let mut failure = None;
            for batch in batches {
                let run = self.run(batch, false)?;
                self.usual = self.usual.max(run.finished.elapsed);
                failure = failure.or((!run.passed()).then_some(run));
            }
            runs.passes += usize::from(failure.is_none());
            runs.failures.extend(failure);
        }
        Ok(())
    }

    /// Gives a run of a whole group that fails only with the new tests in it.
    fn run_with_neighbours(&mut self, batches: &[Batch]) -> Result<Option<Run>> {
        let suite = self.suite;
        for batch in batches.iter().filter(|batch| !suite.groups[batch.group].process_per_test) {
            let (whole, mut others) = (suite.whole(batch.group), suite.whole(batch.group));
            others.tests.retain(|test| !batch.tests.contains(test));
            if others.tests.is_empty() {
                continue;
            }
            let mut run = |batch| self.build.restore_files().and_then(|()| self.run(batch, false));
            let together = run(&whole)?;
            // The second failure rules out a flaky neighbour.
            if !together.passed() && run(&others)?.passed() && !run(&whole)?.passed() {
                return Ok(Some(together));
            }
        }
        Ok(None)
    }

    fn run_on_mutant(&mut self, batches: &[Batch], names: &[TestName]) -> Result<OnMutant> {
        let (suite, mut failures) = (self.suite, Vec::new());
        for batch in batches {
            let run = self.run(batch, true)?;
            match run.outcome {
                Outcome::Passed => continue,
                Outcome::Failed => {}
                other => return Ok(OnMutant::NoFailure(other)),
            }
            let named = Some(suite.failed(batch, &run.failed_tests)).filter(|named| !named.is_empty());
            let mut first = Some(run).filter(|_| batch.tests.len() == 1);
            for test in named.as_ref().unwrap_or(&batch.tests).iter().take(MOST_ALONE) {
                let mut runs = Vec::from_iter(first.take());
                while runs.len() < RUNS_ON_MUTANT {
                    self.build.restore_files()?;
                    runs.push(self.run(&suite.alone(*test), true)?);
                }
                failures.push((names[*test].clone(), runs));
            }
        }
        Ok(if failures.is_empty() {
            OnMutant::NoFailure(Outcome::Passed)
        } else {
            OnMutant::Failures(failures)
        })
    }
}
