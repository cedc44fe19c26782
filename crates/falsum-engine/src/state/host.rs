//! Gives runners (`Host`) and the rules of reuse (`ProjectFiles`) access to the state.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::reuse::ProjectFiles;
use falsum_core::runner::Host;
use falsum_core::{Result, is_test_side};
use falsum_mutate::{decode, language_of};
use falsum_sandbox::{Mirror, Tree, at_path, link};

use super::State;

impl State {
    fn name_of_probe(&self, probe: &str) -> String {
        format!("probe {probe} in ./{}", self.unit_folder)
    }
}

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

    fn recall(&self, probe: &str, facts: &str) -> Result<Option<String>> {
        let (stored, digest) =
            (self.store.fact(&self.name_of_probe(probe))?, blake3::hash(facts.as_bytes()).to_hex());
        Ok(stored
            .and_then(|text| Some(text.strip_prefix(digest.as_str())?.to_owned()))
            .filter(|_| !self.is_fresh))
    }

    fn remember(&self, probe: &str, facts: &str, finding: &str) -> Result<()> {
        self.store
            .set_fact(&self.name_of_probe(probe), &format!("{}{finding}", blake3::hash(facts.as_bytes())))
    }

    fn digest_of_setup(&self) -> String {
        let is_source = |path: &Path| language_of(path).is_some() && !is_test_side(path);
        format!(
            "{} {:?}",
            self.digest_of_files(|path| !is_source(path)),
            self.snapshot.files().collect::<Vec<_>>()
        )
    }

    fn has_both_build_caches(&self) -> bool {
        self.has_both_builds()
    }
}

impl ProjectFiles for State {
    fn paths(&self) -> Vec<&Path> {
        self.snapshot.files().collect()
    }

    fn text(&self, path: &Path) -> Option<String> {
        decode(language_of(path)?, fs::read(self.snapshot.place(path)).ok()?)
    }

    fn digest_of(&self, path: &Path) -> Option<String> {
        self.files.of(path)
    }

    fn digest_of_all(&self, counts: &dyn Fn(&Path) -> bool) -> String {
        self.digest_of_files(counts)
    }
}
