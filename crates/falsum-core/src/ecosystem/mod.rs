//! The one seam for build tools. All that Falsum knows about a tool comes through its [`Ecosystem`].
//!
//! No method has a default, so a new tool cannot be left out of the gate or of reuse by accident. The conformance suite in
//! `crates/falsum/tests/cli/ecosystems` then checks each answer against the real tool.

mod app;
mod conventions;
mod files;
mod output;
mod registry;
#[cfg(test)]
mod tests;
mod unit;

use std::path::{Path, PathBuf};

use falsum_sandbox::{Mirror, Tree};

pub use self::app::{AppSupport, InstalledPackage};
pub use self::conventions::{Conventions, ToolFolders, Variables};
pub use self::files::{ConfigFile, ConfigKind, FileRole, Reference, TestConfig};
pub use self::output::{FailureKind, Frame, OutputSigns, Trace};
pub use self::registry::Registry;
pub use self::unit::{Candidate, Details, Detected, Root, Setup, Tests, Unit};
use crate::Result;
use crate::runner::Runner;

pub trait Ecosystem: Sync {
    /// One word in lower case, for the log and for the folders of caches.
    fn name(&self) -> &'static str;

    /// Whether the tool builds the language of this name.
    fn has_language(&self, name: &str) -> bool;

    fn conventions(&self) -> &'static Conventions;

    /// Whether a folder holds a manifest of this tool.
    fn has_manifest(&self, folder: &Path) -> bool;

    /// The workspace that a folder with a manifest belongs to, if it is in one. `above` are the folder itself and
    /// those above it in the repository, the nearest first.
    fn find_root(&self, folder: &Path, above: &[&Path]) -> Result<Option<Root>>;

    /// Whether a folder of the project starts a unit of this tool, or is part of one.
    fn detect(&self, candidate: Candidate) -> Result<Detected>;

    /// Many a manifest is there only for a formatter or a documentation site. A unit without tests is left out.
    fn find_tests(&self, unit: &Unit) -> Tests;

    /// The folders that the tool's builds and tests have written in a unit. They are no part of the project.
    fn outputs(&self, unit: &Unit) -> Vec<PathBuf>;

    /// The role of each file of code in a unit. `tree` and the paths start from the project's root.
    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)>;

    /// Whether a file of this name decides how the tests run. The gate judges everything again if that changes.
    fn config_file(&self, path: &Path) -> Option<ConfigFile>;

    /// The paths that a file brings into the build, if this tool reads it. A change there invalidates verdicts.
    fn references(&self, file: &Path) -> Vec<Reference>;

    /// The folders outside the project that the tool must be able to use under confinement.
    fn tool_folders(&self, tree: &Tree, home: &Path) -> ToolFolders;

    /// The folder of a unit in which the tool builds incrementally, if it is worth keeping between runs.
    fn build_cache(&self, tree: &Tree) -> Option<&'static str>;

    /// Makes the tool use a new copy of a unit, where it would otherwise find the user's own files at `original`.
    fn set_up_copy(&self, tree: &Tree, original: &Path, mirror: &mut Mirror) -> Result<()>;

    fn runner<'a>(&self, unit: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>>;

    /// If a shell command does no more than this unit's runner would, the arguments with which that does the same.
    fn runner_args(&self, unit: &Unit, command: &str) -> Option<Vec<String>>;

    /// If a shell command runs this tool's tests, one that runs only those of a source file. `own` are the test files
    /// that are named after the source, and `all` are all test files.
    fn narrow_command(&self, command: &str, source: &Path, own: &[&Path], all: &[&Path]) -> Option<String>;

    /// What this tool's messages in the output of any command show. `mutated` is the file with the mutant.
    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns;

    /// Tells a failed assertion from a crash in the output of a test, if its format is this tool's own.
    fn read_failure(&self, output: &str, trace: &dyn Trace) -> Option<FailureKind>;

    /// How to switch mutants in a running web app, if that is possible.
    fn app_support(&self) -> Option<&dyn AppSupport>;
}
