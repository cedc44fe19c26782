//! The system calls that the monitor follows, and the seccomp filter that sends them to it.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{sock_filter, sock_fprog};

use super::LandlockLimits;

/// Which arguments name a file: a descriptor, and a path that starts from it. Either may be missing.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub folder: Option<usize>,
    pub path: Option<usize>,
}

/// Whether a link at the end of the path is followed.
#[derive(Clone, Copy)]
pub(super) enum Follow {
    Always,
    Never,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

/// What a call does. A number is the place of an argument.
#[derive(Clone, Copy)]
pub(super) enum Call {
    Open(Name, usize),
    /// `openat2`, whose flags are in memory.
    OpenHow,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    Creat,
    /// With the mode, for a folder.
    Create(Name, Option<usize>),
    Remove(Name),
    /// Changes rights, owner, times, attributes or length.
    Change(Name, Follow),
    Rename(Name, Name, Option<usize>),
    Link(Name, Name, Option<usize>),
    Execute,
    /// Asks about a file. With these flags, it may ask about a descriptor.
    LookUp(Name, Option<usize>),
    Bind,
    Listen,
    Connect,
    Socket,
    SignalProcess,
    SignalThread,
    SignalDescriptor,
}

const fn path(place: usize) -> Name {
    Name { folder: None, path: Some(place) }
}

const fn at(place: usize) -> Name {
    Name { folder: Some(place), path: Some(place + 1) }
}

const DESCRIPTOR: Name = Name { folder: Some(0), path: None };

/// These have the same number everywhere, and are newer than the C library's list.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
const FILE_SETATTR: i64 = 469;

const CALLS: &[(i64, Call)] = &[
    (libc::SYS_openat, Call::Open(at(0), 2)),
    (libc::SYS_openat2, Call::OpenHow),
    (libc::SYS_mkdirat, Call::Create(at(0), Some(2))),
    (libc::SYS_mknodat, Call::Create(at(0), None)),
    (libc::SYS_symlinkat, Call::Create(at(1), None)),
    (libc::SYS_unlinkat, Call::Remove(at(0))),
    (libc::SYS_renameat, Call::Rename(at(0), at(2), None)),
    (libc::SYS_renameat2, Call::Rename(at(0), at(2), Some(4))),
    (libc::SYS_linkat, Call::Link(at(0), at(2), Some(4))),
    (libc::SYS_truncate, Call::Change(path(0), Follow::Always)),
    (libc::SYS_fchmod, Call::Change(DESCRIPTOR, Follow::Always)),
    (libc::SYS_fchmodat, Call::Change(at(0), Follow::Always)),
    (FCHMODAT2, Call::Change(at(0), Follow::ByFlags(3))),
    (libc::SYS_fchown, Call::Change(DESCRIPTOR, Follow::Always)),
    (libc::SYS_fchownat, Call::Change(at(0), Follow::ByFlags(4))),
    (libc::SYS_utimensat, Call::Change(at(0), Follow::ByFlags(3))),
    (libc::SYS_setxattr, Call::Change(path(0), Follow::Always)),
    (libc::SYS_lsetxattr, Call::Change(path(0), Follow::Never)),
    (libc::SYS_fsetxattr, Call::Change(DESCRIPTOR, Follow::Always)),
    (SETXATTRAT, Call::Change(at(0), Follow::ByFlags(2))),
    (libc::SYS_removexattr, Call::Change(path(0), Follow::Always)),
    (libc::SYS_lremovexattr, Call::Change(path(0), Follow::Never)),
    (libc::SYS_fremovexattr, Call::Change(DESCRIPTOR, Follow::Always)),
    (REMOVEXATTRAT, Call::Change(at(0), Follow::ByFlags(2))),
    (FILE_SETATTR, Call::Change(at(0), Follow::ByFlags(4))),
    (libc::SYS_execve, Call::Execute),
    (libc::SYS_bind, Call::Bind),
    (libc::SYS_listen, Call::Listen),
    (libc::SYS_connect, Call::Connect),
    (libc::SYS_socket, Call::Socket),
];

/// The older forms of those calls, which only x86 has.
#[cfg(target_arch = "x86_64")]
const OLDER: &[(i64, Call)] = &[
    (libc::SYS_open, Call::Open(path(0), 1)),
    (libc::SYS_creat, Call::Creat),
    (libc::SYS_mkdir, Call::Create(path(0), Some(1))),
    (libc::SYS_mknod, Call::Create(path(0), None)),
    (libc::SYS_symlink, Call::Create(path(1), None)),
    (libc::SYS_unlink, Call::Remove(path(0))),
    (libc::SYS_rmdir, Call::Remove(path(0))),
    (libc::SYS_rename, Call::Rename(path(0), path(1), None)),
    (libc::SYS_link, Call::Link(path(0), path(1), None)),
    (libc::SYS_chmod, Call::Change(path(0), Follow::Always)),
    (libc::SYS_chown, Call::Change(path(0), Follow::Always)),
    (libc::SYS_lchown, Call::Change(path(0), Follow::Never)),
    (libc::SYS_utime, Call::Change(path(0), Follow::Always)),
    (libc::SYS_utimes, Call::Change(path(0), Follow::Always)),
    (libc::SYS_futimesat, Call::Change(at(0), Follow::Always)),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[(i64, Call)] = &[];

const LOOKUPS: &[(i64, Call)] = &[
    (libc::SYS_newfstatat, Call::LookUp(at(0), Some(3))),
    (libc::SYS_statx, Call::LookUp(at(0), Some(2))),
    (libc::SYS_faccessat, Call::LookUp(at(0), None)),
    (libc::SYS_faccessat2, Call::LookUp(at(0), Some(3))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_stat, Call::LookUp(path(0), None)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lstat, Call::LookUp(path(0), None)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_access, Call::LookUp(path(0), None)),
];

const SIGNALS: &[(i64, Call)] = &[
    (libc::SYS_kill, Call::SignalProcess),
    (libc::SYS_tkill, Call::SignalThread),
    (libc::SYS_tgkill, Call::SignalThread),
    (libc::SYS_rt_sigqueueinfo, Call::SignalThread),
    (libc::SYS_rt_tgsigqueueinfo, Call::SignalThread),
    (libc::SYS_pidfd_send_signal, Call::SignalDescriptor),
];

pub(super) const FIRST_PATH: Name = path(0);
pub(super) const FIRST_AT: Name = at(0);

/// As the kernel's audit names this architecture.
pub(super) const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};

pub(super) fn call_of(number: i32) -> Option<Call> {
    CALLS
        .iter()
        .chain(OLDER)
        .chain(LOOKUPS)
        .chain(SIGNALS)
        .find(|(own, _)| *own == i64::from(number))
        .map(|(_, call)| *call)
}

/// Puts the filter on the calling thread, and gives the descriptor on which its calls arrive.
pub(crate) fn install_filter(limits: LandlockLimits, sees_lookups: bool) -> io::Result<OwnedFd> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0, 0);
    let jump = |test: u32, k: u32, jt: u8, jf: u8| step(libc::BPF_JMP | test | libc::BPF_K, k, jt, jf);
    let give = |action: u32| step(libc::BPF_RET | libc::BPF_K, action, 0, 0);
    let (allow, notify) = (give(libc::SECCOMP_RET_ALLOW), give(libc::SECCOMP_RET_USER_NOTIF));
    let mut program = vec![
        load(std::mem::offset_of!(libc::seccomp_data, arch)),
        jump(libc::BPF_JEQ, ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, 1, 0),
        notify,
        load(std::mem::offset_of!(libc::seccomp_data, nr)),
        // What goes through a ring passes no filter. Libraries take this answer for an old kernel.
        jump(libc::BPF_JEQ, libc::SYS_io_uring_setup as u32, 0, 1),
        give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        // The monitor could no longer read the caller's arguments. No core is dumped in any case.
        jump(libc::BPF_JEQ, libc::SYS_prctl as u32, 0, 4),
        load(std::mem::offset_of!(libc::seccomp_data, args)),
        jump(libc::BPF_JEQ, libc::PR_SET_DUMPABLE as u32, 0, 1),
        give(libc::SECCOMP_RET_ERRNO),
        allow,
    ];
    let unless = |place: usize, flag: i32| {
        let flags = load(std::mem::offset_of!(libc::seccomp_data, args) + 8 * place);
        vec![flags, jump(libc::BPF_JSET, flag as u32, 0, 1), allow, notify]
    };
    let (lookups, signals) =
        (LOOKUPS.iter().filter(|_| sees_lookups), SIGNALS.iter().filter(|_| limits.signals));
    for (number, call) in CALLS.iter().chain(OLDER).chain(lookups).chain(signals) {
        let body = match *call {
            Call::Open(_, flags) => unless(flags, libc::O_PATH),
            Call::LookUp(_, Some(flags)) => unless(flags, libc::AT_EMPTY_PATH),
            _ => vec![notify],
        };
        program.push(jump(libc::BPF_JEQ, *number as u32, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(allow);
    let program = sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // Without the second flag, older kernels slow every process down against speculation.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // Linux 5.19 brought the flag that keeps a signal from interrupting a call that the monitor has taken.
    for flags in [flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, flags] {
        // SAFETY: the program outlives the call, and a descriptor that it gives is new.
        unsafe {
            if let listener @ 0.. =
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
            {
                return Ok(OwnedFd::from_raw_fd(listener as i32));
            }
        }
    }
    Err(io::Error::last_os_error())
}
