//! Reading and writing verdicts.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use falsum_core::reuse::Dependencies;
use falsum_core::{Judgement, Reason, Result, Route, TestId, TestName, VerdictStore};
use falsum_mutate::MutantId;
use rusqlite::types::Type;
use rusqlite::{OptionalExtension, Row, Transaction, params};
use serde_json::json;

use super::{Store, parsed};

/// The columns that [`judgement`] reads. Those that a query adds start at `MORE`.
pub(super) const JUDGEMENT: &str = "verdict, reason_kind, reason, route, fallback, killer, covered_by, microseconds, is_static, environment, outcomes";
pub(super) const MORE: usize = 11;

impl Store {
    /// The verdict that a mutant shows, with what the killer or the compiler printed.
    pub(crate) fn shown_verdict(&self, id: MutantId) -> Result<Option<Judgement>> {
        let query = format!(
            "SELECT {JUDGEMENT}, output FROM mutants JOIN verdicts ON mutant = id AND verdicts.method = mutants.method
            WHERE id = ? AND NOT predates_edit"
        );
        let read = |row: &Row| Ok(Judgement { output: row.get(MORE)?, ..judgement(row, &self.environment)? });
        self.query(|connection| {
            connection.prepare_cached(&query)?.query_row([id.to_string()], read).optional()
        })
    }

    /// Whether any verdict is from another environment.
    pub(crate) fn has_unchecked(&self) -> Result<bool> {
        self.query(|connection| {
            connection.prepare("SELECT 1 FROM verdicts WHERE environment != ?")?.exists([&self.environment])
        })
    }

    fn write(
        &self,
        change: &Transaction,
        method: &str,
        id: MutantId,
        judgement: &Judgement,
    ) -> rusqlite::Result<()> {
        let (id, (route, fallback)) = (id.to_string(), judgement.route.names());
        let reason = json!(judgement.reason.as_ref().map(|reason| self.mask_reason(reason)));
        let insert = format!(
            "REPLACE INTO verdicts ({JUDGEMENT}, mutant, method, output, dependencies) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        );
        change.prepare_cached(&insert)?.execute(params![
            judgement.verdict.name(),
            reason["kind"].as_str(),
            reason["detail"].as_str(),
            route,
            fallback,
            judgement.killer,
            judgement.covered_by.iter().map(TestId::to_string).collect::<Vec<_>>().join(" "),
            judgement.duration.as_micros() as i64,
            judgement.is_static,
            self.environment,
            judgement.outcomes,
            id,
            method,
            self.mask(&judgement.output),
            judgement.dependencies.as_ref().map(|dependencies| json!(dependencies).to_string()),
        ])?;
        if let Some(killer) = judgement.killer {
            change.prepare_cached("REPLACE INTO last_killers VALUES (?, ?)")?.execute(params![id, killer])?;
        }
        Ok(())
    }
}

impl VerdictStore for Store {
    fn verdicts(&self, method: &str) -> Result<HashMap<MutantId, Judgement>> {
        let query = format!(
            "SELECT {JUDGEMENT}, mutant, iif(verdict = 'pending', dependencies, NULL) FROM verdicts WHERE method = ? AND NOT predates_edit"
        );
        let read = |row: &Row| {
            let dependencies = dependencies(row, MORE + 1)?.map(Box::new);
            Ok((parsed(row, MORE)?, Judgement { dependencies, ..judgement(row, &self.environment)? }))
        };
        self.query(|connection| connection.prepare(&query)?.query_map([method], read)?.collect())
    }

    fn verdict_before_edit(&self, method: &str, id: MutantId) -> Result<Option<Judgement>> {
        let query = format!(
            "SELECT {JUDGEMENT}, output, dependencies FROM verdicts WHERE mutant = ? AND method = ? AND predates_edit"
        );
        let read = |row: &Row| {
            let dependencies = dependencies(row, MORE + 1)?.map(Box::new);
            Ok(Judgement { output: row.get(MORE)?, dependencies, ..judgement(row, &self.environment)? })
        };
        self.query(|connection| {
            connection.prepare_cached(&query)?.query_row([&id.to_string(), method], read).optional()
        })
    }

    fn unviable_before_edit(&self, method: &str) -> Result<HashSet<MutantId>> {
        let query = "SELECT mutant FROM verdicts WHERE method = ? AND predates_edit AND verdict = 'unviable'";
        self.query(|connection| {
            connection.prepare(query)?.query_map([method], |row| parsed(row, 0))?.collect()
        })
    }

    fn output(&self, method: &str, id: MutantId) -> Result<String> {
        let query = "SELECT output FROM verdicts WHERE mutant = ? AND method = ?";
        let found = self.query(|connection| {
            connection
                .prepare_cached(query)?
                .query_row([&id.to_string(), method], |row| row.get(0))
                .optional()
        });
        found.map(Option::unwrap_or_default)
    }

    fn record(&self, method: &str, verdicts: &[(MutantId, Judgement)]) -> Result<()> {
        let write = |change: &Transaction| {
            verdicts.iter().try_for_each(|(id, found)| self.write(change, method, *id, found))
        };
        if verdicts.len() > 1 { self.change_in_bulk(write) } else { self.change(write) }
    }

    fn mark_checked(&self, method: &str, ids: &[MutantId]) -> Result<()> {
        self.change(|change| {
            let mut update = change
                .prepare_cached("UPDATE verdicts SET environment = ? WHERE mutant = ? AND method = ?")?;
            ids.iter()
                .try_for_each(|id| update.execute([&self.environment, &id.to_string(), method]).map(drop))
        })
    }

    fn forget(&self, method: &str, ids: &[MutantId]) -> Result<()> {
        self.change(|change| {
            let mut delete = change.prepare_cached("DELETE FROM verdicts WHERE mutant = ? AND method = ?")?;
            ids.iter().try_for_each(|id| delete.execute([&id.to_string(), method]).map(drop))
        })
    }

    fn show(&self, method: &str, id: MutantId) -> Result<()> {
        let update = "UPDATE mutants SET method = ? WHERE id = ?";
        self.query(|connection| {
            connection.prepare_cached(update)?.execute([method, &id.to_string()]).map(drop)
        })
    }

    fn last_killers(&self) -> Result<HashMap<MutantId, TestId>> {
        self.query(|connection| {
            let mut query = connection.prepare("SELECT mutant, test FROM last_killers")?;
            query.query_map([], |row| Ok((parsed(row, 0)?, row.get(1)?)))?.collect()
        })
    }

    fn test_ids(&self, tests: &[TestName]) -> Result<Vec<TestId>> {
        self.change(|change| {
            let mut upsert = change
                .prepare("INSERT INTO tests (file, name) VALUES (?, ?) ON CONFLICT DO UPDATE SET name = name RETURNING id")?;
            let id_of = |test: &TestName| upsert.query_row((test.file.as_str(), self.mask_name(&test.name)), |row| row.get(0));
            tests.iter().map(id_of).collect()
        })
    }

    fn masked(&self, output: &str) -> String {
        self.mask(output)
    }

    fn group_dependencies(&self, method: &str, group: &str) -> Result<Option<Dependencies>> {
        self.query(|connection| {
            let mut query =
                connection.prepare_cached("SELECT dependencies FROM groups WHERE key = ? AND method = ?")?;
            Ok(query.query_row([group, method], |row| dependencies(row, 0)).optional()?.flatten())
        })
    }

    fn set_group_dependencies(&self, method: &str, group: &str, dependencies: &Dependencies) -> Result<()> {
        let row = [group, method, &json!(dependencies).to_string()];
        self.query(|connection| {
            connection.prepare_cached("REPLACE INTO groups VALUES (?, ?, ?)")?.execute(row).map(drop)
        })
    }
}

pub(super) fn dependencies(row: &Row, column: usize) -> rusqlite::Result<Option<Dependencies>> {
    Ok(row.get::<_, Option<String>>(column)?.and_then(|text| serde_json::from_str(&text).ok()))
}

/// `environment` is the digest of the present one.
pub(super) fn judgement(row: &Row, environment: &str) -> rusqlite::Result<Judgement> {
    let reason = |kind: String| {
        let parts = json!({ "kind": kind, "detail": row.get::<_, Option<String>>(2)? });
        serde_json::from_value::<Reason>(parts)
            .map_err(|error| rusqlite::Error::FromSqlConversionFailure(1, Type::Text, error.into()))
    };
    Ok(Judgement {
        verdict: parsed(row, 0)?,
        reason: row.get::<_, Option<String>>(1)?.map(reason).transpose()?,
        route: Route::named(row.get::<_, Option<String>>(3)?.as_deref(), row.get(4)?),
        killer: row.get(5)?,
        covered_by: row.get::<_, String>(6)?.split(' ').filter_map(|id| id.parse().ok()).collect(),
        duration: Duration::from_micros(row.get::<_, i64>(7)? as u64),
        is_static: row.get(8)?,
        is_unchecked: row.get_ref(9)?.as_str()? != environment,
        outcomes: row.get(10)?,
        ..Judgement::default()
    })
}
