//! A supervisor's descendants: finding, measuring and ending them, detached ones included.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, wait};

use crate::Ending;

const GRACE: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(10);

struct Process {
    id: i32,
    parent: i32,
    resident_bytes: u64,
    busy: Duration,
}

/// Makes processes that detach fall to the supervisor, not to init.
pub(crate) fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
}

/// Covers the case that the supervisor is killed together with Falsum.
pub(crate) fn die_with_parent() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
}

/// How the process ended and its peak memory, if it has ended.
pub(crate) fn exit_of(leader: Pid) -> Option<(Ending, u64)> {
    loop {
        let mut status = 0;
        // SAFETY: `rusage` is plain data, and both pointers are valid for the call.
        let (id, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage), usage)
        };
        if id <= 0 {
            return None;
        }
        // Orphans are reaped too: a test may be waiting for one to vanish.
        if id == leader.as_raw_pid() {
            let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
            return Some((ending(status), usage.ru_maxrss as u64 * unit));
        }
    }
}

/// Reads what `waitpid` gives.
pub fn ending(status: i32) -> Ending {
    if libc::WIFEXITED(status) {
        return Ending::Exited(libc::WEXITSTATUS(status));
    }
    match libc::WTERMSIG(status) {
        libc::SIGSYS => Ending::BrokeSeal,
        signal @ (libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP) => Ending::Signalled(signal),
        signal => Ending::Crashed(signal),
    }
}

/// The memory that the descendants hold, the most processor time that one of them has had, and that of all.
pub(crate) fn usage() -> (u64, Duration, Option<Duration>) {
    let all = descendants();
    let times = all.iter().map(|process| process.busy);
    (
        all.iter().map(|process| process.resident_bytes).sum(),
        times.clone().max().unwrap_or_default(),
        cfg!(target_os = "linux").then(|| times.sum()),
    )
}

#[cfg(target_os = "linux")]
pub(crate) fn descendant_ids() -> impl Iterator<Item = i32> {
    descendants().into_iter().map(|process| process.id)
}

/// Whether a process or a thread descends from the supervisor. `None` if there is no such thing.
#[cfg(target_os = "linux")]
pub(crate) fn is_descendant(id: i32) -> Option<bool> {
    let parent = |id: &i32| read_process(*id).map(|(process, _)| process.parent);
    Some(std::iter::successors(Some(parent(&id)?), parent).any(|above| above == getpid().as_raw_pid()))
}

/// Whether there is no descendant besides this one and those above it.
pub(crate) fn is_alone(process: Pid) -> bool {
    let all = descendants();
    let find = |id: i32| all.iter().find(|other| other.id == id);
    std::iter::successors(find(process.as_raw_pid()), |child| find(child.parent)).count() == all.len()
}

/// Does what Ctrl-C does in a terminal.
pub(crate) fn interrupt(leader: Pid) {
    let _ = kill_process_group(leader, Signal::INT);
}

/// Sends TERM, waits a moment, then sends KILL until no descendant is left.
pub(crate) fn end_all(leader: Pid) {
    let began = Instant::now();
    let _ = kill_process_group(leader, Signal::TERM);
    let mut pause = Duration::from_micros(100);
    let mut warned = false;
    while any_child_left() && began.elapsed() < PATIENCE {
        let overdue = began.elapsed() > GRACE;
        if overdue || (!warned && pause > Duration::from_millis(1)) {
            warned = true;
            for id in descendants().iter().filter_map(|process| Pid::from_raw(process.id)) {
                let _ = kill_process(id, if overdue { Signal::KILL } else { Signal::TERM });
            }
        }
        std::thread::sleep(pause);
        pause = (2 * pause).min(Duration::from_millis(10));
    }
    // Where orphans are not adopted, the group is the only hold on them.
    #[cfg(not(target_os = "linux"))]
    let _ = kill_process_group(leader, Signal::KILL);
}

/// Ends the processes that have fallen to the supervisor while `leader` goes on, and what they started.
pub(crate) fn end_orphans(leader: Pid) {
    let mut kept = vec![leader.as_raw_pid()];
    for process in descendants().iter().filter(|process| process.id != leader.as_raw_pid()) {
        if kept.contains(&process.parent) {
            kept.push(process.id);
        } else if let Some(id) = Pid::from_raw(process.id) {
            let _ = kill_process(id, Signal::KILL);
        }
    }
}

fn any_child_left() -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(rustix::io::Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

fn descendants() -> Vec<Process> {
    let mut children: HashMap<i32, Vec<Process>> = HashMap::new();
    for process in all_processes() {
        children.entry(process.parent).or_default().push(process);
    }
    let mut found = children.remove(&getpid().as_raw_pid()).unwrap_or_default();
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(children.remove(&process.id).unwrap_or_default());
        next += 1;
    }
    found
}

/// Most are older than the supervisor, so none of its descendants. Those are read only the first time.
#[cfg(target_os = "linux")]
fn all_processes() -> Vec<Process> {
    use parking_lot::Mutex;
    use std::collections::BTreeSet;
    use std::os::unix::fs::DirEntryExt;
    use std::sync::LazyLock;

    static BIRTH: LazyLock<u64> =
        LazyLock::new(|| read_process(getpid().as_raw_pid()).map_or(0, |(_, birth)| birth));
    // An id can be used again, but then its entry has another inode.
    static ELDERS: Mutex<BTreeSet<(i32, u64)>> = Mutex::new(BTreeSet::new());
    let mut elders = ELDERS.lock();
    let read = |entry: std::fs::DirEntry| {
        let key = (entry.file_name().to_str()?.parse().ok()?, entry.ino());
        let (process, birth) = (!elders.contains(&key)).then(|| read_process(key.0))??;
        if birth < *BIRTH {
            elders.insert(key);
        }
        Some(process)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// A process, and the tick at which it started.
#[cfg(target_os = "linux")]
fn read_process(id: i32) -> Option<(Process, u64)> {
    let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The command's name comes first, in brackets, and may hold anything.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    let parent = fields.nth(1)?.parse().ok()?;
    let mut number = |skipped: usize| fields.nth(skipped)?.parse::<u64>().ok();
    let (ticks, birth, pages) = (number(9)? + number(0)?, number(6)?, number(1)?);
    let busy = Duration::from_millis(1000 * ticks / rustix::param::clock_ticks_per_second());
    Some((Process { id, parent, busy, resident_bytes: pages * rustix::param::page_size() as u64 }, birth))
}

#[cfg(not(target_os = "linux"))]
fn all_processes() -> Vec<Process> {
    let listing = std::process::Command::new("ps").args(["-A", "-o", "pid=,ppid=,rss="]).output();
    let read = |line: &str| {
        let mut fields = line.split_whitespace();
        let (id, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some(Process {
            id,
            parent,
            busy: Duration::ZERO,
            resident_bytes: fields.next()?.parse::<u64>().ok()? * 1024,
        })
    };
    String::from_utf8_lossy(&listing.map(|done| done.stdout).unwrap_or_default())
        .lines()
        .filter_map(read)
        .collect()
}
