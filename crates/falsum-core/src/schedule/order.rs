//! Which tests a mutant meets, in which batches and in what order.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use falsum_mutate::Site;

use crate::TestId;
use crate::runner::{Isolation, StartCost};
use crate::suite::{Batch, Health, Suite, Test};

/// How many likely killers get a run each, before the rest run together.
const FIRST_TRIES: usize = 3;
/// Of many tests in suite order, this many get a run first. They kill most mutants, and it takes time to name the rest.
const FIRST_IN_ORDER: usize = 32;

/// How many short tests a mutant meets after it has made a long one slow.
const SHORT_TRIES: usize = 16;

impl Suite {
    pub(crate) fn is_reached(&self, site: Site) -> bool {
        !self.reach[site as usize].is_empty() || self.is_reached_by_unknown_tests(site)
    }

    fn is_reached_by_unknown_tests(&self, site: Site) -> bool {
        self.group_reach.contains_key(&site) || self.static_sites.contains(&site)
    }

    pub(crate) fn reaching(&self, site: Site) -> impl Iterator<Item = usize> {
        self.reach[site as usize].iter().map(|test| *test as usize)
    }

    /// A group may come more than once.
    pub(crate) fn groups_reaching(&self, site: Site) -> impl Iterator<Item = usize> {
        let whole_only = self.group_reach.get(&site).into_iter().flatten().copied();
        self.reaching(site).map(|test| self.tests[test].group).chain(whole_only)
    }

    /// Whether every test that reaches a site is flaky.
    pub(crate) fn is_left_to_flaky_tests(&self, health: &Health, site: Site) -> bool {
        !self.is_reached_by_unknown_tests(site) && self.reaching(site).all(|test| health.tests[test].is_flaky)
    }

    /// The tests that are known to reach a site.
    pub(crate) fn covering(&self, site: Site) -> Vec<TestId> {
        let mut tests: Vec<usize> = self.reaching(site).collect();
        for group in self.group_reach.get(&site).into_iter().flatten() {
            // If only one of a group's tests cannot run alone, and no other gets there, it must be that one.
            let members = self.groups[*group].tests.iter().copied();
            let dependent: Vec<usize> = members.filter(|test| self.tests[*test].dependent).collect();
            if dependent.len() == 1 && !tests.iter().any(|test| self.tests[*test].group == *group) {
                tests.extend(dependent);
            }
        }
        tests.sort_unstable();
        tests.into_iter().map(|test| self.tests[test].id).collect()
    }
}

/// On the plain path a mutant meets all tests.
pub(super) fn plain_plan(suite: &Suite) -> Vec<Batch> {
    let mut plan: Vec<Batch> = (0..suite.groups.len()).flat_map(|group| suite.as_written(group)).collect();
    if matches!(suite.isolation(), Isolation::ResetPerTest | Isolation::Reused { on_plain_path: true }) {
        plan.sort_by_cached_key(|batch| suite.cost(batch).time);
    }
    plan
}

/// The batches to try for a mutant at `site`, in order. There are none if no test reaches it. `likely` are tests that
/// have killed this mutant or its neighbours. `start` is the test at which a run can resume.
pub fn switched_plan(suite: &Suite, site: Site, likely: &[TestId], start: Option<usize>) -> Vec<Batch> {
    let is_static = suite.static_sites.contains(&site);
    let mut reaching = if is_static {
        likely_killers_of_static(suite, site, likely)
    } else {
        suite.reaching(site).collect()
    };
    // Steps are the same in every run, so the order is too. Time only sets apart the tests that wait.
    reaching.sort_by_cached_key(|index| {
        let test = &suite.tests[*index];
        let rank = likely.iter().position(|id| *id == test.id).unwrap_or(usize::MAX);
        (rank, slowness(test), !test.contained, test.cost.steps)
    });
    if suite.isolation() == Isolation::ResetPerTest {
        return quick_then_slow(suite, &reaching);
    }
    let must_load = is_static && suite.isolation() == Isolation::Forked;
    let mut plan = Vec::from_iter(start.map(|start| in_suite_order(suite, site, start)));
    if let Some(Batch { group, tests }) = plan.first().filter(|all| all.tests.len() > 4 * FIRST_IN_ORDER) {
        plan.insert(0, Batch { group: *group, tests: tests[..FIRST_IN_ORDER].to_vec() });
    }
    let mut tried: HashSet<usize> = plan.iter().flat_map(|batch| &batch.tests).copied().collect();
    for test in &reaching {
        let has_loaded_all = must_load && plan.iter().any(|batch| batch.tests.len() > 1);
        if plan.len() < FIRST_TRIES && !tried.contains(test) && !has_loaded_all {
            let batch = first_try(suite, *test, must_load);
            tried.extend(&batch.tests);
            plan.push(batch);
        }
    }
    let first_tries = plan.clone();
    let mut of_group: HashMap<usize, Vec<usize>> = HashMap::new();
    reaching.iter().for_each(|test| of_group.entry(suite.tests[*test].group).or_default().push(*test));
    let whole_only = suite.group_reach.get(&site).map_or(&[][..], Vec::as_slice);
    let (done, untried): (Vec<usize>, Vec<usize>) = reaching.iter().partition(|test| tried.contains(test));
    let groups = untried.iter().chain(&done).map(|test| suite.tests[*test].group);
    // Any test may see what was made when the code was loaded.
    let groups =
        groups.chain(whole_only.iter().copied()).chain((0..suite.groups.len()).filter(|_| is_static));
    let mut planned = HashSet::new();
    for group in groups.filter(|group| planned.insert(*group)) {
        let batches = if is_static || whole_only.contains(&group) {
            suite.as_written(group)
        } else {
            rest_of_group(suite, group, &of_group[&group], &tried)
        };
        plan.extend(batches.into_iter().filter(|batch| !first_tries.contains(batch)));
    }
    plan
}

/// The few tests that reach a site in far fewer steps than a batch which has been `tried`, each alone.
pub(super) fn shortest_tests(suite: &Suite, site: Site, tried: &Batch) -> Vec<Batch> {
    let steps = |test: &usize| suite.tests[*test].cost.steps;
    let most = suite.cost(tried).steps / 10;
    let mut tests: Vec<usize> = suite.reaching(site).filter(|test| steps(test) < most).collect();
    tests.sort_by_key(steps);
    // The very shortest may not get into the loop at all.
    let stride = tests.len().div_ceil(SHORT_TRIES).max(1);
    tests.into_iter().step_by(stride).map(|test| suite.alone(test)).collect()
}

/// A class of time: 0 is under 100 ms, and each further one starts at four times the last.
fn slowness(test: &Test) -> u32 {
    (test.cost.time.as_millis() / 100).checked_ilog(4).map_or(0, |power| power + 1)
}

/// The tests that reach a site, for a run that resumes at `start`. A kill needs those before its killer anyway, so no
/// other order would pay. The first few other tests among them run too, and a kill there holds in suite order as it is.
fn in_suite_order(suite: &Suite, site: Site, start: usize) -> Batch {
    let group = suite.tests[start].group;
    let reaching = suite.reaching(site).filter(|test| suite.tests[*test].group == group);
    let (mut tests, mut next, mut spare) = (Vec::new(), start, Some(suite.spare_time(group)));
    for test in reaching {
        let time = |other: &Test| if other.contained { other.time_in_order } else { Duration::MAX };
        spare = spare
            .and_then(|left| suite.tests[next..test].iter().map(time).try_fold(left, Duration::checked_sub));
        tests.extend(if spare.is_some() { next } else { test }..=test);
        next = test + 1;
    }
    Batch { group, tests }
}

/// A kill must hold after the tests before it. Where those cost little beside a start, they run at once.
fn first_try(suite: &Suite, test: usize, must_load: bool) -> Batch {
    let group = suite.tests[test].group;
    let pays = suite.isolation().shares_state() && suite.capabilities.start_cost == StartCost::High;
    let is_quick = |batch: &Batch| match must_load {
        true => {
            suite.members(batch).map(|test| test.time_in_order).sum::<Duration>()
                <= suite.groups[group].load_time
        }
        false => suite.cost(batch).time <= suite.spare_time(group),
    };
    let is_cheap = |batch: &Batch| is_quick(batch) && suite.is_contained(batch);
    let together = pays.then(|| [suite.whole(group), suite.up_to(test)].into_iter().find(is_cheap));
    together.flatten().unwrap_or_else(|| suite.alone(test))
}

/// The reaching tests of a group that have not been tried: the quick ones, then the slow.
fn rest_of_group(suite: &Suite, group: usize, reaching: &[usize], tried: &HashSet<usize>) -> Vec<Batch> {
    let mut tests: Vec<usize> = reaching.iter().copied().filter(|test| !tried.contains(test)).collect();
    if suite.groups[group].process_per_test {
        return tests.into_iter().map(|test| suite.alone(test)).collect();
    }
    tests.sort_unstable();
    let (quick, slow) = tests.into_iter().partition(|test| slowness(&suite.tests[*test]) == 0);
    vec![Batch { group, tests: quick }, Batch { group, tests: slow }]
}

/// For code that runs as it is loaded: the likely killers, and the tests of the code that comes next in its file.
fn likely_killers_of_static(suite: &Suite, site: Site, likely: &[TestId]) -> Vec<usize> {
    let is_tested =
        |site: &Site| !suite.static_sites.contains(site) && !suite.reach[*site as usize].is_empty();
    let next =
        (site..suite.reach.len() as Site).find(is_tested).map_or(&[][..], |site| &suite.reach[site as usize]);
    let is_likely =
        |test: &usize| likely.contains(&suite.tests[*test].id) || next.binary_search(&(*test as u32)).is_ok();
    (0..suite.tests.len()).filter(|test| !suite.tests[*test].dependent).filter(is_likely).collect()
}

/// For tests that share nothing but the start of a process: the quick ones of each group together, then the slow ones.
fn quick_then_slow(suite: &Suite, tests: &[usize]) -> Vec<Batch> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{batch_of, measured_suite};

    #[test]
    fn the_shortest_tests_take_under_a_tenth_of_the_steps_of_what_was_tried() {
        let mut suite =
            measured_suite(Isolation::SharedProcess, &[&[("a", 1), ("b", 1), ("c", 1), ("d", 1), ("e", 1)]]);
        suite.tests.iter_mut().zip([1000, 100, 99, 5, 1]).for_each(|(test, steps)| test.cost.steps = steps);
        suite.reach = vec![vec![0, 1, 2, 3]];
        assert_eq!(
            shortest_tests(&suite, 0, &batch_of(&suite, "a")),
            ["d", "c"].map(|test| batch_of(&suite, test))
        );
    }
}
