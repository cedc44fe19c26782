//! One change: its base, the paths that differ, and the project as it will land.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::Registry;
use falsum_core::{Result, normalize};
use falsum_sandbox::{Stop, Supervisor, at_path};

use super::checkout::{check_out, is_in_installed};
use super::git::{Difference, Git, INDEX_VARIABLE};
use crate::Project;

/// Which change to judge.
pub struct Range {
    /// Up to the index, and not the working tree.
    pub staged: bool,
    /// From where HEAD parts from this commit, and not from HEAD.
    pub base: Option<String>,
}

pub struct Change {
    pub project: Project,
    /// `None` before the first commit.
    pub base: Option<String>,
    /// Those inside the project, relative to its root.
    pub(crate) differences: Vec<Difference>,
    /// Those elsewhere in the repository. Their paths start from the project's root too, with `..`.
    pub(super) outside: Vec<Difference>,
    /// It has a copy of the index, which git may refresh as it likes.
    git: Git,
    /// Its folder holds the copies.
    supervisor: Supervisor,
}

/// Whether git has started this process, or one above it, as a hook of a commit.
pub fn is_in_hook() -> bool {
    std::env::var_os(INDEX_VARIABLE).is_some()
}

pub fn head_of(root: &Path) -> Option<String> {
    Git { top: root.to_owned(), index: None }.commit("HEAD")
}

impl Change {
    pub fn open(root: &Path, range: &Range, registry: &'static Registry) -> Result<Self> {
        let (real, supervisor) = (Git::open(root)?, Supervisor::start(Stop::default())?);
        let home = supervisor.scratch().canonicalize()?;
        let index = real.path(&["rev-parse", "--git-path", "index"])?;
        let git = with_copy(&real, &index, &home.join("index"))?;
        let base = match &range.base {
            Some(name) => Some(git.merge_base(name)?),
            None => git.commit("HEAD"),
        };
        let from = base.clone().map_or_else(|| git.line(&["hash-object", "-t", "tree", "--stdin"]), Ok)?;
        let (project, mut differences) = if range.staged {
            (check_out(&git, root, &home.join("staged"), registry)?, git.differences(&["--cached", &from])?)
        } else {
            let mut differences = git.differences(&[&from])?;
            let untracked = git.fields(&["ls-files", "-z", "--others", "--exclude-standard"])?;
            let untracked =
                untracked.into_iter().map(PathBuf::from).filter(|path| !is_in_installed(&git.top.join(path)));
            differences.extend(untracked.map(|path| Difference { path, old: None, is_submodule: false }));
            (Project::at(root, root, registry)?, differences)
        };
        let inside = root.strip_prefix(&git.top).unwrap_or(Path::new(""));
        let to_top: PathBuf = inside.iter().map(|_| "..").collect();
        for Difference { path, .. } in &mut differences {
            *path = path.strip_prefix(inside).map_or_else(|_| to_top.join(&path), Path::to_owned);
        }
        // A file that has only left the index is there twice, first as deleted.
        differences.sort_by(|a, b| a.path.cmp(&b.path));
        differences.dedup_by(|a, b| a.path == b.path);
        let (outside, differences) = differences.into_iter().partition(|one| one.path.starts_with(".."));
        Ok(Self { project, base, differences, outside, git, supervisor })
    }

    /// What a file of the project held at the base, if the change has edited or deleted it.
    pub(crate) fn before(&self, difference: &Difference) -> Result<Option<Vec<u8>>> {
        difference.old.as_ref().map(|object| self.git.ask(&["cat-file", "blob", object])).transpose()
    }

    /// What any file held at the base. `path` starts from the project's root.
    pub(crate) fn committed(&self, path: &str) -> Option<Vec<u8>> {
        let place = normalize(&self.project.root().join(path));
        let inside = place.strip_prefix(&self.git.top).ok()?.to_str()?;
        self.git.ask(&["cat-file", "blob", &format!("{}:{inside}", self.base.as_ref()?)]).ok()
    }

    /// The text of `falsum.toml` at the base, if the change has touched it. It is empty if there was none.
    pub fn old_configuration(&self) -> Result<Option<Vec<u8>>> {
        let touched =
            self.differences.iter().find(|difference| difference.path == Path::new(Project::CONFIGURATION));
        touched.map(|difference| Ok(self.before(difference)?.unwrap_or_default())).transpose()
    }

    /// The project as it was at `base`.
    pub(super) fn check_out(&self, base: &str) -> Result<Project> {
        let home = self.supervisor.scratch().canonicalize()?;
        let git = with_copy(&self.git, &home.join("index"), &home.join("base-index"))?;
        git.ask(&["read-tree", "--reset", base])?;
        check_out(&git, self.project.root(), &home.join("base"), self.project.registry)
    }
}

/// The copy keeps the index's time, by which git knows the files that were edited in the same instant.
fn with_copy(git: &Git, index: &Path, copy: &Path) -> Result<Git> {
    if let Ok(facts) = fs::metadata(index) {
        fs::copy(index, copy).map_err(at_path(index))?;
        File::open(copy)?.set_modified(facts.modified()?)?;
    }
    Ok(Git { index: Some(copy.to_owned()), ..git.clone() })
}
