//! The normal suite: the project's tests on its code as written, once, where any failure counts.

use std::collections::HashSet;
use std::path::PathBuf;

use falsum_core::baseline::list;
use falsum_core::runner::{Conditions, Isolation, Outcome, Preparation, SwitchOn};
use falsum_core::{Error, Event, Pool, Result, excerpt};
use falsum_sandbox::{Finished, Mirror, Overlay, Stop};

use crate::Scope;
use crate::run::{RunContext, UnitRun};

/// `command` takes the place of each unit's own test command.
pub fn run(run: &RunContext, command: Option<&str>, stop: &Stop) -> Result<()> {
    let pool = &mut run.start_workers(stop)?;
    let inventory = run.inventory(&Scope { files: Some(HashSet::new()), ..Scope::default() })?;
    if let Some(line) = command {
        return run_command(run, pool, line);
    }
    let mut done = HashSet::new();
    for partition in run.partitions_of(&inventory) {
        let method = run.suite_method(partition)?;
        if done.insert((method.key.clone(), method.folder.clone())) {
            run.in_unit(&method, &inventory, &[], |unit, _| match run_unit(unit, pool) {
                Ok(Some(output)) => Err(fails(&output, method.runner.advice(&output))),
                Err(Error::NoTests) if method.may_lack_tests => Ok(()),
                ran => ran.map(drop),
            })?;
        }
    }
    Ok(())
}

fn run_command(run: &RunContext, pool: &mut Pool, line: &str) -> Result<()> {
    (run.observe)(Event::Step(format!("Running `{line}`")));
    run.state.confined(run.observe, || {
        let mirror = run.state.suite_mirror()?;
        mirror.sync(&run.state.snapshot, &Overlay::new())?;
        let finished = pool.first().test_as_written(mirror.shell(line))?;
        keep_build(&mirror, &finished)?;
        if finished.succeeded() { Ok(()) } else { Err(fails(&finished.output, None)) }
    })
}

/// Gives the output of a failure.
fn run_unit(unit: &UnitRun, pool: &mut Pool) -> Result<Option<String>> {
    (unit.run.observe)(Event::Step(format!("Running the normal suite in ./{}", unit.method.folder.join(""))));
    if unit.method.options.skip_test.is_empty() {
        let mirror = &unit.state.suite_mirror()?;
        let mut job = Preparation { switching: false, ..unit.job(pool.first(), mirror, &[]) };
        if let Some(finished) = unit.method.runner.run_suite(&mut job)? {
            keep_build(mirror, &finished)?;
            return Ok((!finished.succeeded()).then_some(finished.output));
        }
    }
    run_groups(unit, pool)
}

/// For tests that only Falsum can lead to the mirror, choose among, or give a process each.
fn run_groups(unit: &UnitRun, pool: &mut Pool) -> Result<Option<String>> {
    let (_dir, prepared) = unit.prepare(pool, &[])?;
    let suite = list(&unit.context(), pool, &prepared)?.suite;
    for batch in suite.chosen(|_| true) {
        let mut run = |fresh: bool| {
            pool.first().memory().set_switch(SwitchOn::default(), None)?;
            let conditions = Conditions { fresh, ..Conditions::default() };
            prepared.groups[batch.group].run(pool.first(), &suite.names(&batch), conditions)
        };
        let mut ran = run(suite.isolation() == Isolation::ProcessPerTest)?;
        // The warm process may be to blame.
        if (!ran.passed() && suite.isolation().is_reused()) || matches!(ran.outcome, Outcome::Broken(_)) {
            ran = run(true)?;
        }
        match ran.outcome {
            Outcome::Passed => {}
            Outcome::Broken(cause) => return Ok(Some(format!("{}\n{cause}", ran.finished.output))),
            _ => return Ok(Some(ran.finished.output)),
        }
    }
    Ok(None)
}

/// A build step that has written beside the sources must run again, since those files are gone.
fn keep_build(mirror: &Mirror, finished: &Finished) -> Result<()> {
    let is_lock = |path: &PathBuf| path.extension().is_some_and(|end| end == "lock");
    if mirror.undoes_writes() && finished.written.iter().all(is_lock) {
        mirror.save_times()?;
    }
    Ok(())
}

fn fails(output: &str, advice: Option<String>) -> Error {
    Error::TestsFail {
        problem: "the normal suite fails".to_owned(),
        output: excerpt(output),
        advice: Vec::from_iter(advice),
    }
}
