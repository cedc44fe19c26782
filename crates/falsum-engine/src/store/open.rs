//! Opening the store, which other commands may be opening too, and bringing it to today's format.

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use falsum_core::{Error, Result};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::schema::{FIRST_FORMAT, FORMAT, MIGRATIONS, SCHEMA};
use super::{Store, store_error};

const LONGEST_WAIT: Duration = Duration::from_secs(30);

impl Store {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // SQLite gives its other files the rights of this one. Opening one that exists would drop its locks.
        let _ = std::fs::File::options().write(true).create_new(true).mode(0o600).open(path);
        let (mut connection, found) = connect(path).map_err(store_error)?;
        if found > FORMAT || (1..FIRST_FORMAT).contains(&found) {
            let (writer, advice) =
                if found > FORMAT { ("a newer", "upgrade, or ") } else { ("an unreleased", "") };
            return Err(Error::CannotJudge(format!(
                "{} was written by {writer} Falsum (format {found}); {advice}drop it with `falsum clean`",
                path.display()
            )));
        }
        share(&connection).map_err(store_error)?;
        if found < FORMAT {
            migrate(&mut connection).map_err(store_error)?;
        }
        Ok(Self {
            connection: Mutex::new(connection),
            secrets: OnceLock::new(),
            environment: crate::state::inputs::environment(),
        })
    }
}

/// Gives the store's format too, which is 0 for a new file.
fn connect(path: &Path) -> rusqlite::Result<(Connection, usize)> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LONGEST_WAIT)?;
    // A transaction that has begun as a reader cannot wait for another writer.
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    format_of(&connection).map(|format| (connection, format))
}

fn format_of(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| Ok(row.get::<_, u32>(0)? as usize))
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    let change = connection.transaction()?;
    // Another command may have done it meanwhile.
    let found = format_of(&change)?;
    let steps = MIGRATIONS.iter().skip(found.saturating_sub(FIRST_FORMAT));
    (found == 0)
        .then_some(&SCHEMA)
        .into_iter()
        .chain(steps)
        .try_for_each(|step| change.execute_batch(step))?;
    change.pragma_update(None, "user_version", FORMAT as u32)?;
    change.commit()
}

/// Lets readers work beside a writer. SQLite does not wait if another connection is making the same switch.
fn share(connection: &Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < LONGEST_WAIT =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            done => return done,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use falsum_core::{Overrun, Reason, VerdictStore};

    #[test]
    fn the_sentences_of_format_5_become_typed_reasons_that_read_the_same() {
        let cases = [
            ("ignored", "accepted: it is fine", Reason::Accepted("it is fine".to_owned())),
            ("ignored", "suppressed by `x`", Reason::Suppressed("suppressed by `x`".to_owned())),
            ("timeout", "it ran a thousand times the usual number of steps", Reason::Overran(Overrun::Steps)),
            ("timeout", "it used a thousand times the usual processor time", Reason::Overran(Overrun::Work)),
            ("timeout", "every thread waits for another", Reason::Overran(Overrun::Deadlock)),
            ("unviable", "accepted: no", Reason::Text("accepted: no".to_owned())),
        ];
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.sqlite");
        let old = Connection::open(&path).unwrap();
        old.execute_batch(&format!("{SCHEMA} PRAGMA user_version = 5")).unwrap();
        for (id, (verdict, sentence, _)) in cases.iter().enumerate() {
            let insert =
                "INSERT INTO verdicts VALUES (?, 'm', ?, ?, NULL, NULL, NULL, '', 5, '', 0, NULL, 0)";
            old.execute(insert, [&id.to_string(), *verdict, sentence]).unwrap();
        }
        let stored = Store::open(&path).unwrap().verdicts("m").unwrap();
        for (id, (_, sentence, reason)) in cases.into_iter().enumerate() {
            assert_eq!(reason.to_string(), sentence);
            assert_eq!(stored[&id.to_string().parse().unwrap()].reason, Some(reason));
        }
    }

    #[test]
    fn many_can_open_a_new_store_at_once() {
        for _ in 0..100 {
            let folder = tempfile::tempdir().unwrap();
            let (path, start) = (folder.path().join("store.sqlite"), std::sync::Barrier::new(4));
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| {
                        start.wait();
                        Store::open(&path).unwrap().set_fact("name", "value").unwrap();
                    });
                }
            });
            assert_eq!(Store::open(&path).unwrap().fact("name").unwrap().unwrap(), "value");
        }
    }

    #[test]
    fn a_change_that_reads_first_outlasts_another_writer() {
        let folder = tempfile::tempdir().unwrap();
        let [one, other] = [(); 2].map(|()| Store::open(&folder.path().join("store.sqlite")).unwrap());
        other.connection.lock().busy_timeout(Duration::ZERO).unwrap();
        one.change_in_bulk(|change| {
            change.query_row("SELECT count(*) FROM facts", [], |_| Ok(()))?;
            assert!(other.set_fact("name", "early").is_err());
            change.execute_batch("REPLACE INTO facts VALUES ('name', 'value')")
        })
        .unwrap();
        assert_eq!(other.fact("name").unwrap().unwrap(), "value");
    }
}
