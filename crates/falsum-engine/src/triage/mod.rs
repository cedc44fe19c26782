//! From undetected mutants to findings: grouped by function and cause, and ranked by what they put at risk.

mod cases;
mod closest;
mod families;
mod topic;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use falsum_core::{FileReport, Judged, Report, Result, Route, TestId, TestName, Verdict};
use falsum_mutate::{Lines, MutantId, Operator, Severity, Span, language_of, mutate};
use schemars::JsonSchema;
use serde::Serialize;

use self::cases::Cases;
pub use self::closest::closest_test;
use self::closest::test_nearby;
pub use self::topic::Topic;
use crate::Project;

/// With this share of survivors, the tests as good as ignore what a function does.
const MOSTLY: f64 = 0.5;
const CLUSTER: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// No test runs the function.
    NeverRun,
    /// Tests run the function, but not this part of it.
    PartNeverRun,
    /// The tests that run it, or all that call it by name, have no assertion.
    NoAssertion,
    /// Tests run it, and check next to nothing.
    NeverChecked,
    /// A statement or a branch can go, and no test notices.
    EffectNotChecked,
    /// No test has a value at a boundary.
    Boundary,
    /// An operator, a number or a text is not pinned.
    Detail,
    /// It looks equivalent, but that is not proved.
    MaybeEquivalent,
}

pub struct Finding<'a> {
    pub file: &'a FileReport,
    pub item: &'a str,
    pub cause: Cause,
    pub topic: Topic,
    /// The one to show comes first.
    pub mutants: Vec<&'a Judged>,
    /// Why it matters.
    pub why: String,
    /// Its tests that have no assertion, if they are the cause, and whether the first calls it by name.
    idle_tests: Vec<TestId>,
    is_called: bool,
    weight: f64,
}

/// The mutants of one function.
struct Function<'a, 'b> {
    file: &'a FileReport,
    lines: &'b Lines<'a>,
    mutants: Vec<&'a Judged>,
    guesses: &'b HashMap<MutantId, &'static str>,
    cases: &'b Cases,
}

/// The weightiest first.
pub fn findings<'a>(project: &Project, report: &'a Report) -> Result<Vec<Finding<'a>>> {
    let (mut findings, cases) = (Vec::new(), &cases::read(project, report)?);
    let has_gaps =
        |file: &&FileReport| file.mutants.iter().any(|judged| judged.judgement.verdict.is_undetected());
    for file in report.files.iter().filter(has_gaps) {
        let (lines, guesses) = (&Lines::new(&file.source), &guesses(file));
        let mut items: BTreeMap<&str, Vec<&Judged>> = BTreeMap::new();
        file.mutants.iter().for_each(|judged| items.entry(&judged.mutant.item).or_default().push(judged));
        findings.extend(
            items
                .into_values()
                .flat_map(|mutants| Function { file, lines, mutants, guesses, cases }.findings()),
        );
    }
    families::promote_representatives(&mut findings);
    findings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    Ok(findings)
}

/// The store keeps no guesses, since they follow from the source.
fn guesses(file: &FileReport) -> HashMap<MutantId, &'static str> {
    let mutation = language_of(Path::new(&file.path))
        .and_then(|language| mutate(language, &file.path, &file.source).ok());
    let mutants = mutation.unwrap_or_default().mutants.into_iter();
    mutants.filter_map(|mutant| Some((mutant.id, mutant.equivalence?.reason))).collect()
}

/// How much one undetected mutant shows.
fn evidence(operator: Operator) -> f64 {
    match (operator, operator.severity()) {
        (Operator::Text, _) => 0.3,
        (_, Severity::High) => 4.0,
        (_, Severity::Medium) => 2.5,
        (_, Severity::Low) => 1.0,
    }
}

impl<'a> Function<'a, '_> {
    fn findings(&self) -> Vec<Finding<'a>> {
        let with = |wanted: fn(Verdict) -> bool| {
            self.mutants.iter().copied().filter(move |judged| wanted(judged.judgement.verdict))
        };
        // The plain path sees no reach, but there a statement that may throw unnoticed is one that does not run.
        let is_dead = |judged: &&Judged| {
            judged.mutant.operator == Operator::StatementError && judged.judgement.route != Route::Switched
        };
        let dead: Vec<Span> =
            with(Verdict::is_undetected).filter(is_dead).map(|judged| judged.mutant.span).collect();
        let detected = with(Verdict::is_detected).count();
        let (unrun, survivors): (Vec<&Judged>, Vec<&Judged>) =
            with(Verdict::is_undetected).partition(|judged| {
                judged.judgement.verdict == Verdict::Uncovered
                    || dead.iter().any(|span| span.contains(judged.mutant.span) || detected == 0)
            });
        let (doubtful, survivors): (Vec<&Judged>, Vec<&Judged>) =
            survivors.into_iter().partition(|judged| self.guesses.contains_key(&judged.mutant.id));
        let run = detected + survivors.len() + doubtful.len();
        let unrun_cause = if run == 0 { Cause::NeverRun } else { Cause::PartNeverRun };
        // A crash shows that code runs, and not that its result is checked.
        let checked = with(Verdict::is_detected).filter(|judged| {
            judged.judgement.verdict == Verdict::Killed && judged.mutant.operator != Operator::StatementError
        });
        // With one more taken as killed, a lone survivor does not pass for a function that nothing checks.
        let share = survivors.len() as f64 / (survivors.len() + checked.count() + 1) as f64;
        let unrun_share = unrun.len() as f64 / (unrun.len() + run).max(1) as f64;
        [
            (unrun_cause, unrun_share, unrun),
            (
                if self.idle_tests().is_empty() { cause_of(&survivors, share) } else { Cause::NoAssertion },
                share,
                survivors,
            ),
            (Cause::MaybeEquivalent, 0.0, doubtful),
        ]
        .into_iter()
        .filter(|(.., mutants)| !mutants.is_empty())
        .map(|(cause, share, mutants)| self.finding(cause, share, mutants, run))
        .collect()
    }

    fn is_called_by(&self, test: TestId) -> bool {
        self.cases
            .get(&test)
            .is_some_and(|case| case.calls.contains(crate::names::last_name(&self.mutants[0].mutant.item)))
    }

    /// The tests with no assertion that stand for this function's tests: all that run it, or all that call it by name.
    /// The latter come first.
    fn idle_tests(&self) -> Vec<TestId> {
        let running: BTreeSet<TestId> =
            self.mutants.iter().flat_map(|judged| &judged.judgement.covered_by).copied().collect();
        let is_idle = |test: &TestId| self.cases.get(test).is_some_and(|case| !case.asserts);
        let (own, others): (Vec<TestId>, Vec<TestId>) =
            running.into_iter().partition(|test| self.is_called_by(*test));
        match (own.iter().all(is_idle), others.iter().all(is_idle)) {
            (true, true) => [own, others].concat(),
            (true, false) => own,
            (false, _) => Vec::new(),
        }
    }

    fn finding(&self, cause: Cause, share: f64, mut mutants: Vec<&'a Judged>, run: usize) -> Finding<'a> {
        // An error in place of a statement can only crash a test, so it shows least about what to assert.
        mutants.sort_by_key(|judged| {
            let operator = judged.mutant.operator;
            let is_boundary = cause == Cause::Boundary && operator == Operator::Comparison;
            (
                operator == Operator::StatementError,
                operator.severity(),
                !is_boundary,
                operator == Operator::Text,
            )
        });
        let (topic, importance, sign) = self.topic(&mutants);
        let mass: f64 = mutants.iter().map(|judged| evidence(judged.mutant.operator)).sum();
        // Coverage shows code that never runs, and all its mutants say the same. Tests that run code and check nothing mislead.
        let gravity = match cause {
            Cause::NoAssertion | Cause::NeverChecked => 2.0,
            Cause::EffectNotChecked | Cause::Boundary | Cause::Detail => 1.0,
            Cause::NeverRun | Cause::PartNeverRun => 0.7,
            Cause::MaybeEquivalent => 0.05,
        };
        let weight = mass.ln_1p() * (0.5 + share) * gravity * importance;
        let idle_tests = if cause == Cause::NoAssertion { self.idle_tests() } else { Vec::new() };
        let is_called = idle_tests.first().is_some_and(|test| self.is_called_by(*test));
        let stake =
            topic.stake().filter(|_| cause != Cause::MaybeEquivalent).map(|stake| format!(" {stake}{sign}."));
        let why = self.explanation(cause, &mutants, run) + &stake.unwrap_or_default();
        Finding {
            file: self.file,
            item: &mutants[0].mutant.item,
            cause,
            topic,
            mutants,
            why,
            idle_tests,
            is_called,
            weight,
        }
    }

    /// With its weight, and the sign of it to put after a sentence.
    fn topic(&self, mutants: &[&Judged]) -> (Topic, f64, String) {
        let signed = |(topic, word): (Topic, String)| {
            (topic, topic.weight(), format!(" (going by the word \"{word}\")"))
        };
        let own = Topic::named_in(&mutants[0].mutant.item).map(signed);
        let of_file = Topic::named_in(&self.file.path)
            .map(signed)
            .filter(|_| !matches!(own, Some((Topic::Utility, ..))));
        // A word in one line says less than a name, and a line that logs makes no utility.
        let in_lines = mutants.iter().filter_map(|judged| {
            let start = judged.mutant.span.start;
            let (topic, weight, sign) = signed(Topic::named_in(
                &self.file.source[self.lines.excerpt(Span { start, end: start }).range()],
            )?);
            (topic != Topic::Utility).then(|| (topic, weight.sqrt(), sign))
        });
        let by_operator = mutants.iter().filter_map(|judged| Topic::of_operator(judged.mutant.operator));
        let all = own
            .into_iter()
            .chain(of_file)
            .chain(in_lines)
            .chain(by_operator.map(|topic| (topic, topic.weight(), String::new())));
        all.min_by(|a, b| b.1.total_cmp(&a.1)).unwrap_or((Topic::General, 1.0, String::new()))
    }

    fn explanation(&self, cause: Cause, mutants: &[&Judged], run: usize) -> String {
        let count = mutants.len();
        let survive = format!(
            "{count} of its {run} mutants that run {}",
            if count == 1 { "survives" } else { "survive" }
        );
        let is_seen = |judged: &&Judged| {
            judged.judgement.route == Route::Switched || judged.judgement.verdict.is_detected()
        };
        match cause {
            Cause::NeverChecked if !self.mutants.iter().any(is_seen) => {
                "No test notices any change to this. The plain path cannot tell whether one runs it."
                    .to_owned()
            }
            Cause::NoAssertion => {
                let tests = match self.idle_tests().len() {
                    1 => "The test of this has".to_owned(),
                    count => format!("The {count} tests of this have"),
                };
                format!("{tests} no assertion, so it only looks covered: {survive}.")
            }
            Cause::NeverRun => "No test runs this function, so any fault in it would ship.".to_owned(),
            Cause::PartNeverRun => {
                "Tests enter this function but never run this part, so any fault there would ship.".to_owned()
            }
            Cause::NeverChecked => {
                format!("Tests run this but hardly check what it does, so it only looks covered: {survive}.")
            }
            Cause::EffectNotChecked => {
                format!("A step or a branch can go and the tests still pass: {survive}.")
            }
            Cause::Boundary => format!("A limit can move and the tests still pass: {survive}."),
            Cause::Detail => format!("The tests do not pin some operators or values: {survive}."),
            Cause::MaybeEquivalent => {
                format!(
                    "It may change nothing, though the types do not prove it: {}.",
                    self.guesses[&mutants[0].mutant.id]
                )
            }
        }
    }
}

fn cause_of(survivors: &[&Judged], share: f64) -> Cause {
    let has =
        |is_meant: fn(Operator) -> bool| survivors.iter().any(|judged| is_meant(judged.mutant.operator));
    let has_effects = has(|operator| operator.severity() != Severity::Low);
    if has_effects
        && share >= MOSTLY
        && (survivors.len() >= CLUSTER || has(|operator| operator == Operator::FunctionBody))
    {
        Cause::NeverChecked
    } else if has_effects {
        Cause::EffectNotChecked
    } else if has(|operator| matches!(operator, Operator::Comparison | Operator::PageBound)) {
        Cause::Boundary
    } else {
        Cause::Detail
    }
}

impl Finding<'_> {
    pub fn closest_test<'a>(&self, report: &'a Report) -> Option<&'a TestName> {
        (self.idle_tests.first().and_then(|test| report.tests.get(test)))
            .or_else(|| closest_test(report, self.file, self.mutants[0]))
            .or_else(|| test_nearby(report, self.file, self.mutants[0]))
    }

    /// What to do about it.
    pub fn advice(&self) -> String {
        match self.cause {
            Cause::NeverRun => {
                "Call it in a test and assert the result, or delete it if nothing needs it.".to_owned()
            }
            Cause::PartNeverRun => "Write a test that gets here, and assert the result.".to_owned(),
            Cause::MaybeEquivalent => "If no input tells the two apart, have the owner accept it.".to_owned(),
            _ => format!("To catch it, {}.", self.mutants[0].mutant.operator.advice()),
        }
    }
}
