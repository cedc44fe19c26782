//! The report on the relations themselves: relation by mutant, and the code that none reaches.

use std::collections::BTreeMap;
use std::io::{self, Write};

use console::style;
use falsum_engine::admission::{Appraisal, Effect, Row};
use falsum_relations::Verdict;
use serde::Serialize;
use serde_json::json;

use super::html::STYLE;
use super::write_report;
use crate::flags::Format;
use crate::report::{html_head, markup, plural, printable};

/// The terminal names this many files, and this many functions of each.
const MOST_NAMED: usize = 10;
const KEY: &str =
    "X detected, ! broke a step or was unstable, ~ changed the readings, . unnoticed, blank not reached";

/// What admitted relations have given on the unchanged app.
#[derive(Default, Serialize)]
pub struct Clean {
    pub runs: usize,
    pub verdicts: BTreeMap<Verdict, usize>,
}

pub fn write(
    out: &mut dyn Write,
    appraisal: &Appraisal,
    clean: Option<&Clean>,
    format: Format,
) -> io::Result<()> {
    match format {
        Format::Json => {
            let mut report = json!(appraisal);
            let [detected, broke] = tally(appraisal);
            report["detected"] = json!(detected);
            report["onlyBroke"] = json!(broke);
            report["clean"] = json!(clean);
            write_report(out, report)
        }
        Format::Html => html(out, appraisal, clean),
        _ => table(out, appraisal, clean),
    }
}

/// How many mutants any relation detects, and how many others leave one inconclusive.
fn tally(appraisal: &Appraisal) -> [usize; 2] {
    let any = |index: usize, holds: fn(Effect) -> bool| {
        appraisal.relations.iter().any(|row| row.effects[index].is_some_and(holds))
    };
    let (detected, others): (Vec<_>, Vec<_>) =
        (0..appraisal.mutants.len()).partition(|index| any(*index, Effect::is_detected));
    [detected.len(), others.into_iter().filter(|index| any(*index, |effect| effect == Effect::Broke)).count()]
}

fn sign(effect: Option<Effect>) -> char {
    match effect {
        Some(Effect::Falsified | Effect::Incidental) => 'X',
        Some(Effect::Broke | Effect::Unstable | Effect::Unviable) => '!',
        Some(Effect::ChangedBoth | Effect::ChangedOne) => '~',
        Some(Effect::Unnoticed) => '.',
        None => ' ',
    }
}

fn figures(row: &Row) -> [String; 4] {
    let tried = row.effects.iter().flatten().count();
    let stable = format!("{}/{}", row.stability.same, row.stability.attempts);
    [format!("{}/{tried}", row.detected().len()), stable, row.page_loads.to_string(), row.reached.to_string()]
}

fn conclusions(appraisal: &Appraisal, clean: Option<&Clean>) -> Vec<String> {
    let ([detected, broke], mutants) = (tally(appraisal), plural(appraisal.mutants.len(), "mutant"));
    let which = appraisal
        .draw
        .map_or("under falsifiedBy".to_owned(), |draw| format!("drawn with seed {}", draw.seed));
    let mut lines = vec![format!(
        "Of {mutants} {which}, the relations detect {detected}; {broke} more only break a step."
    )];
    if let Some(Clean { runs, verdicts }) = clean {
        let count = |verdict| verdicts.get(&verdict).copied().unwrap_or(0);
        lines.push(format!(
            "{} gave {} and {} inconclusive among {} verdicts.",
            plural(*runs, "clean run"),
            plural(count(Verdict::Violation), "false violation"),
            count(Verdict::Inconclusive),
            verdicts.values().sum::<usize>()
        ));
    }
    for Row { id, redundant_beside, obstacle, .. } in &appraisal.relations {
        lines.extend(obstacle.iter().map(|obstacle| format!("{id} was not tried to the end: {obstacle}")));
        lines.extend(
            redundant_beside.iter().map(|other| {
                format!("{id} is redundant on these mutants: {other} detects all that it does.")
            }),
        );
    }
    let functions = plural(appraisal.unreached.values().map(Vec::len).sum(), "function");
    lines.extend(appraisal.reached.map(|reached| {
        format!(
            "The relations reach {reached} of {} mutants. None enters {functions}, in {}.",
            appraisal.total,
            plural(appraisal.unreached.len(), "file")
        )
    }));
    lines
}

fn table(out: &mut dyn Write, appraisal: &Appraisal, clean: Option<&Clean>) -> io::Result<()> {
    let width = appraisal.relations.iter().map(|row| row.id.len()).max().unwrap_or(0).max("relation".len());
    let numbers: String = (1..=appraisal.mutants.len()).map(|number| (number % 10).to_string()).collect();
    writeln!(
        out,
        "{}",
        style(format!("{:width$}      detects stable loads reaches  {numbers}", "relation")).bold()
    )?;
    for row in &appraisal.relations {
        let ([detects, stable, loads, reaches], signs) =
            (figures(row), String::from_iter(row.effects.iter().copied().map(sign)));
        writeln!(
            out,
            "{:width$}  {:3} {detects:>7} {stable:>6} {loads:>5} {reaches:>7}  {}",
            row.id,
            row.template,
            signs.trim_end()
        )?;
    }
    writeln!(out, "{}\n", style(KEY).dim())?;
    for (index, mutant) in appraisal.mutants.iter().enumerate() {
        let is_detected = appraisal.relations.iter().any(|row| row.detected().contains(&index));
        if is_detected || appraisal.draw.is_none() {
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
    writeln!(out, "\n{}", printable(&conclusions(appraisal, clean).join("\n")))?;
    let mut files: Vec<_> = appraisal.unreached.iter().collect();
    files.sort_by_key(|(_, functions)| std::cmp::Reverse(functions.len()));
    for (path, functions) in files.iter().take(MOST_NAMED) {
        let names = console::truncate_str(&functions.join(", "), 100, "…").into_owned();
        writeln!(out, "{}", printable(&format!("  {path} ({}): {names}", functions.len())))?;
    }
    if files.len() > MOST_NAMED { writeln!(out, "  The HTML and JSON reports name all.") } else { Ok(()) }
}

fn html(out: &mut dyn Write, appraisal: &Appraisal, clean: Option<&Clean>) -> io::Result<()> {
    writeln!(
        out,
        "{}\n<h1>The relations, by mutant</h1>",
        html_head("Falsum: relations by mutant", STYLE, "")
    )?;
    conclusions(appraisal, clean).iter().try_for_each(|line| writeln!(out, "<p>{}</p>", markup(line)))?;
    let numbers: String = (1..=appraisal.mutants.len())
        .map(|number| format!(r##"<th><a href="#m{number}">{number}</a>"##))
        .collect();
    writeln!(
        out,
        r#"<div class="matrix"><table><tr><th>Relation<th>Detects<th>Stable<th>Page loads<th>Reaches{numbers}"#
    )?;
    for row in &appraisal.relations {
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
            write!(out, r#"<td class="{name}" title="{name}">{}"#, sign(*effect))?;
        }
    }
    writeln!(out, "</table></div><p><small>{KEY}</small></p><h2>Mutants</h2><ol>")?;
    for (number, mutant) in (1..).zip(&appraisal.mutants) {
        let (at, diff) = (markup(&mutant.at), markup(&mutant.diff));
        writeln!(
            out,
            r#"<li id="m{number}">{} {} at <code>{at}</code><pre>{diff}</pre>"#,
            mutant.mutant, mutant.operator
        )?;
    }
    writeln!(out, "</ol><h2>Unreached</h2>")?;
    for (path, functions) in &appraisal.unreached {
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
