//! Paths inside a project.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::ops::Deref;
use std::path::{Component, Path, PathBuf};

use derive_more::Display;
use serde::{Deserialize, Serialize};

/// A UTF-8 path that starts from the root of a project or of a unit, as reports show it. The root itself is empty.
#[derive(Clone, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RelativePath(String);

impl RelativePath {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn as_path(&self) -> &Path {
        Path::new(&self.0)
    }

    /// The path of something that is inside this folder.
    pub fn join(&self, inner: &str) -> Self {
        if self.is_empty() { inner.into() } else { Self(format!("{self}/{inner}")) }
    }

    /// This path as it is seen from a folder, if it is inside that.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        self.as_path().strip_prefix(folder).ok().map(Self::from)
    }
}

impl Deref for RelativePath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for RelativePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<Path> for RelativePath {
    fn as_ref(&self) -> &Path {
        self.as_path()
    }
}

impl AsRef<OsStr> for RelativePath {
    fn as_ref(&self) -> &OsStr {
        self.0.as_ref()
    }
}

impl From<&str> for RelativePath {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl From<String> for RelativePath {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&Path> for RelativePath {
    fn from(path: &Path) -> Self {
        Self(path.to_string_lossy().into_owned())
    }
}

impl From<RelativePath> for PathBuf {
    fn from(path: RelativePath) -> Self {
        path.0.into()
    }
}

/// Resolves `.` and `..` by the text alone, without following links.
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

/// The path under which a tree lists a file. It follows links that stay inside `root`, but not those that leave it.
pub fn resolve(root: &Path, relative: &Path) -> PathBuf {
    let real = root.join(relative).canonicalize().ok();
    real.and_then(|real| real.strip_prefix(root).ok().map(Path::to_owned))
        .unwrap_or_else(|| normalize(relative))
}

/// How many levels a folder lies below the top of its git repository, if it is in one.
pub fn depth_in_repository(folder: &Path) -> Option<usize> {
    folder.ancestors().position(|above| above.join(".git").exists())
}
