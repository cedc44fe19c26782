//! Implements the hooks that turn a mutant on for the length of a run, and that record which code each step reaches.

use std::io;
use std::time::{Duration, Instant};

use falsum_core::ecosystem::Registry;
use falsum_core::runner::{SharedMemory, SwitchOn};
use falsum_mutate::Site;
use falsum_relations::{AppEvent, AppHooks, Role, ShortTimeouts};
use falsum_sandbox::Launch;
use parking_lot::{Mutex, MutexGuard};

use crate::packages::app_tools;

pub struct MutantSwitch {
    registry: &'static Registry,
    memory: SharedMemory,
    /// The mirror and the variables of the app's commands.
    app_launch: Launch,
    state: Mutex<(SwitchSettings, AttemptLog)>,
}

/// How the next attempt is to run.
#[derive(Clone, Copy, Default)]
pub struct SwitchSettings {
    /// The mutant to turn on, and the site whose coverage shows that it has run.
    pub on: Option<(SwitchOn, Site)>,
    pub from_start: bool,
    pub step_limit: Option<u64>,
    pub short_timeouts: Option<ShortTimeouts>,
    pub records_coverage: bool,
}

/// What has happened since the switch was last configured.
#[derive(Default)]
pub struct AttemptLog {
    pub at_start: Vec<Site>,
    pub steps: Vec<StepCoverage>,
    /// Whether the mutant has run while the app started. `mutant_ran` says whether it has run at all.
    pub mutant_ran_at_start: bool,
    pub mutant_ran: bool,
    pub hung: bool,
    /// The count that `step_limit` applies to, for the busiest run.
    pub work: u64,
    pub slowest_step: Duration,
    pub start_time: Duration,
    /// The run under way.
    run: Option<usize>,
    since: Option<Instant>,
}

pub struct StepCoverage {
    pub run: usize,
    /// The role of the reading that this step leads to.
    pub role: Option<Role>,
    pub sites: Vec<Site>,
}

impl MutantSwitch {
    pub fn new(registry: &'static Registry, memory: SharedMemory, app_launch: Launch) -> Self {
        Self { registry, memory, app_launch, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, (SwitchSettings, AttemptLog)> {
        self.state.lock()
    }

    /// Sets up the next attempt, and returns the log of the previous one.
    pub fn configure(&self, settings: SwitchSettings) -> AttemptLog {
        std::mem::replace(&mut *self.state(), (settings, AttemptLog::default())).1
    }

    fn arm(&self, on: SwitchOn, step_limit: Option<u64>) -> io::Result<()> {
        self.memory.forget_reach()?;
        self.memory.set_switch(on, step_limit)
    }
}

impl SwitchSettings {
    fn switch_on(self) -> SwitchOn {
        match self.on {
            Some((on, _)) => on,
            None if self.records_coverage => SwitchOn::default(),
            None => SwitchOn::NOTHING,
        }
    }

    fn mutant_is_among(self, sites: &[Site]) -> bool {
        self.on.is_some_and(|(_, probe)| sites.contains(&probe))
    }
}

impl AttemptLog {
    fn lap(&mut self) -> Duration {
        self.since.replace(Instant::now()).map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl AppHooks for MutantSwitch {
    fn wrap_launch(&self, mut launch: Launch) -> Launch {
        // The instance keeps its own port, whatever `env-file` says.
        let port = launch.env.remove_entry("PORT");
        launch.env.extend(self.app_launch.env.clone().into_iter().chain(port));
        Launch {
            folder: self.app_launch.folder.clone(),
            shared_file: self.app_launch.shared_file.clone(),
            mirror: self.app_launch.mirror.clone(),
            role: falsum_sandbox::Role::Server,
            is_mutated: true,
            ..launch
        }
    }

    fn page_script(&self) -> Option<String> {
        app_tools(self.registry).find_map(|(_, app)| app.browser_script(self.state().0.switch_on()))
    }

    fn short_timeouts(&self) -> Option<ShortTimeouts> {
        self.state().0.short_timeouts
    }

    fn on_event(&self, event: AppEvent) -> io::Result<()> {
        let (settings, log) = &mut *self.state();
        let lap = log.lap();
        match event {
            AppEvent::Starting if settings.from_start || settings.records_coverage => {
                self.arm(settings.switch_on(), None)
            }
            AppEvent::Starting => self.arm(SwitchOn::NOTHING, None),
            AppEvent::Started => {
                (log.at_start, log.start_time) = (self.memory.reach()?, lap);
                log.mutant_ran_at_start |= settings.from_start && settings.mutant_is_among(&log.at_start);
                log.mutant_ran |= log.mutant_ran_at_start;
                self.arm(SwitchOn::NOTHING, None)
            }
            AppEvent::RunStarting(run) => {
                log.run = Some(run);
                self.arm(settings.switch_on(), settings.step_limit)
            }
            AppEvent::StepDone { hits, role } => {
                log.mutant_ran |= settings.mutant_is_among(hits);
                log.slowest_step = log.slowest_step.max(lap);
                if let Some(run) = log.run.filter(|_| settings.records_coverage) {
                    let sites = [&self.memory.reach()?, hits].concat();
                    log.steps.push(StepCoverage { run, role: None, sites });
                    let without_role =
                        log.steps.iter_mut().filter(|step| step.run == run && step.role.is_none());
                    without_role.for_each(|step| step.role = role);
                    self.memory.forget_reach()?;
                }
                Ok(())
            }
            AppEvent::Idle if log.run.take().is_none() => Ok(()),
            AppEvent::Idle => {
                let (work, hung) = self.memory.steps()?;
                (log.work, log.hung) = (log.work.max(work), log.hung || hung);
                log.mutant_ran |= settings.mutant_is_among(&self.memory.reach()?);
                self.arm(SwitchOn::NOTHING, None)
            }
        }
    }
}
