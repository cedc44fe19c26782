//! The runner for Cargo: `cargo test` says what it would run, and Falsum starts those programs itself.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use falsum_core::ecosystem::Setup;
use falsum_core::runner::{
    Build, BuildDepth, Description, Host, Preparation, Prepared, Runner, TestGroup, TestGroups, Worker,
    is_disk_full,
};
use falsum_core::{Error, Result, Subject, quote};
use falsum_sandbox::{Finished, Launch, Mirror, Tree, at_path, write_script};

use super::messages::{self, Messages};
use super::toolchain::{self, Toolchain};
use super::workspace::Workspace;
use super::{capture, doctests, harness, instrumenter, manifests, settings, switched};
use crate::common::own_command::OwnCommand;

/// rustc takes over a hundred times as much memory.
const MOST_SWITCHED_BYTES: f64 = 12e6;

pub struct CargoRunner<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) original: PathBuf,
    pub(super) toolchain: Toolchain,
    pub(super) args: Vec<String>,
    pub(super) isolated: bool,
    /// Tests may ask the environment whether nextest is running them.
    uses_nextest: bool,
    skips_tests: bool,
    pub(super) serves: bool,
    /// A constant takes the compiler long even with no mutant, so only the clock can tell one that never ends.
    pub(super) has_long_constant: AtomicBool,
}

/// One call of `cargo test`.
pub(super) struct Attempt {
    pub(super) messages: Messages,
    pub(super) finished: Finished,
    /// Absent if the build failed.
    pub(super) groups: Option<TestGroups>,
}

impl<'a> CargoRunner<'a> {
    pub fn new(workspace: &'a Workspace, setup: Setup) -> Result<Self> {
        let uses_nextest = setup.content.join(".config/nextest.toml").exists();
        let toolchain = Toolchain::find(&*setup.host)?;
        let Setup { original, args, isolate, serves, skip_test, .. } = setup;
        Ok(Self {
            workspace,
            original,
            toolchain,
            args,
            isolated: isolate || uses_nextest,
            uses_nextest,
            skips_tests: !skip_test.is_empty(),
            serves,
            has_long_constant: AtomicBool::new(false),
        })
    }

    /// The user's arguments, for all members unless they or the manifest say which.
    fn selection(&self) -> impl Iterator<Item = &str> {
        let picks_packages = self.args.iter().take_while(|arg| *arg != "--").any(|arg| {
            arg.starts_with("-p") || arg.starts_with("--package") || arg == "--workspace" || arg == "--all"
        });
        let all = (!picks_packages && !self.workspace.has_default_members).then_some("--workspace");
        all.into_iter().chain(self.args.iter().map(String::as_str))
    }

    fn command(&self, mirror: &Mirror, recorder: &Path, depth: BuildDepth) -> Result<Launch> {
        let mut launch = mirror
            .launch("cargo")
            .args(if self.serves { vec!["build"] } else { vec!["test", "--no-fail-fast"] })
            .args(["--message-format=json", "--color=never", "--config", "term.quiet=false"])
            .env(&settings::runner_variable(&self.toolchain.target(&self.args)?), recorder.to_string_lossy())
            .env(toolchain::DOCTEST_RUNNER, recorder.to_string_lossy())
            .args(self.selection());
        // Doctests are compiled by as many threads as tests may use.
        launch.env.insert("RUST_TEST_THREADS".to_owned(), None);
        if depth == BuildDepth::Quick {
            launch = launch.env("RUSTDOC", "true");
        }
        if self.uses_nextest {
            launch = launch.env("NEXTEST", "1").env("NEXTEST_EXECUTION_MODE", "process-per-test");
        }
        Ok(self.toolchain.in_mirror(launch, mirror))
    }

    pub(super) fn attempt(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        depth: BuildDepth,
        limit: Option<Duration>,
        incremental: bool,
    ) -> Result<Attempt> {
        let captures = mirror.side_folder().join("captures");
        let _ = fs::remove_dir_all(&captures);
        fs::create_dir_all(&captures).map_err(at_path(&captures))?;
        // Cargo splits a runner at its spaces, which the project's path may have.
        let recorder = worker.scratch().join("record");
        let words = [&mirror.own_program(), Path::new(capture::ARGUMENT), &captures]
            .map(|word| quote(&word.to_string_lossy()));
        write_script(&recorder, &format!("#!/bin/sh\nexec {} \"$@\"\n", words.join(" ")))?;
        let log = worker.scratch().join("cargo.json");
        let mut launch = self
            .command(mirror, &recorder, depth)?
            .env("CARGO_INCREMENTAL", if incremental && !self.serves { "1" } else { "0" });
        launch.stdout_file = Some(log.clone());
        launch.limits.time = limit;
        let stops_long_constants = !self.has_long_constant.load(Relaxed);
        launch.stop_at = stops_long_constants.then(|| format!("\"code\":\"{}\"", toolchain::LONG_CONSTANT));
        let finished = worker.build(launch.clone())?;
        let messages = Messages::read(&log, stops_long_constants)?;
        if let Some(manifest) =
            messages.manifests.iter().find(|path| !mirror.is_view() && self.is_original(path))
        {
            return Err(Error::LoadsOriginal(manifest.into()));
        }
        let is_whole = messages.built
            && messages.errors.is_empty()
            && matches!(finished.ending, falsum_sandbox::Ending::Exited(_))
            && !is_disk_full(&finished);
        let groups = if is_whole {
            let (binaries, doctests): (Vec<_>, Vec<_>) =
                capture::read(&captures, &launch, &self.toolchain.target(&self.args)?)?
                    .into_iter()
                    .partition(|capture| capture.token.is_none());
            let mut groups = harness::groups(binaries, &messages, mirror);
            groups.extend(doctests::groups(worker, doctests, &messages.text, &finished)?);
            Some(groups)
        } else {
            None
        };
        Ok(Attempt { messages, finished, groups })
    }

    /// Whether a manifest is that of a member in the user's own tree, where no mutant is.
    fn is_original(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        real.strip_prefix(&self.original).is_ok_and(|inside| {
            self.workspace.packages.iter().any(|package| inside.parent() == Some(&package.folder))
        })
    }
}

impl Runner for CargoRunner<'_> {
    fn identity(&self) -> String {
        format!("cargo {:?} {} {}", self.args, self.isolated, self.toolchain.identity())
    }

    fn describe(&self, _: &Tree) -> Result<Description> {
        Ok(Description {
            runner: format!("cargo test ({})", self.toolchain.release()?),
            ..Description::default()
        })
    }

    fn share_of_build(&self, in_file: &[Subject]) -> f64 {
        instrumenter::size(in_file) as f64 / MOST_SWITCHED_BYTES
    }

    fn prepare(&self, job: Preparation) -> Result<Prepared> {
        switched::prepare(self, job)
    }

    /// A mirror that has no build yet takes the other's.
    fn can_prepare_beside_suite(&self, host: &dyn Host) -> bool {
        !self.isolated && host.has_both_build_caches()
    }

    fn own_command(&self, mirror: &Mirror) -> Option<Box<dyn TestGroup>> {
        let launch =
            mirror.launch("cargo").args(["test"]).args(self.selection()).env("CARGO_INCREMENTAL", "1");
        (!self.isolated && !self.skips_tests)
            .then(|| OwnCommand::boxed("cargo test", self.toolchain.in_mirror(launch, mirror)))
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        if self.isolated {
            return Ok(None);
        }
        let whole = manifests::relocated(self, job);
        let pruned = manifests::without_benchmark_dependencies(self, job, &whole)?;
        let mut last = None;
        for overlay in pruned.into_iter().chain([whole]) {
            job.mirror.sync(job.host.snapshot(), &overlay)?;
            let launch = job.mirror.launch("cargo").args(["test"]).args(self.selection());
            let finished = job.worker.test_as_written(self.toolchain.building_in(launch, job.mirror))?;
            if !last.insert(finished).output.contains("could not compile") {
                break;
            }
        }
        Ok(last)
    }

    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        depth: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        let Attempt { messages, mut finished, groups } = self.attempt(worker, mirror, depth, limit, true)?;
        Ok(groups.map_or_else(
            || {
                finished.output.insert_str(0, &messages.rendered_errors());
                Build::Failed { compile_error: messages.errors.first().map(messages::summary), finished }
            },
            Build::Ready,
        ))
    }
}
