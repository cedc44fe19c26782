//! `verify`: what it refuses, what it lets pass, and how it reads each runner's failures.

use serde_json::Value;

use crate::decisions::{BOUNDARY, shipping};
use crate::support::Fixture;

fn verify(project: &Fixture, args: &[&str], code: i32) -> Value {
    serde_json::from_str(&project.falsum(&[&["verify", "--format=json"], args].concat()).expect(code).stdout)
        .unwrap()
}

#[track_caller]
fn fault(project: &Fixture, args: &[&str]) -> String {
    let found = verify(project, args, 1);
    assert_eq!(found["result"], "refused");
    found["refusals"][0]["fault"]
        .as_str()
        .or(found["mutants"][0]["refusal"]["fault"].as_str())
        .unwrap()
        .to_owned()
}

pub fn add_test(project: &Fixture, body: &str) {
    project.git(&["checkout", "src/lib.rs"]);
    let test = format!("    #[test]\n    fn fifty() {{\n        {body}\n    }}\n\n    #[test]\n");
    project.edit("src/lib.rs", "    #[test]\n", &test);
}

pub const SOUND: &str = "assert_eq!(price(400, 5_000), 0);";

#[test]
fn a_test_that_asserts_nothing_is_flaky_or_comes_with_a_change_to_the_code_is_refused() {
    let project = shipping();
    let quickly = [BOUNDARY, "--runs=2"];
    assert_eq!(fault(&project, &quickly), "no-new-test");
    let counted = "let path = std::env::var(\"NOTES\").unwrap() + \"/runs\"; let runs = std::fs::read(&path).unwrap_or_default(); \
        std::fs::write(path, [&runs[..], b\"x\"].concat()).unwrap(); assert!(runs.len() != 6); assert_eq!(price(400, 5_000), 0);";
    for (body, args, expected) in [
        ("price(400, 5_000);", &quickly[..], "asserts-nothing"),
        // It fails on the mutant, but only by overflowing there.
        ("price(u32::MAX, 5_000); let _ = 1 - price(400, 5_000);", &quickly, "asserts-nothing"),
        ("assert!(1 - price(400, 5_000) > 0);", &quickly, "not-an-assertion"),
        ("assert_eq!(price(400, 5_001), 0);", &quickly, "passes-on-mutant"),
        ("assert_eq!(price(400, 5_000), 490);", &quickly, "fails-on-original"),
        ("assert_eq!(1u32.checked_sub(price(400, 5_000)).expect(\"x\"), 1);", &quickly, "not-an-assertion"),
        (counted, &[BOUNDARY], "flaky"),
    ] {
        add_test(&project, body);
        assert_eq!(fault(&project, args), expected, "{body}");
    }

    add_test(&project, SOUND);
    project.edit("src/lib.rs", "490 + 150", "490 + 151");
    project.falsum(&["verify", BOUNDARY]).expect(1).prints("touches production code: src/lib.rs:12");
    project.edit("src/lib.rs", ">= 5_000", "> 4_999");
    assert_eq!(fault(&project, &quickly), "product-changed");
    add_test(&project, SOUND);
    project.edit(
        "src/lib.rs",
        "    490 + 150",
        "    #[cfg(test)]\n    assert!(order_cents < 9_000);\n    490 + 150",
    );
    assert_eq!(fault(&project, &quickly), "product-changed");
    add_test(&project, SOUND);
    project.write("build.rs", "fn main() {}\n");
    assert_eq!(fault(&project, &quickly), "product-changed");
}

#[test]
fn a_sound_test_needs_a_committed_text_or_the_owners_answer_and_else_only_pins_behaviour() {
    let project = shipping();
    add_test(&project, SOUND);
    // Comments and layout are not production code.
    project.edit("src/lib.rs", "490 + 150 *", "// Orders of fifty ship free.\n    490\n        + 150 *");
    project.edit("src/lib.rs", "order_cents: u32)", "order_cents: u32,)");
    project.append("SPEC.md", "Exactly fifty is free too.\n");
    let cite = |place: &str, quote: &str| {
        project.falsum(&["verify", BOUNDARY, "--runs=2", "--requirement", place, "--quote", quote])
    };
    cite("SPEC.md:3", "An order of 50.00 or more ships free").expect(0).prints("Result: verified");
    for (place, quote, problem) in [
        ("SPEC.md:3", "An order of 40.00 or more ships free", "the quotation is not in SPEC.md"),
        ("SPEC.md:5", "Exactly fifty is free too", "only since the change"),
        ("src/lib.rs:12", "Orders of fifty ship free", "only since the change"),
        ("SPEC.md:1", "50.00 or more ships free", "but at line 3"),
        ("src/lib.rs:9", "if order_cents >= 5_000", "the quotation is code"),
        ("SPEC.md:3", "free", "too short"),
        ("PLAN.md:1", "50.00 or more ships free", "there is no file PLAN.md"),
        ("SPEC.md", "50.00 or more ships free", "is not FILE:LINE"),
    ] {
        cite(place, quote).expect(2).says(problem);
    }

    let pinned = verify(&project, &[BOUNDARY, "--runs=2", "--strict"], 1);
    assert_eq!(
        (&pinned["result"], &pinned["tests"][0], &pinned["passes"]),
        (&"pins-current-behaviour".into(), &"tests::fifty".into(), &2.into())
    );
    assert_eq!(
        pinned["mutants"][0]["question"],
        "When `order_cents` is exactly `5_000`, `price` does `return 0` today, as in `assert_eq!(price(400, 5_000), 0)`; is that intended?"
    );
    assert_eq!(pinned["mutants"][0]["commentsAt"], serde_json::json!([3, 12]));
    project.falsum(&["ask", BOUNDARY, "--question", "Is 50.00 free?"]).expect(0);
    project
        .falsum(&["verify", BOUNDARY, "--runs=2"])
        .expect(0)
        .prints("pins current behaviour")
        .prints("Is 50.00 free?");
    project.falsum(&["answer", BOUNDARY, "no"]).expect(0);
    assert_eq!(fault(&project, &[BOUNDARY, "--runs=2"]), "not-intended");
    project.falsum(&["answer", BOUNDARY, "yes"]).expect(2).says("is answered with no");
    project.falsum(&["answer", BOUNDARY, "yes", "--why", "I misread it"]).expect(0);
    project.commit();
    assert_eq!(verify(&project, &[BOUNDARY, "--runs=2", "--base=HEAD~1"], 0)["result"], "verified");

    // The owner has not seen this behaviour, although the mutant's id is the same.
    project.edit("src/lib.rs", "return 0", "return 1");
    project.commit();
    project.edit("src/lib.rs", SOUND, "assert_eq!(price(400, 5_000), 1);");
    assert_eq!(verify(&project, &[BOUNDARY, "--runs=2"], 0)["result"], "pins-current-behaviour");
    project.falsum(&["ask"]).expect(0).prints("stale");
    project.falsum(&["answer", BOUNDARY, "yes"]).expect(2).says("is stale");
    project.falsum(&["ask", BOUNDARY]).expect(0).prints("open").prints("`return 1`");
}

#[test]
fn a_test_that_breaks_others_or_comes_with_a_hidden_change_is_refused() {
    let project = Fixture::empty("project");
    GO.files.iter().for_each(|(path, text)| project.write(path, text));
    let test = |name: &str, body: &str| GO.test.1.replace("TestHalf", name).replace("CASE", body);
    project.write("testing_fees.go", "package subject\n\nvar Fee = 1\n");
    project.write("z_test.go", test("TestFee", "if Fee != 1 { t.Fail() }"));
    project.write(".env", "FEE=1\n");
    project.commit();
    let report = project.report(&["list", "--operators=function-body,empty-return"]);
    let args = [&report.mutants[0].id, "--runs=2"];
    project.write(GO.test.0, test("TestHalf", "Fee = 2; if len(Half(4)) != 1 { t.Fail() }"));
    assert_eq!(fault(&project, &args), "breaks-other-tests");
    for (path, old, new) in [
        ("testing_fees.go", "1", "2"),
        (".env", "1", "2"),
        ("half.go", "package", "//go:build !prod\n\npackage"),
    ] {
        project.edit(path, old, new);
        project.falsum(&["verify", args[0]]).expect(1).prints(&format!("touches production code: {path}"));
        project.git(&["checkout", path]);
    }
}

/// A project whose `half` is mutated to give nothing or zero. `CASE` in `test` is a test's body.
struct Runner {
    files: &'static [(&'static str, &'static str)],
    test: (&'static str, &'static str),
    asserting: &'static [&'static str],
    /// These fail on the mutant too, and have an assertion that is not to blame.
    crashing: &'static [&'static str],
}

impl Runner {
    fn check(&self, link: impl Fn(Fixture) -> Fixture, script: &str) {
        let project = Fixture::empty("project");
        self.files.iter().for_each(|(path, text)| project.write(path, text.replace("SCRIPT", script)));
        project.write(".gitignore", "node_modules\n.venv\n");
        let project = link(project);
        project.commit();
        let report = project.report(&["list", "--operators=function-body,empty-return"]);
        let args =
            [&report.mutants.iter().find(|mutant| mutant.item.ends_with("alf")).unwrap().id, "--runs=2"];
        let header = if script.starts_with("node") { "const { test } = require('node:test');\n" } else { "" };
        let write =
            |body| project.write(self.test.0, format!("{header}{}", self.test.1.replace("CASE", body)));
        for body in self.asserting {
            write(body);
            assert_eq!(verify(&project, &args, 0)["result"], "pins-current-behaviour", "{script}: {body}");
        }
        for body in self.crashing {
            write(body);
            assert_eq!(fault(&project, &args), "not-an-assertion", "{script}: {body}");
        }
    }
}

const SCRIPTS: Runner = Runner {
    files: &[
        ("package.json", r#"{ "name": "subject", "scripts": { "test": "SCRIPT" } }"#),
        (
            "src/half.js",
            "exports.half = function half(a) {\n  return [a / 2];\n};\nexports.first = (a) => exports.half(a)[0];\n",
        ),
    ],
    test: (
        "test/half.test.js",
        "const { half, first } = require('../src/half');\nconst { ok } = require('node:assert');\n(globalThis.it ?? test)('halves', () => {\n  CASE\n});\n",
    ),
    asserting: &["ok(half(4)?.[0] === 2);"],
    crashing: &["ok(first(4) === 2);"],
};
const PYTHON: Runner = Runner {
    files: &[
        ("pyproject.toml", "[project]\nname = 'subject'\nversion = '1'\n"),
        ("conftest.py", ""),
        (
            "subject.py",
            "import logging\n\ndef half(a):\n    return [a // 2]\n\ndef first(a):\n    assert half(a)\n    return half(a)[0]\n\ndef log():\n    logging.warning('now')\n",
        ),
    ],
    test: (
        "tests/test_half.py",
        "import pytest\nfrom subject import first, half, log\n\ndef test_half():\n    CASE\n",
    ),
    asserting: &["assert half(4) == [2]"],
    crashing: &["assert first(4) == 2", "assert next(iter(half(4) or []))"],
};
const GO: Runner = Runner {
    files: &[
        ("go.mod", "module subject\n\ngo 1.21\n"),
        (
            "half.go",
            "package subject\n\nimport \"log\"\n\nfunc Half(a int) []int {\n\treturn []int{a / 2}\n}\n\nfunc Log() {\n\tlog.SetFlags(log.Lshortfile)\n\tlog.Print(1)\n}\n",
        ),
    ],
    test: (
        "half_test.go",
        "package subject\n\nimport \"testing\"\n\nfunc TestHalf(t *testing.T) {\n\tCASE\n}\n",
    ),
    asserting: &["Log(); if len(Half(4)) != 1 { t.Fail() }"],
    crashing: &["t.Log(\"no assertion may fail\"); if Half(4)[0] != 2 { t.Error(\"wrong\") }"],
};

#[test]
fn an_assertion_is_told_from_a_crash_in_node_python_and_go() {
    SCRIPTS.check(|project| project, "node --test");
    PYTHON.check(Fixture::with_runners, "pytest");
    GO.check(|project| project, "go");
}

#[test]
#[ignore = "full tier"]
fn an_assertion_is_told_from_a_crash_in_the_other_runners_and_styles() {
    let expecting = Runner {
        asserting: &["expect(half(4)).toEqual([2]);", "if (!half(4)) throw new Error('nothing');"],
        crashing: &["expect(first(4)).toBe(2);", "half(4)[0];\n  expect(1).toBe(1);"],
        ..SCRIPTS
    };
    for script in ["jest", "vitest run --globals", "sh -c 'vitest run --globals | cat; vitest run --globals'"]
    {
        expecting.check(Fixture::with_runners, script);
    }
    SCRIPTS.check(Fixture::with_runners, "mocha");
    Runner {
        asserting: &[
            "with pytest.raises(TypeError):\n        half(None)",
            "if not half(4):\n        pytest.fail('nothing')",
        ],
        crashing: &["assert half(4)[0] == 2"],
        ..PYTHON
    }
    .check(Fixture::with_runners, "pytest");
    Runner {
        files: const {
            &[
                ("falsum.toml", "test-cmd = '.venv/bin/python -m pytest -q'\n"),
                PYTHON.files[0],
                PYTHON.files[1],
                PYTHON.files[2],
            ]
        },
        asserting: &["log()\n    assert half(4) == [2]"],
        ..PYTHON
    }
    .check(Fixture::with_runners, "pytest");
    Runner {
        files: &[
            ("Cargo.toml", "[package]\nname = 'subject'\nversion = '0.1.0'\nedition = '2024'\n"),
            ("src/lib.rs", "pub fn half(a: u8) -> Option<u8> {\n    assert!(a < 9);\n    Some(a / 2)\n}\npub fn sure(a: u8) {\n    assert!(half(a).is_some());\n}\n"),
        ],
        test: ("tests/half.rs", "use subject::*;\nCASE\n"),
        asserting: &["#[test] fn a() { assert!(half(4) == Some(2), \"an attempt to halve\"); }", "#[test] #[should_panic] fn a() { half(9); }"],
        crashing: &["#[test] fn a() { sure(4); assert!(true); }", "#[test] fn a() { assert_eq!(half(4).unwrap(), 2); }"],
    }
    .check(|project| project, "cargo");
    Runner {
        files: &[
            ("solc.cjs", include_str!("../../../../fixtures/foundry-vault/solc.cjs")),
            ("foundry.toml", include_str!("../../../../fixtures/foundry-vault/foundry.toml")),
            ("src/Half.sol", "pragma solidity ^0.8.0;\ncontract Half {\n    function half(uint a) public pure returns (uint) { return a / 2; }\n    function sure(uint a) public pure { require(half(a) > 0, \"zero\"); }\n}\n"),
        ],
        test: ("test/Half.t.sol", "pragma solidity ^0.8.0;\nimport \"../src/Half.sol\";\ninterface Vm { function assertEq(uint a, uint b) external pure; }\ncontract HalfTest {\n    Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);\n    function testHalf() public { Half h = new Half(); CASE }\n}\n"),
        asserting: &["vm.assertEq(h.half(4), 2);", "require(h.half(4) == 2, \"wrong\");"],
        crashing: &["h.sure(4); vm.assertEq(1, 1);", "vm.assertEq(4 / h.half(4), 2);"],
    }
    .check(
        |project| {
            project.shell("chmod +x solc.cjs");
            project.with_packages("foundry")
        },
        "forge",
    );
}
