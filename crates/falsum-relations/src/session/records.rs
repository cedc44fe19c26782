//! What is remembered of each relation: its standing in `falsum.lock`, which is for git, and its history in `.falsum`.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use falsum_sandbox::at_path;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::triage::Complaint;
use super::{Stability, State, Verdict};
use crate::files::{Filed, Library, refuse};
use crate::{Error, Result, Settings};

const VERSION: u32 = 1;
const KEPT_VERDICTS: usize = 20;

/// A relation as it was when it was last compared.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub seal: String,
    pub revision_notes: usize,
    pub digest: String,
    pub state: State,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct History {
    pub standing: Option<Standing>,
    /// The digest that `verdicts` are about.
    digest: String,
    verdicts: Vec<Verdict>,
    pub finds: u32,
    pub page_loads: u64,
    /// The page loads and seconds of one whole attempt.
    pub cost: Option<(f64, f64)>,
    /// Where the next sample of parts starts.
    pub next_part: usize,
    /// Why it did not pass the last time.
    pub complaint: Option<Complaint>,
}

/// One JSON file with an entry for each relation.
#[derive(Deserialize, Serialize)]
pub struct Book<T> {
    version: u32,
    pub relations: BTreeMap<String, T>,
    #[serde(skip)]
    path: PathBuf,
}

pub struct Records {
    pub lock: Book<Standing>,
    pub history: Book<History>,
    has_code: bool,
}

impl<T: DeserializeOwned + Serialize> Book<T> {
    fn open(path: PathBuf, remedy: &str) -> Result<Self> {
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, relations: BTreeMap::new(), path });
            }
            text => text.map_err(at_path(&path))?,
        };
        let damaged = |error| Error::Usage(format!("{} cannot be read: {error}; {remedy}", path.display()));
        let value: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
        if value["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(Error::Usage(format!("{} was written by a newer Falsum; upgrade", path.display())));
        }
        let book: Self = serde_json::from_value(value).map_err(damaged)?;
        Ok(Self { path, ..book })
    }

    pub fn save(&self) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(std::io::Error::from)?;
        Ok(falsum_sandbox::replace_file(&self.path, &(text + "\n"))?)
    }
}

impl Records {
    /// Refuses a relation whose seal is broken.
    pub fn open(settings: &Settings, library: &Library) -> Result<Self> {
        let lock = settings.root.join(&settings.relations).join("falsum.lock");
        let records = Self {
            lock: Book::open(lock, "take it from git, or remove it and run `falsum web validate`")?,
            history: Book::open(settings.home.join("history.json"), "`falsum clean` drops it")?,
            has_code: settings.start.is_some(),
        };
        let cause = "its template, projection, guards or exclusions have changed since it was first compared; \
                     say why in a new entry under `revisionNotes`, or take the change back";
        let broken = library.relations.iter().filter(|filed| records.is_broken(filed, &library.seal(filed)));
        refuse(
            broken
                .map(|filed| {
                    filed.problem(
                        "revisionNotes",
                        format!("the seal of `{}` is broken: {cause}", filed.relation.id),
                    )
                })
                .collect(),
        )?;
        Ok(records)
    }

    /// The lock's comes first.
    fn standings(&self, id: &str) -> impl Iterator<Item = &Standing> + Clone {
        let local = self.history.relations.get(id).and_then(|history| history.standing.as_ref());
        self.lock.relations.get(id).into_iter().chain(local)
    }

    fn is_broken(&self, filed: &Filed, seal: &str) -> bool {
        let (id, notes) = (&filed.relation.id, filed.relation.revision_notes.len());
        // The history may be of another branch.
        let is_locked = self.lock.relations.get(id).is_some_and(|standing| standing.seal == seal);
        !is_locked
            && self.standings(id).any(|standing| standing.seal != seal && notes <= standing.revision_notes)
    }

    pub fn state(&self, filed: &Filed, digest: &str) -> State {
        let current = self.standings(&filed.relation.id).filter(|standing| standing.digest == digest);
        match current.map(|standing| standing.state).find(|state| *state != State::Proposed) {
            _ if filed.relation.falsified_by.iter().any(|falsifier| falsifier.relation == digest) => {
                State::Admitted
            }
            Some(State::Validated) if !self.has_code => State::Observed,
            state => state.unwrap_or(State::Proposed),
        }
    }

    pub fn history(&self, id: &str) -> History {
        self.history.relations.get(id).cloned().unwrap_or_default()
    }
}

impl History {
    pub fn add(&mut self, digest: &str, verdicts: &[Verdict]) {
        if std::mem::replace(&mut self.digest, digest.to_owned()) != digest {
            self.verdicts.clear();
        }
        self.verdicts.extend(verdicts);
        self.verdicts.drain(..self.verdicts.len().saturating_sub(KEPT_VERDICTS));
    }

    pub fn has_passed(&self, digest: &str) -> bool {
        let before = self.complaint.as_ref().is_some_and(|complaint| complaint.has_passed);
        self.digest == digest
            && (before || (self.complaint.is_none() && self.verdicts.contains(&Verdict::Pass)))
    }

    pub fn stability(&self) -> Stability {
        let count = |verdict: &Verdict| self.verdicts.iter().filter(|other| *other == verdict).count();
        Stability { same: self.verdicts.iter().map(count).max().unwrap_or(0), attempts: self.verdicts.len() }
    }

    /// Finds for each page load. One find is taken on trust, so that a relation that has waited gets its turn.
    pub fn promise(&self) -> f64 {
        f64::from(self.finds + 1) / (self.page_loads + 1) as f64
    }
}
