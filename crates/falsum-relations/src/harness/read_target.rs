//! Says which projection a run reads, and which signs it looks for on each page.

use serde_json::{Map, Value, json};

use super::Harness;
use crate::files::definitions::RefusalKind;
use crate::files::relation::{Relation, Sign};

#[derive(Clone, Copy)]
pub struct ReadTarget<'a> {
    pub projection: &'a str,
    pub relation: Option<&'a Relation>,
}

impl ReadTarget<'_> {
    /// The signs to look for, by name. Those that are not `passive` end the wait for a page.
    pub fn signs(&self, harness: &Harness) -> Map<String, Value> {
        let mut signs = Map::new();
        let mut add = |name: &str, locator: Value, refuses: bool, passive: bool| {
            signs.insert(
                name.to_owned(),
                json!({ "locator": locator, "refuses": refuses, "passive": passive }),
            );
        };
        let pages = &harness.suite.pages;
        for (kind, found) in pages {
            add(json!(kind).as_str().unwrap_or_default(), json!(found.definition), true, false);
        }
        if !pages.contains_key(&RefusalKind::Login)
            && self.relation.is_none_or(|relation| relation.refusal.is_none())
        {
            add("password", json!({ "css": "input[type=password]" }), true, false);
        }
        if let Some(relation) = self.relation {
            relation.refusal.iter().for_each(|sign| add("refusal", json!(sign), true, false));
            relation.may_see.iter().for_each(|sign| add("maySee", json!(sign), true, false));
            for (list, all) in [
                ("setupErrors", &relation.setup_errors),
                ("guards", &relation.guards),
                ("requires", &relation.requires),
            ] {
                for (index, sign) in all.iter().enumerate() {
                    let is_passive = list == "requires" || matches!(sign.value, Sign::Absent(_));
                    add(&format!("{list} {index}"), json!(sign.locator()), false, is_passive);
                }
            }
        }
        signs
    }
}
