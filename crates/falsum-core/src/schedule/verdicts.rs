//! The verdicts under one method. Each is written to the store as it arrives, so that no finished work is lost.

use std::collections::HashMap;

use falsum_mutate::{Certainty, MutantId};
use parking_lot::Mutex;

use crate::{Event, Judgement, Observer, Reason, Result, Subject, TestId, Verdict, VerdictStore};

/// Only the end of a test's output is stored.
const KEPT_OUTPUT: usize = 8 << 10;

pub struct Verdicts<'a> {
    store: &'a dyn VerdictStore,
    pub(crate) method: &'a str,
    observe: Observer<'a>,
    known: Mutex<HashMap<MutantId, Judgement>>,
    /// Those from another environment. Their mutants are open until the baseline has run.
    unchecked: Mutex<HashMap<MutantId, Judgement>>,
    /// Those of the last baseline.
    outcomes: Mutex<String>,
    /// Whether a new verdict becomes the one that reports show for its mutant.
    replaces_shown: bool,
    /// Whether nothing from earlier runs is to be used.
    pub(crate) is_fresh: bool,
}

impl<'a> Verdicts<'a> {
    /// Loads the stored verdicts of `subjects`. Accepted ones and those that are to be tried again are dropped, and all
    /// are if `is_fresh`.
    pub fn open(
        store: &'a dyn VerdictStore,
        method: &'a str,
        subjects: &[Subject],
        is_fresh: bool,
        observe: Observer<'a>,
    ) -> Result<Self> {
        let mut stored = store.verdicts(method)?;
        let (mut known, mut unchecked, mut dropped) = (HashMap::new(), HashMap::new(), Vec::new());
        for (id, judgement) in subjects.iter().filter_map(|subject| stored.remove_entry(&subject.mutant.id)) {
            if is_fresh
                || (judgement.verdict.is_unsettled() && judgement.proposal().is_none())
                || judgement.is_accepted()
            {
                dropped.push(id);
            } else if judgement.is_unchecked {
                unchecked.insert(id, judgement);
            } else {
                known.insert(id, judgement);
            }
        }
        store.forget(method, &dropped)?;
        Ok(Self {
            store,
            method,
            observe,
            known: Mutex::new(known),
            unchecked: Mutex::new(unchecked),
            outcomes: Mutex::default(),
            replaces_shown: false,
            is_fresh,
        })
    }

    /// For a second phase, whose verdicts take the place of the first phase's one by one.
    pub fn replacing_shown(self) -> Result<Self> {
        let second = Self { replaces_shown: true, ..self };
        second.known.lock().iter().try_for_each(|(id, judgement)| second.show(*id, judgement))?;
        Ok(second)
    }

    /// Takes in a baseline. Of the verdicts from another environment, keeps those for which it shows the same outcomes
    /// and the same covering tests, and drops the others. Gives how many it has kept.
    pub(super) fn check(
        &self,
        outcomes: &str,
        subjects: &[Subject],
        has_same_reach: impl Fn(usize, &Judgement) -> bool,
    ) -> Result<usize> {
        outcomes.clone_into(&mut self.outcomes.lock());
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for (index, id) in subjects.iter().map(|subject| subject.mutant.id).enumerate() {
            let Some(judgement) = self.unchecked.lock().remove(&id) else { continue };
            if judgement.outcomes == outcomes && has_same_reach(index, &judgement) {
                self.show(id, &judgement)?;
                self.known.lock().insert(id, Judgement { is_unchecked: false, ..judgement });
                kept.push(id);
            } else {
                dropped.push(id);
            }
        }
        self.store.forget(self.method, &dropped)?;
        self.store.mark_checked(self.method, &kept).map(|()| kept.len())
    }

    /// Whether the mutant has no verdict yet.
    pub fn is_open(&self, subject: &Subject) -> bool {
        !self.known.lock().contains_key(&subject.mutant.id)
    }

    /// Whether the mutant is open, or waits to be settled.
    pub fn needs_work(&self, subject: &Subject) -> bool {
        self.verdict(subject) == Verdict::Pending
    }

    pub fn count(&self) -> usize {
        self.known.lock().values().filter(|judgement| judgement.verdict != Verdict::Pending).count()
    }

    pub fn judgement(&self, subject: &Subject) -> Option<Judgement> {
        self.known.lock().get(&subject.mutant.id).cloned()
    }

    pub fn verdict(&self, subject: &Subject) -> Verdict {
        self.known.lock().get(&subject.mutant.id).map_or(Verdict::Pending, |judgement| judgement.verdict)
    }

    /// Only the store keeps what a test has printed.
    pub(super) fn output(&self, subject: &Subject) -> Result<String> {
        self.store.output(self.method, subject.mutant.id)
    }

    pub(crate) fn killer(&self, subject: &Subject) -> Option<TestId> {
        self.known.lock().get(&subject.mutant.id)?.killer
    }

    /// Stores verdicts in one step. A verdict that rests on a run of tests must come through the dispatcher.
    pub fn record<'s>(&self, verdicts: impl IntoIterator<Item = (Subject<'s>, Judgement)>) -> Result<()> {
        let outcomes = self.outcomes.lock().clone();
        let stamped = |(subject, judgement)| {
            as_stored(&subject, Judgement { outcomes: outcomes.clone(), is_unchecked: false, ..judgement })
        };
        let verdicts: Vec<_> = verdicts.into_iter().map(stamped).collect();
        self.store.record(self.method, &verdicts)?;
        for (id, judgement) in verdicts {
            self.show(id, &judgement)?;
            (self.observe)(Event::Judged(judgement.verdict));
            // Settling needs to know which functions the tests of a survivor enter.
            let dependencies = judgement.dependencies.clone().filter(|_| !judgement.verdict.is_detected());
            self.known.lock().insert(id, Judgement { output: String::new(), dependencies, ..judgement });
        }
        Ok(())
    }

    /// Drops every verdict that is in doubt, and gives the mutants that are open again.
    pub(super) fn withdraw(&self, is_in_doubt: impl Fn(&Judgement) -> bool) -> Result<Vec<MutantId>> {
        let mut known = self.known.lock();
        let ids: Vec<_> = known.extract_if(|_, judgement| is_in_doubt(judgement)).map(|(id, _)| id).collect();
        self.store.forget(self.method, &ids).map(|()| ids)
    }

    pub(super) fn reopen(&self, subject: &Subject) -> Result<()> {
        self.known.lock().remove(&subject.mutant.id);
        self.store.forget(self.method, &[subject.mutant.id])
    }

    fn show(&self, id: MutantId, judgement: &Judgement) -> Result<()> {
        // A suite that does not build some code says nothing against one that did.
        if self.replaces_shown && judgement.verdict != Verdict::Ignored {
            self.store.show(self.method, id)?;
        }
        Ok(())
    }
}

/// A proof that rests on declared types counts only once the tests have missed the mutant.
fn as_stored(subject: &Subject, mut judgement: Judgement) -> (MutantId, Judgement) {
    if let Some(proof) =
        subject.mutant.equivalence_reason(Certainty::Declared).filter(|_| judgement.verdict.is_undetected())
    {
        (judgement.verdict, judgement.reason) =
            (Verdict::Ignored, Some(Reason::Equivalent(proof.to_owned())));
    }
    let excess = judgement.output.len().saturating_sub(KEPT_OUTPUT);
    let cut = (excess..).find(|offset| judgement.output.is_char_boundary(*offset));
    judgement.output.drain(..cut.unwrap_or_default());
    (subject.mutant.id, judgement)
}
