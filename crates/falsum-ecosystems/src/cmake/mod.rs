//! C and C++ under CMake and CTest, on the plain path.

mod config;

use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{
    AppSupport, Candidate, ConfigFile, Conventions, Detected, Ecosystem, FailureKind, FileRole, OutputSigns,
    Reference, Root, Setup, Tests, ToolFolders, Trace, Unit,
};
use falsum_core::runner::Runner;
use falsum_core::{Result, normalize};
use falsum_sandbox::{Mirror, Tree};

use crate::common::shell_runner::{Commands, ShellRunner};
use crate::common::tools::{ask_tool, version_of};
use crate::common::{compilers, manifest, sources};

const MANIFEST: &str = "CMakeLists.txt";
const BUILD_FOLDER: &str = "falsum-build";

pub struct CMake;

impl Ecosystem for CMake {
    fn name(&self) -> &'static str {
        "cmake"
    }

    fn has_language(&self, name: &str) -> bool {
        ["c", "cpp"].contains(&name)
    }

    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            vendor_folders: &["3rdparty", "deps", "extern", "external", "thirdparty"],
            is_vendored: true,
            unknown_forms: &["cu", "m", "mm"],
            obeyed_variables: &["ASAN_", "CC", "CFLAGS", "CMAKE_", "CXX", "GTEST_", "UBSAN_"],
            ..Conventions::NONE
        }
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        config::commands_in(folder).iter().any(|command| command.name == "cmake_minimum_required")
    }

    fn find_root(&self, folder: &Path, above: &[&Path]) -> Result<Option<Root>> {
        let takes_in = |outer: &&&Path| {
            let first = folder.strip_prefix(outer).ok().and_then(|inside| inside.iter().next());
            let adds = |command: &config::Command| {
                command.name == "add_subdirectory"
                    && command
                        .args
                        .first()
                        .zip(first)
                        .is_some_and(|(added, first)| normalize(added.as_ref()).starts_with(first))
            };
            config::commands_in(outer).iter().any(adds)
        };
        Ok(above.iter().find(takes_in).map(|outer| Root::at(outer)))
    }

    fn detect(&self, candidate: Candidate) -> Result<Detected> {
        Ok(Detected::unit_if(candidate.outer.is_empty() && self.has_manifest(candidate.folder)))
    }

    fn find_tests(&self, unit: &Unit) -> Tests {
        let enables_tests = |command: &config::Command| {
            command.name == "enable_testing" || command.args.iter().any(|arg| arg == "CTest")
        };
        if config::commands_in(&unit.path).iter().any(enables_tests) { Tests::Found } else { Tests::Absent }
    }

    fn outputs(&self, unit: &Unit) -> Vec<PathBuf> {
        let children = [unit.path.clone(), unit.path.join("build")]
            .into_iter()
            .filter_map(|folder| fs::read_dir(folder).ok());
        children
            .flatten()
            .flatten()
            .map(|child| child.path())
            .filter(|child| child.join("CMakeCache.txt").exists())
            .collect()
    }

    fn file_roles(&self, unit: &Unit, tree: &Tree) -> Vec<(PathBuf, FileRole)> {
        sources::by_convention(unit, tree)
    }

    fn config_file(&self, path: &Path) -> Option<ConfigFile> {
        match manifest::file_name(path) {
            "CMakePresets.json" => Some(manifest::SETTINGS_FILE),
            name => is_script(name).then_some(manifest::manifest_file(config::test_config)),
        }
    }

    fn references(&self, file: &Path) -> Vec<Reference> {
        if is_script(manifest::file_name(file)) { config::references(file) } else { Vec::new() }
    }

    fn tool_folders(&self, _: &Tree, home: &Path) -> ToolFolders {
        // Any command may run a compiler through these.
        let optional = [".ccache", ".cache/ccache", ".cache/sccache"].map(|name| home.join(name)).to_vec();
        ToolFolders { optional, ..ToolFolders::default() }
    }

    fn build_cache(&self, _: &Tree) -> Option<&'static str> {
        None
    }

    fn set_up_copy(&self, _: &Tree, _: &Path, _: &mut Mirror) -> Result<()> {
        Ok(())
    }

    fn runner<'a>(&self, _: &'a Unit, setup: Setup) -> Result<Box<dyn Runner + 'a>> {
        let folder = &setup.original;
        let cmake = version_of(
            "cmake",
            folder,
            "install CMake 3.18 or later, as with `apt install cmake` or `brew install cmake`",
        )?;
        let compiler = std::env::var("CC").unwrap_or("cc".to_owned());
        let compiler = version_of(
            compiler.split(' ').next().unwrap_or_default(),
            folder,
            "install a C and C++ compiler, as with `apt install g++`",
        )?;
        // An old make cannot tell two mutants apart that are written within a second.
        let has_ninja = std::env::var_os("CMAKE_GENERATOR").is_none()
            && ask_tool("ninja", &["--version"], folder).is_ok();
        let (generator, options) =
            (if has_ninja { " -G Ninja" } else { "" }, config::test_options(&setup.content));
        // A warning is no kill, even under -Werror.
        let configure = format!(
            "CFLAGS=\"$CFLAGS -w\" CXXFLAGS=\"$CXXFLAGS -w\" cmake -S . -B {BUILD_FOLDER}{generator}{options}"
        );
        let build = format!(
            "{{ [ -f {BUILD_FOLDER}/cmake_install.cmake ] || {configure}; }} && cmake --build {BUILD_FOLDER} --parallel 1"
        );
        let test =
            format!("cd {BUILD_FOLDER} && ctest --output-on-failure --stop-on-failure --no-tests=error");
        ShellRunner::boxed(
            setup,
            Commands { build: Some(build), test, versions: cmake + &compiler, ..Commands::default() },
        )
    }

    fn runner_args(&self, _: &Unit, _: &str) -> Option<Vec<String>> {
        None
    }

    fn narrow_command(&self, _: &str, _: &Path, _: &[&Path], _: &[&Path]) -> Option<String> {
        None
    }

    fn read_output(&self, output: &str, mutated: Option<&Path>) -> OutputSigns {
        let linker = [("ld returned", "error"), ("linker command failed", "error")];
        let find =
            || compilers::error_with_column(output).or_else(|| compilers::marked_error(output, &linker));
        OutputSigns {
            compile_error: compilers::is_in(mutated, &["c", "cpp"]).then(find).flatten(),
            has_failed_test: output.contains("The following tests FAILED:") && !output.contains("(Not Run)"),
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

fn is_script(name: &str) -> bool {
    name == MANIFEST || name.ends_with(".cmake")
}
