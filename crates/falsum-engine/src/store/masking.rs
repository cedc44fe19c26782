//! Keeping secrets out of the output that the store holds.

use rusqlite::params;

use super::Store;
use crate::secrets::Secrets;
use crate::{Judgement, Result};

/// Each column that holds what a test or an app has printed.
const PRINTED: &[(&str, &str)] = &[("verdicts", "output"), ("entries", "output"), ("effects", "shows")];

impl Store {
    pub fn mask_from_now(&self, secrets: Secrets) {
        self.secrets.get_or_init(|| secrets);
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.get().map_or_else(|| text.to_owned(), |secrets| secrets.mask(text))
    }

    /// The reason and the output. Only these two verdicts quote a tool in their reason.
    pub(super) fn texts_of(
        &self,
        Judgement { reason, output, verdict, .. }: &Judgement,
    ) -> (Option<String>, String) {
        let is_quoted = matches!(verdict, crate::Verdict::Unviable | crate::Verdict::Error);
        (
            reason.as_ref().map(|reason| if is_quoted { self.mask(reason) } else { reason.clone() }),
            self.mask(output),
        )
    }

    /// Masks what was stored without that, and leaves none of it in the file's free pages.
    pub fn mask_stored(&self) -> Result<()> {
        self.in_bulk(|change| {
            for (table, column) in PRINTED {
                let mut query =
                    change.prepare(&format!("SELECT rowid, {column} FROM {table} WHERE {column} != ''"))?;
                let rows =
                    query.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?)))?;
                for (row, text) in rows.collect::<rusqlite::Result<Vec<_>>>()? {
                    let mut update =
                        change.prepare_cached(&format!("UPDATE {table} SET {column} = ? WHERE rowid = ?"))?;
                    update.execute(params![self.mask(&text), row])?;
                }
            }
            Ok(())
        })?;
        Ok(self.connection().execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}
