//! One fake test: what it reaches, what it kills, and how it misbehaves.

use std::sync::Arc;
use std::time::Duration;

use falsum_mutate::Site;

use super::ms;
use crate::runner::{Conditions, Outcome};

/// All that the behaviour of a test can depend on.
pub struct Moment<'a> {
    /// The first of `mutants`, which is the only one unless survivors are being settled.
    pub mutant: Option<Site>,
    pub mutants: &'a [Site],
    /// The tests that ran before it in this process.
    pub before: &'a [&'a str],
    /// Those of them that ran with no mutant, before the process was forked.
    pub unmutated: &'a [&'a str],
    /// How often it has run before with the same mutant, or with none.
    pub count: usize,
    pub is_baseline: bool,
    /// The build has switches in it.
    pub is_switched: bool,
    pub conditions: Conditions<'a>,
}

type Condition = Arc<dyn Fn(&Moment) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub struct FakeTest {
    pub(super) name: &'static str,
    pub(super) file: Option<&'static str>,
    pub(super) time: Duration,
    pub(super) uses_files: bool,
    pub(super) leaves_files: bool,
    pub(super) uses_network: bool,
    /// Whether it is seen to leave no state with no mutant, and with one.
    pub(super) is_inert: [bool; 2],
    pub(super) loops_on: Option<Site>,
    pub(super) static_reach: Vec<Site>,
    reach: Vec<(Site, Condition)>,
    /// The first that applies decides. If none does, the test passes.
    endings: Vec<(Outcome, Condition)>,
}

/// A test that takes 10 ms, touches nothing outside its process, and passes.
pub fn test(name: &'static str) -> FakeTest {
    FakeTest { name, time: ms(10), ..FakeTest::default() }
}

impl FakeTest {
    pub fn reaches_if(mut self, site: Site, when: impl Fn(&Moment) -> bool + Send + Sync + 'static) -> Self {
        self.reach.push((site, Arc::new(when)));
        self
    }

    pub fn ends_if(
        mut self,
        outcome: Outcome,
        when: impl Fn(&Moment) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.endings.push((outcome, Arc::new(when)));
        self
    }

    pub fn fails_if(self, when: impl Fn(&Moment) -> bool + Send + Sync + 'static) -> Self {
        self.ends_if(Outcome::Failed, when)
    }

    pub fn reaches(self, site: Site) -> Self {
        self.reaches_if(site, |_| true)
    }

    /// It reaches the site in code that a warm process does not load again.
    pub fn reaches_static(mut self, site: Site) -> Self {
        self.static_reach.push(site);
        self
    }

    pub fn kills(self, site: Site) -> Self {
        self.reaches(site).fails_if(move |now| now.mutants.contains(&site))
    }

    /// It fails with the mutant, and does not run its code.
    pub fn sees(self, site: Site) -> Self {
        self.fails_if(move |now| now.mutants.contains(&site))
    }

    pub fn uses_network(self) -> Self {
        Self { uses_network: true, ..self.uses_files() }
    }

    pub fn inert(self) -> Self {
        Self { is_inert: [true; 2], ..self }
    }

    pub fn inert_without_mutant(self) -> Self {
        Self { is_inert: [true, false], ..self }
    }

    pub fn loops_on(self, site: Site) -> Self {
        Self { loops_on: Some(site), ..self.reaches(site) }
    }

    pub fn always_fails(self) -> Self {
        self.fails_if(|_| true)
    }

    /// It fails every other time, starting with the first.
    pub fn flaky(self) -> Self {
        self.fails_if(|now| now.count % 2 == 0)
    }

    /// It passes only after this other test.
    pub fn needs(self, other: &'static str) -> Self {
        self.fails_if(move |now| !now.before.contains(&other))
    }

    /// It fails after this other test.
    pub fn broken_by(self, other: &'static str) -> Self {
        self.fails_if(move |now| now.before.contains(&other))
    }

    pub fn takes(self, milliseconds: u64) -> Self {
        Self { time: ms(milliseconds), ..self }
    }

    pub fn in_file(self, file: &'static str) -> Self {
        Self { file: Some(file), ..self }
    }

    pub fn uses_files(self) -> Self {
        Self { uses_files: true, ..self }
    }

    pub fn leaves_files(self) -> Self {
        Self { leaves_files: true, ..self.uses_files() }
    }

    pub(super) fn usual_reach(&self) -> impl Iterator<Item = Site> {
        self.reach.iter().map(|(site, _)| *site)
    }

    pub(super) fn reach(&self, now: &Moment) -> Vec<Site> {
        self.reach.iter().filter(|(_, when)| when(now)).map(|(site, _)| *site).collect()
    }

    pub(super) fn outcome(&self, now: &Moment) -> Outcome {
        if self.uses_files && now.conditions.sealed {
            return Outcome::BrokeSeal;
        }
        self.endings
            .iter()
            .find(|(_, when)| when(now))
            .map_or(Outcome::Passed, |(outcome, _)| outcome.clone())
    }
}
