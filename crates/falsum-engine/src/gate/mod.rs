//! The commit gate: the normal suite, and then the mutants that one change bears on.

mod change;
mod checkout;
mod edit;
mod git;
pub mod hook;
mod impact;
mod reached;
mod setup;
mod touched;
mod users;

use std::collections::{BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, OnceLock};

use falsum_sandbox::{Stop, StopReason, Tree};

pub use change::{Change, Range, head_of, is_in_hook};
pub(crate) use edit::Edit;
pub use impact::{Extent, Impact, Part};
pub(crate) use setup::Setup;
pub(crate) use users::{TestChange, TestCode};

use crate::campaign::{listing, run_in};
use crate::inventory::Inventory;
use crate::judge::Court;
use crate::precedent::Outlines;
use crate::runner::Methods;
use crate::state::State;
use crate::worker::Pool;
use crate::{Error, Observer, Outcome, Report, Result, Scope, Settings};

/// What decides the scope, besides the change itself.
#[derive(Default)]
pub struct Policy {
    /// The mutants that may be in scope at all.
    pub scope: Scope,
    /// The first whose glob matches a changed path decides for it.
    pub rules: Vec<Rule>,
    pub defers_full: bool,
    /// The change to `falsum.toml` bears on how the tests run.
    pub changes_tests: bool,
    /// The user's commands for building and testing.
    pub commands: Vec<String>,
    /// In place of each project's own test command.
    pub suite_command: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub glob: String,
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Everything,
    /// As for a fixture.
    Tests,
    Suite,
    Paths(Vec<String>),
}

pub struct Gate<'a> {
    pub change: &'a Change,
    pub policy: &'a Policy,
    pub settings: &'a Settings,
    pub observe: Observer<'a>,
}

pub struct Gated {
    pub impact: Impact,
    pub outcome: Outcome,
    /// The report lacks the mutants that changed tests reach, since those tests were not run.
    pub is_partial: bool,
}

impl Gate<'_> {
    /// The scope as far as it is known without running anything.
    pub fn preview(&self) -> Result<Gated> {
        let project = &self.change.project;
        let tree = project.scan(self.settings.output.as_deref())?;
        let impact = Impact::of(self.change, &tree, self.policy, self.observe)?;
        let report = match self.scope(&tree, &impact)? {
            Some(scope) => listing(project, Inventory::take(project, &tree, &scope, &|_| {})?)?,
            None => Report::default(),
        };
        let outcome = Outcome { report, ..Outcome::default() };
        Ok(Gated { is_partial: !impact.tests.is_empty(), impact, outcome })
    }

    /// The time limit starts once the suite has passed. Until then no other test runs, but builds may.
    pub fn judge(&self, stop: &Stop) -> Result<Gated> {
        let state =
            State::open(&self.change.project, self.settings.output.as_deref(), &self.settings.access)?;
        if self.settings.fresh {
            state.drop_caches();
        }
        let (clearance, is_early) = (Arc::new(OnceLock::new()), self.may_build_early(&state));
        let mut pool = Pool::start(&state, self.settings, stop)?;
        pool.clearance = Some(Arc::clone(&clearance));
        std::thread::scope(|threads| {
            let suite = threads.spawn(|| {
                let ran = catch_unwind(AssertUnwindSafe(|| self.run_suite(&state, stop)));
                match ran {
                    Ok(Ok(())) => self.settings.time_limit.into_iter().for_each(|limit| stop.after(limit)),
                    _ => stop.abandon(),
                }
                clearance.get_or_init(|| matches!(ran, Ok(Ok(()))));
                ran
            });
            let impact = Impact::of(self.change, &state.snapshot, self.policy, self.observe);
            let impact = impact.inspect_err(|_| stop.abandon())?;
            let cleared = if is_early { Ok(()) } else { pool.await_clearance() };
            let gated = cleared.and_then(|()| self.judge_impact(&state, &mut pool, impact));
            suite.join().and_then(|ran| ran).unwrap_or_else(|panic| resume_unwind(panic)).and(gated)
        })
    }

    /// Whether the switched build can be made beside the normal suite, and share nothing with it.
    fn may_build_early(&self, state: &State) -> bool {
        let Settings { targets, skip_test, isolate, confirm_cmd, .. } = self.settings;
        let is_usual = targets.is_empty() && skip_test.is_empty() && !isolate && confirm_cmd.is_none();
        let method = || Methods::new(&self.change.project, self.settings, state)?.retest(0);
        is_usual
            && self.settings.workers() > 1
            && self.change.project.units.len() == 1
            && method().is_ok_and(|method| {
                method.folder.as_os_str().is_empty() && method.runner.prepares_apart(state)
            })
    }

    fn judge_impact(&self, state: &State, pool: &mut Pool, mut impact: Impact) -> Result<Gated> {
        let project = &self.change.project;
        let is_all = project
            .sources(&state.snapshot)
            .keys()
            .all(|path| impact.whole.contains(&*path.to_string_lossy()));
        let mut is_partial = false;
        if !impact.tests.is_empty() && !is_all {
            match self.reached(state, pool, &impact.tests) {
                Err(Error::Stopped) if pool.stop.reason() == Some(StopReason::TimeLimit) => is_partial = true,
                reached => self.widen(&mut impact, reached?),
            }
        }
        let mut outcome = match self.scope(&state.snapshot, &impact)? {
            Some(scope) => run_in(state, pool, project, &scope, self.settings, self.observe)?.whole()?,
            None => Outcome { code: state.digest_of_code(), ..Outcome::default() },
        };
        outcome.stopped = outcome.stopped.or(is_partial.then_some(StopReason::TimeLimit));
        Ok(Gated { impact, outcome, is_partial })
    }

    fn run_suite(&self, state: &State, stop: &Stop) -> Result<()> {
        let (project, pool) = (&self.change.project, &mut Pool::start(state, self.settings, stop)?);
        let none = Scope { files: Some(HashSet::new()), ..Scope::default() };
        let inventory = Inventory::take(project, &state.snapshot, &none, self.observe)?;
        let court = Court {
            state,
            files: inventory.0.iter().collect(),
            outlines: &Outlines::default(),
            observe: self.observe,
        };
        if let Some(line) = &self.policy.suite_command {
            return court.run_suite_command(pool, line);
        }
        let (methods, mut done) = (Methods::new(project, self.settings, state)?, HashSet::new());
        for share in inventory.0.iter().map(|file| methods.share_of(file)).collect::<BTreeSet<_>>() {
            let method = methods.retest(share.unit).or_else(|_| methods.first(share))?;
            if done.insert((method.key.clone(), method.folder)) {
                court.run_suite(pool, &method, share.unit)?;
            }
        }
        Ok(())
    }

    fn widen(&self, impact: &mut Impact, reached: reached::Reached) {
        if reached.values().any(Option::is_none) {
            let extent = if self.policy.defers_full { Extent::Deferred } else { Extent::Everything };
            let (path, reason) =
                (impact.tests[0].path.clone(), "what its tests reach cannot be seen".to_owned());
            impact.parts.push(Part { path, reason, extent });
        }
        for (path, ids) in reached {
            match ids {
                Some(ids) => {
                    impact.ids.extend(ids.iter().filter_map(|id| id.parse::<falsum_mutate::MutantId>().ok()));
                    impact.files.insert(path);
                }
                None => impact.whole.extend((!self.policy.defers_full).then_some(path)),
            }
        }
    }

    /// `None` if no mutant can be in scope.
    fn scope(&self, tree: &Tree, impact: &Impact) -> Result<Option<Scope>> {
        let mut ids = impact.ids.clone();
        if !impact.whole.is_empty() {
            let whole = Scope { files: Some(impact.whole.clone()), ..self.policy.scope.clone() };
            let inventory = Inventory::take(&self.change.project, tree, &whole, &|_| {})?;
            ids.extend(inventory.subjects().map(|subject| subject.mutant.id));
        }
        let files = Some(&impact.files | &impact.whole);
        Ok((!ids.is_empty()).then(|| Scope { files, ids: Some(ids), ..self.policy.scope.clone() }))
    }
}
