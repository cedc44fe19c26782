//! Runs one relation against one mutant, and makes sure that the effect is really caused by that mutant.
//!
//! A mutant is usually switched on in the running (warm) app, which may still hold state from an earlier mutant. So a
//! violation must be reproduced on a freshly started (cold) app, and other effects stay unconfirmed until the relation
//! matches its baseline again.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use falsum_core::runner::{Placement, SwitchOn};
use falsum_core::{Event, Observer, Subject};
use falsum_mutate::Site;
use falsum_relations::{AttemptResult, AttemptRunner, RelationStatus, Role, ShortTimeouts, Verdict};

use crate::app_build::AppBuild;
use crate::candidate::Candidate;
use crate::effects::{Effect, EffectStore};
use crate::results::MutantResult;
use crate::switch::{AttemptLog, MutantSwitch, SwitchSettings};
use crate::{Error, Result};

/// After this many unconfirmed effects in a row, the app is checked against the baseline.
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
    /// One for each relation, until `take_candidates` is called.
    candidates: Vec<Candidate>,
    at_start: HashSet<Site>,
    start_time: Duration,
    /// The running app was built or started with a mutant, or may hold state from one. It must be restarted.
    is_tainted: bool,
    /// Effects that an earlier mutant may have caused.
    unconfirmed: Vec<(usize, Effect, String)>,
}

/// How an attempt is made.
#[derive(Clone, Copy)]
struct AttemptMode {
    /// Restart the app, with the mutant on from the start.
    is_cold: bool,
    /// Use short timeouts, and execute only the runs that reach the mutant.
    is_quick: bool,
}

/// The result of an attempt, or the effect of a mutant that kept the app from building or starting.
type AttemptOrEffect = std::result::Result<(AttemptResult, AttemptLog), (Effect, String)>;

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

    /// Starts the app, and runs each relation with no mutant. The inner error says why this build cannot be used.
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

    /// Hands over the candidates, with their stored effects. With `is_fresh`, those effects are deleted instead.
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

    /// Describes a mutant for reports, without any secret that its lines may hold.
    pub fn mutant_result(&self, subject: usize, found: Option<&(Effect, String)>) -> MutantResult {
        MutantResult::new(self.subjects[subject], found, |diff| self.attempts.scrubbed(diff))
    }

    pub fn placement(&self, subject: usize) -> &Placement {
        &self.app_build.placements[subject]
    }

    /// Returns the switch of a mutant, and the site whose coverage shows that it has run.
    pub fn switch_of(&self, subject: usize) -> Option<(SwitchOn, Site)> {
        if let Placement::Switched { on, probe } = self.placement(subject) {
            Some((*on, *probe))
        } else {
            None
        }
    }

    /// Whether a relation's runs reach a mutant. On the plain path, every mutant counts as reached.
    pub fn is_reached(&self, candidate: &Candidate, subject: usize) -> bool {
        !self.is_switching()
            || self.switch_of(subject).is_some_and(|(_, site)| candidate.reach.contains_key(&site))
    }

    pub fn runs_at_start(&self, subject: usize) -> bool {
        self.switch_of(subject).is_some_and(|(_, site)| self.at_start.contains(&site))
    }

    /// Whether a mutant can only be tried by restarting the app with it.
    pub fn needs_start(&self, candidate: &Candidate, subject: usize) -> bool {
        self.switch_of(subject)
            .is_none_or(|(_, site)| !candidate.reach.contains_key(&site) || candidate.cached.contains(&site))
    }

    /// Measures what a relation reaches on a freshly started app, before any cache is filled.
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

    /// Tries a mutant. Its effect is added to the candidate at once, or by [`Self::confirm_effects`].
    ///
    /// Returns false if a cache kept the mutant from running. It then [needs a start](Self::needs_start).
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
        // The relation has just matched its baseline, so no earlier mutant has damaged the app.
        if effect == Effect::Unnoticed {
            self.record_unconfirmed(candidate)?;
        }
        self.record(candidate, subject, effect, shows).map(|()| true)
    }

    /// Records the unconfirmed effects if the app still matches the baseline. Otherwise their mutants are tried again.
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
        // An earlier falsifier gets the full timeouts, so that one slow step does not remove its evidence.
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
        // Reproduce the violation on a fresh app, whose caches hold nothing from before the mutant.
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
                // Unless the warm app showed the same, the restart itself may be the cause, so the baseline is checked
                // after a restart too.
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

    /// As [`Self::matches_baseline`], with a restart if needed. If even that fails, the candidate is skipped from now
    /// on.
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
    ) -> Result<AttemptOrEffect> {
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
    ) -> Result<AttemptOrEffect> {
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
