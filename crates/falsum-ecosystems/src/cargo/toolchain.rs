//! The Rust toolchain, and the environment under which it builds in a mirror with lints off.

use std::path::{Path, PathBuf};

use falsum_core::runner::Host;
use falsum_core::{Error, Result, quote};
use falsum_sandbox::{Launch, Mirror, write_script};

use super::{BUILD_FOLDER, settings};
use crate::common::tools::ask_tool;

const CAP_LINTS: &str = "--cap-lints=allow";
/// The one lint that stays on. Without it, nothing stops the compiler from working out a constant for ever.
pub const LONG_CONSTANT: &str = "long_running_const_eval";
/// Names the program that rustdoc is to start each doctest through.
pub const DOCTEST_RUNNER: &str = "FALSUM_DOCTEST_RUNNER";
const FLAGS: &[&str] = &["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_BUILD_TARGET"];

#[derive(Clone)]
pub struct Toolchain {
    /// What `rustc -vV` printed, or why it could not.
    version: std::result::Result<String, String>,
    /// What Cargo's configuration builds for, if that is not this machine.
    configured_target: Option<String>,
    uses_sccache: bool,
    rustc_wrapper: PathBuf,
    rustdoc_wrapper: PathBuf,
}

impl Toolchain {
    /// Lints are capped by wrappers, since `RUSTFLAGS` would replace the flags in the user's configuration.
    pub fn find(host: &dyn Host) -> Result<Self> {
        let (rustc_wrapper, rustdoc_wrapper) =
            (host.folder().join("rustc-wrapper"), host.folder().join("rustdoc-wrapper"));
        let outer = chosen("RUSTC_WORKSPACE_WRAPPER").map_or_else(String::new, |wrapper| quote(&wrapper));
        write_script(&rustc_wrapper, &capping_script(&outer, &format!(" --force-warn={LONG_CONSTANT}")))?;
        let version = ask_rustc(&["-vV"], host.content());
        // Cargo leaves the standard library's debug information out of tests, but not out of doctests.
        let rustdoc =
            format!("{} -Cstrip=debuginfo", quote(&chosen("RUSTDOC").unwrap_or("rustdoc".to_owned())));
        write_script(&rustdoc_wrapper, &rustdoc_script(&rustdoc, version.as_deref().unwrap_or_default()))?;
        let configured_target =
            settings::build_key(host.original(), "target").filter(|name| name != "host-tuple");
        let outer = std::env::var("RUSTC_WRAPPER")
            .ok()
            .or_else(|| settings::build_key(host.original(), "rustc-wrapper"));
        let uses_sccache = outer.is_some_and(|program| Path::new(&program).ends_with("sccache"));
        Ok(Self { version, configured_target, uses_sccache, rustc_wrapper, rustdoc_wrapper })
    }

    pub fn identity(&self) -> String {
        format!("{:?} {:?}", self.version, FLAGS.iter().map(std::env::var_os).collect::<Vec<_>>())
    }

    fn version(&self) -> Result<&String> {
        self.version.as_ref().map_err(|cause| Error::CannotJudge(format!("rustc does not work: {cause}")))
    }

    /// Such as `rustc 1.90.0`.
    pub fn release(&self) -> Result<&str> {
        Ok(self.version()?.split(['(', '\n']).next().unwrap_or_default().trim())
    }

    /// The platform that tests are built for.
    pub fn target(&self, args: &[String]) -> Result<String> {
        let version = self.version()?;
        let mut words = args.iter().flat_map(|arg| arg.splitn(2, '=')).skip_while(|word| *word != "--target");
        let stated = words.nth(1).map(str::to_owned).or_else(|| self.configured_target.clone());
        let host = || version.lines().find_map(|line| line.strip_prefix("host: ")).map(str::to_owned);
        stated
            .or_else(host)
            .ok_or_else(|| Error::CannotJudge(format!("`rustc -vV` names no host:\n{version}")))
    }

    /// Keeps a command's builds inside the mirror, with lints off.
    pub fn in_mirror(&self, mut launch: Launch, mirror: &Mirror) -> Launch {
        launch
            .env
            .entry("RUSTDOC".to_owned())
            .or_insert(Some(self.rustdoc_wrapper.to_string_lossy().into_owned()));
        self.building_in(launch, mirror).env("RUSTC_WORKSPACE_WRAPPER", self.rustc_wrapper.to_string_lossy())
    }

    /// Keeps a command's builds inside the mirror, and without debug information.
    pub fn building_in(&self, mut launch: Launch, mirror: &Mirror) -> Launch {
        // sccache compiles in a server that does not see the mirror, and it refuses Falsum's wrapper as a compiler.
        launch.env.extend(self.uses_sccache.then(|| ("RUSTC_WRAPPER".to_owned(), Some(String::new()))));
        let build_folder = mirror.seen_root().join(BUILD_FOLDER);
        launch
            .env("CARGO_TARGET_DIR", build_folder.to_string_lossy())
            .env("CARGO_BUILD_BUILD_DIR", build_folder.to_string_lossy())
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_PROFILE_TEST_DEBUG", "false")
            .env("CARGO_TERM_COLOR", "never")
    }
}

/// The flag may be given only once, and the user may have given it.
fn capping_script(program: &str, more_flags: &str) -> String {
    format!(
        "#!/bin/sh\ncase \"$*\" in *--cap-lints*) exec {program} \"$@\"{more_flags} ;; esac\nexec {program} \"$@\" {CAP_LINTS}{more_flags}\n"
    )
}

/// Before Rust 1.89 Cargo does not give its runner to rustdoc, whose own flag for that was unstable until 1.88.
fn rustdoc_script(rustdoc: &str, version: &str) -> String {
    let minor = version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    let (before, flag) = match minor {
        Some(..88) => ("export RUSTC_BOOTSTRAP=1; ", "-Zunstable-options --runtool"),
        Some(88) => ("", "--test-runtool"),
        _ => return capping_script(rustdoc, ""),
    };
    let add_runner = format!(
        "if [ -n \"${DOCTEST_RUNNER}\" ]; then {before}set -- \"$@\" {flag} \"${DOCTEST_RUNNER}\"; fi\n"
    );
    capping_script(rustdoc, "").replacen('\n', &format!("\n{add_runner}"), 1)
}

pub fn ask_rustc(args: &[&str], folder: &Path) -> std::result::Result<String, String> {
    ask_tool(chosen("RUSTC").unwrap_or("rustc".to_owned()), args, folder)
}

fn chosen(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.is_empty())
}
