//! Asking a tool about itself, and running the steps of a build.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use falsum_core::ecosystem::Setup;
use falsum_core::runner::Worker;
use falsum_core::{Error, Result, excerpt, quote};
use falsum_sandbox::{Finished, Launch, Mirror};

/// The user's wishes, as a part of a runner's identity.
pub fn identity_of(setup: &Setup) -> String {
    format!("{:?} {:?} {}", setup.args, setup.build_cmd, setup.isolate)
}

/// The arguments after `--`, to add to a shell line.
pub fn quoted_args(setup: &Setup) -> String {
    setup.args.iter().map(|word| format!(" {}", quote(word))).collect()
}

/// Runs `--build-cmd`, and gives its end if it fails.
pub fn run_build_cmd(
    setup: &Setup,
    worker: &mut dyn Worker,
    mirror: &Mirror,
    limit: Option<Duration>,
) -> Result<Option<Finished>> {
    setup.build_cmd.as_ref().map_or(Ok(None), |line| run_step(worker, mirror.shell(line), limit))
}

/// Runs a step of the build, and gives its end if it fails.
pub fn run_step(
    worker: &mut dyn Worker,
    mut launch: Launch,
    limit: Option<Duration>,
) -> Result<Option<Finished>> {
    launch.limits.time = limit;
    Ok(Some(worker.build(launch)?).filter(|finished| !finished.succeeded()))
}

pub fn does_not_build(finished: &Finished) -> Error {
    Error::BuildFails { output: excerpt(&finished.output) }
}

/// A version manager may download the tool first.
const LONGEST_ANSWER: std::time::Duration = std::time::Duration::from_secs(600);

/// What a tool prints, or why it printed nothing. It runs unconfined, so it must run none of the project's code.
pub fn ask_tool(
    program: impl AsRef<Path>,
    args: &[&str],
    folder: &Path,
) -> std::result::Result<String, String> {
    let done = falsum_sandbox::output_within(
        Command::new(program.as_ref()).args(args).current_dir(folder),
        LONGEST_ANSWER,
    )
    .map_err(|error| error.to_string())?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if done.status.success() { Ok(text(&done.stdout)) } else { Err(text(&done.stderr)) }
}

/// What a tool prints for `--version`. `advice` says how to install it.
pub fn version_of(tool: &str, folder: &Path, advice: &'static str) -> Result<String> {
    ask_tool(tool, &["--version"], folder).map_err(|cause| Error::ToolMissing {
        tool: tool.to_owned(),
        cause,
        advice,
    })
}

/// Tests may look at the variables that turn colours off, so those are not set.
pub fn without_colours(mut finished: Finished) -> Finished {
    finished.output = console::strip_ansi_codes(&finished.output).into_owned();
    finished
}

/// Compiles a regular expression that is a constant of this crate.
pub fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("the pattern is valid")
}
