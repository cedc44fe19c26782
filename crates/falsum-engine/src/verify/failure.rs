//! Telling a failed assertion from a crash, by what a test has printed.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum_core::SourceFile;
use falsum_core::ecosystem::{FailureKind, Frame, Registry, Trace};
use falsum_mutate::outline::sections;
use falsum_mutate::{Lines, language_of};
use regex::Regex;

use crate::assertions::{has_check, pattern};

/// The files that a trace can name.
pub struct Code<'a> {
    pub registry: &'a Registry,
    pub root: &'a Path,
    pub files: Vec<&'a Path>,
    pub sources: Vec<PathBuf>,
}

impl Trace for Code<'_> {
    /// A trace may name a file by a longer path, as in a mirror, or by a shorter one, as Go does.
    fn frame(&self, named: &str, line: &str) -> Option<Frame> {
        let is_foreign =
            self.registry.conventional(|own| own.installed_paths).any(|part| named.contains(part));
        let (named, line): (_, usize) = (Path::new(named.trim_start_matches("./")), line.parse().ok()?);
        let is_meant = |path: &&&Path| !is_foreign && (named.ends_with(path) || path.ends_with(named));
        let path = self
            .files
            .iter()
            .filter(is_meant)
            .max_by_key(|path| (named.ends_with(path), path.as_os_str().len()))?;
        let (language, text) = (language_of(path)?, std::fs::read_to_string(self.root.join(path)).ok()?);
        let lines = Lines::new(&text);
        let mut tests = sections(language, &text).into_iter().filter(|section| section.is_for_tests);
        let is_test = tests
            .any(|section| (lines.line(section.span.start)..=lines.line(section.span.end)).contains(&line));
        let code = text.lines().nth(line.checked_sub(1)?)?.trim().to_owned();
        Some(Frame {
            checks: has_check(&path.to_string_lossy(), &code),
            code,
            is_product: !is_test && self.sources.iter().any(|source| source == path),
        })
    }

    fn has_check(&self, path: &str, code: &str) -> bool {
        has_check(path, code)
    }
}

impl Code<'_> {
    /// `tests` is the code of the new tests.
    pub fn failure(&self, output: &str, mutated: &SourceFile, tests: &str) -> FailureKind {
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
        let output = COLOUR.replace_all(output, "");
        let mut tools = self.registry.all().filter(|tool| tool.has_language(mutated.language.name()));
        tools
            .find_map(|tool| tool.read_failure(&output, self))
            .unwrap_or_else(|| self.in_any(&output, &mutated.text, tests))
    }

    /// For JavaScript, the JVM, C and contracts, where the innermost frame comes first.
    fn in_any(&self, output: &str, product: &str, tests: &str) -> FailureKind {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([^\s"'():]+\.[a-z]{1,4}):(\d+)"#));
        static SAYS_SO: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?m)^.*(Assertion(Failed)?Error|ERR_ASSERTION|ComparisonFailure|[Aa]ssertion.* fail|\bexpect\(.*\)\.|",
                r"[Ss]napshot.*match|did not revert|!= expected|: Failure$|FAILED:$|(CHECK|REQUIRE)\w*\()",
            ))
        });
        // An error in working out an assertion's operand is raised on the same line.
        static ACCIDENT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"\b(Range|Reference|Syntax|Type)Error\b|\bjava\.\w+\.\w+(Exception|Error)\b|",
                r"(?m:Error: mutant$)|EvmError|panic: (arith|array|div)|Segmentation fault",
            ))
        });
        let output = without_echoed_code(output);
        // What the product has logged before may name its own lines.
        let message = SAYS_SO.find(&output);
        let mut places = PLACE.captures_iter(&output[message.map_or(0, |found| found.start())..]);
        let innermost = places.find_map(|found| self.frame(&found[1], &found[2]));
        let is_own_verdict = match &innermost {
            Some(frame) => frame.checks,
            None => is_reverted_by_test(&output, product, tests),
        };
        FailureKind::at(innermost, message.is_some() || (is_own_verdict && !ACCIDENT.is_match(&output)))
    }
}

/// Some runners print the numbered lines around a failure.
fn without_echoed_code(output: &str) -> Cow<'_, str> {
    static ECHO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ >]*\d+ ?\|.*$"));
    ECHO.replace_all(output, "")
}

/// A test of a contract gives no place, only the reason: the values of an assertion, or a message that the test has and the contract has not.
fn is_reverted_by_test(output: &str, product: &str, tests: &str) -> bool {
    let reasons = output.lines().filter_map(|line| Some(line.split_once("): ")?.1));
    reasons.into_iter().any(|reason| {
        let message = format!("\"{}\"", reason.split(": ").find(|part| *part != "revert").unwrap_or(reason));
        !product.contains(&message)
            && (tests.contains(&message)
                || [" != ", " == ", " < ", " > ", " <= ", " >= "].iter().any(|sign| reason.contains(sign)))
    })
}
