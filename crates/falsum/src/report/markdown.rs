//! The report in Markdown, short enough for a comment on a pull request.

use std::fmt::Write as _;
use std::io::{self, Write};

use falsum_core::{Report, Tally};
use falsum_mutate::Lines;

use super::diff::Diff;
use super::json::About;
use super::summary::{self, COLUMNS};
use super::{MARK, findings, percent, plural, printable};

/// GitHub takes 65,536 characters in a comment. These are bytes, for each list and for the mutants.
const LIST_ROOM: usize = 6_000;
const MUTANT_ROOM: usize = 40_000;
const DIFF_LINES: usize = 12;
const LINE_LENGTH: usize = 300;

pub fn write(out: &mut dyn Write, report: &Report, about: &About) -> io::Result<()> {
    writeln!(out, "{MARK}\n\n## Mutation testing\n")?;
    if let Some(gate_result) = &about.gate_result {
        writeln!(out, "**{}**\n", prose(&gate_result.summary))?;
        let loosened = gate_result.loosened.iter().map(|line| format!("- {}\n", prose(line)));
        list(out, "This change loosens the gate:\n\n", (loosened.len(), loosened), LIST_ROOM, "line")?;
        let scope = gate_result.brief_scope();
        let rows = scope.iter().map(|entry| {
            format!("| {} | {} | {} |\n", code(&entry.path), prose(&entry.reason), entry.describe(code))
        });
        list(
            out,
            "| Changed | Reason | In scope |\n| --- | --- | --- |\n",
            (rows.len(), rows),
            LIST_ROOM,
            "path",
        )?;
    }
    let unjudged = report
        .unjudged
        .iter()
        .map(|source| format!("- {}: {}\n", code(&source.path), prose(&source.problem)));
    list(out, "This source is not judged:\n\n", (unjudged.len(), unjudged), LIST_ROOM, "file")?;
    if report.files.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}\n", console::strip_ansi_codes(&summary::headline(&report.tally())))?;
    let rows = report.files.iter().map(|file| {
        let tally = Tally::of(&file.mutants);
        let cells = COLUMNS.map(|verdict| tally.count(verdict).to_string()).join(" | ");
        format!("| {} | {} | {cells} |\n", code(&file.path), percent(tally.score()))
    });
    let heads =
        "| File | Score | Killed | Timeout | Survived | Uncovered |\n| --- | --: | --: | --: | --: | --: |\n";
    list(out, heads, (rows.len(), rows), LIST_ROOM, "file")?;

    let gaps = findings::gather(report, |_, judged| judged.judgement.verdict.is_undetected());
    let entries = gaps.iter().flat_map(|finding| {
        let (file, lines) = (finding.file, Lines::new(&finding.file.source));
        finding.mutants.iter().map(move |judged| {
            let (mutant, verdict) = (&judged.mutant, judged.judgement.verdict.name());
            let (place, item) = (code(&findings::place(file, &lines, judged)), code(&mutant.item));
            let hint = findings::hint_with(report, file, judged, false, &code)
                .unwrap_or_default()
                .replace('\n', " ");
            let diff = fenced(&Diff::new(&file.source, &lines, mutant).plain());
            format!(
                "{place} in {item}: **{verdict}**, {} `{}`\n\n{diff}\n{hint}\n\n",
                mutant.operator, mutant.id
            )
        })
    });
    let count = gaps.iter().map(|finding| finding.mutants.len()).sum();
    list(out, "### Undetected mutants\n\n", (count, entries), MUTANT_ROOM, "undetected mutant")
}

/// Writes as many entries as there is room for, and counts the rest.
fn list(
    out: &mut dyn Write,
    head: &str,
    (count, entries): (usize, impl Iterator<Item = String>),
    room: usize,
    noun: &str,
) -> io::Result<()> {
    let (mut text, mut left_out) = (String::new(), count);
    for entry in entries {
        if text.len() + entry.len() > room {
            break;
        }
        text += &entry;
        left_out -= 1;
    }
    if left_out > 0 {
        let _ = writeln!(text, "\nThere is no room for {}.", plural(left_out, &format!("more {noun}")));
    }
    if text.is_empty() { Ok(()) } else { writeln!(out, "{head}{}\n", text.trim_end()) }
}

fn fenced(diff: &str) -> String {
    let side = |sign: char| diff.lines().filter(move |line| line.starts_with(sign)).take(DIFF_LINES);
    let lines: String =
        side('-').chain(side('+')).flat_map(|line| line.chars().take(LINE_LENGTH).chain(['\n'])).collect();
    let fence = "`".repeat(lines.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}diff\n{lines}{fence}\n")
}

/// Text in which no character means anything to Markdown or HTML.
fn prose(text: &str) -> String {
    let escape = |c: char| {
        if "\\`*_[]<>&|~$@#!\n".contains(c) { format!("&#{};", u32::from(c)) } else { c.to_string() }
    };
    printable(text).chars().map(escape).collect()
}

fn code(text: &str) -> String {
    if text.contains(['`', '|', '\n', '<']) {
        format!("<code>{}</code>", prose(text))
    } else {
        format!("`{}`", printable(text))
    }
}
