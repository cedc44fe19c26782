//! What the monitor does about a call that changes a file.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, RenameFlags, StatxFlags, linkat, renameat_with, statx};
use rustix::io::Errno;

use super::caller::{Caller, Resolved};
use super::calls::Name;
use super::journal::Extent;
use super::{Decision, Halt, MOST_REPORTED, Monitor, Run};
use crate::Refusal;
use crate::child::TEMPORARY;
use crate::confine::Area;
use crate::files::{copy_over_link, copy_with_times, expand_link, is_small, remove};
use crate::installed::is_runner_cache;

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

    pub(super) fn extent(self) -> Extent {
        match self {
            Self::Remove | Self::MoveOver => Extent::Name,
            Self::MoveAway => Extent::Whole,
            _ => Extent::Itself,
        }
    }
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

impl Monitor {
    /// Gets ready for a write, or refuses it. Gives the path, unless the call will change nothing.
    pub(super) fn write(
        &self,
        run: &mut Run,
        caller: &Caller,
        spelled: &Path,
        write: Write,
    ) -> Decision<Option<PathBuf>> {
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
                let can_copy = facts
                    .as_ref()
                    .is_none_or(|facts| facts.is_dir() || facts.is_file() || facts.is_symlink());
                if let Some(link) =
                    links.iter().rfind(|link| self.policy.is_in_copy(link)).filter(|_| can_copy)
                {
                    self.copy_up(run, link)?;
                    continue;
                }
            }
            match area {
                Some(Area::Kept) => {
                    run.has_used_temporary |= path.starts_with(self.policy.own_folder.join(TEMPORARY))
                }
                Some(Area::SharedFiles) if facts.is_some() && matches!(write, Write::Open { .. }) => {}
                Some(Area::Private)
                    if matches!(write, Write::Open { .. }) && run.journal.holds_open(&path) => {}
                Some(area @ (Area::Private | Area::Shared)) => self.save(run, &path, area, write.extent())?,
                Some(Area::Temporary) => self.write_temporary(run, &path, facts, write)?,
                _ => return refuse(run, path, facts, write),
            }
            if self.is_view() && self.policy.is_overlaid(&path) {
                self.require_copy_up(run, &path, write)?;
            }
            return Ok(Some(path));
        }
    }

    pub(super) fn take_turn(&self) -> Decision {
        let Some(turns) = &self.turns else { return Ok(()) };
        turns.try_to_take();
        if turns.is_ours() { Ok(()) } else { Err(Halt::Waits) }
    }

    fn save(&self, run: &mut Run, path: &Path, area: Area, extent: Extent) -> Decision {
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

    /// Replaces a link in the copy with what it leads to. A folder that is not small becomes a folder of links.
    fn copy_up(&self, run: &mut Run, link: &Path) -> Decision {
        let real = link.canonicalize().map_err(|_| Halt::Fails(libc::EACCES))?;
        if let Some(area @ (Area::Private | Area::Shared)) = self.policy.area_of(link) {
            self.save(run, link, area, Extent::Itself)?;
        }
        if real.is_dir() && !is_small(&real) {
            return Ok(expand_link(link)?);
        }
        Ok(copy_over_link(link)?)
    }

    /// An ordinary user's overlay cannot copy a file up whose owner or group is another than the user's own.
    fn require_copy_up(&self, run: &mut Run, path: &Path, write: Write) -> Decision {
        let changes_file =
            matches!(write, Write::Open { .. } | Write::Change { .. } | Write::MoveAway) && path.exists();
        let touched = if changes_file { path } else { path.parent().unwrap_or(path) };
        // This changes nothing, but makes the overlay try.
        match std::os::unix::fs::lchown(touched, None, None) {
            Err(error) if error.raw_os_error() == Some(libc::EOVERFLOW) => run
                .leave_view(format!("it writes to {}, which has another owner or group", touched.display())),
            _ => Ok(()),
        }
    }

    pub(super) fn rename(
        &self,
        run: &mut Run,
        caller: &Caller,
        [from, to]: [Name; 2],
        flags: i32,
    ) -> Decision {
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
        let is_folder = self.is_view() && from.is_dir();
        if !(self.limits.renames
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

    pub(super) fn link(&self, run: &mut Run, caller: &Caller, [from, to]: [Name; 2], flags: i32) -> Decision {
        let follows = flags & libc::AT_SYMLINK_FOLLOW != 0;
        let spelled = caller.spelled(from)?;
        let Some(to) = self.write(run, caller, &caller.spelled(to)?, Write::Create { is_unique: false })?
        else {
            return Ok(());
        };
        if caller.resolve(&spelled, follows).links.iter().any(|link| self.policy.is_in_copy(link)) {
            self.write(run, caller, &spelled, Write::Change { follows })?;
        }
        let Resolved { path: from, .. } = caller.resolve(&spelled, follows);
        match self.policy.area_of(&from) {
            _ if !from.exists() && !from.is_symlink() => return Ok(()),
            // The file can be written through its new name.
            Some(area @ (Area::Private | Area::Shared)) => self.save(run, &from, area, Extent::Itself)?,
            Some(Area::Kept) => {}
            Some(Area::Temporary) if run.journal.covers(&from) => {}
            _ => return Err(Halt::Fails(libc::EXDEV)),
        }
        let is_of_project = |path: &Path| {
            self.policy.area_of(path) == Some(Area::Private)
                && self.policy.project_folders.iter().any(|folder| path.starts_with(folder))
        };
        match linkat(CWD, &from, CWD, &to, AtFlags::empty()) {
            // A view is a file system of its own, while a copy shares one with the temporary folder.
            Err(Errno::XDEV) if self.is_view() && (is_of_project(&from) || is_of_project(&to)) => {
                match run.usual {
                    None => run.leave_view(format!("it makes a hard link to {}", from.display())),
                    Some(_) => run.refuse(Refusal::Write(to), libc::EXDEV),
                }
            }
            Err(error) => Err(Halt::Fails(error.raw_os_error())),
            Ok(()) => Err(Halt::Done),
        }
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
pub(super) fn refuse<T>(run: &mut Run, path: PathBuf, facts: Option<Metadata>, write: Write) -> Decision<T> {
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
