//! Stores what is known of each relation between commands.
//!
//! `falsum.lock` holds the seal and the state from the last validation, and belongs in git. `history.json` in `.falsum`
//! holds recent verdicts and costs, and is local.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use falsum_sandbox::at_path;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::triage::Failure;
use super::{Stability, State, Verdict};
use crate::files::{LoadedRelation, RelationSuite, fail_on_problems};
use crate::{Error, Result, Settings};

const VERSION: u32 = 1;
const KEPT_VERDICTS: usize = 20;

/// The digests and the state of a relation when its runs were last compared.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SealedState {
    pub seal: String,
    pub revision_notes: usize,
    pub digest: String,
    pub state: State,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct History {
    #[serde(rename = "standing")]
    pub sealed_state: Option<SealedState>,
    /// The digest that `verdicts` are about.
    digest: String,
    verdicts: Vec<Verdict>,
    #[serde(rename = "finds")]
    pub violations: u32,
    pub page_loads: u64,
    /// The page loads and seconds of one whole attempt.
    pub cost: Option<(f64, f64)>,
    /// Where the next sample of parts starts.
    pub next_part: usize,
    /// Why it did not pass the last time.
    #[serde(rename = "complaint")]
    pub last_failure: Option<Failure>,
}

/// One JSON file with an entry for each relation.
#[derive(Deserialize, Serialize)]
pub struct RecordFile<T> {
    version: u32,
    pub relations: BTreeMap<String, T>,
    #[serde(skip)]
    path: PathBuf,
}

pub struct Records {
    pub lock: RecordFile<SealedState>,
    pub history: RecordFile<History>,
    has_code: bool,
}

impl<T: DeserializeOwned + Serialize> RecordFile<T> {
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
        let record_file: Self = serde_json::from_value(value).map_err(damaged)?;
        Ok(Self { path, ..record_file })
    }

    pub fn save(&self) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(std::io::Error::from)?;
        Ok(falsum_sandbox::replace_file(&self.path, &(text + "\n"))?)
    }
}

impl Records {
    /// Refuses a relation whose seal is broken.
    pub fn open(settings: &Settings, suite: &RelationSuite) -> Result<Self> {
        let lock = settings.root.join(&settings.relations).join("falsum.lock");
        let records = Self {
            lock: RecordFile::open(lock, "take it from git, or remove it and run `falsum web validate`")?,
            history: RecordFile::open(settings.home.join("history.json"), "`falsum clean` drops it")?,
            has_code: settings.start.is_some(),
        };
        let cause = "its template, projection, guards or exclusions have changed since it was first compared; \
                     say why in a new entry under `revisionNotes`, or take the change back";
        let broken = suite.relations.iter().filter(|loaded| records.is_broken(loaded, &suite.seal(loaded)));
        fail_on_problems(
            broken
                .map(|loaded| {
                    loaded.problem(
                        "revisionNotes",
                        format!("the seal of `{}` is broken: {cause}", loaded.relation.id),
                    )
                })
                .collect(),
        )?;
        Ok(records)
    }

    /// Returns the entry in `falsum.lock` first, and then the one in the history.
    fn sealed_states(&self, id: &str) -> impl Iterator<Item = &SealedState> + Clone {
        let local = self.history.relations.get(id).and_then(|history| history.sealed_state.as_ref());
        self.lock.relations.get(id).into_iter().chain(local)
    }

    fn is_broken(&self, loaded: &LoadedRelation, seal: &str) -> bool {
        let (id, notes) = (&loaded.relation.id, loaded.relation.revision_notes.len());
        // The lock file wins, because the history may come from another git branch.
        let is_locked = self.lock.relations.get(id).is_some_and(|sealed_state| sealed_state.seal == seal);
        !is_locked
            && self
                .sealed_states(id)
                .any(|sealed_state| sealed_state.seal != seal && notes <= sealed_state.revision_notes)
    }

    pub fn state(&self, loaded: &LoadedRelation, digest: &str) -> State {
        let current =
            self.sealed_states(&loaded.relation.id).filter(|sealed_state| sealed_state.digest == digest);
        match current.map(|sealed_state| sealed_state.state).find(|state| *state != State::Proposed) {
            _ if loaded.relation.falsified_by.iter().any(|falsifier| falsifier.relation == digest) => {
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
        let before = self.last_failure.as_ref().is_some_and(|failure| failure.has_passed);
        self.digest == digest
            && (before || (self.last_failure.is_none() && self.verdicts.contains(&Verdict::Pass)))
    }

    pub fn stability(&self) -> Stability {
        let count = |verdict: &Verdict| self.verdicts.iter().filter(|other| *other == verdict).count();
        Stability { same: self.verdicts.iter().map(count).max().unwrap_or(0), attempts: self.verdicts.len() }
    }

    /// Orders relations under a budget. One violation is assumed, so that a relation without any still gets its turn.
    pub fn violations_per_load(&self) -> f64 {
        f64::from(self.violations + 1) / (self.page_loads + 1) as f64
    }
}
