//! Sparing the test files that were seen to enter neither an edited function nor one with a mutant to judge.
//!
//! Such a file runs just as it did. It pays where each file is loaded by itself, which is under Node.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use falsum_mutate::Site;

use super::carry::Carrier;
use super::suite::Suite;
use super::{Court, Ledger, Rules, Session};
use crate::Result;
use crate::footing::Footing;
use crate::inventory::Subject;
use crate::runner::{Fate, Groups, Prepared, Warmth};

/// A second worker takes about as long to start as this many files take to survey, or as this much judging.
pub const FEW_GROUPS: usize = 6;
const LITTLE_WORK: Duration = Duration::from_secs(4);

/// Takes the bystanders out of the groups, and gives them. A mutant that has a verdict counts too, since that
/// may yet be withdrawn.
pub fn set_aside(
    court: &Court,
    prepared: &mut Prepared,
    rules: &Rules,
    ledger: &Ledger,
    mutants: &[(&Subject, Fate)],
) -> Result<Groups> {
    let may_spare = prepared.habits.warmth == Warmth::Reused
        && !(ledger.is_fresh || rules.thorough)
        && rules.skip_test.is_empty();
    let bodies = mutants.iter().map(|(subject, fate)| {
        court
            .outlines
            .body_around(&court.state.prefix, subject)
            .filter(|_| matches!(fate, Fate::Switched { .. }))
    });
    let Some(mut bodies) = bodies.collect::<Option<Vec<_>>>().filter(|_| may_spare) else {
        return Ok(Groups::new());
    };
    bodies.dedup();
    let mut spared = Groups::new();
    for group in std::mem::take(&mut prepared.groups) {
        let footing =
            court.state.store.group_footing(&[&court.state.prefix, group.key()].concat(), ledger.method)?;
        let stands_by = footing.is_some_and(|footing| bodies.iter().all(|body| footing.avoids(*body)))
            && !group.may_read_source(court.state.snapshot.root());
        if stands_by { &mut spared } else { &mut prepared.groups }.push(group);
    }
    // With no group at all, the project would seem to have no tests.
    prepared.groups.extend(spared.pop_if(|_| prepared.groups.is_empty()));
    Ok(spared)
}

/// Whether the survey has shown that any test may see these mutants after all.
pub fn are_needed(suite: &Suite, prepared: &Prepared, mutants: &[(&Subject, Fate)]) -> Result<bool> {
    let is_stale = |(_, fate): &(_, Fate)| matches!(fate, Fate::Switched { on, probe } if suite.stale.contains(probe) || suite.stale.contains(&on.site));
    Ok(mutants.iter().any(is_stale) || !prepared.stray_reach()?.is_empty())
}

pub fn is_little_work(suite: &Suite, mutants: usize) -> bool {
    let busy = suite.groups.iter().filter(|group| !group.is_idle);
    busy.map(|group| group.cost.time).max().unwrap_or_default() * (mutants as u32) < LITTLE_WORK
}

/// Stores what each sound group stays out of.
pub fn note(session: &Session, carrier: &Carrier) -> Result<()> {
    let (suite, state) = (&session.suite, session.court.state);
    let mut reach: Vec<Option<Vec<Site>>> = suite.groups.iter().map(|group| group.reach.clone()).collect();
    for (site, tests) in (0..).zip(&suite.reach) {
        for test in tests {
            if let Some(sites) =
                reach[suite.tests[*test as usize].group].as_mut().filter(|sites| sites.last() != Some(&site))
            {
                sites.push(site);
            }
        }
    }
    for (group, sites) in suite.groups.iter().zip(reach) {
        let is_odd = |test: &usize| {
            suite.tests[*test].flaky.load(Relaxed) || suite.tests[*test].needs_plain.load(Relaxed)
        };
        let Some(mut sites) = sites.filter(|_| !group.tests.iter().any(is_odd)) else { continue };
        sites.sort_unstable();
        let key = [state.prefix.as_str(), &group.key].concat();
        let earlier =
            state.store.group_footing(&key, session.ledger.method)?.filter(|_| !session.ledger.is_fresh);
        // This build may have switches in only some of the files that an earlier one told of.
        let mut avoided: Vec<_> =
            earlier.iter().flat_map(Footing::avoided).filter(|body| !carrier.could_watch(*body)).collect();
        avoided.extend(carrier.avoided(&sites).avoided());
        avoided.sort_unstable();
        state.store.set_group_footing(
            &key,
            session.ledger.method,
            &Footing::avoiding(avoided.into_iter()),
        )?;
    }
    Ok(())
}
