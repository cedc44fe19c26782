//! What becomes of a mutant whose own build does not work.

use falsum_sandbox::Ending;

use crate::fake::BuildEnd::{self, Fails, Loses, Refused, Rejected, SameProgram};
use crate::fake::{A, B, FakeMutant, Project, group, mutant, test};
use crate::runner::BuildDepth;
use crate::runner::Isolation::SharedProcess;

const NO_SPACE: &str = "No space left on device";
const UNEXPLAINED: BuildEnd = Fails(Ending::Exited(1), "");

fn building(builds: &[BuildEnd]) -> Project {
    let mutant = FakeMutant { builds: builds.to_vec(), ..mutant(A).plain() };
    Project::new(SharedProcess, [test("a")]).with_mutants([mutant])
}

fn with_slow_group(mut project: Project) -> Project {
    project.groups.push(group("docs", [test("doc")]));
    project.with(|project| project.groups[1].depth = BuildDepth::Full)
}

#[test]
fn a_compile_error_or_the_same_program_settles_a_mutant_at_once() {
    let found = building(&[Rejected("line 2")]).judge();
    assert_eq!((&*found.verdicts[0], &*found.judgements[0].output), ("unviable: a type error", "line 2"));
    assert_eq!(found.runs, ["build A"]);
    assert_eq!(building(&[SameProgram]).judge().verdicts, ["ignored: equivalent: the same program"]);
}

#[test]
fn a_build_that_fails_with_no_compile_error_is_tried_again_after_the_original() {
    let found = building(&[UNEXPLAINED]).judge();
    assert_eq!(found.runs, ["build A", "build original", "build A", "A: a"]);
    assert_eq!(found.verdicts, ["survived"]);
    // The first build took 7 s, and the original's took no time.
    assert!(found.did(&["build A", "within 44 s"]) && found.did(&["build A", "within 10 s"]));
}

#[test]
fn a_build_that_keeps_failing_is_unviable_only_if_the_mutant_must_be_the_cause() {
    for (end, verdict) in [
        (UNEXPLAINED, "unviable: the build fails"),
        (Fails(Ending::OutOfTime, ""), "unviable: the build does not end"),
        (Fails(Ending::Exited(1), "signal: 9, SIGKILL"), "error: the build was ended from outside"),
        (Fails(Ending::Signalled(9), ""), "error: the build was ended from outside"),
        (Fails(Ending::Exited(1), NO_SPACE), "error: the disk is full"),
        (Rejected(NO_SPACE), "error: the disk is full"),
        (Refused, "error: it tried to use the network, which confinement does not allow"),
    ] {
        assert_eq!(building(&[end; 4]).judge().verdicts, [verdict]);
    }
}

#[test]
fn the_run_ends_if_the_original_no_longer_builds() {
    let project =
        building(&[UNEXPLAINED]).with(|project| project.original_build = Some(Rejected("no linker")));
    assert_eq!(project.error(), "the project does not build without any mutant:\n\nno linker");
}

#[test]
fn tests_that_are_slow_to_build_are_built_only_after_the_others_have_passed() {
    let project = Project::new(SharedProcess, [test("a").kills(A)])
        .with_mutants([A, B].map(|site| mutant(site).plain()));
    let found = with_slow_group(project).judge();
    assert_eq!(found.runs, ["build A", "4x A: a", "build B", "B: a", "build B in full", "B: doc"]);
}

#[test]
fn a_full_build_serves_the_other_tests_too() {
    let project = with_slow_group(building(&[])).with(|project| project.groups.reverse());
    assert_eq!(project.judge().runs, ["build A in full", "A: doc", "A: a"]);
}

#[test]
fn a_build_may_lose_a_documentation_test_but_no_other() {
    assert_eq!(with_slow_group(building(&[Loses("docs"); 2])).judge().verdicts, ["survived"]);
    let found = building(&[Loses("tests")]).judge();
    assert_eq!(found.verdicts, ["error: the build no longer has the tests of tests"]);
}

#[test]
fn a_mutant_that_no_test_can_see_is_uncovered_only_if_it_builds() {
    let verdicts = |builds: &[_]| {
        building(builds).with(|project| project.groups[0].is_unrelated = true).judge().verdicts
    };
    assert_eq!(verdicts(&[]), ["uncovered: the tests do not load this file"]);
    assert_eq!(verdicts(&[Rejected("")]), ["unviable: a type error"]);
    assert_eq!(verdicts(&[Rejected(NO_SPACE); 2]), ["error: the disk is full"]);
}
