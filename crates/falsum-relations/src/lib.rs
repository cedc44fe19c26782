//! Metamorphic testing of web apps. This crate knows nothing of mutation, and never prints.
//!
//! A relation says how two runs in a browser must compare: for example, adding a filter must not show new items. The
//! first run is the source, and the others are follow-ups. A projection says what to read from a page, and a sign is an
//! element whose presence means something, such as an error banner.
//!
//! A relation passes through the modules in this order:
//!
//! - `files` reads it from YAML. It names one of the templates in the `catalogue`.
//! - `plan` derives the runs that its template calls for.
//! - `checks` rejects it if it is incomplete, or contradicts another relation.
//! - `harness` starts the app and executes the runs in a browser.
//! - `compare` decides from the readings whether the relation holds.
//!
//! `runner` drives these steps and records the outcomes. `propose` explores an app and writes new relations, by rules
//! or with a language `model`.

pub mod catalogue;
mod checks;
mod compare;
mod error;
mod files;
#[cfg(test)]
mod fuzz;
mod harness;
mod http;
mod inconclusive;
mod model;
mod plan;
mod propose;
mod runner;
mod settings;

pub use checks::problem_in_id;
pub use compare::{Difference, Item, PageKind, Reading, Role, Value};
pub use error::{Error, Result};
pub use files::relation::Falsifier;
pub use files::{RelationSuite, SHARED_TEMPLATE, Scaffold, schema};
pub use harness::{AppEvent, AppHooks, ShortTimeouts};
pub use inconclusive::InconclusiveKind;
pub use model::{Api, Model, Tokens};
pub use propose::{Proposal, Proposals, ProposeOptions};
pub use runner::{
    AttemptResult, AttemptRunner, Budget, Cause, Diagnosis, Outcome, Progress, RelationRunner,
    RelationStatus, RunRequest, RunSummary, Stability, State, Verdict, diagnose, statuses,
};
pub use settings::{Settings, ThirdParty};
