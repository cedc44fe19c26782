//! Turning a mutant on while a run lasts, and recording what each step reaches.

use std::io;
use std::time::{Duration, Instant};

use falsum_mutate::Site;
use falsum_relations::{Haste, Moment, Rig, Role};
use falsum_sandbox::Launch;
use parking_lot::{Mutex, MutexGuard};

use crate::page::{Page, SwitchOn};
use crate::runner::live;

pub struct Switchboard {
    page: Page,
    /// The mirror and the variables of the app's commands.
    setting: Launch,
    dial: Mutex<(Order, Trail)>,
}

/// What holds for the next attempt.
#[derive(Clone, Copy, Default)]
pub struct Order {
    /// A mutant, and the site that shows that it has run.
    pub on: Option<(SwitchOn, Site)>,
    pub from_start: bool,
    pub step_limit: Option<u64>,
    pub haste: Option<Haste>,
    pub records: bool,
}

/// What has happened since the last order.
#[derive(Default)]
pub struct Trail {
    pub at_start: Vec<Site>,
    pub steps: Vec<Step>,
    /// The mutant has run: while the app started, and at all.
    pub fired_at_start: bool,
    pub fired: bool,
    pub hung: bool,
    /// Of the busiest run.
    pub work: u64,
    pub slowest_step: Duration,
    pub start_time: Duration,
    /// The run under way.
    run: Option<usize>,
    since: Option<Instant>,
}

pub struct Step {
    pub run: usize,
    /// That of the look that it leads to.
    pub role: Option<Role>,
    pub sites: Vec<Site>,
}

impl Switchboard {
    pub fn new(page: Page, setting: Launch) -> Self {
        Self { page, setting, dial: Mutex::default() }
    }

    fn dial(&self) -> MutexGuard<'_, (Order, Trail)> {
        self.dial.lock()
    }

    /// Gives the trail of the order before.
    pub fn give(&self, order: Order) -> Trail {
        std::mem::replace(&mut *self.dial(), (order, Trail::default())).1
    }

    fn arm(&self, on: SwitchOn, step_limit: Option<u64>) -> io::Result<()> {
        self.page.forget_reach()?;
        self.page.arm(on, step_limit)
    }
}

impl Order {
    fn switch(self) -> SwitchOn {
        match self.on {
            Some((on, _)) => on,
            None if self.records => SwitchOn::default(),
            None => SwitchOn::NOTHING,
        }
    }

    fn is_among(self, sites: &[Site]) -> bool {
        self.on.is_some_and(|(_, probe)| sites.contains(&probe))
    }
}

impl Trail {
    fn lap(&mut self) -> Duration {
        self.since.replace(Instant::now()).map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Rig for Switchboard {
    fn place(&self, mut launch: Launch) -> Launch {
        // The port is the instance's own, whatever `env-file` says.
        let port = launch.env.remove_entry("PORT");
        launch.env.extend(self.setting.env.clone().into_iter().chain(port));
        Launch {
            folder: self.setting.folder.clone(),
            shared_file: self.setting.shared_file.clone(),
            mirror: self.setting.mirror.clone(),
            role: falsum_sandbox::Role::Server,
            is_mutated: true,
            ..launch
        }
    }

    fn page_script(&self) -> Option<String> {
        Some(live::page_script(self.dial().0.switch()))
    }

    fn haste(&self) -> Option<Haste> {
        self.dial().0.haste
    }

    fn notice(&self, moment: Moment) -> io::Result<()> {
        let (order, trail) = &mut *self.dial();
        let lap = trail.lap();
        match moment {
            Moment::Starting if order.from_start || order.records => self.arm(order.switch(), None),
            Moment::Starting => self.arm(SwitchOn::NOTHING, None),
            Moment::Started => {
                (trail.at_start, trail.start_time) = (self.page.reach()?, lap);
                trail.fired_at_start |= order.from_start && order.is_among(&trail.at_start);
                trail.fired |= trail.fired_at_start;
                self.arm(SwitchOn::NOTHING, None)
            }
            Moment::Running(run) => {
                trail.run = Some(run);
                self.arm(order.switch(), order.step_limit)
            }
            Moment::Stepped { marks, look } => {
                trail.fired |= order.is_among(marks);
                trail.slowest_step = trail.slowest_step.max(lap);
                if let Some(run) = trail.run.filter(|_| order.records) {
                    let sites = [&self.page.reach()?, marks].concat();
                    trail.steps.push(Step { run, role: None, sites });
                    let untold = trail.steps.iter_mut().filter(|step| step.run == run && step.role.is_none());
                    untold.for_each(|step| step.role = look);
                    self.page.forget_reach()?;
                }
                Ok(())
            }
            Moment::Idle if trail.run.take().is_none() => Ok(()),
            Moment::Idle => {
                let (work, hung) = self.page.steps()?;
                (trail.work, trail.hung) = (trail.work.max(work), trail.hung || hung);
                trail.fired |= order.is_among(&self.page.reach()?);
                self.arm(SwitchOn::NOTHING, None)
            }
        }
    }
}
