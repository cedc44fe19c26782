//! Defines what relations share: projections, flows, users, and the signs of each kind of page.
//!
//! The names and doc comments of these types are published in `schemas/relations.schema.json`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::step::{Flow, Locator, with_locator_keys};
use super::yaml::WithLine;

/// Projections, flows and users, by name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Definitions {
    /// The version of this format, which is 1.
    version: Option<u32>,
    pub projections: BTreeMap<String, WithLine<Projection>>,
    pub flows: BTreeMap<String, WithLine<Flow>>,
    pub users: BTreeMap<String, WithLine<User>>,
    /// How to tell these pages where the status does not.
    pub pages: BTreeMap<RefusalKind, WithLine<Locator>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RefusalKind {
    Error,
    Login,
    Blocked,
}

/// What to read off a page. The kind of page is always read.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Projection {
    /// One match for each item of a list.
    pub items: Option<WithLine<Locator>>,
    /// What tells an item from the others. The default is its text.
    pub key: Option<WithLine<Field>>,
    pub fields: BTreeMap<String, WithLine<Field>>,
    /// Whether a key may come more than once.
    pub repeats: bool,
    /// Where the page states how many items there are.
    pub count: Option<WithLine<Field>>,
    /// The control that leads to the next page.
    pub next: Option<WithLine<Locator>>,
    /// The control that loads more items into this page.
    pub more: Option<WithLine<Locator>>,
    /// Whether scrolling loads more items.
    pub scroll: bool,
    pub max_pages: Option<NonZeroU32>,
    /// What the page shows when it has nothing to show.
    pub empty: Option<WithLine<Locator>>,
    /// What must be visible before the page is read.
    pub ready: Option<WithLine<Locator>>,
    /// Single values.
    pub values: BTreeMap<String, WithLine<Field>>,
    /// A form, whose controls are read as values.
    pub form: Option<WithLine<Locator>>,
    /// Read nothing but the kind of page.
    pub kind_only: bool,
    /// For numbers and money, in place of the page's `lang`.
    pub locale: Option<String>,
}

with_locator_keys! {
    /// One value. Within an item, no locator means the item itself.
    Field {
        /// Read this attribute, and not the text.
        attribute: Option<String>,
        /// A regular expression. Its first group, or else its match, is what counts.
        pattern: Option<String>,
        r#type: Option<Type>,
        /// It is no error if the source never shows it.
        optional: Option<bool>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Text,
    Number,
    Money,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct User {
    pub login: Flow,
    pub logout: Flow,
    /// In place of `login`: a file that Playwright's `storageState` has written.
    pub storage_state: Option<String>,
    /// This user's own values, which steps use as `${name}`.
    pub values: BTreeMap<String, String>,
}

impl Projection {
    /// Returns each problem with its line. The projection starts on `line`.
    pub fn problems(&self, line: u64) -> Vec<(u64, &'static str)> {
        let Self { items, next, more, empty, ready, form, .. } = self;
        let locators = [items, next, more, empty, ready, form].into_iter().flatten();
        let mut problems: Vec<_> = locators.map(|at| (at.line, at.problem(true))).collect();
        problems.extend(self.key.iter().chain(self.fields.values()).map(|at| (at.line, at.problem(false))));
        problems.extend(self.count.iter().chain(self.values.values()).map(|at| (at.line, at.problem(true))));
        let pagers = [next.is_some(), more.is_some(), self.scroll].into_iter().filter(|has| *has).count();
        let is_of_list = pagers > 0 || self.key.is_some() || !self.fields.is_empty() || self.count.is_some();
        let reads = items.is_some() || form.is_some() || !self.values.is_empty();
        let whole = if pagers > 1 {
            Some("a projection takes only one of `next`, `more` and `scroll`")
        } else if is_of_list && items.is_none() {
            Some("`key`, `fields`, `count`, `next`, `more` and `scroll` go with `items`")
        } else {
            (reads == self.kind_only)
                .then_some("a projection has `items`, `values` or `form`, or else `kindOnly: true`")
        };
        problems
            .into_iter()
            .chain([(line, whole)])
            .filter_map(|(line, problem)| Some((line, problem?)))
            .collect()
    }
}
