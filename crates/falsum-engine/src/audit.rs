//! Replaying a sample of stored verdicts on the plain path, which is what defines them.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use falsum_core::{Error, Judgement, Observer, Options, Reason, Report, Result, Subject, Verdict};
use falsum_mutate::{Mutant, MutantId};
use falsum_sandbox::Stop;

use crate::run::RunContext;
use crate::stored::{Stored, stored_settings};
use crate::{Access, Project, Settings};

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
    let stored = stored_settings(project, Stored::Latest)?.ok_or_else(|| {
        Error::CannotJudge("there is no verdict to audit; start with `falsum run`".to_owned())
    })?;
    let settings = Settings {
        jobs: wanted.jobs,
        output: wanted.output.clone(),
        access: wanted.access.clone(),
        ..stored
    };
    let run = RunContext::open(project, &settings, observe)?;
    let state = &run.state;
    if !state.store.is_about(&state.digest)? {
        return Err(Error::CannotJudge(
            "the project has changed since its verdicts were stored; `falsum run` renews them".to_owned(),
        ));
    }
    let mut sample = state.store.report()?;
    let chosen = draw(&sample, wanted.size, wanted.seed);
    sample.retain(|_, judged| chosen.contains_key(&judged.mutant.id));

    let (inventory, used) = (run.whole_inventory()?, state.store.methods()?);
    let methods = run.partitions_of(&inventory).into_iter().flat_map(|partition| {
        [run.first_method(partition), run.confirming_method(partition), run.retest_method(partition.unit)]
    });
    let (mut pool, mut replayed) = (run.start_workers(stop)?, HashMap::new());
    for mut method in methods.flatten() {
        let is_due = |Subject { file, mutant: Mutant { id, .. } }: &Subject| {
            file.unit == method.unit
                && chosen.contains_key(id)
                && used.get(id) == Some(&method.key)
                && !replayed.contains_key(id)
        };
        let subjects: Vec<Subject> = inventory.subjects().filter(is_due).collect();
        let verdicts = run.verdicts(METHOD, &subjects, true)?;
        method.options =
            Options { switching: false, severity_skip: false, replaying: true, ..method.options };
        run.judge(&mut pool, &method, &inventory, &subjects, &verdicts)?;
        replayed.extend(subjects.iter().map(|subject| (subject.mutant.id, verdicts.verdict(subject))));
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
        let Judgement { verdict, ref reason, .. } = judged.judgement;
        // A suppressed or accepted mutant makes no claim about the tests.
        if !verdict.is_unsettled() && !matches!(reason, Some(Reason::Suppressed(_) | Reason::Accepted(_))) {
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
