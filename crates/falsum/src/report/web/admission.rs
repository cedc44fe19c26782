//! What `falsum web falsify` has found: each relation with its falsifier, or with why it has none.

use std::io::{self, Write};

use console::style;
use falsum_engine::admission::{Conclusion, Finding};
use serde_json::json;

use super::{indented, write_report};
use crate::flags::Format;
use crate::report::{plural, printable};

/// The terminal shows this many falsifiers of a relation. JSON has all.
const MOST_SHOWN: usize = 10;

pub fn findings(out: &mut dyn Write, findings: &[Finding], format: Format) -> io::Result<()> {
    match format {
        Format::Json => write_report(out, json!({ "relations": findings })),
        Format::Ids => findings
            .iter()
            .filter(|finding| finding.conclusion == Conclusion::Admitted)
            .try_for_each(|finding| writeln!(out, "{}", finding.id)),
        _ => {
            findings.iter().try_for_each(|finding| relation(out, finding))?;
            writeln!(out, "\n{}", summary(findings))
        }
    }
}

fn name(conclusion: Conclusion) -> String {
    json!(conclusion).as_str().unwrap_or_default().to_owned()
}

pub fn summary(findings: &[Finding]) -> String {
    use Conclusion::*;
    let count = |conclusion| findings.iter().filter(|finding| finding.conclusion == conclusion).count();
    let counts =
        [Admitted, Unfalsified, Unfinished, Untried].into_iter().filter(|conclusion| count(*conclusion) > 0);
    let counts: Vec<String> =
        counts.map(|conclusion| format!("{} {}", count(conclusion), name(conclusion))).collect();
    let loads = findings.iter().map(|finding| finding.page_loads as usize).sum();
    let rest = if count(Unfinished) > 0 {
        " The budget is spent; without --fresh, the same command goes on from here."
    } else {
        ""
    };
    format!(
        "{}: {}. {}.{rest}",
        plural(findings.len(), "relation"),
        counts.join(", "),
        plural(loads, "page load")
    )
}

fn relation(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let Finding { id, template, conclusion, .. } = finding;
    let word = style(format!("{:13}", name(*conclusion)));
    let word = if *conclusion == Conclusion::Admitted { word.green() } else { word.yellow() };
    let work = match conclusion {
        _ if finding.is_stored => ", on the evidence in its file".to_owned(),
        Conclusion::Untried if finding.tried() == 0 => String::new(),
        _ => {
            let more = if finding.at_start > 0 {
                format!(" and {} at the start", finding.at_start)
            } else {
                String::new()
            };
            format!(", reaches {}{more}, {} tried", plural(finding.reached, "mutant"), finding.tried())
        }
    };
    let facts = format!("{template} {}{work}", template.entry().name);
    writeln!(out, "{word} {}  {}", style(id).bold(), style(facts).dim())?;
    let is_cut_short = matches!(finding.conclusion, Conclusion::Unfinished | Conclusion::Untried);
    for trial in &finding.trials {
        let effect = trial
            .effect
            .map_or(if is_cut_short { "not tried" } else { "not reached" }.to_owned(), |effect| {
                format!("{}: {}", effect.name(), trial.shows)
            });
        mutant(out, [&trial.mutant, trial.operator, &trial.at, &trial.diff, &effect])?;
    }
    let shown = finding.falsified_by.iter().filter(|_| finding.trials.is_empty());
    shown.take(MOST_SHOWN).try_for_each(|found| {
        mutant(out, [&found.mutant, &found.operator, &found.at, &found.diff, &found.shows])
    })?;
    if let more @ 1.. = finding.falsified_by.len().saturating_sub(MOST_SHOWN) {
        indented(out, &format!("and {more} more, which --format json lists"))?;
    }
    if *conclusion != Conclusion::Admitted && finding.trials.is_empty() && finding.tried() > 0 {
        let effects: Vec<String> =
            finding.effects.iter().map(|(effect, count)| format!("{count} {}", effect.name())).collect();
        indented(out, &effects.join(", "))?;
    }
    let label = match conclusion {
        Conclusion::Unfalsified => "likely cause: ",
        Conclusion::Unfinished => "likely cause, so far: ",
        _ => "",
    };
    finding.cause.iter().try_for_each(|cause| indented(out, &format!("{label}{cause}")))
}

fn mutant(out: &mut dyn Write, [id, operator, at, diff, shows]: [&str; 5]) -> io::Result<()> {
    indented(out, &format!("{id} {operator} at {at}"))?;
    for line in printable(diff).lines() {
        let line = if line.starts_with('+') { style(line).green() } else { style(line).red() };
        writeln!(out, "{:15} {line}", "")?;
    }
    indented(out, shows)
}
