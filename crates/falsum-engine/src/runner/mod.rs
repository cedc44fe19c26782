//! The runner seam: how a project is built, how its tests are listed, and how some of them are run.

mod builds;
pub mod cargo;
mod choice;
mod command;
mod driven;
mod foundry;
mod go;
pub mod live;
mod node;
mod python;
mod recipe;
mod run;
mod setup;
mod signs;
mod woven;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use falsum_mutate::{Entries, Site};
use falsum_sandbox::{Finished, Mirror, Overlay, Tree};

pub use cargo::excused::names_test;
pub use choice::{Method, Methods, Rules};
pub use command::{Command, quote, shell};
pub use run::{Conditions, Outcome, Overrun, Run, Switches, excerpt, is_disk_full};
pub use signs::ran_no_test;

use crate::inventory::{SourceFile, Subject};
use crate::page::{Page, SwitchOn};
use crate::state::State;
use crate::worker::Worker;
use crate::{Observer, Result};

/// Each run of tests pays a little for every switch of its build.
const MOST_SWITCHED: f64 = 100_000.0;

pub trait Runner: Sync {
    /// Everything about this runner that can change a verdict.
    fn identity(&self) -> String;

    /// What can be said of a unit's files without building them. An error names what is missing.
    fn examine(&self, tree: &Tree) -> Result<Checkup>;

    /// How much of one switched build the mutants of one file take up, where 1 is all of it.
    fn load(&self, in_file: &[Subject]) -> f64 {
        in_file.len() as f64 / MOST_SWITCHED
    }

    /// Builds the project once in `job.mirror`, with as many mutants switched as can be.
    fn prepare(&self, job: Preparation) -> Result<Prepared>;

    /// Builds what is in a mirror as it stands.
    fn build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        depth: Depth,
        limit: Option<Duration>,
    ) -> Result<Build>;

    /// Runs the tests by the project's own command. `None` if that would not test the code in `job.mirror`.
    fn run_suite(&self, _job: &mut Preparation) -> Result<Option<Finished>> {
        Ok(None)
    }

    /// Whether [`Runner::prepare`] runs none of the project's tests or set-up, and can go on beside [`Runner::run_suite`].
    fn prepares_apart(&self, _state: &State) -> bool {
        false
    }

    /// Disregards these tests within a whole command from now on. Gives whether that is possible.
    fn excuse(&self, _tests: &[String]) -> bool {
        false
    }

    /// The next step, if this output of failing tests shows that a dependency is missing.
    fn advice(&self, _output: &str) -> Option<String> {
        None
    }
}

#[derive(Default)]
pub struct Checkup {
    /// In words, with its version.
    pub runner: String,
    /// Why no mutant can be switched, if none can.
    pub objection: Option<String>,
    /// Why each switched mutant needs a new process, if it does.
    pub caveat: Option<String>,
}

pub struct Preparation<'a> {
    pub worker: &'a mut Worker,
    pub state: &'a State,
    pub mirror: &'a Mirror,
    /// Every source file of the unit, with or without a mutant in scope.
    pub files: &'a [&'a SourceFile],
    pub subjects: &'a [Subject<'a>],
    pub switching: bool,
    /// Sites up to this one are taken by other units of the same app.
    pub last_site: Site,
    pub observe: Observer<'a>,
}

#[derive(Default)]
pub struct Prepared {
    /// What every mirror needs in place of the project's own files.
    pub base: Overlay,
    /// What the prepared mirror holds.
    pub overlay: Overlay,
    pub groups: Groups,
    /// One for each subject.
    pub fates: Vec<Fate>,
    pub last_site: Site,
    /// For each file, the functions that report being entered.
    pub entries: BTreeMap<String, Entries>,
    /// Records the sites reached by processes that no switch can get to.
    pub stray_page: Option<Page>,
    pub habits: Habits,
    pub build_time: Duration,
}

impl Prepared {
    pub fn stray_reach(&self) -> Result<Vec<Site>> {
        Ok(self.stray_page.as_ref().map(Page::reach).transpose()?.unwrap_or_default())
    }
}

/// What a runner knows of a suite before running it.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// Each test needs a process of its own.
    pub isolated: bool,
    /// Tests in one process may see each other's state.
    pub shares_state: bool,
    /// One command that may build as well as test, and that Falsum cannot look into.
    pub opaque: bool,
    /// The command fails unless what its first run left in the project stays there.
    pub needs_leftovers: bool,
    /// The build writes over files of the project.
    pub builds_in_place: bool,
    /// A new process costs far more than a test.
    pub starts_slowly: bool,
    /// Even a warm run costs as much as many tests, so a likely killer is not tried alone first.
    pub runs_in_company: bool,
    /// Each test starts from a state of its own, and is reported on by itself. One that is contained always ends alike.
    pub keeps_apart: bool,
    /// Warm processes serve on the plain path too.
    pub stays_warm: bool,
    pub warmth: Warmth,
    pub pace: Pace,
}

/// What a run of tests inherits from before it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Warmth {
    /// Nothing: it is a new process.
    #[default]
    None,
    /// A copy of a process that has loaded the code with no mutant on.
    Forked,
    /// The process of earlier runs, with the project's modules loaded anew.
    Reused,
}

/// How fast switched code takes its steps.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The steps of some tenths of a second.
    pub floor: u64,
    /// More than any machine does, so that a loop that waits on the clock gets its usual time over again.
    pub per_second: f64,
}

impl Default for Pace {
    fn default() -> Self {
        Self { floor: 20_000_000, per_second: 1e9 }
    }
}

#[derive(Clone, Debug)]
pub enum Fate {
    Switched {
        on: SwitchOn,
        probe: Site,
    },
    /// Needs a build of its own; with the reason, unless that is what was asked for.
    Plain(Option<&'static str>),
    Unviable(String),
    Equivalent(&'static str),
    NotBuilt,
    NotLoaded,
}

/// Some tests are dear to build, so a plain build leaves them until the others have passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    #[default]
    Quick,
    Full,
}

pub enum Build {
    Ready(Groups),
    /// What came of the mutant is what comes of the original.
    Same(&'static str),
    Failed {
        /// The compiler's first complaint about the code, if it made one.
        complaint: Option<String>,
        finished: Finished,
    },
}

pub type Groups = Vec<Box<dyn Group>>;

/// Tests that the project's own command runs in one process: a test binary, a doctest, a test file.
pub trait Group: Send + Sync {
    /// The same in every build, whatever mutant is in it.
    fn key(&self) -> &str;
    fn file(&self) -> &str;
    /// The file of a listed test, in a group that spans several.
    fn file_of(&self, _test: &str) -> &str {
        self.file()
    }
    fn depth(&self) -> Depth {
        Depth::Quick
    }
    /// Whether a mutant in this file can bear on these tests.
    fn sees(&self, _path: &str) -> bool {
        true
    }
    /// Whether these tests may read code as text, and so see an edit without running it. `root` holds the unit.
    fn may_read_source(&self, _root: &Path) -> bool {
        true
    }
    /// Why these tests cannot judge switched code, if that is known beforehand. They run on the code as written.
    fn objection(&self) -> Option<&'static str> {
        None
    }
    /// What a run with others has shown of one test, if the runner [keeps them apart](Habits::keeps_apart).
    fn recall(&self, _test: &str) -> Option<Recollection> {
        None
    }
    /// The tests' names, in the order in which they run.
    fn list(&self, worker: &mut Worker) -> Result<Vec<String>>;
    fn run(&self, worker: &mut Worker, tests: &[&str], conditions: Conditions) -> Result<Run>;
}

#[derive(Clone)]
pub struct Recollection {
    /// With the start of a process.
    pub time: Duration,
    pub reach: Vec<Site>,
    pub contained: bool,
}
