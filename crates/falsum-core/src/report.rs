//! The results of a campaign as data, and the score that follows from them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use derive_more::Display;
use falsum_mutate::Mutant;
use serde::{Deserialize, Serialize};

use crate::{Judgement, RelativePath, TestId, Verdict};

#[derive(Debug, Default)]
pub struct Report {
    /// In order of path.
    pub files: Vec<FileReport>,
    pub tests: BTreeMap<TestId, TestName>,
    /// No threshold is met while there is any.
    pub unjudged: BTreeSet<Unjudged>,
}

/// Source in scope that has no mutants because Falsum cannot read it, or a part of it.
#[derive(Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[display("{path}: {problem}")]
pub struct Unjudged {
    pub path: String,
    pub problem: String,
}

#[derive(Debug)]
pub struct FileReport {
    pub path: RelativePath,
    pub language: String,
    pub source: Arc<str>,
    /// In source order.
    pub mutants: Vec<Judged>,
}

#[derive(Debug)]
pub struct Judged {
    pub mutant: Mutant,
    pub judgement: Judgement,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestName {
    pub file: RelativePath,
    pub name: String,
}

impl Report {
    pub fn mutants(&self) -> impl Iterator<Item = (&FileReport, &Judged)> {
        self.files.iter().flat_map(|file| file.mutants.iter().map(move |judged| (file, judged)))
    }

    /// Keeps the mutants that pass a test, and the files that still have any.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Judged) -> bool) {
        for file in &mut self.files {
            file.mutants.retain(|judged| keep(&file.path, judged));
        }
        self.files.retain(|file| !file.mutants.is_empty());
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.mutants().map(|(_, judged)| judged))
    }
}

/// How many mutants have each verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally([usize; Verdict::ALL.len()]);

impl Tally {
    pub fn of<'a>(mutants: impl IntoIterator<Item = &'a Judged>) -> Self {
        let mut tally = Self::default();
        mutants.into_iter().for_each(|judged| tally.add(judged.judgement.verdict));
        tally
    }

    pub fn add(&mut self, verdict: Verdict) {
        self.0[verdict as usize] += 1;
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.0[verdict as usize]
    }

    pub fn sum(&self, counts: impl Fn(Verdict) -> bool) -> usize {
        Verdict::ALL.into_iter().filter(|verdict| counts(*verdict)).map(|verdict| self.count(verdict)).sum()
    }

    /// Detected mutants as a percentage of detected and undetected ones.
    pub fn score(&self) -> Option<f64> {
        percent(
            self.sum(Verdict::is_detected),
            self.sum(|verdict| verdict.is_detected() || verdict.is_undetected()),
        )
    }

    /// The score with every unsettled mutant taken as undetected. A threshold is held against this.
    pub fn assured_score(&self) -> Option<f64> {
        percent(self.sum(Verdict::is_detected), self.in_question())
    }

    /// The assured score, should every pending mutant be detected.
    pub fn reachable_score(&self) -> Option<f64> {
        percent(self.sum(Verdict::is_detected) + self.count(Verdict::Pending), self.in_question())
    }

    fn in_question(&self) -> usize {
        self.sum(|verdict| !matches!(verdict, Verdict::Unviable | Verdict::Ignored))
    }
}

fn percent(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{A, Files, mutant};

    #[test]
    fn doubt_never_raises_the_score_that_a_threshold_sees() {
        let mut tally = Tally::default();
        Verdict::ALL.into_iter().for_each(|verdict| tally.add(verdict));
        assert_eq!(tally.score(), Some(50.0));
        assert_eq!(tally.assured_score(), Some(25.0));
        assert_eq!(tally.reachable_score(), Some(37.5));
    }

    #[test]
    fn there_is_no_score_without_a_mutant_that_counts() {
        let mut tally = Tally::default();
        tally.add(Verdict::Unviable);
        assert_eq!((tally.score(), tally.assured_score()), (None, None));
        tally.add(Verdict::Pending);
        assert_eq!(
            (tally.score(), tally.assured_score(), tally.reachable_score()),
            (None, Some(0.0), Some(100.0))
        );
    }

    #[test]
    fn a_filtered_report_drops_files_with_no_mutant_left_and_counts_the_rest() {
        let source = Files::default().source(&[mutant(A)]);
        let judged =
            |verdict: &Verdict| Judged { mutant: source.mutants[0].clone(), judgement: (*verdict).into() };
        let file = |path: &str, verdicts: &[Verdict]| FileReport {
            path: path.into(),
            language: String::new(),
            source: source.text.clone(),
            mutants: verdicts.iter().map(judged).collect(),
        };
        let (killed, survived) = (Verdict::Killed, Verdict::Survived);
        let files =
            vec![file("a", &[killed, survived, survived]), file("b", &[killed]), file("c", &[survived])];
        let mut report = Report { files, ..Report::default() };
        assert_eq!(report.tally().score(), Some(40.0));
        report.retain(|path, judged| path != "c" && judged.judgement.verdict == survived);
        assert_eq!(report.files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>(), ["a"]);
        assert_eq!((report.tally().count(killed), report.tally().count(survived)), (0, 2));
    }
}
