//! Tests that fail with no mutant. They end the run, unless it is only the switches that make them fail.

use std::collections::HashSet;

use super::BrokenTests;
use crate::runner::{Outcome, Run, Worker};
use crate::schedule::SplicedBuild;
use crate::suite::{Batch, HealthReport};
use crate::{Error, PreparedRun, Result, excerpt, quote};

/// A batch that fails every time.
pub(super) struct Failure {
    pub batch: Batch,
    /// Those of its tests that are to blame.
    pub tests: Vec<usize>,
    pub run: Run,
}

impl PreparedRun<'_> {
    /// Gives the tests that only the switches have broken. They judge no switched mutant.
    pub(super) fn check_failures(
        &self,
        worker: &mut dyn Worker,
        failures: Vec<Failure>,
    ) -> Result<Vec<BrokenTests>> {
        if failures.is_empty() {
            return Ok(Vec::new());
        } else if self.prepared.overlay == self.prepared.base {
            return Err(self.error_for(&failures));
        }
        let mut as_written = SplicedBuild::new(&self.prepared, &self.suite, self.context.dirs.open(1)?);
        let (mut broken, mut real) = (Vec::new(), Vec::new());
        for failure in failures {
            let has_users_limit =
                self.context.options.timeout.is_some() && matches!(failure.run.outcome, Outcome::Overran(_));
            let run = if has_users_limit {
                failure.run
            } else {
                as_written.run_original(worker, &failure.batch)?
            };
            if !run.passed() {
                real.push(Failure { run, ..failure });
                continue;
            }
            failure
                .tests
                .iter()
                .try_for_each(|test| self.dispatcher.report(&self.suite, *test, &HealthReport::NeedsPlain))?;
            let names = self.suite.names(&failure.batch).into_iter().map(str::to_owned).collect();
            let blamed = self.suite.tests[failure.tests[0]].name.clone();
            broken.push(BrokenTests {
                group: self.suite.groups[failure.batch.group].key.clone(),
                names,
                blamed,
            });
        }
        if real.is_empty() { Ok(broken) } else { Err(self.error_for(&real)) }
    }

    pub(super) fn error_for(&self, failures: &[Failure]) -> Error {
        let (Run { outcome, finished, .. }, suite) = (&failures[0].run, &self.suite);
        let problem = match outcome {
            Outcome::Broken(cause) => &format!("the tests cannot judge anything: {cause}"),
            Outcome::DoesNotCompile(_) => "the project does not build before any mutation",
            Outcome::Overran(_) => "the tests take longer than --timeout before any mutation",
            _ => "the tests fail before any mutation",
        };
        let (is_command, mut seen) = (suite.isolation().is_whole_command(), HashSet::new());
        let names = failures.iter().flat_map(|failure| match is_command {
            true => failure.run.failed_tests.iter().collect::<Vec<_>>(),
            false => failure.tests.iter().map(|test| &suite.tests[*test].name).collect(),
        });
        let flags: String = names
            .filter(|name| seen.insert(*name))
            .map(|name| format!(" --skip-test {}", quote(name)))
            .collect();
        let can_skip = matches!(outcome, Outcome::Failed | Outcome::Overran(_))
            && (is_command || suite.tests.len() > 1)
            && !flags.is_empty();
        let usual = [
            can_skip.then(|| format!("Fix the tests, or leave them out with{flags}")),
            (*outcome == Outcome::Failed && !is_command)
                .then(|| "If they pass under your own command, give it with --test-cmd.".to_owned()),
        ];
        let advice = match self.context.runner.advice(&finished.output) {
            Some(advice) => vec![advice],
            None => usual.into_iter().flatten().collect(),
        };
        Error::TestsFail { problem: problem.to_owned(), output: excerpt(&finished.output), advice }
    }
}
