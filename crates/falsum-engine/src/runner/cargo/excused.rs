//! Leaving tests out of a `cargo test` command that Falsum does not run piece by piece.

use globset::Glob;
use parking_lot::{Mutex, MutexGuard};

use super::libtest;
use crate::runner::quote;

/// Whether a pattern of `--skip-test` is this test's whole name, or a glob that matches it.
pub fn names_test(pattern: &str, name: &str) -> bool {
    pattern == name
        || (pattern.contains(['*', '?', '[', '{'])
            && Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name)))
}

/// The tests whose failures do not count, and the harness's flags that keep most of them from running.
#[derive(Default)]
pub struct Excused(Mutex<(Vec<String>, String)>);

impl Excused {
    fn state(&self) -> MutexGuard<'_, (Vec<String>, String)> {
        self.0.lock()
    }

    pub fn add(&self, patterns: &[String]) {
        self.state().0.extend_from_slice(patterns);
    }

    pub fn is_empty(&self) -> bool {
        self.state().0.is_empty()
    }

    fn covers(&self, name: &str) -> bool {
        self.state().0.iter().any(|pattern| names_test(pattern, name))
    }

    /// `--skip` takes any part of a name, and none with a space, so it is used only where that does no harm.
    pub fn learn_names(&self, listing: &str) {
        let (skipped, kept): (Vec<&str>, Vec<&str>) = listing
            .lines()
            .filter_map(|line| line.strip_suffix(": test"))
            .partition(|name| self.covers(name));
        let safe = skipped
            .into_iter()
            .filter(|name| !name.contains(' ') && !kept.iter().any(|other| other.contains(name)));
        self.state().1 = safe.map(|name| format!(" --skip {}", quote(name))).collect();
    }

    /// The command, changed so that an excused failure does not end it.
    pub fn applied_to(&self, line: &str) -> String {
        if self.is_empty() {
            return line.to_owned();
        }
        let line = if line.contains("--no-fail-fast") {
            line.to_owned()
        } else {
            line.replacen("cargo test", "cargo test --no-fail-fast", 1)
        };
        for_harness(&line, &self.state().1)
    }

    /// The failed tests that count. `None` if tests failed and all of them are excused.
    pub fn culprits(&self, output: &str) -> Option<Vec<String>> {
        let failed: Vec<&str> =
            libtest::lines(output).filter(|line| line.result == "FAILED").map(|line| line.name).collect();
        let counting: Vec<String> =
            failed.iter().filter(|name| !self.covers(name)).map(|name| (*name).to_owned()).collect();
        let starting = |words: &[&str]| {
            output.lines().filter(|line| words.iter().any(|start| line.starts_with(start))).count()
        };
        let crashed =
            starting(&["error: test failed", "error: doctest failed"]) > starting(&["test result: FAILED"]);
        match (counting.is_empty(), failed.is_empty()) {
            (false, _) => Some(counting),
            (true, true) => Some(libtest::culprits(output)),
            (true, false) => crashed.then(Vec::new),
        }
    }
}

/// Adds flags for the test harness to a `cargo test` command.
pub fn for_harness(line: &str, flags: &str) -> String {
    format!("{line}{}{flags}", if line.split_whitespace().any(|word| word == "--") { "" } else { " --" })
}
