//! Choosing the mutants that are settled together. Those that could mask each other are kept apart.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::reuse::{BodyId, Dependencies};
use crate::schedule::SwitchedMutant;
use crate::{Judgement, PreparedRun, RelativePath, Subject, Verdict};
use falsum_mutate::{Operator, Span};

/// A mutant that waits to be settled.
pub(super) struct Candidate<'a> {
    pub mutant: SwitchedMutant<'a>,
    /// For code that no test runs: the mutants in the code that this one deletes. If nothing misses that code, nothing
    /// sees a change to it.
    pub deleted: Vec<Subject<'a>>,
    is_reached: bool,
    is_static: bool,
    body: Option<BodyId>,
    /// What its tests enter with it on.
    dependencies: Option<Box<Dependencies>>,
}

impl<'a> Candidate<'a> {
    pub fn new(run: &PreparedRun, mutant: &SwitchedMutant<'a>, found: Judgement) -> Option<Self> {
        Some(Self {
            mutant: *mutant,
            deleted: Vec::new(),
            is_reached: found.proposal()? == Verdict::Survived,
            is_static: found.is_static,
            body: run.context.outlines.body_around(run.context.folder, &mutant.subject),
            dependencies: found.dependencies,
        })
    }

    fn path(&self) -> &'a RelativePath {
        &self.mutant.subject.file.path
    }

    fn span(&self) -> Span {
        self.mutant.subject.mutant.span
    }

    fn deletes(&self, other: &Self) -> bool {
        matches!(self.mutant.subject.mutant.operator, Operator::FunctionBody | Operator::DeleteStatement)
            && !(self.is_reached || other.is_reached)
            && self.path() == other.path()
            && self.span().contains(other.span())
    }

    /// Whether its tests no longer enter the other's function once it is on.
    fn avoids(&self, other: &Self) -> bool {
        self.dependencies.as_ref().zip(other.body).is_some_and(|(entered, body)| entered.avoids(body))
    }
}

pub(super) struct Grouping<'a> {
    run: &'a PreparedRun<'a>,
    /// The files of which no two survivors share a group.
    apart: HashSet<RelativePath>,
}

impl<'a> Grouping<'a> {
    pub fn new(run: &'a PreparedRun) -> Self {
        Self { run, apart: HashSet::new() }
    }

    pub fn keep_apart(&mut self, path: &RelativePath) {
        self.apart.insert(path.clone());
    }

    pub fn is_kept_apart(&self, path: &RelativePath) -> bool {
        self.apart.contains(path)
    }

    /// Puts each candidate in the first group that it fits.
    pub fn of<'b>(&self, mut candidates: Vec<Candidate<'b>>) -> Vec<Vec<Candidate<'b>>> {
        let deletes_first = |one: &Candidate| !one.deletes(one);
        candidates
            .sort_by_key(|one| (one.path(), one.span().start, Reverse(one.span().end), deletes_first(one)));
        candidates.dedup_by(|inner, outer| {
            let is_deleted = outer.deletes(inner) && !self.run.suite.may_miss_sites;
            outer.deleted.extend(is_deleted.then_some(inner.mutant.subject));
            is_deleted
        });
        // In the order of the source, like changes to like functions would meet, such as both ends of a count.
        candidates.sort_by_key(|one| (!one.is_reached, one.mutant.subject.mutant.id));
        let mut groups: Vec<Group> = Vec::new();
        for candidate in candidates {
            let index = groups.iter().position(|group| self.fits(group, &candidate)).unwrap_or(groups.len());
            groups.resize_with(groups.len().max(index + 1), Group::default);
            let Group { members, by_file } = &mut groups[index];
            by_file.entry(candidate.path()).or_default().push(members.len());
            members.push(candidate);
        }
        groups.into_iter().map(|group| group.members).collect()
    }

    fn fits(&self, Group { members, by_file }: &Group, new: &Candidate) -> bool {
        let mut in_file = by_file.get(new.path()).into_iter().flatten().map(|index| &members[*index]);
        let changes_reach =
            |old: &Candidate| (old.avoids(new) || new.avoids(old)) && self.share_a_test(old, new);
        !(in_file.any(|old| self.interfere_in_file(old, new))
            || (new.is_reached && members.iter().any(changes_reach)))
    }

    fn interfere_in_file(&self, old: &Candidate, new: &Candidate) -> bool {
        let (one, other) = (&old.mutant, &new.mutant);
        let is_one_function = one.subject.mutant.item == other.subject.mutant.item;
        let touch = old.span().start <= new.span().end && new.span().start <= old.span().end;
        match (old.is_reached, new.is_reached) {
            _ if touch || one.on.site == other.on.site => true,
            (false, false) => false,
            (true, true) if self.is_kept_apart(new.path()) => true,
            _ if old.is_static && new.is_static => one.subject.line() == other.subject.line(),
            (true, true) => {
                is_one_function
                    && (self.share_a_test(old, new)
                        || self.has_unknown_tests(old)
                        || self.has_unknown_tests(new))
            }
            // A survivor may lead the tests to the code beside it.
            _ => is_one_function,
        }
    }

    fn has_unknown_tests(&self, one: &Candidate) -> bool {
        // A switch that lies before its probe may take the place of the whole function.
        one.is_static
            || one.mutant.on.site != one.mutant.probe
            || self.run.suite.group_reach.contains_key(&one.mutant.probe)
    }

    fn share_a_test(&self, one: &Candidate, other: &Candidate) -> bool {
        let tests = |of: &Candidate| &self.run.suite.reach[of.mutant.probe as usize];
        tests(one).iter().any(|test| tests(other).binary_search(test).is_ok())
    }
}

#[derive(Default)]
struct Group<'a> {
    members: Vec<Candidate<'a>>,
    /// The indexes of the members.
    by_file: HashMap<&'a RelativePath, Vec<usize>>,
}
