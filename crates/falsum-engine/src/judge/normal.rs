//! The normal suite: the project's tests on its code as written, once, where any failure counts.

use std::path::PathBuf;

use falsum_sandbox::{Finished, Mirror, Overlay};

use super::Court;
use super::listing::list;
use crate::page::SwitchOn;
use crate::runner::{Conditions, Method, Outcome, Preparation, Warmth, excerpt, shell};
use crate::worker::Pool;
use crate::{Error, Event, Result};

impl Court<'_> {
    pub fn run_suite(&self, pool: &mut Pool, method: &Method, unit: usize) -> Result<()> {
        let failure = self.in_unit(method, unit, &[], |court, _| {
            (court.observe)(Event::Step(format!("Running the normal suite in ./{}", court.state.prefix)));
            if method.rules.skip_test.is_empty() {
                let (Court { state, files, observe, .. }, mirror) = (court, &court.state.suite_mirror()?);
                let (worker, observe) = (pool.first(), *observe);
                let mut job = Preparation {
                    worker,
                    state,
                    mirror,
                    files,
                    subjects: &[],
                    switching: false,
                    last_site: 0,
                    observe,
                };
                if let Some(finished) = method.runner.run_suite(&mut job)? {
                    keep_build(mirror, &finished)?;
                    return Ok(Some(finished).filter(|finished| !finished.succeeded()));
                }
            }
            match court.run_groups(pool, method) {
                Err(Error::NoTests) if method.may_lack_tests => Ok(None),
                ran => ran,
            }
        })?;
        let advice = |finished: &Finished| method.runner.advice(&finished.output);
        self.state.review(failure.map_or(Ok(()), |finished| Err(fails(&finished, advice(&finished)))))
    }

    pub fn run_suite_command(&self, pool: &mut Pool, line: &str) -> Result<()> {
        (self.observe)(Event::Step(format!("Running `{line}`")));
        self.state.confined(self.observe, || {
            let mirror = self.state.suite_mirror()?;
            mirror.sync(&self.state.snapshot, &Overlay::new())?;
            let finished = pool.first().test_as_written(shell(line, &mirror))?;
            keep_build(&mirror, &finished)?;
            if finished.succeeded() { Ok(()) } else { Err(fails(&finished, None)) }
        })
    }

    /// For tests that only Falsum can lead to the mirror, choose among, or set apart. Gives the first failure.
    fn run_groups(&self, pool: &mut Pool, method: &Method) -> Result<Option<Finished>> {
        let (_mirror, prepared) = self.prepare(pool, &*method.runner, &method.rules, &[])?;
        let (suite, _) = list(self, pool, &prepared, &method.rules)?;
        for batch in suite.chosen(|_| true) {
            let mut run = |fresh: bool| {
                pool.first().page.arm(SwitchOn::default(), None)?;
                let conditions = Conditions { fresh, ..Conditions::default() };
                prepared.groups[batch.group].run(pool.first(), &suite.names(&batch), conditions)
            };
            let mut ran = run(prepared.habits.isolated)?;
            // The warm process may be to blame.
            let was_reused = ran.outcome != Outcome::Passed && prepared.habits.warmth == Warmth::Reused;
            if was_reused || matches!(ran.outcome, Outcome::Broken(_)) {
                ran = run(true)?;
            }
            match ran.outcome {
                Outcome::Passed => {}
                Outcome::Broken(cause) => {
                    return Ok(Some(Finished {
                        output: format!(
                            "{}
{cause}",
                            ran.finished.output
                        ),
                        ..ran.finished
                    }));
                }
                _ => return Ok(Some(ran.finished)),
            }
        }
        Ok(None)
    }
}

/// A build step that has written beside the sources must run again, since those files are gone.
fn keep_build(mirror: &Mirror, finished: &Finished) -> Result<()> {
    let is_lock = |path: &PathBuf| path.extension().is_some_and(|end| end == "lock");
    if mirror.undoes_writes() && finished.written.iter().all(is_lock) {
        mirror.save_times()?;
    }
    Ok(())
}

fn fails(finished: &Finished, advice: Option<String>) -> Error {
    let advice = advice.map_or_else(String::new, |advice| format!("\n\n{advice}"));
    Error::CannotJudge(format!("the normal suite fails:\n\n{}{advice}", excerpt(&finished.output)))
}
