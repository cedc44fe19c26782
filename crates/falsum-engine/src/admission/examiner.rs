//! Trying one mutant against one relation, and making sure that what is seen is that mutant's doing.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use falsum_mutate::Site;
use falsum_relations::{Dossier, Haste, Lab, Role, Showing, Verdict};

use super::case::Case;
use super::finding::Trial;
use super::ledger::{Effect, Ledger};
use super::switchboard::{Order, Switchboard, Trail};
use super::workshop::Workshop;
use crate::inventory::Subject;
use crate::page::SwitchOn;
use crate::runner::Fate;
use crate::{Error, Event, Observer, Result};

/// After this many mutants in a row under which the app was not itself, it must show that it still is without one.
const MOST_DOUBTS: usize = 8;
const DEAF: &str = "the app runs none of the code that is mutated. Check `mutate` in [web.falsify], and set `build` there if \
                    `start` runs built code. Where no switch can work, as in a web worker, use --plain.";

pub struct Examiner<'a, 'w> {
    lab: &'a Lab<'a>,
    workshop: &'a mut Workshop<'w>,
    switchboard: &'a Switchboard,
    ledger: &'a Ledger<'a>,
    pub subjects: &'a [Subject<'a>],
    pub observe: Observer<'a>,
    /// One for each relation, until it is taken.
    cases: Vec<Case>,
    at_start: HashSet<Site>,
    start_time: Duration,
    /// The running app was built or started with a mutant, or may have kept something of one.
    is_tainted: bool,
    /// Effects that may be the work of an earlier mutant.
    doubts: Vec<(usize, Effect, String)>,
}

/// How an attempt is made.
#[derive(Clone, Copy)]
struct Manner {
    /// On an app that is started anew, with the mutant on.
    is_cold: bool,
    /// With short waits, and only the runs that reach the mutant.
    is_hasty: bool,
}

/// An attempt, or the effect of a mutant that left none to be made.
type Seen = std::result::Result<(Showing, Trail), (Effect, String)>;

impl<'a, 'w> Examiner<'a, 'w> {
    pub fn new(
        lab: &'a Lab<'a>,
        workshop: &'a mut Workshop<'w>,
        switchboard: &'a Switchboard,
        ledger: &'a Ledger<'a>,
        subjects: &'a [Subject<'a>],
        observe: Observer<'a>,
    ) -> Self {
        let (cases, at_start, start_time, doubts) = Default::default();
        Self {
            lab,
            workshop,
            switchboard,
            ledger,
            subjects,
            observe,
            cases,
            at_start,
            start_time,
            is_tainted: false,
            doubts,
        }
    }

    /// Starts the app and runs each relation with no mutant. Gives the reason if the build is of no use.
    pub fn open(&mut self, ids: &[&str]) -> Result<std::result::Result<(), String>> {
        (self.observe)(Event::Step("Starting the app and the browser".to_owned()));
        let recording = Order { records: true, ..Order::default() };
        self.switchboard.give(recording);
        if let Err(cause) = self.lab.bring_up()? {
            return Ok(Err(cause));
        }
        let start = self.switchboard.give(recording);
        (self.at_start, self.start_time) = (start.at_start.into_iter().collect(), start.start_time);
        for id in ids {
            (self.observe)(Event::Step(format!("{id}: finding what it reaches")));
            let (began, baseline) = (Instant::now(), self.lab.attempt(id, None, &|_| false)?);
            let mut case = Case::new(id, baseline, &self.switchboard.give(recording));
            (case.time, case.is_plumbed) = (began.elapsed(), self.cases.is_empty() || !self.is_switching());
            let Showing { verdict, reason, .. } = &case.baseline;
            case.obstacle =
                (*verdict != Verdict::Pass).then(|| format!("with no mutant it gives {verdict}: {reason}"));
            self.cases.push(case);
        }
        let is_deaf = self.at_start.is_empty() && self.cases.iter().all(|case| case.reach.is_empty());
        let obstacles: Option<Vec<&String>> = self.cases.iter().map(|case| case.obstacle.as_ref()).collect();
        Ok(match obstacles.as_deref() {
            _ if !self.is_switching() => Ok(()),
            _ if (0..self.subjects.len()).all(|subject| self.wiring(subject).is_none()) => {
                Err("no mutant fits one".to_owned())
            }
            _ if is_deaf => return Err(Error::CannotJudge(DEAF.to_owned())),
            Some([first, ..]) => Err(format!("no relation passes; of the first, {first}")),
            _ => Ok(()),
        })
    }

    pub fn is_switching(&self) -> bool {
        self.workshop.is_switching()
    }

    /// The case of each relation that the examiner was opened with, and what is stored of it unless it `is_fresh`.
    pub fn take_cases(&mut self, dossiers: &[&Dossier], is_fresh: bool) -> Result<Vec<Case>> {
        for (case, dossier) in self.cases.iter_mut().zip(dossiers) {
            is_fresh.then(|| self.ledger.forget(&dossier.digest)).transpose()?;
            (case.digest, case.effects) = (dossier.digest.clone(), self.ledger.effects(&dossier.digest)?);
            case.earlier = dossier.evidence.iter().filter_map(|old| old.mutant.parse().ok()).collect();
        }
        Ok(std::mem::take(&mut self.cases))
    }

    /// A subject as reports show it. A secret may stand on its lines.
    pub fn trial(&self, subject: usize, found: Option<&(Effect, String)>) -> Trial {
        Trial::new(self.subjects[subject], found, |diff| self.lab.scrubbed(diff))
    }

    pub fn fate(&self, subject: usize) -> &Fate {
        &self.workshop.fates[subject]
    }

    /// The switch of a subject, and the site that shows that it has run.
    pub fn wiring(&self, subject: usize) -> Option<(SwitchOn, Site)> {
        if let Fate::Switched { on, probe } = self.fate(subject) { Some((*on, *probe)) } else { None }
    }

    /// Whether a relation's runs reach a subject. On the plain path any may.
    pub fn is_reached(&self, case: &Case, subject: usize) -> bool {
        !self.is_switching() || self.wiring(subject).is_some_and(|(_, site)| case.reach.contains_key(&site))
    }

    pub fn runs_at_start(&self, subject: usize) -> bool {
        self.wiring(subject).is_some_and(|(_, site)| self.at_start.contains(&site))
    }

    /// Whether a subject can be tried only on an app that starts with it.
    pub fn needs_start(&self, case: &Case, subject: usize) -> bool {
        self.wiring(subject)
            .is_none_or(|(_, site)| !case.reach.contains_key(&site) || case.cached.contains(&site))
    }

    /// Finds what a relation reaches before any cache is filled.
    pub fn plumb(&mut self, case: &mut Case) -> Result<()> {
        self.settle(case)?;
        if !std::mem::replace(&mut case.is_plumbed, true) {
            let order = Order { records: true, ..Order::default() };
            match self.perform(case, None, order, true)? {
                Ok((showing, trail)) if showing.reads_like(&case.baseline) => case.plumb(&trail),
                _ => {
                    case.obstacle = Some("it reads something else on an app that has just started".to_owned())
                }
            }
        }
        Ok(())
    }

    /// Gives false if the mutant did not run: a cache has answered for it, and it now [needs a start](Self::needs_start).
    ///
    /// Its effect is in the case at once, or after [`Self::settle`].
    pub fn examine(&mut self, case: &mut Case, subject: usize) -> Result<bool> {
        let is_cold = self.needs_start(case, subject);
        let Some((effect, shows)) = self.effect(case, subject, is_cold)? else { return Ok(false) };
        self.is_tainted |= is_cold && !effect.is_detected();
        if !is_cold && effect != Effect::Unnoticed && !effect.is_detected() {
            self.doubts.push((subject, effect, shows));
            return (self.doubts.len() >= MOST_DOUBTS).then(|| self.settle(case)).transpose().map(|_| true);
        }
        // The relation has just read as it should, so the app was itself until now.
        if effect == Effect::Unnoticed {
            self.believe(case)?;
        }
        self.record(case, subject, effect, shows).map(|()| true)
    }

    /// Records the effects that are in doubt, if the app is still itself. If it is not, each is found again.
    pub fn settle(&mut self, case: &mut Case) -> Result<()> {
        if self.doubts.is_empty() || self.is_itself(case)? {
            return self.believe(case);
        }
        for (subject, ..) in std::mem::take(&mut self.doubts) {
            let found = self.effect(case, subject, false)?;
            if !self.recover(case)? {
                break;
            }
            found.map(|(effect, shows)| self.record(case, subject, effect, shows)).transpose()?;
        }
        Ok(())
    }

    fn believe(&mut self, case: &mut Case) -> Result<()> {
        let doubts = std::mem::take(&mut self.doubts);
        doubts.into_iter().try_for_each(|(subject, effect, shows)| self.record(case, subject, effect, shows))
    }

    fn record(&self, case: &mut Case, subject: usize, effect: Effect, shows: String) -> Result<()> {
        let id = self.subjects[subject].mutant.id;
        self.ledger.record(&case.digest, id, effect, &shows)?;
        case.effects.insert(id, (effect, shows));
        Ok(())
    }

    fn effect(&mut self, case: &mut Case, subject: usize, is_cold: bool) -> Result<Option<(Effect, String)>> {
        if is_cold {
            self.settle(case)?;
        }
        // Evidence is not to be lost to one slow step.
        let is_hasty = !case.earlier.contains(&self.subjects[subject].mutant.id);
        let (mut last, trail) = match self.attempt(case, Some(subject), Manner { is_cold, is_hasty })? {
            Ok(seen) => seen,
            Err(effect) => return Ok(Some(effect)),
        };
        if let Some((_, site)) =
            self.wiring(subject).filter(|_| !is_cold && !trail.fired && last.reads_like(&case.baseline))
        {
            case.cached.insert(site);
            return Ok(None);
        } else if last.verdict != Verdict::Violation {
            return Ok(Some(passed_over(case, last, &trail)));
        }
        // Only an app that has never run without the mutant shows what the mutant does.
        for round in 0..2 {
            let (again, trail) =
                match self.attempt(case, Some(subject), Manner { is_cold: true, is_hasty: false })? {
                    Ok(seen) => seen,
                    Err(effect) => return Ok(Some(effect)),
                };
            if again.reads_like(&last) {
                // Unless a warm app has shown the same, the new start itself may be the cause.
                self.is_tainted |= is_cold || round > 0;
                let effect = if again.fails_template { Effect::Falsified } else { Effect::Incidental };
                return Ok(Some((if self.recover(case)? { effect } else { Effect::Unstable }, again.reason)));
            } else if again.verdict != Verdict::Violation && !is_cold {
                return Ok(Some(passed_over(case, again, &trail)));
            }
            last = again;
        }
        Ok(Some((Effect::Unstable, last.reason)))
    }

    /// Whether the relation reads as it did at first, with no mutant on.
    fn is_itself(&mut self, case: &mut Case) -> Result<bool> {
        let seen = self.attempt(case, None, Manner { is_cold: false, is_hasty: false })?;
        self.is_tainted = !seen.is_ok_and(|(showing, _)| showing.reads_like(&case.baseline));
        Ok(!self.is_tainted)
    }

    /// As [`Self::is_itself`], with a new start if need be. If even that does not help, the case is given up.
    fn recover(&mut self, case: &mut Case) -> Result<bool> {
        let is_itself = self.is_itself(case)? || self.is_itself(case)?;
        let cause = "with no mutant on, it no longer reads as it did; it is unstable, or the app keeps state that `reset` does not put back";
        case.obstacle = (!is_itself).then(|| cause.to_owned());
        Ok(is_itself)
    }

    fn attempt(
        &mut self,
        case: &mut Case,
        subject: Option<usize>,
        Manner { is_cold, is_hasty }: Manner,
    ) -> Result<Seen> {
        let step = if is_cold { 3 * case.patience } else { case.patience };
        let order = Order {
            on: subject.and_then(|subject| self.wiring(subject)),
            from_start: is_cold,
            step_limit: subject.map(|_| if is_cold { 10 * case.step_limit } else { case.step_limit }),
            haste: is_hasty.then_some(Haste { step, start: 2 * self.start_time + Duration::from_secs(3) }),
            records: false,
        };
        let spliced = subject.filter(|_| order.on.is_none());
        let seen = self.perform(case, spliced, order, is_cold)?;
        self.is_tainted = seen.as_ref().map_or(true, |(_, trail)| spliced.is_some() || trail.fired_at_start);
        Ok(seen)
    }

    fn perform(
        &mut self,
        case: &mut Case,
        spliced: Option<usize>,
        order: Order,
        restarts: bool,
    ) -> Result<Seen> {
        let began = Instant::now();
        let mut start = || -> Result<std::result::Result<(), (Effect, String)>> {
            if !std::mem::take(&mut self.is_tainted) && !restarts {
                return Ok(Ok(()));
            }
            self.lab.shut_down();
            Ok(match self.workshop.show(spliced)? {
                Ok(()) => self.lab.bring_up()?.map_err(|cause| (Effect::Broke, cause)),
                Err(cause) => Err((Effect::Unviable, self.lab.scrubbed(cause))),
            })
        };
        self.switchboard.give(order);
        let started = start()?;
        let skipping = order.on.filter(|_| order.haste.is_some() && !restarts);
        let seen = match started {
            Ok(()) => {
                let is_settled = |run| skipping.is_some_and(|(_, site)| !case.reaches_in(site, run));
                let showing = self.lab.attempt(&case.id, Some(&case.baseline), &is_settled)?;
                case.page_loads += showing.page_loads;
                Ok((showing, self.switchboard.give(Order::default())))
            }
            Err(effect) => Err(effect),
        };
        case.time += began.elapsed();
        Ok(seen)
    }
}

/// The effect of a mutant under which there was no violation.
fn passed_over(case: &Case, showing: Showing, trail: &Trail) -> (Effect, String) {
    let effect = match [Role::Source, Role::FollowUp].map(|role| showing.differs_in(role, &case.baseline)) {
        _ if trail.hung => return (Effect::Broke, "the app hangs".to_owned()),
        _ if showing.verdict != Verdict::Pass => Effect::Broke,
        [true, true] => Effect::ChangedBoth,
        [false, false] => Effect::Unnoticed,
        _ => Effect::ChangedOne,
    };
    (effect, showing.reason)
}
