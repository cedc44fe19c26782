//! What builds and tests were seen to read. All that lies outside the snapshot is an input on which verdicts rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Sandbox;
use crate::Role;
use crate::installed::{GIT, is_hidden, is_left_out, is_library_archive, is_tool_cache, source_of_bytecode};

/// What is in these describes the moment, and is no input that could be compared.
const KERNEL_FOLDERS: &[&str] = &["/dev", "/proc", "/run", "/sys"];

#[derive(Default)]
pub(super) struct Reading {
    by_tests: HashSet<PathBuf>,
    inputs: HashSet<PathBuf>,
    /// The inputs that nobody has taken yet.
    new_inputs: Vec<PathBuf>,
}

impl Sandbox {
    /// `is_copied` says that the file came from the snapshot or from a build.
    pub(crate) fn note_reading(&self, path: PathBuf, is_copied: bool, role: Role) {
        let (access, path) = (&self.access, source_of_bytecode(&path).unwrap_or(path));
        let mut reading = self.reading.lock();
        if role != Role::Build && path.starts_with(&access.root) {
            reading.by_tests.insert(path.clone());
        }
        let is_own = [&self.folder, &access.state_folder].iter().any(|folder| path.starts_with(folder));
        let is_cached = self.is_written_in_place(&path) && !is_library_archive(&path);
        if is_copied || is_own || is_cached || path.iter().any(is_left_out) {
            return;
        }
        let is_history = path.iter().any(|part| part == GIT);
        let is_users =
            access.packages.iter().chain([&access.repository]).any(|folder| path.starts_with(folder));
        if is_users && !is_history {
            self.edits.lock().watch(path.clone());
        }
        // Build tools look into the history only to list files, and it changes with every commit.
        let is_passing = (is_history && role != Role::Test)
            || path.ancestors().any(is_tool_cache)
            || (!is_users && KERNEL_FOLDERS.iter().any(|folder| path.starts_with(folder)))
            || (!is_users
                && self
                    .temporary_folders()
                    .any(|folder| path == folder || (path.starts_with(folder) && !path.exists())));
        if !is_passing && reading.inputs.insert(path.clone()) {
            reading.new_inputs.push(path);
        }
    }

    /// Tools keep their notes and locks in hidden folders, and write them in each of the user's own runs.
    pub(crate) fn is_tool_note(&self, path: &Path) -> bool {
        self.access.root.ancestors().find_map(|above| path.strip_prefix(above).ok()).is_some_and(is_hidden)
    }

    /// The files, folders and programs outside the snapshot that were read since the last call. Some may not exist.
    pub fn take_inputs(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.reading.lock().new_inputs)
    }

    pub(crate) fn was_read_by_tests(&self, path: &Path) -> bool {
        self.reading.lock().by_tests.contains(path)
    }
}
