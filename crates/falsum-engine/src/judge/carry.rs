//! Carrying verdicts across an edit: noting which functions a trial stayed out of, and taking up a precedent.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use falsum_mutate::Site;

use super::Session;
use crate::inventory::Subject;
use crate::precedent::{BodyId, Footing};
use crate::{Event, Judgement, Result, Verdict};

pub struct Carrier<'a> {
    session: &'a Session<'a>,
    /// In order of body. Those that run before a test is chosen count as entered by all.
    watched: Vec<(BodyId, Site)>,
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
        Self { session, watched, probed, carried: AtomicUsize::new(0) }
    }

    pub fn could_watch(&self, body: BodyId) -> bool {
        self.probed.contains(&body)
    }

    /// The bodies that are known not to be entered by what reaches these sites, which are in order.
    pub fn avoided(&self, reach: &[Site]) -> impl Iterator<Item = BodyId> {
        self.watched.iter().filter(|(_, site)| reach.binary_search(site).is_err()).map(|(body, _)| *body)
    }

    /// `reach` is what the trial's runs recorded.
    pub fn footing(&self, subject: &Subject, judgement: &Judgement, reach: &[Site]) -> Option<Footing> {
        let court = self.session.court;
        let footing = court.outlines.footing(&court.state.prefix, subject, self.avoided(reach));
        footing.filter(|_| !judgement.verdict.is_unsettled())
    }

    /// A kill stands while its killer does, and a survivor while the same tests reach it, as `now` tells.
    pub fn carry(&self, subject: &Subject, probe: Site, now: &Judgement) -> Result<Option<Judgement>> {
        let (court, suite) = (self.session.court, &self.session.suite);
        let here = court.outlines.footing(&court.state.prefix, subject, std::iter::empty());
        let stands = |earlier: &Judgement| {
            let is_sound = |id| suite.tests.iter().any(|test| test.id == id && !test.flaky.load(Relaxed));
            let has_same_tests = earlier.covered_by == now.covered_by
                && earlier.is_static == now.is_static
                && !suite.group_reach.contains_key(&probe);
            earlier.footing.as_ref().zip(here.as_ref()).is_some_and(|(was, is)| was.is_at(is))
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
