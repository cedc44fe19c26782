//! The test that came closest to catching a mutant, which is the one to extend.

use falsum_core::{FileReport, Judged, Report, TestId, TestName};

use super::topic::words;
use crate::names::last_name;

/// How many mutants on each side are looked at, since a report asks this of every mutant.
const NEAR: usize = 200;

/// Of the tests that run a mutant, or else its function: the one that kills the nearest other mutant there,
/// or one that is named after the function.
pub fn closest_test<'a>(report: &'a Report, file: &FileReport, judged: &Judged) -> Option<&'a TestName> {
    let (own, start) = (&judged.judgement.covered_by, judged.mutant.span.start);
    let place = file.mutants.partition_point(|other| other.mutant.span.start < start);
    let near = file.mutants[place.saturating_sub(NEAR)..].iter().take(2 * NEAR);
    let neighbours = near.filter(|other| other.mutant.item == judged.mutant.item);
    let killers = neighbours
        .clone()
        .filter_map(|other| Some((other.mutant.span.start.abs_diff(start), other.judgement.killer?)));
    let nearest = killers.filter(|(_, killer)| own.is_empty() || own.contains(killer)).min();
    let running =
        own.iter().chain(neighbours.flat_map(|other| &other.judgement.covered_by).filter(|_| own.is_empty()));
    let name = words(last_name(&judged.mutant.item));
    let is_namesake = |test: &TestId| {
        let title = report.tests.get(test).map_or_else(Vec::new, |test| words(&test.name));
        name.iter().all(|word| title.contains(word))
    };
    let found = nearest.map(|(_, killer)| killer).or_else(|| running.clone().copied().find(is_namesake));
    report.tests.get(&found.or(running.clone().next().copied())?)
}

/// For a function that no test runs: a test of the code that names it, or else of the nearest code in its file.
pub(super) fn test_nearby<'a>(
    report: &'a Report,
    file: &FileReport,
    judged: &Judged,
) -> Option<&'a TestName> {
    let call = format!("{}(", last_name(&judged.mutant.item));
    let tested = file.mutants.iter().filter_map(|other| {
        let test = other.judgement.killer.or(other.judgement.covered_by.first().copied())?;
        let calls = file.source[other.mutant.span.range()].contains(&call);
        Some((!calls, other.mutant.span.start.abs_diff(judged.mutant.span.start), test))
    });
    report.tests.get(&tested.min()?.2)
}
