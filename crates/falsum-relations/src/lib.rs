//! Metamorphic relations for web apps. This crate knows nothing of mutation, and never prints.
//!
//! `files` reads what the tester wrote, `plan` derives the runs that a template of the `catalogue` calls for,
//! `vetting` refuses what cannot be planned, `stage` performs the runs in a browser, `compare` rules on what was
//! read, and `session` puts these in order.
//! `propose` explores an app and writes relations for it, by rules or with a `model`.

pub mod catalogue;
mod compare;
mod error;
mod files;
#[cfg(test)]
mod fuzz;
mod hindrance;
mod http;
mod model;
mod plan;
mod propose;
mod session;
mod settings;
mod stage;
mod vetting;

pub use compare::{Finding, Item, PageKind, Reading, Role, Value};
pub use error::{Error, Result};
pub use files::relation::Falsifier;
pub use files::{Library, SHARED_TEMPLATE, Scaffold, schema};
pub use hindrance::HindranceKind;
pub use model::{Api, Model, Tokens};
pub use propose::{Exploring, Proposal, Proposals};
pub use session::{
    Budget, Cause, Diagnosis, Dossier, Glimpse, Lab, Outcome, Progress, Request, Session, Showing, Stability,
    State, Verdict, diagnose, dossiers,
};
pub use settings::{Settings, ThirdParty};
pub use stage::{Haste, Moment, Rig};
pub use vetting::fault_in_id;
