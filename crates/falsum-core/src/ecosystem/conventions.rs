//! The names of folders, files and variables that a tool gives a meaning to.

use std::path::PathBuf;

/// Changes to the environment, where `None` removes a variable.
pub type Variables = &'static [(&'static str, Option<&'static str>)];

pub struct Conventions {
    /// The folders in which the tool builds. They hold no unit.
    pub build_folders: &'static [&'static str],
    /// Files of code that only configure or drive the tool, by their names without the extension.
    pub build_scripts: &'static [&'static str],
    /// The folders at the top of a unit that hold other projects or scripts.
    pub vendor_folders: &'static [&'static str],
    /// Whether a project of this tool in another unit's vendor folder is a dependency, and not a unit of its own.
    pub is_vendored: bool,
    /// The extensions of source that the tool builds, and that Falsum cannot mutate.
    pub unknown_forms: &'static [&'static str],
    /// Parts of a path that mark a frame of a stack trace as installed code.
    pub installed_paths: &'static [&'static str],
    /// Files and folders whose code applies to tests that do not import it.
    pub implicit_fixtures: &'static [&'static str],
    /// Calls by which one test changes the others in its file.
    pub file_wide_calls: &'static [&'static str],
    /// The starts of test commands that take the same arguments as the runner does.
    pub same_args_as_runner: &'static [&'static str],
    /// The starts of the names of variables by which the tool, or a usual library for tests, changes what a test checks.
    pub obeyed_variables: &'static [&'static str],
    /// For every run of tests, such as variables that would make tests rewrite their snapshots.
    pub test_env: Variables,
    /// For every run but that of the normal suite, to keep the tests on one thread.
    pub one_thread_env: Variables,
    /// For every shell command that builds or tests, whichever tools it may run.
    pub command_env: Variables,
    /// A warm compiler must see each change to its files, which only a copy allows and a view does not.
    pub has_warm_compiler: bool,
}

impl Conventions {
    pub const NONE: Self = Self {
        build_folders: &[],
        build_scripts: &[],
        vendor_folders: &[],
        is_vendored: false,
        unknown_forms: &[],
        installed_paths: &[],
        implicit_fixtures: &[],
        file_wide_calls: &[],
        same_args_as_runner: &[],
        obeyed_variables: &[],
        test_env: &[],
        one_thread_env: &[],
        command_env: &[],
        has_warm_compiler: false,
    };
}

#[derive(Default)]
pub struct ToolFolders {
    /// The caches that a first build needs. They are created, and builds may write them.
    pub needed: Vec<PathBuf>,
    /// Builds may write these too, where they exist already.
    pub optional: Vec<PathBuf>,
    /// Variables that keep the tool at its real folders when the home folder is a copy.
    pub homes: Vec<(String, PathBuf)>,
}
