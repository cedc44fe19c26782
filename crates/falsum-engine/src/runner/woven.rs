//! What the runners for Node, Python and Go share: switches woven into the sources, and a build step.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use falsum_mutate::{Mutant, Site, Woven};
use falsum_sandbox::{Finished, Launch, Mirror};

use super::command::shell;
use super::{Fate, Preparation, Prepared, excerpt, quote};
use crate::inventory::SourceFile;
use crate::page::{Page, SwitchOn};
use crate::worker::Worker;
use crate::{Error, Result};

/// Lies beside the runtime, where a process that was given no page finds it.
pub const STRAY_PAGE: &str = "stray-page";

/// The names and texts of files in one folder of `runtime`.
macro_rules! embedded {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/runtime/", $folder, "/", $name)))),*]
    };
}
pub(super) use embedded;

/// What the user asked of a runner.
#[derive(Debug)]
pub struct Setup {
    /// The unit's folder in the user's own tree.
    pub original: PathBuf,
    /// Where its manifests are read.
    pub content: PathBuf,
    pub args: Vec<String>,
    pub build: Option<String>,
    pub isolated: bool,
    /// The code is built to run as a server, with no tests, and its mutants are switched while it runs.
    pub serves: bool,
}

impl Setup {
    pub fn identity(&self) -> String {
        format!("{:?} {:?} {}", self.args, self.build, self.isolated)
    }

    pub fn quoted_args(&self) -> String {
        self.args.iter().map(|word| format!(" {}", quote(word))).collect()
    }

    /// Runs `--build-cmd`, and gives its end if it fails.
    pub fn run_build(
        &self,
        worker: &mut Worker,
        mirror: &Mirror,
        limit: Option<Duration>,
    ) -> Result<Option<Finished>> {
        self.build.as_ref().map_or(Ok(None), |line| failure(worker, shell(line, mirror.root()), limit))
    }
}

pub fn failure(worker: &mut Worker, mut launch: Launch, limit: Option<Duration>) -> Result<Option<Finished>> {
    launch.limits.time = limit;
    Ok(Some(worker.run(launch)?).filter(|finished| !finished.succeeded()))
}

pub fn does_not_build(finished: &Finished) -> Error {
    Error::CannotJudge(format!(
        "the project does not build before any mutation:\n\n{}",
        excerpt(&finished.output)
    ))
}

/// What a tool prints, or why it printed nothing.
pub fn ask_tool(
    program: impl AsRef<Path>,
    args: &[&str],
    folder: &Path,
) -> std::result::Result<String, String> {
    let done = Command::new(program.as_ref())
        .args(args)
        .current_dir(folder)
        .output()
        .map_err(|error| error.to_string())?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if done.status.success() { Ok(text(&done.stdout)) } else { Err(text(&done.stderr)) }
}

/// As [`woven`], with the result in the mirror, and the pages made to fit.
pub fn weave(
    job: &mut Preparation,
    runtime: &Path,
    switch: impl FnMut(&SourceFile, &[&Mutant], usize, &mut Site) -> Woven,
) -> Result<Prepared> {
    let mut prepared = woven(job, switch);
    prepared.stray_page = Some(Page::create(runtime.join(STRAY_PAGE), prepared.last_site)?);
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
