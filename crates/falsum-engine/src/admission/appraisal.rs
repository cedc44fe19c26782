//! A report on the relations themselves: which mutants each detects, which adds nothing, and what none reaches.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use falsum_mutate::MutantId;
use falsum_relations::catalogue::Template;
use falsum_relations::{Dossier, Request, Session, Stability, State};
use serde::Serialize;

use super::case::Case;
use super::code::Code;
use super::examiner::Examiner;
use super::finding::Trial;
use super::ledger::Effect;
use super::{AppCode, check_startable, examine};
use crate::{Error, Event, Observer, Result};

/// A random sample of the mutants that admitted relations reach, without those that admitted any.
#[derive(Clone, Copy, Serialize)]
pub struct Draw {
    pub size: usize,
    pub seed: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Appraisal {
    pub relations: Vec<Row>,
    /// Those under `falsifiedBy`, or else the sample.
    pub mutants: Vec<Trial>,
    pub draw: Option<Draw>,
    /// How many mutants there are, and how many of them any relation reaches. The plain path does not see reach.
    pub total: usize,
    pub reached: Option<usize>,
    /// For each file, the functions that no relation enters.
    pub unreached: BTreeMap<String, Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub id: String,
    pub template: Template,
    pub state: State,
    pub stability: Stability,
    /// Of one attempt.
    pub page_loads: u32,
    /// Why it was not tried.
    pub obstacle: Option<String>,
    pub reached: usize,
    /// For each file that it reaches, how many mutants that has, and how many run only while the app starts.
    pub files: BTreeMap<String, [usize; 2]>,
    /// With a sample, as many ids of those last ones, drawn in the same way. They are not tried.
    pub drawn_at_start: Vec<String>,
    /// One for each mutant, and `None` where it does not reach that.
    pub effects: Vec<Option<Effect>>,
    /// A relation that detects all of these mutants that this one does.
    pub redundant_beside: Option<String>,
}

impl Draw {
    /// Each mutant draws its own lot, so that one more or less in reach does not change the others.
    fn among(self, examiner: &Examiner, mut subjects: Vec<usize>, purpose: &str) -> Vec<usize> {
        let lot =
            |subject: &usize| format!("{} {}{purpose}", self.seed, examiner.subjects[*subject].mutant.id);
        subjects.sort_by_cached_key(|subject| *blake3::hash(lot(subject).as_bytes()).as_bytes());
        subjects.truncate(self.size);
        subjects
    }
}

impl Row {
    pub fn detected(&self) -> BTreeSet<usize> {
        (0..self.effects.len())
            .filter(|index| self.effects[*index].is_some_and(Effect::is_detected))
            .collect()
    }
}

pub fn appraise(
    session: &Session,
    request: &Request,
    app: &AppCode,
    draw: Option<Draw>,
    is_fresh: bool,
    observe: Observer,
) -> Result<Appraisal> {
    check_startable(session)?;
    let (code, all, chosen) = (
        Code::find(&session.settings.root, app)?,
        session.dossiers(&Request::default())?,
        session.dossiers(request)?,
    );
    let counts = |dossier: &&Dossier| {
        dossier.state == State::Admitted || (dossier.state == State::Validated && draw.is_none())
    };
    let dossiers: Vec<&Dossier> = chosen.iter().filter(counts).collect();
    if dossiers.is_empty() {
        return Err(Error::CannotJudge("no relation is admitted yet; run `falsum web falsify`".to_owned()));
    }
    let used: HashSet<MutantId> =
        all.iter().flat_map(|dossier| dossier.evidence).filter_map(|old| old.mutant.parse().ok()).collect();
    let ids: Vec<&str> = dossiers.iter().map(|dossier| dossier.id).collect();
    examine(session, &code, app, &ids, observe, |examiner| {
        let mut cases = examiner.take_cases(&dossiers, is_fresh)?;
        cases.iter_mut().filter(|case| case.obstacle.is_none()).try_for_each(|case| examiner.plumb(case))?;
        let reached: Vec<usize> = (0..examiner.subjects.len())
            .filter(|subject| cases.iter().any(|case| examiner.is_reached(case, *subject)))
            .collect();
        let is_used = |subject: &usize| used.contains(&examiner.subjects[*subject].mutant.id);
        let mut subjects: Vec<usize> = match draw {
            Some(_) => reached.iter().copied().filter(|subject| !is_used(subject)).collect(),
            None => (0..examiner.subjects.len()).filter(is_used).collect(),
        };
        if let Some(draw) = draw {
            subjects = draw.among(examiner, subjects, "");
        }
        let rows = dossiers
            .iter()
            .zip(&mut cases)
            .map(|(dossier, case)| row(examiner, dossier, case, &subjects, &reached, draw));
        let mut relations = rows.collect::<Result<Vec<_>>>()?;
        find_redundant(&mut relations);
        Ok(Appraisal {
            relations,
            mutants: subjects.iter().map(|subject| examiner.trial(*subject, None)).collect(),
            draw,
            total: examiner.subjects.len(),
            reached: examiner.is_switching().then_some(reached.len()),
            unreached: unreached(examiner, &reached),
        })
    })
}

/// `reached` has the subjects that any relation reaches.
fn row(
    examiner: &mut Examiner,
    dossier: &Dossier,
    case: &mut Case,
    subjects: &[usize],
    reached: &[usize],
    draw: Option<Draw>,
) -> Result<Row> {
    let page_loads = case.baseline.page_loads;
    // One that no relation reaches may still run at the start, or have no switch.
    let bears =
        |subject: &usize| examiner.is_reached(case, *subject) || reached.binary_search(subject).is_err();
    let due: Vec<usize> = subjects.iter().copied().filter(bears).collect();
    (examiner.observe)(Event::Step(format!(
        "{}: trying {} of {} mutants",
        case.id,
        due.len(),
        subjects.len()
    )));
    // One that a cache hides comes back in the next round.
    for subject in [&due; 3].into_iter().flatten() {
        if case.obstacle.is_none() && !case.effects.contains_key(&examiner.subjects[*subject].mutant.id) {
            examiner.examine(case, *subject)?;
        }
        if Some(subject) == due.last() {
            examiner.settle(case)?;
        }
    }
    let path = |subject: usize| &examiner.subjects[subject].file.path;
    let reached: Vec<usize> =
        (0..examiner.subjects.len()).filter(|subject| examiner.is_reached(case, *subject)).collect();
    let mut files: BTreeMap<String, [usize; 2]> =
        reached.iter().map(|subject| (path(*subject).clone(), [0; 2])).collect();
    let mut loaded = Vec::new();
    for subject in 0..examiner.subjects.len() {
        if let Some([all, at_start]) = files.get_mut(path(subject)) {
            let is_loaded = examiner.runs_at_start(subject) && !examiner.is_reached(case, subject);
            (*all, *at_start) = (*all + 1, *at_start + usize::from(is_loaded));
            loaded.extend(is_loaded.then_some(subject));
        }
    }
    let drawn = draw.map(|draw| draw.among(examiner, loaded, &case.id)).into_iter().flatten();
    Ok(Row {
        id: case.id.clone(),
        template: dossier.template,
        state: dossier.state,
        stability: dossier.stability,
        page_loads,
        obstacle: case.obstacle.clone(),
        reached: reached.len(),
        files,
        drawn_at_start: drawn.map(|subject| examiner.subjects[subject].mutant.id.to_string()).collect(),
        effects: subjects
            .iter()
            .map(|subject| Some(case.effects.get(&examiner.subjects[*subject].mutant.id)?.0))
            .collect(),
        redundant_beside: None,
    })
}

/// Of two that detect the same, the one with more page loads is the redundant one.
fn find_redundant(rows: &mut [Row]) {
    let detected: Vec<BTreeSet<usize>> = rows.iter().map(Row::detected).collect();
    let worth = |index: usize| (detected[index].len(), std::cmp::Reverse((rows[index].page_loads, index)));
    let betters: Vec<Option<String>> = (0..rows.len())
        .map(|own| {
            let covers =
                |other: &usize| detected[*other].is_superset(&detected[own]) && worth(*other) > worth(own);
            let best = (0..rows.len()).filter(covers).max_by_key(|other| worth(*other));
            best.filter(|_| !detected[own].is_empty()).map(|other| rows[other].id.clone())
        })
        .collect();
    rows.iter_mut().zip(betters).for_each(|(row, better)| row.redundant_beside = better);
}

fn unreached(examiner: &Examiner, reached: &[usize]) -> BTreeMap<String, Vec<String>> {
    let mut functions: BTreeMap<(&str, &str), bool> = BTreeMap::new();
    for (index, subject) in
        examiner.subjects.iter().enumerate().filter(|(index, _)| examiner.wiring(*index).is_some())
    {
        let has_run = reached.binary_search(&index).is_ok() || examiner.runs_at_start(index);
        *functions.entry((&subject.file.path, &subject.mutant.item)).or_default() |= has_run;
    }
    let mut files: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for ((path, item), _) in functions.into_iter().filter(|(_, has_run)| !has_run) {
        files.entry(path.to_owned()).or_default().push(item.to_owned());
    }
    files
}
