//! Building a unit again without the switches that break its tests.

use std::collections::HashSet;

use falsum_core::baseline::{BrokenTests, Fault, find_faults};
use falsum_core::runner::{Conditions, Placement, Preparation, Prepared, Run, Switches, TestGroup, Worker};
use falsum_core::schedule::Verdicts;
use falsum_core::suite::Cost;
use falsum_core::{
    BuildDir, Error, Event, Note, PlainReason, Pool, PreparedRun, Result, Subject, Warning, error_line,
};
use falsum_mutate::Probes;

use super::UnitRun;

const MOST_NAMED: usize = 5;

impl UnitRun<'_> {
    /// Builds the unit and runs its baseline, with every switch that the tests can bear.
    pub(crate) fn start<'b>(
        &'b self,
        pool: &mut Pool,
        subjects: &[Subject],
        verdicts: &'b Verdicts,
    ) -> Result<(Box<dyn BuildDir + 'b>, PreparedRun<'b>)> {
        let mut attempt = |may_leave_unbuilt| {
            let (dir, prepared) =
                self.prepare_with(pool, subjects, |job| job.may_leave_unbuilt = may_leave_unbuilt)?;
            let run = self.run_baseline(pool, (&*dir, prepared), subjects, verdicts)?;
            Ok((dir, run))
        };
        let (mut dir, mut run) = match attempt(!self.method.options.replaying) {
            Err(Error::NeedsBuild) => attempt(false),
            started => started,
        }?;
        if !run.broken_by_switches.is_empty() && run.prepared.has_switches() {
            (self.run.observe)(Event::Step("Looking for the switches that break a test".to_owned()));
            let usual = Cost::of_time(run.suite.groups.iter().map(|group| group.cost.time).sum());
            let faults =
                find_faults(subjects, |some| self.try_switches(pool, some, &run.broken_by_switches, usual))?;
            let mut at_fault: HashSet<usize> =
                faults.iter().flat_map(|fault| fault.mutants.clone()).collect();
            // The other tests can still kill mutants on the switched path.
            if at_fault.len() == subjects.len() {
                at_fault.clear();
            } else {
                faults.iter().take(MOST_NAMED).for_each(|fault| self.announce(fault, subjects));
            }
            let prepared;
            (dir, prepared) = self.prepare_without(pool, subjects, &at_fault)?;
            run = self.run_baseline(pool, (&*dir, prepared), subjects, verdicts)?;
        }
        for broken in run.broken_by_switches.iter().filter(|_| run.prepared.has_switches()) {
            (self.run.observe)(Event::Warning(Warning::FailsWhenSwitched { test: broken.blamed.clone() }));
        }
        Ok((dir, run))
    }

    fn announce(&self, Fault { mutants, error }: &Fault, subjects: &[Subject]) {
        let first = subjects[mutants.start];
        let (file, error) = (self.method.folder.join(&first.file.path), self.state.store.mask(error));
        (self.run.observe)(Event::Note(Note::SwitchAtFault {
            file,
            line: first.line_number(),
            count: mutants.len(),
            error,
        }));
    }

    fn prepare_without(
        &self,
        pool: &mut Pool,
        subjects: &[Subject],
        at_fault: &HashSet<usize>,
    ) -> Result<(Box<dyn BuildDir + '_>, Prepared)> {
        let others: Vec<Subject> = (0..)
            .zip(subjects)
            .filter(|(index, _)| !at_fault.contains(index))
            .map(|(_, subject)| *subject)
            .collect();
        let (dir, mut prepared) = self.prepare_with(pool, &others, for_trial)?;
        let mut placements = std::mem::take(&mut prepared.placements).into_iter();
        let mut place = |index| match at_fault.contains(&index) {
            true => Some(Placement::Plain(Some(PlainReason::SwitchBreaksTest))),
            false => placements.next(),
        };
        prepared.placements = (0..subjects.len()).filter_map(&mut place).collect();
        Ok((dir, prepared))
    }

    /// Gives the error of the first broken test that still fails. `usual` is what all tests take.
    fn try_switches(
        &self,
        pool: &mut Pool,
        subjects: &[Subject],
        broken: &[BrokenTests],
        usual: Cost,
    ) -> Result<Option<String>> {
        let (dir, mut prepared) = self.prepare_with(pool, subjects, for_trial)?;
        prepared.groups.extend(dir.own_command());
        let conditions =
            Conditions { limits: usual.limits(Some(2 * usual.second_try())), ..Conditions::default() };
        for group in &prepared.groups {
            let of_group = broken.iter().filter(|tests| tests.group == group.key());
            let names: HashSet<&str> = of_group.flat_map(|tests| &tests.names).map(String::as_str).collect();
            if !names.is_empty() {
                let run = run_named(&**group, pool.first(), &names, conditions)?;
                tracing::debug!(mutants = subjects.len(), group = group.key(), outcome = ?run.outcome, "tried some of the switches");
                if !run.passed() {
                    return Ok(Some(error_line(&run.finished.output)));
                }
            }
        }
        Ok(None)
    }
}

/// A trial says nothing, and has no code of Falsum's but the switches that it tries.
fn for_trial(job: &mut Preparation) {
    (job.probes, job.observe) = (Probes::WithSwitches, &|_| {});
}

/// If a group did not load, it had none of the names that it has now, and all its tests run.
fn run_named(
    group: &dyn TestGroup,
    worker: &mut dyn Worker,
    names: &HashSet<&str>,
    conditions: Conditions,
) -> Result<Run> {
    worker.memory().start_recording()?;
    let listed = group.list(worker)?;
    let is_any_listed = listed.iter().any(|name| names.contains(name.as_str()));
    let chosen: Vec<&str> =
        listed.iter().map(String::as_str).filter(|name| !is_any_listed || names.contains(name)).collect();
    group.run(worker, &chosen, Conditions { switches: Switches::AllOff, stop_at_failure: true, ..conditions })
}
