//! Everything that Falsum asks of the operating system: confinement, mirrors, processes, limits and signals.
//!
//! A [`Sandbox`] lasts for one run. It takes a [`Snapshot`] of the project, and opens [`Mirror`]s of that. A command
//! for a mirror is started by a [`Supervisor`], which confines it (`confine`), and follows its system calls so as to undo
//! what tests write (`syscalls`).

mod channel;
mod child;
mod confine;
mod deadlock;
mod files;
mod installed;
mod launch;
mod log;
mod mirror;
mod output;
mod process_tree;
mod sandbox;
mod seal;
mod serve;
mod service;
mod start;
mod stop;
mod supervisor;
#[cfg(target_os = "linux")]
mod syscalls;
mod tree;

pub use confine::Confinement;
pub use files::{
    at_path, copy_folder, create_file, keep_to_owner, last_change, link, remove, replace_file, unlink_below,
    write_script,
};
pub use installed::{is_hidden, is_installed, is_left_out};
pub use launch::{Ending, Finished, Launch, Limits, Question, Refusal, Role};
pub use log::{output_of, output_within};
pub use mirror::{Mirror, Overlay, Snapshot, copy_with_surroundings};
pub use output::last_lines;
pub use process_tree::ending;
pub use sandbox::{Access, ONLY_FOUND, Sandbox};
pub use seal::{can_seal, seal_filters};
pub use serve::serve_if_asked;
pub use service::Service;
pub use stop::{Stop, StopReason, end_with_input, parse_time};
pub use supervisor::Supervisor;
pub use tree::{Digests, Tree};
