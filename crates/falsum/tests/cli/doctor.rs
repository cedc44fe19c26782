//! `doctor`: each part's runner and path, and what is missing.

use serde_json::Value;

use crate::support::Fixture;

fn parts(project: &Fixture, args: &[&str], code: i32) -> Vec<String> {
    let printed = project.falsum(&[&["doctor", "--format=json"], args].concat()).expect(code).stdout;
    let line = |part: &Value| {
        ["folder", "target", "runner", "path", "reason", "missing"]
            .map(|key| part[key].as_str().unwrap_or("-"))
            .join(" | ")
    };
    serde_json::from_str::<Value>(&printed).unwrap()["parts"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_one(parts: &[String], words: &[&str]) {
    assert!(parts.iter().any(|part| words.iter().all(|word| part.contains(word))), "{words:?} in {parts:#?}");
}

#[test]
fn each_project_of_a_repository_gets_its_runner_its_path_and_what_it_lacks() {
    let project = Fixture::empty("repository");
    let script = "exports.next = (a) => a + 1;\n";
    for (path, text) in [
        ("falsum.toml", ""),
        ("core/Cargo.toml", "[package]\nname = 'core'\nversion = '0.1.0'\nedition = '2024'\n"),
        ("core/src/lib.rs", "pub fn next(a: u8) -> u8 { a + 1 }\n"),
        ("api/go.mod", "module api\n\ngo 1.21\n"),
        ("api/api.go", "package api\n\nfunc Next(a int) int { return a + 1 }\n"),
        ("tool/pyproject.toml", "[project]\nname = 'tool'\nversion = '1'\n"),
        ("tool/tool.py", "def next(a):\n    return a + 1\n"),
        ("odd/package.json", r#"{ "scripts": { "test": "tap" } }"#),
        ("bare/package.json", r#"{ "scripts": { "test": "ava" }, "devDependencies": { "ava": "6" } }"#),
        ("bare/index.js", script),
        ("bare/index.test.js", ""),
        ("tool/test_tool.py", ""),
        ("odd/index.test.js", ""),
        ("web/index.test.js", ""),
        ("site/package.json", r#"{ "name": "site" }"#),
        ("site/index.js", script),
        ("odd/index.js", script),
        (
            "web/package.json",
            r#"{ "scripts": { "test": "vitest run" }, "devDependencies": { "vitest": "4" } }"#,
        ),
        ("web/index.js", script),
    ] {
        project.write(path, text);
    }
    let found = parts(&project, &[], 3);
    assert_one(&found, &["core | - | cargo test (rustc 1.", "| switched |"]);
    assert_one(&found, &["api | - | go test (go1.", "| switched |"]);
    assert_one(&found, &["tool | ", "(Python 3.", "| switched |"]);
    assert_one(&found, &["odd | ", "| switched | Falsum does not know the runner in `tap`, so each"]);
    assert_one(&found, &["bare | - | - | - | - | ava is not installed", "npm install"]);
    assert_one(&found, &["web | - | - | - | - | vitest is not installed", "npm install"]);
    project
        .falsum(&["doctor"])
        .expect(3)
        .prints("site  1 file left out unless a path names them: no project with tests")
        .prints("web  javascript")
        .prints("Missing: vitest is not installed");

    project.shell("rm -r bare");
    assert_one(&parts(&project, &["core", "--plain"], 0), &["| plain | --plain asks for it"]);
    project.write("falsum.toml", "[[target]]\nglob = 'web/**'\ntest-cmd = 'make check'\n");
    assert_one(
        &parts(&project, &[], 0),
        &["web | web/** | make check | plain | Falsum runs this command as a whole"],
    );
}
