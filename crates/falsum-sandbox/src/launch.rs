//! A process to start and what came of it, both as plain data.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Mirror, Stop};

/// The descriptor under which a process and its children inherit [`Launch::shared_file`].
pub const SHARED_DESCRIPTOR: i32 = 198;
pub const CONTROL_VARIABLE: &str = "FALSUM_CONTROL";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub folder: PathBuf,
    /// Changes to Falsum's own environment; `None` removes a variable.
    pub env: BTreeMap<String, Option<String>>,
    pub limits: Limits,
    /// Keeps standard output whole in this file, apart from standard error.
    pub stdout_file: Option<PathBuf>,
    pub shared_file: Option<PathBuf>,
    /// Ends the process at its first attempt to write a file, use the network or start a process.
    pub sealed: bool,
    /// Ends the process as soon as it prints this text.
    pub stop_at: Option<String>,
    pub question: Option<Question>,
    /// What the process is confined to. Only commands that run no code of the project's go without.
    #[serde(skip)]
    pub mirror: Option<Mirror>,
    pub role: Role,
    /// A mutant may do only what the unmutated code was seen to do: use the network, or change a temporary file.
    pub is_mutated: bool,
    /// A whole test command, whose build tool does without its caches where it cannot write them.
    pub may_build: bool,
    /// Also observes the files that it looks for without opening them, which slows it down.
    pub sees_lookups: bool,
    /// It is given up as soon as it would meet another command on a port or a server.
    pub is_offline: bool,
    /// A part of the supervisor's stop, which gives up this command alone.
    #[serde(skip)]
    pub own_stop: Option<Stop>,
}

/// What a confined process may write, and what becomes of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// All that it writes is undone when it ends.
    #[default]
    Test,
    /// As a test, but it may build too, so what it writes to caches stays. It must run no mutant.
    Suite,
    /// What it writes stays in the mirror, and it may write to the caches of tools.
    Build,
    /// An app that serves requests. What it writes stays in the mirror, and it has the network.
    Server,
}

/// What confinement has kept a process from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Refusal {
    Write(PathBuf),
    Network,
    Socket(PathBuf),
    /// The monitor cannot read the calls of another architecture, and without root's rights those of another user.
    Unmonitored,
}

impl std::fmt::Display for Refusal {
    /// Reads on from "it tried to".
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Write(path) => write!(out, "write to {}", path.display()),
            Self::Network => write!(out, "use the network"),
            Self::Socket(path) => write!(out, "connect to {}", path.display()),
            Self::Unmonitored => write!(out, "run a 32-bit program, or one as another user"),
        }
    }
}

/// A line for a process that connects to the socket named in [`CONTROL_VARIABLE`], and answers with a line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    /// Whether to start the process if it is not waiting from the last question.
    pub may_start: bool,
    /// Leaves the process waiting for the next question.
    pub stay: bool,
    /// Afterwards, ends the processes that have lost their parent, and removes new temporary files.
    pub sweep: bool,
    /// The process only loads the tests, and may need the files that it writes for as long as it stays.
    pub loads: bool,
}

impl Launch {
    pub fn new(program: impl Into<PathBuf>, folder: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), folder: folder.into(), ..Self::default() }
    }

    pub fn args<S: Into<String>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.env.insert(name.to_owned(), Some(value.into()));
        self
    }

    /// `None` removes a variable.
    pub fn envs<'a>(mut self, changes: impl IntoIterator<Item = &'a (&'a str, Option<&'a str>)>) -> Self {
        self.env
            .extend(changes.into_iter().map(|(name, value)| ((*name).to_owned(), value.map(str::to_owned))));
        self
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub time: Option<Duration>,
    /// Resident bytes, summed over the process and its descendants.
    pub memory: Option<u64>,
    /// Processor time of the busiest process. It is watched only together with memory.
    pub work: Option<Duration>,
    /// Bytes printed.
    pub output: Option<u64>,
    /// Ends a process whose threads all wait, with no deadline, for each other.
    pub deadlock: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    /// Brought down by a fault of its own, such as an abort or a bad address.
    Crashed(i32),
    /// Ended by a signal that something else may have sent, such as the kernel when memory is short.
    Signalled(i32),
    OutOfTime,
    Deadlocked,
    OutOfMemory,
    Overworked,
    TooMuchOutput,
    BrokeSeal,
    /// Printed [`Launch::stop_at`].
    Stopped,
    /// Answered [`Launch::question`].
    Answered,
}

impl std::fmt::Display for Ending {
    /// Reads on from the program's name.
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exited with {code}"),
            Self::Crashed(signal) | Self::Signalled(signal) => write!(out, "was ended by signal {signal}"),
            Self::OutOfTime => write!(out, "ran out of time"),
            _ => write!(out, "was stopped"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub ending: Ending,
    /// Standard output and error together. The middle of a long text is left out.
    pub output: String,
    pub output_bytes: u64,
    pub elapsed: Duration,
    /// The processor time of the busiest process, if memory was limited. A short run shows none.
    pub busy: Duration,
    /// How long no process had the processor, as far as that was seen. It is watched as `busy` is.
    pub idle: Duration,
    pub peak_memory: u64,
    pub answer: String,
    /// Some of the paths in the mirror that a test wrote to. That is undone by now.
    pub written: Vec<PathBuf>,
    /// The first thing that a mutant was kept from, and that the unmutated code never tried.
    pub refusal: Option<Refusal>,
    /// It has used a fixed port or a server that is not its own, or may have where that cannot be seen.
    pub used_network: bool,
}

impl Finished {
    /// For a process that never ran.
    pub fn unstarted(ending: Ending, output: String) -> Self {
        Self {
            ending,
            output,
            output_bytes: 0,
            elapsed: Duration::ZERO,
            busy: Duration::ZERO,
            idle: Duration::ZERO,
            peak_memory: 0,
            answer: String::new(),
            written: Vec::new(),
            refusal: None,
            used_network: false,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}
