//! Telling a failed assertion from a crash in a Rust test, where every failure is a panic.

use std::sync::LazyLock;

use falsum_core::ecosystem::{FailureKind, Frame, Trace};
use regex::Regex;

use crate::common::tools::pattern;

static PANIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"panicked at (\S+):(\d+):\d+:\r?\n(.*)"));
static ACCIDENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(called `\w+::unwrap\(\)`|index out of bounds|attempt to |no entry found|capacity overflow|",
        r"(byte|range \w+|slice|removal|insertion) index |(RefCell )?already (mutably )?borrowed)",
    ))
});
const MISSING_PANIC: &[&str] =
    &["did not panic as expected", "panic did not contain expected", "but it's marked `should_panic`"];

/// The output may show several panics, since a test can catch one and a thread can pass one on.
pub fn read(output: &str, trace: &dyn Trace) -> Option<FailureKind> {
    if MISSING_PANIC.iter().any(|words| output.contains(words)) {
        return Some(FailureKind::Assertion(None));
    }
    // The lines of a doctest are not those of its file.
    let is_doctest = output.contains("(line ");
    let failures = PANIC.captures_iter(output).map(|found| {
        let [path, line, message] = found.extract().1;
        let frame = trace.frame(path, line).filter(|_| !is_doctest);
        let says_so = message.contains("assertion") && message.contains("failed");
        let is_own_check = |Frame { code, checks, .. }: &Frame| {
            let expected = message.split(": ").next().unwrap_or(message);
            *checks
                && !ACCIDENT.is_match(message)
                && !code.contains(&format!(".expect(\"{expected}"))
                && trace.has_check(path, &code.replace(".expect(", "("))
        };
        let is_assertion = says_so || frame.as_ref().is_some_and(is_own_check);
        FailureKind::at(frame, is_assertion)
    });
    failures.reduce(|first, next| if first == FailureKind::Crash { next } else { first })
}
