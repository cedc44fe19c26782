//! The baseline: running the tests with no mutant, to learn their cost, their reach and which of them can be trusted.

mod comparison;
mod failures;
mod faults;
mod listing;
mod measure;
mod reference;
mod reliability;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::time::Duration;

use falsum_mutate::Site;

use self::failures::Failure;
pub use self::faults::{BrokenTests, Fault, find_faults};
pub use self::listing::{Listing, list};
use self::measure::Baseline;
use self::reference::Reference;
use crate::reuse::unaffected;
use crate::runner::{Conditions, Placement, Prepared, SwitchOn, Worker};
use crate::schedule::{Dispatcher, Verdicts};
use crate::suite::{HealthReport, Suite};
use crate::{BuildDir, Event, Note, Pool, PreparedRun, Result, Subject, TestName, UnitContext};

/// No run of the baseline may take longer than this many times the project's own command, after the floor.
const MOST_SLOWDOWN: u32 = 20;
const LIMIT_FLOOR: Duration = Duration::from_secs(60);

impl<'a> PreparedRun<'a> {
    fn new(
        context: UnitContext<'a>,
        prepared: Prepared,
        suite: Suite,
        dispatcher: Dispatcher<'a>,
        pool: &Pool,
    ) -> Self {
        let (workers, reference, broken_by_switches) = (pool.size(), None, Vec::new());
        Self { context, prepared, suite, dispatcher, workers, reference, broken_by_switches }
    }

    /// Runs the baseline on the build in `dir`. `subjects` are those for which it was prepared.
    pub fn start(
        context: UnitContext<'a>,
        pool: &mut Pool,
        (dir, mut prepared): (&dyn BuildDir, Prepared),
        subjects: &[Subject],
        verdicts: &'a Verdicts<'a>,
    ) -> Result<Self> {
        let mut reference = None;
        if !context.options.replaying {
            reference = Reference::measure(context, pool, (dir, &prepared), verdicts)?;
        } else if let Some(command) = dir.own_command() {
            prepared.use_only(command);
        }
        let mut run =
            Self::new(context, prepared, Suite::default(), Dispatcher::new(context, verdicts, 0), pool);
        let measured = run.measure(pool, dir, subjects, reference.as_ref());
        let Some(reference) = reference else { return measured.map(|()| run) };
        match measured {
            Err(error) if reference.can_replace_search(&error) => {
                let problem = error
                    .to_string()
                    .lines()
                    .filter(|line| !line.is_empty())
                    .take(4)
                    .collect::<Vec<_>>()
                    .join("\n");
                (context.observe)(Event::Note(Note::OnlyOwnCommand { problem }));
                pool.stop.resume();
                pool.reset()?;
                run.prepared.use_only(dir.own_command().expect("the reference is that command"));
                run.measure(pool, dir, subjects, None)?;
            }
            Err(error) => return Err(error),
            Ok(()) => run.adopt(reference)?,
        }
        Ok(run)
    }

    /// Gives the project's own command the last word, unless it is flaky.
    fn adopt(&mut self, Reference { run, outcome, reach, is_flaky }: Reference<'a>) -> Result<()> {
        self.suite.may_miss_sites = reach.is_none();
        let missed = reach.into_iter().flatten().filter(|site| !self.suite.is_reached(*site));
        self.suite.missed_sites = missed.collect();
        if is_flaky || self.dispatcher.health().has_flaky_test() {
            (self.context.observe)(Event::Note(Note::OwnCommandFlaky));
            return Ok(());
        } else if !outcome.passed() {
            return Err(run.error_for(&[Failure {
                batch: run.suite.whole(0),
                tests: vec![0],
                run: outcome,
            }]));
        }
        self.reference = Some(Box::new(run));
        Ok(())
    }

    /// Fills in the suite and the health of its tests.
    fn measure(
        &mut self,
        pool: &mut Pool,
        dir: &dyn BuildDir,
        subjects: &[Subject],
        reference: Option<&Reference>,
    ) -> Result<()> {
        let (context, verdicts, prepared) = (self.context, self.dispatcher.verdicts, &mut self.prepared);
        let placed = subjects.iter().zip(&prepared.placements);
        let open: Vec<Placement> = placed
            .filter(|(subject, _)| verdicts.needs_work(subject))
            .map(|(_, placement)| placement.clone())
            .collect();
        // Only the project's own command shows that an edit has not broken a test file which reads the source.
        let mut left_out = match reference.filter(|reference| reference.outcome.passed()) {
            Some(_) => unaffected::take_out(&context, prepared, subjects, verdicts)?,
            None => Vec::new(),
        };
        pool.uses_one_worker = !left_out.is_empty() && prepared.groups.len() <= unaffected::FEW_GROUPS;
        let failures = loop {
            (context.observe)(Event::Step("Running the tests without any mutant".to_owned()));
            let is_listed = |test: &&TestName| left_out.iter().all(|group| *test.file != *group.file());
            let passed = reference.and_then(Reference::passed_tests);
            let listed: Option<Vec<TestName>> =
                passed.map(|tests| tests.iter().filter(is_listed).cloned().collect());
            let Listing { mut suite, loaded, names } = list(&context, pool, prepared, listed.as_deref())?;
            suite.outcomes = digest_of(passed.unwrap_or(&names));
            self.dispatcher = Dispatcher::new(context, verdicts, suite.tests.len());
            for (group, profile) in prepared.groups.iter().zip(&suite.groups) {
                for test in profile.tests.iter().filter(|_| group.unsupported_reason().is_some()) {
                    self.dispatcher.report(&suite, *test, &HealthReport::NeedsPlain)?;
                }
            }
            let mut baseline = Baseline::new(&context, prepared, &self.dispatcher, suite);
            baseline.limit =
                reference.map(|reference| LIMIT_FLOOR + MOST_SLOWDOWN * reference.outcome.finished.elapsed);
            let failures;
            (self.suite, failures) = baseline.run(pool, &loaded, wanted_sites(&open))?;
            if left_out.is_empty() || !unaffected::are_needed(&self.suite, prepared)? {
                break failures;
            }
            tracing::debug!(
                "the test files that were left out may see a mutant after all, so the baseline starts again"
            );
            prepared.groups.append(&mut left_out);
            pool.reset()?;
        };
        pool.uses_one_worker &= unaffected::is_little_work(&self.suite, open.len());
        self.broken_by_switches = self.check_failures(pool.first(), failures)?;
        self.find_polluters(pool.first(), dir)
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

fn digest_of(tests: &[TestName]) -> String {
    let mut sorted = tests.to_vec();
    sorted.sort();
    blake3::hash(format!("{sorted:?}").as_bytes()).to_hex()[..16].to_owned()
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
