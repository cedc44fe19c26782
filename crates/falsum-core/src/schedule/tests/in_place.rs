//! Kills in suite order. `A: .. b` is a run of `b` from the state that the tests before it leave unmutated.

use falsum_mutate::Site;

use crate::fake::{A, B, C, Campaign, D, FakeTest, Moment, Project, mutant, test};
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::{Event, Judgement, Reason, Verdict};

fn forking(tests: impl IntoIterator<Item = FakeTest>) -> Project {
    Project::new(Forked, tests).with(|project| project.groups[0].furthest = usize::MAX)
}

fn slow() -> FakeTest {
    test("slow").takes(500)
}

/// The runs with a mutant that start from a saved state or have several tests. The others only repeat a failure.
fn in_order(found: &Campaign) -> Vec<&str> {
    found
        .runs
        .iter()
        .map(String::as_str)
        .filter(|run| run.split_once(": ").is_some_and(|(_, tests)| tests.contains(' ')))
        .collect()
}

#[test]
fn a_run_starts_at_the_first_test_that_reaches_the_mutant_and_takes_the_quick_ones_along() {
    let found =
        forking([slow(), test("a").reaches(A), test("b").takes(20), test("c").kills(A), test("d")]).judge();
    assert_eq!((in_order(&found), &found.verdicts), (vec!["A: .. a b c"], &vec!["killed by c".to_owned()]));
}

#[test]
fn a_test_that_uses_files_is_not_taken_along_but_precedes_the_killer_in_the_check() {
    let found = forking([slow(), test("a").reaches(A), test("b").uses_files(), test("c").kills(A)]).judge();
    assert_eq!(in_order(&found), ["A: .. a c", "A: .. a b c"]);
}

#[test]
fn a_slow_test_between_those_that_reach_mutants_runs_with_none_of_them() {
    let tests = [test("a").reaches(A).reaches(B), slow(), test("b").kills(B), test("c").kills(A)];
    let found = forking(tests).with_mutants([A, B].map(mutant)).judge();
    assert_eq!(in_order(&found), ["A: a c", "B: a b", "B: .. b", "A: .. c"]);
    assert_eq!(found.verdicts, ["killed by c", "killed by b"]);
    let verdicts =
        found.events.iter().filter(|event| matches!(event, Event::Judged(_) | Event::Ordering { .. }));
    let [pending, killed] = [Verdict::Pending, Verdict::Killed].map(Event::Judged);
    assert!(verdicts.eq([&pending, &pending, &Event::Ordering { count: 2 }, &killed, &killed]));
}

#[test]
fn a_kill_that_the_slow_test_hides_meets_all_tests_in_order() {
    let hidden = test("b").reaches(A).fails_if(|now| now.mutant.is_some() && !now.before.contains(&"slow"));
    let found = forking([test("a").reaches(A), slow(), hidden]).judge();
    assert_eq!(found.verdicts, ["survived"]);
    assert_eq!(in_order(&found), ["A: a b", "A: .. b", "A: a b", "2x A: a slow b"]);
}

#[test]
fn a_killer_that_fails_at_its_place_with_no_mutant_too_proves_nothing() {
    let is_hidden = |now: &Moment| now.mutant.is_none() || now.before.contains(&"slow");
    let killer = test("b").reaches(A).fails_if(move |now| now.conditions.resumes || !is_hidden(now));
    assert_eq!(forking([test("a").reaches(A), slow(), killer]).judge().verdicts, ["survived"]);
}

#[test]
fn a_test_that_hides_the_mutant_only_when_it_runs_with_it_is_not_passed_over() {
    let is_hidden = |now: &Moment| now.before.contains(&"a") && !now.unmutated.contains(&"a");
    let hidden = test("b").reaches(A).fails_if(move |now| now.mutant.is_some() && !is_hidden(now));
    assert_eq!(forking([test("first"), test("a").reaches(A), slow(), hidden]).judge().verdicts, ["survived"]);
}

#[test]
fn where_no_state_can_be_saved_the_tests_before_the_killer_run_with_the_mutant() {
    let tests = [test("first"), test("a").reaches(A), slow(), test("b").kills(A)];
    let found = forking(tests).with(|project| project.groups[0].furthest = 1).judge();
    assert_eq!((in_order(&found).pop(), &*found.verdicts[0]), (Some("A: .. a slow b"), "killed by b"));
}

#[test]
fn a_test_that_fails_in_every_fork_of_a_saved_state_kills_nothing() {
    let found = forking([test("a"), test("b").reaches(A).fails_if(|now| now.conditions.resumes)]).judge();
    assert_eq!((found.messages(), found.verdicts), (vec![], vec!["survived".to_owned()]));
}

#[test]
fn a_mutant_that_fails_a_resumed_test_only_once_is_flaky() {
    let once = test("b").reaches(A).fails_if(|now| now.mutant.is_some() && now.count == 0);
    assert_eq!(forking([test("a"), once]).judge().judgements[0].verdict, Verdict::Flaky);
}

#[test]
fn a_run_that_was_stopped_before_the_pass_goes_on_with_it() {
    let project = forking([test("a").reaches(A), slow(), test("b").kills(A)]);
    project.judge();
    for found in project.store.stored.lock().verdicts.values_mut() {
        *found =
            Judgement { verdict: Verdict::Pending, reason: Some(Reason::KilledInSearch), ..found.clone() };
    }
    let found = project.judge();
    assert_eq!(
        (found.runs, found.verdicts),
        (vec!["A: .. b".to_owned(), ".. b".to_owned()], vec!["killed by b".to_owned()])
    );
}

#[test]
fn a_kill_rests_on_the_code_that_the_tests_before_its_killer_enter() {
    let mut project = forking([test("a").reaches(A), slow().reaches(B), test("b").kills(A)]);
    project.revise();
    let dependencies = project.judge().judgements.remove(0).dependencies.unwrap();
    assert_eq!(dependencies.avoided().collect::<Vec<_>>(), [2, 3]);
}

fn with_trials(tests: impl IntoIterator<Item = FakeTest>, sites: &[Site]) -> Project {
    let project = Project::new(SharedProcess, tests).with_mutants(sites.iter().copied().map(mutant));
    project.with(|project| project.groups[0].takes_trials = true)
}

fn with_slow(found: &Campaign) -> Vec<&str> {
    found.runs.iter().map(String::as_str).filter(|run| run.contains("slow")).collect()
}

#[test]
fn a_runner_that_cannot_fork_deals_the_kills_of_each_test_over_a_few_runs() {
    let tests = [slow(), test("a").kills(B), test("b").kills(A).kills(C).kills(D), test("c")];
    let found = with_trials(tests.clone(), &[A, B, C, D]).judge();
    assert_eq!(with_slow(&found), ["slow a b with B at a, A at b, D at b", "slow a b with C at b"]);
    assert_eq!(found.verdicts, ["killed by b", "killed by a", "killed by b", "killed by b"]);
    assert_eq!(found.judgements[0].output, "output of b");
    assert_eq!(with_slow(&Project::new(SharedProcess, tests).judge()), ["A: slow a b"]);
}

#[test]
fn a_killer_that_misses_one_mutant_in_its_place_proves_nothing_once_it_has_run() {
    let is_blind = |now: &Moment| now.before.last() == Some(&"slow");
    let sees = move |now: &Moment| now.mutant == Some(A) || (now.mutant.is_some() && !is_blind(now));
    let killer = test("b").reaches(A).reaches(B).reaches(C).fails_if(sees);
    let found = with_trials([slow(), killer], &[A, B, C]).judge();
    assert_eq!(found.verdicts, ["killed by b", "survived", "survived"]);
    let runs = ["slow b with A at b, C at b", "slow b with B at b", "2x B: slow b", "2x C: slow b"];
    assert_eq!(with_slow(&found), runs);
}

#[test]
fn the_trials_after_a_test_that_cannot_run_twice_get_another_run() {
    let is_spent = |now: &Moment| now.before.contains(&"a") && now.conditions.trials.len() > 1;
    let once = test("a").kills(A).kills(B).kills(C).fails_if(is_spent);
    let found = with_trials([slow(), once, test("b").kills(D)], &[A, B, C, D]).judge();
    assert_eq!(found.verdicts, ["killed by a", "killed by a", "killed by a", "killed by b"]);
    let trials = ["slow a b with A at a, C at a, D at b", "slow a b with D at b", "slow a with B at a"];
    assert_eq!(with_slow(&found), [&trials[..], &["A: slow a", "C: slow a"]].concat());
}

#[test]
fn a_mutant_that_spoils_its_test_costs_only_its_own_trial() {
    let is_spoiled =
        |now: &Moment| now.mutant.is_none() && now.before.len() == 4 && now.conditions.trials.len() == 3;
    let spoiled = test("a").kills(A).kills(B).kills(C).fails_if(is_spoiled);
    let found = with_trials([slow(), spoiled, test("b").kills(D)], &[A, B, C, D]).judge();
    let trials = ["slow a b with A at a, C at a, D at b", "slow a b with D at b", "slow a with B at a"];
    assert_eq!(with_slow(&found), [&trials[..], &["C: slow a"]].concat());
}

#[test]
fn inert_tests_do_not_run_before_a_killer_that_leaves_nothing_with_the_mutant_either() {
    let before = |killer: FakeTest| {
        let tests = [
            test("a").inert().reaches(A).takes(500),
            test("b"),
            test("c").inert().uses_files(),
            killer.kills(A),
        ];
        in_order(&Project::new(SharedProcess, tests).judge()).join(", ")
    };
    assert_eq!(before(test("k").inert()), "A: b c k");
    assert_eq!(before(test("k").inert_without_mutant()), "A: a b c k");
    assert_eq!(before(test("k").inert_without_mutant().loops_on(A)), "A: b c k");
}
