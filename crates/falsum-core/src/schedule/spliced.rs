//! Building the unit with mutants spliced into its source, and telling a compile error from a broken build.

use std::time::{Duration, Instant};

use falsum_sandbox::{Ending, Finished, Overlay};

use crate::confirm::Executor;
use crate::runner::{
    Build, BuildDepth, Conditions, Outcome, Prepared, Run, TestGroups, Worker, is_disk_full,
};
use crate::suite::{Batch, Suite};
use crate::{BuildDir, Error, JudgedOn, Result, Subject, excerpt, spliced};

const BUILD_FLOOR: Duration = Duration::from_secs(30);

/// One worker's directory, and what is built in it.
pub struct SplicedBuild<'a> {
    prepared: &'a Prepared,
    pub(super) suite: &'a Suite,
    pub(super) dir: Box<dyn BuildDir + 'a>,
    /// The files with mutants in them.
    spliced: Overlay,
    overlay: Overlay,
    built: Option<Built>,
}

struct Built {
    has_mutant: bool,
    depth: BuildDepth,
    groups: TestGroups,
}

impl<'a> SplicedBuild<'a> {
    pub fn new(prepared: &'a Prepared, suite: &'a Suite, dir: Box<dyn BuildDir + 'a>) -> Self {
        dir.make_private();
        Self { prepared, suite, dir, spliced: Overlay::new(), overlay: Overlay::new(), built: None }
    }

    /// Chooses the mutants for the next runs. They are built when one needs them.
    pub fn load(&mut self, subjects: &[Subject]) {
        (self.spliced, self.built) = (spliced(subjects), None);
    }

    /// Builds what is needed, and runs a batch once.
    pub fn run_once(
        &mut self,
        worker: &mut dyn Worker,
        batch: &Batch,
        mutated: bool,
        conditions: Conditions,
    ) -> Result<Run> {
        match self.prepare(worker, batch, mutated)? {
            Some(decided) => Ok(decided),
            None => self.run(worker, batch, mutated, conditions, None),
        }
    }

    pub(crate) fn run_original(&mut self, worker: &mut dyn Worker, batch: &Batch) -> Result<Run> {
        self.run_once(worker, batch, false, Conditions::default())
    }

    /// Undoes what tests have done to the project's files, where that is not done after each run.
    pub fn restore_files(&self) -> Result<()> {
        if self.dir.undoes_writes() { Ok(()) } else { self.dir.sync(&self.overlay) }
    }

    fn build(
        &mut self,
        worker: &mut dyn Worker,
        mutated: bool,
        depth: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        (self.built, self.overlay) = (None, self.prepared.base.clone());
        self.overlay.extend(self.spliced.clone().into_iter().filter(|_| mutated));
        self.dir.sync(&self.overlay)?;
        let mut build = worker.with_mutant(mutated, |worker| self.dir.build(worker, depth, limit))?;
        if let Build::Ready(groups) = &mut build {
            groups.extend(self.dir.own_command());
        }
        Ok(build)
    }

    /// Builds the original, which must work, and gives the time that this took.
    fn build_original(&mut self, worker: &mut dyn Worker, depth: BuildDepth) -> Result<Duration> {
        let began = Instant::now();
        match self.build(worker, false, depth, None)? {
            Build::Ready(groups) => self.built = Some(Built { has_mutant: false, depth, groups }),
            Build::Same(_) => unreachable!("only a mutant is compared with the original"),
            Build::Failed { finished, .. } => {
                let output = excerpt(&finished.output);
                return Err(Error::CannotJudge(format!(
                    "the project does not build without any mutant:\n\n{output}"
                )));
            }
        }
        Ok(began.elapsed())
    }

    /// Gives a run if the mutant does not build, or is the same as the original.
    fn build_mutant(&mut self, worker: &mut dyn Worker, depth: BuildDepth) -> Result<Option<Run>> {
        // With lints off, nothing stops the compiler from working out a constant for ever.
        let (mut limit, mut is_second_try) = (BUILD_FLOOR + 2 * self.prepared.build_time, false);
        loop {
            let run = match self.build(worker, true, depth, Some(limit))? {
                Build::Ready(groups) => {
                    self.built = Some(Built { has_mutant: true, depth, groups });
                    return Ok(None);
                }
                Build::Same(proof) => Run::unstarted(Outcome::Equivalent(proof), String::new()),
                Build::Failed { compile_error: Some(error), finished } if !is_disk_full(&finished) => {
                    Run::unstarted(Outcome::DoesNotCompile(error), finished.output)
                }
                Build::Failed { finished, .. } if is_second_try => unexplained_failure(finished),
                // The toolchain or the machine may be at fault, and then the original fails too.
                Build::Failed { .. } => {
                    (limit, is_second_try) =
                        (BUILD_FLOOR / 3 + 3 * self.build_original(worker, depth)?, true);
                    continue;
                }
            };
            return Ok(Some(run));
        }
    }
}

/// A mutant's build has failed twice with no error about the code, and the original's has worked in between.
fn unexplained_failure(finished: Finished) -> Run {
    let outcome = match finished.ending {
        _ if is_disk_full(&finished) => Outcome::disk_full(),
        _ if finished.refusal.is_some() => Outcome::Failed,
        Ending::OutOfTime => Outcome::DoesNotCompile("the build does not end".to_owned()),
        Ending::Exited(_) if !finished.output.contains("SIGKILL") => {
            Outcome::DoesNotCompile("the build fails".to_owned())
        }
        _ => Outcome::Broken("the build was ended from outside".to_owned()),
    };
    Run { outcome, ..Run::of(finished) }.unless_refused()
}

impl Executor for SplicedBuild<'_> {
    const PATH: JudgedOn = JudgedOn::Plain;

    fn prepare(&mut self, worker: &mut dyn Worker, batch: &Batch, mutated: bool) -> Result<Option<Run>> {
        let depth = self.suite.groups[batch.group].depth;
        if self.built.as_ref().is_some_and(|built| built.has_mutant == mutated && built.depth >= depth) {
            Ok(None)
        } else if mutated {
            self.build_mutant(worker, depth)
        } else {
            self.build_original(worker, depth).map(|_| None)
        }
    }

    fn run(
        &mut self,
        worker: &mut dyn Worker,
        batch: &Batch,
        mutated: bool,
        conditions: Conditions,
        _: Option<u64>,
    ) -> Result<Run> {
        let profile = &self.suite.groups[batch.group];
        let outcome = match self
            .built
            .iter()
            .flat_map(|built| &built.groups)
            .find(|group| group.key() == profile.key)
        {
            Some(group) => {
                return worker
                    .with_mutant(mutated, |worker| group.run(worker, &self.suite.names(batch), conditions));
            }
            // A mutant can remove a documentation test with its code, and then there is nothing to fail.
            None if profile.depth == BuildDepth::Full => Outcome::Passed,
            None => Outcome::Broken(format!("the build no longer has the tests of {}", profile.key)),
        };
        Ok(Run::unstarted(outcome, String::new()))
    }

    fn advance(&mut self, _: &mut dyn Worker, _: &Batch, _: bool) -> Result<usize> {
        Ok(0)
    }

    fn restore(&mut self) -> Result<()> {
        self.restore_files()
    }
}
