//! Java under Gradle, on the plain path.

mod config;
mod home;

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Result, is_test_folder};
use falsum_sandbox::{Mirror, Tree};

use crate::REGISTRY;
use crate::common::shell_runner::{Commands, ShellRunner};
use crate::common::tools::version_of;
use crate::common::{compilers, manifest, shell, sources};

const SETTINGS: &[&str] = &["settings.gradle", "settings.gradle.kts"];
const BUILD_SCRIPTS: &[&str] = &["build.gradle", "build.gradle.kts"];
/// The lines that the init script prints.
const STARTED: &str = "falsum: gradle started";
const RAN_TESTS: &str = "falsum: gradle ran tests";
/// The second is for a mutant that ends the tests' JVM.
const TESTS_FAILED: &[&str] = &["There were failing tests", "Process 'Gradle Test Executor"];
const INIT_SCRIPT: (&str, &str) = ("init.gradle", include_str!("init.gradle"));

pub struct Gradle;

impl Ecosystem for Gradle {
    fn name(&self) -> &'static str {
        "gradle"
    }

    fn has_language(&self, name: &str) -> bool {
        name == "java"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            build_folders: &["build"],
            is_vendored: true,
            unknown_forms: &["groovy", "kt", "scala"],
            obeyed_variables: &["GRADLE_", "JAVA_", "ORG_GRADLE_"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        manifest::holds(folder, SETTINGS) || manifest::holds(folder, BUILD_SCRIPTS)
    }

    fn find_root(&self, folder: &Path, above: &[&Path]) -> Result<Option<Root>> {
        // Gradle itself takes the nearest settings.
        let is_root = |outer: &&&Path| {
            manifest::holds(outer, SETTINGS) && !folder.strip_prefix(outer).is_ok_and(is_test_folder)
        };
        Ok(above.iter().find(is_root).map(|outer| Root::at(outer)))
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        let is_own_build = candidate.outer.is_empty() || manifest::holds(candidate.folder, SETTINGS);
        Ok(Detected::unit_if(is_own_build && self.has_manifest(candidate.folder)))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        sources::java_tests(unit)
    }

    fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        let projects = REGISTRY.unit_folders(&unit.path).into_iter().map(|folder| unit.path.join(folder));
        let projects =
            projects.filter(|folder| self.has_manifest(folder) || folder.join("src/main").is_dir());
        projects.flat_map(|project| [project.join("build"), project.join(".gradle")]).collect()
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

    fn tool_folders(&self, tree: &Tree, home: &Path) -> ToolFolders {
        if !tree.files().any(config::is_script) {
            return ToolFolders::default();
        }
        let own = home::find(tree.root(), home);
        ToolFolders {
            needed: ["caches", "wrapper"].map(|name| own.join(name)).to_vec(),
            ..ToolFolders::default()
        }
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        None
    }

    fn set_up_copy(&self, tree: &Tree, original: &Path, mirror: &mut Mirror) -> Result<()> {
        if tree.files().any(config::is_script) && mirror.undoes_writes() {
            home::make_private(&home::find(original, &std::env::home_dir().unwrap_or_default()), mirror)?;
        }
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        let (program, tool) = if setup.original.join("gradlew").is_file() {
            ("./gradlew", "java")
        } else {
            ("gradle", "gradle")
        };
        let versions = version_of(
            tool,
            &setup.original,
            "install Gradle and a JDK, or add Gradle's wrapper to the project",
        )?;
        let script = shell::quote_path(&setup.host.install("gradle", &[INIT_SCRIPT])?.join(INIT_SCRIPT.0));
        // A daemon would outlive the run, and would not be confined.
        let run_args = format!(" --no-daemon --console=plain --init-script {script}");
        let test = format!("{program} test");
        ShellRunner::boxed(
            setup,
            Commands { build: None, test, run_args, failure_signs: TESTS_FAILED, versions },
        )
    }

    fn runner_args(&self, _: &Unit, _: &str) -> Option<Vec<String>> {
        None
    }

    fn narrow_command(&self, _: &str, _: &Path, _: &[&Path], _: &[&Path]) -> Option<String> {
        None
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        let failed_task = output.lines().find(|line| line.starts_with("Execution failed for task"));
        let has_failed_test = TESTS_FAILED.iter().any(|text| output.contains(text));
        let has_failed = output.contains("FAILURE: Build ") && !has_failed_test;
        OutputSigns {
            compile_error: compilers::is_in(mutated, &["java"])
                .then(|| compilers::javac_error(output))
                .flatten(),
            failed_step: has_failed
                .then(|| failed_task.unwrap_or("Gradle fails before the tests").to_owned()),
            has_failed_test,
            ran_no_test: output.contains(STARTED) && !output.contains(RAN_TESTS),
        }
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        None
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        None
    }
}
