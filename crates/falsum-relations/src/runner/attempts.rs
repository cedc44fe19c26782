//! Runs single attempts at relations for a caller that alters the app between them, as admission does with mutants.
//!
//! These attempts are not recorded in the history or in `falsum.lock`.

use super::judge::{Attempt, AttemptStats, RelationJudge};
use super::{RelationRunner, Verdict, lock};
use crate::catalogue::Template;
use crate::compare::{NotPassed, PageKind, RawObservation, Role, compare_by_template};
use crate::harness::{App, AppHooks, Harness};
use crate::inconclusive::InconclusiveKind;
use crate::plan::Plan;
use crate::{Error, Result};

pub struct AttemptRunner<'a> {
    harness: &'a Harness<'a>,
    app: &'a App,
}

/// What came of one attempt.
pub struct AttemptResult {
    pub verdict: Verdict,
    pub reason: String,
    /// The template's own comparison has failed. A violation by a repeated key or an error page does not count.
    pub fails_template: bool,
    pub page_loads: u32,
    readings: Vec<(Role, String)>,
    raw_observations: Vec<Vec<RawObservation>>,
}

impl AttemptResult {
    pub fn reads_like(&self, other: &Self) -> bool {
        self.verdict == other.verdict && self.readings == other.readings
    }

    /// Whether an observation in this role has read something else than in `other`.
    pub fn differs_in(&self, role: Role, other: &Self) -> bool {
        self.readings.iter().zip(&other.readings).any(|(own, theirs)| own.0 == role && own != theirs)
    }
}

impl RelationRunner<'_> {
    /// Starts the browser for these relations. The app starts with the first attempt.
    pub fn with_hooks<T>(
        &self,
        ids: &[&str],
        hooks: &dyn AppHooks,
        work: impl FnOnce(&AttemptRunner) -> T,
    ) -> Result<T> {
        let _lock = lock(&self.settings.home)?;
        let chosen = self.suite.relations.iter().filter(|loaded| ids.contains(&loaded.relation.id.as_str()));
        let plans = chosen.flat_map(|loaded| Plan::new(self.suite, loaded, None));
        let harness =
            self.start_harness(&plans.flat_map(|plan| plan.runs).collect::<Vec<_>>(), Some(hooks))?;
        let app = App::new(&harness, 1)?;
        let result = work(&AttemptRunner { harness: &harness, app: &app });
        // If the reset fails, an attempt has already reported that.
        let _ = app.reset_if_dirty(&harness);
        Ok(result)
    }
}

impl AttemptRunner<'_> {
    /// The inner error says why the app did not start.
    pub fn ensure_started(&self) -> Result<std::result::Result<(), String>> {
        match self.app.ensure_started(self.harness) {
            Ok(()) => self.harness.browser.await_launch().map(Ok),
            Err(Error::CannotJudge(cause)) => Ok(Err(self.scrubbed(cause))),
            Err(error) => Err(error),
        }
    }

    pub fn scrubbed(&self, mut text: String) -> String {
        self.harness.secrets.scrubber().text(&mut text);
        text
    }

    pub fn shut_down(&self) {
        self.app.shut_down();
    }

    /// Runs a relation once. The runs for which `can_reuse` holds are skipped, and their readings taken from `earlier`.
    pub fn attempt(
        &self,
        id: &str,
        earlier: Option<&AttemptResult>,
        can_reuse: &dyn Fn(usize) -> bool,
    ) -> Result<AttemptResult> {
        let Self { harness, app } = *self;
        let loaded = harness.suite.relation(id)?;
        let plan =
            Plan::new(harness.suite, loaded, None).map_err(|problem| Error::Usage(problem.to_string()))?;
        let runs = earlier.iter().flat_map(|earlier| earlier.raw_observations.iter().enumerate());
        let reused: Vec<_> =
            runs.map(|(index, raw_observations)| can_reuse(index).then_some(&raw_observations[..])).collect();
        let relation = &loaded.relation;
        let mut judge = RelationJudge {
            harness,
            app,
            relation,
            plan: &plan,
            source_cache: None,
            reused: &reused,
            stats: AttemptStats::default(),
        };
        app.logins().clear();
        let attempt = match judge.attempt(None) {
            Err(Error::CannotJudge(cause)) => {
                Attempt::new(Err(NotPassed::Inconclusive(InconclusiveKind::Server.because(cause))))
            }
            attempt => attempt?,
        };
        let (verdict, reason) = Verdict::of(&attempt.result);
        let reason = self.scrubbed(reason.clone());
        let expects_pages =
            relation.template <= Template::B5 || matches!(relation.template, Template::C1 | Template::C7);
        let is_broken = expects_pages
            && attempt.observations.iter().any(|observation| observation.page.kind == PageKind::Error);
        Ok(AttemptResult {
            verdict,
            reason,
            fails_template: verdict == Verdict::Violation
                && !is_broken
                && matches!(
                    compare_by_template(relation, &attempt.observations),
                    Err(NotPassed::Violated(_))
                ),
            page_loads: judge.stats.loads,
            readings: attempt
                .observations
                .iter()
                .map(|observation| (observation.role, observation.fingerprint()))
                .collect(),
            raw_observations: attempt.raw_observations,
        })
    }
}
