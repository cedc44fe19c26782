//! The one way to open a run. Every command that builds or tests starts with [`RunContext::open`].

mod builds;
mod faults;
mod methods;
mod unit;
mod worker;

use std::sync::{Arc, OnceLock};

use falsum_core::reuse::{Outlines, Revision};
use falsum_core::schedule::Verdicts;
use falsum_core::{Error, Observer, Pool, Result, Subject};
use falsum_sandbox::Stop;
use globset::GlobSet;

pub use self::methods::{Method, Partition};
pub use self::unit::{UnitRun, with_paths_below};
use self::worker::ProcessWorker;
use crate::inventory::Inventory;
use crate::state::State;
use crate::{Project, Scope, Settings, glob_set};

#[derive(Clone)]
pub struct RunContext<'a> {
    pub project: &'a Project,
    pub settings: &'a Settings,
    pub state: Arc<State>,
    pub observe: Observer<'a>,
    /// One for each `[[target]]`.
    globs: Arc<[GlobSet]>,
    /// These are empty until the run has registered its mutants, and no verdict is reused without them.
    outlines: Arc<Outlines>,
    /// If this is present, builds may go ahead, but no test runs until it is set. If it is set to false, none does.
    pub(crate) suite_passed: Option<&'a OnceLock<bool>>,
}

impl<'a> RunContext<'a> {
    /// Locks the project's state, and takes the snapshot.
    pub fn open(project: &'a Project, settings: &'a Settings, observe: Observer<'a>) -> Result<Self> {
        let globs = settings.targets.iter().map(|target| glob_set(std::slice::from_ref(&target.glob)));
        let globs = globs.collect::<Result<_>>()?;
        let mut state = State::open(project, settings.output.as_deref(), &settings.access)?;
        state.is_fresh = settings.fresh;
        let state = Arc::new(state);
        Ok(Self { project, settings, state, observe, globs, outlines: Arc::default(), suite_passed: None })
    }

    /// The same run with another observer.
    pub(crate) fn observed_by<'b>(&self, observe: Observer<'b>) -> RunContext<'b>
    where
        'a: 'b,
    {
        RunContext { observe, ..self.clone() }
    }

    /// The same run on the files of another version of the project. It is only good for running tests.
    pub(crate) fn on_files_of<'b>(&self, project: &'b Project) -> Result<RunContext<'b>>
    where
        'a: 'b,
    {
        Ok(RunContext { project, state: Arc::new(self.state.with_files_of(project)?), ..self.clone() })
    }

    pub(crate) fn inventory(&self, scope: &Scope) -> Result<Inventory> {
        Inventory::take(self.project, &self.state.snapshot, scope, self.observe)
    }

    /// Every mutant that has an id, in or out of the default set.
    pub(crate) fn whole_inventory(&self) -> Result<Inventory> {
        Inventory::whole(self.project, &self.state.snapshot)
    }

    pub fn start_workers(&self, stop: &Stop) -> Result<Pool> {
        let start = |index| ProcessWorker::start(index, self, stop);
        Ok(Pool::new((0..self.settings.workers()).map(start).collect::<Result<_>>()?, stop.clone()))
    }

    /// Makes the store be about the project as it is now, with these mutants, each under the key of its method.
    pub(crate) fn register(&self, inventory: &Inventory, subjects: &[(Subject, &str)]) -> Result<Self> {
        let revision = Revision::new(self.state.store.outlines()?, &*self.state, &inventory.files);
        self.state.store.register(&self.state.digest, &revision, subjects)?;
        Ok(Self { outlines: Arc::new(revision.outlines), ..self.clone() })
    }

    pub(crate) fn verdicts<'b>(
        &'b self,
        key: &'b str,
        subjects: &[Subject],
        is_fresh: bool,
    ) -> Result<Verdicts<'b>> {
        Verdicts::open(&*self.state.store, key, subjects, is_fresh, self.observe)
    }

    pub(crate) fn wait_for_suite(&self) -> Result<()> {
        if self.suite_passed.is_none_or(|has_passed| *has_passed.wait()) {
            Ok(())
        } else {
            Err(Error::Stopped)
        }
    }
}
