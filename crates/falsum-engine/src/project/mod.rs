//! Finding the project: its root, the units in it, and which of its files are code to mutate.

pub(crate) mod places;
mod sources;
mod surroundings;
mod tooling;
mod units;
mod usual;
mod workspace;

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use falsum_sandbox::{Tree, at_path};

pub use sources::{Source, is_aside, is_code, is_for_tests};
pub use surroundings::Surroundings;
pub use tooling::test_script;
pub use units::{Kind, Unit};
pub use workspace::Workspace;

use crate::{Error, Result};

const TEST_FOLDERS: &[&str] = &["benches", "examples", "test", "tests"];

#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    /// Where its files are read: the root, or a checkout of another version of them.
    content: PathBuf,
    /// The checkout has its own version of a package outside the root.
    pub(crate) has_own_surroundings: bool,
    /// At least one.
    pub(crate) units: Vec<Unit>,
}

impl Project {
    pub const CONFIGURATION: &str = "falsum.toml";
    pub const DECISIONS: &str = "falsum-decisions.toml";

    /// The package or workspace around a folder; failing that, the nearest folder that Falsum was set up in.
    pub fn find(folder: &Path) -> Result<Self> {
        let (root, workspace) = units::root_of(&real(folder)?)?;
        let units = units::below(&root, workspace)?;
        Ok(Self { content: root.clone(), root, has_own_surroundings: false, units })
    }

    /// The root that [`Project::find`] would give, even if a manifest cannot be read.
    pub fn locate(folder: &Path) -> Result<PathBuf> {
        let folder = real(folder)?;
        let nearest = folder.ancestors().find(|above| above.join("Cargo.toml").exists()).unwrap_or(&folder);
        Ok(units::root_of(&folder).map_or_else(|_| nearest.to_owned(), |(root, _)| root))
    }

    pub(crate) fn at(root: &Path, content: &Path, has_own_surroundings: bool) -> Result<Self> {
        let units = units::below(content, None)?;
        Ok(Self { root: root.to_owned(), content: content.to_owned(), has_own_surroundings, units })
    }

    /// A web app, in which each script counts, with or without a manifest or tests.
    pub(crate) fn of_app(root: &Path) -> Result<Self> {
        let mut project = Self::at(&real(root)?, &real(root)?, false)?;
        let node = root.join("package.json").exists().then_some(Kind::Node { members: Vec::new() });
        let outer = [Kind::Loose].into_iter().chain(node).map(|kind| Unit { folder: PathBuf::new(), kind });
        project.units.retain(|unit| !matches!(unit.kind, Kind::Loose));
        project.units.splice(..0, outer);
        Ok(project)
    }

    /// Past the last comes the unit of the strays.
    pub(crate) fn unit(&self, index: usize) -> &Unit {
        static LOOSE: LazyLock<Unit> = LazyLock::new(|| Unit { folder: PathBuf::new(), kind: Kind::Loose });
        self.units.get(index).unwrap_or(&LOOSE)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn content(&self) -> &Path {
        &self.content
    }

    pub(crate) fn scan(&self, output: Option<&Path>) -> Result<Tree> {
        let inside = output.and_then(|output| output.strip_prefix(&self.root).ok());
        let mut leave_out = Vec::from_iter(inside.map(|inside| self.content.join(inside)));
        // Settings that bear on a verdict are part of its key, and decisions lie over verdicts, so neither voids any.
        leave_out.extend([Self::CONFIGURATION, Self::DECISIONS].map(|name| self.content.join(name)));
        for unit in &self.units {
            let folder = self.content.join(&unit.folder);
            match &unit.kind {
                Kind::Cargo(workspace) => {
                    leave_out.extend([workspace.build_folder.clone(), folder.join("target")])
                }
                Kind::Node { .. }
                    if folder.join("coverage").is_dir() && !folder.join("coverage/package.json").exists() =>
                {
                    leave_out.push(folder.join("coverage"));
                }
                kind => leave_out.extend(kind.products(&folder)),
            }
        }
        Ok(Tree::scan(&self.content, &leave_out)?)
    }
}

fn real(folder: &Path) -> Result<PathBuf> {
    let folder = folder.canonicalize().map_err(at_path(folder))?;
    if folder.to_str().is_none() {
        return Err(Error::Usage(format!("the path {} is not UTF-8; move the project", folder.display())));
    }
    Ok(folder)
}

/// Resolves `.` and `..` by the text alone, as Cargo does.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The path under which a tree lists a file: through links that stay inside it, but not those that leave it.
pub(crate) fn resolve(root: &Path, relative: &Path) -> PathBuf {
    let real = root.join(relative).canonicalize();
    real.ok()
        .and_then(|real| real.strip_prefix(root).ok().map(Path::to_owned))
        .unwrap_or_else(|| normalize(relative))
}
