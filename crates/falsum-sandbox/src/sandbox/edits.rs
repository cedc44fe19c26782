//! Noticing that a file which builds or tests have read, and which is not in the snapshot, changes during the run.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::files::last_change;

const LEAST_PAUSE: Duration = Duration::from_millis(500);

type Stamp = SystemTime;

pub(super) struct Edits {
    began: Stamp,
    /// `None` for a file that was not there.
    files: HashMap<PathBuf, Option<Stamp>>,
    edited: Option<PathBuf>,
    next_look: Instant,
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).as_ref().map(last_change)
}

impl Edits {
    /// `new_folder` was made just now, and so tells the time by the clock of files.
    pub fn begin(new_folder: &Path) -> io::Result<Self> {
        let began = last_change(&fs::metadata(new_folder)?);
        Ok(Self { began, files: HashMap::new(), edited: None, next_look: Instant::now() })
    }

    pub fn watch(&mut self, path: PathBuf) {
        if let std::collections::hash_map::Entry::Vacant(entry) = self.files.entry(path) {
            let stamp = stamp_of(entry.key());
            // A file server's clock may be ahead.
            if stamp.is_some_and(|stamp| stamp > self.began && stamp <= SystemTime::now()) {
                self.edited.get_or_insert(entry.key().clone());
            }
            entry.insert(stamp);
        }
    }

    /// Unless it `must_look`, it spends little of the run's time on looking.
    pub fn edited(&mut self, must_look: bool) -> Option<PathBuf> {
        let began = Instant::now();
        if self.edited.is_none() && (must_look || began >= self.next_look) {
            let changed = self.files.iter().find(|(path, stamp)| stamp_of(path) != **stamp);
            self.edited = changed.map(|(path, _)| path.clone());
            self.next_look = Instant::now() + LEAST_PAUSE.max(100 * began.elapsed());
        }
        self.edited.clone()
    }
}
