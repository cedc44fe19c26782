//! The pass in suite order. The suite runs once with no mutant, and each kill that the search has only proposed is tried
//! where its killer stands. That spares each of them a run of all the tests before it.

use std::collections::HashSet;
use std::time::Duration;

use falsum_mutate::{MutantId, Site};
use tracing::debug;

use super::switched::{SwitchedBuild, SwitchedMutant};
use crate::reuse::Reuse;
use crate::runner::{Conditions, Isolation, SwitchOn, Switches, Worker};
use crate::suite::Cost;
use crate::{BuildDir, Event, Judgement, Pool, PreparedRun, Result, Verdict};

/// Where the suite cannot fork, a killer's kills are dealt over this many runs, or one for each worker. Only its first
/// trial in a run meets the very state that the earlier tests have left, which the killer may tidy away.
const FEWEST_RUNS: usize = if cfg!(test) { 2 } else { 4 };

struct Kill<'a> {
    /// The index of the test, if the suite still has it.
    killer: Option<usize>,
    mutant: SwitchedMutant<'a>,
    found: Judgement,
}

/// What came of trying a kill where its killer stands.
struct Trial {
    has_failed: bool,
    /// The killer had not run before in that process.
    is_first: bool,
    /// What the killer has printed, if the runner tells.
    output: Option<String>,
    reach: Vec<Site>,
}

/// Gives the mutants whose kills have not held. They are open again.
pub(super) fn try_kills(
    run: &PreparedRun,
    pool: &mut Pool,
    dir: &dyn BuildDir,
    mutants: &[SwitchedMutant],
    reuse: &Reuse,
) -> Result<Vec<MutantId>> {
    let (suite, verdicts) = (&run.suite, run.dispatcher.verdicts);
    let waits = |mutant| {
        let SwitchedMutant { subject, .. } = mutant;
        let found = verdicts.judgement(&subject).filter(|found| found.proposal() == Some(Verdict::Killed))?;
        Some(Kill { killer: found.killer.and_then(|id| reuse.index_of(id)), mutant, found })
    };
    let mut waiting: Vec<Kill> = mutants.iter().copied().filter_map(waits).collect();
    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    waiting.sort_by_key(|kill| kill.killer);
    (run.context.observe)(Event::Ordering { count: waiting.len() });
    let unproven = if suite.isolation() == Isolation::Forked {
        // The saved states move only forward.
        pool.reset()?;
        let unproven = pool
            .map(&waiting, |worker, kill| conclude(run, reuse, kill, try_in_fork(run, worker, dir, kill)?))?;
        pool.reset().map(|()| unproven)?
    } else {
        let jobs = deal(run, &waiting);
        let trials = pool.map(&jobs, |worker, kills| try_in_runs(run, worker, kills))?;
        let tried: Vec<_> = jobs.into_iter().flatten().zip(trials.into_iter().flatten()).collect();
        let is_hidden = |trial: &Option<Trial>| trial.as_ref().is_some_and(|trial| !trial.has_failed);
        let blinded: HashSet<_> =
            tried.iter().filter(|(_, trial)| is_hidden(trial)).map(|(kill, _)| kill.killer).collect();
        // What hides one mutant from a killer may hide others too, until the killer has run.
        let conclusions = tried.into_iter().map(|(kill, trial)| {
            conclude(
                run,
                reuse,
                kill,
                trial.filter(|trial| trial.is_first || !blinded.contains(&kill.killer)),
            )
        });
        conclusions.collect::<Result<_>>()?
    };
    Ok(unproven.into_iter().flatten().collect())
}

/// The kills for each run of trials. All of one run are in one group, and in the order of their killers.
fn deal<'a, 'b>(run: &PreparedRun, kills: &'a [Kill<'b>]) -> Vec<Vec<&'a Kill<'b>>> {
    let group = |kill: &Kill| kill.killer.map(|test| run.suite.tests[test].group);
    let count = run.workers.max(FEWEST_RUNS);
    let runs = kills.chunk_by(|a, b| group(a) == group(b)).flat_map(|in_group| {
        (0..count).map(move |first| {
            let by_killer = in_group.chunk_by(|a, b| a.killer == b.killer);
            by_killer.flat_map(|same| same.iter().skip(first).step_by(count)).collect::<Vec<_>>()
        })
    });
    runs.filter(|kills| !kills.is_empty()).collect()
}

/// Makes a kill final, or gives its mutant if the trial has not shown that it holds.
fn conclude(run: &PreparedRun, reuse: &Reuse, kill: &Kill, trial: Option<Trial>) -> Result<Option<MutantId>> {
    let (Kill { killer, mutant: SwitchedMutant { subject, .. }, found }, verdicts) =
        (kill, run.dispatcher.verdicts);
    let health = run.dispatcher.health();
    let is_sound = killer.is_some_and(|test| !health.tests[test].is_flaky);
    let Some(Trial { output, reach, .. }) = trial.filter(|trial| trial.has_failed && is_sound) else {
        debug!(mutant = %subject.mutant.id, "its killer was not seen to fail at its place in the suite");
        return verdicts.reopen(subject).map(|()| Some(subject.mutant.id));
    };
    let output = output.map_or_else(|| verdicts.output(subject), Ok)?;
    let mut kill = Judgement { verdict: Verdict::Killed, reason: None, output, ..found.clone() };
    reuse.widen_dependencies(&mut kill, &reach);
    run.dispatcher.submit(subject, kill, health.revision).map(|()| None)
}

fn try_in_fork(
    run: &PreparedRun,
    worker: &mut dyn Worker,
    dir: &dyn BuildDir,
    Kill { killer, mutant, .. }: &Kill,
) -> Result<Option<Trial>> {
    let Some(test) = killer.filter(|test| !run.dispatcher.health().tests[*test].is_flaky) else {
        return Ok(None);
    };
    worker.memory().forget_reach()?;
    let failure =
        mutant.run_on(run, worker, &mut SwitchedBuild { run, dir, mutant }, &mut ()).fails_in_place(test)?;
    let reach = worker.memory().reach()?;
    Ok(failure.map(|failure| Trial {
        has_failed: true,
        is_first: true,
        output: Some(failure.finished.output),
        reach,
    }))
}

/// For kills in one group, whose runner repeats each killer in its place. A test that then fails with no mutant ends
/// the run, and the later kills get another.
fn try_in_runs(run: &PreparedRun, worker: &mut dyn Worker, kills: &[&Kill]) -> Result<Vec<Option<Trial>>> {
    let (PreparedRun { suite, prepared, dispatcher, .. }, mut results) = (run, Vec::new());
    while let Some(last) = kills[results.len()..].last().and_then(|kill| kill.killer) {
        let (rest, health) = (&kills[results.len()..], dispatcher.health());
        let mut batch = health.without_flaky(suite.up_to(last));
        batch.tests.retain(|test| !health.tests[*test].needs_plain);
        let trial = |kill: &&Kill| Some((suite.tests[kill.killer?].name.as_str(), kill.mutant.on));
        let trials: Vec<_> = rest.iter().filter_map(trial).collect();
        // The search has run each killer more than once, and so has taken longer than its trial will.
        let (usual, searched) =
            (suite.cost(&batch), rest.iter().map(|kill| kill.found.duration).sum::<Duration>());
        let conditions = Conditions {
            limits: Cost { time: usual.time + searched, ..usual }.limits(None),
            fresh: suite.groups[batch.group].needs_new_process || !suite.isolation().is_warm(),
            switches: Switches::On,
            trials: &trials,
            ..Conditions::default()
        };
        worker.memory().forget_reach()?;
        worker.memory().set_switch(SwitchOn::NOTHING, None)?;
        let ran = suite.in_order(&batch, health.is_exclusive(&batch), || {
            worker.with_mutant(true, |worker| {
                prepared.groups[batch.group].run(worker, &suite.names(&batch), conditions)
            })
        })?;
        let (done, reach) = (ran.failed_trials.len().min(rest.len()), worker.memory().reach()?);
        debug!(trials = rest.len(), done, tests = batch.tests.len(), time = ?ran.finished.elapsed, "tried kills in place");
        let is_first = |index: usize| index == 0 || rest[index - 1].killer != rest[index].killer;
        results.extend(ran.failed_trials[..done].iter().enumerate().map(|(index, has_failed)| {
            let trial = Trial {
                has_failed: *has_failed,
                is_first: is_first(index),
                output: None,
                reach: reach.clone(),
            };
            ran.finished.refusal.is_none().then_some(trial)
        }));
        if let Some(stopped) = rest.get(done) {
            worker.stop_warm_processes();
            // A test that does not get through its first trial may be unable to run twice.
            let alike = rest[done..].iter().take_while(|kill| kill.killer == stopped.killer).count();
            results.resize_with(results.len() + if is_first(done) { alike } else { 1 }, || None);
        }
    }
    results.resize_with(kills.len(), || None);
    Ok(results)
}
