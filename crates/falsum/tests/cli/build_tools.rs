//! The build tools that have only the plain path: what is left after the conformance suite in `ecosystems`.

use crate::ecosystems::project;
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
        ("ecosystems/maven/project", "install Maven"),
        ("ecosystems/gradle/project", "install Gradle"),
        ("ecosystems/hardhat/project", "npm install"),
        ("blueprint", "install"),
    ] {
        let mut fixture = Fixture::new(name);
        fixture.env.push(("PATH", "/nowhere".to_owned()));
        fixture.falsum(&["run"]).expect(3).says(advice);
    }
}

#[test]
#[ignore = "full tier"]
fn a_hardhat_build_that_is_set_to_go_beside_the_project_leaves_that_folder_alone() {
    let mut fixture = project("hardhat");
    fixture.edit("hardhat.config.js", "{ solidity:", "{ paths: { artifacts: '../site' }, solidity:");
    fixture.root.pop();
    fixture.write("site/kept", "");
    let report = fixture.report(&["run", "project", "--comprehensive", "--operators=comparison"]);
    report.assert(&[("Fare.isFree", "age < 6", "age <= 6", "survived")]);
    assert_eq!(fixture.shell("ls site"), "kept\n");
}

#[test]
fn the_gate_sees_tests_turned_off_in_a_file_that_the_build_takes_from_outside() {
    for (name, path, old, new) in [
        ("cmake", "../ages/ages.cmake", "add_", "macro(add_test)\nendmacro()\nadd_"),
        ("gradle", "../ages/ages.gradle", "test {", "test {\n    enabled = false"),
        ("maven", "../ages/pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
    ] {
        let fixture = project(name);
        fixture.git(&["init", "-q", ".."]);
        fixture.git(&["add", "-A"]);
        fixture.git(&["commit", "-qm", "fixture"]);
        let in_scope = |more| fixture.report(&["gate", "--dry-run", more]).mutants.len();
        // The build does not take this in.
        fixture.write(&path.replace("ages/", "other/"), new);
        assert_eq!(in_scope("--staged=false"), 0, "{name}");
        fixture.edit(path, old, new);
        assert_eq!(in_scope("--staged"), 0, "{name}");
        fixture.git(&["add", "-A"]);
        assert!(in_scope("--staged") > 0 && in_scope("--staged=false") > 0, "{name}");
    }
}

#[test]
#[ignore = "full tier"]
fn a_wrapper_that_fails_kills_nothing_and_a_mutant_that_ends_the_jvm_is_killed() {
    for (name, wrapper, program) in [("gradle", "gradlew", "gradle"), ("maven", "mvnw", "mvn")] {
        let (fixture, source) = (project(name), "src/main/java/test/example/Fare.java");
        fixture.edit(
            source,
            "return age < 6;",
            "boolean ends = false;\n        if (ends) System.exit(3);\n        return age < 6 && true;",
        );
        fixture.write(
            wrapper,
            format!("#!/bin/sh\n! grep -q '&& false' {source} || exit 1\nexec {program} \"$@\"\n"),
        );
        fixture.shell(&format!("chmod +x {wrapper}"));
        let report = fixture.report(&["run", "--comprehensive", "--operators=boolean"]);
        report
            .assert(&[("Fare.isFree", "false", "true", "killed"), ("Fare.isFree", "true", "false", "error")]);
    }
}

#[test]
fn the_gate_sees_each_way_to_weaken_java_tests_and_mutates_no_test_source_set() {
    let starter =
        "<dependency><groupId>a</groupId><artifactId>b</artifactId><scope>test</scope></dependency>";
    let (helper, spec) =
        ("src/test/java/com/example/Checks.java", "src/test/groovy/com/example/FareSpec.groovy");
    for (name, path, old, new) in [
        ("maven", "pom.xml", starter, ""),
        ("gradle", "build.gradle", "test {\n", "test {\n    include 'SmokeTest.class'\n"),
        ("gradle", helper, "assert is;", ""),
        ("gradle", spec, "expect", "given"),
    ] {
        let fixture = project(name);
        match name {
            "maven" => fixture.edit("pom.xml", "</dependencies>", &format!("{starter}</dependencies>")),
            _ => fixture.append("build.gradle", "test {\n}\n"),
        }
        let checks = "class Checks { void check(boolean is) { assert is; } }";
        for set in [helper, "src/testFixtures/java/Checks.java", "src/integrationTest/java/Checks.java"] {
            fixture.write(set, checks);
        }
        fixture.write(spec, "class FareSpec { def free() { expect: Fare.isFree(2) } }");
        fixture.commit();
        assert!(fixture.report(&["list"]).mutants.iter().all(|mutant| mutant.path.starts_with("src/main")));
        fixture.edit(path, old, new);
        let scope = fixture.report(&["gate", "--dry-run"]).json["gate"]["scope"].clone();
        assert!(
            ["everything", "reach-and-base"].contains(&scope[0]["extent"].as_str().unwrap()),
            "{path}: {scope}"
        );
    }
}
