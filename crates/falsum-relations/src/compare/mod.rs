//! Ruling on what the runs of a relation have read. There is no browser in here.

mod amount;
mod finding;
mod lists;
mod reading;
mod refusals;
mod sight;

pub use finding::Finding;
pub use reading::{Item, PageKind, Reading, Shown, Value};
pub use sight::{Fault, FaultKind, Glance, Request, Role, Sight};

use crate::catalogue::Template;
use crate::files::relation::Relation;
use crate::hindrance::{Hindrance, HindranceKind};

/// Why a relation has not passed.
#[derive(Clone, Debug)]
pub enum Objection {
    Violated(Box<Finding>),
    Inconclusive(Hindrance),
    /// A precondition is unmet.
    Skipped(String),
    OutOfDomain(String),
}

impl Objection {
    /// A page is not as the relation has it.
    fn unread(cause: String) -> Self {
        Self::Inconclusive(HindranceKind::Page.because(cause))
    }
}

type Ruling<T = ()> = Result<T, Objection>;

/// The sights of one attempt, by role.
struct Case<'a> {
    relation: &'a Relation,
    source: &'a Sight,
    /// The source itself, where the template has no such run.
    control: &'a Sight,
    follow_ups: Vec<&'a Sight>,
}

/// Gives the figures by which the relation holds. The first sight is the source's.
pub fn compare(relation: &Relation, sights: &[Sight]) -> Ruling<String> {
    for sight in sights {
        let is_watched = relation.template == Template::C9 && sight.role == Role::FollowUp;
        sight.check(is_watched)?;
    }
    sights.iter().try_for_each(Sight::has_distinct_keys)?;
    by_template(relation, sights)
}

/// The template's own comparison, without the checks that all templates share.
pub fn by_template(relation: &Relation, sights: &[Sight]) -> Ruling<String> {
    let of = |role| sights.iter().filter(move |sight| sight.role == role);
    let (source, follow_ups) = (&sights[0], of(Role::FollowUp).collect());
    let case = Case { relation, source, control: of(Role::Control).next().unwrap_or(source), follow_ups };
    if !source.page.is_content() {
        return vacuous(format!("the source shows {}", source.page));
    }
    use Template::*;
    let may_be_empty = matches!(relation.template, B1 | B2 | B4 | C3 | C4 | C8);
    if !source.page.has_data() && !may_be_empty {
        return vacuous("the source is empty");
    }
    match relation.template {
        A1 => case.narrows(),
        A2 => case.widens(),
        A3 => case.commutes(),
        A4 | A8 => case.adds_up(),
        A5 | A6 | B3 | B5 | C1 => case.stays(),
        A7 => case.sorts(),
        B1 => case.returns(),
        B2 => case.is_idempotent(),
        B4 => case.grows(),
        B6 | C2 | C6 => case.withholds(),
        C3 | C4 => case.refuses(),
        C5 => case.expires(),
        C7 | C10 => case.reads_alike(),
        C8 => case.rejects_fields(),
        C9 => case.withstands(),
    }
}

fn vacuous<T>(why: impl std::fmt::Display) -> Ruling<T> {
    Err(Objection::Inconclusive(HindranceKind::Vacuous.because(format!("vacuous: {why}"))))
}

fn violated<T>(finding: Finding, summary: String) -> Ruling<T> {
    Err(Objection::Violated(Box::new(finding.saying(summary))))
}

fn items(count: usize) -> String {
    format!("{count} item{}", if count == 1 { "" } else { "s" })
}

impl Case<'_> {
    /// F = S, with the kind of page.
    fn equals(&self, sight: &Sight) -> Ruling {
        let (expected, found) = (&self.source.page, &sight.page);
        let finding = Finding::between(expected, found);
        if finding.is_empty() && expected.kind == found.kind {
            return Ok(());
        }
        violated(
            finding,
            format!("the source shows {expected}; {} differs, and shows {found}", sight.title()),
        )
    }

    /// Whether the app was asked the same as in the source, and shows the same.
    fn is_idle(&self, sight: &Sight) -> bool {
        sight.glance.requests == self.source.glance.requests && self.equals(sight).is_ok()
    }

    fn stays(&self) -> Ruling<String> {
        self.follow_ups.iter().try_for_each(|sight| self.equals(sight))?;
        Ok(format!("{} each time", self.source.page))
    }
}
