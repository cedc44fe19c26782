//! Test commands of the user's own: the severity skip, commands by path, and campaigns in two phases.

use crate::support::{ERROR, Fixture, finish};

const JOIN: (&str, &str, &str) = ("join", "left + right", "{ String::new() }");

#[test]
fn milder_mutants_are_skipped_below_a_survivor_unless_there_is_a_threshold() {
    let fixture = Fixture::new("expected-errors");
    let args = ["run", "--plain", "--operators", "ER,CR"];
    let report = fixture.report(&args);
    report.assert(&[("swallowed", "sort", ERROR, "survived"), ("swallowed", "sort", "", "skipped")]);
    assert_eq!(report.find("swallowed", "sort", "").json["status"], "Pending");
    fixture.report(&[&args[..], &["--min-score", "1"]].concat()).assert(&[(
        "swallowed",
        "sort",
        "",
        "survived",
    )]);
}

#[test]
fn a_command_that_builds_too_does_not_count_a_compile_error_as_a_kill() {
    let fixture = Fixture::new("basic");
    let switched = fixture.report(&["run"]);
    let report = fixture.report(&["run", "--comprehensive", "--test-cmd", "cargo test"]);
    assert_eq!(report.outcomes(), switched.outcomes());
    fixture.falsum(&["audit", "--sample", "4"]).expect(0).prints("0 disagreements");
}

#[test]
fn a_project_without_cargo_is_judged_by_its_own_commands() {
    let fixture = Fixture::new("basic");
    std::fs::remove_file(fixture.root.join("Cargo.toml")).unwrap();
    fixture.write("falsum.toml", "");
    fixture.write("src/idle.rs", "fn idle() -> u8 { 3 }\n");
    fixture.falsum(&["run"]).expect(3).says("--test-cmd");
    let commands = ["--build-cmd", "rustc --test src/lib.rs -o suite", "--test-cmd", "./suite"];
    fixture
        .report(&[&["run", "--operators", "comparison,number,arithmetic"], &commands[..]].concat())
        .assert(&[
            ("is_adult", "", "true", "killed"),
            ("is_adult", "", "age > 18", "survived"),
            ("join", "", "left - right", "unviable"),
            ("idle", "3", "4", "uncovered"),
        ]);
    assert!(!fixture.root.join("suite").exists());
}

#[test]
fn a_command_that_tests_the_original_tree_is_led_to_the_mirror() {
    let fixture = Fixture::new("basic");
    let by_path = format!("cd '{}' && cargo test", fixture.root.display());
    fixture
        .report(&["run", "--operators", "comparison", "--test-cmd", &by_path])
        .assert(&[("is_adult", "", "true", "killed")]);
}

#[test]
fn a_target_has_its_own_command_and_confirm_gives_its_survivors_the_whole_suite() {
    let fixture = Fixture::new("basic");
    fixture.write("src/other.rs", "pub fn other() -> bool { true }\n");
    fixture.edit("src/lib.rs", "pub fn is_adult", "mod other;\npub fn is_adult");
    fixture.write(
        "falsum.toml",
        "operators = ['function-body']\n[[target]]\nglob = 'src/lib.rs'\ntest-cmd = 'cargo test --lib'\n",
    );
    let (item, old, new) = JOIN;
    let fast = fixture.report(&["run"]);
    fast.assert(&[(item, old, new, "survived"), ("other", "", "{ false }", "uncovered")]);
    fixture
        .report(&["run", "--confirm"])
        .assert(&[(item, old, new, "killed"), ("record", "", "{}", "survived")]);
    fixture.report(&["results"]).assert(&[(item, old, new, "killed")]);
    fixture.falsum(&["audit", "--sample", "6"]).expect(0);
    assert_eq!(fixture.report(&["run"]).verdicts(), fast.verdicts());
}

#[test]
fn survivors_of_a_fast_command_can_be_piped_to_the_whole_suite() {
    let fixture = Fixture::new("basic");
    let (item, old, new) = JOIN;
    let fast = ["run", "--operators", "function-body", "--test-cmd", "cargo test --lib"];
    fixture.report(&fast).assert(&[(item, old, new, "survived")]);
    fixture.write(
        "../ids",
        fixture
            .falsum(&["results", "--status", "survived", "--format", "ids"])
            .expect(0)
            .stdout
            .replace('\n', "\r\n"),
    );
    let mut test = fixture.command(&["test", "-"]);
    test.stdin(std::fs::File::open(fixture.root.join("../ids")).unwrap());
    finish(test.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap())
        .expect(0)
        .prints("Killed by `joins`");
    fixture
        .report(&["results"])
        .assert(&[(item, old, new, "killed"), ("is_adult", "", "{ true }", "killed")]);
    fixture.report(&[&fast[..], &["--confirm"]].concat()).assert(&[(item, old, new, "killed")]);
}

#[test]
fn each_worker_has_its_own_number_and_temporary_folder() {
    let fixture = Fixture::new("basic");
    let command = "echo \"$TMPDIR\" > \"$NOTES/$FALSUM_WORKER\"; cargo test";
    fixture.report(&["run", "--jobs", "2", "--operators", "comparison", "--test-cmd", command]);
    let [first, second] = ["../notes/1", "../notes/2"].map(|path| fixture.read(path));
    assert_ne!(first, second);
    assert!(!std::path::Path::new(first.trim()).exists());
}

#[test]
fn the_second_phase_builds_the_same_features_as_the_first() {
    let fixture = Fixture::new("features");
    fixture.edit("src/lib.rs", "assert!(extra::extra());", "extra::extra();");
    let survives = [("extra", "true", "false", "survived")];
    let run = ["run", "src/extra.rs", "--operators", "boolean"];
    fixture
        .report(&[&run[..], &["--test-cmd", "cargo test --all-features", "--confirm"]].concat())
        .assert(&survives);
    let report = fixture.report(&[&run[..], &["--", "--all-features"]].concat());
    fixture.report(&["test", &report.mutants[0].id]).assert(&survives);
}

#[test]
fn a_skipped_test_takes_no_other_with_it_whose_name_holds_its_own() {
    let fixture = Fixture::new("basic");
    fixture.write(
        "src/lib.rs",
        fixture.read("src/lib.rs")
            + "#[test]\nfn adults() { panic!() }\n#[test]\nfn slow_one() { loop {} }\n",
    );
    let skips = ["--skip-test", "adults", "--skip-test", "slow_*"];
    let report = fixture
        .report(&[&["run", "--operators", "comparison", "--test-cmd", "cargo test"], &skips[..]].concat());
    report.assert(&[("is_adult", "", "true", "killed"), ("is_adult", "", "age > 18", "survived")]);
    fixture
        .falsum(&["run", "--timeout", "1", "--skip-test", "adults"])
        .expect(3)
        .says("--skip-test slow_one");
}

#[test]
fn a_flaky_test_within_a_command_is_named_and_the_others_still_judge() {
    let report =
        Fixture::new("flaky").report(&["run", "--jobs", "1", "--comprehensive", "--test-cmd", "cargo test"]);
    assert!(report.stderr.contains("`fickle` is flaky"), "{}", report.stderr);
    assert!(
        report
            .mutants
            .iter()
            .all(|mutant| mutant.verdict == if mutant.item == "checked" { "killed" } else { "survived" })
    );
}

#[test]
fn what_a_test_leaves_in_the_project_hides_no_mutant_but_what_a_build_script_leaves_stays() {
    let fixture = Fixture::new("basic");
    let code = "pub fn save() { std::fs::write(\"saved\", \"\").unwrap(); }\n#[test]\nfn saves() { save(); std::fs::read(\"saved\").unwrap(); }\n";
    fixture.write("src/lib.rs", fixture.read("src/lib.rs") + code);
    let killed = [("save", "write", "", "killed")];
    fixture.judged(&["--operators", "CR"]).assert(&killed);
    fixture.report(&["run", "--operators", "CR", "--test-cmd", "cargo test"]).assert(&killed);

    let by_command = ["run", "--jobs", "2", "--operators", "boolean", "--test-cmd", "cargo test"];
    Fixture::new("workspace").report(&by_command).assert(&[("at_run_time", "true", "false", "killed")]);
}
