//! Everything that Falsum asks of the operating system: mirrors, processes, limits and signals.

mod child;
mod deadlock;
mod dialogue;
mod family;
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
pub use keeper::Keeper;
pub use launch::{Ending, Finished, Launch, Limits, Question, SHARED_DESCRIPTOR};
pub use mirror::{Mirror, Overlay, copy_folder, link_folder, unlink_below, write_script};
pub use output::last_lines;
pub use seal::{can_seal, seal_filters};
pub use serve::serve_if_asked;
pub use service::Service;
pub use stop::{Stop, StopReason, parse_time};
pub use tree::{Digests, Tree};

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Names the path in an I/O error, which the standard library leaves out.
pub fn at_path(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Writes a file, with the folders above it, and never over another.
pub fn create_file(path: &Path, text: &str) -> io::Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::File::create_new(path)?.write_all(text.as_bytes())).map_err(at_path(path))
}
