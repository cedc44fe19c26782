//! Finding the mutants that some chosen tests reach, without judging any.

use std::collections::HashSet;
use std::time::Duration;

use falsum_core::baseline::{Listing, list};
use falsum_core::runner::{Conditions, Placement};
use falsum_core::{Error, Pool, Result, Subject, TestName};
use falsum_mutate::Site;
use falsum_sandbox::Limits;

use crate::run::UnitRun;

/// A test may wait for ever for what an earlier one does.
const LONGEST_PART: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Reached,
    Missed,
    /// It has no switch, or runs before any test does.
    Unseen,
}

/// One answer for each subject, or `None` if the runner cannot tell. `choose` gives the indexes of tests.
pub fn reach(
    unit: &UnitRun,
    pool: &mut Pool,
    subjects: &[Subject],
    choose: impl FnOnce(&[TestName]) -> HashSet<usize>,
) -> Result<Option<Vec<Reach>>> {
    if !unit.method.options.switching {
        return Ok(None);
    }
    let (_dir, prepared) = unit.prepare(pool, subjects)?;
    if prepared.capabilities.isolation.is_whole_command() {
        return Ok(None);
    }
    let Listing { suite, names } = match list(&unit.context(), pool, &prepared) {
        Err(Error::NoTests) => return Ok(Some(vec![Reach::Missed; subjects.len()])),
        listed => listed?,
    };
    let chosen = choose(&names);
    let batches = suite.chosen(|test| chosen.contains(&test));
    let mut reached: HashSet<Site> = prepared.untracked_reach()?.into_iter().collect();
    // They run one at a time, since it is not known which tests clash.
    for batch in &batches {
        let (worker, group, whole) = (pool.first(), &prepared.groups[batch.group], suite.whole(batch.group));
        worker.memory().start_recording()?;
        let limits = Limits { time: (*batch != whole).then_some(LONGEST_PART), ..Limits::default() };
        if !group.run(worker, &suite.names(batch), Conditions { limits, ..Conditions::default() })?.passed() {
            group.run(worker, &suite.names(&whole), Conditions { fresh: true, ..Conditions::default() })?;
        }
        reached.extend(worker.memory().reach()?.into_iter().chain(prepared.untracked_reach()?));
    }
    let groups = batches.iter().map(|batch| &prepared.groups[batch.group]);
    let unswitched: Vec<_> = groups.filter(|group| group.unsupported_reason().is_some()).collect();
    let answer = |(placement, subject): (&Placement, &Subject)| match placement {
        Placement::Switched { probe, .. } if reached.contains(probe) => Reach::Reached,
        Placement::Switched { .. } if unswitched.iter().any(|group| group.depends_on(&subject.file.path)) => {
            Reach::Reached
        }
        Placement::Switched { probe, .. } if !suite.static_sites.contains(probe) => Reach::Missed,
        Placement::Switched { .. } | Placement::Plain(_) => Reach::Unseen,
        _ => Reach::Missed,
    };
    Ok(Some(prepared.placements.iter().zip(subjects).map(answer).collect()))
}
