//! What the engine provides to a runner: workers that start its commands, and folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use falsum_mutate::Site;
use falsum_sandbox::{Finished, Launch, Mirror, Role, Stop, Tree};

use super::SharedMemory;
use crate::Result;

/// Runs one confined command at a time, and keeps warm processes waiting.
pub trait Worker: Send {
    /// Counts from 0.
    fn index(&self) -> usize;

    /// The memory that this worker shares with its tests.
    fn memory(&self) -> &Arc<SharedMemory>;

    fn resize_memory(&mut self, last_site: Site) -> Result<()>;

    /// A folder for the files that Falsum and this worker's builds give each other.
    fn scratch(&self) -> &Path;

    /// A folder that this worker's tests can write, and that nothing empties.
    fn spare_folder(&self) -> PathBuf;

    /// Says whether the next commands have a mutant in them, and gives what held before.
    fn set_mutated(&mut self, is_mutated: bool) -> bool;

    /// Tentative commands can run beside the project's own, since they get no port or server. They end with
    /// [`Error::Stopped`](crate::Error::Stopped) if they ask for one, or once `until` is set off.
    fn set_tentative(&mut self, until: Option<Stop>);

    /// Runs a step of the build. What it writes stays.
    fn build(&mut self, launch: Launch) -> Result<Finished>;

    /// Runs tests. What they write is undone.
    fn test(&mut self, launch: Launch) -> Result<Finished>;

    /// Runs a command that may build as well as test. It takes the `unmutated` role only if it has no mutant.
    fn test_whole(&mut self, launch: Launch, unmutated: Role) -> Result<Finished>;

    /// Runs the project's own command, on as many threads as it likes.
    fn test_as_written(&mut self, launch: Launch) -> Result<Finished>;

    /// Puts a question about `topic` to the warm process of this key.
    fn ask(&mut self, key: &str, topic: &str, launch: Launch) -> Result<Finished>;

    /// Whether the warm process of this key is waiting, and has been asked about `topic` before.
    fn is_warm(&self, key: &str, topic: &str, launch: &Launch) -> bool;

    /// Stops the warm process that was asked last. Like any that is stopped, it first gets time for its teardown.
    fn stop_last_warm_process(&mut self);

    fn stop_warm_processes(&mut self);
}

impl dyn Worker + '_ {
    /// If `is_mutated`, confinement holds the commands of `work` to what the unmutated code was seen to do.
    pub fn with_mutant<T>(&mut self, is_mutated: bool, work: impl FnOnce(&mut dyn Worker) -> T) -> T {
        let before = self.set_mutated(is_mutated);
        let result = work(self);
        self.set_mutated(before);
        result
    }
}

/// The files and folders of one run, as a unit sees them.
pub trait Host: Send + Sync {
    /// The unit as it was when the run began.
    fn snapshot(&self) -> &Tree;

    /// The unit's folder in the user's own tree.
    fn original(&self) -> &Path;

    /// Where the snapshot was taken: the original, or a checkout of another version.
    fn content(&self) -> &Path;

    /// A folder for Falsum's own files, which builds and tests can read. It goes when the run ends.
    fn folder(&self) -> &Path;

    /// Writes files that run inside the user's tests to a folder of this name, and gives its path.
    fn install(&self, name: &str, files: &[(&str, &str)]) -> Result<PathBuf>;

    /// Makes `path`, among Falsum's own files, lead to a file that tests can write. Gives that file.
    fn writable_file_at(&self, path: &Path) -> Result<PathBuf>;

    /// Opens another private version of the unit.
    fn mirror(&self, name: &str) -> Result<Mirror>;

    /// Makes a tool's cache in a mirror outlive the run, if its parent folder exists. The tool notices only edits to
    /// sources, so any other change, or another `identity`, empties the cache.
    fn keep_cache(&self, mirror: &Mirror, cache: &str, identity: &str) -> Result<()>;

    /// What a probe has found in an earlier run, if the `facts` that it rests on are the same.
    fn recall(&self, probe: &str, facts: &str) -> Result<Option<String>>;

    fn remember(&self, probe: &str, facts: &str, finding: &str) -> Result<()>;

    /// A digest of the project but for the text of its product code.
    fn digest_of_setup(&self) -> String;

    /// Whether both the switched build and the normal suite have a build cache from an earlier run.
    fn has_both_build_caches(&self) -> bool;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::FakeWorker;

    #[test]
    fn a_worker_is_held_to_the_rules_for_mutants_only_during_the_work() {
        let worker: &mut dyn Worker = &mut FakeWorker::new(0);
        assert!(worker.with_mutant(true, |worker| worker.set_mutated(true)));
        assert!(!worker.set_mutated(false));
    }
}
