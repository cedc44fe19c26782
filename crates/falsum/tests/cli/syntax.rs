//! Rust syntax in which a switch is hard to place. The plain splice decides each verdict.

use crate::support::{ERROR, Fixture};

#[test]
fn impl_trait_async_inference_patterns_and_macro_arguments_get_the_plain_verdict() {
    let report = Fixture::new("syntax").judged(&[]);
    report.assert(&[
        ("evens", "", "{ core::iter::empty() }", "killed"),
        ("adder", "+", "value - step", "killed"),
        ("below", "..", "u8::MIN..=end", "killed"),
        ("stored", ".await", "", "killed"),
        ("counted", "push", "", "unviable"),
        ("counted", "push", ERROR, "unviable"),
        ("assigned", "letter = 'y';", "", "unviable"),
        ("renewed", "text = ", "", "unviable"),
        ("renewed", "drop", "", "survived"),
        ("wide", "4294967298", "4294967299", "killed"),
        ("promoted", "3", "4", "killed"),
        ("difference", "late - early", "late + early", "unviable"),
        ("options", "loud,", "", "killed"),
        ("options", "name", "", "survived"),
        ("kind", "0..=9", "", "killed"),
        ("kind", "strict", "true", "survived"),
        ("first_word", "continue", "break", "killed"),
        ("first_word", "break", "continue", "killed"),
        ("narrow", ">", "small as usize >= large", "survived"),
    ]);
    let plain: Vec<_> = report.mutants.iter().filter(|mutant| mutant.json["judgedOn"] == "plain").collect();
    assert!(plain.iter().all(|mutant| mutant.item == "line"), "{plain:#?}");
}

#[test]
#[ignore = "full tier"]
fn every_edition_and_no_std_take_the_switched_path() {
    let report = Fixture::new("editions").judged(&[]);
    assert!(report.mutants.iter().all(|mutant| mutant.json["judgedOn"] == "switched"));
    assert!(
        report.mutants.iter().filter(|mutant| mutant.item == "yes").all(|mutant| mutant.verdict == "killed")
    );
    report.assert(&[("inner::parse", "", "{ Ok(false) }", "killed"), ("all", "true", "false", "killed")]);
    assert_eq!(report.killer(report.find("no", "false", "true")), "e2024/src/lib.rs - no (line 9)");
}

#[test]
fn a_procedural_macro_is_judged_by_what_it_expands_to() {
    let report = Fixture::new("proc-macro").judged(&[]);
    report.assert(&[("number", "42", "43", "killed"), ("answer", "", "{ Default::default() }", "unviable")]);
}

#[test]
fn code_that_settles_a_type_cannot_be_removed_unnoticed() {
    Fixture::new("inference").judged(&[]).assert(&[
        ("parsed", "*port = number;", "{}", "killed"),
        ("matched", "Ok(number)", "", "unviable"),
        ("folded", "lengths.insert", "", "unviable"),
        ("folded", "lengths.insert", "lengths.insert(word.len(), *word)", "survived"),
        ("closure_result", "is_empty", "", "unviable"),
        ("widened", "sink.push", "", "killed"),
        ("imported", "", "{ None }", "killed"),
        ("shown", "", "{ core::iter::empty() }", "unviable"),
        ("forgotten", "forget", "", "unviable"),
        ("inner", "true", "false", "killed"),
    ]);
}

#[test]
fn a_switch_changes_no_capture_no_temporary_and_no_callers_line() {
    Fixture::new("drops").judged(&[]).assert(&[
        ("setter", "cell.set", "", "killed"),
        ("bump", "store", "true", "killed"),
        ("moves_on", "..", "u8::MIN..=rounds", "survived"),
    ]);
}

#[test]
fn a_doctest_that_must_not_compile_kills_mutants_of_compile_time_checks() {
    Fixture::new("compile-fail")
        .judged(&[])
        .assert(&[("sized", "N != 0", "true", "killed"), ("refuse", "always", "false", "killed")]);
}

const LONG_FUNCTIONS: &str = r#"pub struct Bag<T>(Vec<T>);
impl<T> Bag<T> {
    pub fn new() -> Self { Self(Vec::new()) }
}
pub fn only_seems_open(words: &[&str]) -> usize { LONG
    let mut total = usize::default();
    for word in words {
        let mut letters = Vec::new();
        letters.extend(word.chars());
        if word.is_empty() { continue; }
        total += letters.len();
    }
    total
}
pub fn is_open(word: &str) -> usize { LONG
    let mut bag = Bag::new();
    let mut other = Bag::new();
    if word.is_empty() { bag.0.push(word); }
    if word.is_ascii() { other.0.push(word); }
    bag.0.len().max(other.0.len())
}
pub fn leaves(word: Option<&str>) -> Result<usize, ()> { LONG
    let first;
    let length = match word {
        Some(word) => { first = word.chars().next(); word.len() }
        None => { return Err(()); }
    };
    if first.is_none() { return Ok(length); }
    let all = if first.is_some() { let mut all = Vec::new(); all.push(length); all } else { Vec::new() };
    Ok(all.len())
}
#[test]
fn all() {
    assert_eq!((only_seems_open(&["", "ab"]), is_open("a"), leaves(Some("ab"))), (2, 1, Ok(1)));
}"#;

#[test]
fn a_long_function_is_not_repeated_whole_and_gets_the_plain_verdicts() {
    let fixture = Fixture::new("inference");
    fixture.write("src/lib.rs", LONG_FUNCTIONS.replace("LONG", &format!("/* {} */", "long ".repeat(400))));
    let report = fixture.judged(&["--operators", "CR"]);
    let verdict = |old: &str| &*report.mutants.iter().find(|mutant| mutant.old == old).unwrap().verdict;
    let needed = [
        "letters.extend(word.chars());",
        "bag.0.push(word);",
        "other.0.push(word);",
        "first = word.chars().next();",
        "return Err(());",
        "all.push(length);",
    ];
    assert_eq!((needed.map(verdict), verdict("total += letters.len();")), (["unviable"; 6], "killed"));
    report.assert_all_switched();
}
