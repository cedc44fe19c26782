//! The mirrors of a state, and the caches that outlive them.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_mutate::language_of;
use falsum_sandbox::{Mirror, at_path, copy_folder, remove};

use super::{BUILD_FOLDER, State};
use crate::Result;

const SUITE: &str = "suite";
const RUNNER_CACHE: &str = "runner";
const SITE: &str = include_str!("../../runtime/python/sitecustomize.py");

impl State {
    /// A new mirror, which has nothing but Cargo's last build.
    pub fn mirror(&self, name: impl ToString) -> Result<Mirror> {
        let name = name.to_string();
        self.confinement()?;
        let mut mirror =
            Mirror::open(&self.sandbox, &self.frozen, &self.name_of(&name), &self.inside, self.levels)?;
        if self.is_built_by_cargo() {
            mirror.attach_cache(Path::new(BUILD_FOLDER), &self.seeded_build(&name)?)?;
            // That build may be of other text, and newer than the snapshot.
            mirror.empty(&self.snapshot)?;
        }
        if !mirror.is_view()
            && self.snapshot.files().any(|path| path.extension().is_some_and(|end| end == "py"))
        {
            self.lead_python_to(&mut mirror)?;
        }
        Ok(mirror)
    }

    /// The mirror for the project's own test command, in which Cargo builds only what was edited.
    pub fn suite_mirror(&self) -> Result<Mirror> {
        let mirror = self.mirror(SUITE)?;
        mirror.make_private();
        if self.is_built_by_cargo() {
            mirror.use_times(self.build_of(SUITE).with_extension("json"));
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
        let (cache, kept) = (Path::new(cache), self.cache.join(RUNNER_CACHE).join(&stamp.to_hex()[..24]));
        if cache.parent().is_some_and(|parent| self.original.join(parent).is_dir()) {
            if !kept.exists() {
                self.drop_caches();
            }
            mirror.attach_cache(cache, &kept)?;
        }
        Ok(())
    }

    pub fn drop_caches(&self) {
        let _ = remove(&self.cache.join(RUNNER_CACHE));
    }

    /// Whether Cargo has built before in the first mirror and in that of the normal suite.
    pub fn has_both_builds(&self) -> bool {
        ["0", SUITE].iter().all(|name| has_content(&self.build_of(name)))
    }

    fn is_built_by_cargo(&self) -> bool {
        self.snapshot.files().any(|path| path.ends_with("Cargo.toml"))
            && !self.snapshot.root().join(BUILD_FOLDER).exists()
    }

    fn name_of(&self, name: &str) -> String {
        format!("mirror-{name}{}", super::suffix_of(&self.inside))
    }

    fn build_of(&self, name: &str) -> PathBuf {
        // Cargo goes by the times of files, so a build beside a checkout must never serve beside the user's tree.
        let is_beside_checkout =
            self.has_own_surroundings || (!self.prefix.is_empty() && self.content != self.original);
        self.cache.join(format!("{}-{name}", if is_beside_checkout { "staged" } else { "cargo" }))
    }

    /// A new build starts as a copy of an older one, so dependencies are compiled once.
    fn seeded_build(&self, name: &str) -> Result<PathBuf> {
        let (own, _alone) = (self.build_of(name), self.hold.seeding.lock());
        let older = ["0", SUITE].map(|name| self.build_of(name)).into_iter().find(|older| has_content(older));
        if let Some(older) = older.filter(|_| !has_content(&own)) {
            remove(&own)?;
            copy_folder(&older, &own)?;
        }
        Ok(own)
    }

    /// An editable install names the user's tree, so every Python gets a module that moves such imports to the copy.
    fn lead_python_to(&self, mirror: &mut Mirror) -> Result<()> {
        let folder = mirror.side_folder().join("python");
        let paths = format!("{}\0{}", self.original.display(), mirror.seen_root().display());
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join("sitecustomize.py"), SITE))
            .and_then(|()| fs::write(folder.join("falsum-paths"), paths))
            .map_err(at_path(&folder))?;
        let given = std::env::var("PYTHONPATH").ok().filter(|given| !given.is_empty());
        let path = given.iter().fold(folder.display().to_string(), |path, given| format!("{path}:{given}"));
        mirror.env.insert("PYTHONPATH".to_owned(), Some(path));
        Ok(())
    }
}

fn has_content(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut children| children.next().is_some())
}
