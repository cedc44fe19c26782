//! Reading the whole store as a report.
//!
//! Each table is read once from end to end. A join would look up each mutant's random id, at a cost that grows with the store.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use falsum_core::{FileReport, Judged, Judgement, Report, Result, TestId, TestName, Unjudged, Verdict};
use falsum_mutate::{Mutant, MutantId, Span};
use rusqlite::{Connection, Row, TransactionBehavior};

use super::verdicts::{JUDGEMENT, MORE, judgement};
use super::{Store, UNJUDGED, json, parsed};

/// A mutant among those of its file.
struct InFile {
    judged: Judged,
    rank: u32,
    /// The number of the method whose verdict it shows.
    method: u32,
}

impl Store {
    /// Every stored mutant with the verdict that it shows, and the tests that those verdicts name.
    pub(crate) fn report(&self) -> Result<Report> {
        Ok(Report {
            unjudged: self.unjudged()?,
            ..self.query(|connection| read(connection, &self.environment))?
        })
    }

    fn unjudged(&self) -> Result<BTreeSet<Unjudged>> {
        Ok(self.fact(UNJUDGED)?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    /// Like mutants, these stay until the project changes.
    pub(crate) fn add_unjudged(&self, more: &BTreeSet<Unjudged>) -> Result<()> {
        self.set_fact(UNJUDGED, &json(&(&self.unjudged()? | more))?)
    }
}

fn read(connection: &mut Connection, environment: &str) -> rusqlite::Result<Report> {
    let view = connection.transaction_with_behavior(TransactionBehavior::Deferred)?;
    let mut files: Vec<FileReport> = view
        .prepare("SELECT path, language, source FROM files ORDER BY path")?
        .query_map([], |row| {
            Ok(FileReport {
                path: row.get::<_, String>(0)?.into(),
                language: row.get(1)?,
                source: row.get(2)?,
                mutants: Vec::new(),
            })
        })?
        .collect::<rusqlite::Result<_>>()?;
    let mut named = HashSet::new();
    for (mut found_in, file) in judged_in(&view, &files, environment)?.into_iter().zip(&mut files) {
        found_in.sort_by_key(|found_in| (found_in.judged.mutant.span.start, found_in.rank));
        file.mutants = found_in.into_iter().map(|found_in| found_in.judged).collect();
        for Judged { judgement, .. } in &mut file.mutants {
            named.extend(judgement.covered_by.iter().copied().chain(judgement.killer));
            if judgement.verdict == Verdict::Pending && judgement.reason.is_none() {
                judgement.reason = Judgement::pending().reason;
            }
        }
    }
    let mut query = view.prepare("SELECT id, file, name FROM tests")?;
    let tests = query.query_map([], |row| {
        Ok((row.get(0)?, TestName { file: row.get::<_, String>(1)?.into(), name: row.get(2)? }))
    })?;
    let mut tests: BTreeMap<TestId, TestName> = tests.collect::<rusqlite::Result<_>>()?;
    tests.retain(|id, _| named.contains(id));
    Ok(Report { files, tests, ..Report::default() })
}

/// The mutants of each of the files, in no order.
fn judged_in(
    view: &Connection,
    files: &[FileReport],
    environment: &str,
) -> rusqlite::Result<Vec<Vec<InFile>>> {
    let numbers: HashMap<&str, u32> = files.iter().map(|file| file.path.as_str()).zip(0..).collect();
    let mut found_in: Vec<Vec<InFile>> = files.iter().map(|_| Vec::new()).collect();
    let mut methods: HashMap<String, u32> = HashMap::new();
    let mut places: HashMap<MutantId, (u32, u32)> = HashMap::new();

    let mut query = view.prepare(
        "SELECT id, operator, web_operator, start, end, replacement, item, path, rank, method FROM mutants",
    )?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let Some(&file) = numbers.get(row.get_ref(7)?.as_str()?) else { continue };
        let (next, in_file) = (methods.len() as u32, &mut found_in[file as usize]);
        let method = *methods.entry(row.get(9)?).or_insert(next);
        let judgement = Judgement { verdict: Verdict::Pending, ..Judgement::default() };
        let judged = Judged { mutant: mutant(row)?, judgement };
        places.insert(judged.mutant.id, (file, in_file.len() as u32));
        in_file.push(InFile { judged, rank: row.get(8)?, method });
    }

    let mut query =
        view.prepare(&format!("SELECT {JUDGEMENT}, mutant, method FROM verdicts WHERE NOT predates_edit"))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let Some(&(file, index)) = places.get(&parsed(row, MORE)?) else { continue };
        let found = &mut found_in[file as usize][index as usize];
        if methods.get(row.get_ref(MORE + 1)?.as_str()?) == Some(&found.method) {
            found.judged.judgement = judgement(row, environment)?;
        }
    }
    Ok(found_in)
}

fn mutant(row: &Row) -> rusqlite::Result<Mutant> {
    Ok(Mutant {
        id: parsed(row, 0)?,
        operator: parsed(row, 1)?,
        web_operator: row.get::<_, Option<String>>(2)?.map(|_| parsed(row, 2)).transpose()?,
        span: Span { start: row.get::<_, u32>(3)? as usize, end: row.get::<_, u32>(4)? as usize },
        replacement: row.get(5)?,
        item: row.get(6)?,
        extra: false,
        suppressed: None,
        equivalence: None,
    })
}
