//! The runner for Node: vitest, jest, mocha, tape and `node:test` under drivers, and any other test script as a whole.

mod blueprint;
mod builds;
mod drivers;
mod package;
mod script;
mod words;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use falsum_sandbox::{Finished, Launch, Mirror, Overlay, Tree};

pub use self::blueprint::Blueprint;

use self::package::{Package, version};
use self::script::{Role, Step};
use self::words::Framework;
use super::command::shell;
use super::driven::Topic;
use super::setup::{Setup, ask_tool, does_not_build, failure};
use super::woven::{embedded, weave, withdraw};
use super::{Build, Checkup, Depth, Habits, Pace, Preparation, Prepared, Runner, Warmth};
use crate::state::State;
use crate::worker::Worker;
use crate::{Error, Event, Result};

const RUNTIME: &[(&str, &str)] = embedded!("node": "control.cjs", "exits.cjs", "hooks.mjs", "jest-runner.cjs", "jest-stage.cjs", "mocha.cjs", "modules.cjs", "node-test.cjs", "node-test-reporter.cjs", "outward.cjs", "realm.cjs", "selection.cjs", "storages.cjs", "switch.cjs", "tape.cjs", "ton-builder.cjs", "ton-memory.cjs", "vitest-host.mjs", "vitest-runner.mjs");
/// Test runners leave alone what is in a folder of this name.
const RUNTIME_FOLDER: &str = "node_modules/falsum";
/// The first with `process.getBuiltinModule`, by which switched code finds its runtime.
const OLDEST_NODE: (u32, u32) = (20, 16);
const VITEST_CACHE: &str = "node_modules/.vitest-cache";
const PACE: Pace = Pace { floor: 5_000_000, per_second: 5e8 };

pub struct Node {
    setup: Setup,
    version: String,
    /// The root comes first.
    packages: Vec<Package>,
    /// The steps of the test scripts, each with its package.
    steps: Vec<(usize, Step)>,
    plan: OnceLock<Plan>,
    /// It serves [`Blueprint`], which builds the contracts.
    has_contracts: bool,
}

/// How every mirror is built and tested.
struct Plan {
    runtime: PathBuf,
    builds: Vec<String>,
    /// For each step that a driver runs, its index and its topics. `None` if the scripts run as a whole.
    suites: Option<Suites>,
}

type Suites = Vec<(usize, Vec<Arc<Topic>>)>;

impl Node {
    pub fn new(setup: Setup, members: &[PathBuf]) -> Result<Self> {
        let version = ask_tool("node", &["--version"], &setup.original).map_err(|cause| {
            Error::CannotJudge(format!("cannot start node ({cause}); install Node.js, or put it on PATH"))
        })?;
        let folders = std::iter::once(Path::new("")).chain(members.iter().map(PathBuf::as_path));
        let mut packages =
            folders.map(|folder| Package::read(&setup.content, folder)).collect::<Result<Vec<_>>>()?;
        if packages.iter().all(|package| package.steps("test").is_empty()) {
            packages[0].assume_node_test();
        }
        let of = |index: usize| packages[index].steps("test").into_iter().map(move |step| (index, step));
        let mut steps: Vec<_> = of(0).collect();
        if steps.is_empty() || steps.iter().any(|(_, step)| step.role == Role::Dispatch) {
            steps.retain(|(_, step)| step.role != Role::Dispatch);
            steps.extend((1..packages.len()).flat_map(of));
        }
        Ok(Self { setup, version, packages, steps, plan: OnceLock::new(), has_contracts: false })
    }

    fn tests(&self) -> impl Iterator<Item = (usize, &Package, &Step)> {
        let all = self
            .steps
            .iter()
            .enumerate()
            .map(|(index, (package, step))| (index, &self.packages[*package], step));
        all.filter(|(.., step)| step.role != Role::Build)
    }

    fn too_old(&self) -> Option<String> {
        (version(&self.version) < OLDEST_NODE).then(|| format!("Node {} is older than 20.16", self.version))
    }

    fn install_advice(&self) -> String {
        let locks = [
            ("pnpm-lock.yaml", "pnpm"),
            ("pnpm-workspace.yaml", "pnpm"),
            ("yarn.lock", "yarn"),
            ("bun.lock", "bun"),
        ];
        let manager = locks
            .iter()
            .find(|(lock, _)| self.setup.original.join(lock).exists())
            .map_or("npm", |(_, manager)| manager);
        format!(
            "Dependencies are missing. To install them, run in {}:\n    {manager} install",
            self.setup.original.display()
        )
    }

    fn launch(&self, line: &str, mirror: &Mirror) -> Launch {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut launch = shell(line, mirror).env("TS_NODE_TRANSPILE_ONLY", "true").env("NO_COLOR", "1");
        launch.env.extend(
            ["NODE_V8_COVERAGE", "NODE_TEST_CONTEXT", "FORCE_COLOR"].map(|name| (name.to_owned(), None)),
        );
        launch.env.insert("FALSUM_CONTRACTS".to_owned(), self.has_contracts.then(|| "1".to_owned()));
        launch
            .env("FALSUM_ORIGINAL", text(&self.setup.original))
            .env("FALSUM_MIRROR", text(mirror.seen_root()))
    }

    fn run_builds(
        &self,
        builds: &[String],
        worker: &mut Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<Option<Finished>> {
        if builds.is_empty() {
            Ok(None)
        } else {
            failure(worker, self.launch(&builds.join(" && "), mirror), limit)
        }
    }
}

impl Runner for Node {
    fn identity(&self) -> String {
        let installed: Vec<_> = self.packages.iter().map(Package::installed_versions).collect();
        format!("node {} {} {installed:?}", self.version, self.setup.identity())
    }

    fn examine(&self, _: &Tree) -> Result<Checkup> {
        let objections = self.tests().map(|(_, package, step)| self.objection(package, step));
        let caveat = objections.collect::<Result<Vec<_>>>()?.into_iter().flatten().next();
        let mut lines: Vec<String> = self.tests().map(|(.., step)| step.words.join(" ")).collect();
        lines.dedup();
        Ok(Checkup {
            runner: format!("{} (Node.js {})", lines.join(", "), self.version.trim()),
            objection: self.too_old(),
            caveat,
        })
    }

    fn advice(&self, output: &str) -> Option<String> {
        let is_unfound =
            ["Cannot find", "not found", "Failed to resolve", "Could not resolve", "MISSING DEP"]
                .iter()
                .any(|words| output.contains(words));
        (is_unfound && self.packages.iter().any(Package::lacks_dependencies)).then(|| self.install_advice())
    }

    /// The other runners load tests or a global set-up to say which files there are. A plugin may open a port.
    fn prepares_apart(&self, state: &State) -> bool {
        let has_plugins = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"vite"))
                && std::fs::read_to_string(state.snapshot.root().join(path))
                    .is_ok_and(|text| text.contains("plugins"))
        };
        self.tests().all(|(.., step)| matches!(step.role, Role::Known(Framework::Vitest, ..)))
            && self.builds(&state.snapshot).is_empty()
            && !state.snapshot.files().any(has_plugins)
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        if self.setup.isolated {
            return Ok(None);
        }
        job.mirror.sync(&job.state.snapshot, &Overlay::new())?;
        job.state.keep_cache(job.mirror, VITEST_CACHE, &self.identity())?;
        let mut lines = self.builds(&job.state.snapshot);
        match self.packages[0].test_script(&self.setup.quoted_args()).filter(|_| self.setup.build.is_none()) {
            Some(script) if self.has_contracts => lines = vec![script],
            Some(script) => {
                // The script does its own builds.
                let own = self.steps.iter().filter(|(_, step)| step.role == Role::Build).count();
                lines.splice(lines.len() - own.., [script]);
            }
            None => lines.push(self.test_lines()),
        }
        job.worker.test_as_written(self.launch(&lines.join(" && "), job.mirror).env("CI", "true")).map(Some)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        (job.observe)(Event::Step("Preparing the sources".to_owned()));
        if let Some(age) = self.too_old().filter(|_| job.switching) {
            (job.observe)(Event::Warning(format!("{age}, so no mutant can be switched.")));
            job.switching = false;
        }
        let runtime = job.state.install(RUNTIME_FOLDER, RUNTIME)?;
        let switch = serde_json::json!(runtime.join("switch.cjs"));
        let loader = format!(
            "(globalThis.__falsumSwitch||globalThis[\"process\"].getBuiltinModule(\"module\").createRequire({switch})({switch}).attach)()"
        );
        let mut prepared = weave(&mut job, &runtime, |file, mutants, _, last_site| {
            falsum_mutate::script::switch(file.language, &file.text, mutants, &loader, last_site)
        })?;
        let (builds, began) = (self.builds(&job.state.snapshot), Instant::now());
        while let Some(finished) = self.run_builds(&builds, job.worker, job.mirror, None)? {
            if !withdraw(&job, &mut prepared, |path| finished.output.contains(path))?
                && !withdraw(&job, &mut prepared, |_| true)?
            {
                return Err(self
                    .advice(&finished.output)
                    .map_or_else(|| does_not_build(&finished), Error::CannotJudge));
            }
        }
        let build_time = began.elapsed();
        job.mirror.keep_products(&job.state.snapshot);
        job.mirror.keep_changes(&job.state.snapshot);
        let suites = self.suites(&mut job, &runtime)?;
        if let Err(objection) = &suites {
            (job.observe)(Event::Note(format!(
                "The whole test script runs in a new process for each mutant, because {objection}."
            )));
        }
        let (opaque, builds_in_place) = (suites.is_err(), !builds.is_empty());
        let plan = self.plan.get_or_init(|| Plan { runtime, builds, suites: suites.ok() });
        let warmth = if job.switching && !opaque { Warmth::Reused } else { Warmth::None };
        let habits = Habits {
            warmth,
            opaque,
            builds_in_place,
            isolated: self.setup.isolated,
            shares_state: true,
            runs_in_company: true,
            starts_slowly: true,
            pace: PACE,
            ..Habits::default()
        };
        Ok(Prepared { groups: self.groups(plan, job.mirror, warmth), habits, build_time, ..prepared })
    }

    fn build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        _: Depth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        let Some(plan) = self.plan.get() else { unreachable!("a build follows the preparation") };
        Ok(match self.run_builds(&plan.builds, worker, mirror, limit)? {
            Some(finished) => Build::Failed { complaint: None, finished },
            None => Build::Ready(self.groups(plan, mirror, Warmth::None)),
        })
    }
}
