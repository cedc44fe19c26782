//! Reading back a JSON report that Falsum wrote.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use falsum_core::{Error, FileReport, Judged, Judgement, Reason, Report, Result, Route, TestName, Unjudged};
use falsum_mutate::{Lines, Mutant, Position, Span};
use serde::Deserialize;
use serde_json::Value;

use super::gate_result::GateResult;
use super::json::Origin;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub config: Value,
    pub origin: Option<Origin>,
    pub gate: Option<GateResult>,
    #[serde(default)]
    unjudged: Vec<Unjudged>,
    files: BTreeMap<String, FileEntry>,
    test_files: BTreeMap<String, TestFile>,
}

#[derive(Deserialize)]
struct FileEntry {
    language: String,
    source: String,
    mutants: Vec<MutantEntry>,
}

#[derive(Deserialize)]
struct TestFile {
    tests: Vec<TestEntry>,
}

#[derive(Deserialize)]
struct TestEntry {
    id: String,
    name: String,
}

#[derive(Deserialize)]
struct Location {
    start: Position,
    end: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MutantEntry {
    id: String,
    mutator_name: String,
    replacement: String,
    location: Location,
    status_reason: Option<String>,
    #[serde(default)]
    covered_by: Vec<String>,
    #[serde(default)]
    killed_by: Vec<String>,
    #[serde(default)]
    r#static: bool,
    #[serde(default)]
    duration: u64,
    verdict: String,
    item: String,
    judged_on: Option<String>,
    fallback_reason: Option<String>,
}

pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot read {} as a JSON report of Falsum: {cause}", path.display()))
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(|error| unreadable(path, error))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| unreadable(path, error))
    }

    /// Adds its mutants and tests to a report. `numbers` holds the tests that are in there.
    pub fn add_to(
        self,
        report: &mut Report,
        numbers: &mut BTreeMap<TestName, u32>,
    ) -> std::result::Result<(), String> {
        report.unjudged.extend(self.unjudged);
        let mut own = HashMap::new();
        for (file, tests) in self.test_files {
            for TestEntry { id, name } in tests.tests {
                let (test, next) = (TestName { file: file.as_str().into(), name }, numbers.len() as u32);
                let number = *numbers.entry(test.clone()).or_insert(next);
                report.tests.insert(number, test);
                own.insert(id, number);
            }
        }
        for (path, FileEntry { language, source, mutants }) in self.files {
            let lines = Lines::new(&source);
            let judged = mutants.into_iter().map(|entry| entry.judged(&lines, &own));
            let mut mutants =
                judged.collect::<Option<Vec<_>>>().ok_or_else(|| format!("a mutant of {path} is damaged"))?;
            match report.files.binary_search_by(|file| file.path.as_str().cmp(&path)) {
                Ok(index) if *report.files[index].source != source => {
                    return Err(format!("its {path} has another text"));
                }
                Ok(index) => {
                    report.files[index].mutants.append(&mut mutants);
                    report.files[index].mutants.sort_by_key(|judged| judged.mutant.span.start);
                }
                Err(index) => report.files.insert(
                    index,
                    FileReport { path: path.into(), language, source: source.into(), mutants },
                ),
            }
        }
        Ok(())
    }
}

impl MutantEntry {
    fn judged(self, lines: &Lines, tests: &HashMap<String, u32>) -> Option<Judged> {
        let numbers =
            |ids: &[String]| ids.iter().map(|id| tests.get(id).copied()).collect::<Option<Vec<_>>>();
        let span = Span { start: lines.offset(self.location.start)?, end: lines.offset(self.location.end)? };
        let judgement = Judgement {
            verdict: self.verdict.parse().ok()?,
            reason: self.status_reason.map(Reason::Text),
            route: Route::named(self.judged_on.as_deref(), self.fallback_reason),
            killer: numbers(&self.killed_by)?.pop(),
            covered_by: numbers(&self.covered_by)?,
            is_static: self.r#static,
            duration: Duration::from_millis(self.duration),
            ..Judgement::default()
        };
        let (id, operator) = (self.id.parse().ok()?, self.mutator_name.parse().ok()?);
        let mutant = Mutant {
            id,
            operator,
            web_operator: None,
            span,
            replacement: self.replacement,
            item: self.item,
            extra: false,
            suppressed: None,
            equivalence: None,
        };
        (span.start <= span.end).then_some(Judged { mutant, judgement })
    }
}
