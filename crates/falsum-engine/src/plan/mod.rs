//! Predicting a campaign's time from a rehearsal, naming what costs most, and proposing what fits a budget.

mod costs;
mod narrowing;
mod proposals;
mod rehearsal;
mod sample;
mod stopwatch;

use std::time::{Duration, Instant};

use falsum_core::{Error, Event, Observer, Result, Subject, VerdictStore};
use falsum_mutate::Severity;
use falsum_sandbox::Stop;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::costs::{Cost, CostKind};
pub use self::proposals::{Choice, Patch, Proposal};
use self::rehearsal::{Rehearsal, rehearse};
use self::sample::Kind;
use crate::campaign::without_ignored;
use crate::decisions::Decisions;
use crate::run::RunContext;
use crate::{Project, Scope, Settings, Target};

/// What a rehearsal settles is kept apart, so that a plan changes no stored verdict.
const METHOD: &str = "plan";
/// What sampling may always take, all shares together.
const ALLOWANCE: Duration = Duration::from_secs(9);
const LEAST_ALLOWANCE: Duration = Duration::from_secs(2);
/// How far times differ between two runs of one campaign.
const NOISE: f64 = 0.15;

/// Times are in seconds on the clock.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The whole campaign, with no stored verdict.
    pub seconds: f64,
    pub low: f64,
    pub high: f64,
    pub build_seconds: f64,
    /// The tests with no mutant, together and one by one.
    pub baseline_seconds: f64,
    pub mutants: usize,
    /// How many were timed. On the plain path, the mutants of a line may count as one.
    pub sampled: usize,
    pub workers: usize,
    /// Verdicts that `falsum run` need not find again.
    pub stored: usize,
    /// The largest first. They overlap.
    pub costs: Vec<Cost>,
    pub budget: Option<f64>,
    /// The one that gives up least comes first. Empty if the campaign fits as it is.
    pub proposals: Vec<Proposal>,
}

/// One rehearsed share of the campaign.
struct Part<'a> {
    subjects: Vec<Subject<'a>>,
    rehearsal: Rehearsal,
    /// Commands for single files, with the time of each.
    narrowed: Vec<(Target, Duration)>,
}

/// The campaign as measured.
struct Forecast<'a> {
    parts: Vec<Part<'a>>,
    settings: &'a Settings,
}

pub fn plan(
    project: &Project,
    scope: &Scope,
    settings: &Settings,
    budget: Option<Duration>,
    stop: &Stop,
    observe: Observer,
) -> Result<Plan> {
    let began = Instant::now();
    let quiet = |event| {
        if !matches!(event, Event::Judged(_)) {
            observe(event);
        }
    };
    let run = RunContext::open(project, settings, &quiet)?;
    let (inventory, decisions) = (run.inventory(scope)?, Decisions::load(project)?);
    let partitions = run.partition(inventory.subjects());
    let allowance = (ALLOWANCE / partitions.len().max(1) as u32).max(LEAST_ALLOWANCE);
    let (mut parts, mut stored, mut lacks_tests, reading) = (Vec::new(), 0, false, began.elapsed());
    for (partition, all) in partitions {
        let method = run.first_method(partition)?;
        if run.state.store.is_about(&run.state.digest)? && !settings.fresh {
            let known = run.state.store.verdicts(&method.key)?;
            let verdicts = all.iter().filter_map(|subject| known.get(&subject.mutant.id));
            stored += verdicts.filter(|judgement| !judgement.verdict.is_unsettled()).count();
        }
        let verdicts = run.verdicts(METHOD, &all, true)?;
        let subjects = without_ignored(&all, &decisions, &verdicts)?;
        if subjects.is_empty() {
            continue;
        }
        // A rehearsal ends by stopping its workers.
        let start = || run.start_workers(&stop.renewed());
        let builds = method.builds(&subjects);
        let allowance = (allowance / builds.len() as u32).max(LEAST_ALLOWANCE);
        for subjects in builds {
            let rehearsed = run.in_unit(&method, &inventory, subjects, |unit, subjects| {
                rehearse(unit, &mut start()?, subjects, &verdicts, allowance)
            });
            let rehearsal = match rehearsed {
                Err(Error::NoTests) if method.may_lack_tests => {
                    lacks_tests = true;
                    break;
                }
                rehearsed => rehearsed?,
            };
            let mut part = Part { subjects: subjects.to_vec(), rehearsal, narrowed: Vec::new() };
            let is_own = method.folder.is_empty() && partition.target.is_none();
            if is_own && budget.is_some_and(|budget| part.wall(settings.workers()) > budget.as_secs_f64()) {
                part.narrowed =
                    run.state.confined(observe, || narrowing::measure(&run, &mut start()?, &part))?;
            }
            parts.push(part);
        }
    }
    if lacks_tests && parts.is_empty() {
        return Err(Error::NoTests);
    }
    parts.iter_mut().take(1).for_each(|part| part.rehearsal.build += reading);
    Ok(Forecast { parts, settings }.plan(inventory.subjects().count(), stored, budget))
}

impl Part<'_> {
    fn setup(&self) -> f64 {
        (self.rehearsal.build + self.rehearsal.baseline).as_secs_f64()
    }

    fn work_of(&self, subject: &Subject) -> f64 {
        self.rehearsal.work.get(&subject.mutant.id).copied().unwrap_or_default()
    }

    /// The plain path comes after the switched one, and may have fewer mutants than there are workers.
    fn wall(&self, workers: usize) -> f64 {
        let estimate = &self.rehearsal.estimate;
        let plain = estimate.by_kind[&Kind::Plain];
        self.setup()
            + (estimate.work() - plain) / workers as f64
            + plain / estimate.plain_jobs.clamp(1.0, workers as f64)
    }
}

impl Forecast<'_> {
    fn sum(&self, of: impl Fn(&Part) -> f64) -> f64 {
        self.parts.iter().map(of).sum::<f64>() + 0.0
    }

    fn workers(&self) -> f64 {
        self.settings.workers() as f64
    }

    /// The second phase: another start, and the whole suite for each survivor.
    fn confirming(&self) -> f64 {
        let each = |part: &Part| {
            let Rehearsal { estimate, suite, .. } = &part.rehearsal;
            part.setup()
                + (estimate.survivors * suite.as_secs_f64()).max(estimate.in_survivors) / self.workers()
        };
        if self.settings.confirm { self.sum(each) } else { 0.0 }
    }

    fn seconds(&self) -> f64 {
        self.sum(|part| part.wall(self.settings.workers())) + self.confirming()
    }

    /// The time that does not depend on how many mutants there are.
    fn setup(&self) -> f64 {
        self.sum(|part| part.setup()) * if self.settings.confirm { 2.0 } else { 1.0 }
    }

    /// Each mutant with its share of the time beyond the set-up.
    fn shares(&self) -> impl Iterator<Item = (&str, Severity, f64)> {
        let work = self.sum(|part| part.rehearsal.work.values().sum()).max(f64::MIN_POSITIVE);
        self.parts.iter().flat_map(move |part| {
            part.subjects.iter().map(move |subject| {
                (subject.file.path.as_str(), subject.mutant.operator.severity(), part.work_of(subject) / work)
            })
        })
    }

    fn plan(&self, mutants: usize, stored: usize, budget: Option<Duration>) -> Plan {
        let (seconds, budget) = (self.seconds(), budget.map(|budget| budget.as_secs_f64()));
        let chance = 2.0 * self.sum(|part| part.rehearsal.estimate.variance).sqrt() / self.workers();
        // A sample misses rare expensive mutants more often than it has too many, so the range leans upward.
        let factor = 1.0 + (chance / seconds.max(f64::MIN_POSITIVE)).hypot(NOISE);
        let proposals = budget.filter(|budget| seconds > *budget).map(|budget| self.proposals(budget));
        Plan {
            seconds: tenths(seconds),
            low: tenths(seconds / factor),
            high: tenths(seconds * factor),
            build_seconds: tenths(self.sum(|part| part.rehearsal.build.as_secs_f64())),
            baseline_seconds: tenths(self.sum(|part| part.rehearsal.baseline.as_secs_f64())),
            sampled: self.parts.iter().map(|part| part.rehearsal.estimate.tried).sum(),
            workers: self.settings.workers(),
            costs: self.costs(),
            proposals: proposals.unwrap_or_default(),
            mutants,
            stored,
            budget,
        }
    }
}

fn tenths(seconds: f64) -> f64 {
    (10.0 * seconds).round() / 10.0
}
