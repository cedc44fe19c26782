//! The verdicts under one method: each is stored as it arrives, and withdrawn if its witness proves false.

use std::collections::HashMap;

use falsum_mutate::{Ground, MutantId};
use parking_lot::{Mutex, MutexGuard};

use crate::inventory::Subject;
use crate::store::Store;
use crate::verdict::TestId;
use crate::{Event, Judgement, Observer, Result, Verdict};

const KEPT_OUTPUT: usize = 8 << 10;

pub struct Ledger<'a> {
    store: &'a Store,
    pub method: &'a str,
    observe: Observer<'a>,
    known: Mutex<HashMap<MutantId, Judgement>>,
    /// Whether a new verdict becomes the one that its mutant shows.
    shows: bool,
    pub is_fresh: bool,
}

impl<'a> Ledger<'a> {
    /// Takes up the stored verdicts of `subjects`, except unsettled and accepted ones, or none at all if `fresh`.
    pub fn open(
        store: &'a Store,
        method: &'a str,
        subjects: &[Subject],
        fresh: bool,
        observe: Observer<'a>,
    ) -> Result<Self> {
        let mut stored = store.judgements(method)?;
        let (mut known, mut stale) = (HashMap::new(), Vec::new());
        for (id, judgement) in subjects.iter().filter_map(|subject| stored.remove_entry(&subject.mutant.id)) {
            if fresh || judgement.verdict.is_unsettled() || judgement.is_accepted() {
                stale.push(id);
            } else {
                known.insert(id, judgement);
            }
        }
        store.forget(method, stale.into_iter())?;
        Ok(Self { store, method, observe, known: Mutex::new(known), shows: false, is_fresh: fresh })
    }

    /// For a second phase, whose verdicts take the place of the first phase's one by one.
    pub fn showing(self) -> Result<Self> {
        self.known()
            .iter()
            .filter(|(_, judgement)| overrules(judgement))
            .try_for_each(|(id, _)| self.store.show(*id, self.method))?;
        Ok(Self { shows: true, ..self })
    }

    fn known(&self) -> MutexGuard<'_, HashMap<MutantId, Judgement>> {
        self.known.lock()
    }

    pub fn is_open(&self, subject: &Subject) -> bool {
        !self.known().contains_key(&subject.mutant.id)
    }

    pub fn settled(&self) -> usize {
        self.known().len()
    }

    pub fn judgement(&self, subject: &Subject) -> Option<Judgement> {
        self.known().get(&subject.mutant.id).cloned()
    }

    pub fn verdict(&self, subject: &Subject) -> Verdict {
        self.known().get(&subject.mutant.id).map_or(Verdict::Pending, |judgement| judgement.verdict)
    }

    /// The verdict that a mutant had before edits which its tests did not see.
    pub fn precedent(&self, subject: &Subject) -> Result<Option<Judgement>> {
        if self.is_fresh { Ok(None) } else { self.store.precedent(subject.mutant.id, self.method) }
    }

    pub fn killer(&self, subject: &Subject) -> Option<TestId> {
        self.known().get(&subject.mutant.id)?.killer
    }

    pub fn record(&self, subject: &Subject, judgement: Judgement) -> Result<()> {
        let (id, judgement) = as_kept(subject, judgement);
        self.store.record(id, self.method, &judgement)?;
        self.take_up(id, judgement)
    }

    /// For verdicts that cost nothing to reach, and may be a million.
    pub fn record_all<'s>(&self, verdicts: impl Iterator<Item = (Subject<'s>, Judgement)>) -> Result<()> {
        let verdicts: Vec<_> = verdicts.map(|(subject, judgement)| as_kept(&subject, judgement)).collect();
        self.store.record_all(self.method, &verdicts)?;
        verdicts.into_iter().try_for_each(|(id, judgement)| self.take_up(id, judgement))
    }

    fn take_up(&self, id: MutantId, judgement: Judgement) -> Result<()> {
        if self.shows && overrules(&judgement) {
            self.store.show(id, self.method)?;
        }
        (self.observe)(Event::Judged(judgement.verdict));
        self.known().insert(id, Judgement { output: String::new(), footing: None, ..judgement });
        Ok(())
    }

    /// Opens again every mutant whose verdict is in doubt.
    pub fn withdraw(&self, is_in_doubt: impl Fn(&Judgement) -> bool) -> Result<()> {
        let mut known = self.known();
        self.store
            .forget(self.method, known.extract_if(|_, judgement| is_in_doubt(judgement)).map(|(id, _)| id))
    }
}

fn as_kept(subject: &Subject, mut judgement: Judgement) -> (MutantId, Judgement) {
    if let Some(proof) = subject.mutant.proof(Ground::Declared).filter(|_| judgement.verdict.is_undetected())
    {
        (judgement.verdict, judgement.reason) = (Verdict::Ignored, Some(proof));
    }
    let excess = judgement.output.len().saturating_sub(KEPT_OUTPUT);
    let cut = (excess..).find(|offset| judgement.output.is_char_boundary(*offset)).unwrap_or(0);
    judgement.output.drain(..cut);
    (subject.mutant.id, judgement)
}

/// A suite that does not build some code has nothing to say against one that did.
fn overrules(judgement: &Judgement) -> bool {
    judgement.verdict != Verdict::Ignored
}
