//! The switched path: one build for all mutants, and for each only the tests that reach it, the likeliest killer first.

use std::collections::{HashMap, HashSet};

use falsum_mutate::{MutantId, Site};
use tracing::debug;

use super::in_place;
use super::order::{shortest_tests, switched_plan};
use crate::confirm::{Decision, Executor, MutantRun, RunHook, Shortcuts};
use crate::reuse::{Dependencies, Earlier, Reuse};
use crate::runner::{Conditions, Isolation, Outcome, Run, SwitchOn, Worker};
use crate::settle::{as_proposal, needs_splice};
use crate::suite::{Batch, Suite};
use crate::{
    BuildDir, Event, JudgedOn, Judgement, Overrun, PlainReason, Pool, PreparedRun, Reason, Result, Route,
    Subject, TestId, Verdict,
};

/// One worker judges this many mutants of a function in order, so what each learns from the last is the same in every run.
const CHUNK: usize = 24;
/// A small run has smaller chunks, so that each worker gets some.
const FEWEST_CHUNKS: usize = 8;
const SMALLEST_CHUNK: usize = 3;

#[derive(Clone, Copy)]
pub struct SwitchedMutant<'a> {
    pub subject: Subject<'a>,
    pub on: SwitchOn,
    /// A test reaches the mutant if it reaches this site.
    pub probe: Site,
}

impl SwitchedMutant<'_> {
    /// Whether its code runs as it is loaded.
    pub fn is_static(&self, suite: &Suite) -> bool {
        suite.static_sites.contains(&self.probe) || suite.static_sites.contains(&self.on.site)
    }

    /// The first test that reaches it, if the runner can save the state before that test.
    fn first_reaching(&self, suite: &Suite) -> Option<usize> {
        suite
            .reaching(self.probe)
            .next()
            .filter(|_| suite.isolation() == Isolation::Forked && !self.is_static(suite))
    }

    /// Runs the tests, and records nothing. Gives the revision of the tests' health on which the decision rests. If a
    /// kill `may_wait`, it may be only a proposal for the pass in suite order.
    pub fn try_tests(
        &self,
        run: &PreparedRun,
        worker: &mut dyn Worker,
        dir: &dyn BuildDir,
        likely: &[TestId],
        may_wait: bool,
        hook: &mut dyn RunHook,
    ) -> Result<(Decision, u32)> {
        let suite = &run.suite;
        let (mut decision, revision) = if suite.is_reached(self.probe) {
            worker.memory().forget_reach()?;
            let executor = &mut SwitchedBuild { run, dir, mutant: self };
            let mut trial = self.run_on(run, worker, executor, hook);
            if may_wait && !self.is_static(suite) {
                trial.shortcuts.reaching = &suite.reach[self.probe as usize];
            }
            if let Some(first) = self.first_reaching(suite) {
                trial.shortcuts.start = trial.advance_to(first, true)?;
            }
            let plan = switched_plan(suite, self.probe, likely, trial.shortcuts.start);
            match trial.judge(&plan)? {
                // A test of few steps soon knows an endless loop, and may spare the mutant a build and the clock.
                slow @ (Decision::NeedsPlain(PlainReason::Slow), _) => {
                    match trial.judge(&shortest_tests(suite, self.probe, &plan[0]))? {
                        (Decision::Judged(found), revision) if found.verdict.is_detected() => {
                            (Decision::Judged(found), revision)
                        }
                        _ => slow,
                    }
                }
                decided => decided,
            }
        } else {
            (Decision::Judged(Verdict::Uncovered.into()), run.dispatcher.health().revision)
        };
        if let Decision::Judged(judgement) = &mut decision
            && judgement.verdict == Verdict::Survived
            && suite.is_left_to_flaky_tests(&run.dispatcher.health(), self.probe)
        {
            (judgement.verdict, judgement.reason) = (Verdict::Flaky, Some(Reason::OnlyFlakyTests));
        }
        Ok((self.or_plain_path_if_unsure(run, decision), revision))
    }

    pub(super) fn run_on<'a, E>(
        &self,
        run: &'a PreparedRun,
        worker: &'a mut dyn Worker,
        executor: &'a mut E,
        hook: &'a mut dyn RunHook,
    ) -> MutantRun<'a, E> {
        let (mutant, fresh) = (self.subject.mutant.id, self.is_static(&run.suite));
        MutantRun { run, worker, executor, hook, mutant, fresh, shortcuts: Shortcuts::default() }
    }

    /// An undetected mutant goes on to the plain path if some test could not judge it here.
    fn or_plain_path_if_unsure(&self, run: &PreparedRun, decision: Decision) -> Decision {
        match &decision {
            Decision::Judged(judgement) if !judgement.verdict.is_detected() => {
                reason_to_doubt(run, &self.subject.file.path).map_or(decision, Decision::NeedsPlain)
            }
            _ => decision,
        }
    }
}

/// The jobs for the workers, each of neighbouring mutants in one function. The run has `total` mutants.
pub fn chunks<'a, 'b>(
    mutants: &'a [SwitchedMutant<'b>],
    total: usize,
) -> impl Iterator<Item = &'a [SwitchedMutant<'b>]> {
    let size = (total / FEWEST_CHUNKS).clamp(SMALLEST_CHUNK, CHUNK);
    let function = |mutant: &SwitchedMutant<'b>| (&mutant.subject.file.path, &mutant.subject.mutant.item);
    mutants
        .chunk_by(move |a, b| function(a) == function(b))
        .flat_map(move |neighbours| neighbours.chunks(size))
}

pub(super) fn judge(
    run: &PreparedRun,
    pool: &mut Pool,
    dir: &dyn BuildDir,
    mutants: &[SwitchedMutant],
    reuse: &Reuse,
) -> Result<()> {
    // A runner that forks can move its saved state only forward, so its mutants are judged in the order of the suite.
    let start = |mutant: &SwitchedMutant| mutant.first_reaching(&run.suite).unwrap_or(usize::MAX);
    let mut ordered = mutants.to_vec();
    ordered.sort_by_cached_key(start);
    let jobs: Vec<_> = ordered
        .chunk_by(|a, b| start(a) == start(b))
        .flat_map(|alike| chunks(alike, mutants.len()))
        .collect();
    let last_killers = run.context.store.last_killers()?;
    let subjects: Vec<Subject> = mutants.iter().map(|mutant| mutant.subject).collect();
    let mut in_doubt = HashSet::new();
    loop {
        let known = Known { last_killers: &last_killers, in_doubt: &in_doubt, reuse };
        run.dispatcher.drain(JudgedOn::Switched, &subjects, || {
            record_uncovered(run, dir, mutants, reuse)?;
            pool.map(&jobs, |worker, chunk| judge_chunk(run, worker, dir, chunk, &known)).map(drop)
        })?;
        match in_place::try_kills(run, pool, dir, mutants, reuse)?[..] {
            [] => return Ok(()),
            ref unproven => in_doubt.extend(unproven),
        }
    }
}

/// What is known of the mutants before a round of the search.
struct Known<'a> {
    last_killers: &'a HashMap<MutantId, TestId>,
    /// Their kills did not hold in the pass in suite order, so they meet all tests before their killer.
    in_doubt: &'a HashSet<MutantId>,
    reuse: &'a Reuse<'a>,
}

/// These cost no run and may be a million, so they are stored in one step.
fn record_uncovered(
    run: &PreparedRun,
    dir: &dyn BuildDir,
    mutants: &[SwitchedMutant],
    reuse: &Reuse,
) -> Result<()> {
    let rests_on = reuse.digest_of_isolated_suite().map(|digest| Box::new(Dependencies::on_product(&digest)));
    let files = mutants.chunk_by(|a, b| a.subject.file.path == b.subject.file.path);
    let sure =
        files.filter(|in_file| reason_to_doubt(run, &in_file[0].subject.file.path).is_none()).flatten();
    let is_uncovered = |mutant: &&SwitchedMutant| {
        !run.suite.is_reached(mutant.probe) && run.dispatcher.is_queued(&mutant.subject, JudgedOn::Switched)
    };
    run.dispatcher.verdicts.record(sure.filter(is_uncovered).map(|mutant| {
        debug!(mutant = %mutant.subject.mutant.id, "no test reaches it");
        let is_static = mutant.is_static(&run.suite);
        let uncovered = Judgement {
            route: Route::Switched,
            is_static,
            dependencies: rests_on.clone(),
            ..Verdict::Uncovered.into()
        };
        (mutant.subject, as_proposal(run, dir, mutant, uncovered))
    }))
}

fn judge_chunk(
    run: &PreparedRun,
    worker: &mut dyn Worker,
    dir: &dyn BuildDir,
    chunk: &[SwitchedMutant],
    Known { last_killers, in_doubt, reuse }: &Known,
) -> Result<()> {
    let (PreparedRun { suite, dispatcher, .. }, mut killers) = (run, Vec::new());
    for mutant @ SwitchedMutant { subject, probe, .. } in chunk {
        if dispatcher.is_queued(subject, JudgedOn::Switched) {
            let (covered_by, is_static) = (suite.covering(*probe), mutant.is_static(suite));
            let (health, may_wait) = (dispatcher.health(), !in_doubt.contains(&subject.mutant.id));
            let earlier = reuse.earlier_verdict(mutant, &covered_by, &health)?;
            let is_settled = matches!(earlier, Some(Earlier::Settled(_))) && !needs_splice(run, dir, mutant);
            let (decision, revision) = match earlier {
                Some(Earlier::Survivor(before, new)) if !new.is_empty() => {
                    meet_new_tests(run, worker, dir, mutant, before, &new, reuse)?
                }
                Some(
                    Earlier::Kill(mut found) | Earlier::Settled(mut found) | Earlier::Survivor(mut found, _),
                ) => {
                    reuse.count(subject);
                    reuse.add_test_digest(mutant, &mut found);
                    (mutant.or_plain_path_if_unsure(run, Decision::Judged(found)), health.revision)
                }
                None => {
                    let last = last_killers.get(&subject.mutant.id);
                    let likely: Vec<TestId> = last.into_iter().chain(killers.iter().rev()).copied().collect();
                    let (mut decision, revision) =
                        mutant.try_tests(run, worker, dir, &likely, may_wait, &mut ())?;
                    if let Decision::Judged(judgement) = &mut decision {
                        reuse.add_dependencies(mutant, judgement, &worker.memory().reach()?);
                    }
                    (decision, revision)
                }
            };
            match decision {
                Decision::Judged(judgement) => {
                    let judgement = Judgement { route: Route::Switched, covered_by, is_static, ..judgement };
                    let judgement =
                        if is_settled { judgement } else { as_proposal(run, dir, mutant, judgement) };
                    if judgement.proposal() == Some(Verdict::Survived) {
                        let (file, line) =
                            (run.context.folder.join(&subject.file.path), subject.line_number());
                        (run.context.observe)(Event::Survives { file, line });
                    }
                    dispatcher.submit(subject, judgement, revision)?;
                }
                Decision::NeedsPlain(reason) => dispatcher.send_to_plain_path(subject, Some(reason)),
            }
        }
        killers.extend(dispatcher.verdicts.killer(subject));
    }
    Ok(())
}

/// Tries a survivor from `before` an edit against the tests that it has not met.
fn meet_new_tests(
    run: &PreparedRun,
    worker: &mut dyn Worker,
    dir: &dyn BuildDir,
    mutant: &SwitchedMutant,
    before: Judgement,
    tests: &[usize],
    reuse: &Reuse,
) -> Result<(Decision, u32)> {
    worker.memory().forget_reach()?;
    let plan = run.suite.chosen(|test| tests.binary_search(&test).is_ok());
    let (mut decision, revision) =
        mutant.run_on(run, worker, &mut SwitchedBuild { run, dir, mutant }, &mut ()).judge(&plan)?;
    if let Decision::Judged(judgement) = &mut decision {
        let reach = worker.memory().reach()?;
        reuse.add_dependencies(mutant, judgement, &reach);
        if judgement.verdict == Verdict::Survived {
            judgement.dependencies = before.dependencies;
            reuse.widen_dependencies(judgement, &reach);
            reuse.add_test_digest(mutant, judgement);
        }
    }
    Ok((mutant.or_plain_path_if_unsure(run, decision), revision))
}

/// Why the switched path cannot be sure that no test detects a mutant in this file, if it cannot.
fn reason_to_doubt(
    PreparedRun { suite, prepared, dispatcher, .. }: &PreparedRun,
    path: &str,
) -> Option<PlainReason> {
    let health = dispatcher.health();
    let group_of = |test: usize| &prepared.groups[suite.tests[test].group];
    let mut tests = 0..suite.tests.len();
    if let Some(test) =
        tests.clone().find(|test| health.tests[*test].needs_plain && group_of(*test).depends_on(path))
    {
        let known = group_of(test).unsupported_reason();
        return Some(known.map_or(PlainReason::TestFailsWhenSwitched, PlainReason::Unsupported));
    }
    // Such a runner reads reach from a tool's output, and would not know if the tool left that out.
    let is_silent = suite.isolation() == Isolation::ResetPerTest
        && suite.reach.iter().all(Vec::is_empty)
        && tests.any(|test| group_of(test).depends_on(path));
    is_silent.then_some(PlainReason::NoReachReported)
}

/// The one switched build, with one mutant to turn on and off.
pub(super) struct SwitchedBuild<'a> {
    pub run: &'a PreparedRun<'a>,
    pub dir: &'a dyn BuildDir,
    pub mutant: &'a SwitchedMutant<'a>,
}

impl Executor for SwitchedBuild<'_> {
    const PATH: JudgedOn = JudgedOn::Switched;

    fn prepare(&mut self, _: &mut dyn Worker, _: &Batch, _: bool) -> Result<Option<Run>> {
        Ok(None)
    }

    fn run(
        &mut self,
        worker: &mut dyn Worker,
        batch: &Batch,
        mutated: bool,
        conditions: Conditions,
        step_limit: Option<u64>,
    ) -> Result<Run> {
        worker.memory().set_switch(if mutated { self.mutant.on } else { SwitchOn::NOTHING }, step_limit)?;
        let (group, names) = (&self.run.prepared.groups[batch.group], self.run.suite.names(batch));
        let mut run = worker.with_mutant(mutated, |worker| group.run(worker, &names, conditions))?;
        if worker.memory().steps()?.1 {
            run.outcome = Outcome::Overran(Overrun::Steps);
        }
        Ok(run)
    }

    fn advance(&mut self, worker: &mut dyn Worker, before: &Batch, must_avoid: bool) -> Result<usize> {
        let (PreparedRun { suite, prepared, .. }, avoided) =
            (self.run, must_avoid.then_some(self.mutant.probe));
        prepared.groups[before.group].advance(
            worker,
            &suite.names(before),
            avoided,
            suite.cost(before).second_try(),
        )
    }

    fn restore(&mut self) -> Result<()> {
        if self.dir.undoes_writes() { Ok(()) } else { self.dir.sync(&self.run.prepared.overlay) }
    }
}
