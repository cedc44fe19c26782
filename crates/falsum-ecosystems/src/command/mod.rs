//! The fallback: code that no manifest is for, and every test command that the user gives.

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Error, Result};
use falsum_sandbox::{Mirror, Tree};

use crate::common::shell_runner::{Commands, ShellRunner};
use crate::common::{manifest, sources};

pub struct AnyCommand;

impl Ecosystem for AnyCommand {
    fn name(&self) -> &'static str {
        "command"
    }

    fn has_language(&self, _: &str) -> bool {
        true
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions::NONE
    }

    fn has_manifest(&self, _: &Path) -> bool {
        false
    }

    fn find_root(&self, _: &Path, _: &[&Path]) -> Result<Option<Root>> {
        Ok(None)
    }

    fn detect(&self, _: Candidate) -> Result<Detected> {
        Ok(Detected::Nothing)
    }

    fn find_tests(&self, _: &Unit) -> Tests {
        Tests::Unknown
    }

    fn outputs(&self, _: &Unit) -> Vec<PathBuf> {
        Vec::new()
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        sources::by_convention(unit, tree)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        path.ends_with(".tool-versions").then_some(manifest::SETTINGS_FILE)
    }

    fn references(&self, _: &Path) -> Vec<Reference> {
        Vec::new()
    }

    fn tool_folders(&self, _: &Tree, _: &Path) -> ToolFolders {
        ToolFolders::default()
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        None
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        let Some(test) = setup.test_cmd.clone() else {
            return Err(Error::CannotJudge(format!(
                "found no manifest for this code that Falsum knows, such as Cargo.toml or package.json, in {}; say how to run the tests with --test-cmd",
                setup.original.display()
            )));
        };
        ShellRunner::boxed(setup, Commands { test, ..Commands::default() })
    }

    fn runner_args(&self, _: &Unit, _: &str) -> Option<Vec<String>> {
        None
    }

    fn narrow_command(&self, _: &str, _: &Path, _: &[&Path], _: &[&Path]) -> Option<String> {
        None
    }

    fn read_output(&self, _: &str, _: Option<&Path>) -> OutputSigns {
        OutputSigns::default()
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        None
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        None
    }
}
