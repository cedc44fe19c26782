//! Keeping the last whole result while a later run is unfinished, or after it has failed.

use std::fs;

use falsum_core::{Result, Subject};
use falsum_sandbox::remove;

use super::State;

/// A copy of the store, which exists only until another run finishes.
pub const LAST_WHOLE: &str = "last-whole.sqlite";
/// The name of the fact that says whether the store itself holds the last whole result.
const IS_WHOLE: &str = "whole";

impl State {
    /// Call it before a run enters these mutants, each with its method. It copies the store if that would lose verdicts.
    pub(crate) fn keep_whole_result(&self, subjects: &[(Subject, &str)], is_fresh: bool) -> Result<()> {
        if self.store.fact(IS_WHOLE)?.is_none_or(|value| value.is_empty()) {
            return Ok(());
        }
        let changes_method = || -> Result<bool> {
            let methods = self.store.methods()?;
            Ok(subjects
                .iter()
                .any(|(subject, method)| methods.get(&subject.mutant.id).is_some_and(|old| old != method)))
        };
        if is_fresh
            || !self.store.is_about(&self.digest)?
            || changes_method()?
            || self.store.has_unchecked()?
        {
            let path = self.guard.folder.join(LAST_WHOLE);
            let unfinished = path.with_extension("new");
            remove(&unfinished)?;
            self.store.copy_to(&unfinished)?;
            fs::rename(unfinished, path)?;
            self.store.set_fact(IS_WHOLE, "")?;
        }
        Ok(())
    }

    pub(crate) fn mark_result_whole(&self) -> Result<()> {
        self.store.set_fact(IS_WHOLE, "yes")?;
        let path = self.guard.folder.join(LAST_WHOLE);
        Ok(["sqlite", "sqlite-wal", "sqlite-shm"]
            .iter()
            .try_for_each(|end| remove(&path.with_extension(end)))?)
    }
}
