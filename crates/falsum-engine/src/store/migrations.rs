//! The store's format, as the steps that have led to it.
//!
//! To change the format: never edit a step of `MIGRATIONS` that was released; add one. A store's
//! `user_version` is the number of steps it has had, and a store from a later version is refused untouched.

pub const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE files (path TEXT PRIMARY KEY, language TEXT NOT NULL, source TEXT NOT NULL);
    CREATE TABLE tests (id INTEGER PRIMARY KEY, file TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (file, name));
    -- A method is a digest of the settings that bear on a verdict. A mutant names the one last asked for.
    CREATE TABLE mutants (
        id TEXT PRIMARY KEY, path TEXT NOT NULL, rank INTEGER NOT NULL, start INTEGER NOT NULL,
        end INTEGER NOT NULL, replacement TEXT NOT NULL, operator TEXT NOT NULL, item TEXT NOT NULL,
        method TEXT NOT NULL
    );
    CREATE TABLE verdicts (
        mutant TEXT NOT NULL, method TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT, route TEXT,
        fallback TEXT, killer INTEGER, covered_by TEXT NOT NULL, microseconds INTEGER NOT NULL,
        output TEXT NOT NULL, PRIMARY KEY (mutant, method)
    );
    -- Only a hint of which test to try first, so it outlives changes to the project.
    CREATE TABLE last_killers (mutant TEXT PRIMARY KEY, test INTEGER NOT NULL);
",
    "
    ALTER TABLE verdicts ADD is_static INTEGER NOT NULL DEFAULT 0;
    -- With a footing, a verdict outlives edits to functions that its tests never entered, as a precedent.
    ALTER TABLE verdicts ADD footing TEXT;
    ALTER TABLE verdicts ADD is_precedent INTEGER NOT NULL DEFAULT 0;
    -- The functions that a group of tests stays out of with no mutant on.
    CREATE TABLE groups (key TEXT NOT NULL, method TEXT NOT NULL, footing TEXT NOT NULL, PRIMARY KEY (key, method));
",
    "
    -- What a mutant did to a relation of a web app. The basis is a digest of the code and of how it is run.
    CREATE TABLE effects (
        basis TEXT NOT NULL, relation TEXT NOT NULL, mutant TEXT NOT NULL, effect TEXT NOT NULL,
        shows TEXT NOT NULL, PRIMARY KEY (relation, mutant)
    );
",
    "
    -- A roster's versions of files, and their mutants. No number is given out twice.
    CREATE TABLE sheets (
        number INTEGER PRIMARY KEY AUTOINCREMENT, roster TEXT NOT NULL, path TEXT NOT NULL, source TEXT NOT NULL,
        UNIQUE (roster, path, source)
    );
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT, sheet INTEGER NOT NULL, mutant TEXT NOT NULL,
        operator TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, replacement TEXT NOT NULL,
        verdict TEXT, reason TEXT, output TEXT, microseconds INTEGER, time TEXT, code TEXT, UNIQUE (sheet, mutant)
    );
",
    "
    -- A second operator that the mutant answers to.
    ALTER TABLE mutants ADD also TEXT;
",
];
