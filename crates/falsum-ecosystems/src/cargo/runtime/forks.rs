//! Runs inside a test binary before `main`: forks for each test that Falsum names, which saves loading the program.
//! It also tells whether the tests have left anything behind in the process.
//!
//! As with `switch.rs`, this must compile on every edition, without `std` and without the prelude.
#![cfg(all(
    test,
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use super::base::ptr::{addr_of_mut, null};
use super::{_exit, close, getenv};

const VARIABLE: &str = "FALSUM_CONTROL\0";
const DEPUTY: &str = "%d\n\0";
const ANSWER: &str = "status %d\n\0";
const STATICS: &str = "FALSUM_STATICS\0";
const UNCHANGED: &str = "falsum: no state is left\n\0";
const UNIX: u16 = 1;
const STREAM: i32 = 1;
const SET_PARENT_DEATH_SIGNAL: i32 = 1;
const KILL: usize = 9;
const NAME_BYTES: usize = 1024;

static mut NAME: [u8; NAME_BYTES] = [0; NAME_BYTES];
/// The text that says which memory to watch, and the digest of the state at the start.
static mut WATCHED: (*const u8, u64) = (null(), 0);

// It comes before every other constructor, so that none of the user's code has run at the fork.
#[used]
#[unsafe(link_section = ".init_array.00001")]
static HOOK: unsafe extern "C" fn(i32, *mut *mut u8) = serve;

#[repr(C)]
struct Address {
    family: u16,
    path: [u8; 108],
}

unsafe extern "C" {
    static environ: *const *const u8;
    fn atexit(handler: extern "C" fn()) -> i32;
    fn connect(descriptor: i32, address: *const Address, length: u32) -> i32;
    fn dprintf(descriptor: i32, format: *const u8, ...) -> i32;
    fn fork() -> i32;
    fn getcwd(into: *mut u8, length: usize) -> *mut u8;
    fn prctl(option: i32, ...) -> i32;
    fn read(descriptor: i32, into: *mut u8, length: usize) -> isize;
    fn socket(family: i32, kind: i32, protocol: i32) -> i32;
    fn strlen(text: *const u8) -> usize;
    fn strtol(text: *const u8, end: *mut *const u8, base: i32) -> isize;
    fn strncpy(into: *mut u8, from: *const u8, length: usize) -> *mut u8;
    fn unsetenv(name: *const u8) -> i32;
    fn waitpid(process: i32, status: *mut i32, options: i32) -> i32;
}

/// A digest of the watched memory, the environment and the working folder.
fn state() -> u64 {
    let (mut digest, mut folder) = (0u64, [0u8; 4096]);
    // SAFETY: Falsum has taken the offsets from this program's own symbols, and the texts end in a zero byte.
    unsafe {
        let mut add = |start: *const u8, length: usize| {
            let mut index = 0;
            while index < length {
                digest = (digest ^ *start.add(index) as u64).wrapping_mul(0x100_0000_01b3);
                index += 1;
            }
        };
        let (mut rest, mut variable) = (WATCHED.0, environ);
        loop {
            let (offset, length) = (strtol(rest, &mut rest, 10), strtol(rest, &mut rest, 10));
            if length == 0 {
                break;
            }
            add((addr_of_mut!(NAME) as isize + offset) as *const u8, length as usize);
        }
        // The C library puts each new value at a new address.
        while !variable.is_null() && !(*variable).is_null() {
            add(variable.cast(), 8);
            variable = variable.add(1);
        }
        getcwd(folder.as_mut_ptr(), folder.len() - 1);
        add(folder.as_ptr(), strlen(folder.as_ptr()));
    }
    digest
}

extern "C" fn report_state() {
    // SAFETY: only `watch_state` writes the static, and the text ends in a zero byte.
    unsafe {
        if state() == WATCHED.1 {
            dprintf(1, UNCHANGED.as_ptr());
        }
    }
}

fn watch_state() {
    // SAFETY: there is one thread, and the text of a variable that the process began with outlives its removal.
    unsafe {
        WATCHED.0 = getenv(STATICS.as_ptr().cast()).cast();
        if !WATCHED.0.is_null() {
            unsetenv(STATICS.as_ptr());
            WATCHED.1 = state();
            atexit(report_state);
        }
    }
}

/// Returns in each fork, with the test's name for the last argument; and at once if Falsum asks nothing.
unsafe extern "C" fn serve(count: i32, args: *mut *mut u8) {
    // SAFETY: there is one thread, the texts end in a zero byte, and glibc passes the arguments of `main`.
    unsafe {
        let (path, name) = (getenv(VARIABLE.as_ptr().cast()), addr_of_mut!(NAME).cast::<u8>());
        unsetenv(VARIABLE.as_ptr());
        watch_state();
        if path.is_null() {
            return;
        }
        let mut address = Address { family: UNIX, path: [0; 108] };
        strncpy(address.path.as_mut_ptr(), path.cast(), address.path.len() - 1);
        let link = socket(UNIX as i32, STREAM, 0);
        if connect(link, &address, 2 + address.path.len() as u32) != 0 {
            close(link);
            return;
        }
        *args.add(count as usize - 1) = name;
        loop {
            let mut length = 0;
            while length == 0 || *name.add(length - 1) != b'\n' {
                let received = read(link, name.add(length), NAME_BYTES - length);
                if received <= 0 {
                    _exit(0);
                }
                length += received as usize;
            }
            *name.add(length - 1) = 0;
            let (child, mut status) = (fork(), KILL as i32);
            if child == 0 {
                prctl(SET_PARENT_DEATH_SIGNAL, KILL);
                close(link);
                return;
            } else if child > 0 {
                dprintf(link, DEPUTY.as_ptr(), child);
                waitpid(child, &mut status, 0);
            }
            dprintf(link, ANSWER.as_ptr(), status);
        }
    }
}
