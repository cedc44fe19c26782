//! Mutants for people to read: grouped by function, worst first, each with the test that would catch it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use console::{StyledObject, style};
use falsum_core::{FileReport, Judged, Report, Tally, Verdict};
use falsum_engine::triage::closest_test;
use falsum_mutate::{Lines, Severity};

use super::diff::Diff;
use super::{plural, printable};

const DIFF_LINES: usize = 5;

/// One function's chosen mutants, worst first.
pub struct FunctionGaps<'a> {
    pub file: &'a FileReport,
    item: &'a str,
    pub mutants: Vec<&'a Judged>,
    /// No test runs any of the function.
    never_runs: bool,
}

/// How much of the findings to show.
#[derive(Clone, Copy)]
pub struct Room {
    pub functions: usize,
    pub mutants_each: usize,
}

impl Room {
    pub const UNLIMITED: Self = Self { functions: usize::MAX, mutants_each: usize::MAX };
}

pub fn rank(judged: &Judged) -> (bool, Severity) {
    (!judged.judgement.verdict.is_undetected(), judged.mutant.operator.severity())
}

pub fn gather(report: &Report, is_chosen: impl Fn(&FileReport, &Judged) -> bool) -> Vec<FunctionGaps<'_>> {
    let mut findings = Vec::new();
    for file in &report.files {
        let mut items: BTreeMap<&str, Vec<&Judged>> = BTreeMap::new();
        file.mutants.iter().for_each(|judged| items.entry(&judged.mutant.item).or_default().push(judged));
        for (item, mut mutants) in items {
            let tally = Tally::of(mutants.iter().copied());
            let never_runs = tally.count(Verdict::Uncovered) > 0
                && tally.sum(|verdict| {
                    !matches!(verdict, Verdict::Uncovered | Verdict::Unviable | Verdict::Ignored)
                }) == 0
                && mutants
                    .iter()
                    .any(|judged| judged.mutant.operator == falsum_mutate::Operator::FunctionBody);
            mutants.retain(|judged| is_chosen(file, judged));
            mutants.sort_by_key(|judged| rank(judged));
            findings.extend((!mutants.is_empty()).then_some(FunctionGaps {
                file,
                item,
                mutants,
                never_runs,
            }));
        }
    }
    findings.sort_by_key(|finding| (rank(finding.mutants[0]), Reverse(finding.mutants.len())));
    findings
}

/// Gives how many mutants there was no room for.
pub fn write(
    out: &mut dyn Write,
    report: &Report,
    findings: &[FunctionGaps],
    room: Room,
) -> io::Result<usize> {
    let mut line_indexes = HashMap::new();
    let mut left_out: usize = findings.iter().skip(room.functions).map(|finding| finding.mutants.len()).sum();
    for finding in findings.iter().take(room.functions) {
        let (file, tally) = (finding.file, Tally::of(finding.mutants.iter().copied()));
        let lines = line_indexes.entry(&file.path).or_insert_with(|| Lines::new(&file.source));
        writeln!(out, "{}  {}", style(printable(finding.item)).bold(), counts(&tally))?;
        // Every mutant of a function that never runs says the same thing.
        let shown = if finding.never_runs && room.mutants_each < usize::MAX { 1 } else { room.mutants_each };
        for judged in finding.mutants.iter().take(shown) {
            writeln!(out, "  {}", headline(file, lines, judged))?;
            Diff::new(&file.source, lines, &judged.mutant).write(out, DIFF_LINES)?;
            for line in printable(&hint(report, file, judged, finding.never_runs).unwrap_or_default()).lines()
            {
                writeln!(out, "        {}", style(line).cyan())?;
            }
        }
        if let more @ 1.. = finding.mutants.len().saturating_sub(shown) {
            writeln!(out, "  {}", style(format!("… and {more} more in this function")).dim())?;
            left_out += more;
        }
        writeln!(out)?;
    }
    Ok(left_out)
}

impl FunctionGaps<'_> {
    /// The one test to write first, in a sentence.
    pub fn next_step(&self) -> String {
        let (worst, item) = (self.mutants[0], self.item);
        let place =
            format!("{}:{}", self.file.path, Lines::new(&self.file.source).line(worst.mutant.span.start));
        printable(&match worst.judgement.verdict {
            Verdict::Uncovered if self.never_runs => {
                format!("write a test that calls `{item}` ({place}) and checks the result.")
            }
            Verdict::Uncovered => format!("write a test of `{item}` that reaches {place}."),
            _ => format!("in a test of `{item}`, {} ({place}).", worst.mutant.operator.advice()),
        })
    }
}

pub fn place(file: &FileReport, lines: &Lines, judged: &Judged) -> String {
    let start = lines.position(judged.mutant.span.start);
    format!("{}:{}:{}", printable(&file.path), start.line, start.column)
}

pub fn headline(file: &FileReport, lines: &Lines, judged: &Judged) -> String {
    let (operator, verdict) = (judged.mutant.operator, judged.judgement.verdict);
    let kind = format!("{operator} ({})", operator.severity().name());
    format!(
        "{}  {}  {kind}  {}",
        place(file, lines, judged),
        coloured(verdict, verdict.name()),
        style(judged.mutant.id).dim()
    )
}

pub fn coloured<T>(verdict: Verdict, text: T) -> StyledObject<T> {
    match verdict {
        Verdict::Killed | Verdict::Timeout => style(text).green(),
        Verdict::Survived => style(text).red(),
        Verdict::Uncovered | Verdict::Error | Verdict::Flaky => style(text).yellow(),
        _ => style(text).dim(),
    }
}

pub fn counts(tally: &Tally) -> String {
    let present = Verdict::ALL.into_iter().filter(|verdict| tally.count(*verdict) > 0);
    present
        .map(|verdict| coloured(verdict, format!("{} {}", tally.count(verdict), verdict.name())).to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn hint(report: &Report, file: &FileReport, judged: &Judged, never_runs: bool) -> Option<String> {
    hint_with(report, file, judged, never_runs, &|name| format!("`{name}`"))
}

/// `quote` sets off a test's name.
pub fn hint_with(
    report: &Report,
    file: &FileReport,
    judged: &Judged,
    never_runs: bool,
    quote: &dyn Fn(&str) -> String,
) -> Option<String> {
    let (judgement, advice) = (&judged.judgement, judged.mutant.operator.advice());
    let name = |id: u32| report.tests.get(&id).map(|test| quote(&test.name));
    let tests = || match (
        closest_test(report, file, judged).map(|test| quote(&test.name)),
        judgement.covered_by.len(),
    ) {
        (None, _) => String::new(),
        (Some(test), 0) => format!("\nThe closest test is {test}."),
        (Some(test), 1) => format!("\nRun by {test}."),
        (Some(test), count) => {
            format!("\nRun by {test}, which comes closest, and {}.", plural(count - 1, "other"))
        }
    };
    match judgement.verdict {
        Verdict::Uncovered if never_runs => Some("No test runs this function.".to_owned()),
        Verdict::Uncovered => Some(format!("No test runs this code.{}", tests())),
        Verdict::Survived => Some(format!("To catch it, {advice}.{}", tests())),
        Verdict::Killed => {
            judgement.reason_text().or_else(|| Some(format!("Killed by {}.", name(judgement.killer?)?)))
        }
        _ => judgement.reason_text(),
    }
}
