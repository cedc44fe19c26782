//! The baseline of the project's own command, against which that of the search is checked.

use std::time::Duration;

use falsum_mutate::Site;

use super::listing::list;
use super::tester::{Tester, Trial};
use crate::runner::{Prepared, Run, TestGroup};
use crate::schedule::{Dispatcher, SplicedBuild, Verdicts};
use crate::suite::{Cost, HealthReport};
use crate::{BuildDir, Error, Pool, PreparedRun, Result, TestName, UnitContext};

/// A command that fails this often in a row on the code as written is not flaky.
const TRIES: usize = 2;
/// No run of the baseline may take longer than this many times the project's own command, after the floor.
const MOST_SLOWDOWN: u32 = 20;
const LIMIT_FLOOR: Duration = Duration::from_secs(60);

pub(super) struct Reference<'a> {
    pub run: PreparedRun<'a>,
    /// Its last run with no mutant.
    pub outcome: Run,
    /// What it reaches, if it passes on switched code.
    pub reach: Option<Vec<Site>>,
    pub is_flaky: bool,
}

impl<'a> Reference<'a> {
    /// Runs the command on the build that was prepared for the search.
    pub fn measure(
        context: UnitContext<'a>,
        pool: &mut Pool,
        command: Box<dyn TestGroup>,
        (dir, search): (&dyn BuildDir, &Prepared),
        verdicts: &'a Verdicts<'a>,
    ) -> Result<Self> {
        let mut prepared =
            Prepared { base: search.base.clone(), build_time: search.build_time, ..Prepared::default() };
        prepared.use_only(command);
        let mut suite = list(&context, pool, &prepared)?.suite;
        let mut dispatcher = Dispatcher::new(context, verdicts, 1);
        dispatcher.is_for_reference = true;
        let batch = suite.whole(0);
        let first = Tester::new(context.options, &prepared).run(
            pool.first(),
            0,
            &suite.names(&batch),
            Trial::default(),
        )?;
        if let Some(products) = &search.unbuilt
            && (!first.passed() || products.iter().any(|path| dir.may_be_read_by_tests(path)))
        {
            return Err(Error::NeedsBuild);
        }
        let (mut outcome, mut failures) = (first.run, 0);
        let reach = outcome.passed().then_some(first.reach);
        if !outcome.passed() {
            failures += usize::from(search.overlay == search.base);
            let mut as_written = SplicedBuild::new(&prepared, &suite, context.dirs.open(1)?);
            while !outcome.passed() && failures < TRIES {
                outcome = as_written.run_original(pool.first(), &batch)?;
                failures += usize::from(!outcome.passed());
            }
        }
        let cost =
            Cost { time: outcome.finished.elapsed, output: outcome.finished.output_bytes, ..first.cost };
        (suite.groups[0].cost, suite.tests[0].cost) = (cost, cost);
        if outcome.finished.used_network {
            // Two whole suites would meet on the same port or in the same database.
            dispatcher.report(&suite, 0, &HealthReport::Pollutes)?;
        }
        let is_flaky = outcome.passed() && failures > 0;
        let run = PreparedRun::new(context, prepared, suite, dispatcher, pool);
        Ok(Self { run, outcome, reach, is_flaky })
    }

    /// Whether it can judge where the search has this error. A command that runs no test passes too.
    pub fn can_replace_search(&self, error: &Error) -> bool {
        let has_run_tests = self.passed_tests().map(|tests| !tests.is_empty());
        match error {
            Error::NoTests => has_run_tests == Some(true),
            Error::TestsFail { .. } | Error::CannotJudge(_) => {
                self.outcome.passed() && has_run_tests != Some(false)
            }
            _ => false,
        }
    }

    pub fn longest_run(&self) -> Duration {
        LIMIT_FLOOR + MOST_SLOWDOWN * self.outcome.finished.elapsed
    }

    pub fn passed_tests(&self) -> Option<&[TestName]> {
        self.outcome.passed_tests.as_deref().filter(|_| self.outcome.passed())
    }
}
