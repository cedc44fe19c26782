//! Searches for a mutant that falsifies each relation, for `falsum web falsify`.
//!
//! The relations take turns with growing batches of mutants. A falsifier is written to the relation's file at the end
//! of the batch that finds it, so an interrupted search loses little.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use falsum_core::{Event, Observer};
use falsum_engine::find_id;
use falsum_mutate::Site;
use falsum_relations::{Budget, Falsifier, RelationRunner, RelationStatus, RunRequest, State, Verdict};

use crate::candidate::Candidate;
use crate::code::AppCode;
use crate::effects::Effect;
use crate::ranking::{self, Priority};
use crate::results::{Conclusion, MutantResult, SearchResult};
use crate::tester::MutantTester;
use crate::{MutationSettings, Result, check_startable, with_tester};

/// The size of a relation's first batch. It doubles each round, so that a hard relation does not hold up easy ones.
const FIRST_BATCH: usize = 8;
/// At most this many falsifiers go into a relation's file. The store has the rest.
const MAX_RECORDED: usize = 10;

#[derive(Clone, Default)]
pub struct SearchOptions {
    /// Go on after the first falsifier.
    pub all: bool,
    pub fresh: bool,
    pub budget: Option<Budget>,
    /// Try only the mutants whose ids have these prefixes.
    pub mutants: Vec<String>,
}

struct Searcher<'a> {
    runner: &'a RelationRunner<'a>,
    code: &'a AppCode,
    options: &'a SearchOptions,
    /// Flags leave some mutants out, so it says little if no falsifier is found.
    is_narrowed: bool,
    began: Instant,
}

/// The progress of the search for one relation.
struct RelationSearch<'a> {
    status: &'a RelationStatus<'a>,
    candidate: Candidate,
    /// The mutants that can affect the relation. `queue` has those that are left, with the next one last.
    reached: Vec<usize>,
    queue: Vec<(Priority, usize)>,
}

/// Validates the chosen relations that need it, and looks for a mutant that falsifies each.
pub fn falsify(
    runner: &RelationRunner,
    request: &RunRequest,
    mutation: &MutationSettings,
    options: &SearchOptions,
    observe: Observer,
) -> Result<Vec<SearchResult>> {
    check_startable(runner)?;
    let (began, code) = (Instant::now(), AppCode::find(&runner.settings.root, mutation)?);
    let is_narrowed =
        !(options.mutants.is_empty() && mutation.paths.is_empty() && mutation.operators.is_empty());
    let searcher = Searcher { runner, code: &code, options, is_narrowed, began };
    let statuses = runner.statuses(request)?;
    let mut results = searcher.validate(&statuses, request)?;
    for status in &statuses {
        let marked = status.evidence.iter().map(|old| code.marked(old));
        runner.suite.record_falsifiers(&runner.settings.root, status.id, &marked.collect::<Vec<_>>())?;
        let falsified_by: Vec<_> =
            status.evidence.iter().filter(|old| code.is_current(status, old)).cloned().collect();
        if !(falsified_by.is_empty() || options.all || options.fresh || !options.mutants.is_empty()) {
            results.push(SearchResult {
                falsified_by,
                is_stored: true,
                ..SearchResult::new(status, Conclusion::Admitted, None)
            });
        }
    }
    let open: Vec<&RelationStatus> =
        statuses.iter().filter(|status| results.iter().all(|done| done.id != status.id)).collect();
    if !open.is_empty() {
        let ids: Vec<&str> = open.iter().map(|status| status.id).collect();
        results.extend(with_tester(runner, &code, mutation, &ids, observe, |tester| {
            searcher.run(tester, &open)
        })?);
    }
    results.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(results)
}

impl Searcher<'_> {
    /// Validates the relations that need it, and returns a result for each that does not pass.
    fn validate(&self, statuses: &[RelationStatus], request: &RunRequest) -> Result<Vec<SearchResult>> {
        let unvalidated =
            || statuses.iter().filter(|status| matches!(status.state, State::Proposed | State::Suspect));
        let names: Vec<String> = unvalidated().map(|status| status.id.to_owned()).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let outcomes = self.runner.run(&RunRequest {
            names,
            validation_runs: request.validation_runs,
            ..RunRequest::default()
        })?;
        let failed = unvalidated().filter_map(|status| {
            let outcome = outcomes
                .iter()
                .find(|outcome| outcome.id == status.id && outcome.verdict != Verdict::Pass)?;
            let cause = match outcome.verdict {
                Verdict::Violation => format!("it is a suspect, violated with no mutant: {}", outcome.reason),
                _ => format!("it is not validated: {}", outcome.reason),
            };
            Some(SearchResult::new(status, Conclusion::Untried, Some(cause)))
        });
        Ok(failed.collect())
    }

    fn run(&self, tester: &mut MutantTester, statuses: &[&RelationStatus]) -> Result<Vec<SearchResult>> {
        let candidates = tester.take_candidates(statuses, self.options.fresh && !self.is_narrowed)?;
        let ids = || {
            tester.subjects.iter().enumerate().map(|(index, subject)| (subject.mutant.id.to_string(), index))
        };
        let known: BTreeMap<String, usize> = ids().filter(|_| !self.options.mutants.is_empty()).collect();
        let named = self
            .options
            .mutants
            .iter()
            .map(|id| find_id(&known, id))
            .collect::<falsum_core::Result<Vec<_>>>()?;
        let commonness = ranking::commonness(&candidates);
        let mut searches = Vec::new();
        for (status, mut candidate) in statuses.iter().zip(candidates) {
            if self.options.fresh {
                candidate.effects.clear();
                candidate.earlier_falsifiers.clear();
            }
            if !named.is_empty() {
                tester.measure_cold_coverage(&mut candidate)?;
            }
            let mut search = RelationSearch { status, candidate, reached: Vec::new(), queue: Vec::new() };
            self.rebuild_queue(tester, &mut search, &named, &commonness);
            searches.push(search);
        }
        let mut results = Vec::new();
        let mut batch_size = FIRST_BATCH;
        let mut loads: u32 = searches.iter().map(|search| search.candidate.page_loads).sum();
        while !searches.is_empty() {
            let mut going_on = Vec::new();
            for mut search in searches {
                let others = loads - search.candidate.page_loads;
                let is_spent = |candidate: &Candidate| {
                    self.options.budget.is_some_and(|budget| {
                        budget.is_spent(others + candidate.page_loads, self.began.elapsed())
                    })
                };
                for _ in 0..batch_size {
                    if self.is_over(tester, &search) || is_spent(&search.candidate) {
                        break;
                    }
                    self.advance(tester, &mut search, &named, &commonness)?;
                }
                tester.confirm_effects(&mut search.candidate)?;
                loads = others + search.candidate.page_loads;
                let result = self.conclude(tester, &search, &named)?;
                (tester.observe)(Event::Step(progress(&result)));
                match self.is_over(tester, &search) || is_spent(&search.candidate) {
                    true => results.push(result),
                    false => going_on.push(search),
                }
            }
            (searches, batch_size) = (going_on, 2 * batch_size);
        }
        Ok(results)
    }

    fn rebuild_queue(
        &self,
        tester: &MutantTester,
        search: &mut RelationSearch,
        named: &[usize],
        commonness: &HashMap<Site, u32>,
    ) {
        let RelationSearch { status, candidate, .. } = &*search;
        let id = |subject: &usize| tester.subjects[*subject].mutant.id;
        let mut reached = ranking::within_reach(tester, candidate);
        reached.retain(|subject| named.is_empty() || named.contains(subject));
        let mut queue = ranking::rank(tester, candidate, status.template, commonness, reached.clone());
        queue.retain(|(_, subject)| !candidate.effects.contains_key(&id(subject)));
        (search.reached, search.queue) = (reached, queue);
    }

    fn falsifiers<'e>(
        &self,
        tester: &'e MutantTester,
        search: &'e RelationSearch,
    ) -> impl Iterator<Item = MutantResult> {
        let found = |subject: &usize| {
            Some((*subject, search.candidate.effects.get(&tester.subjects[*subject].mutant.id)?))
        };
        let falsifiers =
            search.reached.iter().filter_map(found).filter(|(_, found)| found.0 == Effect::Falsified);
        falsifiers.map(|(subject, found)| tester.mutant_result(subject, Some(found)))
    }

    fn is_over(&self, tester: &MutantTester, search: &RelationSearch) -> bool {
        let takes_all = self.options.all
            || !self.options.mutants.is_empty()
            || matches!(search.queue.last(), Some((Priority::Evidence, _)));
        let is_falsified = || {
            let mut falsifiers =
                search.candidate.effects.iter().filter(|(_, found)| found.0 == Effect::Falsified);
            falsifiers.any(|(id, _)| {
                search.reached.iter().any(|subject| tester.subjects[*subject].mutant.id == *id)
            })
        };
        search.candidate.skip_reason.is_some()
            || (search.queue.is_empty() && search.candidate.has_cold_coverage)
            || (!takes_all && is_falsified())
    }

    /// Tries the next mutant. Once the likely ones are used up, it first measures the coverage that caches hide.
    fn advance(
        &self,
        tester: &mut MutantTester,
        search: &mut RelationSearch,
        named: &[usize],
        commonness: &HashMap<Site, u32>,
    ) -> Result<()> {
        let has_moved = match search
            .queue
            .pop_if(|(priority, _)| search.candidate.has_cold_coverage || *priority < Priority::LikelyCold)
        {
            Some((_, subject)) => !tester.test(&mut search.candidate, subject)?,
            None => tester.measure_cold_coverage(&mut search.candidate).map(|()| true)?,
        };
        if has_moved {
            tester.confirm_effects(&mut search.candidate)?;
            self.rebuild_queue(tester, search, named, commonness);
        }
        Ok(())
    }

    /// Returns the result so far, and updates `falsifiedBy` in the relation's file to match.
    fn conclude(
        &self,
        tester: &MutantTester,
        search: &RelationSearch,
        named: &[usize],
    ) -> Result<SearchResult> {
        let RelationSearch { status, candidate, reached, queue } = search;
        let effect = |subject: &usize| candidate.effects.get(&tester.subjects[*subject].mutant.id);
        let found = self
            .falsifiers(tester, search)
            .map(|mutant_result| mutant_result.into_evidence(&candidate.digest, &self.code.digest));
        let in_runs = reached.iter().filter(|subject| tester.is_reached(candidate, **subject)).count();
        let mut result = SearchResult {
            falsified_by: found.collect(),
            reached: in_runs,
            at_start: reached.len() - in_runs,
            named_mutants: named
                .iter()
                .map(|subject| tester.mutant_result(*subject, effect(subject)))
                .collect(),
            page_loads: candidate.page_loads,
            seconds: candidate.time.as_secs_f64(),
            ..SearchResult::new(status, Conclusion::Admitted, None)
        };
        reached
            .iter()
            .filter_map(effect)
            .for_each(|(effect, _)| *result.effects.entry(*effect).or_default() += 1);
        (result.conclusion, result.cause) = match &candidate.skip_reason {
            _ if !result.falsified_by.is_empty() => (Conclusion::Admitted, None),
            Some(skip_reason) => (Conclusion::Untried, Some(skip_reason.clone())),
            None if queue.is_empty() && candidate.has_cold_coverage => {
                (Conclusion::Unfalsified, result.likely_cause())
            }
            None => (Conclusion::Unfinished, result.likely_cause()),
        };
        result.cause.take_if(|_| !named.is_empty() && result.conclusion != Conclusion::Untried);
        self.runner.suite.record_falsifiers(
            &self.runner.settings.root,
            status.id,
            &self.evidence(search, &result),
        )?;
        Ok(result)
    }

    /// The new `falsifiedBy`. An old entry is dropped if its mutant was tried again, or if it is outdated and a full
    /// search has ended.
    fn evidence(
        &self,
        RelationSearch { status, candidate, .. }: &RelationSearch,
        result: &SearchResult,
    ) -> Vec<Falsifier> {
        let is_settled =
            matches!(result.conclusion, Conclusion::Admitted | Conclusion::Unfalsified) && !self.is_narrowed;
        let stays = |old: &&Falsifier| {
            let was_tried = old.mutant.parse().is_ok_and(|id| candidate.effects.contains_key(&id));
            !was_tried && (!is_settled || (self.code.is_current(status, old) && !self.options.fresh))
        };
        let kept = status.evidence.iter().filter(stays).map(|old| self.code.marked(old));
        result.falsified_by.iter().cloned().chain(kept).take(MAX_RECORDED).collect()
    }
}

fn progress(result: &SearchResult) -> String {
    let news = if result.conclusion == Conclusion::Admitted { "admitted, with " } else { "" };
    format!("{}: {news}{} of {} mutants tried", result.id, result.tried(), result.reached + result.at_start)
}
