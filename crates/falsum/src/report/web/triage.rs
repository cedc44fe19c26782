//! Writes the report of `falsum web triage`: the relations that did not pass, grouped by their likely cause.

use std::io::{self, Write};

use console::style;
use falsum_relations::{Cause, Diagnosis, Verdict};
use serde_json::json;

use super::{indented, write_report};
use crate::flags::Format;

pub fn write(out: &mut dyn Write, diagnoses: &[Diagnosis], format: Format) -> io::Result<()> {
    match format {
        Format::Json => return write_report(out, json!({ "relations": diagnoses })),
        Format::Ids => return diagnoses.iter().try_for_each(|diagnosis| writeln!(out, "{}", diagnosis.id)),
        _ if diagnoses.is_empty() => {
            return writeln!(
                out,
                "No relation was violated or inconclusive when it last ran. `falsum web run` runs them."
            );
        }
        _ => {}
    }
    for group in diagnoses.chunk_by(|a, b| a.cause == b.cause) {
        let heading = match group[0].cause {
            Cause::App => "Likely the app",
            Cause::Relation => "Likely the relation",
            Cause::Harness => "Likely the harness",
            Cause::Drift => "Likely drift",
        };
        writeln!(out, "{}", style(format!("{heading} ({})", group.len())).bold())?;
        for Diagnosis {
            id, template, state, verdict, reason, because, evidence, bug, model_comment, ..
        } in group
        {
            writeln!(
                out,
                "{verdict:13} {}  {}",
                style(id).bold(),
                style(format!("{template}, {state}")).dim()
            )?;
            indented(out, &format!("{reason}\nbecause: {because}\n{}", evidence.join("\n")))?;
            bug.iter().try_for_each(|bug| indented(out, &format!("bug: {bug}")))?;
            model_comment
                .iter()
                .try_for_each(|comment| indented(out, &format!("a model's comment, unchecked: {comment}")))?;
        }
        writeln!(out)?;
    }
    let unmarked = diagnoses.iter().find(|found| found.verdict == Verdict::Violation && found.bug.is_none());
    unmarked.map_or(Ok(()), |found| {
        writeln!(out, "To mark one as a bug: falsum web triage --bug {} --why TEXT", found.id)
    })
}
