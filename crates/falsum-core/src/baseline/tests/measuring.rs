use crate::fake::{A, B, C, COMMAND, Campaign, D, Project, REUSED, group, ms, mutant, test};
use crate::runner::Isolation::{Forked, ProcessPerTest, SharedProcess};
use crate::runner::{Placement, SwitchOn, Switches};
use crate::{Event, Note};

fn contained(campaign: &Campaign) -> Vec<bool> {
    campaign.suite.tests.iter().map(|test| test.contained).collect()
}

fn dependent(campaign: &Campaign) -> Vec<bool> {
    campaign.suite.tests.iter().map(|test| test.dependent).collect()
}

#[test]
fn a_group_runs_whole_and_then_each_test_alone_which_gives_its_cost_and_reach() {
    let found =
        Project::new(SharedProcess, [test("a").reaches(A), test("b").reaches(A).reaches(D).takes(30)])
            .measure();
    assert_eq!(found.baseline, ["a b", "a sealed", "b sealed"]);
    assert_eq!(found.suite.reach, [vec![], vec![0, 1], vec![], vec![], vec![1]]);
    assert!(found.suite.group_reach.is_empty());
    let (whole, alone) = (found.suite.groups[0].cost, found.suite.tests[1].cost);
    assert_eq!((whole.time, whole.steps, alone.time, alone.steps), (ms(40), 10, ms(30), 5));
    assert_eq!(found.suite.groups[0].overhead, ms(10));
    assert_eq!(found.events, [Event::Step("Running the tests without any mutant".to_owned())]);
    assert_eq!(found.progress, [2, 3, 4].map(|done| Event::Measured { done, total: 4 }));
}

#[test]
fn a_test_that_breaks_the_seal_runs_again_without_it_and_is_not_contained() {
    let found = Project::new(SharedProcess, [test("a").reaches(A).uses_files(), test("b")]).measure();
    assert_eq!(found.baseline, ["a b", "a sealed", "a", "b sealed"]);
    assert_eq!((contained(&found), dependent(&found)), (vec![false, true], vec![false, false]));
}

#[test]
fn a_group_of_one_test_runs_whole_only_where_that_shows_more_than_the_test_alone() {
    let runs = |isolation| Project::new(isolation, [test("a").reaches(A)]).measure().baseline;
    assert_eq!(runs(SharedProcess), ["a sealed"]);
    assert_eq!(runs(COMMAND), ["a"]);
    assert_eq!(runs(Forked), ["a", "a sealed"]);
    assert_eq!(runs(REUSED), ["2x a", "a sealed"]);
}

#[test]
fn tests_that_get_a_process_each_never_run_together() {
    let in_new_process = |name| test(name).fails_if(|now| !now.conditions.fresh);
    let found = Project::new(ProcessPerTest, [in_new_process("a"), in_new_process("b")]).measure();
    assert_eq!(found.baseline, ["a sealed", "b sealed"]);
    assert_eq!((found.suite.groups[0].process_per_test, found.suite.groups[0].cost.time), (true, ms(20)));
}

#[test]
fn the_runner_is_told_whether_the_build_has_switches_and_to_watch_memory() {
    let expecting = |switches| {
        test("a").fails_if(move |now| {
            now.conditions.switches != switches || now.conditions.limits.memory.is_none()
        })
    };
    assert_eq!(Project::new(SharedProcess, [expecting(Switches::AllOff)]).measure().baseline, ["a sealed"]);
    let plain = Project::new(SharedProcess, [expecting(Switches::None)]).with_mutants([mutant(A).plain()]);
    assert_eq!(plain.measure().baseline, ["a sealed"]);
}

fn two_groups() -> Project {
    let far = group("far", [test("c").reaches(B), test("d")]);
    Project::of_groups(SharedProcess, [group("near", [test("a").reaches(A), test("b")]), far])
}

#[test]
fn the_tests_of_a_group_that_reaches_no_open_mutant_do_not_run_alone() {
    let found = two_groups().with_mutants([mutant(A), mutant(C).placed(Placement::NotBuilt)]).measure();
    assert_eq!(found.baseline, ["a b", "c d", "a sealed", "b sealed"]);
    assert_eq!(
        (contained(&found), dependent(&found)),
        (vec![true, true, false, false], vec![false, false, true, true])
    );
    assert_eq!(found.suite.group_reach, [(B, vec![1])].into());
}

#[test]
fn a_mutant_that_has_its_verdict_keeps_no_group_busy() {
    let project = two_groups().with_mutants([mutant(B)]);
    project.judge();
    assert_eq!(
        project.with_mutants([mutant(A), mutant(B)]).measure().baseline,
        ["a b", "c d", "a sealed", "b sealed"]
    );
}

#[test]
fn no_group_is_idle_if_any_test_may_matter() {
    let probed_at_b = Placement::Switched { on: SwitchOn { site: A, number: 1 }, probe: B };
    for project in [
        two_groups().with_mutants([mutant(A), mutant(C).plain()]),
        two_groups().with(|project| project.groups[0].loads_once = vec![A]),
        two_groups().with_mutants([mutant(A).placed(probed_at_b)]),
        two_groups().with_mutants([mutant(A).placed(Placement::NotBuilt)]),
    ] {
        assert_eq!(
            project.measure().baseline,
            ["a b", "c d", "a sealed", "b sealed", "c sealed", "d sealed"]
        );
    }
}

#[test]
fn code_that_a_reused_process_runs_only_once_is_static() {
    let once = test("a").reaches(A).reaches_if(B, |now| now.count == 0);
    let found = Project::new(REUSED, [once]).with(|project| project.groups[0].loads = vec![A, C]).measure();
    assert_eq!(found.suite.static_sites, [B, C].into());
    assert_eq!(found.suite.groups[0].reach, Some(vec![A]));
}

#[test]
fn a_fork_reports_static_code_by_itself() {
    let found = Project::new(Forked, [test("a").reaches(A).reaches_static(B)]).measure();
    assert_eq!((found.suite.static_sites, &found.suite.groups[0].reach), ([B].into(), &None));
}

#[test]
fn a_group_that_passes_only_in_a_new_process_always_gets_one() {
    let cold = test("a").reaches(A).reaches_static(B).fails_if(|now| !now.conditions.fresh);
    let found = Project::new(REUSED, [cold, test("b")]).measure();
    let (group, error) = ("tests".to_owned(), "output of a".to_owned());
    assert_eq!(found.messages(), [Event::Note(Note::NeedsNewProcess { group, error })]);
    assert_eq!(found.baseline, ["17x a b", "a sealed", "b sealed"]);
    assert!(found.suite.groups[0].needs_new_process);
    assert!(found.suite.static_sites.is_empty() && found.suite.groups[0].reach.is_none());
    assert!(found.did(&[
        "a b",
        "stop all processes",
        "a b",
        "stop all processes",
        "a b",
        "stop all processes"
    ]));
}

#[test]
fn a_group_keeps_its_warm_process_if_a_new_one_is_no_cure() {
    for first in [test("a").fails_if(|now| now.count == 0), test("a").flaky()] {
        let found = Project::new(Forked, [first, test("b")]).measure();
        assert!(!found.suite.groups[0].needs_new_process);
        assert!(!found.messages().iter().any(|event| matches!(event, Event::Note(_))));
    }
}

#[test]
fn tests_that_leave_files_behind_must_run_alone_where_nothing_undoes_that() {
    let tests = [test("a").reaches(A), test("b").leaves_files(), test("c").uses_files()];
    let exclusive =
        |found: &Campaign| found.health.tests.iter().map(|test| test.is_exclusive).collect::<Vec<_>>();
    let found =
        Project::new(SharedProcess, tests.clone()).with(|project| project.keeps_writes = true).measure();
    assert_eq!(exclusive(&found), [false, true, false]);
    assert!(found.did(&["sync", "b", "sync", "c", "sync"]));
    assert_eq!(exclusive(&Project::new(SharedProcess, tests).measure()), [false; 3]);
}

#[test]
fn polluters_are_not_looked_for_where_that_can_tell_nothing() {
    let runs = |project: Project| project.with(|project| project.keeps_writes = true).measure().baseline;
    assert_eq!(runs(Project::new(SharedProcess, [test("a").uses_files()])), ["a sealed", "a"]);
    assert_eq!(runs(Project::new(COMMAND, [test("make").leaves_files()])), ["make"]);
    assert_eq!(runs(Project::new(SharedProcess, [test("idle").leaves_files(), test("b")])), ["idle b"]);
}

#[test]
fn a_group_of_one_test_does_not_keep_a_later_group_from_being_idle() {
    let project = two_groups().with(|project| project.groups[0] = group("near", [test("a").reaches(A)]));
    assert_eq!(project.measure().baseline, ["c d", "a sealed"]);
}
