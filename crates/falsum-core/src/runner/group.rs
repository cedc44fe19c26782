//! A group of tests, which is what a runner lists and runs.

use std::time::Duration;

use falsum_mutate::Site;

use super::{BuildDepth, Conditions, Run, Worker};
use crate::Result;

pub type TestGroups = Vec<Box<dyn TestGroup>>;

/// Tests that the project's own command runs in one process, such as a test binary or a test file.
pub trait TestGroup: Send + Sync {
    /// A name that is the same in every build, whatever mutant is in it.
    fn key(&self) -> &str;

    fn file(&self) -> &str;

    /// The names of the tests, in the order in which they run.
    fn list(&self, worker: &mut dyn Worker) -> Result<Vec<String>>;

    fn run(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run>;

    /// Has a process of this worker's run the first tests of the group with no mutant, so that later runs can start from
    /// the state that they leave. Gives how many it has behind it, which is 0 if one of them has reached `avoided`.
    fn advance(
        &self,
        _worker: &mut dyn Worker,
        _tests: &[&str],
        _avoided: Option<Site>,
        _limit: Duration,
    ) -> Result<usize> {
        Ok(0)
    }

    /// Whether a run obeys [`Conditions::trials`].
    fn takes_trials(&self) -> bool {
        false
    }

    /// Whether the project's own command gives these tests modules and globals of their own, and can run them alone.
    fn is_isolated(&self) -> bool {
        false
    }

    /// The file of a listed test, in a group that spans several.
    fn file_of(&self, _test: &str) -> &str {
        self.file()
    }

    fn depth(&self) -> BuildDepth {
        BuildDepth::Quick
    }

    /// Whether a mutant in this file can affect these tests.
    fn depends_on(&self, _path: &str) -> bool {
        true
    }

    /// Why these tests cannot judge switched code, if that is known beforehand. They run on the code as written.
    fn unsupported_reason(&self) -> Option<&'static str> {
        None
    }
}
