//! The plain path: each mutant gets a build of its own, and meets all tests as they are written.

use std::collections::HashSet;

use falsum_mutate::Severity;

use super::order::plain_plan;
use super::spliced::SplicedBuild;
use crate::confirm::{Decision, Executor, MutantRun, RunHook};
use crate::runner::{BuildDepth, Isolation, Outcome, Run, Worker};
use crate::suite::{Batch, HealthReport};
use crate::{
    BuildDir, Error, JudgedOn, Judgement, Pool, PreparedRun, Reason, Result, Subject, Verdict, excerpt,
};

/// How often tests that have failed beside other workers run alone, to tell a clash from bad luck.
const RUNS_ALONE: usize = 6;

/// Judges all subjects that are still open. `first` is the directory of the first worker.
pub(super) fn judge<'a>(
    run: &'a PreparedRun,
    pool: &mut Pool,
    first: Box<dyn BuildDir + 'a>,
    subjects: &[Subject<'a>],
) -> Result<()> {
    let dispatcher = &run.dispatcher;
    let queued = || subjects.iter().filter(|subject| dispatcher.is_queued(subject, JudgedOn::Plain));
    let count = pool.size().min(queued().count());
    if count == 0 {
        return Ok(());
    }
    let mut workers = vec![PlainWorker::new(run, first)];
    for index in 1..count {
        workers.push(PlainWorker::new(run, run.context.dirs.open(index)?));
    }
    let waves = if run.context.options.severity_skip { Severity::ALL.map(Some).to_vec() } else { vec![None] };
    dispatcher.drain(JudgedOn::Plain, subjects, || {
        waves.iter().try_for_each(|severity| {
            let mut wave: Vec<Subject> = queued().copied().collect();
            if let Some(severity) = *severity {
                wave.retain(|subject| subject.mutant.operator.severity() == severity);
                skip_below_survivors(run, subjects, severity, &mut wave)?;
            }
            let judge = |worker: &mut dyn Worker, plain: &mut PlainWorker<'a>, subject: &Subject<'a>| {
                let (judgement, revision) = plain.try_tests(worker, *subject, &mut ())?;
                dispatcher.submit(
                    subject,
                    Judgement { route: dispatcher.plain_route(subject), ..judgement },
                    revision,
                )
            };
            pool.map_with(&mut workers, &wave, judge).map(drop)
        })
    })
}

/// Takes out of a wave the mutants on lines where a more severe one has survived.
fn skip_below_survivors(
    run: &PreparedRun,
    all: &[Subject],
    severity: Severity,
    wave: &mut Vec<Subject>,
) -> Result<()> {
    let verdicts = run.dispatcher.verdicts;
    let is_worse_survivor = |subject: &&Subject| {
        subject.mutant.operator.severity() < severity && verdicts.verdict(subject) == Verdict::Survived
    };
    let lines: HashSet<_> = all.iter().filter(is_worse_survivor).map(Subject::line).collect();
    let skipped = wave.extract_if(.., |subject| lines.contains(&subject.line()));
    verdicts.record(skipped.map(|subject| (subject, Judgement::new(Verdict::Skipped, Reason::BelowSurvivor))))
}

/// What one worker keeps from one plain mutant to the next.
pub struct PlainWorker<'a> {
    run: &'a PreparedRun<'a>,
    build: SplicedBuild<'a>,
    plan: Vec<Batch>,
    /// Whether the tests are known to pass in this worker's directory.
    is_checked: bool,
}

impl<'a> PlainWorker<'a> {
    pub fn new(run: &'a PreparedRun, dir: Box<dyn BuildDir + 'a>) -> Self {
        let build = SplicedBuild::new(&run.prepared, &run.suite, dir);
        Self { run, build, plan: plain_plan(&run.suite), is_checked: false }
    }

    /// Builds and tests a mutant, and records nothing. Gives the revision of the tests' health that the verdict rests on.
    pub fn try_tests(
        &mut self,
        worker: &mut dyn Worker,
        subject: Subject<'a>,
        hook: &mut dyn RunHook,
    ) -> Result<(Judgement, u32)> {
        let run @ PreparedRun { suite, prepared, dispatcher, .. } = self.run;
        let is_affected = |batch: &&Batch| prepared.groups[batch.group].depends_on(&subject.file.path);
        let plan: Vec<Batch> = self.plan.iter().filter(is_affected).cloned().collect();
        if plan.is_empty() {
            self.build.load(subject);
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
            self.build.load(subject);
            let (executor, mutant) = (&mut self.build, subject.mutant.id);
            let (Decision::Judged(judgement), revision) =
                MutantRun { run, worker, executor, hook, mutant, fresh: false }.judge(&plan)?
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
