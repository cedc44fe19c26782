//! The Rust toolchain, and the environment under which it builds in a mirror with lints off.

use std::path::{Path, PathBuf};

use falsum_core::runner::Host;
use falsum_core::{Error, Result, quote};
use falsum_sandbox::{Launch, Mirror, write_script};

use super::BUILD_FOLDER;
use crate::common::tools::ask_tool;

const CAP_LINTS: &str = "--cap-lints=allow";
const FLAGS: &[&str] = &["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_BUILD_TARGET"];

#[derive(Clone)]
pub struct Toolchain {
    /// What `rustc -vV` printed, or why it could not.
    version: std::result::Result<String, String>,
    rustc_wrapper: PathBuf,
    rustdoc_wrapper: PathBuf,
}

impl Toolchain {
    /// Lints are capped by wrappers, since `RUSTFLAGS` would replace the flags in the user's configuration.
    pub fn find(host: &dyn Host) -> Result<Self> {
        let (rustc_wrapper, rustdoc_wrapper) =
            (host.folder().join("rustc-wrapper"), host.folder().join("rustdoc-wrapper"));
        let outer = chosen("RUSTC_WORKSPACE_WRAPPER").map_or_else(String::new, |wrapper| quote(&wrapper));
        write_script(&rustc_wrapper, &capping_script(&outer))?;
        // Cargo leaves the standard library's debug information out of tests, but not out of doctests.
        let rustdoc =
            format!("{} -Cstrip=debuginfo", quote(&chosen("RUSTDOC").unwrap_or("rustdoc".to_owned())));
        write_script(&rustdoc_wrapper, &capping_script(&rustdoc))?;
        let version = ask_rustc(&["-vV"], host.content());
        Ok(Self { version, rustc_wrapper, rustdoc_wrapper })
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
        let stated = words.nth(1).map(str::to_owned).or_else(|| std::env::var("CARGO_BUILD_TARGET").ok());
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
        building_in(launch, mirror).env("RUSTC_WORKSPACE_WRAPPER", self.rustc_wrapper.to_string_lossy())
    }
}

/// Keeps a command's builds inside the mirror, and without debug information.
pub fn building_in(launch: Launch, mirror: &Mirror) -> Launch {
    let build_folder = mirror.seen_root().join(BUILD_FOLDER);
    launch
        .env("CARGO_TARGET_DIR", build_folder.to_string_lossy())
        .env("CARGO_BUILD_BUILD_DIR", build_folder.to_string_lossy())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_PROFILE_TEST_DEBUG", "false")
        .env("CARGO_TERM_COLOR", "never")
}

/// The flag may be given only once, and the user may have given it.
fn capping_script(program: &str) -> String {
    format!(
        "#!/bin/sh\ncase \"$*\" in *--cap-lints*) exec {program} \"$@\" ;; esac\nexec {program} \"$@\" {CAP_LINTS}\n"
    )
}

pub fn ask_rustc(args: &[&str], folder: &Path) -> std::result::Result<String, String> {
    ask_tool(chosen("RUSTC").unwrap_or("rustc".to_owned()), args, folder)
}

fn chosen(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.is_empty())
}
