//! `accept`, `ask` and `answer`: the commands that write the file of decisions, and list what is in it.

use std::collections::HashSet;

use console::style;
use falsum_core::{Error, Result};
use falsum_engine::Project;
use falsum_engine::decisions::{self, Acceptance, Decisions, Question};
use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use crate::exit::Exit;
use crate::flags::{Answer, Format, Out};
use crate::progress::{tell, warn};
use crate::report::{Destination, plural, printable, write_json};

const MOST_WARNINGS: usize = 5;

#[derive(Serialize, JsonSchema)]
pub struct Listed<T> {
    #[serde(flatten)]
    entry: T,
    /// Its mutant is gone, or the function that a question is about has changed.
    stale: bool,
}

/// An entry of the file, for people.
trait Described: Serialize + Sized {
    fn all(decisions: &Decisions) -> &[Self];
    fn stale<'a>(decisions: &'a Decisions, project: &Project) -> Vec<&'a Self>;
    fn id(&self) -> &str;
    /// Its state and its text.
    fn describe(&self) -> (&'static str, String);
}

impl Described for Acceptance {
    fn all(decisions: &Decisions) -> &[Self] {
        &decisions.accepted
    }

    fn stale<'a>(decisions: &'a Decisions, project: &Project) -> Vec<&'a Self> {
        decisions.stale(project)
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn describe(&self) -> (&'static str, String) {
        ("accepted", format!("{} in {}: {}\n    {}", self.path, self.item, self.change, self.why))
    }
}

impl Described for Question {
    fn all(decisions: &Decisions) -> &[Self] {
        &decisions.questions
    }

    fn stale<'a>(decisions: &'a Decisions, project: &Project) -> Vec<&'a Self> {
        decisions.stale_questions(project)
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn describe(&self) -> (&'static str, String) {
        let why = self.why.as_ref().map_or(String::new(), |why| format!("\n    {why}"));
        let state = self.intended.map_or("open", |intended| if intended { "intended" } else { "a bug" });
        (state, format!("{} in {}\n    {}{why}", self.path, self.item, self.text))
    }
}

fn list(destination: &Destination, entries: &[impl Described], stale: &HashSet<&str>) -> Result<Exit> {
    let listed: Vec<_> =
        entries.iter().map(|entry| Listed { entry, stale: stale.contains(entry.id()) }).collect();
    destination.write(|out| match destination.format {
        Format::Json => write_json(out, &listed),
        Format::Ids => entries.iter().try_for_each(|entry| writeln!(out, "{}", entry.id())),
        _ => listed.iter().try_for_each(|Listed { entry, stale }| {
            let (state, text) = entry.describe();
            let state = if *stale { style("stale").yellow() } else { style(state).bold() };
            writeln!(out, "{}  {state}  {}", entry.id(), printable(&text))
        }),
    })?;
    Ok(Exit::Done)
}

/// Lists all entries of one kind.
fn list_all<T: Described>(context: &Context, destination: &Destination, none: &str) -> Result<Exit> {
    let decisions = Decisions::load(context.project)?;
    if T::all(&decisions).is_empty() {
        tell(none);
    }
    let stale = T::stale(&decisions, context.project).into_iter().map(T::id).collect();
    list(destination, T::all(&decisions), &stale)
}

pub fn accept(
    context: &Context,
    ids: &[String],
    why: Option<&str>,
    withdraws: bool,
    out: Out,
) -> Result<Exit> {
    let destination = context.brief_destination(out)?;
    match why {
        _ if ids.is_empty() => list_all::<Acceptance>(context, &destination, "No mutant is accepted."),
        Some(why) => {
            let accepted = decisions::accept(context.project, ids, why)?;
            tell(&format!("Recorded in {}, which is meant for git.", Project::DECISIONS));
            list(&destination, &accepted, &HashSet::new())
        }
        None if withdraws => {
            let count = decisions::withdraw(context.project, ids)?.len();
            tell(&format!("Withdrew {}.", plural(count, "decision")));
            Ok(Exit::Done)
        }
        None => Err(Error::Usage("say why no test is needed, with --why TEXT".to_owned())),
    }
}

pub fn ask(context: &Context, ids: &[String], text: Option<&str>, out: Out) -> Result<Exit> {
    let destination = context.brief_destination(out)?;
    if ids.is_empty() {
        return list_all::<Question>(context, &destination, "No question has been asked.");
    }
    let asked = decisions::ask(context.project, ids, text)?;
    let (file, id) = (Project::DECISIONS, &asked[0].id);
    tell(&format!("Recorded in {file}. The owner settles it with `falsum answer {id} yes` or `no`."));
    list(&destination, &asked, &HashSet::new())
}

pub fn answer(context: &Context, id: &str, answer: Answer, why: Option<&str>, out: Out) -> Result<Exit> {
    let destination = context.brief_destination(out)?;
    list(
        &destination,
        &[decisions::answer(context.project, id, answer == Answer::Yes, why)?],
        &HashSet::new(),
    )
}

pub fn warn_of_stale(project: &Project) -> Result<()> {
    let decisions = Decisions::load(project)?;
    let stale = decisions.stale(project);
    for Acceptance { id, path, item, .. } in stale.iter().take(MOST_WARNINGS) {
        warn(&format!(
            "the decision to accept {id} is stale: that mutant of `{item}` in {path} is gone. `falsum accept --withdraw {id}` drops it."
        ));
    }
    if stale.len() > MOST_WARNINGS {
        warn(&format!("{} more are stale; `falsum accept` lists them.", stale.len() - MOST_WARNINGS));
    }
    Ok(())
}
