//! The project's test script with its lints left out, and with each known runner asked for its results.

use std::path::Path;

use falsum_core::quote;
use falsum_core::runner::TestGroup;
use falsum_sandbox::Mirror;

use super::package::{Package, without_flags, without_interactive_flags};
use super::runner::NodeRunner;
use super::script::{Role, Step};
use super::words::Framework;
use crate::common::own_command::{OwnCommand, RESULTS};
use crate::common::tools::quoted_args;

impl NodeRunner {
    pub(super) fn test_script(&self, runtime: &Path, mirror: &Mirror) -> Box<dyn TestGroup> {
        let lines = self
            .tests()
            .map(|(index, package, step)| self.reporting_line(index, package, step, runtime, mirror));
        let launch = self.launch(&lines.collect::<Vec<_>>().join(" && "), mirror);
        // It goes by the content of each file.
        let launch = launch.env("NODE_COMPILE_CACHE", mirror.cache_folder().join("node").to_string_lossy());
        let reports = self
            .tests()
            .all(|(.., step)| !matches!(step.role, Role::Known(Framework::Ava | Framework::Tape, ..)));
        let result_files = if reports { self.tests().count() } else { 0 };
        // The shell takes the first argument for its own name.
        let before_files: Option<&[&str]> =
            match &self.tests().map(|(.., step)| &step.role).collect::<Vec<_>>()[..] {
                [Role::Known(Framework::Jest, ..)] => Some(&["sh", "--runTestsByPath"]),
                [Role::Known(Framework::Vitest, ..)] => Some(&["sh"]),
                _ => None,
            };
        Box::new(OwnCommand { name: "npm test".to_owned(), launch, result_files, before_files })
    }

    fn reporting_line(
        &self,
        index: usize,
        package: &Package,
        step: &Step,
        runtime: &Path,
        mirror: &Mirror,
    ) -> String {
        let Role::Known(framework, ..) = &step.role else { unreachable!("only known runners have drivers") };
        let path = |folder: &Path, name: &str| quote(&folder.join(name).to_string_lossy());
        let (results, mut words) =
            (format!("\"${RESULTS}/{index}.json\""), without_interactive_flags(*framework, &step.words));
        let flags = match framework {
            Framework::Vitest => {
                words = without_flags(&words, &["--reporter", "--outputFile"], |_| true);
                let mut flags = format!(
                    "{} --reporter={} --reporter=dot --reporter=json --outputFile={results}",
                    package.vitest_flags(),
                    path(runtime, "own-vitest.mjs")
                );
                if package.installed("vitest").is_some_and(|vitest| vitest.version.0 >= 5) {
                    words = without_flags(&words, &["--fsModuleCachePath"], |_| true);
                    flags += &format!(" --fsModuleCachePath={}", path(&mirror.cache_folder(), "vitest"));
                }
                flags
            }
            Framework::Jest => {
                words = without_flags(&words, &["--outputFile", "--cacheDirectory"], |_| true);
                words.retain(|word| word != "--json" && word != "--ci");
                words.splice(..0, package.without_jest_type_check(runtime));
                let cache = path(&mirror.cache_folder(), "jest");
                format!("--ci --coverage=false --json --outputFile={results} --cacheDirectory={cache}")
            }
            Framework::Mocha => format!("--watch=false --reporter={}", path(runtime, "own-mocha.cjs")),
            Framework::NodeTest => {
                words = without_flags(&words, &["--test-reporter", "--test-reporter-destination"], |_| true);
                let to_output = |reporter: &str| {
                    format!(" --test-reporter={reporter} --test-reporter-destination=stdout")
                };
                let reporters = to_output("spec") + &to_output(&path(runtime, "own-node-test.cjs"));
                words.iter_mut().filter(|word| *word == "--test").for_each(|word| *word += &reporters);
                String::new()
            }
            Framework::Ava | Framework::Tape => String::new(),
        };
        let home = package.installed(framework.name()).map(|installed| installed.folder).unwrap_or_default();
        let (home, variables) = (quote(&home.to_string_lossy()), step.variables.join(" "));
        package.within(&format!(
            "FALSUM_RUNNER={home} {variables} {} {flags}{} \"$@\"",
            words.join(" "),
            quoted_args(&self.setup)
        ))
    }
}
