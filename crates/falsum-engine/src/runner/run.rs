//! One run of tests: its conditions, and what came of it.

use std::path::PathBuf;
use std::time::Duration;

use falsum_sandbox::{Ending, Finished, Limits};

use crate::Result;

#[derive(Clone, Copy, Default)]
pub struct Conditions<'a> {
    pub limits: Limits,
    pub sealed: bool,
    pub stop_at_failure: bool,
    pub switches: Switches,
    /// With the mutant on from before any of the project is loaded.
    pub fresh: bool,
    /// The tests were shown to leave nothing behind outside their process.
    pub contained: bool,
    /// The runner may repeat a failure by itself.
    pub repeat: bool,
    /// One for each test, or none. A runner may hold each test to its own.
    pub step_limits: &'a [u64],
    /// After this long, the runner may cut short a wait that nothing but its deadline can end.
    pub patience: Option<Duration>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Switches {
    #[default]
    None,
    AllOff,
    OneOn,
}

#[derive(Debug)]
pub struct Run {
    pub outcome: Outcome,
    /// The tests that failed, or the one that was running at the end, as far as the output tells.
    pub culprits: Vec<String>,
    /// How often the runner has repeated the failure by itself.
    pub repeats: usize,
    /// It has then turned the mutant off, and seen the test pass in the same process.
    pub is_absolved: bool,
    /// The files of the project that the tests have read, if the runner has seen all that they took in.
    pub intake: Option<Vec<PathBuf>>,
    pub finished: Finished,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Overran(Overrun),
    BrokeSeal,
    DoesNotCompile(String),
    /// With the proof.
    Equivalent(&'static str),
    /// The switch itself may be what failed, for this reason.
    NeedsPlain(&'static str),
    /// Says nothing about the mutant.
    Broken(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overrun {
    Steps,
    Work,
    Deadlock,
    Clock,
    Memory,
    Output,
}

impl Outcome {
    /// A failure says nothing of the tests if confinement may have caused it.
    pub fn doubted(self, finished: &Finished) -> Self {
        match (&self, &finished.refusal) {
            (Self::Failed | Self::Overran(_), Some(refusal)) => {
                Self::Broken(format!("it tried to {refusal}, which confinement does not allow"))
            }
            _ => self,
        }
    }
}

impl Run {
    /// Reads a process's ending the usual way: only exit status 0 is a pass.
    pub(super) fn of(finished: Finished) -> Self {
        let outcome = match finished.ending {
            Ending::Exited(0) | Ending::Answered => Outcome::Passed,
            _ if is_disk_full(&finished) => Outcome::Broken("the disk is full".to_owned()),
            Ending::Exited(_) | Ending::Crashed(_) | Ending::Stopped => Outcome::Failed,
            Ending::Signalled(signal) => Outcome::Broken(format!("the tests were ended by signal {signal}")),
            Ending::OutOfTime => Outcome::Overran(Overrun::Clock),
            Ending::Deadlocked => Outcome::Overran(Overrun::Deadlock),
            Ending::Overworked => Outcome::Overran(Overrun::Work),
            Ending::OutOfMemory => Outcome::Overran(Overrun::Memory),
            Ending::TooMuchOutput => Outcome::Overran(Overrun::Output),
            Ending::BrokeSeal => Outcome::BrokeSeal,
        };
        Self { outcome, culprits: Vec::new(), repeats: 0, is_absolved: false, intake: None, finished }
    }

    /// Runs tests whose names go on a command line, in as many parts as it takes to stay within `room` bytes.
    pub(super) fn in_parts(
        mut tests: &[&str],
        room: usize,
        mut run: impl FnMut(&[&str]) -> Result<Self>,
    ) -> Result<Self> {
        let mut earlier = Duration::ZERO;
        loop {
            let mut length = 0;
            let too_long = tests.iter().position(|name| {
                length += name.len() + 1;
                length > room
            });
            let (part, rest) = tests.split_at(too_long.map_or(tests.len(), |count| count.max(1)));
            let mut ran = run(part)?;
            ran.finished.elapsed += earlier;
            if rest.is_empty() || ran.outcome != Outcome::Passed {
                return Ok(ran);
            }
            (tests, earlier) = (rest, ran.finished.elapsed);
        }
    }

    /// A run that did not take place.
    pub fn unstarted(outcome: Outcome, output: String) -> Self {
        Self {
            outcome,
            culprits: Vec::new(),
            repeats: 0,
            is_absolved: false,
            intake: None,
            finished: Finished::unstarted(Ending::Exited(1), output),
        }
    }
}

pub fn is_disk_full(finished: &Finished) -> bool {
    ["No space left on device", "Disk quota exceeded"].iter().any(|words| finished.output.contains(words))
}

/// The end of a tool's output, for an error message.
pub fn excerpt(output: &str) -> String {
    falsum_sandbox::last_lines(output, 60)
}

impl Overrun {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Steps => "it ran a thousand times the usual number of steps",
            Self::Work => "it used a thousand times the usual processor time",
            Self::Deadlock => "every thread waits for another",
            Self::Clock => "it ran out of time",
            Self::Memory => "it took memory without end",
            Self::Output => "it printed without end",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_of_tests_run_in_parts_until_one_fails() {
        let mut parts = Vec::new();
        let run = Run::in_parts(&["a", "b", "longer", "c", "fails", "d"], 4, |part| {
            parts.push(part.concat());
            Ok(Run::unstarted(
                if part == ["fails"] { Outcome::Failed } else { Outcome::Passed },
                String::new(),
            ))
        });
        assert_eq!(run.unwrap().outcome, Outcome::Failed);
        assert_eq!(parts, ["ab", "longer", "c", "fails"]);
    }
}
