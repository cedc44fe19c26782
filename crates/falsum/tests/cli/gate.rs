//! The gate in each ecosystem, under a real `git commit`.

use std::process::{Command, Stdio};

use crate::support::{Done, Fixture, Report, finish};

/// How one ecosystem spells a project whose functions each return true.
pub struct Dialect {
    pub files: &'static [(&'static str, &'static str)],
    pub source: &'static str,
    pub tests: &'static str,
    function: &'static str,
    case: &'static str,
    check: &'static str,
    call: &'static str,
}

pub const RUST: Dialect = Dialect {
    files: &[
        (
            "Cargo.toml",
            "[package]\nname = \"subject\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[lib]\ndoctest = false\n",
        ),
        ("src/lib.rs", ""),
        ("tests/all.rs", ""),
    ],
    source: "src/lib.rs",
    tests: "tests/all.rs",
    function: "pub fn NAME() -> bool {\n    true\n}\n",
    case: "#[test]\nfn test_NAME() {\n    BODY\n}\n",
    check: "assert!(subject::NAME());",
    call: "subject::NAME();",
};
pub const NODE: Dialect = Dialect {
    files: &[
        (
            "package.json",
            r#"{ "name": "subject", "version": "0.1.0", "scripts": { "test": "node --test" } }"#,
        ),
        ("src/subject.js", ""),
        (
            "test/all.test.js",
            "const { ok } = require('node:assert');\nconst { test } = require('node:test');\nconst subject = require('../src/subject');\n",
        ),
    ],
    source: "src/subject.js",
    tests: "test/all.test.js",
    function: "function NAME() {\n  return true;\n}\nexports.NAME = NAME;\n",
    case: "test('test_NAME', () => {\n  BODY\n});\n",
    check: "ok(subject.NAME());",
    call: "subject.NAME();",
};
pub const PYTHON: Dialect = Dialect {
    files: &[
        ("pyproject.toml", "[project]\nname = \"subject\"\nversion = \"0.1.0\"\n"),
        ("src/subject.py", ""),
        ("tests/test_all.py", "import subject\n"),
    ],
    source: "src/subject.py",
    tests: "tests/test_all.py",
    function: "def NAME():\n    return True\n",
    case: "def test_NAME():\n    BODY\n",
    check: "assert subject.NAME()",
    call: "subject.NAME()",
};
pub const GO: Dialect = Dialect {
    files: &[
        ("go.mod", "module example.test/subject\n\ngo 1.22\n"),
        ("subject.go", "package subject\n"),
        ("subject_test.go", "package subject\n\nimport \"testing\"\n"),
    ],
    source: "subject.go",
    tests: "subject_test.go",
    function: "func NAME() bool {\n\treturn true\n}\n",
    case: "func Test_NAME(t *testing.T) {\n\tBODY\n}\n",
    check: "if !NAME() { t.Fail() }",
    call: "NAME()",
};

impl Dialect {
    pub const fn with_files(self, files: &'static [(&'static str, &'static str)]) -> Self {
        Self { files, ..self }
    }

    /// Its files alone, in a folder below a new repository, with only booleans mutated.
    pub fn empty(&self, folder: &str) -> Fixture {
        let fixture = Fixture::empty(&format!("repository/{folder}"));
        self.files.iter().for_each(|(path, text)| fixture.write(path, text));
        fixture.write(".gitignore", "node_modules\n.venv\n.env\n");
        fixture.write("falsum.toml", "operators = [\"boolean\"]\n");
        fixture.git(&["init", "-q", "-b", "main", &fixture.base.path().join("repository").to_string_lossy()]);
        fixture.with_runners()
    }

    /// A commit in which `one` and `two` are tested, and `old` is not.
    pub fn committed(&self, folder: &str) -> Fixture {
        let fixture = self.empty(folder);
        ["one", "two", "old"].iter().for_each(|name| self.add_function(&fixture, name));
        ["one", "two"].iter().for_each(|name| self.add_test(&fixture, name));
        fixture.git(&["add", "-A"]);
        fixture.git(&["commit", "-qm", "base"]);
        fixture
    }

    pub fn add_function(&self, fixture: &Fixture, name: &str) {
        fixture.append(self.source, &self.function.replace("NAME", name));
    }

    pub fn add_test(&self, fixture: &Fixture, name: &str) {
        fixture.append(self.tests, &self.case.replace("BODY", self.check).replace("NAME", name));
    }

    pub fn weaken(&self, fixture: &Fixture, name: &str) {
        fixture.edit(self.tests, &self.check.replace("NAME", name), &self.call.replace("NAME", name));
    }
}

impl Fixture {
    /// Git passes on all that a hook prints as its own standard error.
    pub fn try_commit(&self, args: &[&str]) -> Done {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-qm", "change"])
            .args(args);
        git.current_dir(&self.root)
            .envs(self.env.iter().cloned())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        finish(git.spawn().unwrap())
    }

    pub fn gated(&self, args: &[&str], code: i32) -> Report {
        let done = self.falsum(&[&["gate", "--format", "json"], args].concat()).expect(code);
        Report::parse(&done.stdout, done.stderr)
    }
}

pub fn items(report: &Report) -> Vec<&str> {
    report.mutants.iter().map(|mutant| mutant.item.as_str()).collect()
}

fn only_a_green_and_strong_commit_lands(dialect: &Dialect) {
    let fixture = dialect.committed("");
    fixture.falsum(&["hook", "install"]).expect(0);

    dialect.weaken(&fixture, "one");
    assert!(!fixture.root.join(".falsum").exists());
    fixture
        .try_commit(&["-a"])
        .expect(1)
        .says("one  1 survived")
        .says("est_one`")
        .says("Rejected: the score is 0.0%");
    fixture.git(&["checkout", "."]);

    dialect.add_function(&fixture, "fresh");
    fixture.git(&["add", "-A"]);
    dialect.add_test(&fixture, "fresh");
    fixture.try_commit(&[]).expect(1).says("fresh  1 uncovered");

    let green = fixture.read(dialect.source);
    fixture.write(dialect.source, green.replacen("true", "false", 1).replacen("True", "False", 1));
    fixture.git(&["add", "-A"]);
    fixture.write(dialect.source, &green);
    fixture.try_commit(&[]).expect(1).says("the normal suite fails");

    fixture.git(&["add", "-A"]);
    for path in dialect.files.iter().map(|(path, _)| *path).chain(["falsum.toml"]) {
        fixture.append(path, ")]} not staged");
    }
    let before = fixture.git(&["diff"]);
    fixture.try_commit(&[]).expect(0).says("Passed: the score is 100.0%");
    assert_eq!((fixture.git(&["diff"]), fixture.git(&["stash", "list"])), (before, String::new()));
    assert_eq!(fixture.git(&["rev-list", "--count", "HEAD"]), "2\n");

    let stored = fixture.git(&["checkout", "."]) + &fixture.falsum(&["results", "--format", "json"]).stdout;
    let report = Report::parse(&stored, String::new());
    assert_eq!(items(&report), ["fresh"]);
    let covering = report.covering(&report.mutants[0]);
    assert!(covering.len() == 1 && covering[0].ends_with("est_fresh"), "{covering:?}");
}

#[test]
fn in_rust_only_a_green_and_strong_commit_lands() {
    only_a_green_and_strong_commit_lands(&RUST);
}

#[test]
fn in_node_only_a_green_and_strong_commit_lands() {
    only_a_green_and_strong_commit_lands(&NODE);
}

#[test]
fn in_python_only_a_green_and_strong_commit_lands() {
    only_a_green_and_strong_commit_lands(&PYTHON);
}

#[test]
fn in_go_only_a_green_and_strong_commit_lands() {
    only_a_green_and_strong_commit_lands(&GO);
}

#[test]
fn a_deleted_test_or_a_weakened_helper_or_fixture_brings_back_what_it_reached() {
    let fixture = NODE.committed("");
    fixture.write("test/support/check.js", "exports.check = (value) => require('node:assert').ok(value);\n");
    fixture.write("test/cases.json", "[\"old\"]");
    let test = "const { check } = require('./support/check');\nconst subject = require('../src/subject');
require('node:test').test('listed', () => require('./cases.json').forEach((name) => check(subject[name]())));\n";
    fixture.write("test/listed.test.js", test);
    fixture.edit("package.json", "node --test", "node --test test/*.test.js");
    fixture.git(&["add", "-A"]);
    fixture.git(&["commit", "-qm", "more"]);
    for (change, expected) in [
        ("git rm -q test/all.test.js", &["one", "two"][..]),
        ("echo 'exports.check = () => {};' > test/support/check.js", &["old"]),
        ("echo '[]' > test/cases.json", &["old"]),
    ] {
        fixture.shell(change);
        assert_eq!(items(&fixture.gated(&[], 1)), expected, "{change}");
        fixture.git(&["reset", "-q", "--hard"]);
    }
}

#[test]
fn the_snapshot_has_ignored_files_but_no_untracked_ones_and_tests_see_no_git_variables() {
    let fixture = NODE.committed("a \"größe\"");
    fixture.falsum(&["hook", "install"]).expect(0);
    fixture.write(".env", "SECRET=1");
    fixture.write("test/untracked.test.js", "throw new Error('not staged');");
    fixture.write("test/ignored.test.js", "throw new Error('not staged');");
    fixture.append(".gitignore", "ignored.*\n");
    let checks = "test('sees', () => {
  ok(require('node:fs').existsSync('.env'));
  ok(!Object.keys(process.env).some((name) => name.startsWith('GIT_')));
});\n";
    fixture.append(NODE.tests, checks);
    NODE.add_function(&fixture, "untested");
    fixture.git(&["add", NODE.source]);
    fixture.try_commit(&[NODE.tests]).expect(0).says("the changed tests reach no mutant");
    fixture.try_commit(&[]).expect(1).says("untested  1 uncovered");
}

#[test]
fn a_first_commit_and_a_linked_worktree_are_gated() {
    let mut fixture = PYTHON.empty("inner");
    fixture.falsum(&["hook", "install"]).expect(0);
    ["one", "two"].iter().for_each(|name| PYTHON.add_function(&fixture, name));
    PYTHON.add_test(&fixture, "one");
    fixture.git(&["add", "-A"]);
    fixture.try_commit(&[]).expect(1).says("the score is 50.0%");
    PYTHON.add_test(&fixture, "two");
    fixture.try_commit(&["-a"]).expect(0);

    fixture.git(&["worktree", "add", "-q", "../../linked"]);
    fixture.root = fixture.base.path().join("linked/inner");
    let fixture = fixture.with_runners();
    PYTHON.add_function(&fixture, "three");
    fixture.try_commit(&["-a"]).expect(1).says("three  1 uncovered").says("detect 0 of 1");
}

#[test]
fn an_unstaged_edit_to_a_package_beside_the_project_changes_nothing() {
    let fixture = RUST.empty("app");
    fixture
        .write("../near/Cargo.toml", "[package]\nname = \"near\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    fixture.write("../near/src/lib.rs", "pub const ON: bool = true;\n");
    fixture.append("Cargo.toml", "[dependencies]\nnear = { path = \"../near\" }\n");
    fixture.write(RUST.tests, "#[test]\nfn is_on() {\n    assert!(near::ON);\n}\n");
    fixture.git(&["add", ".."]);
    fixture.edit("../near/src/lib.rs", "true", "false");
    fixture.falsum(&["gate", "--staged"]).expect(0);
    fixture.falsum(&["gate"]).expect(3).says("the normal suite fails");
    assert!(fixture.read("../near/src/lib.rs").contains("false"));
}

#[test]
fn at_the_time_limit_a_hook_leaves_the_rest_to_ci_unless_the_threshold_is_out_of_reach() {
    let fixture = PYTHON.committed("");
    fixture.falsum(&["hook", "install"]).expect(0);
    fixture.write(PYTHON.tests, "import subject\ndef test_one():\n    assert subject.one()\n");
    fixture
        .append(PYTHON.tests, "import os\ndef test_slow():\n    subject.two() or os.system('sleep 600')\n");
    fixture.append("falsum.toml", "jobs = 1\ntimeout = 600\n[gate]\ntime-limit = 7\n");
    fixture.git(&["commit", "-qam", "slow", "--no-verify"]);

    fixture.write(PYTHON.source, fixture.read(PYTHON.source).replacen("():\n", "():  # touched\n", 2));
    let report = fixture.gated(&[], 4);
    report.assert_items(&[("one", "killed"), ("two", "pending")]);
    assert_eq!(report.json["gate"]["decision"], "out-of-time");
    assert_eq!(fixture.processes(), [""; 0]);
    fixture.try_commit(&["-a"]).expect(0).says("Left to CI").says("1 of the stored verdicts still hold");

    // On the plain path a survivor does not wait to be settled, but each run of the baseline starts a process.
    fixture.edit("falsum.toml", "jobs = 1", "jobs = 1\nplain = true");
    fixture.edit("falsum.toml", "time-limit = 7", "time-limit = 16");
    fixture.git(&["commit", "-qm", "plain", "--no-verify", "falsum.toml"]);
    let touched = fixture.read(PYTHON.source).replace("touched", "again");
    fixture.write(PYTHON.source, format!("def first():\n    return True\n{touched}"));
    fixture.try_commit(&["-a"]).expect(1).says("even if every pending mutant is detected");
}

#[test]
fn the_policy_is_that_of_the_base_and_what_loosens_it_is_listed() {
    let fixture = NODE.committed("");
    NODE.add_function(&fixture, "untested");
    fixture.append(NODE.source, "// falsum: ignore -- it is fine\nfunction hidden() {\n  return true;\n}\n");
    fixture.append(
        "falsum.toml",
        "min-score = 0\nexclude = [\"src\"]\n[[gate.rule]]\nglob = \"src\"\nscope = \"suite\"\n",
    );
    let done = fixture.falsum(&["gate"]).expect(1).prints("below the threshold of 85%");
    done.prints("falsum.toml lowers min-score from 85 to 0")
        .prints("falsum.toml adds `src` to exclude")
        .prints("falsum.toml adds a rule for `src`")
        .prints("src/subject.js:19: 1 mutant is suppressed by `falsum: ignore`: it is fine");
    fixture.falsum(&["gate", "--min-score", "0"]).expect(0);
}

#[test]
fn a_change_with_no_mutant_passes_only_if_the_projects_own_script_does() {
    let fixture = NODE.committed("");
    fixture.write("README.md", "# Subject\n");
    fixture
        .falsum(&["gate"])
        .expect(0)
        .prints("README.md (docs): the normal suite alone")
        .prints("no mutant in scope");
    fixture.edit("package.json", r#""test""#, r#""pretest": "exit 1", "test""#);
    fixture.falsum(&["gate", "--defer-full", "--format", "json", "--output", "gate.json"]).expect(3);
    fixture.falsum(&["merge", "gate.json"]).expect(3).prints("Not judged: the normal suite fails.");
    let done = fixture.falsum(&["gate", "--defer-full", "--suite-cmd", "node --test"]).expect(0);
    done.prints("everything, which is left to CI");
}
