//! Reports: where they go, and the pieces of text that all of them share.

pub mod diff;
pub mod findings;
pub mod gate_result;
mod html;
pub mod json;
mod junit;
pub mod listing;
mod markdown;
pub mod plan;
pub mod read;
pub mod sarif;
pub mod summary;
pub mod triage;
pub mod web;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use falsum_core::{Error, Report, Result};
use falsum_engine::REPORT_MARK as MARK;
use falsum_sandbox::at_path;

use crate::flags::{Format, Out};

/// A format and a place to write it.
pub struct Destination {
    pub format: Format,
    pub file: Option<PathBuf>,
}

impl Destination {
    /// Checks the place now, so that a long run does not end with nowhere to write.
    pub fn new(out: Out) -> Result<Self> {
        let resolve = |path: PathBuf| {
            let path = std::path::absolute(&path).unwrap_or(path);
            let folder =
                path.parent().and_then(|folder| folder.canonicalize().ok()).filter(|folder| folder.is_dir());
            let place = folder
                .zip(path.file_name())
                .map(|(folder, name)| folder.join(name))
                .filter(|place| !place.is_dir());
            place.ok_or_else(|| {
                Error::Usage(format!(
                    "cannot write to {}: name a file in a folder that exists",
                    path.display()
                ))
            })
        };
        let is_code = |path: &&PathBuf| {
            falsum_mutate::language_of(path).is_some() || path.extension().is_some_and(|end| end == "toml")
        };
        if let Some(path) = out.output.as_ref().filter(is_code) {
            return Err(Error::Usage(format!(
                "cannot write to {}: a report does not belong in code or settings",
                path.display()
            )));
        }
        let file = out.output.map(resolve).transpose()?;
        if file.is_some() {
            console::set_colors_enabled(false);
        }
        Ok(Self { format: out.format.unwrap_or_default(), file })
    }

    /// Whether a person is reading along, who is better served by less.
    pub fn is_terminal(&self) -> bool {
        self.file.is_none() && io::stdout().is_terminal()
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let sink: Box<dyn Write> = match &self.file {
            Some(path) => Box::new(File::create(path).map_err(at_path(path))?),
            None => Box::new(io::stdout()),
        };
        let mut sink = BufWriter::new(sink);
        match content(&mut sink).and_then(|()| sink.flush()) {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }

    /// Writes a report's mutants in the chosen format. `table` writes the one for people.
    pub fn mutants(
        &self,
        report: &Report,
        about: &json::About,
        table: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.write(|out| match self.format {
            Format::Table => table(out),
            Format::Ids => report.mutants().try_for_each(|(_, judged)| writeln!(out, "{}", judged.mutant.id)),
            Format::Json => json::write(out, report, about),
            Format::Html => html::write(out, report, about),
            Format::Sarif => sarif::write(out, report, about),
            Format::Markdown => markdown::write(out, report, about),
            Format::Junit => junit::write(out, report),
        })
    }
}

/// Text that cannot steer a terminal: control characters are shown as escapes.
pub fn printable(text: &str) -> String {
    let is_steering = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let shown = text.chars().filter(|c| !matches!(c, '\r' | '\u{feff}'));
    shown.map(|c| if is_steering(c) { c.escape_unicode().to_string() } else { c.to_string() }).collect()
}

/// Text that stays text in XML and HTML.
fn markup(raw: &str) -> String {
    let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")];
    escapes.iter().fold(printable(raw), |text, (sign, escaped)| text.replace(sign, escaped))
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        0..10 if time.subsec_millis() > 0 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 0..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", seconds / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// Rounds down, so that a score just under a threshold never prints as the threshold.
pub fn percent(score: Option<f64>) -> String {
    score.map_or("-".to_owned(), |score| format!("{:.1}%", (score * 10.0 + 1e-9).floor() / 10.0))
}

pub fn cut(text: &str, length: usize) -> String {
    format!("{text:.length$}{}", if text.chars().count() > length { "…" } else { "" })
}

pub fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    writeln!(out, "{}", serde_json::to_string_pretty(value)?)
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The start of a web page that loads nothing. `allowed` is the rule for what it may use besides its style.
fn html_head(title: &str, style: &str, allowed: &str) -> String {
    format!(
        r#"<!doctype html>
{MARK}
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; {allowed}">
<title>{title}</title>
<style>{style}</style>"#
    )
}
