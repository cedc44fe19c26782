//! No source is left out in silence, and what is not the product is not mutated.

use super::{adult_in_python, comparisons};

#[test]
fn source_that_cannot_be_read_is_in_every_report_and_holds_back_a_threshold() {
    let fixture = adult_in_python("assert adult(18) and adult(19) and not adult(17)");
    fixture.write("fast.pyx", "cdef int one = 1\n");
    fixture.write("broken.py", b"name = '\xe9'\n");
    let run = |more: &[&str]| {
        fixture.falsum(&[&["run", "--operators", "comparison", "--min-score", "100"], more].concat())
    };
    for format in ["table", "json", "html", "sarif", "markdown", "junit"] {
        run(&["--format", format])
            .expect(1)
            .says("no threshold is met")
            .prints("fast.pyx")
            .prints("broken.py");
    }
    fixture.falsum(&["doctor"]).prints("Not judged: fast.pyx").prints("Not judged: broken.py");
    run(&["--exclude", "fast.pyx", "--exclude", "broken.py"]).expect(0);
    fixture.falsum(&["results"]).prints("fast.pyx");
    fixture.write("old.py", "# From an old Mac\rdef one():\r    return 1\r");
    fixture.falsum(&["list"]).says("old.py: not mutated, because its lines end with a carriage return alone");
}

#[test]
fn the_gate_answers_for_such_source_only_if_the_change_touches_it() {
    let fixture = adult_in_python("assert adult(18) and adult(19) and not adult(17)");
    fixture.write("fast.pyx", "cdef int one = 1\n");
    fixture.commit();
    let gate = || fixture.falsum(&["gate", "--operators", "comparison", "--min-score", "100"]);
    fixture.write("falsum.toml", "skip-test = [\"slow\"]\n");
    gate().expect(0).prints("Score 100");
    fixture.append("fast.pyx", "cdef int two = 2\n");
    gate().expect(1).prints("no threshold is met");
}

#[test]
fn python_is_read_in_the_encoding_that_it_declares() {
    let fixture = adult_in_python("assert __import__('menu').is_coffee('caf\\xe9')");
    fixture.write(
        "menu.py",
        b"# -*- coding: latin-1 -*-\ndef is_coffee(name):\n    return name == 'caf\xe9' and len(name) >= 1\n",
    );
    let report = fixture.judged(&["menu.py", "--operators", "comparison"]);
    assert_eq!(
        (report.count("killed") > 0, report.count("survived") > 0),
        (true, true),
        "{:#?}",
        report.verdicts()
    );
}

#[test]
fn the_syntax_of_python_3_15_is_parsed() {
    let fixture = adult_in_python("pass");
    fixture.write("new.py", "lazy import json\nlazy from os import path\ndef flat(rows):\n    return [*row for row in rows if len(row) > 1]\nmatch 1:\n    case +1:\n        pass\n");
    let report = fixture.report(&["list", "new.py", "--operators", "comparison"]);
    assert!(!report.mutants.is_empty() && report.json.get("unjudged").is_none(), "{}", report.stderr);
}

#[test]
fn what_git_ignores_is_mutated_only_if_it_is_named() {
    let fixture = adult_in_python("assert adult(18)");
    fixture.write(".gitignore", "schema.py\nmade.pyx\n");
    fixture.write("made.pyx", "cdef int one = 1\n");
    fixture.write("schema.py", "def is_new(version):\n    return version >= 2\n");
    fixture.commit();
    let report = comparisons(&fixture);
    assert!(
        report.mutants.iter().all(|mutant| mutant.path == "age.py") && report.json.get("unjudged").is_none()
    );
    assert!(!fixture.report(&["list", "schema.py"]).mutants.is_empty());
}
