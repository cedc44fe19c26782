//! One relation on the app with no mutant: what it reads, and which code each of its runs reaches.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use falsum_mutate::{MutantId, Site};
use falsum_relations::{AttemptResult, Role};

use super::effects::Effects;
use super::switch::AttemptLog;

const MIN_STEP_TIMEOUT: Duration = Duration::from_millis(1500);
const MIN_STEP_LIMIT: u64 = 5_000_000;

pub struct Candidate {
    pub id: String,
    pub digest: String,
    pub baseline: AttemptResult,
    pub reach: HashMap<Site, SiteCoverage>,
    /// Sites that it reaches only on an app that has just started, since a cache answers for them afterwards.
    pub cached: HashSet<Site>,
    /// Whether those have been looked for.
    pub has_cold_coverage: bool,
    /// How long a step may take, and how much work a run, before a mutant is taken to have broken the app.
    pub step_timeout: Duration,
    pub step_limit: u64,
    pub effects: Effects,
    /// The mutants under its `falsifiedBy`.
    pub earlier_falsifiers: HashSet<MutantId>,
    /// Why no more mutants can be tried against it.
    pub skip_reason: Option<String>,
    pub page_loads: u32,
    pub time: Duration,
}

#[derive(Clone, Default)]
pub struct SiteCoverage {
    runs: Vec<usize>,
    pub in_source: bool,
    pub in_follow_up: bool,
    pub steps: u32,
}

impl Candidate {
    pub fn new(id: &str, baseline: AttemptResult, log: &AttemptLog) -> Self {
        Self {
            id: id.to_owned(),
            digest: String::new(),
            reach: coverage_by_site(log),
            cached: HashSet::new(),
            has_cold_coverage: false,
            step_timeout: MIN_STEP_TIMEOUT.max(3 * log.slowest_step),
            step_limit: MIN_STEP_LIMIT.max(100 * log.work),
            effects: Effects::new(),
            earlier_falsifiers: HashSet::new(),
            skip_reason: None,
            page_loads: baseline.page_loads,
            time: Duration::ZERO,
            baseline,
        }
    }

    /// Takes in the trail of an attempt on an app that has just started.
    pub fn add_cold_coverage(&mut self, log: &AttemptLog) {
        for (site, coverage) in coverage_by_site(log) {
            self.reach.entry(site).or_insert_with(|| {
                self.cached.insert(site);
                coverage
            });
        }
    }

    pub fn reaches_in(&self, site: Site, run: usize) -> bool {
        self.reach.get(&site).is_some_and(|coverage| coverage.runs.contains(&run))
    }
}

fn coverage_by_site(log: &AttemptLog) -> HashMap<Site, SiteCoverage> {
    let mut reach: HashMap<Site, SiteCoverage> = HashMap::new();
    for (step, site) in log.steps.iter().flat_map(|step| step.sites.iter().map(move |site| (step, *site))) {
        let coverage = reach.entry(site).or_default();
        coverage.runs.extend(Some(step.run).filter(|run| coverage.runs.last() != Some(run)));
        coverage.in_source |= step.role == Some(Role::Source);
        coverage.in_follow_up |= step.role == Some(Role::FollowUp);
        coverage.steps += 1;
    }
    reach
}
