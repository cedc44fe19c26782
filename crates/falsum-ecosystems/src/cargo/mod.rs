//! Rust under Cargo.

mod capture;
mod command;
mod config;
mod doctests;
mod failure;
mod harness;
mod instrumenter;
mod libtest;
mod manifests;
mod markers;
mod messages;
mod runner;
mod settings;
mod statics;
mod switched;
mod toolchain;
mod workspace;

/// Compiled here only so that the linter sees it. The build embeds its text.
#[cfg(test)]
#[path = "runtime/switch.rs"]
mod runtime;

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, TestConfig, Tests, ToolFolders, Trace, Unit, Variables,
};
use falsum_core::runner::{Host, Runner};
use falsum_core::{Result, quote};
use falsum_sandbox::{Launch, Mirror, Tree};

pub use self::capture::capture_if_asked;
pub use self::command::command_support;
use self::runner::CargoRunner;
use self::toolchain::Toolchain;
use self::workspace::Workspace;
use crate::common::shell_runner::{Commands, ShellRunner};
use crate::common::{manifest, shell};

const MANIFEST: &str = "Cargo.toml";
const BUILD_FOLDER: &str = "target";
/// A test that rewrites its snapshots passes whatever the code does. Backtraces and the shrinking of a failing case
/// take long, and change no verdict.
const TEST_ENV: Variables = &[
    ("BLESS", None),
    ("EXPECTORATE", None),
    ("GOLDIE_UPDATE", None),
    ("INSTA_FORCE_PASS", None),
    ("INSTA_FORCE_UPDATE", None),
    ("INSTA_FORCE_UPDATE_SNAPSHOTS", None),
    ("K9_UPDATE_SNAPSHOTS", None),
    ("MACROTEST", None),
    ("REGENERATE_GOLDENFILES", None),
    ("RUSTC_BLESS", None),
    ("SNAPSHOTS", None),
    ("TRYBUILD", None),
    ("TRYCMD", None),
    ("UPDATE_EXPECT", None),
    ("UPDATE_GOLDEN", None),
    ("UPDATE_GOLDENFILES", None),
    ("UPDATE_SNAPSHOT", None),
    ("UPDATE_SNAPSHOTS", None),
    ("INSTA_UPDATE", Some("no")),
    ("PROPTEST_MAX_SHRINK_ITERS", Some("0")),
    ("RUST_BACKTRACE", Some("0")),
];

pub struct Cargo;

impl Ecosystem for Cargo {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn has_language(&self, name: &str) -> bool {
        name == "rust"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            build_folders: &[BUILD_FOLDER],
            installed_paths: &["/.cargo/", "/rustc/"],
            same_args_as_runner: &["cargo test"],
            test_env: TEST_ENV,
            one_thread_env: &[("RUST_TEST_THREADS", Some("1"))],
            obeyed_variables: &["CARGO_PROFILE_", "PROPTEST_", "QUICKCHECK_", "RUST_MIN_STACK"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        manifest::holds(folder, &[MANIFEST])
    }

    fn find_root(&self, folder: &Path, _: &[&Path]) -> Result<Option<Root>> {
        let (folder, workspace) = Workspace::read(folder)?;
        Ok(Some(Root { folder, details: Some(Box::new(workspace)) }))
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        if !candidate.outer.is_empty() || !self.has_manifest(candidate.folder) {
            return Ok(Detected::Nothing);
        } else if candidate.details.is_some() {
            return Ok(Detected::Unit(candidate.details));
        }
        let (root, workspace) = Workspace::read(candidate.folder)?;
        Ok(if root == candidate.folder {
            Detected::Unit(Some(Box::new(workspace)))
        } else {
            Detected::Nothing
        })
    }

    fn find_tests(&self, _: &Unit) -> Tests {
        Tests::Found
    }

    fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        vec![workspace_of(unit).build_folder.clone(), unit.path.join(BUILD_FOLDER)]
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        let sources = workspace_of(unit).sources(&tree.below(unit.folder.as_path())).into_iter();
        sources.map(|path| (unit.folder.as_path().join(path), FileRole::Product)).collect()
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        match manifest::file_name(path) {
            MANIFEST => Some(manifest::manifest_file(config::test_config)),
            // The runner comes with the toolchain.
            "Cargo.lock" => Some(manifest::lock_file(|_| TestConfig::default())),
            "nextest.toml" | "rust-toolchain" | "rust-toolchain.toml" => Some(manifest::SETTINGS_FILE),
            _ => config::is_settings(path).then_some(manifest::SETTINGS_FILE),
        }
    }

    fn references(&self, file: &Path) -> Vec<Reference> {
        config::references(file)
    }

    fn tool_folders(&self, tree: &Tree, home: &Path) -> ToolFolders {
        if !manifest::has_file(tree, MANIFEST) {
            return ToolFolders::default();
        }
        let homes = [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")].map(|(name, usual)| {
            let given = std::env::var_os(name).filter(|value| !value.is_empty());
            (name.to_owned(), given.map_or(home.join(usual), |value| tree.root().join(value)))
        });
        ToolFolders {
            needed: ["git", "registry"].map(|name| homes[0].1.join(name)).to_vec(),
            optional: [".package-cache", ".package-cache-mutate"].map(|name| homes[0].1.join(name)).to_vec(),
            homes: homes.to_vec(),
        }
    }

    fn build_cache(&self, tree: &Tree) -> Option<&'static str> {
        (manifest::has_file(tree, MANIFEST) && !tree.root().join(BUILD_FOLDER).exists())
            .then_some(BUILD_FOLDER)
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        Ok(())
    }

    fn runner<'a>(&self, unit: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        // A build step of the user's own must see each mutant, which only the plain path allows.
        if setup.build_cmd.is_some() {
            let test = "cargo test --workspace".to_owned();
            return ShellRunner::boxed(setup, Commands { test, ..Commands::default() });
        }
        Ok(Box::new(CargoRunner::new(workspace_of(unit), setup)?))
    }

    fn runner_args(&self, unit: &Unit, command: &str) -> Option<Vec<String>> {
        let mut args =
            shell::literal_command(command).filter(|words| command::is_cargo_test(words))?.split_off(2);
        let for_tests = args.split_off(args.iter().take_while(|word| *word != "--").count());
        // Unless it is told otherwise, the runner tests a whole workspace.
        let picks_packages =
            args.iter().any(|word| ["--workspace", "--all", "-p", "--package"].contains(&word.as_str()));
        args.retain(|word| !["--no-fail-fast", "--quiet", "-q"].contains(&word.as_str()));
        (workspace_of(unit).packages.len() == 1 || picks_packages).then(|| [args, for_tests].concat())
    }

    fn narrow_command(&self, command: &str, source: &Path, own: &[&Path], _: &[&Path]) -> Option<String> {
        let words = shell::single_command(command).filter(|words| !words.iter().any(|word| word == "--"))?;
        shell::after(&words, &["cargo", "test"])?;
        let name = |path: &Path| Some(quote(&path.file_stem()?.to_string_lossy()));
        Some(match own.first() {
            Some(test) => format!("{command} --test {}", name(test)?),
            None => format!("{command} --lib {}::", name(source)?),
        })
    }

    fn read_output(&self, output: &str, _: Option<&Path>) -> OutputSigns {
        let announced: Vec<usize> = libtest::announced(output).collect();
        let is_of_cargo = !announced.is_empty() || output.contains("  Executable ");
        OutputSigns {
            compile_error: messages::compile_error_in(output),
            failed_step: None,
            has_failed_test: output.contains("\ntest result: FAILED."),
            ran_no_test: is_of_cargo && announced.iter().all(|count| *count == 0),
        }
    }

    fn read_failure(&self, output: &str, trace: &dyn Trace) -> Option<FailureKind> {
        failure::read(output, trace)
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        Some(self)
    }
}

impl AppSupport for Cargo {
    fn is_compiled(&self) -> bool {
        true
    }

    /// `cargo run` then finds the runner's build up to date.
    fn adapt(&self, launch: Launch, host: &dyn Host, mirror: &Mirror, _: bool) -> Result<Launch> {
        mirror.keep(BUILD_FOLDER);
        Ok(Toolchain::find(host)?.in_mirror(launch, mirror).env("CARGO_INCREMENTAL", "0"))
    }
}

fn workspace_of(unit: &Unit) -> &Workspace {
    unit.details.as_ref().and_then(|details| details.downcast_ref()).expect("`detect` gives the workspace")
}
