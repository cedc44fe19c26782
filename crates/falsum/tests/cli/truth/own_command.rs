//! The project's own command decides which tests there are, and its set-up and teardown run.

use std::fs;

use super::{adult_in_python, at_boundary, comparisons, project};
use crate::support::Fixture;

const AGE: &str = "exports.adult = (age) => age >= 18;\n";

fn checking(age: u8) -> String {
    format!("it('age', () => require('assert')(require('./age.js').adult({age})));\n")
}

/// How many things were taken, after a check that each was given back.
fn count_released(fixture: &Fixture) -> usize {
    let log = fs::read_to_string(fixture.base.path().join("notes/log")).unwrap();
    assert_eq!(log.matches('+').count(), log.matches('-').count(), "{log}");
    log.len() / 2
}

#[test]
fn a_runner_of_jest_that_leaves_tests_out_is_obeyed() {
    let runner = "const Usual = require('jest-runner').default;\nmodule.exports = class extends Usual {\n\
        runTests(tests, ...rest) { return super.runTests(tests.filter(({ path }) => !path.includes('live')), ...rest); } };\n";
    let fixture = project(&[
        (
            "package.json",
            r#"{"scripts": {"test": "jest --coverage false"}, "jest": {"runner": "./test/runner.js"}}"#,
        ),
        ("test/runner.js", runner),
        ("age.js", AGE),
        ("age.test.js", &checking(40)),
        ("live.test.js", &checking(18)),
    ]);
    assert_eq!(at_boundary(&comparisons(&fixture)), "survived");
}

#[test]
fn the_script_and_the_packages_that_a_workspace_names_are_the_ones_that_run() {
    for (line, verdict) in
        [("npm run test:unit --workspaces", "killed"), ("npm run test:unit -w other", "uncovered")]
    {
        let member = |name: &str| {
            format!(r#"{{"name": "{name}", "scripts": {{"test": "true", "test:unit": "node --test"}}}}"#)
        };
        let fixture = project(&[
            (
                "package.json",
                &format!(r#"{{"workspaces": ["age", "other"], "scripts": {{"test": "{line}"}}}}"#),
            ),
            ("age/package.json", &member("age")),
            ("age/age.js", AGE),
            ("age/age.test.js", &format!("const {{ it }} = require('node:test');\n{}", checking(18))),
            ("other/package.json", &member("other")),
            ("other/other.test.js", "require('node:test')('other', () => {});\n"),
        ]);
        assert_eq!(at_boundary(&comparisons(&fixture)), verdict, "{line}");
    }
}

#[test]
fn what_a_python_test_leaves_to_atexit_is_released() {
    let fixture = adult_in_python("note('+'); atexit.register(note, '-'); assert adult(18)");
    let note = "import atexit\ndef note(sign):\n    with open(os.environ['NOTES'] + '/log', 'a') as log:\n        log.write(sign)\n";
    fixture.append("tests.py", note);
    assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
    assert!(count_released(&fixture) > 2);
}

#[test]
fn the_global_teardown_of_vitest_runs_to_its_end() {
    let setup = "import { appendFileSync } from 'fs';\nconst note = (sign) => appendFileSync(`${process.env.NOTES}/log`, sign);\n\
        export const setup = () => note('+');\n\
        export async function teardown() { await new Promise((done) => setTimeout(done, 200)); note('-'); }\n";
    let fixture = project(&[
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#),
        ("vitest.config.js", "export default { test: { globalSetup: './test/global.js' } };\n"),
        ("test/global.js", setup),
        ("age.js", "export const adult = (age) => age >= 18;\n"),
        (
            "age.test.js",
            "import { assert, it } from 'vitest';\nimport { adult } from './age.js';\nit('age', () => assert(adult(18)));\n",
        ),
    ]);
    assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
    assert!(count_released(&fixture) > 1);
}

#[test]
fn cargo_is_followed_to_its_configured_target() {
    let source =
        "/// ```\n/// assert!(age::adult(18));\n/// ```\npub fn adult(age: u8) -> bool { age >= 18 }\n";
    let fixture = project(&[
        ("Cargo.toml", "[package]\nname = \"age\"\nversion = \"1.0.0\"\n"),
        ("src/lib.rs", source),
    ]);
    fixture.shell(r#"mkdir .cargo; printf '[build]\ntarget = "%s"\n' $(rustc -vV | sed -n 's/host: //p') > .cargo/config.toml"#);
    assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
}

#[test]
fn the_value_of_a_flag_of_go_test_is_not_taken_for_packages() {
    let fixture = project(&[
        ("go.mod", "module age\n"),
        ("age/age.go", "package age\nfunc adult(age int) bool { return age >= 18 }\n"),
        (
            "age/age_test.go",
            "package age\nimport \"testing\"\nfunc TestAge(t *testing.T) { if !adult(18) { t.Fail() } }\n",
        ),
        ("_examples/main.go", "package main\nfunc main() { println(1 >= 2) }\n"),
    ]);
    let report = fixture.report(&["run", "--operators", "comparison", "--", "-coverpkg", "./..."]);
    assert_eq!(at_boundary(&report), "killed");
    assert!(report.mutants.iter().all(|mutant| mutant.path == "age/age.go"));
    fixture.write(
        "red/red_test.go",
        "package red\nimport \"testing\"\nfunc TestRed(t *testing.T) { t.Fail() }\n",
    );
    assert_eq!(
        at_boundary(&fixture.report(&["run", "--operators", "comparison", "--", "age/age"])),
        "killed"
    );
}

/// A project with a script of tests, of which one checks that 40 is adult.
fn with_script(line: &str) -> Fixture {
    let test = format!("const {{ it }} = require('node:test');\n{}", checking(40));
    project(&[
        ("package.json", &format!(r#"{{"scripts": {{"test": "{line}"}}}}"#)),
        ("age.js", AGE),
        ("age.test.js", &test),
    ])
}

#[test]
fn a_linter_of_any_name_kills_nothing() {
    let fixture = with_script("cd . && node test/style.cjs && node --test age.test.js");
    let style = "const text = require('fs').readFileSync('age.js', 'utf8');\nprocess.exitCode = +/debugger| > /.test(text);\n";
    fixture.write("test/style.cjs", style);
    assert_eq!(at_boundary(&comparisons(&fixture)), "survived");
}

#[test]
fn a_build_into_a_hidden_folder_is_no_linter() {
    let fixture = with_script("mkdir -p .out && cp age.js age.test.js .out && node --test .out/age.test.js");
    fixture.edit("age.test.js", "40", "18");
    assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
}

#[test]
fn a_build_script_among_the_sources_is_no_test() {
    let fixture = with_script("node ./pack.js && node --test");
    fixture.write("pack.js", "require('fs').copyFileSync('age.js', 'age.out');\n");
    let report = fixture.report(&["run", "age.js", "--operators", "comparison"]);
    assert!(!report.stderr.contains("The whole test script runs"), "{}", report.stderr);
}

#[test]
fn tests_see_the_users_own_variables_for_ci_and_colours() {
    let mut fixture = with_script("node --test");
    fixture.append(
        "age.test.js",
        &format!("if (!process.env.CI && !process.env.NO_COLOR && process.env.FORCE_COLOR) {}", checking(18)),
    );
    fixture.env.extend(
        [("CI", ""), ("NO_COLOR", ""), ("FORCE_COLOR", "1")].map(|(name, value)| (name, value.to_owned())),
    );
    assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
}

#[test]
#[ignore = "full tier"]
fn a_type_error_kills_nothing_under_vitest_or_a_wrapped_jest() {
    let checked = "{ test: { globals: true, typecheck: { enabled: true } } }";
    let projects = format!("{{ test: {{ projects: [{checked}] }} }}");
    for (line, file, settings) in [
        ("vitest run", "vitest.config.mjs", checked),
        ("vitest run", "vitest.config.mjs", &projects),
        ("jest 2>&1", "jest.config.mjs", "{ preset: 'ts-jest' }"),
    ] {
        let fixture = project(&[
            ("package.json", &format!(r#"{{"scripts": {{"test": "{line}"}}}}"#)),
            (file, &format!("export default {settings};\n")),
            ("tsconfig.json", r#"{"compilerOptions": {"strict": true, "skipLibCheck": true, "types": []}}"#),
            ("size.ts", "export const size = (text?: string) => (text !== undefined ? text.length : 0);\n"),
            (
                "size.test.ts",
                "import { size } from './size';\ndeclare const it: Function;\nit('size', () => void size(''));\n",
            ),
            ("size.test-d.ts", "declare const test: Function;\ntest('types', () => {});\nexport {};\n"),
        ]);
        let report = comparisons(&fixture);
        assert_eq!(
            Vec::from_iter(report.verdicts().into_values()),
            ["survived"],
            "{settings}\n{}",
            report.stderr
        );
    }
}
