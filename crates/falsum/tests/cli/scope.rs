//! What a change puts in the gate's scope, as a dry run shows it, and how the hook is installed.

use std::os::unix::fs::PermissionsExt;

use crate::gate::{Dialect, NODE, PYTHON, RUST, items};
use crate::support::{Fixture, Report};

fn extents(report: &Report) -> Vec<String> {
    let entries = report.json["gate"]["scope"].as_array().unwrap().iter();
    entries
        .map(|entry| format!("{} {}", entry["path"].as_str().unwrap(), entry["extent"].as_str().unwrap()))
        .collect()
}

/// Each case is a command that makes a change, the functions in scope, and each path with its extent.
#[track_caller]
fn assert_scopes(fixture: &Fixture, cases: &[(&str, &[&str], &[&str])]) {
    for (change, functions, expected) in cases {
        fixture.shell(change);
        for flags in [&["--dry-run"][..], &["--dry-run", "--staged"]] {
            let report = fixture.gated(flags, 0);
            assert_eq!(items(&report), *functions, "{change} {flags:?}");
            assert_eq!(extents(&report), *expected, "{change} {flags:?}");
            fixture.git(&["add", "-A"]);
        }
        fixture.git(&["reset", "-q", "--hard"]);
    }
    assert!(!fixture.root.join(".falsum").exists());
}

const ALL: &[&str] = &["one", "two", "old"];

#[test]
fn each_kind_of_change_has_its_scope_in_a_project_below_the_top() {
    let fixture = NODE.committed("packages/ä b");
    fixture.edit(NODE.source, "function two() {\n", "function two() {\n  if (arguments.length) throw 1;\n");
    fixture.append(NODE.source, "exports.VERSION = '1.0.0';\n");
    fixture.write("run.sh", "node --test");
    fixture.edit("package.json", "node --test", "sh run.sh");
    fixture.append("falsum.toml", "[[gate.rule]]\nglob = \"*.sql\"\nscope = [\"src\"]\n");
    fixture.shell("git add -A && git -c user.name=test -c user.email=test@example.test commit -qm more");
    let renamed = ["src/a \"b\".js suite", "src/subject.js suite"];
    assert_scopes(
        &fixture,
        &[
            ("sed -i /arguments/d src/subject.js", &["two"], &["src/subject.js functions"]),
            ("sed -i 's/$/\\r/' src/subject.js", &[], &["src/subject.js suite"]),
            ("sed -i s/1.0.0/1.1.0/ src/subject.js", &[], &["src/subject.js suite"]),
            ("mv src/subject.js 'src/a \"b\".js'", &[], &renamed),
            (
                "sed /arguments/d src/subject.js > src/b.js; rm src/subject.js",
                &["two"],
                &["src/b.js functions", renamed[1]],
            ),
            ("sed -i s/0.1.0/0.2.0/ package.json", &[], &["package.json suite"]),
            ("sed -i 's/sh run/bash run/' package.json", ALL, &["package.json everything"]),
            ("echo ' -x' >> run.sh", ALL, &["run.sh everything"]),
            ("echo 'export default {}' > vitest.config.mjs", ALL, &["vitest.config.mjs everything"]),
            ("echo 'select 1' > a.sql", ALL, &["a.sql paths"]),
            ("echo 'export default []' > eslint.config.mjs", &[], &["eslint.config.mjs suite"]),
            (
                "sed -i s/ok.subject.one/Boolean\\(subject.one/ test/all.test.js",
                &[],
                &["test/all.test.js reach-and-base"],
            ),
            ("echo \"test('new', () => {});\" >> test/all.test.js", &[], &["test/all.test.js reach"]),
            ("echo '// A remark.' >> test/all.test.js", &[], &["test/all.test.js suite"]),
            ("echo 1 > ../../elsewhere.js", &[], &[".. suite"]),
            ("echo 'exports.same = f;' > src/test-utils.js", &[], &["src/test-utils.js reach"]),
        ],
    );
}

#[test]
fn a_mock_or_a_helper_that_no_test_imports_by_name_is_for_the_tests() {
    let fixture = NODE.committed("");
    for path in ["sum.mock.js", "src/testing_tools.js", "examples/mock.js", "tests/sample.c"] {
        fixture.write(path, "exports.check = (sum) => { assert(sum); };\n");
    }
    fixture.commit();
    let in_scope = |path: &str| {
        fixture.edit(path, "assert(sum);", "");
        let found = extents(&fixture.gated(&["--dry-run"], 0));
        fixture.git(&["checkout", "."]);
        found.contains(&format!("{path} reach-and-base"))
    };
    assert!(["sum.mock.js", "src/testing_tools.js", "tests/sample.c"].into_iter().all(in_scope));
    assert!(!in_scope("examples/mock.js"));
}

#[test]
fn tests_inside_a_rust_source_file_are_tests() {
    let fixture = RUST.committed("");
    let inline = "printf '#[cfg(test)]\\nmod tests {\\n    #[test]\\n    fn it() {}\\n}\\n' >> src/lib.rs";
    assert_scopes(
        &fixture,
        &[
            (inline, &[], &["src/lib.rs reach"]),
            ("printf '[dependencies]\\n' >> Cargo.toml", &[], &["Cargo.toml suite"]),
            ("sed -i 's/^doctest/test/' Cargo.toml", ALL, &["Cargo.toml everything"]),
        ],
    );
}

#[test]
fn deferring_the_full_run_still_judges_the_rest() {
    let fixture = PYTHON.committed("");
    fixture.write("pytest.ini", "[pytest]\n");
    PYTHON.add_function(&fixture, "untested");
    let report = fixture.gated(&["--defer-full"], 1);
    assert_eq!(items(&report), ["untested"]);
    assert_eq!(extents(&report), ["pytest.ini deferred", "src/subject.py functions"]);
}

#[test]
fn a_base_counts_from_the_merge_base_and_a_shallow_clone_is_told_what_to_fetch() {
    let mut fixture = NODE.committed("");
    let commit = |fixture: &Fixture, dialect: &Dialect, name: &str| {
        dialect.add_function(fixture, name);
        fixture.git(&["commit", "-qam", name]);
    };
    fixture.git(&["branch", "topic"]);
    commit(&fixture, &NODE, "on_main");
    fixture.git(&["checkout", "-q", "topic"]);
    commit(&fixture, &NODE, "first");
    commit(&fixture, &NODE, "second");
    assert_eq!(items(&fixture.gated(&["--dry-run", "--base", "main"], 0)), ["first", "second"]);
    fixture.falsum(&["gate", "--base", "nowhere"]).expect(3).says("no commit `nowhere`");

    fixture.shell("git clone -q --depth 1 \"file://$PWD\" ../shallow");
    fixture.root = fixture.base.path().join("shallow");
    let advice = fixture.falsum(&["gate", "--base", "origin/main"]).expect(3).says("shallow").stderr;
    fixture.git(&["fetch", "-q", "--depth", "1", "origin", "main:refs/remotes/origin/main"]);
    fixture.falsum(&["gate", "--base", "origin/main"]).expect(3).says("--unshallow");
    fixture.shell(advice.lines().last().unwrap());
    assert_eq!(items(&fixture.gated(&["--dry-run", "--base", "origin/main"], 0)), ["first", "second"]);

    fixture.shell("rm -rf .git");
    fixture.falsum(&["gate"]).expect(3).says("not in a working tree of git");
}

#[test]
fn the_index_is_not_even_refreshed() {
    let fixture = NODE.committed("");
    NODE.add_function(&fixture, "staged");
    fixture.git(&["add", "-A"]);
    NODE.add_function(&fixture, "unstaged");
    fixture.shell("git update-index --assume-unchanged src/subject.js && touch -d tomorrow package.json");
    let index = || std::fs::read(fixture.root.join(".git/index")).unwrap();
    let before = index();
    assert_eq!(items(&fixture.gated(&["--dry-run", "--staged"], 0)), ["staged"]);
    fixture.gated(&["--dry-run"], 0);
    assert_eq!(index(), before);
}

#[test]
fn a_hook_that_is_there_runs_first_and_comes_back_whole() {
    let shell = "#!/bin/bash\necho \"ran $(basename \"$0\")\"\nexit \"${FAILS:-0}\"";
    let python =
        "#!/usr/bin/env python3\nimport os\nprint('ran pre-commit')\nexit(int(os.getenv('FAILS', 0)))\n";
    for (text, folder) in [(shell, ".git/hooks"), (python, ".git/hooks"), (shell, "own hooks")] {
        let mut fixture = NODE.committed("");
        let path = format!("{folder}/pre-commit");
        fixture.write(&path, text);
        std::fs::set_permissions(fixture.root.join(&path), PermissionsExt::from_mode(0o755)).unwrap();
        if folder != ".git/hooks" {
            fixture.git(&["config", "core.hooksPath", folder]);
            fixture.put_falsum_on_path();
        }
        (0..2).for_each(|_| {
            drop(fixture.falsum(&["hook", "install"]).expect(0).says("after the hook that was there"))
        });
        let done =
            fixture.try_commit(&["--allow-empty"]).expect(0).says("ran pre-commit\nRunning the normal suite");
        assert_eq!(done.stderr.matches("Passed").count(), 1);
        fixture.env.push(("FAILS", "1".to_owned()));
        assert!(!fixture.try_commit(&["--allow-empty"]).expect(1).stderr.contains("Passed"));
        fixture.falsum(&["hook", "uninstall"]).expect(0);
        assert_eq!(fixture.read(&path), text);
    }
    let fixture = NODE.committed("");
    fixture.falsum(&["hook", "install"]).expect(0);
    fixture.falsum(&["hook", "uninstall"]).expect(0);
    assert!(!fixture.root.join(".git/hooks/pre-commit").exists());
}
