//! Checks that need more of the machine. `scripts/test-full` installs that and runs them.

use std::process::{Command, Stdio};

use crate::support::{Fixture, Report, finish};

#[test]
#[ignore = "needs cargo-nextest"]
fn a_process_for_each_test_gives_the_verdicts_of_nextest_itself() {
    let fixture = Fixture::new("process-per-test");
    fixture.write(".config/nextest.toml", "");
    let by_nextest = fixture.report(&["run", "--comprehensive", "--test-cmd", "cargo nextest run"]);
    assert!(by_nextest.count("killed") > 0 && by_nextest.count("survived") > 0);
    assert_eq!(fixture.report(&["run"]).outcomes(), by_nextest.outcomes());
}

#[test]
#[ignore = "needs the right to mount a small disk"]
fn a_run_on_a_full_disk_says_so_and_resumes_once_there_is_room() {
    let cold = Fixture::new("constants").report(&["run"]);
    let fixture = Fixture::new("constants");
    fixture.commit();
    // The disk grows between tries, so it fills during the copy, the build and the plain path in turn.
    let script = r#"
        mkdir .falsum && mount -t tmpfs -o size=8k tmpfs .falsum || exit 99
        for size in 8k 64k 200k 1m 4m 8m 12m 16m 20m 24m 32m 48m; do
            mount -o remount,size=$size .falsum
            "$0" run --jobs 2 > /dev/null 2> ../notes/said
            code=$?
            [ $code = 0 ] && continue
            [ $code = 3 ] && grep -qi 'space\|full' ../notes/said || { echo "$size: exit $code" >&2; cat ../notes/said >&2; exit 98; }
            echo "full at $size" >&2
        done
        mount -o remount,size=1g .falsum
        exec "$0" run --format json
    "#;
    let mut shell = Command::new("unshare");
    shell
        .args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_falsum")])
        .current_dir(&fixture.root);
    let done = finish(shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
        .expect(0)
        .says("full at 1m");
    assert_eq!(Report::parse(&done.stdout, String::new()).verdicts(), cold.verdicts());
    assert_eq!(fixture.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs pnpm"]
fn a_pnpm_workspace_is_judged_across_its_packages() {
    let mut fixture = Fixture::new("node-workspace");
    fixture.write("package.json", r#"{ "private": true, "scripts": { "test": "pnpm -r test" } }"#);
    fixture.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n");
    fixture.edit("packages/app/package.json", "\"*\"", "\"workspace:*\"");
    crate::node::judge_workspace(&mut fixture, "pnpm install --offline");
}

#[test]
#[ignore = "needs uv and Poetry"]
fn the_environments_of_uv_and_poetry_are_found() {
    for install in ["uv add --dev pytest", "poetry add --group dev pytest && poetry install"] {
        let mut fixture = Fixture::new("python-verdicts");
        let build =
            "[build-system]\nrequires = [\"poetry-core\"]\nbuild-backend = \"poetry.core.masonry.api\"\n";
        fixture.write(
            "pyproject.toml",
            fixture.read("pyproject.toml") + "requires-python = \">=3.10\"\n" + build,
        );
        fixture.env.push((
            "POETRY_VIRTUALENVS_PATH",
            fixture.base.path().join("environments").display().to_string(),
        ));
        fixture.shell(install);
        let report = fixture.report(&["run", "--operators", "boolean"]);
        report.assert_items(&[("checked", "killed"), ("in_child", "killed"), ("unchecked", "survived")]);
        assert!(report.killer(report.find("checked", "", "False")).contains("::"), "pytest was not found");
    }
}
