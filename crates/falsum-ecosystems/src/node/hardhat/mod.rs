//! Solidity under Hardhat, on the plain path.

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Error, Result};
use falsum_sandbox::{Mirror, Tree};

use super::config;
use crate::common::shell_runner::{Commands, ShellRunner};
use crate::common::sources::{DEEPEST_TEST, TestSearch};
use crate::common::tools::version_of;
use crate::common::{compilers, manifest, shell, sources};

const MANIFESTS: &[&str] = &[
    "hardhat.config.ts",
    "hardhat.config.js",
    "hardhat.config.cjs",
    "hardhat.config.mjs",
    "hardhat.config.cts",
];
const VENDOR_FOLDERS: &[&str] = &["dependencies", "lib", "script"];

pub struct Hardhat;

impl Ecosystem for Hardhat {
    fn name(&self) -> &'static str {
        "hardhat"
    }

    fn has_language(&self, name: &str) -> bool {
        name == "solidity"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            vendor_folders: VENDOR_FOLDERS,
            is_vendored: true,
            unknown_forms: &["vy", "yul"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        manifest::holds(folder, MANIFESTS)
    }

    fn find_root(&self, _: &Path, _: &[&Path]) -> Result<Option<Root>> {
        Ok(None)
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        Ok(Detected::unit_if(self.has_manifest(candidate.folder)))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        let in_solidity = TestSearch {
            languages: &["solidity"],
            takes_whole_folders: false,
            vendor_folders: VENDOR_FOLDERS,
        };
        let is_found =
            [super::TEST_FILES, in_solidity].iter().any(|search| search.finds_any(&unit.path, DEEPEST_TEST));
        if is_found { Tests::Found } else { Tests::Absent }
    }

    fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        vec![unit.path.join("artifacts"), unit.path.join("cache")]
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        sources::of_contracts(unit, tree)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        manifest::file_name(path).starts_with("hardhat.config.").then_some(manifest::SETTINGS_FILE)
    }

    fn references(&self, _: &Path) -> Vec<Reference> {
        // Contracts from elsewhere come as npm packages.
        Vec::new()
    }

    fn tool_folders(&self, _: &Tree, home: &Path) -> ToolFolders {
        ToolFolders { optional: vec![home.join(".cache/hardhat-nodejs")], ..ToolFolders::default() }
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        None
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        let folder = &setup.original;
        let mut packages = folder.ancestors().map(|above| above.join("node_modules"));
        let packages = packages.find(|packages| packages.join(".bin/hardhat").exists()).ok_or_else(|| {
            Error::CannotJudge(format!(
                "hardhat is not installed. To install it, run in {}:\n    npm install",
                folder.display()
            ))
        })?;
        let runs_hardhat = |script: &String| {
            shell::commands(script).iter().any(|words| shell::after(words, &["hardhat", "test"]).is_some())
        };
        let script = Some(config::test_script(&setup.content))
            .filter(runs_hardhat)
            .unwrap_or("hardhat test".to_owned());
        let tools = shell::quote_path(&packages.join(".bin"));
        let test = format!("export HARDHAT_DISABLE_TELEMETRY=true CI=true PATH={tools}:\"$PATH\"; {script}");
        let versions = manifest::text_of(&packages.join("hardhat/package.json"))
            + &version_of("node", folder, "install Node.js")?;
        ShellRunner::boxed(setup, Commands { test, versions, ..Commands::default() })
    }

    fn runner_args(&self, _: &Unit, _: &str) -> Option<Vec<String>> {
        None
    }

    fn narrow_command(&self, command: &str, _: &Path, own: &[&Path], all: &[&Path]) -> Option<String> {
        shell::with_test_files(command, &[&["hardhat", "test"]], own, all)
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        let find = || compilers::marked_error(output, &[("HH600", "Error"), ("HHE910", "Error")]);
        OutputSigns {
            compile_error: compilers::is_in(mutated, &["solidity"]).then(find).flatten(),
            ..OutputSigns::default()
        }
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        None
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        None
    }
}
