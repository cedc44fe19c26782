//! The memory that a worker shares with the tests that it runs. It holds the switch, the step count and reach.
//!
//! `docs/runtimes.md` gives the layout.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use falsum_mutate::Site;
use falsum_sandbox::at_path;

const MAGIC: u64 = 0x316d_7573_6c61_6621;
const HEADER_BYTES: usize = 64;
const SWITCH_AT: u64 = 16;
const STEPS_AT: u64 = 32;
const OVERRUN_AT: u64 = 40;
const EPOCH_AT: u64 = 48;
const TABLE_START_AT: u64 = 56;
/// The site that says that the table has the mutant of each site.
const SEVERAL: Site = Site::MAX - 1;
const BLANK: [u8; 16 << 10] = [0; 16 << 10];

/// Turns on one mutant of one site. The default turns on none, and records reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SwitchOn {
    pub site: Site,
    pub number: u32,
}

impl SwitchOn {
    /// Runs the original, without the cost of recording reach.
    pub const NOTHING: Self = Self { site: Site::MAX, number: 1 };
}

pub struct SharedMemory {
    path: PathBuf,
    file: Box<dyn FileExt + Send + Sync>,
    sites: usize,
}

impl SharedMemory {
    /// The variable that gives tests the path of the file.
    pub const VARIABLE: &str = "FALSUM_MEMORY";

    pub fn create(path: PathBuf, last_site: Site) -> io::Result<Self> {
        std::fs::write(&path, initial_bytes(last_site)).map_err(at_path(&path))?;
        let file = File::options().read(true).write(true).open(&path).map_err(at_path(&path))?;
        Ok(Self { path, file: Box::new(file), sites: last_site as usize + 1 })
    }

    /// For a fake worker, whose tests run in this process and need no file.
    #[cfg(test)]
    pub(crate) fn in_process(last_site: Site) -> Self {
        let file = Box::new(crate::fake::Bytes::from(initial_bytes(last_site)));
        Self { path: PathBuf::new(), file, sites: last_site as usize + 1 }
    }

    /// The memory as a test's runtime sees it.
    #[cfg(test)]
    pub(crate) fn bytes(&self) -> &dyn FileExt {
        &*self.file
    }

    pub fn last_site(&self) -> Site {
        self.sites as Site - 1
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Sets the switch and starts the count of steps again.
    pub fn set_switch(&self, on: SwitchOn, step_limit: Option<u64>) -> io::Result<()> {
        let mut bytes = [on.site, on.number].map(u32::to_ne_bytes).concat();
        bytes.extend([step_limit.unwrap_or(u64::MAX), 0, 0].map(u64::to_ne_bytes).concat());
        self.file.write_all_at(&bytes, SWITCH_AT)
    }

    /// Does `work` with several mutants on, each at a site of its own.
    pub fn with_switches<T>(
        &self,
        all: &[SwitchOn],
        step_limit: u64,
        work: impl FnOnce() -> T,
    ) -> io::Result<T> {
        let table = self.word(TABLE_START_AT)?;
        let write = |site: Site, number: u32| {
            self.file.write_all_at(&number.to_ne_bytes(), table + 4 * u64::from(site))
        };
        all.iter().try_for_each(|on| write(on.site, on.number))?;
        self.set_switch(SwitchOn { site: SEVERAL, number: 1 }, Some(step_limit))?;
        let result = work();
        all.iter().try_for_each(|on| write(on.site, 0))?;
        Ok(result)
    }

    /// Turns every mutant off, and records reach from nothing.
    pub fn start_recording(&self) -> io::Result<()> {
        self.set_switch(SwitchOn::default(), None)?;
        self.forget_reach()
    }

    pub fn switch(&self) -> io::Result<SwitchOn> {
        let (site, number) = (self.read(SWITCH_AT)?, self.read(SWITCH_AT + size_of::<Site>() as u64)?);
        Ok(SwitchOn { site: u32::from_ne_bytes(site), number: u32::from_ne_bytes(number) })
    }

    /// For tests that tell their reach in some other way.
    pub fn mark(&self, sites: impl Iterator<Item = Site>) -> io::Result<()> {
        let mut marks = vec![0; self.sites];
        self.file.read_exact_at(&mut marks, HEADER_BYTES as u64)?;
        for site in sites.filter(|site| (*site as usize) < self.sites) {
            marks[site as usize] |= 1;
        }
        self.file.write_all_at(&marks, HEADER_BYTES as u64)
    }

    /// The steps taken since [`SharedMemory::set_switch`], and whether they passed the limit.
    pub fn steps(&self) -> io::Result<(u64, bool)> {
        Ok((self.word(STEPS_AT)?, self.word(OVERRUN_AT)? != 0))
    }

    pub fn forget_reach(&self) -> io::Result<()> {
        let epoch = self.word(EPOCH_AT)?;
        self.visit_marked(|first, block| {
            self.file.write_all_at(&BLANK[..block.len()], (HEADER_BYTES + first) as u64)
        })?;
        self.file.write_all_at(&(epoch + 1).to_ne_bytes(), EPOCH_AT)
    }

    /// Does `work` with no mutant on, and then sets the switch as it was.
    pub fn without_mutant<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let header: [u8; HEADER_BYTES - SWITCH_AT as usize] = self.read(SWITCH_AT)?;
        self.set_switch(SwitchOn::default(), None)?;
        let result = work();
        self.file.write_all_at(&header, SWITCH_AT)?;
        Ok(result)
    }

    /// The sites that were reached, in order.
    pub fn reach(&self) -> io::Result<Vec<Site>> {
        self.marked(1)
    }

    /// The sites that were reached in code which a warm process does not load again.
    pub fn static_reach(&self) -> io::Result<Vec<Site>> {
        self.marked(2)
    }

    fn read<const BYTES: usize>(&self, offset: u64) -> io::Result<[u8; BYTES]> {
        let mut bytes = [0; BYTES];
        self.file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    }

    fn word(&self, offset: u64) -> io::Result<u64> {
        self.read(offset).map(u64::from_ne_bytes)
    }

    fn marked(&self, least: u8) -> io::Result<Vec<Site>> {
        let mut sites = Vec::new();
        self.visit_marked(|first, block| {
            sites.extend(
                (first as Site..).zip(block).filter(|(_, mark)| **mark >= least).map(|(site, _)| site),
            );
            Ok(())
        })?;
        Ok(sites)
    }

    /// Gives each block that has a mark, with its first site. In a large project a run leaves most of them blank.
    fn visit_marked(&self, mut visit: impl FnMut(usize, &[u8]) -> io::Result<()>) -> io::Result<()> {
        let mut bytes = BLANK;
        for first in (0..self.sites).step_by(BLANK.len()) {
            let block = &mut bytes[..BLANK.len().min(self.sites - first)];
            self.file.read_exact_at(block, (HEADER_BYTES + first) as u64)?;
            if *block != BLANK[..block.len()] {
                visit(first, block)?;
            }
        }
        Ok(())
    }
}

fn initial_bytes(last_site: Site) -> Vec<u8> {
    let sites = last_site as usize + 1;
    let table = HEADER_BYTES + sites.next_multiple_of(4);
    let size = table + 4 * sites;
    let mut bytes = [MAGIC, size as u64, 0, u64::MAX, 0, 0, 0, table as u64].map(u64::to_ne_bytes).concat();
    bytes.resize(size, 0);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    const ON: SwitchOn = SwitchOn { site: 3, number: 2 };

    /// The eight words that the runtime of every language reads.
    fn header(memory: &SharedMemory) -> [u64; 8] {
        let mut words = [[0; 8]; 8];
        memory.file.read_exact_at(words.as_flattened_mut(), 0).unwrap();
        words.map(u64::from_ne_bytes)
    }

    #[test]
    fn the_file_has_a_header_and_then_a_mark_and_a_switch_for_each_site() {
        let folder = tempfile::tempdir().unwrap();
        let memory = SharedMemory::create(folder.path().join("memory"), 2).unwrap();
        memory.mark([1].into_iter()).unwrap();
        assert_eq!((memory.last_site(), header(&memory)[1]), (2, 80));
        assert_eq!(std::fs::read(memory.path()).unwrap()[64..67], [0, 1, 0]);
        assert!(SharedMemory::create(folder.path().join("missing/memory"), 2).is_err());
    }

    #[test]
    fn new_memory_has_no_mutant_on_and_no_step_limit() {
        let magic = u64::from_le_bytes(*b"!falsum1");
        assert_eq!(header(&SharedMemory::in_process(9)), [magic, 116, 0, u64::MAX, 0, 0, 0, 76]);
    }

    #[test]
    fn setting_the_switch_starts_the_count_of_steps_again() {
        let memory = SharedMemory::in_process(9);
        memory.file.write_all_at(&[70_u64, 1].map(u64::to_ne_bytes).concat(), 32).unwrap();
        assert_eq!(memory.steps().unwrap(), (70, true));
        memory.set_switch(ON, Some(500)).unwrap();
        assert_eq!(
            (memory.switch().unwrap(), memory.steps().unwrap(), header(&memory)[3]),
            (ON, (0, false), 500)
        );
    }

    #[test]
    fn several_switches_are_in_the_table_only_during_the_work() {
        let memory = SharedMemory::in_process(9);
        let table = || [0, 3, 9].map(|site| u32::from_ne_bytes(memory.read(76 + 4 * site).unwrap()));
        let during = || (table(), memory.switch().unwrap(), header(&memory)[3]);
        let seen = memory.with_switches(&[ON, SwitchOn { site: 9, number: 7 }], 500, during).unwrap();
        assert_eq!(seen, ([0, 2, 7], SwitchOn { site: 0xffff_fffe, number: 1 }, 500));
        assert_eq!(table(), [0; 3]);
    }

    #[test]
    fn reach_is_read_and_forgotten_across_blocks_and_unknown_sites_are_left_out() {
        let (memory, sites) = (SharedMemory::in_process(50_000), [0, 16_383, 16_384, 50_000]);
        memory.mark(sites.into_iter().chain([50_001, 60_000])).unwrap();
        assert_eq!(memory.reach().unwrap(), sites);
        memory.forget_reach().unwrap();
        assert!(memory.reach().unwrap().is_empty());
    }

    #[test]
    fn each_new_recording_has_a_new_epoch_so_that_warm_processes_report_again() {
        let memory = SharedMemory::in_process(9);
        memory.set_switch(ON, Some(500)).unwrap();
        memory.start_recording().unwrap();
        memory.start_recording().unwrap();
        assert_eq!(header(&memory)[2..], [0, u64::MAX, 0, 0, 2, 76]);
    }

    #[test]
    fn work_without_the_mutant_leaves_the_switch_as_it_was_and_keeps_its_reach() {
        let memory = SharedMemory::in_process(9);
        memory.set_switch(ON, Some(500)).unwrap();
        let before = header(&memory);
        let inside = memory.without_mutant(|| memory.mark([0].into_iter()).and_then(|()| memory.switch()));
        assert_eq!(inside.unwrap().unwrap(), SwitchOn::default());
        assert_eq!((header(&memory), memory.reach().unwrap()), (before, vec![0]));
    }
}
