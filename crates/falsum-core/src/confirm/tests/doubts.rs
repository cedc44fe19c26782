//! Failures that are no kills.

use super::table::given;
use crate::fake::REUSED;
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::suite::HealthReport;

#[test]
fn the_time_that_switched_code_takes_proves_no_hang() {
    given(SharedProcess).expect(&["first a: times out", "=> plain path: Slow"]);
    given(SharedProcess).expect(&["first a: overworks", "=> plain path: Slow"]);
    given(SharedProcess).trusted("b").expect(&[
        "first b: fails",
        "in order a b: times out",
        "=> plain path: Slow",
    ]);
}

#[test]
fn a_mutant_that_is_only_slow_is_not_detected() {
    given(SharedProcess).plain().expect(&[
        "first a: times out",
        "control a: passes",
        "repeat a within 5.6s: passes",
        "=> passed",
    ]);
}

#[test]
fn a_broken_run_is_tried_once_more_and_is_never_a_kill() {
    given(SharedProcess).expect(&["first a: breaks", "repeat a: passes", "=> passed"]);
    given(SharedProcess).expect(&["first a: breaks", "repeat a: breaks", "=> error: no worker"]);
}

#[test]
fn a_run_that_tested_nothing_has_no_killer() {
    let refused = "=> error: the tests made a system call that is not allowed here";
    for table in [
        ["first a: does not compile", "=> unviable: a type error"],
        ["first a: is the same program", "=> ignored: equivalent: a proof"],
        ["first a: blames the switch", "=> plain path: Untracked"],
        ["first a: breaks the seal", refused],
    ] {
        given(SharedProcess).expect(&table);
    }
}

#[test]
fn a_test_that_also_fails_with_no_mutant_is_flaky() {
    let table =
        ["first a: fails", "3x repeat a: fails", "control a: a fails", "=> start again", "=> a: Flaky [a]"];
    given(SharedProcess).expect(&table);
    given(SharedProcess).plain().expect(&[
        "first a: times out",
        "control a: times out",
        "=> start again",
        "=> a: Flaky []",
    ]);
}

#[test]
fn a_failed_control_blames_the_test_that_it_names_or_else_the_whole_batch() {
    given(SharedProcess).plain().expect(&[
        "first a b c: times out",
        "control a b c: b fails",
        "=> start again",
        "=> b: Flaky [b]",
    ]);
    given(SharedProcess).plain().expect(&[
        "first a b c: times out",
        "control a b c: fails",
        "=> start again",
        "=> a: Flaky []",
        "=> b: Flaky []",
        "=> c: Flaky []",
    ]);
}

#[test]
fn a_control_that_cannot_run_is_an_error_and_blames_no_test() {
    given(SharedProcess).plain().expect(&["first a: times out", "control a: breaks", "=> error: no worker"]);
    given(SharedProcess).plain().expect(&[
        "first a: times out",
        "control a: does not compile",
        "=> error: a type error",
    ]);
}

#[test]
fn tests_that_fail_only_without_the_rest_of_their_group_leave_the_verdict_to_it() {
    let (first, end) = ("first b c: times out", ["=> run a b c instead", "=> c: FailsAlone"]);
    let always = [first, "3x control b c: c fails", "control a b c: passes"];
    let at_times = [first, "control b c: c fails", "control b c: passes", "8x control a b c: passes"];
    given(SharedProcess).plain().expect(&[&always[..], &end].concat());
    given(SharedProcess).plain().expect(&[&at_times[..], &end].concat());
}

#[test]
fn such_tests_are_flaky_if_the_group_fails_too() {
    let (first, end) =
        ("first b c: times out", ["control a b c: c fails", "=> start again", "=> c: Flaky [c]"]);
    let at_times = [first, "2x control b c: c fails", "control b c: passes", "7x control a b c: passes"];
    given(SharedProcess).plain().expect(&[&[first, "3x control b c: c fails"][..], &end].concat());
    given(SharedProcess).plain().expect(&[&at_times[..], &end].concat());
}

#[test]
fn a_recorded_test_may_prove_to_need_others_without_a_new_process() {
    let (recorded, first) =
        (given(REUSED).with(|given| given.suite.tests[1].is_recorded = true), "first b: loops");
    let end = ["=> run a b c instead", "=> b: FailsAlone"];
    recorded.expect(&[first, "3x control b: fails", "control a b c: passes", end[0], end[1]]);
    recorded.expect(&[first, "control b: fails", "control b: passes", "=> needs a new process"]);
    recorded.expect(&[first, "control b: breaks", "=> needs a new process"]);
}

#[test]
fn a_failure_that_does_not_repeat_is_inconsistent_if_the_original_always_passes() {
    given(SharedProcess).expect(&[
        "first a: fails",
        "repeat a: passes",
        "12x control a: passes",
        "=> a is inconsistent",
    ]);
    given(SharedProcess).expect(&[
        "first a b: b fails",
        "repeat b: passes",
        "repeat a b: passes",
        "12x control a b: passes",
        "=> b is inconsistent",
    ]);
}

#[test]
fn slow_controls_end_after_three_seconds_but_not_before_the_third() {
    let table = |controls| ["first a: fails", "repeat a: passes", controls, "=> a is inconsistent"];
    given(SharedProcess).expect(&table("3x control a: passes, takes 5000 ms"));
    given(SharedProcess).expect(&table("4x control a: passes, takes 1000 ms"));
}

#[test]
fn a_failure_that_does_not_repeat_is_flaky_if_the_original_ever_fails() {
    given(SharedProcess).expect(&[
        "first a: fails",
        "repeat a: passes",
        "5x control a: passes",
        "control a: fails",
        "=> start again",
        "=> a: Flaky []",
    ]);
}

#[test]
fn a_test_that_uses_files_and_fails_only_beside_other_workers_clashes() {
    let start = ["first a: fails", "repeat a: passes", "12x control a: passes"];
    let table = |end: &[&'static str]| [&start, end].concat();
    let uncontained = given(SharedProcess).uncontained();
    uncontained.expect(&table(&["repeat a: passes", "=> passed", "=> a: Clashes"]));
    uncontained.expect(&table(&["repeat a: fails", "=> a is inconsistent"]));
    uncontained.with(|given| given.workers = 1).expect(&table(&["=> a is inconsistent"]));
}

#[test]
fn any_doubt_in_a_reused_process_calls_for_a_new_one() {
    given(REUSED).expect(&["first a: fails", "repeat a: passes", "=> needs a new process"]);
    given(REUSED).expect(&[
        "first a: fails",
        "3x repeat a: fails",
        "control a: fails",
        "=> needs a new process",
    ]);
}

#[test]
fn a_doubt_that_remains_in_a_new_process_is_held_against_the_test() {
    let table =
        ["first a: fails", "3x repeat a: fails", "control a: fails", "=> start again", "=> a: Flaky []"];
    given(REUSED).with(|given| given.suite.groups[0].needs_new_process = true).expect(&table);
    given(Forked).expect(&table);
    given(REUSED).fresh().expect(&[
        "first a: fails",
        "3x repeat a: fails",
        "3x control a: fails",
        "control a b c: fails",
        "=> start again",
        "=> a: Flaky []",
    ]);
}

#[test]
fn a_test_that_fails_unless_other_files_are_loaded_leaves_the_verdict_to_its_group() {
    let fresh = given(Forked).fresh();
    fresh.expect(&["first a: loops", "control a: fails", "=> run a b c instead", "=> a: FailsAlone"]);
    fresh.expect(&["first a b c: loops", "control a b c: a fails", "=> start again", "=> a: Flaky [a]"]);
}

#[test]
fn a_test_that_needs_what_earlier_ones_left_in_a_reused_process_is_not_flaky() {
    let fresh = given(REUSED).fresh();
    fresh.expect(&[
        "first b: loops",
        "3x control b: fails",
        "control a b c: passes",
        "=> run a b c instead",
        "=> b: FailsAlone",
    ]);
    fresh.expect(&[
        "first b: loops",
        "control b: b fails",
        "control b: passes",
        "control a b c: b fails",
        "=> start again",
        "=> b: Flaky [b]",
    ]);
}

#[test]
fn a_killer_that_passes_after_the_preceding_tests_leaves_the_verdict_to_its_group() {
    let table = ["first b: fails", "in order a b: passes", "=> run a b c instead"];
    given(SharedProcess).trusted("b").expect(&table);
}

#[test]
fn a_test_that_fails_on_switched_code_counts_only_on_the_plain_path() {
    let table = |instead| ["first b: fails", "in order a b: passes", instead];
    let switched = given(SharedProcess).trusted("b").knowing("c", HealthReport::NeedsPlain);
    switched.expect(&table("=> run a b instead"));
    switched.plain().expect(&table("=> run a b c instead"));
}
