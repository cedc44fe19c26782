//! What one run leaves behind in a warm process, or never ends.

use super::{small, under};
use crate::support::BOOLEANS;

#[test]
#[ignore = "full tier"]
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
#[ignore = "full tier"]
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
fn a_hang_that_runs_no_switch_is_timed_as_a_splice() {
    let source = "exports.matches = (ends = true) => /^(a+)+$/.test('a'.repeat(99) + (ends ? '' : '!'));";
    let fixture = small("mocha", source, "it('matches', () => void require('../src/one').matches());");
    let report = fixture.report(&[&["run", "--timeout", "2"], BOOLEANS].concat());
    assert_eq!(
        [&report.mutants[0].json["statusReason"], &report.mutants[0].json["judgedOn"]],
        ["it ran out of time", "plain"]
    );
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
          // The test script itself does wait, so only the warm process gets a long time.
          server.keepAliveTimeout = process.env.FALSUM_CONTROL ? 600000 : 1;
          await once(server, 'listening');
          assert.equal(await (await fetch(`http://127.0.0.1:${server.unref().address().port}`)).text(), 'true');
        });",
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    report.assert_items(&[("checked", "killed"), ("unchecked", "survived")]);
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
