//! Scheduling: which path each mutant takes, which worker judges it, and which tests it meets in what order.
//!
//! The switched path comes first. Its survivors are settled, and it hands on to the plain path each mutant that it
//! cannot be sure of.

mod dispatcher;
mod in_place;
mod order;
mod plain;
mod plain_worker;
mod spliced;
mod switched;
#[cfg(test)]
mod tests;
mod verdicts;

pub use self::dispatcher::Dispatcher;
pub use self::order::switched_plan;
pub use self::plain_worker::PlainWorker;
pub(crate) use self::plain_worker::PlainWorkers;
pub use self::spliced::SplicedBuild;
pub use self::switched::{SwitchedMutant, chunks};
pub use self::verdicts::Verdicts;
use crate::reuse::{Reuse, SettledBefore, unaffected, unviable};
use crate::runner::Placement;
use crate::{
    BuildDir, Event, Judgement, Note, PlainReason, Pool, PreparedRun, Reason, Result, Route, Subject,
    Verdict, settle,
};

/// The mutants of one build that need a run of tests.
#[derive(Default)]
pub struct Queues<'a> {
    pub switched: Vec<SwitchedMutant<'a>>,
    /// Each with the reason, unless the plain path was asked for.
    pub plain: Vec<(Subject<'a>, Option<PlainReason>)>,
}

impl<'a> PreparedRun<'a> {
    /// Judges those of `subjects` that have no verdict. `dir` holds the build that was prepared for them.
    pub fn judge(&self, pool: &mut Pool, dir: Box<dyn BuildDir + 'a>, subjects: &[Subject]) -> Result<()> {
        self.check_stored_verdicts(subjects)?;
        let Queues { switched, plain } = self.queue(subjects)?;
        for (subject, reason) in &plain {
            self.dispatcher.send_to_plain_path(subject, *reason);
            // What an earlier search has proposed for it can no longer be settled.
            if self.dispatcher.verdicts.judgement(subject).is_some_and(|found| found.proposal().is_some()) {
                self.dispatcher.verdicts.reopen(subject)?;
            }
        }
        let reuse = Reuse::new(self)?;
        let settled_before = SettledBefore::find(self, &reuse, &switched)?;
        switched::judge(self, pool, &*dir, &switched, &reuse)?;
        reuse.announce();
        unaffected::record(self, &reuse)?;
        pool.reset()?;
        let to_splice = settle::with_switches(self, pool, &*dir, &switched)?;
        let mut workers = PlainWorkers::new(self, dir);
        for (changed, mutants) in settled_before.sort(&to_splice) {
            settle::spliced(self, pool, &mut workers, &mutants, changed)?;
        }
        plain::judge(self, pool, &mut workers, subjects)
    }

    /// After a change to the environment, keeps the verdicts for which the baseline has shown no difference.
    fn check_stored_verdicts(&self, subjects: &[Subject]) -> Result<()> {
        let has_same_reach =
            |index: usize, stored: &Judgement| match (&self.prepared.placements[index], &stored.route) {
                // A command that only passes shows nothing of what it has run.
                _ if self.suite.isolation().is_whole_command() => false,
                (Placement::Switched { probe, .. }, Route::Switched) => {
                    let is_uncovered = stored.proposal().unwrap_or(stored.verdict) == Verdict::Uncovered;
                    let is_reached = self.suite.is_reached(*probe) || self.suite.missed_sites.contains(probe);
                    stored.covered_by == self.suite.covering(*probe) && !(is_uncovered && is_reached)
                }
                (Placement::Switched { .. } | Placement::Plain(_), route) => {
                    matches!(route, Route::Plain | Route::Fallback(_))
                }
                // The build decides these again, at no cost.
                _ => false,
            };
        if let count @ 1.. = self.dispatcher.verdicts.check(&self.suite.outcomes, subjects, has_same_reach)? {
            (self.context.observe)(Event::Note(Note::VerdictsChecked { count }));
        }
        Ok(())
    }

    /// Records the verdicts that the build alone has decided, and sorts the other mutants by path.
    pub fn queue<'s>(&self, subjects: &[Subject<'s>]) -> Result<Queues<'s>> {
        let (options, verdicts) = (self.context.options, self.dispatcher.verdicts);
        let (untracked, mut queues, mut decided) =
            (self.prepared.untracked_reach()?, Queues::default(), Vec::new());
        for (&subject, placement) in subjects.iter().zip(&self.prepared.placements) {
            let mut decide = |judgement: Judgement| match options.replaying {
                true => queues.plain.push((subject, None)),
                false => decided.extend(verdicts.is_open(&subject).then_some((subject, judgement))),
            };
            match placement {
                Placement::Switched { probe, .. } if untracked.binary_search(probe).is_ok() => {
                    queues.plain.push((subject, Some(PlainReason::Untracked)));
                }
                Placement::Switched { probe, .. } if self.suite.missed_sites.contains(probe) => {
                    queues.plain.push((subject, Some(PlainReason::ReachedByOwnCommand)));
                }
                &Placement::Switched { on, probe } => {
                    queues.switched.push(SwitchedMutant { subject, on, probe })
                }
                Placement::Plain(reason) => queues.plain.push((subject, *reason)),
                Placement::Unviable(error) => decide(Judgement {
                    route: if options.switching { Route::Switched } else { Route::Plain },
                    dependencies: Some(Box::new(unviable::dependencies())),
                    ..Judgement::new(Verdict::Unviable, Reason::CompileError(error.clone()))
                }),
                Placement::Equivalent(proof) => {
                    decide(Judgement::new(Verdict::Ignored, Reason::Equivalent((*proof).to_owned())))
                }
                Placement::NotBuilt => decide(Judgement::new(Verdict::Ignored, Reason::NotBuilt)),
                Placement::NotLoaded => decide(Judgement::new(Verdict::Uncovered, Reason::NotLoaded)),
            }
        }
        for (Subject { mutant, .. }, judgement) in &decided {
            let (verdict, reason) = (judgement.verdict.name(), judgement.reason_text());
            tracing::debug!(mutant = %mutant.id, verdict, reason, "judged by the build");
        }
        verdicts.record(decided)?;
        Ok(queues)
    }
}
