//! Leaving out of the baseline the test files that enter neither an edited function nor one with a mutant to judge.
//!
//! Such a file runs just as it did. This pays where each file is loaded by itself, which is in a reused process.

use std::time::Duration;

use falsum_mutate::Site;

use super::{Dependencies, Reuse};
use crate::runner::{Placement, Prepared, TestGroups};
use crate::schedule::Verdicts;
use crate::suite::Suite;
use crate::{PreparedRun, Result, Subject, UnitContext};

/// A second worker takes about as long to start as the baseline of this many files, or as this much judging.
pub const FEW_GROUPS: usize = 6;
const LITTLE_WORK: Duration = Duration::from_secs(4);

/// Takes the unaffected groups out of the build, and gives them. A mutant that has a verdict counts too, since that
/// may yet be withdrawn.
pub fn take_out(
    context: &UnitContext,
    prepared: &mut Prepared,
    subjects: &[Subject],
    verdicts: &Verdicts,
) -> Result<TestGroups> {
    let UnitContext { outlines, folder, .. } = context;
    let may_spare = prepared.capabilities.isolation.is_reused() && !verdicts.is_fresh;
    let bodies = subjects.iter().zip(&prepared.placements).map(|(subject, placement)| {
        outlines.body_around(folder, subject).filter(|_| matches!(placement, Placement::Switched { .. }))
    });
    let mut left_out = TestGroups::new();
    let Some(mut bodies) = may_spare.then(|| bodies.collect::<Option<Vec<_>>>()).flatten() else {
        return Ok(left_out);
    };
    bodies.dedup();
    for group in std::mem::take(&mut prepared.groups) {
        let known = context.store.group_dependencies(verdicts.method, &folder.join(group.key()))?;
        let is_unaffected = known.is_some_and(|known| bodies.iter().all(|body| known.avoids(*body)));
        tracing::debug!(group = group.key(), is_unaffected, "compared with the functions in scope");
        if is_unaffected { &mut left_out } else { &mut prepared.groups }.push(group);
    }
    // With no group at all, the project would seem to have no tests.
    prepared.groups.extend(left_out.pop_if(|_| prepared.groups.is_empty()));
    Ok(left_out)
}

/// Whether the baseline has shown that any test may see the mutants after all.
pub fn are_needed(suite: &Suite, prepared: &Prepared) -> Result<bool> {
    let is_static = |placement: &Placement| matches!(placement, Placement::Switched { on, probe } if [*probe, on.site].iter().any(|site| suite.static_sites.contains(site)));
    Ok(prepared.placements.iter().any(is_static) || !prepared.untracked_reach()?.is_empty())
}

pub fn is_little_work(suite: &Suite, mutants: usize) -> bool {
    let busy = suite.groups.iter().filter(|group| !group.is_idle);
    busy.map(|group| group.cost.time).max().unwrap_or_default() * (mutants as u32) < LITTLE_WORK
}

/// Stores the dependencies of each group whose tests are all sound, for the next run.
pub fn record(PreparedRun { context, suite, dispatcher, .. }: &PreparedRun, reuse: &Reuse) -> Result<()> {
    let (health, verdicts) = (dispatcher.health(), dispatcher.verdicts);
    let mut reach: Vec<Option<Vec<Site>>> = suite.groups.iter().map(|group| group.reach.clone()).collect();
    for (site, tests) in (0..).zip(&suite.reach) {
        for test in tests {
            let sites = reach[suite.tests[*test as usize].group].as_mut();
            sites.filter(|sites| sites.last() != Some(&site)).into_iter().for_each(|sites| sites.push(site));
        }
    }
    for (group, sites) in suite.groups.iter().zip(reach) {
        let is_unsound = |test: &usize| health.tests[*test].is_flaky || health.tests[*test].needs_plain;
        let Some(sites) = sites.filter(|_| !group.tests.iter().any(is_unsound)) else { continue };
        let key = context.folder.join(&group.key);
        let earlier = context.store.group_dependencies(verdicts.method, &key)?.filter(|_| !verdicts.is_fresh);
        // This build may have switches in only some of the files that an earlier one told of.
        let mut avoided: Vec<_> = earlier
            .iter()
            .flat_map(Dependencies::avoided)
            .filter(|body| !reuse.reports_entry(*body))
            .collect();
        avoided.extend(reuse.dependencies(&sites).avoided());
        avoided.sort_unstable();
        context.store.set_group_dependencies(
            verdicts.method,
            &key,
            &Dependencies::avoiding(avoided.into_iter()),
        )?;
    }
    Ok(())
}
