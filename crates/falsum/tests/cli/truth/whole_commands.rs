//! The tools whose tests Falsum does not run one by one. Order and teardown are theirs, but inputs and output still count.

use crate::ecosystems::project;

const C_TEST: &str = r#"#include <stdio.h>
#include <stdlib.h>
int is_free(int age);
int main(void) {
    int age;
    if (getenv("YEARS")) age = atoi(getenv("YEARS")); else fscanf(fopen("DATA", "r"), "%d", &age);
    if (is_free(age)) puts("src/fare.c:4:5: error: expected a fare");
    return is_free(age);
}
"#;
const JAVA_TEST: &str = r#"package test.example;
public class FareTest {
    @org.junit.Test
    public void pays() throws Exception {
        String age = System.getenv().getOrDefault("YEARS", java.nio.file.Files.readString(java.nio.file.Path.of("DATA")));
        org.junit.Assert.assertFalse("Fare.java:5: error: expected a fare", Fare.isFree(Integer.parseInt(age)));
    }
}
"#;
const FORGE_TEST: &str = r#"pragma solidity ^0.8.0;
import {Fare} from "../src/Fare.sol";
interface Vm {
    function envOr(string calldata, uint256) external returns (uint256);
    function parseUint(string calldata) external returns (uint256);
    function readFile(string calldata) external returns (string memory);
}
contract FareTest {
    function test_pays() external {
        Vm vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
        require(!new Fare().isFree(vm.envOr("YEARS", vm.parseUint(vm.readFile("DATA")))), "Compiler run failed");
    }
}
"#;

/// The test reads the paying age from a variable or from a file outside, and fails with words of a compiler.
fn follows_its_inputs(tool: &str, path: &str, test: impl FnOnce(String) -> String) {
    let mut fixture = project(tool);
    let data = fixture.root.parent().unwrap().join("age.txt");
    fixture.write(path, test(fixture.read(path)).replace("DATA", data.to_str().unwrap()));
    if tool == "foundry" {
        fixture.append("foundry.toml", "fs_permissions = [{ access = 'read', path = '..' }]\n");
    }
    for (age, variable, verdict) in
        [("30", None, "survived"), ("06", None, "killed"), ("06", Some("30"), "survived")]
    {
        fixture.write("../age.txt", age);
        fixture.env.extend(variable.map(|value| ("YEARS", value.to_owned())));
        let report = fixture.report(&["run", "--comprehensive", "--operators", "comparison"]);
        let boundary = report.mutants.iter().find(|mutant| mutant.new == "age <= 6").unwrap();
        assert_eq!(boundary.verdict, verdict, "{age} {variable:?} {boundary:?}");
    }
}

#[test]
fn cmake() {
    follows_its_inputs("cmake", "tests/fare_test.c", |_| C_TEST.to_owned());
}

#[test]
#[ignore = "full tier"]
fn maven() {
    follows_its_inputs("maven", "src/test/java/test/example/FareTest.java", |_| JAVA_TEST.to_owned());
}

#[test]
#[ignore = "full tier"]
fn gradle() {
    follows_its_inputs("gradle", "src/test/java/test/example/FareTest.java", |_| JAVA_TEST.to_owned());
}

#[test]
#[ignore = "full tier"]
fn foundry() {
    follows_its_inputs("foundry", "test/Fare.t.sol", |_| FORGE_TEST.to_owned());
}

#[test]
#[ignore = "full tier"]
fn hardhat() {
    let paying = "const paying = Number(process.env.YEARS ?? require('node:fs').readFileSync('DATA'));";
    follows_its_inputs("hardhat", "test/fare.js", |test| {
        test.replace("const { paying } = require('ages');", paying)
            .replace("[1, 0]", "[1, 0], 'Error HH600: Compilation failed'")
    });
}
