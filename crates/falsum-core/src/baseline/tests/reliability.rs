use crate::fake::{A, B, C, COMMAND, Campaign, Project, group, mutant, test};
use crate::runner::Isolation::SharedProcess;
use crate::runner::Outcome;
use crate::{Event, Note, Overrun, Warning};

fn flaky(campaign: &Campaign) -> Vec<&str> {
    let tests = campaign.suite.tests.iter().zip(&campaign.health.tests);
    tests.filter(|(_, health)| health.is_flaky).map(|(test, _)| &*test.name).collect()
}

#[test]
fn a_test_that_both_passes_and_fails_is_set_aside_and_its_group_runs_without_it() {
    let found = Project::new(SharedProcess, [test("a").reaches(A).flaky(), test("b")]).measure();
    assert_eq!(found.baseline, ["a b", "a sealed", "b sealed", "2x a", "8x b"]);
    assert_eq!(flaky(&found), ["a"]);
    assert_eq!(found.messages(), [Event::Warning(Warning::FlakyTest { test: "a".to_owned() })]);
    assert_eq!(found.suite.reach[A as usize], [0]);
}

#[test]
fn a_failure_that_never_comes_again_is_put_down_to_other_workers() {
    let unlucky = test("a").fails_if(|now| now.count < 2).reaches_if(A, |now| now.count >= 2);
    let found = Project::new(SharedProcess, [unlucky]).measure();
    assert_eq!(found.baseline, ["a sealed", "9x a"]);
    assert!(flaky(&found).is_empty());
    assert_eq!(found.suite.reach[A as usize], [0]);
}

#[test]
fn a_test_that_has_passed_once_is_flaky_however_often_it_fails() {
    let found = Project::new(SharedProcess, [test("a").fails_if(|now| now.count != 1), test("b")]).measure();
    assert_eq!(flaky(&found), ["a"]);
}

#[test]
fn repeats_of_a_slow_test_end_after_two_seconds_but_not_before_the_second() {
    let runs = |time| {
        Project::new(COMMAND, [test("a").takes(time).fails_if(|now| now.count == 0)]).measure().baseline
    };
    assert_eq!(runs(5000), ["3x a"]);
    assert_eq!(runs(1000), ["4x a"]);
}

#[test]
fn a_test_that_passes_only_after_another_is_dependent_and_its_group_stands_for_its_reach() {
    let found =
        Project::new(SharedProcess, [test("a").reaches(A), test("b").needs("a").reaches(B)]).measure();
    assert_eq!(found.baseline, ["a b", "a sealed", "b sealed", "9x b", "8x a b"]);
    assert_eq!((found.suite.tests[0].dependent, found.suite.tests[1].dependent), (false, true));
    assert_eq!(found.suite.group_reach, [(A, vec![0]), (B, vec![0])].into());
    assert!(found.messages().is_empty());
}

#[test]
fn a_test_that_waits_for_ever_when_alone_is_stopped_and_counts_as_dependent() {
    let waits = test("b").ends_if(Outcome::Overran(Overrun::Clock), |now| {
        assert_eq!(now.conditions.limits.time.is_some(), now.before.is_empty());
        now.before.is_empty()
    });
    assert!(Project::new(SharedProcess, [test("a").reaches(A), waits]).measure().suite.tests[1].dependent);
}

#[test]
fn a_site_that_only_the_whole_group_reaches_is_noted_for_that_group() {
    let together = test("c").reaches_if(A, |now| !now.before.is_empty()).reaches(C);
    let groups = [group("one", [test("a").reaches(A)]), group("two", [test("b"), together])];
    let found = Project::of_groups(SharedProcess, groups).measure();
    assert_eq!(found.suite.group_reach, [(A, vec![1])].into());
}

#[test]
fn tests_that_pass_only_apart_get_a_process_each() {
    let found = Project::new(SharedProcess, [test("a").reaches(A), test("b").broken_by("a")]).measure();
    assert!(found.suite.groups[0].process_per_test);
    assert_eq!(found.messages(), [Event::Note(Note::NeedsProcessPerTest { file: "tests".to_owned() })]);
}

#[test]
fn a_test_that_fails_now_and_then_in_its_group_is_flaky_and_not_dependent() {
    let unsteady = test("b").needs("a").flaky();
    let found = Project::new(SharedProcess, [test("a").reaches(A), unsteady, test("c").needs("a")]).measure();
    assert_eq!(flaky(&found), ["b"]);
    assert_eq!((found.suite.tests[1].dependent, found.suite.tests[2].dependent), (false, true));
}

#[test]
fn a_group_that_fails_now_and_then_and_names_no_test_is_set_aside_whole() {
    let unsteady = test("b").fails_if(|now| !now.before.is_empty() && now.count % 2 == 0);
    let project = Project::new(SharedProcess, [test("a"), unsteady]).with_mutants([mutant(A).plain()]);
    let found = project.with(|project| project.groups[0].inner_failures = vec!["unknown"]).measure();
    assert_eq!(flaky(&found), ["a", "b"]);
}

#[test]
fn a_flaky_test_inside_a_command_costs_the_whole_command_unless_the_runner_can_ignore_it() {
    let mut project = Project::new(COMMAND, [test("make").flaky()]);
    project.groups[0].inner_failures = vec!["inner"];
    let found = project.measure();
    assert_eq!(flaky(&found), ["make"]);
    assert_eq!(found.messages(), [Event::Warning(Warning::FlakyCommand { test: "inner".to_owned() })]);
    let found = project.with(|project| project.runner.can_ignore_tests = true).measure();
    assert!(flaky(&found).is_empty());
    assert_eq!(found.messages(), [Event::Warning(Warning::FlakyTest { test: "inner".to_owned() })]);
}

#[test]
fn a_test_that_races_only_when_it_is_alone_is_dependent_and_not_flaky() {
    let races = test("b").fails_if(|now| now.before.is_empty() && now.count % 3 != 0);
    let found = Project::new(SharedProcess, [test("a").reaches(A), races]).measure();
    assert!(flaky(&found).is_empty() && found.suite.tests[1].dependent);
}
