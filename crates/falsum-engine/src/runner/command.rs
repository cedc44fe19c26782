//! The runner for any test command: a shell line that passes or fails.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use falsum_sandbox::{Finished, Launch, Mirror, Overlay, Role, Tree};

use super::cargo::excused::{Excused, for_harness};
use super::cargo::{Markers, Toolchain};
use super::setup::failure;
use super::signs::{complaint, failure_beside_tests, ran_no_test};
use super::{
    Build, Checkup, Conditions, Depth, Fate, Group, Groups, Habits, Outcome, Preparation, Prepared, Run,
    Runner, excerpt,
};
use crate::inventory::SourceFile;
use crate::worker::Worker;
use crate::{Error, Event, Result};

/// No language parses this, so a command that still passes never read the file.
const CANARY: &str = ")]} this file was spoiled on purpose {[(\n";

pub struct Command {
    test: String,
    excused: Arc<Excused>,
    build: Option<String>,
    toolchain: Toolchain,
    original: String,
    /// Those of the tools in the commands, if they are known.
    pub versions: String,
    /// The command fails unless what its first run left in the project stays there.
    needs_leftovers: AtomicBool,
}

impl Command {
    /// `args` go to the test command. Tests can be skipped only if that is a plain `cargo test`.
    pub fn new(
        test: &str,
        build: Option<&str>,
        args: &[String],
        skip: &[String],
        toolchain: Toolchain,
        original: &Path,
    ) -> Self {
        let test = args.iter().fold(test.to_owned(), |line, word| format!("{line} {}", quote(word)));
        let excused = Arc::new(Excused::default());
        excused.add(skip);
        Self {
            test,
            excused,
            build: build.map(str::to_owned),
            toolchain,
            original: original.to_string_lossy().into_owned(),
            versions: String::new(),
            needs_leftovers: AtomicBool::new(false),
        }
    }

    pub fn is_cargo(test: &str) -> bool {
        test.starts_with("cargo test") && !test.contains([';', '&', '|', '>', '\n'])
    }

    /// A path into the project means the same place in the mirror.
    fn launch(&self, line: &str, mirror: &Mirror) -> Launch {
        let mut pieces = line.split(&self.original);
        let first = pieces.next().unwrap_or_default().to_owned();
        let line = pieces.fold(first, |line, rest| {
            let is_whole_name = rest.chars().next().is_none_or(|next| "/'\" ;&|)".contains(next));
            format!(
                "{line}{}{rest}",
                if is_whole_name {
                    mirror.seen_root().to_string_lossy()
                } else {
                    self.original.as_str().into()
                }
            )
        });
        // Python trusts its cached code if a file has the same size and second, as two mutants may.
        let launch =
            shell(&line, mirror).env("PYTHONDONTWRITEBYTECODE", "1").env("TS_NODE_TRANSPILE_ONLY", "true");
        self.toolchain.in_mirror(launch, mirror)
    }

    fn failed_build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<Option<Finished>> {
        self.build.as_ref().map_or(Ok(None), |line| failure(worker, self.launch(line, mirror), limit))
    }

    fn groups(&self, mirror: &Mirror) -> Groups {
        let (line, launch) = (self.test.clone(), self.launch(&self.test, mirror));
        vec![Box::new(WholeCommand {
            line,
            excused: Arc::clone(&self.excused),
            launch,
            mutated: mirror.overlaid(),
            role: if self.needs_leftovers.load(Relaxed) { Role::Build } else { Role::Suite },
        })]
    }

    /// A run of the commands with these files in the mirror, if they still pass.
    fn pass_with(&self, job: &mut Preparation, overlay: &Overlay) -> Result<Option<Run>> {
        job.mirror.sync(&job.state.snapshot, overlay)?;
        let Build::Ready(groups) = self.build(job.worker, job.mirror, Depth::Full, None)? else {
            return Ok(None);
        };
        job.mirror.keep_products(&job.state.snapshot);
        job.mirror.keep_changes(&job.state.snapshot);
        Ok(Some(groups[0].run(job.worker, &[], Conditions::default())?)
            .filter(|run| run.outcome == Outcome::Passed))
    }

    fn passes_with(&self, job: &mut Preparation, overlay: &Overlay) -> Result<bool> {
        Ok(self.pass_with(job, overlay)?.is_some())
    }

    /// What tests leave behind could hide a mutant, so it is removed, unless a build step in the command made it.
    fn needs_leftovers(&self, job: &mut Preparation) -> Result<bool> {
        let (snapshot, none) = (&job.state.snapshot, Overlay::new());
        let Some(first) = self.pass_with(job, &none)? else { return Ok(false) };
        if (first.finished.written.is_empty() && !job.mirror.is_littered(snapshot))
            || self.passes_with(job, &none)?
        {
            return Ok(false);
        }
        self.needs_leftovers.store(true, Relaxed);
        job.mirror.empty(snapshot)?;
        self.passes_with(job, &none)?;
        job.mirror.keep_products(snapshot);
        Ok(true)
    }

    /// Finds the code that the commands never look at, where a mutant would survive for no fault of the tests.
    fn fates(&self, job: &mut Preparation) -> Result<Vec<Fate>> {
        let is_rust = job.subjects.iter().all(|subject| subject.file.language.name() == "rust");
        let (markers, overlay) = Markers::alone(if is_rust { job.subjects } else { &[] });
        if !self.passes_with(job, &overlay)? {
            // Either the suite fails, which the baseline will report, or it reads its sources as text.
            return Ok(vec![Fate::Plain(None); job.subjects.len()]);
        }
        if let Some(built) = markers.built(job.mirror) {
            return Ok(built
                .into_iter()
                .map(|built| if built { Fate::Plain(None) } else { Fate::NotBuilt })
                .collect());
        }
        let spoiled = |files: &[&SourceFile]| {
            files.iter().map(|file| (file.path.clone().into(), CANARY.into())).collect()
        };
        if self.passes_with(job, &spoiled(job.files))? {
            return Err(Error::CannotJudge(format!(
                "`{}` still passes when every source file is spoiled, so it tests the original tree or nothing.\n\
                 Falsum runs it in a copy of the project; make it load the code by paths relative to its working folder.",
                self.test
            )));
        }
        let mut fates = Vec::new();
        for in_file in job.subjects.chunk_by(|a, b| a.file.path == b.file.path) {
            let is_loaded = !self.passes_with(job, &spoiled(&[in_file[0].file]))?;
            fates.extend(in_file.iter().map(|_| if is_loaded { Fate::Plain(None) } else { Fate::NotLoaded }));
        }
        Ok(fates)
    }
}

impl Runner for Command {
    fn identity(&self) -> String {
        format!("{:?} {:?} {}{}", self.test, self.build, self.toolchain.identity(), self.versions)
    }

    fn examine(&self, _: &Tree) -> Result<Checkup> {
        let objection = Some("Falsum cannot look into this command".to_owned());
        Ok(Checkup { runner: self.test.clone(), objection, caveat: None })
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        job.mirror.empty(&job.state.snapshot)?;
        job.mirror.sync(&job.state.snapshot, &Overlay::new())?;
        match self.failed_build(job.worker, job.mirror, None)? {
            None => job.worker.test_as_written(self.launch(&self.test, job.mirror)).map(Some),
            failed => Ok(failed),
        }
    }

    fn excuse(&self, tests: &[String]) -> bool {
        let can = Self::is_cargo(&self.test) && !tests.is_empty();
        if can {
            self.excused.add(tests);
        }
        can
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        (job.observe)(Event::Step(format!("Trying `{}`", self.test)));
        let began = Instant::now();
        if !self.excused.is_empty() {
            job.mirror.sync(&job.state.snapshot, &Overlay::new())?;
            self.excused.learn_names(
                &job.worker
                    .test_whole(self.launch(&for_harness(&self.test, " --list"), job.mirror), Role::Suite)?
                    .output,
            );
            job.mirror.empty(&job.state.snapshot)?;
        }
        let needs_leftovers = self.needs_leftovers(&mut job)?;
        let fates = self.fates(&mut job)?;
        job.mirror.sync(&job.state.snapshot, &Overlay::new())?;
        if let Some(finished) = self.failed_build(job.worker, job.mirror, None)? {
            return Err(Error::CannotJudge(format!(
                "the build command fails before any mutation:\n\n{}",
                excerpt(&finished.output)
            )));
        }
        let habits = Habits {
            opaque: true,
            needs_leftovers,
            builds_in_place: self.build.is_some(),
            ..Habits::default()
        };
        Ok(Prepared {
            groups: self.groups(job.mirror),
            fates,
            habits,
            build_time: began.elapsed(),
            ..Prepared::default()
        })
    }

    fn build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        _: Depth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        Ok(match self.failed_build(worker, mirror, limit)? {
            Some(finished) => {
                Build::Failed { complaint: complaint(&finished.output, &mirror.overlaid()), finished }
            }
            None => Build::Ready(self.groups(mirror)),
        })
    }
}

pub fn shell(line: &str, mirror: &Mirror) -> Launch {
    mirror.launch("sh").args(["-c", line])
}

/// A shell line as a suite's only group.
pub fn whole_command(name: String, launch: Launch) -> Groups {
    vec![Box::new(WholeCommand {
        line: name,
        excused: Arc::default(),
        launch,
        mutated: Vec::new(),
        role: Role::Suite,
    })]
}

struct WholeCommand {
    line: String,
    excused: Arc<Excused>,
    launch: Launch,
    mutated: Vec<PathBuf>,
    /// That of its runs with no mutant.
    role: Role,
}

impl Group for WholeCommand {
    fn key(&self) -> &str {
        &self.line
    }

    fn file(&self) -> &str {
        ""
    }

    fn list(&self, _: &mut Worker) -> Result<Vec<String>> {
        Ok(vec![self.line.clone()])
    }

    fn run(&self, worker: &mut Worker, _: &[&str], conditions: Conditions) -> Result<Run> {
        let mut launch = Launch { limits: conditions.limits, ..self.launch.clone() };
        launch.args[1] = self.excused.applied_to(&launch.args[1]);
        let mut run = Run::of(worker.test_whole(launch, self.role)?);
        let output = &run.finished.output;
        match run.outcome {
            Outcome::Passed if ran_no_test(output) => {
                run.outcome = Outcome::Broken("no test ran".to_owned());
            }
            Outcome::Failed => {
                let Some(culprits) = self.excused.culprits(output) else {
                    let outcome = match (output.len() as u64) < run.finished.output_bytes {
                        true => {
                            Outcome::Broken("the output is too long to tell which tests failed".to_owned())
                        }
                        false => Outcome::Passed,
                    };
                    return Ok(Run { outcome, ..run });
                };
                run.culprits = culprits;
                // The command builds as well, and a mutant that does not compile is no kill.
                if let Some(complaint) = complaint(output, &self.mutated).filter(|_| run.culprits.is_empty())
                {
                    run.outcome = Outcome::DoesNotCompile(complaint);
                } else if let Some(step) = failure_beside_tests(output) {
                    run.outcome = Outcome::Broken(step.to_owned());
                }
            }
            _ => {}
        }
        Ok(run)
    }
}

/// One word for `sh`, whatever is in it.
pub fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-:./=".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
