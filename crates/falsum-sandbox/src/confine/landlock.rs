//! Confinement by Landlock, for where no namespace can be made.

use std::io;

use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};

use super::Policy;
use crate::syscalls::LandlockLimits;

/// Makes Falsum use no more of Landlock than this version has. Linux 5.15 has version 1.
const CAP: &str = "FALSUM_LANDLOCK_ABI";
const ASK_VERSION: u32 = 1;
/// The first versions that know renames between folders, truncation and signals.
const RENAMES: i32 = 2;
const TRUNCATION: i32 = 3;
const SIGNALS: i32 = 6;

/// Restricts the calling thread, and gives what this kernel's Landlock leaves to the monitor.
pub(super) fn restrict(policy: &Policy) -> io::Result<LandlockLimits> {
    // SAFETY: with this flag the call reads no memory.
    let known = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) } as i32;
    let cap = std::env::var(CAP).ok().and_then(|cap| cap.parse().ok());
    let version = known.min(cap.unwrap_or(known));
    if version < 1 {
        return Err(io::Error::other("the kernel has no Landlock, or it is turned off"));
    }
    let writing = AccessFs::from_write(ABI::from(version.min(TRUNCATION)));
    let enforce = || {
        let mut rules = Ruleset::default().handle_access(writing)?;
        if version >= SIGNALS {
            rules = rules.scope(Scope::Signal)?;
        }
        let paths = policy.writable.iter().map(|(path, _)| path);
        rules.create()?.add_rules(path_beneath_rules(paths, writing))?.restrict_self()
    };
    match enforce().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::Error::other("the kernel does not enforce Landlock")),
        _ => Ok(LandlockLimits { signals: version < SIGNALS, renames: version < RENAMES }),
    }
}
