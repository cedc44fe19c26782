//! Finding the switches that break a test, by bisection, so that only their mutants lose the switched path.
//!
//! A compiler in the test's own process, a macro or a rune may refuse a switch, and a test may read the source as text.

use std::ops::Range;

use crate::{Result, Subject};

/// No more builds than this are tried. What is still in doubt then counts as at fault.
const MOST_TRIALS: usize = 200;

/// Tests of one group that fail on switched code, and pass on the code as written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenTests {
    pub group: String,
    pub names: Vec<String>,
    /// The one among them that fails.
    pub blamed: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    /// The indexes of its mutants among the subjects.
    pub mutants: Range<usize>,
    /// What the failing test has said.
    pub error: String,
}

/// `try_switches` builds with switches for some mutants alone, and gives the error if a broken test still fails.
pub fn find_faults(
    subjects: &[Subject],
    try_switches: impl FnMut(&[Subject]) -> Result<Option<String>>,
) -> Result<Vec<Fault>> {
    let mut search = Search { subjects, try_switches, trials: 0, faults: Vec::new() };
    if let Some(error) = search.try_range(&(0..subjects.len()))? {
        search.narrow(0..subjects.len(), error)?;
    }
    Ok(search.faults)
}

struct Search<'a, T> {
    subjects: &'a [Subject<'a>],
    try_switches: T,
    trials: usize,
    faults: Vec<Fault>,
}

impl<T: FnMut(&[Subject]) -> Result<Option<String>>> Search<'_, T> {
    fn try_range(&mut self, range: &Range<usize>) -> Result<Option<String>> {
        self.trials += 1;
        (self.try_switches)(&self.subjects[range.clone()])
    }

    /// The switches of `range` are known to fail with this error.
    fn narrow(&mut self, range: Range<usize>, error: String) -> Result<()> {
        if range.len() > 1 && self.trials < MOST_TRIALS {
            let middle = self.middle_of(&range);
            let halves = [range.start..middle, middle..range.end];
            let errors = [self.try_range(&halves[0])?, self.try_range(&halves[1])?];
            let failing: Vec<_> =
                halves.into_iter().zip(errors).filter_map(|(half, error)| Some((half, error?))).collect();
            if failing.len() == 1 || (failing.len() == 2 && !self.fails_throughout(&range)?) {
                return failing.into_iter().try_for_each(|(half, error)| self.narrow(half, error));
            }
        }
        self.faults.push(Fault { mutants: range, error });
        Ok(())
    }

    /// Whether any switch at all seems to fail here, as the first, the middle and the last one do alone.
    fn fails_throughout(&mut self, range: &Range<usize>) -> Result<bool> {
        for index in [range.start, range.start.midpoint(range.end), range.end - 1] {
            if range.len() > 2 && self.try_range(&(index..index + 1))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The border of two files that is nearest to the middle, or else that of two functions, or else the middle.
    fn middle_of(&self, range: &Range<usize>) -> usize {
        let rank = |index: &usize| {
            let (before, after) = (self.subjects[index - 1], self.subjects[*index]);
            let is_one_file = before.file.path == after.file.path;
            (
                is_one_file,
                is_one_file && before.mutant.item == after.mutant.item,
                index.abs_diff(range.start.midpoint(range.end)),
            )
        };
        (range.start + 1..range.end).min_by_key(rank).unwrap_or(range.end)
    }
}
