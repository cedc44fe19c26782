//! Defines what the explorer finds on an app's pages: lists, their controls, and routes through those controls.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::files::definitions::Projection;
use crate::files::step::Step;
use crate::plan::substitute;

/// What `runtime/inspect.cjs` has found on a page.
#[derive(Clone, Deserialize)]
pub struct Page {
    pub url: String,
    pub status: u16,
    pub list: Option<Value>,
    /// The titles of the items that are shown.
    pub titles: Vec<String>,
    pub total: Option<usize>,
    pub controls: Vec<Control>,
    pub links: Vec<Link>,
    pub snapshot: String,
    /// The requests other than GET that were sent on the way to this page.
    #[serde(skip)]
    pub posts: BTreeSet<String>,
}

#[derive(Clone, Deserialize)]
pub struct Control {
    pub kind: ControlKind,
    pub label: String,
    pub group: String,
    pub ways: Vec<Vec<Step>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ControlKind {
    Facet,
    Sort,
    Size,
    Search,
    Link,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub path: String,
    pub group: String,
    pub is_in_item: bool,
}

/// A list, with the page that shows the most of its items.
pub struct List {
    pub page: Page,
    pub projection: Projection,
    pub selector: String,
}

/// Some controls that were used in turn, and the page that they led to.
#[derive(Clone)]
pub struct Route {
    /// They may have `${query}` in them.
    pub steps: Vec<Step>,
    pub labels: Vec<String>,
    pub query: Option<String>,
    /// A step sends a request other than GET.
    pub posts: bool,
    pub page: Page,
}

impl Page {
    pub fn size(&self) -> usize {
        self.total.unwrap_or(0).max(self.titles.len())
    }

    pub fn is_paged(&self) -> bool {
        self.list.as_ref().is_some_and(|list| list["isPaged"] == true)
    }

    pub fn of_kind(&self, kind: ControlKind) -> impl Iterator<Item = &Control> {
        self.controls.iter().filter(move |control| control.kind == kind)
    }

    /// Finds a control of another page on this one.
    pub fn same_control(&self, control: &Control) -> Option<&Control> {
        self.of_kind(control.kind).find(|own| own.label == control.label)
    }
}

impl List {
    pub fn route(&self) -> Route {
        let steps = vec![Step::Goto(self.page.url.clone())];
        Route { steps, labels: Vec::new(), query: None, posts: false, page: self.page.clone() }
    }
}

impl Route {
    /// Returns the steps from an index on, without those that a later `goto` makes pointless.
    pub fn flow(&self, from: usize, keeps_variable: bool) -> Vec<Step> {
        let last_goto = self.steps.iter().rposition(|step| matches!(step, Step::Goto(_))).unwrap_or(0);
        let values = self.query.iter().map(|query| ("query".to_owned(), query.clone())).collect();
        let filled =
            |step: &Step| serde_json::from_value(substitute(step, &values)).ok().filter(|_| !keeps_variable);
        self.steps[from.max(last_goto)..].iter().map(|step| filled(step).unwrap_or(step.clone())).collect()
    }
}
