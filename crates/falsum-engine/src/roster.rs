//! Mutants under numbers, each with its last verdict, which it keeps while its file is unchanged.
//!
//! This is how mewt and MuTON see a campaign. The rest of the store forgets a verdict once it may be out of date.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use falsum_mutate::{MutantId, Operator, Span};
use falsum_sandbox::Stop;
use parking_lot::Mutex;
use rusqlite::{OptionalExtension, Row, params};

use crate::campaign::run_in;
use crate::state::State;
use crate::store::{Store, parsed};
use crate::stored::open_store;
use crate::worker::Pool;
use crate::{Error, Event, FileReport, Judged, Observer, Project, Result, Scope, Settings, Verdict};

/// How far what another process reads may lag behind a run.
const LAG: Duration = Duration::from_secs(2);

pub struct Roster<'a> {
    project: &'a Project,
    store: Store,
    name: String,
}

/// One version of one file.
pub struct Sheet {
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
    pub last: Option<Trial>,
}

pub struct Trial {
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub output: String,
    pub duration: Duration,
    /// In the form of RFC 3339.
    pub time: String,
    /// A digest of the project's files at that time.
    code: String,
}

impl Entry {
    fn is_open(&self, code: &str, settings: &Settings) -> bool {
        self.last.as_ref().is_none_or(|Trial { verdict, code: then, .. }| {
            let is_due =
                if *verdict == Verdict::Skipped { settings.comprehensive } else { verdict.is_unsettled() };
            settings.fresh || is_due || then != code
        })
    }
}

impl<'a> Roster<'a> {
    /// Rosters of different names share only their supply of numbers.
    pub fn open(project: &'a Project, name: &str) -> Result<Self> {
        Ok(Self { project, store: open_store(project)?, name: name.to_owned() })
    }

    /// Numbers those of a file's mutants that have no number, and gives how many they were.
    pub fn enter(&self, file: &FileReport) -> Result<usize> {
        let mut connection = self.store.connection();
        let change = connection.transaction()?;
        let key = [&self.name, &file.path, &*file.source];
        let query = "SELECT number FROM sheets WHERE roster = ?1 AND path = ?2 AND source = ?3";
        // An insert that is ignored would still use up a number.
        change.execute(
            &format!(
                "INSERT INTO sheets (roster, path, source) SELECT ?1, ?2, ?3 WHERE NOT EXISTS ({query})"
            ),
            key,
        )?;
        let sheet: i64 = change.query_row(query, key, |row| row.get(0))?;
        let mut added = 0;
        for Judged { mutant, .. } in &file.mutants {
            let (id, Span { start, end }) = (mutant.id.to_string(), mutant.span);
            added += change
                .prepare_cached(
                    "INSERT INTO entries (sheet, mutant, operator, start, end, replacement) SELECT ?1, ?2, ?3, ?4, ?5, ?6
                     WHERE NOT EXISTS (SELECT 1 FROM entries WHERE sheet = ?1 AND mutant = ?2)",
                )?
                .execute(params![sheet, id, mutant.operator.name(), start as u32, end as u32, mutant.replacement])?;
        }
        change.commit()?;
        Ok(added)
    }

    pub fn remove(&self, sheet: &Sheet) -> Result<()> {
        let mut connection = self.store.connection();
        let change = connection.transaction()?;
        change.execute("DELETE FROM entries WHERE sheet = ?", [sheet.number])?;
        change.execute("DELETE FROM sheets WHERE number = ?", [sheet.number])?;
        Ok(change.commit()?)
    }

    /// In order of path.
    pub fn sheets(&self) -> Result<Vec<Sheet>> {
        let connection = self.store.connection();
        let mut sheets = connection
            .prepare("SELECT number, path, source FROM sheets WHERE roster = ? ORDER BY path, number")?;
        let mut entries = connection.prepare(
            "SELECT number, mutant, operator, start, end, replacement, verdict, reason, output, microseconds, time, code
             FROM entries WHERE sheet = ? ORDER BY start, number",
        )?;
        let sheet = |row: &Row| {
            let number = row.get(0)?;
            let entries = entries.query_map([number], entry)?.collect::<rusqlite::Result<_>>()?;
            Ok(Sheet { number, path: row.get(1)?, source: row.get(2)?, entries })
        };
        Ok(sheets.query_map([&self.name], sheet)?.collect::<rusqlite::Result<_>>()?)
    }

    /// Whether the file is still as the sheet has it.
    pub fn is_current(&self, sheet: &Sheet) -> bool {
        std::fs::read(self.project.root().join(&sheet.path)).is_ok_and(|now| now == sheet.source.as_bytes())
    }

    /// Judges those of the entries that have no settled verdict on today's files, or all if `fresh` is set.
    pub fn judge(
        &self,
        chosen: &[(&Sheet, &Entry)],
        settings: &Settings,
        stop: &Stop,
        observe: Observer,
    ) -> Result<()> {
        let state = State::open(self.project, None, &settings.access)?;
        let code = &state.digest;
        let (sheets, open): (Vec<&Sheet>, Vec<&Entry>) =
            chosen.iter().copied().filter(|(_, entry)| entry.is_open(code, settings)).unzip();
        if let kept @ 1.. = chosen.len() - open.len() {
            observe(Event::Note(format!(
                "{kept} of {} outcomes stay, whatever command gave them; `test --ids` judges them again.",
                chosen.len()
            )));
        }
        if open.is_empty() {
            return Ok(());
        }
        let scope = Scope {
            extras: true,
            aside: true,
            files: Some(sheets.iter().map(|sheet| sheet.path.clone()).collect()),
            ids: Some(open.iter().map(|entry| entry.id).collect()),
            ..Scope::default()
        };
        // Until the first verdict, the store may still show those of an earlier run.
        let copying: Mutex<(Option<Instant>, Copied)> = Mutex::default();
        let follow = |event: Event| {
            if matches!(event, Event::Judged(_))
                && let Some(mut copying) = copying.try_lock()
                && copying.0.is_none_or(|last| last.elapsed() > LAG)
            {
                // The last copy reports a store that cannot be written.
                let _ = self.copy(&open, code, &mut copying.1);
                copying.0 = Some(Instant::now());
            }
            observe(event);
        };
        let outcome = run_in(
            &state,
            &mut Pool::start(&state, settings, stop)?,
            self.project,
            &scope,
            settings,
            &follow,
        );
        let (last, mut copied) = copying.into_inner();
        if outcome.is_ok() || last.is_some() {
            self.copy(&open, code, &mut copied)?;
        }
        outcome?.whole()?.stopped.map_or(Ok(()), |_| Err(Error::Stopped))
    }

    /// Brings the entries in line with the verdicts of the run, which may also withdraw one.
    fn copy(&self, entries: &[&Entry], code: &str, copied: &mut Copied) -> Result<()> {
        const SHOWN: &str =
            "FROM mutants JOIN verdicts ON verdicts.mutant = id AND verdicts.method = mutants.method
            WHERE id = ?1 AND NOT is_precedent";
        let update = format!(
            "UPDATE entries SET (verdict, reason, output, microseconds, time, code) =
             (SELECT verdict, reason, output, microseconds, strftime('%Y-%m-%dT%H:%M:%fZ'), ?2 {SHOWN}) WHERE number = ?3"
        );
        let (connection, select) = (self.store.connection(), format!("SELECT verdict {SHOWN}"));
        for entry in entries {
            let id = entry.id.to_string();
            let verdict =
                connection.prepare_cached(&select)?.query_row([&id], |row| parsed(row, 0)).optional()?;
            let known = copied.entry(entry.number).or_default();
            if verdict != *known {
                connection.prepare_cached(&update)?.execute(params![id, code, entry.number])?;
                *known = verdict;
            }
        }
        Ok(())
    }
}

/// What a run has written for each number.
type Copied = HashMap<i64, Option<Verdict>>;

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let trial = |time| -> rusqlite::Result<Trial> {
        Ok(Trial {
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
        last: row.get::<_, Option<String>>(10)?.map(trial).transpose()?,
    })
}
