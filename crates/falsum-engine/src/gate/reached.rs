//! The part of the scope that takes a run to find: the code that changed tests reach, or reached at the base.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use falsum_core::{Error, Event, Pool, Result, Subject, TestName};
use falsum_mutate::MutantId;

use super::Gate;
use super::coverage::{Reach, reach};
use super::impact::everything;
use super::users::{TestChange, TestCode};
use crate::inventory::Inventory;
use crate::names::{last_name, words};
use crate::run::RunContext;
use crate::store::json;

const LAST_REACH: &str = "last reach";

/// The mutants that were reached, by file. `None` for a file whose tests cannot tell.
pub type Reached = BTreeMap<String, Option<Vec<String>>>;

impl Gate<'_> {
    /// The answer is stored, so that a gate which ran out of time goes straight on with its mutants.
    pub(super) fn reached(&self, run: &RunContext, pool: &mut Pool, tests: &[TestChange]) -> Result<Reached> {
        let (Gate { change, policy, settings, .. }, state) = (self, &run.state);
        let question =
            format!("{} {:?} {tests:?} {:?} {settings:?}", state.digest, change.base, policy.scope);
        let key = blake3::hash(question.as_bytes()).to_string();
        let stored = state
            .store
            .fact(LAST_REACH)?
            .and_then(|text| serde_json::from_str::<(String, Reached)>(&text).ok());
        if let Some((_, reached)) = stored.filter(|(asked, _)| *asked == key && !settings.fresh) {
            return Ok(reached);
        }
        let mut reached = Reached::new();
        (self.observe)(Event::Step("Finding the code that the changed tests reach".to_owned()));
        self.add_reached(run, pool, tests, &mut reached)?;
        let weakened: Vec<TestChange> =
            tests.iter().filter(|test| test.affected.may_weaken).cloned().collect();
        if let Some(base) = change.base.as_ref().filter(|_| !weakened.is_empty()) {
            (self.observe)(Event::Step("Finding the code that they reached at the base".to_owned()));
            run.wait_for_suite()?;
            pool.reset()?;
            let found = change.check_out(base).and_then(|project| {
                let pool = &mut run.start_workers(&pool.stop.part())?;
                self.add_reached(&run.on_files_of(&project)?, pool, &weakened, &mut reached)
            });
            if let Some(cause) =
                found.as_ref().err().filter(|error| error.is_about_project()).map(Error::to_string)
            {
                let cause = cause.lines().next().unwrap_or_default().trim_end_matches(':');
                (self.observe)(Event::warning(format!("the tests cannot be run at the base: {cause}")));
                let sources = change.project.sources(&state.snapshot).into_keys();
                reached.extend(sources.map(|path| (path.to_string_lossy().into_owned(), None)));
            } else {
                found?;
            }
        }
        state.store.set_fact(LAST_REACH, &json(&(key, &reached))?)?;
        Ok(reached)
    }

    fn add_reached(
        &self,
        run: &RunContext,
        pool: &mut Pool,
        changes: &[TestChange],
        reached: &mut Reached,
    ) -> Result<()> {
        let (project, state) = (run.project, &run.state);
        let scope = everything(project, &state.snapshot, &self.policy.scope);
        let inventory = Inventory::take(project, &state.snapshot, &scope, &|_| {})?;
        let code = TestCode::read(project, &state.snapshot);
        let quiet = |event| {
            if !matches!(event, Event::Step(_)) {
                (self.observe)(event);
            }
        };
        let run = run.observed_by(&quiet);
        for (partition, subjects) in run.partition(inventory.subjects()) {
            let unit = &project.units[partition.unit];
            let concerns = |change: &&TestChange| {
                let path = Path::new(&change.path);
                let is_own = |path: &Path| {
                    path.starts_with(&unit.folder)
                        && falsum_mutate::language_of(path)
                            .is_none_or(|language| unit.ecosystem.has_language(language.name()))
                };
                is_own(path) || code.users(path).into_iter().any(is_own)
            };
            let own: Vec<&TestChange> = changes.iter().filter(concerns).collect();
            if own.is_empty() {
                continue;
            }
            let method = run.first_method(partition)?;
            for subjects in method.builds(&subjects) {
                let mut texts = String::new();
                let mut choose = |tests: &[TestName]| {
                    let chosen: HashSet<usize> =
                        own.iter().flat_map(|change| code.choose(change, tests)).collect();
                    let files: HashSet<&str> = chosen.iter().map(|test| tests[*test].file.as_str()).collect();
                    texts.extend(
                        files
                            .into_iter()
                            .chain(own.iter().map(|change| change.path.as_str()))
                            .map(|file| code.text(file)),
                    );
                    chosen
                };
                match run.in_unit(&method, &inventory, subjects, |unit, subjects| {
                    reach(unit, pool, subjects, &mut choose)
                })? {
                    None => {
                        reached.extend(subjects.iter().map(|subject| (subject.file.path.to_string(), None)))
                    }
                    Some(answers) => {
                        for (path, id) in within_reach(subjects, &answers, texts) {
                            reached
                                .entry(path.to_owned())
                                .or_insert(Some(Vec::new()))
                                .iter_mut()
                                .for_each(|ids| ids.push(id.to_string()));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// A mutant whose reach cannot be seen counts with its function; or, as a constant, if the tests or what they ran name it.
fn within_reach<'a>(
    subjects: &[Subject<'a>],
    answers: &[Reach],
    mut texts: String,
) -> Vec<(&'a str, MutantId)> {
    let item = |subject: &Subject<'a>| (subject.file.path.as_str(), subject.mutant.item.as_str());
    let with = |wanted: Reach| {
        subjects.iter().zip(answers).filter(move |(_, answer)| **answer == wanted).map(|(subject, _)| subject)
    };
    let (entered, missed): (HashSet<_>, HashSet<_>) =
        (with(Reach::Reached).map(item).collect(), with(Reach::Missed).map(item).collect());
    texts.extend(
        with(Reach::Reached).flat_map(|subject| [&subject.file.text[subject.mutant.span.range()], "\n"]),
    );
    let named: HashSet<&str> = words(&texts).collect();
    let is_used = |subject: &&Subject<'a>| {
        let name = last_name(&subject.mutant.item);
        entered.contains(&item(subject)) || (!missed.contains(&item(subject)) && named.contains(name))
    };
    let counted = with(Reach::Reached).chain(with(Reach::Unseen).filter(is_used));
    counted.map(|subject| (subject.file.path.as_str(), subject.mutant.id)).collect()
}
