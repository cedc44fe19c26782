//! Standing in as Cargo's runner, to learn how each test program would be started without running it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use falsum_sandbox::{Launch, at_path};
use serde::{Deserialize, Serialize};

use super::settings;
use super::toolchain::DOCTEST_RUNNER;

pub const ARGUMENT: &str = "--internal-capture";
/// What a panic exits with, so that rustdoc prints the token beside the doctest's name.
const PANICKED: i32 = 101;
/// These belong to the one call of Cargo, and not to the tests.
const PASSING: &[&str] =
    &["CARGO_MAKEFLAGS", DOCTEST_RUNNER, "FALSUM_WORKER", "RUSTC_BOOTSTRAP", "RUSTDOC", "TMPDIR"];

#[derive(Serialize, Deserialize)]
pub struct Capture {
    /// How to start it, without the arguments that the user gave for the tests.
    pub launch: Launch,
    pub program: PathBuf,
    pub args: Vec<String>,
    /// Printed for a doctest, whose program rustdoc is about to delete.
    pub token: Option<String>,
}

/// Records a test program and exits, if Cargo started this process in its place.
pub fn capture_if_asked() {
    let args: Vec<String> =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    if let [flag, folder, program, args @ ..] = args.as_slice()
        && flag == ARGUMENT
    {
        std::process::exit(record(Path::new(folder), Path::new(program), args).unwrap_or_else(|error| {
            eprintln!("cannot record {program}: {error}");
            1
        }));
    }
}

fn record(folder: &Path, program: &Path, args: &[String]) -> io::Result<i32> {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let name = format!("falsum-{now}-{}", std::process::id());
    let mut capture = Capture {
        launch: Launch::new("", std::env::current_dir()?),
        program: program.to_owned(),
        args: args.to_vec(),
        token: None,
    };
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, Some(value.into_string().ok()?))));
    capture.launch.env = variables.collect();
    if program
        .parent()
        .and_then(Path::file_name)
        .is_some_and(|above| above.to_string_lossy().starts_with("rustdoctest"))
    {
        capture.program = folder.join(&name);
        fs::hard_link(program, &capture.program)
            .or_else(|_| fs::copy(program, &capture.program).map(drop))?;
        println!("{name}.");
        capture.token = Some(format!("{name}."));
    }
    fs::write(folder.join(name).with_extension("json"), serde_json::to_vec(&capture)?)?;
    Ok(if capture.token.is_some() { PANICKED } else { 0 })
}

/// The captures of one call of Cargo, in the order in which it would have run them.
pub fn read(folder: &Path, cargo: &Launch, target: &str) -> io::Result<Vec<Capture>> {
    let files = fs::read_dir(folder)
        .map_err(at_path(folder))?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<PathBuf>>>()?;
    let (mut captures, runner) = (BTreeMap::new(), settings::runner(&cargo.folder, target));
    for file in files.into_iter().filter(|file| file.extension().is_some_and(|end| end == "json")) {
        let mut capture: Capture = serde_json::from_slice(&fs::read(&file).map_err(at_path(&file))?)?;
        let env = &mut capture.launch.env;
        env.retain(|name, value| !PASSING.contains(&name.as_str()) && std::env::var(name).ok() != *value);
        env.extend(
            cargo.env.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| (name.clone(), None)),
        );
        env.remove(&settings::runner_variable(target));
        capture.launch = settings::wrap(
            Launch { program: capture.program.clone(), mirror: cargo.mirror.clone(), ..capture.launch },
            &runner,
        );
        captures.insert(file, capture);
    }
    Ok(captures.into_values().collect())
}
