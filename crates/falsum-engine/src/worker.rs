//! Workers, each with a keeper of its own, and the sharing of jobs among them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use falsum_mutate::Site;
use falsum_sandbox::{Ending, Finished, Keeper, Launch, Mirror, Role, Sandbox, Stop};

use crate::page::{self, Page};
use crate::state::State;
use crate::{Error, Result, Settings};

/// A test that rewrites its snapshots passes whatever the code does.
const UPDATE_SWITCHES: &[&str] = &[
    "BLESS",
    "INSTA_FORCE_PASS",
    "INSTA_FORCE_UPDATE",
    "INSTA_FORCE_UPDATE_SNAPSHOTS",
    "EXPECTORATE",
    "GOLDIE_UPDATE",
    "K9_UPDATE_SNAPSHOTS",
    "MACROTEST",
    "REGENERATE_GOLDENFILES",
    "RUSTC_BLESS",
    "SNAPSHOTS",
    "TRYBUILD",
    "TRYCMD",
    "UPDATE_EXPECT",
    "UPDATE_GOLDEN",
    "UPDATE_GOLDENFILES",
    "UPDATE_SNAPSHOT",
    "UPDATE_SNAPSHOTS",
];

/// Backtraces and the shrinking of a failing case take long, and change no verdict.
const TEST_SETTINGS: &[(&str, &str)] = &[
    ("INSTA_UPDATE", "no"),
    ("PROPTEST_MAX_SHRINK_ITERS", "0"),
    ("RUST_BACKTRACE", "0"),
    ("RUST_TEST_THREADS", "1"),
];

const MOST_RESIDENTS: usize = 8;

pub struct Worker {
    /// From 0.
    pub index: usize,
    builder: Keeper,
    tester: Keeper,
    sandbox: Arc<Sandbox>,
    /// Whether its commands have a mutant in them.
    is_mutated: bool,
    pub page: Arc<Page>,
    /// The least recently used comes first.
    residents: Vec<Resident>,
    /// Variables that no command gets.
    hidden: Vec<String>,
    stop: Stop,
}

/// A warm process, under a keeper of its own.
struct Resident {
    key: String,
    keeper: Keeper,
    /// What it has loaded once.
    topics: HashSet<String>,
}

impl Worker {
    fn start(index: usize, hidden: Vec<String>, sandbox: &Arc<Sandbox>, stop: &Stop) -> Result<Self> {
        Ok(Self {
            index,
            builder: Keeper::within(sandbox, stop.clone())?,
            tester: Keeper::within(sandbox, stop.clone())?,
            sandbox: Arc::clone(sandbox),
            is_mutated: false,
            page: Arc::new(Page::create(sandbox.new_page(), 0)?),
            residents: Vec::new(),
            hidden,
            stop: stop.clone(),
        })
    }

    /// For the files that Falsum and this worker's builds give each other.
    pub fn scratch(&self) -> &Path {
        self.builder.scratch()
    }

    /// A folder that this worker's tests can write, and that nothing empties.
    pub fn spare_folder(&self) -> PathBuf {
        self.sandbox.cache_folder().join(self.scratch().file_name().unwrap_or_default())
    }

    /// All commands of `work` are held to what the unmutated code was seen to do, if it `is_mutated`.
    pub fn with_mutant<T>(&mut self, is_mutated: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_mutated, is_mutated);
        let result = work(self);
        self.is_mutated = before;
        result
    }

    fn execute(&mut self, launch: Launch) -> Result<Finished> {
        let keeper = if launch.role == Role::Test { &mut self.tester } else { &mut self.builder };
        run_checked(keeper, &self.sandbox, &Launch { is_mutated: self.is_mutated, ..launch })
    }

    /// Runs a tool of the build.
    pub fn run(&mut self, mut launch: Launch) -> Result<Finished> {
        launch.env.entry(page::VARIABLE.to_owned()).or_insert(None);
        launch.env.extend(self.hidden.iter().map(|name| (name.clone(), None)));
        self.execute(Launch {
            role: Role::Build,
            ..launch.env("FALSUM_WORKER", (self.index + 1).to_string())
        })
    }

    pub fn test(&mut self, launch: Launch) -> Result<Finished> {
        self.execute(self.for_tests(launch))
    }

    /// Runs a command that may build as well as test. It takes the `unmutated` role only if it has no mutant.
    pub fn test_whole(&mut self, launch: Launch, unmutated: Role) -> Result<Finished> {
        let role = if self.is_mutated { Role::Test } else { unmutated };
        self.test(Launch { role, may_build: true, ..launch })
    }

    /// Runs the project's own command, on as many threads as it likes.
    pub fn test_as_written(&mut self, launch: Launch) -> Result<Finished> {
        let mut launch = self.for_tests(Launch { role: Role::Suite, ..launch });
        launch.env.remove("RUST_TEST_THREADS");
        self.execute(launch)
    }

    /// Gives a command this worker's page, with snapshot updates off.
    fn for_tests(&self, mut launch: Launch) -> Launch {
        launch.env.extend(UPDATE_SWITCHES.iter().map(|name| ((*name).to_owned(), None)));
        launch.env.extend(self.hidden.iter().map(|name| (name.clone(), None)));
        launch = TEST_SETTINGS.iter().fold(launch, |launch, (name, value)| launch.env(name, *value));
        launch.shared_file = Some(self.page.path().to_owned());
        launch
            .env(page::VARIABLE, self.page.path().to_string_lossy())
            .env("FALSUM_WORKER", (self.index + 1).to_string())
    }

    pub fn is_warm(&self, key: &str, topic: &str, launch: &Launch) -> bool {
        self.residents.iter().any(|resident| {
            resident.key == key && resident.topics.contains(topic) && resident.keeper.can_continue(launch)
        })
    }

    /// Puts a question about `topic` to the warm process of this key.
    pub fn ask(&mut self, key: &str, topic: &str, launch: Launch) -> Result<Finished> {
        self.residents.retain(|resident| resident.key != key || resident.keeper.can_continue(&launch));
        let mut resident = match self.residents.iter().position(|resident| resident.key == key) {
            Some(index) => self.residents.remove(index),
            None => Resident {
                key: key.to_owned(),
                keeper: Keeper::within(&self.sandbox, self.stop.clone())?,
                topics: HashSet::new(),
            },
        };
        let launch = Launch { is_mutated: self.is_mutated, ..self.for_tests(launch) };
        let finished = run_checked(&mut resident.keeper, &self.sandbox, &launch)?;
        if finished.ending == Ending::Answered {
            if !resident.topics.contains(topic) {
                resident.topics.insert(topic.to_owned());
            }
            self.residents.drain(..self.residents.len().saturating_sub(MOST_RESIDENTS - 1));
            self.residents.push(resident);
        }
        Ok(finished)
    }

    /// Ends the warm process that was asked last.
    pub fn dismiss_last(&mut self) {
        self.residents.pop();
    }

    pub fn dismiss_all(&mut self) {
        self.residents.clear();
    }

    pub fn resize_page(&mut self, last_site: Site) -> Result<()> {
        if self.page.last_site() != last_site {
            self.dismiss_all();
            self.page = Arc::new(Page::create(self.page.path().to_owned(), last_site)?);
        }
        Ok(())
    }
}

/// A run counts only if it had the files and the servers that it would have had for the user.
fn run_checked(keeper: &mut Keeper, sandbox: &Sandbox, launch: &Launch) -> Result<Finished> {
    let finished = keeper.run(launch)?;
    let is_in_view = launch.mirror.as_ref().is_some_and(Mirror::is_view);
    match (sandbox.edited_file(false), sandbox.cause_against_view().filter(|_| is_in_view)) {
        (Some(path), _) => Err(Error::Edited(path)),
        (_, Some(cause)) => Err(Error::NeedsCopy(cause.to_owned())),
        _ => finished.ok_or(Error::Stopped),
    }
}

pub struct Pool {
    workers: Vec<Worker>,
    pub stop: Stop,
    /// Whether the first worker gets all jobs, since a second would take longer to start than they take.
    pub is_narrow: bool,
    /// If present, no test may run until it is set, and none at all if it is set to false.
    pub clearance: Option<Arc<OnceLock<bool>>>,
}

impl Pool {
    pub fn start(state: &State, settings: &Settings, stop: &Stop) -> Result<Self> {
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let hidden: Vec<String> =
            names.filter(|name| settings.hides_git && name.starts_with("GIT_")).collect();
        let start = |index| Worker::start(index, hidden.clone(), &state.sandbox, stop);
        let workers = (0..settings.workers()).map(start).collect::<Result<_>>()?;
        Ok(Self { workers, stop: stop.clone(), is_narrow: false, clearance: None })
    }

    pub fn await_clearance(&self) -> Result<()> {
        if self.clearance.as_ref().is_none_or(|is_clear| *is_clear.wait()) {
            Ok(())
        } else {
            Err(Error::Stopped)
        }
    }

    pub fn len(&self) -> usize {
        self.workers.len()
    }

    pub fn first(&mut self) -> &mut Worker {
        &mut self.workers[0]
    }

    pub fn resize_pages(&mut self, last_site: Site) -> Result<()> {
        self.workers.iter_mut().try_for_each(|worker| worker.resize_page(last_site))
    }

    /// Ends all warm processes, and forgets what they reached.
    pub fn clear(&mut self) -> Result<()> {
        self.is_narrow = false;
        for worker in &mut self.workers {
            worker.dismiss_all();
            worker.page.arm(page::SwitchOn::default(), None)?;
            worker.page.forget_reach()?;
        }
        Ok(())
    }

    /// Does every job on whichever worker is free, and gives the results in the jobs' order.
    pub fn map<J: Sync, R: Send>(
        &mut self,
        jobs: &[J],
        work: impl Fn(&mut Worker, &J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_with(&mut vec![(); if self.is_narrow { 1 } else { self.len() }], jobs, |worker, (), job| {
            work(worker, job)
        })
    }

    /// As [`Pool::map`], on as many workers as there are `states`, each with one to itself.
    pub fn map_with<S: Send, J: Sync, R: Send>(
        &mut self,
        states: &mut [S],
        jobs: &[J],
        work: impl Fn(&mut Worker, &mut S, &J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (next, stop) = (AtomicUsize::new(0), &self.stop);
        let take_jobs = |worker: &mut Worker, state: &mut S| -> Result<Vec<(usize, R)>> {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|number| *number < jobs.len());
            let done: Result<Vec<_>> =
                numbers.map(|number| Ok((number, work(worker, state, &jobs[number])?))).collect();
            done.inspect_err(|error| {
                if !matches!(error, Error::Stopped | Error::NeedsCopy(_)) {
                    stop.abandon();
                }
            })
        };
        let mut shares: Vec<_> = std::thread::scope(|threads| {
            let pairs = self.workers.iter_mut().zip(states);
            let started: Vec<_> =
                pairs.map(|(worker, state)| threads.spawn(|| take_jobs(worker, state))).collect();
            started
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        // The failure that stopped the others is the one to report.
        shares.sort_by_key(|share| matches!(share, Err(Error::Stopped)));
        let mut results: Vec<_> =
            shares.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        results.sort_by_key(|(number, _)| *number);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
