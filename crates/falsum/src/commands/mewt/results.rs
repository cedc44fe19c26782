//! `results`, `print mutants` and `print mutant`: choosing entries, and their table, JSON and SARIF.

use std::io::{self, Write};

use console::style;
use falsum_core::{Error, Result, Verdict};
use falsum_engine::mewt_index::{Entry, FileVersion, LastVerdict};
use falsum_mutate::{Lines, Span};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::flags::{Filter, Format, Results};
use super::terms::{self, Status};
use super::{Campaign, print};
use crate::report::listing::short;
use crate::report::{plural, printable, sarif, write_json};

type Chosen<'a> = [(&'a FileVersion, &'a Entry)];

pub fn select(
    versions: &[FileVersion],
    keep: impl Fn(&FileVersion, &Entry) -> bool,
) -> Vec<(&FileVersion, &Entry)> {
    let all = versions.iter().flat_map(|version| version.entries.iter().map(move |entry| (version, entry)));
    all.filter(|(version, entry)| keep(version, entry)).collect()
}

pub fn file_hash(text: &[u8]) -> String {
    format!("{:x}", Sha256::digest(text))
}

pub fn status(entry: &Entry) -> Option<Status> {
    entry.last.as_ref().map(|last| last.verdict.into())
}

/// Each file's entries, with its lines.
fn by_file<'a>(
    chosen: &'a Chosen,
) -> impl Iterator<Item = (&'a FileVersion, Lines<'a>, impl Iterator<Item = &'a Entry>)> {
    let files = chosen.chunk_by(|(a, _), (b, _)| a.number == b.number);
    files.map(|own| (own[0].0, Lines::new(&own[0].0.source), own.iter().map(|(_, entry)| *entry)))
}

impl Campaign<'_> {
    pub fn results(&self, request: &Results) -> Result<()> {
        let Results { filter, id, all, status: wanted, language, verbose, format } = request;
        // A severity alone still means the uncaught ones.
        let is_filtered = filter.target.is_some() || filter.line.is_some() || filter.mutation_types.is_some();
        let shows_all = *all || is_filtered || id.is_some() || language.is_some();
        let wanted = wanted.or((!shows_all).then_some(Status::Uncaught));
        let (versions, passes) = (self.index.versions()?, self.filter(filter)?);
        let chosen = select(&versions, |version, entry| {
            status(entry).is_some_and(|status| wanted.is_none_or(|wanted| wanted == status))
                && id.is_none_or(|id| id == entry.number)
                && language
                    .as_ref()
                    .is_none_or(|word| terms::is_language(word, terms::language(&version.path)))
                && passes(version, entry)
        });
        self.write(&chosen, *format, true, *verbose)
    }

    pub fn mutants(&self, filter: &Filter, tested: Option<bool>, format: Format) -> Result<()> {
        let (versions, passes) = (self.index.versions()?, self.filter(filter)?);
        let chosen = select(&versions, |version, entry| {
            tested.is_none_or(|tested| tested == entry.last.is_some()) && passes(version, entry)
        });
        self.write(&chosen, format, false, false)
    }

    pub fn mutant(&self, number: i64) -> Result<()> {
        let versions = self.index.versions()?;
        let [(FileVersion { source, .. }, entry)] = select(&versions, |_, entry| entry.number == number)[..]
        else {
            return Err(Error::Usage(format!("no mutant has the id {number}; `print mutants` lists them")));
        };
        let text = Span::from(0..source.len()).splice(source, entry.span, &entry.replacement);
        let is_watched = io::IsTerminal::is_terminal(&io::stdout());
        print(|out| write!(out, "{}", if is_watched { printable(&text) } else { text }))
    }

    fn filter(&self, filter: &Filter) -> Result<impl Fn(&FileVersion, &Entry) -> bool> {
        let Filter { target, line, mutation_types, severity } = filter;
        let matches = self.matcher(target.as_slice())?;
        let operators = mutation_types.as_ref().map(|slugs| self.operators(slugs));
        Ok(move |version: &FileVersion, entry: &Entry| {
            let line_at = |offset: usize| 1 + version.source[..offset].matches('\n').count();
            (target.is_none() || matches(&version.path))
                && (operators.is_none() || terms::is_chosen(operators.as_deref(), entry.operator))
                && severity.as_ref().is_none_or(|wanted| wanted.contains(&terms::severity(entry.operator)))
                && line
                    .is_none_or(|line| (line_at(entry.span.start)..=line_at(entry.span.end)).contains(&line))
        })
    }

    fn write(&self, chosen: &Chosen, format: Format, has_outcomes: bool, verbose: bool) -> Result<()> {
        self.warn_of_old(by_file(chosen).map(|(version, ..)| version));
        print(|out| match format {
            Format::Table => {
                table(out, self, chosen, verbose)?;
                writeln!(out, "{}", plural(chosen.len(), "mutant"))
            }
            Format::Ids => chosen.iter().try_for_each(|(_, entry)| writeln!(out, "{}", entry.number)),
            Format::Json => write_json(out, &self.json(chosen, has_outcomes)),
            Format::Sarif => write_json(out, &self.sarif(chosen)),
        })
    }

    fn json(&self, chosen: &Chosen, has_outcomes: bool) -> Value {
        let mut each = Vec::new();
        for (version, lines, entries) in by_file(chosen) {
            let (hash, language) = (file_hash(version.source.as_bytes()), terms::language(&version.path));
            let target = json!({ "id": version.number, "path": self.path(version), "file_hash": hash, "language": language });
            for Entry { number, operator, span, replacement, last, .. } in entries {
                let mutant = json!({
                    "id": number, "target_id": version.number, "mutation_slug": terms::slug(*operator),
                    "byte_offset": span.start, "line_offset": lines.line(span.start) - 1,
                    "old_text": version.source[span.range()], "new_text": replacement,
                });
                let mut one = json!({ "mutant": mutant, "target": target });
                if let Some(last) = last.as_ref().filter(|_| has_outcomes) {
                    one["outcome"] = json!({
                        "mutant_id": number, "status": Status::from(last.verdict), "output": output(last),
                        "time": last.time, "duration_ms": last.duration.as_millis(),
                    });
                }
                each.push(one);
            }
        }
        json!({ if has_outcomes { "results" } else { "mutants" }: each })
    }

    fn sarif(&self, chosen: &Chosen) -> Value {
        let mut results = Vec::new();
        for (version, lines, entries) in by_file(chosen) {
            let file = json!({ "uri": sarif::uri(&self.path(version)) });
            for entry in entries.filter(|entry| status(entry) == Some(Status::Uncaught)) {
                let text = format!(
                    "Uncaught mutant: '{}' -> '{}'",
                    &version.source[entry.span.range()],
                    entry.replacement
                );
                let place = json!({ "artifactLocation": file, "region": { "startLine": lines.line(entry.span.start) } });
                results.push(json!({
                    "ruleId": terms::slug(entry.operator), "level": "warning",
                    "message": { "text": sarif::message(&text) }, "locations": [{ "physicalLocation": place }],
                }));
            }
        }
        // Code hosts follow their alerts by the tool's name, and its page explains the slugs.
        let name = self.program.name();
        let page = format!("https://github.com/trailofbits/{name}");
        let driver = json!({ "name": name, "version": env!("CARGO_PKG_VERSION"), "informationUri": page });
        json!({ "version": "2.1.0", "$schema": sarif::SCHEMA, "runs": [{ "tool": { "driver": driver }, "results": results }] })
    }
}

/// Falsum's own verdict comes first, where the status does not say it all.
fn output(LastVerdict { verdict, reason, output, .. }: &LastVerdict) -> String {
    match reason.as_ref().filter(|_| *verdict != Verdict::Killed) {
        Some(reason) if reason.starts_with(verdict.name()) => format!("{reason}\n{output}"),
        Some(reason) => format!("{}: {reason}\n{output}", verdict.name()),
        None => output.clone(),
    }
}

pub fn table(out: &mut dyn Write, campaign: &Campaign, chosen: &Chosen, verbose: bool) -> io::Result<()> {
    for (version, lines, entries) in by_file(chosen) {
        writeln!(
            out,
            "{} ({})",
            style(printable(&campaign.path(version))).bold(),
            terms::language(&version.path)
        )?;
        for entry in entries {
            let status = status(entry).map_or("Untested".to_owned(), |status| format!("{status:?}"));
            let (old, new) = (short(&version.source[entry.span.range()]), short(&entry.replacement));
            let (slug, line) = (terms::slug(entry.operator), lines.line(entry.span.start));
            let (old, new) = (style(old).red(), style(new).green());
            writeln!(out, "  {status:8} | [{slug} {}] Line {line}: {old} → {new}", entry.number)?;
            if let Some(last) = entry.last.as_ref().filter(|_| verbose) {
                writeln!(out, "    {}, {} ms", last.time, last.duration.as_millis())?;
                printable(&output(last)).lines().try_for_each(|line| writeln!(out, "    {line}"))?;
            }
        }
    }
    Ok(())
}
