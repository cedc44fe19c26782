//! JavaScript and TypeScript under npm, pnpm or Yarn. Hardhat and Blueprint are npm packages, and build on this.

mod app;
pub mod blueprint;
mod builds;
mod config;
mod dispatch;
mod drivers;
pub mod hardhat;
mod own_command;
mod package;
mod probe;
mod runner;
mod script;
mod words;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Result, is_test_folder};
use falsum_sandbox::{Mirror, Tree};
use regex::Regex;

use self::runner::NodeRunner;
use crate::common::sources::{DEEPEST_TEST, TestSearch};
use crate::common::tools::pattern;
use crate::common::{compilers, shell, sources};

const LANGUAGES: &[&str] = &["javascript", "typescript"];
const TEST_FILES: TestSearch =
    TestSearch { languages: LANGUAGES, takes_whole_folders: true, vendor_folders: &[] };
const TEST_SCRIPTS: &[&str] = &["npm test", "npm run test", "yarn test", "pnpm test", "pnpm run test"];

pub struct Node;

impl Ecosystem for Node {
    fn name(&self) -> &'static str {
        "node"
    }

    fn has_language(&self, name: &str) -> bool {
        LANGUAGES.contains(&name)
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            build_scripts: &["Gruntfile", "gulpfile"],
            is_vendored: true,
            installed_paths: &["node_modules/"],
            implicit_fixtures: &["__mocks__"],
            file_wide_calls: &[".only", "jest.mock(", "vi.mock("],
            command_env: &[("TS_NODE_TRANSPILE_ONLY", Some("true"))],
            unknown_forms: &["astro", "coffee", "svelte", "vue"],
            obeyed_variables: &["BABEL_", "NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "TS_NODE_", "VITE_"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        config::is_package(folder)
    }

    fn find_root(&self, folder: &Path, above: &[&Path]) -> Result<Option<Root>> {
        let is_workspace = |outer: &&&Path| {
            config::is_workspace(outer) && !folder.strip_prefix(outer).is_ok_and(is_test_folder)
        };
        Ok(above.iter().find(is_workspace).map(|outer| Root::at(outer)))
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        if !self.has_manifest(candidate.folder) {
            return Ok(Detected::Nothing);
        }
        Ok(candidate
            .outer
            .iter()
            .rposition(|outer| config::is_workspace(outer))
            .map_or(Detected::Unit(None), Detected::Member))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        if TEST_FILES.finds_any(&unit.path, DEEPEST_TEST) { Tests::Found } else { Tests::Unknown }
    }

    fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        let coverage = unit.path.join("coverage");
        Vec::from_iter((coverage.is_dir() && !coverage.join(config::MANIFEST).exists()).then_some(coverage))
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        sources::by_convention(unit, tree)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        config::config_file(path)
    }

    fn references(&self, file: &Path) -> Vec<Reference> {
        config::references(file)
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

    fn runner<'a>(&self, unit: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        Ok(Box::new(NodeRunner::new(setup, &unit.members)?))
    }

    fn runner_args(&self, unit: &Unit, command: &str) -> Option<Vec<String>> {
        is_test_script(unit, &shell::literal_command(command)?).then(Vec::new)
    }

    fn narrow_command(&self, command: &str, _: &Path, own: &[&Path], all: &[&Path]) -> Option<String> {
        let words = shell::single_command(command).filter(|_| !own.is_empty())?;
        if words[0] != "npm" {
            return shell::with_test_files(
                command,
                &[&["jest"], &["mocha"], &["vitest"], &["node", "--test"]],
                own,
                all,
            );
        }
        let separator = (!words.iter().any(|word| word == "--")).then(|| "--".to_owned());
        let files = own.iter().map(|path| shell::quote_path(path));
        Some(words.into_iter().chain(separator).chain(files).collect::<Vec<_>>().join(" "))
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        // As mocha and jest sum up.
        static FAILED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^(  \d+ failing$|Tests: +\d+ failed)"));
        let patterns = [("error TS", "error TS"), ("Test suite failed to run", " TS2")];
        // This is how mocha counts.
        let mut passing = output
            .lines()
            .filter_map(|line| line.trim().split_once(" passing")?.0.parse::<u32>().ok())
            .peekable();
        OutputSigns {
            has_failed_test: FAILED.is_match(output),
            compile_error: compilers::is_in(mutated, &["typescript"])
                .then(|| compilers::marked_error(output, &patterns))
                .flatten(),
            failed_step: None,
            ran_no_test: passing.peek().is_some() && passing.all(|count| count == 0),
        }
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        None
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        Some(self)
    }
}

/// A command's words without what only finds a package's program.
fn without_launcher(words: &[String]) -> String {
    let line = words.join(" ");
    let bare = ["npx ", "node_modules/.bin/", "./node_modules/.bin/"]
        .iter()
        .find_map(|start| line.strip_prefix(start));
    bare.unwrap_or(&line).to_owned()
}

/// Whether a command calls a unit's test script, or is the same as that.
fn is_test_script(unit: &Unit, words: &[String]) -> bool {
    TEST_SCRIPTS.contains(&words.join(" ").as_str())
        || without_launcher(words) == config::test_script(&unit.path)
}
