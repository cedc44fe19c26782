//! The report as JUnit XML: a suite for each file, and a case for each mutant that fails if it is undetected.

use std::io::{self, Write};

use falsum_engine::{Report, Tally, Verdict};
use falsum_mutate::Lines;

use super::diff::Diff;
use super::{MARK, findings, markup};

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{MARK}")?;
    writeln!(out, "<testsuites name=\"Falsum\" {}>", counts(&report.tally()))?;
    for file in &report.files {
        let (path, lines) = (markup(&file.path), Lines::new(&file.source));
        writeln!(out, "  <testsuite name=\"{path}\" {}>", counts(&Tally::of(&file.mutants)))?;
        for judged in &file.mutants {
            let (mutant, judgement) = (&judged.mutant, &judged.judgement);
            let name = markup(&format!("{}: {} {}", mutant.item, mutant.operator, mutant.id));
            let (line, time) = (lines.line(mutant.span.start), judgement.duration.as_secs_f64());
            write!(
                out,
                "    <testcase name=\"{name}\" classname=\"{path}\" file=\"{path}\" line=\"{line}\" time=\"{time:.3}\""
            )?;
            let Some(element) = element(judgement.verdict) else {
                writeln!(out, "/>")?;
                continue;
            };
            let hint = findings::hint(report, file, judged, false).unwrap_or_default();
            let details = markup(&format!(
                "{}\n{}{hint}",
                findings::place(file, &lines, judged),
                Diff::new(&file.source, &lines, mutant).plain()
            ));
            writeln!(
                out,
                "><{element} message=\"{}\">{details}</{element}></testcase>",
                judgement.verdict.name()
            )?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn element(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Killed | Verdict::Timeout => None,
        Verdict::Survived | Verdict::Uncovered => Some("failure"),
        Verdict::Error | Verdict::Flaky => Some("error"),
        _ => Some("skipped"),
    }
}

fn counts(tally: &Tally) -> String {
    let [failures, errors, skipped] =
        ["failure", "error", "skipped"].map(|name| tally.sum(|verdict| element(verdict) == Some(name)));
    format!(
        "tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"",
        tally.sum(|_| true)
    )
}
