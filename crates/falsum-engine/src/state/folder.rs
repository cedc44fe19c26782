//! The `.falsum` folder: making it for its owner alone, locking it, and removing it.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use falsum_core::{Error, Result};
use falsum_sandbox::{at_path, remove};

use crate::Project;

const FOLDER: &str = ".falsum";
/// Names a folder that holds `.falsum` in place of the project's root.
const HOME: &str = "FALSUM_HOME";
const LOCK: &str = "lock";
/// What the first release kept here: copies of the project with its `.env`, and the environment of each build.
const LEAKED: &[&str] = &[
    "caches",
    "go-places",
    "live",
    "mirror-",
    "node_modules",
    "python",
    "rust",
    "snapshot",
    "staged-",
    "stray-page",
    "switch",
    "unit-",
];

pub fn state_folder(root: &Path) -> PathBuf {
    let home = std::env::var_os(HOME).filter(|home| !home.is_empty());
    home.and_then(|home| std::path::absolute(home).ok()).unwrap_or(root.to_owned()).join(FOLDER)
}

/// Makes the folder, which has git ignore it, and gives its real path.
pub fn make_state_folder(root: &Path) -> Result<PathBuf> {
    let folder = state_folder(root);
    let make = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        // A volume or a restored cache may belong to another user.
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let ignore = folder.join(".gitignore");
        if !fs::read(&ignore).is_ok_and(|text| text == b"*\n") {
            let mut file = open_private(&ignore)?;
            file.write_all(b"*\n").and_then(|()| file.set_len(2))?;
        }
        folder.canonicalize()
    };
    make().map_err(|error| unwritable(&folder, error))
}

fn open_private(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).write(true).mode(0o600).open(path)
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Error::CannotJudge(format!(
            "cannot write {} ({error}). To keep Falsum's state elsewhere, name a folder in {HOME}.",
            path.display()
        )),
        _ => at_path(path)(error).into(),
    }
}

/// Gives whether there was anything to remove.
pub(super) fn remove_leaked(folder: &Path) -> Result<bool> {
    let is_leaked = |path: &PathBuf| {
        LEAKED.iter().any(|start| {
            path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(start.as_bytes())
        })
    };
    let leaked: Vec<PathBuf> =
        fs::read_dir(folder)?.flatten().map(|child| child.path()).filter(is_leaked).collect();
    leaked.iter().try_for_each(|path| remove(path))?;
    Ok(!leaked.is_empty())
}

/// The system lets go of the lock however the process ends.
pub(super) fn lock(folder: &Path) -> Result<File> {
    let path = folder.join(LOCK);
    let mut file = open_private(&path).map_err(|error| unwritable(&path, error))?;
    // `falsum status` holds the lock for an instant.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => {
                file.set_len(0)
                    .and_then(|()| write!(file, "{}", std::process::id()))
                    .map_err(at_path(&path))?;
                return Ok(file);
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(20)),
            Err(TryLockError::Error(error)) => return Err(at_path(&path)(error).into()),
        }
    }
    Err(Error::CannotJudge(format!(
        "another Falsum is already running in this project (process {}); wait for it, or watch it with `falsum status`",
        fs::read_to_string(&path).unwrap_or_default()
    )))
}

pub fn is_running(project: &Project) -> bool {
    File::open(state_folder(project.root()).join(LOCK))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Drops all state. Gives whether there was any.
pub fn clean(project: &Project) -> Result<bool> {
    let folder = state_folder(project.root());
    if !folder.exists() {
        return Ok(false);
    }
    let _lock = lock(&folder)?;
    remove(&folder)?;
    Ok(true)
}
