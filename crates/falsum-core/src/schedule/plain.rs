//! The plain path: each mutant gets a build of its own, and meets all tests as they are written.

use std::collections::HashSet;

use falsum_mutate::Severity;

use super::{PlainWorker, PlainWorkers};
use crate::runner::Worker;
use crate::{JudgedOn, Judgement, PlainReason, Pool, PreparedRun, Reason, Result, Subject, Verdict};

/// Judges all subjects that are still open.
pub(super) fn judge<'a>(
    run: &'a PreparedRun,
    pool: &mut Pool,
    workers: &mut PlainWorkers<'a>,
    subjects: &[Subject],
) -> Result<()> {
    let dispatcher = &run.dispatcher;
    let queued = || subjects.iter().filter(|subject| dispatcher.is_queued(subject, JudgedOn::Plain));
    let waves = if run.context.options.severity_skip { Severity::ALL.map(Some).to_vec() } else { vec![None] };
    dispatcher.drain(JudgedOn::Plain, subjects, || {
        waves.iter().try_for_each(|severity| {
            let mut wave: Vec<Subject> = queued().copied().collect();
            if let Some(severity) = *severity {
                wave.retain(|subject| subject.mutant.operator.severity() == severity);
                skip_below_survivors(run, subjects, severity, &mut wave)?;
            }
            let judge = |worker: &mut dyn Worker, plain: &mut PlainWorker<'a>, subject: &Subject| {
                let (mut judgement, revision) = plain.try_tests(worker, *subject, &mut ())?;
                let needs_command =
                    dispatcher.plain_reason(subject) == Some(PlainReason::ReachedByOwnCommand);
                if needs_command && !plain.uses_own_command() && judgement.verdict.is_undetected() {
                    judgement = Judgement::new(Verdict::Flaky, Reason::OnlyFlakyTests);
                }
                dispatcher.submit(
                    subject,
                    Judgement { route: dispatcher.plain_route(subject), ..judgement },
                    revision,
                )
            };
            pool.map_with(workers.for_jobs(wave.len())?, &wave, judge).map(drop)
        })
    })
}

/// Takes out of a wave the mutants on lines where a more severe one has survived.
fn skip_below_survivors(
    run: &PreparedRun,
    all: &[Subject],
    severity: Severity,
    wave: &mut Vec<Subject>,
) -> Result<()> {
    let verdicts = run.dispatcher.verdicts;
    let is_worse_survivor = |subject: &&Subject| {
        subject.mutant.operator.severity() < severity && verdicts.verdict(subject) == Verdict::Survived
    };
    let lines: HashSet<_> = all.iter().filter(is_worse_survivor).map(Subject::line).collect();
    let skipped = wave.extract_if(.., |subject| lines.contains(&subject.line()));
    verdicts.record(skipped.map(|subject| (subject, Judgement::new(Verdict::Skipped, Reason::BelowSurvivor))))
}
