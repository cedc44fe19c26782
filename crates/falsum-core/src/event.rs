//! What a run tells its caller while it works. Only the command line prints these.

use std::path::PathBuf;

use derive_more::Display;

use crate::{JudgedOn, RelativePath, Unjudged, Verdict, quote};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A step of unknown length has begun.
    Step(String),
    /// The baseline has done this much of its work.
    Measured {
        done: usize,
        total: usize,
    },
    /// This many mutants are about to be tried.
    Judging {
        count: usize,
        path: JudgedOn,
    },
    /// This many kills are about to be tried where their killers stand in the suite.
    Ordering {
        count: usize,
    },
    /// This many mutants that the search has not detected are about to meet the whole suite.
    Settling {
        count: usize,
    },
    Judged(Verdict),
    /// The search has found a survivor here, which is pending until it is settled.
    Survives {
        file: RelativePath,
        line: usize,
    },
    Note(Note),
    Warning(Warning),
}

pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

/// Something that the user may want to know.
#[derive(Clone, Debug, Display, PartialEq, Eq)]
pub enum Note {
    #[display("In {_0}/:")]
    EnteringUnit(RelativePath),
    #[display("Part {number} of {count}:")]
    EnteringPart { number: usize, count: usize },
    #[display("The project is tested in a copy, because {cause}.")]
    TestedInCopy { cause: String },
    #[display("{kept} of {total} verdicts are stored from an earlier run; --fresh drops them.")]
    VerdictsStored { kept: usize, total: usize },
    #[display(
        "{count} {}, because no edit bears on the tests that decide {}.",
        if *count == 1 { "verdict still holds" } else { "verdicts still hold" },
        if *count == 1 { "it" } else { "them" }
    )]
    VerdictsReused { count: usize },
    #[display(
        "The environment has changed but the baseline has not, so {count} of the stored verdicts still hold."
    )]
    VerdictsChecked { count: usize },
    #[display(
        "{file}:{line}: a test fails with a switch here, so {count} of the mutants take the plain path. It says: {error}"
    )]
    SwitchAtFault { file: RelativePath, line: usize, count: usize, error: String },
    #[display(
        "The tests in {group} do not pass in a warm process, so they get a new one for each mutant. \
         There they say: {error}"
    )]
    NeedsNewProcess { group: String, error: String },
    #[display("The tests in {file} fail in one process and pass apart, so each gets its own.")]
    NeedsProcessPerTest { file: String },
    #[display(
        "`{test}` has failed beside other workers and passed without them, so it now runs alone. \
         If they share a file or a port, derive its name from FALSUM_WORKER."
    )]
    Clashes { test: String },
    #[display(
        "The project's own command does not run `{first}`{}, so neither does Falsum.",
        if *others > 0 { format!(" or {others} more") } else { String::new() }
    )]
    TestsLeftOut { first: String, others: usize },
    #[display(
        "Only the project's own command runs `{first}`{}, so the mutants that need it take longer.",
        if *others > 0 { format!(" and {others} more") } else { String::new() }
    )]
    TestsNotFound { first: String, others: usize },
    #[display(
        "The project's own command passes, but the tests do not under Falsum's runner, \
         so that command runs for each mutant. This is what differed: {problem}"
    )]
    OnlyOwnCommand { problem: String },
    #[display(
        "The project's own command is flaky, so Falsum's runner settles the survivors without the flaky tests."
    )]
    OwnCommandFlaky,
    /// A sentence from a runner, or from a command that this crate does not know.
    Other(String),
}

/// Something that the user may want to fix.
#[derive(Clone, Debug, Display, PartialEq, Eq)]
pub enum Warning {
    Unjudged(Unjudged),
    #[display("{} changed while tests were using it, so the run starts again.", _0.display())]
    Edited(PathBuf),
    #[display("the [[target]] for `{glob}` applies to no source file")]
    UnusedTarget {
        glob: String,
    },
    #[display(
        "--skip-test {} matches no test{}; give a test's whole name, or a glob",
        quote(pattern),
        if folder.is_empty() { String::new() } else { format!(" in {folder}/") }
    )]
    UnusedSkipPattern {
        pattern: String,
        folder: RelativePath,
    },
    #[display("only a part can be judged: {missing}")]
    PartlyJudged {
        missing: String,
    },
    #[display("the project in ./{_0} has no tests")]
    NoTests(RelativePath),
    #[display(
        "`{test}` is flaky: it both passes and fails with no mutant. It is set aside and kills nothing."
    )]
    FlakyTest {
        test: String,
    },
    #[display(
        "`{test}` is flaky: it both passes and fails with no mutant. \
         Leave it out of the test command, which as a whole is set aside and kills nothing."
    )]
    FlakyCommand {
        test: String,
    },
    #[display(
        "`{test}` fails on switched code, so every mutant that the other tests miss needs a build of its own."
    )]
    FailsWhenSwitched {
        test: String,
    },
    #[display("the tests pass, but may not run as usual. {advice}")]
    Confined {
        advice: String,
    },
    /// A sentence from a runner, or from a command that this crate does not know.
    Other(String),
}

impl Event {
    pub fn building(switching: bool) -> Self {
        Self::Step(if switching { "Building all mutants at once" } else { "Building" }.to_owned())
    }

    pub fn note(text: impl Into<String>) -> Self {
        Self::Note(Note::Other(text.into()))
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self::Warning(Warning::Other(text.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_says_whether_it_holds_all_mutants() {
        assert_eq!(Event::building(true), Event::Step("Building all mutants at once".to_owned()));
        assert_eq!(Event::building(false), Event::Step("Building".to_owned()));
    }

    #[test]
    fn an_unused_pattern_is_quoted_and_its_unit_is_named_unless_that_is_the_root() {
        let text = |folder: &str| {
            Warning::UnusedSkipPattern { pattern: "a b".to_owned(), folder: folder.into() }.to_string()
        };
        assert!(text("").starts_with("--skip-test 'a b' matches no test;"));
        assert!(text("web").starts_with("--skip-test 'a b' matches no test in web/;"));
    }
}
