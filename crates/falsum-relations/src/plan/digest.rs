//! Computes the two digests of a relation. The seal covers how it compares its runs, and the digest covers all that it
//! does.
//!
//! Users store both in git, so neither may change with layout, comments, or keys that a later release adds.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Op, Plan};
use crate::files::{LoadedRelation, RelationSuite};

/// The keys of a relation that decide how its runs are compared.
const SEALED: &[&str] = &[
    "countsOnly",
    "guards",
    "limit",
    "maySee",
    "normalises",
    "ordered",
    "refusal",
    "repeat",
    "requires",
    "reversed",
    "sample",
    "setupErrors",
    "spellings",
    "subtotal",
    "template",
];

/// Serialises a value without its empty, null and false entries, so that a new optional key changes no digest.
pub fn canonical(value: &impl Serialize) -> Value {
    fn prune(value: &mut Value) -> bool {
        match value {
            Value::Object(entries) => {
                entries.retain(|_, inner| prune(inner));
                !entries.is_empty()
            }
            Value::Array(items) => {
                items.iter_mut().for_each(|item| _ = prune(item));
                !items.is_empty()
            }
            other => !matches!(other, Value::Null | Value::Bool(false)),
        }
    }
    let mut value = json!(value);
    prune(&mut value);
    value
}

pub fn digest(value: &Value) -> String {
    blake3::hash(canonical(value).to_string().as_bytes()).to_hex()[..24].to_owned()
}

impl RelationSuite {
    pub(crate) fn seal(&self, loaded: &LoadedRelation) -> String {
        let relation = &loaded.relation;
        let projection = |name: &String| &self.projections[name].definition;
        let mut excluded: Vec<&String> = relation.excludes.iter().map(|exclusion| &exclusion.field).collect();
        excluded.sort();
        let all = json!(relation);
        let mut sealed = json!({
            "projection": projection(&relation.projection),
            "state": relation.state.as_ref().map(|state| projection(&state.projection)),
            "errors": relation.invalid.iter().filter_map(|entry| entry.error.as_ref()).collect::<Vec<_>>(),
            "excludes": excluded,
            "pages": self.pages.iter().map(|(kind, found)| json!([kind, found.definition])).collect::<Vec<_>>(),
        });
        SEALED.iter().for_each(|key| sealed[key] = all[key].clone());
        digest(&sealed)
    }

    /// Covers the seal, the relation's own text, and the shared flows and users that it draws on.
    pub(crate) fn digest(&self, loaded: &LoadedRelation) -> String {
        let (mut users, mut flows) = (std::collections::BTreeMap::new(), std::collections::BTreeMap::new());
        for op in Plan::new(self, loaded, None).iter().flat_map(|plan| &plan.runs).flat_map(|run| &run.ops) {
            if let Op::Open(context) = op {
                users.extend(context.user.iter().map(|name| (name.clone(), &self.users[name].definition)));
            }
        }
        let mut open = vec![json!(loaded.relation), json!(users)];
        while let Some(value) = open.pop() {
            let named = value["flow"].as_str().and_then(|name| self.flows.get_key_value(name));
            if let Some((name, flow)) = named.filter(|(name, _)| !flows.contains_key(name)) {
                flows.insert(name, &flow.definition);
                open.push(json!(flow.definition));
            }
            match value {
                Value::Object(entries) => open.extend(entries.into_values()),
                Value::Array(items) => open.extend(items),
                _ => {}
            }
        }
        digest(
            &json!({ "seal": self.seal(loaded), "relation": loaded.relation, "users": users, "flows": flows }),
        )
    }
}
