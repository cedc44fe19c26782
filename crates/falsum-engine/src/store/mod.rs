//! The SQLite store of mutants and verdicts. All SQL is in this folder.

mod effects;
mod inputs;
mod masking;
mod mewt;
mod open;
mod report;
mod schema;
mod verdicts;

use std::collections::HashMap;
use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use falsum_core::reuse::{Outlines, Revision};
use falsum_core::{Error, Result, Subject};
use falsum_mutate::{MutantId, Operator};
use parking_lot::Mutex;
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, params};

pub use self::inputs::Input;
pub use self::mewt::{Entry, FileVersion, LastVerdict};
use crate::secrets::Secrets;

/// The names of facts.
const TREE: &str = "tree";
const OUTLINES: &str = "outlines";
const UNJUDGED: &str = "unjudged";
/// In KiB, which SQLite takes as a negative number. The larger holds the indexes of some millions of mutants.
const USUAL_CACHE: i32 = -2_000;
const BULK_CACHE: i32 = -400_000;

pub struct Store {
    connection: Mutex<Connection>,
    secrets: OnceLock<Arc<Secrets>>,
    /// A digest of this process's environment.
    environment: String,
}

fn store_error(error: rusqlite::Error) -> Error {
    Error::Store(error.into())
}

impl Store {
    fn query<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.connection.lock()).map_err(store_error)
    }

    /// Does `work` in one transaction.
    fn change<T>(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.query(|connection| {
            let change = connection.transaction()?;
            let done = work(&change)?;
            change.commit().map(|()| done)
        })
    }

    /// As `change`, for many rows. Ids are random, so with a small cache each row would write a page of the index again.
    fn change_in_bulk(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<()>) -> Result<()> {
        self.query(|connection| connection.pragma_update(None, "cache_size", BULK_CACHE))?;
        self.change(work)?;
        self.query(|connection| connection.pragma_update(None, "cache_size", USUAL_CACHE))
    }

    pub(crate) fn fact(&self, name: &str) -> Result<Option<String>> {
        let query = "SELECT value FROM facts WHERE name = ?";
        self.query(|connection| connection.query_row(query, [name], |row| row.get(0)).optional())
    }

    pub(crate) fn set_fact(&self, name: &str, value: &str) -> Result<()> {
        self.query(|connection| set_fact(connection, name, value))
    }

    /// Whether the stored verdicts are about the project with this digest.
    pub(crate) fn is_about(&self, tree: &str) -> Result<bool> {
        Ok(self.fact(TREE)?.is_some_and(|stored| stored == tree))
    }

    pub(crate) fn outlines(&self) -> Result<Outlines> {
        Ok(self.fact(OUTLINES)?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    /// Enters mutants, each under its method. If the project has changed, all that was stored about it is dropped,
    /// except the verdicts whose dependencies the revision preserves.
    pub(crate) fn register(
        &self,
        tree: &str,
        revision: &Revision,
        subjects: &[(Subject, &str)],
    ) -> Result<()> {
        let (is_current, outlines) = (self.is_about(tree)?, json(&revision.outlines)?);
        self.change_in_bulk(|change| {
            if !is_current {
                ["verdicts", "groups"]
                    .iter()
                    .try_for_each(|table| drop_invalidated(change, table, revision))?;
                change.execute_batch(
                    "UPDATE verdicts SET predates_edit = 1; DELETE FROM mutants; DELETE FROM files",
                )?;
                set_fact(change, TREE, tree)?;
                set_fact(change, UNJUDGED, "[]")?;
            }
            set_fact(change, OUTLINES, &outlines)?;
            let mut insert = change.prepare("REPLACE INTO mutants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
            for in_file in subjects.chunk_by(|(a, _), (b, _)| a.file.path == b.file.path) {
                let file = in_file[0].0.file;
                let row = [file.path.as_str(), file.language.name(), &file.text];
                change.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", row)?;
                for (rank, (Subject { mutant, .. }, method)) in (0u32..).zip(in_file) {
                    insert.execute(params![
                        mutant.id.to_string(),
                        file.path.as_str(),
                        rank,
                        mutant.span.start as u32,
                        mutant.span.end as u32,
                        mutant.replacement,
                        mutant.operator.name(),
                        mutant.item,
                        method,
                        mutant.web_operator.map(Operator::name),
                    ])?;
                }
            }
            Ok(())
        })
    }

    /// Writes all that is stored to a new file.
    pub(crate) fn copy_to(&self, path: &Path) -> Result<()> {
        self.query(|connection| connection.execute("VACUUM INTO ?", [path.to_string_lossy()]).map(drop))
    }

    /// Each stored mutant, with the method of the verdict that it shows.
    pub(crate) fn methods(&self) -> Result<HashMap<MutantId, String>> {
        self.query(|connection| {
            let mut query = connection.prepare("SELECT id, method FROM mutants")?;
            query.query_map([], |row| Ok((parsed(row, 0)?, row.get(1)?)))?.collect()
        })
    }

    /// Drops every verdict on the project as it is. mewt's index keeps its verdicts on earlier code.
    pub(crate) fn forget_all(&self) -> Result<()> {
        self.change_in_bulk(|change| {
            let entries = "UPDATE entries SET (verdict, reason, output, microseconds, time, code) = (NULL, NULL, NULL, NULL, NULL, NULL)
                WHERE code = (SELECT value FROM facts WHERE name = ?)";
            change.execute(entries, [TREE])?;
            change.execute_batch("DELETE FROM verdicts; DELETE FROM groups; DELETE FROM effects")
        })
    }
}

fn set_fact(connection: &Connection, name: &str, value: &str) -> rusqlite::Result<()> {
    connection.execute("REPLACE INTO facts VALUES (?, ?)", [name, value]).map(drop)
}

fn drop_invalidated(change: &Transaction, table: &str, revision: &Revision) -> rusqlite::Result<()> {
    let mut query = change.prepare(&format!("SELECT rowid, dependencies FROM {table}"))?;
    let mut delete = change.prepare(&format!("DELETE FROM {table} WHERE rowid = ?"))?;
    let rows = query.query_map([], |row| Ok((row.get::<_, i64>(0)?, verdicts::dependencies(row, 1)?)))?;
    for (row, dependencies) in rows.collect::<rusqlite::Result<Vec<_>>>()? {
        if !dependencies.is_some_and(|dependencies| revision.preserves(&dependencies)) {
            delete.execute([row])?;
        }
    }
    Ok(())
}

fn parsed<T: FromStr<Err: ToString>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let refuse = |error: T::Err| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.to_string().into())
    };
    row.get::<_, String>(column)?.parse().map_err(refuse)
}

pub(crate) fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(std::io::Error::from)?)
}
