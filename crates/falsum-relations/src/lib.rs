//! Metamorphic relations for web apps. This crate knows nothing of mutation, and never prints.
//!
//! `files` reads what the tester wrote, `plan` derives the runs that a template of the `catalogue` calls for,
//! `stage` performs them in a browser, `compare` rules on what was read, and `session` puts these in order.

pub mod catalogue;
mod compare;
mod error;
mod files;
mod plan;
mod session;
mod settings;
mod stage;

pub use compare::{Finding, Item, PageKind, Reading, Value};
pub use error::{Error, Result};
pub use files::{Library, SHARED_TEMPLATE, Scaffold, fault_in_id, schema};
pub use session::{
    Budget, Glimpse, Outcome, Progress, Request, Session, Stability, State, Verdict, standings,
};
pub use settings::{Settings, ThirdParty};
