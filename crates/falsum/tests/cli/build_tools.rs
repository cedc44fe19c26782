//! The build tools that have only the plain path: CMake, Maven and Hardhat.

use crate::support::Fixture;

#[test]
fn cmake_judges_c_and_c_plus_plus() {
    let report = Fixture::new("cmake").report(&[
        "run",
        "--comprehensive",
        "--operators=comparison,empty-return,drop-virtual",
    ]);
    report.assert(&[
        ("is_free", "age < 6", "age <= 6", "survived"),
        // The parameter is then unused, which is only a warning.
        ("is_free", "age < 6", "0", "killed"),
        ("unlisted", "age < 6", "0", "uncovered"),
        ("Ticket::price", "virtual", "", "survived"),
        ("Pass::days", "virtual", "", "unviable"),
    ]);
}

#[test]
fn a_command_that_builds_and_tests_does_not_kill_what_does_not_compile() {
    let command = "cc -c src/fare.c && c++ -Isrc fare.o src/ticket.cpp tests/*.cpp && ./a.out";
    let report = Fixture::new("cmake").report(&["run", "src/ticket.hpp", "--test-cmd", command]);
    report.assert(&[("Ticket::price", "virtual", "", "survived"), ("Pass::days", "virtual", "", "unviable")]);
}

#[test]
fn a_manifest_beside_a_project_takes_nothing_from_it() {
    let fixture = Fixture::new("node-verdicts");
    let listed = || fixture.falsum(&["list", "--format=ids"]).expect(0).stdout;
    let before = listed();
    fixture.write("foundry.toml", "");
    fixture.write("bindings/pom.xml", "");
    fixture.write("bindings/src/main/java/A.java", "class A { int f() { return 1; } }");
    assert_eq!(listed(), before);
}

#[test]
fn a_missing_build_tool_exits_with_3_and_how_to_get_it() {
    for (name, advice) in [
        ("cmake", "install CMake"),
        ("maven", "install Maven"),
        ("hardhat", "npm install"),
        ("blueprint", "install"),
    ] {
        let mut fixture = Fixture::new(name);
        fixture.env.push(("PATH", "/nowhere".to_owned()));
        fixture.falsum(&["run"]).expect(3).says(advice);
    }
}

#[test]
#[ignore = "full tier"]
fn maven_judges_java() {
    let fixture = Fixture::new("maven");
    fixture.report(&["run", "--comprehensive", "--operators=comparison,empty-return,swap-arguments"]).assert(
        &[
            ("Fare.isFree", "age < 6", "age <= 6", "survived"),
            ("Fare.isFree", "age < 6", "false", "killed"),
            ("Fare.label", "name, age", "String.format(age, name)", "unviable"),
        ],
    );
    std::fs::remove_dir_all(fixture.root.join("src/test")).unwrap();
    fixture.falsum(&["run", "--operators=comparison"]).expect(3).says("no test ran");
}

#[test]
#[ignore = "full tier"]
fn hardhat_judges_solidity() {
    let mut fixture = Fixture::new("hardhat").with_packages("contracts");
    fixture.root.pop();
    fixture.report(&["run", "--comprehensive", "--operators=comparison,empty-return,swap-arguments"]).assert(
        &[
            ("Fare.isFree", "age < 6", "age <= 6", "survived"),
            ("Fare.isFree", "age < 6", "false", "killed"),
            ("Fare.padded", "age, true", "pad(true, age)", "unviable"),
        ],
    );
    fixture.edit("project/hardhat.config.js", "{ solidity:", "{ paths: { artifacts: '../site' }, solidity:");
    fixture.write("site/kept", "");
    let report = fixture.report(&["run", "--comprehensive", "--operators=comparison"]);
    report.assert(&[("Fare.isFree", "age < 6", "age <= 6", "survived")]);
    assert_eq!(fixture.shell("ls site"), "kept\n");
}
