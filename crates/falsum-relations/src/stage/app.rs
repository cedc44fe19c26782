//! One instance of the app under test: starting it, putting its state back, and moving its clock.

use std::collections::HashMap;
use std::net::TcpListener;
use std::time::{Duration, Instant};

use falsum_sandbox::{Keeper, Launch, Service};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use url::Url;

use super::{Mishap, Moment, Stage, tail};
use crate::hindrance::HindranceKind;
use crate::http::{self, Answer};
use crate::settings::PORT;
use crate::{Error, Result};

pub struct App {
    /// From 1.
    worker: usize,
    port: Option<u16>,
    pub url: String,
    condition: Mutex<Condition>,
    /// Each user's cookies and storage. They never reach the disk, and go with a reset.
    logins: Mutex<HashMap<String, Value>>,
}

#[derive(Default)]
struct Condition {
    server: Option<Service>,
    is_up: bool,
    wear: Wear,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Wear {
    #[default]
    Unknown,
    Fresh,
    Written,
}

impl App {
    pub fn new(stage: &Stage, worker: usize) -> Result<Self> {
        let free = || TcpListener::bind("127.0.0.1:0").and_then(|socket| socket.local_addr());
        let port = stage.settings.has_instances().then(free).transpose()?.map(|address| address.port());
        let url = stage.settings.url.replace(PORT, &port.unwrap_or_default().to_string());
        Ok(Self { worker, port, url, condition: Mutex::default(), logins: Mutex::default() })
    }

    fn condition(&self) -> MutexGuard<'_, Condition> {
        self.condition.lock()
    }

    pub fn logins(&self) -> MutexGuard<'_, HashMap<String, Value>> {
        self.logins.lock()
    }

    fn shell(&self, stage: &Stage, line: &str) -> Launch {
        let port = self.port.map(|port| port.to_string());
        let line = port.as_ref().map_or(line.to_owned(), |port| line.replace(PORT, port));
        let mut launch = Launch::new("sh", &stage.settings.root).args(["-c", &line]);
        launch
            .env
            .extend(stage.settings.variables.iter().map(|(name, value)| (name.clone(), Some(value.clone()))));
        launch.env.extend(port.map(|port| ("PORT".to_owned(), Some(port))));
        let launch = launch.env("FALSUM_URL", &self.url).env("FALSUM_WORKER", self.worker.to_string());
        stage.rig.iter().fold(launch, |launch, rig| rig.place(launch))
    }

    /// The status of the page that says whether the app is ready, or why there is none.
    fn probe(&self, stage: &Stage) -> Result<Answer<u16>> {
        let settings = stage.settings;
        // The sidecar keeps the rate limit, which this request counts against like those of the pages.
        if settings.production {
            match stage.browser.connect()?.ask(json!({ "op": "throttle" })) {
                Ok(_) => {}
                Err(Mishap::Failed(hindrance)) => return Ok(Err(hindrance.cause)),
                Err(Mishap::Fatal(error)) => return Err(error),
            }
        }
        let timeout = stage.haste().map_or(settings.timeout, |haste| haste.start.min(settings.timeout));
        match Url::parse(&self.url).and_then(|base| base.join(&settings.ready)) {
            Ok(url) => http::get_status(&url, timeout, stage.stop),
            Err(error) => Ok(Err(error.to_string())),
        }
    }

    fn await_ready(&self, stage: &Stage, condition: &mut Condition) -> Result<()> {
        let (began, settings) = (Instant::now(), stage.settings);
        let limit = stage.haste().map_or(settings.start_timeout, |haste| haste.start);
        loop {
            let answer = self.probe(stage)?;
            let last = match &answer {
                Ok(..404) => return Ok(()),
                Ok(status) => format!("status {status}"),
                Err(cause) => cause.clone(),
            };
            let place = format!("{} at {}", settings.ready, self.url).trim_start_matches(" at ").to_owned();
            let problem = match condition.server.as_mut().map(Service::ending) {
                Some(Some(ending)) => {
                    format!("the app {ending} before it was ready; `start` must stay in the foreground")
                }
                None if !condition.is_up => {
                    format!("{place} gives {last}; start the app, or set `start` and `ready` in [web]")
                }
                _ if answer == Ok(500) && stage.haste().is_some() => format!("{place} gives {last}"),
                _ if began.elapsed() > limit => {
                    format!("the app is not ready after {limit:?}: {place} gives {last}")
                }
                _ => {
                    std::thread::sleep(Duration::from_millis(50));
                    continue;
                }
            };
            let output = condition.server.take().map(|server| tail(&server.output())).unwrap_or_default();
            return Err(Error::CannotJudge(format!("{problem}\n{output}").trim_end().to_owned()));
        }
    }

    fn start(&self, stage: &Stage, condition: &mut Condition) -> Result<()> {
        (condition.server, condition.is_up) = (None, false);
        self.logins().clear();
        if let Some(line) = &stage.settings.start {
            if self.port.is_none() && self.probe(stage)?.is_ok() {
                let cause = format!(
                    "something answers at {} already; stop it, or remove `start` from [web] to test it",
                    self.url
                );
                return Err(Error::CannotJudge(cause));
            }
            stage.tell(Moment::Starting)?;
            condition.server = Some(Service::start(self.shell(stage, line), stage.stop)?);
        }
        self.await_ready(stage, condition)?;
        stage.tell(Moment::Started)?;
        // Without a reset command, a start is the reset.
        (condition.is_up, condition.wear) =
            (true, if stage.settings.reset.is_none() { Wear::Fresh } else { condition.wear });
        Ok(())
    }

    fn command(&self, stage: &Stage, key: &str, mut launch: Launch) -> std::result::Result<(), Mishap> {
        launch.limits.time = Some(stage.settings.start_timeout);
        let finished = Keeper::start_for(&launch, stage.stop.clone())?.run(&launch)?.ok_or(Error::Stopped)?;
        if finished.succeeded() {
            return Ok(());
        }
        Err(Mishap::Failed(HindranceKind::Harness.because(format!(
            "the `{key}` command {}: {}",
            finished.ending,
            tail(&finished.output)
        ))))
    }

    pub fn bring_up(&self, stage: &Stage) -> Result<()> {
        let mut condition = self.condition();
        if condition.is_up && condition.server.as_mut().and_then(Service::ending).is_none() {
            return Ok(());
        }
        self.start(stage, &mut condition)
    }

    /// Ends the app. Its next run starts it again, and from a reset.
    pub fn shut_down(&self) {
        *self.condition() = Condition { wear: Wear::Written, ..Condition::default() };
    }

    /// A run that was taken to read has written.
    pub fn note_write(&self) {
        self.condition().wear = Wear::Written;
    }

    /// Gets ready for a run. One that `writes` starts from a reset, and so does the run after it.
    pub fn prepare(&self, stage: &Stage, writes: bool) -> std::result::Result<(), Mishap> {
        self.bring_up(stage)?;
        let mut condition = self.condition();
        if condition.wear == Wear::Written || (writes && condition.wear == Wear::Unknown) {
            match &stage.settings.reset {
                Some(line) => {
                    self.logins().clear();
                    self.command(stage, "reset", self.shell(stage, line))?;
                    self.await_ready(stage, &mut condition)?;
                }
                None => self.start(stage, &mut condition)?,
            }
            condition.wear = Wear::Fresh;
        }
        if writes {
            condition.wear = Wear::Written;
        }
        Ok(())
    }

    /// Leaves no trace of the last run in a state that outlives Falsum.
    pub fn tidy(&self, stage: &Stage) -> std::result::Result<(), Mishap> {
        let is_written = self.condition().wear == Wear::Written;
        if is_written && stage.settings.reset.is_some() && self.port.is_none() {
            self.prepare(stage, false)
        } else {
            Ok(())
        }
    }

    /// Puts the server's clock this far ahead of the true time, if the settings say how.
    pub fn set_clock(&self, stage: &Stage, ahead: Duration) -> std::result::Result<(), Mishap> {
        let Some(line) = &stage.settings.clock else { return Ok(()) };
        self.command(stage, "clock", self.shell(stage, line).env("FALSUM_CLOCK", ahead.as_secs().to_string()))
    }

    /// How the app has ended, if Falsum started it and it has.
    pub fn crash(&self) -> Option<String> {
        let mut condition = self.condition();
        let server = condition.server.as_mut()?;
        Some(
            format!("the app {} in mid-run\n{}", server.ending()?, tail(&server.output()))
                .trim_end()
                .to_owned(),
        )
    }
}
