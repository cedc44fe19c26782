//! Putting the fakes together, and judging a project as the engine would.

use std::path::PathBuf;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::{Overlay, Stop};
use parking_lot::Mutex;

use super::build::{BASE_FILE, Dirs};
use super::history::{History, MOST_STEPS, Shared};
use super::source::{FILE, FOLDER};
use super::{
    A, BuildEnd, D, FakeGroup, FakeMutant, FakeRunner, FakeStore, FakeTest, FakeWorker, Files, Recording,
    condensed, group, mutant,
};
use crate::baseline::BrokenTests;
use crate::reuse::{Outlines, Revision};
use crate::runner::{BuildDepth, Capabilities, Isolation, Prepared, Settling, SharedMemory, Worker};
use crate::schedule::Verdicts;
use crate::suite::{Health, Suite};
use crate::{
    BuildDir, BuildDirs, Event, Judgement, Options, Pool, PreparedRun, Result, Subject, UnitContext,
};

#[derive(Default)]
pub struct Project {
    pub groups: Vec<FakeGroup>,
    /// The tests that the project's own command runs, if the runner has one.
    pub own_command: Option<Vec<FakeTest>>,
    pub tests_read_source: bool,
    pub embeds_source: bool,
    pub unbuilt: Option<Vec<PathBuf>>,
    pub mutants: Vec<FakeMutant>,
    pub capabilities: Capabilities,
    pub options: Options,
    pub runner: FakeRunner,
    pub store: FakeStore,
    pub files: Files,
    /// The sites that a build script reaches.
    pub untracked: Vec<Site>,
    /// The functions that do not report being entered.
    pub silent_functions: Vec<Site>,
    pub original_build: Option<BuildEnd>,
    /// Nothing undoes what tests write.
    pub keeps_writes: bool,
    pub is_fresh: bool,
    /// The second of two workers does all the work, so that the order of runs is always the same.
    pub is_second_worker: bool,
    /// Two workers share the work, in an order that differs from run to run.
    pub is_parallel: bool,
    outlines: Outlines,
}

/// What came of judging a project. Runs read as `a b` with no mutant, and as `A: a b` with the mutant A.
pub struct Campaign {
    pub suite: Suite,
    pub health: Health,
    pub broken_by_switches: Vec<BrokenTests>,
    /// From the store, for each mutant that has one.
    pub judgements: Vec<Judgement>,
    /// The same in words, such as `killed by a` or `flaky: only flaky tests run this code`.
    pub verdicts: Vec<String>,
    pub events: Vec<Event>,
    /// How much of the baseline was done, each time that it said so. These are not among the events.
    pub progress: Vec<Event>,
    pub baseline: Vec<String>,
    /// The runs and builds after the baseline.
    pub runs: Vec<String>,
    /// All runs and builds, and what was done to directories and warm processes.
    pub full_log: Vec<String>,
    pub used_one_worker: bool,
}

impl Campaign {
    /// The notes and warnings.
    pub fn messages(&self) -> Vec<Event> {
        self.events
            .iter()
            .filter(|event| matches!(event, Event::Note(_) | Event::Warning(_)))
            .cloned()
            .collect()
    }

    /// Whether these lines follow each other in the full log.
    pub fn did(&self, lines: &[&str]) -> bool {
        self.full_log.windows(lines.len()).any(|window| window == lines)
    }
}

impl Project {
    /// A project with one group of tests, and the mutant A.
    pub fn new(isolation: Isolation, tests: impl IntoIterator<Item = FakeTest>) -> Self {
        Self::of_groups(isolation, [group("tests", tests)])
    }

    pub fn of_groups(isolation: Isolation, groups: impl IntoIterator<Item = FakeGroup>) -> Self {
        Self {
            groups: groups.into_iter().collect(),
            mutants: vec![mutant(A)],
            capabilities: Capabilities { isolation, ..Capabilities::default() },
            options: Options { switching: true, ..Options::default() },
            ..Self::default()
        }
    }

    /// Gives it a command of its own, which runs the tests of its groups and then `more`.
    pub fn with_own_command(mut self, more: impl IntoIterator<Item = FakeTest>) -> Self {
        let in_file = |group: &FakeGroup| {
            Vec::from_iter(group.tests.iter().map(|test| test.clone().in_file(group.key)))
        };
        self.own_command = Some(self.groups.iter().flat_map(in_file).chain(more).collect());
        self.capabilities.settling = Settling::Spliced { is_parallel: false };
        self
    }

    pub fn recording(mut self, recording: Recording) -> Self {
        self.groups.iter_mut().for_each(|group| group.recording = recording);
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn with_mutants(self, mutants: impl IntoIterator<Item = FakeMutant>) -> Self {
        Self { mutants: mutants.into_iter().collect(), ..self }
    }

    /// Brings the outlines and the store up to date with the files. Verdicts are reused only after this.
    pub fn revise(&mut self) {
        let sources = [self.files.source_from_root(&self.mutants)];
        let revision = Revision::new(std::mem::take(&mut self.outlines), &self.files, &sources);
        self.store.take_in(&revision);
        self.outlines = revision.outlines;
    }

    /// Runs the baseline, and judges nothing.
    pub fn measure(&self) -> Campaign {
        self.after_baseline(|_, _, _, _| Ok(())).unwrap()
    }

    pub fn judge(&self) -> Campaign {
        self.try_to_judge().unwrap()
    }

    pub fn try_to_judge(&self) -> Result<Campaign> {
        self.after_baseline(|run, pool, dir, subjects| run.judge(pool, dir, subjects))
    }

    /// The message of the error that ends the campaign.
    pub fn error(&self) -> String {
        self.try_to_judge().err().expect("the campaign fails").to_string()
    }

    pub fn after_baseline(
        &self,
        work: impl for<'a> FnOnce(
            &PreparedRun<'a>,
            &mut Pool,
            Box<dyn BuildDir + 'a>,
            &[Subject<'a>],
        ) -> Result<()>,
    ) -> Result<Campaign> {
        let (history, events) = (Shared::default(), Mutex::new(Vec::new()));
        history.lock().fault = self.store.fault.clone();
        let observe = |event| {
            assert!(events.lock().len() < MOST_STEPS, "the campaign does not end: {event:?}");
            events.lock().push(event);
        };
        let (source, dirs) = (self.files.source(&self.mutants), Dirs { project: self, history: &history });
        let subjects: Vec<Subject> = source.subjects().collect();
        let context = UnitContext {
            folder: &FOLDER.into(),
            options: &self.options,
            runner: &self.runner,
            store: &self.store,
            outlines: &self.outlines,
            dirs: &dirs,
            observe: &observe,
        };
        let verdicts = Verdicts::open(&self.store, "method", &subjects, self.is_fresh, &observe)?;
        let (mut pool, dir) = (self.pool(&history), dirs.open(0)?);
        let mut run =
            PreparedRun::start(context, &mut pool, (&*dir, self.prepared(&dirs)?), &subjects, &verdicts)?;
        run.workers += usize::from(self.is_second_worker);
        let (baseline, used_one_worker) = (std::mem::take(&mut history.lock().log), pool.uses_one_worker);
        history.lock().is_judging = true;
        work(&run, &mut pool, dir, &subjects)?;
        let stored = self.store.stored.lock().verdicts.clone();
        let judgements: Vec<_> =
            source.mutants.iter().filter_map(|one| stored.get(&one.id)).cloned().collect();
        let History { log, full_log, .. } = std::mem::take(&mut *history.lock());
        let (progress, events) =
            events.lock().drain(..).partition(|event| matches!(event, Event::Measured { .. }));
        Ok(Campaign {
            health: Health::clone(&run.dispatcher.health()),
            broken_by_switches: run.broken_by_switches,
            suite: run.suite,
            verdicts: judgements.iter().map(|judgement| self.in_words(judgement)).collect(),
            judgements,
            events,
            progress,
            baseline: condensed(&baseline),
            runs: condensed(&log),
            full_log,
            used_one_worker,
        })
    }

    fn pool(&self, history: &Shared) -> Pool {
        let indexes = if self.is_parallel { vec![0, 1] } else { vec![usize::from(self.is_second_worker)] };
        let worker = |index| {
            let mut worker = FakeWorker::new(index);
            worker.history = history.clone();
            Box::new(worker) as Box<dyn Worker>
        };
        Pool::new(indexes.into_iter().map(worker).collect(), Stop::default())
    }

    fn prepared(&self, dirs: &Dirs) -> Result<Prepared> {
        let (base, untracked) = (Overlay::from([(BASE_FILE.into(), "".into())]), SharedMemory::in_process(D));
        untracked.mark(self.untracked.iter().copied())?;
        let entries = (0..).zip(A..=D).filter(|(_, site)| !self.silent_functions.contains(site));
        let mut prepared = Prepared {
            overlay: base.clone(),
            base,
            groups: dirs.groups(self.options.switching, &[], BuildDepth::Full),
            placements: self.mutants.iter().map(|mutant| mutant.placement.clone()).collect(),
            last_site: D,
            entries: [(FILE.into(), entries.collect())].into(),
            untracked_memory: Some(untracked),
            capabilities: self.capabilities,
            build_time: Duration::from_secs(7),
            embeds_source: self.embeds_source,
            unbuilt: self.unbuilt.clone(),
        };
        prepared.overlay.extend(self.options.switching.then(|| (FILE.into(), "switches".into())));
        Ok(prepared)
    }

    fn in_words(&self, judgement: &Judgement) -> String {
        let killer = judgement.killer.map(|id| format!(" by {}", self.store.name_of(id)));
        let reason = judgement.reason_text().map(|reason| format!(": {reason}"));
        format!("{}{}{}", judgement.verdict.name(), killer.unwrap_or_default(), reason.unwrap_or_default())
    }
}
