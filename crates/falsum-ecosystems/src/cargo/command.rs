//! What Falsum can do for a shell command in a Rust project, such as leaving tests out of `cargo test`.

use std::sync::Arc;

use falsum_core::runner::Host;
use falsum_core::{Result, Subject, names_test, quote};
use falsum_sandbox::{Launch, Mirror, Overlay};
use parking_lot::Mutex;

use super::libtest;
use super::markers::Markers;
use super::toolchain::Toolchain;
use crate::common::shell;
use crate::common::shell_runner::{BuildCheck, CommandSupport};

struct CargoCommand {
    toolchain: Toolchain,
    /// The command is one plain `cargo test`, to which flags can be added.
    takes_flags: bool,
    /// The patterns of the tests whose failures do not count.
    ignored: Mutex<Vec<String>>,
    /// The flags of the test harness that keep most of those from running.
    skip_flags: Mutex<String>,
}

pub fn command_support(host: &dyn Host, line: &str) -> Result<Option<Arc<dyn CommandSupport>>> {
    // A new version of Rust must not invalidate the verdicts of a project that has none.
    if !host.snapshot().files().any(|path| path.extension().is_some_and(|end| end == "rs")) {
        return Ok(None);
    }
    Ok(Some(Arc::new(CargoCommand {
        toolchain: Toolchain::find(host)?,
        takes_flags: shell::single_command(line).is_some_and(|words| is_cargo_test(&words)),
        ignored: Mutex::default(),
        skip_flags: Mutex::default(),
    })))
}

pub fn is_cargo_test(words: &[String]) -> bool {
    words.iter().take(2).eq(["cargo", "test"])
}

/// Adds flags for the test harness to a `cargo test` command.
fn with_harness_flags(line: &str, flags: &str) -> String {
    let has_separator = shell::commands(line).iter().flatten().any(|word| word == "--");
    format!("{line}{}{flags}", if has_separator { "" } else { " --" })
}

impl CargoCommand {
    fn is_ignored(&self, name: &str) -> bool {
        self.ignored.lock().iter().any(|pattern| names_test(pattern, name))
    }
}

impl CommandSupport for CargoCommand {
    fn identity(&self) -> String {
        self.toolchain.identity()
    }

    fn adapt(&self, launch: Launch, mirror: &Mirror) -> Launch {
        self.toolchain.in_mirror(launch, mirror)
    }

    fn mark(&self, subjects: &[Subject]) -> (Overlay, BuildCheck) {
        let is_rust = subjects.iter().all(|subject| subject.file.language.name() == "rust");
        let (markers, overlay) = Markers::alone(if is_rust { subjects } else { &[] });
        (overlay, Box::new(move |mirror| markers.built(mirror)))
    }

    fn ignore_tests(&self, patterns: &[String]) -> bool {
        if self.takes_flags {
            self.ignored.lock().extend_from_slice(patterns);
        }
        self.takes_flags
    }

    /// `--skip` takes any part of a name, and none with a space, so it is used only where that does no harm.
    fn list_ignored_tests(&self, line: &str, run: &mut dyn FnMut(&str) -> Result<String>) -> Result<()> {
        if self.ignored.lock().is_empty() {
            return Ok(());
        }
        let listing = run(&with_harness_flags(line, " --list"))?;
        let names = listing.lines().filter_map(|line| line.strip_suffix(": test"));
        let (skipped, kept): (Vec<&str>, Vec<&str>) = names.partition(|name| self.is_ignored(name));
        let safe = skipped
            .into_iter()
            .filter(|name| !name.contains(' ') && !kept.iter().any(|other| other.contains(name)));
        *self.skip_flags.lock() = safe.map(|name| format!(" --skip {}", quote(name))).collect();
        Ok(())
    }

    /// An ignored test that still runs must not end the command.
    fn without_ignored_tests(&self, line: &str) -> String {
        let Some(mut words) =
            (!self.ignored.lock().is_empty()).then(|| shell::single_command(line)).flatten()
        else {
            return line.to_owned();
        };
        words.retain(|word| word != "--no-fail-fast");
        words.insert(2, "--no-fail-fast".to_owned());
        with_harness_flags(&words.join(" "), &self.skip_flags.lock())
    }

    fn failed_tests(&self, output: &str) -> Option<Vec<String>> {
        let failed: Vec<&str> =
            libtest::lines(output).filter(|line| line.result == "FAILED").map(|line| line.name).collect();
        if failed.is_empty() {
            return Some(libtest::failed_tests(output));
        }
        let counting: Vec<String> =
            failed.into_iter().filter(|name| !self.is_ignored(name)).map(str::to_owned).collect();
        let starting = |words: &[&str]| {
            output.lines().filter(|line| words.iter().any(|start| line.starts_with(start))).count()
        };
        let has_crashed =
            starting(&["error: test failed", "error: doctest failed"]) > starting(&["test result: FAILED"]);
        (!counting.is_empty() || has_crashed).then_some(counting)
    }
}
