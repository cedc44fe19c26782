//! A worker that starts real processes, each under a supervisor that confines it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use falsum_core::ecosystem::Registry;
use falsum_core::runner::{SharedMemory, Worker};
use falsum_core::{Error, Result, excerpt};
use falsum_mutate::Site;
use falsum_sandbox::{Ending, Finished, Launch, Mirror, Role, Stop, Supervisor};

use super::RunContext;
use crate::state::{LONGEST_STEP, State};

const MOST_WARM_PROCESSES: usize = 8;

pub struct ProcessWorker {
    index: usize,
    registry: &'static Registry,
    builder: Supervisor,
    tester: Supervisor,
    state: Arc<State>,
    /// Whether its commands have a mutant in them.
    is_mutated: bool,
    /// Until it has run a mutant of this build. Its tests are then observed more closely.
    is_in_baseline: bool,
    memory: Arc<SharedMemory>,
    /// The least recently used comes first.
    warm: Vec<WarmProcess>,
    /// Variables that no command gets.
    hidden: Vec<String>,
    tentative: Option<Stop>,
    stop: Stop,
}

struct WarmProcess {
    key: String,
    supervisor: Supervisor,
    /// What it has loaded once.
    topics: HashSet<String>,
}

impl ProcessWorker {
    pub fn start(index: usize, run: &RunContext, stop: &Stop) -> Result<Box<dyn Worker>> {
        let (sandbox, names) =
            (&run.state.sandbox, std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
        Ok(Box::new(Self {
            index,
            registry: run.project.registry,
            builder: Supervisor::within(sandbox, stop.clone())?,
            tester: Supervisor::within(sandbox, stop.clone())?,
            state: Arc::clone(&run.state),
            is_mutated: false,
            is_in_baseline: true,
            memory: Arc::new(SharedMemory::create(sandbox.new_shared_file(), 0)?),
            warm: Vec::new(),
            hidden: names.filter(|name| run.settings.hides_git && name.starts_with("GIT_")).collect(),
            tentative: None,
            stop: stop.clone(),
        }))
    }

    fn execute(&mut self, mut launch: Launch) -> Result<Finished> {
        launch.sees_lookups = self.is_in_baseline && launch.role != Role::Build;
        let supervisor = if launch.role == Role::Test { &mut self.tester } else { &mut self.builder };
        run_checked(supervisor, &self.state, launch)
    }

    fn for_any_command(&self, mut launch: Launch) -> Launch {
        launch.env.extend(self.hidden.iter().map(|name| (name.clone(), None)));
        (launch.is_offline, launch.own_stop) = (self.tentative.is_some(), self.tentative.clone());
        Launch { is_mutated: self.is_mutated, ..launch.env("FALSUM_WORKER", (self.index + 1).to_string()) }
    }

    fn for_suite(&self, launch: Launch) -> Launch {
        let launch = self.for_any_command(launch).envs(self.registry.conventional(|own| own.test_env));
        let path = self.memory.path();
        Launch {
            shared_file: Some(path.to_owned()),
            ..launch.env(SharedMemory::VARIABLE, path.to_string_lossy())
        }
    }

    fn for_tests(&self, launch: Launch) -> Launch {
        self.for_suite(launch).envs(self.registry.conventional(|own| own.one_thread_env))
    }
}

impl Worker for ProcessWorker {
    fn index(&self) -> usize {
        self.index
    }

    fn memory(&self) -> &Arc<SharedMemory> {
        &self.memory
    }

    fn resize_memory(&mut self, last_site: Site) -> Result<()> {
        self.is_in_baseline = true;
        if self.memory.last_site() != last_site {
            self.stop_warm_processes();
            self.memory = Arc::new(SharedMemory::create(self.memory.path().to_owned(), last_site)?);
        }
        Ok(())
    }

    fn scratch(&self) -> &Path {
        self.builder.scratch()
    }

    fn spare_folder(&self) -> PathBuf {
        self.state.sandbox.cache_folder().join(self.scratch().file_name().unwrap_or_default())
    }

    fn set_mutated(&mut self, is_mutated: bool) -> bool {
        self.is_in_baseline &= !is_mutated;
        std::mem::replace(&mut self.is_mutated, is_mutated)
    }

    fn set_tentative(&mut self, until: Option<Stop>) {
        self.tentative = until;
    }

    fn build(&mut self, mut launch: Launch) -> Result<Finished> {
        launch.env.entry(SharedMemory::VARIABLE.to_owned()).or_insert(None);
        self.execute(Launch { role: Role::Build, ..self.for_any_command(launch) })
    }

    fn test(&mut self, launch: Launch) -> Result<Finished> {
        self.execute(self.for_tests(launch))
    }

    fn test_whole(&mut self, launch: Launch, unmutated: Role) -> Result<Finished> {
        let role = if self.is_mutated { Role::Test } else { unmutated };
        self.test(Launch { role, may_build: true, ..launch })
    }

    fn test_as_written(&mut self, launch: Launch) -> Result<Finished> {
        self.execute(self.for_suite(Launch { role: Role::Suite, ..launch }))
    }

    fn ask(&mut self, key: &str, topic: &str, launch: Launch) -> Result<Finished> {
        self.warm.retain(|process| process.key != key || process.supervisor.can_continue(&launch));
        let mut process = match self.warm.iter().position(|process| process.key == key) {
            Some(index) => self.warm.remove(index),
            None => {
                let supervisor = Supervisor::within(&self.state.sandbox, self.stop.clone())?;
                WarmProcess { key: key.to_owned(), supervisor, topics: HashSet::new() }
            }
        };
        let finished = run_checked(&mut process.supervisor, &self.state, self.for_tests(launch))?;
        if finished.ending == Ending::Answered {
            if !process.topics.contains(topic) {
                process.topics.insert(topic.to_owned());
            }
            self.warm.drain(..self.warm.len().saturating_sub(MOST_WARM_PROCESSES - 1));
            self.warm.push(process);
        }
        Ok(finished)
    }

    fn is_warm(&self, key: &str, topic: &str, launch: &Launch) -> bool {
        self.warm.iter().any(|process| {
            process.key == key && process.topics.contains(topic) && process.supervisor.can_continue(launch)
        })
    }

    fn stop_last_warm_process(&mut self) {
        self.warm.pop();
    }

    fn stop_warm_processes(&mut self) {
        self.warm.clear();
    }
}

/// A run counts only if it had the files and the servers that it would have had for the user.
fn run_checked(supervisor: &mut Supervisor, state: &State, mut launch: Launch) -> Result<Finished> {
    let (sandbox, has_limit) = (&state.sandbox, launch.limits.time.is_some());
    launch.limits.time.get_or_insert(state.longest_step);
    let finished = supervisor.run(&launch)?;
    state.store_inputs()?;
    if let Some(Finished { output, .. }) =
        finished.as_ref().filter(|done| !has_limit && done.ending == Ending::OutOfTime)
    {
        return Err(Error::CannotJudge(format!(
            "a build or a run of tests did not end within {} s, which {LONGEST_STEP} can raise. Its last output was:\n\n{}",
            state.longest_step.as_secs(),
            excerpt(output)
        )));
    }
    let is_in_view = launch.mirror.as_ref().is_some_and(Mirror::is_view);
    match (sandbox.edited_file(false), sandbox.reason_to_use_copies().filter(|_| is_in_view)) {
        (Some(path), _) => Err(Error::Edited(path)),
        (_, Some(cause)) => Err(Error::NeedsCopy(cause.to_owned())),
        _ => finished.ok_or(Error::Stopped),
    }
}
