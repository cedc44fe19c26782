//! The keeper's side: start each command in its own process group, hold it to its limits, end what is left.

use std::fs::{self, File};
use std::io::{self, BufRead, PipeReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit, setrlimit};

use crate::output::Output;
use crate::seal::Seal;
use crate::{Ending, Finished, Launch, SHARED_DESCRIPTOR, at_path, deadlock, family};

pub(crate) const KEEPER_ARGUMENT: &str = "--internal-keeper";
const LIMIT_CHECK: Duration = Duration::from_millis(50);

/// Serves as a keeper and exits, if the program was started as one.
pub fn serve_if_asked() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == KEEPER_ARGUMENT)
        && let Some(scratch) = args.next().map(PathBuf::from)
    {
        let served = serve(&scratch);
        let _ = fs::remove_dir_all(&scratch);
        std::process::exit(i32::from(served.is_err()));
    }
}

fn serve(scratch: &Path) -> io::Result<()> {
    family::adopt_orphans();
    // A crash under a mutant is routine, and not worth a core dump.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    let (exits, bell) = UnixStream::pair()?;
    exits.set_nonblocking(true)?;
    signal_hook::low_level::pipe::register(libc::SIGCHLD, bell)?;
    let temporary = scratch.join("tmp");
    for request in io::stdin().lock().lines() {
        let launch: Launch = serde_json::from_str(&request?)?;
        let Some(reply) = run(&launch, &temporary, &exits).transpose() else { break };
        let mut reply = serde_json::to_vec(&reply.map_err(|error| error.to_string()))?;
        reply.push(b'\n');
        io::stdout().write_all(&reply)?;
    }
    Ok(())
}

/// Gives `None` if Falsum went away meanwhile.
fn run(launch: &Launch, temporary: &Path, exits: &UnixStream) -> io::Result<Option<Finished>> {
    if !fs::read_dir(temporary).is_ok_and(|mut entries| entries.next().is_none()) {
        let _ = fs::remove_dir_all(temporary);
        fs::create_dir_all(temporary).map_err(at_path(temporary))?;
    }
    let began = Instant::now();
    let (leader, pipe) = spawn(launch, temporary)?;
    let mut output = Output::new(launch.stop_at.as_deref());
    let mut peak_memory = 0;
    let ending = watch(launch, leader, &pipe, exits, &mut output, &mut peak_memory);
    let elapsed = began.elapsed();
    family::end_all(leader);
    while output.read_from(&pipe) == Some(true) {}
    Ok(ending?.map(|ending| Finished {
        ending,
        output_bytes: output.total(),
        output: output.into_text(),
        elapsed,
        peak_memory,
    }))
}

fn spawn(launch: &Launch, temporary: &Path) -> io::Result<(Pid, PipeReader)> {
    let (pipe, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&pipe, true)?;
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).current_dir(&launch.folder).stdin(Stdio::null()).process_group(0);
    for (name, value) in &launch.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.env("TMPDIR", temporary).env("PWD", &launch.folder);
    match &launch.stdout_file {
        Some(path) => command.stdout(File::create(path).map_err(at_path(path))?),
        None => command.stdout(writer.try_clone()?),
    };
    command.stderr(writer);
    let open = |path: &PathBuf| File::options().read(true).write(true).open(path).map_err(at_path(path));
    let shared = launch.shared_file.as_ref().map(open).transpose()?;
    let seal = launch.sealed.then(Seal::new).transpose()?;
    let prepare = move || {
        family::die_with_parent();
        // SAFETY: both descriptors are plain integers, and the first is open.
        if shared.as_ref().is_some_and(|file| unsafe { libc::dup2(file.as_raw_fd(), SHARED_DESCRIPTOR) } < 0)
        {
            return Err(io::Error::last_os_error());
        }
        seal.as_ref().map_or(Ok(()), Seal::apply)
    };
    // SAFETY: a keeper has one thread, so no lock can be held across the fork.
    unsafe { command.pre_exec(prepare) };
    let child = command.spawn().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot start {}: {error}", launch.program.display()))
    })?;
    Ok((Pid::from_child(&child), pipe))
}

fn watch(
    launch: &Launch,
    leader: Pid,
    pipe: &PipeReader,
    mut exits: &UnixStream,
    output: &mut Output,
    peak_memory: &mut u64,
) -> io::Result<Option<Ending>> {
    let began = Instant::now();
    let mut next_check = LIMIT_CHECK;
    let mut pipe_open = true;
    let mut standstill = None;
    let requests = rustix::stdio::stdin();
    loop {
        let wait = Timespec::try_from(next_check.saturating_sub(began.elapsed())).unwrap_or_default();
        let mut watched = [
            PollFd::new(&requests, PollFlags::IN),
            PollFd::new(exits, PollFlags::IN),
            PollFd::new(pipe, PollFlags::IN),
        ];
        match poll(&mut watched[..2 + usize::from(pipe_open)], Some(&wait)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if !watched[0].revents().is_empty() {
            return Ok(None);
        }
        pipe_open = pipe_open && output.read_from(pipe).is_some();
        let _ = exits.read(&mut [0; 64]);
        if let Some((ending, memory)) = family::exit_of(leader) {
            *peak_memory = memory.max(*peak_memory);
            return Ok(Some(ending));
        }
        if output.saw_marker() {
            return Ok(Some(Ending::Stopped));
        }
        if launch.limits.output.is_some_and(|limit| output.total() > limit) {
            return Ok(Some(Ending::TooMuchOutput));
        }
        if began.elapsed() >= next_check {
            next_check = began.elapsed() + LIMIT_CHECK;
            if let Some(limit) = launch.limits.memory {
                *peak_memory = family::resident_bytes().max(*peak_memory);
                if *peak_memory > limit {
                    return Ok(Some(Ending::OutOfMemory));
                }
            }
            if launch.limits.deadlock {
                let now = deadlock::standstill(leader);
                if now.is_some() && now == std::mem::replace(&mut standstill, now.clone()) {
                    return Ok(Some(Ending::Deadlocked));
                }
            }
            if launch.limits.time.is_some_and(|limit| began.elapsed() > limit) {
                return Ok(Some(Ending::OutOfTime));
            }
        }
    }
}
