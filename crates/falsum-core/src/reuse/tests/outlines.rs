use falsum_mutate::{Operator, Span};

use crate::fake::{A, B, Files, mutant};
use crate::reuse::{BodyId, Dependencies, Outlines, Revision};
use crate::{SourceFile, Subject};

fn revise(outlines: Outlines, files: &Files) -> Revision {
    Revision::new(outlines, files, &[files.source_from_root(&[mutant(A)])])
}

fn outlines() -> Outlines {
    revise(Outlines::default(), &Files::default()).outlines
}

/// The bodies that a verdict must have avoided to hold. There are none if no verdict holds.
fn changed(revision: &Revision) -> Option<Vec<BodyId>> {
    let all = Dependencies::avoiding(0..9);
    let is_changed = |body: &BodyId| !revision.preserves(&all.entering([*body].into_iter()));
    revision.preserves(&all).then(|| (0..9).filter(is_changed).collect())
}

fn changed_by(change: impl FnOnce(&mut Files)) -> Option<Vec<BodyId>> {
    let mut files = Files::default();
    change(&mut files);
    changed(&revise(outlines(), &files))
}

/// The source with one mutant, which replaces the first place that has this text.
fn mutating(text: &str, operator: Operator) -> SourceFile {
    let mut source = Files::default().source(&[mutant(A)]);
    let start = source.text.find(text).unwrap();
    (source.mutants[0].span, source.mutants[0].operator) = (Span::from(start..start + text.len()), operator);
    source
}

fn subject(source: &SourceFile) -> Subject<'_> {
    source.subjects().next().unwrap()
}

#[test]
fn an_edit_inside_functions_changes_only_their_bodies() {
    assert_eq!(changed_by(|_| {}), Some(vec![]));
    assert_eq!(changed_by(|files| files.edit("'B'", "'B' + 'longer'")), Some(vec![1]));
    assert_eq!(changed_by(|files| files.edit("return", "return not")), Some(vec![0, 1, 2, 3]));
}

#[test]
fn any_other_edit_invalidates_every_verdict() {
    assert_eq!(changed_by(|files| files.edit("def B()", "def B(x)")), None);
    assert_eq!(changed_by(|files| files.edit("def B", "LIMIT = 1\ndef B")), None);
    assert_eq!(changed_by(|files| drop(files.0.insert("data.txt", "other".to_owned()))), None);
    assert_eq!(changed_by(|files| drop(files.0.insert("new.py", String::new()))), None);
    assert_eq!(changed(&revise(Outlines::default(), &Files::default())), None);
}

#[test]
fn a_source_file_that_is_gone_invalidates_every_verdict() {
    let mut files = Files::default();
    files.0.remove("unit/app.py");
    assert_eq!(changed(&Revision::new(outlines(), &files, &[])), None);
}

#[test]
fn each_revision_is_compared_with_the_last() {
    let mut files = Files::default();
    files.edit("'B'", "2");
    let second = revise(outlines(), &files).outlines;
    files.edit("'C'", "3");
    let third = revise(second, &files);
    assert_eq!(changed(&third), Some(vec![2]));
    files.edit("def B", "def first():\n    return 1\ndef B");
    let fourth = revise(third.outlines, &files).outlines;
    files.edit("'D'", "4");
    assert_eq!(changed(&revise(fourth, &files)), Some(vec![4]));
}

#[test]
fn a_file_that_comes_into_scope_gets_the_next_numbers_and_one_with_no_mutants_gets_none() {
    let mut files = Files::default();
    let text = files.0["unit/app.py"].clone();
    files.0.extend(["a.py", "b.py", "c.py"].map(|path| (path, text.clone())));
    let at = |path: &str, mutants| SourceFile { path: path.into(), ..files.source(mutants) };
    let (first, one) = (revise(Outlines::default(), &files).outlines, [mutant(B)]);
    let revision = Revision::new(first, &files, &[at("a.py", &one), at("b.py", &[]), at("c.py", &one)]);
    let second_body = |path: &str| revision.outlines.body(&path.into(), 1);
    assert_eq!(["unit/app.py", "a.py", "b.py", "c.py"].map(second_body), [Some(1), Some(5), None, Some(9)]);
    assert_eq!(changed(&revision), Some(vec![]));
}

#[test]
fn a_verdict_depends_on_the_bodies_that_its_mutant_overlaps_and_knows_its_place_among_them() {
    let outlines = outlines();
    let found = |text| {
        let source = mutating(text, Operator::Text);
        let found =
            outlines.dependencies(&"unit".into(), &subject(&source), &Dependencies::avoiding(0..4)).unwrap();
        (found.avoided().collect::<Vec<_>>(), found.place)
    };
    assert_eq!(found("'A'"), (vec![1, 2, 3], (0, "def A():\n    return ".len())));
    assert_eq!(found("'C'"), (vec![0, 1, 3], (2, "\n\ndef C():\n    return ".len())));
    assert_eq!(found("\n\ndef B"), (vec![0, 1, 2, 3], (1, 0)));
    assert_eq!(found("'B'\n\ndef C():\n    return").0, [0, 3]);
}

#[test]
fn a_mutant_is_inside_a_body_only_if_it_changes_nothing_else() {
    let outlines = outlines();
    let body = |text, operator| outlines.body_around(&"unit".into(), &subject(&mutating(text, operator)));
    assert_eq!(body("'B'", Operator::Text), Some(1));
    assert_eq!(body("def B", Operator::FunctionBody), None);
    assert_eq!(body(" return 'B'", Operator::Text), None);
    assert_eq!(body(" return 'B'", Operator::FunctionBody), Some(1));
}
