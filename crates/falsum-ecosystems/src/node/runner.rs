//! The runner for Node: vitest, jest, mocha, tape, AVA and `node:test` under drivers, and any other test script as a whole.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use falsum_core::ecosystem::Setup;
use falsum_core::runner::{
    Build, BuildDepth, Capabilities, Description, Host, Isolation, Preparation, Prepared, Runner, Settling,
    StartCost, StepRate, TestGroup, Worker,
};
use falsum_core::{Error, Event, Result};
use falsum_sandbox::{Finished, Launch, Mirror, Overlay, Tree};
use parking_lot::Mutex;

use super::package::{Package, version};
use super::script::{Role, Step};
use super::words::Framework;
use crate::common::driver::{DriverFile, StartMode};
use crate::common::instrument::{embedded, instrument, withdraw};
use crate::common::tools::{does_not_build, identity_of, quoted_args, run_step, version_of};

pub(super) const RUNTIME: &[(&str, &str)] = embedded!("node/runtime": "ava-host.cjs", "ava-worker.cjs", "clock.cjs", "control.cjs", "exits.cjs", "hooks.mjs", "jest-runner.cjs", "jest-stage.cjs", "mocha.cjs", "modules.cjs", "node-test.cjs", "node-test-reporter.cjs", "outward.cjs", "own-jest.cjs", "own-mocha.cjs", "own-node-test.cjs", "own-results.cjs", "own-vitest.mjs", "page.cjs", "realm.cjs", "records.cjs", "selection.cjs", "starting.cjs", "storages.cjs", "switch.cjs", "tape.cjs", "ton-builder.cjs", "ton-memory.cjs", "trials.cjs", "vitest-host.mjs", "vitest-runner.mjs");
/// Test runners leave alone what is in a folder of this name.
pub(super) const RUNTIME_FOLDER: &str = "node_modules/falsum";
/// The first with `process.getBuiltinModule`, by which switched code finds its runtime.
const OLDEST_NODE: (u32, u32) = (20, 16);
const VITEST_CACHE: &str = "node_modules/.vitest-cache";
const STEP_RATE: StepRate = StepRate { floor: 5_000_000, per_second: 5e8 };

pub struct NodeRunner {
    pub(super) setup: Setup,
    version: String,
    /// The root comes first.
    pub(super) packages: Vec<Package>,
    /// The steps of the test scripts, before any has been run.
    pub(super) written_steps: Steps,
    /// The same with the last taken to test if no other is known to, which must do until they are probed.
    assumed_steps: Steps,
    pub(super) probed_steps: OnceLock<Steps>,
    pub(super) implied_builds: OnceLock<Vec<String>>,
    /// What the last preparation has found.
    plan: Mutex<Option<Arc<Plan>>>,
    /// It serves Blueprint, which builds the contracts.
    pub(super) has_contracts: bool,
}

/// How every mirror is built and tested.
pub(super) struct Plan {
    pub(super) runtime: PathBuf,
    pub(super) builds: Vec<String>,
    /// For each step that a driver runs, its index and its files. `None` if the scripts run as a whole.
    pub(super) suites: Option<Suites>,
}

/// Each with the index of its package.
pub(super) type Steps = Vec<(usize, Step)>;
pub(super) type Suites = Vec<(usize, Vec<Arc<DriverFile>>)>;

impl NodeRunner {
    pub fn new(setup: Setup, members: &[PathBuf]) -> Result<Self> {
        let version = version_of("node", &setup.original, "install Node.js, or put it on PATH")?;
        let folders = std::iter::once(Path::new("")).chain(members.iter().map(PathBuf::as_path));
        let mut packages =
            folders.map(|folder| Package::read(&setup.content, folder)).collect::<Result<Vec<_>>>()?;
        if packages.iter().all(|package| package.steps("test", &[]).is_empty()) {
            packages[0].assume_node_test();
        }
        let (written_steps, assumed_steps, probed_steps, implied_builds, plan) = Default::default();
        let mut runner = Self {
            setup,
            version,
            packages,
            written_steps,
            assumed_steps,
            probed_steps,
            implied_builds,
            plan,
            has_contracts: false,
        };
        runner.set_steps(runner.steps_of_test_script()?);
        Ok(runner)
    }

    pub(super) fn set_steps(&mut self, mut steps: Steps) {
        self.written_steps.clone_from(&steps);
        if steps.iter().all(|(_, step)| step.role == Role::Build) {
            steps.last_mut().into_iter().for_each(|(_, step)| step.role = Role::OtherTests);
        }
        self.assumed_steps = steps;
    }

    /// A root without a test script stands for the test scripts of its packages.
    fn steps_of_test_script(&self) -> Result<Steps> {
        let (members, own) =
            (self.in_order_of_need((1..self.packages.len()).collect()), self.packages[0].steps("test", &[]));
        let of = |index: usize, script: &str, args: &[String]| {
            self.packages[index].steps(script, args).into_iter().map(move |step| (index, step))
        };
        let mut steps: Steps =
            members.iter().filter(|_| own.is_empty()).flat_map(|index| of(*index, "test", &[])).collect();
        for step in own {
            let Role::Dispatch(dispatch) = &step.role else {
                steps.push((0, step));
                continue;
            };
            let folders = dispatch.folders(&self.setup.original)?;
            let is_chosen = |index: &&usize| {
                folders.as_ref().is_none_or(|folders| {
                    folders.iter().any(|folder| folder == Path::new(&self.packages[**index].prefix))
                })
            };
            // A task runner may define its tasks elsewhere, or take the name of a project for an argument.
            let is_script =
                |script: &String| members.iter().any(|index| of(*index, script, &[]).next().is_some());
            if !dispatch.scripts.iter().all(is_script) {
                steps.push((0, Step { role: Role::Build, ..step.clone() }));
                continue;
            }
            for script in &dispatch.scripts {
                for (index, mut inner) in
                    members.iter().filter(is_chosen).flat_map(|index| of(*index, script, &dispatch.args))
                {
                    inner.variables.splice(..0, step.variables.iter().cloned());
                    steps.push((index, inner));
                }
            }
        }
        Ok(steps)
    }

    pub(super) fn steps(&self) -> &Steps {
        self.probed_steps.get().unwrap_or(&self.assumed_steps)
    }

    pub(super) fn plan(&self) -> Option<Arc<Plan>> {
        self.plan.lock().clone()
    }

    pub(super) fn tests(&self) -> impl Iterator<Item = (usize, &Package, &Step)> {
        let all = self
            .steps()
            .iter()
            .enumerate()
            .map(|(index, (package, step))| (index, &self.packages[*package], step));
        all.filter(|(.., step)| step.role != Role::Build)
    }

    fn too_old(&self) -> Option<String> {
        (version(&self.version) < OLDEST_NODE).then(|| format!("Node {} is older than 20.16", self.version))
    }

    pub(super) fn install_advice(&self) -> String {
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

    pub(super) fn launch(&self, line: &str, mirror: &Mirror) -> Launch {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut launch = mirror.shell(line).env("TS_NODE_TRANSPILE_ONLY", "true");
        launch.env.extend(["NODE_V8_COVERAGE", "NODE_TEST_CONTEXT"].map(|name| (name.to_owned(), None)));
        launch.env.insert("FALSUM_CONTRACTS".to_owned(), self.has_contracts.then(|| "1".to_owned()));
        launch
            .env("FALSUM_ORIGINAL", text(&self.setup.original))
            .env("FALSUM_MIRROR", text(mirror.seen_root()))
    }

    pub(super) fn run_builds(
        &self,
        builds: &[String],
        worker: &mut dyn Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<Option<Finished>> {
        if builds.is_empty() {
            Ok(None)
        } else {
            run_step(worker, self.launch(&builds.join(" && "), mirror), limit)
        }
    }

    /// Whether the tests that Falsum is asked for are those that the project's own command runs.
    fn can_follow_own_command(&self) -> bool {
        self.setup.skip_test.is_empty() && !self.setup.isolate && !self.has_contracts
    }

    /// Puts in the switches, runs `builds`, and asks the runners for their files.
    fn prepare_after(&self, job: &mut Preparation, builds: Vec<String>) -> Result<Prepared> {
        let runtime = job.host.install(RUNTIME_FOLDER, RUNTIME)?;
        let switch = serde_json::json!(runtime.join("switch.cjs"));
        let loader = format!(
            "(globalThis.__falsumSwitch||globalThis[\"process\"].getBuiltinModule(\"module\").createRequire({switch})({switch}).attach)()"
        );
        let probes = job.probes;
        let mut prepared = instrument(job, &runtime, |file, mutants, _, last_site| {
            falsum_mutate::javascript::switch(file.language, &file.text, mutants, &loader, probes, last_site)
        })?;
        let began = Instant::now();
        while let Some(finished) = self.run_builds(&builds, job.worker, job.mirror, None)? {
            if !withdraw(job, &mut prepared, |path| finished.output.contains(path))?
                && !withdraw(job, &mut prepared, |_| true)?
            {
                return Err(self
                    .advice(&finished.output)
                    .map_or_else(|| does_not_build(&finished), Error::CannotJudge));
            }
        }
        let build_time = began.elapsed();
        job.mirror.keep_products(job.host.snapshot());
        job.mirror.keep_changes(job.host.snapshot());
        let suites = self.suites(job, &runtime)?;
        if let Err(reason) = &suites {
            (job.observe)(Event::note(format!(
                "The whole test script runs in a new process for each mutant, because {reason}."
            )));
        }
        let is_whole_command = suites.is_err();
        let plan =
            &Arc::clone(self.plan.lock().insert(Arc::new(Plan { runtime, builds, suites: suites.ok() })));
        let start_mode =
            if job.switching && !is_whole_command { StartMode::Reused } else { StartMode::NewProcess };
        let isolation = match is_whole_command {
            true => Isolation::WholeCommand { needs_leftovers: false },
            false => start_mode.isolation(self.setup.isolate),
        };
        let is_serial =
            |step: &Step| matches!(step.role, Role::Known(Framework::Mocha | Framework::Tape, ..));
        let settling = Settling::Spliced { is_parallel: !self.tests().all(|(.., step)| is_serial(step)) };
        let capabilities = Capabilities {
            isolation,
            start_cost: StartCost::High,
            step_rate: STEP_RATE,
            settling,
            stops_between_tests: true,
        };
        Ok(Prepared {
            groups: self.groups(plan, job.mirror, start_mode),
            capabilities,
            build_time,
            ..prepared
        })
    }
}

impl Runner for NodeRunner {
    fn identity(&self) -> String {
        let installed: Vec<_> = self.packages.iter().map(Package::installed_versions).collect();
        format!("node {} {} {installed:?}", self.version, identity_of(&self.setup))
    }

    fn describe(&self, _: &Tree) -> Result<Description> {
        let reasons = self.tests().map(|(_, package, step)| self.unsupported_reason(package, step));
        let new_process_reason = reasons.collect::<Result<Vec<_>>>()?.into_iter().flatten().next();
        let mut lines: Vec<String> = self.tests().map(|(.., step)| step.words.join(" ")).collect();
        lines.dedup();
        Ok(Description {
            runner: format!("{} (Node.js {})", lines.join(", "), self.version.trim()),
            plain_reason: self.too_old(),
            new_process_reason,
        })
    }

    fn build_edits_files(&self) -> bool {
        self.plan().is_some_and(|plan| !plan.builds.is_empty())
    }

    fn advice(&self, output: &str) -> Option<String> {
        let is_unfound =
            ["Cannot find", "not found", "Failed to resolve", "Could not resolve", "MISSING DEP"]
                .iter()
                .any(|words| output.contains(words));
        (is_unfound && self.packages.iter().any(Package::lacks_dependencies)).then(|| self.install_advice())
    }

    /// The other runners load tests or a global set-up to say which files there are. A plugin may open a port.
    fn can_prepare_beside_suite(&self, host: &dyn Host) -> bool {
        let has_plugins = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"vite"))
                && std::fs::read_to_string(host.snapshot().root().join(path))
                    .is_ok_and(|text| text.contains("plugins"))
        };
        self.tests().all(|(.., step)| matches!(step.role, Role::Known(Framework::Vitest, ..)))
            && self.steps().iter().all(|(_, step)| step.role != Role::Build)
            && self.setup.build_cmd.is_none()
            && self.unbuilt_packages().is_empty()
            && !host.snapshot().files().any(has_plugins)
    }

    fn own_command(&self, mirror: &Mirror) -> Option<Box<dyn TestGroup>> {
        let plan = self.plan().filter(|plan| self.can_follow_own_command() && plan.suites.is_some())?;
        Some(self.test_script(&plan.runtime, mirror))
    }

    fn run_suite(&self, job: &mut Preparation) -> Result<Option<Finished>> {
        if self.setup.isolate {
            return Ok(None);
        }
        let mut lines = self.builds(job)?;
        job.mirror.sync(job.host.snapshot(), &Overlay::new())?;
        job.host.keep_cache(job.mirror, VITEST_CACHE, &self.identity())?;
        match self.packages[0]
            .test_script(&quoted_args(&self.setup))
            .filter(|_| self.setup.build_cmd.is_none())
        {
            Some(script) if self.has_contracts => lines = vec![script],
            Some(script) => {
                // The script does its own builds.
                let own = self.steps().iter().filter(|(_, step)| step.role == Role::Build).count();
                lines.splice(lines.len() - own.., [script]);
            }
            None => lines.push(self.test_lines()),
        }
        job.worker.test_as_written(self.launch(&lines.join(" && "), job.mirror).env("CI", "true")).map(Some)
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        (job.observe)(Event::Step("Preparing the sources".to_owned()));
        if let Some(age) = self.too_old().filter(|_| job.switching) {
            (job.observe)(Event::warning(format!("{age}, so no mutant can be switched.")));
            job.switching = false;
        }
        let stated = self.stated_builds(&mut job)?;
        let may_trust = job.may_leave_unbuilt && stated.is_empty() && self.can_follow_own_command();
        if may_trust && let Some(products) = self.products_in_doubt(&job)? {
            let observe = std::mem::replace(&mut job.observe, &|_| {});
            match self.prepare_after(&mut job, stated) {
                Ok(prepared) if !prepared.capabilities.isolation.is_whole_command() => {
                    return Ok(Prepared { unbuilt: Some(products), ..prepared });
                }
                Err(error) if !error.is_about_project() => return Err(error),
                _ => job.worker.stop_warm_processes(),
            }
            job.observe = observe;
        }
        let builds = self.builds(&mut job)?;
        self.prepare_after(&mut job, builds)
    }

    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        _: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        let Some(plan) = self.plan() else { unreachable!("a build follows the preparation") };
        Ok(match self.run_builds(&plan.builds, worker, mirror, limit)? {
            Some(finished) => Build::Failed { compile_error: None, finished },
            None => Build::Ready(self.groups(&plan, mirror, StartMode::NewProcess)),
        })
    }
}
