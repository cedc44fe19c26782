//! The undetected mutants in SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use falsum_core::{FileReport, Judged, Report, Unjudged, depth_in_repository};
use falsum_mutate::describe::describe_change;
use falsum_mutate::{Lines, Operator, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serializer;
use serde_json::{Value, json};

use super::json::About;
use super::{findings, printable};

pub const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT: &str = "%SRCROOT%";

pub fn write(out: &mut dyn Write, report: &Report, about: &About) -> io::Result<()> {
    // Code hosts match paths from the top of the repository.
    let top = about.root.ancestors().nth(depth_in_repository(about.root).unwrap_or(0)).unwrap_or(about.root);
    let folder = about.root.strip_prefix(top).unwrap_or(Path::new(""));
    let is_gap = |judged: &&Judged| judged.judgement.verdict.is_undetected();
    let gaps = report.mutants().map(|(_, judged)| judged).filter(is_gap);
    let operators: BTreeSet<Operator> = gaps.map(|judged| judged.mutant.operator).collect();
    let results = report.files.iter().flat_map(|file| {
        let (lines, uri) = (Lines::new(&file.source), uri(&folder.join(&file.path).to_string_lossy()));
        file.mutants.iter().filter(is_gap).map(move |judged| result(report, file, &lines, &uri, judged))
    });
    let rules: Vec<Value> = operators.into_iter().map(rule).collect();
    let (version, properties) =
        (env!("CARGO_PKG_VERSION"), json!({ "score": report.tally().score(), "gate": about.gate_result }));
    // The tool's name comes first, which is how Falsum knows its own reports.
    write!(
        out,
        r#"{{"version":"2.1.0","runs":[{{"tool":{{"driver":{{"name":"Falsum","version":"{version}","#
    )?;
    write!(out, r#""rules":{}}}}},"columnKind":"utf16CodeUnits","properties":{properties},"#, json!(rules))?;
    let notice = |source: &Unjudged| {
        let place = json!({ "artifactLocation": { "uri": uri(&folder.join(&source.path).to_string_lossy()), "uriBaseId": ROOT } });
        json!({ "level": "warning", "message": { "text": message(&source.problem) }, "locations": [{ "physicalLocation": place }] })
    };
    let notices: Vec<Value> = report.unjudged.iter().map(notice).collect();
    write!(
        out,
        r#""invocations":{},"#,
        json!([{ "executionSuccessful": true, "toolExecutionNotifications": notices }])
    )?;
    write!(out, r#""results":"#)?;
    // One at a time, since a result takes many times the memory of its mutant.
    serde_json::Serializer::new(&mut *out).collect_seq(results)?;
    writeln!(out, r#"}}],"$schema":"{SCHEMA}"}}"#)
}

fn level(operator: Operator) -> &'static str {
    if operator.severity() == Severity::Low { "note" } else { "warning" }
}

fn rule(operator: Operator) -> Value {
    json!({
        "id": operator.name(),
        "shortDescription": { "text": format!("No test detects a {operator} mutant") },
        "help": { "text": message(&format!("To catch it, {}.", operator.advice())) },
        "defaultConfiguration": { "level": level(operator) },
    })
}

fn result(report: &Report, file: &FileReport, lines: &Lines, uri: &str, judged: &Judged) -> Value {
    let Judged { mutant, judgement } = judged;
    let (start, end, original) = (
        lines.position(mutant.span.start),
        lines.position(mutant.span.end),
        &file.source[mutant.span.range()],
    );
    let hint = findings::hint(report, file, judged, false).unwrap_or_default();
    json!({
        "ruleId": mutant.operator.name(),
        "level": level(mutant.operator),
        "message": { "text": message(&format!("No test notices if {}.\n{hint}", describe_change(&file.source, &judged.mutant))) },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": uri, "uriBaseId": ROOT },
                "region": {
                    "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column,
                    "snippet": { "text": original },
                },
            },
            "logicalLocations": [{ "fullyQualifiedName": mutant.item }],
        }],
        "partialFingerprints": { "mutantId/v1": mutant.id.to_string() },
        "properties": { "verdict": judgement.verdict.name(), "replacement": mutant.replacement },
    })
}

/// In a message, square brackets would make a link and braces a placeholder.
pub fn message(text: &str) -> String {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    escapes.iter().fold(printable(text), |text, (sign, escaped)| text.replace(sign, escaped))
}

pub fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
    utf8_percent_encode(path, ESCAPED).to_string()
}
