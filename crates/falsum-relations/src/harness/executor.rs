//! Executes one planned run in the browser, operation by operation, and collects what it reads.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::browser::Connection;
use super::{App, AppEvent, EvidenceFiles, Harness, ReadTarget, RunError, trace};
use crate::Error;
use crate::catalogue::{Cost, Template};
use crate::compare::{FaultKind, PageKind, RawObservation, RawReading};
use crate::files::definitions::Projection;
use crate::files::step::Step;
use crate::inconclusive::{InconclusiveKind, InconclusiveReason};
use crate::plan::{Action, ContextOptions, Op, ReadPoint, Run, expand, substitute};

type RunResult<T = ()> = Result<T, RunError>;

#[derive(Clone, Default)]
pub struct RunOutput {
    pub raw_observations: Vec<RawObservation>,
    pub loads: u32,
    pub traces: Vec<PathBuf>,
}

pub struct Executor<'a> {
    harness: &'a Harness<'a>,
    app: &'a App,
    target: ReadTarget<'a>,
    evidence: Option<EvidenceFiles>,
    connection: Connection<'a>,
    values: HashMap<String, String>,
    captured: Vec<String>,
    saved_login: Value,
    clock: Option<Duration>,
    /// The app has refused, so the steps up to the next reading are skipped.
    is_refused: bool,
    was_loaded: bool,
    /// The page may send only GET requests, except while logging in.
    only_reads: bool,
    /// The name of the open context's trace.
    trace: Option<String>,
    output: RunOutput,
}

impl<'a> Executor<'a> {
    pub fn new(
        harness: &'a Harness<'a>,
        app: &'a App,
        target: ReadTarget<'a>,
        evidence: Option<EvidenceFiles>,
    ) -> crate::Result<Self> {
        Ok(Self {
            harness,
            app,
            target,
            evidence,
            connection: harness.browser.connect()?,
            values: HashMap::new(),
            captured: Vec::new(),
            saved_login: Value::Null,
            clock: None,
            is_refused: false,
            was_loaded: false,
            only_reads: false,
            trace: None,
            output: RunOutput::default(),
        })
    }

    /// Returns what was read even if the run could not be finished.
    pub fn execute(mut self, run: &Run) -> (RunOutput, RunResult) {
        self.clock = run.moves_clock().then_some(Duration::ZERO);
        let mut result = run.ops.iter().try_for_each(|op| self.apply(op).and_then(|()| self.report_step(op)));
        let fault = self.connection.activity.faults.iter().find(|fault| fault.kind == FaultKind::Server);
        if let (Err(RunError::Failed(reason)), Some(fault)) = (&mut result, fault) {
            *reason = InconclusiveKind::Server.because(format!("{}, after {fault}", reason.cause));
        }
        let closed = self.close();
        let rewound = self.clock.map_or(Ok(()), |_| self.app.set_clock(self.harness, Duration::ZERO));
        self.output.loads += self.connection.activity.loads;
        let result = match (result.and(closed).and(rewound), self.app.crash()) {
            _ if self.harness.stop.reason().is_some() => Err(Error::Stopped.into()),
            (Ok(()) | Err(RunError::Failed(_)), Some(crash)) => {
                Err(RunError::Failed(InconclusiveKind::Server.because(crash)))
            }
            (result, _) => result,
        };
        (self.output, result)
    }

    /// Executes a run, and then lets `ask` query the page that it ends on.
    ///
    /// Also returns the number of page loads, and the method and path of each request other than GET.
    pub fn explore<T>(
        mut self,
        run: &Run,
        ask: impl FnOnce(&mut Self) -> RunResult<T>,
    ) -> (u32, BTreeSet<String>, RunResult<T>) {
        self.only_reads = self.harness.settings.reset.is_none();
        let answer = run.ops.iter().try_for_each(|op| self.apply(op)).and_then(|()| ask(&mut self));
        let answer = self.close().and(answer);
        let posts =
            self.connection.activity.requests.iter().filter(|request| !request.text.starts_with("GET "));
        let posts = posts.map(|request| request.text.split([' ', '?']).take(2).collect::<Vec<_>>().join(" "));
        (self.connection.activity.loads, posts.collect(), answer)
    }

    pub fn ask(&mut self, request: Value) -> RunResult<Value> {
        self.connection.ask(request)
    }

    fn report_step(&mut self, op: &Op) -> RunResult {
        let role = if let Op::Read(read_point) = op { Some(read_point.role) } else { None };
        self.harness
            .notify(AppEvent::StepDone { hits: &std::mem::take(&mut self.connection.activity.hits), role })?;
        // With short timeouts a server error ends the run at once, unless the template is C9, which looks for errors.
        let is_lost = self.harness.short_timeouts().is_some()
            && self.target.relation.is_some_and(|relation| relation.template != Template::C9)
            && self.connection.activity.faults.iter().any(|fault| fault.kind == FaultKind::Server);
        if is_lost {
            Err(RunError::Failed(InconclusiveKind::Server.because("the run was given up")))
        } else {
            Ok(())
        }
    }

    /// Builds the request that opens a browser context, with the keys of `more` added.
    fn open_request(&self, mut more: Value) -> Value {
        more["op"] = json!("open");
        more["url"] = json!(self.app.url);
        more["script"] = json!(self.harness.hooks.and_then(|hooks| hooks.page_script()));
        more["timeout"] =
            json!(self.harness.short_timeouts().map(|short_timeouts| short_timeouts.step.as_millis()));
        more
    }

    fn apply(&mut self, op: &Op) -> RunResult {
        match op {
            Op::Open(context) => return self.open(context),
            Op::Let(name, value) => drop(self.values.insert((*name).to_owned(), value.clone())),
            Op::Step(_) if self.is_refused => {}
            Op::Step(action) => return self.step(action),
            Op::KeepLogin => self.saved_login = self.storage()?,
            Op::Clock(time) => {
                let ahead = *self.clock.insert(self.clock.unwrap_or_default() + *time);
                self.app.set_clock(self.harness, ahead)?;
                self.connection.ask(json!({ "op": "clock", "milliseconds": time.as_millis() }))?;
            }
            Op::Read(read_point) => return self.observe(read_point),
            Op::ReadState => {
                let stored = self.target.relation.and_then(|relation| relation.state.as_ref());
                let signs = ReadTarget { relation: None, ..self.target }.signs(self.harness);
                let projection = &self.harness.suite.projections
                    [stored.map_or("", |stored| &stored.projection)]
                .definition;
                let raw_reading = self.read(projection, json!({ "signs": signs }))?;
                if let Some(raw) = self.output.raw_observations.last_mut() {
                    raw.state = Some(raw_reading);
                    raw.faults.append(&mut self.connection.activity.faults);
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, context: &ContextOptions) -> RunResult {
        self.close()?;
        let storage = match &context.user {
            Some(name) => {
                self.values.extend(self.harness.suite.users[name].definition.values.clone());
                if context.replays { self.saved_login.clone() } else { self.login(name)? }
            }
            None => Value::Null,
        };
        self.trace =
            self.evidence.as_ref().map(|to| format!("{}-{}.zip", to.prefix, self.output.traces.len() + 1));
        self.is_refused = false;
        let request = json!({
            "storage": storage, "viewport": context.viewport, "locale": context.locale,
            "clock": self.clock.map(|ahead| ahead.as_millis()), "traces": self.trace.is_some(), "onlyReads": self.only_reads,
        });
        self.connection.ask(self.open_request(request)).map(drop)
    }

    /// A user logs in once, in a context that is never traced.
    fn login(&mut self, name: &str) -> RunResult<Value> {
        let (user, mut logins) = (&self.harness.suite.users[name], self.app.logins());
        if let Some(stored) = logins.get(name) {
            return Ok(stored.clone());
        }
        let reject = |cause: String| Error::Usage(format!("{}:{}: {cause}", user.file, user.definition.line));
        let stored = if let Some(path) = &user.definition.storage_state {
            let text = std::fs::read(self.harness.settings.root.join(path))
                .map_err(|error| reject(format!("{path}: {error}")))?;
            serde_json::from_slice(&text).map_err(|error| reject(format!("{path}: {error}")))?
        } else {
            self.connection.ask(self.open_request(json!({})))?;
            let steps = expand(self.harness.suite, &user.file, &user.definition.login)
                .map_err(|problem| reject(problem.cause))?;
            steps.iter().try_for_each(|action| self.step(action))?;
            self.check_login(name)?;
            let stored = self.storage()?;
            self.close()?;
            self.connection.activity.requests.clear();
            stored
        };
        self.harness.secrets.add_stored(&stored);
        Ok(logins.entry(name.to_owned()).or_insert(stored).clone())
    }

    /// A failed login must be caught here, or it would look as if the app had rightly denied access.
    fn check_login(&mut self, name: &str) -> RunResult {
        let signs = ReadTarget { relation: None, ..self.target }.signs(self.harness);
        let raw_reading =
            self.read(&Projection { kind_only: true, ..Projection::default() }, json!({ "signs": signs }))?;
        // Some apps redirect to a missing page after a successful login.
        if raw_reading.kind() == PageKind::Content || raw_reading.status == 404 {
            return Ok(());
        }
        Err(RunError::Failed(InconclusiveKind::Harness.because(format!(
            "`{name}` is not logged in: the login ends on {} page, at {}",
            raw_reading.kind(),
            raw_reading.url
        ))))
    }

    /// The signs to look for. A password field does not mark a login page if the source shows one too.
    fn signs(&self) -> Map<String, Value> {
        let mut signs = self.target.signs(self.harness);
        if self
            .output
            .raw_observations
            .first()
            .and_then(|source| source.page.as_ref())
            .is_some_and(|page| page.has("password"))
        {
            signs.remove("password");
        }
        signs
    }

    fn storage(&mut self) -> RunResult<Value> {
        self.connection
            .ask(json!({ "op": "storage" }))
            .inspect(|stored| self.harness.secrets.add_stored(stored))
    }

    fn close(&mut self) -> RunResult {
        let Some((name, evidence)) = self.trace.take().zip(self.evidence.clone()) else {
            // After a run that writes, wait for the context to close, so that no late request arrives after the reset.
            let may_linger = self.target.relation.is_none_or(|relation| relation.cost() != Cost::K1);
            let left = self.connection.ask(json!({ "op": "close", "mayLinger": may_linger }))?;
            self.harness.secrets.add_stored(&left);
            return Ok(());
        };
        self.storage()?;
        let raw = tempfile::tempdir_in(self.harness.browser.scratch(""))?;
        let (raw, clean) = (raw.path().join(&name), evidence.folder.join(name));
        self.connection.ask(json!({ "op": "close", "trace": raw }))?;
        trace::scrub(&raw, &clean, &self.harness.secrets)?;
        self.output.traces.push(clean);
        Ok(())
    }

    fn step(&mut self, action: &Action) -> RunResult {
        let (mut step, mut typed) = (substitute(&action.step, &self.values), String::new());
        if let (Step::Fill(entry) | Step::Select(entry), Some(filled)) =
            (&action.step, step.as_object_mut().and_then(|step| step.values_mut().next()))
        {
            if let Some(name) = &entry.env {
                filled["value"] = json!(self.harness.settings.variable(name));
            }
            filled["value"].as_str().unwrap_or_default().clone_into(&mut typed);
            if entry.env.is_some() || entry.is_password() {
                self.harness.secrets.add(&typed);
            }
        }
        if let Some((respelling, url)) = action.respelling.as_ref().zip(step["goto"].as_str()) {
            step = json!({ "goto": respelling.apply(url) });
        }
        let signs = action.may_be_refused.then(|| self.signs());
        let documents = self.connection.activity.documents;
        let reply = self
            .connection
            .ask(json!({ "op": "step", "step": step, "signs": signs, "sendsTwice": action.sends_twice }));
        let reply = reply.map_err(|error| match error {
            RunError::Failed(InconclusiveReason { kind, cause }) => {
                RunError::Failed(kind.because(action.failure(cause)))
            }
            fatal => fatal,
        })?;
        (self.is_refused, self.was_loaded) =
            (reply["refused"] == true, self.connection.activity.documents > documents);
        if reply["isPassword"] == true {
            self.harness.secrets.add(&typed);
        }
        if let (Step::Capture(capture), Some(text)) = (&action.step, reply["captured"].as_str()) {
            self.values.insert(capture.r#as.clone(), text.to_owned());
            self.captured.push(text.to_owned());
        }
        Ok(())
    }

    fn observe(&mut self, read_point: &ReadPoint) -> RunResult {
        let screenshot = self.evidence.as_ref().filter(|_| !read_point.skips_page);
        let screenshot = screenshot.map(|to| {
            to.folder.join(format!("{}-{}.png", to.prefix, self.output.raw_observations.len() + 1))
        });
        if screenshot.is_some() {
            self.storage()?;
        }
        let request = json!({
            "signs": self.signs(), "invalid": read_point.invalid.first(),
            "countsOnly": self.target.relation.is_some_and(|relation| relation.counts_only),
            "screenshot": screenshot, "secrets": screenshot.as_ref().map(|_| self.harness.secrets.all()),
        });
        let projection = &self.harness.suite.projections[self.target.projection].definition;
        let page = (!read_point.skips_page).then(|| self.read(projection, request)).transpose()?;
        self.is_refused = false;
        self.output.raw_observations.push(RawObservation {
            role: read_point.role,
            name: read_point.name.clone(),
            page,
            state: None,
            faults: std::mem::take(&mut self.connection.activity.faults),
            requests: std::mem::take(&mut self.connection.activity.requests),
            was_loaded: self.was_loaded,
            captured: self.captured.clone(),
            screenshot,
        });
        Ok(())
    }

    pub fn read(&mut self, projection: &Projection, mut request: Value) -> RunResult<RawReading> {
        request["op"] = json!("read");
        request["projection"] = json!(projection);
        request["maxPages"] = json!(projection.max_pages.map_or(self.harness.settings.max_pages, u32::from));
        Ok(serde_json::from_value(self.connection.ask(request)?).map_err(std::io::Error::from)?)
    }
}
