//! Baselines of runners that report on each test of a run.

use crate::fake::{A, B, C, Campaign, FakeTest, Project, REUSED, Recording, group, ms, mutant, test};
use crate::runner::Isolation::{Forked, ResetPerTest, SharedProcess};
use crate::{Error, Event, Warning};

fn contained(campaign: &Campaign) -> Vec<bool> {
    campaign.suite.tests.iter().map(|test| test.contained).collect()
}

fn eight(change: impl Fn(FakeTest, &str) -> FakeTest) -> Project {
    let tests = ["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| change(test(name).reaches(A), name));
    Project::new(Forked, tests).recording(Recording::Reach)
}

#[test]
fn no_test_runs_alone_and_each_has_the_cost_and_the_reach_of_its_record() {
    let tests = [test("a").reaches(A), test("b").reaches(B).takes(30).uses_files(), test("c").reaches(A)];
    let found = Project::new(REUSED, tests.clone()).recording(Recording::All).measure();
    assert_eq!(found.baseline, ["a b c", "a c", "b"]);
    assert_eq!(found.suite.reach[..3], [vec![], vec![0, 2], vec![1]]);
    assert_eq!((found.suite.tests[1].cost.time, found.suite.tests[1].cost.steps), (ms(30), 5));
    assert_eq!((contained(&found), found.suite.groups[0].shared_time), (vec![true, false, true], ms(20)));
    assert!(found.suite.group_reach.is_empty() && found.suite.static_sites.is_empty());
    assert!(found.suite.tests.iter().all(|test| test.is_recorded && !test.dependent));
    assert_eq!(found.progress.last(), Some(&Event::Measured { done: 6, total: 6 }));

    let found = Project::new(ResetPerTest, tests).recording(Recording::All).measure();
    assert_eq!((&found.baseline, contained(&found)), (&vec!["a b c".to_owned()], vec![true, false, true]));
    assert!(!found.suite.tests[0].is_recorded);
}

#[test]
fn sealed_parts_show_which_tests_are_contained_and_go_on_after_one_that_is_not() {
    let found =
        eight(|test, name| if name == "b" || name == "g" { test.uses_files() } else { test }).measure();
    let parts = ["a e sealed", "b f sealed", "f sealed", "b", "c g sealed", "g", "d h sealed"];
    assert_eq!(found.baseline[1..], parts);
    assert_eq!(contained(&found), [true, false, true, true, true, true, false, true]);
    assert_eq!(found.progress.last(), Some(&Event::Measured { done: 16, total: 16 }));
}

#[test]
fn with_no_switches_one_sealed_run_is_enough() {
    let runs = |second| {
        let project = Project::new(SharedProcess, [test("a"), second, test("c")]).recording(Recording::Reach);
        let found = project.with_mutants([mutant(A).plain()]).measure();
        (contained(&found), found.baseline)
    };
    assert_eq!(runs(test("b")), (vec![true; 3], vec!["a b c".into(), "a b c sealed".into()]));
    assert_eq!(runs(test("b").uses_files()).0, [true, false, false]);
    assert_eq!(runs(test("b").uses_files()).1, runs(test("b")).1);
}

#[test]
fn code_behind_a_cache_needs_its_whole_group_and_a_later_test_kills_its_mutant() {
    let fills = |name| test(name).reaches_if(A, |now| now.before.is_empty());
    for (isolation, recording) in [(REUSED, Recording::All), (Forked, Recording::Reach)] {
        let found = Project::new(isolation, [fills("a"), fills("b").sees(A)]).recording(recording).judge();
        assert_eq!(
            (found.suite.group_reach, found.verdicts),
            ([(A, vec![0])].into(), vec!["killed by b".into()])
        );
        assert_eq!(found.suite.reach[A as usize], [0, 1]);
    }
}

#[test]
fn code_that_the_parts_do_not_run_again_in_a_reused_process_is_static() {
    let once = test("a").reaches(A).reaches_if(B, |now| now.count == 0);
    let project = Project::new(REUSED, [once, test("b").reaches_static(C)]).recording(Recording::All);
    assert_eq!(project.measure().suite.static_sites, [B, C].into());
}

#[test]
fn a_test_that_fails_in_its_part_keeps_its_reach_and_runs_after_the_tests_before_it() {
    let tests = [test("a"), test("b").needs("a").kills(A), test("c")];
    let found = Project::new(REUSED, tests).recording(Recording::All).judge();
    assert_eq!(found.baseline, ["a b c", "a c", "b", "10x a b c"]);
    assert!(found.did(&["b", "stop all processes", "a b c"]));
    assert_eq!(found.suite.tests.iter().map(|test| test.dependent).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(
        (&*found.runs[0], &*found.verdicts[0], found.messages()),
        ("4x A: a b", "killed by b", vec![])
    );
}

#[test]
fn a_need_that_the_parts_have_missed_is_learned_from_a_control_and_kills_nothing() {
    let tests = [test("a"), test("b"), test("c").needs("a").reaches(A).reaches(B), test("d")];
    let found =
        Project::new(REUSED, tests).recording(Recording::All).with_mutants([A, B].map(mutant)).judge();
    assert_eq!((&found.verdicts, found.messages()), (&vec!["survived".to_owned(); 2], vec![]));
    assert_eq!(found.runs.last().unwrap(), "B: a b c");
}

#[test]
fn a_flaky_test_runs_alone_and_the_others_keep_their_records() {
    let found = eight(|test, name| if name == "c" { test.flaky() } else { test }).measure();
    assert_eq!(found.messages(), [Event::Warning(Warning::FlakyTest { test: "c".to_owned() })]);
    assert_eq!(found.suite.tests.iter().filter(|test| test.is_recorded).count(), 7);
    assert_eq!(found.suite.reach[A as usize].len(), 8);
}

#[test]
fn an_idle_group_runs_no_parts() {
    let groups = [group("near", [test("a").reaches(A)]), group("far", [test("b").reaches(B), test("c")])];
    let found = Project::of_groups(Forked, groups).recording(Recording::Reach).measure();
    assert_eq!(found.baseline, ["a", "b c", "a sealed"]);
    assert!(found.suite.tests.iter().all(|test| !test.dependent));
}

#[test]
fn beside_the_command_the_baseline_comes_to_the_same() {
    let online = [test("a").reaches(A), test("b").uses_network().reaches(B), test("live").reaches(C)];
    let offline = [test("a").reaches(A), test("b").reaches(B), test("live").reaches(C)];
    for tests in [online, offline] {
        let project = Project::new(REUSED, tests.clone()).recording(Recording::All).with_own_command([]);
        let found = project
            .with(|project| (project.own_command, project.is_parallel) = (Some(tests[..2].to_vec()), true))
            .measure();
        assert_eq!(found.suite.reach[1..4], [vec![0], vec![1], vec![]]);
        assert!(found.suite.group_reach.is_empty());
    }
}

#[test]
fn a_build_that_was_left_out_is_needed_if_the_command_fails_or_opens_what_it_may_write() {
    let error = |test: FakeTest, is_read| {
        let project = Project::new(Forked, [test]).with_own_command([]);
        let unbuilt = Some(vec!["dist/index.js".into()]);
        project
            .with(|project| (project.unbuilt, project.tests_read_source) = (unbuilt, is_read))
            .try_to_judge()
            .err()
    };
    assert!(error(test("a"), false).is_none());
    assert!(matches!(error(test("a"), true), Some(Error::NeedsBuild)));
    assert!(matches!(error(test("a").always_fails(), false), Some(Error::NeedsBuild)));
}

#[test]
fn a_dependent_test_meets_the_mutants_of_the_tests_before_it_in_its_file() {
    let before = [test("a").reaches(A).in_file("other"), test("b").reaches(B)];
    let tests = before.into_iter().chain([test("c").needs("b").sees(B), test("d").reaches(C)]);
    let found = Project::new(Forked, tests).recording(Recording::Reach).with_mutants([mutant(B)]).judge();
    assert_eq!(
        (found.suite.group_reach, found.verdicts),
        ([(B, vec![0])].into(), vec!["killed by c".into()])
    );
}
