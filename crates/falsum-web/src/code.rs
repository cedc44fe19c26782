//! Finds the code of a web app: its own sources, and the installed packages that are to be mutated.
//!
//! Each falsifier carries a digest of this code, which shows later whether the evidence is stale.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::Ecosystem;
use falsum_core::{Observer, is_secondary_folder, is_test_folder};
use falsum_engine::inventory::{Inventory, chosen_paths, read_source};
use falsum_engine::state::{State, is_report};
use falsum_engine::{Project, Scope, glob_set};
use falsum_relations::{Falsifier, RelationStatus};
use falsum_sandbox::at_path;

use crate::packages::{Package, app_tools};
use crate::{Error, MutationSettings, Result};

/// Files with these extensions are not mutated. They go into the digest, because they decide what a page shows.
const TEMPLATES: &[&str] =
    &["astro", "ejs", "gohtml", "hbs", "html", "j2", "jinja", "njk", "pug", "sql", "svelte", "tmpl", "vue"];

pub struct AppCode {
    pub project: Project,
    pub packages: Vec<Package>,
    /// Covers the project's sources and templates, and the whole of those packages. It is the same on every machine.
    pub digest: String,
    files: BTreeMap<PathBuf, CodeFile>,
}

struct CodeFile {
    unit: usize,
    /// Where the file is on disk, if it belongs to a package.
    location: Option<PathBuf>,
    is_chosen: bool,
}

impl AppCode {
    pub fn find(root: &Path, mutation: &MutationSettings) -> Result<Self> {
        let project = Project::of_app(root, mutation.registry)?;
        let tree = project.scan(None)?;
        let (mut packages, mut paths) = (Vec::new(), Vec::new());
        for pattern in &mutation.mutate {
            match Package::named(project.root(), pattern, mutation.registry)? {
                Some(package) => packages.push(package),
                None => paths.push(pattern.clone()),
            }
        }
        let (sources, takes_own) = (project.sources(&tree), packages.is_empty() || !paths.is_empty());
        let chosen = chosen_paths(project.root(), &sources, &Scope { paths, ..Scope::default() })?;
        let own = sources
            .into_iter()
            .zip(chosen)
            .filter(|((_, source), is_chosen)| *is_chosen || !source.is_secondary);
        let mut files: BTreeMap<PathBuf, CodeFile> = own
            .map(|((path, source), is_chosen)| {
                (path, CodeFile { unit: source.unit, location: None, is_chosen: is_chosen && takes_own })
            })
            .collect();
        for package in &packages {
            for (path, location) in package.sources()? {
                let is_chosen = path.starts_with(&package.chosen);
                files
                    .entry(path)
                    .or_insert(CodeFile { unit: 0, location: Some(location), is_chosen })
                    .is_chosen |= is_chosen;
            }
        }
        let is_template = |path: &&Path| {
            path.extension().is_some_and(|end| TEMPLATES.iter().any(|known| end == *known))
                && !(is_secondary_folder(path)
                    || is_test_folder(path)
                    || is_report(&project.root().join(path)))
                && !path.iter().any(|part| {
                    part.as_encoded_bytes().starts_with(b".") || part == "coverage" || part == "htmlcov"
                })
        };
        let templates = tree.files().filter(is_template).map(|path| (path, None));
        let mut hasher = blake3::Hasher::new();
        for (path, location) in
            files.iter().map(|(path, entry)| (path.as_path(), entry.location.clone())).chain(templates)
        {
            let location = location.unwrap_or(project.root().join(path));
            let mut bytes = std::fs::read(&location).map_err(at_path(&location))?;
            bytes.retain(|byte| *byte != b'\r');
            hasher.update(path.as_os_str().as_encoded_bytes()).update(blake3::hash(&bytes).as_bytes());
        }
        Ok(Self { project, packages, digest: hasher.finalize().to_hex()[..24].to_owned(), files })
    }

    /// The project's own files are read from the snapshot.
    pub fn inventory(
        &self,
        mutation: &MutationSettings,
        state: &State,
        observe: Observer,
    ) -> Result<Inventory> {
        let (excluded, narrowed) = (glob_set(&mutation.exclude)?, glob_set(&mutation.paths)?);
        let scope =
            Scope { operators: mutation.operators.clone(), extras: mutation.extras, ..Scope::default() };
        let mut files = Vec::new();
        for (path, CodeFile { unit, location, is_chosen }) in &self.files {
            let is_chosen = *is_chosen
                && !excluded.is_match(path)
                && (mutation.paths.is_empty() || narrowed.is_match(path));
            if is_chosen || location.is_none() {
                let location = location.clone().unwrap_or(state.snapshot.root().join(path));
                files.extend(read_source(path, &location, *unit, is_chosen.then_some(&scope), observe)?);
            }
        }
        for (_, app) in app_tools(self.project.registry) {
            files.iter_mut().for_each(|file| app.restrict_mutants(self.project.root(), file));
        }
        if files.iter().all(|file| file.mutants.is_empty()) {
            return Err(Error::CannotJudge(
                "there is no mutant to try: name the app's Rust, JavaScript, TypeScript, Python or Go under `mutate` in \
                 [web.falsify], and check `exclude`, --path and --operators"
                    .to_owned(),
            ));
        }
        Ok(Inventory { files, ..Inventory::default() })
    }

    pub fn has_package_of(&self, tool: &dyn Ecosystem) -> bool {
        self.packages.iter().any(|package| package.ecosystem.name() == tool.name())
    }

    /// Copies a falsifier, and marks it as stale if it was found on other code.
    pub fn marked(&self, falsifier: &Falsifier) -> Falsifier {
        Falsifier { stale: falsifier.code != self.digest, ..falsifier.clone() }
    }

    /// Whether a piece of evidence is about this code and this version of its relation.
    pub fn is_current(&self, status: &RelationStatus, falsifier: &Falsifier) -> bool {
        falsifier.relation == status.digest && falsifier.code == self.digest
    }
}

/// Returns the admitted relations whose evidence was all found on other code. If the code cannot be found, there are
/// none.
pub fn stale_relations<'a>(
    root: &Path,
    mutation: &MutationSettings,
    statuses: &[RelationStatus<'a>],
) -> Vec<&'a str> {
    let admitted: Vec<&RelationStatus> =
        statuses.iter().filter(|status| status.state == falsum_relations::State::Admitted).collect();
    let Some(Ok(code)) = (!admitted.is_empty()).then(|| AppCode::find(root, mutation)) else {
        return Vec::new();
    };
    let is_stale = |status: &&RelationStatus| {
        !status.evidence.iter().any(|falsifier| code.is_current(status, falsifier))
    };
    admitted.into_iter().filter(is_stale).map(|status| status.id).collect()
}
