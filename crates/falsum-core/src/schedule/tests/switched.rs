use crate::fake::{A, B, C, D, FakeTest, Project, REUSED, group, mutant, test};
use crate::runner::Isolation::{Forked, ProcessPerTest, ResetPerTest, SharedProcess};
use crate::runner::{Outcome, Placement, SwitchOn};
use crate::schedule::{SwitchedMutant, chunks};
use crate::{Event, JudgedOn, PlainReason, Route, Verdict};

fn fallback(reason: PlainReason) -> Route {
    Route::Fallback(reason.to_string())
}

#[test]
fn a_mutant_is_killed_survives_or_is_uncovered_with_no_build_of_its_own() {
    let project = Project::new(SharedProcess, [test("a").kills(A), test("b").reaches(A).reaches(B)]);
    let found = project.with_mutants([A, B, C].map(mutant)).judge();
    assert_eq!(found.verdicts, ["killed by a", "survived", "uncovered"]);
    assert_eq!(found.runs, ["4x A: a", "a", "B: b"]);
    assert!(
        found.judgements.iter().all(|judgement| judgement.route == Route::Switched && !judgement.is_static)
    );
    let covering: Vec<_> = found.judgements.iter().map(|judgement| &judgement.covered_by[..]).collect();
    assert_eq!(covering, [&[100, 101][..], &[101], &[]]);
    assert_eq!(found.judgements[0].output, "output of a");
    let judged = [Verdict::Uncovered, Verdict::Killed, Verdict::Survived].map(Event::Judged);
    assert_eq!(found.events[1], Event::Judging { count: 3, path: JudgedOn::Switched });
    assert_eq!(found.events[2..], judged);
}

#[test]
fn what_the_first_build_has_settled_needs_no_run() {
    let project = Project::new(SharedProcess, [test("a")]).with_mutants([
        mutant(A).placed(Placement::Unviable("a type error".to_owned())),
        mutant(B).placed(Placement::Equivalent("a proof")),
        mutant(C).placed(Placement::NotBuilt),
        mutant(D).placed(Placement::NotLoaded),
    ]);
    let found = project.judge();
    let not_loaded = "uncovered: the tests do not load this file";
    let settled =
        ["unviable: a type error", "ignored: equivalent: a proof", "ignored: not in this build", not_loaded];
    assert_eq!(found.verdicts, settled);
    assert_eq!((found.runs.len(), &found.judgements[0].route), (0, &Route::Switched));
    assert!(!project.judge().events.iter().any(|event| matches!(event, Event::Judged(_))));
}

#[test]
fn an_audit_builds_and_tests_even_those() {
    let project =
        Project::new(SharedProcess, [test("a")]).with_mutants([mutant(A).placed(Placement::NotBuilt)]);
    let found = project.with(|project| project.options.replaying = true).judge();
    assert_eq!(found.runs, ["build A", "A: a"]);
    assert_eq!((found.judgements[0].verdict, &found.judgements[0].route), (Verdict::Survived, &Route::Plain));
}

#[test]
fn a_second_run_judges_only_what_has_no_verdict() {
    let project =
        Project::new(SharedProcess, [test("a").kills(A).reaches(B)]).with_mutants([A, C].map(mutant));
    project.judge();
    let found = project.with_mutants([A, B, C].map(mutant)).judge();
    assert_eq!(found.runs, ["B: a"]);
    assert_eq!(
        found.events[1..],
        [Event::Judging { count: 1, path: JudgedOn::Switched }, Event::Judged(Verdict::Survived)]
    );
}

#[test]
fn the_killer_of_a_mutant_is_tried_first_on_the_next_in_its_function_only() {
    let tests = [test("a").reaches(A).reaches(B), test("b").kills(A).kills(B)];
    let runs =
        |second| Project::new(SharedProcess, tests.clone()).with_mutants([mutant(A), second]).judge().runs;
    assert_eq!(runs(mutant(B).inside(A)), ["A: a", "4x A: b", "b", "A: a b", "4x B: b", "b", "B: a b"]);
    assert_eq!(runs(mutant(B)), ["A: a", "4x A: b", "b", "A: a b", "B: a", "4x B: b", "b", "B: a b"]);
}

#[test]
fn the_test_that_killed_a_mutant_in_an_earlier_run_is_tried_first() {
    let project = Project::new(SharedProcess, [test("a").reaches(A), test("b").kills(A)]);
    project.judge();
    assert_eq!(project.with(|project| project.is_fresh = true).judge().runs, ["4x A: b", "b", "A: a b"]);
}

#[test]
fn the_mutants_of_a_long_function_are_shared_among_workers() {
    let source = crate::fake::Files::default().source(&[vec![mutant(A); 30], vec![mutant(B)]].concat());
    let switched = |subject| SwitchedMutant { subject, on: SwitchOn::default(), probe: 0 };
    let mutants: Vec<_> = source.subjects().map(switched).collect();
    let sizes = |total| chunks(&mutants, total).map(<[_]>::len).collect::<Vec<_>>();
    assert_eq!((sizes(1000), sizes(80)), (vec![24, 6, 1], vec![10, 10, 10, 1]));
    assert_eq!(sizes(2)[0], 3);
}

#[test]
fn an_endless_loop_is_told_by_its_steps() {
    let project = || Project::new(SharedProcess, [test("a").loops_on(A)]);
    let found = project().judge();
    assert_eq!(found.verdicts, ["timeout by a: it ran a thousand times the usual number of steps"]);
    assert_eq!(found.runs, ["A: a"]);
}

#[test]
fn a_mutant_in_static_code_meets_every_test_in_a_new_process() {
    let sees_it = test("b").fails_if(|now| now.mutant == Some(A) && now.conditions.fresh);
    let project = || Project::of_groups(Forked, [group("one", [test("a")]), group("two", [sees_it.clone()])]);
    let found = project().with(|project| project.groups[0].loads_once = vec![A]).judge();
    assert_eq!((&*found.verdicts[0], found.judgements[0].is_static), ("killed by b", true));
}

#[test]
fn a_mutant_is_static_if_its_switch_or_its_probe_is() {
    for loaded in [A, B] {
        let probed = Placement::Switched { on: SwitchOn { site: A, number: 1 }, probe: B };
        let project = Project::new(Forked, [test("a")]).with_mutants([mutant(A).placed(probed)]);
        assert!(
            project.with(|project| project.groups[0].loads_once = vec![loaded]).judge().judgements[0]
                .is_static
        );
    }
}

#[test]
fn a_kill_that_an_earlier_test_would_hide_is_no_kill() {
    let hidden = test("b").reaches(A).fails_if(|now| now.mutant.is_some() && now.before.is_empty());
    let found = Project::new(SharedProcess, [test("a"), hidden, test("c")]).judge();
    assert_eq!(found.verdicts, ["survived"]);
    assert_eq!(found.runs[..3], ["4x A: b", "b", "A: a b"]);
}

#[test]
fn a_failure_that_only_a_reused_process_shows_is_no_kill() {
    let stale = test("a").reaches(A).fails_if(|now| !now.is_baseline && !now.conditions.fresh);
    let found = Project::new(REUSED, [stale]).judge();
    assert_eq!(found.verdicts, ["survived"]);
    assert!(found.did(&["a", "stop the last process", "A: a"]));
}

#[test]
fn a_mutant_that_a_test_only_sometimes_detects_is_flaky_unless_another_kills_it() {
    let by_chance = test("a").reaches(A).fails_if(|now| now.mutant.is_some() && now.count == 0);
    let verdicts = |other| Project::new(SharedProcess, [by_chance.clone(), other]).judge().verdicts;
    assert_eq!(verdicts(test("b").reaches(A)), ["flaky: with this mutant, `a` both passes and fails"]);
    assert_eq!(verdicts(test("b").kills(A)), ["killed by b"]);
}

#[test]
fn a_mutant_that_only_flaky_tests_reach_does_not_count_as_a_survivor() {
    let judged = |other| Project::new(SharedProcess, [test("a").kills(A).flaky(), other]).judge();
    let found = judged(test("b"));
    assert_eq!(found.verdicts, ["flaky: only flaky tests run this code"]);
    assert!(found.runs.is_empty());
    assert_eq!(judged(test("b").reaches(A)).verdicts, ["survived"]);
    assert_eq!(judged(test("b").kills(A)).verdicts, ["killed by b"]);
}

#[test]
fn a_mutant_that_only_a_whole_group_reaches_can_survive() {
    let together = test("b").reaches_if(A, |now| !now.before.is_empty());
    assert_eq!(Project::new(SharedProcess, [test("a"), together]).judge().verdicts, ["survived"]);
}

#[test]
fn files_are_restored_before_a_repeat_where_nothing_else_undoes_writes() {
    let judged = |test, keeps_writes| {
        Project::new(SharedProcess, [test]).with(|one| one.keeps_writes = keeps_writes).judge()
    };
    let uses_files = test("a").kills(A).uses_files();
    let found = judged(uses_files.clone(), true);
    assert!(found.did(&["a", "sync", "A: a", "sync", "A: a", "sync", "A: a", "sync", "A: a", "sync", "a"]));
    assert!(judged(uses_files, false).did(&["A: a", "A: a", "A: a", "A: a", "a"]));
    assert!(judged(test("a").kills(A), true).did(&["A: a", "A: a", "A: a", "A: a", "a"]));
}

#[test]
fn code_that_a_build_script_runs_takes_the_plain_path() {
    let project = Project::new(SharedProcess, [test("a").reaches(B)]).with_mutants([A, B].map(mutant));
    let found = project.with(|project| project.untracked = vec![A]).judge();
    assert_eq!(found.runs, ["B: a", "build A", "A: a"]);
    assert!(found.did(&["B: a", "stop all processes"]));
    assert_eq!(found.judgements[0].route, fallback(PlainReason::Untracked));
}

#[test]
fn a_mutant_whose_switch_may_be_what_failed_takes_the_plain_path() {
    let blames_switch = Outcome::NeedsPlain(PlainReason::NoSwitchFits);
    let tests = [test("a").reaches(A).ends_if(blames_switch, |now| now.is_switched && now.mutant.is_some())];
    let found = Project::new(SharedProcess, tests).judge();
    assert_eq!(
        (&*found.verdicts[0], &found.judgements[0].route),
        ("survived", &fallback(PlainReason::NoSwitchFits))
    );
}

#[test]
fn what_the_other_tests_miss_takes_the_plain_path_if_a_test_fails_on_switched_code() {
    let reads_source = test("b").fails_if(|now| now.is_switched || now.mutant == Some(C));
    let project = Project::new(ProcessPerTest, [test("a").kills(A).reaches(B), reads_source]);
    let found = project.with_mutants([A, B, C].map(mutant)).judge();
    assert_eq!(found.verdicts, ["killed by a", "survived", "killed by b"]);
    let (routes, plain) =
        (found.judgements.into_iter().map(|one| one.route), fallback(PlainReason::TestFailsWhenSwitched));
    assert_eq!(routes.collect::<Vec<_>>(), [Route::Switched, plain.clone(), plain]);
}

#[test]
fn a_group_that_cannot_judge_switched_code_matters_only_to_the_files_that_it_depends_on() {
    let route = |is_unrelated| {
        let mut project =
            Project::of_groups(SharedProcess, [group("one", [test("a")]), group("two", [test("b")])]);
        (project.groups[1].unsupported, project.groups[1].is_unrelated) =
            (Some("it must not compile"), is_unrelated);
        project.judge().judgements.remove(0).route
    };
    assert_eq!(route(false), Route::Fallback("it must not compile".to_owned()));
    assert_eq!(route(true), Route::Switched);
}

#[test]
fn a_runner_that_reads_reach_from_output_and_finds_none_is_not_believed() {
    let route = |project: Project| project.judge().judgements.remove(0).route;
    let silent = || Project::new(ResetPerTest, [test("a")]);
    assert_eq!(route(silent()), fallback(PlainReason::NoReachReported));
    assert_eq!(route(silent().with(|project| project.groups[0].is_unrelated = true)), Route::Switched);
    let reports_another = Project::new(ResetPerTest, [test("a").reaches(B)]).with_mutants([A, B].map(mutant));
    assert_eq!(route(reports_another), Route::Switched);
}

#[test]
fn the_whole_group_decides_after_a_kill_that_did_not_hold_in_order() {
    let hidden = test("b").reaches(A).fails_if(|now| now.mutant.is_some() && now.before.is_empty());
    let later =
        test("c").in_file("slow").takes(300).fails_if(|now| now.mutant.is_some() && now.before.len() == 2);
    assert_eq!(Project::new(SharedProcess, [test("a"), hidden, later]).judge().verdicts, ["killed by c"]);
}

/// Three tests that each run alone and pass, and then these two, which run together.
fn after_three_tries(rest: [FakeTest; 2]) -> impl Iterator<Item = FakeTest> {
    ["a", "b", "c"].into_iter().map(|name| test(name).reaches(A)).chain(rest)
}

#[test]
fn the_first_test_to_fail_is_the_killer() {
    let found =
        Project::new(SharedProcess, after_three_tries([test("d").kills(A), test("e").kills(A)])).judge();
    assert_eq!(found.runs[3..6], ["A: d e", "3x A: d", "d"]);
    assert_eq!(
        Project::new(ResetPerTest, [test("a").kills(A), test("b").kills(A)]).judge().verdicts,
        ["killed by a"]
    );
}

#[test]
fn a_fork_is_given_a_step_limit_for_each_test() {
    let counts_limits =
        test("e").reaches(A).fails_if(|now| now.conditions.step_limits.len() >= 2 && now.mutant.is_some());
    assert_eq!(
        Project::new(Forked, after_three_tries([test("d").reaches(A), counts_limits])).judge().verdicts,
        ["killed by e"]
    );
}

#[test]
fn a_batch_with_a_polluter_gets_restored_files_even_for_its_first_run() {
    let project = Project::new(SharedProcess, [test("a").reaches(A), test("b").reaches(A).leaves_files()]);
    assert!(project.with(|project| project.keeps_writes = true).judge().did(&["A: a", "sync", "A: b"]));
}
