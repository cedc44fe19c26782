//! Ways to fit a campaign into a budget, each with what it gives up.

use std::collections::BTreeMap;

use falsum_mutate::Severity;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Forecast, Part, tenths};
use crate::triage::Topic;

/// A choice that can be made to measure aims at this share of the budget, since a prediction may be low.
const MARGIN: f64 = 0.85;
/// A choice that saves less is not worth proposing.
const LEAST_SAVING: f64 = 0.1;
const MOST_SKIPPED: usize = 10;
/// The share of mutants that a file's own tests are taken to miss and the others to catch.
const MISSED_BY_OWN_TESTS: f64 = 0.1;

/// From the one that gives up least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Choice {
    Workers,
    TwoPhases,
    PerPath,
    SkipTests,
    Severities,
    Components,
    Shards,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub choice: Choice,
    pub seconds: f64,
    pub fits: bool,
    pub gives_up: String,
    pub settings: Patch,
}

/// Keys of `falsum.toml`.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Patch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_test: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Vec<&'static str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// They come after those that the file has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Vec<OwnCommand>>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct OwnCommand {
    pub glob: String,
    pub test_cmd: String,
}

/// A choice, the share of the judging that it leaves, what it gives up, and its keys.
type Idea = (Choice, f64, String, Patch);

impl Choice {
    pub const ALL: [Self; 7] = [
        Self::Workers,
        Self::TwoPhases,
        Self::PerPath,
        Self::SkipTests,
        Self::Severities,
        Self::Components,
        Self::Shards,
    ];

    pub fn name(self) -> &'static str {
        ["workers", "two-phases", "per-path", "skip-tests", "severities", "components", "shards"]
            [self as usize]
    }
}

impl Forecast<'_> {
    /// More workers give up nothing, so each other choice comes on top of them.
    pub(super) fn proposals(&self, budget: f64) -> Vec<Proposal> {
        let (setup, more) = (self.setup(), self.more_workers());
        let judging = (self.seconds() - setup) * more.map_or(1.0, |(_, left)| left);
        let room = (MARGIN * budget - setup) / judging;
        let workers = more.map(|_| {
            (Choice::Workers, 1.0, "Nothing, but the machine is busier.".to_owned(), Patch::default())
        });
        let others = [
            self.per_path(true),
            self.per_path(false),
            self.skip_tests(room),
            self.severities(room),
            self.components(room),
            shards(room),
        ];
        let saves = |(_, left, ..): &Idea| *left < 1.0 - LEAST_SAVING || setup + left * judging <= budget;
        let needed = others.into_iter().flatten().filter(|idea| setup + judging > budget && saves(idea));
        let propose = |(choice, left, gives_up, patch): Idea| {
            let seconds = setup + left * judging;
            let settings = Patch { jobs: more.map(|(jobs, _)| jobs), ..patch };
            Proposal { choice, seconds: tenths(seconds), fits: seconds <= budget, gives_up, settings }
        };
        workers.into_iter().chain(needed).map(propose).collect()
    }

    fn work(&self) -> f64 {
        self.sum(|part| part.rehearsal.estimate.work()).max(f64::MIN_POSITIVE)
    }

    /// A number of workers that keeps every core busy, and the share of the judging that it leaves.
    fn more_workers(&self) -> Option<(usize, f64)> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let asleep: f64 = self
            .slow_tests()
            .iter()
            .filter(|test| test.sleeps && test.runs_in_parallel)
            .map(|test| test.work)
            .sum();
        let jobs = (cores / (1.0 - asleep / self.work()).max(0.25)).floor().min(256.0);
        (self.workers() / jobs < 1.0 - LEAST_SAVING).then(|| (jobs as usize, self.workers() / jobs))
    }

    fn per_path(&self, confirms: bool) -> Option<Idea> {
        let narrowed = || self.parts.iter().flat_map(|part| &part.narrowed);
        let saving = |part: &Part| {
            let (estimate, whole) = (&part.rehearsal.estimate, part.rehearsal.suite.as_secs_f64());
            let missed = (estimate.survivors / estimate.plain_jobs.max(1.0) + MISSED_BY_OWN_TESTS).min(1.0);
            let in_files = part.subjects.chunk_by(|a, b| a.file.path == b.file.path);
            let by_glob: std::collections::HashMap<_, _> =
                in_files.map(|own| (format!("./{}", globset::escape(&own[0].file.path)), own)).collect();
            let each = part.narrowed.iter().map(|(target, time)| {
                let own = by_glob.get(&target.glob).copied().unwrap_or_default().iter();
                let (work, count) =
                    own.fold((0.0, 0.0), |sums, subject| (sums.0 + part.work_of(subject), sums.1 + 1.0));
                // What a mutant costs beyond its runs of the tests is its build, which stays.
                let testing = work.min(2.0 * count * whole);
                let saved = testing * (1.0 - time.as_secs_f64() / whole) - 3.0 * time.as_secs_f64();
                if confirms { saved - missed * work } else { saved }
            });
            each.sum::<f64>()
        };
        let files = narrowed().count();
        let (choice, gives_up) = match confirms {
            true => (
                Choice::TwoPhases,
                format!(
                    "No verdict: in {files} of the files a mutant meets that file's own tests first, and a survivor then meets all."
                ),
            ),
            false => (
                Choice::PerPath,
                format!(
                    "In {files} of the files a mutant meets only that file's own tests, so some that others would catch survive."
                ),
            ),
        };
        let target = narrowed()
            .map(|(target, _)| OwnCommand { glob: target.glob.clone(), test_cmd: target.test_cmd.clone() });
        let patch =
            Patch { target: Some(target.collect()), confirm: confirms.then_some(true), ..Patch::default() };
        (files > 0 && (confirms || !self.settings.confirm))
            .then(|| (choice, 1.0 - self.sum(saving) / self.work(), gives_up, patch))
    }

    fn skip_tests(&self, room: f64) -> Option<Idea> {
        let (mut left, mut names) = (1.0, Vec::new());
        let can_skip = self.parts.iter().all(|part| part.rehearsal.command.is_none());
        for test in self.slow_tests().into_iter().take(MOST_SKIPPED).filter(|_| can_skip) {
            if left > room && test.work > 0.02 * self.work() {
                left -= test.work / self.work();
                names.push(test.name.clone());
            }
        }
        let gives_up = format!(
            "The slowest tests ({}) do not run, so what only they catch is reported as undetected.",
            names.len()
        );
        let skip_test = Some([&self.settings.skip_test[..], &names].concat());
        (!names.is_empty())
            .then(|| (Choice::SkipTests, left, gives_up, Patch { skip_test, ..Patch::default() }))
    }

    fn severities(&self, room: f64) -> Option<Idea> {
        let up_to = |mildest: Severity| {
            let (kept, dropped): (Vec<_>, Vec<_>) =
                self.shares().partition(|(_, severity, _)| *severity <= mildest);
            let lost = if mildest == Severity::High {
                "effects, boundaries or values"
            } else {
                "boundaries, operators or values"
            };
            let gives_up = format!(
                "{} of {} mutants. Nothing then shows whether {lost} are checked.",
                dropped.len(),
                kept.len() + dropped.len()
            );
            let is_present = |severity: &Severity| kept.iter().any(|(_, own, _)| own == severity);
            let severity = Some(Severity::ALL.into_iter().filter(is_present).map(Severity::name).collect());
            let left = kept.iter().map(|(.., share)| share).sum();
            (!kept.is_empty() && !dropped.is_empty())
                .then(|| (Choice::Severities, left, gives_up, Patch { severity, ..Patch::default() }))
        };
        let (medium, high) = (up_to(Severity::Medium), up_to(Severity::High));
        if medium.as_ref().is_some_and(|(_, left, ..)| *left <= room) { medium } else { high.or(medium) }
    }

    /// The files whose topic weighs most, and among those the ones with the most mutants for their time.
    fn components(&self, room: f64) -> Option<Idea> {
        let mut files: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
        for (path, _, share) in self.shares() {
            let (count, sum) = files.entry(path).or_default();
            (*count, *sum) = (*count + 1.0, *sum + share);
        }
        let weight = |path: &str| Topic::named_in(path).map_or(Topic::General, |(topic, _)| topic).weight();
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by(|(a, (a_count, a_share)), (b, (b_count, b_share))| {
            weight(b).total_cmp(&weight(a)).then((a_share / a_count).total_cmp(&(b_share / b_count)))
        });
        let (mut left, mut paths, mut dropped, mut lost) = (0.0, Vec::new(), Vec::new(), 0.0);
        for (path, (count, share)) in files {
            if left + share <= room {
                left += share;
                paths.push(path.to_owned());
            } else {
                lost += count;
                dropped.push(path);
            }
        }
        paths.sort();
        let more =
            if dropped.len() > 3 { format!(" and {} more files", dropped.len() - 3) } else { String::new() };
        let gives_up = format!(
            "{lost} mutants in {}{more}, and any new file.",
            dropped[..dropped.len().min(3)].join(", ")
        );
        (!paths.is_empty() && !dropped.is_empty())
            .then(|| (Choice::Components, left, gives_up, Patch { paths: Some(paths), ..Patch::default() }))
    }
}

fn shards(room: f64) -> Option<Idea> {
    let count = (1.0 / room).ceil();
    let gives_up = format!(
        "No verdict, but it takes {count} machines: each runs `falsum run --shard K/{count}`, and `falsum merge` joins the reports. One alone judges its part only."
    );
    (2.0..=1000.0).contains(&count).then(|| {
        (
            Choice::Shards,
            1.0 / count,
            gives_up,
            Patch { shard: Some(format!("1/{count}")), ..Patch::default() },
        )
    })
}
