//! Repositories that hold several projects.

use crate::support::{BOOLEANS, Fixture, repository};

#[test]
fn one_run_finds_each_project_and_gives_one_report() {
    let mut fixture = Fixture::at("fixtures/python-verdicts", "all/api").with_runners();
    fixture.root.pop();
    for (name, folder) in [("go-workspace", "service"), ("basic", "core"), ("node-verdicts", "web")] {
        falsum_sandbox::copy_folder(&repository().join("fixtures").join(name), &fixture.root.join(folder))
            .unwrap();
    }
    fixture.edit("web/package.json", "RUNNER", "node own.test.js");
    fixture
        .write("web/own.test.js", "import { checked } from './src/subject.js';\nprocess.exit(+!checked());");
    let report = fixture.report(&["run", "--operators", "boolean,comparison"]);
    for path in
        ["api/src/verdicts/subject.py", "service/base/base.go", "core/src/lib.rs", "web/src/subject.js"]
    {
        assert!(
            report.mutants.iter().any(|mutant| mutant.path == path && mutant.verdict == "killed"),
            "{path}"
        );
    }
    assert!(report.json["testFiles"]["api/tests/test_subject.py"].is_object());

    let one = fixture.report(&[&["run", "service"], BOOLEANS].concat());
    assert!(one.mutants.len() == 2 && !one.stderr.contains("In api"), "{}", one.stderr);
}

#[test]
fn a_project_that_lacks_its_runner_does_not_hold_up_the_others() {
    let fixture = Fixture::new("go-verdicts");
    fixture.write("web/package.json", r#"{ "scripts": { "test": "jest" } }"#);
    fixture.write("web/page.js", "exports.isShown = () => true;");
    fixture.write("web/page.test.js", "");
    let done = fixture.falsum(&[&["run", "--format", "json"], BOOLEANS].concat()).expect(3);
    let done =
        done.says("only a part can be judged").says("1 mutant could not be judged: jest is not installed");
    let report = crate::support::Report::parse(&done.stdout, done.stderr);
    assert!(report.count("pending") == 1 && report.count("killed") > 0);
}

/// The project's `checked` needs a package outside its root, a linked folder and a file that git ignores.
fn judge_with_outside_parts(files: &[(&str, &str)], set_up: &str) {
    let mut fixture = Fixture::new("basic");
    fixture.root.set_file_name("app");
    files.iter().for_each(|(path, text)| fixture.write(path, text));
    fixture.write(".gitignore", "made.*\nnode_modules\n.venv\n");
    fixture.shell(&format!("ln -s ../far linked && {set_up}"));
    fixture.commit();
    let outside = || fixture.shell("find ../lib ../far -type f | sort | xargs cksum");
    let before = outside();
    let report = fixture.judged(BOOLEANS);
    report.assert_items(&[("checked", "killed"), ("unchecked", "survived")]);
    report.assert_all_switched();
    assert_eq!(outside(), before);
}

#[test]
fn node_finds_what_is_outside_linked_or_ignored() {
    let manifest = r#"{ "scripts": { "test": "node --test" }, "dependencies": { "lib": "file:../lib" } }"#;
    let main = "const checked = () => [require('lib'), require('./linked/far'), require('./made'), true];
        const unchecked = () => true;
        module.exports = { checked, unchecked };";
    let test = "const { checked, unchecked } = require('./main');
        require('node:test')('all', () => require('assert')(checked().every(Boolean) + unchecked() * 0));";
    judge_with_outside_parts(
        &[
            ("package.json", manifest),
            ("main.js", main),
            ("main.test.js", test),
            ("made.js", ""),
            ("../far/far.js", "exports.far = () => true;"),
            ("../lib/package.json", r#"{ "name": "lib", "version": "1.0.0" }"#),
            ("../lib/index.js", "exports.lib = () => true;"),
        ],
        "npm install --offline --no-audit",
    );
}

#[test]
fn python_finds_what_is_outside_linked_or_ignored() {
    let main =
        "import lib, made, linked.far\ndef checked():\n    return True\ndef unchecked():\n    return True\n";
    let test = "import unittest, main
class All(unittest.TestCase):
    def test(self):
        main.unchecked()
        assert main.checked()
";
    judge_with_outside_parts(
        &[
            ("pyproject.toml", ""),
            ("main.py", main),
            ("test_main.py", test),
            ("made.py", ""),
            ("../far/far.py", "FAR = True\n"),
            ("../lib/lib.py", "LIB = True\n"),
        ],
        r#"python3 -m venv --without-pip .venv && echo "$PWD/../lib" > "$(echo .venv/lib/*/site-packages)/lib.pth""#,
    );
}

#[test]
fn go_finds_what_is_outside_linked_or_ignored() {
    let manifest = "module app\ngo 1.21\nrequire lib v0.0.0\nreplace lib => ../lib\n";
    let main = "package app
        import (\"app/linked\"; \"lib\")
        func checked() bool { return lib.On && linked.On && made && true }
        func unchecked() bool { return true }\n";
    let test = "package app
        import \"testing\"
        func TestAll(t *testing.T) { if unchecked(); !checked() { t.Fail() } }\n";
    judge_with_outside_parts(
        &[
            ("go.mod", manifest),
            ("main.go", main),
            ("main_test.go", test),
            ("made.go", "package app\nvar made = 1 > 0\n"),
            ("../far/far.go", "package linked\nvar On = true\n"),
            ("../lib/go.mod", "module lib\n"),
            ("../lib/lib.go", "package lib\nvar On = true\n"),
        ],
        "true",
    );
}
