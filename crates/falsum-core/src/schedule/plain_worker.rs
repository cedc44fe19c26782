//! A worker of the plain path, which builds spliced code and has the project's own command test it, if there is one.

use std::collections::HashSet;

use super::order::plain_plan;
use super::spliced::SplicedBuild;
use crate::confirm::{Decision, Executor, MutantRun, RunHook, Shortcuts};
use crate::runner::{BuildDepth, Conditions, Isolation, Outcome, Run, Settling, Worker};
use crate::settle::Failure;
use crate::suite::{Batch, Cost, HealthReport};
use crate::{BuildDir, Error, Judgement, PreparedRun, Reason, Result, Subject, Verdict, excerpt};

/// How often tests that have failed beside other workers run alone, to tell a clash from bad luck.
const RUNS_ALONE: usize = 6;
/// How many copies of a command that takes every core may run at once.
const PARALLEL_COMMANDS: usize = 2;

/// Each needs a directory of its own, so they are made when there is work for them.
pub(crate) struct PlainWorkers<'a> {
    run: &'a PreparedRun<'a>,
    first_dir: Option<Box<dyn BuildDir + 'a>>,
    all: Vec<PlainWorker<'a>>,
}

impl<'a> PlainWorkers<'a> {
    pub fn new(run: &'a PreparedRun, first_dir: Box<dyn BuildDir + 'a>) -> Self {
        Self { run, first_dir: Some(first_dir), all: Vec::new() }
    }

    pub fn for_jobs(&mut self, jobs: usize) -> Result<&mut [PlainWorker<'a>]> {
        let PreparedRun { context, suite, reference, workers, .. } = self.run;
        let takes_every_core =
            reference.is_some() && suite.capabilities.settling == Settling::Spliced { is_parallel: true };
        let count = jobs.min(*workers).min(if takes_every_core { PARALLEL_COMMANDS } else { usize::MAX });
        while self.all.len() < count {
            let dir = self.first_dir.take().map_or_else(|| context.dirs.open(self.all.len()), Ok)?;
            self.all.push(PlainWorker::new(self.run, dir));
        }
        Ok(&mut self.all[..count])
    }
}

/// What one worker keeps from one plain mutant to the next.
pub struct PlainWorker<'a> {
    search: &'a PreparedRun<'a>,
    /// Whose tests judge: the reference while it is reliable, and otherwise the search.
    run: &'a PreparedRun<'a>,
    build: SplicedBuild<'a>,
    plan: Vec<Batch>,
    /// Whether the tests are known to pass in this worker's directory.
    is_checked: bool,
}

impl<'a> PlainWorker<'a> {
    pub fn new(search: &'a PreparedRun, dir: Box<dyn BuildDir + 'a>) -> Self {
        let run = search.reference.as_deref().unwrap_or(search);
        let build = SplicedBuild::new(&search.prepared, &run.suite, dir);
        Self { search, run, build, plan: plain_plan(&run.suite), is_checked: false }
    }

    pub(super) fn uses_own_command(&self) -> bool {
        self.run.dispatcher.is_for_reference
    }

    /// The project's own command cannot leave out a flaky test. Gives whether it was given up just now.
    fn give_up_flaky_reference(&mut self) -> bool {
        let has_flaky = |run: &PreparedRun| run.dispatcher.health().has_flaky_test();
        let must = self.run.dispatcher.is_for_reference && (has_flaky(self.run) || has_flaky(self.search));
        if must {
            let suite = &self.search.suite;
            (self.run, self.build.suite, self.plan, self.is_checked) =
                (self.search, suite, plain_plan(suite), false);
        }
        must
    }

    /// Builds and tests a mutant, and records nothing. Gives the revision of the tests' health that the verdict rests on.
    pub fn try_tests(
        &mut self,
        worker: &mut dyn Worker,
        subject: Subject,
        hook: &mut dyn RunHook,
    ) -> Result<(Judgement, u32)> {
        self.give_up_flaky_reference();
        let before = self.search.dispatcher.health().revision;
        let (mut judgement, revision) = self.judge(worker, subject, hook)?;
        if self.give_up_flaky_reference() {
            return self.judge(worker, subject, hook);
        } else if !self.run.dispatcher.is_for_reference {
            return Ok((judgement, revision));
        }
        if let Some(Reason::TestFailed(name)) = &judgement.reason
            && let Some(test) = self.search.suite.tests.iter().find(|test| test.name == *name)
        {
            (judgement.killer, judgement.reason) = (Some(test.id), None);
        }
        Ok((judgement, before))
    }

    /// Whether the project's own command passes these test files with all these mutants in the source.
    pub(crate) fn passes_with(
        &mut self,
        worker: &mut dyn Worker,
        subjects: &[Subject],
        files: &[&str],
    ) -> Result<bool> {
        self.give_up_flaky_reference();
        if files.is_empty() || !self.uses_own_command() {
            return Ok(files.is_empty());
        }
        self.build.load(subjects);
        let run = self.run_settling(worker, &self.plan[0].clone(), files)?;
        tracing::debug!(mutants = subjects.len(), outcome = ?run.outcome, files = files.len(), "ran the edited test files");
        let ran: HashSet<&str> = run.passed_tests.iter().flatten().map(|test| test.file.as_str()).collect();
        Ok(run.passed() && files.iter().all(|file| ran.contains(file)))
    }

    /// Runs the whole suite with all these mutants in the source.
    pub(crate) fn failure_with(&mut self, worker: &mut dyn Worker, subjects: &[Subject]) -> Result<Failure> {
        self.give_up_flaky_reference();
        self.build.load(subjects);
        for batch in self.plan.clone() {
            let batch = self.run.dispatcher.health().without_flaky(batch);
            if batch.tests.is_empty() {
                continue;
            }
            let run = self.run_settling(worker, &batch, &[])?;
            tracing::debug!(mutants = subjects.len(), outcome = ?run.outcome, failed = run.failed_tests.first(), "ran the whole suite");
            if !run.passed() {
                return self.check_original(worker).map(|()| Some(run.failed_tests));
            }
        }
        self.is_checked = true;
        Ok(None)
    }

    fn run_settling(&mut self, worker: &mut dyn Worker, batch: &Batch, files: &[&str]) -> Result<Run> {
        let PreparedRun { context, suite, dispatcher, workers, .. } = self.run;
        // The other workers may take the machine meanwhile.
        let usual = suite.cost(batch);
        let limits = Cost { time: usual.time * (*workers).min(PARALLEL_COMMANDS) as u32, ..usual }
            .settling_limits(context.options.timeout);
        let conditions = Conditions { limits, fresh: true, files, ..Conditions::default() };
        self.build.restore_files()?;
        match self.build.prepare(worker, batch, true)? {
            Some(decided) => Ok(decided),
            None => suite.in_turn(batch, dispatcher.health().is_exclusive(batch), || {
                self.build.run(worker, batch, true, conditions, None)
            }),
        }
    }

    fn judge(
        &mut self,
        worker: &mut dyn Worker,
        subject: Subject,
        hook: &mut dyn RunHook,
    ) -> Result<(Judgement, u32)> {
        let run @ PreparedRun { suite, prepared, dispatcher, .. } = self.run;
        let is_affected = |batch: &&Batch| prepared.groups[batch.group].depends_on(&subject.file.path);
        let plan: Vec<Batch> = self.plan.iter().filter(is_affected).cloned().collect();
        if plan.is_empty() {
            self.build.load(&[subject]);
            let judgement = match self.build.prepare(worker, &self.plan[0], true)?.map(|run| run.outcome) {
                Some(Outcome::DoesNotCompile(error)) => {
                    Judgement::new(Verdict::Unviable, Reason::CompileError(error))
                }
                Some(Outcome::Broken(cause)) => Judgement::new(Verdict::Error, Reason::RunError(cause)),
                _ => Judgement::new(Verdict::Uncovered, Reason::NotLoaded),
            };
            return Ok((judgement, dispatcher.health().revision));
        }
        // If all tests are contained the check can wait, since a survivor would make it needless and save a build.
        if suite.isolation().is_whole_command() || !self.plan.iter().all(|batch| suite.is_contained(batch)) {
            self.check_original(worker)?;
        }
        loop {
            self.build.load(&[subject]);
            let (executor, mutant) = (&mut self.build, subject.mutant.id);
            let (Decision::Judged(judgement), revision) = MutantRun {
                run,
                worker,
                executor,
                hook,
                mutant,
                fresh: false,
                shortcuts: Shortcuts::default(),
            }
            .judge(&plan)?
            else {
                unreachable!("only a switched run asks for the plain path")
            };
            self.is_checked |= judgement.verdict == Verdict::Survived;
            self.check_original(worker)?;
            if dispatcher.health().revision == revision {
                return Ok((judgement, revision));
            }
        }
    }

    /// Makes sure once that the tests pass in this directory too. All workers do so at the same time, which shows a clash.
    fn check_original(&mut self, worker: &mut dyn Worker) -> Result<()> {
        let PreparedRun { suite, dispatcher, .. } = self.run;
        // The baseline ran in the first worker's directory.
        let is_known = worker.index() == 0 && !suite.isolation().is_whole_command();
        if std::mem::replace(&mut self.is_checked, true) || is_known {
            return Ok(());
        }
        for batch in self.plan.clone() {
            let cannot_differ = suite.isolation() == Isolation::ResetPerTest && suite.is_contained(&batch);
            let health = dispatcher.health();
            let batch = health.without_flaky(batch);
            if cannot_differ || batch.tests.is_empty() || suite.groups[batch.group].depth == BuildDepth::Full
            {
                continue;
            }
            // No other worker should wait for this build.
            self.build.prepare(worker, &batch, false)?;
            let run = suite
                .in_turn(&batch, health.is_exclusive(&batch), || self.build.run_original(worker, &batch))?;
            if suite.isolation() == (Isolation::WholeCommand { needs_leftovers: true }) {
                self.build.dir.keep_new_files();
            }
            if !run.passed() {
                self.report_cause(worker, &batch, run)?;
            }
        }
        Ok(())
    }

    /// Finds out why a batch has failed with no mutant. If it always passes alone, it clashes with other workers.
    fn report_cause(&mut self, worker: &mut dyn Worker, batch: &Batch, failure: Run) -> Result<()> {
        let (PreparedRun { suite, dispatcher, workers, .. }, mut passes) = (self.run, 0);
        for _ in 0..RUNS_ALONE {
            self.build.restore_files()?;
            passes +=
                usize::from(suite.in_turn(batch, true, || self.build.run_original(worker, batch))?.passed());
        }
        if passes == 0 {
            let problem = "the tests passed once with no mutant, but now fail with none".to_owned();
            return Err(Error::TestsFail {
                problem,
                output: excerpt(&failure.finished.output),
                advice: Vec::new(),
            });
        }
        suite.failed(batch, &failure.failed_tests).into_iter().try_for_each(|test| {
            let report = match passes == RUNS_ALONE && !suite.tests[test].contained && *workers > 1 {
                true => HealthReport::Clashes,
                false => HealthReport::Flaky { failed_tests: failure.failed_tests.clone() },
            };
            dispatcher.report(suite, test, &report)
        })
    }
}
