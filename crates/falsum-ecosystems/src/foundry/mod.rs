//! Solidity under Foundry.

mod analysis;
mod artifacts;
mod cache;
mod code;
mod contract;
mod forge;
mod imports;
mod runner;

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Result, normalize};
use falsum_sandbox::{Mirror, Tree};

use self::runner::FoundryRunner;
use crate::common::sources::{DEEPEST_TEST, TestSearch};
use crate::common::{compilers, manifest, shell, sources};

const MANIFEST: &str = "foundry.toml";
const REMAPPINGS: &str = "remappings.txt";
const VENDOR_FOLDERS: &[&str] = &["dependencies", "lib", "script"];

pub struct Foundry;

impl Ecosystem for Foundry {
    fn name(&self) -> &'static str {
        "foundry"
    }

    fn has_language(&self, name: &str) -> bool {
        name == "solidity"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            vendor_folders: VENDOR_FOLDERS,
            is_vendored: true,
            unknown_forms: &["vy", "yul"],
            obeyed_variables: &["DAPP_", "FOUNDRY_"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        manifest::holds(folder, &[MANIFEST])
    }

    fn find_root(&self, _: &Path, _: &[&Path]) -> Result<Option<Root>> {
        Ok(None)
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        Ok(Detected::unit_if(self.has_manifest(candidate.folder)))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        let search = TestSearch {
            languages: &["solidity"],
            takes_whole_folders: true,
            vendor_folders: VENDOR_FOLDERS,
        };
        if search.finds_any(&unit.path, DEEPEST_TEST) { Tests::Found } else { Tests::Absent }
    }

    fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        let settings = manifest::toml(&manifest::text_of(&unit.path.join(MANIFEST)));
        let folder = |key: &str, usual| {
            normalize(&unit.path.join(settings["profile"]["default"][key].as_str().unwrap_or(usual)))
        };
        vec![folder("out", "out"), folder("cache_path", "cache")]
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        sources::of_contracts(unit, tree)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        [MANIFEST, REMAPPINGS].contains(&manifest::file_name(path)).then_some(manifest::SETTINGS_FILE)
    }

    fn references(&self, file: &Path) -> Vec<Reference> {
        let (name, base) = (manifest::file_name(file), file.parent().unwrap_or(file));
        if ![MANIFEST, REMAPPINGS].contains(&name) {
            return Vec::new();
        }
        let text = manifest::text_of(file);
        let settings = manifest::toml(&text);
        let lists = manifest::children(&settings["profile"])
            .flat_map(|profile| [&profile["libs"], &profile["remappings"]]);
        let entries = lists.flat_map(manifest::strings).chain(text.lines().filter(|_| name == REMAPPINGS));
        manifest::references(base, entries.filter_map(|entry| entry.trim().rsplit('=').next()), false)
    }

    fn tool_folders(&self, _: &Tree, home: &Path) -> ToolFolders {
        let optional = [".svm", ".local/share/svm"].map(|name| home.join(name)).to_vec();
        ToolFolders { optional, ..ToolFolders::default() }
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        None
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        Ok(Box::new(FoundryRunner::new(setup)?))
    }

    fn runner_args(&self, _: &Unit, command: &str) -> Option<Vec<String>> {
        // The runner sets these itself.
        let is_about_output = |word: &String| {
            word.starts_with("-v") || ["--fail-fast", "--quiet", "-q"].contains(&word.as_str())
        };
        let words = shell::literal_command(command)?;
        let start = ["npx", "forge", "test"].len() - usize::from(words[0] != "npx");
        (shell::after(&words, &["forge", "test"])? == start)
            .then(|| words.into_iter().skip(start).filter(|word| !is_about_output(word)).collect())
    }

    fn narrow_command(&self, command: &str, _: &Path, own: &[&Path], _: &[&Path]) -> Option<String> {
        shell::after(&shell::single_command(command)?, &["forge", "test"])?;
        Some(format!("{command} --match-path {}", shell::quote_path(own.first()?)))
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        OutputSigns {
            has_failed_test: output.contains("\nFailing tests:"),
            compile_error: compile_error(output).filter(|_| compilers::is_in(mutated, &["solidity"])),
            failed_step: None,
            ran_no_test: ["No tests found in project!", "No tests match the provided pattern"]
                .iter()
                .any(|words| output.contains(words)),
        }
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        None
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        None
    }
}

fn compile_error(output: &str) -> Option<String> {
    compilers::marked_error(output, &[("Compiler run failed", "Error ("), ("Compiler run failed", "Error")])
}
