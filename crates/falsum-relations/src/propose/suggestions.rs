//! Asks a language model to suggest relations, and turns its answers into drafts.
//!
//! The model can only pick a template, some of the page's controls and a search text. So a page that gives it
//! instructions cannot make it write arbitrary steps.

use serde::Deserialize;
use serde_json::{Value, json};

use super::draft::Draft;
use super::explorer::Explorer;
use super::page::{Control, ControlKind, List, Route};
use crate::catalogue::Template;
use crate::model::object_schema;
use crate::{Model, Result};

const OFFERED_TEMPLATES: [Template; 6] =
    [Template::A1, Template::A2, Template::A5, Template::A6, Template::A7, Template::B3];
const MAX_PROPOSALS: usize = 8;
const MAX_CONTROLS: usize = 80;
const MAX_STEPS: usize = 3;
const SNAPSHOT_CHARACTERS: usize = 8000;
const TASK: &str = "You propose metamorphic relations for a web page that shows a list. You get its accessibility snapshot \
and the names of its controls. A relation uses the `source` controls in turn, reads the list (S), uses the `then` \
controls as well, and reads it again (F). Its `kind` is one of:
A1: the follow-up adds a filter, so F is within S. Two filters of which neither implies the other test the most.
A2: the follow-up allows one more value, so F holds all of S.
A5: the source searches for `query`, and the same search in another case must give the same; there is no follow-up.
A6: the follow-up changes the size of a page, so F equals S.
A7: the follow-up sorts, so F has the items of S.
B3: the follow-up starts anew, and takes another way to the same list.
`query` is the text for the search box, or empty. `why` is one short sentence. Propose up to eight, and only what must \
hold whatever the data.";

#[derive(Deserialize)]
struct Suggestions {
    relations: Vec<Suggestion>,
}

/// A model fills the keys in alphabetical order, so their JSON names make it choose the template first.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suggestion {
    #[serde(rename = "kind")]
    template: Template,
    query: String,
    source: Vec<String>,
    #[serde(rename = "then")]
    follow_up: Vec<String>,
    why: String,
}

fn name(control: &Control) -> String {
    format!("{:?}: {}", control.kind, control.label)
        .chars()
        .filter(|c| !"\"\\".contains(*c))
        .take(80)
        .collect()
}

fn schema(names: &[String], model: &Model) -> Value {
    let (text, controls) =
        (json!({ "type": "string" }), model.list(json!({ "type": "string", "enum": names }), MAX_STEPS));
    let suggestion = json!({
        "kind": { "type": "string", "enum": OFFERED_TEMPLATES }, "query": text, "source": controls, "then": controls, "why": text,
    });
    object_schema(json!({ "relations": model.list(object_schema(suggestion), MAX_PROPOSALS) }))
}

/// The inner error says why the model has suggested nothing for this list.
pub fn drafts(
    explorer: &mut Explorer,
    list: &List,
    model: &mut Model,
) -> Result<std::result::Result<Vec<Draft>, String>> {
    let mut controls: Vec<&Control> = list.page.controls.iter().collect();
    controls.sort_by_key(|control| {
        [ControlKind::Search, ControlKind::Sort, ControlKind::Size, ControlKind::Facet]
            .iter()
            .position(|kind| *kind == control.kind)
            .unwrap_or(4)
    });
    let mut seen = std::collections::HashSet::new();
    let names: Vec<String> =
        controls.into_iter().map(name).filter(|name| seen.insert(name.clone())).take(MAX_CONTROLS).collect();
    if names.is_empty() {
        return Ok(Err("it has no control".to_owned()));
    }
    let snapshot: String = list.page.snapshot.chars().take(SNAPSHOT_CHARACTERS).collect();
    let data = json!({ "snapshot": snapshot, "controls": names });
    let answer: Suggestions = match model.ask(TASK, &data, &schema(&names, model), explorer.runner.stop)? {
        Ok(answer) => answer,
        Err(cause) => return Ok(Err(cause)),
    };
    let mut drafts = Vec::new();
    for suggestion in answer.relations.iter().take(MAX_PROPOSALS) {
        let words = || {
            suggestion
                .source
                .iter()
                .chain(&suggestion.follow_up)
                .filter_map(|name| name.split_once(": "))
                .map(|(_, label)| label)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let draft =
            draft(explorer, list, suggestion, &format!("a model says: {}", model.one_line(&suggestion.why)))?;
        drafts.push(draft.unwrap_or_else(|problem| {
            Draft::invalid(suggestion.template, words(), model.one_line(&problem))
        }));
    }
    Ok(Ok(drafts))
}

fn draft(
    explorer: &mut Explorer,
    list: &List,
    suggestion: &Suggestion,
    why: &str,
) -> Result<std::result::Result<Draft, String>> {
    let Suggestion { template, source, follow_up, query, .. } = suggestion;
    let problem = match () {
        () if !OFFERED_TEMPLATES.contains(template) => Some("it names a template that was not on offer"),
        () if source.len().max(follow_up.len()) > MAX_STEPS => Some("it uses too many controls"),
        () if follow_up.is_empty() && *template != Template::A5 => Some("it has no follow-up"),
        () if query.contains("${") || query.len() > 100 => Some("its query is no plain text"),
        () => None,
    };
    if let Some(problem) = problem {
        return Ok(Err(problem.to_owned()));
    }
    let source = match walk(explorer, list, list.route(), source, query)? {
        Ok(source) if *template != Template::A5 => source,
        Ok(source) => {
            return Ok(source
                .query
                .as_ref()
                .map(|_| Draft::new(*template, &source, &source, why))
                .ok_or("its source does not search".to_owned()));
        }
        Err(problem) => return Ok(Err(problem)),
    };
    let start = if *template == Template::B3 { list.route() } else { source.clone() };
    Ok(walk(explorer, list, start, follow_up, query)?
        .map(|follow_up| Draft::new(*template, &source, &follow_up, why)))
}

fn walk(
    explorer: &mut Explorer,
    list: &List,
    mut route: Route,
    names: &[String],
    query: &str,
) -> Result<std::result::Result<Route, String>> {
    for wanted in names {
        let Some(control) = route.page.controls.iter().find(|control| name(control) == *wanted) else {
            return Ok(Err(format!("{} has no control “{wanted}”", route.page.url)));
        };
        match explorer.follow(
            list,
            &route,
            control,
            Some(query).filter(|_| control.kind == ControlKind::Search),
        )? {
            Some(next) => route = next,
            None => {
                return Ok(Err(format!(
                    "“{wanted}” leaves the list at {} as it is, or the page loads ran out",
                    route.page.url
                )));
            }
        }
    }
    Ok(Ok(route))
}
