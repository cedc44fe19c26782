//! The store's format: the schema of the first release, and the steps that lead from there to today's.
//!
//! To change the format, add a step to `MIGRATIONS`, and never edit one that was released. A store's `user_version` is
//! its format, and a store from a later version is refused untouched.

pub const FIRST_FORMAT: usize = 5;
pub const FORMAT: usize = FIRST_FORMAT + MIGRATIONS.len();

pub const SCHEMA: &str = "
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE files (path TEXT PRIMARY KEY, language TEXT NOT NULL, source TEXT NOT NULL);
    CREATE TABLE tests (id INTEGER PRIMARY KEY, file TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (file, name));
    -- A method is a digest of the settings that bear on a verdict, and a mutant names the one that reports show.
    -- `also` is an operator for web faults that asks for the same change.
    CREATE TABLE mutants (
        id TEXT PRIMARY KEY, path TEXT NOT NULL, rank INTEGER NOT NULL, start INTEGER NOT NULL,
        end INTEGER NOT NULL, replacement TEXT NOT NULL, operator TEXT NOT NULL, item TEXT NOT NULL,
        method TEXT NOT NULL, also TEXT
    );
    -- `footing` holds a verdict's dependencies. If an edit leaves them alone, the verdict stays with `is_precedent` set.
    CREATE TABLE verdicts (
        mutant TEXT NOT NULL, method TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT, route TEXT,
        fallback TEXT, killer INTEGER, covered_by TEXT NOT NULL, microseconds INTEGER NOT NULL,
        output TEXT NOT NULL, is_static INTEGER NOT NULL DEFAULT 0, footing TEXT,
        is_precedent INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (mutant, method)
    );
    -- This is only a hint of which test to try first, so it outlives changes to the project.
    CREATE TABLE last_killers (mutant TEXT PRIMARY KEY, test INTEGER NOT NULL);
    -- The dependencies of each group of tests with no mutant on.
    CREATE TABLE groups (key TEXT NOT NULL, method TEXT NOT NULL, footing TEXT NOT NULL, PRIMARY KEY (key, method));
    -- What a mutant did to a relation of a web app. The basis is a digest of the code and of how it is run.
    CREATE TABLE effects (
        basis TEXT NOT NULL, relation TEXT NOT NULL, mutant TEXT NOT NULL, effect TEXT NOT NULL,
        shows TEXT NOT NULL, PRIMARY KEY (relation, mutant)
    );
    -- The versions of files in mewt's indexes, and their mutants. No number is given out twice.
    CREATE TABLE sheets (
        number INTEGER PRIMARY KEY AUTOINCREMENT, roster TEXT NOT NULL, path TEXT NOT NULL, source TEXT NOT NULL,
        UNIQUE (roster, path, source)
    );
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT, sheet INTEGER NOT NULL, mutant TEXT NOT NULL,
        operator TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, replacement TEXT NOT NULL,
        verdict TEXT, reason TEXT, output TEXT, microseconds INTEGER, time TEXT, code TEXT, UNIQUE (sheet, mutant)
    );
";

pub const MIGRATIONS: &[&str] = &["
    -- A reason is a kind and a detail. The kinds that behaviour depends on are read from the sentences of format 5.
    ALTER TABLE verdicts ADD reason_kind TEXT;
    UPDATE verdicts SET reason_kind = 'text' WHERE reason IS NOT NULL;
    UPDATE verdicts SET reason_kind = 'suppressed' WHERE verdict = 'ignored' AND reason GLOB 'suppressed*';
    UPDATE verdicts SET reason_kind = 'accepted', reason = substr(reason, 11)
        WHERE verdict = 'ignored' AND reason GLOB 'accepted: *';
    WITH overruns (detail, sentence) AS (VALUES
        ('steps', 'it ran a thousand times the usual number of steps'),
        ('work', 'it used a thousand times the usual processor time'),
        ('deadlock', 'every thread waits for another')
    )
    UPDATE verdicts SET reason_kind = 'overran', reason = detail FROM overruns WHERE verdict = 'timeout' AND reason = sentence;

    ALTER TABLE verdicts RENAME footing TO dependencies;
    ALTER TABLE verdicts RENAME is_precedent TO predates_edit;
    ALTER TABLE groups RENAME footing TO dependencies;
    ALTER TABLE mutants RENAME also TO web_operator;
    ALTER TABLE sheets RENAME TO file_versions;
    ALTER TABLE file_versions RENAME roster TO index_name;
    ALTER TABLE entries RENAME sheet TO file_version;
", "
    -- What builds and tests have read outside the snapshot. A path that is not absolute starts from the repository.
    CREATE TABLE inputs (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL);
    -- Digests of the environment under which a verdict was last seen to hold, and of what the baseline showed there.
    ALTER TABLE verdicts ADD environment TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD outcomes TEXT NOT NULL DEFAULT '';
    -- What is stored counts as a whole result, which a run that fails must not hide.
    INSERT INTO facts SELECT 'whole', 'yes' FROM verdicts LIMIT 1;
"];
