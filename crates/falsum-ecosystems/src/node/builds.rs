//! Which builds must run before the tests of a Node project.

use std::path::{Path, PathBuf};

use falsum_core::runner::{Preparation, Runner};
use falsum_core::{Event, Result, is_test_side};
use falsum_sandbox::{Overlay, Role as Access};

use super::probe::{Finding, THROWING, THROWN, is_script, keep_failing_steps, throwing_sources};
use super::runner::{NodeRunner, Steps};
use super::script::Role;

const PROBE: &str = "builds";
/// The folder of a package in which scripts are tools, and not what a build has written.
const TOOLS: &str = "scripts";

impl NodeRunner {
    /// The user's build command; or the builds whose output the tests load, then those in the test scripts.
    pub(super) fn builds(&self, job: &mut Preparation) -> Result<Vec<String>> {
        let stated = self.stated_builds(job)?;
        if self.implied_builds.get().is_none() && self.setup.build_cmd.is_none() {
            let lines = self.find_implied_builds(job, &stated)?;
            self.implied_builds.get_or_init(|| lines);
        }
        Ok(self.implied_builds.get().into_iter().flatten().cloned().chain(stated).collect())
    }

    /// The user's build command, or else the builds in the test scripts.
    pub(super) fn stated_builds(&self, job: &mut Preparation) -> Result<Vec<String>> {
        if self.probed_steps.get().is_none() {
            let steps = self.probed_test_steps(job)?;
            self.probed_steps.get_or_init(|| steps);
        }
        if let Some(line) = &self.setup.build_cmd {
            return Ok(vec![self.packages[0].within(line)]);
        }
        let stated = self.steps().iter().filter(|(_, step)| step.role == Role::Build);
        Ok(stated.map(|(owner, step)| self.packages[*owner].line(step)).collect())
    }

    /// The packages with a `build` script that the test script does not run. Each comes after those that it needs.
    pub(super) fn unbuilt_packages(&self) -> Vec<usize> {
        let is_unbuilt = |index: &usize| {
            let is_stated =
                self.steps().iter().any(|(owner, step)| owner == index && step.role == Role::Build);
            let is_loadable = self.packages.len() == 1 || *index > 0;
            is_loadable
                && !is_stated
                && !self.has_contracts
                && !self.packages[*index].steps("build", &[]).is_empty()
        };
        self.in_order_of_need((0..self.packages.len()).filter(is_unbuilt).collect())
    }

    pub(super) fn in_order_of_need(&self, mut rest: Vec<usize>) -> Vec<usize> {
        let mut ordered = Vec::new();
        while !rest.is_empty() {
            let is_ready = |index: &usize| {
                !rest
                    .iter()
                    .any(|other| other != index && self.packages[*index].depends_on(&self.packages[*other]))
            };
            ordered.push(rest.remove(rest.iter().position(is_ready).unwrap_or(0)));
        }
        ordered
    }

    /// The scripts that a build may have written, if it is not yet known whether the tests need one. The project's
    /// own command can then show that they do not, which spares a run of the suite.
    pub(super) fn products_in_doubt(&self, job: &Preparation) -> Result<Option<Vec<PathBuf>>> {
        let is_known = self.setup.build_cmd.is_some()
            || self.implied_builds.get().is_some()
            || self.unbuilt_packages().is_empty()
            || job.host.recall(PROBE, &self.facts(job))?.is_some();
        Ok((!is_known).then(|| self.possible_products(job).map(Path::to_owned).collect()))
    }

    fn facts(&self, job: &Preparation) -> String {
        format!("{} {}", self.identity(), job.host.digest_of_setup())
    }

    fn possible_products<'a>(&self, job: &Preparation<'a>) -> impl Iterator<Item = &'a Path> {
        let files = job.files;
        job.host.snapshot().files().filter(move |path| {
            let is_hidden = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
            let is_tool =
                self.packages.iter().any(|package| path.starts_with(format!("{}{TOOLS}", package.prefix)));
            is_script(path)
                && !(is_hidden || is_tool || is_test_side(path))
                && files.binary_search_by(|file| file.path.as_path().cmp(path)).is_err()
        })
    }

    /// The tests run with every possible product made to throw. If they pass, they load none, and no build is needed.
    fn find_implied_builds(&self, job: &mut Preparation, stated: &[String]) -> Result<Vec<String>> {
        let mut packages = self.unbuilt_packages();
        if packages.is_empty() {
            return Ok(Vec::new());
        }
        let (tree, facts) = (job.host.snapshot(), self.facts(job));
        if let Some(known) = job.host.recall(PROBE, &facts)?.and_then(|text| serde_json::from_str(&text).ok())
        {
            return Ok(known);
        }
        (job.observe)(Event::Step("Finding out whether the tests need a build".to_owned()));
        let throwing = |path: &Path| Some((path.to_owned(), (tree.text(path)? + THROWING).into()));
        let spoiled: Overlay = self.possible_products(job).filter_map(throwing).collect();
        let mut lines = Vec::new();
        let (mut is_sure, output) = self.passes_after(job, &spoiled, stated)?;
        if !is_sure {
            let is_loaded =
                |index: &usize| self.packages.len() == 1 || self.packages[*index].has_entry_point();
            packages.retain(is_loaded);
            let steps: Steps = packages
                .iter()
                .flat_map(|index| {
                    self.packages[*index].steps("build", &[]).into_iter().map(|step| (*index, step))
                })
                .collect();
            let mut findings = self.findings("build", job, &steps)?;
            let has_failed = findings.contains(&Finding::Fails);
            keep_failing_steps(&mut findings);
            lines = self
                .without_checks(job, steps, &findings)
                .iter()
                .map(|(owner, step)| self.packages[*owner].line(step))
                .collect();
            // What has thrown may be no product after all, but a plugin or a setting.
            if output.contains(THROWN) && self.can_do_without(job, &lines, has_failed, stated)? {
                lines.clear();
            }
            // Otherwise the tests may fail for a cause of their own.
            is_sure = output.contains(THROWN)
                || self.passes_after(job, &Overlay::new(), &[&lines, stated].concat())?.0;
        }
        if is_sure {
            job.host.remember(PROBE, &facts, &serde_json::json!(lines).to_string())?;
        }
        Ok(lines)
    }

    /// Whether the tests pass when `builds` have made their products of sources that throw. If those builds always
    /// fail, it is enough that the tests pass without them and run the sources.
    fn can_do_without(
        &self,
        job: &mut Preparation,
        builds: &[String],
        always_fail: bool,
        stated: &[String],
    ) -> Result<bool> {
        let (tree, throwing) = (job.host.snapshot(), throwing_sources(job.files));
        if always_fail {
            return Ok(self.passes_after(job, &Overlay::new(), stated)?.0
                && self.passes_after(job, &throwing, stated)?.1.contains(THROWN));
        }
        job.mirror.sync(tree, &throwing)?;
        if self.run_builds(builds, job.worker, job.mirror, None)?.is_some() {
            return Ok(job.mirror.empty(tree).map(|()| false)?);
        }
        job.mirror.keep_products(tree);
        job.mirror.keep_changes(tree);
        Ok(self.passes_after(job, &Overlay::new(), stated)?.0)
    }

    /// Whether the tests pass after these builds, with their output. It leaves the mirror empty.
    pub(super) fn passes_after(
        &self,
        job: &mut Preparation,
        overlay: &Overlay,
        builds: &[String],
    ) -> Result<(bool, String)> {
        job.mirror.sync(job.host.snapshot(), overlay)?;
        let finished = match self.run_builds(builds, job.worker, job.mirror, None)? {
            Some(failed) => failed,
            None => job
                .worker
                .test_whole(self.launch(&self.test_lines(), job.mirror).env("CI", "true"), Access::Test)?,
        };
        job.mirror.empty(job.host.snapshot())?;
        Ok((finished.succeeded(), finished.output))
    }
}
