//! Writing each command to the debug log, with its time. The log never gets a command's environment or output.

use std::ffi::OsStr;
use std::io;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Finished, Launch};

/// A command that names thousands of tests is cut short.
const LONGEST_LINE: usize = 2000;

fn line_of<'a>(words: impl Iterator<Item = &'a OsStr>) -> String {
    let mut line = String::new();
    for word in words {
        if line.len() + word.len() > LONGEST_LINE {
            return line + "…";
        }
        line.extend([&word.to_string_lossy(), " "]);
    }
    line.trim_end().replace('\n', " ")
}

pub(crate) fn log_launch(launch: &Launch, finished: &Finished) {
    let words = [launch.program.as_os_str()].into_iter().chain(launch.args.iter().map(OsStr::new));
    let (ending, time) = (finished.ending, finished.elapsed);
    match launch.question.as_ref().is_some_and(|question| !question.may_start) {
        true => tracing::debug!(?ending, ?time, "asked a warm process"),
        false => tracing::debug!(role = ?launch.role, ?ending, ?time, "ran `{}`", line_of(words)),
    }
}

/// Runs a command that needs no confinement, such as one that asks a tool for its version.
pub fn output_of(command: &mut Command) -> io::Result<Output> {
    logged(command, Command::output)
}

/// The same for a command that takes no input, and is ended if it takes too long.
pub fn output_within(command: &mut Command, limit: Duration) -> io::Result<Output> {
    logged(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()), |command| {
        let (child, (done, output)) = (command.spawn()?, mpsc::channel());
        let id = Pid::from_child(&child);
        std::thread::spawn(move || done.send(child.wait_with_output()));
        output.recv_timeout(limit).unwrap_or_else(|_| {
            let _ = kill_process(id, Signal::KILL);
            Err(io::Error::new(
                io::ErrorKind::TimedOut,
                format!("it did not answer within {} s", limit.as_secs()),
            ))
        })
    })
}

fn logged(command: &mut Command, run: impl FnOnce(&mut Command) -> io::Result<Output>) -> io::Result<Output> {
    let (began, output) = (Instant::now(), run(command));
    let (status, time) = (output.as_ref().map(|output| output.status.code()), began.elapsed());
    tracing::debug!(
        ?status,
        ?time,
        "ran `{}`",
        line_of([command.get_program()].into_iter().chain(command.get_args()))
    );
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_that_never_answers_is_given_up() {
        let error = output_within(Command::new("sleep").arg("600"), Duration::from_millis(10)).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
        assert_eq!(output_within(Command::new("echo").arg("1.0"), Duration::MAX).unwrap().stdout, b"1.0\n");
    }
}
