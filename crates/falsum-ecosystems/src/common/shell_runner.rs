//! The runner for a shell line that passes or fails. It serves `--test-cmd`, and the tools that have only the plain path.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use falsum_core::ecosystem::Setup;
use falsum_core::runner::{
    Build, BuildDepth, Capabilities, Conditions, Description, Host, Isolation, Placement, Preparation,
    Prepared, Run, Runner, TestGroups, Worker,
};
use falsum_core::{Error, Event, Result, SourceFile, Subject, by_file, excerpt};
use falsum_sandbox::{Finished, Launch, Mirror, Overlay, Role, Tree};

use super::tools::{quoted_args, run_step};
use super::whole_command::WholeCommand;
use crate::{COMMAND_SUPPORT, REGISTRY};

/// No language parses this, so a command that still passes never read the file.
pub const SPOILED: &str = ")]} this file was spoiled on purpose {[(\n";

/// How a tool builds and tests.
#[derive(Default)]
pub struct Commands {
    /// `--build-cmd` takes its place.
    pub build: Option<String>,
    pub test: String,
    /// What follows the test command and differs from run to run. Reports and stored verdicts do not hold it.
    pub run_args: String,
    /// If there are any, a failure is a kill only if its output holds one. A wrapper or a JVM can fail before any test.
    pub failure_signs: &'static [&'static str],
    /// The versions of the tools in these commands, if they are known.
    pub versions: String,
}

/// Gives a tool's support for a test command, if the project uses that tool.
pub type FindSupport = fn(&dyn Host, &str) -> Result<Option<Arc<dyn CommandSupport>>>;
/// Says for each subject whether the last build in a mirror compiled it, if that is known.
pub type BuildCheck = Box<dyn FnOnce(&Mirror) -> Option<Vec<bool>>>;

/// What a tool can do for a command that may run it.
pub trait CommandSupport: Send + Sync {
    /// Everything about the tool that can change a verdict.
    fn identity(&self) -> String {
        String::new()
    }

    /// Keeps the tool's builds inside the mirror, with lints off.
    fn adapt(&self, launch: Launch, _mirror: &Mirror) -> Launch {
        launch
    }

    /// Files with marks in them, from which a build can tell which of the subjects it compiles.
    fn mark(&self, _subjects: &[Subject]) -> (Overlay, BuildCheck) {
        (Overlay::new(), Box::new(|_| None))
    }

    /// Disregards the failures of the tests that these patterns name. Gives whether that is possible.
    fn ignore_tests(&self, _patterns: &[String]) -> bool {
        false
    }

    /// Finds out which ignored tests need not even run. `run` runs a shell line, and gives its output.
    fn list_ignored_tests(&self, _line: &str, _run: &mut dyn FnMut(&str) -> Result<String>) -> Result<()> {
        Ok(())
    }

    fn without_ignored_tests(&self, line: &str) -> String {
        line.to_owned()
    }

    /// The failed tests that the output names. Gives `None` if tests have failed and all of them are ignored.
    fn failed_tests(&self, _output: &str) -> Option<Vec<String>> {
        Some(Vec::new())
    }
}

pub struct NoSupport;

impl CommandSupport for NoSupport {}

pub struct ShellRunner {
    commands: Commands,
    support: Arc<dyn CommandSupport>,
    original: String,
    /// The command fails unless what its first run left in the project stays there.
    needs_leftovers: AtomicBool,
    /// The build step was seen to refuse spoiled source, so nothing that the tests print is a compile error.
    build_compiles: AtomicBool,
}

impl ShellRunner {
    pub fn boxed<'a>(setup: Setup, commands: Commands) -> Result<Box<dyn Runner + 'a>> {
        let Commands { build, test, .. } = commands;
        let found =
            COMMAND_SUPPORT.iter().find_map(|find| find(&*setup.host, &test).transpose()).transpose()?;
        let support = found.unwrap_or_else(|| Arc::new(NoSupport));
        if !setup.skip_test.is_empty() && !support.ignore_tests(&setup.skip_test) {
            return Err(Error::Usage(format!(
                "--skip-test cannot reach into `{test}`; leave the test out in the command itself"
            )));
        }
        Ok(Box::new(Self {
            commands: Commands {
                test: test + &quoted_args(&setup),
                build: setup.build_cmd.or(build),
                ..commands
            },
            support,
            original: setup.original.to_string_lossy().into_owned(),
            needs_leftovers: AtomicBool::new(false),
            build_compiles: AtomicBool::new(false),
        }))
    }

    /// A path into the project means the same place in the mirror.
    fn launch(&self, line: &str, mirror: &Mirror) -> Launch {
        let mut pieces = line.split(&self.original);
        let first = pieces.next().unwrap_or_default().to_owned();
        let line = pieces.fold(first, |line, rest| {
            let is_whole_name = rest.chars().next().is_none_or(|next| "/'\" ;&|)".contains(next));
            let path = if is_whole_name {
                mirror.seen_root().to_string_lossy()
            } else {
                self.original.as_str().into()
            };
            format!("{line}{path}{rest}")
        });
        let launch = mirror.shell(&line).envs(REGISTRY.all().flat_map(|tool| tool.conventions().command_env));
        self.support.adapt(launch, mirror)
    }

    fn launch_tests(&self, mirror: &Mirror) -> Launch {
        self.launch(&format!("{}{}", self.commands.test, self.commands.run_args), mirror)
    }

    fn failed_build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<Option<Finished>> {
        self.commands
            .build
            .as_ref()
            .map_or(Ok(None), |line| run_step(worker, self.launch(line, mirror), limit))
    }

    fn groups(&self, mirror: &Mirror) -> TestGroups {
        vec![Box::new(WholeCommand {
            name: self.commands.test.clone(),
            support: Arc::clone(&self.support),
            launch: self.launch_tests(mirror),
            failure_signs: self.commands.failure_signs,
            mutated: mirror.overlaid().into_iter().next().filter(|_| !self.build_compiles.load(Relaxed)),
            role: if self.needs_leftovers.load(Relaxed) { Role::Build } else { Role::Suite },
        })]
    }

    /// A run of the commands with these files in the mirror, if they still pass.
    fn passing_run(&self, job: &mut Preparation, overlay: &Overlay) -> Result<Option<Run>> {
        let snapshot = job.host.snapshot();
        job.mirror.sync(snapshot, overlay)?;
        let Build::Ready(groups) = self.build(job.worker, job.mirror, BuildDepth::Full, None)? else {
            self.build_compiles.fetch_or(overlay.values().any(|text| **text == *SPOILED), Relaxed);
            return Ok(None);
        };
        job.mirror.keep_products(snapshot);
        job.mirror.keep_changes(snapshot);
        Ok(Some(groups[0].run(job.worker, &[], Conditions::default())?).filter(Run::passed))
    }

    fn passes_with(&self, job: &mut Preparation, overlay: &Overlay) -> Result<bool> {
        Ok(self.passing_run(job, overlay)?.is_some())
    }

    /// What tests leave behind could hide a mutant, so it is removed, unless a build step in the command made it.
    fn find_needed_leftovers(&self, job: &mut Preparation) -> Result<bool> {
        let (snapshot, none) = (job.host.snapshot(), Overlay::new());
        let Some(first) = self.passing_run(job, &none)? else { return Ok(false) };
        if (first.finished.written.is_empty() && !job.mirror.is_polluted(snapshot))
            || self.passes_with(job, &none)?
        {
            return Ok(false);
        }
        tracing::debug!("the command fails without the files that its first run wrote, so those stay");
        self.needs_leftovers.store(true, Relaxed);
        job.mirror.empty(snapshot)?;
        self.passes_with(job, &none)?;
        job.mirror.keep_products(snapshot);
        Ok(true)
    }

    /// Finds the code that the commands never look at, where a mutant would survive for no fault of the tests.
    fn placements(&self, job: &mut Preparation) -> Result<Vec<Placement>> {
        let (marked, check) = self.support.mark(job.subjects);
        if !self.passes_with(job, &marked)? {
            // Either the suite fails, which the baseline will report, or it reads its sources as text.
            return Ok(vec![Placement::Plain(None); job.subjects.len()]);
        }
        let plain_or = |is_seen: bool, other: Placement| if is_seen { Placement::Plain(None) } else { other };
        if let Some(built) = check(job.mirror) {
            return Ok(built.into_iter().map(|is_built| plain_or(is_built, Placement::NotBuilt)).collect());
        }
        let spoiled = |files: &[&SourceFile]| {
            files.iter().map(|file| (file.path.clone().into(), SPOILED.into())).collect()
        };
        if self.passes_with(job, &spoiled(job.files))? {
            return Err(Error::CannotJudge(format!(
                "`{}` still passes when every source file is spoiled, so it tests the original tree or nothing.\n\
                 Falsum runs it in a copy of the project; make it load the code by paths relative to its working folder.",
                self.commands.test
            )));
        }
        let mut placements = Vec::new();
        for in_file in by_file(job.subjects) {
            let is_loaded = !self.passes_with(job, &spoiled(&[in_file[0].file]))?;
            placements.extend(in_file.iter().map(|_| plain_or(is_loaded, Placement::NotLoaded)));
        }
        Ok(placements)
    }
}

impl Runner for ShellRunner {
    fn identity(&self) -> String {
        let Commands { build, test, versions, .. } = &self.commands;
        format!("{test:?} {build:?} {}{versions}", self.support.identity())
    }

    fn describe(&self, _: &Tree) -> Result<Description> {
        let plain_reason =
            Some("Falsum runs this command as a whole, and cannot switch mutants in it".to_owned());
        Ok(Description { runner: self.commands.test.clone(), plain_reason, new_process_reason: None })
    }

    fn is_command(&self) -> bool {
        true
    }

    fn build_edits_files(&self) -> bool {
        self.commands.build.is_some()
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        job.mirror.empty(job.host.snapshot())?;
        job.mirror.sync(job.host.snapshot(), &Overlay::new())?;
        match self.failed_build(job.worker, job.mirror, None)? {
            None => job.worker.test_as_written(self.launch_tests(job.mirror)).map(Some),
            failed => Ok(failed),
        }
    }

    fn ignore_tests(&self, tests: &[String]) -> bool {
        self.support.ignore_tests(tests)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        (job.observe)(Event::Step(format!("Trying `{}`", self.commands.test)));
        let (began, snapshot) = (Instant::now(), job.host.snapshot());
        self.support.list_ignored_tests(&self.commands.test, &mut |line| {
            job.mirror.sync(snapshot, &Overlay::new())?;
            let finished = job.worker.test_whole(self.launch(line, job.mirror), Role::Suite)?;
            job.mirror.empty(snapshot)?;
            Ok(finished.output)
        })?;
        let isolation = Isolation::WholeCommand { needs_leftovers: self.find_needed_leftovers(&mut job)? };
        let placements = self.placements(&mut job)?;
        job.mirror.sync(snapshot, &Overlay::new())?;
        if let Some(finished) = self.failed_build(job.worker, job.mirror, None)? {
            let output = excerpt(&finished.output);
            return Err(Error::CannotJudge(format!(
                "the build command fails before any mutation:\n\n{output}"
            )));
        }
        Ok(Prepared {
            groups: self.groups(job.mirror),
            placements,
            capabilities: Capabilities { isolation, ..Capabilities::default() },
            build_time: began.elapsed(),
            ..Prepared::default()
        })
    }

    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        _: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        let Some(finished) = self.failed_build(worker, mirror, limit)? else {
            return Ok(Build::Ready(self.groups(mirror)));
        };
        let signs = REGISTRY.read_output(&finished.output, mirror.overlaid().first().map(AsRef::as_ref));
        Ok(Build::Failed { compile_error: signs.compile_error, finished })
    }
}
