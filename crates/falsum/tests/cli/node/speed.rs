//! What keeps a run quick, seen in how often tests and builds run.

use super::small;
use crate::hazards;
use crate::support::{BOOLEANS, Fixture, Report};

fn run(fixture: &Fixture) -> Report {
    fixture.report(&[&["run", "--jobs", "2"], BOOLEANS].concat())
}

fn testing_library_stays_warm(script: &str, environment: &str) {
    let source = "const React = require('react');
function Field() {
  const [state, set] = React.useState(false);
  return React.createElement('input', { value: String(state), onChange() {}, onSelect: () => set(true) });
}
exports.Field = Field;";
    let tests = "const React = require('react');
const { fireEvent, render, screen } = require('@testing-library/react');
const { Field } = require('../src/one.js');
test('starts', () => (render(React.createElement(Field)), expect(screen.getByRole('textbox').value).toBe('false')));
test('selects', () => {
  render(React.createElement(Field));
  fireEvent.select(screen.getByRole('textbox'));
  expect(screen.getByRole('textbox').value).toBe('true');
});";
    let report = run(&small(&format!("{script}={environment}"), source, tests));
    report.assert(&[("Field", "false", "true", "killed"), ("Field.onSelect", "true", "false", "killed")]);
    assert_eq!(report.covering(report.find("Field.onSelect", "true", "false")), ["selects"]);
    assert!(!report.stderr.contains("note:"), "{}", report.stderr);
    report.assert_all_switched();
}

#[test]
fn testing_library_stays_warm_under_jest() {
    testing_library_stays_warm("jest --env", "jsdom");
}

#[test]
fn testing_library_stays_warm_under_vitest() {
    testing_library_stays_warm("vitest run --globals --environment", "happy-dom");
    if std::env::var_os("FULL_TIER").is_some() {
        testing_library_stays_warm("vitest run --globals --environment", "jsdom");
    }
}

#[test]
fn one_run_gives_each_test_its_reach_and_that_of_its_hooks() {
    let source = ["shared", "each", "own", "cached"]
        .map(|name| format!("function {name}() {{ return true; }}\nexports.{name} = {name};\n"));
    let tests =
        "const { ok } = require('node:assert');\nconst one = require('../src/one.js');\nlet on, cache;
require('node:fs').appendFileSync(process.env.NOTES + '/loads', '.');
it('fills', () => void (cache ??= one.cached()));
it('reads', () => ok((cache ??= one.cached())));
describe('set up', () => {
  BEFORE(() => void (on = one.shared()));
  beforeEach(() => void ok(one.each()));
  it('first', () => {});
  it('second', () => ok(on));
});
for (let count = 0; count < 100; count++) it(`many ${count}`, () => void (count === 7 && ok(one.own())));";
    let imported = "const { before, beforeEach, describe, it } = require('node:test');\n";
    for (script, head, before) in [
        ("mocha", "", "before"),
        ("node --test", imported, "before"),
        ("jest", "", "beforeAll"),
        ("vitest run --globals", "", "beforeAll"),
    ] {
        let fixture = small(script, &source.concat(), &[head, &tests.replace("BEFORE", before)].concat());
        let report = run(&fixture);
        report.assert_items(&["shared", "each", "own", "cached"].map(|item| (item, "killed")));
        let covering = |item| {
            let names = report.covering(report.find(item, "true", "false"));
            Vec::from_iter(names.iter().map(|name| name.rsplit(" > ").next().unwrap()))
        };
        assert_eq!([covering("shared"), covering("each")], [["first", "second"]; 2], "{script}");
        assert_eq!(
            (covering("own"), covering("cached")),
            (vec!["many 7"], vec!["fills", "reads"]),
            "{script}"
        );
        report.assert_all_switched();
        let loads = std::fs::read(fixture.base.path().join("notes/loads")).unwrap().len();
        assert!(loads < 60, "{script} has loaded the file {loads} times");
    }
}

/// The tests load a setting from a folder whose name is that of a build's output.
fn with_build(build: &str, setting: &str) -> Fixture {
    let fixture = Fixture::empty("project");
    let scripts = format!(r#""scripts": {{ "build": "{build}", "test": "node --test test/one.js" }}"#);
    fixture.write("package.json", format!(r#"{{ "main": "dist/one.js", {scripts} }}"#));
    fixture.write("src/one.js", "exports.checked = () => true;\nexports.unchecked = () => true;\n");
    fixture.write(setting, "exports.retries = 0;\n");
    let test =
        format!("require('../{setting}');\nrequire('node:assert').ok(require('../src/one.js').checked());\n");
    fixture.write("test/one.js", test);
    fixture
}

#[test]
fn a_build_that_no_test_needs_runs_for_no_mutant_and_may_fail() {
    let copies = "mkdir -p dist && cp src/one.js dist";
    for (build, setting) in
        [(copies, "scripts/setting.js"), (copies, "build/setting.js"), ("false", "build/setting.js")]
    {
        let fixture = with_build(build, setting);
        let report = run(&fixture);
        assert_eq!((report.count("killed"), report.count("uncovered")), (1, 1));
        assert_eq!(report.stderr.contains("need a build"), setting.starts_with("build"), "{}", report.stderr);
        let log = fixture.read(".falsum/debug.log");
        assert!(!log.rsplit_once("Running `npm test`").unwrap().1.contains("cp src/one.js"), "{log}");
    }
}

#[test]
fn a_slow_test_does_not_run_for_each_kill_after_it_and_still_hides_what_it_hides() {
    let source =
        "function many() { return [true, true, true, true, true, true, true, true, true, true, true, true]; }
function hidden() { return true; }
Object.assign(exports, { hidden, many });";
    let tests =
        "const { ok } = require('node:assert');\nconst one = require('../src/one.js');\nconst state = {};
it('is slow', () => {
  require('node:fs').appendFileSync(process.env.NOTES + '/slow', '.');
  state.extra = 1;
  return new Promise((done) => setTimeout(done, 1200));
});
describe('later', () => {
  it('checks many', () => void ok(one.many().every(Boolean)));
  it('checks less after the slow test', () => void ok(one.hidden() || state.extra));
});";
    for script in ["mocha", "jest"] {
        hazards::a_slow_test_runs_for_few_kills(&small(script, source, tests));
    }
}

#[test]
fn tests_on_a_fixed_port_take_turns_though_a_warm_process_has_had_that_port_before() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let source = "function unchecked() { return [true, true, true, true, true, true]; }\nexports.unchecked = unchecked;";
    let tests =
        "const { ok } = require('node:assert');\nconst one = require('../src/one.js');\nlet server, isMade;
before((done) => void (server = require('node:net').createServer().listen(PORT, done)));
after((done) => void setTimeout(() => server.close(done), 100));
it('makes', () => void (isMade = one.unchecked()));
it('reads', () => ok(isMade));";
    let report = run(&small("mocha", source, &tests.replace("PORT", &port.to_string())));
    assert_eq!(report.count("survived"), 6);
    assert!(!report.stderr.contains("note:") && !report.stderr.contains("warning:"), "{}", report.stderr);
}

#[test]
fn a_test_that_waits_in_vain_does_not_wait_by_the_real_clock() {
    let source = "function ready() { return true; }
function eager() { return true; }
Object.assign(exports, { ready, eager });";
    // The second test reads a clock that cannot be put forward.
    let tests = "const { ok } = require('node:assert');\nconst { setTimeout: sleep } = require('node:timers/promises');
const one = require('../src/one.js');
it('gets ready', async () => {
  const [began, realStart] = [new Date(), process.uptime()];
  while (!one.ready() && Date.now() - began < 1500) await sleep(100);
  ok(one.ready(), process.uptime() - realStart < 1.5 ? 'time was skipped' : 'time has passed');
});
it('sleeps long enough', async () => {
  const [began, wait] = [process.uptime(), one.eager() ? 20 : 900];
  await sleep(wait);
  ok(1000 * (process.uptime() - began) > wait - 5);
});";
    for script in ["mocha", "jest", "vitest run --globals"] {
        let fixture = small(script, source, tests);
        let report = run(&fixture);
        report.assert_items(&[("ready", "killed"), ("eager", "survived")]);
        let shown = fixture.falsum(&["show", &report.find("ready", "true", "false").id]).expect(0).stdout;
        assert!(shown.contains("time was skipped"), "{script}: {shown}");
    }
}
