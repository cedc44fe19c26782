//! The files outside the snapshot that builds and tests have read.

use std::path::PathBuf;

use falsum_core::Result;
use rusqlite::Row;

use super::{Store, set_fact};

/// One that does not exist has no stamp and no digest.
#[derive(Default, PartialEq, Eq)]
pub struct Input {
    pub path: PathBuf,
    pub stamp: String,
    pub digest: String,
}

impl Store {
    pub(crate) fn inputs(&self) -> Result<Vec<Input>> {
        let read = |row: &Row| {
            Ok(Input { path: row.get::<_, String>(0)?.into(), stamp: row.get(1)?, digest: row.get(2)? })
        };
        self.query(|connection| {
            connection.prepare("SELECT path, stamp, digest FROM inputs")?.query_map([], read)?.collect()
        })
    }

    pub(crate) fn unknown_inputs(&self, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        self.query(|connection| {
            let mut query = connection.prepare_cached("SELECT 1 FROM inputs WHERE path = ?")?;
            let unknown =
                paths.into_iter().map(|path| Ok((!query.exists([path.to_string_lossy()])?).then_some(path)));
            unknown.filter_map(std::result::Result::transpose).collect()
        })
    }

    /// Stores inputs, and a fact in the same step.
    pub(crate) fn set_inputs(&self, inputs: &[Input], fact: Option<(&str, &str)>) -> Result<()> {
        self.change(|change| {
            let mut insert = change.prepare_cached("REPLACE INTO inputs VALUES (?, ?, ?)")?;
            for Input { path, stamp, digest } in inputs {
                insert.execute([&*path.to_string_lossy(), stamp, digest])?;
            }
            fact.map_or(Ok(()), |(name, value)| set_fact(change, name, value))
        })
    }
}
