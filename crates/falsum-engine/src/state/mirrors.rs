//! The mirrors of a state, and the build caches that outlive them.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::Ecosystem;
use falsum_core::{Result, TestRole};
use falsum_mutate::language_of;
use falsum_sandbox::{Mirror, copy_folder, remove};

use super::State;

/// The names of the mirrors of the first build and of the normal suite.
const FIRST: &str = "0";
const SUITE: &str = "suite";
const RUNNER_CACHE: &str = "runner";

impl State {
    /// A new mirror, which has nothing but the last incremental build.
    pub(super) fn open_mirror(&self, name: &str) -> Result<Mirror> {
        self.confinement()?;
        let full_name = format!("mirror-{name}{}", super::suffix_of(&self.unit_folder));
        let mut mirror =
            Mirror::open(&self.sandbox, &self.frozen, &full_name, self.unit_folder.as_path(), self.levels)?;
        for (tool, folder) in self.build_caches() {
            mirror.attach_cache(Path::new(folder), &self.seeded_build(tool, name)?)?;
            // That build may be of other text, and newer than the snapshot.
            mirror.empty(&self.snapshot)?;
        }
        if !mirror.is_view() {
            self.registry
                .all()
                .try_for_each(|tool| tool.set_up_copy(&self.snapshot, &self.original, &mut mirror))?;
        }
        Ok(mirror)
    }

    /// The mirror for the project's own test command, in which an incremental build sees only what was edited.
    pub(crate) fn suite_mirror(&self) -> Result<Mirror> {
        let mirror = self.open_mirror(SUITE)?;
        mirror.make_private();
        if let Some((tool, _)) = self.build_caches().next() {
            mirror.use_times(self.build_of(tool, SUITE).with_extension("json"));
        }
        Ok(mirror)
    }

    pub(super) fn attach_runner_cache(&self, mirror: &Mirror, cache: &Path, identity: &str) -> Result<()> {
        let is_source = |path: &Path| {
            language_of(path).is_some()
                && path.file_name().is_some_and(|name| TestRole::of(name.as_ref()).is_none())
        };
        let (paths, rest) =
            (self.snapshot.files().collect::<Vec<_>>(), self.digest_of_files(|path| !is_source(path)));
        let stamp = blake3::hash(format!("{identity} {rest} {paths:?}").as_bytes());
        let kept = self.cache.join(RUNNER_CACHE).join(&stamp.to_hex()[..24]);
        if cache.parent().is_some_and(|parent| self.original.join(parent).is_dir()) {
            if !kept.exists() {
                self.drop_runner_caches();
            }
            mirror.attach_cache(cache, &kept)?;
        }
        Ok(())
    }

    pub(crate) fn drop_runner_caches(&self) {
        let _ = remove(&self.cache.join(RUNNER_CACHE));
    }

    pub(super) fn has_both_builds(&self) -> bool {
        self.build_caches()
            .any(|(tool, _)| [FIRST, SUITE].iter().all(|name| has_content(&self.build_of(tool, name))))
    }

    fn build_caches(&self) -> impl Iterator<Item = (&'static dyn Ecosystem, &'static str)> {
        self.registry.all().filter_map(|tool| Some((tool, tool.build_cache(&self.snapshot)?)))
    }

    fn build_of(&self, tool: &dyn Ecosystem, mirror: &str) -> PathBuf {
        // Incremental builds go by the times of files, so one beside a checkout must never serve beside the user's tree.
        let is_beside_checkout =
            self.has_own_surroundings || (!self.unit_folder.is_empty() && self.content != self.original);
        self.cache.join(format!(
            "{}{}-{mirror}",
            if is_beside_checkout { "staged-" } else { "" },
            tool.name()
        ))
    }

    /// A new build starts as a copy of an older one, so that dependencies are compiled once.
    fn seeded_build(&self, tool: &dyn Ecosystem, mirror: &str) -> Result<PathBuf> {
        let (own, _alone) = (self.build_of(tool, mirror), self.guard.seeding.lock());
        let older =
            [FIRST, SUITE].map(|name| self.build_of(tool, name)).into_iter().find(|older| has_content(older));
        if let Some(older) = older.filter(|_| !has_content(&own)) {
            remove(&own)?;
            copy_folder(&older, &own)?;
        }
        Ok(own)
    }
}

fn has_content(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut children| children.next().is_some())
}
