//! Saying why a suite fails with no mutant, unless it is only the switches that it objects to.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use super::Session;
use super::baseline::Failure;
use super::plain::Workshop;
use crate::runner::{Fate, Outcome, excerpt, quote};
use crate::worker::Worker;
use crate::{Error, Event, Result};

/// Ends the campaign over tests that fail, unless it is only the switches that they object to.
pub fn explain(session: &Session, worker: &mut Worker, mut failures: Vec<Failure>) -> Result<()> {
    let suite = &session.suite;
    let is_altered = session.prepared.overlay != session.prepared.base;
    if is_altered && !failures.is_empty() {
        let mut workshop = Workshop::new(session, session.court.state.mirror(1)?);
        for failure in
            failures.iter_mut().filter(|failure| !matches!(failure.run.outcome, Outcome::Overran(_)))
        {
            failure.run = workshop.run_unmutated(worker, &failure.batch)?;
        }
        for failure in failures.extract_if(.., |failure| failure.run.outcome == Outcome::Passed) {
            for test in failure.failing.iter().map(|test| &suite.tests[*test]) {
                test.needs_plain.store(true, Relaxed);
                if session.prepared.fates.iter().any(|fate| matches!(fate, Fate::Switched { .. })) {
                    (session.court.observe)(Event::Warning(format!(
                        "`{0}` fails on switched code, so every mutant that the other tests miss needs a build of its own. \
                         To save that time, add --skip-test {1}",
                        test.name,
                        quote(&test.name)
                    )));
                }
            }
        }
    }
    let Some(first) = failures.first() else { return Ok(()) };
    let mut seen = HashSet::new();
    let names = failures.iter().flat_map(|failure| match suite.habits.opaque {
        true => failure.run.culprits.iter().collect::<Vec<_>>(),
        false => failure.failing.iter().map(|test| &suite.tests[*test].name).collect(),
    });
    let flags: String =
        names.filter(|name| seen.insert(*name)).map(|name| format!(" --skip-test {}", quote(name))).collect();
    let (problem, output) = match &first.run.outcome {
        Outcome::Broken(cause) => {
            (format!("the tests cannot judge anything: {cause}"), &first.run.finished.output)
        }
        Outcome::DoesNotCompile(_) => {
            ("the project does not build before any mutation".to_owned(), &first.run.finished.output)
        }
        Outcome::Overran(_) => (
            "the tests take longer than --timeout before any mutation".to_owned(),
            &first.run.finished.output,
        ),
        _ => ("the tests fail before any mutation".to_owned(), &first.run.finished.output),
    };
    let has_others = suite.habits.opaque || suite.tests.len() > 1;
    let mut advice = match first.run.outcome {
        Outcome::Failed | Outcome::Overran(_) if has_others && !flags.is_empty() => {
            format!("\n\nMend the tests, or leave them out with{flags}")
        }
        _ => String::new(),
    };
    if first.run.outcome == Outcome::Failed && !suite.habits.opaque {
        advice += "\n\nIf they pass under your own command, give it with --test-cmd.";
    }
    let advice = session.runner.advice(output).map_or(advice, |install| format!("\n\n{install}"));
    Err(Error::CannotJudge(format!("{problem}:\n\n{}{advice}", excerpt(output))))
}
