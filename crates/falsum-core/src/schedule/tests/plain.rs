use std::sync::atomic::{AtomicUsize, Ordering};

use falsum_mutate::Operator;

use crate::confirm::{Request, RunHook};
use crate::fake::{A, B, C, COMMAND, D, FakeMutant, FakeTest, Project, group, mutant, test};
use crate::runner::Isolation::{self, ResetPerTest, SharedProcess, WholeCommand};
use crate::runner::{BuildDepth, Conditions, Outcome, Run};
use crate::schedule::PlainWorker;
use crate::{Event, JudgedOn, Note, Route, Verdict, Warning};

fn plain(isolation: Isolation, tests: impl IntoIterator<Item = FakeTest>) -> Project {
    let project = Project::new(isolation, tests).with_mutants([A, B].map(|site| mutant(site).plain()));
    project.with(|project| project.options.switching = false)
}

fn on_second_worker(isolation: Isolation, tests: impl IntoIterator<Item = FakeTest>) -> Project {
    plain(isolation, tests).with(|project| project.is_second_worker = true)
}

#[test]
fn each_mutant_gets_a_build_and_meets_all_tests() {
    let found = plain(SharedProcess, [test("a"), test("b").kills(A)]).judge();
    assert_eq!(found.verdicts, ["killed by b", "survived"]);
    assert_eq!(found.runs, ["build A", "A: a b", "3x A: b", "build B", "B: a b"]);
    assert!(found.judgements.iter().all(|judgement| judgement.route == Route::Plain));
    assert_eq!(found.events[1], Event::Judging { count: 2, path: JudgedOn::Plain });
}

#[test]
fn a_directory_is_taken_for_each_worker_that_has_a_mutant_to_build() {
    let taken = |mutants: &[FakeMutant]| {
        let project = plain(SharedProcess, [test("a")]).with_mutants(mutants.to_vec());
        let found = project.with(|project| project.is_parallel = true).judge();
        assert_eq!(found.verdicts.len(), mutants.len());
        found.full_log.into_iter().filter(|line| line.starts_with("take")).collect::<Vec<_>>()
    };
    assert!(taken(&[]).is_empty());
    assert_eq!(taken(&[mutant(A).plain()]), ["take directory 0"]);
    assert_eq!(taken(&[A, B, C].map(|site| mutant(site).plain())), ["take directory 0", "take directory 1"]);
}

#[test]
fn milder_mutants_are_skipped_on_request_where_a_more_severe_one_has_survived() {
    let mild =
        |site, function| FakeMutant { operator: Operator::Number, ..mutant(site).plain().inside(function) };
    let mutants = [mild(A, B), mutant(B).plain(), mild(C, D), mutant(D).plain()];
    let project = || plain(SharedProcess, [test("a").kills(D)]).with_mutants(mutants.clone());
    let found = project().with(|project| project.options.severity_skip = true).judge();
    let skipped = "skipped: skipped: a more severe mutant survived on this line";
    assert_eq!(found.verdicts, [skipped, "survived", "survived", "killed by a"]);
    assert_eq!(found.runs, ["build B", "B: a", "build D", "4x D: a", "build C", "C: a"]);
    assert_eq!(project().judge().verdicts, ["survived", "survived", "survived", "killed by a"]);
}

#[test]
fn a_survivor_does_not_skip_a_mutant_of_its_own_severity() {
    let project = plain(SharedProcess, [test("a")]).with(|project| project.options.severity_skip = true);
    let project = project.with_mutants([mutant(A).plain()]);
    project.judge();
    let found = project.with_mutants([mutant(A).plain(), mutant(B).plain().inside(A)]).judge();
    assert_eq!(found.verdicts, ["survived", "survived"]);
}

#[test]
fn groups_that_a_mutant_cannot_affect_do_not_run() {
    let mut project = plain(SharedProcess, [test("a")]);
    project.groups.push(group("other", [test("b")]));
    project.groups[0].is_unrelated = true;
    assert_eq!(project.judge().runs, ["build A", "A: b", "build B", "B: b"]);
}

#[test]
fn a_second_worker_checks_the_original_after_its_first_kill_and_never_again() {
    let found = on_second_worker(SharedProcess, [test("a").kills(A).kills(B)]).judge();
    assert_eq!(found.runs, ["build A", "4x A: a", "build original", "a", "build B", "4x B: a"]);
}

#[test]
fn a_survivor_spares_that_check() {
    let found = on_second_worker(SharedProcess, [test("a").kills(B)]).judge();
    assert_eq!(found.runs, ["build A", "A: a", "build B", "4x B: a"]);
}

#[test]
fn the_check_comes_first_if_a_test_uses_files_and_for_a_command_on_every_worker() {
    let checked_first = ["build original", "a", "build A", "A: a", "build B", "B: a"];
    assert_eq!(on_second_worker(SharedProcess, [test("a").uses_files()]).judge().runs, checked_first);
    assert_eq!(plain(COMMAND, [test("a")]).judge().runs, checked_first);
    assert_eq!(plain(SharedProcess, [test("a").uses_files()]).judge().runs, checked_first[2..]);
}

#[test]
fn the_check_leaves_out_tests_that_cannot_differ_are_flaky_or_are_slow_to_build() {
    let mut project = on_second_worker(ResetPerTest, [test("reset")]);
    project.groups.extend([
        group("flaky", [test("flaky").flaky().uses_files()]),
        group("docs", [test("doc").uses_files()]),
        group("files", [test("files").uses_files()]),
    ]);
    project.groups[2].depth = BuildDepth::Full;
    assert_eq!(project.judge().runs[..3], ["build original", "files", "build A"]);
}

#[test]
fn a_command_that_needs_what_its_first_run_left_keeps_that() {
    let keeps = |isolation| plain(isolation, [test("a")]).judge().did(&["a", "keep new files"]);
    assert!(keeps(WholeCommand { needs_leftovers: true }));
    assert!(!keeps(COMMAND));
}

#[test]
fn tests_that_no_longer_pass_with_no_mutant_end_the_run() {
    let project = on_second_worker(SharedProcess, [test("a").fails_if(|now| !now.is_baseline)]);
    assert_eq!(
        project.error(),
        "the tests passed once with no mutant, but now fail with none:\n\noutput of a"
    );
}

/// After the baseline, it fails so many times with no mutant.
fn fails_the_check(name: &'static str, times: usize) -> FakeTest {
    let checks = AtomicUsize::new(0);
    test(name).fails_if(move |now| {
        !now.is_baseline && now.mutant.is_none() && checks.fetch_add(1, Ordering::Relaxed) < times
    })
}

#[test]
fn a_test_that_uses_files_and_fails_the_check_but_always_passes_alone_clashes() {
    let project = on_second_worker(SharedProcess, [fails_the_check("a", 1).uses_files().kills(A)]);
    let found = project.with(|project| project.keeps_writes = true).judge();
    assert_eq!(found.messages(), [Event::Note(Note::Clashes { test: "a".to_owned() })]);
    assert_eq!(found.runs[..2], ["build original", "7x a"]);
    assert!(found.did(&["build original", "a", "sync", "a", "sync", "a"]));
    assert!(found.did(&["sync", "A: a", "sync", "A: a"]));
    assert_eq!(found.verdicts, ["killed by a", "survived"]);
}

#[test]
fn any_other_test_that_fails_the_check_is_flaky_and_its_kill_does_not_count() {
    for project in [
        on_second_worker(SharedProcess, [fails_the_check("a", 2).uses_files().kills(A), test("b")]),
        on_second_worker(SharedProcess, [fails_the_check("a", 6).uses_files().kills(A), test("b")]),
        on_second_worker(SharedProcess, [fails_the_check("a", 1).kills(A), test("b")]),
    ] {
        let found = project.judge();
        assert_eq!(found.messages(), [Event::Warning(Warning::FlakyTest { test: "a".to_owned() })]);
        assert_eq!(found.verdicts, ["survived", "survived"]);
        assert!(!found.did(&["a b", "sync", "a b"]));
        assert_eq!(found.events.iter().filter(|event| matches!(event, Event::Judging { .. })).count(), 1);
    }
}

#[test]
fn a_hook_can_cut_a_run_short_and_say_what_came_of_it() {
    struct Impatient;

    impl RunHook for Impatient {
        fn before(&mut self, _: &Request, conditions: &mut Conditions) {
            conditions.limits.time = Some(std::time::Duration::ZERO);
        }

        fn after(&mut self, _: &Request, _: &Conditions, run: &mut Run) {
            if !run.passed() {
                run.outcome = Outcome::Broken("cut short".to_owned());
            }
        }
    }

    let found = plain(SharedProcess, [test("a")]).after_baseline(|run, pool, dir, subjects| {
        let (judgement, _) =
            PlainWorker::new(run, dir).try_tests(pool.first(), subjects[0], &mut Impatient)?;
        assert_eq!(judgement.verdict, Verdict::Error);
        Ok(())
    });
    assert!(found.unwrap().verdicts.is_empty());
}
