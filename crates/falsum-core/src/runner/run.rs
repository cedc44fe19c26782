//! One run of tests: the conditions that it is given, and what came of it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::{Ending, Finished, Limits};

use super::SwitchOn;
use crate::{Overrun, PlainReason, Result, TestName};

#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions<'a> {
    pub limits: Limits,
    /// Ends the run as soon as a test writes a file, opens a socket or starts a process.
    pub sealed: bool,
    pub stop_at_failure: bool,
    pub switches: Switches,
    /// Asks for a new process, in which the mutant is on before any of the project is loaded.
    pub fresh: bool,
    /// The tests were shown to leave nothing behind outside their process.
    pub contained: bool,
    /// The runner may repeat a failure by itself.
    pub repeat: bool,
    /// One for each test, or none. A runner may hold each test to its own.
    pub step_limits: &'a [u64],
    /// After this long, the runner may cut short a wait that nothing but its deadline can end.
    pub longest_wait: Option<Duration>,
    /// The run starts from the state that [`TestGroup::advance`](super::TestGroup::advance) has just reached.
    pub resumes: bool,
    /// Asks for [`Run::records`], which a runner need not give.
    pub records: bool,
    /// For the project's own command: the only test files that it needs to run. With none, it must run all.
    pub files: &'a [&'a str],
    /// Mutants to try where a test stands, in the order of the tests. Each test runs with the mutant and then without it.
    pub trials: &'a [(&'a str, SwitchOn)],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Switches {
    /// The build has none.
    #[default]
    None,
    AllOff,
    On,
}

#[derive(Debug)]
pub struct Run {
    pub outcome: Outcome,
    /// The tests that failed, or the one that was running at the end, as far as the output tells.
    pub failed_tests: Vec<String>,
    /// The tests that have passed within a whole command, if it reports them. Paths start from the unit.
    pub passed_tests: Option<Vec<TestName>>,
    /// How often the runner has repeated the failure by itself.
    pub repeats: usize,
    /// The runner has then turned the mutant off, and seen the test pass in the same process.
    pub passes_without_mutant: bool,
    /// The process was seen to end with the state that it began with.
    pub leaves_no_state: bool,
    /// It started from the state that earlier tests had left with no mutant.
    pub has_resumed: bool,
    /// The files of the project that the tests have read, if the runner has seen all of their inputs.
    pub files_read: Option<Vec<PathBuf>>,
    /// By name, for the tests that have run to their end.
    pub records: HashMap<String, RecordedTest>,
    /// For each of the first trials, whether the test has failed with the mutant. They end where a test fails with none.
    pub failed_trials: Vec<bool>,
    pub finished: Finished,
}

/// What a run of many tests has shown of one. It includes the set-up that the test shares with others.
#[derive(Clone, Debug, Default)]
pub struct RecordedTest {
    /// What it would take alone, with the start of a run.
    pub time: Duration,
    /// The part of `time` in which it may have waited.
    pub idle: Duration,
    pub steps: u64,
    /// In order.
    pub reach: Vec<Site>,
    /// Whether it writes no file, opens no socket and starts no process, if the runner can tell.
    pub contained: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Overran(Overrun),
    /// A test did what [`Conditions::sealed`] forbids.
    BrokeSeal,
    DoesNotCompile(String),
    /// The mutant cannot change behaviour, as this proof says.
    Equivalent(&'static str),
    /// The switch itself may be what failed.
    NeedsPlain(PlainReason),
    /// The run says nothing about the mutant, for this cause.
    Broken(String),
}

impl Outcome {
    pub fn disk_full() -> Self {
        Self::Broken("the disk is full".to_owned())
    }
}

impl Run {
    /// Reads the end of a process in the usual way, in which only exit status 0 is a pass.
    pub fn of(finished: Finished) -> Self {
        let outcome = match finished.ending {
            Ending::Exited(0) | Ending::Answered => Outcome::Passed,
            _ if is_disk_full(&finished) => Outcome::disk_full(),
            Ending::Exited(_) | Ending::Crashed(_) | Ending::Stopped => Outcome::Failed,
            Ending::Signalled(signal) => Outcome::Broken(format!("the tests were ended by signal {signal}")),
            Ending::OutOfTime => Outcome::Overran(Overrun::Clock),
            Ending::Deadlocked => Outcome::Overran(Overrun::Deadlock),
            Ending::Overworked => Outcome::Overran(Overrun::Work),
            Ending::OutOfMemory => Outcome::Overran(Overrun::Memory),
            Ending::TooMuchOutput => Outcome::Overran(Overrun::Output),
            Ending::BrokeSeal => Outcome::BrokeSeal,
        };
        let (failed_tests, passed_tests, repeats, passes_without_mutant, has_resumed, files_read) =
            Default::default();
        Self {
            outcome,
            failed_tests,
            passed_tests,
            repeats,
            passes_without_mutant,
            leaves_no_state: false,
            has_resumed,
            files_read,
            records: HashMap::new(),
            failed_trials: Vec::new(),
            finished,
        }
    }

    /// A run that did not take place.
    pub fn unstarted(outcome: Outcome, output: String) -> Self {
        Self { outcome, ..Self::of(Finished::unstarted(Ending::Exited(1), output)) }
    }

    /// Runs tests whose names go on a command line, in as many parts as it takes to stay within `room` bytes.
    pub fn in_parts(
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
            if rest.is_empty() || !ran.passed() {
                return Ok(ran);
            }
            (tests, earlier) = (rest, ran.finished.elapsed);
        }
    }

    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// Turns a failure into an error if confinement may have caused it.
    pub fn unless_refused(mut self) -> Self {
        if let (Outcome::Failed | Outcome::Overran(_), Some(refusal)) =
            (&self.outcome, &self.finished.refusal)
        {
            self.outcome =
                Outcome::Broken(format!("it tried to {refusal}, which confinement does not allow"));
        }
        self
    }
}

pub fn is_disk_full(finished: &Finished) -> bool {
    ["No space left on device", "Disk quota exceeded"].iter().any(|words| finished.output.contains(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(ending: Ending, output: &str) -> Run {
        Run::of(Finished::unstarted(ending, output.to_owned()))
    }

    #[test]
    fn only_exit_status_zero_is_a_pass_and_an_end_from_outside_is_no_failure() {
        for (end, outcome) in [
            (Ending::Exited(0), Outcome::Passed),
            (Ending::Answered, Outcome::Passed),
            (Ending::Exited(1), Outcome::Failed),
            (Ending::Crashed(11), Outcome::Failed),
            (Ending::Stopped, Outcome::Failed),
            (Ending::Signalled(9), Outcome::Broken("the tests were ended by signal 9".to_owned())),
            (Ending::OutOfTime, Outcome::Overran(Overrun::Clock)),
            (Ending::Deadlocked, Outcome::Overran(Overrun::Deadlock)),
            (Ending::Overworked, Outcome::Overran(Overrun::Work)),
            (Ending::OutOfMemory, Outcome::Overran(Overrun::Memory)),
            (Ending::TooMuchOutput, Outcome::Overran(Overrun::Output)),
            (Ending::BrokeSeal, Outcome::BrokeSeal),
        ] {
            assert_eq!(ending(end, "").outcome, outcome);
        }
    }

    #[test]
    fn a_full_disk_is_no_failure_of_the_tests() {
        for output in ["error: No space left on device", "error: Disk quota exceeded"] {
            assert_eq!(ending(Ending::Exited(1), output).outcome, Outcome::disk_full());
            assert!(ending(Ending::Exited(0), output).passed());
        }
    }

    #[test]
    fn a_failure_after_a_refusal_is_an_error_and_a_pass_stays_a_pass() {
        let refused = |end| {
            let mut run = ending(end, "");
            run.finished.refusal = Some(falsum_sandbox::Refusal::Network);
            run.unless_refused().outcome
        };
        assert!(matches!(refused(Ending::Exited(1)), Outcome::Broken(_)));
        assert!(matches!(refused(Ending::OutOfTime), Outcome::Broken(_)));
        assert_eq!(refused(Ending::Exited(0)), Outcome::Passed);
    }

    /// Each part takes a second, and fails if it has the test `x`.
    fn parts(tests: &[&str], room: usize) -> (Vec<String>, bool, u64) {
        let mut parts = Vec::new();
        let run = Run::in_parts(tests, room, |part| {
            assert!(parts.len() <= tests.len());
            parts.push(part.join(" "));
            let mut run = ending(Ending::Exited(part.contains(&"x").into()), "");
            run.finished.elapsed = Duration::from_secs(1);
            Ok(run)
        })
        .unwrap();
        (parts, run.passed(), run.finished.elapsed.as_secs())
    }

    #[test]
    fn tests_run_in_parts_that_fit_a_command_line_and_their_times_add_up() {
        assert_eq!(parts(&["aa", "bb", "c"], 6), (vec!["aa bb".into(), "c".into()], true, 2));
        assert_eq!(parts(&["aa", "bb", "c"], 5).0, ["aa", "bb c"]);
        assert_eq!(
            parts(&["too long", "a", "too long"], 4),
            (vec!["too long".into(), "a".into(), "too long".into()], true, 3)
        );
    }

    #[test]
    fn no_part_runs_after_one_that_failed() {
        assert_eq!(parts(&["a", "x", "b"], 2), (vec!["a".into(), "x".into()], false, 2));
    }
}
