//! The search is checked against `own`, the project's own command.

use crate::fake::{A, B, FakeTest, Project, group, mutant, test};
use crate::runner::Isolation::Forked;
use crate::runner::Settling;
use crate::suite::HealthReport;
use crate::{Event, Note, PlainReason, Route};

/// A project whose runner finds some tests, and whose own command runs others.
fn differing(found: impl IntoIterator<Item = FakeTest>, run: impl IntoIterator<Item = FakeTest>) -> Project {
    let project = Project::new(Forked, found).with_own_command([]);
    project.with(|project| project.own_command = Some(run.into_iter().collect()))
}

fn names(project: &Project) -> Vec<String> {
    project.measure().suite.tests.into_iter().map(|test| test.name).collect()
}

#[test]
fn the_command_runs_first_and_nothing_is_said_if_it_agrees() {
    let found = differing([test("a"), test("b")], [test("a"), test("b")]).measure();
    assert_eq!((&*found.baseline[0], found.messages(), found.suite.tests.len()), ("own", vec![], 2));
}

#[test]
fn it_does_not_run_where_the_search_runs_the_same_programs() {
    let project = differing([test("a")], [test("a")])
        .with(|project| project.capabilities.settling = Settling::Switched);
    assert!(!project.measure().baseline.contains(&"own".to_owned()));
}

#[test]
fn a_test_that_the_command_does_not_run_kills_nothing() {
    let live = |name| test(name).in_file("live").kills(A);
    let found = differing([test("a").reaches(A), live("b"), live("c")], [test("a")]).judge();
    assert_eq!(found.verdicts, ["survived"]);
    assert_eq!(found.messages(), [Event::Note(Note::TestsLeftOut { first: "b".to_owned(), others: 1 })]);
}

#[test]
fn names_count_only_in_a_file_where_the_command_runs_fewer_tests() {
    assert_eq!(names(&differing([test("a"), test("port 1")], [test("a"), test("port 2")])), ["a", "port 1"]);
    let skipping = differing([test("a"), test("skipped")], [test("a")]);
    assert_eq!((names(&skipping), skipping.measure().messages()), (vec!["a".to_owned()], vec![]));
}

#[test]
fn code_that_only_the_command_reaches_is_judged_by_it() {
    let more = [test("b").in_file("x").kills(B), test("c").in_file("y")];
    let found = Project::new(Forked, [test("a").kills(A)])
        .with_own_command(more)
        .with_mutants([A, B].map(mutant))
        .judge();
    assert_eq!(found.verdicts, ["killed by a", "killed by own: `b` failed"]);
    assert_eq!(found.judgements[1].route, Route::Fallback(PlainReason::ReachedByOwnCommand.to_string()));
    assert_eq!(found.messages(), [Event::Note(Note::TestsNotFound { first: "x".to_owned(), others: 1 })]);
}

#[test]
fn the_command_alone_judges_if_the_tests_pass_only_under_it() {
    for found in [vec![test("a").always_fails()], vec![]] {
        let found = differing(found, [test("a").kills(A)]).judge();
        assert_eq!(found.verdicts, ["killed by own: `a` failed"]);
        assert!(matches!(found.messages().last(), Some(Event::Note(Note::OnlyOwnCommand { .. }))));
    }
}

#[test]
fn a_command_that_passes_because_it_runs_no_test_judges_nothing() {
    assert!(differing([], []).error().contains("no test ran"));
    assert!(differing([test("a").always_fails()], []).try_to_judge().is_err());
}

#[test]
fn a_command_that_fails_is_an_error_though_the_search_passes() {
    assert!(
        differing([test("a")], [test("a"), test("check at exit").always_fails()])
            .error()
            .contains("check at exit")
    );
    assert!(
        differing([test("a").always_fails()], [test("a").always_fails()])
            .error()
            .contains("the tests fail before any mutation")
    );
}

#[test]
fn a_command_that_fails_only_on_switched_code_still_settles() {
    let reads_source = test("b").fails_if(|now| now.is_switched).sees(A);
    let found = differing([test("a").reaches(A)], [test("a"), reads_source]).judge();
    assert_eq!((found.messages(), found.verdicts), (vec![], vec!["killed by own: `b` failed".to_owned()]));
}

#[test]
fn a_flaky_command_is_given_up_and_the_search_settles_with_its_own_tests() {
    let unsteady = test("b").fails_if(|now| now.mutant.is_none() && now.count < 2);
    let found = differing([test("a").reaches(A), test("b").sees(A)], [test("a"), unsteady]).judge();
    assert_eq!(
        (found.messages(), found.verdicts),
        (vec![Event::Note(Note::OwnCommandFlaky)], vec!["killed by b".to_owned()])
    );
}

#[test]
fn so_is_a_command_with_a_test_that_the_search_knows_to_be_flaky() {
    let found = differing([test("a").reaches(A), test("b").flaky()], [test("a"), test("c")]).judge();
    assert_eq!(found.verdicts, ["survived"]);
    assert!(!found.runs.iter().any(|run| run.contains("own")));
}

#[test]
fn a_replay_runs_nothing_but_the_command() {
    let project = Project::of_groups(Forked, [group("one", [test("a").kills(A)])]).with_own_command([]);
    let replay =
        |project: &mut Project| (project.options.replaying, project.options.switching) = (true, false);
    let found = project.with_mutants([mutant(A).plain()]).with(replay).judge();
    assert_eq!(found.verdicts, ["killed by own: `a` failed"]);
    assert!(found.baseline.iter().all(|run| run.contains("own")), "{:?}", found.baseline);
}

#[test]
fn code_that_only_a_flaky_command_runs_has_no_verdict() {
    let found = differing([test("a"), test("b").flaky()], [test("a"), test("c").kills(A)]).judge();
    assert_eq!(found.verdicts, ["flaky: only flaky tests run this code"]);
    assert!(found.messages().contains(&Event::Note(Note::OwnCommandFlaky)));
}

#[test]
fn the_kills_of_a_command_that_proves_flaky_are_judged_again() {
    let unlucky = test("b").fails_if(|now| now.mutant == Some(A));
    let project = differing([test("a")], [test("a"), unlucky]).with_mutants([mutant(A).plain()]);
    let found = project.after_baseline(|run, pool, dir, subjects| {
        run.judge(pool, dir, subjects)?;
        let reference = run.reference.as_ref().unwrap();
        reference.dispatcher.report(&reference.suite, 0, &HealthReport::Flaky { failed_tests: Vec::new() })
    });
    assert!(found.unwrap().verdicts.is_empty());
}
