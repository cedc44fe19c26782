//! One page of ranked findings, for people and for programs.

use std::fmt::Write;

use console::style;
use falsum_core::{Judged, Report};
use falsum_engine::triage::{Cause, Finding, Topic};
use falsum_mutate::Lines;
use schemars::JsonSchema;
use serde::Serialize;

use super::{cut, plural, printable};
use crate::flags::Format;

const DIFF_LINES: usize = 3;
const LINE_LENGTH: usize = 140;
const MOST_IDS: usize = 6;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page<'a> {
    /// Findings on all pages.
    pub total: usize,
    /// Mutants in those.
    pub undetected: usize,
    /// Mutants that are not judged yet.
    pub pending: usize,
    /// The offset that gives the rest.
    pub next_offset: Option<usize>,
    pub findings: &'a [Entry],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    rank: usize,
    path: String,
    /// Of the diff.
    line: usize,
    /// The function.
    item: String,
    cause: Cause,
    topic: Topic,
    why: String,
    /// Of the first of `ids`.
    diff: String,
    advice: String,
    closest_test: Option<String>,
    /// How many mutants it stands for.
    count: usize,
    /// The first few of them.
    ids: Vec<String>,
    #[serde(skip)]
    all_ids: Vec<String>,
}

fn short_diff(source: &str, lines: &Lines, judged: &Judged) -> (usize, String) {
    let diff = falsum_mutate::Diff::new(source, lines, &judged.mutant, printable);
    let mut text = String::new();
    // In a long line, the change may lie far to the right.
    let shared = diff
        .old
        .first()
        .zip(diff.new.first())
        .map_or(0, |(a, b)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count());
    let skipped = if shared > LINE_LENGTH - 30 { shared - 30 } else { 0 };
    for (sign, side) in [('-', &diff.old), ('+', &diff.new)] {
        for (index, line) in side.iter().take(DIFF_LINES).enumerate() {
            let line = if index == 0 && skipped > 0 {
                ['…'].into_iter().chain(line.chars().skip(skipped)).collect()
            } else {
                line.clone()
            };
            let _ = writeln!(text, "{sign} {}", cut(&line, LINE_LENGTH));
        }
        if side.len() > DIFF_LINES {
            let _ = writeln!(text, "{sign} … {}", plural(side.len() - DIFF_LINES, "more line"));
        }
    }
    (diff.first_line, text)
}

impl Entry {
    pub fn new(rank: usize, finding: &Finding, report: &Report) -> Self {
        let source = &finding.file.source;
        let (line, diff) = short_diff(source, &Lines::new(source), finding.mutants[0]);
        let all_ids: Vec<String> =
            finding.mutants.iter().map(|judged| judged.mutant.id.to_string()).collect();
        Self {
            rank,
            path: finding.file.path.to_string(),
            line,
            item: cut(finding.item, LINE_LENGTH),
            cause: finding.cause,
            topic: finding.topic,
            why: finding.why.clone(),
            diff,
            advice: finding.advice(),
            closest_test: finding.closest_test(report).map(|test| cut(&test.name, LINE_LENGTH)),
            count: all_ids.len(),
            ids: all_ids.iter().take(MOST_IDS).cloned().collect(),
            all_ids,
        }
    }

    fn write(&self, out: &mut String) -> std::fmt::Result {
        let Self { rank, path, line, item, why, advice, count, ids, .. } = self;
        let cause = match self.cause {
            Cause::NeverRun => "never run",
            Cause::PartNeverRun => "partly never run",
            Cause::NoAssertion => "run by tests that assert nothing",
            Cause::NeverChecked => "run but never checked",
            Cause::EffectNotChecked => "an effect is not checked",
            Cause::Boundary => "a boundary is not checked",
            Cause::Detail => "details are not checked",
            Cause::MaybeEquivalent => "may be equivalent",
        };
        let (item, mutants) = (style(printable(item)).bold(), plural(*count, "mutant"));
        writeln!(
            out,
            "{rank}. {item}  {}:{line}  {}, {mutants}\n   {why}",
            printable(path),
            style(cause).yellow()
        )?;
        for line in self.diff.lines() {
            writeln!(
                out,
                "     {}",
                if line.starts_with('-') { style(line).red() } else { style(line).green() }
            )?;
        }
        writeln!(out, "   {}", style(advice).cyan())?;
        match &self.closest_test {
            Some(test) => writeln!(out, "   Closest test: {}", printable(test))?,
            None => writeln!(out, "   No test is known to come close.")?,
        }
        writeln!(
            out,
            "   {}\n",
            style(format!("Mutants: {}{}", ids.join(" "), if *count > ids.len() { " …" } else { "" })).dim()
        )
    }
}

impl Page<'_> {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Json => format!("{}\n", serde_json::json!(self)),
            Format::Ids => {
                self.findings.iter().flat_map(|entry| &entry.all_ids).map(|id| format!("{id}\n")).collect()
            }
            _ => {
                let mut text = String::new();
                let _ = self.findings.iter().try_for_each(|entry| entry.write(&mut text));
                text + &self.ending()
            }
        }
    }

    fn ending(&self) -> String {
        let whole =
            format!("{} in {}", plural(self.undetected, "undetected mutant"), plural(self.total, "finding"));
        let rest = self
            .next_offset
            .map(|next| format!(" For the other {}, add --offset {next}.", self.total - next));
        let pending =
            (self.pending > 0).then(|| format!(" {} not judged yet.", plural(self.pending, "mutant")));
        format!("{whole}.{}{}\n", rest.unwrap_or_default(), pending.unwrap_or_default())
    }
}
