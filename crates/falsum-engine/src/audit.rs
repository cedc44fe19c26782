//! Replaying a sample of stored verdicts on the plain path, which is what defines them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use falsum_mutate::MutantId;
use falsum_sandbox::Stop;

use crate::inventory::{Inventory, Subject};
use crate::judge::{Court, Ledger};
use crate::precedent::Outlines;
use crate::runner::Methods;
use crate::runner::Rules;
use crate::state::State;
use crate::stored::stored_settings;
use crate::worker::Pool;
use crate::{Access, Error, Observer, Project, Report, Result, Settings, Verdict};

/// Replays are kept apart, so that an audit changes no stored verdict.
const METHOD: &str = "audit";

pub struct Audit {
    /// The sampled mutants, with their stored verdicts.
    pub sample: Report,
    /// What the plain path found, where that differs.
    pub disagreements: HashMap<MutantId, Verdict>,
}

pub struct Sample {
    pub size: usize,
    pub seed: u64,
    pub jobs: Option<usize>,
    /// The file that the report goes to.
    pub output: Option<PathBuf>,
    pub access: Access,
}

/// Replays verdicts under the last run's settings, taking each kind of verdict in turn.
pub fn audit(project: &Project, wanted: &Sample, stop: &Stop, observe: Observer) -> Result<Audit> {
    let stored = stored_settings(project)?.ok_or_else(|| {
        Error::CannotJudge("there is no verdict to audit; start with `falsum run`".to_owned())
    })?;
    let settings = Settings { jobs: wanted.jobs, ..stored };

    let state = State::open(project, wanted.output.as_deref(), &wanted.access)?;
    if !state.store.is_about(&state.digest)? {
        return Err(Error::CannotJudge(
            "the project has changed since its verdicts were stored; `falsum run` renews them".to_owned(),
        ));
    }
    let mut sample = state.store.report()?;
    let chosen = draw(&sample, wanted.size, wanted.seed);
    sample.retain(|_, judged| chosen.contains_key(&judged.mutant.id));

    let inventory = Inventory::whole(project, &state.snapshot)?;
    let (methods, used) = (Methods::new(project, &settings, &state)?, state.store.methods()?);
    let mut candidates = Vec::new();
    for share in inventory.0.iter().map(|file| methods.share_of(file)).collect::<BTreeSet<_>>() {
        let found = [methods.first(share), methods.whole(share), methods.retest(share.unit)];
        candidates.extend(found.into_iter().flatten().map(|method| (share.unit, method)));
    }
    let court =
        Court { state: &state, files: inventory.0.iter().collect(), outlines: &Outlines::default(), observe };
    let mut pool = Pool::start(&state, &settings, stop)?;
    let mut replayed = HashMap::new();
    for (unit, mut method) in candidates {
        let is_due = |id: &MutantId| {
            chosen.contains_key(id) && used.get(id) == Some(&method.key) && !replayed.contains_key(id)
        };
        let subjects: Vec<Subject> = inventory
            .subjects()
            .filter(|subject| subject.file.unit == unit && is_due(&subject.mutant.id))
            .collect();
        let ledger = Ledger::open(&state.store, METHOD, &subjects, true, observe)?;
        method.rules = Rules { switching: false, severity_skip: false, replaying: true, ..method.rules };
        court.judge(&mut pool, &method, &subjects, &ledger)?;
        replayed.extend(subjects.iter().map(|subject| (subject.mutant.id, ledger.verdict(subject))));
    }
    // Verdicts from a run with other settings cannot be replayed under these.
    sample.retain(|_, judged| replayed.contains_key(&judged.mutant.id));
    if sample.files.is_empty() {
        return Err(Error::CannotJudge(
            "the last run left no verdict to audit; start with `falsum run`".to_owned(),
        ));
    }
    let disagreements = sample.mutants().filter_map(|(_, judged)| {
        let (id, stored) = (judged.mutant.id, judged.judgement.verdict);
        (class(replayed[&id]) != class(stored)).then(|| (id, replayed[&id]))
    });
    Ok(Audit { disagreements: disagreements.collect(), sample })
}

/// The plain path cannot tell uncovered from survived, and which failure comes first depends on order.
fn class(verdict: Verdict) -> Verdict {
    match verdict {
        Verdict::Timeout => Verdict::Killed,
        Verdict::Uncovered | Verdict::Ignored => Verdict::Survived,
        other => other,
    }
}

fn draw(report: &Report, size: usize, seed: u64) -> HashMap<MutantId, Verdict> {
    let mut piles: BTreeMap<Verdict, Vec<MutantId>> = BTreeMap::new();
    for (_, judged) in report.mutants() {
        let (verdict, reason) =
            (judged.judgement.verdict, judged.judgement.reason.as_deref().unwrap_or_default());
        // A suppressed or accepted mutant makes no claim about the tests.
        if !verdict.is_unsettled() && !reason.starts_with("suppressed") && !judged.judgement.is_accepted() {
            piles.entry(verdict).or_default().push(judged.mutant.id);
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut ranked = Vec::new();
    for (verdict, mut pile) in piles {
        random.shuffle(&mut pile);
        ranked.extend(pile.into_iter().enumerate().map(|(rank, id)| (rank, id, verdict)));
    }
    ranked.sort_by_key(|(rank, ..)| *rank);
    ranked.into_iter().take(size).map(|(_, id, verdict)| (id, verdict)).collect()
}
