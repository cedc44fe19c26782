//! Starting each known test runner under its driver, and the groups of tests that this gives.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use falsum_core::runner::{Outcome, Preparation, Runner, TestGroups};
use falsum_core::{Error, Result, excerpt, quote};
use falsum_sandbox::{Launch, Mirror};

use super::package::{Package, without_interactive_flags};
use super::runner::{NodeRunner, Plan, Suites};
use super::script::{Role, Step};
use super::words::Framework;
use crate::common::driver::{DrivenTests, StartMode, discover};
use crate::common::tools::quoted_args;
use crate::common::whole_command;

/// Each run leaves all the modules that it loaded as garbage, which a larger nursery need never copy.
const YOUNG_HEAP: &str = "--min-semi-space-size=64";

impl NodeRunner {
    /// Why a step cannot run under a driver, if it cannot.
    pub(super) fn unsupported_reason(&self, package: &Package, step: &Step) -> Result<Option<String>> {
        let lacking =
            |name: &str| Error::CannotJudge(format!("{name} is not installed. {}", self.install_advice()));
        let Role::Known(framework, flags, args) = &step.role else {
            if let Some(name) =
                step.words.first().filter(|name| package.lacks(name) && which::which(name).is_err())
            {
                return Err(lacking(name));
            }
            return Ok(Some(format!("Falsum does not know the runner in `{}`", step.words.join(" "))));
        };
        let known = match framework {
            Framework::Vitest => 3..=5,
            Framework::Jest => 29..=30,
            Framework::Mocha => 9..=12,
            Framework::Tape if args.iter().any(|word| word.starts_with('-')) => {
                return Ok(Some("tape is given flags".to_owned()));
            }
            Framework::Tape => 4..=5,
            Framework::Ava => 3..=8,
            Framework::NodeTest => {
                return Ok(flags
                    .iter()
                    .any(|flag| flag == "--test-only")
                    .then(|| "the tests run with --test-only".to_owned()));
            }
        };
        let name = framework.name();
        let installed = package.installed(name).ok_or_else(|| lacking(name))?;
        Ok((!known.contains(&installed.version.0))
            .then(|| format!("Falsum does not know {name} {}", installed.version.0)))
    }

    fn driver(&self, index: usize, runtime: &Path, mirror: &Mirror) -> Launch {
        let (package, step) = (&self.packages[self.steps()[index].0], &self.steps()[index].1);
        let Role::Known(framework, flags, args) = &step.role else {
            unreachable!("only known runners have drivers")
        };
        let home = package.installed(framework.name()).map(|installed| installed.folder).unwrap_or_default();
        let path = |folder: &Path, name: &str| quote(&folder.join(name).to_string_lossy());
        let (program, own) = match framework {
            Framework::Vitest => (path(runtime, "vitest-host.mjs"), String::new()),
            Framework::Tape => (path(runtime, "tape.cjs"), String::new()),
            Framework::Ava => (path(runtime, "ava-host.cjs"), String::new()),
            Framework::Jest => (
                path(&home, "bin/jest.js"),
                format!(
                    "--runner={} --ci --coverage=false --silent --forceExit --no-watchman --cacheDirectory={}",
                    path(runtime, "jest-runner.cjs"),
                    path(&mirror.cache_folder(), "jest")
                ),
            ),
            Framework::Mocha => (
                path(&home, "bin/mocha.js"),
                format!("--require={} --parallel=false --watch=false", path(runtime, "mocha.cjs")),
            ),
            Framework::NodeTest => (
                format!(
                    "--test-reporter={} {}",
                    path(runtime, "node-test-reporter.cjs"),
                    path(runtime, "node-test.cjs")
                ),
                String::new(),
            ),
        };
        let words = [
            &step.variables[..],
            &[format!("node {YOUNG_HEAP}")],
            flags,
            &[program, own],
            &without_interactive_flags(*framework, args),
        ]
        .concat();
        self.launch(&package.within(&(words.join(" ") + &quoted_args(&self.setup))), mirror)
            .env("FALSUM_RUNNER", home.to_string_lossy())
    }

    /// Asks each driver for its test files. Gives the reason if the scripts must run as a whole.
    pub(super) fn suites(
        &self,
        job: &mut Preparation,
        runtime: &Path,
    ) -> Result<std::result::Result<Suites, String>> {
        let mut suites = Vec::new();
        for (index, package, step) in self.tests() {
            if let Some(reason) = self.unsupported_reason(package, step)? {
                return Ok(Err(reason));
            }
            let process = job.switching.then(|| format!("{index} "));
            let (run, answer) =
                discover(job.worker, process.as_deref(), &self.driver(index, runtime, job.mirror))?;
            let output = excerpt(&run.finished.output);
            match (answer.broken, run.outcome) {
                (Some(reason), _) => return Ok(Err(reason)),
                (None, Outcome::Passed) => {
                    suites.push((index, answer.files.into_iter().map(Arc::new).collect()))
                }
                _ if ["No tests found", "No test files found"].iter().any(|words| output.contains(words)) => {
                }
                _ => {
                    return Err(Error::CannotJudge(
                        format!(
                            "`{}` does not start:\n\n{output}\n\n{}",
                            step.words.join(" "),
                            self.advice(&output).unwrap_or_default()
                        )
                        .trim_end()
                        .to_owned(),
                    ));
                }
            }
        }
        Ok(Ok(suites))
    }

    /// The steps that test, as one line for the shell.
    pub(super) fn test_lines(&self) -> String {
        let with_args = |step: &Step| Step {
            words: [&step.words[..], &[quoted_args(&self.setup)]].concat(),
            ..step.clone()
        };
        self.tests().map(|(_, package, step)| package.line(&with_args(step))).collect::<Vec<_>>().join(" && ")
    }

    pub(super) fn groups(&self, plan: &Plan, mirror: &Mirror, start_mode: StartMode) -> TestGroups {
        let Some(suites) = &plan.suites else {
            let mut line = self.test_lines();
            if let Some(before) =
                self.packages.iter().find_map(|package| package.without_jest_type_check(&plan.runtime))
            {
                line = format!("{before} sh -c {}", quote(&line));
            }
            // Without this variable, some runners that Falsum does not know would watch for changes.
            return whole_command("npm test", self.launch(&line, mirror).env("CI", "true"));
        };
        let (mut groups, mut keys) = (TestGroups::new(), HashSet::new());
        for (index, driver_files) in suites {
            let (launch, folder) =
                (self.driver(*index, &plan.runtime, mirror), &self.packages[self.steps()[*index].0].prefix);
            for driver_file in driver_files {
                let name = match &self.steps()[*index].1.role {
                    Role::Known(framework, ..) if driver_file.file.is_empty() => framework.name(),
                    _ => &driver_file.file,
                };
                let mut key = format!("{folder}{name}");
                if !keys.insert(key.clone()) {
                    key = format!(
                        "{key} ({})",
                        if driver_file.project.is_empty() {
                            (index + 1).to_string()
                        } else {
                            driver_file.project.clone()
                        }
                    );
                }
                let process = format!("{index} {}", driver_file.environment);
                groups.push(Box::new(DrivenTests {
                    driver_file: Arc::clone(driver_file),
                    key,
                    folder: folder.clone(),
                    process,
                    launch: launch.clone(),
                    start_mode,
                }));
            }
        }
        groups
    }
}
