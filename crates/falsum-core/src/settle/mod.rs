//! Settling: the whole suite has the last word on the mutants that the search has not detected.
//!
//! The search runs only the tests that reach a mutant, and ends no process in the usual way. So it misses what a later
//! test, a check at exit or a test that reads the source would see. Here many survivors go in at once, and the suite runs
//! in order to its normal exit. If it passes, they have all survived. If it fails, the group is split, and a single
//! mutant that fails it goes to the plain path.

mod groups;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use tracing::debug;

use self::groups::{Candidate, Grouping};
use crate::runner::{Conditions, Settling, Switches, Worker};
use crate::schedule::{PlainWorkers, SwitchedMutant};
use crate::suite::Suite;
use crate::{BuildDir, Event, Judgement, Pool, PreparedRun, Reason, Result, Subject, Verdict};

/// Whether switched code may fool the tests of this mutant, since they can read its file.
pub(crate) fn needs_splice(run: &PreparedRun, dir: &dyn BuildDir, mutant: &SwitchedMutant) -> bool {
    match run.suite.capabilities.settling {
        Settling::Needless => false,
        Settling::Switched => {
            run.prepared.embeds_source || dir.may_be_read_by_tests(mutant.subject.file.path.as_path())
        }
        Settling::Spliced { .. } => true,
    }
}

/// Makes a verdict of the search pending, if the whole suite could overturn it.
pub(crate) fn as_proposal(
    run: &PreparedRun,
    dir: &dyn BuildDir,
    mutant: &SwitchedMutant,
    found: Judgement,
) -> Judgement {
    let reason = match found.verdict {
        Verdict::Killed if found.proposal().is_some() => Reason::KilledInSearch,
        Verdict::Survived if run.suite.capabilities.settling != Settling::Needless => Reason::SurvivedSearch,
        Verdict::Uncovered if needs_splice(run, dir, mutant) => Reason::UnreachedInSearch,
        _ => return found,
    };
    Judgement { verdict: Verdict::Pending, reason: Some(reason), ..found }
}

/// Settles the proposals that need no splice in the switched build, and gives the other mutants.
pub(crate) fn with_switches<'a>(
    run: &PreparedRun,
    pool: &mut Pool,
    dir: &dyn BuildDir,
    mutants: &[SwitchedMutant<'a>],
) -> Result<Vec<SwitchedMutant<'a>>> {
    let (to_splice, to_switch): (Vec<_>, Vec<_>) =
        mutants.iter().partition(|mutant| needs_splice(run, dir, mutant));
    settle(run, &to_switch, |groups| {
        pool.map(groups, |worker, group| accept_unless(run, group, failure_switched(run, worker, group)?))
    })?;
    Ok(to_splice)
}

/// If the mutants were settled before, `changed` are the groups of tests that are not as they were then.
pub(crate) fn spliced(
    run: &PreparedRun,
    pool: &mut Pool,
    workers: &mut PlainWorkers,
    mutants: &[SwitchedMutant],
    changed: Option<&[usize]>,
) -> Result<()> {
    let files: Option<Vec<&str>> =
        changed.map(|groups| groups.iter().map(|group| run.prepared.groups[*group].file()).collect());
    settle(run, mutants, |groups| {
        pool.map_with(workers.for_jobs(groups.len())?, groups, |worker, plain, group| {
            let subjects: Vec<Subject> = group.iter().map(|member| member.mutant.subject).collect();
            let has_passed =
                files.as_ref().map_or(Ok(false), |files| plain.passes_with(worker, &subjects, files))?;
            accept_unless(run, group, if has_passed { None } else { plain.failure_with(worker, &subjects)? })
        })
    })
}

/// The names of the tests that have failed, as far as they are known, if the suite has.
pub(crate) type Failure = Option<Vec<String>>;

fn settle(
    run: &PreparedRun,
    mutants: &[SwitchedMutant],
    mut try_groups: impl FnMut(&[Vec<Candidate>]) -> Result<Vec<Failure>>,
) -> Result<()> {
    let (verdicts, mut grouping) = (run.dispatcher.verdicts, Grouping::new(run));
    let mut with_others = HashSet::new();
    loop {
        let waiting = mutants
            .iter()
            .filter_map(|mutant| Candidate::new(run, mutant, verdicts.judgement(&mutant.subject)?));
        let waiting: Vec<Candidate> = waiting.collect();
        if waiting.is_empty() {
            return Ok(());
        }
        (run.context.observe)(Event::Settling { count: waiting.len() });
        let mut groups = grouping.of(waiting);
        while !groups.is_empty() {
            let failures = try_groups(&groups)?;
            for (group, failure) in std::mem::take(&mut groups).into_iter().zip(failures) {
                match (&group[..], failure) {
                    ([_], None) => {}
                    (_, None) => {
                        with_others.extend(group.iter().map(|member| member.mutant.subject.mutant.id))
                    }
                    ([Candidate { mutant, .. }], Some(failed)) => {
                        // A test that runs the mutant's code has passed in the search, and may fail only by chance.
                        if !is_reached_by(&run.suite, mutant, &failed) {
                            grouping.keep_apart(&mutant.subject.file.path);
                        }
                        run.dispatcher.overrule(&mutant.subject)?;
                    }
                    (_, Some(failed)) => groups.extend(split(&run.suite, group, &failed)),
                }
            }
        }
        // The suite sees more of such a file than the search did, and two of its mutants may have undone each other.
        for SwitchedMutant { subject, .. } in
            mutants.iter().filter(|mutant| grouping.is_kept_apart(&mutant.subject.file.path))
        {
            let survivor = verdicts.judgement(subject).filter(|found| found.verdict == Verdict::Survived);
            if let Some(survivor) = survivor.filter(|_| with_others.remove(&subject.mutant.id)) {
                debug!(mutant = %subject.mutant.id, "the suite has failed on another of its file, so it is settled again");
                let proposal =
                    Judgement { verdict: Verdict::Pending, reason: Some(Reason::SurvivedSearch), ..survivor };
                verdicts.record([(*subject, proposal)])?;
            }
        }
    }
}

fn is_reached_by(suite: &Suite, mutant: &SwitchedMutant, names: &[String]) -> bool {
    suite.reaching(mutant.probe).any(|test| names.contains(&suite.tests[test].name))
}

/// Sets apart the members that the failed tests run, as the likeliest cause. If that is all or none, it halves the group.
fn split<'a>(suite: &Suite, group: Vec<Candidate<'a>>, failed: &[String]) -> [Vec<Candidate<'a>>; 2] {
    let (reached, others): (Vec<_>, Vec<_>) =
        group.into_iter().partition(|member| is_reached_by(suite, &member.mutant, failed));
    match (reached, others) {
        (mut all, none) | (none, mut all) if none.is_empty() => [all.split_off(all.len() / 2), all],
        (reached, others) => [reached, others],
    }
}

/// Makes the proposals of a group final, and those that its members stand for.
fn accept_unless(run: &PreparedRun, group: &[Candidate], failure: Failure) -> Result<Failure> {
    let verdicts = run.dispatcher.verdicts;
    let subjects = group.iter().flat_map(|member| member.deleted.iter().chain([&member.mutant.subject]));
    let accepted = subjects.filter(|_| failure.is_none()).filter_map(|subject| {
        let found = verdicts.judgement(subject)?;
        let verdict = found.proposal()?;
        debug!(mutant = %subject.mutant.id, verdict = verdict.name(), group = group.len(), "the whole suite passes with it");
        Some((*subject, Judgement { verdict, reason: None, ..found }))
    });
    verdicts.record(accepted).map(|()| failure)
}

/// Each group of tests is a process of its own, so only those that reach a member can differ.
fn failure_switched(run: &PreparedRun, worker: &mut dyn Worker, group: &[Candidate]) -> Result<Failure> {
    let PreparedRun { context, suite, prepared, dispatcher, .. } = run;
    let switches: Vec<_> = group.iter().map(|member| member.mutant.on).collect();
    let mut reaching: Vec<usize> =
        group.iter().flat_map(|member| suite.groups_reaching(member.mutant.probe)).collect();
    reaching.sort_unstable();
    reaching.dedup();
    for batch in reaching.into_iter().flat_map(|index| suite.as_written(index)) {
        let health = dispatcher.health();
        let mut batch = health.without_flaky(batch);
        batch.tests.retain(|test| !health.tests[*test].needs_plain);
        if batch.tests.is_empty() {
            continue;
        }
        let (cost, memory) = (suite.cost(&batch), std::sync::Arc::clone(worker.memory()));
        let limits = cost.settling_limits(context.options.timeout);
        let conditions = Conditions { limits, fresh: true, switches: Switches::On, ..Conditions::default() };
        let tests = || {
            worker.with_mutant(true, |worker| {
                prepared.groups[batch.group].run(worker, &suite.names(&batch), conditions)
            })
        };
        let step_limit = cost.step_limit(suite.capabilities.step_rate);
        let ran = suite.in_turn(&batch, health.is_exclusive(&batch), || {
            memory.with_switches(&switches, step_limit, tests)
        })??;
        if !ran.passed() {
            debug!(mutants = group.len(), outcome = ?ran.outcome, failed = ran.failed_tests.first(), "the whole suite fails");
            return Ok(Some(ran.failed_tests));
        }
    }
    Ok(None)
}
