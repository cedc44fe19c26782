//! Writes the report of `falsum web propose`: how far each proposal got towards admission, and what stopped it.

use std::io::{self, Write};

use console::style;
use falsum_relations::Tokens;
use falsum_relations::catalogue::Template;
use serde::Serialize;
use serde_json::json;

use super::{indented, write_report};
use crate::flags::Format;
use crate::report::plural;

/// The last stage that a proposal has passed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Admitted,
    Validated,
    Suspect,
    Runnable,
    Proposed,
}

#[derive(Serialize)]
pub struct FunnelEntry {
    pub id: String,
    pub template: Template,
    pub stage: Stage,
    pub reason: String,
    /// `None` if it was dropped.
    pub file: Option<String>,
}

pub struct Funnel {
    pub entries: Vec<FunnelEntry>,
    pub lists: usize,
    pub page_loads: u32,
    pub tokens: Option<Tokens>,
}

impl Funnel {
    fn counts(&self) -> [(&'static str, usize); 5] {
        let passed = |stage| self.entries.iter().filter(|entry| entry.stage <= stage).count();
        [
            ("proposed", passed(Stage::Proposed)),
            ("runnable", passed(Stage::Runnable)),
            ("validated", passed(Stage::Validated)),
            ("admitted", passed(Stage::Admitted)),
            ("suspect", passed(Stage::Suspect) - passed(Stage::Validated)),
        ]
    }
}

pub fn tokens(Tokens { input, output }: Tokens) -> String {
    format!("The model read {input} tokens and wrote {output}.")
}

pub fn summary(funnel: &Funnel) -> String {
    let counts = funnel.counts().map(|(name, count)| format!("{count} {name}")).join(", ");
    let (lists, loads) = (plural(funnel.lists, "list"), plural(funnel.page_loads as usize, "page load"));
    let advice =
        if funnel.lists == 0 { " Start from a page that shows a list, or allow more --pages." } else { "" };
    let used = funnel.tokens.map_or(String::new(), |used| format!(" {}", tokens(used)));
    format!("{counts}. Found {lists} in {loads}.{advice}{used}")
}

pub fn write(out: &mut dyn Write, funnel: &Funnel, format: Format) -> io::Result<()> {
    let Funnel { entries, lists, page_loads, tokens } = funnel;
    if format == Format::Json {
        let counts =
            serde_json::Map::from_iter(funnel.counts().map(|(name, count)| (name.to_owned(), json!(count))));
        return write_report(
            out,
            json!({ "funnel": counts, "proposals": entries, "lists": lists, "pageLoads": page_loads, "tokens": tokens }),
        );
    } else if format == Format::Ids {
        return entries
            .iter()
            .filter(|entry| entry.stage <= Stage::Suspect)
            .try_for_each(|entry| writeln!(out, "{}", entry.id));
    }
    let mut best_first: Vec<&FunnelEntry> = entries.iter().collect();
    best_first.sort_by_key(|entry| entry.stage);
    for FunnelEntry { id, template, stage, reason, file } in best_first {
        let (word, place) = match stage {
            Stage::Admitted => (style("admitted").green(), ""),
            Stage::Validated => (style("validated"), ""),
            Stage::Suspect => (style("suspect").red().bold(), ", a bug or a wrong relation"),
            Stage::Runnable => (style("dropped").dim(), ", not validated"),
            Stage::Proposed => (style("dropped").dim(), ", not runnable"),
        };
        let facts = format!(
            "{template} {}{place}{}",
            template.info().name,
            file.as_ref().map_or(String::new(), |file| format!(", in {file}"))
        );
        writeln!(out, "{word:13} {}  {}", style(id).bold(), style(facts).dim())?;
        indented(out, reason)?;
    }
    writeln!(out, "\n{}", summary(funnel))
}
