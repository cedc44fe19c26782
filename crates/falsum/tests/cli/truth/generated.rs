//! Seeded projects that are made of traps. Each verdict is compared with a splice that is run without Falsum.

use std::process::{Command, Stdio};

use fastrand::Rng;

use super::project;
use super::traps::{GO, JAVASCRIPT, PYTHON, RUST, Trap};
use crate::support::Fixture;

const TEST_FILES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Runner {
    Pytest,
    Mocha,
    Unittest,
    NodeTest,
    Jest,
    Go,
    Cargo,
}

struct Parts {
    source: String,
    /// The bodies of the tests in each file.
    tests: [Vec<String>; TEST_FILES],
    /// What must hold at the end, with the file of the tests that it is about.
    at_exit: Vec<(usize, String)>,
}

fn choose(runner: Runner, seed: u64, count: usize) -> Parts {
    let mut traps: Vec<&Trap> = match runner {
        Runner::Pytest | Runner::Unittest => PYTHON,
        Runner::Mocha | Runner::NodeTest | Runner::Jest => JAVASCRIPT,
        Runner::Go => GO,
        Runner::Cargo => RUST,
    }
    .iter()
    .collect();
    let mut random = Rng::with_seed(seed);
    random.shuffle(&mut traps);
    let mut parts = Parts { source: String::new(), tests: Default::default(), at_exit: Vec::new() };
    let shares_process = !matches!(runner, Runner::NodeTest | Runner::Jest | Runner::Cargo);
    for Trap(source, tests, at_exit) in traps.into_iter().take(count) {
        let number = random.u8(2..10).to_string();
        parts.source += &format!("\n{}\n", source.replace("{K}", &number));
        let (mut file, mut first) = (random.usize(..TEST_FILES), 0);
        for test in *tests {
            if let Some(later) =
                Some(random.usize(file..TEST_FILES)).filter(|later| shares_process && *later > file)
            {
                (file, first) = (later, 0);
            }
            let place = random.usize(first..=parts.tests[file].len());
            parts.tests[file].insert(place, test.replace("{K}", &number));
            first = place + 1;
        }
        parts.at_exit.extend(at_exit.map(|check| (file, check.to_owned())));
    }
    parts
}

/// Gives the project and its own command, with lints off as in the definition of a verdict.
fn write(runner: Runner, Parts { source, tests, at_exit }: &Parts) -> (Fixture, &'static str) {
    let script =
        |line: &str| project(&[("package.json", &format!(r#"{{"scripts": {{"test": "{line}"}}}}"#))]);
    let (mut fixture, command) = match runner {
        Runner::Pytest => (
            project(&[("pyproject.toml", "[tool.pytest.ini_options]\n")]),
            ".venv/bin/python -B -m pytest -q -p no:cacheprovider",
        ),
        Runner::Unittest => (project(&[("setup.cfg", "")]), "python3 -B -m unittest"),
        Runner::Mocha => (script("mocha"), "node_modules/.bin/mocha"),
        Runner::NodeTest => (script("node --test"), "node --test"),
        Runner::Jest => (script("jest"), "node_modules/.bin/jest"),
        Runner::Go => (project(&[("go.mod", "module app\n\ngo 1.22\n")]), "go test -vet=off -count=1"),
        Runner::Cargo => (
            project(&[(
                "Cargo.toml",
                "[package]\nname = \"app\"\nedition = \"2021\"\nversion = \"1.0.0\"\n",
            )]),
            r#"cargo test --tests --config build.rustflags=["--cap-lints=allow"]"#,
        ),
    };
    fixture.env.push(("RUST_TEST_THREADS", "1".to_owned()));
    fixture.write("rate.txt", "9");
    match runner {
        Runner::Pytest | Runner::Unittest => fixture.write("app.py", format!("import sys\n{source}")),
        Runner::Mocha | Runner::NodeTest | Runner::Jest => {
            fixture.write("app.js", format!("const fs = require('fs');\n{source}"))
        }
        Runner::Go => {
            fixture.write("app.go", format!("package app\n\nimport \"os\"\n\nvar _ = os.Args\n{source}"))
        }
        Runner::Cargo => fixture.write("src/lib.rs", source),
    }
    for (file, bodies) in tests.iter().enumerate().filter(|(_, bodies)| !bodies.is_empty()) {
        let each = |form: &str| -> String {
            let test = |(index, body): (usize, &String)| {
                // unittest runs tests in the order of their names.
                form.replace("NAME", &format!("{file}_{index:02}")).replace("BODY", body)
            };
            bodies.iter().enumerate().map(test).collect()
        };
        let checks = |form: &str| -> String {
            at_exit
                .iter()
                .filter(|(place, _)| *place == file)
                .map(|(_, check)| form.replace("CHECK", check))
                .collect()
        };
        let (path, text) = match runner {
            Runner::Pytest | Runner::Unittest => {
                let tests = match runner {
                    Runner::Pytest => each("def test_NAME():\n    BODY\n"),
                    _ => {
                        "class All(unittest.TestCase):\n".to_owned()
                            + &each("    def test_NAME(self):\n        BODY\n")
                    }
                };
                let checks = checks("atexit.register(lambda: CHECK or os._exit(1))\n");
                (
                    format!("test_{file}.py"),
                    format!("import atexit, os, sys, time, unittest\nimport app\n{checks}{tests}"),
                )
            }
            Runner::Mocha | Runner::NodeTest | Runner::Jest => {
                let harness =
                    if runner == Runner::NodeTest { "const { it } = require('node:test');\n" } else { "" };
                let checks = checks("process.on('exit', () => { if (!(CHECK)) process.exitCode = 1; });\n");
                let imports =
                    "const assert = require('assert'), fs = require('fs'), app = require('../app.js');\n";
                (
                    format!("test/{file}.test.js"),
                    format!("{harness}{imports}{checks}{}", each("it('NAME', async () => { BODY });\n")),
                )
            }
            Runner::Go => {
                let head = "package app\nimport (\"os\"; \"strings\"; \"testing\"; \"time\")\nvar _, _, _ = os.Args, strings.Contains, time.Now\n";
                let main = checks(
                    "func TestMain(m *testing.M) { code := m.Run(); if !(CHECK) { code = 1 }; os.Exit(code) }\n",
                );
                let tests = each(
                    "func Test_NAME(t *testing.T) { check := func(holds bool) { if !holds { t.Fail() } }; _ = check; BODY }\n",
                );
                (format!("app{file}_test.go"), format!("{head}{main}{tests}"))
            }
            Runner::Cargo => (
                format!("tests/file{file}.rs"),
                "use app::*;\n".to_owned() + &each("#[test]\nfn test_NAME() { BODY }\n"),
            ),
        };
        fixture.write(&path, text);
    }
    (fixture, command)
}

fn passes(fixture: &Fixture, line: &str) -> bool {
    let mut command = Command::new("timeout");
    command.arg("120").args(line.split(' ')).current_dir(&fixture.root).envs(fixture.env.iter().cloned());
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
}

/// Gives a line for each verdict that is wrong.
fn compare(runner: Runner, seed: u64, traps: usize) -> Vec<String> {
    let (fixture, command) = write(runner, &choose(runner, seed, traps));
    assert!(passes(&fixture, command), "{runner:?} {seed} does not pass as it is");
    let (report, mut wrong) = (fixture.report(&["run", "--jobs", "2"]), Vec::new());
    assert!(
        report.mutants.iter().any(|mutant| mutant.json["judgedOn"] == "switched"),
        "{runner:?} {seed}: {}",
        report.stderr
    );
    for mutant in &report.mutants {
        let original = fixture.read(&mutant.path);
        fixture.write(
            &mutant.path,
            format!("{}{}{}", &original[..mutant.span.start], mutant.new, &original[mutant.span.end..]),
        );
        let right: &[&str] = if passes(&fixture, command) {
            &["survived", "uncovered", "ignored"]
        } else {
            &["killed", "timeout", "unviable"]
        };
        fixture.write(&mutant.path, original);
        if !right.contains(&&*mutant.verdict) {
            wrong.push(format!(
                "{runner:?} {seed}: `{}` to `{}` in {} is {}",
                mutant.old, mutant.new, mutant.item, mutant.verdict
            ));
        }
    }
    wrong
}

fn compare_seeds(runners: &[Runner], seeds: std::ops::Range<u64>, traps: usize) {
    let wrong: Vec<String> =
        seeds.flat_map(|seed| compare(runners[seed as usize % runners.len()], seed, traps)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_few_projects() {
    compare_seeds(&[Runner::Unittest, Runner::Mocha, Runner::Pytest, Runner::NodeTest], 0..4, 2);
}

#[test]
fn a_test_that_needs_the_state_of_a_built_in_module_kills() {
    compare_seeds(&[Runner::Mocha], 2..3, 3);
}

#[test]
#[ignore = "full tier"]
fn every_trap_in_python() {
    compare_seeds(&[Runner::Unittest], 0..1, usize::MAX);
}

#[test]
#[ignore = "full tier"]
fn every_trap_in_javascript() {
    compare_seeds(&[Runner::Mocha], 0..1, usize::MAX);
}

#[test]
#[ignore = "full tier"]
fn every_trap_in_go() {
    compare_seeds(&[Runner::Go], 0..1, usize::MAX);
}

#[test]
#[ignore = "full tier"]
fn every_trap_in_rust() {
    compare_seeds(&[Runner::Cargo], 0..1, usize::MAX);
}

#[test]
#[ignore = "full tier"]
fn a_hundred_python_projects() {
    compare_seeds(&[Runner::Pytest, Runner::Unittest], 1..101, 3);
}

#[test]
#[ignore = "full tier"]
fn a_hundred_javascript_projects() {
    let mut runners = [Runner::Mocha, Runner::NodeTest].repeat(5);
    runners[9] = Runner::Jest;
    compare_seeds(&runners, 1..101, 3);
}
