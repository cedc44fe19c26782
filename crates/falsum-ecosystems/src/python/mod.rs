//! Python under pytest, unittest or Django's runner.

mod app;
mod bytecode;
mod config;
mod django;
mod environment;
mod runner;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Result, is_test_folder};
use falsum_sandbox::{Mirror, Tree, at_path};
use regex::Regex;

use self::runner::PythonRunner;
use crate::common::sources::{DEEPEST_TEST, TestSearch};
use crate::common::tools::pattern;
use crate::common::{manifest, shell, sources};

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"];
const SEARCH_PATH: &str = "PYTHONPATH";
const TEST_FILES: TestSearch =
    TestSearch { languages: &["python"], takes_whole_folders: false, vendor_folders: &[] };

pub struct Python;

impl Ecosystem for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn has_language(&self, name: &str) -> bool {
        name == "python"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            build_scripts: &["noxfile", "setup"],
            installed_paths: &["site-packages/"],
            implicit_fixtures: &["conftest.py"],
            // Python trusts its cached code if a file has the same size and second, as two mutants may.
            command_env: &[("PYTHONDONTWRITEBYTECODE", Some("1"))],
            unknown_forms: &["pyx"],
            obeyed_variables: &["DJANGO_", "HYPOTHESIS_", "PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTHON"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        manifest::holds(folder, MANIFESTS)
    }

    fn find_root(&self, folder: &Path, above: &[&Path]) -> Result<Option<Root>> {
        let is_workspace = |outer: &&&Path| {
            config::is_uv_workspace(outer) && !folder.strip_prefix(outer).is_ok_and(is_test_folder)
        };
        Ok(above.iter().find(is_workspace).map(|outer| Root::at(outer)))
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        let Candidate { folder, outer, is_last_resort, .. } = candidate;
        let has_requirements =
            outer.is_empty() && manifest::holds(folder, &["requirements.txt", "requirements-dev.txt"]);
        let is_project = self.has_manifest(folder)
            || has_requirements
            || (is_last_resort && TEST_FILES.finds_any(folder, 3));
        Ok(Detected::unit_if(is_project && !outer.iter().any(|outer| config::is_uv_workspace(outer))))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        if TEST_FILES.finds_any(&unit.path, DEEPEST_TEST) { Tests::Found } else { Tests::Unknown }
    }

    fn outputs(&self, _: &Unit) -> Vec<PathBuf> {
        Vec::new()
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

    fn set_up_copy(&self, tree: &Tree, original: &Path, mirror: &mut Mirror) -> Result<()> {
        // An editable install names the user's tree, so every Python gets a module that moves such imports to the copy.
        if !tree.files().any(|path| path.extension().is_some_and(|end| end == "py")) {
            return Ok(());
        }
        let folder = mirror.side_folder().join("python");
        let paths = format!("{}\0{}", original.display(), mirror.seen_root().display());
        fs::create_dir_all(&folder)
            .and_then(|()| {
                fs::write(folder.join("sitecustomize.py"), include_str!("runtime/sitecustomize.py"))
            })
            .and_then(|()| fs::write(folder.join("falsum-paths"), paths))
            .map_err(at_path(&folder))?;
        let folders = [Some(folder.display().to_string()), std::env::var(SEARCH_PATH).ok()];
        mirror.env.insert(SEARCH_PATH.to_owned(), search_path(folders));
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        Ok(Box::new(PythonRunner::new(setup)?))
    }

    fn runner_args(&self, _: &Unit, _: &str) -> Option<Vec<String>> {
        None
    }

    fn narrow_command(&self, command: &str, _: &Path, own: &[&Path], all: &[&Path]) -> Option<String> {
        shell::with_test_files(command, &[&["pytest"], &["unittest"]], own, all)
    }

    fn read_output(&self, _: &str, _: Option<&Path>) -> OutputSigns {
        OutputSigns::default()
    }

    fn read_failure(&self, output: &str, trace: &dyn Trace) -> Option<FailureKind> {
        static CAPTURED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^-+ Captured .*?(^[_=]{3}|\z)"));
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(?m)^[ |]*File "(.+)", line (\d+)|^(\S+\.py):(\d+):(?: in \S+| [\w.]+| ?)\r?$"#)
        });
        static SAYS_SO: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?m)^[E| ]*(\w+\.)*(AssertionError|Failed)(:|\r?$)|^E +assert |^Expected( nothing|:)\r?$",
            )
        });
        // An assertion raises a class of its own, and the innermost frame comes last.
        let output = CAPTURED.replace_all(output, "");
        let places = PLACE.captures_iter(&output).map(|found| found.extract().1);
        let (innermost, says_so) =
            (places.filter_map(|[path, line]| trace.frame(path, line)).last(), SAYS_SO.is_match(&output));
        if says_so && output.contains("\nExpected") {
            return Some(FailureKind::Assertion(None));
        }
        let is_raised = innermost.as_ref().is_some_and(|frame| frame.code.starts_with("raise "));
        (says_so || innermost.is_some()).then(|| FailureKind::at(innermost, says_so || is_raised))
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        Some(self)
    }
}

/// The value of `PYTHONPATH` for those of the folders that are given.
fn search_path(folders: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    folders
        .into_iter()
        .flatten()
        .filter(|folder| !folder.is_empty())
        .reduce(|first, next| first + ":" + &next)
}
