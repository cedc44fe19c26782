//! Java under Maven, on the plain path.

mod config;

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Result, normalize};
use falsum_sandbox::{Mirror, Tree};

use crate::REGISTRY;
use crate::common::shell_runner::{Commands, ShellRunner};
use crate::common::tools::version_of;
use crate::common::{compilers, manifest, sources};

const MANIFEST: &str = "pom.xml";
const BUILD_FOLDER: &str = "target";
const FAILED_GOAL: &str = "Failed to execute goal";
const NO_LINTS: &str = "-Dcheckstyle.skip -Djacoco.skip -Dspotless.check.skip -Dpmd.skip -Dfmt.skip -Dformatter.skip \
                        -Dspring-javaformat.skip -Dmaven.compiler.failOnWarning=false";

pub struct Maven;

impl Ecosystem for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn has_language(&self, name: &str) -> bool {
        name == "java"
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            build_folders: &[BUILD_FOLDER],
            is_vendored: true,
            unknown_forms: &["groovy", "kt", "scala"],
            obeyed_variables: &["JAVA_", "MAVEN_"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        manifest::holds(folder, &[MANIFEST])
    }

    fn find_root(&self, folder: &Path, above: &[&Path]) -> Result<Option<Root>> {
        let takes_in = |outer: &&&Path| {
            let first = folder.strip_prefix(outer).ok().and_then(|inside| inside.iter().next());
            first.is_some_and(|first| {
                config::modules(outer).iter().any(|module| normalize(module.as_ref()).starts_with(first))
            })
        };
        Ok(above.iter().find(takes_in).map(|outer| Root::at(outer)))
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        Ok(Detected::unit_if(candidate.outer.is_empty() && self.has_manifest(candidate.folder)))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        sources::java_tests(unit)
    }

    fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        let folders = REGISTRY.unit_folders(&unit.path).into_iter().map(|folder| unit.path.join(folder));
        folders.filter(|folder| self.has_manifest(folder)).map(|module| module.join(BUILD_FOLDER)).collect()
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        sources::by_convention(unit, tree)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        match manifest::file_name(path) {
            MANIFEST => Some(manifest::manifest_file(config::test_config)),
            name => (name == "junit-platform.properties" || path.iter().any(|part| part == ".mvn"))
                .then_some(manifest::SETTINGS_FILE),
        }
    }

    fn references(&self, file: &Path) -> Vec<Reference> {
        if file.ends_with(MANIFEST) { config::references(file) } else { Vec::new() }
    }

    fn tool_folders(&self, tree: &Tree, home: &Path) -> ToolFolders {
        let needed = manifest::has_file(tree, MANIFEST).then(|| home.join(config::REPOSITORY));
        ToolFolders {
            needed: Vec::from_iter(needed),
            optional: vec![home.join(".m2/wrapper")],
            homes: Vec::new(),
        }
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        None
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        let (program, tool) =
            if setup.original.join("mvnw").is_file() { ("./mvnw", "java") } else { ("mvn", "mvn") };
        let advice =
            "install Maven and a JDK, as with `apt install maven default-jdk` or `brew install maven`";
        let versions = version_of(tool, &setup.original, advice)?;
        let test = format!("{program} --batch-mode {NO_LINTS} test");
        ShellRunner::boxed(
            setup,
            Commands { test, failure_signs: &[FAILED_GOAL], versions, ..Commands::default() },
        )
    }

    fn runner_args(&self, _: &Unit, _: &str) -> Option<Vec<String>> {
        None
    }

    fn narrow_command(&self, _: &str, _: &Path, _: &[&Path], _: &[&Path]) -> Option<String> {
        None
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        let find = || {
            compilers::marked_error(output, &[("COMPILATION ERROR", ".java:")])
                .or_else(|| compilers::javac_error(output))
        };
        let failed_goal = output.lines().find(|line| line.contains(FAILED_GOAL));
        let is_of_tests = |text: &str| ["surefire", "failsafe"].iter().any(|plugin| text.contains(plugin));
        OutputSigns {
            compile_error: compilers::is_in(mutated, &["java"]).then(find).flatten(),
            failed_step: failed_goal.filter(|line| !is_of_tests(line)).map(str::to_owned),
            has_failed_test: failed_goal.is_some_and(is_of_tests),
            ran_no_test: output.contains("BUILD SUCCESS")
                && output.contains("surefire")
                && !output.contains("Tests run: "),
        }
    }

    fn read_failure(&self, _: &str, _: &dyn Trace) -> Option<FailureKind> {
        None
    }

    fn app_support(&self) -> Option<&dyn AppSupport> {
        None
    }
}
