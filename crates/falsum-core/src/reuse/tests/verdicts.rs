use super::{after, edit};
use crate::fake::{A, B, C, Campaign, D, FakeTest, Project, group, mutant, test};
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::{Event, Note};

fn is_reused(found: &Campaign) -> bool {
    let is_announced = found.messages().contains(&Event::Note(Note::VerdictsReused { count: 1 }));
    assert_eq!(is_announced, !found.runs.iter().any(|run| run.contains("A: ")), "{:?}", found.runs);
    is_announced
}

fn killing() -> Project {
    Project::new(SharedProcess, [test("a").kills(A).reaches(B), test("b").reaches(C)])
}

fn surviving() -> Project {
    Project::new(SharedProcess, [test("a").reaches(A), test("b").reaches(B)])
}

/// Changes how the tests behave, with no edit to a file.
fn tests_become<const N: usize>(tests: [FakeTest; N]) -> impl FnOnce(&mut Project) {
    |project| project.groups = vec![group("tests", tests)]
}

#[test]
fn a_kill_outlives_an_edit_to_a_function_that_its_killer_did_not_enter() {
    let found = after(killing(), edit('C'));
    assert!(is_reused(&found));
    assert_eq!(found.verdicts, ["killed by a"]);
    assert!(!is_reused(&after(killing(), edit('B'))));
    assert!(!is_reused(&after(killing(), edit('A'))));
}

#[test]
fn a_survivor_depends_on_every_test_that_it_met() {
    assert!(is_reused(&after(surviving(), edit('C'))));
    let entering = Project::new(SharedProcess, [test("a").reaches(A), test("b").reaches(A).reaches(B)]);
    assert!(!is_reused(&after(entering, edit('B'))));
}

#[test]
fn a_survivor_that_is_kept_after_an_edit_is_settled_again() {
    let found = after(surviving().with_own_command([]), |project| {
        edit('B')(project);
        project.own_command = Some(vec![test("a"), test("b").sees(A)]);
    });
    assert_eq!(found.verdicts, ["killed by b"]);
    assert!(!found.runs.contains(&"A: a".to_owned()));
}

fn in_another_environment(project: Project, change: impl FnOnce(&mut Project)) -> (bool, Vec<String>) {
    project.judge();
    project.store.change_environment();
    let found = project.with(change).judge();
    let is_kept = found.messages().contains(&Event::Note(Note::VerdictsChecked { count: 1 }));
    (is_kept && found.runs.is_empty(), found.verdicts)
}

#[test]
fn a_verdict_holds_in_another_environment_if_the_baseline_is_the_same_there() {
    assert_eq!(in_another_environment(killing(), |_| {}), (true, vec!["killed by a".to_owned()]));
    assert!(in_another_environment(killing().with_mutants([mutant(A).plain()]), |_| {}).0);
    assert!(in_another_environment(killing().with_mutants([mutant(D)]), |_| {}).0);
}

#[test]
fn it_is_judged_again_if_other_tests_run_there_or_reach_it() {
    let skipped = in_another_environment(killing(), tests_become([test("b").reaches(A)]));
    assert_eq!(skipped, (false, vec!["survived".to_owned()]));
    let elsewhere = in_another_environment(killing(), tests_become([test("a"), test("b").reaches(A)]));
    assert_eq!(elsewhere, (false, vec!["survived".to_owned()]));
    let at_load = |project: &mut Project| project.groups[0].loads_once = vec![D];
    assert!(!in_another_environment(killing().with_mutants([mutant(D)]), at_load).0);
    let plain = || killing().with_mutants([mutant(A).plain()]);
    assert!(!in_another_environment(plain(), tests_become([test("b")])).0);
    assert!(!in_another_environment(killing(), |project| project.mutants = vec![mutant(A).plain()]).0);
}

#[test]
fn a_function_that_only_the_mutant_leads_to_counts_as_entered() {
    let project = Project::new(SharedProcess, [test("a").kills(A).reaches_if(C, |now| now.mutant.is_some())]);
    assert!(!is_reused(&after(project, edit('C'))));
}

#[test]
fn a_function_counts_as_entered_if_it_could_have_been_entered_unseen() {
    let changes: [fn(&mut Project); 4] = [
        |project| project.silent_functions = vec![C],
        |project| project.untracked = vec![B],
        |project| project.groups[0].loads_once = vec![C],
        |project| (project.capabilities.isolation, project.groups[0].loads) = (Forked, vec![C]),
    ];
    for change in changes {
        assert!(!is_reused(&after(killing().with(change), edit('C'))));
    }
}

#[test]
fn a_fresh_run_reuses_nothing() {
    assert!(!is_reused(&after(killing(), |project| project.is_fresh = true)));
}

#[test]
fn a_verdict_is_not_handed_to_another_mutant_that_has_taken_its_id() {
    assert!(!is_reused(&after(killing(), |project| project.mutants = vec![mutant(A).inside(B)])));
}

#[test]
fn a_kill_holds_only_while_its_killer_is_there_and_is_not_flaky() {
    let other = || test("b").reaches(A);
    assert!(is_reused(&after(killing(), tests_become([test("a").kills(A), other()]))));
    assert!(!is_reused(&after(killing(), tests_become([other()]))));
    assert!(!is_reused(&after(killing(), tests_become([test("a").kills(A).flaky(), other()]))));
}

#[test]
fn a_survivor_holds_only_while_the_same_sound_tests_reach_it_in_the_same_way() {
    let first = || test("a").reaches(A);
    assert!(!is_reused(&after(surviving(), tests_become([first(), test("b").reaches(A)]))));
    assert!(!is_reused(&after(surviving(), tests_become([first().flaky(), test("b").reaches(A)]))));
    assert!(!is_reused(&after(surviving(), tests_become([first(), test("b").needs("a")]))));
    assert!(!is_reused(&after(surviving(), |project| project.groups[0].loads_once = vec![A])));
}

#[test]
fn a_mutant_that_no_test_reaches_any_more_loses_its_kill() {
    let found = after(killing(), |project| {
        project.groups = vec![group("tests", [test("a")]), group("other", [test("b")])];
        project.groups[1].unsupported = Some("it must not compile");
    });
    assert_eq!(found.verdicts, ["survived"]);
}

#[test]
fn an_unsettled_verdict_is_never_reused() {
    let by_chance = test("a").reaches(A).fails_if(|now| now.mutant.is_some() && now.count == 0);
    let mut project = Project::new(SharedProcess, [by_chance]);
    project.revise();
    assert_eq!(project.judge().judgements[0].dependencies, None);
}

#[test]
fn a_survivor_is_judged_again_if_one_of_its_tests_has_become_flaky() {
    let project = Project::new(SharedProcess, [test("a").reaches(A), test("b").reaches(A)]);
    assert!(!is_reused(&after(project, tests_become([test("a").reaches(A), test("b").reaches(A).flaky()]))));
}
