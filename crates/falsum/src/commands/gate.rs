//! `gate`: judging one change, under the policy of its base.

use std::io::Write;
use std::path::Path;

use falsum_core::{Error, Report, Result, Verdict};
use falsum_engine::gate::{Change, Gate, Gated, Range, is_in_hook};
use falsum_engine::{Project, Scope};
use falsum_sandbox::{Stop, StopReason};

use super::{Context, judge, policy};
use crate::config::Config;
use crate::exit::Exit;
use crate::flags::{Format, Gating, How, Out, What};
use crate::progress::{Progress, tell};
use crate::report::findings::Room;
use crate::report::gate_result::{Decision, GateResult, Kind, ScopeEntry};
use crate::report::json::About;
use crate::report::{Destination, percent, plural};

const THRESHOLD: f64 = 85.0;
const HOOK_TIME: std::time::Duration = std::time::Duration::from_secs(300);
const REJECTION: Room = Room { functions: 10, mutants_each: 5 };

pub fn gate(folder: &Path, flags: Gating, what: What, how: How, out: Out) -> Result<Exit> {
    let (root, stop) = (Project::locate(folder, &falsum_ecosystems::REGISTRY)?, Stop::on_signals()?);
    let asked = match (flags.staged, &flags.base) {
        (None, None) => Config::load(&root, &root)?.gate.flags,
        _ => flags.clone(),
    };
    let range = Range { staged: asked.staged.unwrap_or_default(), base: asked.base };
    let change = Change::open(&root, &range, &falsum_ecosystems::REGISTRY)?;
    let config = Config::load(change.project.content(), &root)?;
    let older = policy::at_base(&change)?;
    let context = Context { folder, project: &change.project, config: &config };
    let base = older.as_ref().unwrap_or(&config);

    let suite_command = flags.suite_cmd.clone().or(config.gate.flags.suite_cmd.clone());
    let flags = flags.or(&base.gate.flags);
    let in_hook = flags.hook.unwrap_or_else(is_in_hook);
    let threshold = how.min_score.map(|score| score.0.0).or(policy::threshold(base)).unwrap_or(THRESHOLD);
    let time_limit =
        how.time_limit.map(|time| time.0.0).or(policy::time_limit(base)).or(in_hook.then_some(HOOK_TIME));
    let destination = config.destination(out)?;
    let (mut settings, _) = context.settings(how, &destination)?;
    (settings.time_limit, settings.comprehensive, settings.hides_git) = (time_limit, true, true);
    let scope: Scope = context.scope_over(what, &policy::mutated(base, &config))?;
    let policy = falsum_engine::gate::Policy {
        rules: base.gate.rules.clone(),
        defers_full: flags.defer_full.unwrap_or_default(),
        changes_tests: policy::changes_tests(base, &config),
        commands: policy::commands(&settings, suite_command.as_ref()),
        scope,
        suite_command,
    };

    let (progress, is_dry) = (Progress::new(), flags.dry_run.unwrap_or_default());
    let gate = Gate {
        change: &change,
        policy: &policy,
        settings: &settings,
        observe: &|event| progress.observe(event),
    };
    let gated = if is_dry { gate.preview() } else { gate.judge(&stop) };
    drop(progress);
    let mut gate_result = GateResult {
        decision: Decision::NotJudged,
        summary: String::new(),
        threshold,
        base: change.base.clone(),
        is_partial: false,
        scope: Vec::new(),
        loosened: policy::loosened(base, &config, THRESHOLD),
    };
    let about = context.about(Some(&settings), Some(threshold));
    let Gated { impact, outcome, is_partial } = match gated {
        // An earlier report must not stand for this change.
        Err(error @ (Error::CannotJudge(_) | Error::NoTests)) if destination.file.is_some() => {
            let cause =
                error.to_string().lines().next().unwrap_or_default().trim_end_matches([':', '.']).to_owned();
            let about = About {
                gate_result: Some(GateResult { summary: format!("Not judged: {cause}."), ..gate_result }),
                ..about
            };
            return publish(&destination, &Report::default(), &about).and(Err(error));
        }
        gated => gated?,
    };
    if outcome.stopped.is_some_and(|reason| reason != StopReason::TimeLimit) {
        return Err(Error::Stopped);
    }
    (gate_result.is_partial, gate_result.scope) =
        (is_partial, impact.parts.into_iter().map(ScopeEntry::from).collect());
    gate_result.loosened.extend(impact.suppressions);
    let tally = outcome.report.tally();
    let exit = if is_dry {
        let more = if is_partial { ", and those that the changed tests reach" } else { "" };
        gate_result.summary =
            format!("Nothing was run. In scope: {}{more}.", plural(tally.count(Verdict::Pending), "mutant"));
        Exit::Done
    } else {
        decide(&mut gate_result, &outcome.report, outcome.stopped.is_some(), in_hook)
    };
    let origin =
        (!is_dry).then(|| context.origin(&policy.scope, &settings, outcome.code, change.base.as_deref()));
    let about = About { origin, gate_result: Some(gate_result), ..about };
    publish(&destination, &outcome.report, &about)?;
    Ok(exit)
}

/// Fills in the decision and its summary.
pub fn decide(gate_result: &mut GateResult, report: &Report, stopped: bool, in_hook: bool) -> Exit {
    let tally = report.tally();
    // Mutants that are not known yet could still save the score.
    let (exit, problem) =
        judge::weigh(report, Some(gate_result.threshold).filter(|_| !gate_result.is_partial), stopped);
    let pending = match gate_result.is_partial {
        true => "before the scope was known".to_owned(),
        false => format!("with {} pending", plural(tally.count(Verdict::Pending), "mutant")),
    };
    let has = |kind| gate_result.scope.iter().any(|entry| entry.extent == kind);
    let (decision, summary) = match (exit, problem) {
        (Exit::CannotJudge, Some(problem)) => (Decision::NotJudged, format!("Not judged: {problem}.")),
        (_, Some(problem)) => (Decision::Rejected, format!("Rejected: {problem}.")),
        (Exit::TimeLimit, _) if in_hook => {
            (Decision::LeftToCi, format!("Left to CI: the time limit was reached {pending}."))
        }
        (Exit::TimeLimit, _) => {
            (Decision::OutOfTime, format!("Out of time {pending}. The same command goes on from here."))
        }
        _ if tally.assured_score().is_some() => {
            let score = percent(tally.assured_score());
            (
                Decision::Passed,
                format!("Passed: the score is {score}, and the threshold is {}%.", gate_result.threshold),
            )
        }
        _ => {
            let why = if gate_result.scope.is_empty() {
                "nothing in the project has changed"
            } else if tally.sum(|_| true) > 0 {
                "every mutant in scope is ignored or does not compile"
            } else if has(Kind::Reach) || has(Kind::ReachAndBase) {
                "the changed tests reach no mutant"
            } else {
                "the change puts no mutant in scope"
            };
            (Decision::Passed, format!("Passed: the normal suite is green, and {why}."))
        }
    };
    let deferred =
        if has(Kind::Deferred) { " The full run that this change calls for is left to CI." } else { "" };
    (gate_result.decision, gate_result.summary) = (decision, summary + deferred);
    if decision == Decision::LeftToCi { Exit::Done } else { exit }
}

/// The decision comes last, so that it is what stays on the screen.
pub fn publish(destination: &Destination, report: &Report, about: &About) -> Result<()> {
    let Some(gate_result) = &about.gate_result else { return Ok(()) };
    let table = |out: &mut dyn Write, shows_mutants: bool| {
        gate_result.write_scope(out)?;
        if shows_mutants && report.tally().score().is_some() {
            writeln!(out)?;
            judge::table(out, report, if destination.file.is_some() { Room::UNLIMITED } else { REJECTION })?;
        }
        if !gate_result.scope.is_empty() {
            writeln!(out)?;
        }
        gate_result.write_decision(out)
    };
    destination.mutants(report, about, |out| table(out, true))?;
    if destination.format != Format::Table || destination.file.is_some() {
        let mut brief = Vec::new();
        table(&mut brief, gate_result.decision == Decision::Rejected)?;
        tell(console::strip_ansi_codes(&String::from_utf8_lossy(&brief)).trim_end());
    }
    Ok(())
}
