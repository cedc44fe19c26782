//! Finds the installed packages that `mutate` names, and lists their source files.

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{AppSupport, Ecosystem, InstalledPackage, Registry};
use falsum_core::is_test_side;
use falsum_mutate::language_of;
use falsum_sandbox::Tree;

use crate::{Error, Result};

pub struct Package {
    pub ecosystem: &'static dyn Ecosystem,
    /// The package's folder as it appears in reports and in the mirror.
    pub path: PathBuf,
    pub location: PathBuf,
    /// The part of it that is to be mutated.
    pub chosen: PathBuf,
}

impl Package {
    /// Takes a package's name or folder, with or without a path in it. `None` if the pattern is about the project itself.
    pub fn named(root: &Path, pattern: &str, registry: &Registry) -> Result<Option<Self>> {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        let mut tools: Vec<_> =
            app_tools(registry).filter_map(|(tool, app)| Some((tool, app, app.packages_folder()?))).collect();
        // A name that several tools could find is first looked up where that needs no process.
        tools.sort_by_key(|(.., folder)| !root.join(folder).exists());
        let after = |folder: &str| pattern.rsplit_once(&format!("{folder}/")).map(|(_, inside)| inside);
        let is_own =
            pattern.is_empty() || pattern.contains(['*', '?', '[', '{']) || root.join(pattern).exists();
        if tools.iter().any(|(.., folder)| after(folder).is_some()) {
            tools.retain(|(.., folder)| after(folder).is_some());
        } else if is_own {
            return Ok(None);
        }
        let found = tools.into_iter().find_map(|(ecosystem, app, folder)| {
            let (package, inner) = app.find_package(root, Path::new(after(folder).unwrap_or(pattern)))?;
            (inner.as_os_str().is_empty() || package.place.join(&inner).exists())
                .then_some((ecosystem, package, inner))
        });
        let (ecosystem, InstalledPackage { path, place }, inner) = found.ok_or_else(|| {
            Error::Usage(format!(
                "`{pattern}` in [web.falsify] is no path of the project, and no package that is installed for it; \
                 name a package as it is imported"
            ))
        })?;
        Ok(Some(Self {
            ecosystem,
            chosen: path.join(inner).components().collect(),
            path,
            location: place.canonicalize()?,
        }))
    }

    /// Returns each source file's path in the mirror, and its location on disk.
    pub fn sources(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        if self.location.is_file() {
            return Ok(vec![(self.path.clone(), self.location.clone())]);
        }
        let is_source = |file: &&Path| {
            language_of(file).is_some_and(|language| self.ecosystem.has_language(language.name()))
                && !is_test_side(file)
                && !file.with_file_name("").ends_with("migrations")
        };
        let tree = Tree::scan(&self.location, &[])?;
        Ok(tree
            .files()
            .filter(is_source)
            .map(|file| (self.path.join(file), self.location.join(file)))
            .collect())
    }
}

/// The ecosystems whose apps can be mutated.
pub fn app_tools(
    registry: &Registry,
) -> impl Iterator<Item = (&'static dyn Ecosystem, &'static dyn AppSupport)> + use<> {
    registry.all().filter_map(|tool| Some((tool, tool.app_support()?)))
}
