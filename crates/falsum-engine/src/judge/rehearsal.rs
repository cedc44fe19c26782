//! Rehearsing a campaign: its real build and baseline, then a sample of its mutants against the clock.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use falsum_mutate::MutantId;
use falsum_sandbox::{Mirror, StopReason};
use parking_lot::Mutex;
use regex::Regex;

use super::plain::{self, Workshop};
use super::sample::{Estimate, Kind, Observation, Sample};
use super::stopwatch::{Lateness, Stopwatch, Times};
use super::switched::{self, Fallback, Switch, Wired};
use super::trial::Finding;
use super::{Court, Ledger, Session};
use crate::assertions::pattern;
use crate::inventory::Subject;
use crate::runner::Method;
use crate::verdict::TestId;
use crate::worker::{Pool, Worker};
use crate::{Error, Event, Result, Verdict};

/// Past the time that it is always allowed, a rehearsal takes at most this share of what it predicts.
const SHARE: f64 = 0.14;
const LONGEST: Duration = Duration::from_secs(300);
/// With a standard error below this share, more tries would not help.
const PRECISE: f64 = 0.04;
/// The share of a hang in a test that reaches outside for which another worker waits.
const QUEUEING: f64 = 0.5;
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
    pub fallbacks: BTreeMap<&'static str, usize>,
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
    session: &'a Session<'a>,
    mirror: &'a Mirror,
    /// The jobs: each switched mutant, and then each set of plain ones.
    wired: &'a [Wired<'a>],
    unwired: Vec<Vec<Fallback<'a>>>,
    /// For each switched mutant, how many neighbours a campaign judges before it.
    places: Vec<usize>,
    sample: Mutex<Sample>,
    lateness: Lateness,
    /// By job.
    killers: Mutex<BTreeMap<usize, TestId>>,
    last_killers: HashMap<MutantId, TestId>,
    fallbacks: Mutex<BTreeMap<&'static str, usize>>,
}

/// In seconds. A lock that is not given back can cost the whole time limit, so such code is sampled more.
fn risk_of_hang(neighbours: &[Wired]) -> f64 {
    static UNLOCKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)unlock\(|\.(release|notify\w*|done)\("));
    let spans = neighbours.iter().map(|mutant| mutant.subject.mutant.span);
    let (start, end) =
        spans.fold((usize::MAX, 0), |(start, end), span| (start.min(span.start), end.max(span.end)));
    if UNLOCKS.is_match(&neighbours[0].subject.file.text[start..end]) { 0.5 } else { 0.0 }
}

impl Court<'_> {
    /// Stores no verdict. The sample may always take `allowance`, and the pool is spent afterwards.
    pub fn rehearse(
        &self,
        pool: &mut Pool,
        method: &Method,
        subjects: &[Subject],
        ledger: &Ledger,
        allowance: Duration,
    ) -> Result<Rehearsal> {
        let began = Instant::now();
        self.in_unit(method, subjects[0].file.unit, subjects, |court, subjects| {
            let (mirror, prepared) = court.prepare(pool, &*method.runner, &method.rules, subjects)?;
            let build = began.elapsed();
            let session = court.open(pool, method, (&mirror, prepared), subjects, ledger)?;
            let (wired, unwired) = session.sort(subjects, &session.prepared.stray_reach()?)?;
            let rehearser = Rehearser::new(&session, &mirror, &wired, unwired)?;
            let baseline = began.elapsed() - build;
            (court.observe)(Event::Step("Timing a sample of the mutants".to_owned()));
            rehearser.run(pool, build + baseline, allowance)?;
            Ok(rehearser.conclude(build, baseline))
        })
    }
}

impl<'a> Rehearser<'a> {
    fn new(
        session: &'a Session,
        mirror: &'a Mirror,
        wired: &'a [Wired],
        unwired: Vec<Fallback<'a>>,
    ) -> Result<Self> {
        let suite = &session.suite;
        let mut fallbacks = BTreeMap::new();
        unwired
            .iter()
            .filter_map(|(_, reason)| *reason)
            .for_each(|reason| *fallbacks.entry(reason).or_default() += 1);
        // Mutants are skipped by what survives on their line, so a line is tried as one.
        let is_one_job = |a: &Fallback, b: &Fallback| {
            session.rules.severity_skip && plain::line(&a.0) == plain::line(&b.0)
        };
        let mut unwired: Vec<Vec<Fallback>> = unwired.chunk_by(is_one_job).map(<[_]>::to_vec).collect();
        unwired
            .iter_mut()
            .for_each(|line| line.sort_by_key(|(subject, _)| subject.mutant.operator.severity()));
        let guess = (session.prepared.build_time / 2 + suite.time()).as_secs_f64();
        let risks = switched::chunks(wired).flat_map(|chunk| vec![risk_of_hang(chunk); chunk.len()]);
        let switched = wired.iter().zip(risks).map(|(mutant, risk)| {
            let plan = super::order::plan(suite, mutant.probe, &[], session.rules.thorough);
            let kind = if mutant.is_static(suite) { Kind::LoadTime } else { Kind::Switched };
            let time = |batch| suite.cost(batch).time.as_secs_f64();
            (kind, plan.iter().map(time).sum::<f64>() + if plan.is_empty() { 0.0 } else { risk })
        });
        let jobs: Vec<(Kind, f64)> = switched.chain(unwired.iter().map(|_| (Kind::Plain, guess))).collect();
        Ok(Self {
            session,
            mirror,
            wired,
            unwired,
            places: switched::chunks(wired).flat_map(|chunk| 0..chunk.len()).collect(),
            sample: Mutex::new(Sample::new(&jobs, guess)),
            lateness: Lateness::default(),
            killers: Mutex::default(),
            last_killers: session.court.state.store.last_killers()?,
            fallbacks: Mutex::new(fallbacks),
        })
    }

    fn run(&self, pool: &mut Pool, setup: Duration, allowance: Duration) -> Result<()> {
        let (began, stop, workers) = (Instant::now(), pool.stop.clone(), pool.len());
        let is_enough = || {
            let estimate = self.sample.lock().totals();
            // A sample that has missed the dear mutants so far would otherwise end soonest.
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

    fn work(&self, worker: &mut Worker) -> Result<()> {
        let (mut workshop, mut is_cold) = (None, true);
        loop {
            let next = self.sample.lock().next(worker.index + 1 == self.session.workers);
            let Some((job, is_plain)) = next else { return Ok(()) };
            let (began, mut times) = (Instant::now(), Times::new(&self.lateness));
            let is_first = if is_plain { workshop.is_none() } else { std::mem::take(&mut is_cold) };
            let luck = if is_plain { 0.0 } else { self.luck(job) };
            let tried = match is_plain {
                true => self.build_each(worker, &mut workshop, job, &mut times),
                false => self.switch(worker, job, &mut times),
            };
            let verdict = tried.as_ref().ok().copied().flatten();
            let saved = times.avoidable().mul_f64(if verdict == Some(Verdict::Killed) { luck } else { 0.0 });
            let waits =
                times.spared + times.spared_in_turn.mul_f64(QUEUEING * (self.session.workers - 1) as f64);
            let seen = Observation {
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
    fn luck(&self, job: usize) -> f64 {
        let place = self.places[job];
        let known = self.killers.lock().range(job - place..job).count();
        let has_own = self.last_killers.contains_key(&self.wired[job].subject.mutant.id);
        if has_own { 0.0 } else { (place - known) as f64 / (place + 1) as f64 }
    }

    /// `None` if the mutant needs a build of its own.
    fn switch(&self, worker: &mut Worker, job: usize, times: &mut Times) -> Result<Option<Verdict>> {
        let (session, mutant) = (self.session, &self.wired[job]);
        let last = self.last_killers.get(&mutant.subject.mutant.id);
        let killers = self.killers.lock();
        let near = killers.range(job - self.places[job]..job).rev().map(|(_, killer)| killer);
        let likely: Vec<TestId> = last.into_iter().chain(near).copied().collect();
        drop(killers);
        let stage = &mut Switch { session, mirror: self.mirror, on: mutant.on };
        let finding =
            mutant.judge(session, worker, &mut Stopwatch { stage, suite: &session.suite, times }, &likely)?;
        Ok(match switched::heeding_objections(session, &mutant.subject, finding) {
            Finding::Judged(judgement) => {
                self.killers.lock().extend(judgement.killer.map(|killer| (job, killer)));
                Some(judgement.verdict)
            }
            Finding::NeedsPlain(reason) => {
                *self.fallbacks.lock().entry(reason).or_default() += 1;
                None
            }
        })
    }

    fn build_each(
        &self,
        worker: &mut Worker,
        workshop: &mut Option<Workshop<'a>>,
        job: usize,
        times: &mut Times,
    ) -> Result<Option<Verdict>> {
        let workshop = match workshop {
            Some(workshop) => workshop,
            // The first mirror may hold the switched build, which others still use.
            None => {
                let index =
                    if self.wired.is_empty() { worker.index } else { self.session.workers - worker.index };
                workshop.insert(Workshop::new(self.session, self.session.court.state.mirror(index)?))
            }
        };
        let (plan, mut gap, mut verdict) = (plain::plan(&self.session.suite), None, Verdict::Pending);
        for subject in self.subjects_of(job) {
            let severity = subject.mutant.operator.severity();
            if gap.is_none_or(|gap| gap == severity) {
                verdict = workshop.judge(worker, subject, &plan, Some(times))?.verdict;
                gap = gap.or((verdict == Verdict::Survived).then_some(severity));
            }
        }
        Ok(Some(if gap.is_some() { Verdict::Survived } else { verdict }))
    }

    fn subjects_of(&self, job: usize) -> Vec<Subject<'a>> {
        match job.checked_sub(self.wired.len()) {
            None => vec![self.wired[job].subject],
            Some(index) => self.unwired[index].iter().map(|(subject, _)| *subject).collect(),
        }
    }

    fn conclude(self, build: Duration, baseline: Duration) -> Rehearsal {
        let (suite, estimate) = (&self.session.suite, self.sample.lock().estimate());
        let shared = |(job, seconds): (&usize, &f64)| {
            let subjects = self.subjects_of(*job);
            let each = seconds / subjects.len() as f64;
            subjects.into_iter().map(move |subject| (subject.mutant.id, each))
        };
        let slow = estimate.by_test.iter().map(|(index, work)| {
            let (test, once) = (&suite.tests[*index], suite.own_time(*index));
            SlowTest {
                name: test.name.clone(),
                once,
                sleeps: 3 * test.cost.idle > once,
                runs_in_parallel: test.contained || suite.habits.opaque,
                work: *work,
            }
        });
        Rehearsal {
            build,
            baseline,
            suite: suite.time(),
            work: estimate.by_job.iter().flat_map(shared).collect(),
            slow_tests: slow.collect(),
            load_time_mutants: self.wired.iter().filter(|mutant| mutant.is_static(suite)).count(),
            fallbacks: self.fallbacks.lock().clone(),
            command: suite.habits.opaque.then(|| suite.groups[0].key.clone()),
            estimate,
        }
    }
}
