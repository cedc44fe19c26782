//! Finding a compiler's first error in the output of a command, for the formats that several tools share.

use std::path::Path;

use falsum_mutate::language_of;

/// Whether the mutated file is in one of these languages.
pub fn is_in(mutated: Option<&Path>, languages: &[&str]) -> bool {
    mutated.and_then(language_of).is_some_and(|language| languages.contains(&language.name()))
}

/// Each pattern is a text that shows that the code was refused, and a text in the line that gives the cause.
pub fn marked_error(output: &str, patterns: &[(&str, &str)]) -> Option<String> {
    let mut shown = patterns.iter().filter(|(sign, _)| output.contains(sign));
    shown.find_map(|(_, cause)| first_line(output, |line| line.contains(cause)))
}

/// A line of the form `file:line:column: error: …`. The file must be code, and a test's own failure has no column.
pub fn error_with_column(output: &str) -> Option<String> {
    first_line(output, |line| {
        line.split_once(": error: ").is_some_and(|(place, _)| {
            are_two_numbers(place.rsplit(':'))
                && place.rsplit(':').nth(2).is_some_and(|file| language_of(file.as_ref()).is_some())
        })
    })
}

/// A line with `file:line:column:` in the mutated file, for compilers that give no other sign of an error.
pub fn place_in(output: &str, mutated: &Path) -> Option<String> {
    let start = format!("{}:", mutated.file_name()?.display());
    first_line(output, |line| {
        line.split_once(&start).is_some_and(|(_, rest)| are_two_numbers(rest.split(':')))
    })
}

pub fn javac_error(output: &str) -> Option<String> {
    marked_error(output, &[(".java:", ": error: ")])
}

fn first_line(output: &str, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    output.lines().find(|line| is_wanted(line)).map(|line| line.trim().to_owned())
}

fn are_two_numbers<'a>(parts: impl Iterator<Item = &'a str>) -> bool {
    parts.take(2).filter(|part| part.parse::<u32>().is_ok()).count() == 2
}
