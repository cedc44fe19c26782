//! Comparing the tests that a runner lists with those that pass under the project's own command.

use std::collections::{BTreeMap, HashSet};

use crate::runner::TestGroup;
use crate::{Note, TestName};

pub(super) struct Comparison<'a> {
    /// By file. Without it, nothing is known and every test is kept.
    passed: Option<BTreeMap<&'a str, Vec<&'a str>>>,
    listed_files: HashSet<String>,
    /// The tests of files that the command does not run at all.
    left_out: Vec<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(passed: Option<&'a [TestName]>) -> Self {
        let by_file = |tests: &'a [TestName]| {
            let mut files: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
            tests.iter().for_each(|test| files.entry(&test.file).or_default().push(&test.name));
            files
        };
        Self { passed: passed.map(by_file), listed_files: HashSet::new(), left_out: Vec::new() }
    }

    /// Takes out the tests that the command skips or does not have.
    pub fn keep(&mut self, group: &dyn TestGroup, mut tests: Vec<String>) -> Vec<String> {
        let Some(passed) = &self.passed else { return tests };
        let mut listed: BTreeMap<String, usize> = BTreeMap::new();
        tests.iter().for_each(|test| *listed.entry(group.file_of(test).to_owned()).or_default() += 1);
        // A name may hold the time or a port. It counts only in a file that has more tests here than there.
        let names: BTreeMap<&str, HashSet<&str>> = listed
            .iter()
            .map(|(file, count)| {
                (file.as_str(), *count, passed.get(file.as_str()).map_or(&[][..], Vec::as_slice))
            })
            .filter(|(_, count, passed)| *count > passed.len())
            .map(|(file, _, passed)| (file, passed.iter().copied().collect()))
            .collect();
        tests.retain(|test| {
            let Some(names) = names.get(group.file_of(test)) else { return true };
            self.left_out.extend(names.is_empty().then(|| test.clone()));
            names.contains(test.as_str())
        });
        self.listed_files.extend(listed.into_keys());
        tests
    }

    pub fn notes(self) -> impl Iterator<Item = Note> {
        let passed = self.passed.into_iter().flatten();
        let unlisted: Vec<&str> =
            passed.map(|(file, _)| file).filter(|file| !self.listed_files.contains(*file)).collect();
        let left_out = self
            .left_out
            .split_first()
            .map(|(first, others)| Note::TestsLeftOut { first: first.clone(), others: others.len() });
        let not_found = unlisted
            .split_first()
            .map(|(first, others)| Note::TestsNotFound { first: (*first).to_owned(), others: others.len() });
        left_out.into_iter().chain(not_found)
    }
}
