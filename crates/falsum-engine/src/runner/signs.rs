//! What the output of a command shows, whichever tools it runs: code that does not compile, and a run of no test.

use std::path::PathBuf;

use falsum_mutate::language_of;

use super::cargo::complaint_in;
use super::cargo::libtest;

/// For each language: what a tool says when the compiler has refused the code, and what the line with the cause holds.
const REFUSALS: &[(&[&str], &str, &str)] = &[
    (&["solidity"], "Compiler run failed", "Error ("),
    (&["solidity"], "Compiler run failed", "Error"),
    (&["solidity"], "HH600", "Error"),
    (&["solidity"], "HHE910", "Error"),
    (&["java"], "COMPILATION ERROR", ".java:"),
    (&["java"], ".java:", ": error: "),
    (&["go"], "[build failed]", ".go:"),
    (&["typescript"], "error TS", "error TS"),
    (&["typescript"], "Test suite failed to run", " TS2"),
    (&["tact"], "Could not compile tact", "Error"),
    (&["c", "cpp"], "ld returned", "error"),
    (&["c", "cpp"], "linker command failed", "error"),
];

/// The first complaint of a language's compiler about the code.
pub fn refusal(output: &str, language: &str) -> Option<String> {
    // As in `file:line:column: error: …`. A test's own failure has no column.
    let is_placed = |line: &&str| {
        let place = line.split_once(": error: ").map(|(place, _)| place.rsplit(':').take(2));
        place.is_some_and(|numbers| numbers.filter(|number| number.parse::<u32>().is_ok()).count() == 2)
    };
    let mut own = REFUSALS
        .iter()
        .filter(|(languages, words, _)| languages.contains(&language) && output.contains(words));
    let placed = output.lines().find(is_placed).filter(|_| ["c", "cpp", "func", "tolk"].contains(&language));
    placed
        .or_else(|| own.find_map(|(.., cause)| output.lines().find(|line| line.contains(cause))))
        .map(|line| line.trim().to_owned())
}

/// As [`refusal`], for a command that was run with these files mutated.
pub fn complaint(output: &str, mutated: &[PathBuf]) -> Option<String> {
    complaint_in(output).or_else(|| {
        let file = mutated.first()?;
        let (language, start) = (language_of(file)?.name(), format!("{}:", file.file_name()?.display()));
        // These compilers give `file:line:column:` and no more of a sign.
        let is_placed = |line: &&str| {
            let numbers = line.split_once(&start).map(|(_, rest)| rest.split(':').take(2));
            ["go", "tact"].contains(&language)
                && numbers
                    .is_some_and(|numbers| numbers.filter_map(|text| text.parse::<u32>().ok()).count() == 2)
        };
        refusal(output, language).or_else(|| Some(output.lines().find(is_placed)?.trim().to_owned()))
    })
}

/// For a command that has failed: the step of Maven that did, unless it was the tests.
pub fn failure_beside_tests(output: &str) -> Option<&str> {
    let line = output.lines().find(|line| line.contains("Failed to execute goal"))?;
    Some(line).filter(|line| !["surefire", "failsafe"].iter().any(|tests| line.contains(tests)))
}

/// For a command that has passed.
pub fn ran_no_test(output: &str) -> bool {
    let announced: Vec<usize> = libtest::announced(output).collect();
    let is_of_cargo = !announced.is_empty() || output.contains("  Executable ");
    let mut passing = output
        .lines()
        .filter_map(|line| line.trim().split_once(" passing")?.0.parse::<u32>().ok())
        .peekable();
    (is_of_cargo && announced.iter().all(|count| *count == 0))
        || (passing.peek().is_some() && passing.all(|count| count == 0))
        || (output.contains("BUILD SUCCESS")
            && output.contains("surefire")
            && !output.contains("Tests run: "))
        || ["No tests found in project!", "No tests match the provided pattern"]
            .iter()
            .any(|words| output.contains(words))
}
