//! Writes the outcomes of relations as one HTML page, which has no script and embeds the screenshots and traces.

use std::io::{self, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use falsum_relations::{Outcome, Verdict};
use falsum_sandbox::at_path;

use super::{facts, summary};
use crate::report::{html_head, markup};

pub const STYLE: &str = include_str!("style.css");

pub fn write(out: &mut dyn Write, outcomes: &[Outcome]) -> io::Result<()> {
    let head = html_head("Falsum: relations", STYLE, "img-src data:");
    writeln!(
        out,
        r#"{head}
<h1>Relations</h1>
<p>{}</p>"#,
        summary(outcomes)
    )?;
    let mut worst_first: Vec<&Outcome> = outcomes.iter().collect();
    worst_first.sort_by_key(|outcome| {
        (outcome.verdict != Verdict::Violation, outcome.verdict != Verdict::Inconclusive)
    });
    worst_first.into_iter().try_for_each(|outcome| relation(out, outcome))?;
    writeln!(out, "</html>")
}

fn relation(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let Outcome { id, verdict, .. } = outcome;
    let open = if *verdict == Verdict::Violation { " open" } else { "" };
    let owner = outcome.owner.as_ref().map_or(String::new(), |owner| format!(" Owner: {owner}."));
    writeln!(
        out,
        r#"<details id="{id}" class="{verdict}"{open}><summary><b>{verdict}</b> <strong>{id}</strong> <small>{}</small>"#,
        facts(outcome)
    )?;
    writeln!(out, "<p>{}</p></summary>", markup(&outcome.reason))?;
    writeln!(
        out,
        "<p>{}</p>",
        markup(&format!("Must hold: {}. In {}.{owner}", outcome.operator, outcome.file))
    )?;
    for (kind, items) in outcome
        .difference
        .lists()
        .into_iter()
        .chain([("notes", &outcome.notes)])
        .filter(|(_, items)| !items.is_empty())
    {
        let entries: String = items.iter().map(|item| format!("<li>{}</li>", markup(item))).collect();
        writeln!(out, "<h2>{kind} ({})</h2><ul>{entries}</ul>", items.len())?;
    }
    writeln!(out, r#"<div class="runs">"#)?;
    for run in &outcome.runs {
        let [name, url, shows] = [&run.name, &run.url, &run.shows].map(|text| markup(text));
        writeln!(
            out,
            "<figure><figcaption><strong>{name}</strong>: {shows}<br><code>{url}</code></figcaption>"
        )?;
        if let Some(path) = &run.screenshot {
            writeln!(
                out,
                r#"<div><img alt="The page of {name}" src="data:image/png;base64,{}"></div>"#,
                encoded(path)?
            )?;
        }
        writeln!(out, "</figure>")?;
    }
    writeln!(out, "</div>")?;
    if !outcome.traces.is_empty() {
        writeln!(out, "<p>Traces, for <code>npx playwright show-trace</code>:")?;
        for path in &outcome.traces {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            writeln!(
                out,
                r#"<a download="{id}-{name}" href="data:application/zip;base64,{}">{name}</a>"#,
                encoded(path)?
            )?;
        }
    }
    writeln!(out, "</details>")
}

fn encoded(path: &Path) -> io::Result<String> {
    Ok(STANDARD.encode(std::fs::read(path).map_err(at_path(path))?))
}
