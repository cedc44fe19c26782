//! A session from start to end: choose the relations, bring up browser and app, and share the work among workers.

mod budget;
mod comment;
mod docket;
mod lab;
mod outcome;
mod records;
mod triage;
mod trial;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::Path;

use falsum_sandbox::{Stop, at_path};

pub use budget::Budget;
pub use lab::{Lab, Showing};
pub use outcome::{Glimpse, Outcome, Stability, State, Verdict};
pub use triage::{Cause, Diagnosis, diagnose};

use self::docket::Docket;
use self::records::Records;
use crate::catalogue::{Cost, Template};
use crate::compare::{Reading, Role, Value};
use crate::files::relation::Falsifier;
use crate::files::step::Step;
use crate::files::{ANONYMOUS, Filed, find};
use crate::plan::{Action, Op, Plan, Run, Visit, expand};
use crate::stage::{App, Browser, Mishap, Performer, Rig, Secrets, Stage, Subject};
use crate::{Error, Library, Result, Settings};

pub enum Progress<'a> {
    Step(String),
    Judged(&'a Outcome),
}

pub struct Session<'a> {
    pub settings: &'a Settings,
    pub library: &'a Library,
    pub stop: &'a Stop,
    pub observe: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Default)]
pub struct Request {
    /// Ids or files. None means all.
    pub names: Vec<String>,
    pub costs: Vec<Cost>,
    pub budget: Option<Budget>,
    /// How often a relation must pass to be validated, if that is what is asked.
    pub validates: Option<usize>,
}

/// What is known of a relation without running it.
pub struct Dossier<'a> {
    pub id: &'a str,
    pub file: &'a str,
    pub template: Template,
    pub digest: String,
    pub state: State,
    pub stability: Stability,
    /// All that its file has, of earlier versions of it too.
    pub evidence: &'a [Falsifier],
}

/// The dossier of each relation, once its seal is checked. It needs no browser.
pub fn dossiers<'a>(settings: &Settings, library: &'a Library) -> Result<Vec<Dossier<'a>>> {
    describe(settings, library, library.relations.iter().collect())
}

fn describe<'a>(settings: &Settings, library: &Library, chosen: Vec<&'a Filed>) -> Result<Vec<Dossier<'a>>> {
    let records = Records::open(settings, library)?;
    let describe = |filed: &'a Filed| {
        let (Filed { file, relation, .. }, digest) = (filed, library.digest(filed));
        let (id, template, evidence) = (&relation.id, relation.template, &relation.falsified_by);
        let (state, stability) = (records.state(filed, &digest), records.history(id).stability());
        Dossier { id, file, template, digest, state, stability, evidence }
    };
    Ok(chosen.into_iter().map(describe).collect())
}

impl<'a> Session<'a> {
    /// Gives the outcomes in the order of their files.
    pub fn run(&self, request: &Request) -> Result<Vec<Outcome>> {
        let chosen = self.choose(request)?;
        let _lock = lock(&self.settings.home)?;
        let records = Records::open(self.settings, self.library)?;
        let plans = chosen.iter().filter(|filed| docket::obstacle(self.settings, filed).is_none());
        let runs: Vec<Run> =
            plans.flat_map(|filed| Plan::new(self.library, filed, None)).flat_map(|plan| plan.runs).collect();
        self.on_stage(&runs, |stage, app| {
            Docket::new(stage, request, records, self.observe).hear(&chosen, app)
        })
    }

    /// The relations that a request chooses, once their seals are checked. It needs no browser.
    pub fn dossiers(&self, request: &Request) -> Result<Vec<Dossier<'a>>> {
        describe(self.settings, self.library, self.choose(request)?)
    }

    /// A text without the values of the variables under `secrets`.
    pub fn scrubbed(&self, mut text: String) -> Result<String> {
        self.secrets(&[])?.scrubber().text(&mut text);
        Ok(text)
    }

    /// Removes these relations with all that is remembered of them, so that their ids are free again.
    pub fn discard(&self, ids: &[&str]) -> Result<()> {
        let (_lock, mut records) = (lock(&self.settings.home)?, Records::open(self.settings, self.library)?);
        for id in ids {
            let path = self.settings.root.join(&self.library.filed(id)?.file);
            fs::remove_file(&path).map_err(at_path(&path))?;
            let _ = fs::remove_dir_all(self.settings.home.join("evidence").join(id));
            records.history.relations.remove(*id);
            records.lock.relations.remove(*id).map(|_| records.lock.save()).transpose()?;
        }
        records.history.save()
    }

    /// What a projection reads at a URL. It seals nothing.
    pub fn peek(&self, url: &str, projection: &str, user: Option<&str>) -> Result<Reading> {
        let definition = &find(&self.library.projections, "projection", projection).map_err(Error::Usage)?.at;
        let run = self.visit(user, &[Step::Goto(url.to_owned())])?.read(Role::Source, "source");
        self.on_stage(std::slice::from_ref(&run), |stage, app| {
            let (performance, done) =
                Performer::new(stage, app, Subject { projection, relation: None }, None)?.perform(&run);
            done.map_err(unfiled)?;
            let shown = performance.glances.into_iter().find_map(|glance| glance.page).unwrap_or_default();
            let mut reading = Reading::new(&shown, definition, &[], false).map_err(Error::CannotJudge)?;
            let scrubber = stage.secrets.scrubber();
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

    /// A run of steps that no file has.
    pub(crate) fn visit(&self, user: Option<&str>, steps: &[Step]) -> Result<Run> {
        let named = user.filter(|name| *name != ANONYMOUS);
        named.map(|name| find(&self.library.users, "user", name)).transpose().map_err(Error::Usage)?;
        let actions: Vec<Action> = steps.iter().cloned().map(Action::unfiled).collect();
        Ok(Run::default().op(Op::Open(Visit::of(user))).steps(&actions))
    }

    fn choose(&self, request: &Request) -> Result<Vec<&'a Filed>> {
        let all = &self.library.relations;
        let names = |filed: &Filed, name: &String| {
            let path = Path::new(name).canonicalize();
            filed.relation.id == *name
                || path.is_ok_and(|path| self.settings.root.join(&filed.file).starts_with(path))
        };
        for name in request.names.iter().filter(|name| !all.iter().any(|filed| names(filed, name))) {
            self.library.filed(name)?;
        }
        let is_chosen = |filed: &&Filed| {
            (request.names.is_empty() || request.names.iter().any(|name| names(filed, name)))
                && (request.costs.is_empty() || request.costs.contains(&filed.relation.cost()))
        };
        let chosen: Vec<&Filed> = all.iter().filter(is_chosen).collect();
        match (chosen.is_empty(), all.is_empty()) {
            (true, true) => Err(Error::CannotJudge(
                "there is no relation yet; `falsum web new TEMPLATE` writes one".to_owned(),
            )),
            (true, false) => Err(Error::CannotJudge("no relation is of that cost class".to_owned())),
            _ => Ok(chosen),
        }
    }

    /// The values of the variables that these runs type, and of those that the settings name.
    fn secrets(&self, runs: &[Run]) -> Result<Secrets> {
        let (mut actions, mut users) = (Vec::new(), BTreeSet::new());
        for op in runs.iter().flat_map(|run| &run.ops) {
            match op {
                Op::Step(action) => actions.push(Action::clone(action)),
                Op::Open(visit) => users.extend(visit.user.as_ref()),
                _ => {}
            }
        }
        let users = users.into_iter().map(|name| &self.library.users[name]);
        actions.extend(users.flat_map(|user| expand(self.library, &user.file, &user.at.login)).flatten());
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
        crate::files::refuse(problems).map(|()| secrets)
    }

    pub(crate) fn announce(&self, step: String) {
        (self.observe)(Progress::Step(step));
    }

    fn stage<'s>(&'s self, runs: &[Run], rig: Option<&'s dyn Rig>) -> Result<Stage<'s>> {
        let (Self { settings, library, stop, .. }, secrets) = (self, self.secrets(runs)?);
        let browser = Browser::start(settings, stop, &|step| self.announce(step))?;
        Ok(Stage { settings, library, browser, secrets, stop, rig })
    }

    pub(crate) fn on_stage<T>(
        &self,
        runs: &[Run],
        work: impl FnOnce(&Stage, &App) -> Result<T>,
    ) -> Result<T> {
        let (Self { settings, stop, .. }, stage) = (self, self.stage(runs, None)?);
        let app = App::new(&stage, 1)?;
        self.announce(
            if settings.start.is_some() {
                "Starting the app and the browser"
            } else {
                "Starting the browser"
            }
            .to_owned(),
        );
        let started = std::thread::scope(|threads| {
            let browser = threads.spawn(|| stage.browser.await_launch().inspect_err(|_| stop.abandon()));
            let app = app.bring_up(&stage);
            browser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(app)
        });
        started.and_then(|()| work(&stage, &app)).map_err(|error| match error {
            Error::CannotJudge(mut cause) => {
                stage.secrets.scrubber().text(&mut cause);
                Error::CannotJudge(cause)
            }
            other => other,
        })
    }
}

/// The error for a mishap in a [visit](Session::visit).
pub(crate) fn unfiled(mishap: Mishap) -> Error {
    match mishap {
        Mishap::Failed(hindrance) => Error::CannotJudge(hindrance.cause),
        Mishap::Fatal(error) => error,
    }
}

/// Two sessions would reset each other's app. The system lets go however the process ends.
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
