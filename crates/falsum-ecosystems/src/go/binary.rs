//! A package's test binary, as `go test` built it and would have run it.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use falsum_core::Result;
use falsum_core::runner::{Conditions, Outcome, Run, SwitchOn, TestGroup, Worker};
use falsum_sandbox::Launch;

/// What `main_test.go` prints last, once it has checked a failure.
const REPEATED: &str = "falsum: repeated\n";
const IN_DOUBT: &str = "falsum: in doubt\n";
/// Linux allows one argument 128 KiB.
const ARGUMENT_ROOM: usize = 120_000;

pub struct Binary {
    /// The package's folder, relative to the unit.
    pub key: String,
    pub launch: Launch,
    /// The user's `-run`: its part for tests, and the rest for subtests.
    pub filter: (String, String),
    /// The file of each test function.
    pub files: HashMap<String, String>,
    pub takes_trials: bool,
}

impl Binary {
    fn run_named(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        let mut launch = self
            .launch
            .clone()
            .args([format!("-test.run=^({})${}", tests.join("|"), self.filter.1)])
            .args(conditions.stop_at_failure.then_some("-test.failfast"));
        (launch.limits, launch.sealed) = (conditions.limits, conditions.sealed);
        if !conditions.trials.is_empty() {
            return run_trials(worker, launch, conditions.trials);
        }
        let first = if conditions.repeat { launch.clone().env("FALSUM_REPEAT", "1") } else { launch.clone() };
        let mut run = Run::of(worker.test(first)?);
        if let Some(output) = run.finished.output.strip_suffix(REPEATED) {
            (run.finished.output, run.repeats) = (output.to_owned(), 1);
        } else if run.finished.output.ends_with(IN_DOUBT) {
            // The test may have failed for being watched.
            run = Run::of(worker.test(launch)?);
        }
        let output = &run.finished.output;
        if run.outcome == Outcome::Passed
            && self.filter.1.is_empty()
            && output.contains("testing: warning: no tests to run")
        {
            run.outcome = Outcome::Broken(format!("{} did not run the tests that it was asked to", self.key));
        }
        run.failed_tests = output
            .lines()
            .filter_map(|line| line.strip_prefix("--- FAIL: ")?.split(' ').next())
            .map(str::to_owned)
            .collect();
        Ok(run)
    }

    /// A name in the listing may follow what `TestMain` has printed without ending its line.
    fn test_in<'a>(&self, line: &'a str) -> Option<&'a str> {
        let mut endings = line.char_indices().map(|(start, _)| &line[start..]);
        endings.find(|name| {
            ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start))
                && *name != "TestMain"
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
                && (name.len() == line.len() || self.files.contains_key(*name))
        })
    }
}

/// The test binary reads the trials from a file, and adds to it. One that ends the process has failed its test, and the
/// rest get another process.
fn run_trials(worker: &mut dyn Worker, launch: Launch, trials: &[(&str, SwitchOn)]) -> Result<Run> {
    let (path, memory) = (worker.spare_folder().join("trials"), Arc::clone(worker.memory()));
    let (launch, mut failed_trials) = (launch.env("FALSUM_TRIALS", path.to_string_lossy()), Vec::new());
    loop {
        let rest = &trials[failed_trials.len()..];
        let lines: String =
            rest.iter().map(|(test, on)| format!("{test} {} {}\n", on.site, on.number)).collect();
        fs::create_dir_all(worker.spare_folder()).and_then(|()| fs::write(&path, lines))?;
        memory.set_switch(SwitchOn::NOTHING, None)?;
        let run = Run::of(worker.test(launch.clone())?);
        let text = fs::read_to_string(&path).unwrap_or_default();
        failed_trials.extend(text.lines().filter_map(|line| line.parse::<bool>().ok()));
        let has_crashed = text.ends_with("\nmutated\n") && run.outcome == Outcome::Failed;
        failed_trials.extend(has_crashed.then_some(true));
        if !has_crashed || failed_trials.len() >= trials.len() {
            return Ok(Run { failed_trials, ..run });
        }
    }
}

impl TestGroup for Binary {
    fn key(&self) -> &str {
        &self.key
    }

    fn file(&self) -> &str {
        &self.key
    }

    fn file_of(&self, test: &str) -> &str {
        self.files.get(test).unwrap_or(&self.key)
    }

    fn takes_trials(&self) -> bool {
        self.takes_trials
    }

    fn list(&self, worker: &mut dyn Worker) -> Result<Vec<String>> {
        let finished = worker.test(self.launch.clone().args([format!("-test.list={}", self.filter.0)]))?;
        let mut seen = HashSet::new();
        let names = finished.output.lines().filter_map(|line| self.test_in(line));
        let names = names.filter(|name| seen.insert(*name)).map(str::to_owned).collect();
        // A `TestMain` or an `init` that fails is reported when this runs.
        Ok(if finished.succeeded() { names } else { vec![self.key.clone()] })
    }

    fn run(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        Run::in_parts(tests, ARGUMENT_ROOM, |part| self.run_named(worker, part, conditions))
    }
}
