//! The fake runner, and the directories in which it builds.

use std::path::Path;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::{Ending, Finished, Mirror, Overlay, Refusal, Tree};
use parking_lot::Mutex;

use super::group::BuiltGroup;
use super::history::Shared;
use super::source::FILE;
use super::worker::assert_told;
use super::{FakeGroup, Project, letters};
use crate::runner::{
    Build, BuildDepth, Description, Preparation, Prepared, Runner, TestGroup, TestGroups, Worker,
};
use crate::{BuildDir, BuildDirs, Result};

/// Every build needs this file, which is part of `Prepared::base`.
pub(super) const BASE_FILE: &str = "settings";

#[derive(Clone, Copy)]
pub enum BuildEnd {
    /// The compiler rejects the code, and prints this.
    Rejected(&'static str),
    /// It fails with no error about the code, and prints this.
    Fails(Ending, &'static str),
    /// Confinement keeps it from the network.
    Refused,
    SameProgram,
    /// It works, but the group of this key is gone.
    Loses(&'static str),
}

#[derive(Default)]
pub struct FakeRunner {
    pub can_ignore_tests: bool,
    pub advice: Option<&'static str>,
}

impl Runner for FakeRunner {
    fn ignore_tests(&self, _: &[String]) -> bool {
        self.can_ignore_tests
    }

    fn advice(&self, _: &str) -> Option<String> {
        self.advice.map(str::to_owned)
    }

    // Only the engine calls the rest.

    fn identity(&self) -> String {
        unimplemented!()
    }

    fn describe(&self, _: &Tree) -> Result<Description> {
        unimplemented!()
    }

    fn prepare(&self, _: Preparation) -> Result<Prepared> {
        unimplemented!()
    }

    fn build(&self, _: &mut dyn Worker, _: &Mirror, _: BuildDepth, _: Option<Duration>) -> Result<Build> {
        unimplemented!()
    }
}

pub(super) struct Dirs<'a> {
    pub project: &'a Project,
    pub history: &'a Shared,
}

impl Dirs<'_> {
    pub fn groups(&self, is_switched: bool, spliced: &[Site], depth: BuildDepth) -> TestGroups {
        let groups = self.project.groups.iter().filter(|group| group.depth <= depth).cloned();
        let built = groups.map(|group| BuiltGroup {
            group,
            is_switched,
            spliced: spliced.to_vec(),
            history: self.history.clone(),
        });
        built.map(|group| Box::new(group) as Box<dyn TestGroup>).collect()
    }
}

impl BuildDirs for Dirs<'_> {
    fn open(&self, number: usize) -> Result<Box<dyn BuildDir + '_>> {
        self.history.lock().fault.check()?;
        Ok(Box::new(Dir { dirs: self, number, overlay: Mutex::default() }))
    }
}

struct Dir<'a> {
    dirs: &'a Dirs<'a>,
    number: usize,
    overlay: Mutex<Overlay>,
}

impl Dir<'_> {
    fn spliced(&self, overlay: &Overlay) -> Vec<Site> {
        let text = overlay.get(Path::new(FILE)).cloned().unwrap_or_default();
        self.dirs
            .project
            .mutants
            .iter()
            .filter(|one| text.contains(&one.replacement()))
            .map(|one| one.site)
            .collect()
    }
}

impl BuildDir for Dir<'_> {
    fn own_command(&self) -> Option<Box<dyn TestGroup>> {
        let (Dirs { project, history }, overlay) = (self.dirs, self.overlay.lock());
        let mut group: FakeGroup = super::group("own", project.own_command.clone()?);
        group.is_command = true;
        // Until its first sync, the first directory holds what was prepared.
        let is_switched = overlay.is_empty() && project.options.switching;
        Some(Box::new(BuiltGroup {
            group,
            is_switched,
            spliced: self.spliced(&overlay),
            history: (*history).clone(),
        }))
    }

    fn may_be_read_by_tests(&self, _: &Path) -> bool {
        self.dirs.project.tests_read_source
    }

    fn sync(&self, overlay: &Overlay) -> Result<()> {
        let mut history = self.dirs.history.lock();
        history.fault.check()?;
        history.note_detail("sync");
        history.is_polluted = false;
        self.overlay.lock().clone_from(overlay);
        Ok(())
    }

    fn build(&self, worker: &mut dyn Worker, depth: BuildDepth, limit: Option<Duration>) -> Result<Build> {
        let (project, overlay) = (self.dirs.project, self.overlay.lock());
        assert!(overlay.contains_key(Path::new(BASE_FILE)), "the build has the base overlay");
        let spliced = self.spliced(&overlay);
        let mutant = project.mutants.iter().find(|one| spliced.contains(&one.site));
        let (site, mut history) = (mutant.map(|mutant| mutant.site), self.dirs.history.lock());
        history.fault.check()?;
        assert_told(worker, site);
        let name = site.map_or("original".to_owned(), |_| letters(&spliced));
        history.note(format!("build {name}{}", if depth == BuildDepth::Full { " in full" } else { "" }));
        if let Some(limit) = limit {
            history.note_detail(&format!("within {} s", limit.as_secs()));
        }
        let end = match mutant {
            Some(mutant) => mutant.builds.get(history.count("build", site)).copied(),
            None => project.original_build,
        };
        let mut groups = self.dirs.groups(false, &spliced, depth);
        let finished = |ending, output: &str| Finished::unstarted(ending, output.to_owned());
        Ok(match end {
            None => Build::Ready(groups),
            Some(BuildEnd::Loses(key)) => {
                groups.retain(|group| group.key() != key);
                Build::Ready(groups)
            }
            Some(BuildEnd::SameProgram) => Build::Same("the same program"),
            Some(BuildEnd::Rejected(output)) => Build::Failed {
                compile_error: Some("a type error".to_owned()),
                finished: finished(Ending::Exited(1), output),
            },
            Some(BuildEnd::Fails(ending, output)) => {
                Build::Failed { compile_error: None, finished: finished(ending, output) }
            }
            Some(BuildEnd::Refused) => Build::Failed {
                compile_error: None,
                finished: Finished { refusal: Some(Refusal::Network), ..finished(Ending::Exited(1), "") },
            },
        })
    }

    fn undoes_writes(&self) -> bool {
        !self.dirs.project.keeps_writes
    }

    fn is_polluted(&self) -> bool {
        self.dirs.history.lock().is_polluted
    }

    fn keep_new_files(&self) {
        self.dirs.history.lock().note_detail("keep new files");
    }

    fn make_private(&self) {
        self.dirs.history.lock().note_detail(&format!("take directory {}", self.number));
    }
}
