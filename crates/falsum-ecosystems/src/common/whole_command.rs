//! A shell line as a suite's only test, and what its output shows beyond its exit status.

use std::path::PathBuf;
use std::sync::Arc;

use falsum_core::Result;
use falsum_core::runner::{Conditions, Outcome, Run, TestGroup, TestGroups, Worker};
use falsum_sandbox::{Launch, Role};

use super::shell_runner::{CommandSupport, NoSupport};
use super::tools::without_colours;
use crate::REGISTRY;

pub struct WholeCommand {
    pub name: String,
    pub support: Arc<dyn CommandSupport>,
    /// It starts `sh -c`.
    pub launch: Launch,
    /// As in [`Commands`](super::shell_runner::Commands).
    pub failure_signs: &'static [&'static str],
    /// The file with the mutant, if the command may be the first to compile it.
    pub mutated: Option<PathBuf>,
    /// The role of its runs with no mutant.
    pub role: Role,
}

/// For a command that only tests.
pub fn whole_command(name: &str, launch: Launch) -> TestGroups {
    let (name, support) = (name.to_owned(), Arc::new(NoSupport));
    vec![Box::new(WholeCommand {
        name,
        support,
        launch,
        failure_signs: &[],
        mutated: None,
        role: Role::Suite,
    })]
}

impl TestGroup for WholeCommand {
    fn key(&self) -> &str {
        &self.name
    }

    fn file(&self) -> &str {
        ""
    }

    fn list(&self, _: &mut dyn Worker) -> Result<Vec<String>> {
        Ok(vec![self.name.clone()])
    }

    fn run(&self, worker: &mut dyn Worker, _: &[&str], conditions: Conditions) -> Result<Run> {
        let mut launch = Launch { limits: conditions.limits, ..self.launch.clone() };
        launch.args[1] = self.support.without_ignored_tests(&launch.args[1]);
        let finished = worker.test_whole(launch, self.role)?;
        let is_cut = (finished.output.len() as u64) < finished.output_bytes;
        let mut run = Run::of(without_colours(finished));
        let output = &run.finished.output;
        let signs = REGISTRY.read_output(output, self.mutated.as_deref());
        run.outcome = match (run.outcome, self.support.failed_tests(output)) {
            (Outcome::Passed, _) if signs.ran_no_test => Outcome::Broken("no test ran".to_owned()),
            (Outcome::Failed, None) if is_cut => {
                Outcome::Broken("the output is too long to tell which tests failed".to_owned())
            }
            (Outcome::Failed, None) => Outcome::Passed,
            (Outcome::Failed, Some(failed_tests)) => {
                run.failed_tests = failed_tests;
                // The command builds as well, and a mutant that does not compile is no kill.
                let compile_error =
                    signs.compile_error.filter(|_| run.failed_tests.is_empty() && !signs.has_failed_test);
                let is_explained = self.failure_signs.is_empty()
                    || self.failure_signs.iter().any(|sign| output.contains(sign));
                let failed_step = signs
                    .failed_step
                    .or((!is_explained).then(|| "the command fails before the tests".to_owned()));
                let other = compile_error.map(Outcome::DoesNotCompile).or(failed_step.map(Outcome::Broken));
                other.unwrap_or(Outcome::Failed)
            }
            (other, _) => other,
        };
        Ok(run)
    }
}
