//! From what new tests did on the original and on a mutant to the reason to refuse them, if there is one.

use falsum_mutate::{Ground, Operator};
use falsum_sandbox::last_lines;

use super::change::Survey;
use super::failure::{Code, Failure};
use super::{Fault, Refusal, Request};
use crate::assertions::has_check;
use crate::inventory::Subject;
use crate::judge::{Hearing, Reaction};
use crate::runner::{Outcome, Run};

const SHOWN_LINES: usize = 15;

pub struct Examiner<'a> {
    pub code: Code<'a>,
    pub survey: &'a Survey,
    pub request: &'a Request,
}

fn output_of(run: &Run) -> String {
    let cause =
        if let Outcome::Broken(cause) | Outcome::DoesNotCompile(cause) = &run.outcome { cause } else { "" };
    last_lines(format!("{}\n{cause}", run.finished.output).trim(), SHOWN_LINES)
}

impl Examiner<'_> {
    pub fn of_original(&self, hearing: &Hearing) -> Option<Refusal> {
        let is_unchanged = self.survey.tests.is_empty() && self.request.tests.is_empty();
        let (fault, text) = match hearing.failures.first() {
            None if hearing.tests.is_empty() && !self.request.tests.is_empty() => {
                (Fault::NoNewTest, format!("No test is named {}.", self.request.tests.join(" or ")))
            }
            None if is_unchanged => (
                Fault::NoNewTest,
                "The change adds no test. If it is committed already, give the commit before it with --base, or name it with --test.".to_owned(),
            ),
            None if hearing.tests.is_empty() => (
                Fault::NoNewTest,
                format!("The runner finds no test in what has changed in {}. Check that it is not skipped, or name it with --test.", self.survey.tests[0].path),
            ),
            None => (
                Fault::BreaksOtherTests,
                format!(
                    "The test passes alone, but the suite fails with it and passes without it. Make it leave nothing behind.\n{}",
                    output_of(hearing.in_company.as_ref()?)
                ),
            ),
            Some(run) if hearing.passes > 0 => (
                Fault::Flaky,
                format!(
                    "The test is flaky: with no mutant it has both passed and failed within {} runs.\n{}",
                    hearing.passes + hearing.failures.len(),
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
        reaction: &Reaction,
        hearing: &Hearing,
    ) -> Result<(String, Option<String>), Refusal> {
        let refuse = |fault, text: &str| Err(Refusal { fault, text: text.to_owned() });
        // A test that was named may be older than the change.
        let is_idle = self.request.tests.is_empty() && !has_check(&subject.file.path, &self.survey.new_code);
        let failures = match reaction {
            Reaction::Failures(failures) => failures,
            Reaction::None(Outcome::Passed) => {
                return match subject.mutant.proof(Ground::Declared) {
                    Some(proof) => refuse(
                        Fault::Unkillable,
                        &format!("No test can fail on this mutant, which is {proof}."),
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
            Reaction::None(Outcome::DoesNotCompile(cause)) => {
                return refuse(Fault::Unkillable, &format!("The mutant does not compile: {cause}"));
            }
            Reaction::None(Outcome::Equivalent(proof)) => {
                return refuse(Fault::Unkillable, &format!("The mutant is equivalent: {proof}."));
            }
            Reaction::None(Outcome::Overran(overrun)) => {
                return refuse(
                    Fault::NotAnAssertion,
                    &format!("No assertion fails on the mutant: {}.", overrun.reason()),
                );
            }
            Reaction::None(other) => {
                return refuse(
                    Fault::NotAnAssertion,
                    &format!("The test could not be run on the mutant: {other:?}"),
                );
            }
        };
        let failure =
            |run: &Run| match self.code.failure(&run.finished.output, subject.file, &self.survey.new_code) {
                // A script of the user's own may fail without a word.
                Failure::Crash if hearing.is_opaque && run.finished.output.trim().is_empty() && !is_idle => {
                    Failure::Assertion(None)
                }
                found => found,
            };
        let steady: Vec<_> = failures
            .iter()
            .filter(|(_, runs)| runs.iter().all(|run| run.outcome == Outcome::Failed))
            .collect();
        for (test, runs) in &steady {
            if let Failure::Assertion(line) = failure(&runs[0]) {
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
