//! Judging mutants with one runner: build, baseline, then the switched path and the plain one.

mod baseline;
mod ledger;
mod limits;
mod plain;
mod suite;
mod switched;
mod trial;

use std::time::Duration;

pub use ledger::Ledger;

use self::suite::Suite;
use crate::inventory::{Inventory, Subject};
use crate::runner::{Fate, Preparation, Prepared, Runner};
use crate::state::State;
use crate::worker::Pool;
use crate::{Judgement, Observer, Result, Route, Verdict};

/// What all judging in one campaign shares.
pub struct Court<'a> {
    pub state: &'a State,
    pub inventory: &'a Inventory,
    pub observe: Observer<'a>,
}

/// How one set of mutants is to be judged.
#[derive(Clone, Default)]
pub struct Rules {
    pub switching: bool,
    /// The whole suite for every mutant that is reached, and only the clock to tell a hang.
    pub thorough: bool,
    pub severity_skip: bool,
    /// Builds and tests even what the compiler says is not in the build.
    pub replaying: bool,
    pub timeout: Option<Duration>,
    pub skip_test: Vec<String>,
}

/// One runner's build and baseline, which both paths work from.
struct Session<'a> {
    court: &'a Court<'a>,
    runner: &'a dyn Runner,
    rules: &'a Rules,
    prepared: Prepared,
    suite: Suite,
    workers: usize,
    ledger: &'a Ledger<'a>,
}

impl Court<'_> {
    /// Judges those of `subjects` that have no verdict in the ledger. They come in the inventory's order.
    pub fn judge(
        &self,
        pool: &mut Pool,
        runner: &dyn Runner,
        rules: &Rules,
        subjects: &[Subject],
        ledger: &Ledger,
    ) -> Result<()> {
        if !subjects.iter().any(|subject| ledger.is_open(subject)) {
            return Ok(());
        }
        let mirror = self.state.mirror(0)?;
        let (state, inventory, observe, switching) =
            (self.state, self.inventory, self.observe, rules.switching);
        let prepared = runner.prepare(Preparation {
            worker: pool.first(),
            state,
            mirror: &mirror,
            inventory,
            subjects,
            switching,
            observe,
        })?;
        pool.resize_pages(prepared.last_site)?;
        let (suite, failures) = baseline::survey(self, pool, runner, &prepared, rules)?;
        let session = Session { court: self, runner, rules, prepared, suite, workers: pool.len(), ledger };
        baseline::explain(&session, pool.first(), failures)?;
        baseline::find_litterers(&session, pool.first(), &mirror)?;

        let stray =
            session.prepared.stray_page.as_ref().map(|page| page.reach()).transpose()?.unwrap_or_default();
        let (mut wired, mut unwired) = (Vec::new(), Vec::new());
        for (subject, fate) in subjects.iter().zip(&session.prepared.fates) {
            let mut settle = |judgement: Judgement| match (rules.replaying, ledger.is_open(subject)) {
                (true, _) => {
                    unwired.push((*subject, None));
                    Ok(())
                }
                (false, true) => ledger.record(subject, judgement),
                (false, false) => Ok(()),
            };
            match fate {
                Fate::Switched { probe, .. } if stray.binary_search(probe).is_ok() => {
                    unwired.push((
                        *subject,
                        Some("it runs during the build, or in a process that no switch reaches"),
                    ));
                }
                Fate::Switched { on, probe } => {
                    wired.push(switched::Wired { subject: *subject, on: *on, probe: *probe })
                }
                Fate::Plain(reason) => unwired.push((*subject, *reason)),
                Fate::Unviable(message) => settle(Judgement {
                    route: if switching { Route::Switched } else { Route::Plain },
                    ..Judgement::new(Verdict::Unviable, message)
                })?,
                Fate::Equivalent(proof) => {
                    settle(Judgement::new(Verdict::Ignored, format!("equivalent: {proof}")))?
                }
                Fate::NotBuilt => settle(Judgement::new(Verdict::Ignored, "not in this build"))?,
                Fate::NotLoaded => {
                    settle(Judgement::new(Verdict::Uncovered, "the tests do not load this file"))?
                }
            }
        }
        unwired.extend(switched::judge(&session, pool, &mirror, &wired)?);
        plain::judge(&session, pool, mirror, &unwired)
    }
}
