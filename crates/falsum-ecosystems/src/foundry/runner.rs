//! The runner for Solidity under Foundry: one build with switches, and the compiler's errors to prune them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use falsum_core::ecosystem::Setup;
use falsum_core::runner::{
    Build, BuildDepth, Capabilities, Description, Isolation, Placement, Preparation, Prepared, Runner,
    TestGroups, Worker,
};
use falsum_core::{Error, Event, RelativePath, Result, Subject, excerpt};
use falsum_mutate::solidity::{self, ErrorCause};
use falsum_mutate::{Operator, SwitchedFile};
use falsum_sandbox::{Finished, Mirror, Overlay, Tree};
use serde::Deserialize;

use super::analysis::Analysis;
use super::artifacts::Artifacts;
use super::code::{Code, Original};
use super::compile_error;
use super::contract::{Build as Bytecode, Contract, Tests};
use super::forge::{Forge, ask};
use crate::common::instrument::switch_files;
use crate::common::tools::{does_not_build, run_build_cmd, run_step};

/// Kinds of error that a mutant's text has wherever it stands.
const OWN_FAULTS: &[&str] = &["DeclarationError", "SyntaxError", "TypeError"];
const TOO_DEEP: &str = "its switch makes the stack too deep";
const REFUSED: &str = "the compiler refuses its switch";

pub struct FoundryRunner {
    setup: Setup,
    forge: Arc<Forge>,
    tests: OnceLock<Vec<Arc<Tests>>>,
    /// Not set if the user has a build step, which may make more of a mutant than its code.
    original: OnceLock<Original>,
}

#[derive(Deserialize)]
struct Compilation {
    #[serde(default)]
    errors: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    severity: String,
    r#type: String,
    message: String,
    source_location: Option<Location>,
}

#[derive(Deserialize)]
struct Location {
    file: String,
    start: i64,
    end: i64,
}

/// Each switched file, with the index of its first mutant among the subjects.
type Switched = HashMap<RelativePath, (usize, SwitchedFile)>;

/// Settles the placements of the mutants that the errors fall on. Gives whether any switch is gone.
fn prune(errors: &[Message], switched: &Switched, settled: &mut [Option<Placement>]) -> bool {
    let before = settled.iter().flatten().count();
    let refuse = |placement: &mut Option<Placement>, error: Option<&Message>| {
        let is_too_deep = error.is_some_and(|error| error.message.contains("too deep"));
        placement.get_or_insert(Placement::unsupported(if is_too_deep { TOO_DEEP } else { REFUSED }));
    };
    for error in errors {
        let Some(Location { file, start, end }) = &error.source_location else { continue };
        let Some((first, switched_file)) = switched.get(file.as_str()) else { continue };
        match solidity::locate_error(switched_file, (*start.max(&0) as usize..*end.max(&0) as usize).into()) {
            ErrorCause::Mutant(index) if OWN_FAULTS.contains(&error.r#type.as_str()) => {
                settled[first + index] =
                    Some(Placement::Unviable(format!("{}: {}", error.r#type, error.message)))
            }
            ErrorCause::Mutant(index) => refuse(&mut settled[first + index], Some(error)),
            ErrorCause::Switches(indexes) => {
                indexes.iter().for_each(|index| refuse(&mut settled[first + index], Some(error)))
            }
        }
    }
    if settled.iter().flatten().count() == before {
        settled.iter_mut().for_each(|placement| refuse(placement, errors.first()));
    }
    settled.iter().flatten().count() > before
}

impl FoundryRunner {
    pub fn new(setup: Setup) -> Result<Self> {
        Ok(Self {
            forge: Arc::new(Forge::find(&setup)?),
            setup,
            tests: OnceLock::new(),
            original: OnceLock::new(),
        })
    }

    fn compile(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<Option<Finished>> {
        match run_build_cmd(&self.setup, worker, mirror, limit)? {
            None => run_step(worker, self.forge.build(mirror), limit),
            failed => Ok(failed),
        }
    }

    fn compile_original(&self, job: &mut Preparation, mirror: &Mirror, base: &Overlay) -> Result<()> {
        mirror.sync(job.host.snapshot(), base)?;
        if let Some(finished) = self.compile(job.worker, mirror, None)? {
            return Err(self
                .advice(&finished.output)
                .map_or_else(|| does_not_build(&finished), Error::CannotJudge));
        }
        mirror.keep_products(job.host.snapshot());
        Ok(())
    }

    /// Builds with as many switches as the compiler takes. The mutated files go first, since they show most errors.
    fn switch(&self, job: &mut Preparation, analysis: &Analysis, base: &Overlay) -> Result<Prepared> {
        let unbuilt =
            |subject: &Subject| (!analysis.is_built(&subject.file.path)).then_some(Placement::NotBuilt);
        let mut settled: Vec<Option<Placement>> = job.subjects.iter().map(unbuilt).collect();
        loop {
            let mut switched = Switched::new();
            let mut prepared = switch_files(job, |file, mutants, first, last_site| {
                let name = format!("Falsum_{}", &blake3::hash(file.path.as_bytes()).to_hex()[..12]);
                let switched_file = solidity::switch(
                    &file.text,
                    mutants,
                    |index| settled[first + index].is_none(),
                    &name,
                    last_site,
                );
                switched.extend(
                    switched_file
                        .switches
                        .iter()
                        .any(Option::is_some)
                        .then(|| (file.path.clone(), (first, switched_file.clone()))),
                );
                switched_file
            });
            for ((placement, settled), subject) in
                prepared.placements.iter_mut().zip(&settled).zip(job.subjects)
            {
                match settled {
                    Some(settled) => *placement = settled.clone(),
                    None if job.switching && subject.mutant.operator == Operator::DropModifier => {
                        *placement = Placement::unsupported("a modifier cannot be switched off")
                    }
                    None => {}
                }
            }
            prepared.overlay.extend(base.clone());
            if switched.is_empty() {
                return self.compile_original(job, job.mirror, base).map(|()| prepared);
            }
            job.mirror.sync(job.host.snapshot(), &prepared.overlay)?;
            let mut errors = None;
            for paths in [switched.keys().map(RelativePath::to_string).collect(), Vec::new()] {
                let launch = self.forge.build(job.mirror).args(["--json"]).args(paths);
                let (compilation, finished) =
                    ask::<Compilation>(job.worker, launch, |worker, launch| worker.build(launch))?;
                job.mirror.keep_products(job.host.snapshot());
                let mut found = compilation.map_or_else(Vec::new, |compilation| compilation.errors);
                found.retain(|message| message.severity == "error");
                if !found.is_empty() || !finished.succeeded() {
                    errors = Some(found);
                    break;
                }
            }
            if !errors.is_some_and(|errors| prune(&errors, &switched, &mut settled)) {
                return Ok(prepared);
            }
        }
    }

    /// Whether a built mirror holds a mutant that no test can tell from the original.
    fn is_same(&self, worker: &mut dyn Worker, mirror: &Mirror) -> Result<bool> {
        let Some(original) = self.original.get() else { return Ok(false) };
        let Some(file) = original.mutated_in(mirror) else { return Ok(false) };
        let mut tests = self.tests.get().into_iter().flatten();
        Ok(!tests.any(|tests| tests.sees_metadata && tests.depends_on(&file))
            && original.equals(&self.forge, worker, mirror, &file)?)
    }

    fn groups(&self, build: impl Fn(&Tests) -> Bytecode) -> TestGroups {
        let tests = self.tests.get().into_iter().flatten();
        tests.map(|tests| Box::new(Contract::new(&self.forge, tests, build(tests))) as _).collect()
    }
}

impl Runner for FoundryRunner {
    fn identity(&self) -> String {
        format!("foundry {}", self.forge.identity)
    }

    fn describe(&self, _: &Tree) -> Result<Description> {
        let plain_reason =
            self.setup.build_cmd.as_ref().map(|_| "the build command must see each mutant".to_owned());
        Ok(Description { runner: "forge test".to_owned(), plain_reason, new_process_reason: None })
    }

    fn build_edits_files(&self) -> bool {
        self.setup.build_cmd.is_some()
    }

    fn advice(&self, output: &str) -> Option<String> {
        let (folder, cause) = (self.setup.original.display(), excerpt(output));
        if output.contains("Source \"") && output.contains("not found") {
            Some(format!(
                "{cause}\n\nDependencies are missing. To install them, run in {folder}:\n    forge install"
            ))
        } else {
            let lacks_compiler =
                ["solc", "Solc"].iter().any(|name| output.contains(name)) && compile_error(output).is_none();
            lacks_compiler.then(|| format!("{cause}\n\nforge has no Solidity compiler for this project. Run `forge build` once in {folder} while online, or name one with `solc` in foundry.toml."))
        }
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        job.mirror.sync(job.host.snapshot(), &Overlay::new())?;
        if let Some(failed) = run_build_cmd(&self.setup, job.worker, job.mirror, None)? {
            return Ok(Some(failed));
        }
        job.worker.test_as_written(self.forge.test(job.worker, job.mirror, true)).map(Some)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        let began = Instant::now();
        // A build step of the user's own must see each mutant.
        job.switching &= self.setup.build_cmd.is_none();
        (job.observe)(Event::building(job.switching));
        job.mirror.sync(job.host.snapshot(), &Overlay::new())?;
        let analysis = Analysis::take(&self.forge, &mut job)?;
        let base =
            if self.setup.build_cmd.is_some() { Overlay::new() } else { analysis.blanks(&self.forge, &job) };
        let mut prepared = self.switch(&mut job, &analysis, &base)?;
        let build_time = began.elapsed();
        let tests = analysis.tests(&self.forge, job.worker, job.mirror)?;
        let artifacts =
            Artifacts::find(job.host, job.mirror, &prepared.overlay, &self.forge.config)?.map(Arc::new);
        let mut as_written = job.mirror.clone();
        let mut is_as_written = prepared.overlay == base;
        if !is_as_written
            && (artifacts.is_none() || tests.iter().any(|tests| tests.unsupported_reason.is_some()))
        {
            let mirror = job.host.mirror("original")?;
            self.compile_original(&mut job, &mirror, &base)?;
            (as_written, is_as_written) = (mirror, true);
        }
        if self.setup.build_cmd.is_none() {
            let built = is_as_written.then_some(&as_written);
            self.original.get_or_init(|| {
                Original::new(job.host, &base, built.and_then(|mirror| Code::read(&self.forge, mirror)))
            });
        }
        for placement in prepared
            .placements
            .iter_mut()
            .filter(|placement| artifacts.is_none() && matches!(placement, Placement::Switched { .. }))
        {
            *placement = Placement::unsupported("no contract has its switch");
        }
        self.tests.get_or_init(|| tests);
        let groups = self.groups(|tests| match &artifacts {
            Some(artifacts) if tests.unsupported_reason.is_none() => {
                Bytecode::Switched(Arc::clone(artifacts))
            }
            _ => Bytecode::AsWritten(as_written.clone()),
        });
        let capabilities = Capabilities { isolation: Isolation::ResetPerTest, ..Capabilities::default() };
        Ok(Prepared { base, groups, capabilities, build_time, ..prepared })
    }

    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        _: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        Ok(match self.compile(worker, mirror, limit)? {
            Some(finished) => Build::Failed { compile_error: compile_error(&finished.output), finished },
            None if self.is_same(worker, mirror)? => Build::Same("it compiles to the same code"),
            None => Build::Ready(self.groups(|_| Bytecode::AsWritten(mirror.clone()))),
        })
    }
}
