//! What the prover proves in each language, and the near misses that it must not.
//!
//! The cases are in `equivalence/`, a file for each language. A line is a ground, a replacement, `⇐`, and code
//! in which `«` and `»` mark what is replaced. A line that starts with `in` gives the text around the cases after it.

use std::time::Instant;

use falsum_mutate::{Ground, Mutant, language_of, mutate};

fn mutants(path: &str, text: &str) -> Vec<Mutant> {
    let mutation = mutate(language_of(path.as_ref()).unwrap(), path, text).unwrap();
    assert!(mutation.unparsed.is_empty(), "{text}");
    mutation.mutants
}

fn ground(path: &str, marked: &str, replacement: &str) -> &'static str {
    let text = marked.replace(['«', '»'], "");
    let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
    let all = mutants(path, &text);
    let found = all.iter().find(|mutant| mutant.span.range() == span && mutant.replacement == replacement);
    match found.map(|mutant| mutant.equivalence.map(|equivalence| equivalence.ground)) {
        None => "no such mutant",
        Some(None) => "none",
        Some(Some(Ground::Guess)) => "guess",
        Some(Some(Ground::Declared)) => "declared",
        Some(Some(Ground::Enforced)) => "enforced",
    }
}

#[track_caller]
fn check(cases: &str) {
    let (mut path, mut frame, mut wrong) = ("", "", String::new());
    for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (word, rest) = line.split_once(' ').unwrap();
        if word == "in" {
            (path, frame) = rest.split_once(' ').unwrap();
            continue;
        }
        let (replacement, code) = rest.split_once(" ⇐ ").unwrap();
        let found = ground(path, &frame.replace('§', code).replace('⏎', "\n"), replacement.trim());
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

languages!(rules, rust, go, python, script, solidity, java, c, ton);

#[test]
fn each_kind_of_proof_has_its_reason() {
    let text = "fn f(u: u8) { g(u > 0); g(u + 0); g(u << 0); g(u | 0); g(u * 1); h(u, (u)); }";
    let proofs: Vec<String> =
        mutants("a.rs", text).iter().filter_map(|one| one.proof(Ground::Enforced)).collect();
    assert_eq!(
        proofs,
        [
            "equivalent: an unsigned value or a length is never below zero",
            "equivalent: adding or subtracting zero changes no integer",
            "equivalent: a shift by zero is the same either way",
            "equivalent: zero sets and flips no bit",
            "equivalent: multiplying or dividing by one changes no integer",
            "equivalent: both arguments are the same value",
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
