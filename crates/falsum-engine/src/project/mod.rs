//! Finding the project: its root, the units in it, and which of its files are code to mutate.

mod sources;
mod surroundings;
mod units;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use falsum_core::ecosystem::{Registry, Unit};
use falsum_core::{Error, Result};
use falsum_mutate::language_of;
use falsum_sandbox::{Tree, at_path};

pub use self::sources::{Source, is_code};
pub use self::surroundings::Surroundings;

pub struct Project {
    pub registry: &'static Registry,
    root: PathBuf,
    /// Where its files are read: the root, or a checkout of another version of them.
    content: PathBuf,
    /// The checkout has its own version of a package outside the root.
    pub(crate) has_own_surroundings: bool,
    /// There is at least one, and the outer ones come first.
    pub units: Vec<Unit>,
    /// The unit of the files that no other is for. Its index comes after the last.
    fallback: Unit,
    /// What git ignores, once it has been asked.
    ignored: OnceLock<HashSet<PathBuf>>,
}

impl Project {
    pub const CONFIGURATION: &str = "falsum.toml";
    pub const DECISIONS: &str = "falsum-decisions.toml";

    /// The package or workspace around a folder. Failing that, it is the nearest folder that Falsum was set up in.
    pub fn find(folder: &Path, registry: &'static Registry) -> Result<Self> {
        let (root, found_by) = units::root_of(&real(folder)?, registry)?;
        let units = units::below(&root, found_by, registry)?;
        Ok(Self::of_units(registry, &root, &root, units))
    }

    /// The root that [`Project::find`] would give, even if a manifest cannot be read.
    pub fn locate(folder: &Path, registry: &Registry) -> Result<PathBuf> {
        let folder = real(folder)?;
        let nearest = || folder.ancestors().find(|above| registry.has_manifest(above)).unwrap_or(&folder);
        Ok(units::root_of(&folder, registry).map_or_else(|_| nearest().to_owned(), |(root, _)| root))
    }

    /// The project at `root`, with its files read from `content`.
    pub(crate) fn at(root: &Path, content: &Path, registry: &'static Registry) -> Result<Self> {
        Ok(Self::of_units(registry, root, content, units::below(content, None, registry)?))
    }

    /// A web app, in which each source file counts, with or without a manifest or tests.
    pub fn of_app(root: &Path, registry: &'static Registry) -> Result<Self> {
        let root = real(root)?;
        let mut project = Self::at(&root, &root, registry)?;
        project.units.retain(|unit| unit.ecosystem.name() != registry.fallback.name());
        project.units.insert(0, units::fallback(&root, registry));
        Ok(project)
    }

    fn of_units(registry: &'static Registry, root: &Path, content: &Path, units: Vec<Unit>) -> Self {
        let (fallback, root, content) =
            (units::fallback(content, registry), root.to_owned(), content.to_owned());
        Self {
            registry,
            root,
            content,
            has_own_surroundings: false,
            units,
            fallback,
            ignored: OnceLock::new(),
        }
    }

    pub fn unit(&self, index: usize) -> &Unit {
        self.units.get(index).unwrap_or(&self.fallback)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn content(&self) -> &Path {
        &self.content
    }

    /// Lists the project's files. `output` is the file that the report goes to, which is none of them.
    pub fn scan(&self, output: Option<&Path>) -> Result<Tree> {
        let inside = output.and_then(|output| output.strip_prefix(&self.root).ok());
        let mut leave_out = Vec::from_iter(inside.map(|inside| self.content.join(inside)));
        // Settings that bear on a verdict are part of its key, and decisions lie over verdicts, so neither invalidates any.
        leave_out.extend([Self::CONFIGURATION, Self::DECISIONS].map(|name| self.content.join(name)));
        leave_out.extend(self.units.iter().flat_map(|unit| unit.ecosystem.outputs(unit)));
        Ok(Tree::scan(&self.content, &leave_out)?)
    }

    /// The arguments with which the project's own runner, which is faster, judges these files as `command` would.
    pub fn runner_args(&self, command: &str, paths: &[&str]) -> Option<Vec<String>> {
        let languages: Vec<_> = paths.iter().filter_map(|path| language_of(Path::new(path))).collect();
        let count = |unit: &Unit| {
            languages.iter().filter(|language| unit.ecosystem.has_language(language.name())).count()
        };
        let [unit] = self.units.iter().filter(|unit| count(unit) > 0).collect::<Vec<_>>()[..] else {
            return None;
        };
        (unit.folder.is_empty() && count(unit) == languages.len())
            .then(|| unit.ecosystem.runner_args(unit, command))?
    }
}

fn real(folder: &Path) -> Result<PathBuf> {
    let folder = folder.canonicalize().map_err(at_path(folder))?;
    if folder.to_str().is_none() {
        return Err(Error::Usage(format!("the path {} is not UTF-8; move the project", folder.display())));
    }
    Ok(folder)
}
