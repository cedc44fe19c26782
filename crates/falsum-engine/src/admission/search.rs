//! The search for falsifiers: the relations take turns, and each find is written to its file at once.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use falsum_mutate::Site;
use falsum_relations::{Budget, Dossier, Falsifier, Request, Session, State, Verdict};

use super::case::Case;
use super::code::Code;
use super::examiner::Examiner;
use super::finding::{Conclusion, Finding, Trial};
use super::ledger::Effect;
use super::ranking::{self, Tier};
use super::{AppCode, check_startable, examine};
use crate::{Event, Observer, Result, find_id};

/// Mutants in a relation's first turn. Each round doubles it, so that a hard one does not hold up the easy ones.
const FIRST_TURN: usize = 8;
/// The store has the rest.
const MOST_RECORDED: usize = 10;

#[derive(Clone, Default)]
pub struct Search {
    /// Go on after the first falsifier.
    pub all: bool,
    pub fresh: bool,
    pub budget: Option<Budget>,
    /// Only the mutants whose ids start so.
    pub mutants: Vec<String>,
}

struct Searcher<'a> {
    session: &'a Session<'a>,
    code: &'a Code,
    search: &'a Search,
    /// Some mutants are left out, so finding none says little.
    is_narrowed: bool,
    began: Instant,
}

/// One relation's place in the search.
struct Quest<'a> {
    dossier: &'a Dossier<'a>,
    case: Case,
    /// The subjects within its reach, and those of them that are left, with the next one last.
    reached: Vec<usize>,
    queue: Vec<(Tier, usize)>,
}

/// Validates the chosen relations that need it, and looks for a mutant that falsifies each.
pub fn falsify(
    session: &Session,
    request: &Request,
    app: &AppCode,
    search: &Search,
    observe: Observer,
) -> Result<Vec<Finding>> {
    check_startable(session)?;
    let (began, code) = (Instant::now(), Code::find(&session.settings.root, app)?);
    let is_narrowed = !(search.mutants.is_empty() && app.paths.is_empty() && app.operators.is_empty());
    let searcher = Searcher { session, code: &code, search, is_narrowed, began };
    let dossiers = session.dossiers(request)?;
    let mut findings = searcher.validate(&dossiers, request)?;
    for dossier in &dossiers {
        let marked = dossier.evidence.iter().map(|old| code.marked(old));
        session.library.record_falsifiers(&session.settings.root, dossier.id, &marked.collect::<Vec<_>>())?;
        let falsified_by: Vec<_> =
            dossier.evidence.iter().filter(|old| code.is_current(dossier, old)).cloned().collect();
        if !(falsified_by.is_empty() || search.all || search.fresh || !search.mutants.is_empty()) {
            findings.push(Finding {
                falsified_by,
                is_stored: true,
                ..Finding::new(dossier, Conclusion::Admitted, None)
            });
        }
    }
    let open: Vec<&Dossier> =
        dossiers.iter().filter(|dossier| findings.iter().all(|done| done.id != dossier.id)).collect();
    if !open.is_empty() {
        let ids: Vec<&str> = open.iter().map(|dossier| dossier.id).collect();
        findings
            .extend(examine(session, &code, app, &ids, observe, |examiner| searcher.run(examiner, &open))?);
    }
    findings.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(findings)
}

impl Searcher<'_> {
    /// Gives the findings of those that do not pass on the app as it is.
    fn validate(&self, dossiers: &[Dossier], request: &Request) -> Result<Vec<Finding>> {
        let doubted =
            || dossiers.iter().filter(|dossier| matches!(dossier.state, State::Proposed | State::Suspect));
        let names: Vec<String> = doubted().map(|dossier| dossier.id.to_owned()).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let outcomes =
            self.session.run(&Request { names, validates: request.validates, ..Request::default() })?;
        let failed = doubted().filter_map(|dossier| {
            let outcome = outcomes
                .iter()
                .find(|outcome| outcome.id == dossier.id && outcome.verdict != Verdict::Pass)?;
            let cause = match outcome.verdict {
                Verdict::Violation => format!("it is a suspect, violated with no mutant: {}", outcome.reason),
                _ => format!("it is not validated: {}", outcome.reason),
            };
            Some(Finding::new(dossier, Conclusion::Untried, Some(cause)))
        });
        Ok(failed.collect())
    }

    fn run(&self, examiner: &mut Examiner, dossiers: &[&Dossier]) -> Result<Vec<Finding>> {
        let cases = examiner.take_cases(dossiers, self.search.fresh && !self.is_narrowed)?;
        let ids = || {
            examiner
                .subjects
                .iter()
                .enumerate()
                .map(|(index, subject)| (subject.mutant.id.to_string(), index))
        };
        let known: BTreeMap<String, usize> = ids().filter(|_| !self.search.mutants.is_empty()).collect();
        let named = self.search.mutants.iter().map(|id| find_id(&known, id)).collect::<Result<Vec<_>>>()?;
        let commonness = ranking::commonness(&cases);
        let mut quests = Vec::new();
        for (dossier, mut case) in dossiers.iter().zip(cases) {
            if self.search.fresh {
                case.effects.clear();
                case.earlier.clear();
            }
            if !named.is_empty() {
                examiner.plumb(&mut case)?;
            }
            let mut quest = Quest { dossier, case, reached: Vec::new(), queue: Vec::new() };
            self.line_up(examiner, &mut quest, &named, &commonness);
            quests.push(quest);
        }
        let mut findings = Vec::new();
        let mut turn = FIRST_TURN;
        let mut loads: u32 = quests.iter().map(|quest| quest.case.page_loads).sum();
        while !quests.is_empty() {
            let mut going_on = Vec::new();
            for mut quest in quests {
                let others = loads - quest.case.page_loads;
                let is_spent = |case: &Case| {
                    self.search
                        .budget
                        .is_some_and(|budget| budget.is_spent(others + case.page_loads, self.began.elapsed()))
                };
                for _ in 0..turn {
                    if self.is_over(examiner, &quest) || is_spent(&quest.case) {
                        break;
                    }
                    self.advance(examiner, &mut quest, &named, &commonness)?;
                }
                examiner.settle(&mut quest.case)?;
                loads = others + quest.case.page_loads;
                let finding = self.conclude(examiner, &quest, &named)?;
                (examiner.observe)(Event::Step(progress(&finding)));
                match self.is_over(examiner, &quest) || is_spent(&quest.case) {
                    true => findings.push(finding),
                    false => going_on.push(quest),
                }
            }
            (quests, turn) = (going_on, 2 * turn);
        }
        Ok(findings)
    }

    fn line_up(
        &self,
        examiner: &Examiner,
        quest: &mut Quest,
        named: &[usize],
        commonness: &HashMap<Site, u32>,
    ) {
        let Quest { dossier, case, .. } = &*quest;
        let id = |subject: &usize| examiner.subjects[*subject].mutant.id;
        let mut reached = ranking::within_reach(examiner, case);
        reached.retain(|subject| named.is_empty() || named.contains(subject));
        let mut queue = ranking::rank(examiner, case, dossier.template, commonness, reached.clone());
        queue.retain(|(_, subject)| !case.effects.contains_key(&id(subject)));
        (quest.reached, quest.queue) = (reached, queue);
    }

    fn falsifiers<'e>(&self, examiner: &'e Examiner, quest: &'e Quest) -> impl Iterator<Item = Trial> {
        let found = |subject: &usize| {
            Some((*subject, quest.case.effects.get(&examiner.subjects[*subject].mutant.id)?))
        };
        let falsifiers =
            quest.reached.iter().filter_map(found).filter(|(_, found)| found.0 == Effect::Falsified);
        falsifiers.map(|(subject, found)| examiner.trial(subject, Some(found)))
    }

    fn is_over(&self, examiner: &Examiner, quest: &Quest) -> bool {
        let takes_all = self.search.all
            || !self.search.mutants.is_empty()
            || matches!(quest.queue.last(), Some((Tier::Evidence, _)));
        let is_falsified = || {
            let mut falsifiers = quest.case.effects.iter().filter(|(_, found)| found.0 == Effect::Falsified);
            falsifiers.any(|(id, _)| {
                quest.reached.iter().any(|subject| examiner.subjects[*subject].mutant.id == *id)
            })
        };
        quest.case.obstacle.is_some()
            || (quest.queue.is_empty() && quest.case.is_plumbed)
            || (!takes_all && is_falsified())
    }

    /// Tries the next mutant. Before the first that is not likely, it looks for what caches hide.
    fn advance(
        &self,
        examiner: &mut Examiner,
        quest: &mut Quest,
        named: &[usize],
        commonness: &HashMap<Site, u32>,
    ) -> Result<()> {
        let has_moved =
            match quest.queue.pop_if(|(tier, _)| quest.case.is_plumbed || *tier < Tier::LikelyCold) {
                Some((_, subject)) => !examiner.examine(&mut quest.case, subject)?,
                None => examiner.plumb(&mut quest.case).map(|()| true)?,
            };
        if has_moved {
            examiner.settle(&mut quest.case)?;
            self.line_up(examiner, quest, named, commonness);
        }
        Ok(())
    }

    /// Says how things stand, and brings the relation's file into line with that.
    fn conclude(&self, examiner: &Examiner, quest: &Quest, named: &[usize]) -> Result<Finding> {
        let Quest { dossier, case, reached, queue } = quest;
        let effect = |subject: &usize| case.effects.get(&examiner.subjects[*subject].mutant.id);
        let found = self
            .falsifiers(examiner, quest)
            .map(|trial| trial.into_evidence(&case.digest, &self.code.digest));
        let in_runs = reached.iter().filter(|subject| examiner.is_reached(case, **subject)).count();
        let mut finding = Finding {
            falsified_by: found.collect(),
            reached: in_runs,
            at_start: reached.len() - in_runs,
            trials: named.iter().map(|subject| examiner.trial(*subject, effect(subject))).collect(),
            page_loads: case.page_loads,
            seconds: case.time.as_secs_f64(),
            ..Finding::new(dossier, Conclusion::Admitted, None)
        };
        reached
            .iter()
            .filter_map(effect)
            .for_each(|(effect, _)| *finding.effects.entry(*effect).or_default() += 1);
        (finding.conclusion, finding.cause) = match &case.obstacle {
            _ if !finding.falsified_by.is_empty() => (Conclusion::Admitted, None),
            Some(obstacle) => (Conclusion::Untried, Some(obstacle.clone())),
            None if queue.is_empty() && case.is_plumbed => (Conclusion::Unfalsified, finding.likely_cause()),
            None => (Conclusion::Unfinished, finding.likely_cause()),
        };
        finding.cause.take_if(|_| !named.is_empty() && finding.conclusion != Conclusion::Untried);
        self.session.library.record_falsifiers(
            &self.session.settings.root,
            dossier.id,
            &self.evidence(quest, &finding),
        )?;
        Ok(finding)
    }

    /// An old entry goes once its mutant has been tried again, or nothing is left that it could add.
    fn evidence(&self, Quest { dossier, case, .. }: &Quest, finding: &Finding) -> Vec<Falsifier> {
        let is_settled =
            matches!(finding.conclusion, Conclusion::Admitted | Conclusion::Unfalsified) && !self.is_narrowed;
        let stays = |old: &&Falsifier| {
            let was_tried = old.mutant.parse().is_ok_and(|id| case.effects.contains_key(&id));
            !was_tried && (!is_settled || (self.code.is_current(dossier, old) && !self.search.fresh))
        };
        let kept = dossier.evidence.iter().filter(stays).map(|old| self.code.marked(old));
        finding.falsified_by.iter().cloned().chain(kept).take(MOST_RECORDED).collect()
    }
}

fn progress(finding: &Finding) -> String {
    let news = if finding.conclusion == Conclusion::Admitted { "admitted, with " } else { "" };
    format!(
        "{}: {news}{} of {} mutants tried",
        finding.id,
        finding.tried(),
        finding.reached + finding.at_start
    )
}
