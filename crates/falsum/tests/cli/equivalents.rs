//! Mutants that compile to the code of the original.

use crate::support::{Fixture, Report};

fn reason<'a>(report: &'a Report, item: &str, old: &str, new: &str) -> &'a str {
    report.find(item, old, new).json["statusReason"].as_str().unwrap_or_default()
}

#[test]
fn python_that_keeps_its_bytecode_is_ignored() {
    let fixture = Fixture::empty("project");
    fixture.write("pyproject.toml", "[project]\nname = \"sums\"\n");
    fixture.write(
        "sums.py",
        "# größe\nFOUR = 2 + 2\nONE = 1 * 1\nZERO = -0.0 - 0\n\n\nclass Log:\n    def add(self, lines):\n        \
         if lines:\n            lines.pop()\n            return\n\n    def skip(self, lines):\n        \
         if lines:\n            return\n        lines.append(1)\n",
    );
    fixture.write("test_sums.py", "import sums\n\n\ndef test_four():\n    assert sums.FOUR == 4\n");
    let report = fixture.with_runners().judged(&["--operators", "arithmetic,delete-statement"]);
    for (item, old, new) in [("FOUR", "2 + 2", "2 * 2"), ("Log.add", "return", "pass")] {
        assert_eq!(reason(&report, item, old, new), "equivalent: it compiles to the same bytecode");
    }
    report.assert(&[
        ("FOUR", "2 + 2", "2 - 2", "killed"),
        ("ONE", "1 * 1", "1 / 1", "survived"),
        ("ZERO", "-0.0 - 0", "-0.0 + 0", "survived"),
    ]);
    assert_eq!(report.count("ignored"), 2);
}

/// `more` goes into the test.
fn constant_sum(more: &str, args: &[&str]) -> Report {
    let fixture = Fixture::new("foundry-vault").with_packages("foundry");
    fixture.shell("rm src/* test/*");
    let head = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.0;\n";
    fixture.write("src/Sum.sol", format!("{head}contract Sum {{ uint public constant FOUR = 2 + 2; }}"));
    fixture.write(
        "test/Sum.t.sol",
        format!(
            "{head}import \"../src/Sum.sol\";\n\
             contract SumTest {{ function test_four() public {{ require(new Sum().FOUR() == 4); {more} }} }}"
        ),
    );
    fixture.report(&[&["run", "--jobs", "1", "--operators", "arithmetic"], args].concat())
}

#[test]
#[ignore = "full tier"]
fn solidity_that_keeps_its_code_is_ignored_unless_a_test_looks_at_the_code() {
    for args in [&[][..], &["--plain"]] {
        let report = constant_sum("", args);
        assert_eq!(reason(&report, "Sum.FOUR", "2 + 2", "2 * 2"), "equivalent: it compiles to the same code");
        report.assert(&[("Sum.FOUR", "2 + 2", "2 - 2", "killed")]);
    }
    let report = constant_sum("require(address(new Sum()).codehash != 0);", &[]);
    report.assert(&[("Sum.FOUR", "2 + 2", "2 * 2", "survived")]);
}
