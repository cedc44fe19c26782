//! The functions that a change touches, and the suppressions that it adds to them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use falsum_core::{Observer, Result, SourceFile, is_secondary_folder};
use falsum_mutate::outline::{Section, SectionKind};
use falsum_mutate::{Lines, MutantId, mutate};

use super::edit::{Multiset, only_in, source_key};
use super::impact::{Analysis, Extent};
use crate::inventory::{Inventory, chosen_paths};
use crate::{Scope, glob_set};

impl Analysis<'_> {
    /// Takes in the functions that were touched. One that has only moved, or whose file was renamed, was not.
    pub fn touch_functions(&mut self, observe: Observer) -> Result<()> {
        let edits = std::mem::take(&mut self.edits);
        let changed = self.change.differences.iter().map(|difference| &difference.path);
        let unread: Vec<String> = changed
            .filter(|path| self.unknown_forms.contains_key(*path))
            .map(|path| path.display().to_string())
            .collect();
        let scope = Scope {
            files: Some(edits.iter().map(|(path, ..)| path).chain(&unread).cloned().collect()),
            shard: None,
            ..self.policy.scope.clone()
        };
        let chosen = chosen_paths(self.tree.root(), &self.sources, &scope)?;
        let allowed: HashSet<&PathBuf> =
            self.sources.keys().zip(chosen).filter_map(|(path, is)| is.then_some(path)).collect();
        let is_allowed: Vec<bool> =
            edits.iter().map(|(path, ..)| allowed.contains(&PathBuf::from(path))).collect();
        let inventory = if allowed.is_empty() && unread.is_empty() {
            Inventory::default()
        } else {
            Inventory::take(&self.change.project, self.tree, &scope, observe)?
        };
        self.impact.unjudged.clone_from(&inventory.unjudged);
        let (excluded, mut moved) = (glob_set(&scope.exclude)?, Multiset::default());
        for ((path, _, edit), is_allowed) in edits.iter().zip(&is_allowed) {
            // Code that comes out of an excluded file has never been judged.
            if *is_allowed
                || (edit.new.is_empty() && !excluded.is_match(path) && !is_secondary_folder(Path::new(path)))
            {
                only_in(&all(&edit.old), &all(&edit.new), source_key)
                    .into_iter()
                    .for_each(|section| moved.put(source_key(section)));
            }
        }
        let files: BTreeMap<_, _> = inventory.files.iter().map(|file| (file.path.as_str(), file)).collect();
        for ((path, old, edit), is_allowed) in edits.iter().zip(is_allowed) {
            let Some(file) = files.get(path.as_str()).filter(|_| is_allowed) else {
                let reason = match (self.sources.contains_key(Path::new(path)), is_allowed) {
                    (false, _) => "source deleted",
                    (true, false) => "excluded",
                    (true, true) => "it cannot be mutated",
                };
                self.note(Path::new(path), reason, Extent::SuiteAlone);
                continue;
            };
            let mut touched = only_in(&all(&edit.new), &all(&edit.old), source_key);
            touched
                .retain(|section| !moved.take(&source_key(section)) && section.kind != SectionKind::Examples);
            let freed = self.compare_suppressions(file, old);
            let mut names = BTreeSet::new();
            for mutant in &file.mutants {
                if freed.contains(&mutant.id)
                    || edit.section_at(mutant.span).is_some_and(|section| touched.contains(&section))
                {
                    self.impact.ids.insert(mutant.id);
                    self.impact.files.insert(path.clone());
                    names.insert(mutant.item.clone());
                }
            }
            if !names.is_empty() {
                self.note(Path::new(path), "source changed", Extent::Functions(names.into_iter().collect()));
            } else if !self.impact.parts.iter().any(|part| part.path == *path) {
                self.note(Path::new(path), "no code with a mutant was touched", Extent::SuiteAlone);
            }
        }
        Ok(())
    }

    /// Lists what the change newly suppresses in a file. Gives the mutants that it no longer does.
    fn compare_suppressions(&mut self, file: &SourceFile, old: &str) -> HashSet<MutantId> {
        let before = mutate(file.language, &file.path, old).unwrap_or_default();
        let was_suppressed: HashSet<MutantId> = before
            .mutants
            .iter()
            .filter(|mutant| mutant.suppressed.is_some())
            .map(|mutant| mutant.id)
            .collect();
        let is_generated = || mutate(file.language, &file.path, &file.text).is_ok_and(|now| now.is_generated);
        if file.mutants.is_empty() && !before.is_generated && is_generated() {
            self.impact.suppressions.push(format!("{} is marked as generated", file.path));
        }
        let lines = Lines::new(&file.text);
        let added: Vec<_> = file
            .mutants
            .iter()
            .filter(|mutant| mutant.suppressed.is_some() && !was_suppressed.contains(&mutant.id))
            .collect();
        for alike in added.chunk_by(|a, b| a.suppressed == b.suppressed && a.item == b.item) {
            let (line, why) =
                (lines.line(alike[0].span.start), alike[0].suppressed.as_deref().unwrap_or_default());
            let count = if alike.len() == 1 {
                "1 mutant is".to_owned()
            } else {
                format!("{} mutants are", alike.len())
            };
            self.impact.suppressions.push(format!("{}:{line}: {count} {why}", file.path));
        }
        let live = file.mutants.iter().filter(|mutant| mutant.suppressed.is_none()).map(|mutant| mutant.id);
        live.filter(|id| before.is_generated || was_suppressed.contains(id)).collect()
    }
}

fn all(sections: &[Section]) -> Vec<&Section> {
    sections.iter().collect()
}
