//! What it takes for a failure or a hang to count.

use super::table::given;
use crate::Reason;
use crate::fake::{COMMAND, REUSED, ms};
use crate::runner::Isolation::{Forked, ResetPerTest, SharedProcess};
use crate::suite::HealthReport;

const KILLED: &str = "=> killed by a";
const CONFIRMED: &str = "=> a: ConfirmedKill";
const OUT_OF_TIME: &str = "=> timeout by a: it ran out of time";

#[test]
fn a_pass_needs_no_second_run() {
    given(SharedProcess).expect(&["first a b: passes", "=> passed"]);
}

#[test]
fn a_new_killer_must_fail_three_more_times_alone_and_pass_with_no_mutant() {
    given(SharedProcess).expect(&[
        "first a b: a fails",
        "3x repeat a: fails",
        "control a: passes",
        KILLED,
        CONFIRMED,
    ]);
}

#[test]
fn a_new_killer_that_takes_a_second_is_repeated_only_once() {
    let slow = ["first a: fails", "repeat a: fails", "control a: passes", KILLED, CONFIRMED];
    given(SharedProcess).each_taking(1000).expect(&slow);
    let quick = ["first a: fails", "3x repeat a: fails", "control a: passes", KILLED, CONFIRMED];
    given(SharedProcess).each_taking(999).expect(&quick);
}

#[test]
fn a_test_that_is_slow_to_fail_is_repeated_only_once() {
    let first = "first a: fails, takes 2000 ms";
    given(SharedProcess).expect(&[first, "repeat a: fails", "control a: passes", KILLED, CONFIRMED]);
    given(Forked).expect(&[first, "repeat a: fails", "control a: passes", KILLED, CONFIRMED]);
}

#[test]
fn a_test_is_trusted_after_three_kills_and_then_needs_one_repeat_and_no_control() {
    let twice = given(SharedProcess)
        .knowing("a", HealthReport::ConfirmedKill)
        .knowing("a", HealthReport::ConfirmedKill);
    twice.expect(&["first a: fails", "3x repeat a: fails", "control a: passes", KILLED, CONFIRMED]);
    given(SharedProcess).trusted("a").expect(&["first a: fails", "repeat a: fails", KILLED, CONFIRMED]);
}

#[test]
fn a_trusted_test_that_failed_alone_is_not_repeated_if_that_is_costly() {
    let taking = |time| given(SharedProcess).trusted("a").each_taking(time);
    taking(101).expect(&["first a: fails", KILLED, CONFIRMED]);
    taking(100).expect(&["first a: fails", "repeat a: fails", KILLED, CONFIRMED]);
    taking(101).expect(&["first a b: a fails", "repeat a: fails", KILLED, CONFIRMED]);
}

#[test]
fn trust_does_not_spare_the_checks_of_a_test_that_uses_files_or_a_reused_process() {
    let checked = ["first a: fails", "repeat a: fails", "control a: passes", KILLED, CONFIRMED];
    given(SharedProcess).trusted("a").uncontained().each_taking(500).expect(&checked);
    given(REUSED).trusted("a").expect(&checked);
}

#[test]
fn checks_that_the_runner_has_made_by_itself_are_not_made_again() {
    given(SharedProcess).expect(&[
        "first a: fails, repeated 2 times",
        "repeat a: fails",
        "control a: passes",
        KILLED,
        CONFIRMED,
    ]);
    given(SharedProcess).expect(&[
        "first a: fails, but not unmutated",
        "3x repeat a: fails",
        KILLED,
        CONFIRMED,
    ]);
}

#[test]
fn a_repeat_that_breaks_confirms_no_failure_and_earns_no_trust() {
    const ERROR: &str = "=> error: no worker";
    let slow = given(SharedProcess).each_taking(1000);
    slow.expect(&["first a: fails", "repeat a: breaks", "control a: passes", ERROR]);
    given(SharedProcess).trusted("b").expect(&["first b: fails", "in order a b: breaks", ERROR]);
    given(SharedProcess).each_taking(1000).expect(&[
        "first b: fails",
        "repeat b: fails",
        "control b: passes",
        "in order a b: breaks",
        ERROR,
    ]);
}

#[test]
fn a_contained_test_that_is_reset_each_time_is_believed_at_once() {
    given(ResetPerTest).expect(&["first a b: a fails", KILLED]);
    let table = ["first a: fails", "3x repeat a: fails", "control a: passes", KILLED, CONFIRMED];
    given(ResetPerTest).uncontained().expect(&table);
}

#[test]
fn the_plain_path_builds_no_control_unless_its_process_is_reused() {
    given(REUSED).plain().expect(&["first a: fails", "3x repeat a: fails", KILLED, CONFIRMED]);
    let reused = given(crate::runner::Isolation::Reused { on_plain_path: true }).plain();
    reused.expect(&["first a: fails", "3x repeat a: fails", "control a: passes", KILLED, CONFIRMED]);
}

#[test]
fn a_failure_that_names_no_test_is_confirmed_by_its_batch_and_has_no_killer() {
    given(SharedProcess).expect(&[
        "first a b: fails",
        "3x repeat a b: fails",
        "control a b: passes",
        "=> killed",
    ]);
}

#[test]
fn a_killer_that_cannot_run_alone_is_repeated_in_its_batch() {
    let table =
        ["first a b c: a fails", "3x repeat a b c: a fails", "control a b c: passes", KILLED, CONFIRMED];
    given(SharedProcess).with(|given| given.suite.tests[0].dependent = true).expect(&table);
    given(SharedProcess).knowing("a", HealthReport::FailsAlone).expect(&table);
}

#[test]
fn a_killer_that_passes_alone_is_repeated_in_its_batch() {
    given(SharedProcess).trusted("a").expect(&[
        "first a b c: a fails",
        "repeat a: passes",
        "repeat a b c: a fails",
        KILLED,
        CONFIRMED,
    ]);
}

#[test]
fn a_choice_of_tests_that_the_baseline_never_ran_needs_a_control_even_for_a_trusted_killer() {
    given(SharedProcess).trusted("a").expect(&[
        "first a b: a fails",
        "repeat a: passes",
        "repeat a b: a fails",
        "control a b: passes",
        KILLED,
        CONFIRMED,
    ]);
}

#[test]
fn a_test_must_once_be_seen_to_pass_in_a_new_process() {
    let fresh = given(Forked).trusted("a").fresh();
    fresh.expect(&[
        "first a: fails",
        "repeat a: fails",
        "control a: passes",
        KILLED,
        "=> a: PassesFresh",
        CONFIRMED,
    ]);
    fresh.knowing("a", HealthReport::PassesFresh).expect(&[
        "first a: fails",
        "repeat a: fails",
        KILLED,
        CONFIRMED,
    ]);
}

#[test]
fn where_tests_share_state_a_kill_must_hold_after_the_preceding_tests() {
    given(SharedProcess).expect(&[
        "first b: fails",
        "3x repeat b: fails",
        "control b: passes",
        "in order a b: b fails",
        "=> killed by b",
        "=> b: ConfirmedKill",
    ]);
}

#[test]
fn the_run_after_the_preceding_tests_is_the_only_repeat_of_a_trusted_killer() {
    let table = ["first b: fails", "in order a b: b fails", "=> killed by b", "=> b: ConfirmedKill"];
    given(SharedProcess).trusted("b").expect(&table);
}

#[test]
fn preceding_tests_that_ran_already_or_that_share_nothing_are_not_run() {
    let table = |first| [first, "repeat b: fails", "=> killed by b", "=> b: ConfirmedKill"];
    given(SharedProcess).trusted("b").expect(&table("first a b: b fails"));
    let apart = given(SharedProcess).with(|given| given.suite.groups[0].process_per_test = true);
    apart.trusted("b").expect(&table("first b: fails"));
    let flaky = HealthReport::Flaky { failed_tests: Vec::new() };
    given(SharedProcess).trusted("b").knowing("a", flaky).expect(&table("first b: fails"));
}

#[test]
fn a_kill_by_a_whole_command_names_the_test_inside_it() {
    let table =
        ["first a: inner fails", "3x repeat a: inner fails", "=> killed by a: `inner` failed", CONFIRMED];
    given(COMMAND).plain().expect(&table);
}

#[test]
fn an_endless_loop_needs_no_repeat_if_nothing_else_can_be_the_cause() {
    let steps = "=> timeout by a: it ran a thousand times the usual number of steps";
    given(SharedProcess).expect(&["first a: loops", steps, CONFIRMED]);
    given(REUSED).expect(&["first a: loops", "control a: passes", steps, CONFIRMED]);
    let uncontained = given(SharedProcess).uncontained();
    uncontained.expect(&["first a: loops", "repeat a: loops", "control a: passes", steps, CONFIRMED]);
}

#[test]
fn a_deadlock_must_repeat() {
    given(SharedProcess).expect(&[
        "first a: deadlocks",
        "repeat a: deadlocks",
        "control a: passes",
        "=> timeout by a: every thread waits for another",
        CONFIRMED,
    ]);
}

#[test]
fn running_out_of_memory_is_not_repeated_but_must_hold_after_the_preceding_tests() {
    given(SharedProcess).expect(&["first b: eats memory", "in order a b: passes", "=> run a b c instead"]);
    given(SharedProcess).expect(&[
        "first a: eats memory",
        "=> timeout by a: it used more memory than the limit, and was stopped",
    ]);
}

#[test]
fn a_run_that_is_out_of_time_gets_a_longer_try_that_follows_the_speed_of_the_machine() {
    let table = |control, repeat| ["first a: times out", control, repeat, OUT_OF_TIME];
    given(SharedProcess).plain().expect(&table("control a: passes", "repeat a within 5.6s: times out"));
    given(SharedProcess)
        .plain()
        .expect(&table("control a: passes, takes 100 ms", "repeat a within 11s: times out"));
    let with_timeout = given(SharedProcess).plain().with(|given| given.options.timeout = Some(ms(3000)));
    with_timeout.expect(&table("control a: passes", "repeat a within 3s: times out"));
    with_timeout.expect(&table("control a: passes, takes 4000 ms", "repeat a within 8s: times out"));
}

#[test]
fn a_contained_run_that_had_the_processor_all_along_needs_no_longer_try() {
    given(SharedProcess).plain().expect(&[
        "first a: times out, busy 5100 ms",
        "control a: passes",
        OUT_OF_TIME,
    ]);
    let table = |first| [first, "control a: passes", "repeat a within 5.6s: times out", OUT_OF_TIME];
    given(SharedProcess).plain().expect(&table("first a: times out, busy 5000 ms"));
    given(SharedProcess).plain().uncontained().expect(&table("first a: times out, busy 5100 ms"));
}

#[test]
fn a_failure_on_the_longer_try_is_confirmed_under_the_longer_limit() {
    given(SharedProcess).plain().trusted("a").expect(&[
        "first a: times out",
        "control a: passes",
        "2x repeat a within 5.6s: fails",
        KILLED,
        CONFIRMED,
    ]);
}

#[test]
fn the_last_repeat_gives_the_verdict_unless_it_only_ran_out_of_time() {
    let trusted = given(SharedProcess).trusted("a");
    trusted.expect(&["first a: fails", "repeat a: times out", KILLED, CONFIRMED]);
    trusted.expect(&["first a: deadlocks", "repeat a: fails", KILLED, CONFIRMED]);
}

#[test]
fn a_failure_in_a_fork_of_a_saved_state_must_also_show_without_that_state_or_end_with_the_mutant() {
    let resuming = given(Forked).trusted("b").each_taking(500).with(|given| given.start = Some(1));
    let killed = ["=> killed by b", "=> b: ConfirmedKill"];
    resuming.expect(&[&["first b: fails, resumed and checked"], &killed[..]].concat());
    resuming.expect(&[&["first b: fails, resumed", "repeat b: fails"], &killed[..]].concat());
    resuming.expect(&["first b: fails, resumed", "repeat b: passes", "first b: fails", "=> cannot resume"]);
}

#[test]
fn a_failure_in_a_fork_is_not_repeated_if_the_pass_in_suite_order_will_try_it() {
    let with_reaching = |reaching: &[u32]| {
        given(Forked).trusted("c").with(|given| {
            given.suite.tests[1].time_in_order = ms(500);
            (given.start, given.reaching) = (Some(0), reaching.to_vec());
        })
    };
    let proposed = format!("=> killed by c: {}", Reason::KilledInSearch);
    with_reaching(&[0, 2]).expect(&["first a c: c fails, resumed", &proposed, "=> c: ConfirmedKill"]);
    // What the run in order shows is not known yet.
    with_reaching(&[0, 2]).expect(&[
        "first c: c fails, resumed",
        "repeat c: c fails",
        "in order a c: c fails",
        &proposed,
        "=> c: ConfirmedKill",
    ]);
    with_reaching(&[0, 2]).expect(&[
        "first a c: fails, resumed",
        "repeat a c: passes",
        "first a c: fails",
        "=> cannot resume",
    ]);
}

#[test]
fn switched_code_that_only_waits_is_judged_by_the_clock() {
    let table = |last, end| ["first a: times out, waiting", "control a: passes", last, end];
    given(SharedProcess).expect(&table("repeat a within 5.6s: times out, waiting", OUT_OF_TIME));
    given(SharedProcess).expect(&table("repeat a within 5.6s: times out", "=> plain path: Slow"));
}
