//! The tables behind mewt's interface: versions of files, and their numbered mutants with the last verdict of each.

use std::sync::Arc;
use std::time::Duration;

use falsum_core::{FileReport, Judged, Judgement, Result, Verdict};
use falsum_mutate::{MutantId, Operator, Span};
use rusqlite::{Row, params};

use super::{Store, parsed};

pub struct FileVersion {
    pub number: i64,
    pub path: String,
    pub source: Arc<str>,
    /// In source order.
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub number: i64,
    pub id: MutantId,
    pub operator: Operator,
    pub span: Span,
    pub replacement: String,
    pub last: Option<LastVerdict>,
}

pub struct LastVerdict {
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub output: String,
    pub duration: Duration,
    /// In the form of RFC 3339.
    pub time: String,
    /// A digest of the project's files at that time.
    pub(crate) code: String,
}

impl Store {
    /// Numbers those of a file's mutants that have no number in this index, and gives how many they were.
    pub(crate) fn add_entries(&self, index: &str, file: &FileReport) -> Result<usize> {
        self.change(|change| {
            let key = [index, &file.path, &*file.source];
            let query = "SELECT number FROM file_versions WHERE index_name = ?1 AND path = ?2 AND source = ?3";
            // An insert that is ignored would still use up a number.
            let insert = format!("INSERT INTO file_versions (index_name, path, source) SELECT ?1, ?2, ?3 WHERE NOT EXISTS ({query})");
            change.execute(&insert, key)?;
            let version: i64 = change.query_row(query, key, |row| row.get(0))?;
            let mut insert = change.prepare(
                "INSERT INTO entries (file_version, mutant, operator, start, end, replacement) SELECT ?1, ?2, ?3, ?4, ?5, ?6
                WHERE NOT EXISTS (SELECT 1 FROM entries WHERE file_version = ?1 AND mutant = ?2)",
            )?;
            let add = |Judged { mutant, .. }: &Judged| {
                let (id, Span { start, end }) = (mutant.id.to_string(), mutant.span);
                insert.execute(params![version, id, mutant.operator.name(), start as u32, end as u32, mutant.replacement])
            };
            file.mutants.iter().map(add).sum()
        })
    }

    pub(crate) fn remove_file_version(&self, number: i64) -> Result<()> {
        self.change(|change| {
            change.execute("DELETE FROM entries WHERE file_version = ?", [number])?;
            change.execute("DELETE FROM file_versions WHERE number = ?", [number]).map(drop)
        })
    }

    /// In order of path.
    pub(crate) fn file_versions(&self, index: &str) -> Result<Vec<FileVersion>> {
        self.query(|connection| {
            let mut versions = connection
                .prepare("SELECT number, path, source FROM file_versions WHERE index_name = ? ORDER BY path, number")?;
            let mut entries = connection.prepare(
                "SELECT number, mutant, operator, start, end, replacement, verdict, reason, output, microseconds, time, code
                FROM entries WHERE file_version = ? ORDER BY start, number",
            )?;
            let version = |row: &Row| {
                let number = row.get(0)?;
                let entries = entries.query_map([number], entry)?.collect::<rusqlite::Result<_>>()?;
                Ok(FileVersion { number, path: row.get(1)?, source: row.get(2)?, entries })
            };
            versions.query_map([index], version)?.collect()
        })
    }

    /// Gives an entry a verdict on the project with the digest `code`, or takes its verdict away.
    pub(crate) fn set_last_verdict(
        &self,
        number: i64,
        judgement: Option<&Judgement>,
        code: &str,
    ) -> Result<()> {
        let update = "UPDATE entries SET (verdict, reason, output, microseconds, time, code) =
            (?1, ?2, ?3, ?4, iif(?1 IS NULL, NULL, strftime('%Y-%m-%dT%H:%M:%fZ')), ?5) WHERE number = ?6";
        let row = params![
            judgement.map(|found| found.verdict.name()),
            judgement.and_then(Judgement::reason_text),
            judgement.map(|found| &found.output),
            judgement.map(|found| found.duration.as_micros() as i64),
            judgement.map(|_| code),
            number,
        ];
        self.query(|connection| connection.prepare_cached(update)?.execute(row).map(drop))
    }
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let last = |time| -> rusqlite::Result<LastVerdict> {
        Ok(LastVerdict {
            verdict: parsed(row, 6)?,
            reason: row.get(7)?,
            output: row.get(8)?,
            duration: Duration::from_micros(row.get::<_, i64>(9)? as u64),
            time,
            code: row.get(11)?,
        })
    };
    Ok(Entry {
        number: row.get(0)?,
        id: parsed(row, 1)?,
        operator: parsed(row, 2)?,
        span: Span { start: row.get::<_, u32>(3)? as usize, end: row.get::<_, u32>(4)? as usize },
        replacement: row.get(5)?,
        last: row.get::<_, Option<String>>(10)?.map(last).transpose()?,
    })
}
