//! Settling again after an edit to the tests. Where each test file runs by itself, only the edited ones can differ.

use std::collections::{BTreeMap, HashMap, HashSet};

use falsum_mutate::MutantId;

use super::{Dependencies, Reuse};
use crate::schedule::SwitchedMutant;
use crate::{PreparedRun, Result, Verdict};

/// For the mutants that a suite has settled before, the groups that are not as they were then.
#[derive(Default)]
pub(crate) struct SettledBefore(HashMap<MutantId, Vec<usize>>);

/// The digests of a suite's groups are stored as those of a group with this key. They last while no product code changes.
fn key(suite_digest: &str) -> String {
    format!("suite {suite_digest}")
}

impl SettledBefore {
    /// Call it before the search replaces the verdicts from before the edit.
    pub fn find(run: &PreparedRun, reuse: &Reuse, mutants: &[SwitchedMutant]) -> Result<Self> {
        let PreparedRun { context, suite, dispatcher, .. } = run;
        let (verdicts, mut found) = (dispatcher.verdicts, Self::default());
        let Some(present) = reuse.digest_of_isolated_suite() else { return Ok(found) };
        let digests: Vec<&str> = suite
            .groups
            .iter()
            .map(|group| group.tests.last().map_or("", |test| &suite.tests[*test].digest))
            .collect();
        context.store.set_group_dependencies(
            verdicts.method,
            &key(&present),
            &Dependencies::on_product(&digests.join(" ")),
        )?;
        let mut changes: HashMap<String, Option<Vec<usize>>> = HashMap::new();
        for SwitchedMutant { subject, .. } in
            mutants.iter().filter(|mutant| !verdicts.is_fresh && verdicts.is_open(&mutant.subject))
        {
            let earlier = context.store.verdict_before_edit(verdicts.method, subject.mutant.id)?;
            let settled = earlier.filter(|earlier| {
                (earlier.verdict.is_undetected() || earlier.verdict == Verdict::Ignored)
                    && !earlier.is_unchecked
            });
            let Some(Dependencies { tests, .. }) =
                settled.and_then(|earlier| earlier.dependencies).map(|boxed| *boxed)
            else {
                continue;
            };
            if !changes.contains_key(&tests) {
                let changed = context.store.group_dependencies(verdicts.method, &key(&tests))?.map(|then| {
                    let same: HashSet<&str> = then.tests.split(' ').chain([""]).collect();
                    (0..digests.len()).filter(|group| !same.contains(digests[*group])).collect()
                });
                changes.insert(tests.clone(), changed);
            }
            found.0.extend(changes[&tests].clone().map(|groups| (subject.mutant.id, groups)));
        }
        Ok(found)
    }

    /// Sorts mutants by the groups that must run with them. With `None`, the whole suite must.
    pub fn sort<'a>(
        &self,
        mutants: &[SwitchedMutant<'a>],
    ) -> BTreeMap<Option<&[usize]>, Vec<SwitchedMutant<'a>>> {
        let mut sorted: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for mutant in mutants {
            sorted.entry(self.0.get(&mutant.subject.mutant.id).map(Vec::as_slice)).or_default().push(*mutant);
        }
        sorted
    }
}
