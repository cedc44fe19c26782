//! What a campaign's time goes to.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use falsum_core::PlainReason;
use schemars::JsonSchema;
use serde::Serialize;

use super::rehearsal::SlowTest;
use super::sample::Kind;
use super::{Forecast, Part, tenths};

/// A cost below this share is not worth naming.
const NOTABLE: f64 = 0.04;
const MOST_NAMED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CostKind {
    Build,
    Baseline,
    SlowTests,
    Sleeps,
    LoadTime,
    PlainPath,
    Hangs,
    Survivors,
    Confirming,
}

#[derive(Serialize, JsonSchema)]
pub struct Cost {
    pub kind: CostKind,
    pub seconds: f64,
    pub text: String,
    /// The tests or the reasons that it comes from.
    pub details: Vec<String>,
}

impl Forecast<'_> {
    /// The most expensive comes first.
    pub(super) fn slow_tests(&self) -> Vec<&SlowTest> {
        let mut tests: Vec<&SlowTest> =
            self.parts.iter().flat_map(|part| &part.rehearsal.slow_tests).collect();
        // A whole command is no single test.
        tests.retain(|test| {
            test.sleeps || self.parts.iter().all(|part| part.rehearsal.command.as_ref() != Some(&test.name))
        });
        tests.sort_by(|a, b| b.work.total_cmp(&a.work));
        tests
    }

    pub(super) fn costs(&self) -> Vec<Cost> {
        let shared = |work: f64| work / self.workers();
        let of_kind = |kind| {
            shared(self.sum(|part| part.rehearsal.estimate.by_kind.get(&kind).copied().unwrap_or_default()))
        };
        let cost =
            |kind, seconds, text: &str| Cost { kind, seconds, text: text.to_owned(), details: Vec::new() };
        let of_tests = |kind, sleeps: bool, text| {
            let tests: Vec<&SlowTest> =
                self.slow_tests().into_iter().filter(|test| test.sleeps == sleeps).collect();
            let named = tests
                .iter()
                .take(MOST_NAMED)
                .map(|test| format!("{} takes {:.1} s", test.name, test.once.as_secs_f64()));
            Cost {
                details: named.collect(),
                ..cost(kind, shared(tests.iter().map(|test| test.work).sum()), text)
            }
        };
        let at_load = format!(
            "{} mutants of code that runs on loading: each needs a fresh start, and may meet every test",
            self.sum(|part| part.rehearsal.load_time_mutants as f64)
        );
        let mut costs = vec![
            cost(CostKind::Build, self.sum(|part| part.rehearsal.build.as_secs_f64()), "the build"),
            cost(
                CostKind::Baseline,
                self.sum(|part| part.rehearsal.baseline.as_secs_f64()),
                "the tests with no mutant",
            ),
            of_tests(CostKind::SlowTests, false, "slow tests"),
            of_tests(
                CostKind::Sleeps,
                true,
                "tests that sleep or wait in real time; a fake clock would save this",
            ),
            cost(CostKind::LoadTime, of_kind(Kind::LoadTime), &at_load),
            Cost {
                details: self.reasons_for_plain(),
                ..cost(
                    CostKind::PlainPath,
                    of_kind(Kind::Plain),
                    "the plain path, with a build and the whole suite for each mutant",
                )
            },
            cost(
                CostKind::Hangs,
                shared(self.sum(|part| part.rehearsal.estimate.in_hangs)),
                "mutants that hang",
            ),
            cost(
                CostKind::Survivors,
                shared(self.sum(|part| part.rehearsal.estimate.in_survivors)),
                "survivors, which meet every test that reaches them",
            ),
            cost(CostKind::Confirming, self.confirming(), "confirming the survivors"),
        ];
        costs.retain(|cost| cost.seconds > (NOTABLE * self.seconds()).max(0.1));
        costs.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        costs.into_iter().map(|cost| Cost { seconds: tenths(cost.seconds), ..cost }).collect()
    }

    fn reasons_for_plain(&self) -> Vec<String> {
        let mut counts: BTreeMap<&PlainReason, usize> = BTreeMap::new();
        for (reason, count) in self.parts.iter().flat_map(|part| &part.rehearsal.fallbacks) {
            *counts.entry(reason).or_default() += count;
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let command = |part: &Part| {
            let line = part.rehearsal.command.as_ref()?;
            Some(format!(
                "Falsum cannot look into `{line}`, which takes {:.1} s",
                part.rehearsal.suite.as_secs_f64()
            ))
        };
        let asked = self.settings.plain.then(|| "`plain` is set".to_owned());
        let fallbacks = counts.into_iter().map(|(reason, _)| format!("a mutant takes it when {reason}"));
        asked
            .into_iter()
            .chain(self.parts.iter().filter_map(command))
            .chain(fallbacks)
            .take(MOST_NAMED)
            .collect()
    }
}
