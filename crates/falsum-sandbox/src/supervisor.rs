//! The handle to a supervisor: a small process that starts one worker's commands and cleans up after them.
//!
//! A supervisor sees its pipe close however Falsum ends, so even SIGKILL leaves nothing running.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::confine::{Policy, Usage};
use crate::files::remove;
use crate::log::log_launch;
use crate::mirror::Version;
use crate::serve::{Reply, Request, SUPERVISOR_ARGUMENT};
use crate::{Finished, Launch, Role, Sandbox, Stop, at_path};

const STOP_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// A version of a mirror, a role, and whether lookups are seen.
type Purpose = (Version, Role, bool);

pub struct Supervisor {
    /// A confined one serves one purpose, and is replaced for any other.
    process: Option<(Process, Option<Purpose>)>,
    scratch: PathBuf,
    stop: Stop,
    sandbox: Option<Arc<Sandbox>>,
}

pub(crate) struct Process {
    child: Child,
    replies: BufReader<ChildStdout>,
    /// Its own, which it removes when it ends.
    folder: PathBuf,
}

impl Supervisor {
    /// Starts the current program as a supervisor of commands that are not confined. Its `main` must call
    /// [`crate::serve_if_asked`].
    pub fn start(stop: Stop) -> io::Result<Self> {
        let scratch = crate::sandbox::private_folder(&std::env::temp_dir())?;
        Ok(Self { process: Some((Process::start(&scratch, None)?, None)), scratch, stop, sandbox: None })
    }

    /// A supervisor of commands that are confined to mirrors of this sandbox. It starts when it is first used.
    pub fn within(sandbox: &Arc<Sandbox>, stop: Stop) -> io::Result<Self> {
        Ok(Self {
            process: None,
            scratch: sandbox.new_folder("w")?,
            stop,
            sandbox: Some(Arc::clone(sandbox)),
        })
    }

    /// The kind of supervisor that this command needs.
    pub fn start_for(launch: &Launch, stop: Stop) -> io::Result<Self> {
        match &launch.mirror {
            Some(mirror) => Self::within(mirror.sandbox(), stop),
            None => Self::start(stop),
        }
    }

    /// A folder of this supervisor's own, which goes when the supervisor does. Only a build may write there.
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Whether a process that has stayed from an earlier command would be there for this one.
    pub fn can_continue(&self, launch: &Launch) -> bool {
        self.process.as_ref().is_some_and(|(_, serves)| *serves == purpose(launch))
    }

    /// Runs a command to its end, with an empty temporary folder. Gives `None` once work must stop, or if the
    /// command is given up.
    pub fn run(&mut self, launch: &Launch) -> io::Result<Option<Finished>> {
        assert_eq!(
            launch.mirror.is_some(),
            self.sandbox.is_some(),
            "{launch:?} needs another kind of supervisor"
        );
        assert!(!(launch.is_mutated && launch.role == Role::Suite), "a mutant must not write to caches");
        if self.stop.reason().is_some() {
            return Ok(None);
        }
        if let Some(mirror) = launch.mirror.as_ref().filter(|_| !self.can_continue(launch)) {
            self.process = None;
            let folder = mirror.sandbox().new_folder("k")?;
            let policy = Policy {
                sees_lookups: launch.sees_lookups,
                ..mirror.policy(launch.role, &folder, &self.scratch)?
            };
            self.process = Some((Process::start(&folder, Some(&policy))?, purpose(launch)));
        }
        let usual =
            self.sandbox.as_ref().filter(|_| launch.is_mutated).map(|sandbox| sandbox.usage(launch.role));
        let (process, _) = self.process.as_mut().ok_or_else(gone)?;
        let stop = launch.own_stop.as_ref().unwrap_or(&self.stop);
        let reply = process
            .run(launch, usual, stop)?
            .filter(|reply| !(launch.is_offline && reply.effects.may_meet_others));
        let Some(Reply { mut finished, effects }) = reply else {
            self.process.take_if(|_| launch.own_stop.is_some());
            return Ok(None);
        };
        log_launch(launch, &finished);
        if let Some(mirror) = &launch.mirror {
            if effects.is_spoiled || (mirror.is_view() && launch.role != Role::Test) {
                self.process = None;
            }
            mirror.note_reading(launch.role, &effects);
            if mirror.copy_refused(&effects.refusals)? {
                return self.run(launch);
            }
            mirror.take_note(launch, effects, &mut finished);
        }
        Ok(Some(finished))
    }
}

fn purpose(launch: &Launch) -> Option<Purpose> {
    launch.mirror.as_ref().map(|mirror| (mirror.version(), launch.role, launch.sees_lookups))
}

impl Process {
    /// It fails with the cause if the policy cannot be put in force.
    pub fn start(folder: &Path, policy: Option<&Policy>) -> io::Result<Self> {
        let program = std::env::current_exe()?;
        let mut child = Command::new(&program)
            .arg(SUPERVISOR_ARGUMENT)
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn()
            .map_err(at_path(&program))?;
        let replies = BufReader::new(child.stdout.take().expect("standard output is piped"));
        let mut process = Self { child, replies, folder: folder.to_owned() };
        process.send(&policy)?;
        process.receive::<()>()?;
        Ok(process)
    }

    pub fn run(&mut self, launch: &Launch, usual: Option<Usage>, stop: &Stop) -> io::Result<Option<Reply>> {
        self.send(&Request { launch, usual })?;
        loop {
            if stop.reason().is_some() {
                self.child.stdin = None;
                return Ok(None);
            }
            match poll(&mut [PollFd::new(self.replies.get_ref(), PollFlags::IN)], Some(&STOP_CHECK)) {
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                Ok(_) => return self.receive().map(Some),
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.child.stdin.as_mut().ok_or_else(gone)?.write_all(&line).map_err(|_| gone())
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        serde_json::from_str::<Result<T, String>>(&line).map_err(|_| gone())?.map_err(io::Error::other)
    }
}

fn gone() -> io::Error {
    io::Error::other("a worker process was ended from outside")
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.stdin = None;
        // Draining lets a supervisor that is in the middle of a reply reach its exit.
        let _ = io::copy(&mut self.replies, &mut io::sink());
        if !self.child.wait().is_ok_and(|status| status.success()) {
            let _ = remove(&self.folder);
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.process = None;
        let _ = remove(&self.scratch);
    }
}
