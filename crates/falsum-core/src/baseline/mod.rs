//! The baseline: running the tests with no mutant, to learn their cost, their reach and which of them can be trusted.

mod failures;
mod listing;
mod measure;
mod reliability;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use falsum_mutate::Site;

pub use self::listing::{Listing, list};
use self::measure::Baseline;
use crate::reuse::unaffected;
use crate::runner::{Conditions, Placement, Prepared, SwitchOn, Worker};
use crate::schedule::{Dispatcher, Verdicts};
use crate::suite::HealthReport;
use crate::{BuildDir, Event, Pool, PreparedRun, Result, Subject, UnitContext};

impl<'a> PreparedRun<'a> {
    /// Runs the baseline on the build in `dir`. `subjects` are those for which it was prepared.
    pub fn start(
        context: UnitContext<'a>,
        pool: &mut Pool,
        (dir, mut prepared): (&dyn BuildDir, Prepared),
        subjects: &[Subject],
        verdicts: &'a Verdicts<'a>,
    ) -> Result<Self> {
        let placed = subjects.iter().zip(&prepared.placements);
        let open: Vec<Placement> = placed
            .filter(|(subject, _)| verdicts.is_open(subject))
            .map(|(_, placement)| placement.clone())
            .collect();
        let mut left_out = unaffected::take_out(&context, &mut prepared, subjects, verdicts)?;
        pool.uses_one_worker = !left_out.is_empty() && prepared.groups.len() <= unaffected::FEW_GROUPS;
        let (suite, dispatcher, failures) = loop {
            (context.observe)(Event::Step("Running the tests without any mutant".to_owned()));
            let Listing { suite, loaded, .. } = list(&context, pool, &prepared)?;
            let dispatcher = Dispatcher::new(context, verdicts, suite.tests.len());
            for (group, profile) in prepared.groups.iter().zip(&suite.groups) {
                for test in profile.tests.iter().filter(|_| group.unsupported_reason().is_some()) {
                    dispatcher.report(&suite, *test, &HealthReport::NeedsPlain)?;
                }
            }
            let wanted = wanted_sites(&open).filter(|_| !context.options.thorough);
            let (suite, failures) =
                Baseline::new(&context, &prepared, &dispatcher, suite).run(pool, &loaded, wanted)?;
            if left_out.is_empty() || !unaffected::are_needed(&suite, &prepared)? {
                break (suite, dispatcher, failures);
            }
            tracing::debug!(
                "the test files that were left out may see a mutant after all, so the baseline starts again"
            );
            prepared.groups.append(&mut left_out);
            pool.reset()?;
        };
        pool.uses_one_worker &= unaffected::is_little_work(&suite, open.len());
        let run = Self { context, prepared, suite, dispatcher, workers: pool.size() };
        run.check_failures(pool.first(), failures)?;
        run.find_polluters(pool.first(), dir)?;
        Ok(run)
    }

    /// Where nothing undoes their writes, finds the tests that leave files in the project. These must then run alone.
    fn find_polluters(&self, worker: &mut dyn Worker, dir: &dyn BuildDir) -> Result<()> {
        let suite = &self.suite;
        let was_polluted = || {
            let found = dir.is_polluted();
            dir.sync(&self.prepared.overlay).map(|()| found)
        };
        if dir.undoes_writes() || !was_polluted()? || suite.isolation().is_whole_command() {
            return Ok(());
        }
        for (index, test) in suite.tests.iter().enumerate() {
            let group = &suite.groups[test.group];
            if test.contained || group.is_idle {
                continue;
            }
            let (limits, fresh) = (test.cost.limits(None), group.needs_new_process);
            worker.memory().set_switch(SwitchOn::default(), None)?;
            let conditions = Conditions { limits, fresh, ..Conditions::default() };
            self.prepared.groups[test.group].run(worker, &[&test.name], conditions)?;
            if was_polluted()? {
                self.dispatcher.report(suite, index, &HealthReport::Pollutes)?;
            }
        }
        Ok(())
    }
}

/// The sites that a test must reach to matter. Gives `None` if a mutant takes the plain path, where every test does.
fn wanted_sites(placements: &[Placement]) -> Option<HashSet<Site>> {
    let mut sites = HashSet::new();
    for placement in placements {
        match placement {
            Placement::Switched { on, probe } => sites.extend([on.site, *probe]),
            Placement::Plain(_) => return None,
            _ => {}
        }
    }
    Some(sites)
}
