//! The handle to a keeper: a small process that starts one worker's commands and cleans up after them.
//!
//! A keeper sees its pipe close however Falsum ends, so even SIGKILL leaves nothing running.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::serve::KEEPER_ARGUMENT;
use crate::{Finished, Launch, Stop, at_path};

const STOP_CHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

pub struct Keeper {
    process: Child,
    replies: BufReader<ChildStdout>,
    scratch: PathBuf,
    stop: Stop,
}

impl Keeper {
    /// Starts the current program as a keeper; its `main` must call [`crate::serve_if_asked`].
    pub fn start(stop: Stop) -> io::Result<Self> {
        Self::start_in(tempfile::Builder::new().prefix("falsum-"), stop)
    }

    /// As [`Keeper::start`], with a folder whose path follows from `name`. It fails if that is taken.
    pub fn start_named(name: &str, stop: Stop) -> io::Result<Self> {
        Self::start_in(tempfile::Builder::new().prefix("falsum-").suffix(name).rand_bytes(0), stop)
    }

    fn start_in(folder: &tempfile::Builder, stop: Stop) -> io::Result<Self> {
        let program = std::env::current_exe()?;
        let scratch = folder.tempdir().map_err(at_path(&std::env::temp_dir()))?;
        let mut process = Command::new(&program)
            .arg(KEEPER_ARGUMENT)
            .arg(scratch.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn()
            .map_err(at_path(&program))?;
        let replies = BufReader::new(process.stdout.take().expect("standard output is piped"));
        Ok(Self { process, replies, scratch: scratch.keep(), stop })
    }

    /// A folder of this keeper's own, which goes when the keeper does.
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Runs a command to its end, with an empty temporary folder. Gives `None` once work must stop.
    pub fn run(&mut self, launch: &Launch) -> io::Result<Option<Finished>> {
        if self.stop.reason().is_some() {
            return Ok(None);
        }
        let mut request = serde_json::to_vec(launch)?;
        request.push(b'\n');
        self.process.stdin.as_mut().ok_or_else(gone)?.write_all(&request).map_err(|_| gone())?;
        loop {
            if self.stop.reason().is_some() {
                self.process.stdin = None;
                return Ok(None);
            }
            match poll(&mut [PollFd::new(self.replies.get_ref(), PollFlags::IN)], Some(&STOP_CHECK)) {
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                Ok(_) => break,
                Err(error) => return Err(error.into()),
            }
        }
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        let reply: Result<Finished, String> = serde_json::from_str(&reply).map_err(|_| gone())?;
        reply.map(Some).map_err(io::Error::other)
    }
}

fn gone() -> io::Error {
    io::Error::other("a worker process was ended from outside")
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.process.stdin = None;
        // Draining lets a keeper that is in the middle of a reply reach its exit.
        let _ = io::copy(&mut self.replies, &mut io::sink());
        let _ = self.process.wait();
        let _ = std::fs::remove_dir_all(&self.scratch);
    }
}
