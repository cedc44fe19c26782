//! `results`, `show` and `status`: the commands that only read the store.

use std::collections::{BTreeMap, HashMap, HashSet};

use console::style;
use falsum_core::{FileReport, Judged, PlainReason, Reason, Report, Result, Route, Verdict};
use falsum_engine::{Scope, Stored, find_id, glob_set, text_of};
use falsum_mutate::Lines;
use globset::GlobSet;
use serde_json::json;

use super::{Context, decide, judge};
use crate::exit::Exit;
use crate::flags::{Filter, Format, Out};
use crate::progress::{note, warn};
use crate::report::diff::Diff;
use crate::report::findings::{self, Room};
use crate::report::{plural, printable, summary, write_json};

/// The stored report, with a word on standard error if it is empty or out of date.
pub fn read(context: &Context, which: Stored) -> Result<Report> {
    let report = falsum_engine::stored_report(context.project, which)?;
    if which == Stored::LastWhole && falsum_engine::has_unfinished_run(context.project) {
        note(
            "The last run has not finished, so this is the whole result before it. `falsum results --unfinished` shows how far it got.",
        );
    }
    let is_changed = |file: &&FileReport| {
        let now = std::fs::read(context.project.root().join(&file.path)).ok();
        now.is_none_or(|bytes| text_of(file.path.as_path(), bytes) != *file.source)
    };
    if report.files.is_empty() {
        note("No verdict is stored; start with `falsum run`.");
    } else if let Some(file) = report.files.iter().find(is_changed) {
        warn(&format!("{} has changed since these verdicts; `falsum run` renews them.", file.path));
    }
    decide::warn_of_stale(context.project)?;
    Ok(report)
}

/// A file's own name may look like a glob.
pub fn is_target(globs: &GlobSet, given: &[String], path: &str) -> bool {
    globs.is_match(path) || given.iter().any(|given| given.trim_start_matches("./") == path)
}

pub fn results(context: &Context, filter: Filter, unfinished: bool, out: Out) -> Result<Exit> {
    let filter = Filter { target: context.all_rooted(filter.target)?, ..filter }.or(&context.config.results);
    let Filter { status, target, line, operator, severity, limit } = &filter;
    let which = if unfinished || falsum_engine::is_running(context.project) {
        Stored::Latest
    } else {
        Stored::LastWhole
    };
    let (destination, mut report) = (context.config.destination(out)?, read(context, which)?);
    let settings = falsum_engine::stored_settings(context.project, which)?;
    let about = context.about(settings.as_ref(), None);
    if status.is_none()
        && target.is_none()
        && line.is_none()
        && operator.is_none()
        && severity.is_none()
        && limit.is_none()
    {
        destination.mutants(&report, &about, |out| judge::table(out, &report, Room::UNLIMITED))?;
        return Ok(Exit::Done);
    }

    let files = target.as_deref().map(glob_set).transpose()?;
    let lines: HashMap<&str, Lines> =
        report.files.iter().map(|file| (file.path.as_str(), Lines::new(&file.source))).collect();
    let is_chosen = |file: &FileReport, Judged { mutant, judgement }: &Judged| {
        status
            .as_ref()
            .is_none_or(|chosen| chosen.iter().any(|status| status.0.0.contains(&judgement.verdict)))
            && files
                .as_ref()
                .zip(target.as_ref())
                .is_none_or(|(globs, given)| is_target(globs, given, &file.path))
            && line.is_none_or(|line| lines[file.path.as_str()].line(mutant.span.start) == line)
            && operator
                .as_ref()
                .is_none_or(|chosen| chosen.iter().any(|operator| mutant.has_operator(operator.0)))
            && severity
                .as_ref()
                .is_none_or(|chosen| chosen.iter().any(|severity| severity.0 == mutant.operator.severity()))
    };
    let mut ranked: Vec<&Judged> =
        findings::gather(&report, is_chosen).into_iter().flat_map(|finding| finding.mutants).collect();
    ranked.sort_by_key(|judged| findings::rank(judged));
    let (matching, kept) = (ranked.len(), ranked.iter().take(limit.unwrap_or(usize::MAX)));
    let kept: HashSet<_> = kept.map(|judged| judged.mutant.id).collect();
    if destination.format == Format::Table {
        destination.write(|out| {
            findings::write(
                out,
                &report,
                &findings::gather(&report, |_, judged| kept.contains(&judged.mutant.id)),
                Room::UNLIMITED,
            )?;
            writeln!(out, "{} of {} that match.", kept.len(), plural(matching, "mutant"))
        })?;
    } else {
        report.retain(|_, judged| kept.contains(&judged.mutant.id));
        destination.mutants(&report, &about, |_| Ok(()))?;
    }
    Ok(Exit::Done)
}

pub fn show(context: &Context, id: &str, out: Out) -> Result<Exit> {
    let is_meant = |judged: &Judged| judged.mutant.id.to_string().starts_with(&id.to_lowercase());
    let is_judged =
        |(_, judged): (_, &Judged)| is_meant(judged) && judged.judgement.reason != Some(Reason::Pending);
    let is_latest = !falsum_engine::has_unfinished_run(context.project)
        || falsum_engine::stored_report(context.project, Stored::Latest)?.mutants().any(is_judged);
    let which = if is_latest { Stored::Latest } else { Stored::LastWhole };
    let (destination, mut report) = (context.brief_destination(out)?, read(context, which)?);
    if !report.mutants().any(|(_, judged)| is_meant(judged)) {
        // An id from `falsum list` is good before any run.
        report = falsum_engine::list(
            context.project,
            &Scope { extras: true, secondary: true, ..Scope::default() },
            &|_| {},
        )?;
    }
    let known: BTreeMap<String, _> =
        report.mutants().map(|found| (found.1.mutant.id.to_string(), found)).collect();
    let (file, judged) = find_id(&known, id)?;
    let (Judged { mutant, judgement }, lines) = (judged, Lines::new(&file.source));
    let output = falsum_engine::stored_output(context.project, which, mutant.id)?;
    let name = |id: &u32| report.tests.get(id).map(|test| test.name.as_str());
    let covering: Vec<&str> = judgement.covered_by.iter().filter_map(name).collect();
    let (killer, diff) = (judgement.killer.as_ref().and_then(name), Diff::new(&file.source, &lines, mutant));
    let (judged_on, fallback_reason) = judgement.route.names();
    destination.write(|out| match destination.format {
        Format::Ids => writeln!(out, "{}", mutant.id),
        Format::Json => write_json(
            out,
            &json!({
                "id": mutant.id.to_string(), "path": file.path, "item": mutant.item,
                "location": { "start": lines.position(mutant.span.start), "end": lines.position(mutant.span.end) },
                "mutatorName": mutant.operator.name(), "severity": mutant.operator.severity(),
                "original": file.source[mutant.span.range()], "replacement": mutant.replacement, "diff": diff.plain(),
                "status": judgement.verdict.status(), "verdict": judgement.verdict.name(), "statusReason": judgement.reason_text(),
                "judgedOn": judged_on, "fallbackReason": fallback_reason,
                "coveredBy": covering, "killedBy": Vec::from_iter(killer), "output": output,
            }),
        ),
        _ => {
            writeln!(out, "{}\nin {}\n", findings::headline(file, &lines, judged), style(printable(&mutant.item)).bold())?;
            diff.write(out, usize::MAX)?;
            let why = fallback_reason.or((judgement.route == Route::Plain).then_some(PlainReason::ONLY_PATH));
            let path = judged_on.map(|path| format!("the {path} path{}", why.map_or(String::new(), |why| format!(", because {why}"))));
            let advice = (judgement.verdict == Verdict::Survived).then(|| mutant.operator.advice());
            let covering = (!covering.is_empty()).then(|| format!("{}\n  {}", plural(covering.len(), "test"), covering.join("\n  ")));
            let output = (!output.trim().is_empty()).then(|| format!("\n{}", output.trim_matches('\n')));
            writeln!(out)?;
            let reason = judgement.reason_text();
            let facts = [
                ("Reason:", reason.as_deref()),
                ("Judged on:", path.as_deref()),
                ("To catch it:", advice),
                ("Run by:", covering.as_deref()),
                ("Killed by:", killer),
                ("Output:", output.as_deref()),
            ];
            let mut present = facts.into_iter().filter_map(|(label, text)| Some((label, text?)));
            present.try_for_each(|(label, text)| writeln!(out, "{} {}", style(label).bold(), printable(text)))
        }
    })?;
    Ok(Exit::Done)
}

pub fn status(context: &Context, out: Out) -> Result<Exit> {
    let (destination, report) = (context.brief_destination(out)?, read(context, Stored::Latest)?);
    let (tally, running) = (report.tally(), falsum_engine::is_running(context.project));
    let (total, pending) = (tally.sum(|_| true), tally.count(Verdict::Pending));
    destination.write(|out| match destination.format {
        Format::Ids => {
            let mut waiting = report.mutants().filter(|(_, judged)| judged.judgement.verdict == Verdict::Pending);
            waiting.try_for_each(|(_, judged)| writeln!(out, "{}", judged.mutant.id))
        }
        Format::Json => {
            let counts: BTreeMap<_, _> = Verdict::ALL.into_iter().map(|verdict| (verdict.name(), tally.count(verdict))).collect();
            write_json(out, &json!({ "running": running, "total": total, "judged": total - pending, "score": tally.score(), "counts": counts }))
        }
        _ if total == 0 => Ok(()),
        _ => {
            summary::write(out, &report)?;
            let state = match (running, pending) {
                (true, _) => " A run is going on.",
                (false, 0) => "",
                (false, _) => " `falsum run` goes on from here.",
            };
            writeln!(out, "{} of {} judged.{state}", total - pending, plural(total, "mutant"))
        }
    })?;
    Ok(Exit::Done)
}
