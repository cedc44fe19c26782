//! Mutants that have not been run, one to a line.

use std::io::{self, Write};

use console::{style, truncate_str};
use falsum_core::{Report, Verdict};
use falsum_mutate::Lines;

use super::findings::place;
use super::{plural, printable};

/// Code on one line of a table.
pub fn short(code: &str) -> String {
    let words = printable(&code.split_whitespace().take(40).collect::<Vec<_>>().join(" "));
    if words.is_empty() { "(nothing)".to_owned() } else { truncate_str(&words, 40, "…").into_owned() }
}

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for file in &report.files {
        let lines = Lines::new(&file.source);
        let places: Vec<String> = file.mutants.iter().map(|judged| place(file, &lines, judged)).collect();
        let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
        for (judged, place) in file.mutants.iter().zip(places) {
            let (mutant, operator) = (&judged.mutant, judged.mutant.operator);
            let (old, new) = (
                style(short(&file.source[mutant.span.range()])).red(),
                style(short(&mutant.replacement)).green(),
            );
            let ignored = if judged.judgement.verdict == Verdict::Ignored { "  (ignored)" } else { "" };
            let (id, severity) = (style(mutant.id).dim(), operator.severity().name());
            writeln!(out, "{id}  {place:width$}  {severity:6}  {operator:17}  {old} → {new}{ignored}")?;
        }
    }
    writeln!(out, "{} in {}", plural(report.mutants().count(), "mutant"), plural(report.files.len(), "file"))
}
