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
pub use stop::{Stop, StopReason, end_with_input, parse_time};
pub use tree::{Digests, Tree};

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Names the path in an I/O error, which the standard library leaves out.
pub fn at_path(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Writes a user's file whole or not at all. It keeps its rights, and a link to it stays a link.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let Ok(real) = path.canonicalize() else { return create_file(path, text) };
    let write = || {
        let mut new = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        new.write_all(text.as_bytes())?;
        new.as_file().set_permissions(fs::metadata(&real)?.permissions())?;
        new.persist(&real)?;
        Ok(())
    };
    write().map_err(at_path(path))
}

/// Writes a file, with the folders above it, and never over another.
pub fn create_file(path: &Path, text: &str) -> io::Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::File::create_new(path)?.write_all(text.as_bytes())).map_err(at_path(path))
}
