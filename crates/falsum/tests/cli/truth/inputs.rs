//! A rerun equals a cold run, whatever has changed outside the sources.

use super::{adult_in_python, at_boundary, comparisons, project};
use crate::support::{Fixture, Report};

/// Projects whose test checks that the age in `../age.txt` is adult. No manifest names that file.
fn reading_outside() -> [Fixture; 4] {
    let go_test = "package age\nimport (\"os\"; \"strconv\"; \"testing\")\nfunc TestAge(t *testing.T) {\n\
        text, _ := os.ReadFile(\"../age.txt\"); age, _ := strconv.Atoi(string(text)); if !adult(age) { t.Fail() } }\n";
    let rust = "pub fn adult(age: u8) -> bool { age >= 18 }\n#[test]\n\
        fn test() { assert!(adult(std::fs::read_to_string(\"../age.txt\").unwrap().parse().unwrap())); }\n";
    let node_test = "require('node:test')('age', () => require('assert')(require('./age.js')(+require('fs').readFileSync('../age.txt'))));\n";
    [
        adult_in_python("assert adult(int(open('../age.txt').read()))"),
        project(&[
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("age.js", "module.exports = (age) => age >= 18;\n"),
            ("age.test.js", node_test),
        ]),
        project(&[
            ("go.mod", "module age\n"),
            ("age.go", "package age\nfunc adult(age int) bool { return age >= 18 }\n"),
            ("age_test.go", go_test),
        ]),
        project(&[("Cargo.toml", "[package]\nname = \"age\"\nversion = \"1.0.0\"\n"), ("src/lib.rs", rust)]),
    ]
}

#[test]
fn data_beside_the_project_counts_even_with_the_same_size_and_time() {
    for fixture in reading_outside() {
        fixture.shell("printf 18 > ../age.txt; touch -t 202001010000 ../age.txt");
        assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
        assert!(!comparisons(&fixture).stderr.contains("Running"));
        fixture.shell("printf 40 > ../age.txt; touch -t 202001010000 ../age.txt");
        assert_eq!(at_boundary(&comparisons(&fixture)), "survived");
    }
}

#[test]
fn a_variable_that_a_test_reads_counts_and_another_only_repeats_the_baseline() {
    let mut fixture = adult_in_python("assert adult(int(os.environ.get('YEARS', 40)))");
    assert_eq!(at_boundary(&comparisons(&fixture)), "survived");
    fixture.env.push(("YEARS", "18".to_owned()));
    assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
    fixture.env.push(("BUILD_NUMBER", "2".to_owned()));
    let again = comparisons(&fixture);
    assert!(
        again.stderr.contains("the stored verdicts still hold") && !again.stderr.contains("Judging"),
        "{}",
        again.stderr
    );
    assert_eq!(at_boundary(&again), "killed");
}

#[test]
fn a_program_that_the_test_command_starts_counts() {
    let fixture = adult_in_python("pass");
    let judged_with = |age: u8| {
        fixture.write(
            "../check",
            format!("#!/bin/sh\npython3 -Bc 'from age import adult; assert adult({age})'\n"),
        );
        fixture.shell("chmod +x ../check");
        fixture.report(&["run", "--operators", "comparison", "--comprehensive", "--test-cmd", "../check"])
    };
    assert_eq!((at_boundary(&judged_with(18)), at_boundary(&judged_with(40))), ("killed", "survived"));
}

#[test]
fn a_run_that_fails_leaves_the_last_whole_result_to_be_read() {
    let fixture = adult_in_python("assert adult(18)");
    comparisons(&fixture);
    fixture.edit("tests.py", "adult(18)", "adult(3)");
    fixture.falsum(&["run", "--operators", "comparison"]).expect(3);
    let kept =
        fixture.falsum(&["results", "--format", "json"]).expect(0).says("The last run has not finished");
    assert_eq!(at_boundary(&Report::parse(&kept.stdout, kept.stderr)), "killed");
    assert_eq!(at_boundary(&fixture.report(&["results", "--unfinished"])), "pending");
    fixture.edit("tests.py", "adult(3)", "adult(40)");
    comparisons(&fixture);
    assert_eq!(at_boundary(&fixture.report(&["results"])), "survived");
}

#[test]
fn a_file_that_a_test_only_looks_for_or_opens_for_writing_too_counts() {
    let fixture = adult_in_python(
        "assert adult(18 if os.path.exists('../strict') else int(open('../age.db', 'r+').read()))",
    );
    let after = |line: &str| {
        fixture.shell(line);
        at_boundary(&comparisons(&fixture)).to_owned()
    };
    // In a repository, since tests may write nothing outside theirs.
    assert_eq!(after("git init -q ..; printf 18 > ../age.db"), "killed");
    assert_eq!(after("printf 40 > ../age.db"), "survived");
    assert_eq!(after("touch ../strict"), "killed");
}

#[test]
fn a_file_that_a_test_finds_and_does_not_open_counts_even_if_it_is_hidden() {
    let fixture = adult_in_python("assert adult(18 if os.path.exists('../.config/strict') else 40)");
    let after = |line: &str| {
        fixture.shell(line);
        at_boundary(&comparisons(&fixture)).to_owned()
    };
    assert_eq!(after("git init -q ..; mkdir ../.config; touch ../.config/strict"), "killed");
    assert_eq!(after("rm ../.config/strict"), "survived");
    fixture.shell("rm -r .falsum");
    assert_eq!([after("true"), after("touch ../.config/strict")], ["survived", "killed"]);
}

#[test]
fn another_program_of_the_same_name_on_the_path_counts() {
    let mut fixture = adult_in_python("assert adult(int(os.popen('years').read()))");
    for (age, verdict) in [(18, "killed"), (40, "survived")] {
        fixture.write(&format!("../{age}/years"), format!("#!/bin/sh\necho {age}\n"));
        let folder = fixture.shell(&format!("cd ../{age}; chmod +x years; pwd"));
        fixture.env.push(("PATH", format!("{}:{}", folder.trim(), std::env::var("PATH").unwrap())));
        assert_eq!(at_boundary(&comparisons(&fixture)), verdict);
    }
}

#[test]
fn a_variable_that_only_the_tool_reads_counts() {
    let mut fixture = adult_in_python("adult(18) or __import__('warnings').warn('a minor')");
    assert_eq!(at_boundary(&comparisons(&fixture)), "survived");
    fixture.env.push(("PYTHONWARNINGS", "error".to_owned()));
    assert_eq!(at_boundary(&comparisons(&fixture)), "killed");
}

#[test]
fn under_a_test_command_any_variable_counts_but_those_of_the_terminal() {
    let mut fixture = adult_in_python("pass");
    fixture.write("../check.py", "import os, age\nassert age.adult(int(os.environ.get('YEARS', 40)))\n");
    let mut run_with = |name, value: &str| {
        fixture.env.push((name, value.to_owned()));
        fixture.report(&[
            "run",
            "--operators",
            "comparison",
            "--comprehensive",
            "--test-cmd",
            "python3 -B < ../check.py",
        ])
    };
    assert_eq!(at_boundary(&run_with("TMUX_PANE", "%1")), "survived");
    assert!(!run_with("TMUX_PANE", "%2").stderr.contains("Judging"));
    assert_eq!(at_boundary(&run_with("YEARS", "18")), "killed");
}
