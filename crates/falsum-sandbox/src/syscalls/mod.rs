//! The monitor: a thread of the supervisor that is asked about each system call that opens or changes a file, starts a
//! program, makes a connection, or sends a signal. It guards against broken code, not against an attacker.
//!
//! It refuses what the kernel's confinement leaves open, saves what a test is about to change so that the run can be
//! undone, and reports what was refused, used and read.

mod caller;
mod calls;
mod journal;
mod outward;
mod temporary;
mod turns;
mod writes;

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use self::caller::{Caller, simplified};
pub(crate) use self::calls::install_filter;
use self::calls::{ARCHITECTURE, Call, FIRST_AT, FIRST_PATH, Follow, Name, call_of};
use self::journal::Journal;
pub(crate) use self::turns::Turns;
use self::writes::Write;
use crate::confine::{Confinement, Effects, Policy, USERS, Usage};
use crate::files::children;
use crate::{Refusal, process_tree};

/// About as much as can be saved and put back in the time that a new view and a new warm process take.
const VIEW_BUDGET: u64 = 32 << 20;
const MOST_REPORTED: usize = 32;
/// Hands the processor straight from the caller to the monitor and back, from Linux 6.6.
const SYNC_WAKE_UP: u64 = 1;

/// What an older Landlock cannot do.
#[derive(Clone, Copy, Default)]
pub(crate) struct LandlockLimits {
    /// It lets a process signal any other.
    pub signals: bool,
    /// It refuses every rename and link from one folder to another.
    pub renames: bool,
}

pub(crate) struct Monitor {
    policy: Policy,
    limits: LandlockLimits,
    turns: Option<Turns>,
    run: Mutex<Run>,
}

struct Run {
    /// What a mutant is held to. The unmutated code is held to nothing.
    usual: Option<Usage>,
    is_offline: bool,
    effects: Effects,
    journal: Journal,
    has_used_temporary: bool,
    /// These last as long as the supervisor.
    has_used_network: bool,
    opened: HashSet<PathBuf>,
    consulted: HashSet<PathBuf>,
    found: HashSet<PathBuf>,
    own_sockets: HashSet<PathBuf>,
    own_ports: HashSet<u16>,
    /// Those that it has asked for by number.
    fixed_ports: HashSet<u16>,
}

/// Why a call does not simply go on to the kernel.
enum Halt {
    /// The monitor has made the call itself.
    Done,
    /// The call is an `open`, and gives this file instead. The flags are those that it was made with.
    Opens(File, i32),
    Fails(i32),
    /// It is asked again when other workers may have ended.
    Waits,
}

type Decision<T = ()> = Result<T, Halt>;

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Fails(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

impl Run {
    /// The call fails, and Falsum starts the work again in a copy.
    fn leave_view<T>(&mut self, cause: String) -> Decision<T> {
        self.effects.against_view.get_or_insert(cause);
        Err(Halt::Fails(libc::EACCES))
    }

    fn refuse<T>(&mut self, refusal: Refusal, number: i32) -> Decision<T> {
        let is_text =
            !matches!(&refusal, Refusal::Write(path) | Refusal::Socket(path) if path.to_str().is_none());
        if is_text && self.effects.refusals.len() < MOST_REPORTED && !self.effects.refusals.contains(&refusal)
        {
            self.effects.refusals.push(refusal);
        }
        Err(Halt::Fails(number))
    }
}

impl Monitor {
    pub fn new(policy: Policy, limits: LandlockLimits) -> io::Result<Self> {
        let is_view = policy.confinement == Confinement::View;
        let run = Run {
            usual: None,
            is_offline: false,
            effects: Effects::default(),
            journal: Journal::new(policy.own_folder.join("journal"), is_view.then_some(VIEW_BUDGET))?,
            has_used_temporary: false,
            has_used_network: false,
            opened: HashSet::new(),
            consulted: HashSet::new(),
            found: HashSet::new(),
            own_sockets: HashSet::new(),
            own_ports: HashSet::new(),
            fixed_ports: HashSet::new(),
        };
        let turns = policy.takes_turns.then(|| Turns::open(&policy.run_folder)).transpose()?;
        Ok(Self { policy, limits, turns, run: Mutex::new(run) })
    }

    pub fn begin(&self, usual: Option<Usage>, is_offline: bool) -> io::Result<()> {
        let mut run = self.run.lock();
        (run.usual, run.is_offline) = (usual, is_offline);
        drop(run);
        self.turns.as_ref().map_or(Ok(()), Turns::begin)
    }

    fn is_view(&self) -> bool {
        self.policy.confinement == Confinement::View
    }

    pub fn waited(&self) -> Duration {
        self.turns.as_ref().map_or(Duration::ZERO, Turns::waited)
    }

    pub fn stop_waiting(&self) {
        self.turns.iter().for_each(Turns::stop_waiting);
    }

    pub fn has_used_temporary(&self) -> bool {
        self.run.lock().has_used_temporary
    }

    pub fn has_used_network(&self) -> bool {
        let run = self.run.lock();
        run.has_used_network || run.effects.usage.has_connection()
    }

    pub fn finish(&self, has_loaded: bool, stays: bool) -> io::Result<Effects> {
        let (run, is_view) = (&mut *self.run.lock(), self.is_view());
        let undone = if is_view && has_loaded {
            if run.journal.is_empty() { Ok(()) } else { run.journal.accept(open_files()) }
        } else if run.journal.has_overflowed() {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            run.journal.undo()
        };
        // What a process has loaded is not in the journal, and must go with it.
        run.effects.is_spoiled = is_view && (undone.is_err() || (!stays && run.journal.has_accepted()));
        run.has_used_temporary = false;
        run.has_used_network |= run.effects.usage.has_connection();
        self.turns.as_ref().map_or(Ok(()), Turns::end)?;
        match undone {
            Err(error) if !is_view => {
                Err(io::Error::other(format!("cannot undo what the tests wrote: {error}")))
            }
            _ => Ok(std::mem::take(&mut run.effects)),
        }
    }

    /// Answers calls for as long as the supervisor lives.
    pub fn serve(&self, listener: &OwnedFd) {
        let listener = listener.as_raw_fd();
        // SAFETY: this request takes a number, and older kernels refuse it.
        unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        loop {
            // SAFETY: the structure is plain data, and the kernel wants it zeroed.
            let mut asked: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: the pointer is valid for the call. It fails if the caller was ended meanwhile.
            if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut asked) } != 0 {
                continue;
            }
            let (val, error, flags) = match self.decide(&asked) {
                Ok(()) => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Err(Halt::Done) => (0, 0, 0),
                Err(Halt::Opens(file, flags)) => match hand_over(listener, asked.id, &file, flags) {
                    ..0 => (0, -libc::EMFILE, 0),
                    descriptor => (descriptor.into(), 0, 0),
                },
                Err(Halt::Fails(number)) => (0, -number, 0),
                Err(Halt::Waits) => (0, -libc::EACCES, 0),
            };
            let mut answer = libc::seccomp_notif_resp { id: asked.id, val, error, flags };
            // SAFETY: as above.
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
        }
    }

    fn decide(&self, asked: &libc::seccomp_notif) -> Decision {
        let Some(call) = call_of(asked.data.nr).filter(|_| Some(asked.data.arch) == ARCHITECTURE) else {
            return self.run.lock().refuse(Refusal::Unmonitored, libc::ENOSYS);
        };
        let caller = Caller { id: asked.pid, args: asked.data.args };
        loop {
            let decision = self.rule(&mut self.run.lock(), &caller, call);
            if matches!(decision, Err(Halt::Fails(libc::EPERM | libc::EACCES))) && caller.is_hidden() {
                return self.run.lock().refuse(Refusal::Unmonitored, libc::EPERM);
            } else if !(matches!(decision, Err(Halt::Waits)) && self.turns.as_ref().is_some_and(Turns::wait))
            {
                return decision;
            }
        }
    }

    fn rule(&self, run: &mut Run, caller: &Caller, call: Call) -> Decision {
        let mut write = |name, write| self.write(run, caller, &caller.spelled(name)?, write).map(drop);
        let flags = |place: Option<usize>| place.map_or(0, |place| caller.int(place));
        match call {
            Call::Open(name, flags) => self.open(run, caller, name, caller.int(flags)),
            Call::OpenHow => {
                let flags =
                    u64::from_ne_bytes(caller.read(caller.args[2], 8)?.try_into().unwrap_or_default());
                self.open(run, caller, FIRST_AT, flags as i32)
            }
            Call::Creat => self.open(run, caller, FIRST_PATH, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC),
            Call::Create(name, mode) => write(name, Write::Create { is_unique: flags(mode) == 0o700 }),
            Call::Remove(name) => write(name, Write::Remove),
            Call::Change(name, follow) => {
                let follows = match follow {
                    Follow::Always => true,
                    Follow::Never => false,
                    Follow::ByFlags(place) => caller.int(place) & libc::AT_SYMLINK_NOFOLLOW == 0,
                };
                write(name, Write::Change { follows })
            }
            Call::Rename(from, to, place) => self.rename(run, caller, [from, to], flags(place)),
            Call::Link(from, to, place) => self.link(run, caller, [from, to], flags(place)),
            Call::Execute => {
                caller
                    .spelled(FIRST_PATH)
                    .inspect(|path| note(path, &mut run.opened, &mut run.effects.opened))
                    .ok();
                Ok(())
            }
            Call::LookUp(name, _) => {
                match caller.spelled(name) {
                    Ok(path) if path.exists() => note(&path, &mut run.found, &mut run.effects.found),
                    Ok(path) => note(&path, &mut run.consulted, &mut run.effects.consulted),
                    Err(_) => {}
                }
                Ok(())
            }
            Call::Bind => self.bind(run, caller),
            Call::Listen => self.listen(run, caller),
            Call::Connect => self.connect(run, caller),
            Call::Socket => self.socket(run, caller),
            Call::SignalProcess | Call::SignalThread | Call::SignalDescriptor => {
                outward::signal(caller, call)
            }
        }
    }

    fn open(&self, run: &mut Run, caller: &Caller, name: Name, flags: i32) -> Decision {
        let has = |flag: i32| flags & flag != 0;
        if has(libc::O_PATH) || flags & libc::O_TMPFILE == libc::O_TMPFILE {
            return Ok(());
        } else if has(libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) {
            let write = match has(libc::O_CREAT) && has(libc::O_EXCL) {
                true => Write::Create { is_unique: true },
                false => Write::Open { creates: has(libc::O_CREAT), follows: !has(libc::O_NOFOLLOW) },
            };
            let path = caller.spelled(name)?;
            if has(libc::O_RDWR) && !has(libc::O_TRUNC | libc::O_EXCL) && path.is_file() {
                note(&path, &mut run.consulted, &mut run.effects.consulted);
            }
            return self.write(run, caller, &path, write).map(drop);
        }
        let Ok(path) = caller.spelled(name) else { return Ok(()) };
        if let Some(users) = self.policy.users.as_ref().filter(|_| path == Path::new(USERS)) {
            return Err(Halt::Opens(File::open(users)?, flags));
        }
        note(&path, &mut run.opened, &mut run.effects.opened);
        Ok(())
    }
}

/// Adds a path to the `new` ones, unless it is `known`.
fn note(spelled: &Path, known: &mut HashSet<PathBuf>, new: &mut Vec<PathBuf>) {
    let path = simplified(spelled);
    if path.to_str().is_some() && known.insert(path.clone()) {
        new.push(path);
    }
}

/// Gives the file to the process that made a call, and returns its descriptor there.
fn hand_over(listener: RawFd, call: u64, file: &File, flags: i32) -> RawFd {
    let (srcfd, newfd_flags) = (file.as_raw_fd() as u32, (flags & libc::O_CLOEXEC) as u32);
    let request = libc::seccomp_notif_addfd { id: call, flags: 0, srcfd, newfd: 0, newfd_flags };
    // SAFETY: the pointer is valid for the call.
    unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) }
}

fn open_files() -> impl Iterator<Item = PathBuf> {
    let descriptors =
        process_tree::descendant_ids().flat_map(|id| children(format!("/proc/{id}/fd").as_ref()));
    descriptors.filter_map(|descriptor| std::fs::read_link(descriptor.path()).ok())
}
