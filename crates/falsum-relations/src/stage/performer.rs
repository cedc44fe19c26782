//! Performing one run in the browser, op by op.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::browser::Line;
use super::{App, Mishap, Moment, Recording, Stage, Subject, trace};
use crate::Error;
use crate::catalogue::{Cost, Template};
use crate::compare::{FaultKind, Glance, PageKind, Shown};
use crate::files::definitions::Projection;
use crate::files::step::Step;
use crate::hindrance::Hindrance;
use crate::hindrance::HindranceKind::{Harness, Server};
use crate::plan::{Action, Look, Op, Run, Visit, expand, substitute};

type Done<T = ()> = Result<T, Mishap>;

#[derive(Clone, Default)]
pub struct Performance {
    pub glances: Vec<Glance>,
    pub loads: u32,
    pub traces: Vec<PathBuf>,
}

pub struct Performer<'a> {
    stage: &'a Stage<'a>,
    app: &'a App,
    subject: Subject<'a>,
    recording: Option<Recording>,
    line: Line<'a>,
    values: HashMap<String, String>,
    captured: Vec<String>,
    kept_login: Value,
    clock: Option<Duration>,
    /// The app has refused, so the steps up to the next look are left out.
    is_refused: bool,
    was_loaded: bool,
    /// Apart from a login, nothing but GET leaves the page.
    only_reads: bool,
    /// The name of the open context's trace.
    trace: Option<String>,
    done: Performance,
}

impl<'a> Performer<'a> {
    pub fn new(
        stage: &'a Stage<'a>,
        app: &'a App,
        subject: Subject<'a>,
        recording: Option<Recording>,
    ) -> crate::Result<Self> {
        Ok(Self {
            stage,
            app,
            subject,
            recording,
            line: stage.browser.connect()?,
            values: HashMap::new(),
            captured: Vec::new(),
            kept_login: Value::Null,
            clock: None,
            is_refused: false,
            was_loaded: false,
            only_reads: false,
            trace: None,
            done: Performance::default(),
        })
    }

    /// Gives what was done even if the run could not be finished.
    pub fn perform(mut self, run: &Run) -> (Performance, Done) {
        self.clock = run.moves_clock().then_some(Duration::ZERO);
        let mut result = run.ops.iter().try_for_each(|op| self.take(op).and_then(|()| self.report(op)));
        let fault = self.line.seen.faults.iter().find(|fault| fault.kind == FaultKind::Server);
        if let (Err(Mishap::Failed(hindrance)), Some(fault)) = (&mut result, fault) {
            *hindrance = Server.because(format!("{}, after {fault}", hindrance.cause));
        }
        let closed = self.close();
        let rewound = self.clock.map_or(Ok(()), |_| self.app.set_clock(self.stage, Duration::ZERO));
        self.done.loads += self.line.seen.loads;
        let result = match (result.and(closed).and(rewound), self.app.crash()) {
            _ if self.stage.stop.reason().is_some() => Err(Error::Stopped.into()),
            (Ok(()) | Err(Mishap::Failed(_)), Some(crash)) => Err(Mishap::Failed(Server.because(crash))),
            (result, _) => result,
        };
        (self.done, result)
    }

    /// Takes the steps of a run, and has `ask` put its questions about the page that they end on.
    /// Gives the page loads too, and the method and path of all but GET that the page has sent or tried to.
    pub fn explore<T>(
        mut self,
        run: &Run,
        ask: impl FnOnce(&mut Self) -> Done<T>,
    ) -> (u32, BTreeSet<String>, Done<T>) {
        self.only_reads = self.stage.settings.reset.is_none();
        let answer = run.ops.iter().try_for_each(|op| self.take(op)).and_then(|()| ask(&mut self));
        let answer = self.close().and(answer);
        let posts = self.line.seen.requests.iter().filter(|request| !request.text.starts_with("GET "));
        let posts = posts.map(|request| request.text.split([' ', '?']).take(2).collect::<Vec<_>>().join(" "));
        (self.line.seen.loads, posts.collect(), answer)
    }

    pub fn ask(&mut self, request: Value) -> Done<Value> {
        self.line.ask(request)
    }

    fn report(&mut self, op: &Op) -> Done {
        let look = if let Op::Read(look) = op { Some(look.role) } else { None };
        self.stage.tell(Moment::Stepped { marks: &std::mem::take(&mut self.line.seen.marks), look })?;
        // Only C9 has a use for a run in which the server has failed.
        let is_lost = self.stage.haste().is_some()
            && self.subject.relation.is_some_and(|relation| relation.template != Template::C9)
            && self.line.seen.faults.iter().any(|fault| fault.kind == FaultKind::Server);
        if is_lost { Err(Mishap::Failed(Server.because("the run was given up"))) } else { Ok(()) }
    }

    /// What opens a browser context, with the keys of `more`.
    fn opening(&self, mut more: Value) -> Value {
        more["op"] = json!("open");
        more["url"] = json!(self.app.url);
        more["script"] = json!(self.stage.rig.and_then(|rig| rig.page_script()));
        more["timeout"] = json!(self.stage.haste().map(|haste| haste.step.as_millis()));
        more
    }

    fn take(&mut self, op: &Op) -> Done {
        match op {
            Op::Open(visit) => return self.open(visit),
            Op::Let(name, value) => drop(self.values.insert((*name).to_owned(), value.clone())),
            Op::Step(_) if self.is_refused => {}
            Op::Step(action) => return self.step(action),
            Op::KeepLogin => self.kept_login = self.storage()?,
            Op::Clock(time) => {
                let ahead = *self.clock.insert(self.clock.unwrap_or_default() + *time);
                self.app.set_clock(self.stage, ahead)?;
                self.line.ask(json!({ "op": "clock", "milliseconds": time.as_millis() }))?;
            }
            Op::Read(look) => return self.look(look),
            Op::ReadState => {
                let stored = self.subject.relation.and_then(|relation| relation.state.as_ref());
                let signs = Subject { relation: None, ..self.subject }.signs(self.stage);
                let projection =
                    &self.stage.library.projections[stored.map_or("", |stored| &stored.projection)].at;
                let shown = self.read(projection, json!({ "signs": signs }))?;
                if let Some(glance) = self.done.glances.last_mut() {
                    glance.state = Some(shown);
                    glance.faults.append(&mut self.line.seen.faults);
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, visit: &Visit) -> Done {
        self.close()?;
        let storage = match &visit.user {
            Some(name) => {
                self.values.extend(self.stage.library.users[name].at.values.clone());
                if visit.replays { self.kept_login.clone() } else { self.login(name)? }
            }
            None => Value::Null,
        };
        self.trace =
            self.recording.as_ref().map(|to| format!("{}-{}.zip", to.prefix, self.done.traces.len() + 1));
        self.is_refused = false;
        let request = json!({
            "storage": storage, "viewport": visit.viewport, "locale": visit.locale,
            "clock": self.clock.map(|ahead| ahead.as_millis()), "traces": self.trace.is_some(), "onlyReads": self.only_reads,
        });
        self.line.ask(self.opening(request)).map(drop)
    }

    /// A user logs in once, in a context that is never traced.
    fn login(&mut self, name: &str) -> Done<Value> {
        let (user, mut logins) = (&self.stage.library.users[name], self.app.logins());
        if let Some(stored) = logins.get(name) {
            return Ok(stored.clone());
        }
        let refuse = |cause: String| Error::Usage(format!("{}:{}: {cause}", user.file, user.at.line));
        let stored = if let Some(path) = &user.at.storage_state {
            let text = std::fs::read(self.stage.settings.root.join(path))
                .map_err(|error| refuse(format!("{path}: {error}")))?;
            serde_json::from_slice(&text).map_err(|error| refuse(format!("{path}: {error}")))?
        } else {
            self.line.ask(self.opening(json!({})))?;
            let steps = expand(self.stage.library, &user.file, &user.at.login)
                .map_err(|problem| refuse(problem.cause))?;
            steps.iter().try_for_each(|action| self.step(action))?;
            self.check_login(name)?;
            let stored = self.storage()?;
            self.close()?;
            self.line.seen.requests.clear();
            stored
        };
        self.stage.secrets.add_stored(&stored);
        Ok(logins.entry(name.to_owned()).or_insert(stored).clone())
    }

    /// Whoever is not logged in is refused everything, which would pass for a right that is withheld.
    fn check_login(&mut self, name: &str) -> Done {
        let signs = Subject { relation: None, ..self.subject }.signs(self.stage);
        let shown =
            self.read(&Projection { kind_only: true, ..Projection::default() }, json!({ "signs": signs }))?;
        // An app may lead to a page that it does not have.
        if shown.kind() == PageKind::Content || shown.status == 404 {
            return Ok(());
        }
        Err(Mishap::Failed(Harness.because(format!(
            "`{name}` is not logged in: the login ends on {} page, at {}",
            shown.kind(),
            shown.url
        ))))
    }

    /// A field for a password is no sign of a login page if the source has one too.
    fn signs(&self) -> Map<String, Value> {
        let mut signs = self.subject.signs(self.stage);
        if self
            .done
            .glances
            .first()
            .and_then(|source| source.page.as_ref())
            .is_some_and(|page| page.has("password"))
        {
            signs.remove("password");
        }
        signs
    }

    fn storage(&mut self) -> Done<Value> {
        self.line.ask(json!({ "op": "storage" })).inspect(|stored| self.stage.secrets.add_stored(stored))
    }

    fn close(&mut self) -> Done {
        let Some((name, recording)) = self.trace.take().zip(self.recording.clone()) else {
            // What a closing page still sends must not arrive after a reset.
            let may_linger = self.subject.relation.is_none_or(|relation| relation.cost() != Cost::K1);
            let left = self.line.ask(json!({ "op": "close", "mayLinger": may_linger }))?;
            self.stage.secrets.add_stored(&left);
            return Ok(());
        };
        self.storage()?;
        let raw = tempfile::tempdir_in(self.stage.browser.scratch(""))?;
        let (raw, clean) = (raw.path().join(&name), recording.folder.join(name));
        self.line.ask(json!({ "op": "close", "trace": raw }))?;
        trace::scrub(&raw, &clean, &self.stage.secrets)?;
        self.done.traces.push(clean);
        Ok(())
    }

    fn step(&mut self, action: &Action) -> Done {
        let (mut step, mut typed) = (substitute(&action.step, &self.values), String::new());
        if let (Step::Fill(entry) | Step::Select(entry), Some(filled)) =
            (&action.step, step.as_object_mut().and_then(|step| step.values_mut().next()))
        {
            if let Some(name) = &entry.env {
                filled["value"] = json!(self.stage.settings.variable(name));
            }
            filled["value"].as_str().unwrap_or_default().clone_into(&mut typed);
            if entry.env.is_some() || entry.is_password() {
                self.stage.secrets.add(&typed);
            }
        }
        if let Some((respelling, url)) = action.respelling.as_ref().zip(step["goto"].as_str()) {
            step = json!({ "goto": respelling.apply(url) });
        }
        let signs = action.may_be_refused.then(|| self.signs());
        let documents = self.line.seen.documents;
        let reply =
            self.line.ask(json!({ "op": "step", "step": step, "signs": signs, "doubles": action.doubles }));
        let reply = reply.map_err(|mishap| match mishap {
            Mishap::Failed(Hindrance { kind, cause }) => Mishap::Failed(kind.because(action.failure(cause))),
            fatal => fatal,
        })?;
        (self.is_refused, self.was_loaded) = (reply["refused"] == true, self.line.seen.documents > documents);
        if reply["isPassword"] == true {
            self.stage.secrets.add(&typed);
        }
        if let (Step::Capture(capture), Some(text)) = (&action.step, reply["captured"].as_str()) {
            self.values.insert(capture.r#as.clone(), text.to_owned());
            self.captured.push(text.to_owned());
        }
        Ok(())
    }

    fn look(&mut self, look: &Look) -> Done {
        let screenshot = self.recording.as_ref().filter(|_| !look.skips_page);
        let screenshot =
            screenshot.map(|to| to.folder.join(format!("{}-{}.png", to.prefix, self.done.glances.len() + 1)));
        if screenshot.is_some() {
            self.storage()?;
        }
        let request = json!({
            "signs": self.signs(), "invalid": look.invalid.first(),
            "countsOnly": self.subject.relation.is_some_and(|relation| relation.counts_only),
            "screenshot": screenshot, "secrets": screenshot.as_ref().map(|_| self.stage.secrets.all()),
        });
        let projection = &self.stage.library.projections[self.subject.projection].at;
        let page = (!look.skips_page).then(|| self.read(projection, request)).transpose()?;
        self.is_refused = false;
        self.done.glances.push(Glance {
            role: look.role,
            name: look.name.clone(),
            page,
            state: None,
            faults: std::mem::take(&mut self.line.seen.faults),
            requests: std::mem::take(&mut self.line.seen.requests),
            was_loaded: self.was_loaded,
            captured: self.captured.clone(),
            screenshot,
        });
        Ok(())
    }

    pub fn read(&mut self, projection: &Projection, mut request: Value) -> Done<Shown> {
        request["op"] = json!("read");
        request["projection"] = json!(projection);
        request["maxPages"] = json!(projection.max_pages.map_or(self.stage.settings.max_pages, u32::from));
        Ok(serde_json::from_value(self.line.ask(request)?).map_err(std::io::Error::from)?)
    }
}
