//! `cargo falsum`: hands over to the `falsum` beside it.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1).peekable();
    // Cargo repeats the name of the subcommand.
    words.next_if(|word| word == "falsum");
    let own = std::env::current_exe();
    let error =
        own.map_or_else(|error| error, |own| Command::new(own.with_file_name("falsum")).args(words).exec());
    eprintln!("error: cannot start the falsum beside cargo-falsum ({error}); install Falsum again");
    ExitCode::from(3)
}
