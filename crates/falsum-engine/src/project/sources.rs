//! Which files are the product's own code, and which unit each belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{FileRole, Unit};
use falsum_mutate::language_of;
use falsum_sandbox::Tree;

use super::Project;

pub struct Source {
    pub unit: usize,
    /// It looks built, copied or like a tool, so it is mutated only if a path names it.
    pub is_secondary: bool,
    /// No manifest above it is for its language, so only a command can test it.
    pub is_unclaimed: bool,
}

pub fn is_code(path: &Path) -> bool {
    language_of(path).is_some()
}

impl Project {
    /// The files of the product itself, without tests, examples and build scripts.
    pub fn sources(&self, tree: &Tree) -> BTreeMap<PathBuf, Source> {
        sources_of(&self.units, tree)
    }

    /// As [`Project::sources`], with the unclaimed files too. Those are secondary, and belong to the fallback unit.
    pub(crate) fn all_sources(&self, tree: &Tree) -> BTreeMap<PathBuf, Source> {
        let is_claimed = |path: &Path| {
            let language = language_of(path).map_or("", |language| language.name());
            self.units
                .iter()
                .any(|unit| path.starts_with(&unit.folder) && unit.ecosystem.has_language(language))
        };
        let all = sources_of(std::slice::from_ref(&self.fallback), tree).into_keys();
        let source = || Source { unit: self.units.len(), is_secondary: true, is_unclaimed: true };
        all.filter(|path| !is_claimed(path)).map(|path| (path, source())).chain(self.sources(tree)).collect()
    }
}

fn sources_of(units: &[Unit], tree: &Tree) -> BTreeMap<PathBuf, Source> {
    let (mut sources, mut glue) = (BTreeMap::new(), Vec::new());
    // An inner unit comes later, and takes its files over.
    for (index, unit) in units.iter().enumerate() {
        for (path, role) in unit.ecosystem.file_roles(unit, tree) {
            let source =
                Source { unit: index, is_secondary: role == FileRole::Secondary, is_unclaimed: false };
            match role {
                FileRole::Product | FileRole::Secondary => drop(sources.insert(path, source)),
                FileRole::NotProduct => drop(sources.remove(&path)),
                FileRole::Glue => glue.push((path, &unit.folder)),
            }
        }
    }
    for (path, folder) in glue {
        if let Some(source) = sources.get_mut(&path).filter(|source| units[source.unit].folder == *folder) {
            source.is_secondary = true;
        }
    }
    sources
}
