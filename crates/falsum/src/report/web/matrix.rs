//! Writes the kill matrix of `falsum web report`, and lists the code that no relation reaches.

use std::collections::BTreeMap;
use std::io::{self, Write};

use console::style;
use falsum_relations::Verdict;
use falsum_web::{Effect, KillMatrix, MatrixRow};
use serde::Serialize;
use serde_json::json;

use super::html::STYLE;
use super::write_report;
use crate::flags::Format;
use crate::report::{html_head, markup, plural, printable};

/// The terminal names this many files, and this many functions of each.
const MAX_NAMED: usize = 10;
const LEGEND: &str =
    "X detected, ! broke a step or was unstable, ~ changed the readings, . unnoticed, blank not reached";

/// The verdicts of the admitted relations on the unchanged app, for `--clean-runs`.
#[derive(Default, Serialize)]
pub struct CleanRuns {
    pub runs: usize,
    pub verdicts: BTreeMap<Verdict, usize>,
}

pub fn write(
    out: &mut dyn Write,
    matrix: &KillMatrix,
    clean: Option<&CleanRuns>,
    format: Format,
) -> io::Result<()> {
    match format {
        Format::Json => {
            let mut report = json!(matrix);
            let [detected, broke] = detection_counts(matrix);
            report["detected"] = json!(detected);
            report["onlyBroke"] = json!(broke);
            report["clean"] = json!(clean);
            write_report(out, report)
        }
        Format::Html => html(out, matrix, clean),
        _ => table(out, matrix, clean),
    }
}

/// Counts the mutants that any relation detects, and the others that at least break a step.
fn detection_counts(matrix: &KillMatrix) -> [usize; 2] {
    let any = |index: usize, holds: fn(Effect) -> bool| {
        matrix.relations.iter().any(|row| row.effects[index].is_some_and(holds))
    };
    let (detected, others): (Vec<_>, Vec<_>) =
        (0..matrix.mutants.len()).partition(|index| any(*index, Effect::is_detected));
    [detected.len(), others.into_iter().filter(|index| any(*index, |effect| effect == Effect::Broke)).count()]
}

fn symbol(effect: Option<Effect>) -> char {
    match effect {
        Some(Effect::Falsified | Effect::Incidental) => 'X',
        Some(Effect::Broke | Effect::Unstable | Effect::Unviable) => '!',
        Some(Effect::ChangedBoth | Effect::ChangedOne) => '~',
        Some(Effect::Unnoticed) => '.',
        None => ' ',
    }
}

fn figures(row: &MatrixRow) -> [String; 4] {
    let tried = row.effects.iter().flatten().count();
    let stable = format!("{}/{}", row.stability.same, row.stability.attempts);
    [format!("{}/{tried}", row.detected().len()), stable, row.page_loads.to_string(), row.reached.to_string()]
}

fn conclusions(matrix: &KillMatrix, clean: Option<&CleanRuns>) -> Vec<String> {
    let ([detected, broke], mutants) = (detection_counts(matrix), plural(matrix.mutants.len(), "mutant"));
    let which = matrix
        .sample
        .map_or("under falsifiedBy".to_owned(), |sample| format!("drawn with seed {}", sample.seed));
    let mut lines = vec![format!(
        "Of {mutants} {which}, the relations detect {detected}; {broke} more only break a step."
    )];
    if let Some(CleanRuns { runs, verdicts }) = clean {
        let count = |verdict| verdicts.get(&verdict).copied().unwrap_or(0);
        lines.push(format!(
            "{} gave {} and {} inconclusive among {} verdicts.",
            plural(*runs, "clean run"),
            plural(count(Verdict::Violation), "false violation"),
            count(Verdict::Inconclusive),
            verdicts.values().sum::<usize>()
        ));
    }
    for MatrixRow { id, redundant_beside, skip_reason, .. } in &matrix.relations {
        lines.extend(
            skip_reason.iter().map(|skip_reason| format!("{id} was not tried to the end: {skip_reason}")),
        );
        lines.extend(
            redundant_beside.iter().map(|other| {
                format!("{id} is redundant on these mutants: {other} detects all that it does.")
            }),
        );
    }
    let functions = plural(matrix.unreached.values().map(Vec::len).sum(), "function");
    lines.extend(matrix.reached.map(|reached| {
        format!(
            "The relations reach {reached} of {} mutants. None enters {functions}, in {}.",
            matrix.total,
            plural(matrix.unreached.len(), "file")
        )
    }));
    lines
}

fn table(out: &mut dyn Write, matrix: &KillMatrix, clean: Option<&CleanRuns>) -> io::Result<()> {
    let width = matrix.relations.iter().map(|row| row.id.len()).max().unwrap_or(0).max("relation".len());
    let numbers: String = (1..=matrix.mutants.len()).map(|number| (number % 10).to_string()).collect();
    writeln!(
        out,
        "{}",
        style(format!("{:width$}      detects stable loads reaches  {numbers}", "relation")).bold()
    )?;
    for row in &matrix.relations {
        let ([detects, stable, loads, reaches], symbols) =
            (figures(row), String::from_iter(row.effects.iter().copied().map(symbol)));
        writeln!(
            out,
            "{:width$}  {:3} {detects:>7} {stable:>6} {loads:>5} {reaches:>7}  {}",
            row.id,
            row.template,
            symbols.trim_end()
        )?;
    }
    writeln!(out, "{}\n", style(LEGEND).dim())?;
    for (index, mutant) in matrix.mutants.iter().enumerate() {
        let is_detected = matrix.relations.iter().any(|row| row.detected().contains(&index));
        if is_detected || matrix.sample.is_none() {
            writeln!(
                out,
                "{:>3} {} {} at {}",
                index + 1,
                mutant.mutant,
                mutant.operator,
                printable(&mutant.at)
            )?;
        }
    }
    writeln!(out, "\n{}", printable(&conclusions(matrix, clean).join("\n")))?;
    let mut files: Vec<_> = matrix.unreached.iter().collect();
    files.sort_by_key(|(_, functions)| std::cmp::Reverse(functions.len()));
    for (path, functions) in files.iter().take(MAX_NAMED) {
        let names = console::truncate_str(&functions.join(", "), 100, "…").into_owned();
        writeln!(out, "{}", printable(&format!("  {path} ({}): {names}", functions.len())))?;
    }
    if files.len() > MAX_NAMED { writeln!(out, "  The HTML and JSON reports name all.") } else { Ok(()) }
}

fn html(out: &mut dyn Write, matrix: &KillMatrix, clean: Option<&CleanRuns>) -> io::Result<()> {
    writeln!(
        out,
        "{}\n<h1>The relations, by mutant</h1>",
        html_head("Falsum: relations by mutant", STYLE, "")
    )?;
    conclusions(matrix, clean).iter().try_for_each(|line| writeln!(out, "<p>{}</p>", markup(line)))?;
    let numbers: String = (1..=matrix.mutants.len())
        .map(|number| format!(r##"<th><a href="#m{number}">{number}</a>"##))
        .collect();
    writeln!(
        out,
        r#"<div class="matrix"><table><tr><th>Relation<th>Detects<th>Stable<th>Page loads<th>Reaches{numbers}"#
    )?;
    for row in &matrix.relations {
        write!(
            out,
            "<tr><th>{} <small>{}, {}</small><td>{}",
            markup(&row.id),
            row.template,
            row.state,
            figures(row).join("<td>")
        )?;
        for effect in &row.effects {
            let name = effect.map_or("not reached".to_owned(), Effect::name);
            write!(out, r#"<td class="{name}" title="{name}">{}"#, symbol(*effect))?;
        }
    }
    writeln!(out, "</table></div><p><small>{LEGEND}</small></p><h2>Mutants</h2><ol>")?;
    for (number, mutant) in (1..).zip(&matrix.mutants) {
        let (at, diff) = (markup(&mutant.at), markup(&mutant.diff));
        writeln!(
            out,
            r#"<li id="m{number}">{} {} at <code>{at}</code><pre>{diff}</pre>"#,
            mutant.mutant, mutant.operator
        )?;
    }
    writeln!(out, "</ol><h2>Unreached</h2>")?;
    for (path, functions) in &matrix.unreached {
        let entries: String = functions.iter().map(|name| format!("<li>{}</li>", markup(name))).collect();
        writeln!(
            out,
            "<details><summary>{} ({})</summary><ul>{entries}</ul></details>",
            markup(path),
            functions.len()
        )?;
    }
    writeln!(out, "</html>")
}
