//! Verdicts are those of the splice under the project's own command, on a first run and on every later one.

mod generated;
mod inputs;
mod own_command;
mod steps;
mod tools;
mod traps;
mod unjudged;
mod whole_commands;

use crate::support::{Fixture, Report};

fn project(files: &[(&str, &str)]) -> Fixture {
    let fixture = Fixture::empty("project");
    files.iter().for_each(|(path, text)| fixture.write(path, text));
    fixture.with_runners()
}

/// A project under unittest, which starts fastest. `adult` has one comparison, and `test` is the body of its test.
fn adult_in_python(test: &str) -> Fixture {
    let tests = format!(
        "import os, unittest\nfrom age import adult\n\nclass Age(unittest.TestCase):\n    def test(self):\n        {test}\n"
    );
    project(&[("setup.cfg", ""), ("age.py", "def adult(age):\n    return age >= 18\n"), ("tests.py", &tests)])
}

fn comparisons(fixture: &Fixture) -> Report {
    fixture.report(&["run", "--operators", "comparison"])
}

/// The verdict of the mutant that turns `>=` into `>`.
fn at_boundary(report: &Report) -> &str {
    &report.mutants.iter().find(|mutant| mutant.new.split(' ').any(|word| word == ">")).unwrap().verdict
}
