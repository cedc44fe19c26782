//! A draft is a proposed relation that has no file yet. This module gives it an id and writes its YAML.

use serde_json::{Value, json};

use super::page::Route;
use crate::catalogue::Template;
use crate::files::VERSION;
use crate::files::codegen::scalar;
use crate::files::definitions::Projection;
use crate::files::yaml::as_json;
use crate::plan::digest::{canonical, digest};

pub struct Draft {
    pub template: Template,
    /// The names of the controls, for its id.
    words: String,
    why: String,
    /// The source, and the template's own keys.
    keys: Vec<(&'static str, Value)>,
    writes: bool,
    /// Why it cannot be run.
    pub problem: Option<String>,
}

impl Draft {
    /// The route `follow_up` continues `source`, except for B3, where it starts anew.
    pub fn new(template: Template, source: &Route, follow_up: &Route, why: &str) -> Self {
        let rest = || json!(follow_up.flow(source.steps.len(), false));
        let own = match template {
            Template::A1 => vec![("narrow", rest())],
            Template::A2 => vec![("widens", json!("filter")), ("widen", rest())],
            Template::A5 => vec![("query", json!(source.query)), ("normalises", json!(["case"]))],
            Template::A6 if follow_up.steps.len() == source.steps.len() => {
                vec![
                    ("presentation", json!("viewport")),
                    ("viewport", json!({ "width": 1920, "height": 1080 })),
                ]
            }
            Template::A6 => vec![("presentation", json!("page-size")), ("present", rest())],
            Template::A7 => vec![("sort", rest())],
            _ => vec![("route", json!(follow_up.flow(0, false)))],
        };
        let keys = [vec![("source", json!(source.flow(0, template == Template::A5)))], own].concat();
        let (words, writes) = (follow_up.labels.join(" "), source.posts || follow_up.posts);
        Self { template, words, why: why.to_owned(), keys, writes, problem: None }
    }

    pub fn invalid(template: Template, words: String, problem: String) -> Self {
        let keys = vec![("flaw", json!([&words, &problem]))];
        Self { template, words, why: String::new(), keys, writes: false, problem: Some(problem) }
    }

    pub fn reversed(mut self, is_reversed: bool) -> Self {
        self.keys.extend(is_reversed.then_some(("reversed", json!(true))));
        self
    }

    /// Returns the id and the text of the file. The same proposal always gets the same id.
    pub fn file(&self, projection: &str, user: Option<&str>) -> (String, String) {
        let named = format!("{} {}", self.template.info().name, self.words).to_lowercase();
        let words = named.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let slug: String = words.collect::<Vec<_>>().join("-").chars().take(48).collect();
        let id =
            format!("{}-{}", slug.trim_end_matches('-'), &digest(&json!([self.keys, projection, user]))[..4]);
        let mut lines = vec![
            format!(
                "# Proposed by `falsum web propose`. It must hold that {}.",
                self.template.info().must_hold
            ),
            format!("version: {VERSION}\nid: {id}\ntemplate: {}", self.template),
            format!("anchoredOn: {{ observed: {} }}\nprojection: {}", as_json(&self.why), scalar(projection)),
        ];
        lines.extend(user.map(|user| format!("user: {}", scalar(user))));
        lines.extend(self.writes.then(|| "costClass: K1".to_owned()));
        for (key, value) in &self.keys {
            lines.push(match value.as_array().filter(|steps| steps.iter().all(Value::is_object)) {
                Some(steps) => steps.iter().fold(format!("{key}:"), |text, step| {
                    format!("{text}\n  - {}", entries(&canonical(step)))
                }),
                None => format!("{key}: {}", inline(value)),
            });
        }
        (id, lines.join("\n") + "\n")
    }
}

pub fn projection_file(name: &str, projection: &Projection) -> String {
    let keys = canonical(projection);
    let lines =
        keys.as_object().into_iter().flatten().map(|(key, value)| format!("    {key}: {}\n", inline(value)));
    format!(
        "# Proposed by `falsum web propose`.\nversion: {VERSION}\nprojections:\n  {name}:\n{}",
        lines.collect::<String>()
    )
}

fn entries(value: &Value) -> String {
    let entries =
        value.as_object().into_iter().flatten().map(|(key, inner)| format!("{key}: {}", inline(inner)));
    entries.collect::<Vec<_>>().join(", ")
}

fn inline(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{ {} }}", entries(value)),
        Value::String(text)
            if text.contains('"') && text.chars().all(|c| matches!(c, ' '..='~') && c != '\'') =>
        {
            format!("'{text}'")
        }
        Value::String(text) => scalar(text),
        other => as_json(other),
    }
}
