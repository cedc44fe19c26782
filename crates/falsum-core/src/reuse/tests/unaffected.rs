use super::{after, edit};
use crate::fake::{A, B, C, Campaign, D, FakeTest, Project, REUSED, group, mutant, test};
use crate::runner::Isolation::Forked;

fn with_far_test(far: FakeTest) -> Project {
    Project::of_groups(REUSED, [group("near", [test("a").reaches(A)]), group("far", [far])])
        .with_own_command([])
}

fn project() -> Project {
    with_far_test(test("b").reaches(B))
}

fn groups(found: &Campaign) -> Vec<&str> {
    found.suite.groups.iter().map(|group| &*group.key).collect()
}

fn avoided(project: &Project, group: &str) -> Option<Vec<usize>> {
    project.store.stored.lock().groups.get(group).map(|known| known.avoided().collect())
}

#[test]
fn a_test_file_that_enters_no_edited_or_mutated_function_is_left_out_of_the_baseline() {
    assert_eq!(groups(&after(project(), edit('A'))), ["near"]);
    assert_eq!(groups(&after(project(), edit('B'))), ["near", "far"]);
    assert_eq!(groups(&after(project().with_mutants([A, B].map(mutant)), edit('A'))), ["near", "far"]);
}

#[test]
fn no_file_is_left_out_where_it_could_matter_in_another_way() {
    let changes: [fn(&mut Project); 6] = [
        |project| project.is_fresh = true,
        |project| project.capabilities.isolation = Forked,
        |project| project.own_command = None,
        |project| project.mutants.push(mutant(C).plain()),
        |project| project.groups[0].loads_once = vec![A],
        |project| project.untracked = vec![D],
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let found = after(project(), change);
        assert_eq!((groups(&found), found.used_one_worker), (vec!["near", "far"], false), "change {index}");
    }
}

#[test]
fn one_file_stays_so_that_the_project_does_not_seem_to_have_no_tests() {
    let found = after(project().with_mutants([mutant(C)]), edit('C'));
    assert_eq!((groups(&found), &*found.verdicts[0]), (vec!["far"], "uncovered"));
}

#[test]
fn a_second_worker_is_not_started_for_less_than_four_seconds_of_work() {
    let uses_one_worker = |time| {
        let near = group("near", [test("a").reaches(A).reaches(C).takes(time)]);
        let project = project().with(|project| project.groups[0] = near).with_mutants([A, C].map(mutant));
        after(project, edit('A')).used_one_worker
    };
    assert!(uses_one_worker(1999));
    assert!(!uses_one_worker(2000));
}

#[test]
fn a_second_worker_is_started_for_more_than_six_files() {
    let uses_one_worker = |count| {
        let more = ["1", "2", "3", "4", "5", "6"].map(|key| group(key, [test(key).reaches(A)]));
        after(project().with(|project| project.groups.extend(more.into_iter().take(count))), edit('A'))
            .used_one_worker
    };
    assert!(uses_one_worker(5));
    assert!(!uses_one_worker(6));
}

#[test]
fn a_file_depends_on_what_its_tests_enter_together_and_alone() {
    let only_alone = test("b").reaches(B).reaches_if(D, |now| now.conditions.sealed);
    let mut project = with_far_test(only_alone);
    project.revise();
    project.judge();
    assert_eq!(avoided(&project, "unit/far"), Some(vec![0, 2]));
}

#[test]
fn nothing_is_stored_for_a_file_with_a_test_that_is_not_sound() {
    let unsteady = test("b").fails_if(|now| [2, 3, 4].contains(&now.count));
    for mut project in
        [with_far_test(unsteady), project().with(|project| project.groups[1].unsupported = Some("no"))]
    {
        project.revise();
        project.judge();
        assert_eq!(
            (avoided(&project, "unit/near"), avoided(&project, "unit/far")),
            (Some(vec![1, 2, 3]), None)
        );
    }
}

#[test]
fn what_an_earlier_build_showed_of_functions_that_are_now_silent_is_kept_unless_the_run_is_fresh() {
    let mut project = project();
    project.revise();
    project.judge();
    project.silent_functions = vec![C];
    project.groups[0] = group("near", [test("a").reaches(A).reaches(D)]);
    project.judge();
    assert_eq!(avoided(&project, "unit/near"), Some(vec![1, 2]));
    project.is_fresh = true;
    project.judge();
    assert_eq!(avoided(&project, "unit/near"), Some(vec![1]));
}

#[test]
fn one_static_mutant_among_others_brings_all_files_back() {
    let found =
        after(project().with_mutants([A, C].map(mutant)), |project| project.groups[0].loads_once = vec![A]);
    assert_eq!(groups(&found), ["near", "far"]);
}

#[test]
fn one_flaky_test_is_enough_to_store_nothing_and_the_next_file_is_still_stored() {
    let unsteady = test("b").fails_if(|now| [2, 3, 4, 7].contains(&now.count));
    let groups = [group("first", [test("a").reaches(A), unsteady]), group("second", [test("c").reaches(A)])];
    let mut project = Project::of_groups(REUSED, groups);
    project.revise();
    project.judge();
    assert_eq!(
        (avoided(&project, "unit/first"), avoided(&project, "unit/second")),
        (None, Some(vec![1, 2, 3]))
    );
}
