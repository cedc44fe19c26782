use crate::fake::{A, B, COMMAND, Project, group, test};
use crate::runner::BuildDepth;
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::{Event, Warning};

fn skipping(project: Project, patterns: &[&str]) -> Project {
    project.with(|project| project.options.skip_test = patterns.iter().map(|one| one.to_string()).collect())
}

fn names(project: &Project) -> Vec<String> {
    project.measure().suite.tests.into_iter().map(|test| test.name).collect()
}

#[test]
fn each_test_has_a_group_a_file_and_an_id_from_the_store() {
    let first =
        group("one", [test("a").in_file("x.py"), test("b").in_file("y.py"), test("c").in_file("x.py")]);
    let project = Project::of_groups(SharedProcess, [first, group("docs", [test("d")])])
        .with(|project| project.groups[1].depth = BuildDepth::Full);
    let suite = project.measure().suite;
    let tests: Vec<_> = suite.tests.iter().map(|test| (test.id, test.group)).collect();
    assert_eq!(tests, [(100, 0), (101, 0), (102, 0), (103, 1)]);
    let groups: Vec<_> =
        suite.groups.iter().map(|group| (&*group.key, group.depth, &group.tests[..])).collect();
    assert_eq!(groups, [("one", BuildDepth::Quick, &[0, 1, 2][..]), ("docs", BuildDepth::Full, &[3])]);
    let files: Vec<_> = project.store.stored.lock().tests.iter().map(|test| test.file.to_string()).collect();
    assert_eq!(files, ["unit/x.py", "unit/y.py", "unit/x.py", "unit/docs"]);
}

#[test]
fn skipped_tests_are_left_out_and_a_pattern_that_matches_none_is_reported() {
    let project = Project::new(SharedProcess, [test("fast"), test("slow_1"), test("slow_2").always_fails()]);
    let project = skipping(project, &["slow_*", "fas"]);
    assert_eq!(names(&project), ["fast"]);
    let unused = Warning::UnusedSkipPattern { pattern: "fas".to_owned(), folder: "unit".into() };
    assert_eq!(project.measure().messages(), [Event::Warning(unused)]);
}

#[test]
fn a_whole_command_is_not_skipped_by_a_pattern_for_the_tests_inside_it() {
    assert_eq!(names(&skipping(Project::new(COMMAND, [test("make")]), &["*"])), ["make"]);
}

#[test]
fn a_project_with_no_test_left_cannot_be_judged() {
    assert!(skipping(Project::new(SharedProcess, [test("a")]), &["a"]).error().starts_with("no test ran"));
}

#[test]
fn code_that_runs_while_tests_are_listed_is_noted() {
    let loading = |isolation| {
        let mut project =
            Project::of_groups(isolation, [group("one", [test("a")]), group("two", [test("b")])]);
        (project.groups[0].loads, project.groups[0].loads_once) = (vec![A], vec![B]);
        project.measure().suite
    };
    let forked = loading(Forked);
    assert_eq!((forked.load_sites, forked.static_sites), ([A, B].into(), [B].into()));
    assert_eq!((forked.groups[0].load_steps, forked.groups[1].load_steps), (1, 0));
    // Any other kind of run loads the code again, and so reaches these sites by itself.
    assert!(loading(SharedProcess).load_sites.is_empty());
}
