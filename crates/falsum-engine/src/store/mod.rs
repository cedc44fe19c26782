//! The SQLite store of mutants and verdicts.

mod masking;
mod migrations;
mod open;
mod report;

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::OnceLock;
use std::time::Duration;

use falsum_mutate::{MutantId, Operator};
use parking_lot::{Mutex, MutexGuard};
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, params};

use crate::footing::Footing;
use crate::inventory::Subject;
use crate::secrets::Secrets;
use crate::verdict::TestId;
use crate::{Judgement, Result, Route};

const JUDGEMENT: &str = "verdict, reason, route, fallback, killer, covered_by, microseconds, is_static";
const TREE: &str = "tree";
/// In KiB, which SQLite takes as a negative number. The larger holds the indexes of some millions of mutants.
const USUAL_CACHE: i32 = -2_000;
const BULK_CACHE: i32 = -400_000;

pub struct Store {
    connection: Mutex<Connection>,
    secrets: OnceLock<Secrets>,
}

impl Store {
    pub fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock()
    }

    /// One transaction for many rows. Ids are random, so without room each row would write a page of the index anew.
    fn in_bulk(&self, work: impl FnOnce(&Transaction) -> Result<()>) -> Result<()> {
        let mut connection = self.connection();
        connection.pragma_update(None, "cache_size", BULK_CACHE)?;
        let change = connection.transaction()?;
        work(&change)?;
        change.commit()?;
        Ok(connection.pragma_update(None, "cache_size", USUAL_CACHE)?)
    }

    pub fn fact(&self, name: &str) -> Result<Option<String>> {
        Ok(self
            .connection()
            .query_row("SELECT value FROM facts WHERE name = ?", [name], |row| row.get(0))
            .optional()?)
    }

    pub fn set_fact(&self, name: &str, value: &str) -> Result<()> {
        self.connection().execute("REPLACE INTO facts VALUES (?, ?)", [name, value])?;
        Ok(())
    }

    pub fn is_about(&self, tree: &str) -> Result<bool> {
        Ok(self.fact(TREE)?.is_some_and(|stored| stored == tree))
    }

    /// Files mutants, each under its method, and drops all that was about another state of the project,
    /// except the verdicts that it `spares` as precedents. The fact is set in the same step.
    pub fn enrol(
        &self,
        tree: &str,
        (name, fact): (&str, String),
        spares: impl Fn(&Footing) -> bool,
        subjects: &[(Subject, &str)],
    ) -> Result<()> {
        let is_current = self.is_about(tree)?;
        self.in_bulk(|change| {
            if !is_current {
                for table in ["verdicts", "groups"] {
                    let mut query = change.prepare(&format!("SELECT rowid, footing FROM {table}"))?;
                    let mut delete = change.prepare(&format!("DELETE FROM {table} WHERE rowid = ?"))?;
                    let rows = query.query_map([], |row| Ok((row.get::<_, i64>(0)?, footing(row, 1)?)))?;
                    for (row, footing) in rows.collect::<rusqlite::Result<Vec<_>>>()? {
                        if !footing.is_some_and(|footing| spares(&footing)) {
                            delete.execute([row])?;
                        }
                    }
                }
                change.execute_batch(
                    "UPDATE verdicts SET is_precedent = 1; DELETE FROM mutants; DELETE FROM files",
                )?;
                change.execute("REPLACE INTO facts VALUES (?, ?)", [TREE, tree])?;
            }
            change.execute("REPLACE INTO facts VALUES (?, ?)", [name, &fact])?;
            for in_file in subjects.chunk_by(|(a, _), (b, _)| a.file.path == b.file.path) {
                let file = in_file[0].0.file;
                change.execute(
                    "INSERT OR IGNORE INTO files VALUES (?, ?, ?)",
                    [&file.path, file.language.name(), &file.text],
                )?;
                for (rank, (Subject { mutant, .. }, method)) in (0u32..).zip(in_file) {
                    change
                        .prepare_cached("REPLACE INTO mutants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
                        .execute(params![
                            mutant.id.to_string(),
                            file.path,
                            rank,
                            mutant.span.start as u32,
                            mutant.span.end as u32,
                            mutant.replacement,
                            mutant.operator.name(),
                            mutant.item,
                            method,
                            mutant.also.map(Operator::name),
                        ])?;
                }
            }
            Ok(())
        })
    }

    /// Each stored mutant, with the method of the verdict that it shows.
    pub fn methods(&self) -> Result<HashMap<MutantId, String>> {
        let connection = self.connection();
        let mut query = connection.prepare("SELECT id, method FROM mutants")?;
        Ok(query.query_map([], |row| Ok((parsed(row, 0)?, row.get(1)?)))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Makes a mutant show the verdict that it has under a method.
    pub fn show(&self, id: MutantId, method: &str) -> Result<()> {
        self.connection()
            .prepare_cached("UPDATE mutants SET method = ? WHERE id = ?")?
            .execute([method, &id.to_string()])?;
        Ok(())
    }

    pub fn record(&self, id: MutantId, method: &str, judgement: &Judgement) -> Result<()> {
        let texts = self.texts_of(judgement);
        let mut connection = self.connection();
        let change = connection.transaction()?;
        write_verdict(&change, id, method, judgement, texts)?;
        Ok(change.commit()?)
    }

    pub fn record_all(&self, method: &str, verdicts: &[(MutantId, Judgement)]) -> Result<()> {
        self.in_bulk(|change| {
            verdicts.iter().try_for_each(|(id, judgement)| {
                write_verdict(change, *id, method, judgement, self.texts_of(judgement))
            })
        })
    }

    /// Drops these mutants' verdicts under a method.
    pub fn forget(&self, method: &str, ids: impl Iterator<Item = MutantId>) -> Result<()> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        for id in ids {
            change
                .prepare_cached("DELETE FROM verdicts WHERE mutant = ? AND method = ?")?
                .execute([&id.to_string(), method])?;
        }
        Ok(change.commit()?)
    }

    /// Drops every verdict on the project as it is. A roster keeps its outcomes on earlier code.
    pub fn forget_all(&self) -> Result<()> {
        self.in_bulk(|change| {
            let entries = "UPDATE entries SET (verdict, reason, output, microseconds, time, code) = (NULL, NULL, NULL, NULL, NULL, NULL)
                WHERE code = (SELECT value FROM facts WHERE name = ?)";
            change.execute(entries, [TREE])?;
            Ok(change.execute_batch("DELETE FROM verdicts; DELETE FROM groups; DELETE FROM effects")?)
        })
    }

    pub fn judgements(&self, method: &str) -> Result<HashMap<MutantId, Judgement>> {
        let connection = self.connection();
        let mut query = connection.prepare(&format!(
            "SELECT {JUDGEMENT}, mutant FROM verdicts WHERE method = ? AND NOT is_precedent"
        ))?;
        Ok(query
            .query_map([method], |row| Ok((parsed(row, 8)?, judgement(row)?)))?
            .collect::<rusqlite::Result<_>>()?)
    }

    /// A mutant's verdict from before an edit, whole.
    pub fn precedent(&self, id: MutantId, method: &str) -> Result<Option<Judgement>> {
        let query = format!(
            "SELECT {JUDGEMENT}, output, footing FROM verdicts WHERE mutant = ? AND method = ? AND is_precedent"
        );
        let whole = |row: &Row| {
            Ok(Judgement { output: row.get(8)?, footing: footing(row, 9)?.map(Box::new), ..judgement(row)? })
        };
        Ok(self
            .connection()
            .prepare_cached(&query)?
            .query_row([&id.to_string(), method], whole)
            .optional()?)
    }

    pub fn group_footing(&self, key: &str, method: &str) -> Result<Option<Footing>> {
        let (connection, query) =
            (self.connection(), "SELECT footing FROM groups WHERE key = ? AND method = ?");
        Ok(connection
            .prepare_cached(query)?
            .query_row([key, method], |row| footing(row, 0))
            .optional()?
            .flatten())
    }

    pub fn set_group_footing(&self, key: &str, method: &str, footing: &Footing) -> Result<()> {
        self.connection().prepare_cached("REPLACE INTO groups VALUES (?, ?, ?)")?.execute([
            key,
            method,
            &json(footing)?,
        ])?;
        Ok(())
    }

    pub fn last_killers(&self) -> Result<HashMap<MutantId, TestId>> {
        let connection = self.connection();
        let mut query = connection.prepare("SELECT mutant, test FROM last_killers")?;
        Ok(query.query_map([], |row| Ok((parsed(row, 0)?, row.get(1)?)))?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn test_ids<'a>(&self, tests: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Vec<TestId>> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        let upsert =
            "INSERT INTO tests (file, name) VALUES (?, ?) ON CONFLICT DO UPDATE SET name = name RETURNING id";
        let ids: Vec<TestId> = tests
            .map(|(file, name)| {
                change.prepare_cached(upsert)?.query_row((file, self.mask_name(name)), |row| row.get(0))
            })
            .collect::<rusqlite::Result<_>>()?;
        change.commit()?;
        Ok(ids)
    }

    pub fn output(&self, id: MutantId) -> Result<String> {
        let query = "SELECT output FROM mutants JOIN verdicts ON mutant = id AND verdicts.method = mutants.method WHERE id = ? AND NOT is_precedent";
        Ok(self
            .connection()
            .query_row(query, [id.to_string()], |row| row.get(0))
            .optional()?
            .unwrap_or_default())
    }
}

fn write_verdict(
    change: &Transaction,
    id: MutantId,
    method: &str,
    judgement: &Judgement,
    (reason, output): (Option<String>, String),
) -> Result<()> {
    let (route, fallback) = judgement.route.names();
    change.prepare_cached("REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)")?.execute(
        params![
            id.to_string(),
            method,
            judgement.verdict.name(),
            reason,
            route,
            fallback,
            judgement.killer,
            judgement.covered_by.iter().map(TestId::to_string).collect::<Vec<_>>().join(" "),
            judgement.duration.as_micros() as i64,
            output,
            judgement.is_static,
            judgement.footing.as_ref().map(json).transpose()?,
        ],
    )?;
    if let Some(killer) = judgement.killer {
        change
            .prepare_cached("REPLACE INTO last_killers VALUES (?, ?)")?
            .execute(params![id.to_string(), killer])?;
    }
    Ok(())
}

pub fn parsed<T: FromStr<Err: ToString>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let refuse = |error: T::Err| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.to_string().into())
    };
    row.get::<_, String>(column)?.parse().map_err(refuse)
}

pub fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(std::io::Error::from)?)
}

fn footing(row: &Row, column: usize) -> rusqlite::Result<Option<Footing>> {
    Ok(row.get::<_, Option<String>>(column)?.and_then(|text| serde_json::from_str(&text).ok()))
}

/// Reads the columns of [`JUDGEMENT`].
fn judgement(row: &Row) -> rusqlite::Result<Judgement> {
    let route = Route::named(row.get::<_, Option<String>>(2)?.as_deref(), row.get(3)?);
    Ok(Judgement {
        verdict: parsed(row, 0)?,
        reason: row.get(1)?,
        route,
        killer: row.get(4)?,
        covered_by: row.get::<_, String>(5)?.split(' ').filter_map(|id| id.parse().ok()).collect(),
        duration: Duration::from_micros(row.get::<_, i64>(6)? as u64),
        is_static: row.get(7)?,
        ..Judgement::default()
    })
}
