//! An observation is what a run has read at one point, with the requests and faults that led up to it.
//!
//! This module also holds the checks that all templates share: guards, server errors, blank pages and repeated keys.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::difference::repeats;
use super::{CheckResult, Difference, NotPassed, PageKind, RawReading, Reading, violated};
use crate::catalogue::Template;
use crate::files::RelationSuite;
use crate::files::relation::{Relation, Sign};
use crate::files::yaml::WithLine;
use crate::inconclusive::InconclusiveKind::{Harness, Page, Server};

/// A shorter captured value could appear in any text by chance.
const SHORTEST_ID: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Source,
    /// A control run shows that the action has an effect at all.
    Control,
    FollowUp,
}

/// Something that went wrong while a page was open, such as a server error.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    /// A status of 500 or above, or no answer.
    Server,
    Trace,
    Console,
    Dialog,
}

/// A request to the app for a page or for data.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AppRequest {
    /// Its method, URL and body.
    pub text: String,
    /// A script has sent it, with `fetch` or `XMLHttpRequest`.
    pub is_from_script: bool,
}

/// An observation as the browser reports it, before its texts are parsed.
#[derive(Clone, Debug)]
pub struct RawObservation {
    pub role: Role,
    pub name: String,
    pub page: Option<RawReading>,
    pub state: Option<RawReading>,
    pub faults: Vec<Fault>,
    pub requests: BTreeSet<AppRequest>,
    /// The last step loaded a whole page.
    pub was_loaded: bool,
    pub captured: Vec<String>,
    pub screenshot: Option<std::path::PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub role: Role,
    pub page: Reading,
    pub state: Option<Reading>,
    pub raw: RawObservation,
}

impl Observation {
    pub fn new(raw: RawObservation, suite: &RelationSuite, relation: &Relation) -> CheckResult<Self> {
        let title = title(&raw);
        if let Some(raw_reading) = &raw.page {
            let holds = |list: &str, index: usize, sign: &WithLine<Sign>| {
                raw_reading.has(&format!("{list} {index}")) == matches!(sign.value, Sign::Visible(_))
            };
            let line = |list: &str, signs: &[WithLine<Sign>], wanted: bool| {
                let mut signs = signs.iter().enumerate();
                signs.find(|(index, sign)| holds(list, *index, sign) == wanted).map(|(_, sign)| sign.line)
            };
            if let Some(line) = line("setupErrors", &relation.setup_errors, true) {
                return Err(NotPassed::Inconclusive(
                    Harness.because(format!("setup error: {title} shows the sign on line {line}")),
                ));
            } else if let Some(line) = line("guards", &relation.guards, true) {
                return Err(NotPassed::OutOfDomain(format!("the guard on line {line} fired in {title}")));
            } else if let Some(line) =
                line("requires", &relation.requires, false).filter(|_| raw.role == Role::Source)
            {
                return Err(NotPassed::Skipped(format!(
                    "the source does not meet the requirement on line {line}"
                )));
            }
            let other = relation.other.as_ref().and_then(|name| suite.users.get(name));
            if let Some(file) = other.and_then(|user| user.definition.storage_state.as_ref())
                && raw.role == Role::FollowUp
                && raw_reading.kind() == PageKind::Login
            {
                return Err(NotPassed::Inconclusive(
                    Harness.because(format!("{title} shows a login page, so {file} may have expired")),
                ));
            }
        }
        let excluded: Vec<&str> =
            relation.excludes.iter().map(|exclusion| exclusion.field.as_str()).collect();
        // The source of B1 may be empty, so a missing field may only show once an item has been added.
        let shows_all =
            raw.role == Role::Source || (raw.role, relation.template) == (Role::Control, Template::B1);
        let read = |raw_reading: &RawReading, name: &str, counts_only| {
            let projection = &suite.projections[name].definition;
            let reading = Reading::new(raw_reading, projection, &excluded, counts_only)?;
            match reading.missing_field(projection, &excluded).filter(|_| shows_all) {
                Some(name) => {
                    Err(format!("`{name}` is nowhere on the page; fix its locator, or mark it `optional`"))
                }
                None => Ok(reading),
            }
        };
        let reject = |cause| NotPassed::unreadable(format!("setup error in {title}: {cause}"));
        let page = raw
            .page
            .as_ref()
            .map(|raw_reading| read(raw_reading, &relation.projection, relation.counts_only));
        let state = raw.state.as_ref().zip(relation.state.as_ref());
        let state = state
            .map(|(raw_reading, stored)| read(raw_reading, &stored.projection, false))
            .transpose()
            .map_err(reject)?;
        Ok(Self { role: raw.role, page: page.transpose().map_err(reject)?.unwrap_or_default(), state, raw })
    }

    pub fn title(&self) -> String {
        title(&self.raw)
    }

    /// Checks that the observation can be compared. `expects_faults` is set if the template itself looks for faults.
    pub(super) fn check(&self, expects_faults: bool) -> CheckResult {
        let (title, faults) = (self.title(), &self.raw.faults);
        let is_blank = self.raw.page.is_some() && self.page.is_blank() && !self.page.has("invalid");
        let cause = match faults.iter().find(|fault| fault.kind == FaultKind::Server) {
            _ if expects_faults && !faults.is_empty() => return Ok(()),
            Some(fault) => Server.because(format!("the app failed in {title}: {}", fault.text)),
            None if self.page.status == 429 => Harness.because(format!("the app limits its rate in {title}")),
            // A form that was accepted need not show anything, because the stored state is compared instead.
            None if is_blank && !(self.state.is_some() && self.role == Role::FollowUp) => {
                Page.because(format!(
                    "{title} shows neither what the projection reads nor its `empty` state, at {}",
                    self.page.url
                ))
            }
            None => match self.state.as_ref().filter(|state| state.is_blank() || !state.is_content()) {
                Some(state) => Page
                    .because(format!("the state cannot be read after {title}: {} shows {state}", state.url)),
                None => return Ok(()),
            },
        };
        Err(NotPassed::Inconclusive(cause))
    }

    pub(super) fn has_distinct_keys(&self) -> CheckResult {
        for reading in [&self.page].into_iter().chain(&self.state).filter(|reading| !reading.keys_may_repeat)
        {
            let (rows, repeated) = (reading.items().len(), repeats(reading.items()));
            let distinct = reading.items().iter().map(|item| &item.key).collect::<BTreeSet<_>>().len();
            if !repeated.is_empty() {
                let summary = format!("{} lists {rows} rows, {distinct} distinct", self.title());
                return violated(Difference { repeated, ..Difference::default() }, summary);
            }
        }
        Ok(())
    }

    /// Two observations of the same things have the same fingerprint, even if their runs have captured different ids.
    pub fn fingerprint(&self) -> String {
        let contents =
            [&self.page].into_iter().chain(&self.state).map(|reading| (reading.kind, reading.contents()));
        let text = serde_json::json!(contents.collect::<Vec<_>>()).to_string();
        let ids = self.raw.captured.iter().filter(|id| id.len() >= SHORTEST_ID);
        ids.fold(text, |text, id| text.replace(id, "\0"))
    }
}

fn title(raw: &RawObservation) -> String {
    match raw.name.as_str() {
        name @ ("source" | "follow-up") => format!("the {name}"),
        name => format!("the run “{name}”"),
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let kind = match self.kind {
            FaultKind::Server => "a server error",
            FaultKind::Trace => "a leaked stack trace",
            FaultKind::Console => "a console error",
            FaultKind::Dialog => "a dialog",
        };
        write!(out, "{kind}: {}", self.text)
    }
}
