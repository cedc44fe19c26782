//! Confinement by namespaces: the supervisor becomes the first process of its own, among mounts that are read-only but
//! for its overlays and the few real folders that it may write.

use std::ffi::CString;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Mode, OFlags, XattrFlags, removexattr, setxattr};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change};
use rustix::process::{Pid, WaitOptions, getgid, getpid, getuid, waitpid};

use super::{OverlayMount, Policy, mount_points};
use crate::files::{make_folder, remove};
use crate::{at_path, process_tree};

const NAMESPACES: i32 = libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;

/// All paths are opened before the first mount, which may hide them.
enum Mount {
    Overlay {
        lower: Vec<OwnedFd>,
        upper: OwnedFd,
        work: OwnedFd,
    },
    Writable(OwnedFd),
    /// What an overlay would otherwise hide: another mount, or a socket, which takes no connection through one.
    Shown(OwnedFd),
}

fn failed<E: Into<io::Error>>(what: impl std::fmt::Display) -> impl FnOnce(E) -> io::Error {
    move |error| {
        let error = error.into();
        io::Error::new(error.kind(), format!("cannot {what} ({error})"))
    }
}

/// Returns in a child of the calling process, which itself only waits for that child.
pub(super) fn enter(policy: &Policy) -> io::Result<()> {
    unshare().map_err(failed("make namespaces"))?;
    let outer = getpid();
    // SAFETY: the process has one thread.
    match unsafe { libc::fork() } {
        0 => process_tree::die_with_parent(),
        ..0 => return Err(failed("start a process")(io::Error::last_os_error())),
        child => {
            let ended = rustix::io::retry_on_intr(|| waitpid(Pid::from_raw(child), WaitOptions::empty()));
            let _ = remove(&policy.own_folder);
            std::process::exit(
                ended.ok().flatten().and_then(|(_, status)| status.exit_status()).unwrap_or(1),
            );
        }
    }
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    mount_change("/", private).map_err(failed("change mounts"))?;
    let mut mounts = plan(policy)?;
    mounts.sort_by_key(|(at, _)| at.iter().count());
    for (at, kind) in &mounts {
        attach(at, kind).map_err(failed(format!("mount {}", at.display())))?;
    }
    let quiet = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount("proc", "/proc", "proc", quiet, None).map_err(failed("mount /proc"))?;
    // Workers would otherwise have the same ids, from which tests make names that they take to be unique.
    let _ = fs::write("/proc/sys/kernel/ns_last_pid", (outer.as_raw_pid() % 300 * 100).to_string());
    set_read_only(Path::new("/"), true).map_err(failed("make mounts read-only"))?;
    let writable = mounts.iter().filter(|(_, kind)| !matches!(kind, Mount::Shown(_)));
    for at in writable.map(|(at, _)| at.as_path()).chain([Path::new("/proc")]) {
        // One that was read-only before stays so.
        let _ = set_read_only(at, false);
    }
    Ok(())
}

/// Root needs no user namespace, and keeps its rights to others' files without one.
fn unshare() -> io::Result<()> {
    let (user, group) = (getuid().as_raw(), getgid().as_raw());
    // SAFETY: no table of descriptors is unshared.
    let attempt = |flags: i32| unsafe { libc::unshare(flags) } == 0;
    if attempt(NAMESPACES) {
        return Ok(());
    } else if !attempt(NAMESPACES | libc::CLONE_NEWUSER) {
        return Err(io::Error::last_os_error());
    }
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn open(path: &Path) -> io::Result<OwnedFd> {
    let opened = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
    opened.map_err(io::Error::from).map_err(at_path(path))
}

fn plan(policy: &Policy) -> io::Result<Vec<(PathBuf, Mount)>> {
    let mut mounts = Vec::new();
    for (index, overlay) in policy.overlays.iter().enumerate() {
        mounts.push((overlay.at.clone(), prepare(overlay, &policy.own_folder, index)?));
    }
    // Devices can be written on a read-only mount.
    for (real, at) in policy.writable.iter().filter(|(real, _)| !is_device(real)) {
        mounts.push((at.clone(), Mount::Writable(open(real)?)));
    }
    for (real, at) in &policy.shown {
        mounts.push((at.clone(), Mount::Shown(open(real)?)));
    }
    if !policy.overlays.is_empty() {
        let is_hidden = |path: &PathBuf| {
            let around = mounts.iter().filter(|(at, _)| path.starts_with(at));
            let nearest = around.max_by_key(|(at, _)| at.as_os_str().len());
            matches!(nearest, Some((at, Mount::Overlay { .. })) if at != path)
        };
        let hidden: Vec<PathBuf> = mount_points().into_iter().chain(sockets()).filter(is_hidden).collect();
        mounts.extend(
            hidden.into_iter().filter_map(|path| Some((path.clone(), Mount::Shown(open(&path).ok()?)))),
        );
    }
    Ok(mounts)
}

fn is_device(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

fn prepare(overlay: &OverlayMount, own_folder: &Path, index: usize) -> io::Result<Mount> {
    let upper = overlay.upper.clone().unwrap_or(own_folder.join(format!("upper{index}")));
    let work = own_folder.join(format!("work{index}"));
    [&upper, &work].into_iter().try_for_each(|folder| make_folder(folder))?;
    if index == 0 {
        // Without these attributes the mount would succeed, and a folder that was removed could not be made again.
        setxattr(&work, "user.falsum", b"", XattrFlags::empty())
            .and_then(|()| removexattr(&work, "user.falsum"))
            .map_err(failed(format!("keep an overlay's attributes in {}", own_folder.display())))?;
    }
    // An overlay's top folder shows the rights of its upper one.
    if let Some(real) = overlay.lower.last().and_then(|real| fs::metadata(real).ok()) {
        fs::set_permissions(&upper, std::os::unix::fs::PermissionsExt::from_mode(real.mode() | 0o700))?;
    }
    let lower = overlay.lower.iter().map(|path| open(path)).collect::<io::Result<_>>()?;
    Ok(Mount::Overlay { lower, upper: open(&upper)?, work: open(&work)? })
}

fn attach(at: &Path, kind: &Mount) -> io::Result<()> {
    // A path of this form needs no escaping among the options.
    let name = |opened: &OwnedFd| format!("/proc/self/fd/{}", opened.as_raw_fd());
    match kind {
        Mount::Overlay { lower, upper, work } => {
            let (lower, upper, work) =
                (lower.iter().map(name).collect::<Vec<_>>().join(":"), name(upper), name(work));
            // With `volatile`, unmounting does not write the whole file system out to disk.
            let options =
                format!("userxattr,volatile,index=off,lowerdir={lower},upperdir={upper},workdir={work}");
            Ok(mount("overlay", at, "overlay", MountFlags::empty(), &*CString::new(options)?)?)
        }
        Mount::Writable(real) => {
            if !at.exists() && Path::new(&name(real)).is_dir() {
                make_folder(at)?;
            }
            Ok(mount_bind_recursive(name(real), at)?)
        }
        Mount::Shown(real) => {
            // The mirror may leave its place out.
            let _ = mount_bind_recursive(name(real), at);
            Ok(())
        }
    }
}

/// Making a mount read-only takes in all below it.
fn set_read_only(at: &Path, is_read_only: bool) -> io::Result<()> {
    let (attr_set, attr_clr) =
        if is_read_only { (libc::MOUNT_ATTR_RDONLY, 0) } else { (0, libc::MOUNT_ATTR_RDONLY) };
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let (path, flags) =
        (CString::new(at.as_os_str().as_bytes())?, if is_read_only { libc::AT_RECURSIVE } else { 0 });
    // SAFETY: both pointers are valid for the call, and the size is the structure's.
    let done = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            &change,
            size_of_val(&change),
        )
    };
    if done == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let lines = String::from_utf8_lossy(&table).into_owned();
    let mut named: Vec<&str> = lines.lines().filter_map(|line| Some(&line[line.find(" /")? + 1..])).collect();
    named.sort_unstable();
    named.dedup();
    let real = named.into_iter().filter_map(|path| Path::new(path).canonicalize().ok());
    real.filter(|path| path.metadata().is_ok_and(|facts| facts.file_type().is_socket())).collect()
}
