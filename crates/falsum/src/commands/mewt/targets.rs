//! Which files are targets, and `print targets`, `clean` and `purge`.

use std::collections::BTreeSet;
use std::io;

use console::style;
use falsum_core::{Error, Result};
use falsum_engine::glob_set;
use falsum_engine::mewt_index::FileVersion;
use serde_json::{Value, json};

use super::flags::{Brief, Targets};
use super::results::file_hash;
use super::{Campaign, brief};
use crate::progress::tell;
use crate::report::{plural, printable};

impl Campaign<'_> {
    /// The source files that the flags name, or else the configuration. There is at least one.
    pub fn named(&self, targets: &Targets) -> Result<Vec<String>> {
        let patterns = if targets.include.is_empty() { self.config.include() } else { &targets.include };
        if patterns.is_empty() {
            let file = self.program.configuration();
            return Err(Error::Usage(format!("name a target, or set `include` under [targets] in {file}")));
        }
        let found = self.unignored(self.sources(patterns)?, targets);
        if found.is_empty() {
            return Err(Error::Usage(format!(
                "`{}` holds no source to mutate; tests, examples, ignored paths and languages that are not {}'s are left out",
                patterns.join(" "),
                self.program.name()
            )));
        }
        Ok(found)
    }

    pub fn sources(&self, patterns: &[String]) -> Result<BTreeSet<String>> {
        let rooted: Vec<String> =
            patterns.iter().map(|given| self.place.rooted(self.project, given)).collect();
        let counts = |path: &str| self.program.takes(path, &rooted);
        let mut found = BTreeSet::new();
        for (index, paths) in
            falsum_engine::sources_named(self.project, &rooted, counts)?.into_iter().enumerate()
        {
            if paths.is_empty() && patterns.len() > 1 {
                self.warn(format!("`{}` holds no source to mutate", patterns[index]));
            }
            found.extend(paths);
        }
        Ok(found)
    }

    pub fn unignored(&self, paths: impl IntoIterator<Item = String>, targets: &Targets) -> Vec<String> {
        let texts = targets.ignore.as_deref().unwrap_or(self.config.ignore());
        paths.into_iter().filter(|path| !self.is_ignored(path, texts)).collect()
    }

    fn is_ignored(&self, path: &str, texts: &[String]) -> bool {
        let shown = self.place.shown(path);
        texts.iter().map(|text| text.trim()).any(|text| !text.is_empty() && shown.contains(text))
    }

    /// Tells whether a path is one of these, or in one, or matches one.
    pub fn matcher(&self, patterns: &[String]) -> Result<impl Fn(&str) -> bool + use<>> {
        let rooted = patterns.iter().map(|given| self.place.rooted(self.project, given));
        let is_literal = |path: &str| self.project.root().join(path).exists();
        let globs: Vec<_> =
            rooted.map(|path| if is_literal(&path) { globset::escape(&path) } else { path }).collect();
        let globs = glob_set(&globs)?;
        Ok(move |path: &str| globs.is_match(path))
    }

    fn is_included(&self) -> Result<impl Fn(&str) -> bool> {
        let matches = self.matcher(self.config.include())?;
        Ok(move |path: &str| matches(path) && !self.is_ignored(path, self.config.ignore()))
    }

    pub fn targets(&self, format: Brief) -> Result<()> {
        let (versions, is_included) = (self.index.versions()?, self.is_included()?);
        let row = |path: &str, text: &[u8], mutants: Option<usize>, on_disk: bool| {
            json!({
                "in_db": mutants.is_some(), "on_disk": on_disk, "included": is_included(path),
                "hash": file_hash(text)[..8], "path": self.place.shown(path), "mutants": mutants,
            })
        };
        let mut unnumbered = self.sources(self.config.include())?;
        unnumbered.retain(|path| is_included(path));
        unnumbered.extend(versions.iter().map(|version| version.path.clone()));
        let mut rows: Vec<Value> = Vec::new();
        for version in &versions {
            let is_current = self.index.is_current(version);
            rows.push(row(&version.path, version.source.as_bytes(), Some(version.entries.len()), is_current));
            is_current.then(|| unnumbered.remove(&version.path));
        }
        for path in unnumbered {
            rows.extend(
                std::fs::read(self.project.root().join(&path)).map(|text| row(&path, &text, None, true)),
            );
        }
        rows.sort_by_key(|row| row["path"].to_string());
        brief(format, &json!({ "targets": rows }), |out| {
            writeln!(out, "{}", style("Stored  On disk  Included  Mutants  Hash      Path").bold())?;
            rows.iter().try_for_each(|row| {
                let [stored, on_disk, included] =
                    ["in_db", "on_disk", "included"].map(|key| if row[key] == true { "yes" } else { "no" });
                let [hash, path] =
                    ["hash", "path"].map(|key| printable(row[key].as_str().unwrap_or_default()));
                let mutants = row["mutants"].as_u64().map_or("-".to_owned(), |count| count.to_string());
                writeln!(out, "{stored:6}  {on_disk:7}  {included:8}  {mutants:>7}  {hash}  {path}")
            })
        })
    }

    pub fn clean(&self) -> Result<()> {
        let versions = self.index.versions()?;
        self.remove(versions.iter().filter(|version| !self.index.is_current(version)))
    }

    pub fn purge(&self, target: Option<&str>, all: bool) -> Result<()> {
        let mut versions = self.index.versions()?;
        if let Some(target) = target {
            let matches = self.matcher(&[target.to_owned()])?;
            versions.retain(|version| matches(&version.path));
            if versions.is_empty() {
                return Err(Error::Usage(format!(
                    "`{target}` matches no target; `print targets` lists them"
                )));
            }
        } else if !all {
            let (matches, takes_all) =
                (self.matcher(self.config.include())?, self.config.include().is_empty());
            versions.retain(|FileVersion { path, .. }| {
                !(takes_all || matches(path)) || self.is_ignored(path, self.config.ignore())
            });
        }
        self.remove(versions.iter().filter(|version| {
            tell(&format!(
                "Drop {} and its {}? (y/n)",
                self.path(version),
                plural(version.entries.len(), "mutant")
            ));
            let answer = io::stdin().lines().next().and_then(|line| line.ok()).unwrap_or_default();
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
        }))
    }

    fn remove<'a>(&self, versions: impl Iterator<Item = &'a FileVersion>) -> Result<()> {
        let count = versions.map(|version| self.index.remove(version).map(|()| 1)).sum::<Result<usize>>()?;
        self.note(format!("Dropped {}.", plural(count, "target")));
        Ok(())
    }
}
