//! One odd line costs only its own mutants, and no step waits for ever.

use super::{adult_in_python, at_boundary, comparisons, project};

#[test]
fn a_function_that_cannot_bear_a_switch_is_named_and_the_others_stay_switched() {
    let fixture = adult_in_python("assert adult(18) and __import__('age').small(1)");
    // Like a compiler of numeric functions, the decorator refuses a name that it does not know.
    let odd = "def compiled(function):\n    if function.__code__.co_names:\n        raise TypeError('an unknown name')\n    return function\n\
        @compiled\ndef small(n):\n    return n < 2\n";
    fixture.append("age.py", odd);
    let report = comparisons(&fixture);
    assert!(
        report.stderr.contains("age.py:9: a test fails with a switch here")
            && report.stderr.contains("an unknown name"),
        "{}",
        report.stderr
    );
    for mutant in &report.mutants {
        assert_eq!(
            mutant.json["judgedOn"],
            if mutant.item == "small" { "plain" } else { "switched" },
            "{mutant:?}"
        );
    }
    assert_eq!(at_boundary(&report), "killed");
}

#[test]
fn a_constant_that_a_mutant_makes_endless_does_not_hold_up_the_build() {
    let source = "pub const TEN: u64 = { let mut n = 0; while n < 10 { n += 1; } n };\n#[test]\nfn ten() { assert_eq!(TEN, 10); }\n";
    let fixture = project(&[
        ("Cargo.toml", "[package]\nname = \"ten\"\nversion = \"1.0.0\"\n"),
        ("src/lib.rs", source),
    ]);
    let report = fixture.report(&["run", "--comprehensive", "--operators", "delete-statement"]);
    assert_eq!(report.mutants.iter().find(|mutant| mutant.old == "n += 1;").unwrap().verdict, "unviable");
}

#[test]
fn tests_that_never_end_are_an_error_that_shows_their_output() {
    let mut fixture =
        adult_in_python("print('waiting for a server', flush=True); __import__('time').sleep(600)");
    fixture.env.push(("FALSUM_LONGEST_STEP", "3s".to_owned()));
    fixture.falsum(&["run"]).expect(3).says("did not end within 3 s").says("waiting for a server");
    fixture.env.push(("FALSUM_LONGEST_STEP", "soon".to_owned()));
    fixture.falsum(&["run"]).expect(2).says("FALSUM_LONGEST_STEP must be a time");
}
