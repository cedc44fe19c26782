//! The commit gate: the normal suite, and then the mutants that one change bears on.

mod change;
mod checkout;
mod coverage;
mod edit;
mod git;
pub mod hook;
mod impact;
mod reached;
mod suite;
mod touched;
mod users;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

pub use change::{Change, Range, head_of, is_in_hook};
pub(crate) use edit::{Edit, TestConventions};
use falsum_core::{Error, Observer, Pool, Report, Result};
use falsum_sandbox::{Stop, StopReason, Tree};
pub use impact::{Extent, Impact, Part};
pub(crate) use users::{TestChange, TestCode};

use crate::campaign::{listing, run_in};
use crate::inventory::Inventory;
use crate::run::RunContext;
use crate::{Outcome, Scope, Settings};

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
        let suite_passed = OnceLock::new();
        let run = RunContext::open(&self.change.project, self.settings, self.observe)?;
        if self.settings.fresh {
            run.state.drop_runner_caches();
        }
        let (is_early, mut pool, mut waiting) =
            (may_build_early(&run), run.start_workers(stop)?, run.clone());
        waiting.suite_passed = Some(&suite_passed);
        std::thread::scope(|threads| {
            let suite = threads.spawn(|| {
                let ran = catch_unwind(AssertUnwindSafe(|| {
                    suite::run(&run, self.policy.suite_command.as_deref(), stop)
                }));
                match ran {
                    Ok(Ok(())) => self.settings.time_limit.into_iter().for_each(|limit| stop.after(limit)),
                    _ => stop.abandon(),
                }
                suite_passed.get_or_init(|| matches!(ran, Ok(Ok(()))));
                ran
            });
            let impact = Impact::of(self.change, &run.state.snapshot, self.policy, self.observe);
            let impact = impact.inspect_err(|_| stop.abandon())?;
            let ready = if is_early { Ok(()) } else { waiting.wait_for_suite() };
            let gated = ready.and_then(|()| self.judge_impact(&waiting, &mut pool, impact));
            suite.join().and_then(|ran| ran).unwrap_or_else(|panic| resume_unwind(panic)).and(gated)
        })
    }

    fn judge_impact(&self, run: &RunContext, pool: &mut Pool, mut impact: Impact) -> Result<Gated> {
        let sources = run.project.sources(&run.state.snapshot);
        let is_all = sources.keys().all(|path| impact.whole.contains(&*path.to_string_lossy()));
        let mut is_partial = false;
        if !impact.tests.is_empty() && !is_all {
            match self.reached(run, pool, &impact.tests) {
                Err(Error::Stopped) if pool.stop.reason() == Some(StopReason::TimeLimit) => is_partial = true,
                reached => self.widen(&mut impact, reached?),
            }
        }
        for Part { path, reason, extent } in &impact.parts {
            tracing::debug!(path, reason, ?extent, "the change puts this in scope");
        }
        let mut outcome = match self.scope(&run.state.snapshot, &impact)? {
            Some(scope) => run_in(run, pool, &scope)?.whole()?,
            None => Outcome { code: run.state.digest_of_code(), ..Outcome::default() },
        };
        outcome.report.unjudged.clone_from(&impact.unjudged);
        outcome.stopped = outcome.stopped.or(is_partial.then_some(StopReason::TimeLimit));
        Ok(Gated { impact, outcome, is_partial })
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

/// Whether the switched build can be made beside the normal suite, and share nothing with it.
fn may_build_early(run: &RunContext) -> bool {
    let Settings { targets, skip_test, isolate, confirm_cmd, .. } = run.settings;
    let is_usual = targets.is_empty() && skip_test.is_empty() && !isolate && confirm_cmd.is_none();
    is_usual
        && run.settings.workers() > 1
        && run.project.units.len() == 1
        && run.retest_method(0).is_ok_and(|method| {
            method.folder.is_empty() && method.runner.can_prepare_beside_suite(&*run.state)
        })
}
