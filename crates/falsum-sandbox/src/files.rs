//! Writing, copying, linking and removing files, with errors that name the path.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

/// Names the path in an I/O error, which the standard library leaves out.
pub fn at_path(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Writes a user's file whole or not at all. It keeps its rights, and a link to it stays a link.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let real = path.canonicalize().unwrap_or(path.to_owned());
    let write = || {
        let folder = real.parent().unwrap_or(&real);
        fs::create_dir_all(folder)?;
        let mut new =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        new.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&real) {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_data()?;
        new.persist(&real)?;
        Ok(())
    };
    write().map_err(at_path(path))
}

/// Writes a file, with the folders above it, and never over another.
pub fn create_file(path: &Path, text: &str) -> io::Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::File::create_new(path)?.write_all(text.as_bytes())).map_err(at_path(path))
}

/// Makes a symbolic link at `path`.
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    symlink(target, path).map_err(at_path(path))
}

/// Removes whatever is at a path, even folders that have no right to be written.
pub fn remove(path: &Path) -> io::Result<()> {
    fn open_up(folder: &Path) {
        let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        let children = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = children.filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.for_each(|child| open_up(&child.path()));
    }
    match fs::symlink_metadata(path) {
        Ok(facts) if facts.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            open_up(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
    .map_err(at_path(path))
}

/// When a file or its name last changed. Unlike its time of modification, no program can set this.
pub fn last_change(facts: &fs::Metadata) -> std::time::SystemTime {
    use std::os::unix::fs::MetadataExt;
    std::time::UNIX_EPOCH + std::time::Duration::new(facts.ctime().max(0) as u64, facts.ctime_nsec() as u32)
}

pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path).map_err(at_path(path))
}

pub(crate) fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Turns a link to a folder into a folder of links.
pub(crate) fn expand_link(path: &Path) -> io::Result<()> {
    replace_link(path, |target, new| {
        fs::create_dir(new)?;
        children(target).try_for_each(|child| link(&child.path(), &new.join(child.file_name())))
    })
}

/// Turns a link into a copy of what it leads to.
pub(crate) fn copy_over_link(path: &Path) -> io::Result<()> {
    replace_link(path, copy_with_times)
}

/// Others may be reading through the link, so it stays until its replacement is whole.
fn replace_link(path: &Path, make: impl FnOnce(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
    let mut new = path.as_os_str().to_owned();
    new.push(".falsum-new");
    let new = Path::new(&new);
    let made = make(&path.canonicalize().unwrap_or_default(), new);
    let replaced = made
        .and_then(|()| fs::rename(new, path).or_else(|_| remove(path).and_then(|()| fs::rename(new, path))));
    replaced.inspect_err(|_| drop(remove(new))).map_err(at_path(path))
}

/// Whether a folder has few files and few bytes, all of which can be read.
#[cfg(target_os = "linux")]
pub(crate) fn is_small(folder: &Path) -> bool {
    let (mut waiting, mut entries, mut bytes) = (vec![folder.to_owned()], 0, 0);
    while let Some(folder) = waiting.pop() {
        for child in children(&folder) {
            let Ok(facts) = child.metadata() else { return false };
            (entries, bytes) = (entries + 1, bytes + facts.len());
            if entries > 64
                || bytes > 1 << 20
                || rustix::fs::access(child.path(), rustix::fs::Access::READ_OK).is_err()
            {
                return false;
            }
            waiting.extend(facts.is_dir().then(|| child.path()));
        }
    }
    true
}

/// Takes every right to a folder and its contents away from all but the owner.
pub fn keep_to_owner(path: &Path) {
    let Ok(facts) = fs::symlink_metadata(path) else { return };
    if facts.mode() & 0o077 != 0 && !facts.is_symlink() {
        let _ = fs::set_permissions(path, Permissions::from_mode(facts.mode() & !0o077));
    }
    if facts.is_dir() {
        children(path).for_each(|child| keep_to_owner(&child.path()));
    }
}

/// Frees a path below `top` that lies behind links: each linked folder on the way becomes a folder of links.
pub fn unlink_below(top: &Path, relative: &Path) -> io::Result<()> {
    let mut path = top.to_owned();
    for part in relative {
        if path.is_symlink() {
            expand_link(&path)?;
        }
        path.push(part);
    }
    remove(&path)
}

/// Copies a build folder with its files' times. The copy appears whole or not at all.
pub fn copy_folder(source: &Path, copy: &Path) -> io::Result<()> {
    let partial = copy.with_extension("partial");
    remove(&partial)?;
    copy_with_times(source, &partial).map_err(at_path(&partial))?;
    fs::rename(&partial, copy).map_err(at_path(copy))
}

pub(crate) fn copy_with_times(source: &Path, copy: &Path) -> io::Result<()> {
    let facts = fs::symlink_metadata(source)?;
    if facts.is_symlink() {
        return symlink(fs::read_link(source)?, copy);
    } else if facts.is_dir() {
        fs::create_dir(copy)?;
        for child in fs::read_dir(source)? {
            let child = child?;
            copy_with_times(&child.path(), &copy.join(child.file_name()))?;
        }
    } else if facts.is_file() {
        fs::copy(source, copy)?;
    } else {
        return Ok(());
    }
    File::open(copy)?.set_modified(facts.modified()?)
}

/// Writes an executable script, and leaves it alone if it is already right.
pub fn write_script(path: &Path, text: &str) -> io::Result<()> {
    if !fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        fs::write(path, text).map_err(at_path(path))?;
    }
    fs::set_permissions(path, Permissions::from_mode(0o755)).map_err(at_path(path))
}
