//! What the supervisor does about a call that changes a file.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, RenameFlags, StatxFlags, linkat, renameat_with, statx};
use rustix::io::Errno;

use super::caller::{Caller, Resolved};
use super::calls::Name;
use super::journal::Extent;
use super::{Halt, MOST_REPORTED, Ruling, Run, Supervisor};
use crate::Refusal;
use crate::child::TEMPORARY;
use crate::confine::{Area, Confinement};
use crate::files::{copy_with_times, expand_link, remove};
use crate::tree::PACKAGES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Write {
    Open {
        creates: bool,
        follows: bool,
    },
    /// `mkstemp` and `mkdtemp` make names that no other run will use, and are known by their flags.
    Create {
        is_unique: bool,
    },
    Remove,
    Change {
        follows: bool,
    },
    MoveAway,
    MoveOver,
}

impl Write {
    fn follows(self) -> bool {
        matches!(self, Self::Open { follows: true, .. } | Self::Change { follows: true })
    }

    /// Whether the call could change anything. If not, it fails by itself, with the error that callers expect.
    fn has_effect(self, path: &Path, facts: Option<&Metadata>) -> bool {
        match (self, facts) {
            (Self::Open { .. }, Some(facts)) => !facts.is_dir(),
            (Self::Create { .. }, Some(_)) => false,
            (_, Some(_)) => true,
            (Self::Open { creates: true, .. } | Self::Create { .. } | Self::MoveOver, None) => {
                path.parent().is_some_and(Path::is_dir)
            }
            (_, None) => false,
        }
    }

    fn extent(self) -> Extent {
        match self {
            Self::Remove | Self::MoveOver => Extent::Name,
            Self::MoveAway => Extent::Whole,
            _ => Extent::Itself,
        }
    }
}

/// Vite's caches and Falsum's own go by content, so they hold nothing of a mutant, and a warm runner relies on them.
fn is_runner_cache(path: &Path) -> bool {
    path.ancestors().any(|above| {
        let name = above.file_name().unwrap_or_default().as_encoded_bytes();
        (name.starts_with(b".vite") && above.parent().is_some_and(|folder| folder.ends_with(PACKAGES)))
            || above.ends_with("node_modules/.cache/falsum")
    })
}

/// Python and the JVM write these wherever they can, and go on just the same where they cannot.
fn is_optional(path: &Path) -> bool {
    path.iter().any(|part| part == "__pycache__" || part.as_encoded_bytes().starts_with(b"hsperfdata_"))
}

/// A process's own settings and descriptors, but not the kernel's.
fn is_of_process(path: &Path) -> bool {
    path.strip_prefix("/proc").is_ok_and(|inside| {
        inside.iter().next().is_some_and(|first| first.as_encoded_bytes().iter().all(u8::is_ascii_digit))
    })
}

impl Supervisor {
    /// Gets ready for a write, or refuses it. Gives the path, unless the call will change nothing.
    pub(super) fn write(
        &self,
        run: &mut Run,
        caller: &Caller,
        spelled: &Path,
        write: Write,
    ) -> Ruling<Option<PathBuf>> {
        loop {
            let Resolved { path, links } = caller.resolve(spelled, write.follows());
            let facts = fs::symlink_metadata(&path).ok();
            let is_output = || {
                links
                    .iter()
                    .any(|link| is_of_process(link) && (link.ends_with("fd/1") || link.ends_with("fd/2")))
            };
            if !write.has_effect(&path, facts.as_ref()) || is_of_process(&path) || is_output() {
                return Ok(None);
            }
            let area = self.policy.area_of(&path);
            if matches!(area, None | Some(Area::Closed | Area::Temporary)) {
                if is_optional(&path) {
                    return Err(Halt::Fails(libc::EACCES));
                }
                let is_in_copy =
                    |link: &&PathBuf| self.policy.copy.as_ref().is_some_and(|copy| link.starts_with(copy));
                let can_copy = facts
                    .as_ref()
                    .is_none_or(|facts| facts.is_dir() || facts.is_file() || facts.is_symlink());
                if let Some(link) = links.iter().rfind(is_in_copy).filter(|_| can_copy) {
                    self.copy_up(run, link)?;
                    continue;
                }
            }
            match area {
                Some(Area::Kept) => {
                    run.has_used_temporary |= path.starts_with(self.policy.own_folder.join(TEMPORARY))
                }
                Some(Area::Pages) if facts.is_some() && matches!(write, Write::Open { .. }) => {}
                Some(Area::Private)
                    if matches!(write, Write::Open { .. }) && run.journal.holds_open(&path) => {}
                Some(area @ (Area::Private | Area::Shared)) => self.save(run, &path, area, write.extent())?,
                Some(Area::Temporary) => self.write_temporary(run, &path, facts.is_some(), write)?,
                _ => return refuse(run, path, facts, write),
            }
            return Ok(Some(path));
        }
    }

    fn take_turn(&self) -> Ruling {
        let Some(turns) = &self.turns else { return Ok(()) };
        turns.try_to_take();
        if turns.is_ours() { Ok(()) } else { Err(Halt::Waits) }
    }

    fn save(&self, run: &mut Run, path: &Path, area: Area, extent: Extent) -> Ruling {
        if is_runner_cache(path) {
            return Ok(());
        } else if area == Area::Shared {
            self.take_turn()?;
        }
        let written = &mut run.effects.written;
        if written.len() < MOST_REPORTED && !run.journal.covers(path) && path.to_str().is_some() {
            written.push(path.to_owned());
        }
        Ok(run.journal.save(path, extent)?)
    }

    /// What was in the system's temporary folder before is the user's, unless the unmutated code changes it too.
    fn write_temporary(&self, run: &mut Run, path: &Path, exists: bool, write: Write) -> Ruling {
        if let Some(began) = self.policy.server_since {
            let older = fs::symlink_metadata(path)
                .ok()
                .filter(|facts| !facts.created().is_ok_and(|born| born > began));
            return older.map_or(Ok(()), |facts| refuse(run, path.to_owned(), Some(facts), write));
        } else if run.journal.covers(path) {
            return Ok(());
        } else if write != (Write::Create { is_unique: true }) {
            self.take_turn()?;
        }
        if exists && run.usual.as_ref().is_some_and(|usual| !usual.temporary_files.contains(path)) {
            return refuse(run, path.to_owned(), fs::symlink_metadata(path).ok(), write);
        } else if exists && path.to_str().is_some() {
            run.effects.usage.temporary_files.insert(path.to_owned());
        }
        Ok(run.journal.save(path, write.extent())?)
    }

    /// Replaces a link in the copy with what it leads to, one level deep.
    fn copy_up(&self, run: &mut Run, link: &Path) -> Ruling {
        let real = link.canonicalize().map_err(|_| Halt::Fails(libc::EACCES))?;
        match self.policy.area_of(link) {
            // A folder of links holds the same as a link to the folder, so there is nothing to undo.
            Some(Area::Shared) if real.is_dir() => self.take_turn()?,
            Some(area @ (Area::Private | Area::Shared)) if !real.is_dir() => {
                self.save(run, link, area, Extent::Itself)?
            }
            _ => {}
        }
        if real.is_dir() {
            return Ok(expand_link(link)?);
        }
        remove(link)?;
        Ok(copy_with_times(&real, link)?)
    }

    pub(super) fn rename(&self, run: &mut Run, caller: &Caller, [from, to]: [Name; 2], flags: i32) -> Ruling {
        let flags = RenameFlags::from_bits_retain(flags as u32);
        let over = if flags.contains(RenameFlags::EXCHANGE) { Write::MoveAway } else { Write::MoveOver };
        let Some(from) = self.write(run, caller, &caller.spelled(from)?, Write::MoveAway)? else {
            return Ok(());
        };
        let Some(to) = self.write(run, caller, &caller.spelled(to)?, over)? else { return Ok(()) };
        let mount_of = |path: &Path| {
            statx(CWD, path.parent()?, AtFlags::empty(), StatxFlags::MNT_ID)
                .ok()
                .map(|facts| facts.stx_mnt_id)
        };
        // Confinement must not make a rename fail that works for the user: an overlay cannot move a folder of the
        // layers below, and folders of one file system may be different mounts here.
        let is_folder = self.policy.confinement == Confinement::View && from.is_dir();
        if !(self.gaps.renames
            || is_folder
            || (from.parent() != to.parent() && mount_of(&from) != mount_of(&to)))
        {
            return Ok(());
        }
        match renameat_with(CWD, &from, CWD, &to, flags) {
            Err(Errno::XDEV) if flags.is_empty() => move_by_copy(&from, &to)?,
            moved => moved.map_err(std::io::Error::from)?,
        }
        Err(Halt::Done)
    }

    pub(super) fn link(&self, run: &mut Run, caller: &Caller, [from, to]: [Name; 2], flags: i32) -> Ruling {
        let follows = flags & libc::AT_SYMLINK_FOLLOW != 0;
        let spelled = caller.spelled(from)?;
        let Some(to) = self.write(run, caller, &caller.spelled(to)?, Write::Create { is_unique: false })?
        else {
            return Ok(());
        };
        let Resolved { path: from, .. } = caller.resolve(&spelled, follows);
        match self.policy.area_of(&from) {
            _ if !from.exists() && !from.is_symlink() => return Ok(()),
            // The file can be written through its new name.
            Some(area @ (Area::Private | Area::Shared)) => self.save(run, &from, area, Extent::Itself)?,
            Some(Area::Kept) => {}
            Some(Area::Temporary) if run.journal.covers(&from) => {}
            _ if from.is_file() => {
                return copy_with_times(&from, &to)
                    .map_or_else(|error| Err(error.into()), |()| Err(Halt::Done));
            }
            _ => return Err(Halt::Fails(libc::EXDEV)),
        }
        match linkat(CWD, &from, CWD, &to, AtFlags::empty()) {
            Err(Errno::XDEV) => copy_with_times(&from, &to)?,
            linked => linked.map_err(std::io::Error::from)?,
        }
        Err(Halt::Done)
    }
}

fn move_by_copy(from: &Path, to: &Path) -> std::io::Result<()> {
    match (fs::symlink_metadata(from)?.is_dir(), fs::symlink_metadata(to)) {
        (true, Ok(_)) => fs::remove_dir(to)?,
        (false, Ok(_)) => fs::remove_file(to)?,
        (_, Err(_)) => {}
    }
    copy_with_times(from, to)?;
    remove(from)
}

/// It counts as a refusal only if the call would have worked without confinement.
fn refuse<T>(run: &mut Run, path: PathBuf, facts: Option<Metadata>, write: Write) -> Ruling<T> {
    let user = rustix::process::getuid();
    let is_denied = |path: &Path| rustix::fs::access(path, Access::WRITE_OK) == Err(Errno::ACCESS);
    match (write, facts) {
        (Write::Change { .. }, Some(facts)) if !user.is_root() && facts.uid() != user.as_raw() => {
            Err(Halt::Fails(libc::EPERM))
        }
        (Write::Open { .. }, Some(_)) if is_denied(&path) => Err(Halt::Fails(libc::EACCES)),
        (Write::Open { .. } | Write::Change { .. }, Some(_)) => {
            run.refuse(Refusal::Write(path), libc::EACCES)
        }
        _ if path.starts_with("/proc")
            || path.starts_with("/sys")
            || path.parent().is_some_and(is_denied) =>
        {
            Err(Halt::Fails(libc::EACCES))
        }
        _ => run.refuse(Refusal::Write(path), libc::EACCES),
    }
}
