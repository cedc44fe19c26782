//! The build tools that have no runner of their own, and the commands by which each builds and tests on the plain path.

use std::fs;
use std::path::Path;

use super::quote;
use super::setup::ask_tool;
use crate::project::{Kind, test_script};
use crate::{Error, Result};

const CMAKE_FOLDER: &str = "falsum-build";

pub struct Recipe {
    pub build: Option<String>,
    pub test: String,
    /// Those of the tools.
    pub versions: String,
}

impl Recipe {
    /// `folder` is the unit's own.
    pub fn of(kind: &Kind, folder: &Path) -> Result<Option<Self>> {
        let version = |program: &str, advice: &str| {
            let unstarted = |cause| Error::CannotJudge(format!("cannot start {program} ({cause}); {advice}"));
            ask_tool(program, &["--version"], folder).map_err(unstarted)
        };
        Ok(Some(match kind {
            Kind::CMake => {
                let compiler = std::env::var("CC").unwrap_or("cc".to_owned());
                // An old make cannot tell two mutants apart that are written within a second.
                let has_ninja = std::env::var_os("CMAKE_GENERATOR").is_none() && version("ninja", "").is_ok();
                let generator = if has_ninja { " -G Ninja" } else { "" };
                // A warning is no kill, even under -Werror.
                let configure = format!(
                    "CFLAGS=\"$CFLAGS -w\" CXXFLAGS=\"$CXXFLAGS -w\" cmake -S . -B {CMAKE_FOLDER}{generator}{}",
                    test_options(folder)
                );
                Self {
                    build: Some(format!(
                        "{{ [ -f {CMAKE_FOLDER}/cmake_install.cmake ] || {configure}; }} && cmake --build {CMAKE_FOLDER} --parallel 1"
                    )),
                    test: format!(
                        "cd {CMAKE_FOLDER} && ctest --output-on-failure --stop-on-failure --no-tests=error"
                    ),
                    versions: version(
                        "cmake",
                        "install CMake 3.18 or later, as with `apt install cmake` or `brew install cmake`",
                    )? + &version(
                        compiler.split(' ').next().unwrap_or_default(),
                        "install a C and C++ compiler, as with `apt install g++`",
                    )?,
                }
            }
            Kind::Maven => {
                let has_wrapper = folder.join("mvnw").is_file();
                let advice = "install Maven and a JDK, as with `apt install maven default-jdk` or `brew install maven`";
                let versions = if has_wrapper { version("java", advice) } else { version("mvn", advice) }?;
                let lints = "-Dcheckstyle.skip -Djacoco.skip -Dspotless.check.skip -Dpmd.skip -Dfmt.skip -Dformatter.skip -Dspring-javaformat.skip -Dmaven.compiler.failOnWarning=false";
                Self {
                    build: None,
                    test: format!("{} --batch-mode {lints} test", if has_wrapper { "./mvnw" } else { "mvn" }),
                    versions,
                }
            }
            Kind::Hardhat => {
                let mut hardhat = hardhat(folder)?;
                hardhat.versions += &version("node", "install Node.js")?;
                hardhat
            }
            _ => return Ok(None),
        }))
    }
}

/// The project's test script, if that is Hardhat's.
fn hardhat(folder: &Path) -> Result<Recipe> {
    let text = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let mut packages = folder.ancestors().map(|above| above.join("node_modules"));
    let packages = packages.find(|packages| packages.join(".bin/hardhat").exists()).ok_or_else(|| {
        Error::CannotJudge(format!(
            "hardhat is not installed. To install it, run in {}:\n    npm install",
            folder.display()
        ))
    })?;
    let script = Some(test_script(folder))
        .filter(|script| script.contains("hardhat test"))
        .unwrap_or("hardhat test".to_owned());
    let tools = quote(&packages.join(".bin").to_string_lossy());
    Ok(Recipe {
        build: None,
        test: format!("export HARDHAT_DISABLE_TELEMETRY=true CI=true PATH={tools}:\"$PATH\"; {script}"),
        versions: text(&packages.join("hardhat/package.json")),
    })
}

/// Turns on the options by which a project builds its tests.
fn test_options(folder: &Path) -> String {
    let text = fs::read_to_string(folder.join("CMakeLists.txt")).unwrap_or_default();
    let names = text.lines().filter_map(|line| {
        line.split_once('(')
            .filter(|(word, _)| word.trim().eq_ignore_ascii_case("option"))?
            .1
            .split_whitespace()
            .next()
    });
    let builds_tests = |name: &&str| {
        let words: Vec<String> = name.split('_').map(str::to_uppercase).collect();
        let is_about_tests = |word: &String| word.trim_start_matches("BUILD").starts_with("TEST");
        words.last().is_some_and(is_about_tests)
            && (words.len() <= 2
                || ["BUILD", "ENABLE", "UNIT", "WITH"].contains(&words[words.len() - 2].as_str()))
            && !["DISABLE", "NO", "SKIP"].contains(&words[0].as_str())
    };
    names.filter(builds_tests).map(|name| format!(" {}", quote(&format!("-D{name}=ON")))).collect()
}
