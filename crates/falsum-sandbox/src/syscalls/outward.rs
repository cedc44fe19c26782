//! What the monitor does about connections and signals.

use std::ffi::OsStr;
use std::net::{IpAddr, TcpListener};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, getpgid, kill_process};

use super::caller::Caller;
use super::calls::Call;
use super::writes::Write;
use super::{Decision, Halt, Monitor, Run};
use crate::{Refusal, process_tree};

const LONGEST_ADDRESS: usize = 128;
const SOCKET_KIND: i32 = 0xf;
const LISTENING: &str = "0A";
/// Servers that work on no file that a client names: those of the system, such as its name service, and databases.
const PLAIN_SOCKETS: &[&str] =
    &["/run/dbus/", "/run/nscd/", "/run/systemd/", "/sss/", "/.s.PGSQL.", "mysql", "redis"];
const PLAIN_PORTS: &[u16] = &[53, 3306, 5432, 6379, 11211, 27017];

enum Address {
    /// A port on this machine.
    Loopback(u16),
    Remote,
    /// A path, or a zero byte and a name.
    Local(PathBuf),
    Other,
}

fn by_address(address: IpAddr, port: [u8; 2]) -> Address {
    let is_local = address.to_canonical().is_loopback() || address.is_unspecified();
    if is_local { Address::Loopback(u16::from_be_bytes(port)) } else { Address::Remote }
}

fn is_listened_on(port: u16) -> bool {
    let tables =
        ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    tables.iter().flat_map(|table| table.lines()).any(|line| {
        let fields: Vec<&str> = line.split_whitespace().collect();
        matches!(fields[..], [_, local, _, LISTENING, ..] if local.ends_with(&format!(":{port:04X}")))
    })
}

fn address_of(caller: &Caller) -> Decision<Address> {
    let bytes = caller.read(caller.args[1], (caller.int(2) as usize).min(LONGEST_ADDRESS))?;
    let Some((family, name)) = bytes.split_first_chunk() else { return Ok(Address::Other) };
    let text = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
    Ok(match (i32::from(u16::from_ne_bytes(*family)), name) {
        (libc::AF_UNSPEC | libc::AF_NETLINK, _) | (libc::AF_UNIX, []) => Address::Other,
        (libc::AF_UNIX, [0, ..]) => Address::Local(text(name)),
        (libc::AF_UNIX, _) => {
            Address::Local(caller.absolute(None, text(name.split(|byte| *byte == 0).next().unwrap_or(name)))?)
        }
        (libc::AF_INET, &[high, low, a, b, c, d, ..]) => by_address([a, b, c, d].into(), [high, low]),
        (libc::AF_INET6, &[high, low, _, _, _, _, ref rest @ ..]) => rest
            .first_chunk::<16>()
            .map_or(Address::Other, |address| by_address((*address).into(), [high, low])),
        _ => Address::Remote,
    })
}

impl Monitor {
    pub(super) fn bind(&self, run: &mut Run, caller: &Caller) -> Decision {
        let own = match address_of(caller)? {
            Address::Local(path) if path.is_absolute() => {
                self.write(run, caller, &path, Write::Create { is_unique: false })?
            }
            Address::Local(name) => Some(name),
            Address::Loopback(port) if port == 0 || has_to_itself(run, port) => None,
            Address::Loopback(port) => {
                run.fixed_ports.insert(port);
                meet_others(run).map(|()| None)?
            }
            Address::Remote => meet_others(run).map(|()| None)?,
            _ => None,
        };
        run.own_sockets.extend(own);
        Ok(())
    }

    pub(super) fn listen(&self, run: &mut Run, caller: &Caller) -> Decision {
        let address = caller.descriptor(0).and_then(|socket| TcpListener::from(socket).local_addr());
        run.own_ports.extend(address.map(|address| address.port()));
        Ok(())
    }

    pub(super) fn connect(&self, run: &mut Run, caller: &Caller) -> Decision {
        let name = match address_of(caller)? {
            _ if self.policy.is_server => return Ok(()),
            Address::Other => return Ok(()),
            Address::Loopback(port) if has_to_itself(run, port) => return connect_to_port(run),
            Address::Loopback(port) if self.is_view() && !run.own_ports.contains(&port) => {
                use_network(run)?;
                let may_use_files = !PLAIN_PORTS.contains(&port) && is_listened_on(port);
                return if may_use_files { keep_from_server(run, format!("port {port}")) } else { Ok(()) };
            }
            Address::Loopback(_) | Address::Remote => return use_network(run),
            Address::Local(path) if path.is_absolute() => caller.resolve(&path, true).path,
            Address::Local(name) => name,
        };
        let is_own = run.own_sockets.contains(&name) || name.starts_with(&self.policy.own_folder);
        if is_own || (name.is_absolute() && !name.exists()) {
            return Ok(());
        }
        meet_others(run)?;
        let name = if name.is_absolute() && name.to_str().is_some() { name } else { PathBuf::new() };
        if run.usual.as_ref().is_some_and(|usual| !usual.sockets.contains(&name)) {
            return run.refuse(Refusal::Socket(name), libc::EACCES);
        }
        let shown = name.to_string_lossy();
        if self.is_view() && !PLAIN_SOCKETS.iter().any(|part| shown.contains(part)) {
            return keep_from_server(
                run,
                if shown.is_empty() { "a local socket".into() } else { shown.into() },
            );
        }
        run.effects.usage.sockets.insert(name);
        Ok(())
    }

    /// Datagrams and raw packets can be sent with no connection.
    pub(super) fn socket(&self, run: &mut Run, caller: &Caller) -> Decision {
        let is_local = [libc::AF_UNIX, libc::AF_NETLINK, libc::AF_ALG].contains(&caller.int(0));
        let is_stream = caller.int(1) & SOCKET_KIND == libc::SOCK_STREAM;
        if is_local || is_stream || self.policy.is_server { Ok(()) } else { use_network(run) }
    }
}

/// To a server outside the view, such as Docker or a compiler's daemon, the project's path means the user's own files.
fn keep_from_server(run: &mut Run, server: String) -> Decision {
    match run.usual {
        Some(_) => run.refuse(Refusal::Network, libc::EACCES),
        None => run.leave_view(format!(
            "it uses the server at {server}, which would find your own files at the project's path"
        )),
    }
}

/// Whether the run listens on a port that the system has chosen for it.
fn has_to_itself(run: &Run, port: u16) -> bool {
    run.own_ports.contains(&port) && !run.fixed_ports.contains(&port)
}

/// The run uses a port or a server that other runs could use too.
fn meet_others(run: &mut Run) -> Decision {
    run.effects.may_meet_others = true;
    if !run.is_offline {
        return Ok(());
    }
    for process in process_tree::descendant_ids().filter_map(Pid::from_raw) {
        let _ = kill_process(process, Signal::KILL);
    }
    Err(Halt::Fails(libc::EACCES))
}

fn use_network(run: &mut Run) -> Decision {
    meet_others(run).and_then(|()| connect_to_port(run))
}

fn connect_to_port(run: &mut Run) -> Decision {
    if run.usual.as_ref().is_some_and(|usual| !usual.network) {
        return run.refuse(Refusal::Network, libc::EACCES);
    }
    run.effects.usage.network = true;
    Ok(())
}

/// Lets a signal go only to the supervisor's descendants.
pub(super) fn signal(caller: &Caller, call: Call) -> Decision {
    let is_ours = |id: i32| process_tree::is_descendant(id).unwrap_or(true);
    let is_allowed = match (call, caller.int(0)) {
        // Signal 0 only asks whether a process is there, and group 0 is the caller's own.
        (Call::SignalProcess, id) if id == 0 || caller.int(1) == 0 => true,
        (Call::SignalProcess, -1) => false,
        (Call::SignalProcess, group @ ..0) => {
            let group = Pid::from_raw(group.saturating_neg());
            let is_empty =
                || group.is_some_and(|group| rustix::process::test_kill_process_group(group).is_err());
            process_tree::descendant_ids().any(|id| getpgid(Pid::from_raw(id)).ok() == group) || is_empty()
        }
        (Call::SignalDescriptor, descriptor) => {
            let facts = std::fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", caller.id))?;
            facts.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok()).is_some_and(is_ours)
        }
        (_, id) => is_ours(id),
    };
    if is_allowed { Ok(()) } else { Err(Halt::Fails(libc::EPERM)) }
}
