//! The folder that holds all of a run's copies: outside the repository, for its owner alone, and gone afterwards.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::at_path;
use crate::files::remove;

const PREFIX: &str = "falsum-";
const ENOUGH_ROOM: u64 = 256 << 20;
/// A socket's whole path has room for 108 bytes.
const LONGEST_PATH: usize = 64;

pub(crate) fn private_folder(parent: &Path) -> io::Result<PathBuf> {
    let made =
        tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(parent);
    Ok(made.map_err(at_path(parent))?.keep())
}

/// The folders in which any program may keep temporary files, the user's own choice first.
pub(super) fn temporary_folders() -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = Vec::new();
    for folder in [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()] {
        folders.extend(folder.canonicalize().ok().filter(|real| !folders.contains(real)));
    }
    folders
}

/// The free bytes of a temporary folder, or why it will not do.
fn room_in(folder: &Path, repository: &Path) -> Result<u64, &'static str> {
    let facts = rustix::fs::statvfs(folder).map_err(|_| "cannot be read")?;
    #[cfg(target_os = "linux")]
    if facts.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
        return Err("is mounted noexec");
    }
    if folder.starts_with(repository) {
        Err("is inside the repository")
    } else if rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_err() {
        Err("cannot be written")
    } else if folder.to_str().is_none_or(|path| path.len() > LONGEST_PATH) {
        Err("has too long a path for a socket")
    } else {
        Ok(facts.f_bavail.saturating_mul(facts.f_frsize))
    }
}

/// The first temporary folder that has room; failing that, the one with the most.
pub(super) fn choose_parent(repository: &Path) -> io::Result<PathBuf> {
    let folders = temporary_folders();
    let rooms = folders
        .iter()
        .filter(|folder| !folder.starts_with("/dev"))
        .map(|folder| (folder, room_in(folder, repository)));
    let rooms: Vec<_> = rooms.collect();
    let fit = rooms.iter().filter_map(|(folder, room)| Some((*folder, room.ok()?)));
    let best = fit.rev().max_by_key(|(_, room)| ENOUGH_ROOM.min(*room));
    best.map(|(folder, _)| folder.clone()).ok_or_else(|| {
        let faults =
            rooms.iter().filter_map(|(folder, room)| Some(format!("{} {}", folder.display(), room.err()?)));
        io::Error::other(format!(
            "there is no temporary folder to work in: {}. Name another in TMPDIR.",
            faults.collect::<Vec<_>>().join("; ")
        ))
    })
}

/// Caches go by paths, so the folder has the same one in every run of a `state`, unless that is taken.
pub(super) fn make(parent: &Path, state: &Path) -> io::Result<PathBuf> {
    let digest = blake3::hash(state.as_os_str().as_encoded_bytes()).to_hex();
    let folder = parent.join(format!("{PREFIX}{digest:.12}"));
    // It is left over if its supervisor was killed too. One that is still in use is locked.
    let is_ours = fs::symlink_metadata(&folder)
        .is_ok_and(|facts| facts.is_dir() && facts.uid() == rustix::process::geteuid().as_raw());
    if let Some(_unused) =
        is_ours.then(|| File::open(&folder).ok()).flatten().filter(|old| old.try_lock().is_ok())
    {
        let _ = remove(&folder);
    }
    DirBuilder::new().mode(0o700).create(&folder).map(|()| folder).or_else(|_| private_folder(parent))
}
