//! What a project needs from outside its root: path dependencies, and the rest of its repository.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use falsum_sandbox::Tree;

use super::normalize;
use crate::Result;
use crate::depth_in_repository;

const MANIFESTS: &[&str] =
    &["Cargo.toml", "go.mod", "go.work", "package.json", "pyproject.toml", ".cargo/config.toml"];

pub struct Surroundings {
    /// How many folders above the root a mirror must rebuild.
    pub levels: usize,
    packages: BTreeSet<PathBuf>,
    /// Single files that the code includes, and Cargo's settings in the folders above.
    files: BTreeSet<PathBuf>,
}

impl Surroundings {
    pub fn of(tree: &Tree) -> Self {
        let root = tree.root();
        let mut levels = depth_in_repository(root).unwrap_or(0);
        let mut packages = BTreeSet::new();
        let mut files: BTreeSet<PathBuf> =
            root.ancestors().skip(1).map(|above| above.join(".cargo/config.toml")).collect();
        let settings = tree.files().filter(|path| MANIFESTS.iter().any(|name| path.ends_with(name)));
        let code = tree.files().filter(|path| path.extension().is_some_and(|end| end == "rs"));
        let mut waiting: Vec<PathBuf> = settings.chain(code).map(|path| root.join(path)).collect();
        while let Some(file) = waiting.pop() {
            let base = file.ancestors().skip(1).find(|above| !above.ends_with(".cargo")).unwrap_or(root);
            let is_code = file.extension().is_some_and(|end| end == "rs");
            let text = fs::read_to_string(&file).unwrap_or_default();
            let is_go = file.ends_with("go.mod") || file.ends_with("go.work");
            let lines = text.lines().filter(|line| {
                is_go || ["path", "include", "\"file:", "\"link:"].iter().any(|word| line.contains(word))
            });
            for quoted in lines
                .flat_map(|line| line.split(|c: char| c == '"' || c == '\'' || (is_go && c.is_whitespace())))
                .map(|text| text.trim_start_matches("file:").trim_start_matches("link:"))
                .filter(|text| text.starts_with("../") || text.starts_with('/') || *text == "..")
            {
                let target = normalize(&base.join(quoted));
                let is_package = !is_code && MANIFESTS.iter().any(|name| target.join(name).exists());
                if quoted.starts_with("..") && (is_package || (is_code && target.is_file())) {
                    // The path may climb higher than the place where it ends.
                    let top = base
                        .ancestors()
                        .nth(quoted.split('/').take_while(|part| *part == "..").count())
                        .unwrap_or(base);
                    levels =
                        levels.max(root.ancestors().position(|above| top.starts_with(above)).unwrap_or(0));
                }
                if is_code && quoted.starts_with("..") && !target.starts_with(root) && target.is_file() {
                    files.insert(target);
                } else if is_package && !target.starts_with(root) && packages.insert(target.clone()) {
                    waiting.extend(MANIFESTS[..2].iter().map(|name| target.join(name)));
                }
            }
        }
        Self { levels, packages, files }
    }

    pub fn packages(&self) -> impl Iterator<Item = &Path> {
        self.packages.iter().chain(&self.files).map(PathBuf::as_path)
    }

    /// Whether an absolute path is part of what the project needs.
    pub fn holds(&self, path: &Path) -> bool {
        self.files.contains(path) || self.packages.iter().any(|package| path.starts_with(package))
    }

    /// A change outside the root voids verdicts too.
    pub fn digest(&self, root: &Path) -> Result<String> {
        let packages = self.packages.iter().map(|package| {
            Ok(Tree::scan(package, &[root.to_owned(), package.join("target")])?
                .digests(|_| true)?
                .joined(|_| true))
        });
        let files = self
            .files
            .iter()
            .filter_map(|file| fs::read(file).ok())
            .map(|bytes| Ok(blake3::hash(&bytes).to_string()));
        packages.chain(files).collect()
    }
}
