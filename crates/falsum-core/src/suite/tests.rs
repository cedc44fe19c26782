//! What batches cost, and which tests run together.

use super::{Batch, Suite, TestHealth};
use crate::fake::{batch_of, index_of, measured_suite, ms};
use crate::runner::Isolation::SharedProcess;

/// The tests from `a` on. Each takes these milliseconds, and 100 more to start when it runs alone.
/// A slow test in another file keeps the group from being cheap.
fn file_of(times: &[u64]) -> Suite {
    let tests = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"].into_iter().zip(times);
    let tests: Vec<_> =
        [("other", 1100)].into_iter().chain(tests.map(|(name, time)| (name, 100 + time))).collect();
    let mut suite = measured_suite(SharedProcess, &[&tests]);
    suite.tests[1..].iter_mut().for_each(|test| test.file = 1);
    suite.groups[0].cost.time = ms(1100 + times.iter().sum::<u64>());
    suite.cheap_files.clear();
    suite.find_cheap_files();
    suite
}

fn neighbours(suite: &Suite, test: &str) -> String {
    let tests = suite.neighbours(index_of(suite, test)).to_vec();
    suite.names(&Batch { group: 0, tests }).join(" ")
}

fn with_preceding(suite: &Suite, killer: &str, health: TestHealth) -> String {
    suite.names(&suite.with_preceding(index_of(suite, killer), health)).join(" ")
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
fn all_tests_of_a_group_under_a_quarter_of_a_second_are_neighbours() {
    let in_two_files = |time| {
        let mut suite = measured_suite(SharedProcess, &[&[("a", 100), ("b", time)]]);
        suite.tests[1].file = 1;
        suite.find_cheap_files();
        neighbours(&suite, "b")
    };
    assert_eq!(in_two_files(149), "a b");
    assert_eq!(in_two_files(150), "b");
}

#[test]
fn in_a_slow_group_so_are_those_of_a_file_that_takes_less_without_its_starts() {
    assert_eq!(neighbours(&file_of(&[0, 249, 0]), "c"), "a b c");
    assert_eq!(neighbours(&file_of(&[0, 250, 0]), "c"), "a");
}

#[test]
fn in_a_slow_file_they_are_the_quick_tests_up_to_the_first_slow_one() {
    assert_eq!(neighbours(&file_of(&[0, 24, 25, 0, 300]), "a"), "a b");
}

#[test]
fn a_file_whose_quick_tests_are_too_many_has_no_neighbours() {
    assert_eq!(neighbours(&file_of(&[[0].as_slice(), &[24; 11]].concat()), "a"), "");
}

#[test]
fn one_unusually_quick_start_does_not_make_the_other_tests_look_slow() {
    // Alone these take 900 ms more than together, so a start takes 225 ms and not 10.
    let mut suite = measured_suite(SharedProcess, &[&[("a", 10), ("b", 240), ("c", 240), ("d", 910)]]);
    suite.groups[0].cost.time = ms(500);
    suite.find_cheap_files();
    assert_eq!(neighbours(&suite, "a"), "a b c");
}

#[test]
fn a_kill_is_checked_after_the_quick_tests_before_it_and_after_all_if_the_killer_is_sensitive_to_order() {
    let suite = file_of(&[0, 5000, 0, 0, 0]);
    assert_eq!(with_preceding(&suite, "d", TestHealth::default()), "a c d");
    let sensitive = TestHealth { is_order_sensitive: true, confirmed_kills: 1, ..TestHealth::default() };
    assert_eq!(with_preceding(&suite, "d", sensitive), "a b c d");
    assert_eq!(with_preceding(&file_of(&[0, 300, 0]), "c", TestHealth::default()), "a c");
}

#[test]
fn the_first_kill_of_a_slow_test_is_checked_after_slow_ones_too_if_that_takes_under_two_seconds() {
    let (new, proven) = (TestHealth::default(), TestHealth { confirmed_kills: 1, ..TestHealth::default() });
    assert_eq!(with_preceding(&file_of(&[0, 900, 999]), "c", new), "a b c");
    assert_eq!(with_preceding(&file_of(&[0, 900, 1000]), "c", new), "a c");
    assert_eq!(with_preceding(&file_of(&[0, 900, 999]), "c", proven), "a c");
}

#[test]
fn the_preceding_tests_are_of_all_files_in_a_cheap_group_and_none_if_each_test_has_its_own_process() {
    let sensitive = TestHealth { is_order_sensitive: true, ..TestHealth::default() };
    let mut suite = measured_suite(SharedProcess, &[&[("a", 1), ("b", 1), ("c", 1)]]);
    (suite.tests[1].file, suite.tests[2].file) = (1, 1);
    assert_eq!(with_preceding(&suite, "c", sensitive), "a b c");
    suite.groups[0].process_per_test = true;
    suite.cheap_files.clear();
    suite.find_cheap_files();
    assert_eq!(with_preceding(&suite, "c", sensitive), "c");
}
