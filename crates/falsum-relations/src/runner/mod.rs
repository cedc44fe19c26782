//! [`RelationRunner`] is the entry point for running relations. It selects them, and starts the app and the browser.
//!
//! The `scheduler` then hands them to workers, the `judge` gives each its verdict, and `records` stores the outcomes.
//! `triage` explains the stored failures.

mod attempts;
mod budget;
mod judge;
mod model_comment;
mod outcome;
mod records;
mod scheduler;
mod triage;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::Path;

use falsum_sandbox::{Stop, at_path};

pub use attempts::{AttemptResult, AttemptRunner};
pub use budget::Budget;
pub use outcome::{Outcome, RunSummary, Stability, State, Verdict};
pub use triage::{Cause, Diagnosis, diagnose};

use self::records::Records;
use self::scheduler::Scheduler;
use crate::catalogue::{Cost, Template};
use crate::compare::{Reading, Role, Value};
use crate::files::relation::Falsifier;
use crate::files::step::Step;
use crate::files::{ANONYMOUS, LoadedRelation, find};
use crate::harness::{App, AppHooks, Browser, Executor, Harness, ReadTarget, RunError, Secrets};
use crate::plan::{Action, ContextOptions, Op, Plan, Run, expand};
use crate::{Error, RelationSuite, Result, Settings};

pub enum Progress<'a> {
    Step(String),
    Judged(&'a Outcome),
}

pub struct RelationRunner<'a> {
    pub settings: &'a Settings,
    pub suite: &'a RelationSuite,
    pub stop: &'a Stop,
    pub observe: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Default)]
pub struct RunRequest {
    /// Ids or files. An empty list means all relations.
    pub names: Vec<String>,
    pub costs: Vec<Cost>,
    pub budget: Option<Budget>,
    /// If the relations are to be validated, how often each must pass.
    pub validation_runs: Option<usize>,
}

/// What is known of a relation without running it.
pub struct RelationStatus<'a> {
    pub id: &'a str,
    pub file: &'a str,
    pub template: Template,
    pub digest: String,
    pub state: State,
    pub stability: Stability,
    /// Everything under `falsifiedBy`, including the entries for earlier versions of the relation.
    pub evidence: &'a [Falsifier],
}

/// Checks the seals, and returns the status of every relation. This needs no browser.
pub fn statuses<'a>(settings: &Settings, suite: &'a RelationSuite) -> Result<Vec<RelationStatus<'a>>> {
    describe(settings, suite, suite.relations.iter().collect())
}

fn describe<'a>(
    settings: &Settings,
    suite: &RelationSuite,
    chosen: Vec<&'a LoadedRelation>,
) -> Result<Vec<RelationStatus<'a>>> {
    let records = Records::open(settings, suite)?;
    let describe = |loaded: &'a LoadedRelation| {
        let (LoadedRelation { file, relation, .. }, digest) = (loaded, suite.digest(loaded));
        let (id, template, evidence) = (&relation.id, relation.template, &relation.falsified_by);
        let (state, stability) = (records.state(loaded, &digest), records.history(id).stability());
        RelationStatus { id, file, template, digest, state, stability, evidence }
    };
    Ok(chosen.into_iter().map(describe).collect())
}

impl<'a> RelationRunner<'a> {
    /// Returns the outcomes in the order of their files.
    pub fn run(&self, request: &RunRequest) -> Result<Vec<Outcome>> {
        let chosen = self.choose(request)?;
        let _lock = lock(&self.settings.home)?;
        let records = Records::open(self.settings, self.suite)?;
        let plans = chosen.iter().filter(|loaded| scheduler::skip_reason(self.settings, loaded).is_none());
        let runs: Vec<Run> =
            plans.flat_map(|loaded| Plan::new(self.suite, loaded, None)).flat_map(|plan| plan.runs).collect();
        self.with_harness(&runs, |harness, app| {
            Scheduler::new(harness, request, records, self.observe).run(&chosen, app)
        })
    }

    /// Checks the seals, and returns the status of the relations that a request selects. This needs no browser.
    pub fn statuses(&self, request: &RunRequest) -> Result<Vec<RelationStatus<'a>>> {
        describe(self.settings, self.suite, self.choose(request)?)
    }

    /// Removes the values of the variables under `secrets` from a text.
    pub fn scrubbed(&self, mut text: String) -> Result<String> {
        self.secrets(&[])?.scrubber().text(&mut text);
        Ok(text)
    }

    /// Removes these relations with all that is remembered of them, so that their ids are free again.
    pub fn discard(&self, ids: &[&str]) -> Result<()> {
        let (_lock, mut records) = (lock(&self.settings.home)?, Records::open(self.settings, self.suite)?);
        for id in ids {
            let path = self.settings.root.join(&self.suite.relation(id)?.file);
            fs::remove_file(&path).map_err(at_path(&path))?;
            let _ = fs::remove_dir_all(self.settings.home.join("evidence").join(id));
            records.history.relations.remove(*id);
            records.lock.relations.remove(*id).map(|_| records.lock.save()).transpose()?;
        }
        records.history.save()
    }

    /// Reads a projection at a URL, and records nothing.
    pub fn peek(&self, url: &str, projection: &str, user: Option<&str>) -> Result<Reading> {
        let definition =
            &find(&self.suite.projections, "projection", projection).map_err(Error::Usage)?.definition;
        let run = self.ad_hoc_run(user, &[Step::Goto(url.to_owned())])?.read(Role::Source, "source");
        self.with_harness(std::slice::from_ref(&run), |harness, app| {
            let (output, done) =
                Executor::new(harness, app, ReadTarget { projection, relation: None }, None)?.execute(&run);
            done.map_err(into_error)?;
            let raw_reading =
                output.raw_observations.into_iter().find_map(|raw| raw.page).unwrap_or_default();
            let mut reading =
                Reading::new(&raw_reading, definition, &[], false).map_err(Error::CannotJudge)?;
            let scrubber = harness.secrets.scrubber();
            let (keys, fields): (Vec<_>, Vec<_>) =
                reading.items.iter_mut().flatten().map(|item| (&mut item.key, &mut item.fields)).unzip();
            for value in
                fields.into_iter().chain([&mut reading.values]).flat_map(|values| values.values_mut())
            {
                let mut text = value.to_string();
                scrubber.text(&mut text);
                *value = Value::Text(text);
            }
            keys.into_iter().chain([&mut reading.url]).for_each(|text| scrubber.text(text));
            Ok(reading)
        })
    }

    /// Builds a run from steps that belong to no relation.
    pub(crate) fn ad_hoc_run(&self, user: Option<&str>, steps: &[Step]) -> Result<Run> {
        let named = user.filter(|name| *name != ANONYMOUS);
        named.map(|name| find(&self.suite.users, "user", name)).transpose().map_err(Error::Usage)?;
        let actions: Vec<Action> = steps.iter().cloned().map(Action::without_location).collect();
        Ok(Run::default().op(Op::Open(ContextOptions::of(user))).steps(&actions))
    }

    fn choose(&self, request: &RunRequest) -> Result<Vec<&'a LoadedRelation>> {
        let all = &self.suite.relations;
        let names = |loaded: &LoadedRelation, name: &String| {
            let path = Path::new(name).canonicalize();
            loaded.relation.id == *name
                || path.is_ok_and(|path| self.settings.root.join(&loaded.file).starts_with(path))
        };
        for name in request.names.iter().filter(|name| !all.iter().any(|loaded| names(loaded, name))) {
            self.suite.relation(name)?;
        }
        let is_chosen = |loaded: &&LoadedRelation| {
            (request.names.is_empty() || request.names.iter().any(|name| names(loaded, name)))
                && (request.costs.is_empty() || request.costs.contains(&loaded.relation.cost()))
        };
        let chosen: Vec<&LoadedRelation> = all.iter().filter(is_chosen).collect();
        match (chosen.is_empty(), all.is_empty()) {
            (true, true) => Err(Error::CannotJudge(
                "there is no relation yet; `falsum web new TEMPLATE` writes one".to_owned(),
            )),
            (true, false) => Err(Error::CannotJudge("no relation is of that cost class".to_owned())),
            _ => Ok(chosen),
        }
    }

    /// Collects the secrets: the variables that these runs type, and those that the settings name.
    fn secrets(&self, runs: &[Run]) -> Result<Secrets> {
        let (mut actions, mut users) = (Vec::new(), BTreeSet::new());
        for op in runs.iter().flat_map(|run| &run.ops) {
            match op {
                Op::Step(action) => actions.push(Action::clone(action)),
                Op::Open(context) => users.extend(context.user.as_ref()),
                _ => {}
            }
        }
        let users = users.into_iter().map(|name| &self.suite.users[name]);
        actions
            .extend(users.flat_map(|user| expand(self.suite, &user.file, &user.definition.login)).flatten());
        let (secrets, mut problems) = (Secrets::default(), Vec::new());
        for action in &actions {
            let (Step::Fill(entry) | Step::Select(entry)) = &action.step else { continue };
            match entry.env.as_ref().map(|name| (name, self.settings.variable(name))) {
                Some((name, value)) if value.is_empty() => {
                    problems.push(action.problem(format!("the variable {name} is not set")))
                }
                Some((_, value)) => secrets.add(&value),
                None => {}
            }
        }
        self.settings.secrets.iter().for_each(|name| secrets.add(&self.settings.variable(name)));
        crate::files::fail_on_problems(problems).map(|()| secrets)
    }

    pub(crate) fn announce(&self, step: String) {
        (self.observe)(Progress::Step(step));
    }

    fn start_harness<'s>(&'s self, runs: &[Run], hooks: Option<&'s dyn AppHooks>) -> Result<Harness<'s>> {
        let (Self { settings, suite, stop, .. }, secrets) = (self, self.secrets(runs)?);
        let browser = Browser::start(settings, stop, &|step| self.announce(step))?;
        Ok(Harness { settings, suite, browser, secrets, stop, hooks })
    }

    pub(crate) fn with_harness<T>(
        &self,
        runs: &[Run],
        work: impl FnOnce(&Harness, &App) -> Result<T>,
    ) -> Result<T> {
        let (Self { settings, stop, .. }, harness) = (self, self.start_harness(runs, None)?);
        let app = App::new(&harness, 1)?;
        self.announce(
            if settings.start.is_some() {
                "Starting the app and the browser"
            } else {
                "Starting the browser"
            }
            .to_owned(),
        );
        let started = std::thread::scope(|threads| {
            let browser = threads.spawn(|| harness.browser.await_launch().inspect_err(|_| stop.abandon()));
            let app = app.ensure_started(&harness);
            browser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(app)
        });
        started.and_then(|()| work(&harness, &app)).map_err(|error| match error {
            Error::CannotJudge(mut cause) => {
                harness.secrets.scrubber().text(&mut cause);
                Error::CannotJudge(cause)
            }
            other => other,
        })
    }
}

/// An [ad hoc run](RelationRunner::ad_hoc_run) cannot be inconclusive, so any failure of it ends the command.
pub(crate) fn into_error(error: RunError) -> Error {
    match error {
        RunError::Failed(reason) => Error::CannotJudge(reason.cause),
        RunError::Fatal(error) => error,
    }
}

/// Keeps two commands from resetting each other's app. The system releases the lock however the process ends.
pub(crate) fn lock(home: &Path) -> Result<File> {
    fs::create_dir_all(home).map_err(at_path(home))?;
    let file = File::create(home.join("lock")).map_err(at_path(home))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(Error::CannotJudge("another `falsum web` is running in this folder".to_owned()))
        }
        Err(TryLockError::Error(error)) => Err(at_path(home)(error).into()),
    }
}
