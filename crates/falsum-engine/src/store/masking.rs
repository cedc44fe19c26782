//! Keeping secrets out of the text that the store holds.

use std::sync::Arc;

use falsum_core::{Reason, Result};
use rusqlite::params;

use super::Store;
use crate::secrets::Secrets;

/// The columns that hold what a test or an app has printed, each with its table.
const PRINTED: &[(&str, &str)] = &[("verdicts", "output"), ("entries", "output"), ("effects", "shows")];
/// The columns that may hold the name of a test.
const NAMES: &[(&str, &str)] = &[("tests", "name"), ("verdicts", "reason"), ("entries", "reason")];

impl Store {
    pub(crate) fn mask_from_now(&self, secrets: Arc<Secrets>) {
        self.secrets.get_or_init(|| secrets);
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.secrets.get().map_or_else(|| text.to_owned(), |secrets| secrets.mask(text))
    }

    pub(super) fn mask_name(&self, name: &str) -> String {
        self.secrets.get().map_or_else(|| name.to_owned(), |secrets| secrets.mask_name(name))
    }

    pub(super) fn mask_reason(&self, reason: &Reason) -> Reason {
        match reason {
            Reason::CompileError(text) => Reason::CompileError(self.mask(text)),
            Reason::RunError(text) => Reason::RunError(self.mask(text)),
            Reason::Inconsistent(test) => Reason::Inconsistent(self.mask_name(test)),
            Reason::TestFailed(test) => Reason::TestFailed(self.mask_name(test)),
            other => other.clone(),
        }
    }

    /// Masks what was stored without that, and leaves none of it in the file's free pages.
    pub(crate) fn mask_stored(&self) -> Result<()> {
        self.change_in_bulk(|change| {
            for place @ (table, column) in PRINTED.iter().chain(NAMES) {
                // The detail of an overrun is a keyword.
                let only = if *place == ("verdicts", "reason") { "AND reason_kind != 'overran'" } else { "" };
                let mut query = change
                    .prepare(&format!("SELECT rowid, {column} FROM {table} WHERE {column} != '' {only}"))?;
                let mut update =
                    change.prepare(&format!("UPDATE OR REPLACE {table} SET {column} = ? WHERE rowid = ?"))?;
                let rows =
                    query.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?)))?;
                for (row, text) in rows.collect::<rusqlite::Result<Vec<_>>>()? {
                    let masked = if NAMES.contains(place) { self.mask_name(&text) } else { self.mask(&text) };
                    update.execute(params![masked, row])?;
                }
            }
            Ok(())
        })?;
        self.query(|connection| connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"))
    }
}
