//! Which runner judges which mutants, given the settings, and the digest under which its verdicts are kept.

use std::path::Path;

use super::cargo::{Cargo, Toolchain};
use super::{Command, Runner};
use crate::judge::Rules;
use crate::state::State;
use crate::{Error, Project, Result, Settings, glob_set};

/// A runner with its rules.
pub struct Method<'a> {
    pub runner: Box<dyn Runner + 'a>,
    pub rules: Rules,
    /// The same whenever the verdicts would be.
    pub key: String,
}

/// The methods of a campaign: one for each `[[target]]`, and one for all other files.
pub struct Methods<'a> {
    project: &'a Project,
    settings: &'a Settings,
    toolchain: Toolchain,
    globs: Vec<globset::GlobSet>,
}

impl<'a> Methods<'a> {
    pub fn new(project: &'a Project, settings: &'a Settings, state: &State) -> Result<Self> {
        let globs = settings
            .targets
            .iter()
            .map(|target| glob_set(std::slice::from_ref(&target.glob)))
            .collect::<Result<_>>()?;
        Ok(Self { project, settings, toolchain: Toolchain::find(state)?, globs })
    }

    /// The first target whose glob matches a file.
    pub fn target_of(&self, path: &str) -> Option<usize> {
        self.globs.iter().position(|glob| glob.is_match(Path::new(path)))
    }

    /// What a mutant meets first.
    pub fn first(&self, target: Option<usize>) -> Result<Method<'a>> {
        let settings = self.settings;
        match target.map(|index| &settings.targets[index]) {
            Some(target) => {
                let build = target.build_cmd.as_ref().or(settings.build_cmd.as_ref());
                self.method(
                    Some(&target.test_cmd),
                    build,
                    &[],
                    Rules { timeout: target.timeout.or(settings.timeout), ..self.rules() },
                )
            }
            None => self.general(settings.test_cmd.as_ref(), self.rules()),
        }
    }

    /// The whole suite, for a mutant that has got past the first.
    pub fn whole(&self, target: Option<usize>) -> Result<Method<'a>> {
        let settings = self.settings;
        let is_broadest = target.is_some() || self.project.workspace.is_none();
        let command = settings.confirm_cmd.as_ref().or(settings.test_cmd.as_ref().filter(|_| is_broadest));
        if command.is_none() && self.project.workspace.is_none() {
            return self.first(target);
        }
        let rules = Rules { thorough: true, severity_skip: false, ..self.rules() };
        match command {
            None if settings.test_cmd.is_some() => self.method(None, None, settings.cargo_args(), rules),
            _ => self.general(command, rules),
        }
    }

    /// For `falsum test`: the test command if one is set, and never a target's own.
    pub fn retest(&self) -> Result<Method<'a>> {
        let command = self.settings.confirm_cmd.as_ref().or(self.settings.test_cmd.as_ref());
        self.general(command, Rules { thorough: true, severity_skip: false, ..self.rules() })
    }

    fn rules(&self) -> Rules {
        let Settings { plain, comprehensive, timeout, skip_test, .. } = self.settings;
        Rules {
            switching: !plain,
            severity_skip: !comprehensive,
            timeout: *timeout,
            skip_test: skip_test.clone(),
            ..Rules::default()
        }
    }

    fn general(&self, command: Option<&String>, rules: Rules) -> Result<Method<'a>> {
        let build = self.settings.build_cmd.as_ref();
        // A build step of the user's own must see each mutant, which only the plain path allows.
        let implied =
            build.filter(|_| self.project.workspace.is_some()).map(|_| "cargo test --workspace".to_owned());
        self.method(command.or(implied.as_ref()), build, &self.settings.runner_args, rules)
    }

    fn method(
        &self,
        command: Option<&String>,
        build: Option<&String>,
        args: &[String],
        mut rules: Rules,
    ) -> Result<Method<'a>> {
        let (root, toolchain) = (self.project.root(), self.toolchain.clone());
        let runner: Box<dyn Runner> = match (command, &self.project.workspace) {
            (Some(command), _) if !rules.skip_test.is_empty() && !Command::is_cargo(command) => {
                return Err(Error::Usage(format!(
                    "--skip-test cannot reach into `{command}`; leave the test out in the command itself"
                )));
            }
            (Some(command), _) => {
                rules.switching = false;
                Box::new(Command::new(
                    command,
                    build.map(String::as_str),
                    args,
                    &rules.skip_test,
                    toolchain,
                    root,
                ))
            }
            (None, Some(workspace)) => {
                Box::new(Cargo::new(workspace, root, toolchain, args, self.settings.isolate))
            }
            (None, None) => {
                return Err(Error::CannotJudge(format!(
                    "found no Cargo.toml in {} or above it; say how to run the tests with --test-cmd",
                    root.display()
                )));
            }
        };
        rules.severity_skip &= !rules.switching;
        // The plain path always runs the whole of its command, by the clock.
        rules.thorough &= rules.switching;
        let facts = format!(
            "{} {:?}",
            runner.identity(),
            (rules.switching, rules.thorough, rules.timeout, &rules.skip_test)
        );
        Ok(Method { runner, rules, key: blake3::hash(facts.as_bytes()).to_hex()[..16].to_owned() })
    }
}
