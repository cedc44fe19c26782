use crate::baseline::BrokenTests;
use crate::fake::{COMMAND, FakeTest, Project, group, ms, test};
use crate::runner::Isolation::{ProcessPerTest, SharedProcess};
use crate::runner::Outcome;

const OWN_COMMAND: &str = "If they pass under your own command, give it with --test-cmd.";

/// The problem, the output and each piece of advice.
fn paragraphs(project: &Project) -> Vec<String> {
    project.error().split("\n\n").map(str::to_owned).collect()
}

fn fails_when_switched(name: &'static str) -> FakeTest {
    test(name).fails_if(|now| now.is_switched)
}

#[test]
fn tests_that_always_fail_end_the_run_with_the_flags_that_skip_them() {
    let project =
        Project::new(ProcessPerTest, [test("a"), test("b c").always_fails(), test("d").always_fails()]);
    let skip = "Fix the tests, or leave them out with --skip-test 'b c' --skip-test d";
    assert_eq!(
        paragraphs(&project),
        ["the tests fail before any mutation:", "output of b c", skip, OWN_COMMAND]
    );
}

#[test]
fn a_failing_group_is_blamed_on_the_tests_that_it_names_or_else_on_those_that_fail_alone() {
    let tests = [test("a"), test("b").needs("a"), test("c").always_fails()];
    let project = Project::new(SharedProcess, tests);
    assert_eq!(paragraphs(&project)[2], "Fix the tests, or leave them out with --skip-test c");
    let unnamed = project.with(|project| project.groups[0].inner_failures = vec!["unknown"]);
    assert_eq!(paragraphs(&unnamed)[2], "Fix the tests, or leave them out with --skip-test b --skip-test c");
}

#[test]
fn a_name_that_fails_in_two_groups_gets_one_flag() {
    let groups = ["one", "two"].map(|key| group(key, [test("a").always_fails()]));
    assert_eq!(
        paragraphs(&Project::of_groups(SharedProcess, groups))[2],
        "Fix the tests, or leave them out with --skip-test a"
    );
}

#[test]
fn to_skip_the_only_test_is_not_advised() {
    assert_eq!(paragraphs(&Project::new(SharedProcess, [test("a").always_fails()]))[2..], [OWN_COMMAND]);
}

#[test]
fn the_advice_for_a_whole_command_names_the_tests_inside_it() {
    let project = Project::new(COMMAND, [test("make").always_fails()])
        .with(|project| project.groups[0].inner_failures = vec!["inner"]);
    assert_eq!(paragraphs(&project)[2..], ["Fix the tests, or leave them out with --skip-test inner"]);
}

#[test]
fn the_advice_of_the_runner_replaces_the_usual() {
    let project = Project::new(SharedProcess, [test("a").always_fails()]);
    assert_eq!(
        paragraphs(&project.with(|project| project.runner.advice = Some("Install it.")))[2..],
        ["Install it."]
    );
}

#[test]
fn tests_that_cannot_run_are_not_said_to_fail() {
    let ending =
        |outcome| paragraphs(&Project::new(SharedProcess, [test("a").ends_if(outcome, |_| true), test("b")]));
    let broken = ending(Outcome::Broken("no worker".to_owned()));
    assert_eq!(broken, ["the tests cannot judge anything: no worker:", "output of a"]);
    let rejected = ending(Outcome::DoesNotCompile(String::new()));
    assert_eq!(rejected, ["the project does not build before any mutation:", "output of a"]);
}

#[test]
fn a_test_may_take_twice_the_given_timeout_and_a_command_the_time_of_a_build_too() {
    let taking = |isolation, time| {
        Project::new(isolation, [test("a").takes(time)])
            .with(|project| project.options.timeout = Some(ms(1000)))
    };
    assert_eq!(taking(SharedProcess, 2000).measure().baseline, ["a sealed"]);
    assert_eq!(taking(COMMAND, 9000).measure().baseline, ["a"]);
    for project in [taking(SharedProcess, 2001), taking(COMMAND, 9001)] {
        assert_eq!(paragraphs(&project)[0], "the tests take longer than --timeout before any mutation:");
    }
}

#[test]
fn a_test_that_fails_only_on_switched_code_is_kept_for_the_plain_path() {
    let found = Project::new(ProcessPerTest, [test("a"), fails_when_switched("b")]).measure();
    assert!(found.did(&["take directory 1", "sync", "build original", "b"]));
    assert_eq!((found.health.tests[0].needs_plain, found.health.tests[1].needs_plain), (false, true));
    let broken =
        BrokenTests { group: "tests".to_owned(), names: vec!["b".to_owned()], blamed: "b".to_owned() };
    assert_eq!(found.broken_by_switches, [broken]);
}

#[test]
fn a_failure_on_the_code_as_written_is_not_tried_in_another_build() {
    let mut project = Project::new(SharedProcess, [test("a").always_fails()]);
    project.options.switching = false;
    project.original_build = Some(crate::fake::BuildEnd::Rejected(""));
    assert_eq!(paragraphs(&project)[0], "the tests fail before any mutation:");
}
