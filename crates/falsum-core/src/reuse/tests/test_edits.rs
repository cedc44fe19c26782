//! What is reused after an edit to the tests.

use std::cell::Cell;

use super::after;
use crate::fake::{A, B, Campaign, FakeGroup, FakeTest, Project, group, test};
use crate::reuse::unviable;
use crate::runner::Isolation::{ResetPerTest, SharedProcess};
use crate::runner::{Placement, Settling};

const ONE: &str = "unit/tests/one.py";
const TWO: &str = "unit/tests/two.py";
const HELPERS: &str = "unit/tests/helpers.py";

/// Sets the tests of a group, and writes their file.
fn define<const N: usize>(project: &mut Project, path: &'static str, tests: [(&'static str, FakeTest); N]) {
    let text = tests.iter().map(|(name, _)| format!("def {name}(): check()\n"));
    project.files.0.insert(path, std::iter::once("import app\n".to_owned()).chain(text).collect());
    let new: FakeGroup = group(&path["unit/".len()..], tests.map(|(_, test)| test));
    match project.groups.get_mut(usize::from(path == TWO)) {
        Some(old) => *old = new,
        None => project.groups.push(new),
    }
}

fn named(name: &'static str, change: impl FnOnce(FakeTest) -> FakeTest) -> (&'static str, FakeTest) {
    (name, change(test(name)))
}

fn idle(name: &'static str) -> (&'static str, FakeTest) {
    named(name, |test| test.reaches(B))
}

fn killer() -> (&'static str, FakeTest) {
    named("test_k", |test| test.kills(A))
}

fn weak() -> (&'static str, FakeTest) {
    named("test_w", |test| test.reaches(A))
}

fn project(middle: (&'static str, FakeTest)) -> Project {
    let mut project = Project::of_groups(SharedProcess, []);
    project.capabilities.settling = Settling::Switched;
    define(&mut project, ONE, [idle("test_a"), middle, idle("test_z")]);
    define(&mut project, TWO, [idle("test_y")]);
    project.files.0.insert(HELPERS, "def check(): pass\n".to_owned());
    project
}

fn replace(path: &'static str, old: &'static str, new: &'static str) -> impl FnOnce(&mut Project) {
    move |project| {
        assert!(project.files.0[path].contains(old));
        project.files.0.insert(path, project.files.0[path].replace(old, new));
    }
}

fn is_kept(change: impl FnOnce(&mut Project)) -> bool {
    after(project(killer()), change).runs.is_empty()
}

#[test]
fn a_kill_outlives_changes_to_the_tests_after_its_killer_and_in_other_processes() {
    assert!(is_kept(|project| define(project, ONE, [idle("test_a"), killer(), idle("test_new")])));
    assert!(is_kept(replace(ONE, "test_z(): check()", "test_z(): pass")));
    assert!(is_kept(|project| define(project, TWO, [idle("test_new"), idle("test_y")])));
    assert!(is_kept(replace(TWO, "import app", "import os")));
}

#[test]
fn it_is_tried_again_once_a_test_before_its_killer_is_no_longer_inert() {
    let with_first = |first: FakeTest| {
        let mut before = project(killer());
        define(&mut before, ONE, [named("test_a", FakeTest::inert), killer()]);
        after(before, |project| {
            define(project, ONE, [("test_a", first), killer()]);
            super::edit('D')(project);
        })
    };
    assert!(with_first(test("test_a").inert()).runs.is_empty());
    assert!(!with_first(test("test_a")).runs.is_empty());
}

#[test]
fn it_is_tried_again_if_any_test_code_that_runs_before_the_end_of_its_killer_has_changed() {
    assert!(!is_kept(|project| define(project, ONE, [idle("test_new"), idle("test_a"), killer()])));
    assert!(!is_kept(|project| define(project, ONE, [killer(), idle("test_z")])));
    assert!(!is_kept(replace(ONE, "test_a(): check()", "test_a(): pass")));
    assert!(!is_kept(replace(ONE, "test_k(): check()", "test_k(): pass")));
    assert!(!is_kept(replace(ONE, "import app", "import os")));
    assert!(!is_kept(replace(HELPERS, "pass", "return")));
    assert!(!is_kept(replace(HELPERS, "pass\n", "pass")));
    assert!(!is_kept(|project| drop(project.files.0.insert("unit/tests/conftest.py", String::new()))));
    assert!(!is_kept(|project| drop(project.files.0.insert("unit/tests/fixtures/a.py", String::new()))));
}

#[test]
fn a_definition_that_a_killer_may_use_counts_wherever_it_stands() {
    let survives_edit = |before: fn(&mut Project), path, old, new| {
        after(project(killer()).with(before), replace(path, old, new)).runs.is_empty()
    };
    let calls = |project: &mut Project| replace(ONE, "test_k(): check()", "test_k(): test_y()")(project);
    assert!(!survives_edit(calls, TWO, "check()", "pass"));
    let unlisted = |project: &mut Project| replace(ONE, "import app", "def test_help(): one")(project);
    assert!(!survives_edit(unlisted, ONE, "one", "two"));
    let inherits = |project: &mut Project| {
        replace(ONE, "def test_k(): check()\n", "")(project);
        replace(TWO, "import app", "import app\ndef test_k(): one")(project);
    };
    assert!(!survives_edit(inherits, TWO, "one", "two"));
    assert!(!survives_edit(inherits, TWO, "import app", "import os"));
    let overrides_another = |project: &mut Project| {
        replace(ONE, "test_k(): check()", "test_(): check()")(project);
        replace(TWO, "import app", "import app\ndef test_k(): one")(project);
    };
    assert!(!survives_edit(overrides_another, TWO, "one", "two"));
    let has_namesake = |project: &mut Project| define(project, TWO, [idle("test_k")]);
    assert!(survives_edit(has_namesake, TWO, "check()", "pass"));
    let shares_helpers = |project: &mut Project| project.capabilities.isolation = ResetPerTest;
    assert!(!survives_edit(shares_helpers, TWO, "import app", "import os"));
}

#[test]
fn an_edit_counts_though_a_run_that_judged_nothing_lies_between() {
    let found = after(project(killer()), |project| {
        replace(ONE, "test_k(): check()", "test_k(): pass")(project);
        project.revise();
    });
    assert!(!found.runs.is_empty());
}

fn survivor_after(change: impl FnOnce(&mut Project)) -> Campaign {
    after(project(weak()), change)
}

#[test]
fn a_survivor_meets_only_the_tests_that_are_new_or_edited_and_is_then_settled() {
    let found = survivor_after(|project| define(project, TWO, [named("test_new", |test| test.reaches(A))]));
    assert_eq!(found.runs, ["A: test_new", "A: test_a test_w test_z", "A: test_new"]);
    let found = survivor_after(replace(ONE, "test_w(): check()", "test_w(): pass"));
    assert_eq!((&*found.runs[0], &*found.verdicts[0]), ("A: test_w", "survived"));
    let found = survivor_after(|project| define(project, TWO, [killer()]));
    assert_eq!(found.verdicts, ["killed by test_k"]);
    assert!(found.runs.iter().all(|run| run.ends_with("test_k")));
}

#[test]
fn a_survivor_is_settled_again_unless_only_programs_that_do_not_run_it_have_changed() {
    let found = survivor_after(|project| define(project, TWO, [idle("test_new")]));
    assert_eq!((found.runs.len(), &*found.verdicts[0]), (0, "survived"));
    assert_eq!(
        survivor_after(replace(ONE, "test_z(): check()", "test_z(): pass")).runs,
        ["A: test_a test_w test_z"]
    );
    let reads_source = survivor_after(|project| {
        define(project, TWO, [named("test_new", |test| test.sees(A))]);
        project.tests_read_source = true;
    });
    assert_eq!(reads_source.verdicts, ["killed by test_new"]);
}

#[test]
fn where_nothing_settles_a_survivor_meets_all_its_tests_again() {
    let project = project(weak()).with(|project| project.capabilities.settling = Settling::Needless);
    assert_eq!(after(project, replace(ONE, "import app", "import os")).runs, ["A: test_w"]);
}

/// The runs of the project's own command after a change, and the verdict.
fn settled_again(
    middle: (&'static str, FakeTest),
    are_isolated: [bool; 2],
    change: impl FnOnce(&mut Project),
) -> (Vec<String>, String) {
    let with_command = |project: &mut Project| {
        project.groups.iter_mut().zip(are_isolated).for_each(|(group, is)| group.is_isolated = is);
        *project = std::mem::take(project).with_own_command([]);
    };
    let mut found = after(project(middle).with(with_command), |project| {
        change(project);
        with_command(project);
    });
    found.runs.retain(|run| run.contains("A: own"));
    (found.runs, found.verdicts.remove(0))
}

fn add_test(project: &mut Project) {
    define(project, TWO, [idle("test_y"), idle("test_new")]);
}

#[test]
fn where_each_file_runs_by_itself_only_the_edited_one_settles_a_mutant_again() {
    let edited = vec!["A: own in tests/two.py".to_owned()];
    assert_eq!(settled_again(weak(), [true; 2], add_test), (edited.clone(), "survived".to_owned()));
    assert_eq!(settled_again(idle("test_m"), [true; 2], add_test), (edited, "uncovered".to_owned()));
    assert_eq!(settled_again(weak(), [true, false], add_test).0, ["A: own"]);
    let edit_both = |project: &mut Project| {
        add_test(project);
        super::edit('D')(project);
    };
    assert_eq!(settled_again(weak(), [true; 2], edit_both).0, ["A: own"]);
}

#[test]
fn if_the_edited_file_fails_the_whole_suite_decides() {
    let seeing = |project: &mut Project| define(project, TWO, [named("test_new", |test| test.sees(A))]);
    let (runs, verdict) = settled_again(weak(), [true; 2], seeing);
    assert_eq!(
        (&runs[..2], &*verdict),
        (&["A: own in tests/two.py", "A: own"].map(String::from)[..], "killed by test_new")
    );
}

#[test]
fn a_mutant_that_the_compiler_refused_is_left_out_until_product_code_changes() {
    let count_built = |change: fn(&mut Project)| {
        let mut project = project(killer());
        project.mutants[0].placement = Placement::Unviable("no".to_owned());
        project.revise();
        project.judge();
        change(&mut project);
        project.revise();
        let count = Cell::new(0);
        let ran = project.after_baseline(|run, _, _, subjects| {
            unviable::leave_out(&run.context, subjects, run.dispatcher.verdicts)
                .map(|rest| count.set(rest.len()))
        });
        (count.get(), ran.unwrap().verdicts.len())
    };
    assert_eq!(count_built(add_test), (0, 1));
    assert_eq!(count_built(|project| super::edit('D')(project)), (1, 0));
    assert_eq!(count_built(|project| project.is_fresh = true), (1, 0));
    assert_eq!(count_built(|project| project.store.change_environment()), (1, 0));
}
