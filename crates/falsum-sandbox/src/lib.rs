//! Everything that Falsum asks of the operating system: confinement, mirrors, processes, limits and signals.
//!
//! A [`Sandbox`] lasts for one run. It takes a [`Snapshot`] of the project, and opens [`Mirror`]s of that. A command
//! for a mirror is started by a [`Keeper`], which confines it (`confine`), and follows its system calls so as to undo
//! what tests write (`supervisor`).

mod child;
mod confine;
mod deadlock;
mod dialogue;
mod family;
mod files;
mod keeper;
mod launch;
mod mirror;
mod output;
mod sandbox;
mod seal;
mod serve;
mod service;
mod start;
mod stop;
#[cfg(target_os = "linux")]
mod supervisor;
mod tree;

pub use confine::Confinement;
pub use family::ending;
pub use files::{
    at_path, copy_folder, create_file, keep_to_owner, link, remove, replace_file, unlink_below, write_script,
};
pub use keeper::Keeper;
pub use launch::{Ending, Finished, Launch, Limits, Question, Refusal, Role};
pub use mirror::{Mirror, Overlay, Snapshot, copy_with_surroundings};
pub use output::last_lines;
pub use sandbox::{Sandbox, Terms};
pub use seal::{can_seal, seal_filters};
pub use serve::serve_if_asked;
pub use service::Service;
pub use stop::{Stop, StopReason, end_with_input, parse_time};
pub use tree::{Digests, Tree};
