//! Reading what Rust's test harness prints.

/// Ends the line of a test that failed.
pub const FAILURE_MARK: &str = " ... FAILED\n";
const SUFFIXES: &[&str] = &[" - should panic", " - compile fail", " - compile"];

pub struct Line<'a> {
    pub name: &'a str,
    /// What the harness adds to the name, such as ` - should panic`.
    pub suffix: &'a str,
    /// Empty if the test never ended.
    pub result: &'a str,
}

/// The lines of the form `test NAME ... RESULT`, as far as they stand outside the printed failures.
pub fn lines(output: &str) -> impl Iterator<Item = Line<'_>> {
    let mut in_failures = false;
    output.lines().filter_map(move |line| {
        in_failures = (in_failures || line == "failures:") && !line.starts_with("test result:");
        let (label, result) = line.strip_prefix("test ").filter(|_| !in_failures)?.split_once(" ... ")?;
        let suffix = SUFFIXES.iter().find(|suffix| label.ends_with(**suffix)).copied().unwrap_or_default();
        Some(Line { name: &label[..label.len() - suffix.len()], suffix, result })
    })
}

/// The tests that failed; or, if the process died, the one that it was running.
pub fn failed_tests(output: &str) -> Vec<String> {
    let summary = output.rsplit_once("\nfailures:\n").map_or("", |(_, names)| names);
    let mut failed: Vec<&str> = summary.lines().map_while(|line| line.strip_prefix("    ")).collect();
    if failed.is_empty() {
        failed.extend(lines(output).filter(|line| line.result == "FAILED").map(|line| line.name));
    }
    if failed.is_empty() {
        failed.extend(lines(output).last().filter(|line| line.result != "ok").map(|line| line.name));
    }
    failed.into_iter().map(str::to_owned).collect()
}

/// How many tests each harness in the output set out to run.
pub fn announced(output: &str) -> impl Iterator<Item = usize> {
    output.lines().filter_map(|line| {
        let (count, word) = line.strip_prefix("running ")?.split_once(' ')?;
        count.parse().ok().filter(|_| matches!(word, "test" | "tests"))
    })
}

/// What the harness captured from one failed test.
pub fn failure_of<'a>(output: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = output.split_once(&format!("---- {name} stdout ----\n"))?;
    ["\n---- ", "\nfailures:\n"]
        .iter()
        .map(|end| rest.split(end).next().unwrap_or(rest))
        .min_by_key(|text| text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failed_test_is_the_one_that_says_so_or_the_one_that_never_ended() {
        let failed = "running 2 tests\ntest a ... FAILED\ntest b ... ok\n\nfailures:\n\n---- a stdout ----\n\
                      test c ... FAILED\n\nfailures:\n    a\n\ntest result: FAILED.";
        assert_eq!(failed_tests(failed), ["a"]);
        assert_eq!(failure_of(failed, "a"), Some("test c ... FAILED\n"));
        assert_eq!(failed_tests("test a ... ok\ntest b - should panic ... "), ["b"]);
        assert_eq!(failed_tests("test a ... ok\n"), [""; 0]);
        assert_eq!(announced(failed).collect::<Vec<_>>(), [2]);
    }
}
