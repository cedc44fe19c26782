//! Opening the store, which other commands may be opening too, and bringing it to today's format.

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::Store;
use super::migrations::MIGRATIONS;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(30);

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite gives its other files the rights of this one. Opening one that exists would drop its locks.
        let _ = std::fs::File::options().write(true).create_new(true).mode(0o600).open(path);
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(PATIENCE)?;
        // A transaction that has begun as a reader cannot wait for another writer.
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        let found = version(&connection)?;
        if found > MIGRATIONS.len() {
            return Err(Error::CannotJudge(format!(
                "{} was written by a newer Falsum (format {found}); upgrade, or drop it with `falsum clean`",
                path.display()
            )));
        }
        share(&connection)?;
        if found < MIGRATIONS.len() {
            let change = connection.transaction()?;
            MIGRATIONS.iter().skip(version(&change)?).try_for_each(|step| change.execute_batch(step))?;
            change.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
            change.commit()?;
        }
        Ok(Self { connection: Mutex::new(connection), secrets: OnceLock::new() })
    }
}

fn version(connection: &Connection) -> Result<usize> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize)
}

/// Lets readers work beside a writer. SQLite does not wait if another connection is making the same switch.
fn share(connection: &Connection) -> Result<()> {
    let began = Instant::now();
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            done => return Ok(done?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Route;

    #[test]
    fn a_store_of_the_first_format_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.sqlite");
        let rows = "INSERT INTO files VALUES ('a.rs', 'rust', 'true');
            INSERT INTO tests VALUES (7, 'a.rs', 'it');
            INSERT INTO mutants VALUES ('00000000000a', 'a.rs', 0, 0, 4, 'false', 'boolean', 'f', 'm');
            INSERT INTO verdicts VALUES ('00000000000a', 'm', 'killed', NULL, 'switched', NULL, 7, '7', 5, 'said');
            PRAGMA user_version = 1";
        Connection::open(&path).unwrap().execute_batch(&[MIGRATIONS[0], rows].concat()).unwrap();
        let store = Store::open(&path).unwrap();
        let report = store.report().unwrap();
        let crate::Judged { mutant, judgement } = &report.files[0].mutants[0];
        assert_eq!((judgement.verdict, &judgement.route), (crate::Verdict::Killed, &Route::Switched));
        assert_eq!((report.tests[&7].name.as_str(), &judgement.covered_by[..]), ("it", &[7][..]));
        assert_eq!(store.output(mutant.id).unwrap(), "said");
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
        other.connection().busy_timeout(Duration::ZERO).unwrap();
        one.in_bulk(|change| {
            change.query_row("SELECT count(*) FROM facts", [], |_| Ok(()))?;
            assert!(other.set_fact("name", "early").is_err());
            Ok(change.execute_batch("REPLACE INTO facts VALUES ('name', 'value')")?)
        })
        .unwrap();
        assert_eq!(other.fact("name").unwrap().unwrap(), "value");
    }
}
