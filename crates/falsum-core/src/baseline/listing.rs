//! Listing the tests of each group, and noting what code ran while they were loaded.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use falsum_mutate::Site;

use super::comparison::Comparison;
use crate::runner::{Isolation, Prepared, TestGroup, Worker};
use crate::suite::{GroupProfile, Suite, Test, Turns};
use crate::{Error, Event, Pool, Result, TestName, UnitContext, Warning, names_test};

pub struct Listing {
    /// It has the tests, but not yet their cost or reach.
    pub suite: Suite,
    /// One for each test, with paths from the project's root.
    pub names: Vec<TestName>,
}

/// What listing one group has shown.
pub(super) struct Listed {
    pub names: Vec<String>,
    time: Duration,
    steps: u64,
    pub reach: Vec<Site>,
    static_reach: Vec<Site>,
}

pub(super) fn list_group(worker: &mut dyn Worker, group: &dyn TestGroup) -> Result<Listed> {
    worker.memory().start_recording()?;
    let began = Instant::now();
    let (names, memory) = (group.list(worker)?, worker.memory());
    let (reach, static_reach) = (memory.reach()?, memory.static_reach()?);
    Ok(Listed { names, time: began.elapsed(), steps: memory.steps()?.0, reach, static_reach })
}

pub fn list(context: &UnitContext, pool: &mut Pool, prepared: &Prepared) -> Result<Listing> {
    let at_start = pool.first().memory().static_reach()?;
    let listed = pool.map(&prepared.groups, |worker, group| list_group(worker, &**group))?;
    let mut listing = assemble(context, prepared, &listed, None)?;
    listing.suite.static_sites.extend(at_start);
    Ok(listing)
}

/// `passed` are the tests that pass under the project's own command, if it has said. No others are taken.
pub(super) fn assemble(
    context: &UnitContext,
    prepared: &Prepared,
    listed: &[Listed],
    passed: Option<&[TestName]>,
) -> Result<Listing> {
    let isolation = prepared.capabilities.isolation;
    let mut suite = Suite { capabilities: prepared.capabilities, ..Suite::default() };
    // The runner of a whole command skips tests by itself.
    let patterns = if isolation.is_whole_command() { &[] } else { &context.options.skip_test[..] };
    let mut unused: BTreeSet<&String> = patterns.iter().collect();
    let (mut names, mut comparison) = (Vec::new(), Comparison::new(passed));
    for (index, (group, listed)) in prepared.groups.iter().zip(listed).enumerate() {
        let first = suite.tests.len();
        for name in comparison.keep(&**group, listed.names.clone()) {
            let matching: Vec<&String> =
                patterns.iter().filter(|pattern| names_test(pattern, &name)).collect();
            unused.retain(|pattern| !matching.contains(pattern));
            if matching.is_empty() {
                names.push(TestName { file: context.folder.join(group.file_of(&name)), name: name.clone() });
                suite.tests.push(Test { name, group: index, ..Test::default() });
            }
        }
        suite.groups.push(GroupProfile {
            key: group.key().to_owned(),
            depth: group.depth(),
            tests: (first..suite.tests.len()).collect(),
            process_per_test: isolation == Isolation::ProcessPerTest,
            takes_trials: group.takes_trials(),
            load_steps: listed.steps,
            load_time: listed.time,
            ..GroupProfile::default()
        });
        suite.static_sites.extend(&listed.static_reach);
        suite.load_sites.extend(listed.reach.iter().filter(|_| isolation == Isolation::Forked));
    }
    for pattern in unused.into_iter().cloned() {
        (context.observe)(Event::Warning(Warning::UnusedSkipPattern {
            pattern,
            folder: context.folder.clone(),
        }));
    }
    comparison.notes().for_each(|note| (context.observe)(Event::Note(note)));
    if suite.tests.is_empty() {
        return Err(Error::NoTests);
    }
    for (id, test) in context.store.test_ids(&names)?.into_iter().zip(&mut suite.tests) {
        test.id = id;
    }
    suite.turns = Turns::new(suite.tests.len());
    Ok(Listing { suite, names })
}
