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
const EPOCH_AT: u64 = 48;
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
    file: File,
    sites: usize,
}

impl SharedMemory {
    /// The variable that gives tests the path of the file.
    pub const VARIABLE: &str = "FALSUM_MEMORY";

    pub fn create(path: PathBuf, last_site: Site) -> io::Result<Self> {
        let sites = last_site as usize + 1;
        let mut bytes = [MAGIC, (HEADER_BYTES + sites) as u64, 0, u64::MAX].map(u64::to_ne_bytes).concat();
        bytes.resize(HEADER_BYTES + sites, 0);
        std::fs::write(&path, bytes).map_err(at_path(&path))?;
        let file = File::options().read(true).write(true).open(&path).map_err(at_path(&path))?;
        Ok(Self { path, file, sites })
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

    /// Turns every mutant off, and records reach from nothing.
    pub fn start_recording(&self) -> io::Result<()> {
        self.set_switch(SwitchOn::default(), None)?;
        self.forget_reach()
    }

    pub fn switch(&self) -> io::Result<SwitchOn> {
        let mut halves = [[0; 4]; 2];
        self.file.read_exact_at(halves.as_flattened_mut(), SWITCH_AT)?;
        Ok(SwitchOn { site: u32::from_ne_bytes(halves[0]), number: u32::from_ne_bytes(halves[1]) })
    }

    /// For tests that tell their reach in some other way.
    pub fn mark(&self, sites: impl Iterator<Item = Site>) -> io::Result<()> {
        let mut known = sites.filter(|site| (*site as usize) < self.sites);
        known.try_for_each(|site| self.file.write_all_at(&[1], HEADER_BYTES as u64 + u64::from(site)))
    }

    /// The steps taken since [`SharedMemory::set_switch`], and whether they passed the limit.
    pub fn steps(&self) -> io::Result<(u64, bool)> {
        let mut words = [[0; 8]; 2];
        self.file.read_exact_at(words.as_flattened_mut(), STEPS_AT)?;
        Ok((u64::from_ne_bytes(words[0]), words[1] != [0; 8]))
    }

    pub fn forget_reach(&self) -> io::Result<()> {
        let mut epoch = [0; 8];
        self.file.read_exact_at(&mut epoch, EPOCH_AT)?;
        self.visit_marked(|first, block| {
            self.file.write_all_at(&BLANK[..block.len()], (HEADER_BYTES + first) as u64)
        })?;
        self.file.write_all_at(&(u64::from_ne_bytes(epoch) + 1).to_ne_bytes(), EPOCH_AT)
    }

    /// Does `work` with no mutant on, and then sets the switch as it was.
    pub fn without_mutant<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let mut header = [0; HEADER_BYTES - SWITCH_AT as usize];
        self.file.read_exact_at(&mut header, SWITCH_AT)?;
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
