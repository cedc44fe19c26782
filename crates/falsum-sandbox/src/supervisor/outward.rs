//! What the supervisor does about connections and signals.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::process::{Pid, getpgid};

use super::caller::Caller;
use super::calls::Call;
use super::writes::Write;
use super::{Halt, Ruling, Run, Supervisor};
use crate::{Refusal, family};

const LONGEST_ADDRESS: usize = 128;
const SOCKET_KIND: i32 = 0xf;

enum Address {
    Internet,
    /// A path, or a zero byte and a name.
    Local(PathBuf),
    Other,
}

fn address_of(caller: &Caller) -> Ruling<Address> {
    let bytes = caller.read(caller.args[1], (caller.int(2) as usize).min(LONGEST_ADDRESS))?;
    let Some((family, name)) = bytes.split_first_chunk() else { return Ok(Address::Other) };
    let text = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
    Ok(match (i32::from(u16::from_ne_bytes(*family)), name) {
        (libc::AF_UNSPEC | libc::AF_NETLINK, _) | (libc::AF_UNIX, []) => Address::Other,
        (libc::AF_UNIX, [0, ..]) => Address::Local(text(name)),
        (libc::AF_UNIX, _) => {
            Address::Local(caller.absolute(None, text(name.split(|byte| *byte == 0).next().unwrap_or(name)))?)
        }
        _ => Address::Internet,
    })
}

impl Supervisor {
    pub(super) fn bind(&self, run: &mut Run, caller: &Caller) -> Ruling {
        let own = match address_of(caller)? {
            Address::Local(path) if path.is_absolute() => {
                self.write(run, caller, &path, Write::Create { is_unique: false })?
            }
            Address::Local(name) => Some(name),
            _ => None,
        };
        run.own_sockets.extend(own);
        Ok(())
    }

    pub(super) fn connect(&self, run: &mut Run, caller: &Caller) -> Ruling {
        let name = match address_of(caller)? {
            _ if self.policy.server_since.is_some() => return Ok(()),
            Address::Other => return Ok(()),
            Address::Internet => return use_network(run),
            Address::Local(path) if path.is_absolute() => caller.resolve(&path, true).path,
            Address::Local(name) => name,
        };
        let is_own = run.own_sockets.contains(&name) || name.starts_with(&self.policy.own_folder);
        if is_own || (name.is_absolute() && !name.exists()) {
            return Ok(());
        }
        let name = if name.is_absolute() && name.to_str().is_some() { name } else { PathBuf::new() };
        if run.usual.as_ref().is_some_and(|usual| !usual.sockets.contains(&name)) {
            return run.refuse(Refusal::Socket(name), libc::EACCES);
        }
        run.effects.usage.sockets.insert(name);
        Ok(())
    }

    /// Datagrams and raw packets can be sent with no connection.
    pub(super) fn socket(&self, run: &mut Run, caller: &Caller) -> Ruling {
        let is_local = [libc::AF_UNIX, libc::AF_NETLINK, libc::AF_ALG].contains(&caller.int(0));
        let is_stream = caller.int(1) & SOCKET_KIND == libc::SOCK_STREAM;
        if is_local || is_stream || self.policy.server_since.is_some() { Ok(()) } else { use_network(run) }
    }
}

fn use_network(run: &mut Run) -> Ruling {
    if run.usual.as_ref().is_some_and(|usual| !usual.network) {
        return run.refuse(Refusal::Network, libc::EACCES);
    }
    run.effects.usage.network = true;
    Ok(())
}

/// Lets a signal go only to the keeper's descendants.
pub(super) fn signal(caller: &Caller, call: Call) -> Ruling {
    let is_ours = |id: i32| family::is_descendant(id).unwrap_or(true);
    let is_allowed = match (call, caller.int(0)) {
        // Signal 0 only asks whether a process is there, and group 0 is the caller's own.
        (Call::SignalProcess, id) if id == 0 || caller.int(1) == 0 => true,
        (Call::SignalProcess, -1) => false,
        (Call::SignalProcess, group @ ..0) => {
            let group = Pid::from_raw(group.saturating_neg());
            let is_empty =
                || group.is_some_and(|group| rustix::process::test_kill_process_group(group).is_err());
            family::descendant_ids().any(|id| getpgid(Pid::from_raw(id)).ok() == group) || is_empty()
        }
        (Call::SignalDescriptor, descriptor) => {
            let facts = std::fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", caller.id))?;
            facts.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok()).is_some_and(is_ours)
        }
        (_, id) => is_ours(id),
    };
    if is_allowed { Ok(()) } else { Err(Halt::Fails(libc::EPERM)) }
}
