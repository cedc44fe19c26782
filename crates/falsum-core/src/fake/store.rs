//! A store in memory, for one method.

use std::collections::{HashMap, HashSet};

use falsum_mutate::MutantId;
use parking_lot::{Mutex, MutexGuard};

use super::fault::Fault;
use crate::reuse::{Dependencies, Revision};
use crate::{Judgement, Result, TestId, TestName, Verdict, VerdictStore};

#[derive(Default)]
pub struct FakeStore {
    pub stored: Mutex<Stored>,
    /// The directories and the tests of a project use this too.
    pub fault: Fault,
}

#[derive(Default)]
pub struct Stored {
    pub verdicts: HashMap<MutantId, Judgement>,
    pub shown: Vec<MutantId>,
    pub groups: HashMap<String, Dependencies>,
    /// A test's id is its index here plus `FIRST_ID`.
    pub tests: Vec<TestName>,
    before_edit: HashMap<MutantId, Judgement>,
    killers: HashMap<MutantId, TestId>,
}

/// Ids differ from indexes, so that to mix them up shows.
const FIRST_ID: TestId = 100;

impl FakeStore {
    /// Keeps what an edit has left alone, as the engine's store does.
    pub(super) fn take_in(&self, revision: &Revision) {
        let stored = &mut *self.stored.lock();
        stored.before_edit.extend(std::mem::take(&mut stored.verdicts));
        stored
            .before_edit
            .retain(|_, old| old.dependencies.as_ref().is_some_and(|own| revision.preserves(own)));
        stored.groups.retain(|_, dependencies| revision.preserves(dependencies));
    }

    pub fn change_environment(&self) {
        self.stored.lock().verdicts.values_mut().for_each(|judgement| judgement.is_unchecked = true);
    }

    fn open(&self) -> Result<MutexGuard<'_, Stored>> {
        self.fault.check().map(|()| self.stored.lock())
    }

    pub(super) fn name_of(&self, id: TestId) -> String {
        self.stored.lock().tests[(id - FIRST_ID) as usize].name.clone()
    }
}

impl VerdictStore for FakeStore {
    fn verdicts(&self, _: &str) -> Result<HashMap<MutantId, Judgement>> {
        Ok(self.open()?.verdicts.clone())
    }

    fn verdict_before_edit(&self, _: &str, id: MutantId) -> Result<Option<Judgement>> {
        Ok(self.open()?.before_edit.get(&id).cloned())
    }

    fn unviable_before_edit(&self, _: &str) -> Result<HashSet<MutantId>> {
        let stored = self.open()?;
        Ok(stored
            .before_edit
            .iter()
            .filter(|(_, old)| old.verdict == Verdict::Unviable)
            .map(|(id, _)| *id)
            .collect())
    }

    fn output(&self, _: &str, id: MutantId) -> Result<String> {
        Ok(self.open()?.verdicts[&id].output.clone())
    }

    fn record(&self, _: &str, verdicts: &[(MutantId, Judgement)]) -> Result<()> {
        let mut stored = self.open()?;
        stored.killers.extend(verdicts.iter().filter_map(|(id, judgement)| Some((*id, judgement.killer?))));
        stored.verdicts.extend(verdicts.iter().cloned());
        Ok(())
    }

    fn mark_checked(&self, _: &str, ids: &[MutantId]) -> Result<()> {
        let stored = &mut self.open()?.verdicts;
        ids.iter().for_each(|id| stored.get_mut(id).expect("the verdict is stored").is_unchecked = false);
        Ok(())
    }

    fn forget(&self, _: &str, ids: &[MutantId]) -> Result<()> {
        self.open()?.verdicts.retain(|id, _| !ids.contains(id));
        Ok(())
    }

    fn show(&self, _: &str, id: MutantId) -> Result<()> {
        self.open()?.shown.push(id);
        Ok(())
    }

    fn last_killers(&self) -> Result<HashMap<MutantId, TestId>> {
        Ok(self.open()?.killers.clone())
    }

    fn test_ids(&self, tests: &[TestName]) -> Result<Vec<TestId>> {
        let known = &mut self.open()?.tests;
        let id_of = |test: &TestName| {
            if !known.contains(test) {
                known.push(test.clone());
            }
            FIRST_ID + known.iter().position(|other| other == test).unwrap() as TestId
        };
        Ok(tests.iter().map(id_of).collect())
    }

    fn masked(&self, output: &str) -> String {
        output.replace("hunter2", "[masked]")
    }

    fn group_dependencies(&self, _: &str, group: &str) -> Result<Option<Dependencies>> {
        Ok(self.open()?.groups.get(group).cloned())
    }

    fn set_group_dependencies(&self, _: &str, group: &str, dependencies: &Dependencies) -> Result<()> {
        self.open()?.groups.insert(group.to_owned(), dependencies.clone());
        Ok(())
    }
}
