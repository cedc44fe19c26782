//! A thread that waits in a system call: reading its arguments, and finding the files that they name.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::calls::Name;

const PAGE: u64 = 4096;
const MOST_LINKS: usize = 40;

pub(super) struct Caller {
    pub id: u32,
    pub args: [u64; 6],
}

/// Where a path leads.
pub(super) struct Resolved {
    pub path: PathBuf,
    /// The links that were followed, in order.
    pub links: Vec<PathBuf>,
}

impl Caller {
    pub fn int(&self, place: usize) -> i32 {
        self.args[place] as i32
    }

    pub fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0u8; length];
        let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let theirs = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: our buffer has the length given, and the other address is only read by the kernel.
        match unsafe { libc::process_vm_readv(self.id as i32, &ours, 1, &theirs, 1, 0) } {
            count if count == length as isize => Ok(bytes),
            ..0 => Err(io::Error::last_os_error()),
            _ => Err(io::Error::from_raw_os_error(libc::EFAULT)),
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.read(0, 1).is_err_and(|error| error.raw_os_error() == Some(libc::EPERM))
    }

    /// Our own descriptor for what one of the caller's stands for.
    pub fn descriptor(&self, place: usize) -> io::Result<OwnedFd> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id))?;
        let id =
            status.lines().find_map(|line| Pid::from_raw(line.strip_prefix("Tgid:")?.trim().parse().ok()?));
        let process = pidfd_open(id.ok_or(io::ErrorKind::NotFound)?, PidfdFlags::empty())?;
        Ok(pidfd_getfd(process, self.int(place), PidfdGetfdFlags::empty())?)
    }

    /// A text may end just before memory that is not there, so no read crosses a page.
    fn text(&self, mut address: u64) -> io::Result<PathBuf> {
        let mut text = Vec::new();
        while text.len() <= libc::PATH_MAX as usize {
            let piece = self.read(address, (PAGE - address % PAGE).min(256) as usize)?;
            address += piece.len() as u64;
            text.extend(piece.iter().take_while(|byte| **byte != 0));
            if piece.contains(&0) {
                return Ok(OsString::from_vec(text).into());
            }
        }
        Err(io::Error::from_raw_os_error(libc::ENAMETOOLONG))
    }

    /// The absolute path that the arguments spell.
    pub fn spelled(&self, name: Name) -> io::Result<PathBuf> {
        let address = name.path.map(|place| self.args[place]).filter(|address| *address != 0);
        let path = address.map(|address| self.text(address)).transpose()?.unwrap_or_default();
        let folder = name.folder.map(|place| self.int(place)).filter(|folder| *folder != libc::AT_FDCWD);
        self.absolute(folder, path)
    }

    pub fn absolute(&self, folder: Option<i32>, path: PathBuf) -> io::Result<PathBuf> {
        let start = match folder {
            _ if path.is_absolute() => return Ok(path),
            Some(descriptor) => format!("/proc/{}/fd/{descriptor}", self.id),
            None if path.as_os_str().is_empty() => return Err(io::Error::from_raw_os_error(libc::ENOENT)),
            None => format!("/proc/{}/cwd", self.id),
        };
        let real = fs::read_link(&start).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::from_raw_os_error(libc::EBADF),
            _ => error,
        })?;
        // A pipe or a socket has no path.
        Ok(if real.is_absolute() { real } else { start.into() }.iter().chain(&path).collect())
    }

    /// Follows links as the kernel would for this thread. The last part need not exist.
    pub fn resolve(&self, spelled: &Path, follows_last: bool) -> Resolved {
        let mut rest: Vec<OsString> = spelled.iter().rev().map(OsStr::to_owned).collect();
        let (mut path, mut links) = (PathBuf::new(), Vec::new());
        while let Some(part) = rest.pop() {
            match Path::new(&part).components().next() {
                Some(Component::ParentDir) => drop(path.pop()),
                Some(Component::CurDir) => {}
                _ if path == Path::new("/proc") && (part == "self" || part == "thread-self") => {
                    path.push(self.id.to_string())
                }
                _ => {
                    path.push(part);
                    let may_follow = (follows_last || !rest.is_empty()) && links.len() < MOST_LINKS;
                    if may_follow && let Ok(target) = fs::read_link(&path) {
                        rest.extend(target.iter().rev().map(OsStr::to_owned));
                        links.push(path.clone());
                        path.pop();
                    }
                }
            }
        }
        Resolved { path, links }
    }
}

/// Resolves `..` by the text alone, which is quick, and good enough to say what was read.
pub(super) fn simplified(spelled: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for part in spelled.components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path
}
