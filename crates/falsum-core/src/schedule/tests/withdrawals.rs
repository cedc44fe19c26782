//! A test that proves unreliable takes with it the verdicts that rest on it.

use crate::fake::{A, B, C, COMMAND, D, FakeTest, Project, group, mutant, test};
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::suite::HealthReport;
use crate::{Event, JudgedOn, Note, PlainReason, Route, Verdict, Warning};

fn rounds(events: &[Event]) -> Vec<(usize, JudgedOn)> {
    let round = |event: &Event| match event {
        Event::Judging { count, path } => Some((*count, *path)),
        _ => None,
    };
    events.iter().filter_map(round).collect()
}

/// It passes the baseline and its first control, and fails ever after.
fn turns_flaky(name: &'static str) -> FakeTest {
    test(name).fails_if(|now| !now.is_baseline && (now.mutant.is_some() || now.count > 2))
}

#[test]
fn the_kills_of_a_test_that_proves_flaky_are_judged_again_without_it() {
    let tests = [turns_flaky("a").reaches(B).reaches(C), test("b").kills(A).reaches(B).kills(C)];
    let found = Project::new(SharedProcess, tests).with_mutants([A, B, C].map(mutant)).judge();
    assert_eq!(found.verdicts, ["killed by b", "survived", "killed by b"]);
    assert_eq!(rounds(&found.events), [(3, JudgedOn::Switched), (1, JudgedOn::Switched)]);
    assert_eq!(found.messages(), [Event::Warning(Warning::FlakyTest { test: "a".to_owned() })]);
    assert_eq!(found.runs[3..], ["4x B: a", "a", "4x C: a", "a", "4x C: b", "b", "B: b"]);
}

#[test]
fn a_kill_that_is_withdrawn_after_the_switched_path_has_ended_is_judged_on_the_plain_path() {
    let unsteady = test("a").kills(A).uses_files().fails_if(|now| !now.is_switched && now.count % 2 == 0);
    let project =
        Project::new(SharedProcess, [unsteady, test("b")]).with_mutants([mutant(A), mutant(B).plain()]);
    let found = project.with(|project| project.is_second_worker = true).judge();
    assert_eq!(found.verdicts, ["survived", "survived"]);
    assert_eq!(found.judgements[0].route, Route::Fallback(PlainReason::Withdrawn.to_string()));
    assert_eq!(rounds(&found.events), [(1, JudgedOn::Switched), (1, JudgedOn::Plain), (1, JudgedOn::Plain)]);
}

#[test]
fn a_clash_withdraws_only_the_survivors_that_the_test_may_have_met() {
    let clashes =
        test("a").uses_files().reaches(A).reaches(D).fails_if(|now| now.mutant == Some(D) && now.count == 0);
    let groups = [group("one", [clashes.kills(C)]), group("two", [test("b").reaches(B)])];
    let project = Project::of_groups(SharedProcess, groups).with_mutants([A, B, C, D].map(mutant));
    let found = project.with(|project| project.is_second_worker = true).judge();
    assert_eq!(found.verdicts, ["survived", "survived", "killed by a", "survived"]);
    assert_eq!(found.messages(), [Event::Note(Note::Clashes { test: "a".to_owned() })]);
    assert_eq!(rounds(&found.events), [(4, JudgedOn::Switched), (1, JudgedOn::Switched)]);
    assert_eq!(found.runs[found.runs.len() - 2..], ["2x D: a", "A: a"]);
    assert!(found.health.tests[0].is_exclusive);
}

#[test]
fn any_test_may_have_met_a_survivor_in_static_code_or_one_with_no_known_tests() {
    let clashes =
        test("a").uses_files().reaches_static(D).fails_if(|now| now.mutant == Some(D) && now.count == 0);
    let together = test("c").reaches_if(B, |now| !now.before.is_empty());
    let groups = [group("one", [clashes]), group("two", [test("b").reaches_static(A), together])];
    let project = Project::of_groups(Forked, groups).with_mutants([A, B, D].map(mutant));
    let found = project.with(|project| project.is_second_worker = true).judge();
    assert_eq!(rounds(&found.events), [(3, JudgedOn::Switched), (2, JudgedOn::Switched)]);
}

#[test]
fn a_command_goes_on_judging_once_the_runner_ignores_its_flaky_test() {
    let once = test("make").kills(A).fails_if(|now| now.mutant.is_none() && now.count == 1);
    let mut project = Project::new(COMMAND, [once]).with_mutants([mutant(A).plain()]);
    project.groups[0].inner_failures = vec!["inner"];
    assert_eq!(project.judge().verdicts, ["flaky: only flaky tests run this code"]);
    project.runner.can_ignore_tests = true;
    assert_eq!(project.judge().verdicts, ["killed by make: `inner` failed"]);
}

#[test]
fn a_verdict_from_before_a_test_proved_unreliable_is_refused_and_a_second_report_changes_nothing() {
    let project = Project::new(SharedProcess, [test("a")]).with_mutants([A, B].map(mutant));
    let found = project.after_baseline(|run, _, _, subjects| {
        let (dispatcher, flaky) =
            (&run.dispatcher, HealthReport::Flaky { failed_tests: vec!["other".to_owned()] });
        let before = dispatcher.health().revision;
        dispatcher.report(&run.suite, 0, &flaky)?;
        dispatcher.submit(&subjects[0], Verdict::Killed.into(), before)?;
        let after = dispatcher.health().revision;
        dispatcher.report(&run.suite, 0, &flaky)?;
        dispatcher.submit(&subjects[1], Verdict::Survived.into(), after)
    });
    let found = found.unwrap();
    assert_eq!(found.verdicts, ["survived"]);
    assert_eq!(found.messages(), [Event::Warning(Warning::FlakyTest { test: "a".to_owned() })]);
}
