//! What each mutant of a web app did to each relation. A relation is named by its digest.

use std::collections::HashMap;
use std::str::FromStr;

use falsum_core::Result;
use falsum_mutate::MutantId;

use super::{Store, parsed};

impl Store {
    /// Deletes the effects that were stored under another key, and so on other code or data.
    pub fn keep_effects_of(&self, key: &str) -> Result<()> {
        self.query(|connection| connection.execute("DELETE FROM effects WHERE basis != ?", [key]).map(drop))
    }

    /// Each effect with what the relation showed.
    pub fn effects<T: FromStr<Err: ToString>>(
        &self,
        relation: &str,
    ) -> Result<HashMap<MutantId, (T, String)>> {
        self.query(|connection| {
            let mut query =
                connection.prepare("SELECT mutant, effect, shows FROM effects WHERE relation = ?")?;
            query
                .query_map([relation], |row| Ok((parsed(row, 0)?, (parsed(row, 1)?, row.get(2)?))))?
                .collect()
        })
    }

    pub fn forget_effects(&self, relation: &str) -> Result<()> {
        self.query(|connection| {
            connection.execute("DELETE FROM effects WHERE relation = ?", [relation]).map(drop)
        })
    }

    pub fn record_effect(
        &self,
        key: &str,
        relation: &str,
        mutant: MutantId,
        effect: &str,
        shows: &str,
    ) -> Result<()> {
        let row = [key, relation, &mutant.to_string(), effect, &self.mask(shows)];
        self.query(|connection| {
            connection.execute("REPLACE INTO effects VALUES (?, ?, ?, ?, ?)", row).map(drop)
        })
    }
}
