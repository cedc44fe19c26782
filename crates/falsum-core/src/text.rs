//! Small helpers for the text of commands, test names and output.

use globset::Glob;

/// Makes any text one word for `sh`.
pub fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-:./=".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Whether a pattern of `--skip-test` is this test's whole name, or a glob that matches it.
pub fn names_test(pattern: &str, name: &str) -> bool {
    pattern == name
        || (pattern.contains(['*', '?', '[', '{'])
            && Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name)))
}

/// The end of a tool's output, for an error message.
pub fn excerpt(output: &str) -> String {
    falsum_sandbox::last_lines(output, 60)
}
