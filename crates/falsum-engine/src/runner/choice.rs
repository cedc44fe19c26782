//! Which runner judges which mutants, given the settings, and the digest under which its verdicts are kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::cargo::{Cargo, Toolchain};
use super::foundry::Foundry;
use super::go::Go;
use super::node::{Blueprint, Node};
use super::python::Python;
use super::recipe::Recipe;
use super::setup::Setup;
use super::{Checkup, Command, Runner};
use crate::inventory::{SourceFile, Subject};
use crate::project::{Kind, Unit};
use crate::state::State;
use crate::{Error, Project, Result, Settings, glob_set};

/// How one set of mutants is to be judged.
#[derive(Clone, Default)]
pub struct Rules {
    pub switching: bool,
    /// The whole suite for every mutant that is reached, and only the clock to tell a hang.
    pub thorough: bool,
    pub severity_skip: bool,
    /// Builds and tests even what the compiler says is not in the build.
    pub replaying: bool,
    pub timeout: Option<Duration>,
    pub skip_test: Vec<String>,
}

/// A runner with its rules.
pub struct Method<'a> {
    pub runner: Box<dyn Runner + 'a>,
    pub rules: Rules,
    /// Where the runner works, relative to the project's root.
    pub folder: &'a Path,
    /// The same whenever the verdicts would be.
    pub key: String,
    /// Finding no test is no error: this project is one of several, and no filter is to blame.
    pub may_lack_tests: bool,
}

/// The files that are judged alike: those of one unit that the same `[[target]]` applies to, or none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    pub unit: usize,
    target: Option<usize>,
}

/// The methods of a campaign, one for each share.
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

    pub fn share_of(&self, file: &SourceFile) -> Share {
        Share { unit: file.unit, target: self.target_of(&file.path) }
    }

    pub fn shares<'s>(
        &self,
        subjects: impl Iterator<Item = Subject<'s>>,
    ) -> BTreeMap<Share, Vec<Subject<'s>>> {
        let mut shares: BTreeMap<Share, Vec<Subject>> = BTreeMap::new();
        for in_file in subjects.collect::<Vec<_>>().chunk_by(|a, b| a.file.path == b.file.path) {
            shares.entry(self.share_of(in_file[0].file)).or_default().extend(in_file);
        }
        shares
    }

    /// What a mutant meets first.
    pub fn first(&self, Share { unit, target }: Share) -> Result<Method<'a>> {
        let settings = self.settings;
        match target.map(|index| &settings.targets[index]) {
            Some(target) => {
                let build = target.build_cmd.as_ref().or(settings.build_cmd.as_ref());
                self.command(
                    &target.test_cmd,
                    build,
                    &[],
                    Rules { timeout: target.timeout.or(settings.timeout), ..self.rules() },
                )
            }
            None => self.general(unit, settings.test_cmd.as_ref(), self.rules()),
        }
    }

    /// The whole suite, for a mutant that has got past the first.
    pub fn whole(&self, share: Share) -> Result<Method<'a>> {
        let settings = self.settings;
        let is_loose = matches!(self.project.unit(share.unit).kind, Kind::Loose);
        let command = settings
            .confirm_cmd
            .as_ref()
            .or(settings.test_cmd.as_ref().filter(|_| share.target.is_some() || is_loose));
        let rules = Rules { thorough: true, severity_skip: false, ..self.rules() };
        match command {
            None if is_loose => self.first(share),
            None if settings.test_cmd.is_some() => {
                self.detected(share.unit, None, settings.cargo_args(), rules)
            }
            _ => self.general(share.unit, command, rules),
        }
    }

    /// For `falsum test`: the test command if one is set, and never a target's own.
    pub fn retest(&self, unit: usize) -> Result<Method<'a>> {
        let command = self.settings.confirm_cmd.as_ref().or(self.settings.test_cmd.as_ref());
        self.general(unit, command, Rules { thorough: true, severity_skip: false, ..self.rules() })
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

    fn general(&self, unit: usize, command: Option<&String>, rules: Rules) -> Result<Method<'a>> {
        let (build, args) = (self.settings.build_cmd.as_ref(), &self.settings.runner_args);
        let Unit { folder, kind } = self.project.unit(unit);
        match (command, kind) {
            (Some(command), _) => self.command(command, build, args, rules),
            // A build step of the user's own must see each mutant, which only the plain path allows.
            (None, Kind::Cargo(_)) if build.is_some() => {
                Ok(Method { folder, ..self.command("cargo test --workspace", build, args, rules)? })
            }
            (None, _) => self.detected(unit, build, args, rules),
        }
    }

    fn command(
        &self,
        line: &str,
        build: Option<&String>,
        args: &[String],
        rules: Rules,
    ) -> Result<Method<'a>> {
        self.follow(
            Recipe { build: build.cloned(), test: line.to_owned(), versions: String::new() },
            Path::new(""),
            args,
            rules,
        )
    }

    fn follow(
        &self,
        Recipe { build, test: line, versions }: Recipe,
        folder: &'a Path,
        args: &[String],
        rules: Rules,
    ) -> Result<Method<'a>> {
        if !rules.skip_test.is_empty() && !Command::is_cargo(&line) {
            return Err(Error::Usage(format!(
                "--skip-test cannot reach into `{line}`; leave the test out in the command itself"
            )));
        }
        let mut runner = Command::new(
            &line,
            build.as_deref(),
            args,
            &rules.skip_test,
            self.toolchain.clone(),
            &self.project.root().join(folder).components().collect::<PathBuf>(),
        );
        runner.versions = versions;
        Ok(Method::new(Box::new(runner), Rules { switching: false, ..rules }, folder))
    }

    /// The runner that a unit's manifests call for.
    fn detected(
        &self,
        unit: usize,
        build: Option<&String>,
        args: &[String],
        rules: Rules,
    ) -> Result<Method<'a>> {
        let Unit { folder, kind } = self.project.unit(unit);
        let original: PathBuf = self.project.root().join(folder).components().collect();
        if let Some(mut recipe) = Recipe::of(kind, &original)? {
            recipe.build = build.cloned().or(recipe.build);
            return self.follow(recipe, folder, args, rules);
        }
        let isolated = self.settings.isolate;
        let content: PathBuf = self.project.content().join(folder).components().collect();
        let setup = || Setup {
            original: original.clone(),
            content: content.clone(),
            args: args.to_vec(),
            build: build.cloned(),
            isolated,
            serves: false,
        };
        let runner: Box<dyn Runner> = match kind {
            Kind::Cargo(workspace) => Box::new(Cargo::new(workspace, setup(), self.toolchain.clone())),
            Kind::Node { members } => Box::new(Node::new(setup(), members)?),
            Kind::Python => Box::new(Python::new(setup())?),
            Kind::Go => Box::new(Go::new(setup())?),
            Kind::Foundry => Box::new(Foundry::new(setup())?),
            Kind::Blueprint => Box::new(Blueprint::new(setup())?),
            _ => {
                return Err(Error::CannotJudge(format!(
                    "found no manifest for this code that Falsum knows, such as Cargo.toml or package.json, in {}; say how to run the tests with --test-cmd",
                    original.display()
                )));
            }
        };
        let may_lack_tests = self.project.units.len() > 1 && args.is_empty() && rules.skip_test.is_empty();
        Ok(Method { may_lack_tests, ..Method::new(runner, rules, folder) })
    }
}

impl<'a> Method<'a> {
    pub fn examine(&self, state: &State) -> Result<Checkup> {
        self.runner.examine(&state.snapshot.below(self.folder))
    }

    fn new(runner: Box<dyn Runner + 'a>, mut rules: Rules, folder: &'a Path) -> Self {
        rules.severity_skip &= !rules.switching;
        // The plain path always runs the whole of its command, by the clock.
        rules.thorough &= rules.switching;
        let facts = format!(
            "{} {:?}",
            runner.identity(),
            (rules.switching, rules.thorough, rules.timeout, &rules.skip_test)
        );
        let key = blake3::hash(facts.as_bytes()).to_hex()[..16].to_owned();
        Self { runner, rules, folder, key, may_lack_tests: false }
    }
}
