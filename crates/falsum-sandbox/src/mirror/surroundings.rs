//! What a copy of a project needs around it: the folders above it, a `.git` and a home folder of its own.
//!
//! They are made of links. The monitor replaces a link with a copy before a write passes through it.

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::confine::USERS;
use crate::files::{at_path, children, copy_with_times, expand_link, link, make_folder, remove};
use crate::installed::GIT;

/// Where programs keep their own folders in a home.
const PROGRAM_FOLDERS: &[&str] = &["", ".cache", ".config", ".local", ".local/share", ".local/state"];
const XDG_VARIABLES: &[&str] = &["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
/// How many entries of one program's folder are made, from the top down.
const SMALL_FOLDER: usize = 48;

/// Rebuilds the folders above `content` in `top`, which stands for `/`, so that paths such as `../data` lead where they
/// do from `original`. Gives the empty folder that stands for both.
///
/// The `tool_homes` are left out. A tool that finds its settings both there and above the project applies them twice.
pub(super) fn surround(
    top: &Path,
    content: &Path,
    original: &Path,
    tool_homes: &[(String, PathBuf)],
) -> io::Result<PathBuf> {
    let root = top.join(original.strip_prefix("/").unwrap_or(original));
    make_folder(&root)?;
    let homes: Vec<PathBuf> = tool_homes.iter().filter_map(|(_, home)| home.canonicalize().ok()).collect();
    let is_tool_home = |path: &Path| path.canonicalize().is_ok_and(|real| homes.contains(&real));
    for (above, copy) in content.ancestors().zip(root.ancestors()).take(original.iter().count()).skip(1) {
        for sibling in children(above) {
            let (name, path) = (sibling.file_name(), copy.join(sibling.file_name()));
            if !(root.starts_with(&path) || name == GIT || is_tool_home(&sibling.path())) {
                link(&sibling.path(), &path)?;
            }
        }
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
        let is_of_program =
            |name: &PathBuf| !folder.as_os_str().is_empty() || name.as_os_str().as_bytes().starts_with(b".");
        let names =
            children(&home.join(folder)).map(|child| PathBuf::from(child.file_name())).filter(is_of_program);
        for own in names.map(|name| folder.join(name)) {
            let (mut waiting, mut entries) = (VecDeque::from([own]), 0);
            while let Some(inner) = waiting.pop_front() {
                let listed: Vec<_> = children(&home.join(&inner)).take(SMALL_FOLDER + 1).collect();
                entries += listed.len();
                if entries <= SMALL_FOLDER && expand(&inner)?.is_some() {
                    let folders =
                        listed.iter().filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()));
                    waiting.extend(folders.map(|child| inner.join(child.file_name())));
                }
            }
        }
    }
    if copy.is_symlink() { expand_link(copy) } else { Ok(()) }
}

/// Writes a list of users in which the `copy` stands for the home folder, for programs that do not go by `HOME`.
pub(super) fn copy_users(home: &Path, copy: &Path) -> io::Result<Option<PathBuf>> {
    let (Ok(users), Some(moved)) = (fs::read_to_string(USERS), copy.to_str()) else { return Ok(None) };
    let (own_id, file) = (rustix::process::getuid().as_raw().to_string(), copy.with_file_name("users"));
    let lines = users.lines().map(|line| match line.split(':').collect::<Vec<_>>()[..] {
        [name, password, id, group, about, folder, shell]
            if id == own_id && Path::new(folder).canonicalize().is_ok_and(|real| real == home) =>
        {
            [name, password, id, group, about, moved, shell].join(":") + "\n"
        }
        _ => format!("{line}\n"),
    });
    fs::write(&file, lines.collect::<String>()).map_err(at_path(&file))?;
    Ok(Some(file))
}

/// The real paths of the folders in which programs keep a user's files. Each may lie outside the home folder.
pub(crate) fn program_folders(home: &Path) -> impl Iterator<Item = PathBuf> {
    let named = XDG_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from);
    PROGRAM_FOLDERS
        .iter()
        .map(|name| home.join(name))
        .chain(named)
        .filter_map(|folder| folder.canonicalize().ok())
}

/// The variables that lead programs to the `copy` of the home folder. A folder outside it gets a link in it.
pub(super) fn variables_for(home: &Path, copy: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut variables = vec![("HOME".to_owned(), copy.to_owned())];
    for name in XDG_VARIABLES {
        let Some(given) = std::env::var_os(name).map(PathBuf::from).filter(|given| given.is_absolute())
        else {
            continue;
        };
        let real = given.canonicalize().unwrap_or(given);
        let moved = match real.strip_prefix(home) {
            Ok(inside) => copy.join(inside),
            Err(_) if real.is_dir() => link(&real, &copy.join(name)).map(|()| copy.join(name))?,
            Err(_) => copy.join(name),
        };
        variables.push(((*name).to_owned(), moved));
    }
    Ok(variables)
}
