//! Projects with many mutants or many files.

use super::{returning_true, without_plugins};
use crate::support::{BOOLEANS, Fixture, Report};

/// `fill` writes files that sort between `first.py` and `odd.py`, which have the tests.
fn judged_around(fill: impl FnOnce(&Fixture)) -> Report {
    let tests = "import first\ndef test_ends():\n    assert first.early() and odd.late()\n    odd.idle()\n";
    let fixture = without_plugins(&returning_true(&["late", "idle"]), tests);
    fixture.write("first.py", returning_true(&["early"]));
    fill(&fixture);
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[
        ("early", "killed"),
        ("late", "killed"),
        ("idle", "survived"),
        ("filler", "uncovered"),
    ]);
    report
}

#[test]
fn files_that_do_not_fit_on_one_command_line_are_judged_in_parts() {
    let report = judged_around(|fixture| {
        let folder = format!("{}/", "m".repeat(240)).repeat(3);
        for index in 0..800 {
            fixture.write(&format!("{folder}{index}.py"), "def filler():\n    return True, True, True\n");
        }
    });
    assert!(report.stderr.contains("Part 2 of 2"), "{}", report.stderr);
    assert_eq!(report.mutants.len(), 2403);
}

#[test]
#[ignore = "full tier"]
fn any_number_of_mutants_share_one_baseline() {
    let report = judged_around(|fixture| {
        for index in 0..110 {
            fixture.write(
                &format!("many{index}.py"),
                format!("def filler():\n{}", "    print(True)\n".repeat(1000)),
            );
        }
    });
    assert_eq!(report.stderr.matches("Running the tests without any mutant").count(), 1, "{}", report.stderr);
    assert_eq!(report.mutants.len(), 110_003);
}
