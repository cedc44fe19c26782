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
    /// Whether a new verdict becomes the one that reports show for its mutant.
    replaces_shown: bool,
    /// Whether nothing from earlier runs is to be used.
    pub(crate) is_fresh: bool,
}

impl<'a> Verdicts<'a> {
    /// Loads the stored verdicts of `subjects`. Unsettled and accepted ones are dropped, and all are if `is_fresh`.
    pub fn open(
        store: &'a dyn VerdictStore,
        method: &'a str,
        subjects: &[Subject],
        is_fresh: bool,
        observe: Observer<'a>,
    ) -> Result<Self> {
        let mut stored = store.verdicts(method)?;
        let (mut known, mut dropped) = (HashMap::new(), Vec::new());
        for (id, judgement) in subjects.iter().filter_map(|subject| stored.remove_entry(&subject.mutant.id)) {
            if is_fresh || judgement.verdict.is_unsettled() || judgement.is_accepted() {
                dropped.push(id);
            } else {
                known.insert(id, judgement);
            }
        }
        store.forget(method, &dropped)?;
        Ok(Self { store, method, observe, known: Mutex::new(known), replaces_shown: false, is_fresh })
    }

    /// For a second phase, whose verdicts take the place of the first phase's one by one.
    pub fn replacing_shown(self) -> Result<Self> {
        let second = Self { replaces_shown: true, ..self };
        second.known.lock().iter().try_for_each(|(id, judgement)| second.show(*id, judgement))?;
        Ok(second)
    }

    /// Whether the mutant has no verdict yet.
    pub fn is_open(&self, subject: &Subject) -> bool {
        !self.known.lock().contains_key(&subject.mutant.id)
    }

    pub fn count(&self) -> usize {
        self.known.lock().len()
    }

    pub fn judgement(&self, subject: &Subject) -> Option<Judgement> {
        self.known.lock().get(&subject.mutant.id).cloned()
    }

    pub fn verdict(&self, subject: &Subject) -> Verdict {
        self.known.lock().get(&subject.mutant.id).map_or(Verdict::Pending, |judgement| judgement.verdict)
    }

    pub(crate) fn killer(&self, subject: &Subject) -> Option<TestId> {
        self.known.lock().get(&subject.mutant.id)?.killer
    }

    /// Stores verdicts in one step. A verdict that rests on a run of tests must come through the dispatcher.
    pub fn record<'s>(&self, verdicts: impl IntoIterator<Item = (Subject<'s>, Judgement)>) -> Result<()> {
        let verdicts: Vec<_> =
            verdicts.into_iter().map(|(subject, judgement)| as_stored(&subject, judgement)).collect();
        self.store.record(self.method, &verdicts)?;
        for (id, judgement) in verdicts {
            self.show(id, &judgement)?;
            (self.observe)(Event::Judged(judgement.verdict));
            self.known
                .lock()
                .insert(id, Judgement { output: String::new(), dependencies: None, ..judgement });
        }
        Ok(())
    }

    /// Drops every verdict that is in doubt, and gives the mutants that are open again.
    pub(super) fn withdraw(&self, is_in_doubt: impl Fn(&Judgement) -> bool) -> Result<Vec<MutantId>> {
        let mut known = self.known.lock();
        let ids: Vec<_> = known.extract_if(|_, judgement| is_in_doubt(judgement)).map(|(id, _)| id).collect();
        self.store.forget(self.method, &ids).map(|()| ids)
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
