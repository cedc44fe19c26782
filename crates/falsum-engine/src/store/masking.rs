//! Keeping secrets out of the output that the store holds.

use rusqlite::params;

use super::Store;
use crate::secrets::Secrets;
use crate::{Judgement, Result};

/// Each column that holds what a test or an app has printed, and each that may hold the name of a test.
const PRINTED: &[(&str, &str)] = &[("verdicts", "output"), ("entries", "output"), ("effects", "shows")];
const NAMES: &[(&str, &str)] = &[("tests", "name"), ("verdicts", "reason"), ("entries", "reason")];

impl Store {
    pub fn mask_from_now(&self, secrets: Secrets) {
        self.secrets.get_or_init(|| secrets);
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.get().map_or_else(|| text.to_owned(), |secrets| secrets.mask(text))
    }

    pub(super) fn mask_name(&self, name: &str) -> String {
        self.secrets.get().map_or_else(|| name.to_owned(), |secrets| secrets.mask_name(name))
    }

    /// The reason and the output. Only these two verdicts quote a tool in their reason.
    pub(super) fn texts_of(
        &self,
        Judgement { reason, output, verdict, .. }: &Judgement,
    ) -> (Option<String>, String) {
        let is_quoted = matches!(verdict, crate::Verdict::Unviable | crate::Verdict::Error);
        (
            reason.as_ref().map(|reason| if is_quoted { self.mask(reason) } else { self.mask_name(reason) }),
            self.mask(output),
        )
    }

    /// Masks what was stored without that, and leaves none of it in the file's free pages.
    pub fn mask_stored(&self) -> Result<()> {
        self.in_bulk(|change| {
            for place @ (table, column) in PRINTED.iter().chain(NAMES) {
                let mut query =
                    change.prepare(&format!("SELECT rowid, {column} FROM {table} WHERE {column} != ''"))?;
                let rows =
                    query.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?)))?;
                for (row, text) in rows.collect::<rusqlite::Result<Vec<_>>>()? {
                    let mut update = change.prepare_cached(&format!(
                        "UPDATE OR REPLACE {table} SET {column} = ? WHERE rowid = ?"
                    ))?;
                    let masked = if NAMES.contains(place) { self.mask_name(&text) } else { self.mask(&text) };
                    update.execute(params![masked, row])?;
                }
            }
            Ok(())
        })?;
        Ok(self.connection().execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}
