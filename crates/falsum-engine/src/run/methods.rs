//! Which runner judges which mutants under the settings, and the digest under which its verdicts are stored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use falsum_core::ecosystem::{Setup, Unit};
use falsum_core::runner::{Description, Runner};
use falsum_core::{Options, RelativePath, Result, SourceFile, Subject, by_file};

use super::RunContext;
use crate::inventory::Inventory;
use crate::{Settings, Target};

/// A runner with its options.
pub struct Method<'a> {
    pub runner: Box<dyn Runner + 'a>,
    pub options: Options,
    /// The index of the unit whose files it judges.
    pub unit: usize,
    /// Where the runner works. A command of the user's works at the root.
    pub folder: RelativePath,
    /// It is the same whenever the verdicts would be.
    pub key: String,
    /// To find no test is no error, since this unit is one of several, and no filter is to blame.
    pub may_lack_tests: bool,
}

/// Files that are judged alike: those of one unit to which the same `[[target]]` applies, or none does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition {
    pub unit: usize,
    pub target: Option<usize>,
}

/// What a method runs.
#[derive(Clone, Copy)]
struct Commands<'a> {
    /// With `None`, it is the unit's own runner.
    test: Option<&'a String>,
    build: Option<&'a String>,
    args: &'a [String],
}

impl<'a> RunContext<'a> {
    pub(crate) fn partition_of(&self, file: &SourceFile) -> Partition {
        Partition { unit: file.unit, target: self.globs.iter().position(|glob| glob.is_match(&file.path)) }
    }

    /// The partitions of all source files, with or without a mutant in scope.
    pub(crate) fn partitions_of(&self, inventory: &Inventory) -> BTreeSet<Partition> {
        inventory.files.iter().map(|file| self.partition_of(file)).collect()
    }

    pub(crate) fn partition<'s>(
        &self,
        subjects: impl IntoIterator<Item = Subject<'s>>,
    ) -> BTreeMap<Partition, Vec<Subject<'s>>> {
        let mut partitions: BTreeMap<Partition, Vec<Subject>> = BTreeMap::new();
        for in_file in by_file(&Vec::from_iter(subjects)) {
            partitions.entry(self.partition_of(in_file[0].file)).or_default().extend(in_file);
        }
        partitions
    }

    /// The method that a mutant meets first.
    pub(crate) fn first_method(&self, Partition { unit, target }: Partition) -> Result<Method<'a>> {
        let (usual, options) = (self.usual_commands(), self.options());
        let Some(Target { test_cmd, build_cmd, timeout, .. }) =
            target.map(|index| &self.settings.targets[index])
        else {
            return self.method(unit, usual, options);
        };
        let commands =
            Commands { test: Some(test_cmd), build: build_cmd.as_ref().or(usual.build), args: &[] };
        self.method(unit, commands, Options { timeout: timeout.or(options.timeout), ..options })
    }

    /// The whole suite, for a mutant that has got past the first method.
    pub(crate) fn confirming_method(&self, partition: Partition) -> Result<Method<'a>> {
        let (settings, usual) = (self.settings, self.usual_commands());
        let has_no_runner =
            self.project.unit(partition.unit).ecosystem.name() == self.project.registry.fallback.name();
        let general = usual.test.filter(|_| partition.target.is_some() || has_no_runner);
        let commands = match settings.confirm_cmd.as_ref().or(general) {
            None if has_no_runner => return self.first_method(partition),
            None if usual.test.is_some() => {
                Commands { test: None, build: None, args: settings.args_for_runner(self.project.registry) }
            }
            test => Commands { test, ..usual },
        };
        self.method(partition.unit, commands, self.comprehensive_options())
    }

    /// For `falsum test`: the test command if one is set, and never a target's own.
    pub(crate) fn retest_method(&self, unit: usize) -> Result<Method<'a>> {
        let usual = self.usual_commands();
        let test = self.settings.confirm_cmd.as_ref().or(usual.test);
        self.method(unit, Commands { test, ..usual }, self.comprehensive_options())
    }

    /// As [`RunContext::retest_method`], or a target's own command if there is nothing else.
    pub(crate) fn suite_method(&self, partition: Partition) -> Result<Method<'a>> {
        self.retest_method(partition.unit).or_else(|_| self.first_method(partition))
    }

    pub(crate) fn describe(&self, method: &Method) -> Result<Description> {
        method.runner.describe(&self.state.snapshot.below(method.folder.as_path()))
    }

    /// What the runner of a unit starts from, before any command or argument of the user's.
    pub fn setup(&self, unit: &Unit) -> Setup {
        Setup {
            host: Arc::clone(&self.state) as _,
            original: self.project.root().join(&unit.folder).components().collect::<PathBuf>(),
            content: unit.path.clone(),
            args: Vec::new(),
            test_cmd: None,
            build_cmd: None,
            skip_test: self.settings.skip_test.clone(),
            isolate: self.settings.isolate,
            serves: self.settings.access.serves,
        }
    }

    fn usual_commands(&self) -> Commands<'a> {
        let Settings { test_cmd, build_cmd, runner_args, .. } = self.settings;
        Commands { test: test_cmd.as_ref(), build: build_cmd.as_ref(), args: runner_args }
    }

    fn options(&self) -> Options {
        let Settings { plain, comprehensive, timeout, skip_test, .. } = self.settings;
        let (switching, severity_skip) = (!plain, !comprehensive);
        Options {
            switching,
            severity_skip,
            timeout: *timeout,
            skip_test: skip_test.clone(),
            ..Options::default()
        }
    }

    fn comprehensive_options(&self) -> Options {
        Options { severity_skip: false, ..self.options() }
    }

    fn method(
        &self,
        unit: usize,
        Commands { test, build, args }: Commands,
        mut options: Options,
    ) -> Result<Method<'a>> {
        let project = self.project;
        let owner = project.unit(if test.is_some() { project.units.len() } else { unit });
        let setup = Setup {
            test_cmd: test.cloned(),
            build_cmd: build.cloned(),
            args: args.to_vec(),
            ..self.setup(owner)
        };
        let runner = owner.ecosystem.runner(owner, setup)?;
        options.switching &= !runner.is_command();
        options.severity_skip &= !options.switching;
        let Options { switching, timeout, skip_test, .. } = &options;
        let facts = format!("{} {:?}", runner.identity(), (switching, timeout, skip_test));
        let key = blake3::hash(facts.as_bytes()).to_hex()[..16].to_owned();
        tracing::debug!(folder = %owner.folder, tool = owner.ecosystem.name(), switching, key, "chose a runner");
        let may_lack_tests =
            project.units.len() > 1 && !runner.is_command() && args.is_empty() && skip_test.is_empty();
        Ok(Method { runner, options, unit, folder: owner.folder.clone(), key, may_lack_tests })
    }
}
