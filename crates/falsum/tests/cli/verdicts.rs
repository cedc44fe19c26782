//! Suites that mislead mutation tools. Each is judged on both paths, which must agree.

use crate::support::{ERROR, Fixture};

#[test]
fn each_kind_of_verdict_is_given() {
    let report = Fixture::new("basic").judged(&[]);
    report.assert(&[
        ("is_adult", "age >= 18", "true", "killed"),
        ("is_adult", "age >= 18", "age > 18", "survived"),
        ("record", "log.push", "", "survived"),
        ("record", "log.push", ERROR, "killed"),
        ("unused", "&&", "left || right", "uncovered"),
        ("join", "left + right", "left - right", "unviable"),
        ("join", "left + right", "{ String::new() }", "killed"),
    ]);
    assert!(report.mutants.iter().all(|mutant| mutant.json["judgedOn"] == "switched"));
    assert_eq!(report.killer(report.find("join", "", "{ String::new() }")), "joins");
}

#[test]
fn nested_repeated_and_odd_test_names_select_the_right_test() {
    let fixture = Fixture::new("test-names");
    let report = fixture.judged(&[]);
    assert_eq!(report.killer(report.find("yes", "true", "false")), "check::check::r#match");
    fixture.falsum(&["run", "--", "no.*such(test"]).expect(3).says("no test ran");
    fixture.falsum(&["run", "--test-cmd", "cargo test no_such_test"]).expect(3).says("no test ran");
}

#[test]
fn a_mutant_that_breaks_the_set_up_of_a_custom_harness_is_killed() {
    Fixture::new("set-up")
        .judged(&[])
        .assert(&[("connect", "push", "", "killed"), ("connect", "push", ERROR, "killed")]);
}

#[test]
fn constants_are_judged_by_every_test_that_can_see_them() {
    let report = Fixture::new("constants").judged(&[]);
    report.assert(&[
        ("LIMIT", "10", "11", "killed"),
        ("UNCHECKED", "20", "21", "survived"),
        ("SAME", "2 < 5", "2 <= 5", "ignored"),
        ("WIDTH", "3", "4", "killed"),
        ("ZERO", "0", "1", "killed"),
        ("double", "value + value", "value * value", "killed"),
        ("only_at_run_time", "value * value", "value + value", "killed"),
        ("buffer::EXTRA", "6", "7", "killed"),
    ]);
    for (item, path) in [
        ("LIMIT", "switched"),
        ("only_at_run_time", "switched"),
        ("buffer::EXTRA", "switched"),
        ("ZERO", "plain"),
        ("double", "plain"),
    ] {
        assert_eq!(
            report.mutants.iter().find(|mutant| mutant.item == item).unwrap().json["judgedOn"],
            path,
            "{item}"
        );
    }
}

#[test]
fn a_cached_value_is_killed_by_the_later_test_that_checks_it() {
    let report = Fixture::new("lazy-static").judged(&[]);
    assert_eq!(report.killer(report.find("answer", "42", "43")), "b_checks");
    assert_eq!(report.killer(report.find("GREETING", "true", "false")), "b_checks");
}

#[test]
fn a_mutant_that_wrecks_state_and_files_leaves_the_next_unharmed() {
    let fixture = Fixture::new("global-state");
    let report = fixture.judged(&[]);
    report.assert(&[
        ("tidy", "wipe", "true", "killed"),
        ("tidy", "wipe", "false", "survived"),
        ("unchecked", "true", "false", "survived"),
    ]);
    assert!(!report.stderr.contains("flaky"), "{}", report.stderr);
    assert_eq!(fixture.read("data.txt"), "data\n");
}

#[test]
fn code_reached_only_in_a_subprocess_a_thread_or_a_doctest_is_judged() {
    let report = Fixture::new("hidden-reach").judged(&["--operators", "boolean"]);
    for item in ["in_child", "in_bare_child", "in_lost_child", "in_thread", "in_doctest"] {
        report.assert(&[(item, "true", "false", "killed")]);
    }
    assert_eq!(report.find("in_bare_child", "", "false").json["judgedOn"], "switched");
    assert!(
        report
            .killer(report.find("in_doctest_that_must_panic", "false", "true"))
            .contains("in_doctest_that_must_panic")
    );
}

#[test]
fn code_that_is_not_in_the_build_is_ignored_until_its_feature_is_on() {
    let fixture = Fixture::new("features");
    let report = fixture.judged(&[]);
    report.assert(&[("usual", "true", "false", "killed"), ("steps", "\"here\"", "{}", "killed")]);
    for mutant in [
        report.find("extra", "", "false"),
        report.find("elsewhere", "", "false"),
        report.find("steps", "\"elsewhere\"", ERROR),
    ] {
        assert_eq!(
            (&mutant.json["status"], &mutant.json["statusReason"]),
            (&"Ignored".into(), &"not in this build".into())
        );
    }
    fixture.report(&["run", "--", "--features", "extra"]).assert(&[("extra", "true", "false", "killed")]);
    let by_command = fixture.report(&["run", "--operators", "boolean", "--test-cmd", "cargo test"]);
    by_command.assert(&[("extra", "true", "false", "ignored"), ("usual", "true", "false", "killed")]);
}

#[test]
fn one_stall_of_the_machine_is_no_timeout() {
    Fixture::new("slow-test")
        .judged(&["--operators", "boolean"])
        .assert(&[("ready", "true", "false", "survived")]);
}

#[test]
fn a_flaky_test_is_named_and_kills_nothing() {
    let report = Fixture::new("flaky").judged(&[]);
    assert!(report.stderr.contains("`fickle` is flaky"), "{}", report.stderr);
    assert!(
        report
            .mutants
            .iter()
            .all(|mutant| mutant.verdict == if mutant.item == "checked" { "killed" } else { "survived" })
    );
}

#[test]
fn snapshots_are_not_updated_whatever_the_configuration_says() {
    let report = Fixture::new("snapshots").judged(&["--operators", "number"]);
    report.assert(&[("with_insta", "7", "8", "killed"), ("with_expect", "9", "10", "killed")]);
}

#[test]
fn warnings_as_errors_kill_nothing_and_the_users_flags_still_hold() {
    let fixture = Fixture::new("deny-warnings");
    fixture.judged(&[]).assert(&[("note", "push", "", "survived"), ("note", "push", "{}", "survived")]);
    fixture
        .report(&["run", "--comprehensive", "--test-cmd", "cargo test"])
        .assert(&[("note", "push", "", "survived")]);
}

#[test]
fn tests_that_depend_on_order_give_the_whole_suites_verdict() {
    let report = Fixture::new("test-order").judged(&[]);
    report.assert(&[
        ("open", "5", "6", "killed"),
        ("is_open", "5", "6", "killed"),
        ("top_up", "fetch_max", "", "survived"),
    ]);
    assert!(!report.stderr.contains("flaky"), "{}", report.stderr);
}

#[test]
fn only_the_earlier_tests_that_leave_something_in_the_process_run_again_for_a_kill() {
    let fixture = Fixture::new("test-order");
    let functions =
        ["checked", "heap", "variable", "folder"].map(|name| format!("pub fn {name}() -> bool {{ true }}\n"));
    let tests = r#"#[cfg(test)]
mod tests {
    use std::env::*;
    static SEEN: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
    #[test] fn a_leaves_nothing() { assert!(vec![1].len() == 1) }
    #[test] fn b_fills() { SEEN.lock().unwrap().push(1) }
    #[test] fn c_sets() { unsafe { set_var("IS_SET", "1") } }
    #[test] fn d_moves() { set_current_dir("src").unwrap() }
    #[test] fn e_checks() { assert!(super::checked()) }
    #[test] fn f_heap() { assert!(super::heap() || !SEEN.lock().unwrap().is_empty()) }
    #[test] fn g_variable() { assert!(super::variable() || var("IS_SET").is_ok()) }
    #[test] fn h_folder() { assert!(super::folder() || current_dir().unwrap().ends_with("src")) }
}"#;
    fixture.write("src/lib.rs", functions.concat() + tests);
    let report = fixture.report(&["run", "--operators", "boolean"]);
    report.assert_items(&[
        ("checked", "killed"),
        ("heap", "survived"),
        ("variable", "survived"),
        ("folder", "survived"),
    ]);
    let in_order = format!(
        "mutant={} purpose=InOrder first=\"tests::b_fills\" tests=4",
        report.find("checked", "true", "false").id
    );
    assert!(fixture.read(".falsum/debug.log").contains(&in_order));
}

#[test]
fn the_statics_of_a_crate_that_is_named_like_the_harness_are_watched_too() {
    let fixture = Fixture::new("test-order");
    fixture.write("src/lib.rs", "pub fn on() -> bool { true }\n");
    fixture.write(
        "tests/test.rs",
        "static SEEN: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        #[test] fn a_fills() { SEEN.set(()).unwrap() }
        #[test] fn b_is_fooled() { assert!(test_order::on() || SEEN.get().is_some()) }",
    );
    fixture.report(&["run", "--operators", "boolean"]).assert(&[("on", "true", "false", "survived")]);
}

#[test]
fn a_test_that_would_wait_for_ever_without_the_one_before_it_still_kills() {
    let fixture = Fixture::new("test-order");
    fixture.write(
        "src/lib.rs",
        "static READY: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        pub fn on() -> bool { true }
        #[test] fn a_starts() { READY.set(()).unwrap() }
        #[test] fn b_waits() { READY.wait(); assert!(on()) }",
    );
    fixture.report(&["run", "--operators", "boolean"]).assert(&[("on", "true", "false", "killed")]);
}

#[test]
#[ignore = "full tier"]
fn a_longer_loop_survives_and_an_endless_one_times_out() {
    let fixture = Fixture::new("long-loops");
    let args = ["--operators", "condition-false,delete-statement"];
    let report = fixture.judged(&args);
    report.assert(&[("spin", "short", "false", "survived")]);
    let hang = report.mutants.iter().find(|mutant| mutant.old == "queue.pop();").unwrap();
    assert!(hang.verdict == "timeout" && hang.json["statusReason"].as_str().unwrap().contains("steps"));
    assert!(report.find("hand_over", "send", "").json["statusReason"].as_str().unwrap().contains("waits"));

    let confirmed = fixture.report(&[&["run", "--confirm", "--timeout", "3"], &args[..]].concat());
    assert_eq!(confirmed.verdicts(), report.verdicts());
    assert_eq!(
        confirmed.find("hand_over", "send", "").json["statusReason"],
        "every thread waits for another"
    );
}

#[test]
fn an_error_that_a_test_expects_or_swallows_survives() {
    Fixture::new("expected-errors").judged(&[]).assert(&[
        ("refuse", "log.clear", ERROR, "survived"),
        ("swallowed", "log.sort", ERROR, "survived"),
        ("quoted", "value < 9", "value <= 9", "killed"),
    ]);
}

#[test]
fn one_crates_tests_kill_anothers_mutants_even_through_a_build_script() {
    let report = Fixture::new("workspace").judged(&[]);
    report
        .assert(&[("at_run_time", "true", "false", "killed"), ("at_build_time", "true", "false", "killed")]);
    assert_eq!(report.find("at_run_time", "", "false").json["judgedOn"], "switched");
    assert_eq!(report.count("unviable"), 2);
}

#[test]
fn tests_that_need_a_process_each_get_one() {
    let fixture = Fixture::new("process-per-test");
    let report = fixture.judged(&[]);
    assert!(report.stderr.contains("each gets its own"), "{}", report.stderr);
    report.assert(&[
        ("start", "", "{ false }", "killed"),
        ("mode", "", "{ None }", "killed"),
        ("mode", "", "{ Some(\"\") }", "survived"),
    ]);

    fixture.write(".config/nextest.toml", "");
    let configured = fixture.report(&["run"]);
    assert_eq!(configured.verdicts(), report.verdicts());
    assert!(!configured.stderr.contains("each gets its own"));
}

#[test]
fn a_test_that_only_switches_upset_is_heard_on_the_plain_path() {
    let report = Fixture::new("reads-own-source").judged(&[]);
    report.assert(&[("checked", "true", "false", "killed"), ("pinned", "7", "8", "killed")]);
    assert_eq!(report.find("checked", "", "false").json["judgedOn"], "switched");
}
