//! Reading what earlier runs have stored. This works while a run is going on.

use falsum_core::{Report, Result};
use falsum_mutate::MutantId;

use crate::decisions::Decisions;
use crate::state::{LAST_WHOLE, SETTINGS, STORE, make_state_folder, state_folder};
use crate::store::Store;
use crate::{Project, Settings};

/// Makes the store if there is none.
pub fn open_store(project: &Project) -> Result<Store> {
    Store::open(&make_state_folder(project.root())?.join(STORE))
}

/// Which of the stored results to read. They differ only while the last run is unfinished, or after it has failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Latest,
    LastWhole,
}

/// Whether the last whole result is older than the last run.
pub fn has_unfinished_run(project: &Project) -> bool {
    state_folder(project.root()).join(LAST_WHOLE).exists()
}

fn stored(project: &Project, which: Stored) -> Result<Option<Store>> {
    let name = if which == Stored::LastWhole && has_unfinished_run(project) { LAST_WHOLE } else { STORE };
    let path = state_folder(project.root()).join(name);
    path.exists().then(|| Store::open(&path)).transpose()
}

/// Every stored verdict.
pub fn stored_report(project: &Project, which: Stored) -> Result<Report> {
    let report = stored(project, which)?.map_or_else(|| Ok(Report::default()), |store| store.report())?;
    Ok(Decisions::load(project)?.apply(report))
}

/// The settings of the run that gave a result.
pub fn stored_settings(project: &Project, which: Stored) -> Result<Option<Settings>> {
    let text = stored(project, which)?.map(|store| store.fact(SETTINGS)).transpose()?.flatten();
    Ok(text.map(|text| serde_json::from_str(&text)).transpose().map_err(std::io::Error::from)?)
}

/// What the killer or the compiler printed for a mutant.
pub fn stored_output(project: &Project, which: Stored, id: MutantId) -> Result<String> {
    stored(project, which)?
        .map_or_else(|| Ok(String::new()), |store| Ok(store.shown_verdict(id)?.unwrap_or_default().output))
}
