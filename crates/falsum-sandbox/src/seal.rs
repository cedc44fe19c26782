//! Proof that a process keeps to itself: a filter that ends it at its first effect on the outside.
//!
//! This is a measurement, not a security boundary. A test that passes sealed cannot clash with another.

pub(crate) use system::Seal;

/// Whether this machine can run a process sealed.
pub fn can_seal() -> bool {
    let actions = std::fs::read_to_string("/proc/sys/kernel/seccomp/actions_avail");
    actions.is_ok_and(|actions| actions.contains("kill_process")) && Seal::new().is_ok()
}

/// The seal as BPF programs, for a process that must put it on by itself once it has started.
pub fn seal_filters() -> Vec<Vec<u8>> {
    Seal::new().map_or_else(|_| Vec::new(), |seal| seal.bytes())
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod system {
    use std::collections::BTreeMap;
    use std::io;

    use seccompiler::{
        BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
        SeccompFilter, SeccompRule,
    };

    const OUTWARD: &[i64] = &[
        libc::SYS_bind,
        libc::SYS_connect,
        libc::SYS_fchmod,
        libc::SYS_fchmodat,
        libc::SYS_flock,
        libc::SYS_io_uring_setup,
        libc::SYS_linkat,
        libc::SYS_mkdirat,
        libc::SYS_mknodat,
        libc::SYS_openat2,
        libc::SYS_renameat,
        libc::SYS_renameat2,
        libc::SYS_shmget,
        libc::SYS_symlinkat,
        libc::SYS_truncate,
        libc::SYS_unlinkat,
    ];

    /// The older forms of those calls, which only x86 has.
    #[cfg(target_arch = "x86_64")]
    const OLDER: &[i64] = &[
        libc::SYS_chmod,
        libc::SYS_creat,
        libc::SYS_fork,
        libc::SYS_link,
        libc::SYS_mkdir,
        libc::SYS_rename,
        libc::SYS_rmdir,
        libc::SYS_symlink,
        libc::SYS_unlink,
        libc::SYS_vfork,
    ];
    #[cfg(not(target_arch = "x86_64"))]
    const OLDER: &[i64] = &[];

    pub(crate) struct Seal([BpfProgram; 2]);

    impl Seal {
        pub fn new() -> io::Result<Self> {
            Self::compile().map_err(io::Error::other)
        }

        fn compile() -> Result<Self, BackendError> {
            let masked = |argument: u8, mask: i32, value: i32| {
                let test = SeccompCmpOp::MaskedEq(mask as u64);
                SeccompRule::new(vec![SeccompCondition::new(
                    argument,
                    SeccompCmpArgLen::Dword,
                    test,
                    value as u64,
                )?])
            };
            let writing = |argument: u8| -> Result<Vec<SeccompRule>, BackendError> {
                [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT]
                    .map(|flag| masked(argument, flag, flag))
                    .into_iter()
                    .collect()
            };
            let mut rules: BTreeMap<_, _> =
                OUTWARD.iter().chain(OLDER).map(|call| (*call, Vec::new())).collect();
            rules.insert(libc::SYS_openat, writing(2)?);
            #[cfg(target_arch = "x86_64")]
            rules.insert(libc::SYS_open, writing(1)?);
            rules.insert(libc::SYS_clone, vec![masked(0, libc::CLONE_THREAD, 0)?]);
            let program = |rules, action| -> Result<BpfProgram, BackendError> {
                SeccompFilter::new(rules, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?
                    .try_into()
            };
            // A filter cannot read the flags of `clone3`; refused, the C library falls back to `clone`.
            let unreadable = BTreeMap::from([(libc::SYS_clone3, Vec::new())]);
            Ok(Self([
                program(unreadable, SeccompAction::Errno(libc::ENOSYS as u32))?,
                program(rules, SeccompAction::KillProcess)?,
            ]))
        }

        pub fn bytes(&self) -> Vec<Vec<u8>> {
            let step = |step: &seccompiler::sock_filter| {
                [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat()
            };
            self.0.iter().map(|program| program.iter().flat_map(step).collect()).collect()
        }

        pub fn apply(&self) -> io::Result<()> {
            self.0.iter().try_for_each(|program| seccompiler::apply_filter(program)).map_err(io::Error::other)
        }
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod system {
    use std::io;

    pub(crate) enum Seal {}

    impl Seal {
        pub fn new() -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn bytes(&self) -> Vec<Vec<u8>> {
            match *self {}
        }

        pub fn apply(&self) -> io::Result<()> {
            match *self {}
        }
    }
}
