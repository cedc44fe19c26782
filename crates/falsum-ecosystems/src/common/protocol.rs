//! What Falsum asks a driver, and how it reads the answer. `docs/runtimes.md` describes each field.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use falsum_core::runner::{Outcome, Run, is_disk_full};
use falsum_core::{Error, Result};
use falsum_mutate::Site;
use falsum_sandbox::{Ending, Launch, Limits, Question};
use serde::{Deserialize, Serialize};

use super::driver::DriverFile;
use super::tools::without_colours;

/// A driver prints this, and a path, when a test loads code from the user's own tree.
const ORIGINAL_MARK: &str = "falsum-original: ";

/// With neither `only` nor `except`, the tests are loaded and listed but not run.
#[derive(Clone, Default, Serialize)]
pub(super) struct Request<'a> {
    /// Asks for the test files.
    pub(super) discover: bool,
    pub(super) file: &'a str,
    pub(super) project: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) only: Option<&'a [&'a str]>,
    /// Tests whose names a mutant has changed are run too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) except: Option<Vec<&'a str>>,
    /// The files that hold the tests, if it is enough to load those.
    pub(super) files: Vec<&'a str>,
    /// The other files, of which it is enough to run the top level.
    pub(super) imported: Vec<&'a str>,
    /// Stop at the first failure.
    pub(super) stop: bool,
    /// BPF programs for a driver that can use them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) seal: Option<Vec<Vec<u8>>>,
    pub(super) fresh: bool,
    /// A test that fails may be run again at once.
    pub(super) repeat: bool,
    #[serde(skip)]
    pub(super) contained: bool,
    /// In seconds.
    pub(super) longest_wait: Option<f64>,
    pub(super) step_limits: HashMap<&'a str, u64>,
    /// Tests that need nothing of their runner may be called without it.
    pub(super) direct: bool,
    /// The server runs these tests itself, and later forks start from the state that they leave.
    pub(super) advance: bool,
    /// A fork may end the whole session, since the server has set up nothing outside its files.
    pub(super) ends_session: bool,
    /// It goes to the server that has advanced.
    pub(super) resumes: bool,
    /// The file to which a line is added for each test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) records: Option<&'a Path>,
    /// Each is a test, a site and a mutant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) trials: Vec<(&'a str, Site, u32)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub files: Vec<DriverFile>,
    /// Each with its file.
    pub(super) tests: Vec<(String, String)>,
    pub(super) passed: bool,
    pub(super) failed: Vec<String>,
    pub(super) output: String,
    /// Not every test asked for was there.
    pub(super) missing: bool,
    pub(super) repeats: usize,
    /// The failed test passes in the same process with the mutant off.
    #[serde(rename = "passesUnmutated")]
    pub(super) passes_unmutated: bool,
    #[serde(rename = "failedTrials")]
    pub(super) failed_trials: Vec<bool>,
    /// A test was called without its runner.
    pub(super) direct: bool,
    /// A test wrote a file, used the network or started a process.
    pub(super) outward: bool,
    /// The driver has put the clock forward.
    #[serde(rename = "hasSkippedTime")]
    pub(super) has_skipped_time: bool,
    /// The process should not be used again.
    #[serde(rename = "mustExit")]
    pub(super) must_exit: bool,
    /// Why the answer says nothing about the tests.
    pub broken: Option<String>,
    inputs: Option<Inputs>,
}

/// What tests of contracts have taken in.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Inputs {
    files: Vec<PathBuf>,
    /// They have run a compiler, or a program that may be one.
    has_compiled: bool,
    /// What a compiler has said against the code.
    refusal: Option<String>,
}

pub(super) fn asking(launch: &Launch, request: &Request, limits: Limits, question: Question) -> Launch {
    let text = serde_json::to_string(request).unwrap_or_default();
    Launch { limits, question: Some(Question { text, ..question }), ..launch.clone() }
}

pub(super) fn read(mut run: Run) -> Result<(Run, Answer)> {
    if let Some(path) = run.finished.output.lines().find_map(|line| line.split_once(ORIGINAL_MARK)) {
        return Err(Error::LoadsOriginal(path.1.into()));
    }
    if run.finished.ending != Ending::Answered {
        return Ok((run, Answer::default()));
    }
    let mut answer: Answer =
        serde_json::from_str(&std::mem::take(&mut run.finished.answer)).map_err(std::io::Error::from)?;
    run.finished.output += &answer.output;
    run.finished = without_colours(run.finished);
    run.failed_tests = std::mem::take(&mut answer.failed);
    run.failed_trials = std::mem::take(&mut answer.failed_trials);
    (run.repeats, run.passes_without_mutant) = (answer.repeats, answer.passes_unmutated);
    let refusal = answer.inputs.as_ref().and_then(|inputs| inputs.refusal.as_ref()?.lines().next());
    run.outcome = match &answer.broken {
        Some(cause) => Outcome::Broken(cause.clone()),
        None if answer.passed => Outcome::Passed,
        None if is_disk_full(&run.finished) => Outcome::disk_full(),
        None => refusal.map_or(Outcome::Failed, |refusal| Outcome::DoesNotCompile(refusal.trim().to_owned())),
    };
    run.files_read = answer.inputs.take().filter(|inputs| !inputs.has_compiled).map(|inputs| inputs.files);
    Ok((run, answer))
}
