use falsum_mutate::Site;

use crate::fake::{A, B, C, REUSED, batch_of, index_of, measured_suite};
use crate::runner::Isolation::{self, ResetPerTest, SharedProcess};
use crate::runner::StartCost;
use crate::schedule::order::plain_plan;
use crate::schedule::switched_plan;
use crate::suite::{Batch, Suite};

fn reaching(mut suite: Suite, site: Site, tests: &str) -> Suite {
    suite.reach[site as usize] = batch_of(&suite, tests).tests.iter().map(|test| *test as u32).collect();
    suite
}

fn names(suite: &Suite, plan: Vec<Batch>) -> Vec<String> {
    plan.iter().filter(|batch| !batch.tests.is_empty()).map(|batch| suite.names(batch).join(" ")).collect()
}

/// The plan for the mutant A.
fn plan(suite: &Suite, likely: &[&str]) -> Vec<String> {
    let likely: Vec<_> = likely.iter().map(|name| suite.tests[index_of(suite, name)].id).collect();
    names(suite, switched_plan(suite, A, &likely, None))
}

fn cheap_groups(isolation: Isolation) -> Suite {
    measured_suite(isolation, &[&[("a", 10), ("b", 10), ("c", 10), ("d", 10)], &[("x", 10), ("y", 10)]])
}

fn slow_group() -> Suite {
    let tests = [("a", 10), ("b", 10), ("c", 10), ("d", 10), ("e", 10), ("f", 90), ("g", 300), ("h", 900)];
    measured_suite(SharedProcess, &[&tests])
}

#[test]
fn a_mutant_that_no_test_reaches_meets_none() {
    let suite = reaching(cheap_groups(SharedProcess), B, "a");
    assert!(switched_plan(&suite, A, &[100], None).is_empty());
}

#[test]
fn three_reaching_tests_run_alone_and_then_the_others_together() {
    assert_eq!(plan(&reaching(cheap_groups(SharedProcess), A, "a b c d"), &[]), ["a", "b", "c", "d"]);
}

#[test]
fn no_batch_runs_twice() {
    assert_eq!(plan(&reaching(measured_suite(SharedProcess, &[&[("a", 10)]]), A, "a"), &[]), ["a"]);
}

#[test]
fn likely_killers_come_first_in_their_order_if_they_reach_the_mutant() {
    let suite = reaching(cheap_groups(SharedProcess), A, "a b c d");
    assert_eq!(plan(&suite, &["x", "d", "b"])[..3], ["d", "b", "a"]);
}

#[test]
fn other_tests_go_by_class_of_time_then_containment_then_steps() {
    let first = |times: [u64; 2], change: fn(&mut Suite)| {
        let mut suite =
            reaching(measured_suite(SharedProcess, &[&[("a", times[0]), ("b", times[1])]]), A, "a b");
        change(&mut suite);
        plan(&suite, &[]).remove(0)
    };
    assert_eq!(first([99, 1], |_| {}), "a");
    assert_eq!(first([100, 99], |suite| suite.tests[1].contained = false), "b");
    assert_eq!(first([399, 100], |_| {}), "a");
    assert_eq!(first([400, 399], |_| {}), "b");
    assert_eq!(
        first([1, 1], |suite| (suite.tests[0].contained, suite.tests[1].cost.steps) = (false, 9)),
        "b"
    );
    assert_eq!(first([1, 99], |suite| suite.tests[0].cost.steps = 9), "b");
}

#[test]
fn of_a_slow_group_only_the_reaching_tests_run_the_quick_ones_first() {
    assert_eq!(plan(&reaching(slow_group(), A, "a b c d f h"), &[]), ["a", "b", "c", "d f", "h"]);
    assert_eq!(plan(&reaching(slow_group(), A, "g h"), &[]), ["g", "h"]);
}

#[test]
fn where_starts_are_costly_a_likely_killer_runs_after_the_contained_tests_before_it() {
    let mut suite = reaching(slow_group(), A, "b c h");
    suite.capabilities.start_cost = StartCost::High;
    assert_eq!(plan(&suite, &[]), ["a b", "a b c", "h"]);
    suite.tests[0].contained = false;
    assert_eq!(plan(&suite, &[]), ["b", "c", "h"]);
}

#[test]
fn tests_that_need_a_process_each_never_share_a_batch() {
    let mut suite = reaching(cheap_groups(SharedProcess), A, "a b c d");
    suite.groups[0].process_per_test = true;
    assert_eq!(plan(&suite, &[]), ["a", "b", "c", "d"]);
    assert_eq!(names(&suite, plain_plan(&suite)), ["a", "b", "c", "d", "x y"]);
}

#[test]
fn a_group_that_reaches_the_mutant_only_as_a_whole_runs_whole() {
    let mut suite = slow_group();
    suite.group_reach.insert(A, vec![0]);
    assert_eq!(plan(&suite, &[]), ["a b c d e f g h"]);
}

#[test]
fn static_code_meets_its_likely_killers_then_the_tests_of_the_next_code_then_all() {
    let mut suite = reaching(reaching(cheap_groups(REUSED), B, "a"), C, "b c");
    suite.static_sites.extend([A, B]);
    suite.tests[2].dependent = true;
    assert_eq!(plan(&suite, &["d"]), ["d", "b", "a b c d", "x y"]);
    suite.static_sites.remove(&B);
    assert_eq!(plan(&suite, &[]), ["a", "a b c d", "x y"]);
    suite.reach[B as usize].clear();
    assert_eq!(plan(&suite, &[]), ["b", "a b c d", "x y"]);
}

#[test]
fn tests_that_are_reset_run_together_in_suite_order_the_quick_ones_of_all_groups_first() {
    let groups: &[&[_]] = &[&[("a", 10), ("b", 21), ("c", 20), ("d", 30), ("e", 10)], &[("x", 10)]];
    let suite = reaching(measured_suite(ResetPerTest, groups), A, "a b c d x");
    assert_eq!(plan(&suite, &["d", "c"]), ["a c", "x", "b d"]);
    assert_eq!(plan(&suite, &[]), ["a c", "x", "b d"]);
}

#[test]
fn the_plain_path_keeps_the_order_of_groups_unless_they_cost_nothing_to_start() {
    let plan = |isolation| names(&cheap_groups(isolation), plain_plan(&cheap_groups(isolation)));
    assert_eq!(plan(REUSED), ["a b c d", "x y"]);
    assert_eq!(plan(ResetPerTest), ["x y", "a b c d"]);
}

#[test]
fn a_dependent_test_covers_a_site_only_if_no_other_can_have_reached_it() {
    let mut suite = reaching(cheap_groups(SharedProcess), A, "x");
    suite.group_reach.insert(A, vec![0]);
    suite.tests[1].dependent = true;
    assert_eq!(suite.covering(A), [101, 104]);
    suite.tests[2].dependent = true;
    assert_eq!(suite.covering(A), [104]);
    suite.tests[2].dependent = false;
    assert_eq!(reaching(suite, A, "a x").covering(A), [100, 104]);
}

#[test]
fn tests_that_ran_in_a_first_try_do_not_run_again_with_the_rest() {
    let mut suite = reaching(slow_group(), A, "b f g h");
    suite.capabilities.start_cost = StartCost::High;
    suite.tests[7].cost.time = suite.tests[5].cost.time;
    suite.tests[6].cost.time = suite.tests[5].cost.time;
    assert_eq!(plan(&suite, &[]), ["a b", "f", "g", "h"]);
}

#[test]
fn the_first_of_many_tests_in_suite_order_get_a_run_of_their_own() {
    let lengths = |count| {
        let mut suite = measured_suite(Isolation::Forked, &[&vec![("a", 10); count]]);
        suite.reach[A as usize] = (0..count as u32).collect();
        let plan = switched_plan(&suite, A, &[], Some(0));
        plan.iter().map(|batch| batch.tests.len()).filter(|length| *length > 0).collect::<Vec<_>>()
    };
    assert_eq!((lengths(128), lengths(129)), (vec![128], vec![32, 129]));
}
