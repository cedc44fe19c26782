//! Builds the kill matrix for `falsum web report`: which mutants each relation detects, which relations are redundant,
//! and which code no relation reaches.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use falsum_core::{Event, Observer};
use falsum_mutate::MutantId;
use falsum_relations::catalogue::Template;
use falsum_relations::{RelationRunner, RelationStatus, RunRequest, Stability, State};
use serde::Serialize;

use crate::candidate::Candidate;
use crate::code::AppCode;
use crate::effects::Effect;
use crate::results::MutantResult;
use crate::tester::MutantTester;
use crate::{Error, MutationSettings, Result, check_startable, with_tester};

/// A random sample of the mutants that admitted relations reach. Known falsifiers are left out.
#[derive(Clone, Copy, Serialize)]
pub struct Sample {
    pub size: usize,
    pub seed: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KillMatrix {
    pub relations: Vec<MatrixRow>,
    /// The mutants under `falsifiedBy`, or else the sample.
    pub mutants: Vec<MutantResult>,
    #[serde(rename = "draw")]
    pub sample: Option<Sample>,
    /// How many mutants there are, and how many of them any relation reaches. The plain path does not see reach.
    pub total: usize,
    pub reached: Option<usize>,
    /// For each file, the functions that no relation enters.
    pub unreached: BTreeMap<String, Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MatrixRow {
    pub id: String,
    pub template: Template,
    pub state: State,
    pub stability: Stability,
    /// The page loads of one attempt.
    pub page_loads: u32,
    /// Why it was not tried.
    #[serde(rename = "obstacle")]
    pub skip_reason: Option<String>,
    pub reached: usize,
    /// For each file that it reaches, how many mutants that has, and how many run only while the app starts.
    pub files: BTreeMap<falsum_core::RelativePath, [usize; 2]>,
    /// With a sample, the ids of an equally large sample of the mutants that run only at the start. They are not tried.
    pub drawn_at_start: Vec<String>,
    /// The effect of each mutant, or `None` if the relation does not reach it.
    pub effects: Vec<Option<Effect>>,
    /// A relation that detects all of these mutants that this one does.
    pub redundant_beside: Option<String>,
}

impl Sample {
    /// Sorts by a hash of each mutant's id, so that adding or removing one mutant does not reshuffle the others.
    fn among(self, tester: &MutantTester, mut subjects: Vec<usize>, purpose: &str) -> Vec<usize> {
        let sort_key =
            |subject: &usize| format!("{} {}{purpose}", self.seed, tester.subjects[*subject].mutant.id);
        subjects.sort_by_cached_key(|subject| *blake3::hash(sort_key(subject).as_bytes()).as_bytes());
        subjects.truncate(self.size);
        subjects
    }
}

impl MatrixRow {
    pub fn detected(&self) -> BTreeSet<usize> {
        (0..self.effects.len())
            .filter(|index| self.effects[*index].is_some_and(Effect::is_detected))
            .collect()
    }
}

pub fn kill_matrix(
    runner: &RelationRunner,
    request: &RunRequest,
    mutation: &MutationSettings,
    sample: Option<Sample>,
    is_fresh: bool,
    observe: Observer,
) -> Result<KillMatrix> {
    check_startable(runner)?;
    let (code, all, chosen) = (
        AppCode::find(&runner.settings.root, mutation)?,
        runner.statuses(&RunRequest::default())?,
        runner.statuses(request)?,
    );
    let is_included = |status: &&RelationStatus| {
        status.state == State::Admitted || (status.state == State::Validated && sample.is_none())
    };
    let statuses: Vec<&RelationStatus> = chosen.iter().filter(is_included).collect();
    if statuses.is_empty() {
        return Err(Error::CannotJudge("no relation is admitted yet; run `falsum web falsify`".to_owned()));
    }
    let used: HashSet<MutantId> =
        all.iter().flat_map(|status| status.evidence).filter_map(|old| old.mutant.parse().ok()).collect();
    let ids: Vec<&str> = statuses.iter().map(|status| status.id).collect();
    with_tester(runner, &code, mutation, &ids, observe, |tester| {
        let mut candidates = tester.take_candidates(&statuses, is_fresh)?;
        candidates
            .iter_mut()
            .filter(|candidate| candidate.skip_reason.is_none())
            .try_for_each(|candidate| tester.measure_cold_coverage(candidate))?;
        let reached: Vec<usize> = (0..tester.subjects.len())
            .filter(|subject| candidates.iter().any(|candidate| tester.is_reached(candidate, *subject)))
            .collect();
        let is_used = |subject: &usize| used.contains(&tester.subjects[*subject].mutant.id);
        let mut subjects: Vec<usize> = match sample {
            Some(_) => reached.iter().copied().filter(|subject| !is_used(subject)).collect(),
            None => (0..tester.subjects.len()).filter(is_used).collect(),
        };
        if let Some(sample) = sample {
            subjects = sample.among(tester, subjects, "");
        }
        let rows = statuses
            .iter()
            .zip(&mut candidates)
            .map(|(status, candidate)| row(tester, status, candidate, &subjects, &reached, sample));
        let mut relations = rows.collect::<Result<Vec<_>>>()?;
        find_redundant(&mut relations);
        Ok(KillMatrix {
            relations,
            mutants: subjects.iter().map(|subject| tester.mutant_result(*subject, None)).collect(),
            sample,
            total: tester.subjects.len(),
            reached: tester.is_switching().then_some(reached.len()),
            unreached: unreached(tester, &reached),
        })
    })
}

/// `reached` has the subjects that any relation reaches.
fn row(
    tester: &mut MutantTester,
    status: &RelationStatus,
    candidate: &mut Candidate,
    subjects: &[usize],
    reached: &[usize],
    sample: Option<Sample>,
) -> Result<MatrixRow> {
    let page_loads = candidate.baseline.page_loads;
    // A mutant that no relation reaches may still run at the start, or have no switch.
    let can_affect =
        |subject: &usize| tester.is_reached(candidate, *subject) || reached.binary_search(subject).is_err();
    let to_try: Vec<usize> = subjects.iter().copied().filter(can_affect).collect();
    (tester.observe)(Event::Step(format!(
        "{}: trying {} of {} mutants",
        candidate.id,
        to_try.len(),
        subjects.len()
    )));
    // A mutant that a cache hides gets no effect at first, and is tried again in the next round.
    for subject in [&to_try; 3].into_iter().flatten() {
        if candidate.skip_reason.is_none()
            && !candidate.effects.contains_key(&tester.subjects[*subject].mutant.id)
        {
            tester.test(candidate, *subject)?;
        }
        if Some(subject) == to_try.last() {
            tester.confirm_effects(candidate)?;
        }
    }
    let path = |subject: usize| &tester.subjects[subject].file.path;
    let reached: Vec<usize> =
        (0..tester.subjects.len()).filter(|subject| tester.is_reached(candidate, *subject)).collect();
    let mut files: BTreeMap<falsum_core::RelativePath, [usize; 2]> =
        reached.iter().map(|subject| (path(*subject).clone(), [0; 2])).collect();
    let mut loaded = Vec::new();
    for subject in 0..tester.subjects.len() {
        if let Some([all, at_start]) = files.get_mut(path(subject)) {
            let is_loaded = tester.runs_at_start(subject) && !tester.is_reached(candidate, subject);
            (*all, *at_start) = (*all + 1, *at_start + usize::from(is_loaded));
            loaded.extend(is_loaded.then_some(subject));
        }
    }
    let drawn = sample.map(|sample| sample.among(tester, loaded, &candidate.id)).into_iter().flatten();
    Ok(MatrixRow {
        id: candidate.id.clone(),
        template: status.template,
        state: status.state,
        stability: status.stability,
        page_loads,
        skip_reason: candidate.skip_reason.clone(),
        reached: reached.len(),
        files,
        drawn_at_start: drawn.map(|subject| tester.subjects[subject].mutant.id.to_string()).collect(),
        effects: subjects
            .iter()
            .map(|subject| Some(candidate.effects.get(&tester.subjects[*subject].mutant.id)?.0))
            .collect(),
        redundant_beside: None,
    })
}

/// If two relations detect the same mutants, the one with more page loads is redundant.
fn find_redundant(rows: &mut [MatrixRow]) {
    let detected: Vec<BTreeSet<usize>> = rows.iter().map(MatrixRow::detected).collect();
    let strength = |index: usize| (detected[index].len(), std::cmp::Reverse((rows[index].page_loads, index)));
    let subsuming: Vec<Option<String>> = (0..rows.len())
        .map(|own| {
            let covers = |other: &usize| {
                detected[*other].is_superset(&detected[own]) && strength(*other) > strength(own)
            };
            let best = (0..rows.len()).filter(covers).max_by_key(|other| strength(*other));
            best.filter(|_| !detected[own].is_empty()).map(|other| rows[other].id.clone())
        })
        .collect();
    rows.iter_mut().zip(subsuming).for_each(|(row, other_id)| row.redundant_beside = other_id);
}

fn unreached(tester: &MutantTester, reached: &[usize]) -> BTreeMap<String, Vec<String>> {
    let mut functions: BTreeMap<(&str, &str), bool> = BTreeMap::new();
    for (index, subject) in
        tester.subjects.iter().enumerate().filter(|(index, _)| tester.switch_of(*index).is_some())
    {
        let has_run = reached.binary_search(&index).is_ok() || tester.runs_at_start(index);
        *functions.entry((&subject.file.path, &subject.mutant.item)).or_default() |= has_run;
    }
    let mut files: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for ((path, item), _) in functions.into_iter().filter(|(_, has_run)| !has_run) {
        files.entry(path.to_owned()).or_default().push(item.to_owned());
    }
    files
}
