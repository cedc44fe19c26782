//! Finds the installed Node and Python packages that `mutate` names, and lists their source files.

use std::path::{Path, PathBuf};

use falsum_mutate::language_of;
use falsum_sandbox::Tree;

use crate::project::{is_for_tests, resolve};
use crate::runner::live::python_package;
use crate::{Error, Result};

pub const NODE: &str = "node_modules";
/// Stands for the project's Python environment, wherever that is.
pub const PYTHON: &str = "site-packages";

pub struct Package {
    /// The package's folder as it appears in reports and in the mirror.
    pub path: PathBuf,
    pub location: PathBuf,
    /// The part of it that is to be mutated.
    pub chosen: PathBuf,
}

impl Package {
    /// Takes a package's name or folder, with or without a path in it. `None` if the pattern is about the project itself.
    pub fn named(root: &Path, pattern: &str) -> Result<Option<Self>> {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        let after = |folder: &str| pattern.rsplit_once(&format!("{folder}/")).map(|(_, inside)| inside);
        let is_own =
            pattern.is_empty() || pattern.contains(['*', '?', '[', '{']) || root.join(pattern).exists();
        let name = match after(NODE).or(after(PYTHON)) {
            None if is_own => return Ok(None),
            inside => Path::new(inside.unwrap_or(pattern)),
        };
        let depth = if name.to_string_lossy().starts_with('@') { 2 } else { 1 };
        let (top, inner): (PathBuf, PathBuf) =
            (name.iter().take(depth).collect(), name.iter().skip(depth).collect());
        // pnpm keeps the files elsewhere below `node_modules`, and a workspace's package is the project's own.
        let in_node = resolve(root, &Path::new(NODE).join(&top));
        let found = if after(PYTHON).is_none() && root.join(&in_node).exists() {
            Some((in_node.clone(), root.join(in_node))).filter(|(path, _)| path.starts_with(NODE))
        } else {
            let location = python_package(root, top.to_string_lossy().trim_end_matches(".py"));
            location.and_then(|location| Some((Path::new(PYTHON).join(location.file_name()?), location)))
        };
        let exists = |(_, location): &(PathBuf, PathBuf)| {
            inner.as_os_str().is_empty() || location.join(&inner).exists()
        };
        let (path, location) = found.filter(exists).ok_or_else(|| {
            Error::Usage(format!(
                "`{pattern}` in [web.falsify] is no path of the project, and no package in its node_modules or its Python; \
                 name a Python package as it is imported"
            ))
        })?;
        Ok(Some(Self {
            chosen: path.join(inner).components().collect(),
            path,
            location: location.canonicalize()?,
        }))
    }

    /// Returns each source file's path in the mirror, and its location on disk.
    pub fn sources(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        if self.location.is_file() {
            return Ok(vec![(self.path.clone(), self.location.clone())]);
        }
        let is_source = |file: &&Path| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let folder = file.parent().unwrap_or(file);
            let languages: &[&str] = if self.is_node() { &["javascript", "typescript"] } else { &["python"] };
            language_of(file)
                .is_some_and(|language| languages.contains(&language.name()) && !language.is_auxiliary(&name))
                && !is_for_tests(folder)
                && !folder.ends_with("migrations")
        };
        let tree = Tree::scan(&self.location, &[])?;
        Ok(tree
            .files()
            .filter(is_source)
            .map(|file| (self.path.join(file), self.location.join(file)))
            .collect())
    }

    pub fn is_node(&self) -> bool {
        self.path.starts_with(NODE)
    }
}
