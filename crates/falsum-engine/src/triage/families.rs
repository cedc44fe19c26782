//! Findings that come from the same tests with no assertion. Fixing those tests settles them all, so one represents the group.

use std::cmp::Reverse;

use super::Finding;

/// The function that most of those tests run represents its group, and ranks above all the others in it.
pub fn promote_representatives(findings: &mut [Finding]) {
    let mut order: Vec<usize> =
        (0..findings.len()).filter(|index| !findings[*index].idle_tests.is_empty()).collect();
    order.sort_by_key(|index| Reverse(findings[*index].idle_tests.len()));
    let plain: Vec<f64> = findings.iter().map(|finding| finding.weight).collect();
    let mut is_led = vec![false; findings.len()];
    for leader in order.iter().copied() {
        if is_led[leader] {
            continue;
        }
        let mut tests = findings[leader].idle_tests.clone();
        tests.sort_unstable();
        let is_kin = |other: &&usize| {
            findings[**other].idle_tests.iter().all(|test| tests.binary_search(test).is_ok())
        };
        let mut family: Vec<usize> =
            order.iter().filter(is_kin).copied().filter(|other| *other != leader).collect();
        family.sort_by(|a, b| plain[*b].total_cmp(&plain[*a]));
        family.iter().for_each(|other| is_led[*other] |= findings[*other].idle_tests.len() < tests.len());
        let others = family.first().map(|worst| match family.len() {
            1 => format!(" The same goes for `{}`.", findings[*worst].item),
            count => format!(" The same goes for `{}` and {} more.", findings[*worst].item, count - 1),
        });
        let (own, worst) = (plain[leader], family.first().map_or(0.0, |worst| plain[*worst]));
        let finding = &mut findings[leader];
        // Each test that cannot fail misleads again, and one line in it closes the gap.
        let misleading = 4.0 * (tests.len() as f64).ln_1p() * finding.topic.weight();
        // Of two that the same tests run, the one that they call is the one to assert on.
        finding.weight = own.max(worst) + misleading + own / 10.0 + if finding.is_called { 2.0 } else { 0.0 };
        finding.why += &others.unwrap_or_default();
    }
}
