//! Scheduling: which path each mutant takes, which worker judges it, and which tests it meets in what order.
//!
//! The switched path comes first. It hands on to the plain path each mutant that it cannot be sure of.

mod dispatcher;
mod order;
mod plain;
mod spliced;
mod switched;
#[cfg(test)]
mod tests;
mod verdicts;

pub use self::dispatcher::Dispatcher;
pub use self::order::switched_plan;
pub use self::plain::PlainWorker;
pub use self::spliced::SplicedBuild;
pub use self::switched::{SwitchedMutant, chunks};
pub use self::verdicts::Verdicts;
use crate::reuse::{Reuse, unaffected};
use crate::runner::Placement;
use crate::{BuildDir, Judgement, PlainReason, Pool, PreparedRun, Reason, Result, Route, Subject, Verdict};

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
        let Queues { switched, plain } = self.queue(subjects)?;
        plain.iter().for_each(|(subject, reason)| self.dispatcher.send_to_plain_path(subject, *reason));
        let reuse = Reuse::new(self)?;
        switched::judge(self, pool, &*dir, &switched, &reuse)?;
        reuse.announce();
        unaffected::record(self, &reuse)?;
        pool.reset()?;
        plain::judge(self, pool, dir, subjects)
    }

    /// Records the verdicts that the build alone has settled, and sorts the other mutants by path.
    pub fn queue<'s>(&self, subjects: &[Subject<'s>]) -> Result<Queues<'s>> {
        let (options, verdicts) = (self.context.options, self.dispatcher.verdicts);
        let (untracked, mut queues, mut settled) =
            (self.prepared.untracked_reach()?, Queues::default(), Vec::new());
        for (&subject, placement) in subjects.iter().zip(&self.prepared.placements) {
            let mut settle = |judgement: Judgement| match options.replaying {
                true => queues.plain.push((subject, None)),
                false => settled.extend(verdicts.is_open(&subject).then_some((subject, judgement))),
            };
            match placement {
                Placement::Switched { probe, .. } if untracked.binary_search(probe).is_ok() => {
                    queues.plain.push((subject, Some(PlainReason::Untracked)));
                }
                &Placement::Switched { on, probe } => {
                    queues.switched.push(SwitchedMutant { subject, on, probe })
                }
                Placement::Plain(reason) => queues.plain.push((subject, *reason)),
                Placement::Unviable(error) => settle(Judgement {
                    route: if options.switching { Route::Switched } else { Route::Plain },
                    ..Judgement::new(Verdict::Unviable, Reason::CompileError(error.clone()))
                }),
                Placement::Equivalent(proof) => {
                    settle(Judgement::new(Verdict::Ignored, Reason::Equivalent((*proof).to_owned())))
                }
                Placement::NotBuilt => settle(Judgement::new(Verdict::Ignored, Reason::NotBuilt)),
                Placement::NotLoaded => settle(Judgement::new(Verdict::Uncovered, Reason::NotLoaded)),
            }
        }
        for (Subject { mutant, .. }, judgement) in &settled {
            let (verdict, reason) = (judgement.verdict.name(), judgement.reason_text());
            tracing::debug!(mutant = %mutant.id, verdict, reason, "judged by the build");
        }
        verdicts.record(settled)?;
        Ok(queues)
    }
}
