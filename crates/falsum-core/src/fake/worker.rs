//! A worker that starts nothing, and the memory that it shares with fake tests.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use falsum_mutate::Site;
use falsum_sandbox::{Finished, Launch, Role, Stop};
use parking_lot::Mutex;

use super::history::Shared;
use crate::Result;
use crate::runner::{SharedMemory, Worker};

/// Stands in for the file of a [`SharedMemory`].
pub struct Bytes(Mutex<Vec<u8>>);

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Mutex::new(bytes))
    }
}

impl FileExt for Bytes {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        into.copy_from_slice(&self.0.lock()[offset as usize..][..into.len()]);
        Ok(into.len())
    }

    fn write_at(&self, from: &[u8], offset: u64) -> io::Result<usize> {
        self.0.lock()[offset as usize..][..from.len()].copy_from_slice(from);
        Ok(from.len())
    }
}

pub struct FakeWorker {
    index: usize,
    memory: Arc<SharedMemory>,
    is_mutated: bool,
    pub(super) history: Shared,
}

impl FakeWorker {
    pub fn new(index: usize) -> Self {
        let memory = Arc::new(SharedMemory::in_process(super::D));
        Self { index, memory, is_mutated: false, history: Shared::default() }
    }
}

impl Worker for FakeWorker {
    fn index(&self) -> usize {
        self.index
    }

    fn memory(&self) -> &Arc<SharedMemory> {
        &self.memory
    }

    fn resize_memory(&mut self, last_site: Site) -> Result<()> {
        self.memory = Arc::new(SharedMemory::in_process(last_site));
        Ok(())
    }

    fn set_mutated(&mut self, is_mutated: bool) -> bool {
        std::mem::replace(&mut self.is_mutated, is_mutated)
    }

    fn set_tentative(&mut self, until: Option<Stop>) {
        let tentative = &mut self.history.lock().tentative;
        tentative.retain(|index| *index != self.index);
        tentative.extend(until.map(|_| self.index));
    }

    fn stop_last_warm_process(&mut self) {
        self.history.lock().note_detail("stop the last process");
    }

    fn stop_warm_processes(&mut self) {
        self.history.lock().note_detail("stop all processes");
    }

    // Only real runners call the rest.

    fn scratch(&self) -> &Path {
        unimplemented!()
    }

    fn spare_folder(&self) -> PathBuf {
        unimplemented!()
    }

    fn build(&mut self, _: Launch) -> Result<Finished> {
        unimplemented!()
    }

    fn test(&mut self, _: Launch) -> Result<Finished> {
        unimplemented!()
    }

    fn test_whole(&mut self, _: Launch, _: Role) -> Result<Finished> {
        unimplemented!()
    }

    fn test_as_written(&mut self, _: Launch) -> Result<Finished> {
        unimplemented!()
    }

    fn ask(&mut self, _: &str, _: &str, _: Launch) -> Result<Finished> {
        unimplemented!()
    }

    fn is_warm(&self, _: &str, _: &str, _: &Launch) -> bool {
        unimplemented!()
    }
}

/// Confinement goes by what the worker was told, so that must be the truth.
pub(super) fn assert_told(worker: &mut dyn Worker, mutant: Option<Site>) {
    assert_eq!(worker.set_mutated(mutant.is_some()), mutant.is_some(), "whether the command has a mutant");
}
