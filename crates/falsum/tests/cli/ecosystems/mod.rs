//! The conformance suite: what every ecosystem must do, checked against its real tool.
//!
//! Each has the same small project in `fixtures/ecosystems/NAME/project`. Its one rule is `age < 6`, and its one test tries
//! a toddler and a paying age. That age is 30, and comes from the folder `ages` beside the project.

mod samples;

use std::fs;
use std::os::unix::fs::symlink;

use falsum_ecosystems::REGISTRY;

use crate::support::{Fixture, Report, runners, tools};

/// A path in the project, the text to find there, and the text to put in its place.
type Edit = (&'static str, &'static str, &'static str);

struct Sample {
    /// The set of tools in `.tools` that the project gets its npm packages from.
    packages: Option<&'static str>,
    /// The only file that is mutated. Every other file of code is a test, a mock or a build script.
    product: &'static str,
    test: &'static str,
    /// The file beside the project that holds the paying age. A bare command has no manifest that could name one.
    outside: Option<&'static str>,
    /// Whether the language refuses a call with its arguments swapped.
    checks_types: bool,
    /// Changes the configuration so that the tool's own command passes without running the test.
    turns_tests_off: Edit,
    /// Changes a manifest, and nothing about the tests.
    harmless: Edit,
}

pub fn project(name: &str) -> Fixture {
    let mut fixture = Fixture::at(&format!("fixtures/ecosystems/{name}"), "all");
    fixture.root.push("project");
    if fixture.root.join("pyproject.toml").exists() {
        symlink(runners().join(".venv"), fixture.root.join(".venv")).unwrap();
    }
    let modules = fixture.root.join("node_modules");
    if fixture.root.join("../ages/package.json").exists() {
        fs::create_dir(&modules).unwrap();
        symlink("../../ages", modules.join("ages")).unwrap();
    }
    if let Some(set) = samples::named(name).packages {
        fs::create_dir_all(&modules).unwrap();
        for package in fs::read_dir(tools(set).join("node_modules")).unwrap().flatten() {
            symlink(package.path(), modules.join(package.file_name())).unwrap();
        }
    }
    // The optimising compiler would take half of each short run of a JVM.
    fixture.env.push(("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC".to_owned()));
    fixture.write(".gitignore", "node_modules\n.venv\n");
    fixture
}

/// The verdict on `age <= 6`, which only a paying age of 6 can detect.
fn boundary(report: &Report) -> &str {
    &report.mutants.iter().find(|mutant| mutant.new == "age <= 6").unwrap().verdict
}

fn is_detected_and_only_its_product_is_mutated(name: &str, sample: &Sample) {
    let fixture = project(name);
    let listed = fixture.report(&["list", "--operators=comparison"]);
    assert_eq!(Vec::from_iter(listed.json["files"].as_object().unwrap().keys()), [sample.product]);
    // From a folder below, the same project is found.
    let mut below = project(name);
    below.commit();
    below.root.push(sample.test);
    below.root.pop();
    if name != "command" {
        assert_eq!(below.report(&["list", "--operators=comparison"]).verdicts(), listed.verdicts());
    }
}

fn judges_and_sees_a_change_outside(name: &str, sample: &Sample) {
    let fixture = project(name);
    let run = || fixture.report(&["run", "--comprehensive", "--operators=comparison"]);
    let first = run();
    assert!(fixture.read(".falsum/debug.log").contains(&format!("tool=\"{name}\"")));
    assert_eq!(boundary(&first), "survived", "{}", first.stderr);
    assert_eq!(first.count("killed"), first.mutants.len() - 1, "{:#?}", first.verdicts());
    let again = run();
    assert!(again.stderr.contains("verdicts are stored from an earlier run"), "{}", again.stderr);
    assert_eq!(again.verdicts(), first.verdicts());
    if let Some(outside) = sample.outside {
        fixture.edit(outside, "30", "6");
        assert_eq!(boundary(&run()), "killed");
    }
}

fn a_compile_error_is_no_kill(name: &str, sample: &Sample) {
    let fixture = project(name);
    if sample.checks_types {
        let report = fixture.report(&["run", "--operators=swap-arguments"]);
        assert_eq!(Vec::from_iter(report.verdicts().into_values()), ["unviable"], "{}", report.stderr);
    }
    fixture.append(sample.test, "\n)]} not code\n");
    let file_name = sample.test.rsplit('/').next().unwrap();
    fixture.falsum(&["run", "--operators=comparison"]).expect(3).says(file_name);
}

fn without_tests_it_gives_no_score(name: &str, sample: &Sample) {
    let fixture = project(name);
    fs::remove_file(fixture.root.join(sample.test)).unwrap();
    let done = fixture.falsum(&["run", "--operators=comparison"]).expect(3);
    assert!(!done.stdout.contains("Score"), "{}", done.stdout);
}

fn turning_tests_off_does_not_pass_the_gate(name: &str, sample: &Sample) {
    let fixture = project(name);
    fixture.commit();
    let gate = ["gate", "--operators=comparison", "--min-score=1"];
    let (path, old, new) = sample.harmless;
    fixture.edit(path, old, new);
    assert_eq!(fixture.report(&gate).mutants.len(), 0);
    let (path, old, new) = sample.turns_tests_off;
    fixture.edit(path, old, new);
    let done = fixture.falsum(&gate);
    assert!([1, 3].contains(&done.code), "{done:?}");
}

macro_rules! conformance {
    ($($(#[$slow:meta])? $name:ident)*) => {
        $(mod $name {
            conformance!($name:
                is_detected_and_only_its_product_is_mutated
                $(#[$slow])? judges_and_sees_a_change_outside
                $(#[$slow])? a_compile_error_is_no_kill
                $(#[$slow])? without_tests_it_gives_no_score
                $(#[$slow])? turning_tests_off_does_not_pass_the_gate
            );
        })*

        #[test]
        fn every_registered_ecosystem_is_checked() {
            assert_eq!(Vec::from_iter(REGISTRY.all().map(|tool| tool.name())), [$(stringify!($name)),*]);
        }
    };
    ($name:ident: $($(#[$slow:meta])? $check:ident)*) => {
        $(#[test]
        $(#[$slow])?
        fn $check() {
            super::$check(stringify!($name), &super::samples::named(stringify!($name)));
        })*
    };
}

// An attribute applies to the checks that start the tool.
conformance!(
    foundry #[ignore = "full tier"] hardhat #[ignore = "full tier"] blueprint cmake #[ignore = "full tier"] maven
    #[ignore = "full tier"] gradle cargo go python node command
);
