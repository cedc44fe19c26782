//! The mirrors of a state: where each lies, what it starts from, and the caches that outlive it.

use std::fs::{self};
use std::path::{Path, PathBuf};

use falsum_mutate::language_of;
use falsum_sandbox::{Mirror, at_path, copy_folder};

use super::{BUILD_FOLDER, State};
use crate::Result;

const CACHES: &str = "caches";

impl State {
    /// A long-lived mirror, emptied of all but its build.
    pub fn mirror(&self, name: impl ToString) -> Result<Mirror> {
        let mirror = self.named_mirror(&name.to_string())?;
        mirror.empty()?;
        Ok(mirror)
    }

    /// The mirror for the project's own test command, in which only what was edited is built again.
    pub fn suite_mirror(&self) -> Result<Mirror> {
        let mirror = self.named_mirror("suite")?;
        // A build step that wrote beside the sources must run again.
        if mirror.has_strays(&self.snapshot) {
            mirror.empty()?;
        }
        Ok(mirror)
    }

    /// Makes a tool's cache in a mirror, if its parent is there, outlive that mirror. The tool knows only when a
    /// source has been edited, so any other change, or another `identity`, empties it.
    pub fn keep_cache(&self, mirror: &Mirror, cache: &str, identity: &str) -> Result<()> {
        let is_source = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            language_of(path).is_some_and(|language| !language.is_auxiliary(&name))
        };
        let (paths, rest) =
            (self.snapshot.files().collect::<Vec<_>>(), self.digest_of_all(|path| !is_source(path)));
        let stamp = blake3::hash(format!("{identity} {rest} {paths:?}").as_bytes());
        let (link, kept) = (mirror.root().join(cache), self.folder.join(CACHES).join(&stamp.to_hex()[..24]));
        if link.parent().is_some_and(|parent| parent.is_dir() && !parent.is_symlink()) && !link.exists() {
            if !kept.exists() {
                self.drop_caches();
            }
            fs::create_dir_all(&kept).map_err(at_path(&kept))?;
            falsum_sandbox::link(&kept, &link)?;
        }
        Ok(())
    }

    pub fn drop_caches(&self) {
        let _ = fs::remove_dir_all(self.folder.join(CACHES));
    }

    /// Whether Cargo has built before in the first mirror and in that of the normal suite.
    pub fn has_both_builds(&self) -> bool {
        ["0", "suite"]
            .iter()
            .all(|name| self.open_mirror(name).is_ok_and(|mirror| mirror.root().join(BUILD_FOLDER).exists()))
    }

    /// A new one starts with the build of an older one, so dependencies are compiled once.
    fn named_mirror(&self, name: &str) -> Result<Mirror> {
        let mirror = self.open_mirror(name)?;
        let own = mirror.root().join(BUILD_FOLDER);
        for older in ["0", "suite"] {
            if !own.exists() && self.place_of(older)?.0.exists() {
                let built = self.open_mirror(older)?.root().join(BUILD_FOLDER);
                built.exists().then(|| copy_folder(&built, &own)).transpose()?;
            }
        }
        Ok(mirror)
    }

    fn open_mirror(&self, name: &str) -> Result<Mirror> {
        let (home, beside) = self.place_of(name)?;
        let _alone = self.hold.opening.lock();
        Ok(Mirror::open(&home, beside, self.levels, &[BUILD_FOLDER])?)
    }

    /// The folder of a mirror, and the tree whose surroundings it has.
    fn place_of(&self, name: &str) -> Result<(PathBuf, &Path)> {
        // Cargo's build is worth keeping between runs, unless the copy around it has tests for Node.
        let is_lasting = self.content.join("Cargo.toml").exists()
            && !self.has_own_surroundings
            && seen_from_below(&self.content) == seen_from_below(&self.original)
            && !self.snapshot.files().any(|path| path.ends_with("package.json"));
        let home =
            if is_lasting { self.folder.clone() } else { self.hold.home(&self.folder, name == "suite")? };
        // Cargo goes by the times of files, so a build beside a checkout must never serve beside the user's tree.
        let is_beside_checkout =
            self.has_own_surroundings || (!self.prefix.is_empty() && self.content != self.original);
        let (kind, beside) =
            if is_beside_checkout { ("staged", &self.content) } else { ("mirror", &self.original) };
        Ok((home.join(format!("{kind}-{name}")), beside))
    }
}

/// What Cargo takes from a folder when it builds a package somewhere below it.
fn seen_from_below(folder: &Path) -> (Option<bool>, Option<Vec<u8>>) {
    let manifest =
        fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default().parse::<toml_edit::DocumentMut>();
    (
        manifest.ok().map(|manifest| manifest.contains_key("workspace")),
        fs::read(folder.join(".cargo/config.toml")).ok(),
    )
}
