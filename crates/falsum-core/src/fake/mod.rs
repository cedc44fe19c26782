//! A project that exists only as data, with a runner, workers, build directories and a store to match.
//!
//! Nothing here starts a process, writes a file or waits. A test says how long it takes, and that is what is reported.

mod build;
mod fault;
mod group;
mod history;
mod project;
mod source;
mod store;
mod test_case;
mod tool;
mod worker;

use std::time::Duration;

use falsum_mutate::Site;

pub use self::build::{BuildEnd, FakeRunner};
pub use self::group::{FakeGroup, Recording, group};
pub use self::project::{Campaign, Project};
pub use self::source::{FakeMutant, Files, mutant};
pub use self::store::FakeStore;
pub use self::test_case::{FakeTest, Moment, test};
pub use self::tool::FakeTool;
pub use self::worker::{Bytes, FakeWorker};
use crate::runner::Isolation;
use crate::suite::{Batch, Cost, GroupProfile, Suite, Test, Turns};

// Each site is the start of one function. A mutant goes by the name of its site.
pub const A: Site = 1;
pub const B: Site = 2;
pub const C: Site = 3;
pub const D: Site = 4;

pub const REUSED: Isolation = Isolation::Reused { on_plain_path: false };
pub const COMMAND: Isolation = Isolation::WholeCommand { needs_leftovers: false };

/// Fake tests obey a seal on any machine.
pub fn can_seal() -> bool {
    true
}

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn letter(site: Site) -> char {
    char::from(b'A' + (site - A) as u8)
}

fn letters(sites: &[Site]) -> String {
    sites.iter().copied().map(letter).collect()
}

/// A suite as a baseline would find it, from the name and the milliseconds of each test in each group.
/// The tests are contained, and a test's id is its index plus 100.
pub fn measured_suite(isolation: Isolation, groups: &[&[(&str, u64)]]) -> Suite {
    let mut suite = Suite { reach: vec![Vec::new(); D as usize + 1], ..Suite::default() };
    suite.capabilities.isolation = isolation;
    for (group, tests) in groups.iter().enumerate() {
        let file = suite.tests.len();
        suite.tests.extend(tests.iter().zip(100 + file as u32..).map(|(&(name, time), id)| Test {
            id,
            name: name.to_owned(),
            group,
            cost: Cost::of_time(ms(time)),
            contained: true,
            ..Test::default()
        }));
        suite.groups.push(GroupProfile {
            tests: (file..suite.tests.len()).collect(),
            cost: Cost::of_time(ms(tests.iter().map(|(_, time)| time).sum())),
            ..GroupProfile::default()
        });
    }
    suite.turns = Turns::new(suite.tests.len());
    suite.find_overheads();
    suite
}

pub fn index_of(suite: &Suite, name: &str) -> usize {
    suite.tests.iter().position(|test| test.name == name).expect("the suite has this test")
}

/// The batch of the tests whose names are given with spaces between them.
pub fn batch_of(suite: &Suite, names: &str) -> Batch {
    let tests: Vec<usize> = names.split(' ').map(|name| index_of(suite, name)).collect();
    Batch { group: suite.tests[tests[0]].group, tests }
}

/// Joins equal lines that follow each other, as in `3x repeat a`.
pub fn condensed(lines: &[String]) -> Vec<String> {
    let line = |same: &[String]| match same.len() {
        1 => same[0].clone(),
        count => format!("{count}x {}", same[0]),
    };
    lines.chunk_by(|a, b| a == b).map(line).collect()
}
