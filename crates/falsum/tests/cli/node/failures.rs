//! What counts as a failure is what fails the runner's own command.

use super::small;
use crate::support::{BOOLEANS, Fixture};

#[test]
fn tape_fails_for_all_that_fails_its_own_command() {
    let fixture = Fixture::empty("project");
    fixture.write("package.json", r#"{ "scripts": { "test": "tape test/*.js" } }"#);
    let killed = ["asserted", "planned", "ended", "thrown", "late", "inner", "added", "exits"];
    let survived = ["todo", "unchecked"];
    let names = [&killed[..], &survived, &["skipped"]].concat();
    let functions: String =
        names.iter().map(|name| format!("function {name}() {{ return true; }}\n")).collect();
    fixture.write("index.js", format!("{functions}module.exports = {{ {} }};", names.join(", ")));
    fixture.write(
        "test/all.js",
        "const test = require('tape'), own = require('..');
test('asserts', (t) => (t.ok(own.asserted()), own.unchecked(), t.end()));
test('plans', (t) => (t.plan(1), own.planned() && t.pass()));
test('ends', (t) => own.ended() && t.end());
test('throws', (t) => setImmediate(() => (own.thrown() ? t.end() : missing())));
test('is late', (t) => (own.late() || setTimeout(() => t.fail(), 20), t.end()));
test('has another', (t) => t.test('inner', (t) => (t.ok(own.inner()), t.end())));
test('adds', (t) => (test('added', (t) => (t.ok(own.added()), t.end())), t.end()));
test('exits', (t) => (own.exits() ? t.end() : process.exit(0)));
test('is to do', { todo: true }, (t) => (t.ok(own.todo()), t.end()));
test.skip('is skipped', (t) => (t.ok(own.skipped()), t.end())).on('end', () => {});",
    );
    let fixture = fixture.with_runners();
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&killed.map(|item| (item, "killed")));
    report.assert_items(&[("todo", "survived"), ("unchecked", "survived"), ("skipped", "uncovered")]);
    assert!(report.killer(report.find("inner", "true", "false")).ends_with("has another"));
}

#[test]
fn tape_hears_a_late_failure_in_a_slow_suite_and_lets_the_last_test_end_the_process() {
    let source = "function late() { return true; }\nfunction unchecked() { return true; }\nmodule.exports = { late, unchecked };";
    let test = "const test = require('tape'), own = require('../src/one');
test('is slow', (t) => void setTimeout(() => t.end(), 400));
test('is late', (t) => (own.late() || setTimeout(() => t.fail(), 20), t.end()));";
    let fixture = small("tape test/one.test.js", source, test);
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("late", "killed")]);
    fixture.append("test/one.test.js", "test('exits', (t) => (own.unchecked(), t.end(), process.exit(0)));");
    fixture.report(&[&["run"], BOOLEANS].concat()).assert_items(&[("unchecked", "survived")]);
}

#[test]
fn a_check_at_the_end_of_the_process_kills_if_it_fails_the_runners_own_command() {
    let names = ["throws", "exits", "sets", "late", "unchecked"];
    let source = |broken: &str| {
        let functions = names.map(|name| format!("function {name}() {{ return {}; }}\n", name != broken));
        format!("{}module.exports = {{ {} }};", functions.concat(), names.join(", "))
    };
    let test = "const own = require('../src/one'), seen = {};
process.on('exit', () => require('assert').ok(seen.throws));
process.once('exit', () => seen.exits || process.exit(1));
process.on('exit', () => seen.sets || (process.exitCode = 1));
test('calls', (...given) => {
  for (const name in own) seen[name] = own[name]();
  process.on('exit', () => require('assert').ok(seen.late));
  given[0]?.end?.();
});
test('is idle', (...given) => given[0]?.end?.());";
    for (script, own) in [
        ("mocha", "it"),
        ("mocha --exit", "it"),
        ("tape", "require('tape')"),
        ("node --test", "require('node:test')"),
    ] {
        let script = format!("{script} test/one.test.js");
        let fixture = small(&script, &source(""), &format!("const test = {own};\n{test}"));
        let report = fixture.report(&[&["run"], BOOLEANS].concat());
        for name in names {
            fixture.write("src/one.js", source(name));
            fixture.shell(&format!(
                "PATH=node_modules/.bin:$PATH; {script} && v=survived || v=killed; printf $v > verdict"
            ));
            let verdict = std::fs::read_to_string(fixture.root.join("verdict")).unwrap();
            assert!(name != "throws" || verdict == "killed");
            report.assert_items(&[(name, &verdict)]);
        }
    }
}

#[test]
fn a_retry_that_the_project_asks_of_jest_in_a_hook_is_heeded() {
    let test = "beforeAll(() => void jest.retryTimes(1));
let tries = 0;
describe('later', () => it('passes', () => expect(require('../src/one').ready() || ++tries > 1).toBe(true)));";
    let report = small("jest", "exports.ready = () => true;", test).report(&[&["run"], BOOLEANS].concat());
    assert_eq!(report.count("survived"), 1, "{}", report.stderr);
}

#[test]
fn a_mutant_that_empties_a_table_of_tests_is_killed_where_the_runner_objects() {
    for script in ["vitest --globals", "jest"] {
        let test = "describe('all', () => { for (const unit of require('../src/one').units()) it(unit, () => {}); });";
        small(script, "function units() { return ['kb']; }\nmodule.exports = { units };", test)
            .report(&["run", "--operators", "empty-collection"])
            .assert_items(&[("units", "killed")]);
    }
}

#[test]
fn an_unhandled_rejection_is_no_kill_if_vitest_is_told_to_ignore_it() {
    let source = "function fire() { true || Promise.reject(new Error()); }\nmodule.exports = { fire };";
    small(
        "vitest --globals --dangerouslyIgnoreUnhandledErrors",
        source,
        "it('fires', () => require('../src/one').fire());",
    )
    .report(&[&["run"], BOOLEANS].concat())
    .assert_items(&[("fire", "survived")]);
}

#[test]
fn a_coverage_threshold_behind_a_wrapper_is_no_kill() {
    let source = "function pick(on) { return on === true ? 1 : 2; }\nmodule.exports = { pick };";
    let test = "it('picks', () => [true, 1].forEach(require('../src/one').pick));";
    let fixture = small("nice jest --coverage --maxWorkers=1", source, test);
    fixture.write("jest.config.json", r#"{ "coverageThreshold": { "global": { "branches": 100 } } }"#);
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("pick", "survived")]);
    assert!(!report.stderr.contains("warning:"), "{}", report.stderr);
}

#[test]
fn a_type_check_after_an_unknown_runner_is_no_kill() {
    let source = "/** @returns {true} */\nfunction on() { return true; }\nmodule.exports = { on };";
    let script = "node test/one.test.js && tsc --checkJs --noEmit --types '' --lib es5 src/one.js";
    small(script, source, "require('../src/one').on();")
        .report(&[&["run", "--plain"], BOOLEANS].concat())
        .assert_items(&[("on", "survived")]);
}

#[test]
fn mocha_gets_what_nyc_would_load_and_an_error_after_the_last_test_kills() {
    let source = "function later() { setTimeout(() => true || absent, 20); }\nmodule.exports = { later };";
    let fixture =
        small("nyc -i ./b.cjs mocha", source, "it('waits', () => void require('../src/one').later(a + b));");
    fixture.write(".nycrc", "\u{feff}{ \"require\": [\"./a.cjs\"] }");
    fixture.shell("echo 'globalThis.a = 1' > a.cjs; echo 'globalThis.b = 1' > b.cjs");
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("later", "killed")]);
    report.assert_all_switched();
}
