//! The socket over which a supervisor sends requests to a warm process, one line each way.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::Pid;

use crate::at_path;

pub(crate) struct Channel {
    listener: UnixListener,
    link: Option<UnixStream>,
    received: Vec<u8>,
    /// The process that does the work for this question. It is announced by a line with its id alone.
    pub working_process: Option<Pid>,
}

impl Channel {
    pub fn open(path: &Path) -> io::Result<Self> {
        let _ = std::fs::remove_file(path);
        let listener = UnixListener::bind(path).map_err(at_path(path))?;
        Ok(Self { listener, link: None, received: Vec::new(), working_process: None })
    }

    pub fn source(&self) -> BorrowedFd<'_> {
        self.link.as_ref().map_or(self.listener.as_fd(), AsFd::as_fd)
    }

    pub fn ask(&mut self, question: &str) {
        self.working_process = None;
        self.link.take_if(|link| link.write_all(format!("{question}\n").as_bytes()).is_err());
    }

    /// The answer that a process gave just before it ended, if it is still unread.
    pub fn unread_answer(&mut self, question: &str) -> io::Result<Option<String>> {
        let now = Timespec::default();
        while retry_on_intr(|| poll(&mut [PollFd::new(&self.source(), PollFlags::IN)], Some(&now)))? > 0 {
            if let Some(answer) = self.receive(question) {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// Takes what [`Channel::source`] has ready. A process that hangs up leaves the question to the next.
    pub fn receive(&mut self, question: &str) -> Option<String> {
        let Some(link) = &mut self.link else {
            self.link = self.listener.accept().ok().map(|(link, _)| link);
            self.received.clear();
            self.ask(question);
            return None;
        };
        let mut buffer = [0; 64 << 10];
        match link.read(&mut buffer) {
            Ok(count @ 1..) => self.received.extend(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            _ => self.link = None,
        }
        while let Some(end) = self.received.iter().position(|byte| *byte == b'\n') {
            let line = String::from_utf8_lossy(&self.received[..end]).into_owned();
            self.received.drain(..=end);
            match line.parse() {
                Ok(id) => self.working_process = Pid::from_raw(id),
                Err(_) => return Some(line),
            }
        }
        None
    }
}
