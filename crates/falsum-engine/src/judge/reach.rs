//! Finding the mutants that some chosen tests reach, without judging any.

use std::collections::HashSet;
use std::time::Duration;

use falsum_mutate::Site;
use falsum_sandbox::Limits;

use super::Court;
use super::listing::{list, name_of};
use crate::inventory::Subject;
use crate::page::SwitchOn;
use crate::runner::{Conditions, Fate, Method, Outcome};
use crate::worker::Pool;
use crate::{Error, Result, TestName};

/// A test may wait for ever for what an earlier one does.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Reached,
    Missed,
    /// It has no switch, or runs before any test does.
    Unseen,
}

impl Court<'_> {
    /// One answer for each subject, or `None` if the runner cannot tell. `choose` gives indexes of tests.
    pub fn reach(
        &self,
        pool: &mut Pool,
        method: &Method,
        subjects: &[Subject],
        mut choose: impl FnMut(&[TestName]) -> HashSet<usize>,
    ) -> Result<Option<Vec<Reach>>> {
        let Some(first) = subjects.first().filter(|_| method.rules.switching) else { return Ok(None) };
        self.in_unit(method, first.file.unit, subjects, |court, subjects| {
            let (_mirror, prepared) = court.prepare(pool, &*method.runner, &method.rules, subjects)?;
            let suite = match list(court, pool, &prepared, &method.rules) {
                _ if prepared.habits.opaque => return Ok(None),
                Err(Error::NoTests) => return Ok(Some(vec![Reach::Missed; subjects.len()])),
                listed => listed?.0,
            };
            let chosen =
                choose(&suite.tests.iter().map(|test| name_of(court, &prepared, test)).collect::<Vec<_>>());
            let batches = suite.chosen(|test| chosen.contains(&test));
            let blind: Vec<_> = batches
                .iter()
                .map(|batch| &prepared.groups[batch.group])
                .filter(|group| group.objection().is_some())
                .collect();
            let mut reached: HashSet<Site> = HashSet::new();
            // One at a time, since it is not known which tests clash.
            for batch in batches {
                let worker = pool.first();
                worker.page.arm(SwitchOn::default(), None)?;
                worker.page.forget_reach()?;
                let (group, whole) = (&prepared.groups[batch.group], suite.whole(batch.group));
                let time = (batch != whole).then_some(PATIENCE);
                let conditions =
                    Conditions { limits: Limits { time, ..Limits::default() }, ..Conditions::default() };
                if group.run(worker, &suite.names(&batch), conditions)?.outcome != Outcome::Passed {
                    group.run(
                        worker,
                        &suite.names(&whole),
                        Conditions { fresh: true, ..Conditions::default() },
                    )?;
                }
                reached.extend(worker.page.reach()?);
            }
            reached.extend(prepared.stray_reach()?);
            let answer = |(fate, subject): (&Fate, &Subject)| match fate {
                Fate::Switched { probe, .. } if reached.contains(probe) => Reach::Reached,
                Fate::Switched { .. } if blind.iter().any(|group| group.sees(&subject.file.path)) => {
                    Reach::Reached
                }
                Fate::Switched { probe, .. } if !suite.stale.contains(probe) => Reach::Missed,
                Fate::Switched { .. } | Fate::Plain(_) => Reach::Unseen,
                _ => Reach::Missed,
            };
            Ok(Some(prepared.fates.iter().zip(subjects).map(answer).collect()))
        })
    }
}
