//! The use cases of Falsum, and the store. The engine emits events and never prints, and it learns which build tools
//! there are only from the registry that a [`Project`] is found with.
//!
//! `project` finds the units and their sources, `inventory` their mutants, and `state` holds the snapshot and the
//! `store`. `run` opens all that for one command, and hands each unit to `falsum-core` to be judged. On this stand:
//!
//! - `campaign` for `falsum run` and `falsum test`, and `audit`, `doctor` and `plan`;
//! - `gate`, which judges what one change bears on, and `verify`, which checks a new test;
//! - `triage`, which ranks survivors, and `decisions`, which holds what people say to them;
//! - `mewt_index`, which numbers mutants for the interface of mewt and MuTON.

mod assertions;
mod audit;
mod campaign;
pub mod decisions;
pub mod doctor;
pub mod gate;
pub mod inventory;
pub mod log;
pub mod mewt_index;
mod names;
pub mod plan;
mod project;
pub mod reading;
pub mod rewriting;
pub mod run;
mod secrets;
mod settings;
pub mod state;
pub mod store;
mod stored;
pub mod triage;
pub mod verify;
mod watch;

pub use audit::{Audit, Sample, audit};
pub use campaign::{Outcome, list, retest, run, sources_named};
pub use inventory::{find_id, text_of};
pub use project::Project;
pub use settings::{Access, Scope, Settings, Shard, Target, glob_set};
pub use state::{REPORT_MARK, clean, is_running, make_state_folder, state_folder};
pub use stored::{Stored, has_unfinished_run, stored_output, stored_report, stored_settings};
pub use watch::Watch;
