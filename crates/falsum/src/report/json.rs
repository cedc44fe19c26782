//! The report as JSON, in the mutation-testing-report-schema.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::Path;

use falsum_core::{FileReport, Judged, Report, Unjudged, Verdict};
use falsum_engine::Shard;
use falsum_mutate::{Lines, Position, Severity};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::gate_result::GateResult;

/// What a report says besides its mutants.
pub struct About<'a> {
    pub root: &'a Path,
    pub config: Value,
    pub min_score: Option<f64>,
    pub origin: Option<Origin>,
    pub gate_result: Option<GateResult>,
}

/// What was judged, by which the shards of one whole are known.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub commit: Option<String>,
    /// A digest of the sources and tests.
    pub code: String,
    /// The flags and settings that choose mutants and tests.
    pub request: Value,
    pub shard: Option<Shard>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    schema_version: &'static str,
    thresholds: Value,
    framework: Value,
    project_root: &'a Path,
    config: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'a Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<&'a GateResult>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    unjudged: &'a BTreeSet<Unjudged>,
    files: BTreeMap<&'a str, FileEntry<'a>>,
    test_files: BTreeMap<&'a str, TestFile<'a>>,
}

#[derive(Serialize)]
struct FileEntry<'a> {
    language: &'a str,
    source: &'a str,
    #[serde(serialize_with = "mutants")]
    mutants: (&'a FileReport, &'a TestNumbers),
}

#[derive(Default, Serialize)]
struct TestFile<'a> {
    tests: Vec<TestEntry<'a>>,
}

#[derive(Serialize)]
struct TestEntry<'a> {
    id: String,
    name: &'a str,
}

#[derive(Serialize)]
struct Location {
    start: Position,
    end: Position,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MutantEntry<'a> {
    id: String,
    mutator_name: &'static str,
    replacement: &'a str,
    location: Location,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covered_by: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    killed_by: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<u128>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    r#static: bool,
    // Falsum's own, beyond the schema.
    verdict: &'static str,
    severity: Severity,
    item: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    judged_on: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback_reason: Option<&'a str>,
}

/// Tests are numbered in order of file and name, whatever order the store met them in.
type TestNumbers = HashMap<u32, usize>;

pub fn write(out: &mut dyn Write, report: &Report, about: &About) -> io::Result<()> {
    let mut tests: Vec<_> = report.tests.iter().collect();
    tests.sort_by_key(|(_, test)| *test);
    let numbers: TestNumbers = tests.iter().enumerate().map(|(number, (id, _))| (**id, number)).collect();
    let mut test_files: BTreeMap<&str, TestFile> = BTreeMap::new();
    for (number, (_, test)) in tests.iter().enumerate() {
        test_files
            .entry(&test.file)
            .or_default()
            .tests
            .push(TestEntry { id: number.to_string(), name: &test.name });
    }
    let files = report.files.iter().map(|file| {
        (
            file.path.as_str(),
            FileEntry { language: &file.language, source: &file.source, mutants: (file, &numbers) },
        )
    });
    let low = about.min_score.map_or(60, |score| score as u8);
    let document = Document {
        schema_version: "2",
        thresholds: json!({ "high": low.max(80), "low": low }),
        framework: json!({ "name": "Falsum", "version": env!("CARGO_PKG_VERSION") }),
        project_root: about.root,
        config: &about.config,
        origin: about.origin.as_ref(),
        gate: about.gate_result.as_ref(),
        unjudged: &report.unjudged,
        files: files.collect(),
        test_files,
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}

/// Writes each mutant as it is made, so that a large report is never held twice.
fn mutants<S: Serializer>((file, numbers): &(&FileReport, &TestNumbers), out: S) -> Result<S::Ok, S::Error> {
    let lines = Lines::new(&file.source);
    let named = |ids: &[u32]| {
        let mut sorted: Vec<usize> = ids.iter().filter_map(|id| numbers.get(id).copied()).collect();
        sorted.sort_unstable();
        sorted.iter().map(usize::to_string).collect()
    };
    out.collect_seq(file.mutants.iter().map(|Judged { mutant, judgement }| {
        let (judged_on, fallback_reason) = judgement.route.names();
        let is_known = !judgement.covered_by.is_empty()
            || judgement.is_static
            || judgement.verdict == Verdict::Uncovered;
        MutantEntry {
            id: mutant.id.to_string(),
            mutator_name: mutant.operator.name(),
            replacement: &mutant.replacement,
            location: Location {
                start: lines.position(mutant.span.start),
                end: lines.position(mutant.span.end),
            },
            status: judgement.verdict.status(),
            status_reason: judgement.reason_text(),
            covered_by: is_known.then(|| named(&judgement.covered_by)),
            killed_by: judgement.killer.map(|killer| named(&[killer])),
            duration: (!judgement.duration.is_zero()).then_some(judgement.duration.as_millis()),
            r#static: judgement.is_static,
            verdict: judgement.verdict.name(),
            severity: mutant.operator.severity(),
            item: &mutant.item,
            judged_on,
            fallback_reason,
        }
    }))
}
