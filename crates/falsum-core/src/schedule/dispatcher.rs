//! The one owner of the tests' health. Workers only report to it, and it alone withdraws verdicts and queues them again.

use std::collections::HashMap;
use std::sync::Arc;

use falsum_mutate::MutantId;
use parking_lot::Mutex;
use tracing::debug;

use super::Verdicts;
use crate::suite::{Health, HealthReport, Suite, TestHealth};
use crate::{
    Event, JudgedOn, Judgement, Note, PlainReason, Result, Route, Subject, UnitContext, Verdict, Warning,
};

pub struct Dispatcher<'a> {
    context: UnitContext<'a>,
    pub(crate) verdicts: &'a Verdicts<'a>,
    /// Held while a verdict is accepted or withdrawn, so that none gets in after its test was found unreliable.
    health: Mutex<Arc<Health>>,
    /// The mutants that need a build of their own, each with the reason unless the plain path was asked for.
    plain: Mutex<HashMap<MutantId, Option<PlainReason>>>,
    /// Its one test is the project's own command. Falsum can do without that if it is flaky.
    pub(crate) is_for_reference: bool,
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(context: UnitContext<'a>, verdicts: &'a Verdicts<'a>, tests: usize) -> Self {
        let health = Health { tests: vec![TestHealth::default(); tests], revision: 0 };
        Self {
            context,
            verdicts,
            health: Mutex::new(Arc::new(health)),
            plain: Mutex::default(),
            is_for_reference: false,
        }
    }

    /// The health of the tests as it is now. Later reports do not change this copy.
    pub fn health(&self) -> Arc<Health> {
        Arc::clone(&self.health.lock())
    }

    /// Takes in what was seen of a test, and withdraws the verdicts that this puts in doubt.
    pub(crate) fn report(&self, suite: &Suite, test: usize, report: &HealthReport) -> Result<()> {
        let mut health = self.health.lock();
        let (id, name, before) = (suite.tests[test].id, &suite.tests[test].name, health.tests[test]);
        let inner = match report {
            HealthReport::Flaky { failed_tests } if suite.isolation().is_whole_command() => &failed_tests[..],
            _ => &[],
        };
        // If the runner can disregard the flaky tests inside a whole command, the rest of it still counts.
        let is_ignored = !inner.is_empty() && self.context.runner.ignore_tests(inner);
        if !is_ignored && before.with(report) == before {
            return Ok(());
        }
        debug!(test = name, ?report, "learned about a test");
        let health = Arc::make_mut(&mut health);
        if !is_ignored {
            health.tests[test] = before.with(report);
        }
        let test = inner.first().unwrap_or(name).clone();
        let (event, withdrawn) = match report {
            HealthReport::Flaky { .. } if self.is_for_reference => {
                let is_its_kill = |found: &Judgement| {
                    found.verdict.is_detected() && matches!(found.route, Route::Plain | Route::Fallback(_))
                };
                (Event::Note(Note::OwnCommandFlaky), self.verdicts.withdraw(is_its_kill)?)
            }
            HealthReport::Flaky { .. } => {
                let is_lost = suite.isolation().is_whole_command() && !is_ignored;
                let warning =
                    if is_lost { Warning::FlakyCommand { test } } else { Warning::FlakyTest { test } };
                (Event::Warning(warning), self.verdicts.withdraw(|judgement| judgement.killer == Some(id))?)
            }
            // A clash can hide a mutant as well as fake a kill.
            HealthReport::Clashes => {
                let may_have_run = |Judgement { is_static, covered_by, .. }: &Judgement| {
                    *is_static || covered_by.is_empty() || covered_by.contains(&id)
                };
                let is_in_doubt = |found: &Judgement| {
                    found.proposal().unwrap_or(found.verdict) == Verdict::Survived && may_have_run(found)
                };
                (Event::Note(Note::Clashes { test }), self.verdicts.withdraw(is_in_doubt)?)
            }
            _ => return Ok(()),
        };
        health.revision += 1;
        withdrawn.iter().for_each(|mutant| debug!(%mutant, test = name, "its verdict is withdrawn"));
        (self.context.observe)(event);
        Ok(())
    }

    /// Accepts a verdict that was reached under this `revision` of the tests' health. Otherwise the mutant stays open.
    pub(super) fn submit(&self, subject: &Subject, judgement: Judgement, revision: u32) -> Result<()> {
        let (health, mutant) = (self.health.lock(), subject.mutant.id);
        if health.revision != revision {
            debug!(%mutant, "a test proved unreliable meanwhile, so it is judged again");
            return Ok(());
        }
        debug!(%mutant, verdict = judgement.verdict.name(), reason = judgement.reason_text(), "judged");
        self.verdicts.record([(*subject, judgement)])
    }

    pub(super) fn send_to_plain_path(&self, subject: &Subject, reason: Option<PlainReason>) {
        let why = || reason.map_or(PlainReason::ONLY_PATH.to_owned(), |reason| reason.to_string());
        debug!(mutant = %subject.mutant.id, reason = %why(), "takes the plain path");
        self.plain.lock().insert(subject.mutant.id, reason);
    }

    /// For a mutant on which the whole suite has failed, against what the search proposed.
    pub(crate) fn overrule(&self, subject: &Subject) -> Result<()> {
        self.send_to_plain_path(subject, Some(PlainReason::SeenBySuite));
        self.verdicts.reopen(subject)
    }

    /// Why a mutant came to the plain path. One that was never sent there has lost the verdict that it had.
    pub(super) fn plain_reason(&self, subject: &Subject) -> Option<PlainReason> {
        self.plain.lock().get(&subject.mutant.id).copied().unwrap_or(Some(PlainReason::Withdrawn))
    }

    pub(super) fn plain_route(&self, subject: &Subject) -> Route {
        self.plain_reason(subject).map_or(Route::Plain, |reason| Route::Fallback(reason.to_string()))
    }

    /// The plain path comes last, and takes whatever is still open.
    pub(super) fn is_queued(&self, subject: &Subject, path: JudgedOn) -> bool {
        self.verdicts.is_open(subject)
            && (path == JudgedOn::Plain || !self.plain.lock().contains_key(&subject.mutant.id))
    }

    /// Repeats `round` until no subject is queued for this path. Only a withdrawn verdict calls for a second round.
    pub(super) fn drain(
        &self,
        path: JudgedOn,
        subjects: &[Subject],
        mut round: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        while let count @ 1.. = subjects.iter().filter(|subject| self.is_queued(subject, path)).count() {
            (self.context.observe)(Event::Judging { count, path });
            round()?;
        }
        Ok(())
    }
}
