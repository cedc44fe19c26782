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

/// The line of a failure's output that is likeliest to say what went wrong.
pub fn error_line(output: &str) -> String {
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let named = lines
        .clone()
        .rfind(|line| ["Error: ", "error: ", "Exception: "].iter().any(|word| line.contains(word)));
    named.or_else(|| lines.next_back()).unwrap_or_default().chars().take(300).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_that_names_an_error_is_preferred() {
        assert_eq!(
            error_line("Traceback\n  TypeError: no\nValueError: later\n1 failed\n"),
            "ValueError: later"
        );
        assert_eq!(error_line("first\n last \n\n"), "last");
        assert_eq!(error_line(&"é".repeat(400)).chars().count(), 300);
    }

    #[test]
    fn a_word_is_quoted_only_if_the_shell_would_change_it() {
        for (word, quoted) in [
            ("a/b.py::c_1-x=y", "a/b.py::c_1-x=y"),
            ("", "''"),
            ("a b", "'a b'"),
            ("$x", "'$x'"),
            ("it's", r"'it'\''s'"),
        ] {
            assert_eq!(quote(word), quoted);
        }
    }

    #[test]
    fn a_pattern_names_a_test_by_its_whole_name_or_as_a_glob() {
        for pattern in ["case[1]", "case*", "case???", "[a-c]ase[[]1[]]"] {
            assert!(names_test(pattern, "case[1]"), "{pattern}");
        }
        for pattern in ["case", "ase*", "case[", "case[2]", "z"] {
            assert!(!names_test(pattern, "case[1]"), "{pattern}");
        }
        assert!(names_test("{a,b}", "b"));
        // With no wildcard it is no glob, so a backslash escapes nothing.
        assert!(!names_test(r"a\b", "ab"));
    }

    #[test]
    fn an_excerpt_is_the_last_sixty_lines() {
        let lines: Vec<String> = (0..100).map(|line| line.to_string()).collect();
        assert_eq!(excerpt(&lines.join("\n")), lines[40..].join("\n"));
    }
}
