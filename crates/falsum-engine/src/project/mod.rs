//! Finding the project: its root, its manifests, and which of its files are code to mutate.

mod surroundings;
mod workspace;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use falsum_sandbox::{Tree, at_path};

pub use surroundings::Surroundings;
pub use workspace::Workspace;

use crate::{Error, Result};

const TEST_FOLDERS: &[&str] = &["benches", "examples", "test", "tests"];

#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    pub(crate) workspace: Option<Workspace>,
}

impl Project {
    pub const CONFIGURATION: &str = "falsum.toml";

    /// The Cargo workspace around a folder; failing that, the nearest folder that Falsum was set up in.
    pub fn find(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(at_path(folder))?;
        if folder.to_str().is_none() {
            return Err(Error::Usage(format!(
                "the path {} is not UTF-8; move the project",
                folder.display()
            )));
        }
        let holding = |name: &str| folder.ancestors().find(|above| above.join(name).exists());
        match holding("Cargo.toml") {
            Some(package) => {
                let (root, workspace) = Workspace::read(package)?;
                Ok(Self { root, workspace: Some(workspace) })
            }
            None => {
                let root = holding(Self::CONFIGURATION).or_else(|| holding(".falsum")).unwrap_or(&folder);
                Ok(Self { root: root.to_owned(), workspace: None })
            }
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn scan(&self, output: Option<&Path>) -> Result<Tree> {
        let mut leave_out = Vec::from_iter(output.map(Path::to_owned));
        // Settings that bear on a verdict are part of its key, so the file need not void any.
        leave_out.push(self.root.join(Self::CONFIGURATION));
        leave_out.extend(
            self.workspace
                .iter()
                .flat_map(|workspace| [workspace.build_folder.clone(), self.root.join("target")]),
        );
        Ok(Tree::scan(&self.root, &leave_out)?)
    }

    /// The files of the product itself, without tests, examples and build scripts.
    pub(crate) fn sources(&self, tree: &Tree) -> BTreeSet<PathBuf> {
        match &self.workspace {
            Some(workspace) => workspace.sources(tree),
            None => {
                let code = tree.files().filter(|path| falsum_mutate::language_of(path).is_some());
                code.filter(|path| !path.iter().any(|part| TEST_FOLDERS.iter().any(|name| part == *name)))
                    .map(Path::to_owned)
                    .collect()
            }
        }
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
