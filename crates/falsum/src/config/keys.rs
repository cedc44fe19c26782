//! The keys that each table of `falsum.toml` may have. Any other is an error that names the nearest.

use crate::config::web::{APP_KEYS, CODE_KEYS};
use crate::flags::Budgeting;
use crate::flags::Paging;
use crate::flags::Verifying;
use crate::flags::web::{
    BrowserFlags, ModelFlags, MutationFlags, RunFlags, SearchFlags, SelectionFlags, ValidationFlags,
};
use crate::flags::{Filter, Gating, How, Out, Sampling, What, When};
use clap::Args;
use falsum_engine::reading::line_of;
use toml::de::{DeTable, DeValue};

const TARGET_KEYS: &[&str] = &["glob", "test-cmd", "build-cmd", "timeout"];
const GATE_KEYS: &[&str] = &["min-score", "time-limit", "rule"];
const RULE_KEYS: &[&str] = &["glob", "scope"];

pub fn check(text: &str, table: &DeTable) -> std::result::Result<(), String> {
    let top = [
        keys::<What>(),
        keys::<How>(),
        keys::<Out>(),
        keys::<When>(),
        owned(&["version", "target", "gate", "results", "audit", "plan", "triage", "verify", "web"]),
    ]
    .concat();
    check_keys(text, table, &top, "")?;
    check_sections(text, table)
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|key| (*key).to_owned()).collect()
}

fn check_sections(text: &str, table: &DeTable) -> std::result::Result<(), String> {
    for (name, value) in table {
        let (known, place) = match name.get_ref().as_ref() {
            "results" => (keys::<Filter>(), " in [results]"),
            "audit" => (keys::<Sampling>(), " in [audit]"),
            "plan" => (keys::<Budgeting>(), " in [plan]"),
            "triage" => (keys::<Paging>(), " in [triage]"),
            "verify" => (keys::<Verifying>(), " in [verify]"),
            "gate" => ([keys::<Gating>(), owned(GATE_KEYS)].concat(), " in [gate]"),
            "web" => ([web_keys(), owned(&["falsify"])].concat(), " in [web]"),
            "falsify" => (falsify_keys(), " in [web.falsify]"),
            "rule" => (owned(RULE_KEYS), " in [[gate.rule]]"),
            "target" => (owned(TARGET_KEYS), " in [[target]]"),
            _ => continue,
        };
        let tables = value.get_ref().as_array().map_or_else(|| vec![value], |tables| tables.iter().collect());
        for inner in tables.into_iter().filter_map(|inner| DeValue::as_table(inner.get_ref())) {
            check_keys(text, inner, &known, place)?;
            check_sections(text, inner)?;
        }
    }
    Ok(())
}

pub(super) fn falsify_keys() -> Vec<String> {
    [owned(CODE_KEYS), keys::<SearchFlags>(), keys::<MutationFlags>()].concat()
}

pub(super) fn web_keys() -> Vec<String> {
    [
        owned(APP_KEYS),
        keys::<SelectionFlags>(),
        keys::<BrowserFlags>(),
        keys::<RunFlags>(),
        keys::<ValidationFlags>(),
        keys::<ModelFlags>(),
    ]
    .concat()
}

pub(super) fn keys<T: Args>() -> Vec<String> {
    T::augment_args(clap::Command::new(""))
        .get_arguments()
        .map(|flag| flag.get_id().as_str().replace('_', "-"))
        .collect()
}

fn check_keys(text: &str, table: &DeTable, known: &[String], place: &str) -> std::result::Result<(), String> {
    let unknown = table.keys().filter(|key| !known.iter().any(|name| name == key.get_ref()));
    let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(()) };
    let name: String = key.get_ref().chars().take(80).collect();
    let likeness = |other: &&String| strsim::jaro_winkler(&name.to_lowercase().replace('_', "-"), other);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).map_or("", String::as_str);
    Err(format!(
        ":{}: unknown key `{name}`{place}; did you mean `{nearest}`?",
        line_of(text, key.span().start)
    ))
}
