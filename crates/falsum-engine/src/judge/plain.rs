//! The plain path: splice one mutant into a mirror, build, and run the tests as they are written.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use falsum_mutate::Severity;
use falsum_sandbox::{Ending, Mirror, Overlay};

use super::Session;
use super::baseline::set_aside;
use super::stopwatch::{Stopwatch, Times};
use super::suite::{Batch, Suite};
use super::switched::Fallback;
use super::trial::{Finding, Stage, Trial, clash_note};
use crate::inventory::Subject;
use crate::runner::{Build, Conditions, Depth, Groups, Outcome, Run, excerpt, is_disk_full};
use crate::worker::{Pool, Worker};
use crate::{Error, Event, Judgement, Result, Route, Verdict};

/// How often tests that have failed beside other workers are run alone, to tell a clash from bad luck.
const PROOF_RUNS: usize = 6;
const BUILD_FLOOR: Duration = Duration::from_secs(30);

pub fn judge(session: &Session, pool: &mut Pool, first: Mirror, mutants: &[Fallback]) -> Result<()> {
    let is_open = |(subject, _): &&Fallback| session.ledger.is_open(subject);
    let workers = pool.len().min(mutants.iter().filter(is_open).count());
    if workers == 0 {
        return Ok(());
    }
    let mut workshops = (1..workers)
        .map(|index| Ok(Workshop::new(session, session.court.state.mirror(index)?)))
        .collect::<Result<Vec<_>>>()?;
    workshops.insert(0, Workshop::new(session, first));
    let plan = plan(&session.suite);

    // Another round is needed only if a test was found unreliable and its verdicts were withdrawn.
    while let count @ 1.. = mutants.iter().filter(is_open).count() {
        (session.court.observe)(Event::Judging { count, how: "with a build each" });
        let waves = if session.rules.severity_skip { Severity::ALL.map(Some).to_vec() } else { vec![None] };
        for severity in waves {
            let mut wave: Vec<&Fallback> = mutants.iter().filter(is_open).collect();
            if let Some(severity) = severity {
                wave.retain(|(subject, _)| subject.mutant.operator.severity() == severity);
                skip_below_survivors(session, mutants, severity, &mut wave)?;
            }
            pool.map_with(&mut workshops, &wave, |worker, workshop, (subject, reason)| {
                let judgement = workshop.judge(worker, *subject, &plan, None)?;
                let route = reason.map_or(Route::Plain, |reason| Route::Fallback(reason.to_owned()));
                session.ledger.record(subject, Judgement { route, ..judgement })
            })?;
        }
    }
    Ok(())
}

/// All tests, in the order in which a mutant meets them.
pub fn plan(suite: &Suite) -> Vec<Batch> {
    let mut plan: Vec<Batch> = (0..suite.groups.len()).flat_map(|group| suite.as_written(group)).collect();
    if suite.habits.keeps_apart || suite.habits.stays_warm {
        plan.sort_by_cached_key(|batch| suite.cost(batch).time);
    }
    plan
}

/// The same for mutants that start on one line.
pub fn line<'a>(subject: &Subject<'a>) -> (&'a str, Option<usize>) {
    (&subject.file.path, subject.file.text[..subject.mutant.span.start].rfind('\n'))
}

/// Takes out of a wave the mutants on lines where a more severe one survived.
fn skip_below_survivors(
    session: &Session,
    all: &[Fallback],
    severity: Severity,
    wave: &mut Vec<&Fallback>,
) -> Result<()> {
    let more_severe = all
        .iter()
        .map(|(subject, _)| subject)
        .filter(|subject| subject.mutant.operator.severity() < severity);
    let gaps: HashSet<_> = more_severe
        .filter(|subject| session.ledger.verdict(subject) == Verdict::Survived)
        .map(line)
        .collect();
    for (subject, _) in wave.extract_if(.., |(subject, _)| gaps.contains(&line(subject))) {
        session.ledger.record(
            subject,
            Judgement::new(Verdict::Skipped, "skipped: a more severe mutant survived on this line"),
        )?;
    }
    Ok(())
}

/// One worker's mirror, and what is built in it.
pub struct Workshop<'a> {
    session: &'a Session<'a>,
    mirror: Mirror,
    subject: Option<Subject<'a>>,
    overlay: Overlay,
    /// Whether the mutant is in the build, how much was built, and the tests that came of it.
    built: Option<(bool, Depth, Groups)>,
    proven: bool,
}

impl<'a> Workshop<'a> {
    pub fn new(session: &'a Session<'a>, mirror: Mirror) -> Self {
        mirror.make_private();
        Self { session, mirror, subject: None, overlay: Overlay::new(), built: None, proven: false }
    }

    pub fn load(&mut self, subject: Option<Subject<'a>>) {
        (self.subject, self.built) = (subject, None);
    }

    /// With `times`, the trial is a rehearsal.
    pub fn judge(
        &mut self,
        worker: &mut Worker,
        subject: Subject<'a>,
        plan: &[Batch],
        mut times: Option<&mut Times>,
    ) -> Result<Judgement> {
        let (suite, groups) = (&self.session.suite, &self.session.prepared.groups);
        let seeing: Vec<Batch> =
            plan.iter().filter(|batch| groups[batch.group].sees(&subject.file.path)).cloned().collect();
        if seeing.is_empty() {
            self.load(Some(subject));
            return Ok(match self.ready(worker, &plan[0], true)?.map(|run| run.outcome) {
                Some(Outcome::DoesNotCompile(complaint)) => Judgement::new(Verdict::Unviable, complaint),
                Some(Outcome::Broken(cause)) => Judgement::new(Verdict::Error, cause),
                _ => Judgement::new(Verdict::Uncovered, "the tests do not load this file"),
            });
        }
        // A survivor proves a mirror as well as the original would, and that saves a build.
        if suite.habits.opaque || !plan.iter().all(|batch| suite.is_contained(batch)) {
            self.prove(worker, plan)?;
        }
        loop {
            self.load(Some(subject));
            let session = self.session;
            let finding = match times.as_deref_mut() {
                Some(times) => {
                    let stage = &mut Stopwatch { stage: self, suite, times };
                    Trial { session, worker, stage, fresh: false }.judge(&seeing)?
                }
                None => Trial { session, worker, stage: self, fresh: false }.judge(&seeing)?,
            };
            let Finding::Judged(judgement) = finding else {
                unreachable!("only a switched run asks for the plain path")
            };
            let revisions = suite.revisions.load(Relaxed);
            self.proven |= judgement.verdict == Verdict::Survived;
            self.prove(worker, plan)?;
            if suite.revisions.load(Relaxed) == revisions {
                return Ok(judgement);
            }
        }
    }

    pub fn run_unmutated(&mut self, worker: &mut Worker, batch: &Batch) -> Result<Run> {
        match self.ready(worker, batch, false)? {
            Some(decided) => Ok(decided),
            None => self.run(worker, batch, false, Conditions::default(), None),
        }
    }

    /// Makes sure that the tests pass in this mirror too. All workers do so at once, which shows up a clash.
    fn prove(&mut self, worker: &mut Worker, plan: &[Batch]) -> Result<()> {
        let (suite, observe) = (&self.session.suite, self.session.court.observe);
        if std::mem::replace(&mut self.proven, true) || (worker.index == 0 && !suite.habits.opaque) {
            return Ok(());
        }
        let may_differ = |batch: &Batch| !(suite.habits.keeps_apart && suite.is_contained(batch));
        for batch in
            plan.iter().filter(|batch| suite.groups[batch.group].depth == Depth::Quick && may_differ(batch))
        {
            let mut batch = batch.clone();
            batch.tests.retain(|test| !suite.tests[*test].flaky.load(Relaxed));
            if batch.tests.is_empty() {
                continue;
            }
            self.ready(worker, &batch, false)?;
            let run = suite.in_turn(&batch, false, || self.run_unmutated(worker, &batch))?;
            if suite.habits.needs_leftovers {
                self.mirror.keep_products(&self.session.court.state.snapshot);
            }
            if run.outcome == Outcome::Passed {
                continue;
            }
            let mut passes = 0;
            for _ in 0..PROOF_RUNS {
                self.restore()?;
                passes += usize::from(
                    suite.in_turn(&batch, true, || self.run_unmutated(worker, &batch))?.outcome
                        == Outcome::Passed,
                );
            }
            if passes == 0 {
                return Err(Error::CannotJudge(format!(
                    "the tests passed once with no mutant, but now fail with none:\n\n{}",
                    excerpt(&run.finished.output)
                )));
            }
            for test in suite.named(&batch, &run.culprits) {
                if passes < PROOF_RUNS || suite.tests[test].contained || self.session.workers == 1 {
                    set_aside(self.session.runner, suite, test, &run.culprits, observe);
                    self.session
                        .ledger
                        .withdraw(|judgement| judgement.killer == Some(suite.tests[test].id))?;
                } else if !suite.tests[test].exclusive.swap(true, Relaxed) {
                    suite.revisions.fetch_add(1, Relaxed);
                    observe(Event::Note(clash_note(&suite.tests[test].name)));
                }
            }
        }
        Ok(())
    }

    fn build(
        &mut self,
        worker: &mut Worker,
        mutated: bool,
        depth: Depth,
        limit: Option<Duration>,
    ) -> Result<Build> {
        self.built = None;
        self.overlay = self.session.prepared.base.clone();
        if let Some(Subject { file, mutant }) = self.subject.filter(|_| mutated) {
            self.overlay.insert(file.path.clone().into(), mutant.splice(&file.text).into());
        }
        self.sync()?;
        let build = worker
            .with_mutant(mutated, |worker| self.session.runner.build(worker, &self.mirror, depth, limit))?;
        self.mirror.keep_products(&self.session.court.state.snapshot);
        if self.session.prepared.habits.builds_in_place {
            self.mirror.keep_changes(&self.session.court.state.snapshot);
        }
        Ok(build)
    }

    fn sync(&self) -> Result<()> {
        Ok(self.mirror.sync(&self.session.court.state.snapshot, &self.overlay)?)
    }

    /// Builds the original, which must work, and gives the time that this took.
    fn build_original(&mut self, worker: &mut Worker, depth: Depth) -> Result<Duration> {
        let began = std::time::Instant::now();
        match self.build(worker, false, depth, None)? {
            Build::Ready(groups) => self.built = Some((false, depth, groups)),
            Build::Same(_) => unreachable!("only a mutant is compared with the original"),
            Build::Failed { finished, .. } => {
                return Err(Error::CannotJudge(format!(
                    "the project does not build without any mutant:\n\n{}",
                    excerpt(&finished.output)
                )));
            }
        }
        Ok(began.elapsed())
    }
}

impl Stage for Workshop<'_> {
    const SWITCHED: bool = false;

    fn ready(&mut self, worker: &mut Worker, batch: &Batch, mutated: bool) -> Result<Option<Run>> {
        let depth = self.session.suite.groups[batch.group].depth;
        if self
            .built
            .as_ref()
            .is_some_and(|(has_mutant, reached, _)| *has_mutant == mutated && *reached >= depth)
        {
            return Ok(None);
        } else if !mutated {
            return self.build_original(worker, depth).map(|_| None);
        }
        // With lints off, nothing stops a constant whose value is never reached.
        let mut limit = BUILD_FLOOR + 2 * self.session.prepared.build_time;
        for is_last_try in [false, true] {
            let (complaint, finished) = match self.build(worker, true, depth, Some(limit))? {
                Build::Ready(groups) => {
                    self.built = Some((true, depth, groups));
                    break;
                }
                Build::Same(proof) => {
                    return Ok(Some(Run::unstarted(Outcome::Equivalent(proof), String::new())));
                }
                Build::Failed { complaint, finished } => (complaint, finished),
            };
            let outcome = match (complaint, finished.ending) {
                (Some(complaint), _) if !is_disk_full(&finished) => Outcome::DoesNotCompile(complaint),
                // The fault may be the toolchain's or the machine's, and then the original fails too.
                _ if !is_last_try => {
                    limit = BUILD_FLOOR / 3 + 3 * self.build_original(worker, depth)?;
                    continue;
                }
                _ if is_disk_full(&finished) => Outcome::Broken("the disk is full".to_owned()),
                _ if finished.refusal.is_some() => Outcome::Failed.doubted(&finished),
                (_, Ending::OutOfTime) => Outcome::DoesNotCompile("the build does not end".to_owned()),
                (_, Ending::Exited(_)) if !finished.output.contains("SIGKILL") => {
                    Outcome::DoesNotCompile("the build fails".to_owned())
                }
                _ => Outcome::Broken("the build was ended from outside".to_owned()),
            };
            return Ok(Some(Run::unstarted(outcome, finished.output)));
        }
        Ok(None)
    }

    fn run(
        &mut self,
        worker: &mut Worker,
        batch: &Batch,
        mutated: bool,
        conditions: Conditions,
        _: Option<u64>,
    ) -> Result<Run> {
        let suite = &self.session.suite;
        let key = &suite.groups[batch.group].key;
        match self.built.iter().flat_map(|(.., groups)| groups).find(|group| group.key() == key) {
            Some(group) => {
                worker.with_mutant(mutated, |worker| group.run(worker, &suite.names(batch), conditions))
            }
            // A mutant can take a doctest with it, and then there is nothing to fail.
            None if suite.groups[batch.group].depth == Depth::Full => {
                Ok(Run::unstarted(Outcome::Passed, String::new()))
            }
            None => Ok(Run::unstarted(
                Outcome::Broken(format!("the build no longer has the tests of {key}")),
                String::new(),
            )),
        }
    }

    fn restore(&mut self) -> Result<()> {
        if self.mirror.undoes_writes() { Ok(()) } else { self.sync() }
    }
}
