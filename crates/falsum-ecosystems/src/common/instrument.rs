//! Putting switches into a unit's sources, and taking them out of files that do not build with them.

use std::path::{Path, PathBuf};

use falsum_core::runner::{Placement, Preparation, Prepared, SharedMemory, SwitchOn};
use falsum_core::{PlainReason, Result, SourceFile, by_file};
use falsum_mutate::{Mutant, Site, SwitchedFile};
use falsum_sandbox::at_path;

/// This file lies beside the runtime, where a process finds it that was given no shared memory.
pub const UNTRACKED_MEMORY: &str = "untracked-memory";

/// The names and texts of files in one folder of this crate.
macro_rules! embedded {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $folder, "/", $name)))),*]
    };
}
pub(crate) use embedded;

/// As [`switch_files`], with the result in the mirror, and the shared memory made to fit.
pub fn instrument(
    job: &mut Preparation,
    runtime: &Path,
    switch: impl FnMut(&SourceFile, &[&Mutant], usize, &mut Site) -> SwitchedFile,
) -> Result<Prepared> {
    let mut prepared = switch_files(job, switch);
    prepared.untracked_memory = Some(SharedMemory::create(
        job.host.writable_file_at(&runtime.join(UNTRACKED_MEMORY))?,
        prepared.last_site,
    )?);
    job.worker.resize_memory(prepared.last_site)?;
    job.mirror.sync(job.host.snapshot(), &prepared.overlay)?;
    Ok(prepared)
}

/// Switches each file's subjects, unless the plain path was asked for. Gives the overlay and the placements.
///
/// `switch` gets a file, its mutants and the index of the first among the subjects.
pub fn switch_files(
    job: &Preparation,
    mut switch: impl FnMut(&SourceFile, &[&Mutant], usize, &mut Site) -> SwitchedFile,
) -> Prepared {
    let mut prepared = Prepared { last_site: job.last_site, ..Prepared::default() };
    for in_file in by_file(job.subjects) {
        let (file, mutants) =
            (in_file[0].file, in_file.iter().map(|subject| subject.mutant).collect::<Vec<_>>());
        if !job.switching {
            prepared.placements.extend(mutants.iter().map(|_| Placement::Plain(None)));
            continue;
        }
        let switched_file = switch(file, &mutants, prepared.placements.len(), &mut prepared.last_site);
        if switched_file.switches.iter().any(Option::is_some) {
            prepared.overlay.extend([file.replaced_by(switched_file.text)]);
            prepared.entries.insert(file.path.clone(), switched_file.entries);
        }
        prepared.placements.extend(switched_file.switches.into_iter().enumerate().map(|(index, switch)| {
            match switch {
                Some((site, number)) => Placement::Switched {
                    on: SwitchOn { site, number },
                    probe: *switched_file.probes.get(&index).unwrap_or(&site),
                },
                None => Placement::Plain(Some(PlainReason::NoSwitchFits)),
            }
        }));
    }
    prepared
}

/// Whether one of these test programs holds a text. If that is from a switched file, the program has the file in it.
pub fn any_holds(programs: impl Iterator<Item = PathBuf>, text: &str) -> Result<bool> {
    let finder = memchr::memmem::Finder::new(text);
    for program in programs {
        if finder.find(&std::fs::read(&program).map_err(at_path(&program))?).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes the switches out of the files that `is_refused` picks. Gives whether there were any.
pub fn withdraw(
    job: &Preparation,
    prepared: &mut Prepared,
    is_refused: impl Fn(&str) -> bool,
) -> Result<bool> {
    let count = prepared.overlay.len();
    for (subject, placement) in job.subjects.iter().zip(&mut prepared.placements) {
        if is_refused(&subject.file.path) && matches!(placement, Placement::Switched { .. }) {
            *placement = Placement::Plain(Some(PlainReason::SwitchesDoNotBuild));
            prepared.overlay.remove(Path::new(&subject.file.path));
            prepared.entries.remove(&subject.file.path);
        }
    }
    job.mirror.sync(job.host.snapshot(), &prepared.overlay)?;
    Ok(prepared.overlay.len() < count)
}
