//! Writing decisions. The rest of the file stays as people have left it.

use std::collections::BTreeMap;
use std::fs::File;

use falsum_mutate::evidence::{behaviour, change};
use falsum_sandbox::{at_path, replace_file};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::{Acceptance, Decisions, Question, text_in, unusable};
use crate::inventory::{Inventory, Subject};
use crate::{Error, Project, Result, find_id, make_state_folder};

const HEADER: &str = "# What people have decided about mutants. Keep this file in git.\nversion = 1\n";

/// Accepts mutants, or gives those that were accepted a new reason.
pub fn accept(project: &Project, ids: &[String], why: &str) -> Result<Vec<Acceptance>> {
    let why = stated(why, "--why is empty; say why no test is needed")?;
    let inventory = Inventory::whole(project, &project.scan(None)?)?;
    let subjects = inventory.find(ids)?;
    let decided = edit(project, |_, document| {
        for subject in &subjects {
            let entry = entry_for(document, "accepted", subject)?;
            entry["change"] = value(change(&subject.file.text, subject.mutant));
            entry["why"] = value(why);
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
            entries(document, "accepted")?.retain(|entry| !has_id(entry, &found.id));
            withdrawn.push(found.clone());
        }
        Ok(())
    })?;
    Ok(withdrawn)
}

/// Records a question about each mutant. Without a text, Falsum words it.
pub fn ask(project: &Project, ids: &[String], text: Option<&str>) -> Result<Vec<Question>> {
    let text = text.map(|text| stated(text, "the question is empty")).transpose()?;
    let inventory = Inventory::whole(project, &project.scan(None)?)?;
    let subjects = inventory.find(ids)?;
    let decided = edit(project, |decisions, document| {
        for subject @ Subject { file, mutant } in &subjects {
            // Or an answer would come to stand under another question.
            if let Some(Question { id, text, .. }) =
                decisions.question(mutant.id).filter(|one| one.intended.is_some())
            {
                return Err(Error::Usage(format!("the question about {id} is answered already: {text}")));
            }
            let usual = || format!("{}; is that intended?", behaviour(file.language, &file.text, mutant));
            entry_for(document, "question", subject)?["text"] = value(text.map_or_else(usual, str::to_owned));
        }
        Ok(())
    })?;
    Ok(decided.questions.into_iter().filter(|one| is_among(&one.id, &subjects)).collect())
}

pub fn answer(project: &Project, id: &str, intended: bool, why: Option<&str>) -> Result<Question> {
    let mut whole = String::new();
    let decided = edit(project, |decisions, document| {
        let known = decisions.questions.iter().map(|one| (one.id.clone(), one)).collect();
        whole.clone_from(&find_entry(&known, id, "has a question; `falsum ask` lists those that do")?.id);
        if decisions.stale_ids(project).contains(whole.as_str()) {
            return Err(Error::Usage(format!(
                "the question about {whole} is stale: the code that it is about has changed"
            )));
        }
        for entry in entries(document, "question")?.iter_mut().filter(|entry| has_id(entry, &whole)) {
            entry["intended"] = value(intended);
            entry["why"] = why.map_or(Item::None, value);
        }
        Ok(())
    })?;
    decided.questions.into_iter().rfind(|one| one.id == whole).ok_or_else(|| unusable("the question is gone"))
}

fn stated<'a>(text: &'a str, complaint: &str) -> Result<&'a str> {
    Some(text.trim()).filter(|text| !text.is_empty()).ok_or_else(|| Error::Usage(complaint.to_owned()))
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

/// A mutant's entry, which is made if there is none.
fn entry_for<'a>(document: &'a mut DocumentMut, kind: &str, subject: &Subject) -> Result<&'a mut Table> {
    let (entries, id) = (entries(document, kind)?, subject.mutant.id.to_string());
    if !entries.iter().any(|entry| has_id(entry, &id)) {
        entries.push(Table::from_iter([
            ("id", &id),
            ("path", &subject.file.path),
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
    let text = document.to_string();
    let decided = Decisions::parse(&text)?;
    replace_file(&project.root().join(Project::DECISIONS), &text)?;
    Ok(decided)
}
