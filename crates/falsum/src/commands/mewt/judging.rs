//! `mutate`, `run` and `test`: numbering mutants, and having the engine judge them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use falsum_core::{Error, Result};
use falsum_engine::mewt_index::{Entry, FileVersion};
use falsum_engine::{Scope, Settings};
use falsum_mutate::Operator;
use falsum_sandbox::{Stop, at_path};

use super::config::Rule;
use super::flags::{Targets, Testing};
use super::{Campaign, Judging, print, results, terms};
use crate::report::plural;

/// The operators that are asked for in each file. `None` stands for all that have a slug.
type Choices = HashMap<String, Option<Vec<Operator>>>;
/// A command, a time limit, and whether no mutant is skipped.
type TestSettings = (Option<String>, Option<NonZeroU32>, bool);

impl Campaign<'_> {
    pub fn mutate(&self, targets: &Targets, verbose: bool) -> Result<()> {
        let choices = self.choices(self.named(targets)?, None);
        self.enter(&choices)?;
        let versions = if verbose { self.current(&choices)? } else { Vec::new() };
        print(|out| results::table(out, self, &results::select(&versions, |_, _| true), false))
    }

    pub fn run(
        &self,
        targets: &Targets,
        slugs: Option<&[String]>,
        comprehensive: bool,
        testing: &Testing,
    ) -> Result<()> {
        let (stop, known) = (Stop::on_signals()?, self.index.versions()?);
        let resumes = targets.include.is_empty() && (!known.is_empty() || self.config.include().is_empty());
        let choices = if resumes {
            let mut choices = self
                .choices(self.unignored(known.iter().map(|version| version.path.clone()), targets), slugs);
            let mut changed = choices.clone();
            for version in known.iter().filter(|version| self.index.is_current(version)) {
                slugs.is_none().then(|| changed.remove(&version.path));
                // What has a number was asked for once, whether or not it has a slug.
                choices.entry(version.path.clone()).and_modify(|choice| {
                    choice.get_or_insert_with(|| Operator::all().collect());
                });
            }
            self.enter(&changed)?;
            let mut left = self.unignored(self.sources(self.config.include())?, targets);
            left.retain(|path| !choices.contains_key(path));
            if let Some(first) = left.first() {
                let (count, first) = (plural(left.len(), "included file"), self.place.shown(first));
                self.note(format!(
                    "The campaign lacks {count}, such as {first}; `mutate` adds what there is to mutate."
                ));
            }
            choices
        } else {
            let choices = self.choices(self.named(targets)?, slugs);
            self.enter(&choices)?;
            choices
        };
        if targets.include.is_empty() {
            let is_idle = |rule: &Rule| !choices.keys().any(|path| rule.matches(&self.place.shown(path)));
            for rule in self.config.rules().filter(is_idle) {
                self.warn(format!("the rule for `{}` applies to no target", rule.glob));
            }
        }
        let versions = self.current(&choices)?;
        let chosen = results::select(&versions, |version, entry| {
            terms::is_chosen(choices[&version.path].as_deref(), entry.operator)
        });
        self.judge(chosen, testing, &Settings { comprehensive, ..Settings::default() }, &stop)?;
        self.progress.end();
        self.summary()
    }

    pub fn test(&self, ids: Option<String>, file: Option<&Path>, testing: &Testing) -> Result<()> {
        let text = match file {
            Some(file) if file == "-" => io::read_to_string(io::stdin()),
            Some(file) => std::fs::read_to_string(file).map_err(at_path(file)),
            None => Ok(ids.unwrap_or_default()),
        };
        let text = text.map_err(|error| Error::Usage(format!("cannot read ids: {error}")))?;
        let mut numbers = BTreeSet::new();
        for word in crate::commands::judge::ids_in(&text) {
            match word.parse::<i64>() {
                Ok(number) => drop(numbers.insert(number)),
                Err(_) => self.warn(format!("`{word}` is not an id")),
            }
        }
        if numbers.is_empty() {
            return Err(Error::Usage(
                "there is no id to test; give numbers with --ids or --ids-file".to_owned(),
            ));
        }
        let (versions, mut chosen) = (self.index.versions()?, Vec::new());
        for version in &versions {
            let own: Vec<&Entry> =
                version.entries.iter().filter(|entry| numbers.remove(&entry.number)).collect();
            if own.is_empty() || self.index.is_current(version) {
                chosen.extend(own.into_iter().map(|entry| (version, entry)));
            } else {
                let (path, count) = (self.path(version), plural(own.len(), "mutant"));
                self.warn(format!(
                    "{path} has changed, which leaves {count} untested; `run` numbers its new ones"
                ));
            }
        }
        numbers.iter().for_each(|number| self.warn(format!("no mutant has the id {number}")));
        numbers = chosen.iter().map(|(_, entry)| entry.number).collect();
        let settings = Settings { comprehensive: true, fresh: true, ..Settings::default() };
        self.judge(chosen, testing, &settings, &Stop::on_signals()?)?;
        let versions = self.index.versions()?;
        let tested = results::select(&versions, |_, entry| numbers.contains(&entry.number));
        self.progress.end();
        print(|out| results::table(out, self, &tested, false))
    }

    fn choices(&self, paths: Vec<String>, given: Option<&[String]>) -> Choices {
        let mut read: HashMap<Vec<String>, Vec<Operator>> = HashMap::new();
        let choice = |path: String| {
            let slugs =
                given.map(<[_]>::to_vec).or_else(|| self.config.terms(&self.place.shown(&path)).mutations);
            (
                path,
                slugs
                    .map(|slugs| read.entry(slugs).or_insert_with_key(|slugs| self.operators(slugs)).clone()),
            )
        };
        paths.into_iter().map(choice).collect()
    }

    fn enter(&self, choices: &Choices) -> Result<()> {
        if choices.is_empty() {
            return Ok(());
        }
        let files = Some(choices.keys().cloned().collect());
        let scope = Scope { files, extras: true, secondary: true, ..Scope::default() };
        let mut report = falsum_engine::list(self.project, &scope, &|event| self.observe(event))?;
        report.retain(|path, judged| terms::is_chosen(choices[path].as_deref(), judged.mutant.operator));
        let added = report.files.iter().map(|file| self.index.enter(file)).sum::<Result<usize>>()?;
        let (mutants, targets) =
            (plural(report.mutants().count(), "mutant"), plural(report.files.len(), "target"));
        self.note(format!("{mutants} in {targets}, {added} of them new."));
        Ok(())
    }

    fn current(&self, choices: &Choices) -> Result<Vec<FileVersion>> {
        let mut versions = self.index.versions()?;
        versions.retain(|version| choices.contains_key(&version.path) && self.index.is_current(version));
        Ok(versions)
    }

    /// One run of the engine for each manner of testing. The flags hold for every target.
    fn judge(
        &self,
        chosen: Vec<(&FileVersion, &Entry)>,
        testing: &Testing,
        base: &Settings,
        stop: &Stop,
    ) -> Result<()> {
        let mut shares: BTreeMap<TestSettings, Vec<(&FileVersion, &Entry)>> = BTreeMap::new();
        for in_file in chosen.chunk_by(|(a, _), (b, _)| a.number == b.number) {
            let terms = self.config.terms(&self.path(in_file[0].0));
            let (line, timeout) = (testing.cmd.clone().or(terms.cmd), testing.timeout.or(terms.timeout));
            if line.as_ref().is_some_and(|line| line.trim().is_empty()) {
                return Err(Error::Usage("the test command is empty".to_owned()));
            }
            shares
                .entry((line, timeout, base.comprehensive || terms.comprehensive))
                .or_default()
                .extend(in_file);
        }
        // Of falsum.toml only `writable` counts here, so a broken one stops nothing.
        let access = crate::config::Config::load(self.project.root(), self.project.root())
            .inspect_err(|error| self.warn(format!("`writable` is not read: {error}")))
            .unwrap_or_default()
            .access();
        for ((line, timeout, comprehensive), share) in shares {
            let mut paths: Vec<&str> = share.iter().map(|(version, _)| version.path.as_str()).collect();
            paths.dedup();
            let timeout = timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
            let mut settings = Settings { timeout, comprehensive, access: access.clone(), ..base.clone() };
            match line.map(|line| self.place.judging(self.project, &line, &paths)) {
                Some(Judging::Command(line)) => settings.test_cmd = Some(line),
                Some(Judging::Runner(args)) => settings.runner_args = args,
                None => {}
            }
            self.index.judge(&share, &settings, stop, &|event| self.observe(event))?;
        }
        Ok(())
    }
}
