//! The switches at fault among the mutants of the fake file, which are numbered from 0.

use std::ops::Range;

use falsum_mutate::Site;

use crate::baseline::find_faults;
use crate::fake::{A, B, Files, mutant};

/// The ranges at fault and the number of builds. The first `in_first` mutants are in one function, the rest in another.
fn faults(count: Site, in_first: Site, fails: impl Fn(&[Site]) -> bool) -> (Vec<Range<usize>>, usize) {
    let mutants: Vec<_> =
        (0..count).map(|site| mutant(site).inside(if site < in_first { A } else { B })).collect();
    let (source, mut builds) = (Files::default().source(&mutants), 0);
    let subjects: Vec<_> = source.subjects().collect();
    let found = find_faults(&subjects, |some| {
        builds += 1;
        let sites: Vec<Site> =
            some.iter().map(|one| one.mutant.replacement["mutant_".len()..].parse().unwrap()).collect();
        Ok(fails(&sites).then(|| format!("{} switches", sites.len())))
    });
    let found = found.unwrap();
    assert!(found.iter().all(|fault| fault.error == format!("{} switches", fault.mutants.len())));
    (found.into_iter().map(|fault| fault.mutants).collect(), builds)
}

fn ranges<const N: usize>(ends: [(usize, usize); N]) -> Vec<Range<usize>> {
    ends.map(|(start, end)| start..end).into()
}

#[test]
fn nothing_is_at_fault_if_the_test_passes_this_time() {
    assert_eq!(faults(8, 8, |_| false), (vec![], 1));
}

#[test]
fn one_switch_among_many_costs_only_its_own_mutant() {
    assert_eq!(faults(64, 64, |on| on.contains(&41)), (ranges([(41, 42)]), 13));
    assert_eq!(faults(64, 64, |on| on.contains(&0) || on.contains(&63)).0, ranges([(0, 1), (63, 64)]));
}

#[test]
fn a_function_in_which_every_switch_fails_is_one_fault() {
    assert_eq!(faults(64, 10, |on| on.iter().any(|site| *site < 10)), (ranges([(0, 10)]), 8));
    assert_eq!(faults(2, 2, |_| true), (ranges([(0, 2)]), 3));
}

#[test]
fn switches_that_fail_only_together_are_all_at_fault() {
    assert_eq!(faults(8, 8, |on| on.contains(&1) && on.contains(&2)).0, ranges([(0, 4)]));
}

#[test]
fn the_search_ends_after_some_hundreds_of_builds_and_doubts_what_is_left() {
    let (found, builds) = faults(1000, 1000, |on| on.iter().any(|site| site % 4 == 1));
    assert!((200..230).contains(&builds), "{builds}");
    assert!((1..1000).step_by(4).all(|index| found.iter().any(|range| range.contains(&index))));
}
