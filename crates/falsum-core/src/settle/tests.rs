//! In these tests `own` is the project's own command, and `AB: own` is a run of it with two mutants at once.

use std::time::Duration;

use falsum_mutate::Operator;

use crate::fake::{A, B, BuildEnd, C, Campaign, D, FakeMutant, FakeTest, Project, group, mutant, test};
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::runner::{Placement, Settling, SwitchOn};
use crate::{Event, PlainReason, Route, Verdict};

fn reaching_all() -> FakeTest {
    test("a").reaches(A).reaches(B).reaches(C).reaches(D)
}

fn spliced(tests: impl IntoIterator<Item = FakeTest>) -> Project {
    Project::new(Forked, tests).with_own_command([])
}

fn switched(tests: impl IntoIterator<Item = FakeTest>) -> Project {
    Project::new(SharedProcess, tests).with(|project| project.capabilities.settling = Settling::Switched)
}

fn judged(mut project: Project, mutants: impl IntoIterator<Item = FakeMutant>) -> Campaign {
    project = project.with_mutants(mutants);
    project.revise();
    project.judge()
}

/// The mutants in each run of the project's own command.
fn groups(found: &Campaign) -> Vec<&str> {
    found.runs.iter().filter_map(|run| run.strip_suffix(": own")).collect()
}

#[test]
fn survivors_of_different_functions_share_one_run_of_the_whole_suite() {
    let found = judged(spliced([reaching_all()]), [A, B, C].map(mutant));
    assert_eq!(found.verdicts, ["survived"; 3]);
    assert_eq!(found.runs, ["A: a", "B: a", "C: a", "build ABC", "ABC: own"]);
    assert!(found.judgements.iter().all(|judgement| judgement.route == Route::Switched));
}

#[test]
fn a_survivor_is_pending_until_it_is_settled() {
    let found = judged(spliced([reaching_all()]), [mutant(A)]);
    let is_verdict = |event: &&Event| matches!(event, Event::Judged(_) | Event::Settling { .. });
    let events: Vec<_> = found.events.iter().filter(is_verdict).cloned().collect();
    assert_eq!(
        events,
        [Event::Judged(Verdict::Pending), Event::Settling { count: 1 }, Event::Judged(Verdict::Survived)]
    );
}

#[test]
fn a_timeout_below_the_time_of_the_whole_suite_does_not_keep_it_from_settling() {
    for kind in [spliced, switched] {
        let project = kind([reaching_all(), test("slow").takes(2000)])
            .with(|project| project.options.timeout = Some(Duration::from_secs(1)));
        let found = judged(project, [A, B].map(mutant));
        assert_eq!(found.verdicts, ["survived"; 2]);
        assert!(found.judgements.iter().all(|judgement| judgement.route == Route::Switched));
    }
}

#[test]
fn a_kill_needs_no_settling() {
    assert!(groups(&judged(spliced([test("a").kills(A)]), [mutant(A)])).is_empty());
}

#[test]
fn a_group_that_fails_is_halved_and_the_last_mutant_is_judged_alone_on_the_plain_path() {
    let found = judged(spliced([reaching_all(), test("later").sees(C)]), [A, B, C, D].map(mutant));
    assert_eq!(found.verdicts, ["survived", "survived", "killed by later", "survived"]);
    assert_eq!(groups(&found)[..5], ["ABCD", "CD", "AB", "D", "C"]);
    assert_eq!(found.judgements[2].route, Route::Fallback(PlainReason::SeenBySuite.to_string()));
}

#[test]
fn the_mutants_that_the_failed_test_runs_are_tried_first() {
    let only_spliced = test("b").reaches(B).fails_if(|now| !now.is_switched && now.mutants.contains(&B));
    let found = judged(spliced([reaching_all(), only_spliced]), [A, B, C, D].map(mutant));
    assert_eq!(groups(&found)[..3], ["ABCD", "B", "ACD"]);
    assert_eq!(found.verdicts, ["survived", "killed by b", "survived", "survived"]);
}

#[test]
fn survivors_that_undid_each_other_are_found_once_the_suite_has_seen_one_of_their_file() {
    let sees_one = test("later").fails_if(|now| now.mutants.contains(&A) != now.mutants.contains(&B));
    let found = judged(spliced([reaching_all(), sees_one, test("last").sees(C)]), [A, B, C, D].map(mutant));
    let verdicts: Vec<_> = found.judgements.iter().map(|judgement| judgement.verdict).collect();
    assert_eq!(verdicts, [Verdict::Killed, Verdict::Killed, Verdict::Killed, Verdict::Survived]);
}

#[test]
fn survivors_that_fail_only_together_both_survive() {
    let found = judged(spliced([reaching_all().fails_if(|now| now.mutants.len() > 1)]), [A, B].map(mutant));
    assert_eq!((groups(&found), &found.verdicts), (vec!["AB", "B", "A"], &vec!["survived".to_owned(); 2]));
}

#[test]
fn a_group_that_does_not_build_is_halved_too() {
    let rejected = FakeMutant { builds: vec![BuildEnd::Rejected("error"); 9], ..mutant(A) };
    let found = judged(spliced([reaching_all()]), [rejected, mutant(B)]);
    assert_eq!(found.verdicts, ["unviable: a type error", "survived"]);
}

#[test]
fn mutants_that_overlap_or_share_a_switch_are_kept_apart() {
    assert_eq!(
        groups(&judged(spliced([reaching_all()]), [mutant(A), mutant(B).inside(A), mutant(C)])),
        ["AC", "B"]
    );
    let same_switch = Placement::Switched { on: SwitchOn { site: A, number: 2 }, probe: A };
    assert_eq!(
        groups(&judged(spliced([reaching_all()]), [mutant(A), mutant(B).placed(same_switch)])),
        ["A", "B"]
    );
}

#[test]
fn survivors_of_one_function_are_kept_apart_if_one_test_may_run_both() {
    let pair = |tests| groups(&judged(spliced(tests), [mutant(A), mutant(B).beside(A)])).join(" ");
    assert_eq!(pair(vec![reaching_all()]), "A B");
    assert_eq!(pair(vec![test("a").reaches(A), test("b").reaches(B)]), "AB");
    let after_another = |site| test("b").reaches_if(site, |now| !now.before.is_empty());
    assert_eq!(pair(vec![test("a").reaches(A), after_another(B)]), "A B");
    assert_eq!(pair(vec![test("a").reaches(B), after_another(A)]), "A B");
    assert_eq!(pair(vec![test("a").reaches(A), test("b").reaches_static(B)]), "A B");
    // The survivor may lead its test to the code beside it.
    assert_eq!(pair(vec![test("a").reaches(A)]), "A B");
}

#[test]
fn a_survivor_is_kept_apart_from_one_that_its_test_no_longer_reaches() {
    let pair = |tests| groups(&judged(spliced(tests), [A, B].map(mutant))).join(" ");
    let hides =
        |first, second| test("a").reaches(first).reaches_if(second, move |now| !now.mutants.contains(&first));
    assert_eq!(pair(vec![hides(A, B)]), "A B");
    assert_eq!(pair(vec![hides(B, A)]), "A B");
    assert_eq!(pair(vec![test("a").reaches(A), test("b").reaches(B)]), "AB");
}

#[test]
fn code_that_no_test_runs_is_settled_too_since_a_test_may_read_it() {
    let found = judged(spliced([test("a")]), [mutant(A), mutant(B).beside(A), mutant(C)]);
    assert_eq!((groups(&found), &found.verdicts), (vec!["ABC"], &vec!["uncovered".to_owned(); 3]));
    assert_eq!(judged(spliced([test("a").sees(A)]), [mutant(A)]).verdicts, ["killed by a"]);
}

#[test]
fn deleted_code_that_nothing_misses_settles_the_mutants_in_it() {
    let changed = |site| FakeMutant { operator: Operator::Comparison, ..mutant(site).inside(A) };
    let found = judged(spliced([test("a")]), [changed(A), mutant(B).inside(A), changed(C)]);
    assert_eq!((groups(&found), &found.verdicts), (vec!["B"], &vec!["uncovered".to_owned(); 3]));
    assert_eq!(groups(&judged(spliced([test("a")]), [changed(A), changed(C)])), ["A", "C"]);
    let found = judged(spliced([test("a").sees(B).sees(A)]), [changed(A), mutant(B).inside(A)]);
    assert!(found.judgements.iter().all(|judgement| judgement.verdict == Verdict::Killed));
}

#[test]
fn compiled_code_is_settled_with_several_switches_on_and_no_build() {
    let project = Project::of_groups(
        SharedProcess,
        [group("near", [reaching_all(), test("b")]), group("far", [test("c")])],
    );
    let project = project.with(|project| project.capabilities.settling = Settling::Switched);
    let found = judged(project, [A, B].map(mutant));
    assert_eq!(
        (found.runs.join(", "), found.verdicts),
        ("A: a, B: a, AB: a b".to_owned(), vec!["survived".to_owned(); 2])
    );
}

#[test]
fn a_later_test_that_sees_a_switch_sends_its_mutant_to_the_plain_path() {
    let later = test("b").fails_if(|now| now.mutants.contains(&B) && now.before == ["a"]);
    assert_eq!(
        judged(switched([reaching_all(), later]), [A, B].map(mutant)).verdicts,
        ["survived", "killed by b"]
    );
}

#[test]
fn a_flaky_test_has_no_part_in_settling() {
    let found = judged(switched([reaching_all(), test("b").flaky()]), [A, B].map(mutant));
    assert_eq!(found.runs.last().unwrap(), "AB: a");
}

#[test]
fn compiled_code_is_spliced_after_all_if_tests_can_read_its_text() {
    let reads_source = || test("b").fails_if(|now| !now.is_switched && now.mutants.contains(&B));
    let verdicts = |change: fn(&mut Project)| {
        judged(switched([test("a").reaches(A), reads_source()]).with(change), [A, B].map(mutant)).verdicts
    };
    assert_eq!(verdicts(|_| {}), ["survived", "uncovered"]);
    assert_eq!(verdicts(|project| project.tests_read_source = true), ["survived", "killed by b"]);
    assert_eq!(verdicts(|project| project.embeds_source = true), ["survived", "killed by b"]);
}

#[test]
fn a_whole_suite_that_uses_the_network_runs_in_one_worker_at_a_time() {
    let is_exclusive = |tests| {
        let mut found = false;
        spliced(tests)
            .after_baseline(|run, _, _, _| {
                found = run.reference.as_ref().unwrap().dispatcher.health().tests[0].is_exclusive;
                Ok(())
            })
            .unwrap();
        found
    };
    assert!(is_exclusive([test("a").uses_network()]));
    assert!(!is_exclusive([test("a").uses_files()]));
}

#[test]
fn a_test_that_runs_a_mutant_and_fails_only_in_the_suite_keeps_no_others_apart() {
    let unsteady = reaching_all().fails_if(|now| !now.is_switched && now.mutants.contains(&C));
    let found = judged(spliced([unsteady]), [A, B, C, D].map(mutant));
    assert_eq!(groups(&found)[..5], ["ABCD", "CD", "AB", "D", "C"]);
    assert!(!groups(&found).contains(&"A"));
}

#[test]
fn deleted_code_settles_nothing_else_if_the_reach_of_the_command_is_unknown() {
    let only_there = test("b").fails_if(|now| now.is_switched || now.mutants.contains(&A));
    let changed = FakeMutant { operator: Operator::Comparison, ..mutant(A).inside(A) };
    let found = judged(
        Project::new(Forked, [test("a")]).with_own_command([only_there]),
        [changed, mutant(B).inside(A)],
    );
    assert_eq!(found.judgements[0].verdict, Verdict::Killed);
}
