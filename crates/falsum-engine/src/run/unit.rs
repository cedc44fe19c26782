//! Judging one unit with one method: building it in a mirror, and handing that build to `falsum-core`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use falsum_core::reuse::unviable;
use falsum_core::runner::{Build, BuildDepth, Host, Preparation, Prepared, TestGroup, Worker};
use falsum_core::schedule::Verdicts;
use falsum_core::{
    BuildDir, BuildDirs, Error, Event, Judgement, Note, Pool, PreparedRun, Reason, RelativePath, Result,
    SourceFile, Subject, UnitContext, Verdict, Warning,
};
use falsum_mutate::Probes;
use falsum_sandbox::{Mirror, Overlay};

use super::{Method, RunContext};
use crate::inventory::Inventory;
use crate::state::State;

/// A run as the runner of one unit sees it, with all paths from the folder in which that works.
pub struct UnitRun<'a> {
    pub run: &'a RunContext<'a>,
    pub method: &'a Method<'a>,
    pub state: Arc<State>,
    host: Arc<dyn Host>,
    files: &'a [&'a SourceFile],
}

impl RunContext<'_> {
    /// Judges those of `subjects` that have no verdict yet. They come in the order of the inventory.
    pub(crate) fn judge(
        &self,
        pool: &mut Pool,
        method: &Method,
        inventory: &Inventory,
        subjects: &[Subject],
        verdicts: &Verdicts,
    ) -> Result<()> {
        match self.judge_if_tested(pool, method, inventory, subjects, verdicts) {
            Err(Error::NoTests) if method.may_lack_tests => self.record_untested(method, subjects, verdicts),
            judged => judged,
        }
    }

    pub(crate) fn record_untested(
        &self,
        method: &Method,
        subjects: &[Subject],
        verdicts: &Verdicts,
    ) -> Result<()> {
        (self.observe)(Event::Warning(Warning::NoTests(method.folder.clone())));
        let open = subjects.iter().filter(|subject| verdicts.is_open(subject));
        verdicts.record(open.map(|subject| (*subject, Judgement::new(Verdict::Uncovered, Reason::NoTests))))
    }

    /// As [`RunContext::judge`], but a unit without tests is always an error.
    pub(crate) fn judge_if_tested(
        &self,
        pool: &mut Pool,
        method: &Method,
        inventory: &Inventory,
        subjects: &[Subject],
        verdicts: &Verdicts,
    ) -> Result<()> {
        let has_open = |subjects: &[Subject]| subjects.iter().any(|subject| verdicts.needs_work(subject));
        if !has_open(subjects) {
            return Ok(());
        } else if !method.folder.is_empty() {
            (self.observe)(Event::Note(Note::EnteringUnit(method.folder.clone())));
        }
        self.in_unit(method, inventory, subjects, |unit, subjects| {
            let viable = unviable::leave_out(&unit.context(), subjects, verdicts)?;
            let builds = method.builds(&viable);
            let count = builds.len();
            // A test that proves flaky in one build opens its kills in the earlier ones again.
            let turns = (1..).zip(builds).cycle().take(if count > 1 { 2 * count } else { 1 });
            for (number, subjects) in turns.filter(|(_, subjects)| has_open(subjects)) {
                if count > 1 {
                    (self.observe)(Event::Note(Note::EnteringPart { number, count }));
                }
                let (dir, run) = unit.start(pool, subjects, verdicts)?;
                run.judge(pool, dir, subjects)?;
            }
            Ok(())
        })
    }

    /// Does `work` in the method's folder. It is done a second time, in copies, if views will not do.
    pub(crate) fn in_unit<T>(
        &self,
        method: &Method,
        inventory: &Inventory,
        subjects: &[Subject],
        mut work: impl FnMut(&UnitRun, &[Subject]) -> Result<T>,
    ) -> Result<T> {
        let state = self.state.of_unit(&method.folder)?;
        with_paths_below(&method.folder, inventory.files_of(method.unit), subjects, |files, subjects| {
            let unit = UnitRun { run: self, method, host: Arc::clone(&state) as _, state, files };
            unit.state.confined(self.observe, || work(&unit, subjects))
        })
    }
}

/// Gives `work` the same files and mutants, with their paths from `folder`.
pub fn with_paths_below<'a, T>(
    folder: &RelativePath,
    files: impl Iterator<Item = &'a SourceFile>,
    subjects: &[Subject],
    work: impl FnOnce(&[&SourceFile], &[Subject]) -> T,
) -> T {
    if folder.is_empty() {
        return work(&files.collect::<Vec<_>>(), subjects);
    }
    let moved: Vec<(&RelativePath, SourceFile)> = files
        .map(|file| {
            let path = file.path.below(folder).expect("a unit's files lie in its folder");
            (&file.path, SourceFile { path, mutants: Vec::new(), text: Arc::clone(&file.text), ..*file })
        })
        .collect();
    let by_path: HashMap<_, _> = moved.iter().map(|(path, file)| (*path, file)).collect();
    let subjects: Vec<Subject> =
        subjects.iter().map(|subject| Subject { file: by_path[&subject.file.path], ..*subject }).collect();
    work(&moved.iter().map(|(_, file)| file).collect::<Vec<_>>(), &subjects)
}

impl UnitRun<'_> {
    pub(crate) fn context(&self) -> UnitContext<'_> {
        UnitContext {
            folder: &self.method.folder,
            options: &self.method.options,
            runner: &*self.method.runner,
            store: &*self.state.store,
            outlines: &self.run.outlines,
            dirs: self,
            observe: self.run.observe,
        }
    }

    pub(crate) fn job<'b>(
        &'b self,
        worker: &'b mut dyn Worker,
        mirror: &'b Mirror,
        subjects: &'b [Subject],
    ) -> Preparation<'b> {
        let (host, files, switching, observe) =
            (&self.host, self.files, self.method.options.switching, self.run.observe);
        Preparation {
            worker,
            host,
            mirror,
            files,
            subjects,
            switching,
            probes: Probes::Everywhere,
            may_leave_unbuilt: false,
            last_site: 0,
            observe,
        }
    }

    /// Builds the unit in its first mirror.
    pub(crate) fn prepare(
        &self,
        pool: &mut Pool,
        subjects: &[Subject],
    ) -> Result<(Box<dyn BuildDir + '_>, Prepared)> {
        self.prepare_with(pool, subjects, |_| {})
    }

    pub(super) fn prepare_with(
        &self,
        pool: &mut Pool,
        subjects: &[Subject],
        adjust: impl FnOnce(&mut Preparation),
    ) -> Result<(Box<dyn BuildDir + '_>, Prepared)> {
        pool.reset()?;
        let mirror = self.state.mirror("0")?;
        let mut job = self.job(pool.first(), &mirror, subjects);
        adjust(&mut job);
        let prepared = self.method.runner.prepare(job)?;
        tracing::debug!(mutants = subjects.len(), groups = prepared.groups.len(), isolation = ?prepared.capabilities.isolation, "built");
        pool.resize_memory(prepared.last_site)?;
        self.run.wait_for_suite()?;
        Ok((Box::new(MirrorDir { unit: self, mirror }), prepared))
    }

    pub(crate) fn run_baseline<'b>(
        &'b self,
        pool: &mut Pool,
        build: (&dyn BuildDir, Prepared),
        subjects: &[Subject],
        verdicts: &'b Verdicts,
    ) -> Result<PreparedRun<'b>> {
        let run = PreparedRun::start(self.context(), pool, build, subjects, verdicts)?;
        if let Some(refusal) = self.state.sandbox.refusals().first() {
            (self.run.observe)(Event::Warning(Warning::Confined { advice: self.state.advice_on(refusal) }));
        }
        Ok(run)
    }
}

impl BuildDirs for UnitRun<'_> {
    fn open(&self, number: usize) -> Result<Box<dyn BuildDir + '_>> {
        Ok(Box::new(MirrorDir { unit: self, mirror: self.state.mirror(&number.to_string())? }))
    }
}

struct MirrorDir<'a> {
    unit: &'a UnitRun<'a>,
    mirror: Mirror,
}

impl BuildDir for MirrorDir<'_> {
    fn sync(&self, overlay: &Overlay) -> Result<()> {
        Ok(self.mirror.sync(&self.unit.state.snapshot, overlay)?)
    }

    fn build(&self, worker: &mut dyn Worker, depth: BuildDepth, limit: Option<Duration>) -> Result<Build> {
        let runner = &self.unit.method.runner;
        let build = runner.build(worker, &self.mirror, depth, limit)?;
        self.keep_new_files();
        if runner.build_edits_files() {
            self.mirror.keep_changes(&self.unit.state.snapshot);
        }
        Ok(build)
    }

    fn own_command(&self) -> Option<Box<dyn TestGroup>> {
        self.unit.method.runner.own_command(&self.mirror)
    }

    fn may_be_read_by_tests(&self, path: &Path) -> bool {
        self.mirror.may_be_read_by_tests(path)
    }

    fn undoes_writes(&self) -> bool {
        self.mirror.undoes_writes()
    }

    fn is_polluted(&self) -> bool {
        self.mirror.is_polluted(&self.unit.state.snapshot)
    }

    fn keep_new_files(&self) {
        self.mirror.keep_products(&self.unit.state.snapshot);
    }

    fn make_private(&self) {
        self.mirror.make_private();
    }
}
