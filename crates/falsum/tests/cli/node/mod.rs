//! JavaScript and TypeScript under each runner.

mod failures;
mod leftovers;
mod setup;
mod speed;
mod verdicts;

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

/// A project of one source file and one test file.
pub fn small(script: &str, source: &str, test: &str) -> Fixture {
    let fixture = under(script, "project");
    fixture.shell("rm src/* test/*");
    fixture.edit("package.json", r#""type": "module", "#, "");
    fixture.write("src/one.js", source);
    fixture.write("test/one.test.js", test);
    fixture
}
