//! `run` and `test`: the commands that judge mutants, and the exit code that follows.

use std::io::{self, Write};
use std::time::Instant;

use console::style;
use falsum_core::{Error, Observer, Report, Result, Verdict};
use falsum_engine::{Outcome, Scope, Settings};
use falsum_sandbox::{Stop, StopReason};

use super::{Context, decide};
use crate::exit::Exit;
use crate::flags::{Format, How, Out, What};
use crate::progress::{Progress, note, print_error, tell};
use crate::report::findings::{self, Room};
use crate::report::json::About;
use crate::report::{Destination, duration, percent, plural, summary};

/// On a terminal the worst gaps should not scroll out of sight.
const SCREENFUL: Room = Room { functions: 6, mutants_each: 3 };

pub fn run(context: &Context, what: What, how: How, out: Out, stop: &Stop) -> Result<Exit> {
    let (scope, destination) = (context.scope(what)?, Destination::new(out.or(&context.config.out))?);
    let campaign = |settings: &Settings, observe: Observer| {
        falsum_engine::run(context.project, &scope, settings, stop, observe)
    };
    let room = if destination.is_terminal() { SCREENFUL } else { Room::UNLIMITED };
    judge(context, Some(&scope), how, &destination, campaign, |out, report| table(out, report, room))
}

/// `-` stands for those on standard input.
pub fn given_ids(given: &[String]) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for id in given {
        let text = if id == "-" {
            io::read_to_string(io::stdin())
                .map_err(|error| Error::Usage(format!("cannot read ids: {error}")))?
        } else {
            id.clone()
        };
        ids.extend(ids_in(&text).map(str::to_owned));
    }
    Ok(ids)
}

pub fn test(context: &Context, given: &[String], how: How, out: Out) -> Result<Exit> {
    let ids = given_ids(given)?;
    let campaign = |settings: &Settings, observe: Observer| {
        falsum_engine::retest(context.project, &ids, settings, &Stop::on_signals()?, observe)
    };
    judge(context, None, how, &context.config.destination(out)?, campaign, |out, report| {
        findings::write(out, report, &findings::gather(report, |_, _| true), Room::UNLIMITED)?;
        writeln!(out, "{}", summary::headline(&report.tally()))
    })
}

pub fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c == ',' || c == '\u{feff}').filter(|id| !id.is_empty())
}

fn judge(
    context: &Context,
    scope: Option<&Scope>,
    how: How,
    destination: &Destination,
    campaign: impl FnOnce(&Settings, Observer) -> Result<Outcome>,
    table: impl FnOnce(&mut dyn Write, &Report) -> io::Result<()>,
) -> Result<Exit> {
    let (settings, min_score) = context.settings(how, destination)?;
    let (began, progress) = (Instant::now(), Progress::new());
    let Outcome { report, stopped, code, missing } = campaign(&settings, &|event| progress.observe(event))?;
    drop(progress);
    let tally = report.tally();
    let pending = plural(tally.count(Verdict::Pending), "mutant");
    if stopped == Some(StopReason::Abandoned) {
        return Err(Error::Stopped);
    } else if stopped == Some(StopReason::Interrupted) {
        tell(&format!("Interrupted with {pending} pending. The same command goes on from here."));
        return Ok(Exit::Interrupted);
    }
    decide::warn_of_stale(context.project)?;
    if report.files.is_empty() {
        note("There is no mutant in scope.");
    } else {
        tell(&format!("Done in {}: {}.\n", duration(began.elapsed()), summary::routes(&report)));
    }
    let origin = scope.map(|scope| context.origin(scope, &settings, code, None));
    let about = About { origin, ..context.about(Some(&settings), min_score) };
    publish(destination, &report, &about, |out| table(out, &report))?;
    if stopped.is_some() {
        note(&format!(
            "Stopped at the time limit with {pending} pending. The same command goes on from here."
        ));
    }
    match missing {
        Some(missing) => Err(Error::CannotJudge(format!("{pending} could not be judged: {missing}"))),
        None => Ok(exit(&report, min_score, stopped.is_some())),
    }
}

/// Writes a report, and says the score if it would not be seen.
pub fn publish(
    destination: &Destination,
    report: &Report,
    about: &About,
    table: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    destination.mutants(report, about, table)?;
    if destination.format != Format::Table || destination.file.is_some() {
        tell(&console::strip_ansi_codes(&summary::headline(&report.tally())));
    }
    Ok(())
}

pub fn exit(report: &Report, min_score: Option<f64>, stopped: bool) -> Exit {
    let (exit, problem) = weigh(report, min_score, stopped);
    problem.inspect(|problem| print_error(problem));
    exit
}

/// The exit code, with the problem if it is a failure.
pub fn weigh(report: &Report, min_score: Option<f64>, stopped: bool) -> (Exit, Option<String>) {
    let tally = report.tally();
    if !stopped && tally.score().is_none() && tally.count(Verdict::Error) + tally.count(Verdict::Flaky) > 0 {
        let problem = "no mutant could be judged; `falsum results --status error,flaky` says why";
        return (Exit::CannotJudge, Some(problem.to_owned()));
    }
    let score = if stopped { tally.reachable_score() } else { tally.assured_score() };
    match min_score.filter(|needed| score.is_some_and(|score| score < *needed)) {
        Some(needed) => {
            let counting = match (stopped, tally.sum(Verdict::is_unsettled)) {
                (true, _) => " even if every pending mutant is detected",
                (false, 0) => "",
                (false, _) => " with unsettled mutants taken as undetected",
            };
            let score = percent(score);
            (
                Exit::Failed,
                Some(format!("the score is {score}{counting}, which is below the threshold of {needed}%")),
            )
        }
        None => match report.unjudged.first().filter(|_| min_score.is_some_and(|needed| needed > 0.0)) {
            Some(first) => (
                Exit::Failed,
                Some(format!(
                    "no threshold is met until all source is judged or excluded, and {} is not",
                    first.path
                )),
            ),
            None if stopped => (Exit::TimeLimit, None),
            None => (Exit::Done, None),
        },
    }
}

/// The gaps, then the files, then the score, so that the score is what stays on the screen.
pub fn table(out: &mut dyn Write, report: &Report, room: Room) -> io::Result<()> {
    if report.files.is_empty() {
        return summary::write_unjudged(out, report);
    }
    let gaps = findings::gather(report, |_, judged| judged.judgement.verdict.is_undetected());
    let left_out = findings::write(out, report, &gaps, room)?;
    summary::write(out, report)?;
    if let Some(worst) = gaps.first() {
        writeln!(out, "\n{} {}", style("Next:").bold(), worst.next_step())?;
        writeln!(out, "Then check it with `falsum test {}`.", worst.mutants[0].mutant.id)?;
    }
    if left_out > 0 {
        writeln!(out, "`falsum results` shows the other {}.", plural(left_out, "undetected mutant"))?;
    }
    Ok(())
}
