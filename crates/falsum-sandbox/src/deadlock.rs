//! Seeing that a process can never move again, without waiting for a time limit.

use rustix::process::Pid;

/// If every thread sleeps with no deadline, how often each has run so far.
///
/// Two equal answers show that no thread woke in between, so none is left to wake the others.
#[cfg(target_os = "linux")]
pub(crate) fn standstill(process: Pid) -> Option<Vec<String>> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", process.as_raw_pid())).ok()?;
    let describe = |thread: std::io::Result<std::fs::DirEntry>| {
        let folder = thread.ok()?.path();
        std::fs::read_to_string(folder.join("syscall")).ok().filter(|call| waits_for_ever(call))?;
        let status = std::fs::read_to_string(folder.join("status")).ok()?;
        Some(
            status.lines().filter(|line| line.starts_with("Pid") || line.contains("ctxt_switches")).collect(),
        )
    };
    threads.map(describe).collect()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn standstill(_: Pid) -> Option<Vec<String>> {
    None
}

/// Reads the number and arguments of the system call that a thread is in.
#[cfg(target_os = "linux")]
fn waits_for_ever(call: &str) -> bool {
    let words: Vec<&str> = call.split_whitespace().collect();
    let [number, _, operation, _, deadline, ..] = words[..] else { return false };
    let operation =
        i32::from_str_radix(operation.trim_start_matches("0x"), 16).map(|bits| bits & libc::FUTEX_CMD_MASK);
    number.parse() == Ok(libc::SYS_futex)
        && matches!(operation, Ok(libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET))
        && deadline == "0x0"
}
