//! Runs inside the user's crates: answers each switch, records reach and counts steps.
//!
//! This must compile on every edition and without `std`, and must not allocate, for it may be running inside
//! an allocator. It talks to Falsum through shared memory, as `docs/runtimes.md` describes.
#![allow(dead_code, unreachable_pub, unsafe_code, unused_extern_crates)]

extern crate core as base;

use self::base::ffi::{c_char, c_int, c_long, c_void};
use self::base::iter::{DoubleEndedIterator, ExactSizeIterator, FusedIterator, Iterator};
use self::base::option::Option;
use self::base::ptr::read_volatile;
use self::base::sync::atomic::{Ordering, fence};

const MAGIC: u64 = 0x316d_7573_6c61_6621;
const DESCRIPTOR: c_int = 198;
const VARIABLE: &str = "FALSUM_MEMORY\0";
/// Takes the reach of processes that were given no shared memory, such as build scripts. Filled in for each build.
const UNTRACKED_MEMORY: &str = "{untracked memory}\0";
/// Set for a server that stays up while mutants come and go.
const LIVE: bool = false;
const HEADER_BYTES: usize = 64;
const READ_WRITE: c_int = 2;
const REFILL: i32 = 1024;
/// As a site, this says that the table has the mutant of each site.
const SEVERAL: u32 = !0 - 1;
const HUNG: c_int = 86;

#[repr(C)]
struct Header {
    magic: u64,
    length: u64,
    site: u32,
    mutant: u32,
    step_limit: u64,
    steps: u64,
    hung: u64,
    epoch: u64,
    table: u64,
}

#[derive(Clone, Copy)]
enum Visit {
    Step,
    WithinStep,
    Entry,
}

// Threads race on these and in the shared memory. They write the same bytes or lose a step, and atomics are slow in
// a debug build.
static mut MEMORY: usize = 0;
/// Steps that are paid for in the shared memory already. It stays at zero while reach is recorded.
static mut FUEL: i32 = 0;
static mut SITE: u32 = 0;
static mut MUTANT: u32 = 0;
/// All ones once those two are read. It stays at zero while reach is recorded.
static mut KNOWN: u32 = 0;
/// Past the step limit: the stack address and the site of the outermost code that has taken a step.
static mut OUTERMOST: (usize, u32) = (0, 0);
/// How often that code has come round, and the count of steps when it last did.
static mut TURNS: (u64, u64) = (0, 0);

unsafe extern "C" {
    fn _exit(status: c_int) -> !;
    fn close(descriptor: c_int) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn mmap(at: usize, length: usize, access: c_int, kind: c_int, descriptor: c_int, offset: c_long)
    -> isize;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn pread(descriptor: c_int, into: *mut c_void, length: usize, offset: c_long) -> isize;
    #[cfg_attr(target_os = "macos", link_name = "__error")]
    fn __errno_location() -> *mut c_int;
}

/// The number of the mutant that is on at this site, or zero. Counts a step.
#[inline(always)]
pub fn at(site: u32) -> u32 {
    // SAFETY: these are plain integers, and any value of them is valid.
    unsafe {
        if FUEL > 0 {
            FUEL -= 1;
            if SITE == site { MUTANT } else { 0 }
        } else {
            report(site, Visit::Step)
        }
    }
}

/// As `at`, for the many sites within a statement. In a debug build the count would be most of their cost.
#[inline(always)]
pub fn within(site: u32) -> u32 {
    // SAFETY: as in `at`.
    unsafe { if KNOWN & (SITE ^ site) == 0 { report(site, Visit::WithinStep) } else { 0 } }
}

/// Records that a function was entered, with or without a mutant on.
#[inline(always)]
pub fn enter(site: u32) {
    // SAFETY: as in `report`.
    unsafe {
        if FUEL > 0 {
            *((MEMORY + HEADER_BYTES + site as usize) as *mut u8) = 1;
        } else {
            report(site, Visit::Entry);
        }
    }
}

#[inline(never)]
fn report(site: u32, visit: Visit) -> u32 {
    // SAFETY: the shared memory stays mapped for good, and has a mark and a switch for every site of this build.
    unsafe {
        if MEMORY == 0 {
            MEMORY = attach();
        }
        if MEMORY == 1 {
            return 0;
        }
        let shared = &mut *(MEMORY as *mut Header);
        let (depth, is_step) = (&shared as *const _ as usize, visit as u8 == Visit::Step as u8);
        if let Visit::Entry = visit {
            *((MEMORY + HEADER_BYTES + site as usize) as *mut u8) = 1;
            if depth >= OUTERMOST.0 {
                OUTERMOST = (0, 0);
            }
            return 0;
        } else if LIVE {
            return report_live(shared, site, is_step);
        } else if shared.mutant == 0 {
            *((MEMORY + HEADER_BYTES + site as usize) as *mut u8) = 1;
            shared.steps += is_step as u64;
            return 0;
        }
        if KNOWN == 0 && shared.site != SEVERAL {
            SITE = shared.site;
            MUTANT = shared.mutant;
            fence(Ordering::SeqCst);
            KNOWN = !0;
        }
        if is_step && shared.steps > shared.step_limit {
            watch(shared, depth, site);
        } else if is_step {
            FUEL = REFILL & KNOWN as i32;
            shared.steps += 1 + FUEL as u64;
        }
        match shared.site {
            SEVERAL => *((MEMORY + shared.table as usize) as *const u32).add(site as usize),
            on if on == site => shared.mutant,
            _ => 0,
        }
    }
}

/// Ends the process if one run of one loop has more turns than the tests usually take steps. In a recursion the
/// outermost code comes round seldom, and the clock decides.
fn watch(shared: &mut Header, depth: usize, site: u32) {
    // SAFETY: as in `at`.
    unsafe {
        shared.steps += 1;
        // Sites rise through a function, so an outer loop has the lowest. Site 0 is in every loop.
        let place = (depth, site.wrapping_neg());
        let (outermost, (turns, last)) = (OUTERMOST, TURNS);
        if place > outermost || shared.steps.wrapping_sub(last) > shared.step_limit / 16 {
            OUTERMOST = place;
            TURNS = (0, shared.steps);
        } else if place == outermost {
            TURNS = (turns + 1, shared.steps);
            if turns > shared.step_limit / 1000 {
                shared.hung = 1;
                _exit(HUNG);
            }
        }
    }
}

/// Reads the switch each time, and records reach with a mutant on too.
fn report_live(shared: &mut Header, site: u32, is_step: bool) -> u32 {
    // SAFETY: as in `report`.
    unsafe {
        *((MEMORY + HEADER_BYTES + site as usize) as *mut u8) = 1;
        shared.steps = read_volatile(&shared.steps) + is_step as u64;
        if shared.steps > read_volatile(&shared.step_limit) {
            shared.hung = 1;
            _exit(HUNG);
        }
        if read_volatile(&shared.site) == site { read_volatile(&shared.mutant) } else { 0 }
    }
}

/// A child process may have lost the descriptor or the variable, but seldom both. Gives 1 if there is no shared memory.
#[cold]
fn attach() -> usize {
    // SAFETY: the texts end in a zero byte, and the C library's pointers are valid or null.
    unsafe {
        // The code around a switch may be about to read the last error.
        let last_error = *__errno_location();
        let mut shared = map(DESCRIPTOR);
        for path in &[getenv(VARIABLE.as_ptr().cast()), UNTRACKED_MEMORY.as_ptr().cast()] {
            if shared == 1 && !path.is_null() {
                let descriptor = open(*path, READ_WRITE);
                shared = map(descriptor);
                close(descriptor);
            }
        }
        *__errno_location() = last_error;
        shared
    }
}

fn map(descriptor: c_int) -> usize {
    let mut start = [0u64; 2];
    // SAFETY: the buffer has the length given, and the file has the length that it states.
    unsafe {
        if pread(descriptor, start.as_mut_ptr().cast(), 16, 0) != 16 || start[0] != MAGIC {
            return 1;
        }
        match mmap(0, start[1] as usize, 3, 1, descriptor, 0) {
            -1 => 1,
            address => address as usize,
        }
    }
}

/// Two iterators as one type: what a function that returns `impl Iterator` needs for a switch.
#[derive(Clone, Debug)]
pub enum Either<L, R> {
    Left(L),
    Right(R),
}

macro_rules! on_either {
    ($either:expr, $inner:pat => $result:expr) => {
        match $either {
            Either::Left($inner) => $result,
            Either::Right($inner) => $result,
        }
    };
}

impl<L: Iterator, R: Iterator<Item = L::Item>> Iterator for Either<L, R> {
    type Item = L::Item;

    fn next(&mut self) -> Option<L::Item> {
        on_either!(self, inner => inner.next())
    }

    fn nth(&mut self, index: usize) -> Option<L::Item> {
        on_either!(self, inner => inner.nth(index))
    }

    fn count(self) -> usize {
        on_either!(self, inner => inner.count())
    }

    fn last(self) -> Option<L::Item> {
        on_either!(self, inner => inner.last())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        on_either!(self, inner => inner.size_hint())
    }
}

impl<L: DoubleEndedIterator, R: DoubleEndedIterator<Item = L::Item>> DoubleEndedIterator for Either<L, R> {
    fn next_back(&mut self) -> Option<L::Item> {
        on_either!(self, inner => inner.next_back())
    }
}

impl<L: ExactSizeIterator, R: ExactSizeIterator<Item = L::Item>> ExactSizeIterator for Either<L, R> {}
impl<L: FusedIterator, R: FusedIterator<Item = L::Item>> FusedIterator for Either<L, R> {}

#[path = "forks.rs"]
mod forks;
