//! What batches cost, and which tests run together.

use super::Suite;
use crate::fake::{batch_of, index_of, measured_suite, ms};
use crate::runner::Isolation::SharedProcess;

/// The tests from `a` on. Each takes these milliseconds, and 100 more to start when it runs alone.
fn file_of(times: &[u64]) -> Suite {
    let tests = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"].into_iter().zip(times);
    let tests: Vec<_> =
        [("other", 1100)].into_iter().chain(tests.map(|(name, time)| (name, 100 + time))).collect();
    let mut suite = measured_suite(SharedProcess, &[&tests]);
    suite.groups[0].cost.time = ms(1100 + times.iter().sum::<u64>());
    suite.find_overheads();
    suite
}

#[test]
fn a_part_of_a_group_pays_for_one_start() {
    let suite = file_of(&[0, 20, 30]);
    assert_eq!(suite.cost(&batch_of(&suite, "b")).time, ms(120));
    assert_eq!(suite.cost(&batch_of(&suite, "a b c")).time, ms(150));
}

#[test]
fn a_whole_group_or_a_dependent_test_costs_what_the_group_did_with_the_higher_count_of_steps() {
    let mut suite = measured_suite(SharedProcess, &[&[("a", 10), ("b", 10)], &[("c", 10)]]);
    suite.groups.iter_mut().for_each(|group| (group.cost.time, group.cost.steps) = (ms(77), 5));
    suite.tests.iter_mut().for_each(|test| test.cost.steps = 4);
    suite.tests[1].dependent = true;
    let cost = |suite: &Suite, tests| {
        let cost = suite.cost(&batch_of(suite, tests));
        (cost.time, cost.steps)
    };
    assert_eq!((cost(&suite, "b"), cost(&suite, "c")), ((ms(77), 5), (ms(10), 4)));
    suite.tests[1].dependent = false;
    assert_eq!(cost(&suite, "a b"), (ms(77), 8));
}

#[test]
fn chosen_tests_run_in_the_batches_of_their_groups() {
    let groups: &[&[_]] = &[&[("a", 1), ("b", 1), ("c", 1)], &[("d", 1)], &[("e", 1), ("f", 1)]];
    let mut suite = measured_suite(SharedProcess, groups);
    suite.groups[2].process_per_test = true;
    let chosen = suite.chosen(|test| test != 1 && test != 3);
    assert_eq!(chosen, ["a c", "e", "f"].map(|tests| batch_of(&suite, tests)));
}

#[test]
fn a_test_runs_after_all_before_it_in_its_process_however_slow_they_are() {
    let mut suite = file_of(&[0, 5000, 0, 0]);
    assert_eq!(suite.up_to(index_of(&suite, "c")), batch_of(&suite, "other a b c"));
    suite.groups[0].process_per_test = true;
    assert_eq!(suite.up_to(index_of(&suite, "c")), batch_of(&suite, "c"));
}
