//! What builds and tests were seen to read. All that lies outside the snapshot is an input on which verdicts rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Sandbox;
use crate::Role;
use crate::installed::{
    GIT, is_left_out, is_library_archive, is_tool_cache, is_tool_note, source_of_bytecode,
};

/// The last part of an input that was found and not opened.
pub const ONLY_FOUND: &str = "$FOUND";
/// What is in these describes the moment, and is no input that could be compared.
const KERNEL_FOLDERS: &[&str] = &["/dev", "/proc", "/run", "/sys"];

#[derive(Default)]
pub(super) struct Reading {
    by_tests: HashSet<PathBuf>,
    inputs: HashSet<PathBuf>,
    /// The inputs that nobody has taken yet.
    new_inputs: Vec<PathBuf>,
}

impl Reading {
    fn add(&mut self, input: PathBuf) {
        if self.inputs.insert(input.clone()) {
            self.new_inputs.push(input);
        }
    }
}

impl Sandbox {
    /// `is_copied` says that the file came from the snapshot or from a build.
    pub(crate) fn note_reading(&self, path: PathBuf, is_copied: bool, role: Role) {
        let path = source_of_bytecode(&path).unwrap_or(path);
        let mut reading = self.reading.lock();
        if role != Role::Build && path.starts_with(&self.access.root) {
            reading.by_tests.insert(path.clone());
        }
        if is_copied || self.is_made_by_runs(&path) {
            return;
        }
        let is_history = path.iter().any(|part| part == GIT);
        if self.is_users(&path) && !is_history {
            self.edits.lock().watch(path.clone());
        }
        // Build tools look into the history only to list files, and it changes with every commit.
        if (!is_history || role == Role::Test) && !self.is_passing(&path) {
            reading.add(path);
        }
    }

    /// A test has looked for this path, and found it.
    pub(crate) fn note_finding(&self, path: PathBuf, is_copied: bool) {
        let mut reading = self.reading.lock();
        let is_known = is_copied || reading.inputs.contains(&path);
        if !(is_known
            || is_tool_note(&self.access.root, &path)
            || self.is_made_by_runs(&path)
            || self.is_passing(&path))
        {
            reading.add(path.join(ONLY_FOUND));
        }
    }

    fn is_made_by_runs(&self, path: &Path) -> bool {
        let is_own = [&self.folder, &self.access.state_folder].iter().any(|folder| path.starts_with(folder));
        is_own
            || (self.is_written_in_place(path) && !is_library_archive(path))
            || path.iter().any(is_left_out)
    }

    fn is_users(&self, path: &Path) -> bool {
        self.access.packages.iter().chain([&self.access.repository]).any(|folder| path.starts_with(folder))
    }

    fn is_passing(&self, path: &Path) -> bool {
        let is_temporary = |folder: &Path| path == folder || (path.starts_with(folder) && !path.exists());
        let is_of_kernel = KERNEL_FOLDERS.iter().any(|folder| path.starts_with(folder));
        path.ancestors().any(is_tool_cache)
            || (!self.is_users(path) && (is_of_kernel || self.temporary_folders().any(is_temporary)))
    }

    /// The files, folders and programs outside the snapshot that were read since the last call. Some may not exist.
    pub fn take_inputs(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.reading.lock().new_inputs)
    }

    pub(crate) fn was_read_by_tests(&self, path: &Path) -> bool {
        self.reading.lock().by_tests.contains(path)
    }
}
