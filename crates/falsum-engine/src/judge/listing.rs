//! Listing the tests of each group, and noting what code ran while they were loaded.

use std::collections::{BTreeSet, HashMap};

use falsum_mutate::Site;

use super::suite::{GroupProfile, Suite, Test};
use super::{Court, Rules};
use crate::page::SwitchOn;
use crate::runner::{Prepared, Warmth, names_test, quote};
use crate::worker::Pool;
use crate::{Error, Event, Result, TestName};

/// Gives the suite, and for each group the sites that listing it reached.
pub fn list(
    court: &Court,
    pool: &mut Pool,
    prepared: &Prepared,
    rules: &Rules,
) -> Result<(Suite, Vec<Vec<Site>>)> {
    let mut suite = Suite { habits: prepared.habits, ..Suite::default() };
    suite.stale.extend(pool.first().page.stale()?);
    let listed = pool.map(&prepared.groups, |worker, group| {
        worker.page.arm(SwitchOn::default(), None)?;
        worker.page.forget_reach()?;
        Ok((group.list(worker)?, worker.page.steps()?.0, worker.page.reach()?, worker.page.stale()?))
    })?;
    let mut unused: BTreeSet<&String> = rules.skip_test.iter().filter(|_| !prepared.habits.opaque).collect();
    let mut loaded = Vec::new();
    for (index, (group, (names, load_steps, reach, stale))) in prepared.groups.iter().zip(listed).enumerate()
    {
        let (first, mut files) = (suite.tests.len(), HashMap::new());
        for name in names {
            let matching: Vec<&String> =
                rules.skip_test.iter().filter(|pattern| names_test(pattern, &name)).collect();
            unused.retain(|pattern| !matching.contains(pattern));
            if matching.is_empty() || prepared.habits.opaque {
                let file = *files.entry(group.file_of(&name)).or_insert(suite.tests.len());
                let needs_plain = group.objection().is_some().into();
                suite.tests.push(Test { name, group: index, file, needs_plain, ..Test::default() });
            }
        }
        suite.groups.push(GroupProfile {
            key: group.key().to_owned(),
            depth: group.depth(),
            tests: (first..suite.tests.len()).collect(),
            isolated: prepared.habits.isolated,
            load_steps,
            ..GroupProfile::default()
        });
        suite.stale.extend(stale);
        suite.loaded.extend(reach.iter().filter(|_| prepared.habits.warmth == Warmth::Forked));
        loaded.push(reach);
    }
    for pattern in unused {
        (court.observe)(Event::Warning(format!(
            "--skip-test {} matches no test{}; give a test's whole name, or a glob",
            quote(pattern),
            if court.state.prefix.is_empty() { String::new() } else { format!(" in {}", court.state.prefix) }
        )));
    }
    if suite.tests.is_empty() {
        return Err(Error::NoTests);
    }
    let files: Vec<String> = suite.tests.iter().map(|test| file_of(court, prepared, test)).collect();
    let names = files.iter().zip(&suite.tests).map(|(file, test)| (file.as_str(), test.name.as_str()));
    for (id, test) in court.state.store.test_ids(names)?.into_iter().zip(&mut suite.tests) {
        test.id = id;
    }
    Ok((suite, loaded))
}

pub fn name_of(court: &Court, prepared: &Prepared, test: &Test) -> TestName {
    TestName { file: file_of(court, prepared, test), name: test.name.clone() }
}

/// Relative to the project's root.
fn file_of(court: &Court, prepared: &Prepared, test: &Test) -> String {
    [&court.state.prefix, prepared.groups[test.group].file_of(&test.name)].concat()
}
