//! Test binaries: those with Rust's own harness, whose tests run by name, and those with `harness = false`.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cargo_metadata::Artifact;
use falsum_core::runner::{Conditions, Outcome, Run, Switches, TestGroup, TestGroups, Worker};
use falsum_core::{Error, PlainReason, Result, excerpt};
use falsum_sandbox::{Ending, Finished, Launch, Mirror, Question, ending};
use toml_edit::{DocumentMut, Item};

use super::capture::Capture;
use super::messages::Messages;
use super::{libtest, statics};

/// Eight times the usual stack: room for the larger frames of switched code.
const ROOMY_STACK: &str = "16777216";

/// What `forks.rs` has room for as a test's name.
const LONGEST_NAME: usize = 1000;
/// For the names of tests, within what macOS allows a command.
const COMMAND_ROOM: usize = 400_000;

pub fn groups(captures: Vec<Capture>, messages: &Messages, mirror: &Mirror) -> TestGroups {
    let describe = |Capture { launch, program, args, .. }| -> Option<Box<dyn TestGroup>> {
        let artifact = messages.tests.get(&program)?;
        let source = artifact.target.src_path.as_std_path();
        let file = source.strip_prefix(mirror.seen_root()).unwrap_or(source).to_string_lossy().into_owned();
        let key = format!("{file} {}", artifact.target.name);
        Some(if has_harness(artifact, mirror) {
            let program = program
                .strip_prefix(mirror.seen_root())
                .map_or(program.clone(), |inside| mirror.own_path(inside));
            let (needs_room, forks, statics) = (false.into(), true.into(), OnceLock::new());
            Box::new(Harness { key, file, program, launch, args, needs_room, forks, statics })
        } else {
            Box::new(Program { key, file, name: artifact.target.name.clone(), launch: launch.args(args) })
        })
    };
    captures.into_iter().filter_map(describe).collect()
}

/// Cargo's metadata leaves this out, so it is read from the manifest.
fn has_harness(artifact: &Artifact, mirror: &Mirror) -> bool {
    let path = artifact.manifest_path.as_std_path();
    let path =
        path.strip_prefix(mirror.seen_root()).map_or(path.to_owned(), |inside| mirror.path_to_read(inside));
    let manifest = fs::read_to_string(path).ok().and_then(|text| text.parse::<DocumentMut>().ok());
    let target = &artifact.target;
    let kinds = [
        ("test", target.is_test()),
        ("bench", target.is_bench()),
        ("example", target.is_example()),
        ("bin", target.is_bin()),
    ];
    let section = kinds.into_iter().find(|(_, is)| *is).map_or("lib", |(section, _)| section);
    let Some(stated) = manifest.as_ref().and_then(|manifest| manifest.get(section)) else { return true };
    let mut entries = (0..).map_while(|index| stated.get(index));
    let entry = entries.find(|entry| entry.get("name").and_then(Item::as_str) == Some(&target.name));
    entry.unwrap_or(stated).get("harness").and_then(Item::as_bool) != Some(false)
}

pub(super) fn under(mut launch: Launch, conditions: Conditions) -> Launch {
    launch.limits = conditions.limits;
    launch.sealed = conditions.sealed;
    launch
}

struct Harness {
    key: String,
    file: String,
    /// Where Falsum can read the binary.
    program: PathBuf,
    launch: Launch,
    /// What the user gave for the tests, such as a filter.
    args: Vec<String>,
    /// Its tests overflow the usual stack on switched code, even with no mutant on.
    needs_room: AtomicBool,
    /// Until it is seen not to, as on a platform that `forks.rs` leaves out.
    forks: AtomicBool,
    statics: OnceLock<Option<String>>,
}

impl Harness {
    /// Runs one test, the last argument, in a fork of a process that waits before `main`.
    fn fork(&self, worker: &mut dyn Worker, mut launch: Launch, test: &str) -> Result<Finished> {
        launch.question =
            Some(Question { text: test.to_owned(), may_start: true, stay: true, ..Question::default() });
        let mut finished = worker.ask(&self.key, "", launch)?;
        match finished.answer.strip_prefix("status ").and_then(|status| status.parse().ok()) {
            Some(status) => finished.ending = ending(status),
            None if matches!(finished.ending, Ending::Exited(_)) => self.forks.store(false, Relaxed),
            None => {}
        }
        Ok(finished)
    }

    fn run_named(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        let mut launch = under(self.launch.clone(), conditions)
            .args(["--exact", "--include-ignored", "--test-threads=1", "--color=never"])
            .args(tests.iter().copied());
        launch.stop_at =
            (conditions.stop_at_failure && tests.len() > 1).then(|| libtest::FAILURE_MARK.to_owned());
        if conditions.switches != Switches::None
            && let Some(watched) = self.statics.get_or_init(|| statics::watched(&self.program))
        {
            launch = launch.env(statics::VARIABLE, watched);
        }
        let roomy = launch.clone().env("RUST_MIN_STACK", ROOMY_STACK);
        let has_room = self.needs_room.load(Relaxed);
        let may_fork =
            conditions.contained && conditions.switches != Switches::None && self.forks.load(Relaxed);
        let mut run = Run::of(match tests {
            _ if has_room => worker.test(roomy.clone())?,
            [test] if may_fork && test.len() < LONGEST_NAME => self.fork(worker, launch, test)?,
            _ => worker.test(launch)?,
        });
        if conditions.switches != Switches::None
            && !has_room
            && run.outcome == Outcome::Failed
            && run.finished.output.contains("has overflowed its stack")
        {
            let with_room = Run::of(worker.test(roomy)?);
            if conditions.switches == Switches::AllOff {
                self.needs_room.store(true, Relaxed);
                run = with_room;
            } else if with_room.outcome == Outcome::Passed {
                run.outcome = Outcome::NeedsPlain(PlainReason::Unsupported(
                    "it needs much stack, and switched code needs more",
                ));
            }
        }
        if let Some(start) = run.finished.output.rfind(statics::UNCHANGED) {
            run.finished.output.drain(start..start + statics::UNCHANGED.len());
            run.leaves_no_state = true;
        }
        let output = &run.finished.output;
        match run.outcome {
            Outcome::Passed
                if libtest::announced(output).next().is_some_and(|count| count != tests.len()) =>
            {
                run.outcome =
                    Outcome::Broken(format!("{} did not run the tests that it was asked to", self.file));
            }
            Outcome::Passed => {}
            _ => run.failed_tests = libtest::failed_tests(output),
        }
        Ok(run)
    }

    fn listed(&self, worker: &mut dyn Worker, only_ignored: bool) -> Result<Vec<String>> {
        let listing = worker.scratch().join("listing");
        let mut launch =
            self.launch.clone().args(&self.args).args(["--list"]).args(only_ignored.then_some("--ignored"));
        launch.stdout_file = Some(listing.clone());
        let finished = worker.test(launch)?;
        if !finished.succeeded() {
            return Err(Error::CannotJudge(format!(
                "the tests in {} cannot be listed:\n{}",
                self.file,
                excerpt(&finished.output)
            )));
        }
        let names = fs::read_to_string(&listing)?;
        Ok(names
            .lines()
            .filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")))
            .map(str::to_owned)
            .collect())
    }
}

impl TestGroup for Harness {
    fn key(&self) -> &str {
        &self.key
    }

    fn file(&self) -> &str {
        &self.file
    }

    fn list(&self, worker: &mut dyn Worker) -> Result<Vec<String>> {
        let mut names = self.listed(worker, false)?;
        if !names.is_empty() && !self.args.iter().any(|arg| arg == "--ignored" || arg == "--include-ignored")
        {
            let ignored: std::collections::HashSet<String> = self.listed(worker, true)?.into_iter().collect();
            names.retain(|name| !ignored.contains(name));
        }
        Ok(names)
    }

    fn run(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        Run::in_parts(tests, COMMAND_ROOM, |part| self.run_named(worker, part, conditions))
    }
}

/// A test with its own `main`, which can only be run whole.
struct Program {
    key: String,
    file: String,
    name: String,
    launch: Launch,
}

impl TestGroup for Program {
    fn key(&self) -> &str {
        &self.key
    }

    fn file(&self) -> &str {
        &self.file
    }

    fn list(&self, _: &mut dyn Worker) -> Result<Vec<String>> {
        Ok(vec![self.name.clone()])
    }

    fn run(&self, worker: &mut dyn Worker, _: &[&str], conditions: Conditions) -> Result<Run> {
        Ok(Run::of(worker.test(under(self.launch.clone(), conditions))?))
    }
}
