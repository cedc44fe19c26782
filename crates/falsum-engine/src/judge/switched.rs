//! The switched path: only the tests that reach a mutant, the likeliest killer first.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use falsum_mutate::MutantId;
use falsum_mutate::Site;
use falsum_sandbox::Mirror;

use super::Session;
use super::carry::Carrier;
use super::order::{covering, is_left_to_flaky_tests, is_reached, plan};
use super::suite::{Batch, Suite, Test};
use super::trial::{Finding, ONLY_FLAKY, Stage, Trial};
use crate::inventory::Subject;
use crate::page::SwitchOn;
use crate::runner::{Conditions, Outcome, Overrun, Run};
use crate::verdict::TestId;
use crate::worker::{Pool, Worker};
use crate::{Event, Judgement, Result, Route, Verdict};

/// Neighbours are judged in order by one worker, so what each learns from the last is the same in every run.
const NEIGHBOURS: usize = 24;

pub struct Wired<'a> {
    pub subject: Subject<'a>,
    pub on: SwitchOn,
    pub probe: Site,
}

impl Wired<'_> {
    fn is_neighbour(&self, other: &Self) -> bool {
        self.subject.file.path == other.subject.file.path
            && self.subject.mutant.item == other.subject.mutant.item
    }

    /// Whether its code runs as it is loaded.
    pub fn is_static(&self, suite: &Suite) -> bool {
        suite.stale.contains(&self.probe) || suite.stale.contains(&self.on.site)
    }

    pub(super) fn judge(
        &self,
        session: &Session,
        worker: &mut Worker,
        stage: &mut impl Stage,
        likely: &[TestId],
    ) -> Result<Finding> {
        let plan = plan(&session.suite, self.probe, likely, session.rules.thorough);
        if plan.is_empty() {
            return Ok(Finding::Judged(Judgement { verdict: Verdict::Uncovered, ..Judgement::default() }));
        }
        worker.page.forget_reach()?;
        Ok(match (Trial { session, worker, stage, fresh: self.is_static(&session.suite) }).judge(&plan)? {
            Finding::Judged(judgement)
                if judgement.verdict == Verdict::Survived
                    && is_left_to_flaky_tests(&session.suite, self.probe) =>
            {
                Finding::Judged(Judgement {
                    duration: judgement.duration,
                    ..Judgement::new(Verdict::Flaky, ONLY_FLAKY)
                })
            }
            finding => finding,
        })
    }
}

pub fn chunks<'a, 'b>(wired: &'a [Wired<'b>]) -> impl Iterator<Item = &'a [Wired<'b>]> {
    wired.chunk_by(Wired::is_neighbour).flat_map(|item| item.chunks(NEIGHBOURS))
}

/// A mutant for the plain path, and why.
pub type Fallback<'a> = (Subject<'a>, Option<&'static str>);

/// Gives the mutants that turned out to need a build of their own.
pub fn judge<'a>(
    session: &Session,
    pool: &mut Pool,
    mirror: &Mirror,
    wired: &[Wired<'a>],
    carrier: &Carrier,
) -> Result<Vec<Fallback<'a>>> {
    let chunks: Vec<&[Wired]> = chunks(wired).collect();
    let last_killers = session.court.state.store.last_killers()?;
    let mut fallbacks: Vec<Fallback> = Vec::new();
    // Another round is needed only if a test was found unreliable and its verdicts were withdrawn.
    loop {
        let count = wired.iter().filter(|mutant| session.ledger.is_open(&mutant.subject)).count();
        if count <= fallbacks.len() {
            return Ok(fallbacks);
        }
        (session.court.observe)(Event::Judging { count, how: "on the switched path" });
        settle_unreached(session, wired)?;
        let found = pool.map(&chunks, |worker, chunk| {
            judge_neighbours(session, worker, mirror, chunk, &last_killers, carrier)
        })?;
        fallbacks = found.into_iter().flatten().collect();
    }
}

fn settle_unreached(session: &Session, wired: &[Wired]) -> Result<()> {
    let Session { suite, ledger, .. } = session;
    let files = wired.chunk_by(|a, b| a.subject.file.path == b.subject.file.path);
    let sure = files.filter(|in_file| objection(session, &in_file[0].subject.file.path).is_none()).flatten();
    let unreached = sure.filter(|mutant| !is_reached(suite, mutant.probe) && ledger.is_open(&mutant.subject));
    let uncovered = Judgement { verdict: Verdict::Uncovered, route: Route::Switched, ..Judgement::default() };
    ledger.record_all(unreached.map(|mutant| {
        (mutant.subject, Judgement { is_static: mutant.is_static(suite), ..uncovered.clone() })
    }))
}

fn judge_neighbours<'a>(
    session: &Session,
    worker: &mut Worker,
    mirror: &Mirror,
    chunk: &[Wired<'a>],
    last_killers: &HashMap<MutantId, TestId>,
    carrier: &Carrier,
) -> Result<Vec<Fallback<'a>>> {
    let (suite, ledger) = (&session.suite, session.ledger);
    let (mut killers, mut fallbacks): (Vec<TestId>, _) = (Vec::new(), Vec::new());
    for mutant @ Wired { subject, on, probe } in chunk {
        if ledger.is_open(subject) {
            let likely: Vec<TestId> = last_killers
                .get(&subject.mutant.id)
                .into_iter()
                .chain(killers.iter().rev())
                .copied()
                .collect();
            let reach = Judgement {
                covered_by: covering(suite, *probe),
                is_static: mutant.is_static(suite),
                ..Judgement::default()
            };
            let earlier =
                is_reached(suite, *probe).then(|| carrier.carry(subject, *probe, &reach)).transpose()?;
            let finding = if let Some(earlier) = earlier.flatten() {
                Finding::Judged(earlier)
            } else {
                let mut finding =
                    mutant.judge(session, worker, &mut Switch { session, mirror, on: *on }, &likely)?;
                if let Finding::Judged(judgement) = &mut finding
                    && judgement.verdict != Verdict::Uncovered
                {
                    judgement.footing =
                        carrier.footing(subject, judgement, &worker.page.reach()?).map(Box::new);
                }
                finding
            };
            match heeding_objections(session, subject, finding) {
                Finding::Judged(judgement) => {
                    ledger.record(
                        subject,
                        Judgement {
                            route: Route::Switched,
                            covered_by: reach.covered_by,
                            is_static: reach.is_static,
                            ..judgement
                        },
                    )?;
                }
                Finding::NeedsPlain(reason) => fallbacks.push((*subject, Some(reason))),
            }
        }
        killers.extend(ledger.killer(subject));
    }
    Ok(fallbacks)
}

/// Sends a mutant on to the plain path if it is not detected and the switched one cannot be sure of that.
pub fn heeding_objections(session: &Session, subject: &Subject, finding: Finding) -> Finding {
    match &finding {
        Finding::Judged(judgement) if !judgement.verdict.is_detected() => {
            objection(session, &subject.file.path).map_or(finding, Finding::NeedsPlain)
        }
        _ => finding,
    }
}

/// Why the switched path cannot be sure that no test detects a mutant in this file, if it cannot.
fn objection(Session { suite, prepared, .. }: &Session, path: &str) -> Option<&'static str> {
    let sees = |test: &&Test| prepared.groups[test.group].sees(path);
    // Such a runner reads reach from a tool's output, and would not know if that were left out.
    let is_silent = suite.habits.keeps_apart
        && suite.tests.iter().any(|test| sees(&test))
        && suite.reach.iter().all(Vec::is_empty);
    match suite.tests.iter().filter(|test| test.needs_plain.load(Relaxed)).find(sees) {
        Some(test) => prepared.groups[test.group].objection().or(Some("a test fails on switched code")),
        None => is_silent.then_some("no test has told what it reaches"),
    }
}

/// The one switched build, with one mutant to turn on and off.
pub struct Switch<'a> {
    pub session: &'a Session<'a>,
    pub mirror: &'a Mirror,
    pub on: SwitchOn,
}

impl Stage for Switch<'_> {
    const SWITCHED: bool = true;

    fn ready(&mut self, _: &mut Worker, _: &Batch, _: bool) -> Result<Option<Run>> {
        Ok(None)
    }

    fn run(
        &mut self,
        worker: &mut Worker,
        batch: &Batch,
        mutated: bool,
        conditions: Conditions,
        step_limit: Option<u64>,
    ) -> Result<Run> {
        worker.page.arm(if mutated { self.on } else { SwitchOn::NOTHING }, step_limit)?;
        let (group, names) = (&self.session.prepared.groups[batch.group], self.session.suite.names(batch));
        let mut run = worker.with_mutant(mutated, |worker| group.run(worker, &names, conditions))?;
        if worker.page.steps()?.1 {
            run.outcome = Outcome::Overran(Overrun::Steps);
        }
        Ok(run)
    }

    fn restore(&mut self) -> Result<()> {
        if !self.mirror.undoes_writes() {
            self.mirror.sync(&self.session.court.state.snapshot, &self.session.prepared.overlay)?;
        }
        Ok(())
    }
}
