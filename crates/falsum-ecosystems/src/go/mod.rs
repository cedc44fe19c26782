//! Go modules and workspaces under `go test`.

mod binary;
mod config;
mod places;
mod runner;
mod runtime_files;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, ConfigKind, Conventions, Detected, Ecosystem, FailureKind, FileRole,
    OutputSigns, Reference, Root, Setup, TestConfig, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Result, is_test_folder};
use falsum_sandbox::{Mirror, Tree};
use regex::Regex;

use self::runner::GoRunner;
use crate::common::tools::{ask_tool, pattern};
use crate::common::{compilers, manifest, shell, sources};

const MODULE: &str = "go.mod";
const WORKSPACE: &str = "go.work";

pub struct Go;

/// The go command leaves out the files and folders whose names start with an underscore.
fn is_passed_over(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().starts_with(b"_"))
}

impl Ecosystem for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn has_language(&self, name: &str) -> bool {
        name == "go"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            obeyed_variables: &["CGO_", "GODEBUG", "GOEXPERIMENT", "GOFLAGS"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        manifest::holds(folder, &[MODULE, WORKSPACE])
    }

    fn find_root(&self, folder: &Path, above: &[&Path]) -> Result<Option<Root>> {
        let is_workspace = |outer: &&&Path| {
            manifest::holds(outer, &[WORKSPACE]) && !folder.strip_prefix(outer).is_ok_and(is_test_folder)
        };
        Ok(above.iter().find(is_workspace).map(|outer| Root::at(outer)))
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        let is_in_workspace = candidate.outer.iter().any(|outer| manifest::holds(outer, &[WORKSPACE]));
        let is_example = candidate
            .outer
            .iter()
            .any(|outer| candidate.folder.strip_prefix(outer).is_ok_and(is_passed_over));
        Ok(Detected::unit_if(self.has_manifest(candidate.folder) && !is_in_workspace && !is_example))
    }

    fn find_tests(&self, _: &Unit) -> Tests {
        Tests::Found
    }

    fn outputs(&self, _: &Unit) -> Vec<PathBuf> {
        Vec::new()
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        let mut roles = sources::by_convention(unit, tree);
        for (path, role) in &mut roles {
            *role = if is_passed_over(path.strip_prefix(&unit.folder).unwrap_or(path)) {
                FileRole::NotProduct
            } else {
                *role
            };
        }
        roles
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        match manifest::file_name(path) {
            MODULE | WORKSPACE => Some(ConfigFile {
                kind: ConfigKind::Versions,
                names_scripts: false,
                read: config::test_config,
            }),
            // The runner comes with the toolchain.
            "go.sum" | "go.work.sum" => Some(manifest::lock_file(|_| TestConfig::default())),
            _ => None,
        }
    }

    fn references(&self, file: &Path) -> Vec<Reference> {
        if [MODULE, WORKSPACE].contains(&manifest::file_name(file)) {
            config::references(file)
        } else {
            Vec::new()
        }
    }

    fn tool_folders(&self, tree: &Tree, _: &Path) -> ToolFolders {
        let ask = || ask_tool("go", &["env", "GOCACHE", "GOMODCACHE", "GOPATH"], tree.root()).ok();
        let said = manifest::has_file(tree, MODULE).then(ask).flatten().unwrap_or_default();
        let folders: Vec<PathBuf> =
            said.lines().map(PathBuf::from).filter(|folder| folder.is_absolute()).collect();
        let Ok([build, modules, path]) = <[_; 3]>::try_from(folders) else { return ToolFolders::default() };
        let sums = std::env::split_paths(&path).next().map(|first| first.join("pkg/sumdb"));
        ToolFolders {
            needed: [build, modules.clone()].into_iter().chain(sums).collect(),
            optional: Vec::new(),
            homes: vec![("GOMODCACHE".to_owned(), modules), ("GOPATH".to_owned(), path)],
        }
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        None
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        Ok(Box::new(GoRunner::new(setup)?))
    }

    fn runner_args(&self, _: &Unit, command: &str) -> Option<Vec<String>> {
        (shell::literal_command(command)? == ["go", "test", "./..."]).then(Vec::new)
    }

    fn narrow_command(&self, command: &str, source: &Path, _: &[&Path], _: &[&Path]) -> Option<String> {
        let mut words = shell::single_command(command)?;
        let start = shell::after(&words, &["go", "test"])?;
        *words[start..].iter_mut().find(|word| shell::unquoted(word) == "./...")? =
            shell::quote_path(&Path::new(".").join(source.parent()?));
        Some(words.join(" "))
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        let file = mutated.filter(|_| compilers::is_in(mutated, &["go"]));
        let find = |file| {
            compilers::marked_error(output, &[("[build failed]", ".go:")])
                .or_else(|| compilers::place_in(output, file))
        };
        let has_failed_test = output.lines().any(|line| line.starts_with("--- FAIL: "));
        OutputSigns { compile_error: file.and_then(find), has_failed_test, ..OutputSigns::default() }
    }

    fn read_failure(&self, output: &str, trace: &dyn Trace) -> Option<FailureKind> {
        static PANIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(panic|fatal error): "));
        static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ +(\S+_test\.go):(\d+): "));
        if PANIC.is_match(output) {
            return Some(FailureKind::Crash);
        }
        // A test that does not panic fails only by saying so.
        let mut frames = PLACE.captures_iter(output).filter_map(|found| trace.frame(&found[1], &found[2]));
        output.contains("--- FAIL: ").then(|| FailureKind::at(frames.find(|frame| frame.checks), true))
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        Some(self)
    }
}

impl AppSupport for Go {
    fn is_compiled(&self) -> bool {
        true
    }
}
