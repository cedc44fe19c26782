//! What judging one unit works with: its options, and the store and the folders that the engine provides.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use falsum_mutate::MutantId;
use falsum_sandbox::Overlay;

use crate::baseline::BrokenTests;
use crate::reuse::{Dependencies, Outlines};
use crate::runner::{Build, BuildDepth, Prepared, Runner, TestGroup, Worker};
use crate::schedule::Dispatcher;
use crate::suite::Suite;
use crate::{Judgement, Observer, RelativePath, Result, TestId, TestName};

/// How one set of mutants is to be judged.
#[derive(Clone, Default)]
pub struct Options {
    pub switching: bool,
    /// Skips a mutant if a more severe one has survived on its line.
    pub severity_skip: bool,
    /// Judges by the project's own command alone, even the mutants that the first build has decided, as an audit does.
    pub replaying: bool,
    pub timeout: Option<Duration>,
    pub skip_test: Vec<String>,
}

/// A unit is a part of the project that one tool builds and tests. Paths start from its folder.
#[derive(Clone, Copy)]
pub struct UnitContext<'a> {
    /// Leads from the project's root to the unit.
    pub folder: &'a RelativePath,
    pub options: &'a Options,
    pub runner: &'a dyn Runner,
    pub store: &'a dyn VerdictStore,
    pub outlines: &'a Outlines,
    pub dirs: &'a dyn BuildDirs,
    pub observe: Observer<'a>,
}

/// One build of a unit with its baseline, from which both paths work.
pub struct PreparedRun<'a> {
    pub context: UnitContext<'a>,
    pub prepared: Prepared,
    pub suite: Suite,
    pub dispatcher: Dispatcher<'a>,
    pub workers: usize,
    /// The project's own command as a suite of one test, if it is not what `suite` runs. It has the last word.
    pub reference: Option<Box<PreparedRun<'a>>>,
    /// The tests that pass only on code without switches.
    pub broken_by_switches: Vec<BrokenTests>,
}

pub trait BuildDirs: Sync {
    /// Opens an empty build directory. The runner has prepared its build in number 0.
    fn open(&self, number: usize) -> Result<Box<dyn BuildDir + '_>>;
}

/// A private version of a unit's files, in which it is built and tested.
pub trait BuildDir: Send + Sync {
    /// Restores the unit's files, with `overlay` on top. The products of builds stay.
    fn sync(&self, overlay: &Overlay) -> Result<()>;

    /// Has the runner build the files as they are.
    fn build(&self, worker: &mut dyn Worker, depth: BuildDepth, limit: Option<Duration>) -> Result<Build>;

    /// As [`Runner::own_command`].
    fn own_command(&self) -> Option<Box<dyn TestGroup>>;

    /// Whether a test may have opened this file of the unit, in any directory.
    fn may_be_read_by_tests(&self, path: &Path) -> bool;

    /// Whether what tests write is undone after each run. If not, only a sync does that.
    fn undoes_writes(&self) -> bool;

    /// Whether tests have added, changed or removed anything since the last sync.
    fn is_polluted(&self) -> bool;

    /// Makes the files that have appeared outlive a sync.
    fn keep_new_files(&self);

    /// Says that only one worker uses this directory from now on.
    fn make_private(&self);
}

/// Keeps verdicts between runs. A `method` is a digest of the runner and the options that gave a verdict.
pub trait VerdictStore: Sync {
    /// The verdicts on the project as it is now, without their output. Only those that are pending have dependencies.
    fn verdicts(&self, method: &str) -> Result<HashMap<MutantId, Judgement>>;

    /// A mutant's verdict from before an edit, if the edit changed nothing that it depends on.
    fn verdict_before_edit(&self, method: &str, id: MutantId) -> Result<Option<Judgement>>;

    /// The mutants that the compiler had refused before an edit which has left all product code alone.
    fn unviable_before_edit(&self, method: &str) -> Result<HashSet<MutantId>>;

    /// The output that is stored with a mutant's verdict.
    fn output(&self, method: &str, id: MutantId) -> Result<String>;

    fn record(&self, method: &str, verdicts: &[(MutantId, Judgement)]) -> Result<()>;

    /// Says that these verdicts hold under the present environment too.
    fn mark_checked(&self, method: &str, ids: &[MutantId]) -> Result<()>;

    fn forget(&self, method: &str, ids: &[MutantId]) -> Result<()>;

    /// Makes reports show the verdict that a mutant has under this method.
    fn show(&self, method: &str, id: MutantId) -> Result<()>;

    /// The test that last killed each mutant, under any method and before any edit.
    fn last_killers(&self) -> Result<HashMap<MutantId, TestId>>;

    /// The number of each test, which stays the same from run to run.
    fn test_ids(&self, tests: &[TestName]) -> Result<Vec<TestId>>;

    /// The output of tests without the secrets in it.
    fn masked(&self, output: &str) -> String;

    /// What a group of tests was seen to depend on with no mutant.
    fn group_dependencies(&self, method: &str, group: &str) -> Result<Option<Dependencies>>;

    fn set_group_dependencies(&self, method: &str, group: &str, dependencies: &Dependencies) -> Result<()>;
}
