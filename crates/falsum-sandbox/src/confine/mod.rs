//! Confining a supervisor's commands, so that they can change nothing outside their mirror.
//!
//! The kernel enforces it: by namespaces, by Landlock, or on macOS by a sandbox profile. On Linux the monitor
//! adds what the kernel leaves open.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod macos;
#[cfg(target_os = "linux")]
mod namespaces;
mod policy;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

pub(crate) use self::policy::{Area, Effects, OverlayMount, Policy, USERS, Usage};
use crate::at_path;
use crate::start::{Setup, start};

#[cfg(target_os = "linux")]
use self::linux::Enforcer;
#[cfg(not(target_os = "linux"))]
use self::macos::Enforcer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Confinement {
    /// Namespaces, and a copy-on-write view of the repository at its own path.
    View,
    /// Namespaces, and a copy.
    Namespaces,
    /// Landlock, and a copy.
    Landlock,
    /// The sandbox of macOS, and a copy.
    Seatbelt,
    /// Only a copy.
    None,
}

impl Confinement {
    /// Those that this system may have, best first.
    pub(crate) const ALL: &[Self] = if cfg!(target_os = "linux") {
        &[Self::View, Self::Namespaces, Self::Landlock]
    } else {
        &[Self::Seatbelt]
    };

    pub(crate) fn is_monitored(self) -> bool {
        !matches!(self, Self::Seatbelt | Self::None)
    }
}

impl std::fmt::Display for Confinement {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Self::View => "namespaces and a copy-on-write view",
            Self::Namespaces => "namespaces and a copy",
            Self::Landlock => "Landlock and a copy",
            Self::Seatbelt => "a sandbox profile and a copy",
            Self::None => "nothing but a copy",
        })
    }
}

/// Starts a supervisor's commands under its policy, and does nothing more if it has none.
#[derive(Default)]
pub(crate) struct Confiner {
    policy: Option<Policy>,
    enforcer: Option<Enforcer>,
    /// Keeps the run's folder from being removed.
    _hold: Option<File>,
}

impl Confiner {
    /// The process must have one thread, and may come out of this as a child of itself.
    pub fn start(policy: Option<Policy>) -> io::Result<Self> {
        let Some(policy) = policy else { return Ok(Self::default()) };
        let hold = File::open(&policy.run_folder).map_err(at_path(&policy.run_folder))?;
        hold.lock_shared()?;
        let enforcer =
            (policy.confinement != Confinement::None).then(|| Enforcer::start(&policy)).transpose()?;
        Ok(Self { policy: Some(policy), enforcer, _hold: Some(hold) })
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command =
            self.enforcer.as_ref().map_or_else(|| Command::new(program), |own| own.command(program));
        command.envs(self.policy.iter().flat_map(|policy| policy.env.iter().cloned()));
        command
    }

    pub fn spawn(&self, command: Command, setup: Setup) -> io::Result<Pid> {
        match &self.enforcer {
            Some(enforcer) => enforcer.spawn(command, setup),
            None => start(command, setup),
        }
    }

    /// A run begins, once no other worker has shared files to itself. `usual` is what a mutant is held to.
    pub fn begin(&self, usual: Option<Usage>, is_offline: bool) -> io::Result<()> {
        self.enforcer.as_ref().map_or(Ok(()), |enforcer| enforcer.begin(usual, is_offline))
    }

    /// How long this run has been paused for other workers.
    pub fn waited(&self) -> Duration {
        self.enforcer.as_ref().map_or(Duration::ZERO, |enforcer| enforcer.waited())
    }

    /// The processes are about to be ended, so none is to be paused any more.
    pub fn stop_waiting(&self) {
        self.enforcer.iter().for_each(|enforcer| enforcer.stop_waiting());
    }

    /// Whether this run was seen to write in its own temporary folder.
    pub fn has_used_temporary(&self) -> bool {
        self.enforcer.as_ref().is_some_and(|enforcer| enforcer.has_used_temporary())
    }

    /// Whether any run so far was seen to make a connection.
    pub fn has_used_network(&self) -> bool {
        self.enforcer.as_ref().is_some_and(|enforcer| enforcer.has_used_network())
    }

    /// A run is over, and what it wrote is undone. Where it can, a process that `has_loaded` keeps its files.
    pub fn finish(&self, has_loaded: bool, stays: bool) -> io::Result<Effects> {
        self.enforcer.as_ref().map_or(Ok(Effects::default()), |enforcer| enforcer.finish(has_loaded, stays))
    }
}

/// Only Linux lists them in this way, and only there do they matter.
pub(crate) fn mount_points() -> Vec<PathBuf> {
    // The kernel writes a space, a tab, a line break and a backslash as three octal digits.
    let unescape = |field: &[u8]| {
        let mut pieces = field.split(|byte| *byte == b'\\');
        let mut path = pieces.next().unwrap_or_default().to_vec();
        for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
            path.push(digits.iter().fold(0, |value, digit| value << 3 | (digit & 7)));
            path.extend(rest);
        }
        PathBuf::from(OsString::from_vec(path))
    };
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let lines = table.split(|byte| *byte == b'\n');
    lines.filter_map(|line| line.split(|byte| *byte == b' ').nth(4)).map(unescape).collect()
}
