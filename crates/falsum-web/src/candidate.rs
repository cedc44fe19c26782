//! A candidate is a relation that mutants are tried against. It holds what the relation reads with no mutant (its
//! baseline), which code its runs reach, and the effects that have been found so far.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use falsum_mutate::{MutantId, Site};
use falsum_relations::{AttemptResult, Role};

use crate::effects::Effects;
use crate::switch::AttemptLog;

const MIN_STEP_TIMEOUT: Duration = Duration::from_millis(1500);
const MIN_STEP_LIMIT: u64 = 5_000_000;

pub struct Candidate {
    pub id: String,
    pub digest: String,
    pub baseline: AttemptResult,
    pub reach: HashMap<Site, SiteCoverage>,
    /// The sites that are reached only on a freshly started app, because a cache answers for them afterwards.
    pub cached: HashSet<Site>,
    /// Whether coverage has been measured on a freshly started app.
    pub has_cold_coverage: bool,
    /// A mutant counts as having broken the app if a step takes longer than this, or a run exceeds `step_limit`.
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

    /// Adds the coverage of an attempt on a freshly started app.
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
