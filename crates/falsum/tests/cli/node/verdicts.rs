//! The shared hazards under each runner, and odd syntax.

use super::{BUILD, small, under};
use crate::hazards::{self, ODD_FOLDER};
use crate::support::{BOOLEANS, Fixture};

#[test]
fn vitest_gives_true_verdicts() {
    let fixture = under("vitest --globals", "project");
    hazards::verdicts_are_true(&fixture);
    fixture.falsum(&["run", "--", "no-such-file"]).expect(3).says("no test ran");
}

#[test]
fn jest_with_babel_gives_true_verdicts() {
    let fixture = under("jest", "project");
    fixture.write("babel.config.json", r#"{ "plugins": ["@babel/plugin-transform-modules-commonjs"] }"#);
    hazards::verdicts_are_true(&fixture);
}

#[test]
#[ignore = "full tier"]
fn mocha_gives_true_verdicts_on_es_modules() {
    hazards::verdicts_are_true(&under("mocha", "project"));
}

/// Gives the tests a module with `describe`, `it` and `beforeEach`, for a runner that lacks them.
fn define_words(fixture: &Fixture, module: &str) {
    fixture.write("test/words.js", module);
    for file in ["test/subject.test.js", "test/far.test.js"] {
        fixture.edit(file, "import", "import { beforeEach, describe, it } from './words.js';\nimport");
    }
}

#[test]
#[ignore = "full tier"]
fn tape_gives_true_verdicts_on_es_modules() {
    let fixture = under("tape 'test/*.test.js'", "project");
    define_words(
        &fixture,
        "import test from 'tape';
let before;
export const beforeEach = (hook) => (before = hook);
export const describe = (_, body) => (body(), (before = undefined));
// Tape 4 does not wait for a promise.
export const it = (name, body, hook = before) =>
  test(name, (t) => void (async () => (hook?.(), body()))().then(() => t.end(), (error) => t.end(error)));",
    );
    // No test may start while a file is still loading. Tape 4 itself cannot load a file that waits.
    let tape: serde_json::Value =
        serde_json::from_str(&fixture.read("node_modules/tape/package.json")).unwrap();
    if !tape["version"].as_str().unwrap().starts_with("4.") {
        let pause = "await new Promise((done) => setTimeout(done, 20));\nit('starts a thread'";
        fixture.edit("test/far.test.js", "it('starts a thread'", pause);
    }
    hazards::verdicts_are_true(&fixture);
}

#[test]
fn ava_gives_true_verdicts_on_es_modules() {
    let fixture = under("ava 'test/*.test.js'", "project");
    define_words(
        &fixture,
        "import test from 'ava';
let before;
export const beforeEach = (hook) => (before = hook);
export const describe = (_, body) => (body(), (before = undefined));
let count = 0;
export const it = (name, body, hook = before) => test.serial(`${name} ${count++}`, async (t) => (hook?.(), await body(), t.pass()));",
    );
    hazards::verdicts_are_true(&fixture);
}

#[test]
fn ava_runs_its_hooks_and_concurrent_tests_warm_and_fails_what_never_ends() {
    let source = ["hooked", "awaited", "ends", "handled", "skipped", "unchecked"]
        .map(|name| format!("function {name}() {{ return true; }}\nexports.{name} = {name};\n"));
    let tests = "const test = require('ava');\nconst one = require('../src/one.js');
test.beforeEach((t) => { t.context.on = one.hooked(); });
test('hooked', (t) => t.true(t.context.on));
test('awaited', async (t) => { await new Promise((done) => setTimeout(done, 5)); t.true(one.awaited()); });
test('ends', (t) => new Promise((done) => one.ends() && done(t.pass())));
test('handled', (t) => { const failure = Promise.reject(new Error('no')); if (one.handled()) failure.catch(() => {}); t.pass(); });
test.skip('skipped', (t) => t.true(one.skipped()));
test('unchecked', (t) => t.notThrows(one.unchecked));";
    let report = small("ava", &source.concat(), tests).report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&["hooked", "awaited", "ends", "handled"].map(|item| (item, "killed")));
    report.assert_items(&[("skipped", "uncovered"), ("unchecked", "survived")]);
    assert_eq!(report.covering(report.find("awaited", "true", "false")), ["awaited"]);
    assert!(!report.stderr.contains("note:"), "{}", report.stderr);
    report.assert_all_switched();
}

#[test]
fn node_test_gives_true_verdicts_on_es_modules() {
    hazards::verdicts_are_true(&under("node --test", "project"));
}

#[test]
#[ignore = "full tier"]
fn node_test_gives_true_verdicts_on_built_commonjs() {
    let script = format!("{BUILD} && node --test dist/test/*.js");
    hazards::verdicts_are_true(&under(&script, "project"));
}

#[test]
#[ignore = "full tier"]
fn the_machine_misleads_no_verdict() {
    hazards::the_machine_misleads_no_verdict(Fixture::new("node-machine"));
}

#[test]
#[ignore = "full tier"]
fn a_killed_run_in_an_odd_folder_leaves_nothing_and_resumes() {
    hazards::a_killed_run_leaves_nothing_and_resumes(under("mocha", ODD_FOLDER));
}

#[test]
#[ignore = "full tier"]
fn odd_typescript_gets_the_verdicts_of_the_plain_splice() {
    let report = Fixture::new("node-syntax").with_runners().judged(&[]);
    report.assert(&[
        ("(top level)", "'box'", "''", "killed"),
        ("Box.quoted name", "-this.size", "this.size", "killed"),
        ("place", "true", "false", "killed"),
        ("deep", "value?.inner", "value.inner", "killed"),
        ("word", "/^a+$/", "/^a+/", "survived"),
        ("helper", "true", "false", "uncovered"),
    ]);
    assert!(report.mutants.iter().all(|mutant| mutant.item != "Level" && !mutant.old.starts_with("'use")));
    report.assert_all_switched();
}
