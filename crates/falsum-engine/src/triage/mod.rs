//! From undetected mutants to findings: grouped by function and cause, and ranked by what they put at risk.

mod closest;
mod topic;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use falsum_mutate::{Lines, MutantId, Operator, Severity, Span, language_of, mutate};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::topic::Topic;
use crate::{FileReport, Judged, Report, Route, TestName, Verdict};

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
    weight: f64,
}

/// The mutants of one function.
struct Function<'a, 'b> {
    file: &'a FileReport,
    lines: &'b Lines<'a>,
    mutants: Vec<&'a Judged>,
    guesses: &'b HashMap<MutantId, &'static str>,
}

/// The weightiest first.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut findings = Vec::new();
    let has_gaps =
        |file: &&FileReport| file.mutants.iter().any(|judged| judged.judgement.verdict.is_undetected());
    for file in report.files.iter().filter(has_gaps) {
        let (lines, guesses) = (&Lines::new(&file.source), &guesses(file));
        let mut items: BTreeMap<&str, Vec<&Judged>> = BTreeMap::new();
        file.mutants.iter().for_each(|judged| items.entry(&judged.mutant.item).or_default().push(judged));
        findings.extend(
            items.into_values().flat_map(|mutants| Function { file, lines, mutants, guesses }.findings()),
        );
    }
    findings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    findings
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
        let share = survivors.len() as f64 / (survivors.len() + checked.count()).max(1) as f64;
        let unrun_share = unrun.len() as f64 / (unrun.len() + run).max(1) as f64;
        [
            (unrun_cause, unrun_share, unrun),
            (cause_of(&survivors, share), share, survivors),
            (Cause::MaybeEquivalent, 0.0, doubtful),
        ]
        .into_iter()
        .filter(|(.., mutants)| !mutants.is_empty())
        .map(|(cause, share, mutants)| self.finding(cause, share, mutants, run))
        .collect()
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
        let (topic, sign) = self.topic(&mutants);
        let mass: f64 = mutants.iter().map(|judged| evidence(judged.mutant.operator)).sum();
        // Coverage shows code that never runs, and all its mutants say the same. Tests that run code and check nothing mislead.
        let gravity = match cause {
            Cause::NeverChecked => 2.0,
            Cause::EffectNotChecked | Cause::Boundary | Cause::Detail => 1.0,
            Cause::NeverRun | Cause::PartNeverRun => 0.7,
            Cause::MaybeEquivalent => 0.05,
        };
        let weight = mass.ln_1p() * (0.5 + share) * gravity * topic.weight();
        let stake =
            topic.stake().filter(|_| cause != Cause::MaybeEquivalent).map(|stake| format!(" {stake}{sign}."));
        let why = self.explanation(cause, &mutants, run) + &stake.unwrap_or_default();
        Finding { file: self.file, item: &mutants[0].mutant.item, cause, topic, mutants, why, weight }
    }

    /// With the sign of it, to put after a sentence.
    fn topic(&self, mutants: &[&Judged]) -> (Topic, String) {
        let line = |judged: &&Judged| {
            let start = judged.mutant.span.start;
            &self.file.source[self.lines.around(Span { start, end: start }).range()]
        };
        // A helper is one by its own name. Other code is not made one by a line that logs.
        let own = Topic::named_in(&mutants[0].mutant.item);
        let in_lines = mutants
            .iter()
            .filter_map(|judged| Topic::named_in(line(judged)))
            .filter(|(topic, _)| *topic != Topic::Utility);
        let others = Topic::named_in(&self.file.path).into_iter().chain(in_lines);
        let named =
            own.clone().into_iter().chain(others.filter(|_| !matches!(own, Some((Topic::Utility, _)))));
        let by_operator = mutants
            .iter()
            .filter_map(|judged| Some((Topic::of_operator(judged.mutant.operator)?, String::new())));
        let all =
            named.map(|(topic, word)| (topic, format!(" (going by the word \"{word}\")"))).chain(by_operator);
        all.min_by(|(a, _), (b, _)| b.weight().total_cmp(&a.weight()))
            .unwrap_or((Topic::General, String::new()))
    }

    fn explanation(&self, cause: Cause, mutants: &[&Judged], run: usize) -> String {
        let count = mutants.len();
        let survive = format!(
            "{count} of {run} mutants that they run {}",
            if count == 1 { "survives" } else { "survive" }
        );
        match cause {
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
    if has_effects && share >= MOSTLY && (survivors.len() >= CLUSTER || share == 1.0) {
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
        report
            .closest_test(self.file, self.mutants[0])
            .or_else(|| report.test_nearby(self.file, self.mutants[0]))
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
