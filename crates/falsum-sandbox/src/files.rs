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

pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path).map_err(at_path(path))
}

pub(crate) fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Turns a link to a folder into a folder of links.
pub(crate) fn expand_link(path: &Path) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or_default();
    remove(path)?;
    fs::create_dir(path).map_err(at_path(path))?;
    children(&target).try_for_each(|child| link(&child.path(), &path.join(child.file_name())))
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
