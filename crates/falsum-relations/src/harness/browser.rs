//! Starts the sidecar, a Node process that keeps one browser open, and connects workers to it.
//!
//! A worker is greeted with an empty line. It then sends one line of JSON for each request, and gets one line back.
//! `runtime/main.cjs` is the other end.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use falsum_sandbox::{Launch, Service, Stop};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{RunError, install, tail};
use crate::compare::{AppRequest, Fault};
use crate::inconclusive::{InconclusiveKind, InconclusiveReason};
use crate::{Error, Result, Settings};

macro_rules! embedded {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../runtime/", $name)))),*] };
}
const RUNTIME: &[(&str, &str)] = embedded!(
    "main.cjs",
    "contexts.cjs",
    "network-policy.cjs",
    "find-controls.cjs",
    "find-list.cjs",
    "in-page.cjs",
    "locate.cjs",
    "read.cjs",
    "steps.cjs",
    "inspect.cjs",
    "tab.cjs"
);

pub struct Browser {
    launch: Launch,
    sidecar: Mutex<Service>,
    stop: Stop,
    /// Holds the sidecar's code, its socket, and traces that still have secrets in them.
    scratch: falsum_sandbox::Supervisor,
}

/// Each connection has its own browser context, which closes with it.
pub struct Connection<'a> {
    replies: BufReader<UnixStream>,
    stop: &'a Stop,
    /// What the pages have done since the caller last took these fields.
    pub activity: PageActivity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PageActivity {
    pub faults: Vec<Fault>,
    pub requests: BTreeSet<AppRequest>,
    /// Counts each navigation, and each further page of a list.
    pub loads: u32,
    /// How many of those loaded a whole document.
    pub documents: u32,
    /// The probes that have run in the page, as reported by [`super::AppHooks::page_script`].
    pub hits: Vec<u32>,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    value: Value,
    error: Option<String>,
    #[serde(default)]
    kind: InconclusiveKind,
    #[serde(default)]
    activity: PageActivity,
}

impl Browser {
    /// Does not wait for Chromium, so that the app can start meanwhile.
    pub fn start(settings: &Settings, stop: &Stop, announce: &dyn Fn(String)) -> Result<Self> {
        let has_screen = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
        if settings.headed && cfg!(target_os = "linux") && !has_screen {
            return Err(Error::CannotJudge("--headed needs a display, and DISPLAY is not set".to_owned()));
        }
        let (chromium, node) = (install::chromium(settings)?, install::node()?);
        let (packages, scratch) =
            (install::playwright(stop, announce)?, falsum_sandbox::Supervisor::start(stop.clone())?);
        RUNTIME.iter().try_for_each(|(name, text)| fs::write(scratch.scratch().join(name), text))?;
        let options = json!({
            "chromium": chromium, "headed": settings.headed, "origins": settings.origins,
            "thirdParty": settings.third_party, "har": settings.har.as_ref().map(|har| settings.root.join(har)),
            "interval": if settings.production { 1000.0 / settings.rate } else { 0.0 },
            "timeout": settings.timeout.as_millis(), "debounce": settings.debounce.as_millis(), "background": settings.background,
        });
        let launch = Launch::new(node, scratch.scratch()).args(["main.cjs".to_owned(), options.to_string()]);
        let mut launch = launch.env("NODE_PATH", packages.to_string_lossy());
        // These variables would make Playwright log what is typed, or wait for a person.
        launch.env.extend(["DEBUG", "PWDEBUG", "NODE_OPTIONS"].map(|name| (name.to_owned(), None)));
        Ok(Self {
            sidecar: Mutex::new(Service::start(launch.clone(), stop)?),
            launch,
            stop: stop.clone(),
            scratch,
        })
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.scratch().join(name)
    }

    /// Starts the sidecar again if it has crashed.
    pub fn connect(&self) -> Result<Connection<'_>> {
        let mut sidecar = self.sidecar.lock();
        let mut may_restart = true;
        loop {
            // The socket of a sidecar that is being killed still takes connections, so only its greeting counts.
            if let Ok(mut replies) = UnixStream::connect(self.scratch("socket")).map(BufReader::new)
                && replies.skip_until(b'\n').is_ok_and(|length| length > 0)
            {
                return Ok(Connection { replies, stop: &self.stop, activity: PageActivity::default() });
            } else if self.stop.reason().is_some() {
                return Err(Error::Stopped);
            } else if sidecar.ending().is_some() && std::mem::take(&mut may_restart) {
                *sidecar = Service::start(self.launch.clone(), &self.stop)?;
            } else if sidecar.ending().is_some() {
                return Err(Error::CannotJudge(format!(
                    "the browser's driver does not start:\n{}",
                    tail(&sidecar.output())
                )));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn await_launch(&self) -> Result<()> {
        match self.connect()?.ask(json!({ "op": "launch" })) {
            Ok(_) => Ok(()),
            Err(RunError::Failed(InconclusiveReason { cause, .. })) => {
                Err(Error::CannotJudge(format!("the browser does not start: {cause}")))
            }
            Err(RunError::Fatal(error)) => Err(error),
        }
    }
}

impl Connection<'_> {
    pub fn ask(&mut self, request: Value) -> std::result::Result<Value, RunError> {
        let mut text = String::new();
        let sent = self.replies.get_mut().write_all(format!("{request}\n").as_bytes());
        let reply = sent
            .and_then(|()| self.replies.read_line(&mut text))
            .ok()
            .and_then(|_| serde_json::from_str(&text).ok());
        if self.stop.reason().is_some() {
            return Err(Error::Stopped.into());
        }
        let Reply { value, error, kind, activity } = reply.ok_or_else(|| {
            RunError::Failed(InconclusiveKind::Harness.because("the browser's driver has crashed"))
        })?;
        self.activity.faults.extend(activity.faults);
        self.activity.requests.extend(activity.requests);
        self.activity.hits.extend(activity.hits);
        self.activity.loads += activity.loads;
        self.activity.documents += activity.documents;
        error.map_or(Ok(value), |cause| Err(RunError::Failed(kind.because(cause))))
    }
}
