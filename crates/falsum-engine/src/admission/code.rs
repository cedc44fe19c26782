//! The code of a web app: its own sources and the packages to mutate, and the digest that evidence carries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_mutate::script;
use falsum_relations::{Dossier, Falsifier};
use falsum_sandbox::at_path;

use super::AppCode;
use super::packages::Package;
use crate::inventory::{Inventory, SourceFile, chosen_paths};
use crate::project::{is_aside, is_for_tests};
use crate::state::{State, is_report};
use crate::{Error, Observer, Project, Result, Scope, glob_set};

/// Files that are not mutated, and that decide what a page shows as much as code does.
const TEMPLATES: &[&str] =
    &["astro", "ejs", "gohtml", "hbs", "html", "j2", "jinja", "njk", "pug", "sql", "svelte", "tmpl", "vue"];

pub struct Code {
    pub project: Project,
    pub packages: Vec<Package>,
    /// Of the project's sources and templates, and the whole of those packages. It is the same on every machine.
    pub digest: String,
    files: BTreeMap<PathBuf, Entry>,
}

struct Entry {
    unit: usize,
    /// Where a package has it.
    place: Option<PathBuf>,
    is_chosen: bool,
}

impl Code {
    pub fn find(root: &Path, app: &AppCode) -> Result<Self> {
        let project = Project::of_app(root)?;
        let tree = project.scan(None)?;
        let (mut packages, mut paths) = (Vec::new(), Vec::new());
        for pattern in &app.mutate {
            match Package::named(project.root(), pattern)? {
                Some(package) => packages.push(package),
                None => paths.push(pattern.clone()),
            }
        }
        let (sources, takes_own) = (project.sources(&tree), packages.is_empty() || !paths.is_empty());
        let chosen = chosen_paths(project.root(), &sources, &Scope { paths, ..Scope::default() })?;
        let own =
            sources.into_iter().zip(chosen).filter(|((_, source), is_chosen)| *is_chosen || !source.is_aside);
        let mut files: BTreeMap<PathBuf, Entry> = own
            .map(|((path, source), is_chosen)| {
                (path, Entry { unit: source.unit, place: None, is_chosen: is_chosen && takes_own })
            })
            .collect();
        for package in &packages {
            for (path, place) in package.sources()? {
                let is_chosen = path.starts_with(&package.chosen);
                files.entry(path).or_insert(Entry { unit: 0, place: Some(place), is_chosen }).is_chosen |=
                    is_chosen;
            }
        }
        let is_template = |path: &&Path| {
            path.extension().is_some_and(|end| TEMPLATES.iter().any(|known| end == *known))
                && !(is_aside(path) || is_for_tests(path) || is_report(&project.root().join(path)))
                && !path.iter().any(|part| {
                    part.as_encoded_bytes().starts_with(b".") || part == "coverage" || part == "htmlcov"
                })
        };
        let templates = tree.files().filter(is_template).map(|path| (path, None));
        let mut hasher = blake3::Hasher::new();
        for (path, place) in
            files.iter().map(|(path, entry)| (path.as_path(), entry.place.clone())).chain(templates)
        {
            let place = place.unwrap_or(project.root().join(path));
            let mut bytes = std::fs::read(&place).map_err(at_path(&place))?;
            bytes.retain(|byte| *byte != b'\r');
            hasher.update(path.as_os_str().as_encoded_bytes()).update(blake3::hash(&bytes).as_bytes());
        }
        Ok(Self { project, packages, digest: hasher.finalize().to_hex()[..24].to_owned(), files })
    }

    /// The project's own files are read from the snapshot.
    pub fn inventory(&self, app: &AppCode, state: &State, observe: Observer) -> Result<Inventory> {
        let (excluded, narrowed) = (glob_set(&app.exclude)?, glob_set(&app.paths)?);
        let scope = Scope { operators: app.operators.clone(), extras: app.extras, ..Scope::default() };
        let mut files = Vec::new();
        for (path, Entry { unit, place, is_chosen }) in &self.files {
            let is_chosen =
                *is_chosen && !excluded.is_match(path) && (app.paths.is_empty() || narrowed.is_match(path));
            if is_chosen || place.is_none() {
                let place = place.clone().unwrap_or(state.snapshot.root().join(path));
                files.extend(SourceFile::read(path, &place, *unit, is_chosen.then_some(&scope), observe)?);
            }
        }
        if self.uses_next() {
            for file in &mut files {
                script::spare_for_next(&file.text, &mut file.mutants);
            }
        }
        if files.iter().all(|file| file.mutants.is_empty()) {
            return Err(Error::CannotJudge(
                "there is no mutant to try: name the app's Rust, JavaScript, TypeScript, Python or Go under `mutate` in \
                 [web.falsify], and check `exclude`, --path and --operators"
                    .to_owned(),
            ));
        }
        Ok(Inventory(files))
    }

    pub fn uses_next(&self) -> bool {
        self.project.root().join("node_modules/next").exists()
    }

    /// A piece of evidence, marked as stale if it is about other code.
    pub fn marked(&self, falsifier: &Falsifier) -> Falsifier {
        Falsifier { stale: falsifier.code != self.digest, ..falsifier.clone() }
    }

    /// Whether a piece of evidence is about this code and this version of its relation.
    pub fn is_current(&self, dossier: &Dossier, falsifier: &Falsifier) -> bool {
        falsifier.relation == dossier.digest && falsifier.code == self.digest
    }
}

/// The admitted relations whose evidence is all about other code. If the code cannot be found, none is known to be.
pub fn stale_relations<'a>(root: &Path, app: &AppCode, dossiers: &[Dossier<'a>]) -> Vec<&'a str> {
    let admitted: Vec<&Dossier> =
        dossiers.iter().filter(|dossier| dossier.state == falsum_relations::State::Admitted).collect();
    let Some(Ok(code)) = (!admitted.is_empty()).then(|| Code::find(root, app)) else { return Vec::new() };
    let is_stale =
        |dossier: &&Dossier| !dossier.evidence.iter().any(|falsifier| code.is_current(dossier, falsifier));
    admitted.into_iter().filter(is_stale).map(|dossier| dossier.id).collect()
}
