//! Describes how two readings differ: which items are missing, extra, repeated or changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Item, Reading, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Difference {
    #[serde(skip)]
    pub summary: String,
    pub missing: Vec<String>,
    pub extra: Vec<String>,
    pub repeated: Vec<String>,
    /// Each as `name: old → new`.
    pub changed: Vec<String>,
    /// The items are the same, and only their order differs.
    #[serde(skip)]
    pub is_of_order: bool,
}

impl Difference {
    /// How `found` differs from `expected`. A key that may repeat counts each time.
    pub(super) fn of_items<'a>(
        expected: impl IntoIterator<Item = &'a Item>,
        found: impl IntoIterator<Item = &'a Item>,
    ) -> Self {
        let mut by_key: BTreeMap<&str, (Vec<&Item>, Vec<&Item>)> = BTreeMap::new();
        expected.into_iter().for_each(|item| by_key.entry(&item.key).or_default().0.push(item));
        for item in found {
            let (old, new) = by_key.entry(&item.key).or_default();
            match old.iter().position(|other| *other == item) {
                Some(same) => drop(old.swap_remove(same)),
                None => new.push(item),
            }
        }
        let mut difference = Self::default();
        for (key, (old, new)) in by_key {
            let pairs = old.iter().zip(&new);
            difference
                .changed
                .extend(pairs.flat_map(|(old, new)| changes(&format!("{key} "), &old.fields, &new.fields)));
            difference.missing.extend(old.iter().skip(new.len()).map(|_| key.to_owned()));
            difference.extra.extend(new.iter().skip(old.len()).map(|_| key.to_owned()));
        }
        difference
    }

    pub(super) fn between(expected: &Reading, found: &Reading) -> Self {
        let mut difference = Self::of_items(expected.items(), found.items());
        difference.changed.extend(changes("", &expected.values, &found.values));
        if expected.items.is_none() && expected.size() != found.size() {
            difference.changed.push(format!("count: {} → {}", expected.size(), found.size()));
        }
        difference
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lists().iter().all(|(_, list)| list.is_empty())
    }

    pub fn lists(&self) -> [(&'static str, &Vec<String>); 4] {
        [
            ("missing", &self.missing),
            ("extra", &self.extra),
            ("repeated", &self.repeated),
            ("changed", &self.changed),
        ]
    }

    pub(super) fn with_summary(self, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..self }
    }
}

/// The keys that come more than once.
pub fn repeats<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let repeated: BTreeSet<&String> =
        items.into_iter().map(|item| &item.key).filter(|key| !seen.insert(*key)).collect();
    repeated.into_iter().cloned().collect()
}

fn changes(prefix: &str, old: &BTreeMap<String, Value>, new: &BTreeMap<String, Value>) -> Vec<String> {
    let show = |value: Option<&Value>| value.map_or("(not shown)".to_owned(), Value::to_string);
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let differing = names.into_iter().filter(|name| old.get(*name) != new.get(*name));
    differing
        .map(|name| format!("{prefix}{name}: {} → {}", show(old.get(name)), show(new.get(name))))
        .collect()
}
