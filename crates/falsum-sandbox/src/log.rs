//! Writing each command to the debug log, with its time. The log never gets a command's environment or output.

use std::ffi::OsStr;
use std::io;
use std::process::{Command, Output};
use std::time::Instant;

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
    let (began, output) = (Instant::now(), command.output());
    let (status, time) = (output.as_ref().map(|output| output.status.code()), began.elapsed());
    tracing::debug!(
        ?status,
        ?time,
        "ran `{}`",
        line_of([command.get_program()].into_iter().chain(command.get_args()))
    );
    output
}
