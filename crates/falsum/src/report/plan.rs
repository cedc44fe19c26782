//! A plan for people to read.

use std::io::{self, Write};
use std::time::Duration;

use console::style;
use falsum_engine::plan::{Choice, Patch, Plan, Proposal};

use super::{duration, plural, printable};

const MOST_KEY_LINES: usize = 8;

/// Shards need other machines, so they are never chosen unasked.
pub fn best(plan: &Plan) -> Option<&Proposal> {
    plan.proposals.iter().find(|proposal| proposal.fits && proposal.choice != Choice::Shards)
}

pub fn keys(patch: &Patch) -> String {
    toml::to_string(patch).expect("a patch has only plain values")
}

fn time(seconds: f64) -> String {
    match seconds {
        120.0..1200.0 => format!("{:.1} min", seconds / 60.0),
        10.0..120.0 => format!("{seconds:.0} s"),
        _ => duration(Duration::from_secs_f64(seconds)),
    }
}

pub fn write(out: &mut dyn Write, plan: &Plan) -> io::Result<()> {
    if plan.mutants == 0 {
        return writeln!(out, "There is no mutant in scope.");
    }
    writeln!(
        out,
        "{} ({} to {}) for {} with {}, from a sample of {}.",
        style(format!("About {}", time(plan.seconds))).bold(),
        time(plan.low),
        time(plan.high),
        plural(plan.mutants, "mutant"),
        plural(plan.workers, "worker"),
        plan.sampled
    )?;
    writeln!(
        out,
        "That includes {} to build and {} for the tests with no mutant.",
        time(plan.build_seconds),
        time(plan.baseline_seconds)
    )?;
    if plan.stored > 0 {
        writeln!(out, "The next run takes less, since {} of the verdicts are stored.", plan.stored)?;
    }
    if !plan.costs.is_empty() {
        writeln!(out, "\n{}", style("What costs most (the parts overlap):").bold())?;
    }
    for cost in &plan.costs {
        writeln!(
            out,
            "{:>9} {:>3.0}%  {}",
            time(cost.seconds),
            100.0 * (cost.seconds / plan.seconds).min(1.0),
            cost.text
        )?;
        cost.details
            .iter()
            .try_for_each(|detail| writeln!(out, "{:18}{}", "", style(printable(detail)).dim()))?;
    }
    plan.budget.map_or(Ok(()), |budget| proposals(out, plan, budget))
}

fn proposals(out: &mut dyn Write, plan: &Plan, budget: f64) -> io::Result<()> {
    if plan.seconds <= budget {
        let doubt = if plan.high > budget { ", though not at the top of the range" } else { "" };
        return writeln!(out, "\nIt fits in {}{doubt}.", time(budget));
    }
    if !plan.proposals.is_empty() {
        writeln!(out, "\n{}", style(format!("To fit in {}:", time(budget))).bold())?;
    }
    for Proposal { choice, seconds, fits, gives_up, settings } in &plan.proposals {
        let verdict = if *fits { style("fits").green() } else { style("does not fit").yellow() };
        writeln!(out, "  {}: about {}, {verdict}", style(choice.name()).bold(), time(*seconds))?;
        writeln!(out, "      Gives up: {}", printable(gives_up))?;
        let keys = printable(&keys(settings));
        let lines: Vec<&str> = keys.lines().filter(|line| !line.is_empty()).collect();
        lines
            .iter()
            .take(MOST_KEY_LINES)
            .try_for_each(|line| writeln!(out, "      {}", style(line).cyan()))?;
        if lines.len() > MOST_KEY_LINES {
            writeln!(out, "      … and {} more", plural(lines.len() - MOST_KEY_LINES, "line"))?;
        }
    }
    match best(plan) {
        Some(best) => writeln!(
            out,
            "\n`--write` saves `{}` to falsum.toml, and `--write=NAME` another.",
            best.choice.name()
        ),
        None => writeln!(
            out,
            "\nNothing fits in {} on one machine. `falsum run --time-limit` does the whole in pieces, each going on from the last.",
            time(budget)
        ),
    }
}
