//! The normal suite: the project's tests on its code as written, once, where any failure counts.

use falsum_sandbox::{Finished, Overlay};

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
                    return Ok(Some(finished).filter(|finished| !finished.succeeded()));
                }
            }
            match court.run_groups(pool, method) {
                Err(Error::NoTests) if method.may_lack_tests => Ok(None),
                ran => ran,
            }
        })?;
        failure.map_or(Ok(()), |finished| Err(fails(&finished, method.runner.advice(&finished.output))))
    }

    pub fn run_suite_command(&self, pool: &mut Pool, line: &str) -> Result<()> {
        (self.observe)(Event::Step(format!("Running `{line}`")));
        let mirror = self.state.suite_mirror()?;
        mirror.sync(&self.state.snapshot, &Overlay::new())?;
        let finished = pool.first().test_as_written(shell(line, mirror.root()))?;
        if finished.succeeded() { Ok(()) } else { Err(fails(&finished, None)) }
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

fn fails(finished: &Finished, advice: Option<String>) -> Error {
    let advice = advice.map_or_else(String::new, |advice| format!("\n\n{advice}"));
    Error::CannotJudge(format!("the normal suite fails:\n\n{}{advice}", excerpt(&finished.output)))
}
