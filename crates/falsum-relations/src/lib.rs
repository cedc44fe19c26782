//! Metamorphic relations for web apps. This crate knows nothing of mutation, and never prints.
//!
//! `files` reads what the tester wrote, `plan` derives the runs that a template of the `catalogue` calls for,
//! `checks` refuses what cannot be planned, `harness` performs the runs in a browser, `compare` rules on what was
//! read, and `runner` puts these in order.
//! `propose` explores an app and writes relations for it, by rules or with a `model`.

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
