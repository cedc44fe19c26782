//! Starting a process that needs more set up than the standard library does without a fork.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::process::Command;

use rustix::process::Pid;

use crate::process_tree;
use crate::seal::Seal;

/// What a new process does before it becomes the program.
pub(crate) struct Setup {
    /// Each file, and the number by which the program knows it.
    pub descriptors: Vec<(OwnedFd, RawFd)>,
    pub seal: Option<Seal>,
}

impl Setup {
    /// It makes only system calls, and takes no lock.
    fn apply(&self) -> io::Result<()> {
        rustix::process::setpgid(None, None)?;
        process_tree::die_with_parent();
        for (file, number) in &self.descriptors {
            // SAFETY: both descriptors are plain integers, and the first is open.
            if unsafe { libc::dup2(file.as_raw_fd(), *number) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        self.seal.as_ref().map_or(Ok(()), Seal::apply)
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn start(mut command: Command, setup: Setup) -> io::Result<Pid> {
    // SAFETY: as `apply` says.
    unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, move || setup.apply()) };
    command.spawn().map(|child| Pid::from_child(&child))
}

/// The new process borrows the supervisor's memory until it becomes the program. To fork would take longer than many a test.
#[cfg(target_os = "linux")]
pub(crate) fn start(command: Command, setup: Setup) -> io::Result<Pid> {
    use std::collections::BTreeMap;
    use std::ffi::{CString, OsStr, OsString, c_char, c_void};
    use std::path::Path;

    const STACK_WORDS: usize = 8 << 10;
    type Work<'a> = &'a mut dyn FnMut();
    extern "C" fn enter(work: *mut c_void) -> i32 {
        // SAFETY: it points to the closure below, whose thread is paused.
        unsafe { (*work.cast::<Work>())() };
        127
    }

    let mut env: BTreeMap<OsString, Option<OsString>> =
        std::env::vars_os().map(|(name, value)| (name, Some(value))).collect();
    env.extend(command.get_envs().map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned))));
    let (program, folder) = (command.get_program(), command.get_current_dir().unwrap_or(Path::new(".")));
    let search = match program.as_encoded_bytes().contains(&b'/') {
        true => OsString::new(),
        false => env.get(OsStr::new("PATH")).cloned().flatten().unwrap_or("/bin:/usr/bin".into()),
    };
    let text = |parts: &[&OsStr]| CString::new(parts.join(OsStr::new("=")).into_encoded_bytes());
    let places = std::env::split_paths(&search).map(|place| text(&[place.join(program).as_ref()]));
    let places = places.collect::<Result<Vec<_>, _>>()?;
    let args = [program].into_iter().chain(command.get_args()).map(|arg| text(&[arg]));
    let env = env.iter().filter_map(|(name, value)| Some(text(&[name, value.as_ref()?])));
    let texts = [args.collect::<Result<Vec<_>, _>>()?, env.collect::<Result<_, _>>()?];
    let [args, env] = texts.each_ref().map(|texts| -> Vec<*const c_char> {
        texts.iter().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect()
    });
    let folder = text(&[folder.as_ref()])?;

    let become_program = || -> io::Result<()> {
        rustix::process::chdir(&folder)?;
        // SAFETY: the new process has its own handlers. Rust ignores this signal, which programs would inherit.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        setup.apply()?;
        let mut cause = libc::ENOENT;
        for place in &places {
            // SAFETY: all texts are alive, and both lists end in a null.
            unsafe { libc::execve(place.as_ptr(), args.as_ptr(), env.as_ptr()) };
            let error = io::Error::last_os_error().raw_os_error();
            cause = error.filter(|error| ![libc::ENOENT, libc::ENOTDIR].contains(error)).unwrap_or(cause);
        }
        Err(io::Error::from_raw_os_error(cause))
    };
    let (mut outcome, mut stack) = (Ok(()), Vec::<u128>::with_capacity(STACK_WORDS));
    let mut work: Work = &mut || outcome = become_program();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: this thread is paused until the new process has no more use for the stack or the closure.
    let id = unsafe {
        libc::clone(enter, stack.as_mut_ptr().add(STACK_WORDS).cast(), flags, (&raw mut work).cast())
    };
    let id = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
    outcome.map(|()| id)
}
