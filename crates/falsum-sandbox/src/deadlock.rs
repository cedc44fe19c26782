//! Seeing that a process can never move again, without waiting for a time limit.

use std::time::Duration;

use rustix::process::Pid;

/// If every thread sleeps with no deadline, or one far past `limit`, how often each has run so far.
///
/// Two equal answers show that no thread woke in between, so none is left to wake the others.
#[cfg(target_os = "linux")]
pub(crate) fn standstill(process: Pid, limit: Option<Duration>) -> Option<Vec<String>> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", process.as_raw_pid())).ok()?;
    let describe = |thread: std::io::Result<std::fs::DirEntry>| {
        let folder = thread.ok()?.path();
        std::fs::read_to_string(folder.join("syscall"))
            .ok()
            .filter(|call| waits_for_ever(call, &folder, limit))?;
        let status = std::fs::read_to_string(folder.join("status")).ok()?;
        Some(
            status.lines().filter(|line| line.starts_with("Pid") || line.contains("ctxt_switches")).collect(),
        )
    };
    threads.map(describe).collect()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn standstill(_: Pid, _: Option<Duration>) -> Option<Vec<String>> {
    None
}

/// Reads the number and arguments of the system call that a thread is in.
#[cfg(target_os = "linux")]
fn waits_for_ever(call: &str, thread: &std::path::Path, limit: Option<Duration>) -> bool {
    use std::os::unix::fs::FileExt;

    let words: Vec<&str> = call.split_whitespace().collect();
    let [number, first, operation, _, deadline, ..] = words[..] else { return false };
    let hex = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).ok();
    // Go's runtime has one thread that wakes every minute, and another that waits out a timer even if it was stopped.
    let is_far = |seconds: u64| limit.is_some_and(|limit| seconds > 8 * limit.as_secs());
    let seconds_at = |address: u64| {
        let mut seconds = [0; 8];
        std::fs::File::open(thread.join("mem")).ok()?.read_exact_at(&mut seconds, address).ok()?;
        Some(u64::from_ne_bytes(seconds))
    };
    match (number.parse(), hex(operation).map(|bits| bits as i32 & libc::FUTEX_CMD_MASK), hex(deadline)) {
        (Ok(libc::SYS_futex), Some(libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET), Some(0)) => true,
        (Ok(libc::SYS_futex), Some(libc::FUTEX_WAIT), Some(address)) => {
            seconds_at(address).is_some_and(is_far)
        }
        (Ok(libc::SYS_epoll_pwait), _, Some(milliseconds)) => {
            is_far(u64::from(milliseconds as u32) / 1000)
                && hex(first).and_then(|poller| polls_only_event_counters(poller, thread)) == Some(true)
        }
        _ => false,
    }
}

/// Whether an epoll set holds nothing but event counters, by which a process's threads wake each other.
#[cfg(target_os = "linux")]
fn polls_only_event_counters(poller: u64, thread: &std::path::Path) -> Option<bool> {
    let facts = std::fs::read_to_string(thread.join(format!("fdinfo/{poller}"))).ok()?;
    let mut watched = facts.lines().filter_map(|line| line.strip_prefix("tfd:")?.split_whitespace().next());
    let is_counter = |target: std::path::PathBuf| target.as_os_str() == "anon_inode:[eventfd]";
    Some(
        watched
            .all(|descriptor| std::fs::read_link(thread.join("fd").join(descriptor)).is_ok_and(is_counter)),
    )
}
