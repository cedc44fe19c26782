//! What a runner states about its tests before any has run.

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub isolation: Isolation,
    pub start_cost: StartCost,
    pub step_rate: StepRate,
    pub settling: Settling,
    /// A run can end at its first failure and still tear down.
    pub stops_between_tests: bool,
}

/// How the whole suite gets the last word on the mutants that the search has not detected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Settling {
    /// No test can see a mutant unless it runs its code, so the search has the last word.
    #[default]
    Needless,
    /// The groups are the very programs that the build tool would run. They run whole, with several switches on.
    Switched,
    /// The mutants are spliced into the source, and the project's own command runs.
    Spliced {
        /// That command takes every core, so few copies of it may run at once.
        is_parallel: bool,
    },
}

/// What a test can inherit from the tests and the runs before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// The suite is one command, which may build as well as test. Falsum cannot choose among its tests.
    WholeCommand {
        /// The command fails unless what its first run left in the project stays there.
        needs_leftovers: bool,
    },
    /// Each test gets a new process.
    ProcessPerTest,
    /// The runner resets all state for each test and reports on each, so a test always ends the same way.
    ResetPerTest,
    /// Each run gets a new process, in which a test can see what earlier ones left.
    #[default]
    SharedProcess,
    /// Each run is a fork of a process that has loaded the code with no mutant on.
    Forked,
    /// Runs follow each other in one process, which loads the project's modules again for each.
    Reused {
        /// The process also serves builds with a mutant spliced in.
        on_plain_path: bool,
    },
}

impl Isolation {
    pub fn is_whole_command(self) -> bool {
        matches!(self, Self::WholeCommand { .. })
    }

    pub fn is_reused(self) -> bool {
        matches!(self, Self::Reused { .. })
    }

    /// Whether a process waits between runs, under a driver that can stop between two tests.
    pub fn is_warm(self) -> bool {
        self == Self::Forked || self.is_reused()
    }

    pub fn shares_state(self) -> bool {
        self == Self::SharedProcess || self.is_warm()
    }
}

/// What it costs to start a run of tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StartCost {
    /// About as much as one test.
    #[default]
    Low,
    /// As much as many tests, so a likely killer runs together with the quick tests before it.
    High,
}

/// How fast switched code takes its steps, which says how soon to look for an endless loop.
#[derive(Clone, Copy, Debug)]
pub struct StepRate {
    /// The steps of some tenths of a second. No limit is lower.
    pub floor: u64,
    /// More than any machine takes, so that a loop that waits on the clock gets its usual time again.
    pub per_second: f64,
}

impl Default for StepRate {
    fn default() -> Self {
        Self { floor: 20_000_000, per_second: 1e9 }
    }
}
