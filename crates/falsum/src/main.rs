//! The `falsum` program: reads flags and `falsum.toml`, calls the engine, and prints what comes back.

mod commands;
mod config;
mod exit;
mod flags;
mod progress;
mod report;
mod values;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    falsum_engine::serve_if_asked();
    let exit = commands::dispatch(flags::Cli::parse().command).unwrap_or_else(|error| {
        progress::say(console::style("error: ").red().bold(), &error.to_string());
        exit::Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}
