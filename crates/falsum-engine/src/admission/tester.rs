//! Trying one mutant against one relation, and making sure that what is seen is that mutant's doing.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use falsum_mutate::Site;
use falsum_relations::{AttemptResult, AttemptRunner, RelationStatus, Role, ShortTimeouts, Verdict};

use super::app_build::AppBuild;
use super::candidate::Candidate;
use super::effects::{Effect, EffectStore};
use super::results::MutantResult;
use super::switch::{AttemptLog, MutantSwitch, SwitchSettings};
use crate::inventory::Subject;
use crate::page::SwitchOn;
use crate::runner::Fate;
use crate::{Error, Event, Observer, Result};

/// After this many mutants in a row under which the app was not itself, it must show that it still is without one.
const MAX_UNCONFIRMED: usize = 8;
const NO_MUTATED_CODE_RUNS: &str = "the app runs none of the code that is mutated. Check `mutate` in [web.falsify], and set `build` there if \
                    `start` runs built code. Where no switch can work, as in a web worker, use --plain.";

pub struct MutantTester<'a, 'w> {
    attempts: &'a AttemptRunner<'a>,
    app_build: &'a mut AppBuild<'w>,
    switch: &'a MutantSwitch,
    effect_store: &'a EffectStore<'a>,
    pub subjects: &'a [Subject<'a>],
    pub observe: Observer<'a>,
    /// One for each relation, until it is taken.
    candidates: Vec<Candidate>,
    at_start: HashSet<Site>,
    start_time: Duration,
    /// The running app was built or started with a mutant, or may have kept something of one.
    is_tainted: bool,
    /// Effects that may be the work of an earlier mutant.
    unconfirmed: Vec<(usize, Effect, String)>,
}

/// How an attempt is made.
#[derive(Clone, Copy)]
struct AttemptMode {
    /// On an app that is started anew, with the mutant on.
    is_cold: bool,
    /// With short waits, and only the runs that reach the mutant.
    is_quick: bool,
}

/// An attempt, or the effect of a mutant that left none to be made.
type Attempted = std::result::Result<(AttemptResult, AttemptLog), (Effect, String)>;

impl<'a, 'w> MutantTester<'a, 'w> {
    pub fn new(
        attempts: &'a AttemptRunner<'a>,
        app_build: &'a mut AppBuild<'w>,
        switch: &'a MutantSwitch,
        effect_store: &'a EffectStore<'a>,
        subjects: &'a [Subject<'a>],
        observe: Observer<'a>,
    ) -> Self {
        let (candidates, at_start, start_time, unconfirmed) = Default::default();
        Self {
            attempts,
            app_build,
            switch,
            effect_store,
            subjects,
            observe,
            candidates,
            at_start,
            start_time,
            is_tainted: false,
            unconfirmed,
        }
    }

    /// Starts the app and runs each relation with no mutant. Gives the reason if the build is of no use.
    pub fn open(&mut self, ids: &[&str]) -> Result<std::result::Result<(), String>> {
        (self.observe)(Event::Step("Starting the app and the browser".to_owned()));
        let recording = SwitchSettings { records_coverage: true, ..SwitchSettings::default() };
        self.switch.configure(recording);
        if let Err(cause) = self.attempts.ensure_started()? {
            return Ok(Err(cause));
        }
        let start = self.switch.configure(recording);
        (self.at_start, self.start_time) = (start.at_start.into_iter().collect(), start.start_time);
        for id in ids {
            (self.observe)(Event::Step(format!("{id}: finding what it reaches")));
            let (began, baseline) = (Instant::now(), self.attempts.attempt(id, None, &|_| false)?);
            let mut candidate = Candidate::new(id, baseline, &self.switch.configure(recording));
            (candidate.time, candidate.has_cold_coverage) =
                (began.elapsed(), self.candidates.is_empty() || !self.is_switching());
            let AttemptResult { verdict, reason, .. } = &candidate.baseline;
            candidate.skip_reason =
                (*verdict != Verdict::Pass).then(|| format!("with no mutant it gives {verdict}: {reason}"));
            self.candidates.push(candidate);
        }
        let reaches_nothing =
            self.at_start.is_empty() && self.candidates.iter().all(|candidate| candidate.reach.is_empty());
        let skip_reasons: Option<Vec<&String>> =
            self.candidates.iter().map(|candidate| candidate.skip_reason.as_ref()).collect();
        Ok(match skip_reasons.as_deref() {
            _ if !self.is_switching() => Ok(()),
            _ if (0..self.subjects.len()).all(|subject| self.switch_of(subject).is_none()) => {
                Err("no mutant fits one".to_owned())
            }
            _ if reaches_nothing => return Err(Error::CannotJudge(NO_MUTATED_CODE_RUNS.to_owned())),
            Some([first, ..]) => Err(format!("no relation passes; of the first, {first}")),
            _ => Ok(()),
        })
    }

    pub fn is_switching(&self) -> bool {
        self.app_build.is_switching()
    }

    /// The case of each relation that the examiner was opened with, and what is stored of it unless it `is_fresh`.
    pub fn take_candidates(
        &mut self,
        statuses: &[&RelationStatus],
        is_fresh: bool,
    ) -> Result<Vec<Candidate>> {
        for (candidate, status) in self.candidates.iter_mut().zip(statuses) {
            is_fresh.then(|| self.effect_store.forget(&status.digest)).transpose()?;
            (candidate.digest, candidate.effects) =
                (status.digest.clone(), self.effect_store.effects(&status.digest)?);
            candidate.earlier_falsifiers =
                status.evidence.iter().filter_map(|old| old.mutant.parse().ok()).collect();
        }
        Ok(std::mem::take(&mut self.candidates))
    }

    /// A subject as reports show it. A secret may stand on its lines.
    pub fn mutant_result(&self, subject: usize, found: Option<&(Effect, String)>) -> MutantResult {
        MutantResult::new(self.subjects[subject], found, |diff| self.attempts.scrubbed(diff))
    }

    pub fn fate(&self, subject: usize) -> &Fate {
        &self.app_build.fates[subject]
    }

    /// The switch of a subject, and the site that shows that it has run.
    pub fn switch_of(&self, subject: usize) -> Option<(SwitchOn, Site)> {
        if let Fate::Switched { on, probe } = self.fate(subject) { Some((*on, *probe)) } else { None }
    }

    /// Whether a relation's runs reach a subject. On the plain path any may.
    pub fn is_reached(&self, candidate: &Candidate, subject: usize) -> bool {
        !self.is_switching()
            || self.switch_of(subject).is_some_and(|(_, site)| candidate.reach.contains_key(&site))
    }

    pub fn runs_at_start(&self, subject: usize) -> bool {
        self.switch_of(subject).is_some_and(|(_, site)| self.at_start.contains(&site))
    }

    /// Whether a subject can be tried only on an app that starts with it.
    pub fn needs_start(&self, candidate: &Candidate, subject: usize) -> bool {
        self.switch_of(subject)
            .is_none_or(|(_, site)| !candidate.reach.contains_key(&site) || candidate.cached.contains(&site))
    }

    /// Finds what a relation reaches before any cache is filled.
    pub fn measure_cold_coverage(&mut self, candidate: &mut Candidate) -> Result<()> {
        self.confirm_effects(candidate)?;
        if !std::mem::replace(&mut candidate.has_cold_coverage, true) {
            let settings = SwitchSettings { records_coverage: true, ..SwitchSettings::default() };
            match self.execute(candidate, None, settings, true)? {
                Ok((attempt, log)) if attempt.reads_like(&candidate.baseline) => {
                    candidate.add_cold_coverage(&log)
                }
                _ => {
                    candidate.skip_reason =
                        Some("it reads something else on an app that has just started".to_owned())
                }
            }
        }
        Ok(())
    }

    /// Gives false if the mutant did not run: a cache has answered for it, and it now [needs a start](Self::needs_start).
    ///
    /// Its effect is in the case at once, or after [`Self::confirm_effects`].
    pub fn test(&mut self, candidate: &mut Candidate, subject: usize) -> Result<bool> {
        let is_cold = self.needs_start(candidate, subject);
        let Some((effect, shows)) = self.effect(candidate, subject, is_cold)? else { return Ok(false) };
        self.is_tainted |= is_cold && !effect.is_detected();
        if !is_cold && effect != Effect::Unnoticed && !effect.is_detected() {
            self.unconfirmed.push((subject, effect, shows));
            return (self.unconfirmed.len() >= MAX_UNCONFIRMED)
                .then(|| self.confirm_effects(candidate))
                .transpose()
                .map(|_| true);
        }
        // The relation has just read as it should, so the app was itself until now.
        if effect == Effect::Unnoticed {
            self.record_unconfirmed(candidate)?;
        }
        self.record(candidate, subject, effect, shows).map(|()| true)
    }

    /// Records the effects that are in doubt, if the app is still itself. If it is not, each is found again.
    pub fn confirm_effects(&mut self, candidate: &mut Candidate) -> Result<()> {
        if self.unconfirmed.is_empty() || self.matches_baseline(candidate)? {
            return self.record_unconfirmed(candidate);
        }
        for (subject, ..) in std::mem::take(&mut self.unconfirmed) {
            let found = self.effect(candidate, subject, false)?;
            if !self.recover(candidate)? {
                break;
            }
            found.map(|(effect, shows)| self.record(candidate, subject, effect, shows)).transpose()?;
        }
        Ok(())
    }

    fn record_unconfirmed(&mut self, candidate: &mut Candidate) -> Result<()> {
        let unconfirmed = std::mem::take(&mut self.unconfirmed);
        unconfirmed
            .into_iter()
            .try_for_each(|(subject, effect, shows)| self.record(candidate, subject, effect, shows))
    }

    fn record(&self, candidate: &mut Candidate, subject: usize, effect: Effect, shows: String) -> Result<()> {
        let id = self.subjects[subject].mutant.id;
        self.effect_store.record(&candidate.digest, id, effect, &shows)?;
        candidate.effects.insert(id, (effect, shows));
        Ok(())
    }

    fn effect(
        &mut self,
        candidate: &mut Candidate,
        subject: usize,
        is_cold: bool,
    ) -> Result<Option<(Effect, String)>> {
        if is_cold {
            self.confirm_effects(candidate)?;
        }
        // Evidence is not to be lost to one slow step.
        let is_quick = !candidate.earlier_falsifiers.contains(&self.subjects[subject].mutant.id);
        let (mut last, log) =
            match self.attempt(candidate, Some(subject), AttemptMode { is_cold, is_quick })? {
                Ok(attempted) => attempted,
                Err(effect) => return Ok(Some(effect)),
            };
        if let Some((_, site)) = self
            .switch_of(subject)
            .filter(|_| !is_cold && !log.mutant_ran && last.reads_like(&candidate.baseline))
        {
            candidate.cached.insert(site);
            return Ok(None);
        } else if last.verdict != Verdict::Violation {
            return Ok(Some(effect_without_violation(candidate, last, &log)));
        }
        // Only an app that has never run without the mutant shows what the mutant does.
        for round in 0..2 {
            let (again, log) = match self.attempt(
                candidate,
                Some(subject),
                AttemptMode { is_cold: true, is_quick: false },
            )? {
                Ok(attempted) => attempted,
                Err(effect) => return Ok(Some(effect)),
            };
            if again.reads_like(&last) {
                // Unless a warm app has shown the same, the new start itself may be the cause.
                self.is_tainted |= is_cold || round > 0;
                let effect = if again.fails_template { Effect::Falsified } else { Effect::Incidental };
                return Ok(Some((
                    if self.recover(candidate)? { effect } else { Effect::Unstable },
                    again.reason,
                )));
            } else if again.verdict != Verdict::Violation && !is_cold {
                return Ok(Some(effect_without_violation(candidate, again, &log)));
            }
            last = again;
        }
        Ok(Some((Effect::Unstable, last.reason)))
    }

    /// Whether the relation reads as it did at first, with no mutant on.
    fn matches_baseline(&mut self, candidate: &mut Candidate) -> Result<bool> {
        let attempted = self.attempt(candidate, None, AttemptMode { is_cold: false, is_quick: false })?;
        self.is_tainted = !attempted.is_ok_and(|(attempt, _)| attempt.reads_like(&candidate.baseline));
        Ok(!self.is_tainted)
    }

    /// As [`Self::matches_baseline`], with a new start if need be. If even that does not help, the case is given up.
    fn recover(&mut self, candidate: &mut Candidate) -> Result<bool> {
        let matches_baseline = self.matches_baseline(candidate)? || self.matches_baseline(candidate)?;
        let cause = "with no mutant on, it no longer reads as it did; it is unstable, or the app keeps state that `reset` does not put back";
        candidate.skip_reason = (!matches_baseline).then(|| cause.to_owned());
        Ok(matches_baseline)
    }

    fn attempt(
        &mut self,
        candidate: &mut Candidate,
        subject: Option<usize>,
        AttemptMode { is_cold, is_quick }: AttemptMode,
    ) -> Result<Attempted> {
        let step = if is_cold { 3 * candidate.step_timeout } else { candidate.step_timeout };
        let settings = SwitchSettings {
            on: subject.and_then(|subject| self.switch_of(subject)),
            from_start: is_cold,
            step_limit: subject
                .map(|_| if is_cold { 10 * candidate.step_limit } else { candidate.step_limit }),
            short_timeouts: is_quick
                .then_some(ShortTimeouts { step, start: 2 * self.start_time + Duration::from_secs(3) }),
            records_coverage: false,
        };
        let spliced = subject.filter(|_| settings.on.is_none());
        let attempted = self.execute(candidate, spliced, settings, is_cold)?;
        self.is_tainted =
            attempted.as_ref().map_or(true, |(_, log)| spliced.is_some() || log.mutant_ran_at_start);
        Ok(attempted)
    }

    fn execute(
        &mut self,
        candidate: &mut Candidate,
        spliced: Option<usize>,
        settings: SwitchSettings,
        restarts: bool,
    ) -> Result<Attempted> {
        let began = Instant::now();
        let mut start = || -> Result<std::result::Result<(), (Effect, String)>> {
            if !std::mem::take(&mut self.is_tainted) && !restarts {
                return Ok(Ok(()));
            }
            self.attempts.shut_down();
            Ok(match self.app_build.splice(spliced)? {
                Ok(()) => self.attempts.ensure_started()?.map_err(|cause| (Effect::Broke, cause)),
                Err(cause) => Err((Effect::Unviable, self.attempts.scrubbed(cause))),
            })
        };
        self.switch.configure(settings);
        let started = start()?;
        let skipping = settings.on.filter(|_| settings.short_timeouts.is_some() && !restarts);
        let attempted = match started {
            Ok(()) => {
                let can_reuse = |run| skipping.is_some_and(|(_, site)| !candidate.reaches_in(site, run));
                let attempt = self.attempts.attempt(&candidate.id, Some(&candidate.baseline), &can_reuse)?;
                candidate.page_loads += attempt.page_loads;
                Ok((attempt, self.switch.configure(SwitchSettings::default())))
            }
            Err(effect) => Err(effect),
        };
        candidate.time += began.elapsed();
        Ok(attempted)
    }
}

/// The effect of a mutant under which there was no violation.
fn effect_without_violation(
    candidate: &Candidate,
    attempt: AttemptResult,
    log: &AttemptLog,
) -> (Effect, String) {
    let effect =
        match [Role::Source, Role::FollowUp].map(|role| attempt.differs_in(role, &candidate.baseline)) {
            _ if log.hung => return (Effect::Broke, "the app hangs".to_owned()),
            _ if attempt.verdict != Verdict::Pass => Effect::Broke,
            [true, true] => Effect::ChangedBoth,
            [false, false] => Effect::Unnoticed,
            _ => Effect::ChangedOne,
        };
    (effect, attempt.reason)
}
