//! What has happened in one campaign. All parts of the fake write to it.

use std::collections::HashMap;
use std::sync::Arc;

use falsum_mutate::Site;
use parking_lot::Mutex;

use super::fault::Fault;

/// No campaign of a test needs this many steps, so one that goes on for ever fails at once.
pub(super) const MOST_STEPS: usize = 200;

#[derive(Default)]
pub(super) struct History {
    /// The tests that the saved state has behind it.
    pub saved: Vec<&'static str>,
    /// A line for each run and each build.
    pub log: Vec<String>,
    /// The same, and also what was done to directories and warm processes.
    pub full_log: Vec<String>,
    /// The workers whose commands are tentative.
    pub tentative: Vec<usize>,
    pub is_judging: bool,
    pub is_polluted: bool,
    pub fault: Fault,
    runs: HashMap<(&'static str, Option<Site>), usize>,
}

pub(super) type Shared = Arc<Mutex<History>>;

impl History {
    pub fn note(&mut self, line: String) {
        self.note_detail(&line);
        self.log.push(line);
    }

    pub fn note_detail(&mut self, line: &str) {
        assert!(self.full_log.len() < MOST_STEPS, "the campaign does not end: {line}");
        self.full_log.push(line.to_owned());
    }

    /// Counts one more run of a test or a build, and gives how many came before it.
    pub fn count(&mut self, name: &'static str, mutant: Option<Site>) -> usize {
        let count = self.runs.entry((name, mutant)).or_default();
        std::mem::replace(count, *count + 1)
    }
}
