//! Decides whether a relation holds, from what its runs have read. Nothing in this module uses a browser.
//!
//! `reading` turns the texts of a page into typed values, and `observation` rejects those that cannot be compared.
//! `lists` and `refusals` hold the comparison of each template.

mod amount;
mod difference;
mod lists;
mod observation;
mod reading;
mod refusals;

pub use difference::Difference;
pub use observation::{AppRequest, Fault, FaultKind, Observation, RawObservation, Role};
pub use reading::{Item, PageKind, RawReading, Reading, Value};

use crate::catalogue::Template;
use crate::files::relation::Relation;
use crate::inconclusive::{InconclusiveKind, InconclusiveReason};

/// Why a relation has not passed.
#[derive(Clone, Debug)]
pub enum NotPassed {
    Violated(Box<Difference>),
    Inconclusive(InconclusiveReason),
    /// A precondition is unmet.
    Skipped(String),
    OutOfDomain(String),
}

impl NotPassed {
    /// The page does not look as the relation expects.
    fn unreadable(cause: String) -> Self {
        Self::Inconclusive(InconclusiveKind::Page.because(cause))
    }
}

type CheckResult<T = ()> = Result<T, NotPassed>;

/// The observations of one attempt, sorted by role.
struct Comparison<'a> {
    relation: &'a Relation,
    source: &'a Observation,
    /// This is the source again if the template has no control run.
    control: &'a Observation,
    follow_ups: Vec<&'a Observation>,
}

/// Returns a summary of the figures if the relation holds. The first observation is the source's.
pub fn compare(relation: &Relation, observations: &[Observation]) -> CheckResult<String> {
    for observation in observations {
        let expects_faults = relation.template == Template::C9 && observation.role == Role::FollowUp;
        observation.check(expects_faults)?;
    }
    observations.iter().try_for_each(Observation::has_distinct_keys)?;
    compare_by_template(relation, observations)
}

/// The template's own comparison, without the checks that all templates share.
pub fn compare_by_template(relation: &Relation, observations: &[Observation]) -> CheckResult<String> {
    let of = |role| observations.iter().filter(move |observation| observation.role == role);
    let (source, follow_ups) = (&observations[0], of(Role::FollowUp).collect());
    let comparison =
        Comparison { relation, source, control: of(Role::Control).next().unwrap_or(source), follow_ups };
    if !source.page.is_content() {
        return vacuous(format!("the source shows {}", source.page));
    }
    use Template::*;
    let may_be_empty = matches!(relation.template, B1 | B2 | B4 | C3 | C4 | C8);
    if !source.page.has_data() && !may_be_empty {
        return vacuous("the source is empty");
    }
    match relation.template {
        A1 => comparison.narrows(),
        A2 => comparison.widens(),
        A3 => comparison.commutes(),
        A4 | A8 => comparison.adds_up(),
        A5 | A6 | B3 | B5 | C1 => comparison.all_equal(),
        A7 => comparison.sorts(),
        B1 => comparison.round_trips(),
        B2 => comparison.is_idempotent(),
        B4 => comparison.grows(),
        B6 | C2 | C6 => comparison.denies_access(),
        C3 | C4 => comparison.refuses(),
        C5 => comparison.expires(),
        C7 | C10 => comparison.ignores_respelling(),
        C8 => comparison.rejects_fields(),
        C9 => comparison.survives_odd_input(),
    }
}

fn vacuous<T>(why: impl std::fmt::Display) -> CheckResult<T> {
    Err(NotPassed::Inconclusive(InconclusiveKind::Vacuous.because(format!("vacuous: {why}"))))
}

fn violated<T>(difference: Difference, summary: String) -> CheckResult<T> {
    Err(NotPassed::Violated(Box::new(difference.with_summary(summary))))
}

fn items(count: usize) -> String {
    format!("{count} item{}", if count == 1 { "" } else { "s" })
}

impl Comparison<'_> {
    /// Checks that an observation shows the same as the source, and on the same kind of page.
    fn equals(&self, observation: &Observation) -> CheckResult {
        let (expected, found) = (&self.source.page, &observation.page);
        let difference = Difference::between(expected, found);
        if difference.is_empty() && expected.kind == found.kind {
            return Ok(());
        }
        violated(
            difference,
            format!("the source shows {expected}; {} differs, and shows {found}", observation.title()),
        )
    }

    /// Whether a follow-up sent the same requests as the source, and shows the same.
    fn has_no_effect(&self, observation: &Observation) -> bool {
        observation.raw.requests == self.source.raw.requests && self.equals(observation).is_ok()
    }

    fn all_equal(&self) -> CheckResult<String> {
        self.follow_ups.iter().try_for_each(|observation| self.equals(observation))?;
        Ok(format!("{} each time", self.source.page))
    }
}
