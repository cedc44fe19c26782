//! The limits and permissions that each run is given.

use super::table::{Given, given};
use crate::confirm::Purpose::{self, Control, First, Repeat};
use crate::confirm::Request;
use crate::fake::{REUSED, batch_of, ms};
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::runner::{Conditions, StepRate, Switches};

fn conditions(given: &Given, purpose: Purpose) -> Conditions<'static> {
    given.situation().conditions(&Request { batch: given.suite.alone(0), purpose, time_limit: None })
}

fn step_limits(given: &Given, tests: &str, purpose: Purpose) -> (Option<u64>, Vec<u64>) {
    given.situation().step_limits(&Request {
        batch: batch_of(&given.suite, tests),
        purpose,
        time_limit: None,
    })
}

fn counting_steps(mut given: Given) -> Given {
    given.suite.capabilities.step_rate = StepRate { floor: 0, per_second: 0.0 };
    given.suite.groups[0].load_steps = 20;
    (given.suite.tests[0].cost.steps, given.suite.tests[1].cost.steps) = (3, 4);
    given
}

#[test]
fn a_run_is_told_whether_a_switch_is_on() {
    assert_eq!(conditions(&given(SharedProcess), First).switches, Switches::On);
    assert_eq!(conditions(&given(SharedProcess), Control).switches, Switches::AllOff);
    assert_eq!(conditions(&given(SharedProcess).plain(), First).switches, Switches::None);
}

#[test]
fn a_control_gets_more_time_than_any_mutant_and_is_never_taken_for_a_hang() {
    let given = given(SharedProcess);
    let (first, control) = (conditions(&given, First), conditions(&given, Control));
    assert_eq!((first.limits.time, first.limits.deadlock), (Some(ms(5030)), true));
    assert_eq!((control.limits.time, control.limits.deadlock), (Some(ms(11_200)), false));
    assert_eq!((control.limits.work, control.longest_wait), (None, None));
    assert_eq!(step_limits(&given, "a", Control), (None, Vec::new()));
}

#[test]
fn a_longer_try_replaces_the_usual_time_limit() {
    let given = given(SharedProcess).with(|given| given.options.timeout = Some(ms(70)));
    assert_eq!(conditions(&given, First).limits.time, Some(ms(70)));
    let request = Request { batch: given.suite.alone(0), purpose: Repeat, time_limit: Some(ms(900)) };
    assert_eq!(given.situation().conditions(&request).limits.time, Some(ms(900)));
}

#[test]
fn processor_time_is_limited_only_in_a_run_that_is_like_the_baseline() {
    let work = |given: Given| conditions(&given, First).limits.work;
    assert_eq!(work(given(SharedProcess)), Some(ms(1100)));
    assert_eq!(work(given(Forked)), Some(ms(1100)));
    assert_eq!(work(given(Forked).fresh()), None);
    assert_eq!(work(given(SharedProcess).plain()), None);
    assert_eq!(work(given(SharedProcess).uncontained()), None);
    assert_eq!(work(given(SharedProcess).with(|given| given.options.timeout = Some(ms(70)))), None);
}

#[test]
fn only_a_contained_test_has_its_waits_cut_short() {
    let (contained, other) =
        (conditions(&given(SharedProcess), First), conditions(&given(SharedProcess).uncontained(), First));
    assert_eq!((contained.contained, contained.longest_wait), (true, Some(ms(80))));
    assert_eq!((other.contained, other.longest_wait), (false, None));
}

#[test]
fn a_run_stops_at_a_failure_only_where_that_leaves_nothing_to_clean_up() {
    let stops_and_repeats = |given: Given, purpose| {
        let conditions = conditions(&given, purpose);
        (conditions.stop_at_failure, conditions.repeat)
    };
    assert_eq!(stops_and_repeats(given(SharedProcess), First), (true, true));
    assert_eq!(stops_and_repeats(given(SharedProcess).plain(), First), (true, false));
    assert_eq!(stops_and_repeats(given(SharedProcess), Repeat), (true, false));
    assert_eq!(stops_and_repeats(given(SharedProcess), Control), (false, false));
    assert_eq!(stops_and_repeats(given(SharedProcess).uncontained(), First), (false, true));
    let orderly = given(REUSED).with(|given| given.suite.capabilities.stops_between_tests = true);
    let online = orderly.uncontained().with(|given| given.suite.uses_network = true);
    assert_eq!(stops_and_repeats(online, First), (true, false));
}

#[test]
fn a_run_gets_a_new_process_unless_a_warm_one_will_do() {
    let is_fresh = |given: Given| conditions(&given, First).fresh;
    assert!(!is_fresh(given(Forked)));
    assert!(is_fresh(given(Forked).fresh()));
    assert!(is_fresh(given(Forked).plain()));
    assert!(is_fresh(given(SharedProcess)));
}

#[test]
fn the_step_limit_allows_for_loading_and_a_fork_holds_each_test_to_its_own() {
    let forked = counting_steps(given(Forked));
    assert_eq!(step_limits(&forked, "a b", First), (Some(27_000), vec![3000, 4000]));
    assert_eq!(step_limits(&forked, "a", First), (Some(23_000), Vec::new()));
    assert_eq!(step_limits(&counting_steps(given(SharedProcess)), "a b", First), (Some(27_000), Vec::new()));
}

#[test]
fn a_recorded_test_gets_the_time_for_a_set_up_that_another_has_done() {
    let limits = |shared, purpose| {
        let given = given(SharedProcess).with(|given| given.suite.groups[0].shared_time = ms(shared));
        conditions(&given, purpose).limits
    };
    let (usual, longer) = (limits(0, First), limits(1000, First));
    assert_eq!(longer.time.unwrap() - usual.time.unwrap(), ms(3000));
    assert_eq!(longer.work.unwrap() - usual.work.unwrap(), ms(3000));
    assert_eq!(limits(1000, Control).time.unwrap() - limits(0, Control).time.unwrap(), ms(3000));
}
