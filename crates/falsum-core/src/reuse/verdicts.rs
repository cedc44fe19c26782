//! Noting which functions a mutant's tests did not enter, and taking up a verdict from before an edit.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use falsum_mutate::Site;

use super::{BodyId, Dependencies};
use crate::schedule::SwitchedMutant;
use crate::suite::Health;
use crate::{Event, Judgement, Note, PreparedRun, Result, Subject, TestId, Verdict};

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
    pub fn add_dependencies(&self, subject: &Subject, judgement: &mut Judgement, reach: &[Site]) {
        let context = &self.run.context;
        if !judgement.verdict.is_unsettled() && judgement.verdict != Verdict::Uncovered {
            let found = context.outlines.dependencies(context.folder, subject, &self.dependencies(reach));
            judgement.dependencies = found.map(Box::new);
        }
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

    /// A kill from before an edit holds while its killer is sound, and a survivor while the same sound tests reach it.
    pub fn earlier_verdict(
        &self,
        mutant @ SwitchedMutant { subject, probe, .. }: &SwitchedMutant,
        covered_by: &[TestId],
        health: &Health,
    ) -> Result<Option<Judgement>> {
        let PreparedRun { context, suite, dispatcher, .. } = self.run;
        if dispatcher.verdicts.is_fresh || !suite.is_reached(*probe) {
            return Ok(None);
        }
        let is_sound = |id: &TestId| self.indexes.get(id).is_some_and(|test| !health.tests[*test].is_flaky);
        let holds = |earlier: &Judgement| {
            let now = context.outlines.dependencies(context.folder, subject, &Dependencies::default());
            let is_same_mutant =
                earlier.dependencies.as_ref().zip(now).is_some_and(|(was, is)| was.place == is.place);
            let has_same_tests = earlier.covered_by == covered_by
                && earlier.is_static == mutant.is_static(suite)
                && !suite.group_reach.contains_key(probe);
            is_same_mutant
                && earlier.proposal() != Some(Verdict::Killed)
                && earlier.outcomes == suite.outcomes
                && match earlier.verdict {
                    Verdict::Survived => has_same_tests && covered_by.iter().all(is_sound),
                    _ => {
                        earlier.killer.as_ref().is_some_and(is_sound)
                            && (has_same_tests || !earlier.is_unchecked)
                    }
                }
        };
        let earlier = context.store.verdict_before_edit(dispatcher.verdicts.method, subject.mutant.id)?;
        Ok(earlier.filter(holds).inspect(|_| {
            tracing::debug!(mutant = %subject.mutant.id, "its tests enter no edited function, so its verdict is reused");
            self.reused.fetch_add(1, Relaxed);
        }))
    }

    pub fn announce(&self) {
        if let count @ 1.. = self.reused.load(Relaxed) {
            (self.run.context.observe)(Event::Note(Note::VerdictsReused { count }));
        }
    }
}
