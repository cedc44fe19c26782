//! The pass in suite order. The suite runs once with no mutant, and each kill that the search has only proposed is tried
//! where its killer stands. That spares each of them a run of all the tests before it.

use falsum_mutate::MutantId;
use tracing::debug;

use super::switched::{SwitchedBuild, SwitchedMutant};
use crate::reuse::Reuse;
use crate::runner::Worker;
use crate::{BuildDir, Event, Judgement, Pool, PreparedRun, Result, Verdict};

/// Gives the mutants whose kills have not held. They are open again.
pub(super) fn try_kills(
    run: &PreparedRun,
    pool: &mut Pool,
    dir: &dyn BuildDir,
    mutants: &[SwitchedMutant],
    reuse: &Reuse,
) -> Result<Vec<MutantId>> {
    let verdicts = run.dispatcher.verdicts;
    let waits = |mutant| {
        let SwitchedMutant { subject, .. } = mutant;
        let found = verdicts.judgement(&subject).filter(|found| found.proposal() == Some(Verdict::Killed))?;
        Some((found.killer.and_then(|id| reuse.index_of(id)), mutant, found))
    };
    let mut waiting: Vec<_> = mutants.iter().copied().filter_map(waits).collect();
    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    waiting.sort_by_key(|(killer, ..)| *killer);
    (run.context.observe)(Event::Ordering { count: waiting.len() });
    // The saved states move only forward.
    pool.reset()?;
    let try_one = |worker: &mut dyn Worker,
                   (killer, mutant, found): &(Option<usize>, SwitchedMutant, Judgement)| {
        let (subject, health) = (&mutant.subject, run.dispatcher.health());
        worker.memory().forget_reach()?;
        let (executor, hook) = (&mut SwitchedBuild { run, dir, mutant }, &mut ());
        let failure = match killer.filter(|test| !health.tests[*test].is_flaky) {
            Some(test) => mutant.run_on(run, worker, executor, hook).fails_in_place(test)?,
            None => None,
        };
        let Some(failure) = failure else {
            debug!(mutant = %subject.mutant.id, "its killer was not seen to fail at its place in the suite");
            return verdicts.reopen(subject).map(|()| Some(subject.mutant.id));
        };
        let (output, mut kill) = (failure.finished.output, found.clone());
        reuse.widen_dependencies(&mut kill, &worker.memory().reach()?);
        let kill = Judgement { verdict: Verdict::Killed, reason: None, output, ..kill };
        run.dispatcher.submit(subject, kill, health.revision).map(|()| None)
    };
    let unproven: Vec<_> = pool.map(&waiting, try_one)?.into_iter().flatten().collect();
    pool.reset().map(|()| unproven)
}
