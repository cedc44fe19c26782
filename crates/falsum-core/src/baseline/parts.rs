//! Running the tests of a recorded group a second time, in a few interleaved parts.
//!
//! A test that finds a cache full does not run the code that has filled it, and yet depends on that code. Where what a
//! test reaches differs without some of the tests before it, only the whole group can judge. The parts also show which
//! tests need others, and under a seal which are contained.

use std::collections::{BTreeSet, HashSet};

use falsum_mutate::Site;

use super::can_seal;
use super::tester::{Measurement, Tester, Trial};
use crate::Result;
use crate::runner::{Outcome, Worker};

/// A reused process loads the tests anew for each part, whereas a fork costs little.
const REUSED_PARTS: usize = 2;
pub(super) const FORKED_PARTS: usize = 4;
/// How many tests go in the run after one that has broken its seal. Each run that keeps it doubles the number.
const AFTER_BREAK: usize = 16;

pub(super) fn interleaved<'a>(names: &[&'a str], count: usize) -> impl Iterator<Item = Vec<&'a str>> {
    (0..count.min(names.len())).map(move |first| names[first..].iter().step_by(count).copied().collect())
}

impl Tester<'_> {
    /// For a group that has passed in a reused process. Gives all that the parts reach, if they pass there too.
    pub(super) fn repeat_in_parts(
        &self,
        worker: &mut dyn Worker,
        group: usize,
        names: &[&str],
        whole: &mut Measurement,
    ) -> Result<Option<HashSet<Site>>> {
        if whole.run.records.is_empty() {
            return Ok(None);
        }
        let mut runs = Vec::new();
        for part in interleaved(names, REUSED_PARTS) {
            runs.extend(self.run_part(worker, group, &part, whole, false)?);
        }
        runs.iter().for_each(|part| whole.take_in(part));
        if runs.iter().all(Measurement::passed) {
            whole.cost.time = whole.cost.time.min(runs.iter().map(|part| part.cost.time).sum());
            return Ok(Some(runs.into_iter().flat_map(|part| part.reach).collect()));
        }
        // The process may be spoiled, and the next must have its first run behind it too.
        worker.stop_warm_processes();
        self.run(worker, group, names, Trial::default()).map(|_| None)
    }

    /// Runs some of the tests that `whole` has recorded. That takes several runs if some of them break a seal.
    pub(super) fn run_part(
        &self,
        worker: &mut dyn Worker,
        group: usize,
        names: &[&str],
        whole: &Measurement,
        fresh: bool,
    ) -> Result<Vec<Measurement>> {
        // A test may wait for ever for what an earlier one does.
        let trial = Trial { sealed: false, fresh, records: true, limit: whole.cost.limits(None).time };
        let (mut runs, mut unsealed, mut rest, mut count) = (Vec::new(), Vec::new(), names, names.len());
        if !can_seal() || whole.run.records.values().all(|test| test.contained.is_some()) {
            unsealed.extend(std::mem::take(&mut rest));
        }
        while !rest.is_empty() {
            let next = &rest[..count.min(rest.len())];
            let mut seen = self.run(worker, group, next, Trial { sealed: true, ..trial })?;
            seen.run.records.values_mut().for_each(|test| test.contained = Some(true));
            let done = match next.iter().position(|name| !seen.run.records.contains_key(*name)) {
                // Without switches the whole group runs for each mutant, so one such test decides for all.
                Some(_) if !self.has_switches => rest.len(),
                Some(index) if seen.run.outcome == Outcome::BrokeSeal => {
                    unsealed.push(next[index]);
                    count = AFTER_BREAK / 2;
                    index + 1
                }
                _ => next.len(),
            };
            (rest, count) = (&rest[done..], 2 * count);
            runs.push(seen);
        }
        if self.has_switches && !unsealed.is_empty() {
            runs.push(self.run(worker, group, &unsealed, trial)?);
        }
        Ok(runs)
    }
}

impl Measurement {
    /// Adds what a run of some of its tests has shown.
    pub(super) fn take_in(&mut self, part: &Self) {
        let failed = part.run.failed_tests.iter().filter(|name| self.run.records.contains_key(*name));
        self.failed_apart.extend(failed.cloned());
        self.run.finished.used_network |= part.run.finished.used_network;
        self.static_reach.extend(&part.static_reach);
        for (name, apart) in &part.run.records {
            let Some(test) = self.run.records.get_mut(name) else { continue };
            test.contained = apart.contained.map(|is| is && test.contained != Some(false)).or(test.contained);
            if test.reach != apart.reach && !self.failed_apart.contains(name) {
                let [one, other] = [&test.reach, &apart.reach].map(BTreeSet::from_iter);
                self.order_dependent.extend(one.symmetric_difference(&other).copied());
                test.reach = one.union(&other).map(|site| **site).collect();
            }
            // The first run has also warmed up the process.
            (test.time, test.steps) = (test.time.min(apart.time), test.steps.max(apart.steps));
        }
    }
}
