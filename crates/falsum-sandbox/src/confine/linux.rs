//! Confinement on Linux. Landlock, seccomp and capabilities each belong to a thread and pass to its children, so one
//! thread of the supervisor takes them on once and starts every command. The other threads stay free to monitor them.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use rustix::process::{Pid, getuid};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities, set_no_new_privs};

use super::{Confinement, Policy, landlock, namespaces};
use crate::start::{Setup, start};
use crate::syscalls::{LandlockLimits, Monitor, install_filter};

/// What root needs in order to be root among files and its own processes. It may not mount, set the clock or reboot.
const ROOT_KEEPS: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::NET_BIND_SERVICE)
    .union(CapabilitySet::NET_RAW)
    .union(CapabilitySet::SETFCAP)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETPCAP)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::SYS_CHROOT);

pub(super) struct Enforcer {
    commands: Sender<(Command, Setup)>,
    started: Receiver<io::Result<Pid>>,
    monitor: Arc<Monitor>,
}

impl Enforcer {
    pub fn start(policy: &Policy) -> io::Result<Self> {
        if policy.confinement != Confinement::Landlock {
            namespaces::enter(policy)?;
        }
        let ((commands, asked), (answers, started), (ready, readiness)) = (channel(), channel(), channel());
        let own = policy.clone();
        std::thread::Builder::new().spawn(move || {
            let _ = ready.send(restrict_thread(&own));
            for (command, setup) in asked {
                let _ = answers.send(start(command, setup));
            }
        })?;
        let (listener, limits) = readiness.recv().map_err(io::Error::other)??;
        let monitor = Arc::new(Monitor::new(policy.clone(), limits)?);
        let serving = Arc::clone(&monitor);
        std::thread::Builder::new().spawn(move || {
            // It acts for the commands, and must have no more rights to files than they do.
            if !getuid().is_root() {
                let _ = keep_capabilities(CapabilitySet::empty());
            }
            serving.serve(&listener);
        })?;
        Ok(Self { commands, started, monitor })
    }

    pub fn command(&self, program: &Path) -> Command {
        Command::new(program)
    }

    pub fn spawn(&self, command: Command, setup: Setup) -> io::Result<Pid> {
        self.commands.send((command, setup)).map_err(io::Error::other)?;
        self.started.recv().map_err(io::Error::other)?
    }
}

impl Deref for Enforcer {
    type Target = Monitor;

    fn deref(&self) -> &Monitor {
        &self.monitor
    }
}

/// Gives the descriptor on which the thread's system calls arrive.
fn restrict_thread(policy: &Policy) -> io::Result<(OwnedFd, LandlockLimits)> {
    set_no_new_privs(true)?;
    keep_capabilities(if getuid().is_root() { ROOT_KEEPS } else { CapabilitySet::empty() })?;
    let limits = match policy.confinement {
        Confinement::Landlock => landlock::restrict(policy)?,
        _ => LandlockLimits::default(),
    };
    // With no monitor yet, this tries the kernel's part alone.
    if let Some(mut canary) =
        policy.canary.as_ref().and_then(|path| File::options().append(true).open(path).ok())
    {
        let _ = canary.write_all(b"written");
    }
    let listener = install_filter(limits, policy.sees_lookups).map_err(|error| {
        io::Error::new(error.kind(), format!("the kernel refuses a seccomp filter with a monitor ({error})"))
    })?;
    Ok((listener, limits))
}

fn keep_capabilities(kept: CapabilitySet) -> io::Result<()> {
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        *set &= kept;
    }
    Ok(set_capabilities(None, sets)?)
}
