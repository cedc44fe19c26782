//! `doctor`: what was detected, which path each part takes and why, and what is missing.

use std::io::{self, Write};

use console::style;
use falsum_core::Result;
use falsum_engine::doctor::{Confined, LeftOut, Part, Path, diagnose};

use super::Context;
use crate::exit::Exit;
use crate::flags::{Format, How, Out, What};
use crate::progress::Progress;
use crate::report::{plural, printable, write_json};

pub fn doctor(context: &Context, what: What, how: How, out: Out) -> Result<Exit> {
    let (destination, progress) = (context.summary_destination(out)?, Progress::new());
    let (settings, _) = context.settings(how, &destination)?;
    let found =
        diagnose(context.project, &context.scope(what)?, &settings, &|event| progress.observe(event))?;
    destination.write(|out| match destination.format {
        Format::Json => write_json(out, &found),
        _ => {
            writeln!(out, "Project: {}", printable(&found.root))?;
            describe_confinement(out, &found.confinement)?;
            found.parts.iter().try_for_each(|part| describe(out, part))?;
            found
                .unjudged
                .iter()
                .try_for_each(|source| writeln!(out, "\nNot judged: {}", printable(&source.to_string())))?;
            found.left_out.iter().try_for_each(|LeftOut { place, files, reason }| {
                let (place, files) = (style(printable(place)).bold(), plural(*files, "file"));
                writeln!(out, "\n{place}  {files} left out unless a path names them: {reason}")
            })
        }
    })?;
    let is_lacking =
        found.confinement.missing.is_some() || found.parts.iter().any(|part| part.missing.is_some());
    Ok(if is_lacking { Exit::CannotJudge } else { Exit::Done })
}

fn describe_confinement(
    out: &mut dyn Write,
    Confined { kind, passed_over, missing }: &Confined,
) -> io::Result<()> {
    let mut said = kind.iter().map(ToString::to_string).chain(missing.clone());
    said.try_for_each(|text| writeln!(out, "Confinement: {}", printable(&text)))?;
    passed_over.iter().try_for_each(|fault| writeln!(out, "  Not by {}", printable(fault)))
}

fn describe(out: &mut dyn Write, part: &Part) -> io::Result<()> {
    writeln!(
        out,
        "\n{}  {}, {} in {}",
        style(printable(part.target.as_ref().unwrap_or(&part.folder))).bold(),
        Vec::from_iter(part.languages.iter().copied()).join(" and "),
        plural(part.mutants, "mutant"),
        plural(part.files, "file")
    )?;
    let path = part.path.zip(part.reason.as_ref()).map(|(path, reason)| match path {
        Path::Switched => format!("switched, with one build for all mutants: {reason}"),
        Path::Plain => format!("plain, with a build for each mutant: {reason}"),
    });
    for (label, text) in [("Runner:", &part.runner), ("Path:", &path), ("Missing:", &part.missing)] {
        text.iter().try_for_each(|text| writeln!(out, "  {label:9}{}", printable(text)))?;
    }
    Ok(())
}
