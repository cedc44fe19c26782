//! For each test, a digest of all the test code that has run in its process by the time it ends.
//!
//! A kill outlives an edit to the tests if its killer's digest stays the same. A new test changes those of the tests
//! after it, since it could hide a mutant from them, and an edit outside a test changes those of its whole process.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use aho_corasick::AhoCorasick;

use super::test_code::TestCode;
use super::{Outlines, short_digest};
use crate::runner::Isolation;
use crate::suite::Suite;
use crate::{RelativePath, TestName};

struct Definitions<'a> {
    /// Each with its file, its title and its digest.
    all: Vec<(&'a RelativePath, &'a str, &'a str)>,
    titles: AhoCorasick,
    /// The files that the runner names as those of its tests. Any other test code may serve every test.
    homes: HashSet<&'a RelativePath>,
}

impl Definitions<'_> {
    /// The indexes of those that may define a test. It may inherit from any file, unless its own has that title.
    fn of(&self, test: &TestName) -> BTreeSet<usize> {
        let mut found: BTreeSet<usize> =
            self.titles.find_overlapping_iter(&test.name).map(|found| found.pattern().as_usize()).collect();
        let each = found.iter().map(|index| self.all[*index]);
        let own: HashSet<&str> =
            each.filter(|(file, ..)| **file == test.file).map(|(_, title, _)| title).collect();
        found.retain(|index| {
            let (file, title, _) = self.all[*index];
            *file == test.file || !self.homes.contains(file) || !own.contains(title)
        });
        found
    }
}

impl Outlines {
    /// `names` are those of the suite's tests, and `others` are the tests that were left out of it.
    pub(crate) fn add_test_digests(&self, suite: &mut Suite, names: &[TestName], others: &[TestName]) {
        let files: BTreeMap<&RelativePath, &TestCode> = self.test_code().collect();
        let each = files.iter().flat_map(|(path, code)| {
            code.definitions.iter().map(|(title, digest)| (*path, title.as_str(), digest.as_str()))
        });
        let all: Vec<_> = each.collect();
        // Without digests, no verdict is reused.
        let Ok(titles) = AhoCorasick::new(all.iter().map(|(_, title, _)| title)) else { return };
        let homes = names.iter().chain(others).map(|test| &test.file).collect();
        let definitions = Definitions { all, titles, homes };
        let own: Vec<_> = names.iter().map(|test| definitions.of(test)).collect();
        let used: HashSet<usize> = own
            .iter()
            .flatten()
            .copied()
            .chain(others.iter().flat_map(|test| definitions.of(test)))
            .collect();

        // A file that defines no test of the suite's may be a sample, in which every byte counts.
        let defining: HashSet<_> = used.iter().map(|index| definitions.all[*index].0).collect();
        let frame_of = |path: &RelativePath, code: &TestCode| {
            format!("{path} {}", if defining.contains(path) { &code.frame } else { &code.whole })
        };
        // A definition that is no test of the suite's is a helper like any other.
        let mut frames: BTreeMap<&RelativePath, String> =
            files.iter().map(|(path, code)| (*path, frame_of(path, code))).collect();
        let (calls, mut shared): (HashSet<&str>, _) =
            (files.values().flat_map(|code| &code.calls).map(String::as_str).collect(), String::new());
        for (index, (path, title, digest)) in definitions.all.iter().enumerate() {
            if calls.contains(title) {
                shared += digest;
            } else if let Some(frame) = frames.get_mut(path).filter(|_| !used.contains(&index)) {
                *frame += digest;
            }
        }
        // Contracts import helpers from each other's files.
        let serves_all =
            |path| !definitions.homes.contains(path) || suite.isolation() == Isolation::ResetPerTest;
        shared.extend(frames.iter().filter(|(path, _)| serves_all(**path)).map(|(_, frame)| &**frame));
        let shared = short_digest(&shared);
        frames.values_mut().for_each(|frame| *frame = short_digest(frame));

        for group in &suite.groups {
            let defining =
                group.tests.iter().flat_map(|test| &own[*test]).map(|index| definitions.all[*index].0);
            let loaded: BTreeSet<_> =
                group.tests.iter().map(|test| &names[*test].file).chain(defining).collect();
            let loaded = loaded.into_iter().filter(|path| definitions.homes.contains(path));
            let mut digest: String = loaded.filter_map(|path| frames.get(path).map(String::as_str)).collect();
            digest += &shared;
            for test in &group.tests {
                digest += &names[*test].name;
                digest.extend(own[*test].iter().map(|index| definitions.all[*index].2));
                digest = short_digest(&digest);
                suite.tests[*test].digest.clone_from(&digest);
                suite.tests[*test].is_edited = own[*test].iter().any(|index| {
                    let (path, _, digest) = definitions.all[*index];
                    self.is_new_definition(path, digest)
                });
            }
        }
    }
}
