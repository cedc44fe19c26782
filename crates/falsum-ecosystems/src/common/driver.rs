//! Tests that run under a driver: a program of Falsum's inside the test runner, which answers questions in JSON.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use falsum_core::runner::{Conditions, Isolation, Outcome, Run, Switches, TestGroup, Worker};
use falsum_core::{Error, Result, excerpt};
use falsum_mutate::Site;
use falsum_sandbox::{Ending, Launch, Limits, Question, seal_filters};
use parking_lot::Mutex;
use serde::Deserialize;

use super::checkpoint::Checkpoints;
use super::protocol::{Answer, Request, asking, read};
use super::records::{self, Records};

/// What a driver loads and lists as one: a test file, or a whole session.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DriverFile {
    pub file: String,
    pub project: String,
    /// Files with the same environment can share a process.
    pub environment: String,
    #[serde(rename = "takesTrials")]
    takes_trials: bool,
    #[serde(rename = "isIsolated")]
    is_isolated: bool,
    #[serde(skip)]
    listing: OnceLock<Listing>,
    /// The longest that a process took to start and load it, in milliseconds.
    #[serde(skip)]
    startup: AtomicU64,
    /// What a warm process takes for a run of no test.
    #[serde(skip)]
    empty_run: OnceLock<Duration>,
    /// Some test was seen to pass only when its runner calls it.
    #[serde(skip)]
    needs_runner: AtomicBool,
    /// Loading it makes a connection, and so may set up something that forks share.
    #[serde(skip)]
    loads_with_network: AtomicBool,
    #[serde(skip)]
    checkpoints: Checkpoints,
    /// For the tests that have failed with the clock put forward, whether they pass that way with no mutant.
    #[serde(skip)]
    bears_skipped_time: Mutex<HashMap<Vec<String>, bool>>,
}

/// How a driver starts each run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartMode {
    NewProcess,
    Forked,
    Reused,
}

impl StartMode {
    /// `isolate` asks for a process for each test.
    pub fn isolation(self, isolate: bool) -> Isolation {
        match self {
            _ if isolate => Isolation::ProcessPerTest,
            Self::NewProcess => Isolation::SharedProcess,
            Self::Forked => Isolation::Forked,
            Self::Reused => Isolation::Reused { on_plain_path: false },
        }
    }
}

struct Listing {
    names: Vec<String>,
    files: HashMap<String, String>,
}

pub struct DrivenTests {
    pub driver_file: Arc<DriverFile>,
    pub key: String,
    /// What comes before the driver's file names, to make them relative to the unit.
    pub folder: String,
    /// Names the warm process.
    pub process: String,
    pub launch: Launch,
    pub start_mode: StartMode,
}

/// Asks a driver for its test files. `process` names the process, if it is to stay.
pub fn discover(worker: &mut dyn Worker, process: Option<&str>, launch: &Launch) -> Result<(Run, Answer)> {
    let question = Question { may_start: true, stay: process.is_some(), loads: true, ..Question::default() };
    let launch =
        asking(launch, &Request { discover: true, ..Request::default() }, Limits::default(), question);
    read(Run::of(match process {
        Some(key) => worker.ask(&format!("{key} false"), "", launch.env("FALSUM_WARM", "1"))?,
        None => worker.test(launch)?,
    }))
}

impl DrivenTests {
    fn request(&self, fresh: bool) -> Request<'_> {
        Request {
            file: &self.driver_file.file,
            project: &self.driver_file.project,
            fresh: fresh || self.start_mode == StartMode::NewProcess,
            direct: self.start_mode == StartMode::Forked && !self.driver_file.needs_runner.load(Relaxed),
            ..Request::default()
        }
    }

    /// A server that forks before the project is loaded is a process of its own, and so is one that has advanced.
    fn process_for(&self, request: &Request) -> String {
        format!("{} {}{}", self.process, request.fresh, if request.resumes { " advanced" } else { "" })
    }

    fn exchange(
        &self,
        worker: &mut dyn Worker,
        request: &Request,
        mut limits: Limits,
    ) -> Result<(Run, Answer)> {
        let is_listing = request.only.is_none() && request.except.is_none();
        let startup = Duration::from_millis(self.driver_file.startup.load(Relaxed));
        if request.fresh || is_listing {
            limits.time = limits.time.map(|time| time + 3 * startup);
        }
        if let Some(path) = request.records {
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, ""))?;
        }
        let once = Question { may_start: true, ..Question::default() };
        if request.fresh && self.start_mode != StartMode::Forked {
            return read(Run::of(worker.test(asking(&self.launch, request, limits, once))?));
        }
        let process = self.process_for(request);
        if !is_listing && !worker.is_warm(&process, &self.key, &self.launch) {
            let loading = Limits { time: Some(Duration::from_secs(60) + 10 * startup), ..Limits::default() };
            let listing = Request { resumes: request.resumes, ..self.request(request.fresh) };
            let load = |worker: &mut dyn Worker| {
                Arc::clone(worker.memory()).without_mutant(|| self.exchange(worker, &listing, loading))?
            };
            let (mut run, _) = load(worker)?;
            // What other files have left in the process may have ended it.
            if run.finished.ending != Ending::Answered && self.start_mode == StartMode::Reused {
                (run, _) = load(worker)?;
            }
            if run.outcome != Outcome::Passed {
                worker.stop_warm_processes();
                let outcome = Outcome::Broken("the tests do not load".to_owned());
                return Ok((Run { outcome, ..run }, Answer::default()));
            }
        }
        let loads = (is_listing && !request.fresh) || request.advance;
        let question = Question {
            may_start: is_listing,
            stay: true,
            sweep: !request.contained && !request.advance,
            loads,
            ..Question::default()
        };
        let launch = asking(&self.launch, request, limits, question).env("FALSUM_WARM", "1");
        let (run, answer) = read(Run::of(worker.ask(&process, &self.key, launch)?))?;
        if answer.must_exit {
            worker.stop_last_warm_process();
        }
        Ok((run, answer))
    }

    /// Whether tests that have `failed` pass with no mutant when every wait is cut short. They may read another clock.
    fn bears_skipped_time(
        &self,
        worker: &mut dyn Worker,
        request: &Request,
        failed: &Run,
        limits: Limits,
    ) -> Result<bool> {
        let known = &self.driver_file.bears_skipped_time;
        if let Some(bears) = known.lock().get(&failed.failed_tests) {
            return Ok(*bears);
        }
        let hasty = Request { longest_wait: Some(0.0), repeat: false, ..request.clone() };
        let (control, _) =
            Arc::clone(worker.memory()).without_mutant(|| self.exchange(worker, &hasty, limits))??;
        known.lock().insert(failed.failed_tests.clone(), control.passed());
        Ok(control.passed())
    }

    /// Adds to each test's time the start of a run. That of a whole session may load far more than one test needs.
    fn add_records(
        &self,
        worker: &mut dyn Worker,
        run: &mut Run,
        Records { mut tests, time }: Records,
        fresh: bool,
    ) -> Result<()> {
        let (mut start, empty_run) = (run.finished.elapsed.saturating_sub(time), &self.driver_file.empty_run);
        if self.driver_file.file.is_empty() && !self.request(fresh).fresh {
            let file = tests.keys().min().and_then(|test| self.file_of(test).strip_prefix(&self.folder));
            if empty_run.get().is_none() && file.is_some() && run.passed() {
                let empty = Request { only: Some(&[]), files: Vec::from_iter(file), ..self.request(false) };
                let limits =
                    Limits { time: Some(Duration::from_secs(5) + run.finished.elapsed), ..Limits::default() };
                let (ran, _) = Arc::clone(worker.memory())
                    .without_mutant(|| self.exchange(worker, &empty, limits))??;
                empty_run.get_or_init(|| ran.finished.elapsed);
            }
            start = empty_run.get().map_or(start, |empty| start.min(*empty));
        }
        tests.values_mut().for_each(|test| test.time += start);
        run.records = tests;
        Ok(())
    }
}

impl TestGroup for DrivenTests {
    fn key(&self) -> &str {
        &self.key
    }

    fn file(&self) -> &str {
        &self.key
    }

    fn file_of(&self, test: &str) -> &str {
        self.driver_file
            .listing
            .get()
            .and_then(|listing| listing.files.get(test))
            .map_or(&self.key, String::as_str)
    }

    fn takes_trials(&self) -> bool {
        self.driver_file.takes_trials
    }

    fn is_isolated(&self) -> bool {
        self.driver_file.is_isolated
    }

    fn list(&self, worker: &mut dyn Worker) -> Result<Vec<String>> {
        let (mut run, mut answer) = self.exchange(worker, &self.request(false), Limits::default())?;
        if run.outcome != Outcome::Passed && self.start_mode == StartMode::Reused {
            worker.stop_warm_processes();
            (run, answer) = self.exchange(worker, &self.request(true), Limits::default())?;
        }
        self.driver_file.loads_with_network.fetch_or(run.finished.used_network, Relaxed);
        self.driver_file.startup.fetch_max(run.finished.elapsed.as_millis() as u64 + 1000, Relaxed);
        if let Outcome::Broken(cause) = &run.outcome {
            return Err(Error::CannotJudge(
                format!("{cause}\n\n{}", excerpt(&run.finished.output)).trim_end().to_owned(),
            ));
        }
        // A file can fail as it loads, so one with no test to run counts as a test itself.
        if answer.tests.is_empty() && (!self.driver_file.file.is_empty() || run.outcome != Outcome::Passed) {
            answer.tests.push((self.key.clone(), self.driver_file.file.clone()));
        }
        let names = answer.tests.iter().map(|(name, _)| name.clone()).collect();
        let files =
            answer.tests.into_iter().map(|(name, file)| (name, format!("{}{file}", self.folder))).collect();
        Ok(self.driver_file.listing.get_or_init(|| Listing { names, files }).names.clone())
    }

    fn advance(
        &self,
        worker: &mut dyn Worker,
        tests: &[&str],
        avoided: Option<Site>,
        limit: Duration,
    ) -> Result<usize> {
        if self.start_mode != StartMode::Forked {
            return Ok(0);
        }
        let request = Request { advance: true, resumes: true, ..self.request(false) };
        let is_warm = worker.is_warm(&self.process_for(&request), &self.key, &self.launch);
        let limits = Limits { time: Some(limit), ..Limits::default() };
        self.driver_file.checkpoints.advance(worker, is_warm, tests, avoided, |worker, next| {
            let (run, _) = self.exchange(worker, &Request { only: Some(next), ..request }, limits)?;
            Ok(run)
        })
    }

    fn run(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        let listed = self.driver_file.listing.get().map_or(&[][..], |listing| &listing.names);
        let others = || {
            let chosen: HashSet<&str> = tests.iter().copied().collect();
            listed.iter().map(String::as_str).filter(|name| !chosen.contains(name)).collect()
        };
        let path = conditions.records.then(|| worker.spare_folder().join("records"));
        let mut request = Request {
            records: path.as_deref(),
            trials: conditions.trials.iter().map(|(test, on)| (*test, on.site, on.number)).collect(),
            stop: conditions.stop_at_failure,
            seal: conditions.sealed.then(seal_filters),
            repeat: conditions.repeat,
            contained: conditions.contained,
            step_limits: tests.iter().copied().zip(conditions.step_limits.iter().copied()).collect(),
            ends_session: !(conditions.contained
                || conditions.sealed
                || self.driver_file.loads_with_network.load(Relaxed)),
            resumes: conditions.resumes,
            longest_wait: conditions.longest_wait.map(|time| time.as_secs_f64()),
            ..self.request(conditions.fresh)
        };
        if 2 * tests.len() > listed.len() {
            request.except = Some(others());
        } else {
            request.only = Some(tests);
        }
        // In suite order every file is loaded before the first test runs.
        let is_in_order = tests.iter().eq(listed.iter().take(tests.len()));
        let can_import = self.start_mode == StartMode::Forked && conditions.fresh;
        if request.only.is_some() && (can_import || !is_in_order) {
            let file_of = |test: &str| self.file_of(test).strip_prefix(&self.folder);
            request.files = tests.iter().filter_map(|test| file_of(test)).collect();
            request.files.dedup();
            request.imported =
                listed.iter().filter(|_| is_in_order).filter_map(|test| file_of(test)).collect();
            request.imported.dedup();
            request.imported.retain(|file| !request.files.contains(file));
        }
        let (mut run, mut answer) = self.exchange(worker, &request, conditions.limits)?;
        if answer.missing && run.outcome == Outcome::Passed {
            request = Request {
                only: None,
                except: Some(others()),
                files: Vec::new(),
                imported: Vec::new(),
                ..request
            };
            (run, answer) = self.exchange(worker, &request, conditions.limits)?;
        }
        if answer.has_skipped_time
            && !run.passed()
            && !self.bears_skipped_time(worker, &request, &run, conditions.limits)?
        {
            request.longest_wait = None;
            (run, answer) = self.exchange(worker, &request, conditions.limits)?;
        }
        if answer.direct && run.outcome == Outcome::Failed && conditions.switches != Switches::On {
            let second = self.exchange(worker, &Request { direct: false, ..request }, conditions.limits)?;
            let has_passed = second.0.outcome == Outcome::Passed;
            self.driver_file.needs_runner.fetch_or(has_passed, Relaxed);
            // The test may also be flaky. The baseline finds that out only if the failure is reported.
            let is_baseline = conditions.switches == Switches::AllOff && !conditions.stop_at_failure;
            if !(has_passed && is_baseline) {
                (run, answer) = second;
            }
        }
        // A file that does not load fails its first test.
        for failed in run.failed_tests.iter_mut().filter(|failed| !tests.contains(&failed.as_str())) {
            let prefix = format!("{failed}::");
            tests.iter().find(|test| test.starts_with(&prefix)).inspect(|test| *failed = (**test).to_owned());
        }
        if answer.outward && conditions.sealed {
            run.outcome = Outcome::BrokeSeal;
        }
        // The tests may use a connection that was made as they loaded.
        run.finished.used_network |= self.driver_file.loads_with_network.load(Relaxed);
        if let Some(path) = &path {
            self.add_records(
                worker,
                &mut run,
                records::read(&std::fs::read_to_string(path).unwrap_or_default()),
                conditions.fresh,
            )?;
        }
        Ok(run)
    }
}
