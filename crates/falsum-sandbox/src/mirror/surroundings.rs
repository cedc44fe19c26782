//! What a copy of a project needs around it: the rest of its repository, a `.git` and a home folder of its own.
//!
//! They are made of links. The supervisor replaces a link with a copy before a write passes through it.

use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::files::{at_path, children, copy_with_times, expand_link, link, make_folder, remove};
use crate::tree::GIT;

/// Where programs keep their own folders in a home.
const PROGRAM_FOLDERS: &[&str] = &["", ".cache", ".config", ".local", ".local/share", ".local/state"];
const SMALL_FOLDER: usize = 32;

/// Rebuilds the `levels` folders above `original` in `home`, so that paths such as `../library` lead where they did.
/// Gives the empty folder that stands for `original`.
pub(super) fn surround(home: &Path, original: &Path, levels: usize) -> io::Result<PathBuf> {
    let mut root = home.to_owned();
    let steps: Vec<&Path> = original.ancestors().take(levels + 1).collect();
    for (depth, step) in steps.iter().rev().enumerate() {
        let name = step.file_name().unwrap_or("root".as_ref());
        if let Some(above) = step.parent().filter(|_| depth > 0) {
            let mut siblings =
                children(above).filter(|sibling| sibling.file_name() != name && sibling.file_name() != GIT);
            siblings.try_for_each(|sibling| link(&sibling.path(), &root.join(sibling.file_name())))?;
        }
        root.push(name);
        make_folder(&root)?;
    }
    Ok(root)
}

/// The folders that a `.git` stands for: the working tree's own, and the one that it shares with other working trees.
pub(crate) fn git_folders(git: &Path) -> Option<(PathBuf, PathBuf)> {
    let pointed = |file: &Path, prefix: &str| {
        let text = fs::read_to_string(file).ok()?;
        file.parent()?.join(text.strip_prefix(prefix)?.trim()).canonicalize().ok()
    };
    let own = if git.is_dir() { git.canonicalize().ok()? } else { pointed(git, "gitdir:")? };
    Some((own.clone(), pointed(&own.join("commondir"), "").unwrap_or(own)))
}

/// Makes a repository at `copy` with the refs and the index of the real one, whose objects it borrows.
pub(super) fn copy_git(git: &Path, copy: &Path) -> io::Result<()> {
    let Some((own, common)) = git_folders(git) else { return Ok(()) };
    make_folder(&copy.join("objects/info"))?;
    let objects = [common.join("objects").as_os_str().as_bytes(), b"\n"].concat();
    fs::write(copy.join("objects/info/alternates"), objects).map_err(at_path(copy))?;
    for child in [&own, &common].into_iter().flat_map(|folder| children(folder)) {
        let (name, path) = (child.file_name(), copy.join(child.file_name()));
        let is_left_out =
            ["commondir", "gitdir", "worktrees", "config.worktree"].iter().any(|left| name == *left)
                || path.extension().is_some_and(|end| end == "lock")
                || (name == "refs" && own != common && child.path().starts_with(&own));
        if is_left_out || path.symlink_metadata().is_ok() {
            continue;
        } else if child.path().is_dir() && name != "refs" && name != "reftable" {
            link(&child.path(), &path)?;
            continue;
        }
        // Git would write through a link, and may be removing a file of its own just now.
        match child.path().canonicalize().and_then(|real| copy_with_times(&real, &path)) {
            Err(error)
                if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) =>
            {
                return Err(at_path(&path)(error));
            }
            _ => {}
        }
    }
    // The last value of a key wins. A submodule names its real working tree, and a linked one may be of a bare repository.
    let settings = copy.join("config");
    let _ = fs::set_permissions(&settings, std::os::unix::fs::PermissionsExt::from_mode(0o600));
    let mut file =
        fs::File::options().create(true).append(true).open(&settings).map_err(at_path(&settings))?;
    file.write_all(b"\n[core]\n\tbare = false\n\tworktree = ..\n")
}

/// Makes `copy` look like the home folder. Programs' own small folders are real ones, since code that empties or
/// removes its folder refuses a link. Whatever `stays_linked` is written in its real place.
pub(super) fn copy_home(home: &Path, copy: &Path, stays_linked: impl Fn(&Path) -> bool) -> io::Result<()> {
    remove(copy)?;
    link(home, copy)?;
    let expand = |relative: &Path| {
        let (real, path) = (home.join(relative), copy.join(relative).components().collect::<PathBuf>());
        let is_ours = path.parent().is_some_and(|above| above.canonicalize().is_ok_and(|real| real == above));
        (is_ours && path.is_symlink() && real.is_dir() && !stays_linked(&real))
            .then(|| expand_link(&path))
            .transpose()
    };
    PROGRAM_FOLDERS.iter().try_for_each(|folder| expand(Path::new(folder)).map(drop))?;
    for folder in PROGRAM_FOLDERS.iter().map(Path::new) {
        for child in children(&home.join(folder)) {
            let is_of_program =
                !folder.as_os_str().is_empty() || child.file_name().as_bytes().starts_with(b".");
            if is_of_program && children(&child.path()).nth(SMALL_FOLDER).is_none() {
                expand(&folder.join(child.file_name()))?;
            }
        }
    }
    if copy.is_symlink() { expand_link(copy) } else { Ok(()) }
}
