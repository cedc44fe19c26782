//! Keeping mutants out of a build once the compiler has refused them. Most of its rounds go to finding those.

use super::Dependencies;
use crate::schedule::Verdicts;
use crate::{Result, Subject, UnitContext, Verdict};

/// No test has a say in whether product code compiles.
pub(crate) fn dependencies() -> Dependencies {
    Dependencies::on_product("none")
}

/// Takes up the refusals from before an edit to the tests, and gives the mutants that are not known to be unviable.
pub fn leave_out<'a>(
    context: &UnitContext,
    subjects: &[Subject<'a>],
    verdicts: &Verdicts,
) -> Result<Vec<Subject<'a>>> {
    if !verdicts.is_fresh {
        let (refused, mut kept) = (context.store.unviable_before_edit(verdicts.method)?, Vec::new());
        for subject in subjects
            .iter()
            .filter(|subject| refused.contains(&subject.mutant.id) && verdicts.is_open(subject))
        {
            let earlier = context.store.verdict_before_edit(verdicts.method, subject.mutant.id)?;
            kept.extend(earlier.filter(|earlier| !earlier.is_unchecked).map(|earlier| (*subject, earlier)));
        }
        verdicts.record(kept)?;
    }
    Ok(subjects.iter().copied().filter(|subject| verdicts.verdict(subject) != Verdict::Unviable).collect())
}
