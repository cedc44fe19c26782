//! Tests the proofs of equivalence in each language, and the near misses that must not be proved.
//!
//! The cases are in `equivalence/`, one file for each language. A line has a certainty, a replacement, `⇐`,
//! and code in which `«` and `»` mark what is replaced. A line that starts with `in` gives the text around
//! the cases after it.

use std::time::Instant;

use falsum_mutate::{Certainty, Mutant, language_of, mutate};

fn mutants(path: &str, text: &str) -> Vec<Mutant> {
    let mutation = mutate(language_of(path.as_ref()).unwrap(), path, text).unwrap();
    assert!(mutation.unparsed.is_empty(), "{text}");
    mutation.mutants
}

fn certainty(path: &str, marked: &str, replacement: &str) -> &'static str {
    let text = marked.replace(['«', '»'], "");
    let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
    let all = mutants(path, &text);
    let found = all.iter().find(|mutant| mutant.span.range() == span && mutant.replacement == replacement);
    match found.map(|mutant| mutant.equivalence.map(|equivalence| equivalence.certainty)) {
        None => "no such mutant",
        Some(None) => "none",
        Some(Some(Certainty::Guess)) => "guess",
        Some(Some(Certainty::Declared)) => "declared",
        Some(Some(Certainty::Enforced)) => "enforced",
    }
}

#[track_caller]
fn check(cases: &str) {
    let (mut path, mut template, mut wrong) = ("", "", String::new());
    for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (word, rest) = line.split_once(' ').unwrap();
        if word == "in" {
            (path, template) = rest.split_once(' ').unwrap();
            continue;
        }
        let (replacement, code) = rest.split_once(" ⇐ ").unwrap();
        let found = certainty(path, &template.replace('§', code).replace('⏎', "\n"), replacement.trim());
        if found != word {
            wrong += &format!("\n{found}: {line}");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

macro_rules! languages {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("equivalence/", stringify!($name), ".txt")));
        }
    )*};
}

languages!(rules, rust, go, python, javascript, solidity, java, c, ton);

#[test]
fn each_kind_of_proof_has_its_reason() {
    let text = "fn f(u: u8) { g(u > 0); g(u + 0); g(u << 0); g(u | 0); g(u * 1); h(u, (u)); }";
    let proofs: Vec<&str> =
        mutants("a.rs", text).iter().filter_map(|one| one.equivalence_reason(Certainty::Enforced)).collect();
    assert_eq!(
        proofs,
        [
            "an unsigned value or a length is never below zero",
            "adding or subtracting zero changes no integer",
            "a shift by zero is the same either way",
            "zero sets and flips no bit",
            "multiplying or dividing by one changes no integer",
            "both arguments are the same value",
        ]
    );
}

#[test]
fn names_that_refer_to_each_other_without_end_cost_little() {
    let doubling: String = (0..200).map(|_| "let u = u + u; g(u > 0);").collect();
    let began = Instant::now();
    mutants("a.rs", &format!("type A = B; type B = A; fn f(u: u8, a: A) {{ g(a > 0); {doubling} }}"));
    mutants("a.py", "def f():\n a = b\n b = a\n return a > 0");
    assert!(began.elapsed().as_secs() < 20);
}
