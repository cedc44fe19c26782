//! Which builds must run before the tests of a Node project.

use std::path::Path;

use falsum_core::may_serve_tests;
use falsum_mutate::language_of;
use falsum_sandbox::Tree;

use super::package::Package;
use super::runner::NodeRunner;
use super::script::Role;

impl NodeRunner {
    /// The user's build command; or the builds whose output the tests seem to load, then those in the test scripts.
    pub(super) fn builds(&self, tree: &Tree) -> Vec<String> {
        if let Some(line) = &self.setup.build_cmd {
            return vec![self.packages[0].within(line)];
        }
        if self.has_contracts {
            let builds = self.steps.iter().filter(|(_, step)| step.role == Role::Build);
            let lines = builds.map(|(package, step)| self.packages[*package].line(step));
            return lines
                .filter(|line| !line.contains("blueprint build") && !line.contains("tact -"))
                .collect();
        }
        let is_test = |path: &&Path| language_of(path).is_some() && may_serve_tests(path);
        let mut needed: Vec<&Package> = Vec::new();
        for (index, package) in self.packages.iter().enumerate() {
            let signs = package.signs_of_output();
            let own = self.steps.iter().filter(|(owner, _)| *owner == index).map(|(_, step)| step);
            let files = tree.files().filter(|path| path.starts_with(&package.prefix)).filter(is_test);
            let texts = files.filter_map(|path| tree.text(path));
            let is_loaded = || {
                (package.output().is_some() && self.packages.iter().any(|other| other.depends_on(package)))
                    || own
                        .clone()
                        .map(|step| step.words.join(" "))
                        .chain(texts)
                        .any(|text| signs.iter().any(|sign| text.contains(sign)))
            };
            if !signs.is_empty()
                && (index > 0 || self.packages.len() == 1)
                && own.clone().all(|step| step.role != Role::Build)
                && is_loaded()
            {
                needed.insert(
                    needed.iter().position(|other| other.depends_on(package)).unwrap_or(needed.len()),
                    package,
                );
            }
        }
        let implied = needed.into_iter().flat_map(|package| {
            package.steps("build").into_iter().map(|step| package.line(&step)).collect::<Vec<_>>()
        });
        let stated = self
            .steps
            .iter()
            .filter(|(_, step)| step.role == Role::Build)
            .map(|(package, step)| self.packages[*package].line(step));
        implied.chain(stated).collect()
    }
}
