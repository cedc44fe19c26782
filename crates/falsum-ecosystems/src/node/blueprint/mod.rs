//! FunC, Tact and Tolk under Blueprint.

mod runner;

use std::path::{Path, PathBuf};

use falsum_core::Result;
use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_sandbox::{Mirror, Tree};

use self::runner::BlueprintRunner;
use super::config;
use crate::common::sources::DEEPEST_TEST;
use crate::common::{compilers, manifest, shell, sources};

const PACKAGE: &str = "@ton/blueprint";
const LANGUAGES: &[&str] = &["func", "tact", "tolk"];

pub struct Blueprint;

impl Ecosystem for Blueprint {
    fn name(&self) -> &'static str {
        "blueprint"
    }

    fn has_language(&self, name: &str) -> bool {
        LANGUAGES.contains(&name)
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions { is_vendored: true, has_warm_compiler: true, ..Conventions::NONE }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        config::depends_on(folder, PACKAGE)
    }

    fn find_root(&self, _: &Path, _: &[&Path]) -> Result<Option<Root>> {
        Ok(None)
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        Ok(Detected::unit_if(self.has_manifest(candidate.folder)))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        if super::TEST_FILES.finds_any(&unit.path, DEEPEST_TEST) { Tests::Found } else { Tests::Absent }
    }

    fn outputs(&self, _: &Unit) -> Vec<PathBuf> {
        Vec::new()
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        sources::of_contracts(unit, tree)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        path.ends_with("tact.config.json").then_some(manifest::SETTINGS_FILE)
    }

    fn references(&self, _: &Path) -> Vec<Reference> {
        // Contracts from elsewhere come as npm packages.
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
        Ok(Box::new(BlueprintRunner::new(setup)?))
    }

    fn runner_args(&self, unit: &Unit, command: &str) -> Option<Vec<String>> {
        let mut commands = shell::commands(command);
        let last = shell::literal_command(&commands.pop()?.join(" "))?;
        // The runner builds the contracts itself.
        let only_builds =
            commands.iter().all(|words| super::without_launcher(words) == "blueprint build --all");
        (only_builds
            && (super::without_launcher(&last) == "blueprint test" || super::is_test_script(unit, &last)))
        .then(Vec::new)
    }

    fn narrow_command(&self, _: &str, _: &Path, _: &[&Path], _: &[&Path]) -> Option<String> {
        None
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        let compile_error = match mutated {
            Some(file) if compilers::is_in(mutated, &["tact"]) => {
                compilers::marked_error(output, &[("Could not compile tact", "Error")])
                    .or_else(|| compilers::place_in(output, file))
            }
            _ => compilers::is_in(mutated, LANGUAGES).then(|| compilers::error_with_column(output)).flatten(),
        };
        OutputSigns { compile_error, ..OutputSigns::default() }
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        None
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        None
    }
}
