//! The runner for FunC, Tact and Tolk under Blueprint: a build for each mutant, by a compiler and a jest that stay warm.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use falsum_sandbox::{Ending, Finished, Mirror, Overlay, Question, Tree};
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;

use super::script::Role;
use super::words::Framework;
use super::{Node, RUNTIME, RUNTIME_FOLDER};
use crate::runner::setup::{Setup, does_not_build};
use crate::runner::{
    Build, Checkup, Conditions, Depth, Fate, Group, Groups, Habits, Preparation, Prepared, Run, Runner,
    Warmth, excerpt, quote,
};
use crate::state::State;
use crate::worker::Worker;
use crate::{Error, Event, Result};

pub struct Blueprint {
    node: Node,
    builder: OnceLock<PathBuf>,
    knowledge: Arc<Knowledge>,
}

/// What the unmutated project has shown.
#[derive(Default)]
struct Knowledge {
    contracts: OnceLock<Vec<Contract>>,
    /// For each group that is watched, the files that it has read. `None` if it may get at others too.
    intakes: Mutex<HashMap<String, Option<HashSet<PathBuf>>>>,
}

#[derive(Deserialize)]
struct Answer {
    contracts: Vec<Contract>,
    /// The builder has grown, and should not be used again.
    spent: bool,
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
    group: Box<dyn Group>,
    knowledge: Arc<Knowledge>,
}

impl Knowledge {
    fn intakes(&self) -> MutexGuard<'_, HashMap<String, Option<HashSet<PathBuf>>>> {
        self.intakes.lock()
    }

    fn contracts(&self) -> &[Contract] {
        self.contracts.get().map_or(&[], Vec::as_slice)
    }

    /// Whether all that the tests get of the sources comes through the contracts that the builder makes.
    fn is_complete(&self) -> bool {
        let intakes = self.intakes();
        !intakes.is_empty() && intakes.values().all(Option::is_some)
    }
}

impl Blueprint {
    pub fn new(setup: Setup) -> Result<Self> {
        let mut node = Node::new(setup, &[])?;
        if node.packages[0].installed("@ton/blueprint").is_none() {
            return Err(Error::CannotJudge(format!(
                "@ton/blueprint is not installed. {}",
                node.install_advice()
            )));
        }
        node.has_contracts = true;
        Ok(Self { node, builder: OnceLock::new(), knowledge: Arc::default() })
    }

    /// Only jest is watched, and a global set-up would run just once in a warm one.
    fn can_stay_warm(&self, state: &State) -> bool {
        let has_set_up = |path: &Path| {
            let is_settings =
                path == Path::new("package.json") || path.to_string_lossy().starts_with("jest.config");
            is_settings
                && std::fs::read_to_string(state.snapshot.root().join(path))
                    .is_ok_and(|text| text.contains("globalSetup"))
        };
        self.node.tests().all(|(.., step)| matches!(step.role, Role::Known(Framework::Jest, ..)))
            && !state.snapshot.files().any(has_set_up)
    }

    /// Builds what has changed. Gives every contract, unless the builder itself has failed.
    fn compile(
        &self,
        worker: &mut Worker,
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
        if answer.as_ref().is_some_and(|answer| answer.spent) {
            worker.dismiss_last();
        }
        Ok((answer.map(|answer| answer.contracts), finished))
    }

    /// A contract that needs something of a test to be built is left to that test.
    fn compile_original(&self, job: &mut Preparation) -> Result<Vec<Contract>> {
        job.mirror.sync(&job.state.snapshot, &Overlay::new())?;
        let runtime = job.state.install(RUNTIME_FOLDER, RUNTIME)?;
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
            (job.observe)(Event::Warning(format!("{name} does not build by itself:\n{cause}")));
        }
        job.mirror.keep_products(&job.state.snapshot);
        job.mirror.keep_changes(&job.state.snapshot);
        Ok(contracts)
    }
}

impl Runner for Blueprint {
    fn identity(&self) -> String {
        format!("blueprint {}", self.node.identity())
    }

    fn examine(&self, tree: &Tree) -> Result<Checkup> {
        let objection = Some("a contract on TON has no room for switches".to_owned());
        Ok(Checkup {
            runner: format!("Blueprint and {}", self.node.examine(tree)?.runner),
            objection,
            caveat: None,
        })
    }

    fn advice(&self, output: &str) -> Option<String> {
        self.node.advice(output)
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        self.compile_original(job)?;
        self.node.run_suite(job)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        (job.observe)(Event::Step("Building the contracts".to_owned()));
        let began = Instant::now();
        let mut contracts = self.compile_original(&mut job)?;
        for output in contracts.iter_mut().flat_map(|contract| &mut contract.outputs) {
            *output = output.strip_prefix(job.mirror.seen_root()).unwrap_or(output).to_owned();
        }
        self.knowledge.contracts.get_or_init(|| contracts);
        let (fates, build_time) = (vec![Fate::Plain(None); job.subjects.len()], began.elapsed());
        let switching = job.switching && self.can_stay_warm(job.state);
        let mut prepared = self.node.prepare(Preparation { subjects: &[], switching, ..job })?;
        let stays_warm = prepared.habits.warmth == Warmth::Reused;
        if stays_warm {
            let watch = |group| Box::new(Watched { group, knowledge: Arc::clone(&self.knowledge) }) as _;
            prepared.groups = prepared.groups.into_iter().map(watch).collect::<Groups>();
        }
        let habits = Habits { stays_warm, builds_in_place: true, ..prepared.habits };
        Ok(Prepared { fates, habits, build_time: build_time + prepared.build_time, ..prepared })
    }

    fn build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        _: Depth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        let (contracts, mut finished) = self.compile(worker, mirror, limit)?;
        let (Some(contracts), mutated) = (contracts, mirror.overlaid()) else {
            return Ok(Build::Failed { complaint: None, finished });
        };
        let pairs = || {
            self.knowledge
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
            return Ok(Build::Failed { complaint: cause.map(|cause| cause.trim().to_owned()), finished });
        }
        let is_built = pairs().any(|(old, _)| old.sources.iter().any(|source| mutated.contains(source)));
        let Some(plan) = self.node.plan.get() else { unreachable!("a build follows the preparation") };
        if is_built
            && plan.builds.is_empty()
            && self.knowledge.is_complete()
            && pairs().all(|(old, new)| old.digest == new.digest)
        {
            return Ok(Build::Same("it compiles to the same code"));
        }
        let warmth = if self.knowledge.intakes().is_empty() { Warmth::None } else { Warmth::Reused };
        Ok(match self.node.run_builds(&plan.builds, worker, mirror, limit)? {
            Some(finished) => Build::Failed { complaint: None, finished },
            None => Build::Ready(self.node.groups(plan, mirror, warmth)),
        })
    }
}

impl Group for Watched {
    fn key(&self) -> &str {
        self.group.key()
    }

    fn file(&self) -> &str {
        self.group.file()
    }

    fn sees(&self, path: &str) -> bool {
        let intakes = self.knowledge.intakes();
        let Some(Some(files)) = intakes.get(self.key()) else { return true };
        let mut contracts = self
            .knowledge
            .contracts()
            .iter()
            .filter(|contract| contract.sources.iter().any(|source| source == Path::new(path)));
        files.contains(Path::new(path))
            || contracts.any(|contract| contract.outputs.iter().any(|output| files.contains(output)))
    }

    fn list(&self, worker: &mut Worker) -> Result<Vec<String>> {
        self.group.list(worker)
    }

    fn run(&self, worker: &mut Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        let mut run = self.group.run(worker, tests, conditions)?;
        let mut intakes = self.knowledge.intakes();
        let known = intakes.entry(self.key().to_owned()).or_insert(Some(HashSet::new()));
        *known =
            known.take().zip(run.intake.take()).map(|(known, more)| known.into_iter().chain(more).collect());
        Ok(run)
    }
}
