//! Which tests a switched mutant meets, in which batches and in what order.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use falsum_mutate::Site;

use super::suite::{Batch, Suite, Test};
use crate::verdict::TestId;

/// How many tests get a process each before the rest are run together.
const OPENINGS: usize = 3;

pub fn is_reached(suite: &Suite, probe: Site) -> bool {
    !suite.reach[probe as usize].is_empty()
        || suite.group_reach.contains_key(&probe)
        || suite.stale.contains(&probe)
}

/// Whether every test that reaches a site has been set aside. Others may have run, but only for company.
pub fn is_left_to_flaky_tests(suite: &Suite, probe: Site) -> bool {
    !suite.stale.contains(&probe)
        && !suite.group_reach.contains_key(&probe)
        && suite.reach[probe as usize].iter().all(|test| suite.tests[*test as usize].flaky.load(Relaxed))
}

/// The tests that are known to reach a site.
pub fn covering(suite: &Suite, probe: Site) -> Vec<TestId> {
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
    let mut of_group: HashMap<usize, Vec<usize>> = HashMap::new();
    reaching.iter().for_each(|test| of_group.entry(suite.tests[*test].group).or_default().push(*test));
    let mut planned = vec![false; suite.groups.len()];
    for group in reached.chain((0..suite.groups.len()).filter(|_| thorough && is_reached(suite, probe))) {
        if std::mem::replace(&mut planned[group], true) {
            continue;
        }
        let reaching = of_group.get(&group).map_or(&[][..], Vec::as_slice);
        let mut tests: Vec<usize> = reaching.iter().copied().filter(|test| !heard.contains(test)).collect();
        // A test can see a mutant through what an earlier one left behind, so the whole group gets a say.
        let batches = if thorough || whole_only.contains(&group) || suite.is_cheap(group) {
            suite.as_written(group)
        } else if suite.groups[group].isolated {
            tests.iter().map(|test| suite.alone(*test)).collect()
        } else {
            let files: HashMap<usize, usize> =
                reaching.iter().map(|test| (suite.tests[*test].file, *test)).collect();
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
