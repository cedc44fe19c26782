//! Everything that Falsum asks of the operating system: mirrors, processes, limits and signals.

mod child;
mod deadlock;
mod dialogue;
mod family;
mod files;
mod keeper;
mod launch;
mod mirror;
mod output;
mod seal;
mod serve;
mod service;
mod stop;
mod tree;

pub use family::ending;
pub use files::{
    at_path, copy_folder, create_file, link, link_folder, replace_file, unlink_below, write_script,
};
pub use keeper::Keeper;
pub use launch::{Ending, Finished, Launch, Limits, Question};
pub use mirror::{Mirror, Overlay};
pub use output::last_lines;
pub use seal::{can_seal, seal_filters};
pub use serve::serve_if_asked;
pub use service::Service;
pub use stop::{Stop, StopReason, end_with_input, parse_time};
pub use tree::{Digests, Tree};
