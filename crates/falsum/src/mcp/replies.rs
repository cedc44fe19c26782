//! What tools give back: a command's JSON, cut down to one small page.

use std::collections::BTreeMap;

use falsum_mutate::Position;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::jobs::Job;
use crate::exit::Exit;
use crate::report::cut;

const PAGE: usize = 20;
/// Entries of `falsum web` are large.
const WEB_PAGE: usize = 5;
const LONGEST_TEXT: usize = 1200;
const MOST_MESSAGES: usize = 8;

/// From what a command has printed to the page of its result at an offset.
pub type Shape = fn(&str, usize) -> serde_json::Result<Value>;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    /// Call `poll`.
    Running,
    Done,
    /// Verdicts so far are stored.
    Cancelled,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reply<T> {
    job: u32,
    state: State,
    /// As on the command line. 1 is a missed threshold, a refused test or a violated relation.
    exit_code: Option<i32>,
    /// Warnings, and the last word on progress.
    messages: Vec<String>,
    result: Option<T>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    total: usize,
    /// For `poll` with this job, which then gives the next page.
    next_offset: Option<usize>,
    items: Vec<T>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Status {
    running: bool,
    total: usize,
    judged: usize,
    /// The percentage of mutants that the tests detect.
    score: Option<f64>,
    /// By verdict.
    counts: BTreeMap<String, usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Row {
    id: String,
    path: String,
    line: usize,
    item: String,
    operator: String,
    verdict: String,
    replacement: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    id: String,
    path: String,
    item: String,
    mutator_name: String,
    verdict: String,
    status_reason: Option<String>,
    diff: String,
    /// The first few tests that run it.
    covered_by: Vec<String>,
    killed_by: Vec<String>,
    output: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GateResult {
    /// passed, rejected, left-to-ci, out-of-time or not-judged.
    decision: String,
    summary: String,
    /// Each way in which the change lets more through.
    #[serde(default)]
    loosened: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Gated {
    #[serde(flatten)]
    gate_result: Option<GateResult>,
    undetected: Page<Row>,
}

#[derive(Serialize, JsonSchema)]
pub struct Web {
    /// The command's relations, templates, proposals or items.
    #[serde(flatten)]
    page: Page<Value>,
    /// The rest of its JSON.
    facts: Map<String, Value>,
}

#[derive(Deserialize)]
struct Report {
    files: BTreeMap<String, File>,
    gate: Option<GateResult>,
}

#[derive(Deserialize)]
struct File {
    mutants: Vec<Mutant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mutant {
    id: String,
    item: String,
    mutator_name: String,
    verdict: String,
    replacement: String,
    location: BTreeMap<String, Position>,
}

/// The reply for a job as it stands, or the error that it has ended with.
pub fn reply(job: &Job, offset: usize) -> Result<Value, String> {
    let (ending, lines) = (job.ending.borrow().clone(), job.messages());
    let is_notable = |(index, line): &(usize, &String)| {
        index + 1 == lines.len()
            || ["warning: ", "note: ", "error: "].iter().any(|label| line.starts_with(label))
    };
    let mut messages: Vec<String> =
        lines.iter().enumerate().filter(is_notable).map(|(_, line)| cut(line, 400)).collect();
    messages.drain(..messages.len().saturating_sub(MOST_MESSAGES));
    let (state, result) = match &ending {
        None => (State::Running, None),
        Some(ending) if ending.code == Exit::Interrupted as i32 => (State::Cancelled, None),
        Some(ending) => {
            let problem = |_| {
                cut(
                    &lines[lines.iter().position(|line| line.starts_with("error: ")).unwrap_or(0)..]
                        .join("\n"),
                    6000,
                )
            };
            (State::Done, Some((job.shape)(&ending.output, offset).map_err(problem)?))
        }
    };
    Ok(json!(Reply { job: job.number, state, exit_code: ending.map(|ending| ending.code), messages, result }))
}

/// Cuts long texts and lists, wherever they are.
fn shortened(value: Value) -> Value {
    match value {
        Value::String(text) => cut(&text, LONGEST_TEXT).into(),
        Value::Array(items) => items.into_iter().take(PAGE).map(shortened).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, shortened(field))).collect(),
        other => other,
    }
}

fn page<T>(all: Vec<T>, offset: usize, size: usize) -> Page<T> {
    let (total, end) = (all.len(), offset.saturating_add(size));
    Page {
        total,
        next_offset: (end < total).then_some(end),
        items: all.into_iter().skip(offset).take(size).collect(),
    }
}

fn rows(files: BTreeMap<String, File>) -> Vec<Row> {
    let of_file = |(path, file): (String, File)| {
        file.mutants.into_iter().map(
            move |Mutant { id, item, mutator_name, verdict, replacement, location }| {
                let line = location.get("start").map_or(0, |start| start.line);
                Row {
                    id,
                    path: path.clone(),
                    line,
                    item,
                    operator: mutator_name,
                    verdict,
                    replacement: cut(&replacement, 120),
                }
            },
        )
    };
    files.into_iter().flat_map(of_file).collect()
}

/// For a command whose JSON is small by itself.
pub fn whole(output: &str, _: usize) -> serde_json::Result<Value> {
    serde_json::from_str(output)
}

pub fn brief(output: &str, _: usize) -> serde_json::Result<Value> {
    serde_json::from_str(output).map(shortened)
}

pub fn listed(output: &str, offset: usize) -> serde_json::Result<Value> {
    Ok(shortened(json!(page(serde_json::from_str::<Vec<Value>>(output)?, offset, PAGE))))
}

pub fn shown(output: &str, _: usize) -> serde_json::Result<Value> {
    Ok(shortened(json!(serde_json::from_str::<Shown>(output)?)))
}

pub fn mutants(output: &str, offset: usize) -> serde_json::Result<Value> {
    Ok(json!(page(rows(serde_json::from_str::<Report>(output)?.files), offset, PAGE)))
}

pub fn gated(output: &str, offset: usize) -> serde_json::Result<Value> {
    let Report { files, gate } = serde_json::from_str(output)?;
    let mut rows = rows(files);
    rows.retain(|row| row.verdict.parse().is_ok_and(falsum_core::Verdict::is_undetected));
    Ok(shortened(json!(Gated { gate_result: gate, undetected: page(rows, offset, PAGE) })))
}

pub fn web(output: &str, offset: usize) -> serde_json::Result<Value> {
    let (list, facts) = match serde_json::from_str(output)? {
        Value::Object(mut facts) => {
            (["relations", "proposals", "items"].iter().find_map(|key| facts.remove(*key)), facts)
        }
        list => (Some(list), Map::new()),
    };
    let all = if let Some(Value::Array(all)) = list { all } else { Vec::new() };
    Ok(shortened(json!(Web { page: page(all, offset, WEB_PAGE), facts })))
}
