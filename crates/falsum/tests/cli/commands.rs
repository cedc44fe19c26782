//! The commands, their flags, their exit codes and `falsum.toml`.

use std::collections::BTreeSet;

use crate::support::{Fixture, Report};

fn ids(fixture: &Fixture, args: &[&str]) -> BTreeSet<String> {
    fixture
        .falsum(&[args, &["--format", "ids"]].concat())
        .expect(0)
        .stdout
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_example_ends_with_diffs_a_row_per_file_the_score_and_the_next_test_to_write() {
    let fixture = Fixture::at("examples/shipping", "shipping");
    fixture.commit();
    let done = fixture.falsum(&["run"]).expect(0).says("on the switched path");
    assert!(done.stdout.starts_with("is_postcode  "), "{}", done.stdout);
    assert!(!done.stdout.contains('\x1b') && !done.stderr.contains(['\x1b', '\r']));
    done.prints("src/lib.rs:9:8  survived  comparison (low)")
        .prints("9 - if order_cents >= 5_000 {\n        + if order_cents > 5_000 {")
        .prints("Run by `tests::a_postcode_is_accepted`")
        .prints("\nsrc/lib.rs ")
        .prints("\nScore ")
        .prints("Next: in a test of `is_postcode`");
    assert_eq!(fixture.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_json_report_follows_the_schema() {
    let report = Fixture::new("basic").report(&["run"]);
    assert_eq!(
        (&report.json["schemaVersion"], &report.json["files"]["src/lib.rs"]["language"]),
        (&"2".into(), &"rust".into())
    );
    assert!(report.json["thresholds"]["high"].is_u64() && report.json["config"].is_object());
    let mutant = &report.find("is_adult", "", "age > 18").json;
    assert_eq!(
        mutant["location"],
        serde_json::json!({ "start": { "line": 2, "column": 5 }, "end": { "line": 2, "column": 14 } })
    );
    assert_eq!((&mutant["status"], &mutant["mutatorName"]), (&"Survived".into(), &"comparison".into()));
    assert_eq!(mutant["coveredBy"][0], report.json["testFiles"]["src/lib.rs"]["tests"][0]["id"]);
}

#[test]
fn stored_verdicts_are_reused_filtered_and_shown() {
    let fixture = Fixture::new("basic");
    fixture.falsum(&["results"]).expect(0).says("start with `falsum run`");
    fixture.falsum(&["run", "--format", "json", "--output", "report.json"]).expect(0);
    let first = Report::parse(&fixture.read("report.json"), String::new());
    let again = fixture.falsum(&["run", "--format", "json", "--output", "report.json"]).expect(0);
    assert!(!again.stderr.contains("Building"), "{}", again.stderr);
    assert_eq!(fixture.report(&["results"]).verdicts(), first.verdicts());

    let count = |filter: &[&str]| ids(&fixture, &[&["results"], filter].concat()).len();
    assert_eq!(
        count(&["--status", "survived,NoCoverage"]),
        first.count("survived") + first.count("uncovered")
    );
    assert_eq!([count(&["--line", "2"]), count(&["--operator", "COS"]), count(&["--limit", "2"])], [5, 3, 2]);
    assert_eq!(
        [count(&["--target", "src"]), count(&["--target", "tests/**"]), count(&["--severity", "medium"])],
        [first.mutants.len(), 0, 1]
    );

    let killed = &first.find("is_adult", "", "true").id;
    let shown = fixture.falsum(&["show", &killed[..8]]).expect(0);
    shown
        .prints("- age >= 18")
        .prints("Killed by: adults_and_children")
        .prints("assertion failed: !is_adult(5)");
    fixture.falsum(&["show", "nothing"]).expect(2).says("no mutant has the id");
    fixture.falsum(&["status"]).expect(0).prints(&format!("{0} of {0} mutants judged", first.mutants.len()));
    fixture.falsum(&["run", "--fresh", "--output", "report.json"]).expect(0).says("Building");
    fixture.falsum(&["clean"]).expect(0);
    assert!(!fixture.root.join(".falsum").exists());
}

#[test]
fn a_new_test_is_checked_against_its_mutant_and_the_rest_stay_pending() {
    let fixture = Fixture::new("basic");
    let report = fixture.report(&["run"]);
    fixture.edit("src/lib.rs", "is_adult(40)", "is_adult(18)");
    let retested = fixture.report(&["test", &report.find("is_adult", "", "age > 18").id]);
    assert_eq!((retested.mutants.len(), retested.count("killed")), (1, 1));
    assert_eq!(fixture.report(&["results"]).count("pending"), report.mutants.len() - 1);
}

#[test]
fn flags_choose_the_mutants_and_listing_writes_nothing() {
    let fixture = Fixture::new("syntax");
    let list = |flags: &[&str]| ids(&fixture, &[&["list"], flags].concat());
    let all = list(&[]);
    let shards = ["1/3", "2/3", "3/3"].map(|shard| list(&["--shard", shard]));
    assert_eq!(
        (
            shards.iter().map(BTreeSet::len).sum::<usize>(),
            shards.iter().flatten().cloned().collect::<BTreeSet<_>>()
        ),
        (all.len(), all.clone())
    );
    assert!(
        list(&["--operators", "all"]).is_superset(&all) && list(&["--operators", "all"]).len() > all.len()
    );
    assert_eq!(list(&["--operators", "er,function-body"]), list(&["--severity", "high"]));
    assert_eq!(&list(&["src/shapes.rs"]) | &list(&["--exclude", "shapes.rs"]), all);
    assert_eq!(list(&["src/s*.rs"]), list(&["./src/../src/shapes.rs"]));
    assert!(!fixture.root.join(".falsum").exists() && !fixture.root.join("Cargo.lock").exists());
}

#[test]
fn bad_usage_exits_with_2_and_names_the_cause() {
    let fixture = Fixture::new("basic");
    let cases: [(&[&str], &str); 12] = [
        (&["--output", "src/lib.rs"], "does not belong in code"),
        (&["--", "--bogus"], "does not take the arguments"),
        (&["--operators", "comparision"], "is not an operator"),
        (&["--shard", "3/2"], "is not a shard"),
        (&["--jobs", "0"], "is not a number of workers"),
        (&["--min-score", "101"], "is not a percentage"),
        (&["--timeout", "nan"], "is not a time"),
        (&["--exclude", "src/["], "is not a glob"),
        (&["--exclude", ""], "a glob is empty"),
        (&["--output", "missing/report.json"], "cannot write to"),
        (&["src/missing.rs"], "matches no source file"),
        (&["tests"], "holds no source to mutate"),
    ];
    for (args, cause) in cases {
        fixture.falsum(&[&["run"], args].concat()).expect(2).says(cause);
    }
}

#[test]
fn the_configuration_is_read_flags_win_and_an_unknown_key_is_an_error() {
    let fixture = Fixture::new("basic");
    let all = ids(&fixture, &["list"]);
    fixture.falsum(&["init"]).expect(0);
    assert_eq!(ids(&fixture, &["list"]), all);
    fixture.write("falsum.toml", "\u{feff}operators = ['number']\r\nmin-score = 50\r\n");
    fixture.falsum(&["init"]).expect(2).says("exists already");
    assert_eq!(
        [ids(&fixture, &["list"]).len(), ids(&fixture, &["list", "--operators", "COS"]).len()],
        [2, 3]
    );
    fixture.falsum(&["run"]).expect(1).says("the score is 0.0%, which is below the threshold of 50%");
    fixture.falsum(&["run", "--min-score", "0"]).expect(0);
    fixture.write("falsum.toml", "jobs = 2\n\nexlude = ['a']\n");
    fixture.falsum(&["run"]).expect(2).says("falsum.toml:3: unknown key `exlude`; did you mean `exclude`?");
}

#[test]
fn a_failing_suite_exits_with_3_its_output_and_the_flag_that_gets_past_it() {
    let fixture = Fixture::new("basic");
    fixture.edit("Cargo.toml", "doctest = false", "");
    let broken = "#[test]\nfn broken() { panic!(\"out of \\x1b[31morder\"); }\n/// ```\n/// panic!();\n/// ```\npub struct Documented;\n";
    fixture.write("src/lib.rs", fixture.read("src/lib.rs") + broken);
    let doctest = "src/lib.rs - Documented (line 25)";
    let done = fixture.falsum(&["run"]).expect(3).says("out of \\u{1b}[31morder");
    done.says(&format!("--skip-test broken --skip-test '{doctest}'"));
    let skipping = ["run", "--operators", "comparison", "--skip-test", "broken", "--skip-test", doctest];
    fixture.report(&skipping).assert(&[("is_adult", "", "true", "killed")]);
    fixture.falsum(&["run", "--test-cmd", "cargo test"]).expect(3).says("--skip-test broken");
    fixture
        .report(&[&skipping[..], &["--test-cmd", "cargo test"]].concat())
        .assert(&[("is_adult", "", "age > 18", "survived")]);
}

#[test]
fn an_audit_agrees_with_true_verdicts_and_finds_a_false_one() {
    let fixture = Fixture::new("basic");
    fixture.falsum(&["audit"]).expect(3).says("no verdict to audit");
    // What lies outside the project is no part of its digest, so this test can change unseen.
    let strict = "assert!(is_adult(18) || !std::path::Path::new(&std::env::var(\"NOTES\").unwrap()).join(\"strict\").exists());";
    fixture.edit("src/lib.rs", "assert!(is_adult(40));", &format!("assert!(is_adult(40)); {strict}"));
    let report = fixture.report(&["run", "--operators", "comparison,arithmetic"]);
    fixture.falsum(&["audit"]).expect(0).prints("Replayed 5 verdicts on the plain path: 0 disagreements.");
    fixture.write("../notes/strict", "");
    fixture
        .falsum(&["audit"])
        .expect(1)
        .prints(&report.find("is_adult", "", "age > 18").id)
        .prints("1 disagreement.");
    assert_eq!(fixture.report(&["results"]).verdicts(), report.verdicts());
}
