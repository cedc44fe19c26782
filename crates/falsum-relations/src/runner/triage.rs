//! Finds the likely cause of each relation that did not pass: the app, the relation, the harness or changed data.

use serde::{Deserialize, Serialize};

use super::records::Records;
use super::{Outcome, State, Verdict};
use crate::catalogue::Template;
use crate::compare::{Observation, Role, compare_by_template};
use crate::files::LoadedRelation;
use crate::files::relation::{Anchor, Relation};
use crate::{InconclusiveKind, RelationSuite, Result, Settings};

const KEPT_ITEMS: usize = 5;

/// What the history keeps of a violation or an inconclusive outcome.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    digest: String,
    verdict: Verdict,
    reason: String,
    evidence: Vec<String>,
    pub has_passed: bool,
    holds_swapped: bool,
    /// The kinds of difference that were found, such as `repeated`.
    kinds: Vec<String>,
    #[serde(default)]
    is_of_order: bool,
    #[serde(rename = "hindrance")]
    inconclusive_kind: Option<InconclusiveKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    App,
    Relation,
    Harness,
    /// The pages or the data have changed since the relation held.
    Drift,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub id: String,
    pub file: String,
    pub template: Template,
    pub state: State,
    pub verdict: Verdict,
    pub reason: String,
    pub cause: Cause,
    pub because: &'static str,
    pub evidence: Vec<String>,
    /// The reason that a person gave when marking it as a bug.
    pub bug: Option<String>,
    /// A model's comment. It is only shown, and decides nothing.
    pub model_comment: Option<String>,
}

/// Whether a one-sided relation would hold with its two runs the other way round.
pub fn holds_swapped(relation: &Relation, observations: &[Observation]) -> bool {
    let (Template::A1 | Template::A2, [source, follow_up]) = (relation.template, observations) else {
        return false;
    };
    let swapped = [
        Observation { role: Role::Source, ..follow_up.clone() },
        Observation { role: Role::FollowUp, ..source.clone() },
    ];
    compare_by_template(relation, &swapped).is_ok()
}

impl Failure {
    pub fn of(outcome: &Outcome, has_passed: bool, holds_swapped: bool) -> Option<Self> {
        let found = outcome.difference.lists().into_iter().filter(|(_, items)| !items.is_empty());
        let runs = outcome.runs.iter().map(|run| format!("{}: {}, at {}", run.name, run.shows, run.url));
        let items = found.clone().map(|(kind, items)| {
            format!("{kind} ({}): {}", items.len(), items[..items.len().min(KEPT_ITEMS)].join(", "))
        });
        let folder = outcome.traces.first().and_then(|trace| trace.parent());
        let folder = folder.map(|folder| format!("screenshots and traces: {}", folder.display()));
        matches!(outcome.verdict, Verdict::Violation | Verdict::Inconclusive).then(|| Self {
            digest: outcome.digest.clone(),
            verdict: outcome.verdict,
            reason: outcome.reason.clone(),
            evidence: runs.chain(items).chain(outcome.notes.iter().cloned()).chain(folder).collect(),
            has_passed: has_passed
                || matches!(outcome.state_before, State::Validated | State::Observed | State::Admitted),
            holds_swapped,
            is_of_order: outcome.difference.is_of_order,
            inconclusive_kind: outcome.inconclusive_kind,
            kinds: found.map(|(kind, _)| kind.to_owned()).collect(),
        })
    }

    fn cause(&self, relation: &Relation, state: State) -> (Cause, &'static str) {
        let is_only_observed = relation.anchored_on.keys().all(|anchor| *anchor == Anchor::Observed);
        match self.verdict {
            Verdict::Violation if relation.bug.is_some() => (Cause::App, "a person has marked it as a bug"),
            Verdict::Violation if state == State::Admitted => {
                (Cause::App, "the relation is admitted, and has not changed since it held")
            }
            Verdict::Violation if self.has_passed => {
                (Cause::App, "the relation has not changed since it held")
            }
            Verdict::Violation if self.kinds == ["repeated"] => (
                Cause::App,
                "an item is listed twice, whatever the template; check only that `key` is unique",
            ),
            Verdict::Violation if self.holds_swapped => {
                (Cause::Relation, "it has never held, and would with source and follow-up swapped")
            }
            Verdict::Violation if self.kinds == ["changed"] && !self.is_of_order => (
                Cause::Relation,
                "it has never held, and only values differ, which may belong under `excludes`",
            ),
            Verdict::Violation if is_only_observed => {
                (Cause::Relation, "it has never held, and nothing but observation says that it should")
            }
            Verdict::Violation => (Cause::App, "it has never held, against what `anchoredOn` says"),
            _ if self.inconclusive_kind == Some(InconclusiveKind::Server) => {
                (Cause::App, "the server failed")
            }
            _ if self.inconclusive_kind == Some(InconclusiveKind::Harness) => {
                (Cause::Harness, "the run was not set up to be judged")
            }
            _ if self.inconclusive_kind == Some(InconclusiveKind::Unstable) => {
                (Cause::Drift, "the same steps read something else each time")
            }
            _ if self.has_passed => (Cause::Drift, "it held before, so a page or its data has changed"),
            _ => (Cause::Relation, "it has never come as far as a comparison"),
        }
    }
}

/// Returns the relations whose last outcome was a violation or inconclusive, sorted by cause. This needs no browser.
pub fn diagnose(settings: &Settings, suite: &RelationSuite) -> Result<Vec<Diagnosis>> {
    let records = Records::open(settings, suite)?;
    let describe = |loaded: &LoadedRelation| {
        let (relation, digest) = (&loaded.relation, suite.digest(loaded));
        let failure =
            records.history(&relation.id).last_failure.filter(|failure| failure.digest == digest)?;
        let state = records.state(loaded, &digest);
        let (cause, because) = failure.cause(relation, state);
        Some(Diagnosis {
            id: relation.id.clone(),
            file: loaded.file.clone(),
            template: relation.template,
            state,
            verdict: failure.verdict,
            reason: failure.reason,
            cause,
            because,
            evidence: failure.evidence,
            bug: relation.bug.clone(),
            model_comment: None,
        })
    };
    let mut all: Vec<Diagnosis> = suite.relations.iter().filter_map(describe).collect();
    all.sort_by_key(|diagnosis| (diagnosis.cause, diagnosis.verdict));
    Ok(all)
}
