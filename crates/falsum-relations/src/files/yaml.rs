//! Parses YAML within limits on size and depth, and keeps the line of each value for error messages.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, Spanned, UserMessageFormatter};

const MAX_DEPTH: usize = 64;
/// These two limits count an alias as if it were written out.
const MAX_VALUES: usize = 250_000;
const MAX_TEXT_BYTES: usize = 4 << 20;

/// A value and the line that it starts on.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct WithLine<T> {
    pub value: T,
    #[serde(skip)]
    pub line: u64,
}

/// What is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: String,
    pub line: u64,
    pub cause: String,
}

impl Problem {
    pub fn new(file: &str, line: u64, cause: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line, cause: cause.into() }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}: {}", self.file, self.line, self.cause)
    }
}

pub fn parse<T: DeserializeOwned>(file: &str, text: &str) -> Result<T, Problem> {
    // A snippet could show a password that was written down by mistake.
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_depth: MAX_DEPTH, max_nodes: MAX_VALUES, max_total_scalar_bytes: MAX_TEXT_BYTES },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        Problem::new(file, error.location().map_or(1, |place| place.line()), cause(error.original_error()))
    })
}

fn cause(error: &Error) -> String {
    let said = error.render_with_formatter(&UserMessageFormatter);
    let too_deep = || format!("it nests more than {MAX_DEPTH} deep");
    match error {
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        // The scanner looks ahead through brackets, and so meets its own limit first.
        _ if said.starts_with("recursion limit exceeded") => too_deep(),
        Error::Budget { breach: BudgetBreach::Nodes { .. } | BudgetBreach::ScalarBytes { .. }, .. } => {
            format!(
                "it holds too much: over {MAX_VALUES} values or {} MiB of text, with its aliases written out",
                MAX_TEXT_BYTES >> 20
            )
        }
        _ => with_nearest(said.rsplit_once(" at line ").map_or(&*said, |(cause, _)| cause)),
    }
}

/// Whether YAML refuses a character that is written as it is, or may take it for a line break.
pub fn needs_escape(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// A value on one line, as JSON that YAML reads too.
pub fn as_json(value: &impl Serialize) -> String {
    let escaped = |c: char| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    serde_json::json!(value).to_string().chars().map(escaped).collect()
}

/// Splits a text into lines as YAML does, where a lone `\r` ends a line too. Each line keeps its line break.
pub fn lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let after_break = |at: usize| at + if rest[at..].starts_with("\r\n") { 2 } else { 1 };
        let (line, later) = rest.split_at(rest.find(['\r', '\n']).map_or(rest.len(), after_break));
        lines.push(line);
        rest = later;
    }
    lines
}

/// Serde's message lists every name that it knows. This suggests only the most similar one.
fn with_nearest(cause: &str) -> String {
    if ["invalid u32", "invalid u64", "invalid i32", "invalid i64"].contains(&cause) {
        return "this must be a whole number, without quotes".to_owned();
    }
    let Some((unknown, known)) = cause.split_once(", expected one of ") else { return cause.to_owned() };
    let name = unknown.split('`').nth(1).unwrap_or_default();
    let unknown = unknown.replace("unknown field", "unknown key").replace("unknown variant", "unknown word");
    match nearest(name, known.split(", ").map(|name| name.trim_matches('`'))) {
        Some(meant) => format!("{unknown}; did you mean `{meant}`?"),
        None => format!("{unknown}; use one of {known}"),
    }
}

pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.to_lowercase().chars().take(80).collect();
    let scored = known.map(|other| (strsim::jaro_winkler(&name, &other.to_lowercase()), other));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
}

impl<T> Deref for WithLine<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for WithLine<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Spanned::deserialize(source).map(|found| Self { value: found.value, line: found.referenced.line() })
    }
}

impl<T: JsonSchema> JsonSchema for WithLine<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
