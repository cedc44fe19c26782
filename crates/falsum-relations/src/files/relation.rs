//! Defines the format of a relation's file. The catalogue says which of these keys each template takes.
//!
//! The names and doc comments of these types are published in `schemas/relations.schema.json`, and their serialised
//! form goes into the digests in `falsum.lock`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::step::{Entry, Flow, Locator};
use super::yaml::WithLine;
use crate::catalogue::{Cost, Template};

/// A source flow, the follow-ups that a template derives from it, and a projection to compare them by.
#[rustfmt::skip]
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Relation {
    /// The version of this format, which is 1.
    #[serde(skip_serializing)]
    #[expect(dead_code, reason = "it is checked before the rest is read")]
    version: Option<u32>,
    pub id: String,
    pub template: Template,
    #[serde(skip_serializing)] pub owner: Option<String>,
    pub cost_class: Option<Cost>,
    /// Why the relation should hold.
    #[serde(default)] pub anchored_on: BTreeMap<Anchor, String>,
    /// What the template asks its author to vouch for, each with the reason.
    #[serde(default)] pub declares: BTreeMap<String, String>,
    pub projection: String,
    pub user: Option<String>,
    /// Steps that come first, and that no follow-up repeats or replaces.
    #[serde(default)] pub setup: Flow,
    pub source: Flow,
    /// Steps that come last in every run.
    #[serde(default)] pub then: Flow,
    /// Compare the stated counts, and read no items.
    #[serde(default)] pub counts_only: bool,
    #[serde(default)] pub excludes: Vec<WithLine<Exclusion>>,
    /// Signs that the page cannot be read, which make a run inconclusive.
    #[serde(default)] pub setup_errors: Vec<WithLine<Sign>>,
    /// Signs that a run is outside the relation, as when a search has been widened.
    #[serde(default)] pub guards: Vec<WithLine<Sign>>,
    /// Signs that the source must show, or the relation is skipped.
    #[serde(default)] pub requires: Vec<WithLine<Sign>>,
    /// Says that the violation is a bug in the app, which makes it fail the run.
    #[serde(skip_serializing)] pub bug: Option<String>,
    #[serde(default, skip_serializing)] pub falsified_by: Vec<Falsifier>,
    /// One entry for each change to what is sealed, with its reason.
    #[serde(default, skip_serializing)] pub revision_notes: Vec<serde_json::Value>,

    #[serde(default)] pub action: Flow,
    #[serde(default)] pub actions: Vec<Flow>,
    #[serde(default)] pub add: Flow,
    #[serde(default)] pub again: Flow,
    #[serde(default)] pub filter: Flow,
    #[serde(default)] pub invalid: Vec<WithLine<Entry>>,
    pub limit: Option<String>,
    pub locale: Option<String>,
    pub may_see: Option<WithLine<Locator>>,
    #[serde(default)] pub narrow: Flow,
    #[serde(default)] pub negated: Flow,
    #[serde(default)] pub normalises: Vec<Normalising>,
    #[serde(default)] pub open: Flow,
    #[serde(default)] pub ordered: bool,
    pub other: Option<String>,
    pub parameter: Option<String>,
    #[serde(default)] pub part: Flow,
    #[serde(default)] pub parts: Vec<String>,
    #[serde(default)] pub present: Flow,
    pub presentation: Option<Presentation>,
    pub query: Option<String>,
    pub refusal: Option<WithLine<Locator>>,
    #[serde(default)] pub remove: Flow,
    pub repeat: Option<Repeat>,
    #[serde(default)] pub required: Flow,
    #[serde(default)] pub reversed: bool,
    #[serde(default)] pub route: Flow,
    pub sample: Option<NonZeroUsize>,
    #[serde(default)] pub sort: Flow,
    #[serde(default)] pub spellings: Vec<Spelling>,
    pub state: Option<Stored>,
    #[serde(default)] pub submit: Flow,
    pub subtotal: Option<String>,
    pub viewport: Option<Viewport>,
    #[serde(default)] pub widen: Flow,
    pub widens: Option<Widening>,
}

macro_rules! choices {
    ($($name:ident { $($choice:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($choice),* }
    )*};
}

choices! {
    Anchor { Code, Requirement, Schema, Data, Observed }
    Normalising { Case, Spacing }
    Presentation { PageSize, Layout, Viewport, Currency, Locale }
    Repeat { InTurn, AtOnce, Reload }
    Spelling { TrailingSlash, PercentEncoding, Case }
    Widening { Filter, Collection }
}

/// A field or value that is left out of the comparison.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exclusion {
    pub field: String,
    pub why: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sign {
    Visible(Locator),
    Absent(Locator),
}

/// Where to read what the app has stored.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    pub projection: String,
    #[serde(default)]
    pub steps: Flow,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Viewport {
    pub width: u16,
    pub height: u16,
}

/// A mutant of the app that turned the relation into a violation.
#[rustfmt::skip]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Falsifier {
    /// Its id.
    #[serde(default)] pub mutant: String,
    #[serde(default)] pub operator: String,
    /// Its file and line.
    #[serde(default)] pub at: String,
    #[serde(default)] pub diff: String,
    /// The violation that it gave.
    #[serde(default)] pub shows: String,
    /// The relation's digest at that time.
    pub relation: String,
    /// The digest of the app's code at that time.
    #[serde(default)] pub code: String,
    /// The code has changed since, and the mutant has not been tried again.
    #[serde(default)] pub stale: bool,
}

impl Relation {
    pub fn cost(&self) -> Cost {
        self.cost_class.unwrap_or(self.template.info().cost)
    }

    pub fn subtotal(&self) -> &str {
        self.subtotal.as_deref().unwrap_or("subtotal")
    }
}

impl Sign {
    pub fn locator(&self) -> &Locator {
        let (Self::Visible(locator) | Self::Absent(locator)) = self;
        locator
    }
}
