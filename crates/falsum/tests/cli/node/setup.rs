//! Configuration, workspaces, unknown runners, and projects that are refused.

use super::{judge_workspace, under};
use crate::support::{BOOLEANS, Fixture};

#[test]
#[ignore = "full tier"]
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

#[test]
fn one_packages_tests_kill_the_mutants_of_another_through_its_build() {
    judge_workspace(&mut Fixture::new("node-workspace"), "npm install --offline --no-audit");
}

#[test]
fn tests_in_a_folder_of_any_name_get_the_build_that_they_load() {
    let fixture = Fixture::empty("project");
    let scripts = r#""scripts": { "build": "mkdir -p dist && cp src/index.js dist", "test": "node --test specs/add.js" }"#;
    fixture.write("package.json", format!(r#"{{ "main": "dist/index.js", {scripts} }}"#));
    fixture.write("src/index.js", "exports.checked = () => true;\n");
    fixture.write("specs/add.js", "require('node:assert').ok(require('../dist/index.js').checked());\n");
    fixture.shell("npm run build");
    fixture.judged(BOOLEANS).assert(&[("exports.checked", "true", "false", "killed")]);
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
fn a_step_that_fails_without_any_mutant_is_an_error_only_if_the_tests_need_it() {
    let fixture = Fixture::empty("project");
    fixture.write(
        "package.json",
        r#"{ "scripts": { "test": "cp src/index.js missing/folder/ && node --test" } }"#,
    );
    ["src/index.js", "dist/index.js"]
        .iter()
        .for_each(|path| fixture.write(path, "exports.checked = () => true;\n"));
    fixture.write("test/one.js", "require('node:assert').ok(require('../dist/index.js').checked());\n");
    fixture.falsum(&["run"]).expect(3).says("does not build").says("missing/folder");
    fixture.edit("test/one.js", "dist", "src");
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    assert!(report.count("killed") == 1 && report.stderr.contains("so it is left out"), "{}", report.stderr);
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

#[test]
fn tests_that_a_helper_declares_belong_to_the_files_that_call_it() {
    let fixture = Fixture::empty("project");
    fixture.write("package.json", r#"{"scripts": {"test": "node --test test/*.test.js"}}"#);
    fixture.write("flags.js", "exports.bare = () => true;\nexports.nested = () => true;\n");
    fixture.write(
        "test/helper.js",
        "const { it } = require('node:test');
module.exports = (name) => it(name, () => require('node:assert')(require('../flags.js')[name]()));\n",
    );
    fixture.write("test/bare.test.js", "require('./helper.js')('bare');\n");
    fixture.write(
        "test/nested.test.js",
        "require('node:test').describe('outer', () => void require('./helper.js')('nested'));\n",
    );
    let report = fixture.report(&[&["run"], BOOLEANS].concat());
    let killers: Vec<_> = report.mutants.iter().map(|mutant| report.killer(mutant)).collect();
    assert_eq!(killers, ["bare", "outer > nested"]);
    report.assert_all_switched();
}
