//! The tests of one contract, as forge runs them, and reading what it says of each.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use falsum_core::runner::{Conditions, Outcome, RecordedTest, Run, SwitchOn, TestGroup, Worker};
use falsum_core::{PlainReason, Result};
use falsum_mutate::Site;
use falsum_mutate::solidity::{NO_MUTANT, RECORD_REACH, site_in_log, switch_value};
use falsum_sandbox::{Ending, Limits, Mirror};
use serde::Deserialize;

use super::artifacts::Artifacts;
use super::forge::{Forge, ask};

/// Those tests of a contract that cannot judge switched code for the same reason, or those that can.
pub struct Tests {
    key: String,
    file: String,
    contract: String,
    pub unsupported_reason: Option<&'static str>,
    /// The files that they can run code of. `None` means any.
    pub seen: Option<HashSet<String>>,
    /// One of them could see the hash of the sources that solc appends to the code.
    pub sees_metadata: bool,
    /// Each with whether it is contained.
    pub signatures: Vec<(String, bool)>,
}

#[derive(Clone)]
pub enum Build {
    AsWritten(Mirror),
    Switched(Arc<Artifacts>),
}

pub struct Contract {
    forge: Arc<Forge>,
    tests: Arc<Tests>,
    build: Build,
}

#[derive(Deserialize)]
struct Suite {
    test_results: BTreeMap<String, Report>,
}

#[derive(Deserialize)]
struct Report {
    status: String,
    reason: Option<String>,
    decoded_logs: Vec<String>,
    /// One entry, such as `Unit` or `Fuzz`.
    kind: HashMap<String, Gas>,
    #[serde(default)]
    duration: serde_json::Value,
}

#[derive(Deserialize)]
struct Gas {
    #[serde(default, alias = "mean_gas")]
    gas: u64,
}

impl Tests {
    pub fn new(
        file: &str,
        contract: &str,
        unsupported_reason: Option<&'static str>,
        seen: Option<HashSet<String>>,
    ) -> Self {
        let key = format!(
            "{file}:{contract}{}",
            unsupported_reason.map(|reason| format!(" ({reason})")).unwrap_or_default()
        );
        Self {
            key,
            file: file.to_owned(),
            contract: contract.to_owned(),
            unsupported_reason,
            seen,
            sees_metadata: false,
            signatures: Vec::new(),
        }
    }

    pub fn depends_on(&self, path: &str) -> bool {
        self.seen.as_ref().is_none_or(|seen| seen.contains(path))
    }

    fn name(&self, signature: &str) -> String {
        format!("{}::{signature}", self.contract)
    }
}

impl Report {
    /// Forge writes `1s 20ms 300µs`.
    fn time(&self) -> Duration {
        let parts = self.duration.as_str().unwrap_or_default().split(' ').filter_map(|part| {
            let (count, unit) = part.split_at(part.find(|c: char| !c.is_ascii_digit())?);
            let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
            Some(Duration::from_millis(
                count.parse::<u64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1,
            ))
        });
        parts.sum()
    }

    fn reach(&self) -> BTreeSet<Site> {
        self.decoded_logs.iter().filter_map(|line| site_in_log(line)).collect()
    }
}

impl Contract {
    pub fn new(forge: &Arc<Forge>, tests: &Arc<Tests>, build: Build) -> Self {
        Self { forge: Arc::clone(forge), tests: Arc::clone(tests), build }
    }

    fn records(
        &self,
        reports: &BTreeMap<String, Report>,
        elapsed: Duration,
    ) -> HashMap<String, RecordedTest> {
        let start = elapsed.saturating_sub(reports.values().map(Report::time).sum());
        let each = self.tests.signatures.iter().filter_map(|(signature, contained)| {
            let report = reports.get(signature)?;
            let reach = report.reach().into_iter().collect();
            Some((
                self.tests.name(signature),
                RecordedTest {
                    time: start + report.time(),
                    reach,
                    contained: Some(*contained),
                    ..RecordedTest::default()
                },
            ))
        });
        each.collect()
    }
}

impl TestGroup for Contract {
    fn key(&self) -> &str {
        &self.tests.key
    }

    fn file(&self) -> &str {
        &self.tests.file
    }

    fn depends_on(&self, path: &str) -> bool {
        self.tests.depends_on(path)
    }

    fn unsupported_reason(&self) -> Option<&'static str> {
        self.tests.unsupported_reason
    }

    fn list(&self, _: &mut dyn Worker) -> Result<Vec<String>> {
        Ok(self.tests.signatures.iter().map(|(signature, _)| self.tests.name(signature)).collect())
    }

    fn run(&self, worker: &mut dyn Worker, tests: &[&str], conditions: Conditions) -> Result<Run> {
        let value = match worker.memory().switch()? {
            SwitchOn { site: 0, .. } => RECORD_REACH,
            SwitchOn::NOTHING => NO_MUTANT,
            SwitchOn { site, number } => switch_value(site, number),
        };
        let mirror = match &self.build {
            Build::AsWritten(mirror) => mirror.clone(),
            Build::Switched(artifacts) => {
                let mirror = artifacts.mirror(worker.index())?;
                (!conditions.contained && !mirror.undoes_writes())
                    .then(|| artifacts.tidy(&mirror))
                    .transpose()?;
                artifacts.set(&mirror, value)?;
                mirror
            }
        };
        let signatures: Vec<&str> = tests.iter().filter_map(|test| Some(test.split_once("::")?.1)).collect();
        let patterns: Vec<String> = signatures.iter().map(|signature| regex::escape(signature)).collect();
        let mut launch = self.forge.test(worker, &mirror, false).args([
            "--json".to_owned(),
            "--threads=1".to_owned(),
            format!("--match-path={}", globset::escape(&self.tests.file)),
            format!("--match-contract=^{}$", regex::escape(&self.tests.contract)),
            format!("--match-test=^({})$", patterns.join("|")),
        ]);
        launch = launch.args(conditions.stop_at_failure.then_some("--fail-fast"));
        if value == RECORD_REACH && matches!(self.build, Build::Switched(_)) {
            launch = launch.env("FOUNDRY_VERBOSITY", "2").env("FOUNDRY_FUZZ_SHOW_LOGS", "true");
        }
        // Gas ends every loop.
        (launch.limits, launch.sealed) =
            (Limits { work: None, deadlock: false, ..conditions.limits }, conditions.sealed);
        let (suites, finished) =
            ask::<BTreeMap<String, Suite>>(worker, launch, |worker, launch| worker.test(launch))?;
        let reports: BTreeMap<String, Report> =
            suites.into_iter().flatten().flat_map(|(_, suite)| suite.test_results).collect();
        let mut run = Run::of(finished);
        let failed = || reports.iter().filter(|(_, report)| report.status == "Failure");
        for (signature, report) in failed() {
            let reason = report.reason.as_deref().unwrap_or("an assertion fails");
            run.finished.output += &format!("{}: {reason}\n", self.tests.name(signature));
            // A set-up that fails stands in for all tests.
            run.failed_tests.push(self.tests.name(if signatures.contains(&signature.as_str()) {
                signature
            } else {
                signatures[0]
            }));
        }
        let lacks_gas = |report: &Report| {
            report.reason.as_ref().is_some_and(|reason| reason.contains("OutOfGas"))
                || report.kind.values().any(|used| used.gas > self.forge.gas_limit() / 2)
        };
        run.outcome = match (&self.build, run.outcome) {
            (_, outcome) if !matches!(run.finished.ending, Ending::Exited(_)) => outcome,
            (Build::Switched(artifacts), _) if !artifacts.holds(&mirror, value, &run.finished.written) => {
                Outcome::NeedsPlain(PlainReason::Unsupported("forge compiles the switched code again"))
            }
            (Build::Switched(_), _) if failed().any(|(_, report)| lacks_gas(report)) => {
                Outcome::NeedsPlain(PlainReason::Unsupported("a test runs out of gas"))
            }
            _ if !run.failed_tests.is_empty() => Outcome::Failed,
            (_, Outcome::Passed) if !reports.is_empty() => Outcome::Passed,
            _ => super::compile_error(&run.finished.output)
                .map_or(Outcome::Broken("forge ran no test".to_owned()), Outcome::DoesNotCompile),
        };
        if value == RECORD_REACH && run.outcome == Outcome::Passed {
            run.records = self.records(&reports, run.finished.elapsed);
            worker.memory().mark(reports.values().flat_map(Report::reach))?;
        }
        Ok(run)
    }
}
