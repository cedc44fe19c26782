//! The shape of `falsum.toml` as a JSON Schema, made from the types that read it.
#![expect(dead_code, reason = "these types are described, and never made")]

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use super::{GateLimits, TargetTable};
use crate::config::web::{AppKeys, CodeKeys};
use crate::flags::Budgeting;
use crate::flags::Paging;
use crate::flags::Verifying;
use crate::flags::web::{
    BrowserFlags, ModelFlags, MutationFlags, RunFlags, SearchFlags, SelectionFlags, ValidationFlags,
};
use crate::flags::{Filter, Gating, How, Out, Sampling, What, When};

/// Draft 7 is the latest that editors of TOML read.
pub fn schema_of<T: JsonSchema>() -> Schema {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
}

pub fn schema() -> Schema {
    schema_of::<File>()
}

/// A table that has the keys of some groups of flags, some of its own, and no other.
macro_rules! table {
    ($name:ident: $($group:ident: $flags:ty),*; $($key:ident: $value:ty),*) => {
        #[derive(JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct $name {
            $(#[serde(flatten)] $group: $flags,)*
            $($key: Option<$value>,)*
        }
    };
}

table!(File: what: What, how: How, out: Out, when: When;
    version: u32, target: Vec<Target>, gate: Gate, results: Results, audit: Audit, plan: Plan, triage: Triage, verify: Verify, web: Web);
table!(Target: keys: TargetTable;);
table!(Gate: flags: Gating, limits: GateLimits;);
table!(Results: flags: Filter;);
table!(Audit: flags: Sampling;);
table!(Plan: flags: Budgeting;);
table!(Triage: flags: Paging;);
table!(Verify: flags: Verifying;);
table!(Web: app: AppKeys, selection: SelectionFlags, browser_flags: BrowserFlags, run_flags: RunFlags, validation_flags: ValidationFlags, model_flags: ModelFlags;
    falsify: Falsify);
table!(Falsify: code: CodeKeys, search_flags: SearchFlags, mutation_flags: MutationFlags;);
