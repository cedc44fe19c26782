//! Runners, scheduling and the store. The engine emits events and never prints.
//!
//! `project` finds the code, `inventory` its mutants, a `runner` builds them, `judge` tries them against
//! the tests, the `store` keeps each verdict, and `campaign` puts these in order. The `gate`
//! runs a campaign on what one change bears on, and `admission` tries mutants against the relations of a web app.
//! `plan` rehearses a campaign, `triage` ranks what it finds, `decisions` hold what people say to that, and `verify`
//! checks a new test. A `roster` numbers mutants for the interface of mewt and MuTON.

pub mod admission;
mod assertions;
mod audit;
mod campaign;
pub mod decisions;
pub mod doctor;
mod error;
mod event;
mod footing;
pub mod gate;
mod inventory;
mod judge;
mod names;
mod page;
pub mod plan;
mod precedent;
mod project;
pub mod reading;
mod report;
pub mod rewriting;
pub mod roster;
mod runner;
mod secrets;
mod settings;
mod state;
mod store;
mod stored;
pub mod triage;
mod verdict;
pub mod verify;
mod watch;
mod worker;

/// Compiled here only so that the linter sees it; the build embeds its text.
#[cfg(test)]
#[path = "../runtime/switch.rs"]
mod runtime;

pub use audit::{Audit, Sample, audit};
pub use campaign::{Outcome, list, retest, run, sources_named};
pub use error::{Error, Result};
pub use event::{Event, Observer};
pub use inventory::find_id;
pub use project::places::depth_in_repository;
pub use project::{Project, normalize};
pub use report::{FileReport, Judged, Report, Tally, TestName};
pub use runner::quote;
pub use settings::{Access, Scope, Settings, Shard, Target, glob_set};
pub use state::{REPORT_MARK, clean, is_running, make_state_folder, state_folder};
pub use stored::{stored_output, stored_report, stored_settings};
pub use verdict::{Judgement, Route, Verdict};
pub use watch::Watch;

/// Does the work of a helper process and exits, if the program was started as one. Call it first in `main`.
pub fn serve_if_asked() {
    falsum_sandbox::serve_if_asked();
    runner::cargo::capture_if_asked();
}
