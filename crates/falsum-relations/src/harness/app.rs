//! Controls one instance of the app under test: starts it, waits until it is ready, resets its data and moves its
//! clock.

use std::collections::HashMap;
use std::net::TcpListener;
use std::time::{Duration, Instant};

use falsum_sandbox::{Launch, Service, Supervisor};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use url::Url;

use super::{AppEvent, Harness, RunError, tail};
use crate::http::{self, Answer};
use crate::inconclusive::InconclusiveKind;
use crate::settings::PORT;
use crate::{Error, Result};

pub struct App {
    /// The number of the worker that uses this instance, from 1.
    worker: usize,
    port: Option<u16>,
    pub url: String,
    state: Mutex<AppState>,
    /// Each user's cookies and storage. They are never written to disk, and a reset clears them.
    logins: Mutex<HashMap<String, Value>>,
}

#[derive(Default)]
struct AppState {
    server: Option<Service>,
    is_up: bool,
    data: DataState,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum DataState {
    #[default]
    Unknown,
    Clean,
    Dirty,
}

impl App {
    pub fn new(harness: &Harness, worker: usize) -> Result<Self> {
        let free = || TcpListener::bind("127.0.0.1:0").and_then(|socket| socket.local_addr());
        let port = harness.settings.has_instances().then(free).transpose()?.map(|address| address.port());
        let url = harness.settings.url.replace(PORT, &port.unwrap_or_default().to_string());
        Ok(Self { worker, port, url, state: Mutex::default(), logins: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, AppState> {
        self.state.lock()
    }

    pub fn logins(&self) -> MutexGuard<'_, HashMap<String, Value>> {
        self.logins.lock()
    }

    fn shell(&self, harness: &Harness, line: &str) -> Launch {
        let port = self.port.map(|port| port.to_string());
        let line = port.as_ref().map_or(line.to_owned(), |port| line.replace(PORT, port));
        let mut launch = Launch::new("sh", &harness.settings.root).args(["-c", &line]);
        launch.env.extend(
            harness.settings.variables.iter().map(|(name, value)| (name.clone(), Some(value.clone()))),
        );
        launch.env.extend(port.map(|port| ("PORT".to_owned(), Some(port))));
        let launch = launch.env("FALSUM_URL", &self.url).env("FALSUM_WORKER", self.worker.to_string());
        harness.hooks.iter().fold(launch, |launch, hooks| hooks.wrap_launch(launch))
    }

    /// Requests the `ready` page, and returns its status.
    fn probe(&self, harness: &Harness) -> Result<Answer<u16>> {
        let settings = harness.settings;
        // The sidecar keeps the rate limit, which this request counts against like those of the pages.
        if settings.production {
            match harness.browser.connect()?.ask(json!({ "op": "throttle" })) {
                Ok(_) => {}
                Err(RunError::Failed(reason)) => return Ok(Err(reason.cause)),
                Err(RunError::Fatal(error)) => return Err(error),
            }
        }
        let timeout = harness
            .short_timeouts()
            .map_or(settings.timeout, |short_timeouts| short_timeouts.start.min(settings.timeout));
        match Url::parse(&self.url).and_then(|base| base.join(&settings.ready)) {
            Ok(url) => http::get_status(&url, timeout, harness.stop),
            Err(error) => Ok(Err(error.to_string())),
        }
    }

    fn await_ready(&self, harness: &Harness, state: &mut AppState) -> Result<()> {
        let (began, settings) = (Instant::now(), harness.settings);
        let limit =
            harness.short_timeouts().map_or(settings.start_timeout, |short_timeouts| short_timeouts.start);
        loop {
            let answer = self.probe(harness)?;
            let last = match &answer {
                Ok(..404) => return Ok(()),
                Ok(status) => format!("status {status}"),
                Err(cause) => cause.clone(),
            };
            let place = format!("{} at {}", settings.ready, self.url).trim_start_matches(" at ").to_owned();
            let problem = match state.server.as_mut().map(Service::ending) {
                Some(Some(ending)) => {
                    format!("the app {ending} before it was ready; `start` must stay in the foreground")
                }
                None if !state.is_up => {
                    format!("{place} gives {last}; start the app, or set `start` and `ready` in [web]")
                }
                _ if answer == Ok(500) && harness.short_timeouts().is_some() => {
                    format!("{place} gives {last}")
                }
                _ if began.elapsed() > limit => {
                    format!("the app is not ready after {limit:?}: {place} gives {last}")
                }
                _ => {
                    std::thread::sleep(Duration::from_millis(50));
                    continue;
                }
            };
            let output = state.server.take().map(|server| tail(&server.output())).unwrap_or_default();
            return Err(Error::CannotJudge(format!("{problem}\n{output}").trim_end().to_owned()));
        }
    }

    fn start(&self, harness: &Harness, state: &mut AppState) -> Result<()> {
        (state.server, state.is_up) = (None, false);
        self.logins().clear();
        if let Some(line) = &harness.settings.start {
            if self.port.is_none() && self.probe(harness)?.is_ok() {
                let cause = format!(
                    "something answers at {} already; stop it, or remove `start` from [web] to test it",
                    self.url
                );
                return Err(Error::CannotJudge(cause));
            }
            harness.notify(AppEvent::Starting)?;
            state.server = Some(Service::start(self.shell(harness, line), harness.stop)?);
        }
        self.await_ready(harness, state)?;
        harness.notify(AppEvent::Started)?;
        // Without a `reset` command, starting the app is what resets it.
        (state.is_up, state.data) =
            (true, if harness.settings.reset.is_none() { DataState::Clean } else { state.data });
        Ok(())
    }

    fn command(&self, harness: &Harness, key: &str, mut launch: Launch) -> std::result::Result<(), RunError> {
        launch.limits.time = Some(harness.settings.start_timeout);
        let finished =
            Supervisor::start_for(&launch, harness.stop.clone())?.run(&launch)?.ok_or(Error::Stopped)?;
        if finished.succeeded() {
            return Ok(());
        }
        Err(RunError::Failed(InconclusiveKind::Harness.because(format!(
            "the `{key}` command {}: {}",
            finished.ending,
            tail(&finished.output)
        ))))
    }

    pub fn ensure_started(&self, harness: &Harness) -> Result<()> {
        let mut state = self.state();
        if state.is_up && state.server.as_mut().and_then(Service::ending).is_none() {
            return Ok(());
        }
        self.start(harness, &mut state)
    }

    /// Stops the app. The next run starts it again and resets it.
    pub fn shut_down(&self) {
        *self.state() = AppState { data: DataState::Dirty, ..AppState::default() };
    }

    /// Records that a run has written, although it was expected only to read.
    pub fn mark_dirty(&self) {
        self.state().data = DataState::Dirty;
    }

    /// Makes the app ready for a run. The app is reset before a run that `writes`, and before the run after that.
    pub fn prepare(&self, harness: &Harness, writes: bool) -> std::result::Result<(), RunError> {
        self.ensure_started(harness)?;
        let mut state = self.state();
        if state.data == DataState::Dirty || (writes && state.data == DataState::Unknown) {
            match &harness.settings.reset {
                Some(line) => {
                    self.logins().clear();
                    self.command(harness, "reset", self.shell(harness, line))?;
                    self.await_ready(harness, &mut state)?;
                }
                None => self.start(harness, &mut state)?,
            }
            state.data = DataState::Clean;
        }
        if writes {
            state.data = DataState::Dirty;
        }
        Ok(())
    }

    /// Resets the app after the last run, if its data outlives Falsum.
    pub fn reset_if_dirty(&self, harness: &Harness) -> std::result::Result<(), RunError> {
        let is_dirty = self.state().data == DataState::Dirty;
        if is_dirty && harness.settings.reset.is_some() && self.port.is_none() {
            self.prepare(harness, false)
        } else {
            Ok(())
        }
    }

    /// Puts the server's clock this far ahead of the true time, if the settings say how.
    pub fn set_clock(&self, harness: &Harness, ahead: Duration) -> std::result::Result<(), RunError> {
        let Some(line) = &harness.settings.clock else { return Ok(()) };
        self.command(
            harness,
            "clock",
            self.shell(harness, line).env("FALSUM_CLOCK", ahead.as_secs().to_string()),
        )
    }

    /// Says how the app has ended, if Falsum started it and it is no longer running.
    pub fn crash(&self) -> Option<String> {
        let mut state = self.state();
        let server = state.server.as_mut()?;
        Some(
            format!("the app {} in mid-run\n{}", server.ending()?, tail(&server.output()))
                .trim_end()
                .to_owned(),
        )
    }
}
