//! What Falsum makes of a project before it builds anything: each part's runner and path, and what is missing.

use std::collections::{BTreeMap, BTreeSet};

use falsum_core::{Observer, Result, Unjudged, by_file};
use falsum_sandbox::Confinement;
use serde::Serialize;

use crate::run::RunContext;
use crate::{Project, Scope, Settings};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Path {
    Switched,
    Plain,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    pub root: String,
    pub confinement: Confined,
    pub parts: Vec<Part>,
    pub left_out: Vec<LeftOut>,
    pub unjudged: BTreeSet<Unjudged>,
}

/// How mutants are kept from the user's files.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Confined {
    pub kind: Option<Confinement>,
    /// Why each better kind is not in use.
    pub passed_over: Vec<String>,
    /// Why no kind works, with the next step.
    pub missing: Option<String>,
}

/// Source that is mutated only if a path names it.
#[derive(Serialize)]
pub struct LeftOut {
    /// The file or folder at the top of the project.
    pub place: String,
    pub files: usize,
    pub reason: &'static str,
}

/// The files that are judged alike.
#[derive(Serialize)]
pub struct Part {
    /// Relative to the project's root, which is `.`.
    pub folder: String,
    /// The glob of its `[[target]]`.
    pub target: Option<String>,
    pub languages: BTreeSet<&'static str>,
    pub files: usize,
    pub mutants: usize,
    pub runner: Option<String>,
    pub path: Option<Path>,
    /// Why it takes that path.
    pub reason: Option<String>,
    /// What keeps it from being judged, with the next step. The three above are then left out.
    pub missing: Option<String>,
}

pub fn diagnose(
    project: &Project,
    scope: &Scope,
    settings: &Settings,
    observe: Observer,
) -> Result<Diagnosis> {
    let run = RunContext::open(project, settings, observe)?;
    let (state, inventory, mut parts) = (&run.state, run.inventory(scope)?, Vec::new());
    for (partition, subjects) in run.partition(inventory.subjects()) {
        let folder = &project.unit(partition.unit).folder;
        let target = partition.target.map(|index| settings.targets[index].glob.clone());
        let description = run.first_method(partition).and_then(|method| run.describe(&method));
        let mut part = Part {
            folder: if folder.is_empty() { ".".to_owned() } else { folder.to_string() },
            languages: subjects.iter().map(|subject| subject.file.language.name()).collect(),
            files: by_file(&subjects).count(),
            mutants: subjects.len(),
            target,
            runner: None,
            path: None,
            reason: None,
            missing: description.as_ref().err().map(ToString::to_string),
        };
        if let Ok(description) = description {
            let (path, reason) =
                match description.plain_reason.or(settings.plain.then(|| "--plain asks for it".to_owned())) {
                    Some(reason) => (Path::Plain, reason),
                    None => (
                        Path::Switched,
                        description.new_process_reason.map_or("Falsum knows this runner".to_owned(), |why| {
                            format!("{why}, so each mutant gets a new process")
                        }),
                    ),
                };
            part = Part { runner: Some(description.runner), path: Some(path), reason: Some(reason), ..part };
        }
        parts.push(part);
    }
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for (path, source) in project.all_sources(&state.snapshot) {
        if source.is_secondary && scope.paths.is_empty() {
            let place = path.iter().next().unwrap_or_default().to_string_lossy().into_owned();
            *counts.entry((place, source.is_unclaimed)).or_default() += 1;
        }
    }
    let left_out = counts.into_iter().map(|((place, is_unclaimed), files)| {
        let reason = if is_unclaimed {
            "no project with tests is for them"
        } else {
            "they are ignored by git, or look built, copied or like tools"
        };
        LeftOut { place, files, reason }
    });
    let chosen = state.confinement();
    let confinement = Confined {
        kind: chosen.as_ref().ok().copied(),
        passed_over: state.sandbox.passed_over(),
        missing: chosen.err().map(|error| error.to_string()),
    };
    Ok(Diagnosis {
        root: project.root().display().to_string(),
        confinement,
        parts,
        left_out: left_out.collect(),
        unjudged: inventory.unjudged,
    })
}
