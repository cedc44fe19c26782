//! The baseline: running the tests with no mutant, to learn their cost, their reach and which of them can be trusted.

mod comparison;
mod failures;
mod faults;
mod head_start;
mod listing;
mod measure;
mod parts;
mod reference;
mod reliability;
mod tester;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use falsum_mutate::Site;
#[cfg(not(test))]
use falsum_sandbox::can_seal;

use self::failures::Failure;
pub use self::faults::{BrokenTests, Fault, find_faults};
use self::head_start::HeadStart;
pub use self::listing::{Listing, list};
use self::listing::{assemble, list_group};
use self::measure::Baseline;
use self::reference::Reference;
use self::tester::Tester;
#[cfg(test)]
use crate::fake::can_seal;
use crate::reuse::unaffected;
use crate::runner::{Conditions, Placement, Prepared, Settling, SwitchOn, TestGroup, TestGroups, Worker};
use crate::schedule::{Dispatcher, Verdicts};
use crate::suite::{HealthReport, Suite};
use crate::{BuildDir, Error, Event, Note, Pool, PreparedRun, Result, Subject, TestName, UnitContext};

/// What is known when the search's own baseline begins.
#[derive(Default)]
struct Beginning {
    /// The static sites that were reached while the runner prepared.
    static_sites: Vec<Site>,
    /// The groups that no edit and no mutant bears on.
    left_out: TestGroups,
    /// For the first of the other groups.
    head_starts: Vec<HeadStart>,
}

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
        let static_sites = pool.first().memory().static_reach()?;
        let (mut reference, mut beginning) = (None, Beginning { static_sites, ..Beginning::default() });
        match dir.own_command() {
            Some(command) if context.options.replaying => prepared.use_only(command),
            Some(command) if matches!(prepared.capabilities.settling, Settling::Spliced { .. }) => {
                beginning.left_out = unaffected::take_out(&context, &mut prepared, subjects, verdicts)?;
                let measured;
                (measured, beginning.head_starts) =
                    run_reference(context, pool, command, (dir, &prepared), verdicts)?;
                // Only the command shows that an edit has not broken a test file which reads the source.
                if !measured.outcome.passed() {
                    prepared.groups.append(&mut beginning.left_out);
                }
                reference = Some(measured);
            }
            _ => {}
        }
        let mut run =
            Self::new(context, prepared, Suite::default(), Dispatcher::new(context, verdicts, 0), pool);
        let measured = run.measure(pool, dir, subjects, reference.as_ref(), beginning);
        let Some(reference) = reference else { return measured.map(|()| run) };
        match measured {
            Err(error) if reference.can_replace_search(&error) => {
                let problem = (context.store.masked(&error.to_string()))
                    .lines()
                    .filter(|line| !line.is_empty())
                    .take(4)
                    .collect::<Vec<_>>()
                    .join("\n");
                (context.observe)(Event::Note(Note::OnlyOwnCommand { problem }));
                pool.stop.resume();
                pool.reset()?;
                run.prepared.use_only(dir.own_command().expect("the reference is that command"));
                run.measure(pool, dir, subjects, None, Beginning::default())?;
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
        self.reference = Some(Box::new(Self { workers: self.workers, ..run }));
        Ok(())
    }

    /// Fills in the suite and the health of its tests.
    fn measure(
        &mut self,
        pool: &mut Pool,
        dir: &dyn BuildDir,
        subjects: &[Subject],
        reference: Option<&Reference>,
        Beginning { static_sites, mut left_out, mut head_starts }: Beginning,
    ) -> Result<()> {
        let (context, verdicts, prepared) = (self.context, self.dispatcher.verdicts, &mut self.prepared);
        let placed = subjects.iter().zip(&prepared.placements);
        let open: Vec<Placement> = placed
            .filter(|(subject, _)| verdicts.needs_work(subject))
            .map(|(_, placement)| placement.clone())
            .collect();
        pool.uses_one_worker = !left_out.is_empty() && prepared.groups.len() <= unaffected::FEW_GROUPS;
        let failures = loop {
            (context.observe)(Event::Step("Running the tests without any mutant".to_owned()));
            let is_listed = |test: &&TestName| left_out.iter().all(|group| *test.file != *group.file());
            let passed = reference.and_then(Reference::passed_tests);
            let counted: Option<Vec<TestName>> =
                passed.map(|tests| tests.iter().filter(is_listed).cloned().collect());
            head_starts.resize_with(prepared.groups.len(), HeadStart::default);
            let jobs: Vec<_> = prepared.groups.iter().zip(&head_starts).collect();
            let rest = pool.map(&jobs, |worker, (group, start)| {
                start.listed.is_none().then(|| list_group(worker, &***group)).transpose()
            })?;
            let (listed, wholes): (Vec<_>, Vec<_>) = (head_starts.drain(..).zip(rest))
                .filter_map(|(start, listed)| Some((start.listed.or(listed)?, start.whole)))
                .unzip();
            let Listing { mut suite, names } = assemble(&context, prepared, &listed, counted.as_deref())?;
            suite.static_sites.extend(&static_sites);
            let others = passed.into_iter().flatten().filter(|test| !is_listed(test));
            let others =
                others.map(|test| TestName { file: context.folder.join(&test.file), ..test.clone() });
            context.outlines.add_test_digests(&mut suite, &names, &others.collect::<Vec<_>>());
            suite.outcomes = digest_of(passed.unwrap_or(&names));
            self.dispatcher = Dispatcher::new(context, verdicts, suite.tests.len());
            for (group, profile) in prepared.groups.iter().zip(&suite.groups) {
                for test in profile.tests.iter().filter(|_| group.unsupported_reason().is_some()) {
                    self.dispatcher.report(&suite, *test, &HealthReport::NeedsPlain)?;
                }
            }
            let mut tester = Tester::new(context.options, prepared);
            tester.limit = reference.map(Reference::longest_run);
            let baseline = Baseline::new(&context, tester, &self.dispatcher, suite);
            let failures;
            (self.suite, failures) = baseline.run(pool, &listed, wholes, wanted_sites(&open))?;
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

/// Runs the project's own command. Where confinement can keep the two apart, the search's baseline begins beside it.
fn run_reference<'a>(
    context: UnitContext<'a>,
    pool: &mut Pool,
    command: Box<dyn TestGroup>,
    build @ (dir, prepared): (&dyn BuildDir, &Prepared),
    verdicts: &'a Verdicts<'a>,
) -> Result<(Reference<'a>, Vec<HeadStart>)> {
    (context.observe)(Event::Step(format!("Running `{}`", command.key())));
    if pool.size() < 2 || !dir.undoes_writes() || !prepared.capabilities.isolation.is_warm() {
        return Ok((Reference::measure(context, pool, command, build, verdicts)?, Vec::new()));
    }
    let (stop, is_running) = (pool.stop.part(), AtomicBool::new(true));
    let (reference, head_starts) = pool.side_by_side(
        |pool| {
            let reference = Reference::measure(context, pool, command, build, verdicts);
            is_running.store(false, Relaxed);
            stop.after(reference.as_ref().map_or(Duration::ZERO, Reference::longest_run));
            reference
        },
        |pool| Tester::new(context.options, prepared).head_start(pool, &stop, || is_running.load(Relaxed)),
    );
    match (reference, head_starts) {
        // The other failure is the one that has stopped it.
        (Err(Error::Stopped), Err(error)) => Err(error),
        (reference, head_starts) => Ok((reference?, head_starts?)),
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
