//! Telling a failed assertion from a crash, by what a test has printed.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum_mutate::outline::pieces;
use falsum_mutate::{Lines, language_of};
use regex::Regex;

use crate::assertions::{has_check, pattern};

/// `path:line` in most traces, and `"path", line N` in Python's.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([^\s"'():]+\.[a-z]{1,4})(?::|", line )(\d+)"#));
/// What assertions print in each runner.
static FAILED_ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)Assertion(Failed)?Error|ERR_ASSERTION|ComparisonFailure|[Aa]ssertion.* fail|^E +assert |\bexpect\(.*\)\.|",
        r"[Ss]napshot.*(mismatch|match)|DID NOT (RAISE|WARN)|^(E +)?Failed: |^Failed example:\n(.*\n)+?Expected|^Expected( nothing|:)\n|",
        r"did not panic as expected|panic did not contain expected|",
        r"^got:\n(.*\n)*want|did not revert|!= expected|: Failure$|FAILED:$|(CHECK|REQUIRE)\w*\(",
    ))
});
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?m)^panic: |^fatal error: |overflowed its stack|(Error|Exception): mutant$|EvmError|panic: (arith|array|div)|Segmentation fault"#,
    )
});

/// The files that a trace can name.
pub struct Code<'a> {
    pub root: &'a Path,
    pub files: Vec<&'a Path>,
    pub sources: Vec<PathBuf>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// With its line of code, if the output shows where that is.
    Assertion(Option<String>),
    Crash,
}

/// A line that a trace names.
struct Frame {
    code: String,
    is_product: bool,
    checks: bool,
}

impl Code<'_> {
    /// A trace may name a file by a longer path, as in a mirror, or by a shorter one, as Go does.
    fn frame(&self, named: &str, line: usize) -> Option<Frame> {
        let is_foreign = ["node_modules/", "site-packages/", "/.cargo/", "/rustc/"]
            .iter()
            .any(|part| named.contains(part));
        let named = Path::new(named.trim_start_matches("./"));
        let is_meant = |path: &&&Path| !is_foreign && (named.ends_with(path) || path.ends_with(named));
        let path = self
            .files
            .iter()
            .filter(is_meant)
            .max_by_key(|path| (named.ends_with(path), path.as_os_str().len()))?;
        let (language, text) = (language_of(path)?, std::fs::read_to_string(self.root.join(path)).ok()?);
        let lines = Lines::new(&text);
        let mut tests = pieces(language, &text).into_iter().filter(|piece| piece.is_for_tests);
        let is_test =
            tests.any(|piece| (lines.line(piece.span.start)..=lines.line(piece.span.end)).contains(&line));
        let code = text.lines().nth(line.checked_sub(1)?)?.trim().to_owned();
        Some(Frame {
            checks: has_check(&path.to_string_lossy(), &code),
            code,
            is_product: !is_test && self.sources.iter().any(|source| source == path),
        })
    }

    /// `product` is the mutated file, and `tests` the code of the new tests.
    pub fn failure(&self, output: &str, product: &str, tests: &str) -> Failure {
        let output = console_free(output);
        let places = PLACE
            .captures_iter(&output)
            .filter_map(|found| Some((found.get(1)?.as_str(), found[2].parse().ok()?)));
        let places: Vec<(&str, usize)> = places.collect();
        // Python gives the innermost frame last. The lines of a Rust example are not those of its file.
        let is_reversed = places.iter().any(|(path, _)| path.ends_with(".py"));
        let is_example = output.contains("(line ") || output.contains("Expected:\n");
        let mut frames = (0..places.len())
            .map(|index| places[if is_reversed { places.len() - 1 - index } else { index }])
            .filter_map(|(path, line)| self.frame(path, line))
            .filter(|frame| !(is_example && frame.is_product));
        let (innermost, says_so) = (frames.next(), FAILED_ASSERTION.is_match(&output));
        let is_assertion = match &innermost {
            _ if CRASH.is_match(&output) && !says_so => false,
            Some(Frame { is_product: true, .. }) => false,
            // Go's tests fail only when they say so. A plain `expect` in Rust only unwraps.
            Some(_) if output.contains("--- FAIL: ") => true,
            Some(Frame { code, checks, .. }) => says_so || (*checks && is_own_verdict(&output, code)),
            None => says_so || is_reverted_by_test(&output, product, tests),
        };
        let line = innermost.filter(|frame| frame.checks).map(|frame| frame.code);
        if is_assertion { Failure::Assertion(line) } else { Failure::Crash }
    }
}

/// An error in working out an assertion's operand is raised on the same line, and is no verdict of that assertion.
fn is_own_verdict(output: &str, code: &str) -> bool {
    static ACCIDENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"called `(Option|Result)::unwrap\(\)`|index out of bounds|attempt to |\b(Attribute|Index|Key|Name|Range|Reference|Type|Value)Error\b",
        )
    });
    let only_unwraps = code.contains(".expect(") && !code.contains("assert");
    !ACCIDENT.is_match(output) && !only_unwraps
}

/// forge gives no place, only the reason: the values of an assertion, or a message that the test has and the contract has not.
fn is_reverted_by_test(output: &str, product: &str, tests: &str) -> bool {
    let reasons = output.lines().filter_map(|line| Some(line.split_once("): ")?.1));
    reasons.into_iter().any(|reason| {
        let message = format!("\"{}\"", reason.split(": ").find(|part| *part != "revert").unwrap_or(reason));
        !product.contains(&message)
            && (tests.contains(&message)
                || [" != ", " == ", " < ", " > ", " <= ", " >= "].iter().any(|sign| reason.contains(sign)))
    })
}

fn console_free(output: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
    COLOUR.replace_all(output, "").into_owned()
}
