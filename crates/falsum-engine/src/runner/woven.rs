//! Weaving switches into a unit's sources, and taking them out of files that do not build with them.

use std::path::Path;

use falsum_mutate::{Mutant, Site, Woven};

use super::{Fate, Preparation, Prepared};
use crate::Result;
use crate::inventory::SourceFile;
use crate::page::{Page, SwitchOn};

/// Lies beside the runtime, where a process that was given no page finds it.
pub const STRAY_PAGE: &str = "stray-page";

/// The names and texts of files in one folder of `runtime`.
macro_rules! embedded {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/runtime/", $folder, "/", $name)))),*]
    };
}
pub(super) use embedded;

/// As [`woven`], with the result in the mirror, and the pages made to fit.
pub fn weave(
    job: &mut Preparation,
    runtime: &Path,
    switch: impl FnMut(&SourceFile, &[&Mutant], usize, &mut Site) -> Woven,
) -> Result<Prepared> {
    let mut prepared = woven(job, switch);
    prepared.stray_page =
        Some(Page::create(job.state.page_at(&runtime.join(STRAY_PAGE))?, prepared.last_site)?);
    job.worker.resize_page(prepared.last_site)?;
    job.mirror.sync(&job.state.snapshot, &prepared.overlay)?;
    Ok(prepared)
}

/// Switches each file's subjects, unless the plain path was asked for. Gives the overlay and the fates.
///
/// `switch` gets a file, its mutants and the index of the first among the subjects.
pub fn woven(
    job: &Preparation,
    mut switch: impl FnMut(&SourceFile, &[&Mutant], usize, &mut Site) -> Woven,
) -> Prepared {
    let mut prepared = Prepared { last_site: job.last_site, ..Prepared::default() };
    for in_file in job.subjects.chunk_by(|a, b| a.file.path == b.file.path) {
        let (file, mutants) =
            (in_file[0].file, in_file.iter().map(|subject| subject.mutant).collect::<Vec<_>>());
        if !job.switching {
            prepared.fates.extend(mutants.iter().map(|_| Fate::Plain(None)));
            continue;
        }
        let woven = switch(file, &mutants, prepared.fates.len(), &mut prepared.last_site);
        if woven.switches.iter().any(Option::is_some) {
            prepared.overlay.insert(file.path.clone().into(), woven.text.into());
            prepared.entries.insert(file.path.clone(), woven.entries);
        }
        prepared.fates.extend(woven.switches.into_iter().enumerate().map(|(index, switch)| match switch {
            Some((site, number)) => Fate::Switched {
                on: SwitchOn { site, number },
                probe: *woven.probes.get(&index).unwrap_or(&site),
            },
            None => Fate::Plain(Some("no switch fits there")),
        }));
    }
    prepared
}

/// Takes the switches out of the files that `is_refused` picks. Gives whether there were any.
pub fn withdraw(
    job: &Preparation,
    prepared: &mut Prepared,
    is_refused: impl Fn(&str) -> bool,
) -> Result<bool> {
    let count = prepared.overlay.len();
    for (subject, fate) in job.subjects.iter().zip(&mut prepared.fates) {
        if is_refused(&subject.file.path) && matches!(fate, Fate::Switched { .. }) {
            *fate = Fate::Plain(Some("its file does not build with switches in it"));
            prepared.overlay.remove(Path::new(&subject.file.path));
            prepared.entries.remove(&subject.file.path);
        }
    }
    job.mirror.sync(&job.state.snapshot, &prepared.overlay)?;
    Ok(prepared.overlay.len() < count)
}
