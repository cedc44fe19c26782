//! The runner for FunC, Tact and Tolk under Blueprint: a build for each mutant, by a compiler and a jest that stay warm.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use falsum_core::ecosystem::Setup;
use falsum_core::runner::{
    Build, BuildDepth, Conditions, Description, Host, Isolation, Placement, Preparation, Prepared, Run,
    Runner, TestGroup, TestGroups, Worker,
};
use falsum_core::{Error, Event, Result, excerpt, quote};
use falsum_sandbox::{Ending, Finished, Mirror, Overlay, Question, Tree};
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;

use super::PACKAGE;
use crate::common::driver::StartMode;
use crate::common::tools::does_not_build;
use crate::node::config;
use crate::node::runner::{NodeRunner, RUNTIME, RUNTIME_FOLDER};
use crate::node::script::Role;
use crate::node::words::Framework;

pub struct BlueprintRunner {
    node: NodeRunner,
    builder: OnceLock<PathBuf>,
    observed: Arc<Observed>,
}

/// What the unmutated project has shown.
#[derive(Default)]
struct Observed {
    contracts: OnceLock<Vec<Contract>>,
    /// For each group that is watched, the files that it has read. `None` if it may get at others too.
    files_read: Mutex<HashMap<String, Option<HashSet<PathBuf>>>>,
}

#[derive(Deserialize)]
struct Answer {
    contracts: Vec<Contract>,
    /// The builder has grown, and should not be used again.
    #[serde(rename = "mustExit")]
    must_exit: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contract {
    name: String,
    /// Of its code, and of the wrappers that are generated.
    digest: String,
    sources: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
    refusal: Option<String>,
}

/// A test file of the baseline, which learns what it reads.
struct Watched {
    group: Box<dyn TestGroup>,
    observed: Arc<Observed>,
}

impl Observed {
    fn files_read(&self) -> MutexGuard<'_, HashMap<String, Option<HashSet<PathBuf>>>> {
        self.files_read.lock()
    }

    fn contracts(&self) -> &[Contract] {
        self.contracts.get().map_or(&[], Vec::as_slice)
    }

    /// Whether all that the tests get of the sources comes through the contracts that the builder makes.
    fn is_complete(&self) -> bool {
        let files_read = self.files_read();
        !files_read.is_empty() && files_read.values().all(Option::is_some)
    }
}

impl BlueprintRunner {
    pub fn new(setup: Setup) -> Result<Self> {
        let mut node = NodeRunner::new(setup, &[])?;
        if node.packages[0].installed(PACKAGE).is_none() {
            return Err(Error::CannotJudge(format!(
                "@ton/blueprint is not installed. {}",
                node.install_advice()
            )));
        }
        node.has_contracts = true;
        // Falsum's own builder takes the place of these.
        let builds_contracts = |words: String| words.contains("blueprint build") || words.contains("tact -");
        let steps = node
            .written_steps
            .iter()
            .filter(|(_, step)| step.role != Role::Build || !builds_contracts(step.words.join(" ")));
        node.set_steps(steps.cloned().collect());
        Ok(Self { node, builder: OnceLock::new(), observed: Arc::default() })
    }

    /// Only jest is watched, and a global set-up would run just once in a warm one.
    fn can_stay_warm(&self, host: &dyn Host) -> bool {
        let tree = host.snapshot();
        let has_set_up = |path: &Path| {
            path.to_string_lossy().starts_with("jest.config")
                && tree.text(path).is_some_and(|text| text.contains("globalSetup"))
        };
        self.node.tests().all(|(.., step)| matches!(step.role, Role::Known(Framework::Jest, ..)))
            && config::read(tree.root())["jest"]["globalSetup"].is_null()
            && !tree.files().any(has_set_up)
    }

    /// Builds what has changed. Gives every contract, unless the builder itself has failed.
    fn compile(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<(Option<Vec<Contract>>, Finished)> {
        let builder = self.builder.get().map(|builder| quote(&builder.to_string_lossy())).unwrap_or_default();
        let mut launch = self.node.launch(&self.node.packages[0].within(&format!("node {builder}")), mirror);
        launch.limits.time = limit;
        launch.question =
            Some(Question { text: "{}".to_owned(), may_start: true, stay: true, ..Question::default() });
        launch.role = falsum_sandbox::Role::Build;
        let finished = worker.ask(&mirror.seen_root().to_string_lossy(), "", launch)?;
        let answer = serde_json::from_str::<Answer>(&finished.answer).ok();
        if answer.as_ref().is_some_and(|answer| answer.must_exit) {
            worker.stop_last_warm_process();
        }
        Ok((answer.map(|answer| answer.contracts), finished))
    }

    /// A contract that needs something of a test to be built is left to that test.
    fn compile_original(&self, job: &mut Preparation) -> Result<Vec<Contract>> {
        job.mirror.sync(job.host.snapshot(), &Overlay::new())?;
        let runtime = job.host.install(RUNTIME_FOLDER, RUNTIME)?;
        self.builder.get_or_init(|| runtime.join("ton-builder.cjs"));
        let (contracts, finished) = self.compile(job.worker, job.mirror, None)?;
        let Some(mut contracts) = contracts else {
            let cause = excerpt(&finished.output);
            return Err(match cause.contains("Cannot find module") {
                true => Error::CannotJudge(format!("{cause}\n\n{}", self.node.install_advice())),
                false => does_not_build(&finished),
            });
        };
        let refused: Vec<Contract> =
            contracts.extract_if(.., |contract| contract.refusal.is_some()).collect();
        for Contract { name, refusal, .. } in refused {
            let cause = excerpt(&[finished.output.as_str(), &refusal.unwrap_or_default()].concat());
            if contracts.is_empty() {
                return Err(Error::CannotJudge(format!(
                    "{name} does not build before any mutation:\n\n{cause}"
                )));
            }
            (job.observe)(Event::warning(format!("{name} does not build by itself:\n{cause}")));
        }
        job.mirror.keep_products(job.host.snapshot());
        job.mirror.keep_changes(job.host.snapshot());
        Ok(contracts)
    }
}

impl Runner for BlueprintRunner {
    fn identity(&self) -> String {
        format!("blueprint {}", self.node.identity())
    }

    fn describe(&self, tree: &Tree) -> Result<Description> {
        let plain_reason = Some("a contract on TON has no room for switches".to_owned());
        Ok(Description {
            runner: format!("Blueprint and {}", self.node.describe(tree)?.runner),
            plain_reason,
            new_process_reason: None,
        })
    }

    fn build_edits_files(&self) -> bool {
        true
    }

    fn advice(&self, output: &str) -> Option<String> {
        self.node.advice(output)
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        self.node.builds(job)?;
        self.compile_original(job)?;
        self.node.run_suite(job)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        (job.observe)(Event::Step("Building the contracts".to_owned()));
        // Probing the steps empties the mirror.
        self.node.builds(&mut job)?;
        let began = Instant::now();
        let mut contracts = self.compile_original(&mut job)?;
        for output in contracts.iter_mut().flat_map(|contract| &mut contract.outputs) {
            *output = output.strip_prefix(job.mirror.seen_root()).unwrap_or(output).to_owned();
        }
        self.observed.contracts.get_or_init(|| contracts);
        let (placements, build_time) = (vec![Placement::Plain(None); job.subjects.len()], began.elapsed());
        let switching = job.switching && self.can_stay_warm(&**job.host);
        let mut prepared = self.node.prepare(Preparation { subjects: &[], switching, ..job })?;
        let stays_warm = prepared.capabilities.isolation.is_reused();
        if stays_warm {
            let watch = |group| Box::new(Watched { group, observed: Arc::clone(&self.observed) }) as _;
            prepared.groups = prepared.groups.into_iter().map(watch).collect::<TestGroups>();
            prepared.capabilities.isolation = Isolation::Reused { on_plain_path: true };
        }
        Ok(Prepared { placements, build_time: build_time + prepared.build_time, ..prepared })
    }

    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        _: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        let (contracts, mut finished) = self.compile(worker, mirror, limit)?;
        let (Some(contracts), mutated) = (contracts, mirror.overlaid()) else {
            return Ok(Build::Failed { compile_error: None, finished });
        };
        let pairs = || {
            self.observed
                .contracts()
                .iter()
                .filter_map(|old| Some((old, contracts.iter().find(|new| new.name == old.name)?)))
        };
        if let Some(refusal) = pairs().find_map(|(_, new)| new.refusal.as_ref()) {
            // Tact prints its cause, and the others give it.
            (finished.output, finished.ending) = (format!("{}{refusal}", finished.output), Ending::Exited(1));
            let cause = finished
                .output
                .lines()
                .find(|line| line.to_lowercase().contains("error"))
                .or(refusal.lines().next());
            return Ok(Build::Failed { compile_error: cause.map(|cause| cause.trim().to_owned()), finished });
        }
        let is_built = pairs().any(|(old, _)| old.sources.iter().any(|source| mutated.contains(source)));
        let Some(plan) = self.node.plan() else { unreachable!("a build follows the preparation") };
        if is_built
            && plan.builds.is_empty()
            && self.observed.is_complete()
            && pairs().all(|(old, new)| old.digest == new.digest)
        {
            return Ok(Build::Same("it compiles to the same code"));
        }
        let start_mode =
            if self.observed.files_read().is_empty() { StartMode::NewProcess } else { StartMode::Reused };
        Ok(match self.node.run_builds(&plan.builds, worker, mirror, limit)? {
            Some(finished) => Build::Failed { compile_error: None, finished },
            None => Build::Ready(self.node.groups(&plan, mirror, start_mode)),
        })
    }
}

impl TestGroup for Watched {
    fn key(&self) -> &str {
        self.group.key()
    }

    fn file(&self) -> &str {
        self.group.file()
    }

    fn depends_on(&self, path: &str) -> bool {
        let files_read = self.observed.files_read();
        let Some(Some(files)) = files_read.get(self.key()) else { return true };
        let mut contracts = self
            .observed
            .contracts()
            .iter()
            .filter(|contract| contract.sources.iter().any(|source| source == Path::new(path)));
        files.contains(Path::new(path))
            || contracts.any(|contract| contract.outputs.iter().any(|output| files.contains(output)))
    }

    fn list(&self, worker: &mut dyn Worker) -> Result<Vec<String>> {
        self.group.list(worker)
    }

    fn run(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        let mut run = self.group.run(worker, tests, conditions)?;
        let mut files_read = self.observed.files_read();
        let known = files_read.entry(self.key().to_owned()).or_insert(Some(HashSet::new()));
        *known = known
            .take()
            .zip(run.files_read.take())
            .map(|(known, more)| known.into_iter().chain(more).collect());
        Ok(run)
    }
}
