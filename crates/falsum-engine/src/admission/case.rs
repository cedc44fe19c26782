//! One relation on the app with no mutant: what it reads, and which code each of its runs reaches.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use falsum_mutate::{MutantId, Site};
use falsum_relations::{Role, Showing};

use super::ledger::Effects;
use super::switchboard::Trail;

const LEAST_PATIENCE: Duration = Duration::from_millis(1500);
const LEAST_STEPS: u64 = 5_000_000;

pub struct Case {
    pub id: String,
    pub digest: String,
    pub baseline: Showing,
    pub reach: HashMap<Site, Touch>,
    /// Sites that it reaches only on an app that has just started, since a cache answers for them afterwards.
    pub cached: HashSet<Site>,
    /// Whether those have been looked for.
    pub is_plumbed: bool,
    /// How long a step may take, and how much work a run, before a mutant is taken to have broken the app.
    pub patience: Duration,
    pub step_limit: u64,
    pub effects: Effects,
    /// The mutants under its `falsifiedBy`.
    pub earlier: HashSet<MutantId>,
    /// Why no more mutants can be tried against it.
    pub obstacle: Option<String>,
    pub page_loads: u32,
    pub time: Duration,
}

#[derive(Clone, Default)]
pub struct Touch {
    runs: Vec<usize>,
    pub in_source: bool,
    pub in_follow_up: bool,
    pub steps: u32,
}

impl Case {
    pub fn new(id: &str, baseline: Showing, trail: &Trail) -> Self {
        Self {
            id: id.to_owned(),
            digest: String::new(),
            reach: touches(trail),
            cached: HashSet::new(),
            is_plumbed: false,
            patience: LEAST_PATIENCE.max(3 * trail.slowest_step),
            step_limit: LEAST_STEPS.max(100 * trail.work),
            effects: Effects::new(),
            earlier: HashSet::new(),
            obstacle: None,
            page_loads: baseline.page_loads,
            time: Duration::ZERO,
            baseline,
        }
    }

    /// Takes in the trail of an attempt on an app that has just started.
    pub fn plumb(&mut self, trail: &Trail) {
        for (site, touch) in touches(trail) {
            self.reach.entry(site).or_insert_with(|| {
                self.cached.insert(site);
                touch
            });
        }
    }

    pub fn reaches_in(&self, site: Site, run: usize) -> bool {
        self.reach.get(&site).is_some_and(|touch| touch.runs.contains(&run))
    }
}

fn touches(trail: &Trail) -> HashMap<Site, Touch> {
    let mut reach: HashMap<Site, Touch> = HashMap::new();
    for (step, site) in trail.steps.iter().flat_map(|step| step.sites.iter().map(move |site| (step, *site))) {
        let touch = reach.entry(site).or_default();
        touch.runs.extend(Some(step.run).filter(|run| touch.runs.last() != Some(run)));
        touch.in_source |= step.role == Some(Role::Source);
        touch.in_follow_up |= step.role == Some(Role::FollowUp);
        touch.steps += 1;
    }
    reach
}
