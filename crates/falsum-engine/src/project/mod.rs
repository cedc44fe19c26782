//! Finding the project: its root, the units in it, and which of its files are code to mutate.

mod sources;
mod surroundings;
mod units;
mod workspace;

use std::path::{Component, Path, PathBuf};

use falsum_sandbox::{Tree, at_path};

pub use sources::Source;
pub use surroundings::Surroundings;
pub use units::{Kind, Unit};
pub use workspace::Workspace;

use crate::{Error, Result};

const TEST_FOLDERS: &[&str] = &["benches", "examples", "test", "tests"];

#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    /// At least one.
    pub(crate) units: Vec<Unit>,
}

impl Project {
    pub const CONFIGURATION: &str = "falsum.toml";

    /// The package or workspace around a folder; failing that, the nearest folder that Falsum was set up in.
    pub fn find(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(at_path(folder))?;
        if folder.to_str().is_none() {
            return Err(Error::Usage(format!(
                "the path {} is not UTF-8; move the project",
                folder.display()
            )));
        }
        let (root, workspace) = units::root_of(&folder)?;
        Ok(Self { units: units::below(&root, workspace)?, root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn scan(&self, output: Option<&Path>) -> Result<Tree> {
        let mut leave_out = Vec::from_iter(output.map(Path::to_owned));
        // Settings that bear on a verdict are part of its key, so the file need not void any.
        leave_out.push(self.root.join(Self::CONFIGURATION));
        for unit in &self.units {
            let folder = self.root.join(&unit.folder);
            match &unit.kind {
                Kind::Cargo(workspace) => {
                    leave_out.extend([workspace.build_folder.clone(), folder.join("target")])
                }
                Kind::Node { .. }
                    if folder.join("coverage").is_dir() && !folder.join("coverage/package.json").exists() =>
                {
                    leave_out.push(folder.join("coverage"));
                }
                _ => {}
            }
        }
        Ok(Tree::scan(&self.root, &leave_out)?)
    }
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
