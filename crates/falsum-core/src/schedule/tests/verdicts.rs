use falsum_mutate::{Certainty, Equivalence};

use crate::fake::{A, B, C, D, FakeMutant, FakeStore, Files, mutant};
use crate::schedule::Verdicts;
use crate::{Judgement, Reason, SourceFile, Subject, Verdict};

fn source() -> SourceFile {
    Files::default().source(&[A, B, C, D].map(mutant))
}

fn open<'a>(store: &'a FakeStore, subjects: &[Subject], is_fresh: bool) -> Verdicts<'a> {
    Verdicts::open(store, "method", subjects, is_fresh, &|_| {}).unwrap()
}

/// What the store holds after one verdict is recorded.
fn stored(mutant: FakeMutant, judgement: Judgement) -> Judgement {
    let (source, store) = (Files::default().source(&[mutant]), FakeStore::default());
    open(&store, &[], false).record(source.subjects().zip([judgement])).unwrap();
    store.stored.into_inner().verdicts.into_values().next().unwrap()
}

#[test]
fn a_new_run_keeps_settled_verdicts_and_drops_unsettled_and_accepted_ones() {
    let (source, store) = (source(), FakeStore::default());
    let subjects: Vec<_> = source.subjects().collect();
    let accepted = Judgement::new(Verdict::Ignored, Reason::Accepted("harmless".to_owned()));
    let earlier = [Verdict::Killed.into(), Verdict::Flaky.into(), accepted, Verdict::Survived.into()];
    open(&store, &subjects, false).record(source.subjects().zip(earlier)).unwrap();

    let verdicts = open(&store, &subjects, false);
    let kept: Vec<_> = subjects.iter().map(|subject| verdicts.verdict(subject)).collect();
    assert_eq!(kept, [Verdict::Killed, Verdict::Pending, Verdict::Pending, Verdict::Survived]);
    assert_eq!((verdicts.count(), store.stored.lock().verdicts.len()), (2, 2));
}

#[test]
fn a_fresh_run_drops_the_verdicts_in_its_scope_and_no_others() {
    let (source, store) = (source(), FakeStore::default());
    let subjects: Vec<_> = source.subjects().collect();
    open(&store, &subjects, false)
        .record(source.subjects().map(|one| (one, Verdict::Killed.into())))
        .unwrap();
    assert!(open(&store, &subjects[..1], true).is_open(&subjects[0]));
    assert_eq!(store.stored.lock().verdicts.len(), 3);
}

#[test]
fn only_the_store_keeps_the_output_of_a_verdict() {
    let (source, store) = (source(), FakeStore::default());
    let (subject, verdicts) = (source.subjects().next().unwrap(), open(&store, &[], false));
    let judgement =
        Judgement { output: "text".to_owned(), dependencies: Some(Box::default()), ..Verdict::Killed.into() };
    verdicts.record([(subject, judgement)]).unwrap();
    let known = verdicts.judgement(&subject).unwrap();
    assert_eq!((known.verdict, &*known.output, known.dependencies), (Verdict::Killed, "", None));
    assert_eq!(store.stored.lock().verdicts[&subject.mutant.id].output, "text");
}

#[test]
fn long_output_is_cut_to_its_last_eight_kibibytes_between_two_characters() {
    let cut = |output: String| stored(mutant(A), Judgement { output, ..Verdict::Killed.into() }).output;
    let end = "x".repeat(8191);
    assert_eq!(cut(format!("start.{end}")), format!(".{end}"));
    assert_eq!(cut(format!("start é{end}")), end);
}

#[test]
fn a_proof_from_declared_types_excuses_only_a_mutant_that_the_tests_missed() {
    let proved = |certainty| FakeMutant {
        equivalence: Some(Equivalence { certainty, reason: "a proof" }),
        ..mutant(A)
    };
    let excused = stored(proved(Certainty::Declared), Verdict::Survived.into());
    assert_eq!(
        (excused.verdict, excused.reason),
        (Verdict::Ignored, Some(Reason::Equivalent("a proof".to_owned())))
    );
    assert_eq!(stored(proved(Certainty::Declared), Verdict::Killed.into()).verdict, Verdict::Killed);
    assert_eq!(stored(proved(Certainty::Guess), Verdict::Survived.into()).verdict, Verdict::Survived);
}

#[test]
fn a_second_phase_shows_its_verdicts_except_where_it_did_not_build_the_code() {
    let (source, store) = (source(), FakeStore::default());
    let subjects: Vec<_> = source.subjects().collect();
    open(&store, &subjects, false).record([(subjects[0], Verdict::Killed.into())]).unwrap();
    assert!(store.stored.lock().shown.is_empty());
    let second = open(&store, &subjects, false).replacing_shown().unwrap();
    second.record([(subjects[1], Verdict::Ignored.into()), (subjects[2], Verdict::Survived.into())]).unwrap();
    assert_eq!(store.stored.lock().shown, [subjects[0].mutant.id, subjects[2].mutant.id]);
}
