//! The runner for Python: pytest or unittest under a driver that forks for each run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use falsum_core::ecosystem::Setup;
use falsum_core::runner::{
    Build, BuildDepth, Capabilities, Description, Preparation, Prepared, Runner, Settling, StartCost,
    StepRate, TestGroup, TestGroups, Worker,
};
use falsum_core::{Error, Event, Result, Subject};
use falsum_sandbox::{Launch, Mirror, Tree, remove};
use parking_lot::Mutex;

use super::config::Settings;
use super::environment::Environment;
use super::{bytecode, django};
use crate::common::driver::{DrivenTests, DriverFile, StartMode};
use crate::common::instrument::{embedded, instrument, withdraw};
use crate::common::own_command::OwnCommand;
use crate::common::tools::{does_not_build, identity_of, run_build_cmd, run_step};

const RUNTIME: &[(&str, &str)] = embedded!("python/runtime": "falsum_bytecode.py", "falsum_cache.py", "falsum_clock.py", "falsum_direct.py", "falsum_driver.py", "falsum_fixtures.py", "falsum_imports.py", "falsum_options.py", "falsum_own.py", "falsum_pytest.py", "falsum_records.py", "falsum_scratch.py", "falsum_server.py", "falsum_switch.py", "falsum_unittest.py");
const COMPILE: &str = "import sys\nfor path in sys.argv[1:]:\n try: compile(open(path, 'rb').read(), path, 'exec')\n except (SyntaxError, RecursionError, MemoryError) as error: print(f'{path}: {error!r}'); sys.failed = 1\nsys.exit(getattr(sys, 'failed', 0))";
/// The folder of compiled code, in which each file has its whole path.
const BYTECODE: &str = "python";
/// A file, since the list of [`packages`] may be too long for an argument.
const PACKAGES: &str = "packages.json";
/// Half of what macOS allows a command and its environment.
const MOST_COMMAND_BYTES: f64 = 5e5;
/// Beside its text, an argument takes a pointer and a zero.
const BYTES_FOR_ARGUMENT: usize = 9;
const STEP_RATE: StepRate = StepRate { floor: 400_000, per_second: 2e7 };

pub struct PythonRunner {
    setup: Setup,
    environment: Environment,
    /// What the last preparation has found.
    driver_file: Mutex<Arc<DriverFile>>,
    driver: OnceLock<Driver>,
}

struct Driver {
    folder: PathBuf,
    bytecode: PathBuf,
    framework: Framework,
}

enum Framework {
    Pytest,
    Unittest,
    /// With the variable that leads to the settings, and its value.
    Django(&'static str, String),
}

impl Framework {
    fn command(&self) -> &'static str {
        match self {
            Self::Pytest => "python -m pytest",
            Self::Unittest => "python -m unittest",
            Self::Django(..) => "django test",
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Django(..) => "django",
        }
    }
}

impl PythonRunner {
    pub fn new(setup: Setup) -> Result<Self> {
        Ok(Self {
            environment: Environment::find(&setup.original)?,
            setup,
            driver_file: Mutex::default(),
            driver: OnceLock::new(),
        })
    }

    fn framework(&self, tree: &Tree) -> Result<Framework> {
        let (mut needs_pytest, mut needs_unittest, mut uses_django) = (false, false, false);
        for path in tree.files() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            needs_pytest |= name == "conftest.py" || name == "pytest.ini";
            if name.ends_with(".py") && path.to_string_lossy().contains("test") {
                let text = tree.text(path).unwrap_or_default();
                let is_collected = name.starts_with("test_") || name.ends_with("_test.py");
                needs_pytest |= ["import pytest", "from pytest"].iter().any(|sign| text.contains(sign))
                    || (is_collected && text.contains("\ndef test"));
                uses_django |= text.contains("from django.test");
                // pytest would pass over these.
                let is_odd = name.starts_with("test") && !name.starts_with("test_");
                needs_unittest |=
                    (is_odd && text.contains(" def test")) || text.contains("\ndef load_tests(");
            }
        }
        let settings = Settings::read(tree.root());
        let has_settings = (settings.mention("DJANGO_SETTINGS_MODULE") || settings.mention("--ds"))
            && settings.mention("pytest");
        let has_section = settings.has_pytest_section() && !tree.root().join("manage.py").exists();
        let is_for_pytest = needs_pytest || (self.environment.has_pytest && (has_settings || has_section));
        match (self.environment.has_pytest, django::settings(tree, uses_django).filter(|_| !is_for_pytest)) {
            (_, Some((variable, value))) => Ok(Framework::Django(variable, value)),
            _ if needs_unittest && !needs_pytest && !settings.mention("pytest") => Ok(Framework::Unittest),
            (true, _) => Ok(Framework::Pytest),
            _ if needs_pytest => {
                Err(Error::CannotJudge(format!("the tests need pytest. {}", self.install_advice())))
            }
            _ => Ok(Framework::Unittest),
        }
    }

    fn install_advice(&self) -> String {
        let command = self.environment.install_command(&self.setup.original);
        format!(
            "{} lacks a dependency. To install it, run in {}:\n    {command}",
            self.environment.program.display(),
            self.setup.original.display()
        )
    }

    fn python(&self, mirror: &Mirror) -> Launch {
        let bin = self.environment.program.parent().unwrap_or(Path::new("")).display();
        mirror
            .launch(&self.environment.program)
            .env("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap_or_default()))
    }

    fn compile(&self, mirror: &Mirror) -> Launch {
        self.python(mirror)
            .args(["-ISB", "-Wignore", "-c", COMPILE])
            .args(mirror.overlaid().iter().map(|path| path.to_string_lossy()))
    }

    /// Starts a script of the runtime on the project's tests.
    fn launch(&self, Driver { folder, framework, .. }: &Driver, script: &str, mirror: &Mirror) -> Launch {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut launch = self
            .python(mirror)
            .args([
                &text(&folder.join(script)),
                framework.name(),
                &text(&self.setup.original),
                &text(&folder.join(PACKAGES)),
            ])
            .args(&self.setup.args);
        // Cached code is trusted if a file has the same size and second, as two plain mutants may.
        launch = launch.env("PYTHONDONTWRITEBYTECODE", "1");
        if let Framework::Django(variable, value) = framework {
            launch = launch.env(variable, value);
        }
        launch
    }

    fn groups(&self, mirror: &Mirror, start_mode: StartMode) -> TestGroups {
        let Some(driver @ Driver { bytecode, framework, .. }) = self.driver.get() else { return Vec::new() };
        let mut launch = self.launch(driver, "falsum_driver.py", mirror);
        if start_mode != StartMode::NewProcess {
            launch = launch.env("FALSUM_BYTECODE", bytecode.to_string_lossy());
        }
        let (key, process) = (framework.name().to_owned(), framework.name().to_owned());
        vec![Box::new(DrivenTests {
            driver_file: Arc::clone(&self.driver_file.lock()),
            key,
            folder: String::new(),
            process,
            launch,
            start_mode,
        })]
    }
}

/// Compiled code is trusted if its file has the same size and second, as a file with a mutant in it may.
fn forget_bytecode(cache: &Path, mirror: &Mirror) -> std::io::Result<()> {
    let root = cache.join(mirror.seen_root().strip_prefix("/").unwrap_or(Path::new("")));
    for path in mirror.overlaid().iter().map(|path| root.join(path)) {
        let beside = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let start = format!("{}.", path.file_stem().unwrap_or_default().display());
        for entry in beside.filter(|entry| entry.file_name().to_string_lossy().starts_with(&start)) {
            // Another worker may be doing the same.
            remove(&entry.path()).or_else(|error| if entry.path().exists() { Err(error) } else { Ok(()) })?;
        }
    }
    Ok(())
}

/// The top-level names that the sources are imported by, each with its folder.
fn packages(job: &Preparation) -> BTreeSet<(String, String)> {
    let root = job.host.snapshot().root();
    let top = |path: &Path| {
        let is_top = |part: &&Path| {
            part.parent().is_none_or(|above| {
                above.as_os_str().is_empty() || !root.join(above).join("__init__.py").exists()
            })
        };
        let top = path
            .ancestors()
            .find(|part| part.parent().is_some_and(|above| above.ends_with("src")))
            .or_else(|| path.ancestors().find(is_top))?;
        Some((top.file_stem()?.to_str()?.to_owned(), top.parent()?.to_str()?.to_owned()))
    };
    job.files.iter().filter_map(|file| top(Path::new(&file.path))).collect()
}

impl Runner for PythonRunner {
    fn identity(&self) -> String {
        format!(
            "python {:?} {} {} {}",
            self.environment.program,
            self.environment.version,
            self.environment.installed,
            identity_of(&self.setup)
        )
    }

    fn describe(&self, tree: &Tree) -> Result<Description> {
        let Environment { program, version, .. } = &self.environment;
        let runner = format!("{} (Python {version}, {})", self.framework(tree)?.name(), program.display());
        Ok(Description { runner, ..Description::default() })
    }

    /// Each file is compiled by itself, so any number of mutants fit. Only the command that names the files has a limit.
    fn share_of_build(&self, in_file: &[Subject]) -> f64 {
        (in_file[0].file.path.len() + BYTES_FOR_ARGUMENT) as f64 / MOST_COMMAND_BYTES
    }

    fn build_edits_files(&self) -> bool {
        self.setup.build_cmd.is_some()
    }

    fn advice(&self, output: &str) -> Option<String> {
        let unknown = output
            .split_once("unrecognized arguments: ")
            .and_then(|(_, rest)| rest.split_whitespace().next());
        match unknown.filter(|flag| self.setup.args.iter().any(|given| given == flag)) {
            Some(flag) => Some(format!(
                "The runner does not know {flag}. Fix it, or install the plugin that it is for."
            )),
            None => ["ModuleNotFoundError", "unrecognized arguments", "Missing required plugins"]
                .iter()
                .any(|words| output.contains(words))
                .then(|| self.install_advice()),
        }
    }

    fn own_command(&self, mirror: &Mirror) -> Option<Box<dyn TestGroup>> {
        let driver = self.driver.get().filter(|_| self.setup.skip_test.is_empty() && !self.setup.isolate)?;
        let launch = self
            .launch(driver, "falsum_own.py", mirror)
            .env("FALSUM_BYTECODE", driver.bytecode.to_string_lossy());
        let result_files = usize::from(matches!(driver.framework, Framework::Pytest));
        Some(Box::new(OwnCommand {
            name: driver.framework.command().to_owned(),
            launch,
            result_files,
            before_files: None,
        }))
    }

    fn prepare(&self, mut job: Preparation) -> Result<Prepared> {
        (job.observe)(Event::Step("Preparing the sources".to_owned()));
        let folder = job.host.install("python", RUNTIME)?;
        // Compiled code is trusted if its file has the same size and second, as one with other switches may.
        let bytecode = job.mirror.cache_folder().join(BYTECODE);
        remove(&bytecode.join(job.mirror.seen_root().strip_prefix("/").unwrap_or(Path::new(""))))?;
        let loader = loader(&folder, "falsum_switch");
        let probes = job.probes;
        let mut prepared = instrument(&mut job, &folder, |file, mutants, _, last_site| {
            falsum_mutate::python::switch(&file.text, mutants, &loader, probes, last_site)
        })?;
        if let Some(refusal) = run_step(job.worker, self.compile(job.mirror), None)? {
            withdraw(&job, &mut prepared, |path| {
                refusal.output.lines().any(|line| line.starts_with(&format!("{path}: ")))
            })?;
        }
        // A build step of the user's own may make more of the source than its bytecode.
        if self.setup.build_cmd.is_none() {
            let launch = self.python(job.mirror);
            bytecode::prove(&mut job, launch, &folder, &mut prepared.placements)?;
        }
        if let Some(finished) = run_build_cmd(&self.setup, job.worker, job.mirror, None)? {
            return Err(does_not_build(&finished));
        }
        job.mirror.keep_products(job.host.snapshot());
        job.mirror.keep_changes(job.host.snapshot());
        job.host.install("python", &[(PACKAGES, &serde_json::json!(packages(&job)).to_string())])?;
        let framework = self.framework(job.host.snapshot())?;
        *self.driver_file.lock() = Arc::default();
        self.driver.get_or_init(|| Driver { folder, bytecode, framework });
        let start_mode = if job.switching { StartMode::Forked } else { StartMode::NewProcess };
        let isolation = start_mode.isolation(self.setup.isolate);
        let capabilities = Capabilities {
            isolation,
            start_cost: StartCost::High,
            step_rate: STEP_RATE,
            settling: Settling::Spliced { is_parallel: false },
            stops_between_tests: true,
        };
        Ok(Prepared { groups: self.groups(job.mirror, start_mode), capabilities, ..prepared })
    }

    fn build(
        &self,
        worker: &mut dyn Worker,
        mirror: &Mirror,
        _: BuildDepth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        self.driver.get().map_or(Ok(()), |driver| forget_bytecode(&driver.bytecode, mirror))?;
        if let Some(finished) = run_step(worker, self.compile(mirror), limit)? {
            return Ok(Build::Failed {
                compile_error: finished.output.lines().next().map(str::to_owned),
                finished,
            });
        }
        Ok(match run_build_cmd(&self.setup, worker, mirror, limit)? {
            Some(finished) => Build::Failed { compile_error: None, finished },
            None => Build::Ready(self.groups(mirror, StartMode::NewProcess)),
        })
    }
}

/// A statement that runs the switch in `folder` once in each process, under a module's name.
pub fn loader(folder: &Path, name: &str) -> String {
    let switch = serde_json::json!(folder.join("falsum_switch.py"));
    format!(
        "hasattr(__import__('builtins'), '_falsum_') or exec(__import__('pathlib').Path({switch}).read_bytes(), {{'__file__': {switch}, '__name__': '{name}'}})"
    )
}
