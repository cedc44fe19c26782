//! What an ecosystem says about files: their role, the test configuration in them, and the paths that they refer to.

use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Product,
    /// It looks built, copied or like a tool, so it is mutated only if a path names it.
    Secondary,
    /// A test, an example or a setting. It is never mutated.
    NotProduct,
    /// It only wraps, builds or deploys this unit's code. Another unit in the same folder takes it as secondary.
    Glue,
}

#[derive(Clone, Copy)]
pub struct ConfigFile {
    pub kind: ConfigKind,
    /// Whether a file that it names may be a script that runs the tests.
    pub names_scripts: bool,
    /// Reads the file's text. A missing file is empty.
    pub read: fn(&str) -> TestConfig,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConfigKind {
    /// All of the file is about the runner or the toolchain.
    Settings,
    /// A part of the file says how the tests run.
    Manifest,
    /// A part of the file chooses the version of the toolchain.
    Versions,
    /// The file locks the version of the runner. To add or remove it changes nothing.
    Lock,
}

/// The part of a file that decides how the tests run.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct TestConfig {
    /// The tests run as they did only if this stays the same.
    pub settings: String,
    /// The parts of a workspace. To gain one changes nothing, but one that is lost takes its tests with it.
    pub members: BTreeSet<String>,
}

impl From<String> for TestConfig {
    fn from(settings: String) -> Self {
        Self { settings, members: BTreeSet::new() }
    }
}

/// A path that a manifest or a source file brings into the build.
#[derive(Debug, PartialEq, Eq)]
pub struct Reference {
    /// The folder that `path` starts from.
    pub base: PathBuf,
    /// As it was written, so it may be absolute or start with `..`.
    pub path: PathBuf,
    /// It counts only if it is a folder with a manifest. Otherwise any file or folder does.
    pub is_package: bool,
}
