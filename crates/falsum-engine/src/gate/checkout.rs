//! A copy of the project as an index has it, with the ignored files that tests need.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::Registry;
use falsum_core::{Result, TestRole};
use falsum_sandbox::{Tree, at_path, copy_with_surroundings, is_installed, unlink_below};

use super::git::Git;
use crate::Project;
use crate::project::{Surroundings, is_code};

/// Installed packages belong to the snapshot, even where nobody has told git to ignore them.
pub fn is_in_installed(path: &Path) -> bool {
    path.ancestors().any(is_installed)
}

/// The project at `root` as the index of `git` has it. If the working tree is just that, nothing is copied to `home`.
pub fn check_out(git: &Git, root: &Path, home: &Path, registry: &'static Registry) -> Result<Project> {
    // Each path that differs in the working tree, and whether the index has a file for it.
    let mut stale: Vec<(PathBuf, bool)> = Vec::new();
    let edited = git.differences(&[])?.into_iter().filter(|difference| !difference.is_submodule);
    stale.extend(edited.map(|difference| (git.top.join(difference.path), difference.old.is_some())));
    // Git does not look at the files that it was told to assume unchanged, or to skip.
    for field in git.fields(&["ls-files", "-z", "-v"])? {
        let (tag, path) = field.as_bytes().split_at(2);
        let path = || git.top.join(std::ffi::OsStr::from_bytes(path));
        stale.extend((tag != b"H " && path().is_file()).then(|| (path(), true)));
    }
    let others = ["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"];
    let untracked =
        git.fields(&others)?.into_iter().map(|path| git.top.join(path).components().collect::<PathBuf>());
    stale.extend(untracked.filter(|path| !is_in_installed(path)).map(|path| (path, false)));
    // An ignored test would vouch for a commit that it is no part of.
    let ignored =
        git.fields(&[&others[..5], &["--ignored"]].concat())?.into_iter().map(|path| git.top.join(path));
    stale.extend(
        ignored
            .filter(|path| {
                path.strip_prefix(root).is_ok_and(|inside| TestRole::of(inside) == Some(TestRole::Test))
            })
            .map(|path| (path, false)),
    );
    if stale.is_empty() {
        return Project::at(root, root, registry);
    }

    let tree = Tree::scan(root, &stale.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>())?;
    let copy = copy_with_surroundings(tree, home, is_code)?;
    let depth = root.ancestors().position(|above| above == git.top).unwrap_or(0);
    let top = copy.ancestors().nth(depth).unwrap_or(home);
    // It marks how far up the project's paths may lead.
    if !top.join(".git").exists() {
        fs::create_dir(top.join(".git")).map_err(at_path(top))?;
    }
    let in_copy = |path: &Path| top.join(path.strip_prefix(&git.top).unwrap_or(path));
    let (inside, mut outside): (Vec<_>, Vec<_>) =
        stale.into_iter().partition(|(path, _)| path.starts_with(root));
    write(git, &inside, top, home)?;

    // The staged manifests say which packages outside the root are needed.
    let surroundings = Surroundings::of(&Tree::scan(&copy, &[])?, registry);
    outside.retain(|(path, _)| surroundings.holds(&in_copy(path)));
    write(git, &outside, top, home)?;
    let mut project = Project::at(root, &copy, registry)?;
    project.has_own_surroundings = !outside.is_empty();
    Ok(project)
}

fn write(git: &Git, stale: &[(PathBuf, bool)], top: &Path, home: &Path) -> Result<()> {
    // The copy has links to the user's own folders.
    for relative in stale.iter().filter_map(|(path, _)| path.strip_prefix(&git.top).ok()) {
        unlink_below(top, relative)?;
    }
    let wanted = stale.iter().filter(|(_, is_indexed)| *is_indexed);
    let paths = wanted.filter_map(|(path, _)| path.strip_prefix(&git.top).ok());
    let names: Vec<u8> = paths.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
    let list = home.with_extension("paths");
    fs::write(&list, names).map_err(at_path(&list))?;
    let prefix = format!("--prefix={}/", top.display());
    let check_out = |more: &[&str]| {
        git.feed(&[&["checkout-index", "-fz", "--stdin", &prefix], more].concat(), File::open(&list)?)
    };
    // Before 2.36 git has no such flag, and needs none.
    check_out(&["--ignore-skip-worktree-bits"]).or_else(|_| check_out(&[])).map(drop)
}
