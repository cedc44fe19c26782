//! Judging one relation: an attempt, a second one before any violation is believed, and more to validate it.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use falsum_sandbox::at_path;

use super::Verdict;
use crate::Result;
use crate::catalogue::Cost;
use crate::compare::{Glance, Objection, Sight, compare};
use crate::files::relation::Relation;
use crate::hindrance::HindranceKind;
use crate::plan::{Plan, Run};
use crate::stage::{App, Mishap, Moment, Performer, Recording, Stage, Subject};

/// What source flows have read, by all that bears on it.
pub type Sources = HashMap<String, Vec<Glance>>;

pub struct Trial<'a> {
    pub stage: &'a Stage<'a>,
    pub app: &'a App,
    pub relation: &'a Relation,
    pub plan: &'a Plan,
    /// Present under a budget, where identical source flows run once.
    pub sources: Option<&'a mut Sources>,
    /// For each run, what it has read before, if it need not be done again.
    pub settled: &'a [Option<&'a [Glance]>],
    pub tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    pub loads: u32,
    /// Of each attempt.
    pub verdicts: Vec<Verdict>,
    pub was_compared: bool,
}

pub struct Attempt {
    pub ruling: std::result::Result<String, Objection>,
    pub sights: Vec<Sight>,
    /// What each run has read.
    pub glances: Vec<Vec<Glance>>,
    pub traces: Vec<PathBuf>,
}

impl Attempt {
    pub fn new(ruling: std::result::Result<String, Objection>) -> Self {
        Self { ruling, sights: Vec::new(), glances: Vec::new(), traces: Vec::new() }
    }

    pub fn is_violation(&self) -> bool {
        matches!(self.ruling, Err(Objection::Violated(_)))
    }

    fn unstable(self, cause: String) -> Self {
        Self {
            ruling: Err(Objection::Inconclusive(
                HindranceKind::Unstable.because(format!("unstable: {cause}")),
            )),
            ..self
        }
    }

    /// Says which run has read something else than in `earlier`.
    fn drift(&self, earlier: &Self) -> Option<String> {
        let (old, new) = earlier
            .sights
            .iter()
            .zip(&self.sights)
            .find(|(old, new)| old.fingerprint() != new.fingerprint())?;
        let [old, now] = [old, new].map(|sight| super::Glimpse::from(sight).shows);
        let change = if old == now { format!("{old} that differ") } else { format!("{old}, and then {now}") };
        Some(format!("{} does not read the same twice: {change}", new.title()))
    }
}

impl Trial<'_> {
    /// A pass must come `passes` times, with the same readings.
    pub fn judge(&mut self, passes: usize) -> Result<Attempt> {
        let evidence = self.stage.settings.home.join("evidence").join(&self.relation.id);
        let _ = fs::remove_dir_all(&evidence);
        let first = self.attempt(None)?;
        if first.is_violation() {
            fs::create_dir_all(&evidence).map_err(at_path(&evidence))?;
            // The source must run again, to tell drift from a bug.
            self.sources = None;
            let second = self.attempt(Some(evidence))?;
            let doubt = match Verdict::of(&second.ruling) {
                (Verdict::Violation | Verdict::Pass, _) if second.drift(&first).is_some() => {
                    second.drift(&first)
                }
                (Verdict::Violation, _) => None,
                (verdict, reason) => Some(format!("a second attempt gave {verdict}: {reason}")),
            };
            let at_first = Verdict::of(&first.ruling).1;
            return Ok(match doubt {
                Some(doubt) => second.unstable(format!("{doubt}. At first, {at_first}")),
                None => second,
            });
        }
        for count in (2..=passes).take_while(|_| first.ruling.is_ok()) {
            let next = self.attempt(None)?;
            let doubt = match Verdict::of(&next.ruling) {
                (Verdict::Pass, _) => next.drift(&first),
                (verdict, reason) => Some(format!("attempt {count} gave {verdict}: {reason}")),
            };
            if let Some(doubt) = doubt {
                return Ok(next.unstable(doubt));
            }
        }
        Ok(first)
    }

    pub fn attempt(&mut self, evidence: Option<PathBuf>) -> Result<Attempt> {
        let mut attempt = Attempt::new(Ok(String::new()));
        for (index, run) in self.plan.runs.iter().enumerate() {
            let recording =
                evidence.clone().map(|folder| Recording { folder, prefix: format!("run-{}", index + 1) });
            let (glances, done) = match self.settled.get(index) {
                Some(Some(glances)) => (glances.to_vec(), Ok(())),
                _ => self.perform(run, index, recording, &mut attempt.traces),
            };
            self.stage.tell(Moment::Idle)?;
            attempt.glances.push(glances.clone());
            let mut take = |glance| {
                Sight::new(glance, self.stage.library, self.relation).map(|sight| attempt.sights.push(sight))
            };
            let objection = match (done, glances.into_iter().try_for_each(&mut take)) {
                (Err(Mishap::Fatal(error)), _) => return Err(error),
                (Err(Mishap::Failed(cause)), _) => Objection::Inconclusive(cause),
                (Ok(()), Err(objection)) => objection,
                (Ok(()), Ok(())) => continue,
            };
            attempt.ruling = Err(objection);
            break;
        }
        if attempt.ruling.is_ok() {
            attempt.ruling = compare(self.relation, &attempt.sights);
            // An author who has seen no result yet cannot tune to it.
            self.tally.was_compared |= attempt.ruling.is_ok() || attempt.is_violation();
        }
        self.tally.verdicts.push(Verdict::of(&attempt.ruling).0);
        Ok(attempt)
    }

    fn perform(
        &mut self,
        run: &Run,
        index: usize,
        recording: Option<Recording>,
        traces: &mut Vec<PathBuf>,
    ) -> (Vec<Glance>, std::result::Result<(), Mishap>) {
        let Relation { projection, state, counts_only, .. } = self.relation;
        let (subject, writes) =
            (Subject { projection, relation: Some(self.relation) }, self.relation.cost() == Cost::K1);
        let facts = (
            run,
            projection,
            state.as_ref().map(|state| &state.projection),
            counts_only,
            subject.signs(self.stage),
        );
        let key = serde_json::json!(facts).to_string();
        let mut sources = self.sources.as_mut().filter(|_| index == 0);
        if let Some(glances) = sources.as_ref().and_then(|sources| sources.get(&key)) {
            return (glances.clone(), Ok(()));
        }
        let performer = self
            .app
            .prepare(self.stage, writes)
            .and_then(|()| Ok(self.stage.tell(Moment::Running(index))?))
            .and_then(|()| Ok(Performer::new(self.stage, self.app, subject, recording)?));
        let (performance, done) = match performer {
            Ok(performer) => performer.perform(run),
            Err(mishap) => return (Vec::new(), Err(mishap)),
        };
        self.tally.loads += performance.loads;
        traces.extend(performance.traces);
        if let Some(sources) = sources.as_mut().filter(|_| done.is_ok()) {
            sources.insert(key, performance.glances.clone());
        }
        (performance.glances, done)
    }
}
