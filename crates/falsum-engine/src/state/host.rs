//! Gives runners (`Host`) and the rules of reuse (`ProjectFiles`) access to the state.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::Result;
use falsum_core::reuse::ProjectFiles;
use falsum_core::runner::Host;
use falsum_sandbox::{Mirror, Tree, at_path, link};

use super::State;

impl Host for State {
    fn snapshot(&self) -> &Tree {
        &self.snapshot
    }

    fn original(&self) -> &Path {
        &self.original
    }

    fn content(&self) -> &Path {
        &self.content
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn install(&self, name: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        fs::create_dir_all(&folder).map_err(at_path(&folder))?;
        for (path, text) in files.iter().map(|(name, text)| (folder.join(name), text)) {
            if !fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                fs::write(&path, text).map_err(at_path(&path))?;
            }
        }
        Ok(folder)
    }

    fn writable_file_at(&self, path: &Path) -> Result<PathBuf> {
        if !path.is_symlink() {
            link(&self.sandbox.new_shared_file(), path)?;
        }
        Ok(fs::read_link(path)?)
    }

    fn mirror(&self, name: &str) -> Result<Mirror> {
        self.open_mirror(name)
    }

    fn keep_cache(&self, mirror: &Mirror, cache: &str, identity: &str) -> Result<()> {
        self.attach_runner_cache(mirror, Path::new(cache), identity)
    }

    fn has_both_build_caches(&self) -> bool {
        self.has_both_builds()
    }
}

impl ProjectFiles for State {
    fn text(&self, path: &Path) -> Option<String> {
        self.snapshot.text(path)
    }

    fn digest_of(&self, path: &Path) -> Option<String> {
        self.files.of(path)
    }

    fn digest_of_all(&self, counts: &dyn Fn(&Path) -> bool) -> String {
        self.digest_of_files(counts)
    }
}
