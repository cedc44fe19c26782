//! Finding out what a step of a script does, by running it on edited sources. Its name decides nothing.

use std::time::SystemTime;

use falsum_core::runner::Preparation;
use falsum_core::{Event, Result, SourceFile, normalize};
use falsum_mutate::language_of;
use falsum_sandbox::{Finished, Overlay};
use serde::{Deserialize, Serialize};

use super::LANGUAGES;
use super::package::Package;
use super::runner::{NodeRunner, Steps};
use super::script::{Role, Step};
use super::words::program;
use crate::common::shell_runner::SPOILED;

/// Both are untidy in the same ways. Only the second changes what the code does, and it prints `THROWN`.
const HARMLESS: &str = "\n;  (0,eval)( \"0\" )  ;;debugger\n\n\n";
pub const THROWING: &str = "\n;  (0,eval)( \"throw new Error('falsum' + '-probe')\" )  ;;debugger\n\n\n";
pub const THROWN: &str = "falsum-probe";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    RunsCode,
    Writes,
    /// It reads the sources, and neither runs them nor makes anything of them: a linter or a type checker.
    Checks,
    /// It does not see the sources, as a step that starts a server or sends a report.
    Blind,
    /// It fails on the sources as they are, without running them.
    Fails,
}

pub fn is_script(path: &std::path::Path) -> bool {
    language_of(path).is_some_and(|language| LANGUAGES.contains(&language.name()))
}

/// Makes them count as builds, so that the user reads why they fail.
pub fn keep_failing_steps(findings: &mut [Finding]) {
    findings.iter_mut().filter(|found| **found == Finding::Fails).for_each(|found| *found = Finding::Writes);
}

fn edited(files: &[&SourceFile], edit: impl Fn(&SourceFile) -> String) -> Overlay {
    files
        .iter()
        .filter(|file| is_script(file.path.as_path()))
        .map(|file| file.replaced_by(edit(file)))
        .collect()
}

pub fn throwing_sources(files: &[&SourceFile]) -> Overlay {
    edited(files, |file| format!("{}{THROWING}", file.text))
}

impl NodeRunner {
    /// Gives each step its role, and leaves out those that only check or come after the last test.
    pub(super) fn probed_test_steps(&self, job: &mut Preparation) -> Result<Steps> {
        let mut steps = self.written_steps.clone();
        if steps.len() < 2 {
            return Ok(self.steps().clone());
        }
        let mut findings = self.findings("test", job, &steps)?;
        if findings.contains(&Finding::Fails) && !self.runs_sources_after_builds(job, &steps, &findings)? {
            keep_failing_steps(&mut findings);
        }
        let is_test = |index: usize| findings[index] == Finding::RunsCode;
        // Tests of a build that no step makes do not run the sources.
        let last_kept =
            || findings.iter().rposition(|found| !matches!(found, Finding::Checks | Finding::Fails));
        let last =
            (0..steps.len()).rfind(|index| is_test(*index)).or_else(last_kept).unwrap_or(steps.len() - 1);
        steps.truncate(last + 1);
        for (index, (_, step)) in
            steps.iter_mut().enumerate().filter(|(_, (_, step))| step.role == Role::Build)
        {
            step.role = if is_test(index) || index == last { Role::OtherTests } else { Role::Build };
        }
        Ok(self.without_checks(job, steps, &findings))
    }

    /// Whether the tests get at the sources with only the builds that work.
    fn runs_sources_after_builds(
        &self,
        job: &mut Preparation,
        steps: &Steps,
        findings: &[Finding],
    ) -> Result<bool> {
        let with = |wanted: Finding| {
            steps.iter().zip(findings).filter(move |(_, found)| **found == wanted).map(|(step, _)| step)
        };
        if with(Finding::RunsCode).any(|(_, step)| step.role == Role::Build) {
            return Ok(true);
        }
        let builds: Vec<String> =
            with(Finding::Writes).map(|(owner, step)| self.packages[*owner].line(step)).collect();
        let throwing = throwing_sources(job.files);
        Ok(self.passes_after(job, &throwing, &builds)?.1.contains(THROWN))
    }

    pub(super) fn without_checks(&self, job: &Preparation, steps: Steps, findings: &[Finding]) -> Steps {
        let is_kept = |((_, step), found): &((usize, Step), &Finding)| {
            let line = step.words.join(" ");
            tracing::debug!(line, ?found, "probed a step");
            if step.role == Role::Build && **found == Finding::Fails {
                (job.observe)(Event::warning(format!(
                    "`{line}` fails before any mutation. It runs no test, so it is left out."
                )));
            }
            step.role != Role::Build
                || !(matches!(found, Finding::Checks | Finding::Fails)
                    || (self.has_contracts && **found == Finding::Blind))
        };
        steps.into_iter().zip(findings).filter(is_kept).map(|(step, _)| step).collect()
    }

    /// One for each step. They hold until a step, a script that it names or an installed version changes.
    pub(super) fn findings(
        &self,
        script: &str,
        job: &mut Preparation,
        steps: &Steps,
    ) -> Result<Vec<Finding>> {
        let (tree, probe) = (job.host.snapshot(), format!("steps of {script}"));
        let named = steps.iter().flat_map(|(owner, step)| {
            step.words.iter().map(|word| format!("{}{word}", self.packages[*owner].prefix))
        });
        let texts: Vec<String> = named.filter_map(|path| tree.text(path.as_ref())).collect();
        let facts = format!("{} {steps:?} {texts:?}", falsum_core::runner::Runner::identity(self));
        if let Some(known) =
            job.host.recall(&probe, &facts)?.and_then(|text| serde_json::from_str(&text).ok())
        {
            return Ok(known);
        }
        let mut findings = Vec::new();
        for (owner, step) in steps {
            findings.push(match step.role {
                // With this flag the compiler only checks, and it may still write notes for its next run.
                Role::Build
                    if step.words[0].ends_with("tsc") && step.words.iter().any(|word| word == "--noEmit") =>
                {
                    Finding::Checks
                }
                Role::Build => {
                    (job.observe)(Event::Step(format!("Finding out what `{}` does", step.words.join(" "))));
                    self.probe(job, &self.packages[*owner], step)?
                }
                _ => Finding::RunsCode,
            });
        }
        job.mirror.empty(tree)?;
        if !findings.contains(&Finding::Fails) {
            job.host.remember(&probe, &facts, &serde_json::json!(findings).to_string())?;
        }
        Ok(findings)
    }

    /// What a step writes stays, so that later ones find the throwing code in it.
    fn probe(&self, job: &mut Preparation, package: &Package, step: &Step) -> Result<Finding> {
        // A script that builds or lints may lie among the sources, and says nothing by running itself.
        let is_started = ["node", "ts-node", "tsx"].contains(&program(&step.words[0]));
        let script = step.words.iter().find(|word| is_started && is_script(word.as_ref()));
        let script = script.map(|word| normalize(format!("{}{word}", package.prefix).as_ref()));
        let files: &Vec<_> = &job
            .files
            .iter()
            .copied()
            .filter(|file| Some(file.path.as_path()) != script.as_deref())
            .collect();
        let (line, tree) = (&package.line(step), job.host.snapshot());
        let mirror = job.mirror;
        let mut run = |overlay: &Overlay| -> Result<(Finished, bool)> {
            mirror.sync(tree, overlay)?;
            let began = SystemTime::now();
            let finished = job.worker.build(self.launch(line, mirror).env("CI", "true"))?;
            Ok((finished, mirror.has_output_since(tree, began, "-probe")))
        };
        let (throwing, has_written) = run(&throwing_sources(files))?;
        let finding = match throwing.succeeded() {
            _ if throwing.output.contains(THROWN) => Finding::RunsCode,
            true if has_written => Finding::Writes,
            true if run(&edited(files, |_| SPOILED.to_owned()))?.0.succeeded() => Finding::Blind,
            true => Finding::Checks,
            false if run(&edited(files, |file| format!("{}{HARMLESS}", file.text)))?.0.succeeded() => {
                Finding::RunsCode
            }
            false => match run(&Overlay::new())? {
                (finished, true) if finished.succeeded() => Finding::Writes,
                (finished, _) if finished.succeeded() => Finding::Checks,
                _ => Finding::Fails,
            },
        };
        if finding == Finding::Writes {
            mirror.keep_products(tree);
            mirror.keep_changes(tree);
        }
        Ok(finding)
    }
}
