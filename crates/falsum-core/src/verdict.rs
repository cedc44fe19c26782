//! Verdicts, and what is known about how each was reached.

use std::str::FromStr;
use std::time::Duration;

use crate::Reason;
use crate::reuse::Dependencies;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Verdict {
    Killed,
    Timeout,
    Survived,
    Uncovered,
    Unviable,
    Ignored,
    Skipped,
    #[default]
    Pending,
    Error,
    Flaky,
}

impl Verdict {
    pub const ALL: [Self; 10] = [
        Self::Killed,
        Self::Timeout,
        Self::Survived,
        Self::Uncovered,
        Self::Unviable,
        Self::Ignored,
        Self::Skipped,
        Self::Pending,
        Self::Error,
        Self::Flaky,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Killed => "killed",
            Self::Timeout => "timeout",
            Self::Survived => "survived",
            Self::Uncovered => "uncovered",
            Self::Unviable => "unviable",
            Self::Ignored => "ignored",
            Self::Skipped => "skipped",
            Self::Pending => "pending",
            Self::Error => "error",
            Self::Flaky => "flaky",
        }
    }

    /// The status in the mutation-testing-report-schema.
    pub fn status(self) -> &'static str {
        match self {
            Self::Killed => "Killed",
            Self::Timeout => "Timeout",
            Self::Survived => "Survived",
            Self::Uncovered => "NoCoverage",
            Self::Unviable => "CompileError",
            Self::Ignored => "Ignored",
            Self::Skipped | Self::Pending => "Pending",
            Self::Error | Self::Flaky => "RuntimeError",
        }
    }

    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout)
    }

    pub fn is_undetected(self) -> bool {
        matches!(self, Self::Survived | Self::Uncovered)
    }

    /// Counted beside the score, and judged again by the next run.
    pub fn is_unsettled(self) -> bool {
        matches!(self, Self::Skipped | Self::Pending | Self::Error | Self::Flaky)
    }
}

impl FromStr for Verdict {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|verdict| verdict.name() == name)
            .ok_or_else(|| format!("`{name}` is not a verdict"))
    }
}

/// The two ways to judge a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JudgedOn {
    /// One build holds every mutant behind a switch.
    Switched,
    /// Each mutant is spliced into the source and built.
    Plain,
}

/// The path on which a mutant was judged, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Route {
    /// It was not built.
    #[default]
    None,
    Switched,
    Plain,
    /// On the plain path, because it could not be switched for this reason.
    Fallback(String),
}

impl Route {
    /// The path's name, and the reason if it was not the one asked for.
    pub fn names(&self) -> (Option<&'static str>, Option<&str>) {
        match self {
            Self::None => (None, None),
            Self::Switched => (Some("switched"), None),
            Self::Plain => (Some("plain"), None),
            Self::Fallback(reason) => (Some("plain"), Some(reason)),
        }
    }

    pub fn named(path: Option<&str>, fallback: Option<String>) -> Self {
        match path {
            None => Self::None,
            Some("switched") => Self::Switched,
            Some(_) => fallback.map_or(Self::Plain, Self::Fallback),
        }
    }
}

/// A test's number in the store.
pub type TestId = u32;

/// A verdict with all that is known about it.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: Option<Reason>,
    pub route: Route,
    pub killer: Option<TestId>,
    /// Only the switched path knows this.
    pub covered_by: Vec<TestId>,
    /// The code runs as it is loaded, so any test may see the mutant.
    pub is_static: bool,
    /// If they are known, the verdict outlives edits to anything else.
    pub dependencies: Option<Box<Dependencies>>,
    /// [`Suite::outcomes`](crate::suite::Suite::outcomes) of its baseline.
    pub outcomes: String,
    /// It was stored under another environment, and holds only if a new baseline shows the same.
    pub is_unchecked: bool,
    pub duration: Duration,
    /// What the killer or the compiler printed. Reports leave it in the store.
    pub output: String,
}

impl Judgement {
    pub fn new(verdict: Verdict, reason: Reason) -> Self {
        Self { reason: Some(reason), ..Self::from(verdict) }
    }

    pub fn pending() -> Self {
        Self::new(Verdict::Pending, Reason::Pending)
    }

    /// The verdict that the search proposes, for a mutant that waits to be settled.
    pub fn proposal(&self) -> Option<Verdict> {
        match self.reason {
            Some(Reason::SurvivedSearch) => Some(Verdict::Survived),
            Some(Reason::UnreachedInSearch) => Some(Verdict::Uncovered),
            Some(Reason::KilledInSearch) => Some(Verdict::Killed),
            _ => None,
        }
    }

    pub fn is_accepted(&self) -> bool {
        matches!(self.reason, Some(Reason::Accepted(_)))
    }

    pub fn reason_text(&self) -> Option<String> {
        self.reason.as_ref().map(Reason::to_string)
    }
}

impl From<Verdict> for Judgement {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_verdict_has_a_name_that_parses_and_a_status_in_the_report_schema() {
        let names = [
            ("killed", "Killed"),
            ("timeout", "Timeout"),
            ("survived", "Survived"),
            ("uncovered", "NoCoverage"),
            ("unviable", "CompileError"),
            ("ignored", "Ignored"),
            ("skipped", "Pending"),
            ("pending", "Pending"),
            ("error", "RuntimeError"),
            ("flaky", "RuntimeError"),
        ];
        assert_eq!(Verdict::ALL.map(|verdict| (verdict.name(), verdict.status())), names);
        assert_eq!(names.map(|(name, _)| name.parse()), Verdict::ALL.map(Ok));
        assert_eq!("dead".parse::<Verdict>(), Err("`dead` is not a verdict".to_owned()));
    }

    #[test]
    fn a_route_comes_back_from_its_names() {
        for (route, names) in [
            (Route::None, (None, None)),
            (Route::Switched, (Some("switched"), None)),
            (Route::Plain, (Some("plain"), None)),
            (Route::Fallback("why".to_owned()), (Some("plain"), Some("why"))),
        ] {
            assert_eq!(route.names(), names);
            assert_eq!(Route::named(names.0, names.1.map(str::to_owned)), route);
        }
    }

    #[test]
    fn a_pending_mutant_says_that_it_is_not_judged_yet() {
        let pending = Judgement::pending();
        assert_eq!(
            (pending.verdict, pending.reason_text().as_deref()),
            (Verdict::Pending, Some("not judged yet"))
        );
    }
}
