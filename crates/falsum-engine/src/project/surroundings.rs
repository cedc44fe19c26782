//! What a project needs from outside its root, such as path dependencies. A change there invalidates verdicts too.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{Reference, Registry};
use falsum_core::{Result, depth_in_repository, normalize};
use falsum_sandbox::Tree;

pub struct Surroundings {
    /// How many folders above the root a mirror must rebuild.
    pub levels: usize,
    folders: BTreeSet<PathBuf>,
    /// Some of these need not exist, such as settings that a tool looks for in each folder above.
    files: BTreeSet<PathBuf>,
}

impl Surroundings {
    pub fn of(tree: &Tree, registry: &Registry) -> Self {
        let root = tree.root();
        let mut found = Self {
            levels: depth_in_repository(root).unwrap_or(0),
            folders: BTreeSet::new(),
            files: BTreeSet::new(),
        };
        let mut waiting: Vec<PathBuf> = tree.files().map(|path| root.join(path)).collect();
        while let Some(file) = waiting.pop() {
            for reference in registry.all().flat_map(|tool| tool.references(&file)) {
                waiting.extend(found.add(root, &reference, registry));
            }
        }
        found
    }

    /// Gives the files that this brings in, and that may refer to more.
    fn add(
        &mut self,
        root: &Path,
        Reference { base, path, is_package }: &Reference,
        registry: &Registry,
    ) -> Vec<PathBuf> {
        let target = normalize(&base.join(path));
        // A folder around the project may be the user's whole home.
        let is_meant = match *is_package || root.starts_with(&target) {
            true => registry.has_manifest(&target),
            false => path.is_absolute() || target.exists(),
        };
        if !is_meant {
            return Vec::new();
        }
        // The path may climb higher than the place where it ends.
        let top = base.ancestors().nth(normalize(path).iter().take_while(|part| *part == "..").count());
        if let Some(top) = top.filter(|_| path.is_relative()) {
            self.levels =
                self.levels.max(root.ancestors().position(|above| top.starts_with(above)).unwrap_or(0));
        }
        if target.starts_with(root) {
            Vec::new()
        } else if !target.is_dir() {
            Vec::from_iter(self.files.insert(target.clone()).then_some(target).filter(|file| file.is_file()))
        } else if self.folders.insert(target.clone()) {
            tracing::debug!(folder = %target.display(), "the build reads a folder outside the project");
            fs::read_dir(target).into_iter().flatten().flatten().map(|child| child.path()).collect()
        } else {
            Vec::new()
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().chain(&self.files).map(PathBuf::as_path)
    }

    /// Whether an absolute path is part of what the project needs.
    pub fn holds(&self, path: &Path) -> bool {
        self.files.contains(path) || self.folders.iter().any(|folder| path.starts_with(folder))
    }

    pub fn digest(&self, root: &Path, registry: &Registry) -> Result<String> {
        let folders = self.folders.iter().map(|folder| {
            let tools = registry.all().filter(|tool| tool.has_manifest(folder));
            let built = tools.flat_map(|tool| tool.conventions().build_folders).map(|name| folder.join(name));
            let leave_out: Vec<PathBuf> = built.chain([root.to_owned()]).collect();
            Ok(Tree::scan(folder, &leave_out)?.digests(|_| true)?.joined(|_| true))
        });
        let files = self.files.iter().filter_map(|file| fs::read(file).ok());
        folders.chain(files.map(|bytes| Ok(blake3::hash(&bytes).to_string()))).collect()
    }
}
