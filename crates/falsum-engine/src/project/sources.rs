//! Which files are the product's own code, and which unit each belongs to.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use falsum_core::ecosystem::{Conventions, FileRole, Unit};
use falsum_core::{is_secondary_folder, is_test_side};
use falsum_mutate::language_of;
use falsum_sandbox::{Tree, is_hidden, output_of};

use super::Project;

pub struct Source {
    pub unit: usize,
    /// Git ignores it, or it looks built, copied or like a tool, so it is mutated only if a path names it.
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
        let mut sources = sources_of(&self.units, tree);
        self.set_ignored_aside(tree, &mut sources);
        sources
    }

    /// The product's files that a unit's tool builds, and that are in no language of Falsum's.
    pub(crate) fn sources_in_unknown_forms(&self, tree: &Tree) -> BTreeMap<PathBuf, Source> {
        let mut sources = BTreeMap::new();
        for (unit, Unit { folder, ecosystem, .. }) in self.units.iter().enumerate() {
            let Conventions { unknown_forms, vendor_folders, .. } = ecosystem.conventions();
            for path in tree.files().filter(|path| {
                path.extension().is_some_and(|end| unknown_forms.iter().any(|form| end == *form))
            }) {
                let Ok(inside) = path.strip_prefix(folder) else { continue };
                let is_secondary =
                    is_secondary_folder(inside) || vendor_folders.iter().any(|name| inside.starts_with(name));
                if !is_hidden(inside) && !is_test_side(inside) {
                    sources.insert(path.to_owned(), Source { unit, is_secondary, is_unclaimed: false });
                }
            }
        }
        self.set_ignored_aside(tree, &mut sources);
        sources
    }

    /// What git ignores was generated or downloaded. If that is all, the project itself lies in an ignored folder.
    fn set_ignored_aside(&self, tree: &Tree, sources: &mut BTreeMap<PathBuf, Source>) {
        let holds =
            |ignored: &HashSet<PathBuf>, path: &Path| path.ancestors().any(|above| ignored.contains(above));
        let ignored = self.ignored.get_or_init(|| {
            let ignored = ignored_by_git(self.root());
            let is_all =
                !ignored.is_empty() && sources_of(&self.units, tree).keys().all(|path| holds(&ignored, path));
            if is_all { HashSet::new() } else { ignored }
        });
        sources.iter_mut().for_each(|(path, source)| source.is_secondary |= holds(ignored, path));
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

/// The files and folders below `root`. Without git or a repository there are none.
fn ignored_by_git(root: &Path) -> HashSet<PathBuf> {
    let mut git = Command::new("git");
    git.args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
        .current_dir(root);
    // In a hook, these may be relative to another folder.
    let listing =
        output_of(git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE"));
    let names = listing.map(|done| done.stdout).unwrap_or_default();
    String::from_utf8_lossy(&names).split_terminator('\0').map(PathBuf::from).collect()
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
