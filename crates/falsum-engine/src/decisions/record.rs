//! Writing decisions. The rest of the file stays as people have left it.

use std::collections::BTreeMap;
use std::fs::File;

use falsum_core::{Error, Result, Subject};
use falsum_mutate::describe::{describe_behaviour, describe_change};
use falsum_mutate::tokens::fingerprint;
use falsum_sandbox::at_path;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::{Acceptance, Decisions, Question, text_in, unusable};
use crate::inventory::Inventory;
use crate::rewriting::{comments, save, set};
use crate::{Project, find_id, make_state_folder};

const HEADER: &str = "# What people have decided about mutants. Keep this file in git.\nversion = 1\n";

/// Accepts mutants, or gives those that were accepted a new reason.
pub fn accept(project: &Project, ids: &[String], why: &str) -> Result<Vec<Acceptance>> {
    let why = non_empty(why, "--why is empty; say why no test is needed")?;
    let inventory = Inventory::whole(project, &project.scan(None)?)?;
    let subjects = inventory.find(ids)?;
    let decided = edit(project, |_, document| {
        for subject in &subjects {
            let entry = entry_for(document, "accepted", subject)?;
            set(entry, "change", describe_change(&subject.file.text, subject.mutant).into());
            set(entry, "why", why.into());
        }
        Ok(())
    })?;
    Ok(decided.accepted.into_iter().filter(|one| is_among(&one.id, &subjects)).collect())
}

/// Takes acceptances back, stale ones too.
pub fn withdraw(project: &Project, ids: &[String]) -> Result<Vec<Acceptance>> {
    let mut withdrawn = Vec::new();
    edit(project, |decisions, document| {
        let known = decisions.accepted.iter().map(|one| (one.id.clone(), one)).collect();
        for id in ids {
            let found = find_entry(&known, id, "is accepted; `falsum accept` lists those that are")?;
            remove_acceptance(document, &found.id)?;
            withdrawn.push(found.clone());
        }
        Ok(())
    })?;
    Ok(withdrawn)
}

/// Records a question about each mutant. Without a text, Falsum words it.
pub fn ask(project: &Project, ids: &[String], text: Option<&str>) -> Result<Vec<Question>> {
    let text = text.map(|text| non_empty(text, "the question is empty")).transpose()?;
    let inventory = Inventory::whole(project, &project.scan(None)?)?;
    let subjects = inventory.find(ids)?;
    let decided = edit(project, |decisions, document| {
        for subject @ Subject { file, mutant } in &subjects {
            let code = fingerprint(file.language, &file.text, mutant.span);
            // Or an answer would come to stand under another question.
            if let Some(Question { id, text, .. }) =
                decisions.question(mutant.id, &code).filter(|one| one.intended.is_some())
            {
                return Err(Error::Usage(format!("the question about {id} is answered already: {text}")));
            }
            let usual =
                || format!("{}; is that intended?", describe_behaviour(file.language, &file.text, mutant));
            let entry = entry_for(document, "question", subject)?;
            entry.retain(|key, _| !["intended", "why"].contains(&key));
            set(entry, "code", code.into());
            set(entry, "text", text.map_or_else(usual, str::to_owned).into());
        }
        Ok(())
    })?;
    Ok(decided.questions.into_iter().filter(|one| is_among(&one.id, &subjects)).collect())
}

/// An earlier answer is overturned only with a reason.
pub fn answer(project: &Project, id: &str, intended: bool, why: Option<&str>) -> Result<Question> {
    let mut whole = String::new();
    let decided = edit(project, |decisions, document| {
        let known = decisions.questions.iter().map(|one| (one.id.clone(), one)).collect();
        let asked: &Question = find_entry(&known, id, "has a question; `falsum ask` lists those that do")?;
        whole.clone_from(&asked.id);
        if decisions.stale_questions(project).iter().any(|stale| stale.id == whole) {
            return Err(Error::Usage(format!(
                "the question about {whole} is stale: the code that it is about has changed, so ask again"
            )));
        } else if asked.intended == Some(!intended) && why.is_none() {
            let earlier = if intended { "no" } else { "yes" };
            return Err(Error::Usage(format!(
                "the question about {whole} is answered with {earlier}; to change that, give the reason with --why"
            )));
        }
        for entry in entries(document, "question")?.iter_mut().filter(|entry| has_id(entry, &whole)) {
            set(entry, "intended", intended.into());
            why.into_iter().for_each(|why| set(entry, "why", why.into()));
        }
        Ok(())
    })?;
    decided.questions.into_iter().rfind(|one| one.id == whole).ok_or_else(|| unusable("the question is gone"))
}

fn non_empty<'a>(text: &'a str, problem: &str) -> Result<&'a str> {
    Some(text.trim()).filter(|text| !text.is_empty()).ok_or_else(|| Error::Usage(problem.to_owned()))
}

fn is_among(id: &str, subjects: &[Subject]) -> bool {
    subjects.iter().any(|subject| subject.mutant.id.to_string() == id)
}

fn has_id(entry: &Table, id: &str) -> bool {
    entry.get("id").and_then(Item::as_str).is_some_and(|own| own.trim().eq_ignore_ascii_case(id))
}

/// `lack` reads on from "no mutant with the id".
fn find_entry<T: Copy>(known: &BTreeMap<String, T>, prefix: &str, lack: &str) -> Result<T> {
    if !known.keys().any(|id| id.starts_with(&prefix.to_lowercase())) {
        return Err(Error::Usage(format!("no mutant with the id `{prefix}` {lack}")));
    }
    find_id(known, prefix)
}

fn entries<'a>(document: &'a mut DocumentMut, kind: &str) -> Result<&'a mut ArrayOfTables> {
    let entries = document.entry(kind).or_insert(ArrayOfTables::new().into()).as_array_of_tables_mut();
    entries.ok_or_else(|| unusable(format!("write each entry of `{kind}` as a table [[{kind}]]")))
}

/// The comments above an entry may be about those that follow, so they stay.
fn remove_acceptance(document: &mut DocumentMut, id: &str) -> Result<()> {
    let (accepted, mut orphans) = (entries(document, "accepted")?, String::new());
    for entry in accepted.iter_mut() {
        let above = comments(entry.decor().prefix());
        if has_id(entry, id) {
            orphans += &above;
        } else if !orphans.is_empty() {
            entry.decor_mut().set_prefix(format!("\n{}{above}", std::mem::take(&mut orphans)));
        }
    }
    accepted.retain(|entry| !has_id(entry, id));
    let trailing = orphans + document.trailing().as_str().unwrap_or_default();
    document.set_trailing(trailing);
    Ok(())
}

/// A mutant's entry, which is made if there is none.
fn entry_for<'a>(document: &'a mut DocumentMut, kind: &str, subject: &Subject) -> Result<&'a mut Table> {
    let (entries, id) = (entries(document, kind)?, subject.mutant.id.to_string());
    if !entries.iter().any(|entry| has_id(entry, &id)) {
        entries.push(Table::from_iter([
            ("id", &id),
            ("path", &subject.file.path.to_string()),
            ("item", &subject.mutant.item),
        ]));
    }
    Ok(entries.iter_mut().filter(|entry| has_id(entry, &id)).last().expect("it is there or was just made"))
}

/// Gives the decisions as they are afterwards.
fn edit(
    project: &Project,
    work: impl FnOnce(&Decisions, &mut DocumentMut) -> Result<()>,
) -> Result<Decisions> {
    // An agent may ask while a person accepts.
    let turn = make_state_folder(project.root())?.join("decisions.lock");
    let lock = File::create(&turn).map_err(at_path(&turn))?;
    lock.lock().map_err(at_path(&turn))?;
    let text = text_in(project.root())?;
    let decisions = Decisions::parse(&text)?;
    let mut document: DocumentMut =
        if text.trim().is_empty() { HEADER } else { &text }.parse().map_err(unusable)?;
    work(&decisions, &mut document)?;
    let new = document.to_string();
    let decided = Decisions::parse(&new)?;
    save(&project.root().join(Project::DECISIONS), &text, &new)?;
    Ok(decided)
}
