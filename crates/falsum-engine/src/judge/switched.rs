//! The switched path: only the tests that reach a mutant, the likeliest killer first.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use falsum_mutate::MutantId;
use falsum_mutate::Site;
use falsum_sandbox::Mirror;

use super::Session;
use super::carry::Carrier;
use super::suite::{Batch, Suite, Test};
use super::trial::{Finding, Stage, Trial};
use crate::inventory::Subject;
use crate::page::SwitchOn;
use crate::runner::{Conditions, Outcome, Overrun, Run};
use crate::verdict::TestId;
use crate::worker::{Pool, Worker};
use crate::{Event, Judgement, Result, Route, Verdict};

/// Neighbours are judged in order by one worker, so what each learns from the last is the same in every run.
const NEIGHBOURS: usize = 24;
/// How many tests get a process each before the rest are run together.
const OPENINGS: usize = 3;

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
        Trial { session, worker, stage, fresh: self.is_static(&session.suite) }.judge(&plan)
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
        let found = pool.map(&chunks, |worker, chunk| {
            judge_neighbours(session, worker, mirror, chunk, &last_killers, carrier)
        })?;
        fallbacks = found.into_iter().flatten().collect();
    }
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
    let mut seeing = suite.tests.iter().filter(|test| prepared.groups[test.group].sees(path)).peekable();
    // Such a runner reads reach from a tool's output, and would not know if that were left out.
    let is_silent =
        suite.habits.keeps_apart && seeing.peek().is_some() && suite.reach.iter().all(Vec::is_empty);
    match seeing.find(|test| test.needs_plain.load(Relaxed)) {
        Some(test) => prepared.groups[test.group].objection().or(Some("a test fails on switched code")),
        None => is_silent.then_some("no test has told what it reaches"),
    }
}

fn is_reached(suite: &Suite, probe: Site) -> bool {
    !suite.reach[probe as usize].is_empty()
        || suite.group_reach.contains_key(&probe)
        || suite.stale.contains(&probe)
}

/// The tests that are known to reach a site.
fn covering(suite: &Suite, probe: Site) -> Vec<TestId> {
    let mut tests: Vec<usize> = suite.reach[probe as usize].iter().map(|test| *test as usize).collect();
    for group in suite.group_reach.get(&probe).into_iter().flatten() {
        // If only one of a group's tests cannot run alone, and no other gets there, it must be that one.
        let members = &suite.groups[*group].tests;
        let dependent: Vec<usize> =
            members.iter().copied().filter(|test| suite.tests[*test].dependent).collect();
        if dependent.len() == 1 && !tests.iter().any(|test| suite.tests[*test].group == *group) {
            tests.extend(dependent);
        }
    }
    tests.sort_unstable();
    tests.into_iter().map(|test| suite.tests[test].id).collect()
}

fn slowness(test: &Test) -> u32 {
    (test.cost.time.as_millis() / 100).checked_ilog(4).map_or(0, |power| power + 1)
}

/// A likely killer by itself. Where a start costs as much as many tests, it comes with those that share its state.
fn opening(suite: &Suite, test: usize) -> Batch {
    let company = Batch { group: suite.tests[test].group, tests: suite.company(test).to_vec() };
    let is_worth_it =
        suite.habits.runs_in_company && company.tests.contains(&test) && suite.is_contained(&company);
    if is_worth_it { company } else { suite.alone(test) }
}

/// For code that runs as it is loaded: the likely killers, and the tests of the code that comes next.
fn suspects(suite: &Suite, probe: Site, likely: &[TestId]) -> Vec<usize> {
    let is_run = |site: &Site| !suite.stale.contains(site) && !suite.reach[*site as usize].is_empty();
    let next =
        (probe..suite.reach.len() as Site).find(is_run).map_or(&[][..], |site| &suite.reach[site as usize]);
    let is_suspect =
        |test: &usize| likely.contains(&suite.tests[*test].id) || next.binary_search(&(*test as u32)).is_ok();
    (0..suite.tests.len()).filter(|test| !suite.tests[*test].dependent).filter(is_suspect).collect()
}

/// For tests that share nothing but the start of a process: the quick ones of each group together, then the slow ones.
fn by_group(suite: &Suite, tests: &[usize]) -> Vec<Batch> {
    let mut batches: Vec<(bool, Batch)> = Vec::new();
    for test in tests {
        let Test { group, cost, .. } = &suite.tests[*test];
        let is_slow = cost.time > 2 * suite.groups[*group].overhead;
        match batches.iter_mut().find(|(has_slow, batch)| (*has_slow, batch.group) == (is_slow, *group)) {
            Some((_, batch)) => batch.tests.insert(batch.tests.partition_point(|other| other < test), *test),
            None => batches.push((is_slow, suite.alone(*test))),
        }
    }
    batches.sort_by_key(|(is_slow, _)| *is_slow);
    batches.into_iter().map(|(_, batch)| batch).collect()
}

/// The batches to try, in order. Empty if no test reaches the site.
pub fn plan(suite: &Suite, probe: Site, likely: &[TestId], thorough: bool) -> Vec<Batch> {
    let is_stale = suite.stale.contains(&probe);
    let mut reaching = match is_stale {
        true => suspects(suite, probe, likely),
        false => suite.reach[probe as usize].iter().map(|test| *test as usize).collect(),
    };
    // Steps are the same in every run; time only sets apart the tests that wait.
    reaching.sort_by_cached_key(|index| {
        let test = &suite.tests[*index];
        (
            likely.iter().position(|id| *id == test.id).unwrap_or(usize::MAX),
            slowness(test),
            !test.contained,
            test.cost.steps,
        )
    });
    if suite.habits.keeps_apart && !thorough {
        return by_group(suite, &reaching);
    }
    let (mut plan, mut heard): (Vec<Batch>, HashSet<usize>) = Default::default();
    for test in &reaching {
        if plan.len() < OPENINGS && !heard.contains(test) {
            plan.push(opening(suite, *test));
            heard.extend(&plan[plan.len() - 1].tests);
        }
    }
    let (lone, rest): (Vec<usize>, Vec<usize>) = reaching.iter().partition(|test| heard.contains(test));

    let whole_only = suite.group_reach.get(&probe).map_or(&[][..], Vec::as_slice);
    let reached =
        rest.iter().chain(&lone).map(|test| suite.tests[*test].group).chain(whole_only.iter().copied());
    // Any test may see what was made when the code was loaded.
    let thorough = thorough || is_stale;
    let mut planned = vec![false; suite.groups.len()];
    for group in reached.chain((0..suite.groups.len()).filter(|_| thorough && is_reached(suite, probe))) {
        if std::mem::replace(&mut planned[group], true) {
            continue;
        }
        let mut tests: Vec<usize> =
            rest.iter().copied().filter(|test| suite.tests[*test].group == group).collect();
        // A test can see a mutant through what an earlier one left behind, so the whole group gets a say.
        let batches = if thorough || whole_only.contains(&group) || suite.is_cheap(group) {
            suite.as_written(group)
        } else if suite.groups[group].isolated {
            tests.iter().map(|test| suite.alone(*test)).collect()
        } else {
            let files: HashMap<usize, usize> = reaching
                .iter()
                .filter(|test| suite.tests[**test].group == group)
                .map(|test| (suite.tests[*test].file, *test))
                .collect();
            let companies = files.into_values().map(|test| suite.company(test));
            tests.extend(
                companies.filter(|company| plan.iter().all(|opened| opened.tests != *company)).flatten(),
            );
            tests.sort_unstable();
            tests.dedup();
            let (quick, slow) = tests.into_iter().partition(|test| slowness(&suite.tests[*test]) == 0);
            vec![Batch { group, tests: quick }, Batch { group, tests: slow }]
        };
        let openings = plan.len().min(OPENINGS);
        let is_new = |batch: &Batch| !plan[..openings].contains(batch);
        plan.extend(batches.into_iter().filter(is_new).collect::<Vec<_>>());
    }
    plan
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
        let mut run = self.session.prepared.groups[batch.group].run(
            worker,
            &self.session.suite.names(batch),
            conditions,
        )?;
        if worker.page.steps()?.1 {
            run.outcome = Outcome::Overran(Overrun::Steps);
        }
        Ok(run)
    }

    fn restore(&mut self) -> Result<()> {
        Ok(self.mirror.sync(&self.session.court.state.snapshot, &self.session.prepared.overlay)?)
    }
}
