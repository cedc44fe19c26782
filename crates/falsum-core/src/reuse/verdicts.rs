//! Noting which functions a mutant's tests did not enter, and taking up a verdict from before an edit.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use falsum_mutate::Site;

use super::{BodyId, Dependencies, short_digest};
use crate::runner::Settling;
use crate::schedule::SwitchedMutant;
use crate::suite::{Health, Suite};
use crate::{Event, Judgement, Note, PreparedRun, Result, Subject, TestId, Verdict};

/// What is left of a verdict after an edit.
pub(crate) enum Earlier {
    Kill(Judgement),
    /// A survivor that the whole suite would treat just as it did.
    Settled(Judgement),
    /// It must meet these tests, and then be settled again.
    Survivor(Judgement, Vec<usize>),
}

pub(crate) struct Reuse<'a> {
    run: &'a PreparedRun<'a>,
    /// Those of tests that enter no function. A body that runs before a test is chosen counts as entered by all.
    least: Dependencies,
    /// The body whose entry each site reports.
    bodies: HashMap<Site, BodyId>,
    /// All bodies that report being entered in this build.
    reporting: HashSet<BodyId>,
    /// Each test's index in the suite.
    indexes: HashMap<TestId, usize>,
    /// What a kill by each test rests on.
    digests_of_killers: Vec<String>,
    /// A digest of all but the test code, if survivors are settled. A whole suite may enter any function.
    product: Option<String>,
    reused: AtomicUsize,
}

impl<'a> Reuse<'a> {
    pub fn new(run: &'a PreparedRun<'a>) -> Result<Self> {
        let PreparedRun { context, suite, prepared, .. } = run;
        let mut watched = Vec::new();
        for (path, entries) in &prepared.entries {
            let path = context.folder.join(path);
            let known =
                entries.iter().map(|(index, site)| Some((context.outlines.body(&path, *index)?, *site)));
            watched.extend(known.flatten());
        }
        let reporting = watched.iter().map(|(body, _)| *body).collect();
        // An untracked process could enter any function unseen.
        let is_all_tracked = prepared.untracked_reach()?.is_empty();
        watched.retain(|(_, site)| {
            is_all_tracked && !suite.static_sites.contains(site) && !suite.load_sites.contains(site)
        });
        watched.sort_unstable();
        Ok(Self {
            run,
            least: Dependencies::avoiding(watched.iter().map(|(body, _)| *body)),
            bodies: watched.into_iter().map(|(body, site)| (site, body)).collect(),
            reporting,
            indexes: suite.tests.iter().map(|test| test.id).zip(0..).collect(),
            digests_of_killers: digests_of_killers(suite),
            product: (suite.capabilities.settling != Settling::Needless)
                .then(|| context.outlines.digest_of_product()),
            reused: AtomicUsize::new(0),
        })
    }

    pub(super) fn reports_entry(&self, body: BodyId) -> bool {
        self.reporting.contains(&body)
    }

    /// The dependencies of tests that reach these sites.
    pub(super) fn dependencies(&self, reach: &[Site]) -> Dependencies {
        self.least.entering(self.entered(reach))
    }

    fn entered(&self, reach: &[Site]) -> impl Iterator<Item = BodyId> {
        reach.iter().filter_map(|site| self.bodies.get(site)).copied()
    }

    /// `reach` is what the runs that led to the verdict have recorded.
    pub fn add_dependencies(&self, mutant: &SwitchedMutant, judgement: &mut Judgement, reach: &[Site]) {
        let (context, subject) = (&self.run.context, &mutant.subject);
        if !judgement.verdict.is_unsettled() && judgement.verdict != Verdict::Uncovered {
            let found = context.outlines.dependencies(context.folder, subject, &self.dependencies(reach));
            judgement.dependencies = found.map(Box::new);
            self.add_test_digest(mutant, judgement);
        }
    }

    pub fn add_test_digest(&self, mutant: &SwitchedMutant, judgement: &mut Judgement) {
        let tests = match judgement.killer.and_then(|id| self.index_of(id)) {
            Some(killer) => self.digests_of_killers[killer].clone(),
            None => self.digest_for_survivor(mutant),
        };
        judgement.dependencies.iter_mut().for_each(|dependencies| dependencies.tests.clone_from(&tests));
    }

    /// Adds what a later run has recorded.
    pub fn widen_dependencies(&self, judgement: &mut Judgement, reach: &[Site]) {
        if let Some(dependencies) = &mut judgement.dependencies {
            **dependencies = dependencies.entering(self.entered(reach));
        }
    }

    pub fn index_of(&self, test: TestId) -> Option<usize> {
        self.indexes.get(&test).copied()
    }

    /// What a survivor rests on. Where each group is a program of its own, the others cannot see it.
    fn digest_for_survivor(&self, mutant: &SwitchedMutant) -> String {
        let reaching: BTreeSet<usize> = self.run.suite.groups_reaching(mutant.probe).collect();
        let is_seen_by_all = self.is_seen_by_all(mutant);
        self.digest_of_groups(|group| is_seen_by_all || reaching.contains(group))
    }

    fn digest_of_groups(&self, is_relevant: impl Fn(&usize) -> bool) -> String {
        let suite = &self.run.suite;
        let last_tests =
            (0..suite.groups.len()).filter(is_relevant).filter_map(|group| suite.groups[group].tests.last());
        short_digest(
            &last_tests
                .map(|test| &*suite.tests[*test].digest)
                .chain(self.product.as_deref())
                .collect::<String>(),
        )
    }

    /// What an undetected mutant rests on, if the project's own command runs each group by itself.
    pub fn digest_of_isolated_suite(&self) -> Option<String> {
        let PreparedRun { suite, prepared, reference, .. } = self.run;
        let is_known = reference.is_some() && suite.tests.iter().all(|test| !test.digest.is_empty());
        (is_known && prepared.groups.iter().all(|group| group.is_isolated()))
            .then(|| self.digest_of_groups(|_| true))
    }

    fn is_seen_by_all(&self, mutant: &SwitchedMutant) -> bool {
        matches!(self.run.suite.capabilities.settling, Settling::Spliced { .. })
            || mutant.is_static(&self.run.suite)
    }

    /// A kill from before an edit holds while its killer is sound, and the test code up to there is the same. A survivor
    /// has only to meet the tests that are new to it.
    pub fn earlier_verdict(
        &self,
        mutant @ SwitchedMutant { subject, probe, .. }: &SwitchedMutant,
        covered_by: &[TestId],
        health: &Health,
    ) -> Result<Option<Earlier>> {
        let PreparedRun { context, suite, dispatcher, .. } = self.run;
        if dispatcher.verdicts.is_fresh || !suite.is_reached(*probe) {
            return Ok(None);
        }
        let sound = |id: &TestId| self.index_of(*id).filter(|test| !health.tests[*test].is_flaky);
        let take_up = |earlier: Judgement| {
            let now = context.outlines.dependencies(context.folder, subject, &Dependencies::default())?;
            let was = earlier
                .dependencies
                .as_ref()
                .filter(|was| was.place == now.place && !was.tests.is_empty())?;
            let is_alike =
                earlier.is_static == mutant.is_static(suite) && !suite.group_reach.contains_key(probe);
            let has_same_tests = is_alike && earlier.covered_by == covered_by;
            if earlier.is_unchecked && !(has_same_tests && earlier.outcomes == suite.outcomes) {
                return None;
            } else if earlier.verdict.is_detected() {
                return (was.tests == self.digests_of_killers[sound(&earlier.killer?)?])
                    .then_some(Earlier::Kill(earlier));
            }
            let tests: Vec<usize> = covered_by.iter().map(sound).collect::<Option<_>>()?;
            (earlier.proposal().unwrap_or(earlier.verdict) == Verdict::Survived).then_some(())?;
            let is_settled = earlier.verdict == Verdict::Survived && has_same_tests && !earlier.is_unchecked;
            if is_settled && was.tests == self.digest_for_survivor(mutant) {
                return Some(Earlier::Settled(earlier));
            }
            let met: HashSet<&TestId> = earlier.covered_by.iter().collect();
            let is_new = |test: &usize| suite.tests[*test].is_edited || !met.contains(&suite.tests[*test].id);
            let new = tests.into_iter().filter(is_new).collect();
            // Only settling would show what an edit outside the tests' own definitions has done.
            let may_spare = suite.capabilities.settling != Settling::Needless
                && earlier.is_static == mutant.is_static(suite);
            may_spare.then_some(Earlier::Survivor(earlier, new))
        };
        let earlier = context.store.verdict_before_edit(dispatcher.verdicts.method, subject.mutant.id)?;
        Ok(earlier.and_then(take_up))
    }

    pub fn count(&self, subject: &Subject) {
        tracing::debug!(mutant = %subject.mutant.id, "no edit bears on its tests, so its verdict is reused");
        self.reused.fetch_add(1, Relaxed);
    }

    pub fn announce(&self) {
        if let count @ 1.. = self.reused.load(Relaxed) {
            (self.run.context.observe)(Event::Note(Note::VerdictsReused { count }));
        }
    }
}

/// A kill has passed over the inert tests before its killer, so it lasts only while the same ones are inert.
fn digests_of_killers(suite: &Suite) -> Vec<String> {
    let mut digests = vec![String::new(); suite.tests.len()];
    for group in &suite.groups {
        let mut inert = String::new();
        for index in &group.tests {
            let test = &suite.tests[*index];
            if !test.digest.is_empty() {
                digests[*index] = format!("{}{inert}", test.digest);
            }
            if test.is_inert {
                inert = short_digest(&(inert + &test.name));
            }
        }
    }
    digests
}
