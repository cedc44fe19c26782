//! Judging mutants with one runner: build, baseline, then the switched path and the plain one.

mod baseline;
mod bystanders;
mod carry;
mod explain;
mod ledger;
mod limits;
mod listing;
mod normal;
mod order;
mod plain;
mod reach;
mod rehearsal;
mod sample;
mod stopwatch;
mod suite;
mod switched;
mod trial;
mod witness;

use falsum_mutate::Site;
use falsum_sandbox::Mirror;

pub use ledger::Ledger;
pub use reach::Reach;
pub use rehearsal::{Rehearsal, SlowTest};
pub use sample::Kind;
pub use witness::{Hearing, Reaction};

use self::carry::Carrier;
use self::suite::Suite;
use self::switched::{Fallback, Wired};
use crate::inventory::{SourceFile, Subject};
use crate::precedent::Outlines;
use crate::runner::{Fate, Method, Preparation, Prepared, Rules, Runner};
use crate::state::State;
use crate::worker::Pool;
use crate::{Error, Event, Judgement, Observer, Result, Route, Verdict};

/// What all judging in one campaign shares.
pub struct Court<'a> {
    pub state: &'a State,
    pub files: Vec<&'a SourceFile>,
    pub outlines: &'a Outlines,
    pub observe: Observer<'a>,
}

/// One runner's build and baseline, which both paths work from.
struct Session<'a> {
    court: &'a Court<'a>,
    runner: &'a dyn Runner,
    rules: &'a Rules,
    prepared: Prepared,
    suite: Suite,
    workers: usize,
    ledger: &'a Ledger<'a>,
}

impl Court<'_> {
    /// Judges those of `subjects` that have no verdict in the ledger. They come in the inventory's order.
    pub fn judge(
        &self,
        pool: &mut Pool,
        method: &Method,
        subjects: &[Subject],
        ledger: &Ledger,
    ) -> Result<()> {
        match self.judge_tested(pool, method, subjects, ledger) {
            Err(Error::NoTests) if method.may_lack_tests => self.note_untested(method, subjects, ledger),
            judged => judged,
        }
    }

    pub fn note_untested(&self, method: &Method, subjects: &[Subject], ledger: &Ledger) -> Result<()> {
        (self.observe)(Event::Warning(format!("the project in ./{} has no tests", method.folder.display())));
        let open = subjects.iter().filter(|subject| ledger.is_open(subject));
        ledger.record_all(
            open.map(|subject| (*subject, Judgement::new(Verdict::Uncovered, "its project has no tests"))),
        )
    }

    /// As `judge`, but a project without tests is always an error.
    pub fn judge_tested(
        &self,
        pool: &mut Pool,
        method: &Method,
        subjects: &[Subject],
        ledger: &Ledger,
    ) -> Result<()> {
        let Some(first) = subjects.iter().find(|subject| ledger.is_open(subject)) else { return Ok(()) };
        if !method.folder.as_os_str().is_empty() {
            (self.observe)(Event::Note(format!("In {}/:", method.folder.display())));
        }
        self.in_unit(method, first.file.unit, subjects, |court, subjects| {
            let builds = method.builds(subjects);
            // A test that proves flaky in one build opens its kills in the earlier ones again.
            let turns = if builds.len() > 1 { 2 * builds.len() } else { 1 };
            for (index, build) in builds.iter().enumerate().cycle().take(turns) {
                if build.iter().any(|subject| ledger.is_open(subject)) {
                    if builds.len() > 1 {
                        (self.observe)(Event::Note(format!("Part {} of {}:", index + 1, builds.len())));
                    }
                    court.judge_here(pool, method, build, ledger)?;
                }
            }
            Ok(())
        })
    }

    /// A runner knows only its own unit, so for `work` all paths start from there.
    fn in_unit<T>(
        &self,
        method: &Method,
        unit: usize,
        subjects: &[Subject],
        mut work: impl FnMut(&Court, &[Subject]) -> Result<T>,
    ) -> Result<T> {
        let own = self.files.iter().copied().filter(|file| file.unit == unit);
        if method.folder.as_os_str().is_empty() {
            let court = Court { files: own.collect(), ..*self };
            return self.state.confined(self.observe, || work(&court, subjects));
        }
        let state = self.state.of_unit(method.folder)?;
        let files: Vec<SourceFile> = own.map(|file| file.below(&state.prefix)).collect();
        let subjects = Subject::among(subjects, &files, &state.prefix);
        let court = Court { state: &state, files: files.iter().collect(), ..*self };
        state.confined(self.observe, || work(&court, &subjects))
    }

    /// Builds the unit in its first mirror.
    fn prepare(
        &self,
        pool: &mut Pool,
        runner: &dyn Runner,
        rules: &Rules,
        subjects: &[Subject],
    ) -> Result<(Mirror, Prepared)> {
        let (Court { state, files, observe, .. }, switching) = (self, rules.switching);
        let mirror = state.mirror(0)?;
        pool.clear()?;
        let worker = pool.first();
        let job = Preparation {
            worker,
            state,
            mirror: &mirror,
            files,
            subjects,
            switching,
            last_site: 0,
            observe: *observe,
        };
        let prepared = runner.prepare(job)?;
        pool.resize_pages(prepared.last_site)?;
        pool.await_clearance()?;
        Ok((mirror, prepared))
    }

    fn judge_here(
        &self,
        pool: &mut Pool,
        method: &Method,
        subjects: &[Subject],
        ledger: &Ledger,
    ) -> Result<()> {
        let (mirror, prepared) = self.prepare(pool, &*method.runner, &method.rules, subjects)?;
        let session = self.open(pool, method, (&mirror, prepared), subjects, ledger)?;
        let stray = session.prepared.stray_reach()?;
        let (wired, mut unwired) = session.sort(subjects, &stray)?;
        let carrier = Carrier::new(&session, !stray.is_empty());
        unwired.extend(switched::judge(&session, pool, &mirror, &wired, &carrier)?);
        carrier.tell();
        bystanders::note(&session, &carrier)?;
        pool.clear()?;
        plain::judge(&session, pool, mirror, &unwired)
    }

    /// Runs the baseline on a build.
    fn open<'a>(
        &'a self,
        pool: &mut Pool,
        method: &'a Method,
        (mirror, mut prepared): (&Mirror, Prepared),
        subjects: &[Subject],
        ledger: &'a Ledger,
    ) -> Result<Session<'a>> {
        let (runner, rules) = (&*method.runner, &method.rules);
        let all: Vec<_> = subjects.iter().zip(prepared.fates.clone()).collect();
        let open: Vec<_> = all.iter().filter(|(subject, _)| ledger.is_open(subject)).collect();
        let mut spared = bystanders::set_aside(self, &mut prepared, rules, ledger, &all)?;
        pool.is_narrow = !spared.is_empty() && prepared.groups.len() <= bystanders::FEW_GROUPS;
        let (suite, failures) = loop {
            let surveyed =
                baseline::survey(self, pool, runner, &prepared, rules, open.iter().map(|(_, fate)| fate))?;
            if spared.is_empty() || !bystanders::are_needed(&surveyed.0, &prepared, &all)? {
                break surveyed;
            }
            prepared.groups.append(&mut spared);
            pool.clear()?;
        };
        pool.is_narrow &= bystanders::is_little_work(&suite, open.len());
        let session = Session { court: self, runner, rules, prepared, suite, workers: pool.len(), ledger };
        explain::explain(&session, pool.first(), failures)?;
        for advice in
            self.state.sandbox.refusals().iter().take(1).map(|refusal| self.state.advice_on(refusal))
        {
            (self.observe)(Event::Warning(
                format!("the tests pass, but may not run as usual.{advice}").replace("\n\n", " "),
            ));
        }
        baseline::find_litterers(&session, pool.first(), mirror)?;
        Ok(session)
    }
}

impl Session<'_> {
    /// Records what the build has settled, and gives the mutants for each path. `stray` are sites that no switch reaches.
    fn sort<'s>(
        &self,
        subjects: &[Subject<'s>],
        stray: &[Site],
    ) -> Result<(Vec<Wired<'s>>, Vec<Fallback<'s>>)> {
        let Self { rules, ledger, prepared, .. } = self;
        let (mut wired, mut unwired, mut settled) = (Vec::new(), Vec::new(), Vec::new());
        for (subject, fate) in subjects.iter().zip(&prepared.fates) {
            let mut settle = |judgement: Judgement| match (rules.replaying, ledger.is_open(subject)) {
                (true, _) => unwired.push((*subject, None)),
                (false, true) => settled.push((*subject, judgement)),
                (false, false) => {}
            };
            match fate {
                Fate::Switched { probe, .. } if stray.binary_search(probe).is_ok() => {
                    unwired.push((
                        *subject,
                        Some("it runs during the build, or in a process that no switch reaches"),
                    ));
                }
                Fate::Switched { on, probe } => {
                    wired.push(Wired { subject: *subject, on: *on, probe: *probe })
                }
                Fate::Plain(reason) => unwired.push((*subject, *reason)),
                Fate::Unviable(message) => settle(Judgement {
                    route: if rules.switching { Route::Switched } else { Route::Plain },
                    ..Judgement::new(Verdict::Unviable, message)
                }),
                Fate::Equivalent(proof) => {
                    settle(Judgement::new(Verdict::Ignored, format!("equivalent: {proof}")))
                }
                Fate::NotBuilt => settle(Judgement::new(Verdict::Ignored, "not in this build")),
                Fate::NotLoaded => {
                    settle(Judgement::new(Verdict::Uncovered, "the tests do not load this file"))
                }
            }
        }
        ledger.record_all(settled.into_iter())?;
        Ok((wired, unwired))
    }
}
