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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_adds_nothing_to_a_path_that_is_joined_to_it() {
        assert_eq!(RelativePath::default().join("a.py").as_str(), "a.py");
        assert_eq!(RelativePath::from("src".to_owned()).join("a.py").as_str(), "src/a.py");
    }

    #[test]
    fn a_path_is_below_a_folder_only_by_whole_names() {
        let path = RelativePath::from("src/app/a.py");
        assert_eq!(path.below(&"src".into()), Some("app/a.py".into()));
        assert_eq!(path.below(&"".into()), Some(path.clone()));
        assert_eq!(path.below(&"src/ap".into()), None);
        assert_eq!(Path::new(&path), Path::new("src/app/a.py"));
    }

    #[test]
    fn dots_are_resolved_as_far_as_the_text_allows() {
        for (path, normal) in
            [("./a/./b", "a/b"), ("a/b/../c", "a/c"), ("a/../../../b", "../../b"), ("a/..", "")]
        {
            assert_eq!(normalize(path.as_ref()), Path::new(normal));
        }
    }

    #[test]
    fn a_link_is_followed_only_if_it_stays_inside_the_root() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("root");
        std::fs::create_dir_all(root.join("real")).unwrap();
        std::os::unix::fs::symlink("real", root.join("inside")).unwrap();
        std::os::unix::fs::symlink("..", root.join("outside")).unwrap();
        for (path, resolved) in [("inside", "real"), ("./outside", "outside"), ("gone/../missing", "missing")]
        {
            assert_eq!(resolve(&root, path.as_ref()), Path::new(resolved));
        }
    }

    #[test]
    fn the_depth_in_a_repository_counts_from_the_nearest_one() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join(".git")).unwrap();
        std::fs::create_dir_all(folder.path().join("a/b")).unwrap();
        assert_eq!(depth_in_repository(folder.path()), Some(0));
        assert_eq!(depth_in_repository(&folder.path().join("a/b")), Some(2));
    }
}
