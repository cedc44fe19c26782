//! The traits by which a test runner plugs in: how a unit is built, and how its tests are listed and run.
//!
//! `docs/architecture.md` says how to add a runner, and `docs/runtimes.md` what runs inside the user's tests.

mod capabilities;
mod group;
mod host;
mod run;
mod shared_memory;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use falsum_mutate::{EntrySites, Probes, Site};
use falsum_sandbox::{Finished, Mirror, Overlay, Tree};

pub use self::capabilities::{Capabilities, Isolation, Settling, StartCost, StepRate};
pub use self::group::{TestGroup, TestGroups};
pub use self::host::{Host, Worker};
pub use self::run::{Conditions, Outcome, RecordedTest, Run, Switches, is_disk_full};
pub use self::shared_memory::{SharedMemory, SwitchOn};
use crate::{Observer, PlainReason, RelativePath, Result, SourceFile, Subject};

/// Each run of tests pays a little for every switch of its build.
const MOST_SWITCHED: f64 = 100_000.0;

pub trait Runner: Sync {
    /// Everything about this runner that can change a verdict, such as versions and arguments.
    fn identity(&self) -> String;

    /// What `falsum doctor` can say without building anything. An error names what is missing.
    fn describe(&self, tree: &Tree) -> Result<Description>;

    /// Builds the unit once in `job.mirror`, with as many mutants behind switches as can be.
    fn prepare(&self, job: Preparation) -> Result<Prepared>;

    /// Builds what is in a mirror as it stands. The plain path calls this for each mutant.
    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        depth: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build>;

    /// The project's own test command with lints off, as one test of what is built in a mirror. Gives `None` if the
    /// groups are that already, or if it cannot follow the settings.
    fn own_command(&self, _mirror: &Mirror) -> Option<Box<dyn TestGroup>> {
        None
    }

    /// Runs the normal suite, with its lints. Gives `None` if that would not test the code in `job.mirror`.
    fn run_suite(&self, _job: &mut Preparation) -> Result<Option<Finished>> {
        Ok(None)
    }

    /// Whether this runner only starts a shell command, and so can switch no mutant.
    fn is_command(&self) -> bool {
        false
    }

    /// Whether [`Runner::build`] writes over files of the project, which must then stay as it left them.
    fn build_edits_files(&self) -> bool {
        false
    }

    /// How much of one switched build the mutants of one file take up, where 1 is all of it.
    fn share_of_build(&self, in_file: &[Subject]) -> f64 {
        in_file.len() as f64 / MOST_SWITCHED
    }

    /// Whether [`Runner::prepare`] runs none of the project's tests or set-up, and can go on beside the normal suite.
    fn can_prepare_beside_suite(&self, _host: &dyn Host) -> bool {
        false
    }

    /// Disregards these tests within a whole command from now on. Gives whether that is possible.
    fn ignore_tests(&self, _tests: &[String]) -> bool {
        false
    }

    /// The user's next step, if this output of failing tests shows that a dependency is missing.
    fn advice(&self, _output: &str) -> Option<String> {
        None
    }
}

#[derive(Default)]
pub struct Description {
    /// The runner in words, with its version.
    pub runner: String,
    /// Why no mutant can be switched, if none can.
    pub plain_reason: Option<String>,
    /// Why each switched mutant needs a new process, if it does.
    pub new_process_reason: Option<String>,
}

pub struct Preparation<'a> {
    pub worker: &'a mut dyn Worker,
    pub host: &'a Arc<dyn Host>,
    pub mirror: &'a Mirror,
    /// Every source file of the unit, with or without a mutant in scope.
    pub files: &'a [&'a SourceFile],
    pub subjects: &'a [Subject<'a>],
    pub switching: bool,
    pub probes: Probes,
    /// The project's own command will run next, so the runner may leave it to show [`Prepared::unbuilt`].
    pub may_leave_unbuilt: bool,
    /// The sites up to this one are taken by other units of the same app.
    pub last_site: Site,
    pub observe: Observer<'a>,
}

#[derive(Default)]
pub struct Prepared {
    /// What every mirror needs in place of the project's own files.
    pub base: Overlay,
    /// What the prepared mirror holds: the base, and the files with switches.
    pub overlay: Overlay,
    pub groups: TestGroups,
    /// One for each subject.
    pub placements: Vec<Placement>,
    pub last_site: Site,
    /// For each file, the functions that report being entered.
    pub entries: BTreeMap<RelativePath, EntrySites>,
    /// Records the sites that are reached by processes which no worker's switch gets to, such as build scripts.
    pub untracked_memory: Option<SharedMemory>,
    pub capabilities: Capabilities,
    pub build_time: Duration,
    /// A compiled test holds source files as text, and so can see a mutant without running it.
    pub embeds_source: bool,
    /// A build was left out, which is right if the project's own command passes and opens none of these files.
    pub unbuilt: Option<Vec<PathBuf>>,
}

impl Prepared {
    /// Makes a command the only test of this build.
    pub fn use_only(&mut self, command: Box<dyn TestGroup>) {
        self.groups = vec![command];
        self.capabilities.isolation = Isolation::WholeCommand { needs_leftovers: false };
    }

    pub fn untracked_reach(&self) -> Result<Vec<Site>> {
        Ok(self.untracked_memory.as_ref().map(SharedMemory::reach).transpose()?.unwrap_or_default())
    }

    pub fn has_switches(&self) -> bool {
        self.placements.iter().any(|placement| matches!(placement, Placement::Switched { .. }))
    }
}

/// What the first build has made of one mutant.
#[derive(Clone, Debug)]
pub enum Placement {
    /// It is behind the switch `on`, and a test reaches it if it reaches `probe`.
    Switched {
        on: SwitchOn,
        probe: Site,
    },
    /// It needs a build of its own. There is no reason if the plain path was asked for.
    Plain(Option<PlainReason>),
    /// It does not compile, as this message says.
    Unviable(String),
    /// It cannot change behaviour, as this proof says.
    Equivalent(&'static str),
    NotBuilt,
    NotLoaded,
}

impl Placement {
    pub fn unsupported(reason: &'static str) -> Self {
        Self::Plain(Some(PlainReason::Unsupported(reason)))
    }
}

/// Some tests are slow to build, so the plain path builds them only after the others have passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuildDepth {
    #[default]
    Quick,
    Full,
}

pub enum Build {
    Ready(TestGroups),
    /// The mutant gives the same program as the original, as this proof says.
    Same(&'static str),
    Failed {
        /// The compiler's first error about the code, if it gave one.
        compile_error: Option<String>,
        finished: Finished,
    },
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{A, FakeRunner, Files, mutant};

    #[test]
    fn a_hundred_thousand_mutants_fill_one_switched_build() {
        let source = Files::default().source(&[mutant(A)]);
        let subjects = vec![source.subjects().next().unwrap(); 1000];
        assert_eq!(FakeRunner::default().share_of_build(&subjects), 0.01);
    }
}
