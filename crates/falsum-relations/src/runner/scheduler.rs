//! Orders the selected relations, runs them on as many workers as the app allows, and records each outcome.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;

use super::judge::{Attempt, AttemptStats, RelationJudge, SourceCache};
use super::records::{Records, SealedState};
use super::triage::{self, Failure};
use super::{Outcome, Progress, RunRequest, State, Verdict, budget};
use crate::catalogue::Cost;
use crate::compare::{Difference, FaultKind, NotPassed};
use crate::files::LoadedRelation;
use crate::harness::{App, Harness, RunError};
use crate::plan::{Plan, Run};
use crate::{Error, Result, Settings};

pub struct Scheduler<'a> {
    harness: &'a Harness<'a>,
    request: &'a RunRequest,
    observe: &'a (dyn Fn(Progress) + Sync),
    records: Mutex<Records>,
    outcomes: Mutex<Vec<Outcome>>,
    /// The budget is too small for every part of a partition, so only a sample is tried.
    samples: bool,
    began: Instant,
    loads: AtomicU32,
}

/// Why a relation cannot run against this app at all.
pub fn skip_reason(settings: &Settings, loaded: &LoadedRelation) -> Option<&'static str> {
    match loaded.relation.cost() {
        Cost::K1 | Cost::K2 if settings.production => Some("only K0 runs against production"),
        Cost::K1 if !settings.can_reset() => {
            Some("K1 needs `reset` or `start` in [web], to give each run a state of its own")
        }
        _ => None,
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(
        harness: &'a Harness<'a>,
        request: &'a RunRequest,
        records: Records,
        observe: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        let (records, outcomes, loads) = (Mutex::new(records), Mutex::default(), AtomicU32::new(0));
        Self { harness, request, observe, records, outcomes, samples: false, began: Instant::now(), loads }
    }

    pub fn run(mut self, chosen: &[&LoadedRelation], app: &App) -> Result<Vec<Outcome>> {
        let (settings, mut order) = (self.harness.settings, chosen.to_vec());
        let jobs = if settings.production { 1 } else { settings.jobs };
        if let Some(budget) = self.request.budget {
            let records = self.records.lock();
            let history = |loaded: &LoadedRelation| records.history(&loaded.relation.id);
            order.sort_by(|a, b| {
                history(b).violations_per_load().total_cmp(&history(a).violations_per_load())
            });
            let runs = |loaded| Plan::new(self.harness.suite, loaded, None).map_or(0, |plan| plan.runs.len());
            let runnable = chosen.iter().filter(|loaded| skip_reason(settings, loaded).is_none());
            self.samples = !budget.covers(runnable.map(|loaded| (history(loaded), runs(loaded))));
            drop(records);
            self.run_on_workers(&order, app, 1)?;
        } else {
            order.sort_by_key(|loaded| loaded.relation.cost() == Cost::K1);
            let readers = order.partition_point(|loaded| loaded.relation.cost() != Cost::K1);
            let (parallel, serial) =
                order.split_at(if settings.has_instances() { order.len() } else { readers });
            self.run_on_workers(parallel, app, jobs)?;
            self.run_on_workers(serial, app, 1)?;
        }
        app.reset_if_dirty(self.harness).or_else(|error| match error {
            // Each relation that a failed reset affected has already reported it.
            RunError::Failed(_) => Ok(()),
            RunError::Fatal(error) => Err(error),
        })?;
        let mut outcomes = std::mem::take(&mut *self.outcomes.lock());
        outcomes.sort_by_key(|outcome| (outcome.state == State::Observed, outcome.file.clone()));
        Ok(outcomes)
    }

    fn run_on_workers(&self, relations: &[&LoadedRelation], first: &App, jobs: usize) -> Result<()> {
        let (queue, harness) = (Mutex::new(relations.iter()), self.harness);
        let work = |worker: usize| {
            let own = (worker > 1 && harness.settings.has_instances())
                .then(|| App::new(harness, worker))
                .transpose()?;
            let mut source_cache = self.request.budget.map(|_| SourceCache::new());
            std::iter::from_fn(|| queue.lock().next()).try_for_each(|loaded| {
                self.judge(loaded, own.as_ref().unwrap_or(first), source_cache.as_mut())
            })
        };
        let mut results: Vec<Result<()>> = std::thread::scope(|threads| {
            let start = |worker| threads.spawn(move || work(worker).inspect_err(|_| harness.stop.abandon()));
            let started: Vec<_> = (1..=jobs.min(relations.len())).map(start).collect();
            started
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        // The failure that stopped the others is the one to report.
        results.sort_by_key(|result| matches!(result, Err(Error::Stopped)));
        results.into_iter().collect()
    }

    fn judge(
        &self,
        loaded: &LoadedRelation,
        app: &App,
        source_cache: Option<&mut SourceCache>,
    ) -> Result<()> {
        let (harness, relation, began) = (self.harness, &loaded.relation, Instant::now());
        let (parts, next) = (relation.parts.len(), self.records.lock().history(&relation.id).next_part);
        let size = relation.sample.map(usize::from).or(self.samples.then(|| parts.div_ceil(3)));
        let sample = budget::sample(parts, size.filter(|_| self.request.validation_runs.is_none()), next);
        let plan = Plan::new(harness.suite, loaded, sample.as_deref())
            .map_err(|problem| Error::Usage(problem.to_string()))?;
        let is_spent = self
            .request
            .budget
            .is_some_and(|budget| budget.is_spent(self.loads.load(Relaxed), self.began.elapsed()));
        let mut judge = RelationJudge {
            harness,
            app,
            relation,
            plan: &plan,
            source_cache,
            reused: &[],
            stats: AttemptStats::default(),
        };
        let attempt =
            match skip_reason(harness.settings, loaded).or(is_spent.then_some("the budget is spent")) {
                Some(cause) => Attempt::new(Err(NotPassed::Skipped(cause.to_owned()))),
                None => judge.judge(self.request.validation_runs.unwrap_or(1))?,
            };
        let stats = judge.stats;
        self.loads.fetch_add(stats.loads, Relaxed);
        let holds_swapped = attempt.is_violation() && triage::holds_swapped(relation, &attempt.observations);
        let mut outcome = self.outcome(loaded, &plan, attempt, stats.loads, began);
        self.record(loaded, &mut outcome, &stats, sample.map(|sample| sample.len()), holds_swapped)?;
        (self.observe)(Progress::Judged(&outcome));
        self.outcomes.lock().push(outcome);
        Ok(())
    }

    fn outcome(
        &self,
        loaded: &LoadedRelation,
        plan: &Plan,
        attempt: Attempt,
        page_loads: u32,
        began: Instant,
    ) -> Outcome {
        let (relation, digest) = (&loaded.relation, self.harness.suite.digest(loaded));
        let state = self.records.lock().state(loaded, &digest);
        let is_client_only = self.harness.settings.clock.is_none() && plan.runs.iter().any(Run::moves_clock);
        let limits = [
            (relation.counts_only, "it compares counts only"),
            (
                is_client_only,
                "client only: the page's clock moves, and [web] has no `clock` for the server's",
            ),
        ];
        let mut notes: Vec<String> =
            limits.iter().filter(|(holds, _)| *holds).map(|(_, note)| (*note).to_owned()).collect();
        for kind in [FaultKind::Trace, FaultKind::Console, FaultKind::Dialog] {
            let mut faults = attempt
                .observations
                .iter()
                .flat_map(|observation| observation.raw.faults.iter().map(move |fault| (observation, fault)));
            notes.extend(
                faults
                    .find(|(_, fault)| fault.kind == kind)
                    .map(|(observation, fault)| format!("{} has {fault}", observation.title())),
            );
        }
        let (verdict, reason) = Verdict::of(&attempt.result);
        let mut outcome = Outcome {
            id: relation.id.clone(),
            file: loaded.file.clone(),
            template: relation.template,
            operator: relation.template.info().must_hold,
            cost_class: relation.cost(),
            owner: relation.owner.clone(),
            digest,
            state,
            state_before: state,
            is_known_bug: relation.bug.is_some(),
            verdict,
            reason: reason.clone(),
            inconclusive_kind: match &attempt.result {
                Err(NotPassed::Inconclusive(reason)) => Some(reason.kind),
                _ => None,
            },
            difference: if let Err(NotPassed::Violated(difference)) = attempt.result {
                *difference
            } else {
                Difference::default()
            },
            notes,
            runs: attempt.observations.iter().map(Into::into).collect(),
            traces: attempt.traces,
            page_loads,
            seconds: began.elapsed().as_secs_f64(),
            stability: Default::default(),
        };
        outcome.scrub(&self.harness.secrets);
        outcome
    }

    /// Updates the relation's state, seal and history. `sampled` counts the parts that were tried.
    fn record(
        &self,
        loaded: &LoadedRelation,
        outcome: &mut Outcome,
        stats: &AttemptStats,
        sampled: Option<usize>,
        holds_swapped: bool,
    ) -> Result<()> {
        let (mut records, relation) = (self.records.lock(), &loaded.relation);
        let (mut history, validation_runs) =
            (records.history(&relation.id), self.request.validation_runs.is_some());
        let state = match (outcome.verdict, outcome.state) {
            (Verdict::Pass, _) if validation_runs => State::Validated,
            (Verdict::Violation, before) if validation_runs || before == State::Proposed => State::Suspect,
            (Verdict::Inconclusive, _) if validation_runs && stats.was_compared => State::Proposed,
            (_, State::Suspect) if outcome.verdict != Verdict::Pass => State::Suspect,
            _ => State::Proposed,
        };
        if stats.was_compared {
            let (seal, revision_notes) = (self.harness.suite.seal(loaded), relation.revision_notes.len());
            let sealed_state = SealedState { seal, revision_notes, digest: outcome.digest.clone(), state };
            if validation_runs
                && records.lock.relations.insert(relation.id.clone(), sealed_state.clone()).as_ref()
                    != Some(&sealed_state)
            {
                records.lock.save()?;
            }
            // Only `falsum.lock` may say that a relation is validated.
            let state = if state == State::Suspect { state } else { State::Proposed };
            history.sealed_state = Some(SealedState { state, ..sealed_state });
        }
        if !stats.verdicts.is_empty() {
            history.last_failure = Failure::of(outcome, history.has_passed(&outcome.digest), holds_swapped);
        }
        history.add(&outcome.digest, &stats.verdicts);
        history.violations += u32::from(outcome.verdict == Verdict::Violation);
        history.page_loads += u64::from(stats.loads);
        match (sampled, stats.verdicts.len() as f64) {
            (_, 0.0) => {}
            (Some(count), _) => history.next_part = (history.next_part + count) % relation.parts.len(),
            (None, attempts) => {
                history.cost = Some((f64::from(stats.loads) / attempts, outcome.seconds / attempts))
            }
        }
        outcome.stability = history.stability();
        records.history.relations.insert(relation.id.clone(), history);
        outcome.state = records.state(loaded, &outcome.digest);
        records.history.save()
    }
}
