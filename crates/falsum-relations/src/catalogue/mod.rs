//! The catalogue lists the templates that a relation can use.
//!
//! A template fixes how the follow-up is derived and how it is compared with the source, and says which keys the author
//! must supply.

mod descriptions;
mod templates;

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use descriptions::{describe_declaration, describe_key};
pub use templates::TEMPLATES;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
pub enum Template {
    A1, A2, A3, A4, A5, A6, A7, A8,
    B1, B2, B3, B4, B5, B6,
    C1, C2, C3, C4, C5, C6, C7, C8, C9, C10,
}

/// K0 only reads. K1 needs isolated state for each run. K2 only reads, and takes a run for each part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Cost {
    K0,
    K1,
    K2,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TemplateInfo {
    pub template: Template,
    pub name: &'static str,
    #[serde(rename = "costClass")]
    pub cost: Cost,
    pub follow_up: &'static str,
    pub must_hold: &'static str,
    pub vacuous_if: &'static str,
    /// The keys that a relation must have, besides those of every template.
    pub keys: &'static [&'static str],
    pub optional: &'static [&'static str],
    /// What the author must vouch for under `declares`.
    pub declarations: &'static [&'static str],
}

impl Template {
    pub fn info(self) -> &'static TemplateInfo {
        &TEMPLATES[self as usize]
    }

    /// The keys that can replace a required key.
    pub fn alternatives(self, key: &str) -> &'static [&'static str] {
        match (self, key) {
            (Self::A6, "present") => &["viewport", "locale"],
            (Self::A8, _) => &["parts"],
            (Self::C7, _) => &["again"],
            _ => &[],
        }
    }

    pub fn needs_list(self) -> bool {
        use Template::*;
        matches!(self, A1 | A2 | A4 | A7 | A8 | B4)
    }

    /// Whether the counts that a page states can be compared in place of its items.
    pub fn can_count(self) -> bool {
        self <= Self::A8 || matches!(self, Self::B3 | Self::C7)
    }

    /// Any flow may write, so any relation may be K1. Only C9 (odd input) may be declared cheaper than its template.
    pub fn allows(self, cost: Cost) -> bool {
        cost == self.info().cost || cost == Cost::K1 || (self, cost) == (Self::C9, Cost::K0)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}"))
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}"))
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_named = |info: &&TemplateInfo| {
            [&info.template.to_string(), info.name].iter().any(|name| name.eq_ignore_ascii_case(text))
        };
        let found = TEMPLATES.iter().find(is_named).map(|info| info.template);
        found.ok_or_else(|| format!("`{text}` is not a template; `falsum web templates` lists them"))
    }
}

impl FromStr for Cost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = [Self::K0, Self::K1, Self::K2]
            .into_iter()
            .find(|cost| cost.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("`{text}` is not a cost class; use K0, K1 or K2"))
    }
}
