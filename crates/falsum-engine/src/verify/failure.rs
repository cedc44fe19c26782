//! Telling a failed assertion from a crash, by what a test has printed.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum_mutate::outline::pieces;
use falsum_mutate::{Lines, language_of};
use regex::Regex;

use crate::assertions::{has_check, pattern};
use crate::inventory::SourceFile;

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

/// `is_assertion` counts only outside the product, whose own assertions are crashes.
fn failure_at(innermost: Option<Frame>, is_assertion: bool) -> Failure {
    match innermost {
        Some(Frame { is_product: true, .. }) => Failure::Crash,
        _ if !is_assertion => Failure::Crash,
        frame => Failure::Assertion(frame.filter(|frame| frame.checks).map(|frame| frame.code)),
    }
}

impl Code<'_> {
    /// A trace may name a file by a longer path, as in a mirror, or by a shorter one, as Go does.
    fn frame(&self, named: &str, line: &str) -> Option<Frame> {
        let is_foreign = ["node_modules/", "site-packages/", "/.cargo/", "/rustc/"]
            .iter()
            .any(|part| named.contains(part));
        let (named, line): (_, usize) = (Path::new(named.trim_start_matches("./")), line.parse().ok()?);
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

    /// `place` has two groups: a path and a line.
    fn frames(&self, place: &Regex, output: &str) -> impl Iterator<Item = Frame> {
        let places = place.captures_iter(output).map(|found| found.extract().1);
        places.filter_map(|[path, line]| self.frame(path, line))
    }

    /// `tests` is the code of the new tests.
    pub fn failure(&self, output: &str, mutated: &SourceFile, tests: &str) -> Failure {
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
        let output = COLOUR.replace_all(output, "");
        let found = match Path::new(&mutated.path).extension().and_then(|end| end.to_str()) {
            Some("go") => self.in_go(&output),
            Some("rs") => self.in_rust(&output),
            Some("py") => self.in_python(&output),
            _ => None,
        };
        found.unwrap_or_else(|| self.in_any(&output, &mutated.text, tests))
    }

    /// A test that does not panic fails only by saying so.
    fn in_go(&self, output: &str) -> Option<Failure> {
        static PANIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(panic|fatal error): "));
        static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ +(\S+_test\.go):(\d+): "));
        if PANIC.is_match(output) {
            return Some(Failure::Crash);
        }
        let check = self.frames(&PLACE, output).find(|frame| frame.checks);
        output.contains("--- FAIL: ").then(|| failure_at(check, true))
    }

    /// Every failure is a panic. One that a test has caught, or a thread has passed on, comes with others.
    fn in_rust(&self, output: &str) -> Option<Failure> {
        static PANIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"panicked at (\S+):(\d+):\d+:\r?\n(.*)"));
        static ACCIDENT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"^(called `\w+::unwrap\(\)`|index out of bounds|attempt to |no entry found|capacity overflow|",
                r"(byte|range \w+|slice|removal|insertion) index |(RefCell )?already (mutably )?borrowed)",
            ))
        });
        if ["did not panic as expected", "panic did not contain expected", "but it's marked `should_panic`"]
            .iter()
            .any(|words| output.contains(words))
        {
            return Some(Failure::Assertion(None));
        }
        // The lines of an example are not those of its file.
        let is_example = output.contains("(line ");
        let failures = PANIC.captures_iter(output).map(|found| {
            let [path, line, message] = found.extract().1;
            let frame = self.frame(path, line).filter(|_| !is_example);
            let says_so = message.contains("assertion") && message.contains("failed");
            let is_own_verdict = |Frame { code, checks, .. }: &Frame| {
                let expected = message.split(": ").next().unwrap_or(message);
                *checks
                    && !ACCIDENT.is_match(message)
                    && !code.contains(&format!(".expect(\"{expected}"))
                    && has_check(path, &code.replace(".expect(", "("))
            };
            let is_assertion = says_so || frame.as_ref().is_some_and(is_own_verdict);
            failure_at(frame, is_assertion)
        });
        failures.reduce(|first, next| if first == Failure::Crash { next } else { first })
    }

    /// An assertion raises a class of its own, and the innermost frame comes last.
    fn in_python(&self, output: &str) -> Option<Failure> {
        static CAPTURED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^-+ Captured .*?(^[_=]{3}|\z)"));
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(?m)^[ |]*File "(.+)", line (\d+)|^(\S+\.py):(\d+):(?: in \S+| [\w.]+| ?)\r?$"#)
        });
        static SAYS_SO: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?m)^[E| ]*(\w+\.)*(AssertionError|Failed)(:|\r?$)|^E +assert |^Expected( nothing|:)\r?$",
            )
        });
        let output = CAPTURED.replace_all(output, "");
        let (innermost, says_so) = (self.frames(&PLACE, &output).last(), SAYS_SO.is_match(&output));
        if says_so && output.contains("\nExpected") {
            return Some(Failure::Assertion(None));
        }
        let is_raised = innermost.as_ref().is_some_and(|frame| frame.code.starts_with("raise "));
        (says_so || innermost.is_some()).then(|| failure_at(innermost, says_so || is_raised))
    }

    /// For JavaScript, the JVM, C and contracts, where the innermost frame comes first.
    fn in_any(&self, output: &str, product: &str, tests: &str) -> Failure {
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
        let innermost = self.frames(&PLACE, &output[message.map_or(0, |found| found.start())..]).next();
        let is_own_verdict = match &innermost {
            Some(frame) => frame.checks,
            None => is_reverted_by_test(&output, product, tests),
        };
        failure_at(innermost, message.is_some() || (is_own_verdict && !ACCIDENT.is_match(&output)))
    }
}

/// Jest and Vitest print the numbered lines around a failure.
fn without_echoed_code(output: &str) -> Cow<'_, str> {
    static ECHO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ >]*\d+ ?\|.*$"));
    ECHO.replace_all(output, "")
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
