//! Mutants under numbers, each with its last verdict, which it keeps while its file is unchanged.
//!
//! This is how mewt and MuTON see a campaign. The rest of the store forgets a verdict once it may be out of date.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use falsum_core::{Error, Event, FileReport, Observer, Result, Verdict};
use falsum_sandbox::Stop;
use parking_lot::Mutex;

use crate::campaign::run_in;
use crate::run::RunContext;
use crate::store::Store;
pub use crate::store::{Entry, FileVersion, LastVerdict};
use crate::stored::open_store;
use crate::{Project, Scope, Settings};

/// How far what another process reads may lag behind a run.
const LAG: Duration = Duration::from_secs(2);

pub struct MewtIndex<'a> {
    project: &'a Project,
    store: Store,
    name: String,
}

impl Entry {
    fn is_open(&self, code: &str, settings: &Settings) -> bool {
        self.last.as_ref().is_none_or(|LastVerdict { verdict, code: then, .. }| {
            let is_due =
                if *verdict == Verdict::Skipped { settings.comprehensive } else { verdict.is_unsettled() };
            settings.fresh || is_due || then != code
        })
    }
}

impl<'a> MewtIndex<'a> {
    /// Indexes of different names share only their supply of numbers.
    pub fn open(project: &'a Project, name: &str) -> Result<Self> {
        Ok(Self { project, store: open_store(project)?, name: name.to_owned() })
    }

    /// Numbers those of a file's mutants that have no number, and gives how many they were.
    pub fn enter(&self, file: &FileReport) -> Result<usize> {
        self.store.add_entries(&self.name, file)
    }

    pub fn remove(&self, version: &FileVersion) -> Result<()> {
        self.store.remove_file_version(version.number)
    }

    /// In order of path.
    pub fn versions(&self) -> Result<Vec<FileVersion>> {
        self.store.file_versions(&self.name)
    }

    /// Whether the file is still as the version has it.
    pub fn is_current(&self, version: &FileVersion) -> bool {
        std::fs::read(self.project.root().join(&version.path))
            .is_ok_and(|now| crate::inventory::text_of(version.path.as_ref(), now) == *version.source)
    }

    /// Judges those of the entries that have no settled verdict on today's files, or all if `fresh` is set.
    pub fn judge(
        &self,
        chosen: &[(&FileVersion, &Entry)],
        settings: &Settings,
        stop: &Stop,
        observe: Observer,
    ) -> Result<()> {
        let run = RunContext::open(self.project, settings, observe)?;
        let code = &run.state.digest;
        let (versions, open): (Vec<&FileVersion>, Vec<&Entry>) =
            chosen.iter().copied().filter(|(_, entry)| entry.is_open(code, settings)).unzip();
        if let kept @ 1.. = chosen.len() - open.len() {
            observe(Event::note(format!(
                "{kept} of {} outcomes stay, whatever command gave them; `test --ids` judges them again.",
                chosen.len()
            )));
        }
        if open.is_empty() {
            return Ok(());
        }
        let scope = Scope {
            extras: true,
            secondary: true,
            files: Some(versions.iter().map(|version| version.path.clone()).collect()),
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
        let outcome = run_in(&run.observed_by(&follow), &mut run.start_workers(stop)?, &scope);
        let (last, mut copied) = copying.into_inner();
        if outcome.is_ok() || last.is_some() {
            self.copy(&open, code, &mut copied)?;
        }
        outcome?.whole()?.stopped.map_or(Ok(()), |_| Err(Error::Stopped))
    }

    /// Brings the entries in line with the verdicts of the run, which may also withdraw one.
    fn copy(&self, entries: &[&Entry], code: &str, copied: &mut Copied) -> Result<()> {
        for entry in entries {
            let shown = self.store.shown_verdict(entry.id)?;
            let (verdict, known) =
                (shown.as_ref().map(|judgement| judgement.verdict), copied.entry(entry.number).or_default());
            if verdict != *known {
                self.store.set_last_verdict(entry.number, shown.as_ref(), code)?;
                *known = verdict;
            }
        }
        Ok(())
    }
}

/// What a run has written for each number.
type Copied = HashMap<i64, Option<Verdict>>;
