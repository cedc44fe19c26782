//! Writes the report of `falsum web falsify`: each relation with its falsifier, or with the reason why it has none.

use std::io::{self, Write};

use console::style;
use falsum_web::{Conclusion, SearchResult};
use serde_json::json;

use super::{indented, write_report};
use crate::flags::Format;
use crate::report::{plural, printable};

/// The terminal shows this many falsifiers of a relation. JSON has all.
const MAX_SHOWN: usize = 10;

pub fn results(out: &mut dyn Write, results: &[SearchResult], format: Format) -> io::Result<()> {
    match format {
        Format::Json => write_report(out, json!({ "relations": results })),
        Format::Ids => results
            .iter()
            .filter(|result| result.conclusion == Conclusion::Admitted)
            .try_for_each(|result| writeln!(out, "{}", result.id)),
        _ => {
            results.iter().try_for_each(|result| relation(out, result))?;
            writeln!(out, "\n{}", summary(results))
        }
    }
}

fn name(conclusion: Conclusion) -> String {
    json!(conclusion).as_str().unwrap_or_default().to_owned()
}

pub fn summary(results: &[SearchResult]) -> String {
    use Conclusion::*;
    let count = |conclusion| results.iter().filter(|result| result.conclusion == conclusion).count();
    let counts =
        [Admitted, Unfalsified, Unfinished, Untried].into_iter().filter(|conclusion| count(*conclusion) > 0);
    let counts: Vec<String> =
        counts.map(|conclusion| format!("{} {}", count(conclusion), name(conclusion))).collect();
    let loads = results.iter().map(|result| result.page_loads as usize).sum();
    let rest = if count(Unfinished) > 0 {
        " The budget is spent; without --fresh, the same command goes on from here."
    } else {
        ""
    };
    format!(
        "{}: {}. {}.{rest}",
        plural(results.len(), "relation"),
        counts.join(", "),
        plural(loads, "page load")
    )
}

fn relation(out: &mut dyn Write, result: &SearchResult) -> io::Result<()> {
    let SearchResult { id, template, conclusion, .. } = result;
    let word = style(format!("{:13}", name(*conclusion)));
    let word = if *conclusion == Conclusion::Admitted { word.green() } else { word.yellow() };
    let work = match conclusion {
        _ if result.is_stored => ", on the evidence in its file".to_owned(),
        Conclusion::Untried if result.tried() == 0 => String::new(),
        _ => {
            let more = if result.at_start > 0 {
                format!(" and {} at the start", result.at_start)
            } else {
                String::new()
            };
            format!(", reaches {}{more}, {} tried", plural(result.reached, "mutant"), result.tried())
        }
    };
    let facts = format!("{template} {}{work}", template.info().name);
    writeln!(out, "{word} {}  {}", style(id).bold(), style(facts).dim())?;
    let is_cut_short = matches!(result.conclusion, Conclusion::Unfinished | Conclusion::Untried);
    for mutant_result in &result.named_mutants {
        let effect = mutant_result
            .effect
            .map_or(if is_cut_short { "not tried" } else { "not reached" }.to_owned(), |effect| {
                format!("{}: {}", effect.name(), mutant_result.shows)
            });
        mutant(
            out,
            [&mutant_result.mutant, mutant_result.operator, &mutant_result.at, &mutant_result.diff, &effect],
        )?;
    }
    let shown = result.falsified_by.iter().filter(|_| result.named_mutants.is_empty());
    shown.take(MAX_SHOWN).try_for_each(|found| {
        mutant(out, [&found.mutant, &found.operator, &found.at, &found.diff, &found.shows])
    })?;
    if let more @ 1.. = result.falsified_by.len().saturating_sub(MAX_SHOWN) {
        indented(out, &format!("and {more} more, which --format json lists"))?;
    }
    if *conclusion != Conclusion::Admitted && result.named_mutants.is_empty() && result.tried() > 0 {
        let effects: Vec<String> =
            result.effects.iter().map(|(effect, count)| format!("{count} {}", effect.name())).collect();
        indented(out, &effects.join(", "))?;
    }
    let label = match conclusion {
        Conclusion::Unfalsified => "likely cause: ",
        Conclusion::Unfinished => "likely cause, so far: ",
        _ => "",
    };
    result.cause.iter().try_for_each(|cause| indented(out, &format!("{label}{cause}")))
}

fn mutant(out: &mut dyn Write, [id, operator, at, diff, shows]: [&str; 5]) -> io::Result<()> {
    indented(out, &format!("{id} {operator} at {at}"))?;
    for line in printable(diff).lines() {
        let line = if line.starts_with('+') { style(line).green() } else { style(line).red() };
        writeln!(out, "{:15} {line}", "")?;
    }
    indented(out, shows)
}
