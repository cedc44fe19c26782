//! Rehearsing a campaign: its real build and baseline, then a sample of its mutants against the clock.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use falsum_core::confirm::Decision;
use falsum_core::runner::{Settling, Worker};
use falsum_core::schedule::{PlainWorker, Queues, SwitchedMutant, Verdicts, chunks, switched_plan};
use falsum_core::suite::Suite;
use falsum_core::{BuildDir, Error, Event, PlainReason, Pool, PreparedRun, Result, Subject, TestId, Verdict};
use falsum_mutate::MutantId;
use falsum_sandbox::StopReason;
use parking_lot::Mutex;
use regex::Regex;

use super::sample::{Estimate, Kind, Sample, Timing};
use super::stopwatch::{HangEvidence, Stopwatch, own_time};
use crate::assertions::pattern;
use crate::run::UnitRun;

/// A mutant for the plain path, and why.
type Plain<'a> = (Subject<'a>, Option<PlainReason>);

/// Past the time that it is always allowed, a rehearsal takes at most this share of what it predicts.
const SHARE: f64 = 0.14;
const LONGEST: Duration = Duration::from_secs(300);
/// With a standard error below this share, more tries would not help.
const PRECISE: f64 = 0.04;
/// The share of a hang in a test that reaches outside for which another worker waits.
const QUEUEING: f64 = 0.5;
/// Settling takes about this many runs of the suite, times the square root of the number of survivors.
const SETTLING_RUNS: f64 = 1.5;
const TICK: Duration = Duration::from_millis(50);

pub struct Rehearsal {
    pub build: Duration,
    pub baseline: Duration,
    /// One run of all tests.
    pub suite: Duration,
    pub estimate: Estimate,
    /// The work for each mutant that has any, in seconds.
    pub work: HashMap<MutantId, f64>,
    pub slow_tests: Vec<SlowTest>,
    pub load_time_mutants: usize,
    /// Why mutants take the plain path unasked, with their number.
    pub fallbacks: BTreeMap<PlainReason, usize>,
    /// The test command, if Falsum cannot look into it.
    pub command: Option<String>,
}

pub struct SlowTest {
    pub name: String,
    pub once: Duration,
    /// It waits more than it computes.
    pub sleeps: bool,
    pub runs_in_parallel: bool,
    /// In the whole campaign, in seconds.
    pub work: f64,
}

struct Rehearser<'a> {
    run: &'a PreparedRun<'a>,
    dir: &'a dyn BuildDir,
    /// The jobs: each switched mutant, and then each set of plain ones.
    switched: &'a [SwitchedMutant<'a>],
    plain: Vec<Vec<Plain<'a>>>,
    /// For each switched mutant, how many neighbours a campaign judges before it.
    places: Vec<usize>,
    sample: Mutex<Sample>,
    hang_evidence: HangEvidence,
    /// By job.
    killers: Mutex<BTreeMap<usize, TestId>>,
    last_killers: HashMap<MutantId, TestId>,
    fallbacks: Mutex<BTreeMap<PlainReason, usize>>,
}

/// In seconds. A lock that is not given back can cost the whole time limit, so such code is sampled more.
fn risk_of_hang(neighbours: &[SwitchedMutant]) -> f64 {
    static UNLOCKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)unlock\(|\.(release|notify\w*|done)\("));
    let spans = neighbours.iter().map(|mutant| mutant.subject.mutant.span);
    let (start, end) =
        spans.fold((usize::MAX, 0), |(start, end), span| (start.min(span.start), end.max(span.end)));
    if UNLOCKS.is_match(&neighbours[0].subject.file.text[start..end]) { 0.5 } else { 0.0 }
}

/// Stores no verdict. The sample may always take `allowance`, and the pool is stopped afterwards.
pub fn rehearse(
    unit: &UnitRun,
    pool: &mut Pool,
    subjects: &[Subject],
    verdicts: &Verdicts,
    allowance: Duration,
) -> Result<Rehearsal> {
    let began = Instant::now();
    let (dir, run) = unit.start(pool, subjects, verdicts)?;
    let build = run.prepared.build_time.min(began.elapsed());
    let Queues { switched, plain } = run.queue(subjects)?;
    let rehearser = Rehearser::new(&run, &*dir, &switched, plain)?;
    let baseline = began.elapsed() - build;
    (unit.run.observe)(Event::Step("Timing a sample of the mutants".to_owned()));
    rehearser.time_sample(pool, build + baseline, allowance)?;
    Ok(rehearser.conclude(build, baseline))
}

/// What one run of all tests takes.
fn time_of(suite: &Suite) -> Duration {
    suite.groups.iter().map(|group| group.cost.time).sum()
}

impl<'a> Rehearser<'a> {
    fn new(
        run: &'a PreparedRun,
        dir: &'a dyn BuildDir,
        switched: &'a [SwitchedMutant],
        plain: Vec<Plain<'a>>,
    ) -> Result<Self> {
        let suite = &run.suite;
        let mut fallbacks = BTreeMap::new();
        plain
            .iter()
            .filter_map(|(_, reason)| *reason)
            .for_each(|reason| *fallbacks.entry(reason).or_default() += 1);
        // Mutants are skipped by what survives on their line, so a line is tried as one.
        let is_one_job = |a: &Plain, b: &Plain| run.context.options.severity_skip && a.0.line() == b.0.line();
        let mut plain: Vec<Vec<Plain>> = plain.chunk_by(is_one_job).map(<[_]>::to_vec).collect();
        plain.iter_mut().for_each(|line| line.sort_by_key(|(subject, _)| subject.mutant.operator.severity()));
        let guess = (run.prepared.build_time / 2 + time_of(suite)).as_secs_f64();
        let risks = chunks(switched, switched.len()).flat_map(|chunk| vec![risk_of_hang(chunk); chunk.len()]);
        let first = switched.iter().zip(risks).map(|(mutant, risk)| {
            let plan = switched_plan(suite, mutant.probe, &[], None);
            let kind = if mutant.is_static(suite) { Kind::LoadTime } else { Kind::Switched };
            let time = |batch| suite.cost(batch).time.as_secs_f64();
            (kind, plan.iter().map(time).sum::<f64>() + if plan.is_empty() { 0.0 } else { risk })
        });
        let jobs: Vec<(Kind, f64)> = first.chain(plain.iter().map(|_| (Kind::Plain, guess))).collect();
        Ok(Self {
            run,
            dir,
            switched,
            plain,
            places: chunks(switched, switched.len()).flat_map(|chunk| 0..chunk.len()).collect(),
            sample: Mutex::new(Sample::new(&jobs, guess)),
            hang_evidence: HangEvidence::default(),
            killers: Mutex::default(),
            last_killers: run.context.store.last_killers()?,
            fallbacks: Mutex::new(fallbacks),
        })
    }

    fn time_sample(&self, pool: &mut Pool, setup: Duration, allowance: Duration) -> Result<()> {
        let (began, stop, workers) = (Instant::now(), pool.stop.clone(), pool.size());
        let is_enough = || {
            let estimate = self.sample.lock().totals();
            // A sample that has missed the expensive mutants so far would otherwise end soonest.
            let whole = setup.as_secs_f64() + (estimate.work() + estimate.variance.sqrt()) / workers as f64;
            let is_precise = estimate.tried >= 30 && estimate.variance.sqrt() < PRECISE * estimate.work();
            is_precise || began.elapsed() > LONGEST || (setup + began.elapsed()).as_secs_f64() > SHARE * whole
        };
        let ended = std::thread::scope(|threads| {
            let working = threads.spawn(|| pool.map(&vec![(); workers], |worker, ()| self.work(worker)));
            while !working.is_finished() {
                std::thread::sleep(TICK);
                if began.elapsed() > allowance && is_enough() {
                    stop.abandon();
                }
            }
            working.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        match ended {
            Err(Error::Stopped) if stop.reason() == Some(StopReason::Abandoned) => Ok(()),
            ended => ended.map(drop),
        }
    }

    fn work(&self, worker: &mut dyn Worker) -> Result<()> {
        let (mut builder, mut is_cold) = (None, true);
        loop {
            let next = self.sample.lock().next(worker.index() + 1 == self.run.workers);
            let Some((job, is_plain)) = next else { return Ok(()) };
            let (began, mut times) = (Instant::now(), Stopwatch::new(&self.run.suite, &self.hang_evidence));
            let is_first = if is_plain { builder.is_none() } else { std::mem::take(&mut is_cold) };
            let luck = if is_plain { 0.0 } else { self.chance_killer_is_known(job) };
            let tried = match is_plain {
                true => self.build_each(worker, &mut builder, job, &mut times),
                false => self.switch(worker, job, &mut times),
            };
            let verdict = tried.as_ref().ok().copied().flatten();
            let saved = times.avoidable().mul_f64(if verdict == Some(Verdict::Killed) { luck } else { 0.0 });
            let waits = times.saved + times.saved_in_turn.mul_f64(QUEUEING * (self.run.workers - 1) as f64);
            let seen = Timing {
                seconds: (began.elapsed() + waits).saturating_sub(saved).as_secs_f64(),
                is_hang: verdict == Some(Verdict::Timeout),
                is_survivor: verdict == Some(Verdict::Survived),
                falls_back: matches!(tried, Ok(None)),
                is_first,
                is_cut: tried.is_err(),
                by_test: times.by_test,
            };
            self.sample.lock().note(job, is_plain, seen);
            tried?;
        }
    }

    /// The chance that in a campaign a neighbour that is not in the sample has found this mutant's killer already.
    fn chance_killer_is_known(&self, job: usize) -> f64 {
        let place = self.places[job];
        let known = self.killers.lock().range(job - place..job).count();
        let has_own = self.last_killers.contains_key(&self.switched[job].subject.mutant.id);
        if has_own { 0.0 } else { (place - known) as f64 / (place + 1) as f64 }
    }

    /// `None` if the mutant needs a build of its own.
    fn switch(&self, worker: &mut dyn Worker, job: usize, times: &mut Stopwatch) -> Result<Option<Verdict>> {
        let (run, mutant) = (self.run, &self.switched[job]);
        let last = self.last_killers.get(&mutant.subject.mutant.id);
        let killers = self.killers.lock();
        let near = killers.range(job - self.places[job]..job).rev().map(|(_, killer)| killer);
        let likely: Vec<TestId> = last.into_iter().chain(near).copied().collect();
        drop(killers);
        Ok(match mutant.try_tests(run, worker, self.dir, &likely, true, times)?.0 {
            Decision::Judged(judgement) => {
                self.killers.lock().extend(judgement.killer.map(|killer| (job, killer)));
                Some(judgement.verdict)
            }
            Decision::NeedsPlain(reason) => {
                *self.fallbacks.lock().entry(reason).or_default() += 1;
                None
            }
        })
    }

    fn build_each(
        &self,
        worker: &mut dyn Worker,
        builder: &mut Option<PlainWorker<'a>>,
        job: usize,
        times: &mut Stopwatch,
    ) -> Result<Option<Verdict>> {
        let builder = match builder {
            Some(builder) => builder,
            // The first mirror may hold the switched build, which others still use.
            None => {
                let index =
                    if self.switched.is_empty() { worker.index() } else { self.run.workers - worker.index() };
                builder.insert(PlainWorker::new(self.run, self.run.context.dirs.open(index)?))
            }
        };
        let (mut gap, mut verdict) = (None, Verdict::Pending);
        for subject in self.subjects_of(job) {
            let severity = subject.mutant.operator.severity();
            if gap.is_none_or(|gap| gap == severity) {
                verdict = builder.try_tests(worker, subject, times)?.0.verdict;
                gap = gap.or((verdict == Verdict::Survived).then_some(severity));
            }
        }
        Ok(Some(if gap.is_some() { Verdict::Survived } else { verdict }))
    }

    fn subjects_of(&self, job: usize) -> Vec<Subject<'a>> {
        match job.checked_sub(self.switched.len()) {
            None => vec![self.switched[job].subject],
            Some(index) => self.plain[index].iter().map(|(subject, _)| *subject).collect(),
        }
    }

    /// In seconds of one worker.
    fn settling_time(&self, survivors: f64) -> f64 {
        let PreparedRun { suite, reference, .. } = self.run;
        let is_needed = !self.switched.is_empty() && suite.capabilities.settling != Settling::Needless;
        let runs = if is_needed { survivors.min(SETTLING_RUNS * survivors.sqrt()) } else { 0.0 };
        runs * time_of(reference.as_ref().map_or(suite, |own| &own.suite)).as_secs_f64()
    }

    fn conclude(self, build: Duration, baseline: Duration) -> Rehearsal {
        let (suite, mut estimate) = (&self.run.suite, self.sample.lock().estimate());
        estimate.add_to_survivors(self.settling_time(estimate.survivors));
        let shared = |(job, seconds): (&usize, &f64)| {
            let subjects = self.subjects_of(*job);
            let each = seconds / subjects.len() as f64;
            subjects.into_iter().map(move |subject| (subject.mutant.id, each))
        };
        let slow = estimate.by_test.iter().map(|(index, work)| {
            let (test, once) = (&suite.tests[*index], own_time(suite, *index));
            SlowTest {
                name: test.name.clone(),
                once,
                sleeps: 3 * test.cost.idle > once,
                runs_in_parallel: test.contained || suite.isolation().is_whole_command(),
                work: *work,
            }
        });
        Rehearsal {
            build,
            baseline,
            suite: time_of(suite),
            work: estimate.by_job.iter().flat_map(shared).collect(),
            slow_tests: slow.collect(),
            load_time_mutants: self.switched.iter().filter(|mutant| mutant.is_static(suite)).count(),
            fallbacks: self.fallbacks.lock().clone(),
            command: suite.isolation().is_whole_command().then(|| suite.groups[0].key.clone()),
            estimate,
        }
    }
}
