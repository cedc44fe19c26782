//! Giving a file the time that it had in the last run if it has the same content, so that a build that goes by times
//! does only what an edit calls for.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::at_path;

#[derive(Debug)]
pub(super) struct Times {
    file: PathBuf,
    /// By path, the digest of what was last written there, and its time.
    known: BTreeMap<String, (String, SystemTime)>,
}

impl Times {
    /// The record is gone until it is saved again, since a build that is cut short leaves no telling what it has seen.
    pub fn take(file: PathBuf) -> Self {
        let known = fs::read(&file).ok().and_then(|text| serde_json::from_slice(&text).ok());
        let _ = fs::remove_file(&file);
        Self { file, known: known.unwrap_or_default() }
    }

    /// Call it when the file at `path` has been written.
    pub fn apply(&mut self, relative: &Path, path: &Path) -> io::Result<()> {
        let digest = blake3::hash(&fs::read(path)?).to_string();
        let known = self
            .known
            .entry(relative.to_string_lossy().into_owned())
            .or_insert((String::new(), SystemTime::now()));
        if known.0 != digest {
            *known = (digest, SystemTime::now());
        }
        File::open(path)?.set_modified(known.1)
    }

    pub fn save(&self) -> io::Result<()> {
        fs::write(&self.file, serde_json::to_vec(&self.known)?).map_err(at_path(&self.file))
    }
}
