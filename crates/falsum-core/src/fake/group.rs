//! A group of fake tests. It runs them, and writes to the shared memory as a real runtime does.

use std::time::Duration;

use falsum_mutate::Site;

use super::history::Shared;
use super::test_case::Moment;
use super::worker::assert_told;
use super::{A, D, FakeTest, letters};
use crate::runner::{BuildDepth, Conditions, Outcome, RecordedTest, Run, SharedMemory, TestGroup, Worker};
use crate::{Error, Overrun, Result, TestName};

const STEP_LIMIT_AT: u64 = 24;
const STEP_COUNT_AT: u64 = 32;
const MARKS_AT: u64 = 64;
const TABLE_AT: u64 = 72;
const STEPS_OF_A_TEST: u64 = 5;

#[derive(Clone, Default)]
pub struct FakeGroup {
    pub(super) key: &'static str,
    pub(super) tests: Vec<FakeTest>,
    /// The sites that are reached while it is listed, a step each.
    pub loads: Vec<Site>,
    /// The same, in code that a warm process does not load again.
    pub loads_once: Vec<Site>,
    pub depth: BuildDepth,
    /// No mutant can affect it.
    pub is_unrelated: bool,
    /// It is the project's own command, which is one test to Falsum and reports on those within.
    pub(super) is_command: bool,
    pub unsupported: Option<&'static str>,
    pub recording: Recording,
    /// The names that a failure prints, as the tests inside a whole command.
    pub inner_failures: Vec<&'static str>,
    pub takes_trials: bool,
    pub is_isolated: bool,
    /// How many of its tests a saved state can have behind it.
    pub furthest: usize,
}

/// What a run can report on each test.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Recording {
    #[default]
    Nothing,
    Reach,
    /// Also whether the test is contained.
    All,
}

pub fn group(key: &'static str, tests: impl IntoIterator<Item = FakeTest>) -> FakeGroup {
    FakeGroup { key, tests: tests.into_iter().collect(), ..FakeGroup::default() }
}

/// A group in one build.
pub(super) struct BuiltGroup {
    pub group: FakeGroup,
    pub is_switched: bool,
    pub spliced: Vec<Site>,
    pub history: Shared,
}

impl BuiltGroup {
    fn test(&self, name: &str) -> &FakeTest {
        self.group.tests.iter().find(|test| test.name == name).expect("the group has this test")
    }

    fn run_trials(&self, worker: &mut dyn Worker, names: &[&str], conditions: Conditions) -> Result<Run> {
        let (mut history, mut before) = (self.history.lock(), Vec::new());
        let trials = conditions.trials.iter().map(|(name, on)| format!("{} at {name}", letters(&[on.site])));
        history.note(format!("{} with {}", names.join(" "), trials.collect::<Vec<_>>().join(", ")));
        let mut run = Run::unstarted(Outcome::Passed, String::new());
        for name in names {
            let mut fails = |mutants: &[Site]| {
                let mutant = mutants.first().copied();
                let (count, is_baseline, is_switched) =
                    (history.count(self.test(name).name, mutant), false, true);
                let now = Moment {
                    mutant,
                    mutants,
                    before: &before,
                    unmutated: &[],
                    count,
                    is_baseline,
                    is_switched,
                    conditions,
                };
                let outcome = self.run_test(self.test(name), &now, worker.memory());
                before.push(*name);
                outcome.map(|outcome| outcome != Outcome::Passed)
            };
            for (_, on) in conditions.trials.iter().filter(|(killer, _)| killer == name) {
                match (fails(&[on.site])?, fails(&[])?) {
                    (has_failed, false) => run.failed_trials.push(has_failed),
                    _ => return Ok(run),
                }
            }
            fails(&[])?;
        }
        Ok(run)
    }

    fn run_test(&self, test: &FakeTest, now: &Moment, memory: &SharedMemory) -> Result<Outcome> {
        if self.is_switched {
            memory.mark(test.reach(now).into_iter())?;
            mark_static(memory, &test.static_reach)?;
            take_steps(memory, STEPS_OF_A_TEST, false)?;
        }
        if now.mutant.is_some() && now.mutant == test.loops_on {
            let mut limit = [0; 8];
            memory.bytes().read_exact_at(&mut limit, STEP_LIMIT_AT)?;
            if !self.is_switched || u64::from_ne_bytes(limit) == u64::MAX {
                return Ok(Outcome::Overran(Overrun::Clock));
            }
            take_steps(memory, u64::from_ne_bytes(limit), true)?;
            return Ok(Outcome::Failed);
        }
        Ok(test.outcome(now))
    }
}

fn switched_on(memory: &SharedMemory) -> std::io::Result<Vec<Site>> {
    let (switch, mut table) = (memory.switch()?, [[0; 4]; D as usize + 1]);
    memory.bytes().read_exact_at(table.as_flattened_mut(), TABLE_AT)?;
    Ok((A..=D).filter(|site| switch.site == *site || table[*site as usize] != [0; 4]).collect())
}

fn mark_static(memory: &SharedMemory, sites: &[Site]) -> std::io::Result<()> {
    sites.iter().try_for_each(|site| memory.bytes().write_all_at(&[2], MARKS_AT + u64::from(*site)))
}

fn take_steps(memory: &SharedMemory, steps: u64, passes_limit: bool) -> std::io::Result<()> {
    let words = [memory.steps()?.0 + steps, passes_limit.into()];
    memory.bytes().write_all_at(&words.map(u64::to_ne_bytes).concat(), STEP_COUNT_AT)
}

impl TestGroup for BuiltGroup {
    fn key(&self) -> &str {
        self.group.key
    }

    fn file(&self) -> &str {
        self.group.key
    }

    fn list(&self, worker: &mut dyn Worker) -> Result<Vec<String>> {
        self.history.lock().fault.check()?;
        if self.group.is_command {
            return Ok(vec![self.group.key.to_owned()]);
        }
        worker.memory().mark(self.group.loads.iter().copied())?;
        mark_static(worker.memory(), &self.group.loads_once)?;
        take_steps(worker.memory(), self.group.loads.len() as u64, false)?;
        Ok(self.group.tests.iter().map(|test| test.name.to_owned()).collect())
    }

    fn run(&self, worker: &mut dyn Worker, names: &[&str], conditions: Conditions) -> Result<Run> {
        if !conditions.trials.is_empty() {
            return self.run_trials(worker, names, conditions);
        }
        let mutants = &if self.is_switched { switched_on(worker.memory())? } else { self.spliced.clone() };
        let is_asked = |test: &&FakeTest| {
            conditions.files.is_empty() || test.file.is_some_and(|file| conditions.files.contains(&file))
        };
        let (mutant, all) = (
            mutants.first().copied(),
            Vec::from_iter(self.group.tests.iter().filter(is_asked).map(|test| test.name)),
        );
        assert_told(worker, mutant);
        let mut history = self.history.lock();
        history.fault.check()?;
        history.note(describe(mutants, names, conditions));
        let names = if self.group.is_command { &all } else { names };
        let mut run = Run::unstarted(Outcome::Passed, "output".to_owned());
        let saved = if conditions.resumes { history.saved.clone() } else { Vec::new() };
        let in_process = [&saved[..], names].concat();
        for (index, name) in in_process.iter().enumerate().skip(saved.len()) {
            let test = self.test(name);
            let now = Moment {
                mutant,
                mutants,
                before: &in_process[..index],
                unmutated: &saved,
                count: history.count(test.name, mutant),
                is_baseline: !history.is_judging,
                is_switched: self.is_switched,
                conditions,
            };
            let mut outcome = self.run_test(test, &now, worker.memory())?;
            if test.uses_network && history.tentative.contains(&worker.index()) {
                return Err(Error::Stopped);
            } else if outcome == Outcome::BrokeSeal {
                return Ok(Run { outcome, ..run });
            } else if conditions.records && self.group.recording != Recording::Nothing {
                let contained = (self.group.recording == Recording::All).then_some(!test.uses_files);
                let record = RecordedTest {
                    time: test.time,
                    idle: std::time::Duration::ZERO,
                    steps: STEPS_OF_A_TEST,
                    reach: test.reach(&now),
                    contained,
                };
                run.records.insert((*name).to_owned(), record);
            }
            history.is_polluted |= test.leaves_files;
            run.finished.used_network |= test.uses_network;
            run.finished.elapsed += test.time;
            if conditions.limits.time.is_some_and(|limit| run.finished.elapsed > limit) {
                outcome = Outcome::Overran(Overrun::Clock);
            }
            if outcome != Outcome::Passed {
                run.outcome = outcome;
                run.finished.output += &format!(" of {name}");
                run.failed_tests.push((*name).to_owned());
            }
        }
        let name_of = |name: &&str| TestName {
            file: self.test(name).file.unwrap_or("tests").into(),
            name: (*name).to_owned(),
        };
        run.leaves_no_state =
            names.iter().all(|name| self.test(name).is_inert[usize::from(mutant.is_some())]);
        run.passed_tests = self.group.is_command.then(|| names.iter().map(name_of).collect());
        if !run.passed() && !self.group.inner_failures.is_empty() {
            run.failed_tests = self.group.inner_failures.iter().map(|name| (*name).to_owned()).collect();
        }
        Ok(run)
    }

    fn advance(
        &self,
        worker: &mut dyn Worker,
        tests: &[&str],
        _: Option<Site>,
        _: Duration,
    ) -> Result<usize> {
        let done: Vec<_> = tests.iter().take(self.group.furthest).map(|name| self.test(name)).collect();
        worker.memory().mark(done.iter().flat_map(|test| test.usual_reach()))?;
        self.history.lock().saved = done.iter().map(|test| test.name).collect();
        Ok(done.len())
    }

    fn takes_trials(&self) -> bool {
        self.group.takes_trials
    }

    fn is_isolated(&self) -> bool {
        self.group.is_isolated
    }

    fn file_of(&self, test: &str) -> &str {
        if self.group.is_command { "" } else { self.test(test).file.unwrap_or(self.group.key) }
    }

    fn depth(&self) -> BuildDepth {
        self.group.depth
    }

    fn depends_on(&self, _: &str) -> bool {
        !self.group.is_unrelated
    }

    fn unsupported_reason(&self) -> Option<&'static str> {
        self.group.unsupported
    }
}

/// A line of the log, such as `a b`, `a sealed`, `A: a`, or `A: .. b` for a run that resumes.
fn describe(mutants: &[Site], names: &[&str], conditions: Conditions) -> String {
    let mutant = if mutants.is_empty() { String::new() } else { format!("{}: ", letters(mutants)) };
    format!(
        "{mutant}{}{}{}{}",
        if conditions.resumes { ".. " } else { "" },
        names.join(" "),
        conditions.files.iter().map(|file| format!(" in {file}")).collect::<String>(),
        if conditions.sealed { " sealed" } else { "" }
    )
}
