//! A project's own test command, as the reference for what a driver or a test binary has shown.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::runner::{Conditions, Run, TestGroup, Worker};
use falsum_core::{Result, TestName};
use falsum_sandbox::{Launch, Mirror, remove};
use serde::Deserialize;

use super::tools::without_colours;

/// The variable that names a folder for the command's results. Each file there has the format of `jest --json`.
pub const RESULTS: &str = "FALSUM_RESULTS";

pub struct OwnCommand {
    pub name: String,
    pub launch: Launch,
    /// How many files of results a run must write for them to tell of all its tests. With 0 they never do.
    pub result_files: usize,
    /// If the launch can be limited to some test files, the arguments that come before their paths.
    pub before_files: Option<&'static [&'static str]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    test_results: Vec<FileResults>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileResults {
    name: PathBuf,
    assertion_results: Vec<TestResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestResult {
    #[serde(default)]
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

impl OwnCommand {
    /// For a command that reports nothing but its exit status.
    pub fn boxed(name: &str, launch: Launch) -> Box<dyn TestGroup> {
        Box::new(Self { name: name.to_owned(), launch, result_files: 0, before_files: None })
    }

    fn root(&self) -> &Path {
        self.launch.mirror.as_ref().map_or(&*self.launch.folder, Mirror::seen_root)
    }

    fn read_results(&self, folder: &Path, run: &mut Run) {
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        let all: Vec<Results> =
            files.filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok()).collect();
        let (is_complete, mut passed) = (self.result_files > 0 && all.len() == self.result_files, Vec::new());
        for FileResults { name: path, assertion_results } in
            all.into_iter().flat_map(|results| results.test_results)
        {
            let file = path.strip_prefix(self.root()).unwrap_or(&path);
            let mut counts = std::collections::HashMap::new();
            for TestResult { mut ancestor_titles, title, status } in assertion_results {
                if status != "passed" && status != "failed" {
                    continue;
                }
                ancestor_titles.push(title);
                let name = ancestor_titles.join(" > ");
                // Drivers number the tests that have the name of an earlier one.
                let name = match counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                    1 => name,
                    count => format!("{name} #{count}"),
                };
                match status == "passed" {
                    true => passed.push(TestName { file: file.into(), name }),
                    false => run.failed_tests.push(name),
                }
            }
        }
        run.passed_tests = is_complete.then_some(passed);
    }
}

impl TestGroup for OwnCommand {
    fn key(&self) -> &str {
        &self.name
    }

    fn file(&self) -> &str {
        ""
    }

    fn list(&self, _: &mut dyn Worker) -> Result<Vec<String>> {
        Ok(vec![self.name.clone()])
    }

    fn run(&self, worker: &mut dyn Worker, _: &[&str], conditions: Conditions) -> Result<Run> {
        let folder = worker.spare_folder().join("results");
        remove(&folder).and_then(|()| fs::create_dir_all(&folder))?;
        let mut launch = Launch { limits: conditions.limits, ..self.launch.clone() }
            .env(RESULTS, folder.to_string_lossy());
        if let Some(before) = self.before_files.filter(|_| !conditions.files.is_empty()) {
            let paths =
                conditions.files.iter().map(|file| self.root().join(file).to_string_lossy().into_owned());
            launch = launch.args(before.iter().copied()).args(paths);
        }
        let mut run = Run::of(without_colours(worker.test_whole(launch, falsum_sandbox::Role::Test)?));
        self.read_results(&folder, &mut run);
        Ok(run)
    }
}
