//! What has been learned about how far each test can be trusted. Only the dispatcher changes it.

use super::Batch;

/// A test's first kills are checked with more care. After this many it is trusted.
const KILLS_TO_EARN_TRUST: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TestHealth {
    /// It both passes and fails with no mutant, so it kills nothing.
    pub is_flaky: bool,
    /// It passes on the code as written, but not with switches in it.
    pub needs_plain: bool,
    /// It leaves files in the project or clashes with other workers, so nothing else runs beside it.
    pub is_exclusive: bool,
    /// It was seen to pass in a new process that had loaded only its own file.
    pub passes_fresh: bool,
    /// It was seen to fail without the tests before it, and to pass after them.
    pub fails_alone: bool,
    pub confirmed_kills: u8,
}

impl TestHealth {
    pub fn is_trusted(self) -> bool {
        self.confirmed_kills >= KILLS_TO_EARN_TRUST
    }

    pub(crate) fn with(self, report: &HealthReport) -> Self {
        match report {
            HealthReport::Flaky { .. } => Self { is_flaky: true, ..self },
            HealthReport::NeedsPlain => Self { needs_plain: true, ..self },
            HealthReport::Clashes | HealthReport::Pollutes => Self { is_exclusive: true, ..self },
            HealthReport::PassesFresh => Self { passes_fresh: true, ..self },
            HealthReport::FailsAlone => Self { fails_alone: true, ..self },
            HealthReport::ConfirmedKill => {
                Self { confirmed_kills: KILLS_TO_EARN_TRUST.min(self.confirmed_kills + 1), ..self }
            }
        }
    }
}

/// What a worker has seen of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HealthReport {
    Flaky {
        /// The names in the failing run's output. Within a whole command, these are the tests that really failed.
        failed_tests: Vec<String>,
    },
    NeedsPlain,
    Clashes,
    Pollutes,
    PassesFresh,
    FailsAlone,
    ConfirmedKill,
}

#[derive(Clone, Debug, Default)]
pub struct Health {
    /// By the index of each test in the suite.
    pub tests: Vec<TestHealth>,
    /// Rises whenever a test is found unreliable. A verdict from an earlier revision is not accepted.
    pub revision: u32,
}

impl Health {
    pub(crate) fn has_flaky_test(&self) -> bool {
        self.tests.iter().any(|test| test.is_flaky)
    }

    pub fn is_exclusive(&self, batch: &Batch) -> bool {
        batch.tests.iter().any(|test| self.tests[*test].is_exclusive)
    }

    pub fn without_flaky(&self, mut batch: Batch) -> Batch {
        batch.tests.retain(|test| !self.tests[*test].is_flaky);
        batch
    }
}
