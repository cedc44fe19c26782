//! Writes the reports of `falsum web run`, `validate`, `check`, `peek` and `templates`, and holds the helpers that all
//! web reports share.

pub mod admission;
pub mod funnel;
mod html;
mod junit;
pub mod matrix;
pub mod triage;

use std::collections::BTreeSet;
use std::io::{self, Write};

use console::style;
use falsum_relations::catalogue::TEMPLATES;
use falsum_relations::{Outcome, Reading, RelationStatus, State, Verdict};
use serde_json::{Value, json};

use super::{plural, printable};
use crate::flags::Format;

/// The terminal names this many items of a kind. The other formats name all.
const MAX_NAMED: usize = 20;

fn write_json(out: &mut dyn Write, value: &Value) -> io::Result<()> {
    writeln!(out, "{value}")
}

/// Writes a JSON report with `framework` as its first key, which is how Falsum recognises its own reports.
fn write_report(out: &mut dyn Write, mut report: Value) -> io::Result<()> {
    report["version"] = json!(1);
    let about = format!(r#"{{"name":"Falsum","version":"{}"}}"#, env!("CARGO_PKG_VERSION"));
    writeln!(out, "{{\"framework\":{about},{}", &report.to_string()[1..])
}

/// Writes a user's text below a heading, in the column after the verdicts.
fn indented(out: &mut dyn Write, text: &str) -> io::Result<()> {
    printable(text)
        .lines()
        .try_for_each(|line| writeln!(out, "{:13} {}", "", console::truncate_str(line, 500, "…")))
}

pub fn outcomes(out: &mut dyn Write, outcomes: &[Outcome], format: Format) -> io::Result<()> {
    match format {
        Format::Html => html::write(out, outcomes),
        Format::Junit => junit::write(out, outcomes),
        Format::Ids => outcomes
            .iter()
            .filter(|outcome| outcome.verdict == Verdict::Violation)
            .try_for_each(|outcome| writeln!(out, "{}", outcome.id)),
        Format::Json => {
            let counts = Verdict::ALL
                .map(|verdict| (verdict.to_string().replace(' ', "-"), json!(count(outcomes, verdict))));
            let loads: u32 = outcomes.iter().map(|outcome| outcome.page_loads).sum();
            write_report(
                out,
                json!({ "verdicts": serde_json::Map::from_iter(counts), "pageLoads": loads, "relations": outcomes }),
            )
        }
        _ => table(out, outcomes),
    }
}

fn count(outcomes: &[Outcome], verdict: Verdict) -> usize {
    outcomes.iter().filter(|outcome| outcome.verdict == verdict).count()
}

pub fn summary(outcomes: &[Outcome]) -> String {
    let counts = Verdict::ALL.into_iter().filter(|verdict| count(outcomes, *verdict) > 0);
    let counts: Vec<String> =
        counts.map(|verdict| format!("{} {verdict}", count(outcomes, verdict))).collect();
    let observed = match outcomes.iter().filter(|outcome| outcome.state == State::Observed).count() {
        0 => String::new(),
        count => format!(" ({count} only observed)"),
    };
    let loads = outcomes.iter().map(|outcome| outcome.page_loads as usize).sum();
    format!(
        "{}{observed}: {}. {}.",
        plural(outcomes.len(), "relation"),
        counts.join(", "),
        plural(loads, "page load")
    )
}

/// The template, the state, the page loads and the stability.
fn facts(outcome: &Outcome) -> String {
    let Outcome { template, state, stability, page_loads, .. } = outcome;
    let bug = if outcome.is_known_bug { ", a known bug" } else { "" };
    let loads = plural(*page_loads as usize, "page load");
    format!(
        "{template} {}, {state}{bug}, {loads}, stable {}/{}",
        template.info().name,
        stability.same,
        stability.attempts
    )
}

/// What was found and where the evidence is, with at most `most` items of each kind.
fn details(outcome: &Outcome, most: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for (kind, items) in outcome.difference.lists() {
        lines.extend(items.iter().take(most).map(|item| format!("{kind}: {item}")));
        lines.extend(
            (items.len() > most)
                .then(|| format!("{kind}: and {} more, which --format json lists", items.len() - most)),
        );
    }
    lines.extend(outcome.notes.iter().map(|note| format!("note: {note}")));
    let shots = outcome.runs.iter().filter_map(|run| run.screenshot.as_ref());
    let folders: BTreeSet<_> = shots.chain(&outcome.traces).filter_map(|path| path.parent()).collect();
    lines.extend(folders.iter().map(|folder| format!("screenshots and traces: {}", folder.display())));
    lines
}

fn table(out: &mut dyn Write, outcomes: &[Outcome]) -> io::Result<()> {
    for outcome in outcomes {
        let verdict = style(format!("{:13}", outcome.verdict));
        let verdict = match outcome.verdict {
            Verdict::Pass => verdict.green(),
            Verdict::Violation => verdict.red().bold(),
            Verdict::Inconclusive => verdict.yellow(),
            Verdict::Skip | Verdict::OutOfDomain => verdict.dim(),
        };
        writeln!(out, "{verdict} {}  {}", style(&outcome.id).bold(), style(facts(outcome)).dim())?;
        indented(out, &[vec![outcome.reason.clone()], details(outcome, MAX_NAMED)].concat().join("\n"))?;
    }
    writeln!(out, "\n{}", summary(outcomes))
}

pub fn templates(out: &mut dyn Write, format: Format) -> io::Result<()> {
    if format == Format::Json {
        return write_json(out, &json!(TEMPLATES));
    }
    writeln!(out, "S is what the source shows, and F what the follow-up shows.\n")?;
    for entry in TEMPLATES {
        let name = style(format!("{:3} {:13}", entry.template, entry.name)).bold();
        writeln!(
            out,
            "{name} {}  The follow-up {}.\n{:22}Must hold: {}",
            entry.cost, entry.follow_up, "", entry.must_hold
        )?;
    }
    writeln!(out, "\nStart with A1, A7, B1 and B3: `falsum web new A1`.")
}

pub fn statuses(
    out: &mut dyn Write,
    statuses: &[RelationStatus],
    stale: &[&str],
    format: Format,
) -> io::Result<()> {
    let is_stale = |id: &str| stale.contains(&id);
    match format {
        Format::Ids => statuses.iter().try_for_each(|RelationStatus { id, .. }| writeln!(out, "{id}")),
        Format::Json => {
            let entries = statuses
                .iter()
                .map(|RelationStatus { id, template, state, .. }| json!({ "id": id, "template": template, "state": state, "isStale": is_stale(id) }));
            write_json(out, &json!({ "relations": entries.collect::<Vec<_>>() }))
        }
        _ => {
            statuses.iter().try_for_each(|RelationStatus { id, template, state, .. }| {
                writeln!(out, "{template:3} {state:9} {id}{}", if is_stale(id) { " (stale)" } else { "" })
            })?;
            writeln!(out, "{}, and no problem.", plural(statuses.len(), "relation"))
        }
    }
}

pub fn reading(out: &mut dyn Write, reading: &Reading, format: Format) -> io::Result<()> {
    if format == Format::Json {
        return write_json(out, &json!(reading));
    }
    let items = reading.items.as_deref().unwrap_or_default();
    for item in items {
        let fields: String = item.fields.iter().map(|(name, value)| format!("  {name} = {value}")).collect();
        writeln!(out, "{}{}", printable(&item.key), printable(&fields))?;
    }
    let distinct = items.iter().map(|item| &item.key).collect::<BTreeSet<_>>().len();
    let extent = match (items.len(), reading.shows_empty_state) {
        (0, true) if reading.items.is_some() => ", and the empty state".to_owned(),
        (0, _) => String::new(),
        _ => format!("; {distinct} distinct, on {}", plural(reading.pages as usize, "page")),
    };
    writeln!(out, "{}", printable(&format!("{} shows {reading}{extent}.", reading.url)))
}
