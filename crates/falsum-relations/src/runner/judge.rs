//! Judges one relation by running it as often as its verdict needs.
//!
//! A violation counts only if a second attempt shows the same. To be validated, a relation must pass several times.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use falsum_sandbox::at_path;

use super::Verdict;
use crate::Result;
use crate::catalogue::Cost;
use crate::compare::{NotPassed, Observation, RawObservation, compare};
use crate::files::relation::Relation;
use crate::harness::{App, AppEvent, EvidenceFiles, Executor, Harness, ReadTarget, RunError};
use crate::inconclusive::InconclusiveKind;
use crate::plan::{Plan, Run};

/// What source runs have read. The key is made of everything that can affect a reading.
pub type SourceCache = HashMap<String, Vec<RawObservation>>;

pub struct RelationJudge<'a> {
    pub harness: &'a Harness<'a>,
    pub app: &'a App,
    pub relation: &'a Relation,
    pub plan: &'a Plan,
    /// Only used under a budget, where identical source runs are executed once.
    pub source_cache: Option<&'a mut SourceCache>,
    /// For each run, the earlier observations to use in place of executing it, if there are any.
    pub reused: &'a [Option<&'a [RawObservation]>],
    pub stats: AttemptStats,
}

#[derive(Default)]
pub struct AttemptStats {
    pub loads: u32,
    /// The verdict of each attempt.
    pub verdicts: Vec<Verdict>,
    pub was_compared: bool,
}

pub struct Attempt {
    pub result: std::result::Result<String, NotPassed>,
    pub observations: Vec<Observation>,
    /// What each run has read.
    pub raw_observations: Vec<Vec<RawObservation>>,
    pub traces: Vec<PathBuf>,
}

impl Attempt {
    pub fn new(result: std::result::Result<String, NotPassed>) -> Self {
        Self { result, observations: Vec::new(), raw_observations: Vec::new(), traces: Vec::new() }
    }

    pub fn is_violation(&self) -> bool {
        matches!(self.result, Err(NotPassed::Violated(_)))
    }

    fn unstable(self, cause: String) -> Self {
        Self {
            result: Err(NotPassed::Inconclusive(
                InconclusiveKind::Unstable.because(format!("unstable: {cause}")),
            )),
            ..self
        }
    }

    /// Says which run has read something else than in `earlier`.
    fn drift(&self, earlier: &Self) -> Option<String> {
        let (old, new) = earlier
            .observations
            .iter()
            .zip(&self.observations)
            .find(|(old, new)| old.fingerprint() != new.fingerprint())?;
        let [old, now] = [old, new].map(|observation| super::RunSummary::from(observation).shows);
        let change = if old == now { format!("{old} that differ") } else { format!("{old}, and then {now}") };
        Some(format!("{} does not read the same twice: {change}", new.title()))
    }
}

impl RelationJudge<'_> {
    /// A pass counts only if it comes `passes` times with the same readings.
    pub fn judge(&mut self, passes: usize) -> Result<Attempt> {
        let evidence = self.harness.settings.home.join("evidence").join(&self.relation.id);
        let _ = fs::remove_dir_all(&evidence);
        let first = self.attempt(None)?;
        if first.is_violation() {
            fs::create_dir_all(&evidence).map_err(at_path(&evidence))?;
            // The source must run again, to tell changing data from a bug.
            self.source_cache = None;
            let second = self.attempt(Some(evidence))?;
            let instability = match Verdict::of(&second.result) {
                (Verdict::Violation | Verdict::Pass, _) if second.drift(&first).is_some() => {
                    second.drift(&first)
                }
                (Verdict::Violation, _) => None,
                (verdict, reason) => Some(format!("a second attempt gave {verdict}: {reason}")),
            };
            let at_first = Verdict::of(&first.result).1;
            return Ok(match instability {
                Some(instability) => second.unstable(format!("{instability}. At first, {at_first}")),
                None => second,
            });
        }
        for count in (2..=passes).take_while(|_| first.result.is_ok()) {
            let next = self.attempt(None)?;
            let instability = match Verdict::of(&next.result) {
                (Verdict::Pass, _) => next.drift(&first),
                (verdict, reason) => Some(format!("attempt {count} gave {verdict}: {reason}")),
            };
            if let Some(instability) = instability {
                return Ok(next.unstable(instability));
            }
        }
        Ok(first)
    }

    pub fn attempt(&mut self, evidence: Option<PathBuf>) -> Result<Attempt> {
        let mut attempt = Attempt::new(Ok(String::new()));
        for (index, run) in self.plan.runs.iter().enumerate() {
            let evidence_files =
                evidence.clone().map(|folder| EvidenceFiles { folder, prefix: format!("run-{}", index + 1) });
            let (raw_observations, done) = match self.reused.get(index) {
                Some(Some(raw_observations)) => (raw_observations.to_vec(), Ok(())),
                _ => self.execute(run, index, evidence_files, &mut attempt.traces),
            };
            self.harness.notify(AppEvent::Idle)?;
            attempt.raw_observations.push(raw_observations.clone());
            let mut take = |raw| {
                Observation::new(raw, self.harness.suite, self.relation)
                    .map(|observation| attempt.observations.push(observation))
            };
            let not_passed = match (done, raw_observations.into_iter().try_for_each(&mut take)) {
                (Err(RunError::Fatal(error)), _) => return Err(error),
                (Err(RunError::Failed(cause)), _) => NotPassed::Inconclusive(cause),
                (Ok(()), Err(not_passed)) => not_passed,
                (Ok(()), Ok(())) => continue,
            };
            attempt.result = Err(not_passed);
            break;
        }
        if attempt.result.is_ok() {
            attempt.result = compare(self.relation, &attempt.observations);
            // Only a real comparison seals the relation. Before that, its author has no result to tune it to.
            self.stats.was_compared |= attempt.result.is_ok() || attempt.is_violation();
        }
        self.stats.verdicts.push(Verdict::of(&attempt.result).0);
        Ok(attempt)
    }

    fn execute(
        &mut self,
        run: &Run,
        index: usize,
        evidence_files: Option<EvidenceFiles>,
        traces: &mut Vec<PathBuf>,
    ) -> (Vec<RawObservation>, std::result::Result<(), RunError>) {
        let Relation { projection, state, counts_only, .. } = self.relation;
        let (target, writes) =
            (ReadTarget { projection, relation: Some(self.relation) }, self.relation.cost() == Cost::K1);
        let facts = (
            run,
            projection,
            state.as_ref().map(|state| &state.projection),
            counts_only,
            target.signs(self.harness),
        );
        let key = serde_json::json!(facts).to_string();
        let mut source_cache = self.source_cache.as_mut().filter(|_| index == 0);
        if let Some(raw_observations) = source_cache.as_ref().and_then(|source_cache| source_cache.get(&key))
        {
            return (raw_observations.clone(), Ok(()));
        }
        let executor = self
            .app
            .prepare(self.harness, writes)
            .and_then(|()| Ok(self.harness.notify(AppEvent::RunStarting(index))?))
            .and_then(|()| Ok(Executor::new(self.harness, self.app, target, evidence_files)?));
        let (output, done) = match executor {
            Ok(executor) => executor.execute(run),
            Err(error) => return (Vec::new(), Err(error)),
        };
        self.stats.loads += output.loads;
        traces.extend(output.traces);
        if let Some(source_cache) = source_cache.as_mut().filter(|_| done.is_ok()) {
            source_cache.insert(key, output.raw_observations.clone());
        }
        (output.raw_observations, done)
    }
}
