//! Checks the rules against a table, which has a line for each run and then the conclusion.
//!
//! `3x repeat b: b fails` means that the rules ask three times to repeat the test `b`, and are told that it has failed.
//! The first line names the batch that is judged. Lines with `=>` give the conclusion, and what was learned of tests.

use crate::confirm::{BatchResult, Decision, Purpose, Request, Shortcuts, Situation, Step, next_step};
use crate::fake::{batch_of, condensed, index_of, measured_suite, ms};
use crate::runner::{Isolation, Outcome, Run};
use crate::suite::{Health, HealthReport, Suite, TestHealth};
use crate::{JudgedOn, Options, Overrun, PlainReason};

pub struct Given {
    pub suite: Suite,
    pub health: Health,
    pub options: Options,
    pub path: JudgedOn,
    pub fresh: bool,
    pub workers: usize,
    pub start: Option<usize>,
    pub reaching: Vec<u32>,
}

/// The contained tests `a`, `b` and `c` of 10 ms each, on the switched path with two workers.
pub fn given(isolation: Isolation) -> Given {
    Given {
        suite: measured_suite(isolation, &[&[("a", 10), ("b", 10), ("c", 10)]]),
        health: Health { tests: vec![TestHealth::default(); 3], revision: 0 },
        options: Options::default(),
        path: JudgedOn::Switched,
        fresh: false,
        workers: 2,
        start: None,
        reaching: Vec::new(),
    }
}

impl Given {
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn knowing(mut self, name: &str, report: HealthReport) -> Self {
        let health = &mut self.health.tests[index_of(&self.suite, name)];
        *health = health.with(&report);
        self
    }

    pub fn trusted(self, name: &str) -> Self {
        (0..3).fold(self, |given, _| given.knowing(name, HealthReport::ConfirmedKill))
    }

    pub fn uncontained(self) -> Self {
        self.with(|given| given.suite.tests.iter_mut().for_each(|test| test.contained = false))
    }

    pub fn each_taking(self, time: u64) -> Self {
        self.with(|given| given.suite.tests.iter_mut().for_each(|test| test.cost.time = ms(time)))
    }

    pub fn plain(self) -> Self {
        Self { path: JudgedOn::Plain, ..self }
    }

    pub fn fresh(self) -> Self {
        Self { fresh: true, ..self }
    }

    pub fn situation(&self) -> Situation<'_> {
        let Self { suite, health, options, path, fresh, workers, start, reaching } = self;
        let shortcuts = Shortcuts { start: *start, reaching };
        Situation { suite, health, options, path: *path, fresh: *fresh, workers: *workers, shortcuts }
    }

    #[track_caller]
    pub fn expect(&self, table: &[&str]) {
        let mut answers = table.iter().filter(|line| !line.starts_with("=>")).flat_map(|line| {
            let count = line.split_once("x ").and_then(|(count, _)| count.parse().ok());
            std::iter::repeat_n(line.split_once(": ").unwrap().1, count.unwrap_or(1))
        });
        let batch = batch_of(&self.suite, table[0].split_once(':').unwrap().0.trim_start_matches("first "));
        let (mut runs, mut lines) = (Vec::new(), Vec::new());
        loop {
            match next_step(&self.situation(), &batch, &runs) {
                Step::Run(request) => {
                    let answer = answers.next();
                    lines.push(format!("{}: {}", self.request(&request), answer.unwrap_or("?")));
                    let Some(answer) = answer else { break };
                    runs.push(run_that(answer));
                }
                Step::Conclude(result, reports) => {
                    lines.push(format!("=> {}", self.result(result)));
                    lines.extend(reports.iter().map(|(test, report)| self.report(*test, report)));
                    break;
                }
            }
        }
        assert_eq!(condensed(&lines), table);
    }

    fn request(&self, Request { batch, purpose, time_limit }: &Request) -> String {
        let verb = match purpose {
            Purpose::First => "first",
            Purpose::Repeat => "repeat",
            Purpose::InOrder => "in order",
            Purpose::InPlace => "in place",
            Purpose::Control => "control",
            Purpose::ControlInPlace => "control in place",
        };
        let limit = time_limit.map(|limit| format!(" within {limit:?}")).unwrap_or_default();
        format!("{verb} {}{limit}", self.suite.names(batch).join(" "))
    }

    fn result(&self, result: BatchResult) -> String {
        match result {
            BatchResult::Passed => "passed".to_owned(),
            BatchResult::Inconsistent { test } => format!("{} is inconsistent", self.suite.tests[test].name),
            BatchResult::RunInstead(batch) => format!("run {} instead", self.suite.names(&batch).join(" ")),
            BatchResult::NeedsNewProcess => "needs a new process".to_owned(),
            BatchResult::CannotResume => "cannot resume".to_owned(),
            BatchResult::StartAgain => "start again".to_owned(),
            BatchResult::Decided(Decision::NeedsPlain(reason)) => format!("plain path: {reason:?}"),
            BatchResult::Decided(Decision::Judged(judgement)) => {
                let killer = self.suite.tests.iter().find(|test| Some(test.id) == judgement.killer);
                let killer = killer.map(|test| format!(" by {}", test.name)).unwrap_or_default();
                let reason = judgement.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
                format!("{}{killer}{reason}", judgement.verdict.name())
            }
        }
    }

    fn report(&self, test: usize, report: &HealthReport) -> String {
        let name = &self.suite.tests[test].name;
        match report {
            HealthReport::Flaky { failed_tests } => format!("=> {name}: Flaky [{}]", failed_tests.join(" ")),
            _ => format!("=> {name}: {report:?}"),
        }
    }
}

/// Reads an answer such as `passes`, `b fails` or `times out, busy 6000 ms`.
fn run_that(answer: &str) -> Run {
    let (ending, detail) = answer.split_once(", ").unwrap_or((answer, ""));
    let outcome = match ending {
        "passes" => Outcome::Passed,
        "times out" => Outcome::Overran(Overrun::Clock),
        "loops" => Outcome::Overran(Overrun::Steps),
        "overworks" => Outcome::Overran(Overrun::Work),
        "deadlocks" => Outcome::Overran(Overrun::Deadlock),
        "eats memory" => Outcome::Overran(Overrun::Memory),
        "breaks" => Outcome::Broken("no worker".to_owned()),
        "breaks the seal" => Outcome::BrokeSeal,
        "does not compile" => Outcome::DoesNotCompile("a type error".to_owned()),
        "is the same program" => Outcome::Equivalent("a proof"),
        "blames the switch" => Outcome::NeedsPlain(PlainReason::Untracked),
        _ if ending.ends_with("fails") => Outcome::Failed,
        _ => panic!("unknown answer: {answer}"),
    };
    let mut run = Run::unstarted(outcome, String::new());
    run.failed_tests.extend(ending.strip_suffix(" fails").map(str::to_owned));
    match detail.split(' ').collect::<Vec<_>>()[..] {
        [""] => {}
        ["takes", time, "ms"] => run.finished.elapsed = ms(time.parse().unwrap()),
        ["waiting"] => (run.finished.idle, run.finished.elapsed) = (ms(4900), ms(5000)),
        ["busy", time, "ms"] => run.finished.busy = ms(time.parse().unwrap()),
        ["repeated", count, "times"] => run.repeats = count.parse().unwrap(),
        ["resumed"] => run.has_resumed = true,
        ["resumed", "and", "checked"] => {
            (run.has_resumed, run.repeats, run.passes_without_mutant) = (true, 1, true)
        }
        ["but", "not", "unmutated"] => run.passes_without_mutant = true,
        _ => panic!("unknown detail: {detail}"),
    }
    run
}
