//! Why a mutant got its verdict, and why it took the plain path. The sentences here are only for people to read.

use derive_more::Display;
use serde::{Deserialize, Serialize};

/// The store keeps the kind and the detail, so the names of the variants are part of its format.
#[derive(Clone, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "kebab-case")]
pub enum Reason {
    #[display("not judged yet")]
    Pending,
    #[display("the tests that reach it pass, and the whole suite has yet to settle that")]
    SurvivedSearch,
    #[display("no test reaches it, and the whole suite has yet to settle that")]
    UnreachedInSearch,
    #[display("a test fails with it, and has yet to be tried at its place in the suite")]
    KilledInSearch,
    /// A comment or an attribute in the source asks for that. The detail says which.
    Suppressed(String),
    /// `falsum-decisions.toml` accepts the mutant.
    #[display("accepted: {_0}")]
    Accepted(String),
    #[display("equivalent: {_0}")]
    Equivalent(String),
    #[display("not in this build")]
    NotBuilt,
    #[display("the tests do not load this file")]
    NotLoaded,
    #[display("its project has no tests")]
    NoTests,
    #[display("skipped: a more severe mutant survived on this line")]
    BelowSurvivor,
    #[display("only flaky tests run this code")]
    OnlyFlakyTests,
    #[display("with this mutant, `{_0}` both passes and fails")]
    Inconsistent(String),
    /// Names the test inside a whole test command, which is otherwise one test to Falsum.
    #[display("`{_0}` failed")]
    TestFailed(String),
    Overran(Overrun),
    /// Quotes the compiler.
    CompileError(String),
    /// Says why a run tells nothing about the mutant. It may quote a tool.
    RunError(String),
    /// A sentence that was read from a report, or from a store of format 5.
    Text(String),
}

/// The limit that stopped a run of tests.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Overrun {
    #[display("it ran a thousand times the usual number of steps")]
    Steps,
    /// This only sends a mutant on to the clock.
    #[display("it used a thousand times the usual processor time")]
    Work,
    #[display("every thread waits for another")]
    Deadlock,
    #[display("it ran out of time")]
    Clock,
    #[display("it used more memory than the limit, and was stopped")]
    Memory,
    #[display("it printed more than the limit, and was stopped")]
    Output,
}

/// Why a mutant needs a build of its own, though the switched path was asked for.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlainReason {
    #[display("no switch fits there")]
    NoSwitchFits,
    #[display("its file does not build with switches in it")]
    SwitchesDoNotBuild,
    #[display("it runs during the build, or in a process that no switch reaches")]
    Untracked,
    #[display("a test fails on switched code")]
    TestFailsWhenSwitched,
    #[display("its switch breaks a test")]
    SwitchBreaksTest,
    #[display("the tests see it only when the whole suite runs")]
    SeenBySuite,
    #[display("only the project's own command runs its code")]
    ReachedByOwnCommand,
    #[display("it makes the tests slow, and only code without switches can be timed")]
    Slow,
    #[display("the runner has reported no coverage")]
    NoReachReported,
    #[display("a test proved unreliable after the switched build was gone")]
    Withdrawn,
    /// A limit of one runner or language, in its own words.
    Unsupported(&'static str),
}

impl PlainReason {
    /// What to say of a mutant on the plain path that has none of these reasons.
    pub const ONLY_PATH: &str = "the settings or the build tool allow no other (see `falsum doctor`)";
}
