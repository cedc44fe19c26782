//! Single attempts at relations, on an app that a caller alters between them. Nothing here is recorded.

use super::trial::{Attempt, Tally, Trial};
use super::{Session, Verdict, lock};
use crate::catalogue::Template;
use crate::compare::{Glance, Objection, PageKind, Role, by_template};
use crate::hindrance::HindranceKind;
use crate::plan::Plan;
use crate::stage::{App, Rig, Stage};
use crate::{Error, Result};

pub struct Lab<'a> {
    stage: &'a Stage<'a>,
    app: &'a App,
}

/// What came of one attempt.
pub struct Showing {
    pub verdict: Verdict,
    pub reason: String,
    /// The template's own comparison has failed: not only the check for repeated keys, and not for an error page.
    pub fails_template: bool,
    pub page_loads: u32,
    readings: Vec<(Role, String)>,
    glances: Vec<Vec<Glance>>,
}

impl Showing {
    pub fn reads_like(&self, other: &Self) -> bool {
        self.verdict == other.verdict && self.readings == other.readings
    }

    /// Whether a look in this role has read something else than in `other`.
    pub fn differs_in(&self, role: Role, other: &Self) -> bool {
        self.readings.iter().zip(&other.readings).any(|(own, theirs)| own.0 == role && own != theirs)
    }
}

impl Session<'_> {
    /// Starts the browser for these relations. The app starts with the first attempt.
    pub fn in_lab<T>(&self, ids: &[&str], rig: &dyn Rig, work: impl FnOnce(&Lab) -> T) -> Result<T> {
        let _lock = lock(&self.settings.home)?;
        let chosen = self.library.relations.iter().filter(|filed| ids.contains(&filed.relation.id.as_str()));
        let plans = chosen.flat_map(|filed| Plan::new(self.library, filed, None));
        let stage = self.stage(&plans.flat_map(|plan| plan.runs).collect::<Vec<_>>(), Some(rig))?;
        let app = App::new(&stage, 1)?;
        let done = work(&Lab { stage: &stage, app: &app });
        // A failed reset has been told of by the attempt that met it.
        let _ = app.tidy(&stage);
        Ok(done)
    }
}

impl Lab<'_> {
    /// Gives the reason if the app does not come up.
    pub fn bring_up(&self) -> Result<std::result::Result<(), String>> {
        match self.app.bring_up(self.stage) {
            Ok(()) => self.stage.browser.await_launch().map(Ok),
            Err(Error::CannotJudge(cause)) => Ok(Err(self.scrubbed(cause))),
            Err(error) => Err(error),
        }
    }

    pub fn scrubbed(&self, mut text: String) -> String {
        self.stage.secrets.scrubber().text(&mut text);
        text
    }

    pub fn shut_down(&self) {
        self.app.shut_down();
    }

    /// With `earlier`, the runs for which `is_settled` holds are not done again, and read as they did there.
    pub fn attempt(
        &self,
        id: &str,
        earlier: Option<&Showing>,
        is_settled: &dyn Fn(usize) -> bool,
    ) -> Result<Showing> {
        let Self { stage, app } = *self;
        let filed = stage.library.filed(id)?;
        let plan =
            Plan::new(stage.library, filed, None).map_err(|problem| Error::Usage(problem.to_string()))?;
        let runs = earlier.iter().flat_map(|earlier| earlier.glances.iter().enumerate());
        let settled: Vec<_> =
            runs.map(|(index, glances)| is_settled(index).then_some(&glances[..])).collect();
        let relation = &filed.relation;
        let mut trial = Trial {
            stage,
            app,
            relation,
            plan: &plan,
            sources: None,
            settled: &settled,
            tally: Tally::default(),
        };
        app.logins().clear();
        let attempt = match trial.attempt(None) {
            Err(Error::CannotJudge(cause)) => {
                Attempt::new(Err(Objection::Inconclusive(HindranceKind::Server.because(cause))))
            }
            attempt => attempt?,
        };
        let (verdict, reason) = Verdict::of(&attempt.ruling);
        let reason = self.scrubbed(reason.clone());
        let expects_pages =
            relation.template <= Template::B5 || matches!(relation.template, Template::C1 | Template::C7);
        let is_broken =
            expects_pages && attempt.sights.iter().any(|sight| sight.page.kind == PageKind::Error);
        Ok(Showing {
            verdict,
            reason,
            fails_template: verdict == Verdict::Violation
                && !is_broken
                && matches!(by_template(relation, &attempt.sights), Err(Objection::Violated(_))),
            page_loads: trial.tally.loads,
            readings: attempt.sights.iter().map(|sight| (sight.role, sight.fingerprint())).collect(),
            glances: attempt.glances,
        })
    }
}
