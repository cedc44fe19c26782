//! Tests that depend on each other, or are flaky.

use super::{returning_true, without_plugins};
use crate::support::{BOOLEANS, Fixture};

#[test]
fn quick_tests_that_need_a_slow_one_between_them_kill_nothing() {
    let fixture = without_plugins(
        &returning_true(&["unchecked"]),
        "import time
mess = []
def test_litters(): mess.append(1)
def test_tidies(): time.sleep(0.3), mess.clear()
def test_looks(): assert (odd.unchecked(), mess)[1] == []
",
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("unchecked", "survived")]);
    assert!(!report.stderr.contains("flaky"), "{}", report.stderr);
}

#[test]
fn a_failure_that_an_earlier_test_hides_leaves_the_later_tests_their_say() {
    let fixture = without_plugins(
        &returning_true(&["checked"]),
        "import time
known = []
def test_slow(): time.sleep(0.3)
def test_fills(): known.append(True)
def test_first(): known or odd.checked()
def test_second(): known or odd.checked()
def test_third(): known or odd.checked()
def test_hidden(): assert known or all([odd.checked(), odd.checked()])
def test_checks(): assert all(odd.checked() for _ in range(9))
",
    );
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("checked", "killed")]);
}

#[test]
fn a_mutant_is_not_hidden_by_what_a_slow_test_would_tidy_away() {
    let fixture = without_plugins(
        &returning_true(&["checked"]),
        "import time
known = []
def test_fills(): known.append(True)
def test_tidies(): time.sleep(0.3), known.clear()
def test_checks(): assert known or odd.checked()
",
    );
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("checked", "killed")]);
}

#[test]
fn tests_that_fail_only_in_a_choice_of_falsums_are_not_flaky_and_kill_nothing() {
    let looks: String = (0..5).map(|count| format!("def test_{count}(): odd.unchecked()\n")).collect();
    let fixture = without_plugins(
        &returning_true(&["unchecked"]),
        &format!(
            "import os, time
mess = []
def test_slow(): time.sleep(0.3)
{looks}
def test_litters(): mess.append([odd.unchecked() for _ in range(50)])
def test_tidies(): mess.clear()
def test_looks():
    [odd.unchecked() for _ in range(50)]
    open(os.environ['NOTES'] + '/looked', 'w').close()
    assert not mess
"
        ),
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("unchecked", "survived")]);
    assert!(!report.stderr.contains("flaky"), "{}", report.stderr);
}

#[test]
fn code_that_only_a_flaky_test_runs_is_no_survivor() {
    let fixture = without_plugins(
        &returning_true(&["checked", "other"]),
        "import os
def test_steady(): assert odd.other()
def test_fickle():
    with open(os.environ['NOTES'] + '/runs', 'a') as runs:
        runs.write('.')
        assert odd.checked() and runs.tell() % 2
",
    );
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("checked", "flaky")]);
}

#[test]
fn each_kill_of_a_slow_test_stands_in_a_file_with_quick_ones() {
    let fixture = Fixture::empty("project");
    fixture.write("pyproject.toml", "");
    fixture.write("own.py", "def flags():\n    return [True, True, True]\n");
    fixture.write(
        "test_own.py",
        "import own, time
def test_quick(): pass
def test_quick_too(): pass
def test_slow():
    time.sleep(0.4)
    assert all(own.flags())",
    );
    let report = fixture.with_runners().report(&[&["run"], BOOLEANS].concat());
    assert_eq!((report.count("killed"), report.mutants.len()), (3, 3));
}
