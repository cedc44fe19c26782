//! Defines the [`Outcome`] of running one relation. Every report is made from it, and its fields are those of the JSON.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::catalogue::{Cost, Template};
use crate::compare::{Difference, NotPassed, Observation, Role};
use crate::harness::Secrets;
use crate::inconclusive::InconclusiveKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Violation,
    Inconclusive,
    Skip,
    OutOfDomain,
}

/// How far a relation is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Proposed,
    Validated,
    /// The relation is validated, but cannot be admitted, because Falsum has no code to mutate.
    Observed,
    Admitted,
    Suspect,
}

/// How many of the last attempts gave the most common verdict.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Stability {
    pub same: usize,
    pub attempts: usize,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub id: String,
    pub file: String,
    pub template: Template,
    pub operator: &'static str,
    pub cost_class: Cost,
    pub owner: Option<String>,
    pub digest: String,
    pub state: State,
    pub state_before: State,
    /// A person has marked its violation as a bug.
    pub is_known_bug: bool,
    pub verdict: Verdict,
    pub reason: String,
    #[serde(skip)]
    pub inconclusive_kind: Option<InconclusiveKind>,
    #[serde(flatten)]
    pub difference: Difference,
    pub notes: Vec<String>,
    pub runs: Vec<RunSummary>,
    pub traces: Vec<PathBuf>,
    pub page_loads: u32,
    pub seconds: f64,
    pub stability: Stability,
}

/// A short form of one observation, for reports.
#[derive(Clone, Debug, Serialize)]
pub struct RunSummary {
    pub name: String,
    pub role: Role,
    pub url: String,
    pub shows: String,
    pub rows: Option<usize>,
    pub pages: u32,
    pub screenshot: Option<PathBuf>,
}

impl Verdict {
    pub const ALL: [Self; 5] =
        [Self::Pass, Self::Violation, Self::Inconclusive, Self::Skip, Self::OutOfDomain];

    pub(super) fn of(result: &Result<String, NotPassed>) -> (Self, &String) {
        match result {
            Ok(figures) => (Self::Pass, figures),
            Err(NotPassed::Violated(difference)) => (Self::Violation, &difference.summary),
            Err(NotPassed::Inconclusive(reason)) => (Self::Inconclusive, &reason.cause),
            Err(NotPassed::Skipped(cause)) => (Self::Skip, cause),
            Err(NotPassed::OutOfDomain(cause)) => (Self::OutOfDomain, cause),
        }
    }
}

impl State {
    pub const ALL: [Self; 5] =
        [Self::Admitted, Self::Validated, Self::Suspect, Self::Proposed, Self::Observed];
}

impl Outcome {
    /// Whether its violation fails a run even without `--fail-on`.
    pub fn is_enforced(&self) -> bool {
        self.state == State::Admitted || self.is_known_bug
    }

    pub(super) fn scrub(&mut self, secrets: &Secrets) {
        let (scrubber, Difference { summary, missing, extra, repeated, changed, .. }) =
            (secrets.scrubber(), &mut self.difference);
        let lists = [missing, extra, repeated, changed, &mut self.notes].into_iter().flatten();
        let runs = self.runs.iter_mut().flat_map(|run| [&mut run.name, &mut run.url, &mut run.shows]);
        lists.chain(runs).chain([summary, &mut self.reason]).for_each(|text| scrubber.text(text));
    }
}

impl From<&Observation> for RunSummary {
    fn from(Observation { role, page, state, raw }: &Observation) -> Self {
        let main = state.as_ref().filter(|_| raw.page.is_none()).unwrap_or(page);
        let shows = raw
            .page
            .iter()
            .map(|_| page.to_string())
            .chain(state.iter().map(|state| format!("state: {state}")));
        Self {
            name: raw.name.clone(),
            role: *role,
            url: main.url.clone(),
            shows: shows.collect::<Vec<_>>().join("; "),
            rows: main.items.as_ref().map(Vec::len).or(main.count),
            pages: main.pages,
            screenshot: raw.screenshot.clone(),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&serde_json::json!(self).as_str().unwrap_or_default().replace('-', " "))
    }
}

impl fmt::Display for State {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

impl FromStr for State {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|state| state.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            format!("`{text}` is not a state; use proposed, validated, observed, suspect or admitted")
        })
    }
}
