//! The pass in suite order. The suite runs once with no mutant, and each kill that the search has only proposed is tried
//! where its killer stands. That spares each of them a run of all the tests before it.

use std::time::Duration;

use falsum_mutate::{MutantId, Site};
use tracing::debug;

use super::switched::{SwitchedBuild, SwitchedMutant};
use crate::reuse::Reuse;
use crate::runner::{Conditions, Isolation, SwitchOn, Switches, Worker};
use crate::suite::Cost;
use crate::{BuildDir, Event, Judgement, Pool, PreparedRun, Result, Verdict};

/// Each run of trials pays for the tests before them, so workers share a group's trials only if there are more than this.
const FEWEST_TRIALS: usize = 16;

struct Kill<'a> {
    /// The index of the test, if the suite still has it.
    killer: Option<usize>,
    mutant: SwitchedMutant<'a>,
    found: Judgement,
}

/// What shows that a kill holds.
struct Proof {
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
    let forks = suite.isolation() == Isolation::Forked;
    let size = if forks { 1 } else { waiting.len().div_ceil(run.workers).max(FEWEST_TRIALS) };
    let group = |kill: &Kill| kill.killer.map(|test| suite.tests[test].group);
    let jobs: Vec<&[Kill]> =
        waiting.chunk_by(|a, b| group(a) == group(b)).flat_map(|same| same.chunks(size)).collect();
    // The saved states move only forward.
    forks.then(|| pool.reset()).transpose()?;
    let unproven = pool.map(&jobs, |worker, kills| {
        let (health, mut unproven) = (run.dispatcher.health(), Vec::new());
        let proofs = if forks { vec![try_in_fork(run, worker, dir, &kills[0])?] } else { try_in_runs(run, worker, kills)? };
        for (Kill { killer, mutant: SwitchedMutant { subject, .. }, found }, proof) in kills.iter().zip(proofs) {
            let is_sound = killer.is_some_and(|test| !health.tests[test].is_flaky);
            let Some(Proof { output, reach }) = proof.filter(|_| is_sound) else {
                debug!(mutant = %subject.mutant.id, "its killer was not seen to fail at its place in the suite");
                verdicts.reopen(subject)?;
                unproven.push(subject.mutant.id);
                continue;
            };
            let output = output.map_or_else(|| verdicts.output(subject), Ok)?;
            let mut kill = Judgement { verdict: Verdict::Killed, reason: None, output, ..found.clone() };
            reuse.widen_dependencies(&mut kill, &reach);
            run.dispatcher.submit(subject, kill, health.revision)?;
        }
        Ok(unproven)
    })?;
    forks.then(|| pool.reset()).transpose()?;
    Ok(unproven.concat())
}

fn try_in_fork(
    run: &PreparedRun,
    worker: &mut dyn Worker,
    dir: &dyn BuildDir,
    Kill { killer, mutant, .. }: &Kill,
) -> Result<Option<Proof>> {
    let Some(test) = killer.filter(|test| !run.dispatcher.health().tests[*test].is_flaky) else {
        return Ok(None);
    };
    worker.memory().forget_reach()?;
    let failure =
        mutant.run_on(run, worker, &mut SwitchedBuild { run, dir, mutant }, &mut ()).fails_in_place(test)?;
    let reach = worker.memory().reach()?;
    Ok(failure.map(|failure| Proof { output: Some(failure.finished.output), reach }))
}

/// For kills in one group, whose runner repeats each killer in its place. A test that then fails with no mutant ends
/// the run, and the later kills get another.
fn try_in_runs(run: &PreparedRun, worker: &mut dyn Worker, kills: &[Kill]) -> Result<Vec<Option<Proof>>> {
    let (PreparedRun { suite, prepared, dispatcher, .. }, mut proofs) = (run, Vec::new());
    while let Some(last) = kills[proofs.len()..].last().and_then(|kill| kill.killer) {
        let (rest, health) = (&kills[proofs.len()..], dispatcher.health());
        let mut batch = health.without_flaky(suite.up_to(last));
        batch.tests.retain(|test| !health.tests[*test].needs_plain);
        let trial = |kill: &Kill| Some((suite.tests[kill.killer?].name.as_str(), kill.mutant.on));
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
        let proof = |has_failed: &bool| {
            (*has_failed && ran.finished.refusal.is_none())
                .then(|| Proof { output: None, reach: reach.clone() })
        };
        proofs.extend(ran.failed_trials[..done].iter().map(proof));
        if let Some(stopped) = rest.get(done) {
            worker.stop_warm_processes();
            // A test that does not get through its first trial may be unable to run twice.
            let is_first = done == 0 || rest[done - 1].killer != stopped.killer;
            let alike = rest[done..].iter().take_while(|kill| kill.killer == stopped.killer).count();
            proofs.resize_with(proofs.len() + if is_first { alike } else { 1 }, || None);
        }
    }
    proofs.resize_with(kills.len(), || None);
    Ok(proofs)
}
