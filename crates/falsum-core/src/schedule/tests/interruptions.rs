//! A campaign can be stopped in any call that does work. It must pass that on, and have stored no wrong verdict.

use falsum_mutate::Operator;
use falsum_sandbox::Ending;

use crate::Error;
use crate::fake::{A, B, BuildEnd, C, COMMAND, FakeMutant, Project, REUSED, mutant, test};
use crate::runner::Isolation::{Forked, SharedProcess};
use crate::runner::Placement;

/// Stops the campaign in its first call, then a new one in its second, and so on until one gets to its end.
fn stop_in_each_call(project: impl Fn() -> Project) {
    let whole = project();
    whole.judge();
    let truth = whole.store.stored.into_inner().verdicts;
    for call in 1.. {
        let project = project();
        project.store.fault.set(call);
        let result = project.try_to_judge();
        if !project.store.fault.has_happened() {
            return assert!(result.is_ok() && call > 1);
        }
        assert!(matches!(result, Err(Error::Stopped)), "call {call}");
        for (id, judgement) in project.store.stored.into_inner().verdicts {
            assert_eq!(judgement.verdict, truth[&id].verdict, "call {call}");
        }
    }
}

#[test]
fn a_stop_is_clean_on_the_switched_path() {
    stop_in_each_call(|| {
        let mutants = [mutant(A), mutant(B), mutant(C).placed(Placement::NotBuilt)];
        Project::new(REUSED, [test("a").loops_on(A).leaves_files()])
            .with_mutants(mutants)
            .with(|project| project.keeps_writes = true)
    });
}

#[test]
fn a_stop_is_clean_on_the_plain_path() {
    stop_in_each_call(|| {
        let builds = vec![BuildEnd::Fails(Ending::Exited(1), "")];
        let mild = FakeMutant { operator: Operator::Number, ..mutant(B).plain().inside(A) };
        Project::new(COMMAND, [test("a")])
            .with_mutants([FakeMutant { builds, ..mutant(A).plain() }, mild])
            .with(|project| project.options.severity_skip = true)
    });
}

#[test]
fn a_stop_is_clean_while_a_flaky_test_is_found() {
    stop_in_each_call(|| Project::new(Forked, [test("a").flaky()]).with_mutants([]));
}

#[test]
fn a_stop_is_clean_while_a_test_that_fails_on_switched_code_is_found() {
    stop_in_each_call(|| {
        let reads_source = test("a").takes(3000).fails_if(|now| now.is_switched);
        Project::new(SharedProcess, [reads_source]).with_mutants([])
    });
}
