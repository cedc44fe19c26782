//! A rerun equals a cold run, whatever was edited in between, and `--watch` reruns on save.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use rustix::process::{Pid, Signal, kill_process};

use crate::gate::{Dialect, GO, NODE, PYTHON, RUST};
use crate::support::{Fixture, Report};

const FUNCTIONS: usize = 5;

/// `f(x)` is `above` if `x` is over the limit, or else `below`.
#[derive(Clone, Copy, Debug)]
struct Function {
    limit: u8,
    above: Term,
    below: Term,
}

#[derive(Clone, Copy, Debug)]
enum Term {
    Number(u8),
    Call(usize),
}

/// A test checks whether a function's result is odd. Without an input of its own, it takes that of the data file.
#[derive(Clone, Copy, Debug)]
struct Check {
    function: usize,
    input: Option<u8>,
    expected: u8,
}

#[derive(Clone, Debug)]
struct Program {
    functions: Vec<Function>,
    checks: Vec<Check>,
    data: u8,
}

/// How an ecosystem spells a function, a test, and the number in the data file.
struct Spelling(&'static Dialect, [&'static str; 3]);

impl Program {
    fn value(&self, index: usize, input: u8) -> u8 {
        let Function { limit, above, below } = self.functions[index];
        match if input > limit { above } else { below } {
            Term::Number(number) => number,
            Term::Call(next) => self.value(next, input),
        }
    }

    fn result(&self, check: &Check) -> u8 {
        self.value(check.function, check.input.unwrap_or(self.data)) % 2
    }

    fn function(index: usize, random: &mut fastrand::Rng) -> Function {
        let mut term = || match index + 1 < FUNCTIONS && random.bool() {
            true => Term::Call(random.usize(index + 1..FUNCTIONS)),
            false => Term::Number(random.u8(1..9)),
        };
        Function { above: term(), below: term(), limit: random.u8(1..9) }
    }

    fn check(&self, random: &mut fastrand::Rng) -> Check {
        let check =
            Check { function: random.usize(..3), input: random.bool().then(|| random.u8(1..9)), expected: 0 };
        Check { expected: self.result(&check), ..check }
    }

    /// One edit to a function, a test or the data, after which the tests still pass.
    fn edited(&self, random: &mut fastrand::Rng) -> Self {
        let kind = random.u8(..6);
        let attempt = || {
            let (mut next, index) = (self.clone(), random.usize(..FUNCTIONS));
            match kind {
                0 => next.checks[index % 3] = self.check(random),
                1 => next.data = random.u8(1..9),
                _ => next.functions[index] = Self::function(index, random),
            }
            next
        };
        std::iter::repeat_with(attempt)
            .find(|next| next.checks.iter().all(|check| next.result(check) == check.expected))
            .unwrap()
    }

    fn write(&self, fixture: &Fixture, Spelling(dialect, [function, test, data]): &Spelling) {
        dialect.files.iter().for_each(|(path, text)| fixture.write(path, text));
        let spell = |term| match term {
            Term::Number(number) => number.to_string(),
            Term::Call(next) => format!("f{next}(x)"),
        };
        for (index, Function { limit, above, below }) in self.functions.iter().enumerate() {
            let text = function.replace("NAME", &format!("f{index}")).replace("LIMIT", &limit.to_string());
            fixture.append(
                dialect.source,
                &text.replace("ABOVE", &spell(*above)).replace("BELOW", &spell(*below)),
            );
        }
        for (index, Check { function, input, expected }) in self.checks.iter().enumerate() {
            let text = test.replace("NAME", &format!("f{function}")).replace("INDEX", &index.to_string());
            let input = input.map_or((*data).to_owned(), |input| input.to_string());
            fixture.append(
                dialect.tests,
                &text.replace("INPUT", &input).replace("EXPECTED", &expected.to_string()),
            );
        }
        fixture.write("input.txt", self.data.to_string());
    }
}

fn findings(report: &Report) -> BTreeMap<&str, (&str, Vec<&str>)> {
    report
        .mutants
        .iter()
        .map(|mutant| (mutant.id.as_str(), (mutant.verdict.as_str(), report.covering(mutant))))
        .collect()
}

/// The full tier makes more edits. `SEED` picks others.
fn each_rerun_equals_a_cold_run(spelling: Spelling, edits: usize) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let edits = if std::env::var_os("FULL_TIER").is_some() { 25 } else { edits };
    let (mut random, fixture) = (fastrand::Rng::with_seed(seed), spelling.0.empty(""));
    let functions = (0..FUNCTIONS).map(|index| Program::function(index, &mut random)).collect();
    let mut program = Program { functions, checks: Vec::new(), data: 5 };
    program.checks = (0..3).map(|_| program.check(&mut random)).collect();
    fixture.write(
        "falsum.toml",
        "operators = [\"function-body\", \"condition-true\", \"condition-false\", \"number\"]\n",
    );
    program.write(&fixture, &spelling);
    fixture.report(&["run"]);
    let mut was_carried = false;
    for edit in 0..edits {
        program = program.edited(&mut random);
        program.write(&fixture, &spelling);
        let rerun = fixture.report(&["run"]);
        let home = fixture.base.path().join(format!("cold-{edit}"));
        let cold = fixture.command(&["run", "--format", "json"]).env("FALSUM_HOME", home).output().unwrap();
        let cold = Report::parse(&String::from_utf8(cold.stdout).unwrap(), String::new());
        assert_eq!(findings(&rerun), findings(&cold), "seed {seed}, edit {edit}: {program:#?}");
        was_carried |= rerun.stderr.contains("verdicts still hold");
    }
    assert!(was_carried, "no verdict outlived an edit");
}

#[test]
fn in_python_each_rerun_equals_a_cold_run() {
    let function = "def NAME(x):\n    if x > LIMIT:\n        return ABOVE\n    return BELOW\n";
    let test = "def test_INDEX():\n    assert subject.NAME(INPUT) % 2 == EXPECTED\n";
    each_rerun_equals_a_cold_run(Spelling(&PYTHON, [function, test, "int(open('input.txt').read())"]), 6);
}

#[test]
fn in_node_each_rerun_equals_a_cold_run() {
    let function =
        "function NAME(x) {\n  if (x > LIMIT) return ABOVE;\n  return BELOW;\n}\nexports.NAME = NAME;\n";
    let test = "test('INDEX', () => ok(subject.NAME(INPUT) % 2 === EXPECTED));\n";
    each_rerun_equals_a_cold_run(
        Spelling(&NODE, [function, test, "Number(require('node:fs').readFileSync('input.txt'))"]),
        6,
    );
}

#[test]
fn in_rust_each_rerun_equals_a_cold_run() {
    let function = "pub fn NAME(x: i32) -> i32 {\n    if x > LIMIT { ABOVE } else { BELOW }\n}\n";
    let test = "#[test]\nfn test_INDEX() {\n    assert_eq!(subject::NAME(INPUT) % 2, EXPECTED);\n}\n";
    each_rerun_equals_a_cold_run(
        Spelling(&RUST, [function, test, "include_str!(\"../input.txt\").parse().unwrap()"]),
        2,
    );
}

#[test]
fn in_go_each_rerun_equals_a_cold_run() {
    const WITH_DATA: Dialect = GO.with_files(&[
        ("go.mod", "module example.test/subject\n\ngo 1.22\n"),
        ("subject.go", "package subject\n"),
        ("subject_test.go", "package subject\n\nimport (\n\t_ \"embed\"\n\t\"testing\"\n)\n\n//go:embed input.txt\nvar data string\n"),
    ]);
    let function = "func NAME(x int) int {\n\tif x > LIMIT {\n\t\treturn ABOVE\n\t}\n\treturn BELOW\n}\n";
    let test = "func Test_INDEX(t *testing.T) {\n\tif NAME(INPUT)%2 != EXPECTED {\n\t\tt.Fail()\n\t}\n}\n";
    each_rerun_equals_a_cold_run(Spelling(&WITH_DATA, [function, test, "int(data[0]-'0')"]), 2);
}

#[test]
fn a_verdict_rests_on_the_code_that_only_the_mutant_reaches() {
    let fixture = PYTHON.empty("");
    let source = "def main():\n    far = False\n    return other() if far else 1\ndef other():\n    return 2\ndef apart():\n    return True\n";
    fixture.write(PYTHON.source, source);
    fixture.append(
        PYTHON.tests,
        "def test_main(): assert subject.main() == 1\ndef test_apart(): assert subject.apart()\n",
    );
    fixture.report(&["run"]).assert_items(&[("main", "killed"), ("apart", "killed")]);
    fixture.edit(PYTHON.source, "return 2", "return 1");
    let rerun = fixture.report(&["run"]);
    rerun.assert_items(&[("main", "survived"), ("apart", "killed")]);
    assert!(rerun.stderr.contains("1 verdict still holds"), "{}", rerun.stderr);
    fixture.write("uv.lock", "version = 1");
    assert!(!fixture.report(&["run"]).stderr.contains("still hold"));
}

#[test]
fn kills_outlive_a_new_test_unless_it_runs_before_their_killer() {
    let fixture = PYTHON.empty("");
    fixture
        .write(PYTHON.source, "seen = []\ndef first():\n    return True\ndef second():\n    return True\n");
    let tests =
        "def test_first(): assert subject.first() or subject.seen\ndef test_second(): subject.second()\n";
    fixture.append(PYTHON.tests, tests);
    fixture.report(&["run"]).assert_items(&[("first", "killed"), ("second", "survived")]);

    fixture.append(PYTHON.tests, "\n# It checks more.\ndef test_more(): assert subject.second()\n");
    let rerun = fixture.report(&["run"]);
    rerun.assert_items(&[("first", "killed"), ("second", "killed")]);
    assert!(rerun.stderr.contains("1 verdict still holds"), "{}", rerun.stderr);

    fixture.edit(PYTHON.tests, "def test_first", "def test_hides(): subject.seen.append(1)\ndef test_first");
    fixture.report(&["run"]).assert_items(&[("first", "survived"), ("second", "killed")]);
}

#[test]
fn in_rust_a_test_added_to_a_source_file_is_no_edit_of_its_product() {
    let fixture = RUST.empty("");
    let product = "pub fn first() -> bool { true }\npub fn second() -> bool { true }\n";
    let tests = "#[cfg(test)]\nmod tests {\n#[test]\nfn a_one() { assert!(super::first()); }\n// End.\n}\n";
    fixture.write(RUST.source, [product, tests].concat());
    fixture.report(&["run"]).assert_items(&[("first", "killed"), ("second", "uncovered")]);
    fixture.edit(RUST.source, "// End.", "#[test]\nfn b_two() { assert!(super::second()); }\n// End.");
    let rerun = fixture.report(&["run"]);
    rerun.assert_items(&[("first", "killed"), ("second", "killed")]);
    assert!(rerun.stderr.contains("1 verdict still holds"), "{}", rerun.stderr);
    fixture.edit(RUST.source, "assert!(super::first())", "super::first()");
    fixture.report(&["run"]).assert_items(&[("first", "survived"), ("second", "killed")]);
}

#[test]
fn a_test_file_is_spared_only_while_it_enters_nothing_that_changed() {
    let fixture = NODE.empty("");
    fixture.write("package.json", r#"{ "scripts": { "test": "vitest run" } }"#);
    std::fs::remove_file(fixture.root.join(NODE.tests)).unwrap();
    fixture.write(
        NODE.source,
        "export function near() {\n  return 1;\n}\nexport function far() {\n  return [true, 2];\n}\n",
    );
    for (name, check) in [("near", "near()"), ("far", "far()")] {
        let note = format!("appendFileSync(process.env.NOTES + '/{name}', '.');");
        let imports = "import { appendFileSync } from 'node:fs';\nimport { expect, test } from 'vitest';\nimport { far, near } from '../src/subject';";
        fixture.write(
            &format!("test/{name}.test.js"),
            format!("{imports}\n{note}\ntest('{name}', () => expect({check}).toBeTruthy());\n"),
        );
    }
    fixture.git(&["add", "-A"]);
    fixture.git(&["commit", "-qm", "base"]);
    fixture.report(&["run"]);
    let loads = || std::fs::read(fixture.base.path().join("notes/near")).unwrap().len();
    let before = loads();
    fixture.edit(NODE.source, "2]", "3]");
    fixture.gated(&[], 1).assert_items(&[("far", "survived")]);
    assert_eq!(loads(), before + 3, "only the gate's suite, the reference and settling load it");

    fixture.edit(NODE.source, "return 1", "return far()[0]");
    fixture.git(&["commit", "-qam", "unjudged"]);
    fixture.edit(NODE.source, "3]", "4]");
    let report = fixture.gated(&[], 0);
    assert_eq!(report.killer(report.find("far", "true", "false")), "near");
}

#[test]
#[ignore = "full tier"]
fn an_unaffected_test_file_is_run_after_all_if_it_reads_source_or_a_kill_is_withdrawn() {
    let fixture = NODE.empty("");
    std::fs::remove_file(fixture.root.join(NODE.tests)).unwrap();
    fixture.write("package.json", r#"{ "type": "module", "scripts": { "test": "vitest run" } }"#);
    fixture.write("falsum.toml", "operators = ['boolean']");
    fixture.write(
        "src/s.js",
        "export function f() {\n  return [true, 1];\n}\nexport function g() {\n  return true;\n}\n",
    );
    let fragile = "const mark = process.env.NOTES + '/mark'; if (!g()) fs.writeFileSync(mark, ''); expect(fs.existsSync(mark) || !f()[0]).toBe(false)";
    for (name, test) in [
        ("sound", "await new Promise((done) => setTimeout(done, 500)); expect(f()[0]).toBe(true)"),
        ("fragile", fragile),
        ("lint", "expect(fs.readFileSync('src/s.js', 'utf8')).not.toContain('console.log')"),
    ] {
        let imports = "import fs from 'node:fs'; import { expect, test } from 'vitest'; import { f, g } from '../src/s.js';";
        fixture.write(
            &format!("test/{name}.test.js"),
            format!("{imports}\ntest('{name}', async () => {{ {test} }});\n"),
        );
    }
    fixture.git(&["add", "-A"]);
    fixture.git(&["commit", "-qm", "base"]);
    fixture.edit("src/s.js", "1]", "2]");
    let killer = |report: Report| report.killer(report.find("f", "true", "false")).to_owned();
    assert_eq!(killer(fixture.gated(&[], 0)), "fragile");
    assert_eq!(killer(fixture.report(&["run"])), "sound");

    fixture.shell("rm test/fragile.test.js");
    fixture.report(&["run"]);
    fixture.edit("src/s.js", "return [", "console.log(); return [");
    fixture.falsum(&["run"]).expect(3).says("console.log");
}

#[test]
fn watching_judges_again_on_each_save_and_outlasts_a_red_suite() {
    let fixture = NODE.committed("");
    let mut child = fixture.start(&["run", "--watch", "--format", "json", "--output", "report.json"]);
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut round = || lines.by_ref().take_while(|line| !line.starts_with("Watching")).collect::<String>();
    assert!(round().contains("detect 2 of 3"));
    NODE.add_test(&fixture, "later");
    assert!(round().contains("the tests fail"));
    NODE.add_function(&fixture, "later");
    assert!(round().contains("detect 3 of 4"));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn only_an_edited_test_file_settles_the_survivors_again_if_it_runs_by_itself() {
    for (script, is_isolated) in
        [("jest", true), ("vitest run --globals", true), ("vitest run --globals --no-isolate", false)]
    {
        let source = "function weak() { return true; }\nfunction read() { return true; }\nObject.assign(exports, { weak, read });";
        let other = "it('calls', () => void require('../src/one.js').weak());";
        let fixture = crate::node::small(script, source, other);
        fixture.write("test/two.test.js", "it('passes', () => {});\n");
        let run = || fixture.report(&["run", "--operators", "boolean"]);
        run().assert_items(&[("weak", "survived"), ("read", "uncovered")]);
        fixture.append("test/two.test.js", "it('passes too', () => {});\n");
        run().assert_items(&[("weak", "survived"), ("read", "uncovered")]);
        assert_eq!(
            fixture.read(".falsum/debug.log").contains("ran the whole suite"),
            !is_isolated,
            "{script}"
        );
        let reading = "it('reads', () => expect(require('node:fs').readFileSync('src/one.js', 'utf8')).not.toContain('read() { return false'));";
        fixture.append("test/two.test.js", reading);
        run().assert_items(&[("weak", "survived"), ("read", "killed")]);
    }
}

#[test]
fn a_mutant_that_did_not_compile_is_not_built_again_until_product_code_changes() {
    let fixture = Fixture::new("inference");
    fixture.write(
        "src/lib.rs",
        "pub struct Age(pub u8);\npub fn age() -> Age { Age(6) }\n#[test]\nfn one() { age(); }\n",
    );
    let run = || {
        let report = fixture.report(&["run", "--operators", "function-body,number"]);
        (report.count("unviable"), report.stderr.contains("round 2"))
    };
    assert_eq!(run(), (1, true));
    fixture.append("src/lib.rs", "#[test]\nfn two() { age(); }\n");
    assert_eq!(run(), (1, false));
    fixture.edit("src/lib.rs", "pub struct", "#[derive(Default)]\npub struct");
    assert_eq!(run(), (0, false));
}
