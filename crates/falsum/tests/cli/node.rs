//! JavaScript and TypeScript under each runner.

use crate::hazards::{self, ODD_FOLDER};
use crate::support::{BOOLEANS, Fixture, runners};

const BUILD: &str =
    "tsc --allowJs --module commonjs --target es2022 --esModuleInterop --outDir dist src/*.js test/*.js";

fn under(script: &str, folder: &str) -> Fixture {
    let fixture = Fixture::at("fixtures/node-verdicts", folder).with_runners();
    fixture.edit("package.json", "RUNNER", script);
    if script.contains("node --test") {
        for file in ["test/subject.test.js", "test/far.test.js"] {
            fixture.edit(file, "import", "import { beforeEach, describe, it } from 'node:test';\nimport");
        }
    }
    if script.starts_with(BUILD) {
        fixture.edit("package.json", r#""type": "module", "#, "");
        fixture.edit("test/far.test.js", "src/far.js", "dist/src/far.js");
    }
    fixture
}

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

#[test]
fn tape_gives_true_verdicts_on_es_modules() {
    let fixture = under("tape 'test/*.test.js'", "project");
    fixture.write(
        "test/words.js",
        "import test from 'tape';
let before;
export const beforeEach = (hook) => (before = hook);
export const describe = (_, body) => (body(), (before = undefined));
// Tape 4 does not wait for a promise.
export const it = (name, body, hook = before) =>
  test(name, (t) => void (async () => (hook?.(), body()))().then(() => t.end(), (error) => t.end(error)));",
    );
    for file in ["test/subject.test.js", "test/far.test.js"] {
        fixture.edit(file, "import", "import { beforeEach, describe, it } from './words.js';\nimport");
    }
    // No test may start while a file is still loading.
    let pause = "await new Promise((done) => setTimeout(done, 20));\nit('starts a thread'";
    fixture.edit("test/far.test.js", "it('starts a thread'", pause);
    hazards::verdicts_are_true(&fixture);
}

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

#[test]
fn configuration_keeps_working_but_types_coverage_and_snapshot_updates_do_not() {
    for (script, tools) in [("vitest -u", "vi"), ("jest -u", "jest")] {
        let fixture = Fixture::new("node-configured").with_runners();
        fixture.edit("package.json", "RUNNER", script);
        fixture.edit("test/page.test.ts", "TOOLS", tools);
        let report = fixture.judged(BOOLEANS);
        report.assert_items(&[
            ("draw", "killed"),
            ("timed", "killed"),
            ("snapped", "killed"),
            ("typed", "survived"),
            ("mocked", "uncovered"),
        ]);
        report.assert_all_switched();
    }
}

/// `install` must link the workspace's packages.
pub fn judge_workspace(fixture: &mut Fixture, install: &str) {
    let tools = runners().join("node_modules");
    fixture.shell(install);
    for name in ["mocha", "typescript"] {
        std::os::unix::fs::symlink(tools.join(name), fixture.root.join("node_modules").join(name)).unwrap();
    }
    fixture.env.push(("PATH", format!("{}/.bin:{}", tools.display(), std::env::var("PATH").unwrap())));
    fixture.shell("cd packages/base && tsc");
    let report = fixture.judged(BOOLEANS);
    report.assert_items(&[("checked", "killed"), ("unchecked", "survived"), ("both", "killed")]);
    assert_eq!(report.mutants.len(), 3);
    report.assert_all_switched();
}

#[test]
fn one_packages_tests_kill_the_mutants_of_another_through_its_build() {
    judge_workspace(&mut Fixture::new("node-workspace"), "npm install --offline --no-audit");
}

#[test]
fn an_unknown_runner_that_is_declared_may_be_installed_on_the_path_alone() {
    let mut fixture = Fixture::empty("project");
    fixture.write(
        "package.json",
        r#"{ "scripts": { "test": "own-runner" }, "devDependencies": { "own-runner": "1" } }"#,
    );
    fixture.write("index.js", "exports.checked = () => true;\nexports.unchecked = () => true;\n");
    fixture
        .write("index.test.js", "const it = require('.');\nit.unchecked();\nprocess.exit(+!it.checked());\n");
    fixture.falsum(&["run"]).expect(3).says("own-runner is not installed");

    fixture.write("../global/own-runner", "#!/bin/sh\nexec node index.test.js\n");
    fixture.shell("chmod +x ../global/own-runner");
    fixture
        .env
        .push(("PATH", format!("{}/../global:{}", fixture.root.display(), std::env::var("PATH").unwrap())));
    fixture.falsum(&["doctor"]).expect(0);
    let report = fixture.judged(BOOLEANS);
    assert_eq!((report.count("killed"), report.count("survived")), (1, 1));
}

#[test]
fn an_unknown_runner_gets_a_new_process_for_each_mutant_and_is_still_switched() {
    let fixture = under("node test/own.js", "project");
    fixture.write(
        "test/own.js",
        "import * as it from '../src/subject.js';\nit.unchecked();\nprocess.exit(+!it.checked());",
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("checked", "killed"), ("unchecked", "survived"), ("unused", "uncovered")]);
    assert!(report.stderr.contains("a new process for each mutant"), "{}", report.stderr);
    assert!(report.mutants.iter().all(|mutant| mutant.json["judgedOn"] == "switched"));
}

#[test]
fn a_trusted_test_that_wears_out_a_dependency_or_deletes_a_built_in_kills_no_survivor() {
    let list = |length| vec!["true"; length].join(", ");
    let source = format!("exports.checked = () => [{}];\nexports.unchecked = () => [{}];", list(5), list(15));
    let test = "const [os, one] = [require('node:os'), require('../src/one')];
it('wears', () => {
  one.unchecked();
  const [kept, all] = [Map, one.checked().every(Boolean)];
  delete globalThis.Map;
  if (!all || (os.uses = (os.uses ?? 0) + 1) > 15) throw new Error('wrong');
  globalThis.Map = kept;
});";
    for script in ["vitest --globals", "jest"] {
        let report = small(script, &source, test).report(&[&["run", "--jobs", "1"], BOOLEANS].concat());
        assert_eq!((report.count("killed"), report.count("survived")), (5, 15), "{}", report.stderr);
        assert!(report.mutants.iter().take(5).all(|mutant| report.killer(mutant) == "wears"));
    }
}

#[test]
fn async_storages_of_earlier_runs_do_not_pile_up() {
    let source = format!("exports.unchecked = () => [{}];", ["true"; 20].join(", "));
    // Before Node 24, each storage that is in use marks every promise.
    let test = "const storage = new (require('node:async_hooks').AsyncLocalStorage)();
it('keeps a context', () => storage.run(1, async () => {
  await require('../src/one').unchecked();
  const marks = Object.getOwnPropertySymbols(Promise.resolve()).length;
  require('node:fs').appendFileSync(process.env.NOTES + '/marks', marks + '\\n');
  if (storage.getStore() !== 1) throw new Error('lost');
}));";
    for script in ["jest", "mocha"] {
        let fixture = small(script, &source, test);
        let report = fixture.report(&[&["run", "--jobs", "1"], BOOLEANS].concat());
        assert_eq!(report.count("survived"), 20, "{}", report.stderr);
        let marks = std::fs::read_to_string(fixture.base.path().join("notes/marks")).unwrap();
        assert!(marks.lines().all(|count| count.parse::<u32>().unwrap() < 10), "{script}: {marks}");
    }
}

#[test]
#[ignore = "full tier"]
fn a_module_that_a_test_writes_is_read_anew_for_each_mutant() {
    for (script, form, load) in [
        ("vitest --globals", "export const value =", "await import"),
        ("jest", "exports.value =", "require"),
        ("mocha", "exports.value =", "require"),
    ] {
        let test = format!(
            "it('writes', async () => {{
  const [fs, path] = [require('node:fs'), process.cwd() + '/made.js'];
  fs.writeFileSync(path, '{form} ' + +require('../src/one').made());
  const {{ value }} = {load}(path);
  fs.rmSync(path);
  if (!value) throw new Error('wrong');
}});"
        );
        let report = small(script, "exports.made = () => true;", &test)
            .report(&[&["run", "--jobs", "1"], BOOLEANS].concat());
        assert_eq!(report.count("killed"), 1, "{script}: {}", report.stderr);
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
fn a_hang_that_runs_no_switch_is_known_by_its_processor_time() {
    let source = "exports.matches = (ends = true) => /^(a+)+$/.test('a'.repeat(99) + (ends ? '' : '!'));";
    let fixture = small("mocha", source, "it('matches', () => void require('../src/one').matches());");
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    assert_eq!(report.mutants[0].json["statusReason"], "it used a thousand times the usual processor time");
}

#[test]
fn an_idle_connection_is_not_waited_for() {
    let fixture = under("node --test test/server.js", "project");
    fixture.write(
        "test/server.js",
        "import assert from 'node:assert';
        import { once } from 'node:events';
        import { createServer } from 'node:http';
        import test from 'node:test';
        import { checked, unchecked } from '../src/subject.js';
        test('serves', async () => {
          const server = createServer((_, reply) => reply.end(`${unchecked(), checked()}`)).listen(0, '127.0.0.1');
          server.keepAliveTimeout = 600000;
          await once(server, 'listening');
          assert.equal(await (await fetch(`http://127.0.0.1:${server.unref().address().port}`)).text(), 'true');
        });",
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("checked", "killed"), ("unchecked", "survived")]);
}

/// A project of one source file and one test file.
fn small(script: &str, source: &str, test: &str) -> Fixture {
    let fixture = under(script, "project");
    fixture.shell("rm src/* test/*");
    fixture.edit("package.json", r#""type": "module", "#, "");
    fixture.write("src/one.js", source);
    fixture.write("test/one.test.js", test);
    fixture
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

#[test]
fn a_test_that_leaves_open_what_a_later_one_closes_is_not_waited_for() {
    let test = "const test = require('node:test');
        let timer;
        test('opens', () => { timer = setInterval(() => {}, 100); require('assert')(require('../src/one').on()); });
        test('closes', () => clearInterval(timer));";
    small("node --test test/one.test.js", "function on() { return true; }\nmodule.exports = { on };", test)
        .report(&[&["run"], BOOLEANS].concat())
        .assert_items(&[("on", "killed")]);
}

#[test]
fn tests_that_load_the_original_tree_are_refused() {
    let fixture = under("mocha", "project");
    fixture.edit("test/subject.test.js", "../src", &format!("{}/src", fixture.root.display()));
    fixture.falsum(&["run"]).expect(3).says("original tree");
}

#[test]
fn a_build_that_fails_without_any_mutant_exits_with_3_and_its_message() {
    under("tsc --noSuchOption && mocha", "project").falsum(&["run"]).expect(3).says("noSuchOption");
}

#[test]
fn missing_dependencies_and_failing_tests_exit_with_3_and_the_next_step() {
    let fixture = under("mocha", "project");
    fixture.edit("test/subject.test.js", "assert(subject.TABLE.on)", "assert.fail('on purpose')");
    fixture.falsum(&["run"]).expect(3).says("on purpose").says("--skip-test").says("--test-cmd");
    std::fs::remove_file(fixture.root.join("node_modules")).unwrap();
    fixture.write("pnpm-lock.yaml", "");
    fixture.falsum(&["run"]).expect(3).says("pnpm install");
}
