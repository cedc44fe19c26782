//! How each ecosystem spells the project of the conformance suite.

use super::Sample;

const JAVA: &str = "src/main/java/test/example/Fare.java";
const JAVA_TEST: &str = "src/test/java/test/example/FareTest.java";

pub(super) fn named(name: &str) -> Sample {
    match name {
        "blueprint" => Sample {
            packages: Some("contracts"),
            product: "contracts/fare.tolk",
            test: "tests/fare.spec.ts",
            outside: Some("../ages/index.js"),
            checks_types: true,
            turns_tests_off: (
                "jest.config.js",
                "{ preset",
                "{ testMatch: ['none'], passWithNoTests: true, preset",
            ),
            harmless: ("package.json", "Fares", "Prices"),
        },
        "cargo" => Sample {
            packages: None,
            product: "src/lib.rs",
            test: "tests/fare.rs",
            outside: Some("../ages/src/lib.rs"),
            checks_types: true,
            turns_tests_off: ("Cargo.toml", "\n[lib]", "autotests = false\n[lib]"),
            harmless: ("Cargo.toml", "Fares", "Prices"),
        },
        "cmake" => Sample {
            packages: None,
            product: "src/fare.c",
            test: "tests/fare_test.c",
            outside: Some("../ages/ages.cmake"),
            checks_types: true,
            turns_tests_off: ("CMakeLists.txt", "COMMAND fare_test", "COMMAND true"),
            harmless: ("CMakeLists.txt", "project(fare C)", "project(fare VERSION 2 LANGUAGES C)"),
        },
        "command" => Sample {
            packages: None,
            product: "src/fare.c",
            test: "tests/fare_test.c",
            outside: None,
            checks_types: true,
            turns_tests_off: ("check.sh", " && ./fare_test", ""),
            harmless: ("README.md", "Fares", "Prices"),
        },
        "foundry" => Sample {
            packages: Some("foundry"),
            product: "src/Fare.sol",
            test: "test/Fare.t.sol",
            outside: Some("../ages/Ages.sol"),
            checks_types: true,
            turns_tests_off: ("foundry.toml", "offline", "no_match_test = \"Toddler\"\noffline"),
            harmless: ("foundry.toml", "Fares", "Prices"),
        },
        "go" => Sample {
            packages: None,
            product: "fare.go",
            test: "fare_test.go",
            outside: Some("../ages/ages.go"),
            checks_types: true,
            // Go has no file of settings for its tests.
            turns_tests_off: ("fare_test.go", "package fare", "//go:build never\n\npackage fare"),
            harmless: ("go.mod", "Fares", "Prices"),
        },
        "gradle" => Sample {
            packages: None,
            product: JAVA,
            test: JAVA_TEST,
            outside: Some("../ages/ages.gradle"),
            checks_types: true,
            turns_tests_off: ("build.gradle", "repositories", "test.enabled = false\nrepositories"),
            harmless: ("build.gradle", "version = '1'", "version = '2'"),
        },
        "hardhat" => Sample {
            packages: Some("contracts"),
            product: "contracts/Fare.sol",
            test: "test/fare.js",
            outside: Some("../ages/index.js"),
            checks_types: true,
            turns_tests_off: ("hardhat.config.js", "{ solidity:", "{ mocha: { grep: 'nothing' }, solidity:"),
            harmless: ("package.json", "Fares", "Prices"),
        },
        "maven" => Sample {
            packages: None,
            product: JAVA,
            test: JAVA_TEST,
            outside: Some("../ages/pom.xml"),
            checks_types: true,
            turns_tests_off: ("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
            harmless: ("pom.xml", "<properties>", "<description>Prices</description><properties>"),
        },
        "node" => Sample {
            packages: None,
            product: "src/fare.js",
            test: "test/fare.test.js",
            outside: Some("../ages/index.js"),
            checks_types: false,
            turns_tests_off: ("package.json", "node --test", "node --test --test-name-pattern=nothing"),
            harmless: ("package.json", "Fares", "Prices"),
        },
        "python" => Sample {
            packages: None,
            product: "src/fare.py",
            test: "tests/test_fare.py",
            outside: Some("../ages/ages.py"),
            checks_types: false,
            turns_tests_off: ("pyproject.toml", "pythonpath", "addopts = \"--collect-only\"\npythonpath"),
            harmless: ("pyproject.toml", "Fares", "Prices"),
        },
        _ => panic!("{name} needs a sample here, and a project in fixtures/ecosystems"),
    }
}
