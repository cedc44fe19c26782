//! The `falsum` program: reads flags and `falsum.toml`, calls the engine, and prints what comes back.

mod commands;
mod config;
mod exit;
mod flags;
mod log;
mod mcp;
mod progress;
mod report;
mod values;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::mewt::Program;

fn main() -> ExitCode {
    falsum_sandbox::serve_if_asked();
    falsum_ecosystems::serve_if_asked();
    let flags::Cli { until_eof, unconfined, verbose, command } = flags::Cli::parse_from(arguments());
    flags::IS_UNCONFINED.store(unconfined, std::sync::atomic::Ordering::Relaxed);
    // mewt's own --verbose means something else.
    log::start(verbose && !matches!(command, flags::Command::Mewt { .. } | flags::Command::Muton { .. }));
    if until_eof {
        falsum_sandbox::end_with_input();
        // A program reads this output. NO_COLOR would do the same, but the tests would inherit it.
        console::set_colors_enabled(false);
        console::set_colors_enabled_stderr(false);
    }
    let exit = commands::dispatch(command).unwrap_or_else(|error| {
        progress::print_error(&error.to_string());
        exit::Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}

/// A link named `mewt` or `muton` stands for that command.
fn arguments() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let is_called = |name: &&str| words.first().is_some_and(|program| Path::new(program).ends_with(name));
    if let Some(name) = Program::ALL.map(Program::name).into_iter().find(is_called) {
        words.splice(..1, ["falsum".into(), name.into()]);
    }
    words
}
