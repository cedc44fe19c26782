//! The chosen relations in order, on as many workers as the app allows, with each outcome recorded.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;

use super::records::{Records, Standing};
use super::triage::{self, Complaint};
use super::trial::{Attempt, Sources, Tally, Trial};
use super::{Outcome, Progress, Request, State, Verdict, budget};
use crate::catalogue::Cost;
use crate::compare::{FaultKind, Finding, Objection};
use crate::files::Filed;
use crate::plan::{Plan, Run};
use crate::stage::{App, Mishap, Stage};
use crate::{Error, Result, Settings};

pub struct Docket<'a> {
    stage: &'a Stage<'a>,
    request: &'a Request,
    observe: &'a (dyn Fn(Progress) + Sync),
    records: Mutex<Records>,
    outcomes: Mutex<Vec<Outcome>>,
    /// The budget has no room for every part of a partition.
    samples: bool,
    began: Instant,
    loads: AtomicU32,
}

/// Why a relation cannot run against this app at all.
pub fn obstacle(settings: &Settings, filed: &Filed) -> Option<&'static str> {
    match filed.relation.cost() {
        Cost::K1 | Cost::K2 if settings.production => Some("only K0 runs against production"),
        Cost::K1 if !settings.can_reset() => {
            Some("K1 needs `reset` or `start` in [web], to give each run a state of its own")
        }
        _ => None,
    }
}

impl<'a> Docket<'a> {
    pub fn new(
        stage: &'a Stage<'a>,
        request: &'a Request,
        records: Records,
        observe: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        let (records, outcomes, loads) = (Mutex::new(records), Mutex::default(), AtomicU32::new(0));
        Self { stage, request, observe, records, outcomes, samples: false, began: Instant::now(), loads }
    }

    pub fn hear(mut self, chosen: &[&Filed], app: &App) -> Result<Vec<Outcome>> {
        let (settings, mut order) = (self.stage.settings, chosen.to_vec());
        let jobs = if settings.production { 1 } else { settings.jobs };
        if let Some(budget) = self.request.budget {
            let records = self.records.lock();
            let history = |filed: &Filed| records.history(&filed.relation.id);
            order.sort_by(|a, b| history(b).promise().total_cmp(&history(a).promise()));
            let runs = |filed| Plan::new(self.stage.library, filed, None).map_or(0, |plan| plan.runs.len());
            let due = chosen.iter().filter(|filed| obstacle(settings, filed).is_none());
            self.samples = !budget.covers(due.map(|filed| (history(filed), runs(filed))));
            drop(records);
            self.share(&order, app, 1)?;
        } else {
            order.sort_by_key(|filed| filed.relation.cost() == Cost::K1);
            let readers = order.partition_point(|filed| filed.relation.cost() != Cost::K1);
            let (together, apart) =
                order.split_at(if settings.has_instances() { order.len() } else { readers });
            self.share(together, app, jobs)?;
            self.share(apart, app, 1)?;
        }
        app.tidy(self.stage).or_else(|mishap| match mishap {
            // Each relation that it bore on has told of it.
            Mishap::Failed(_) => Ok(()),
            Mishap::Fatal(error) => Err(error),
        })?;
        let mut outcomes = std::mem::take(&mut *self.outcomes.lock());
        outcomes.sort_by_key(|outcome| (outcome.state == State::Observed, outcome.file.clone()));
        Ok(outcomes)
    }

    fn share(&self, relations: &[&Filed], first: &App, jobs: usize) -> Result<()> {
        let (queue, stage) = (Mutex::new(relations.iter()), self.stage);
        let work = |worker: usize| {
            let own = (worker > 1 && stage.settings.has_instances())
                .then(|| App::new(stage, worker))
                .transpose()?;
            let mut sources = self.request.budget.map(|_| Sources::new());
            std::iter::from_fn(|| queue.lock().next())
                .try_for_each(|filed| self.judge(filed, own.as_ref().unwrap_or(first), sources.as_mut()))
        };
        let mut results: Vec<Result<()>> = std::thread::scope(|threads| {
            let start = |worker| threads.spawn(move || work(worker).inspect_err(|_| stage.stop.abandon()));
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

    fn judge(&self, filed: &Filed, app: &App, sources: Option<&mut Sources>) -> Result<()> {
        let (stage, relation, began) = (self.stage, &filed.relation, Instant::now());
        let (parts, next) = (relation.parts.len(), self.records.lock().history(&relation.id).next_part);
        let size = relation.sample.map(usize::from).or(self.samples.then(|| parts.div_ceil(3)));
        let sample = budget::sample(parts, size.filter(|_| self.request.validates.is_none()), next);
        let plan = Plan::new(stage.library, filed, sample.as_deref())
            .map_err(|problem| Error::Usage(problem.to_string()))?;
        let is_spent = self
            .request
            .budget
            .is_some_and(|budget| budget.is_spent(self.loads.load(Relaxed), self.began.elapsed()));
        let mut trial =
            Trial { stage, app, relation, plan: &plan, sources, settled: &[], tally: Tally::default() };
        let attempt = match obstacle(stage.settings, filed).or(is_spent.then_some("the budget is spent")) {
            Some(cause) => Attempt::new(Err(Objection::Skipped(cause.to_owned()))),
            None => trial.judge(self.request.validates.unwrap_or(1))?,
        };
        let tally = trial.tally;
        self.loads.fetch_add(tally.loads, Relaxed);
        let holds_swapped = attempt.is_violation() && triage::holds_swapped(relation, &attempt.sights);
        let mut outcome = self.outcome(filed, &plan, attempt, tally.loads, began);
        self.record(filed, &mut outcome, &tally, sample.map(|sample| sample.len()), holds_swapped)?;
        (self.observe)(Progress::Judged(&outcome));
        self.outcomes.lock().push(outcome);
        Ok(())
    }

    fn outcome(
        &self,
        filed: &Filed,
        plan: &Plan,
        attempt: Attempt,
        page_loads: u32,
        began: Instant,
    ) -> Outcome {
        let (relation, digest) = (&filed.relation, self.stage.library.digest(filed));
        let state = self.records.lock().state(filed, &digest);
        let is_client_only = self.stage.settings.clock.is_none() && plan.runs.iter().any(Run::moves_clock);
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
                .sights
                .iter()
                .flat_map(|sight| sight.glance.faults.iter().map(move |fault| (sight, fault)));
            notes.extend(
                faults
                    .find(|(_, fault)| fault.kind == kind)
                    .map(|(sight, fault)| format!("{} has {fault}", sight.title())),
            );
        }
        let (verdict, reason) = Verdict::of(&attempt.ruling);
        let mut outcome = Outcome {
            id: relation.id.clone(),
            file: filed.file.clone(),
            template: relation.template,
            operator: relation.template.entry().must_hold,
            cost_class: relation.cost(),
            owner: relation.owner.clone(),
            digest,
            state,
            state_before: state,
            is_known_bug: relation.bug.is_some(),
            verdict,
            reason: reason.clone(),
            hindrance: match &attempt.ruling {
                Err(Objection::Inconclusive(hindrance)) => Some(hindrance.kind),
                _ => None,
            },
            finding: if let Err(Objection::Violated(finding)) = attempt.ruling {
                *finding
            } else {
                Finding::default()
            },
            notes,
            runs: attempt.sights.iter().map(Into::into).collect(),
            traces: attempt.traces,
            page_loads,
            seconds: began.elapsed().as_secs_f64(),
            stability: Default::default(),
        };
        outcome.scrub(&self.stage.secrets);
        outcome
    }

    /// Moves the relation's state on, seals it, and adds to its history. `sampled` counts the parts that were tried.
    fn record(
        &self,
        filed: &Filed,
        outcome: &mut Outcome,
        tally: &Tally,
        sampled: Option<usize>,
        holds_swapped: bool,
    ) -> Result<()> {
        let (mut records, relation) = (self.records.lock(), &filed.relation);
        let (mut history, validates) = (records.history(&relation.id), self.request.validates.is_some());
        let state = match (outcome.verdict, outcome.state) {
            (Verdict::Pass, _) if validates => State::Validated,
            (Verdict::Violation, before) if validates || before == State::Proposed => State::Suspect,
            (Verdict::Inconclusive, _) if validates && tally.was_compared => State::Proposed,
            (_, State::Suspect) if outcome.verdict != Verdict::Pass => State::Suspect,
            _ => State::Proposed,
        };
        if tally.was_compared {
            let (seal, revision_notes) = (self.stage.library.seal(filed), relation.revision_notes.len());
            let standing = Standing { seal, revision_notes, digest: outcome.digest.clone(), state };
            if validates
                && records.lock.relations.insert(relation.id.clone(), standing.clone()).as_ref()
                    != Some(&standing)
            {
                records.lock.save()?;
            }
            // What is validated is the lock's to say.
            let state = if state == State::Suspect { state } else { State::Proposed };
            history.standing = Some(Standing { state, ..standing });
        }
        if !tally.verdicts.is_empty() {
            history.complaint = Complaint::of(outcome, history.has_passed(&outcome.digest), holds_swapped);
        }
        history.add(&outcome.digest, &tally.verdicts);
        history.finds += u32::from(outcome.verdict == Verdict::Violation);
        history.page_loads += u64::from(tally.loads);
        match (sampled, tally.verdicts.len() as f64) {
            (_, 0.0) => {}
            (Some(count), _) => history.next_part = (history.next_part + count) % relation.parts.len(),
            (None, attempts) => {
                history.cost = Some((f64::from(tally.loads) / attempts, outcome.seconds / attempts))
            }
        }
        outcome.stability = history.stability();
        records.history.relations.insert(relation.id.clone(), history);
        outcome.state = records.state(filed, &outcome.digest);
        records.history.save()
    }
}
