//! Carrying verdicts across an edit: noting which functions a trial stayed out of, and taking up a precedent.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use falsum_mutate::Site;

use super::Session;
use crate::footing::{BodyId, Footing};
use crate::inventory::Subject;
use crate::verdict::TestId;
use crate::{Event, Judgement, Result, Verdict};

pub struct Carrier<'a> {
    session: &'a Session<'a>,
    /// Of tests that enter nothing. Bodies that run before a test is chosen count as entered by all.
    idle: Footing,
    bodies: HashMap<Site, BodyId>,
    /// Each test's index in the suite.
    places: HashMap<TestId, usize>,
    /// All that report being entered in this build.
    probed: HashSet<BodyId>,
    carried: AtomicUsize,
}

impl<'a> Carrier<'a> {
    /// `has_strays` says that some process runs the code where a trial cannot see it.
    pub fn new(session: &'a Session<'a>, has_strays: bool) -> Self {
        let (court, suite) = (session.court, &session.suite);
        let mut watched = Vec::new();
        for (path, entries) in &session.prepared.entries {
            let path = [&court.state.prefix, path.as_str()].concat();
            watched.extend(
                entries.iter().filter_map(|(index, site)| Some((court.outlines.body(&path, *index)?, *site))),
            );
        }
        let probed = watched.iter().map(|(body, _)| *body).collect();
        watched
            .retain(|(_, site)| !has_strays && !suite.stale.contains(site) && !suite.loaded.contains(site));
        watched.sort_unstable();
        let idle = Footing::avoiding(watched.iter().map(|(body, _)| *body));
        let bodies = watched.into_iter().map(|(body, site)| (site, body)).collect();
        let places = suite.tests.iter().map(|test| test.id).zip(0..).collect();
        Self { session, idle, bodies, places, probed, carried: AtomicUsize::new(0) }
    }

    pub fn could_watch(&self, body: BodyId) -> bool {
        self.probed.contains(&body)
    }

    /// What is known not to be entered by tests that reach these sites.
    pub fn avoided(&self, reach: &[Site]) -> Footing {
        self.idle.entering(reach.iter().filter_map(|site| self.bodies.get(site)).copied())
    }

    /// `reach` is what the trial's runs recorded.
    pub fn footing(&self, subject: &Subject, judgement: &Judgement, reach: &[Site]) -> Option<Footing> {
        let court = self.session.court;
        let footing = court.outlines.footing(&court.state.prefix, subject, &self.avoided(reach));
        footing.filter(|_| !judgement.verdict.is_unsettled())
    }

    /// A kill stands while its killer does, and a survivor while the same tests reach it, as `now` tells.
    pub fn carry(&self, subject: &Subject, probe: Site, now: &Judgement) -> Result<Option<Judgement>> {
        let (court, suite) = (self.session.court, &self.session.suite);
        let here = court.outlines.footing(&court.state.prefix, subject, &Footing::default());
        let stands = |earlier: &Judgement| {
            let is_sound =
                |id| self.places.get(&id).is_some_and(|test| !suite.tests[*test].flaky.load(Relaxed));
            let has_same_tests = earlier.covered_by == now.covered_by
                && earlier.is_static == now.is_static
                && !suite.group_reach.contains_key(&probe);
            earlier.footing.as_ref().zip(here.as_ref()).is_some_and(|(was, is)| was.place == is.place)
                && match earlier.verdict {
                    Verdict::Survived => has_same_tests && earlier.covered_by.iter().copied().all(is_sound),
                    _ => earlier.killer.is_some_and(is_sound),
                }
        };
        let earlier = self.session.ledger.precedent(subject)?.filter(stands);
        self.carried.fetch_add(usize::from(earlier.is_some()), Relaxed);
        Ok(earlier)
    }

    pub fn tell(&self) {
        if let count @ 1.. = self.carried.load(Relaxed) {
            let verdicts = if count == 1 { "verdict still holds" } else { "verdicts still hold" };
            (self.session.court.observe)(Event::Note(format!(
                "{count} {verdicts}, because the tests enter no function that has changed."
            )));
        }
    }
}
