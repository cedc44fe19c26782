//! Using the other workers while one runs the project's own command.

use std::collections::HashSet;

use falsum_sandbox::Stop;

use super::listing::{Listed, list_group};
use super::tester::{Measurement, Tester};
use crate::runner::Worker;
use crate::{Error, Pool, Result};

/// What was learned of one group. It has run with all its tests, since the command had not yet said which count.
#[derive(Default)]
pub(super) struct HeadStart {
    pub listed: Option<Listed>,
    pub whole: Option<Measurement>,
}

impl Tester<'_> {
    /// Lists and runs one group after another for as long as `may_go_on`. `stop` gives up those that are under way.
    pub(super) fn head_start(
        &self,
        pool: &mut Pool,
        stop: &Stop,
        may_go_on: impl Fn() -> bool + Sync,
    ) -> Result<Vec<HeadStart>> {
        let groups: Vec<usize> = (0..self.prepared.groups.len()).collect();
        pool.map(&groups, |worker, group| {
            let mut start = HeadStart::default();
            if !may_go_on() || stop.reason().is_some() {
                return Ok(start);
            }
            worker.set_tentative(Some(stop.clone()));
            let learned = self.learn(worker, *group, &mut start);
            worker.set_tentative(None);
            match learned {
                // The baseline will meet the same problem, if it is one.
                Err(error) if matches!(error, Error::Stopped) || error.is_about_project() => {
                    tracing::debug!(
                        group = self.prepared.groups[*group].key(),
                        "it must wait for the command"
                    );
                    worker.stop_warm_processes();
                    stop.abandon();
                    Ok(start)
                }
                learned => learned.map(|()| start),
            }
        })
    }

    fn learn(&self, worker: &mut dyn Worker, group: usize, start: &mut HeadStart) -> Result<()> {
        let listed = start.listed.insert(list_group(worker, &*self.prepared.groups[group])?);
        let names: Vec<&str> = listed.names.iter().map(String::as_str).collect();
        start.whole = self.run_group(worker, group, &names, listed)?;
        // The test that has failed may be one that the command leaves out.
        if start.whole.take_if(|whole| !whole.passed() || whole.run.records.is_empty()).is_some() {
            worker.stop_warm_processes();
        }
        Ok(())
    }
}

impl Measurement {
    /// Forgets the tests that do not count, and what only they reach.
    pub(super) fn keep_only(&mut self, names: &[&str]) {
        let names: HashSet<&str> = names.iter().copied().collect();
        let dropped = self.run.records.extract_if(|name, _| !names.contains(name.as_str()));
        let mut lost: HashSet<_> = dropped.flat_map(|(_, test)| test.reach).collect();
        lost.retain(|site| !self.run.records.values().any(|test| test.reach.binary_search(site).is_ok()));
        self.reach.retain(|site| !lost.contains(site));
        self.order_dependent.retain(|site| !lost.contains(site));
    }
}
