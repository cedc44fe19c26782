//! Decides whether to refuse new tests, and why, from their results on the original and on a mutant.

use falsum_core::Subject;
use falsum_core::ecosystem::FailureKind;
use falsum_core::runner::{Outcome, Run};
use falsum_mutate::{Certainty, Operator};
use falsum_sandbox::last_lines;

use super::change::ChangeSummary;
use super::failure::Code;
use super::runs::{OnMutant, TestRuns};
use super::{Fault, Refusal, Request};
use crate::assertions::has_check;

const SHOWN_LINES: usize = 15;

pub struct Checker<'a> {
    pub code: Code<'a>,
    pub summary: &'a ChangeSummary,
    pub request: &'a Request,
}

fn output_of(run: &Run) -> String {
    let cause =
        if let Outcome::Broken(cause) | Outcome::DoesNotCompile(cause) = &run.outcome { cause } else { "" };
    last_lines(format!("{}\n{cause}", run.finished.output).trim(), SHOWN_LINES)
}

impl Checker<'_> {
    pub fn of_original(&self, tried: &TestRuns) -> Option<Refusal> {
        let is_unchanged = self.summary.tests.is_empty() && self.request.tests.is_empty();
        let (fault, text) = match tried.failures.first() {
            None if tried.tests.is_empty() && !self.request.tests.is_empty() => {
                (Fault::NoNewTest, format!("No test is named {}.", self.request.tests.join(" or ")))
            }
            None if is_unchanged => (
                Fault::NoNewTest,
                "The change adds no test. If it is committed already, give the commit before it with --base, or name it with --test.".to_owned(),
            ),
            None if tried.tests.is_empty() => (
                Fault::NoNewTest,
                format!("The runner finds no test in what has changed in {}. Check that it is not skipped, or name it with --test.", self.summary.tests[0].path),
            ),
            None => (
                Fault::BreaksOtherTests,
                format!(
                    "The test passes alone, but the suite fails with it and passes without it. Make it leave nothing behind.\n{}",
                    output_of(tried.broken_neighbours.as_ref()?)
                ),
            ),
            Some(run) if tried.passes > 0 => (
                Fault::Flaky,
                format!(
                    "The test is flaky: with no mutant it has both passed and failed within {} runs.\n{}",
                    tried.passes + tried.failures.len(),
                    output_of(run)
                ),
            ),
            Some(run) => (
                Fault::FailsOnOriginal,
                format!(
                    "The test fails on the code as it is. If it follows a requirement, report a suspected bug, and do not bend the test.\n{}",
                    output_of(run)
                ),
            ),
        };
        Some(Refusal { fault, text })
    }

    /// The test that fails by an assertion each time, and that assertion.
    pub fn of_mutant(
        &self,
        subject: &Subject,
        on_mutant: &OnMutant,
        tried: &TestRuns,
    ) -> Result<(String, Option<String>), Refusal> {
        let refuse = |fault, text: &str| Err(Refusal { fault, text: text.to_owned() });
        // A test that was named may be older than the change.
        let is_idle = self.request.tests.is_empty() && !has_check(&subject.file.path, &self.summary.new_code);
        let failures = match on_mutant {
            OnMutant::Failures(failures) => failures,
            OnMutant::NoFailure(Outcome::Passed) => {
                return match subject.mutant.equivalence_reason(Certainty::Declared) {
                    Some(proof) => refuse(
                        Fault::Unkillable,
                        &format!("No test can fail on this mutant, which is equivalent: {proof}."),
                    ),
                    None if is_idle => {
                        refuse(Fault::AssertsNothing, "The test asserts nothing, and passes on the mutant.")
                    }
                    None => refuse(
                        Fault::PassesOnMutant,
                        &format!(
                            "The test passes on the mutant. To catch it, {}.",
                            subject.mutant.operator.advice()
                        ),
                    ),
                };
            }
            OnMutant::NoFailure(Outcome::DoesNotCompile(cause)) => {
                return refuse(Fault::Unkillable, &format!("The mutant does not compile: {cause}"));
            }
            OnMutant::NoFailure(Outcome::Equivalent(proof)) => {
                return refuse(Fault::Unkillable, &format!("The mutant is equivalent: {proof}."));
            }
            OnMutant::NoFailure(Outcome::Overran(overrun)) => {
                return refuse(
                    Fault::NotAnAssertion,
                    &format!("No assertion fails on the mutant: {overrun}."),
                );
            }
            OnMutant::NoFailure(other) => {
                return refuse(
                    Fault::NotAnAssertion,
                    &format!("The test could not be run on the mutant: {other:?}"),
                );
            }
        };
        let failure =
            |run: &Run| match self.code.failure(&run.finished.output, subject.file, &self.summary.new_code) {
                // A script of the user's own may fail without a word.
                FailureKind::Crash
                    if tried.is_whole_command && run.finished.output.trim().is_empty() && !is_idle =>
                {
                    FailureKind::Assertion(None)
                }
                found => found,
            };
        let steady: Vec<_> = failures
            .iter()
            .filter(|(_, runs)| runs.iter().all(|run| run.outcome == Outcome::Failed))
            .collect();
        for (test, runs) in &steady {
            if let FailureKind::Assertion(line) = failure(&runs[0]) {
                return Ok((test.name.clone(), line));
            }
        }
        let Some((test, runs)) = steady.first() else {
            return refuse(
                Fault::Flaky,
                "The test does not fail on the mutant every time that it runs alone.",
            );
        };
        let advice = match subject.mutant.operator {
            Operator::StatementError => {
                " This mutant can only crash a test, so verify another one of the same code."
            }
            _ => "",
        };
        let (fault, lead) = if is_idle {
            (Fault::AssertsNothing, "The test asserts nothing. ")
        } else {
            (Fault::NotAnAssertion, "")
        };
        let text = format!(
            "{lead}On the mutant `{}` fails by a crash, and not by an assertion.{advice}\n{}",
            test.name,
            output_of(&runs[0])
        );
        refuse(fault, &text)
    }
}
