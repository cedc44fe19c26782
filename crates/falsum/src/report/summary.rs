//! The end of a report: a row for each file, and the score.

use std::collections::BTreeMap;
use std::io::{self, Write};

use console::{Alignment, measure_text_width, pad_str, style};
use falsum_core::{Report, Route, Tally, Verdict};

use super::findings::counts;
use super::{percent, plural, printable};

pub const COLUMNS: [Verdict; 4] = [Verdict::Killed, Verdict::Timeout, Verdict::Survived, Verdict::Uncovered];

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let paths: Vec<String> = report.files.iter().map(|file| printable(&file.path)).collect();
    let width = paths.iter().map(|path| measure_text_width(path)).max().unwrap_or(0).max(4);
    let heads: String = COLUMNS.iter().map(|verdict| format!("{:>10}", verdict.name())).collect();
    writeln!(out, "{}", style(format!("{:width$}{:>8}{heads}{:>7}", "file", "score", "other")).dim())?;
    for (file, path) in report.files.iter().zip(&paths) {
        let tally = Tally::of(&file.mutants);
        let cells: String = COLUMNS.iter().map(|verdict| format!("{:>10}", tally.count(*verdict))).collect();
        let other = tally.sum(|verdict| !COLUMNS.contains(&verdict));
        writeln!(
            out,
            "{}{:>8}{cells}{other:>7}",
            pad_str(path, width, Alignment::Left, None),
            score(&tally)
        )?;
    }
    write_unjudged(out, report)?;
    writeln!(out, "\n{}", headline(&report.tally()))?;
    writeln!(out, "{}", counts(&report.tally()))
}

pub fn write_unjudged(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let label = style("Not judged:").yellow().bold();
    report.unjudged.iter().try_for_each(|source| writeln!(out, "{label} {}", printable(&source.to_string())))
}

pub fn headline(tally: &Tally) -> String {
    let (detected, undetected) = (tally.sum(Verdict::is_detected), tally.sum(Verdict::is_undetected));
    let unsettled = match tally.sum(Verdict::is_unsettled) {
        0 => String::new(),
        count => format!(", and {count} more {} unsettled", if count == 1 { "is" } else { "are" }),
    };
    let total = plural(detected + undetected, "mutant");
    format!(
        "{} {}: the tests detect {detected} of {total}{unsettled}.",
        style("Score").bold(),
        score(tally).bold()
    )
}

fn score(tally: &Tally) -> console::StyledObject<String> {
    let text = style(percent(tally.score()));
    match tally.score() {
        Some(80.0..) => text.green(),
        Some(60.0..) => text.yellow(),
        Some(_) => text.red(),
        None => text.dim(),
    }
}

/// How many mutants took each path, and why any could not be switched.
pub fn routes(report: &Report) -> String {
    let (mut switched, mut plain, mut reasons) = (0, 0, BTreeMap::new());
    for (_, judged) in report.mutants() {
        match &judged.judgement.route {
            Route::None => {}
            Route::Switched => switched += 1,
            Route::Plain => plain += 1,
            Route::Fallback(reason) => {
                plain += 1;
                *reasons.entry(reason).or_insert(0) += 1;
            }
        }
    }
    let reasons: Vec<String> =
        reasons.iter().map(|(reason, count)| format!("{count} because {reason}")).collect();
    let why = if reasons.is_empty() { String::new() } else { format!(" ({})", reasons.join("; ")) };
    match (switched, plain) {
        (_, 0) => format!("{switched} on the switched path"),
        (0, _) => format!("{plain} on the plain path{why}"),
        _ => format!("{switched} on the switched path, {plain} on the plain path{why}"),
    }
}
