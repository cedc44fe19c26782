//! What a change puts in scope, with a reason for each part. Nothing is run to find that out.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{ConfigFile, ConfigKind, TestConfig};
use falsum_core::{
    Observer, Result, TestRole, is_test_folder, is_test_side, may_be_kit, may_serve_tests, normalize,
};
use falsum_mutate::{MAX_SOURCE_BYTES, MutantId, language_of};
use falsum_sandbox::Tree;

use super::change::Change;
use super::edit::{Affected, Edit};
use super::git::Difference;
use super::users::{TestChange, TestCode};
use super::{Effect, Policy};
use crate::decisions::{Acceptance, Decisions};
use crate::inventory::text_of;
use crate::names::{is_doc, mentions};
use crate::project::Source;
use crate::project::Surroundings;
use crate::state::is_report;
use crate::{Project, Scope, glob_set};

/// One changed path, and what it puts in scope.
#[derive(Clone, Debug)]
pub struct Part {
    pub path: String,
    pub reason: String,
    pub extent: Extent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Functions(Vec<String>),
    /// The code that some tests reach. `titles` names them, if they are not all that the file serves.
    Reach {
        titles: Option<Vec<String>>,
        at_base_too: bool,
    },
    Paths(Vec<String>),
    Everything,
    /// Everything, were it not left to CI.
    Deferred,
    SuiteAlone,
}

#[derive(Default)]
pub struct Impact {
    /// What Falsum cannot read in the files that have changed.
    pub unjudged: std::collections::BTreeSet<falsum_core::Unjudged>,
    pub parts: Vec<Part>,
    /// The suppressions that the change adds.
    pub suppressions: Vec<String>,
    /// What is in scope whatever the tests reach.
    pub(super) ids: HashSet<MutantId>,
    pub(super) files: HashSet<String>,
    /// Files that are in scope whole.
    pub(super) whole: HashSet<String>,
    pub(super) tests: Vec<TestChange>,
}

pub(super) struct Analysis<'a> {
    pub change: &'a Change,
    pub tree: &'a Tree,
    pub policy: &'a Policy,
    pub sources: BTreeMap<PathBuf, Source>,
    test_code: TestCode,
    /// The commands and settings that run the tests, as one text.
    settings: String,
    /// Changed source: its path, its text at the base, and the edit.
    pub edits: Vec<(String, String, Edit)>,
    /// Source in a form that Falsum does not know.
    pub unknown_forms: BTreeMap<PathBuf, Source>,
    pub impact: Impact,
}

/// `scope` is the policy's, for every file that it allows.
pub fn everything(project: &Project, tree: &Tree, scope: &Scope) -> Scope {
    let files = project.sources(tree).into_keys().map(|path| path.to_string_lossy().into_owned());
    Scope { files: Some(files.collect()), shard: None, ..scope.clone() }
}

impl Impact {
    pub fn of(change: &Change, tree: &Tree, policy: &Policy, observe: Observer) -> Result<Self> {
        let sources = change.project.sources(tree);
        let registry = change.project.registry;
        let settings_in = |path: &Path| {
            let file = registry.config_file(path).filter(|file| file.names_scripts)?;
            Some(read_config(file, &tree.text(path)?).settings)
        };
        let settings = tree.files().filter_map(settings_in).chain(policy.commands.iter().cloned());
        let mut analysis = Analysis {
            test_code: TestCode::among(tree, &sources, registry),
            settings: settings.collect::<Vec<_>>().join("\n"),
            edits: Vec::new(),
            unknown_forms: change.project.sources_in_unknown_forms(tree),
            impact: Self::default(),
            change,
            tree,
            policy,
            sources,
        };
        let rules = policy.rules.iter().map(|rule| glob_set(std::slice::from_ref(&rule.glob)));
        let rules = rules.collect::<Result<Vec<_>>>()?;
        for difference in
            change.differences.iter().filter(|difference| !is_report(&tree.root().join(&difference.path)))
        {
            match rules.iter().position(|glob| glob.is_match(&difference.path)) {
                _ if difference.path == Path::new(Project::DECISIONS) => {
                    analysis.compare_decisions(difference)?
                }
                Some(index) => analysis.follow_rule(difference, index)?,
                None => analysis.classify(difference)?,
            }
        }
        analysis.touch_functions(observe)?;
        analysis.classify_outside()?;
        analysis.impact.parts.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(analysis.impact)
    }
}

impl Analysis<'_> {
    pub fn note(&mut self, path: &Path, reason: &str, extent: Extent) {
        self.impact.parts.push(Part {
            path: path.to_string_lossy().into_owned(),
            reason: reason.to_owned(),
            extent,
        });
    }

    /// Takes in the projects that a path lies in or above, unless that is left to CI.
    fn take_everything(&mut self, path: &Path, reason: &str) {
        if self.policy.defers_full {
            return self.note(path, reason, Extent::Deferred);
        }
        let units = &self.change.project.units;
        let innermost = units.iter().map(|unit| &unit.folder).filter(|folder| path.starts_with(folder)).max();
        let own =
            self.sources.keys().filter(|source| innermost.is_none_or(|folder| source.starts_with(folder)));
        self.impact.whole.extend(own.map(|source| source.to_string_lossy().into_owned()));
        self.note(path, reason, Extent::Everything);
    }

    fn take_tests(&mut self, path: &Path, reason: &str, affected: Affected, has_cases: bool) {
        self.note(
            path,
            reason,
            Extent::Reach { titles: affected.titles.clone(), at_base_too: affected.may_weaken },
        );
        self.impact.tests.push(TestChange { path: path.to_string_lossy().into_owned(), affected, has_cases });
    }

    fn follow_rule(&mut self, difference: &Difference, index: usize) -> Result<()> {
        let (rule, path) = (&self.policy.rules[index], &difference.path);
        let reason = format!("the rule for `{}`", rule.glob);
        match &rule.effect {
            Effect::Everything => self.take_everything(Path::new(path), &reason),
            Effect::Suite => self.note(path, &reason, Extent::SuiteAlone),
            Effect::Tests => self.take_tests(
                path,
                &reason,
                Affected { titles: None, may_weaken: difference.old.is_some() },
                false,
            ),
            Effect::Paths(paths) => {
                let wanted = glob_set(paths)?;
                let matching = self.sources.keys().filter(|source| wanted.is_match(source));
                self.impact.whole.extend(matching.map(|source| source.to_string_lossy().into_owned()));
                self.note(path, &reason, Extent::Paths(paths.clone()));
                // A rule that adds to the scope takes nothing from it.
                if self.sources.contains_key(path) {
                    self.classify(difference)?;
                }
            }
        }
        Ok(())
    }

    /// Lists what the change accepts, and takes in what it no longer does.
    fn compare_decisions(&mut self, difference: &Difference) -> Result<()> {
        // A change must be able to fix a broken file.
        let old = Decisions::parse(&self.texts(difference, usize::MAX)?[0]).unwrap_or_default();
        let new = Decisions::load(&self.change.project)?;
        let only_in = |these: &Decisions, those: &Decisions| -> Vec<Acceptance> {
            let known: HashSet<&String> = those.accepted.iter().map(|one| &one.id).collect();
            these.accepted.iter().filter(|one| !known.contains(&one.id)).cloned().collect()
        };
        let added = only_in(&new, &old).into_iter();
        self.impact
            .suppressions
            .extend(added.map(|one| format!("{}: {} is accepted: {}", one.path, one.id, one.why)));
        let mut freed = only_in(&old, &new);
        freed.retain(|one| self.sources.contains_key(Path::new(&one.path)));
        self.impact.ids.extend(freed.iter().filter_map(|one| one.id.parse::<MutantId>().ok()));
        self.impact.files.extend(freed.iter().map(|one| one.path.clone()));
        match freed.into_iter().map(|one| one.item).collect::<BTreeSet<_>>() {
            items if items.is_empty() => {
                self.note(&difference.path, "Falsum's decisions", Extent::SuiteAlone)
            }
            items => self.note(
                &difference.path,
                "no longer accepted",
                Extent::Functions(items.into_iter().collect()),
            ),
        }
        Ok(())
    }

    /// The text of a file at the base and now. One that is missing, or too large to be code, is empty.
    fn texts(&self, difference: &Difference, limit: usize) -> Result<[String; 2]> {
        let both = [self.change.before(difference)?, fs::read(self.tree.root().join(&difference.path)).ok()];
        Ok(both.map(|bytes| {
            text_of(&difference.path, bytes.filter(|bytes| bytes.len() <= limit).unwrap_or_default())
        }))
    }

    fn classify(&mut self, difference: &Difference) -> Result<()> {
        let path = difference.path.as_path();
        let is_deleted =
            !self.tree.root().join(path).exists() && !self.change.project.content().join(path).exists();
        let is_fixture = is_test_folder(path)
            && !self.change.project.units.iter().any(|unit| Some(unit.folder.as_path()) == path.parent());
        let is_built = |language: &str| {
            self.change.project.units.iter().any(|unit| unit.ecosystem.has_language(language))
        };
        let config = self.change.project.registry.config_file(path);
        if path == Path::new(Project::CONFIGURATION) {
            match self.policy.changes_tests {
                true => {
                    self.take_everything(Path::new(Project::CONFIGURATION), "it changes how the tests run")
                }
                false => self.note(path, "Falsum's settings", Extent::SuiteAlone),
            }
        } else if difference.is_submodule {
            self.note(path, "a submodule", Extent::SuiteAlone);
        } else if let Some(file) = config.filter(|file| !is_fixture || file.kind == ConfigKind::Settings) {
            self.compare_config(difference, file, is_deleted)?;
        } else if let Some(language) =
            language_of(path).filter(|language| !is_fixture || is_built(language.name()))
        {
            let [old, new] = self.texts(difference, MAX_SOURCE_BYTES)?;
            let (edit, name) = (Edit::new(language, &old, &new), path.to_string_lossy().into_owned());
            let is_source = self.sources.contains_key(path) || (is_deleted && !is_test_side(path));
            let is_kit = may_be_kit(path);
            let (affected, has_cases) = (
                edit.affected_tests(&name, is_source && !is_kit, &self.test_code.conventions),
                edit.has_cases(),
            );
            match affected {
                Some(_) if !is_source && !has_cases && is_named_in(&self.settings, path) => {
                    self.take_everything(path, "a script that runs the tests");
                }
                Some(affected) if is_source || self.is_for_suite(path, has_cases) => {
                    let reason = match (is_deleted, has_cases || (is_source && !is_kit), affected.may_weaken)
                    {
                        (true, true, _) => "tests deleted",
                        (false, true, true) => "tests changed",
                        (false, true, false) => "tests added",
                        (_, false, _) => "a helper of tests",
                    };
                    self.take_tests(path, reason, affected, has_cases);
                }
                Some(_) => self.note(path, "no test uses it", Extent::SuiteAlone),
                None if !is_source => self.note(path, "no test changed", Extent::SuiteAlone),
                None => {}
            }
            self.edits.extend(is_source.then_some((name, old, edit)));
        } else {
            self.classify_data(difference)?;
        }
        Ok(())
    }

    fn compare_config(&mut self, difference: &Difference, file: ConfigFile, is_deleted: bool) -> Result<()> {
        let path = difference.path.as_path();
        let [old, new] = self.texts(difference, usize::MAX)?.map(|text| read_config(file, &text));
        let is_first_lock = file.kind == ConfigKind::Lock && (difference.old.is_none() || is_deleted);
        match (old.settings == new.settings || is_first_lock, file.kind) {
            _ if !old.members.is_subset(&new.members) => {
                self.take_everything(path, "a workspace loses a member")
            }
            (true, ConfigKind::Settings) => self.note(path, "comments", Extent::SuiteAlone),
            (true, _) => self.note(path, "a version or a dependency", Extent::SuiteAlone),
            (false, ConfigKind::Lock | ConfigKind::Versions) => {
                self.take_everything(path, "the runner's version")
            }
            (false, _) => self.take_everything(path, "the runner's configuration"),
        }
        Ok(())
    }

    /// Outside the project, only the configuration that its build takes in counts, such as a parent manifest.
    fn classify_outside(&mut self) -> Result<()> {
        let (change, root, registry) = (self.change, self.tree.root(), self.change.project.registry);
        let tree = self.tree;
        let surroundings = LazyCell::new(|| Surroundings::of(tree, registry));
        let mut others = 0;
        for difference in &change.outside {
            let place = normalize(&root.join(&difference.path));
            match registry.config_file(&place).filter(|_| surroundings.holds(&place)) {
                Some(file) => self.compare_config(difference, file, !place.exists())?,
                None => others += 1,
            }
        }
        if others > 0 {
            let reason = format!("{others} changed outside the project, where the gate does not look");
            self.note(Path::new(".."), &reason, Extent::SuiteAlone);
        }
        Ok(())
    }

    fn is_for_suite(&self, path: &Path, has_cases: bool) -> bool {
        has_cases || may_serve_tests(path) || !self.test_code.users(path).is_empty()
    }

    fn classify_data(&mut self, difference: &Difference) -> Result<()> {
        let path = difference.path.as_path();
        let is_doc = is_doc(path);
        let is_fixture = matches!(TestRole::of(path), Some(TestRole::Test | TestRole::Support))
            && !path.ends_with("README.md");
        let is_used = !self.test_code.users(path).is_empty();
        if is_doc && mentions(&self.settings, "doctest") {
            // A doctest goes from its prompt to the next blank line.
            let examples = |text: String| {
                text.replace('\r', "")
                    .split("\n\n")
                    .filter(|block| block.contains(">>> "))
                    .collect::<String>()
            };
            let [old, new] = self.texts(difference, MAX_SOURCE_BYTES)?.map(examples);
            if old != new {
                self.take_tests(
                    path,
                    "examples changed",
                    Affected { titles: None, may_weaken: !old.is_empty() },
                    true,
                );
                return Ok(());
            }
        }
        if is_doc && !is_fixture {
            // Only its examples can be tests.
            let examples =
                |text: String| text.split("```").skip(1).step_by(2).flat_map(str::lines).collect::<String>();
            let [old, new] = self.texts(difference, MAX_SOURCE_BYTES)?.map(examples);
            if !is_used || old == new {
                self.note(path, "docs", Extent::SuiteAlone);
                return Ok(());
            }
        }
        if !is_fixture && is_named_in(&self.settings, path) {
            self.take_everything(path, "a script or a setting of the tests");
        } else if is_fixture || is_used {
            self.take_tests(
                path,
                "data for tests",
                Affected { titles: None, may_weaken: difference.old.is_some() },
                false,
            );
        } else {
            self.note(path, "no test names it", Extent::SuiteAlone);
        }
        Ok(())
    }
}

fn read_config(file: ConfigFile, text: &str) -> TestConfig {
    (file.read)(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Whether settings or commands name this file, as they do a script that runs the tests. A task runner finds its file
/// by its own name with `file` after it.
fn is_named_in(settings: &str, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    mentions(settings, &name)
        || name.strip_suffix("file").is_some_and(|tool| mentions(settings, &tool.to_lowercase()))
}
