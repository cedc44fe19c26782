//! Asking the ecosystems for the project's root, and for the units below it.

use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{Candidate, Details, Detected, Ecosystem, Registry, Root, Tests, Unit};
use falsum_core::{RelativePath, Result, depth_in_repository};
use falsum_mutate::LANGUAGES;
use tracing::debug;

use super::Project;

/// The name of the ecosystem that found the root, and what it read there.
pub type FoundBy = Option<(&'static str, Details)>;

pub fn root_of(folder: &Path, registry: &Registry) -> Result<(PathBuf, FoundBy)> {
    let levels = depth_in_repository(folder).map_or(usize::MAX, |levels| levels + 1);
    let upward: Vec<&Path> = folder.ancestors().take(levels).collect();
    let Some(nearest) = upward.iter().position(|above| registry.has_manifest(above)) else {
        let holding = |name: &str| upward.iter().copied().find(|above| above.join(name).exists());
        return Ok((
            holding(Project::CONFIGURATION).or_else(|| holding(".falsum")).unwrap_or(folder).to_owned(),
            None,
        ));
    };
    let package = upward[nearest];
    for tool in registry.all().filter(|tool| tool.has_manifest(package)) {
        if let Some(Root { folder, details }) = tool.find_root(package, &upward[nearest..])? {
            return Ok((folder, Some((tool.name(), details))));
        }
    }
    Ok((package.to_owned(), None))
}

pub fn fallback(root: &Path, registry: &Registry) -> Unit {
    new_unit(root, Path::new(""), registry.fallback, None)
}

fn new_unit(root: &Path, folder: &Path, ecosystem: &'static dyn Ecosystem, details: Details) -> Unit {
    let path = root.join(folder).components().collect();
    Unit { folder: RelativePath::from(folder), path, ecosystem, members: Vec::new(), details }
}

/// Every unit at or below the root, the outer ones first.
pub fn below(root: &Path, found_by: FoundBy, registry: &Registry) -> Result<Vec<Unit>> {
    let found = detect_all(root, found_by, registry)?;
    let tests: Vec<Tests> = found.iter().map(|unit| unit.ecosystem.find_tests(unit)).collect();
    // Of two tools for the same code, the first with tests takes it, or else the last.
    let gives_way = |own: usize| {
        (0..found.len()).filter(|other| *other != own && are_rivals(&found[own], &found[*other])).any(
            |other| {
                if other < own { tests[other] == Tests::Found } else { tests[own] != Tests::Found }
            },
        )
    };
    let has_any = tests.contains(&Tests::Found);
    let is_kept: Vec<bool> =
        (0..found.len()).map(|own| !gives_way(own) && (tests[own] == Tests::Found || !has_any)).collect();
    let mut units = Vec::new();
    for ((unit, tests), is_kept) in found.into_iter().zip(&tests).zip(is_kept) {
        debug!(folder = %unit.folder, tool = unit.ecosystem.name(), ?tests, is_kept, "found a unit");
        units.extend(is_kept.then_some(unit));
    }
    if tests.iter().all(|tests| *tests == Tests::Absent) {
        for tool in registry.all().filter(|tool| !tool.has_manifest(root)) {
            let candidate = Candidate { folder: root, outer: &[], details: None, is_last_resort: true };
            if let Detected::Unit(details) = tool.detect(candidate)? {
                debug!(tool = tool.name(), "found tests that no manifest is for");
                return Ok(vec![new_unit(root, Path::new(""), tool, details)]);
            }
        }
    }
    units.extend(units.is_empty().then(|| fallback(root, registry)));
    Ok(units)
}

fn detect_all(root: &Path, mut found_by: FoundBy, registry: &Registry) -> Result<Vec<Unit>> {
    let mut units: Vec<Unit> = Vec::new();
    for folder in registry.unit_folders(root) {
        let here: PathBuf = root.join(&folder).components().collect();
        if is_dependency(root, &folder, &units, registry) {
            continue;
        }
        for tool in registry.all() {
            let is_outer =
                |unit: &&mut Unit| unit.ecosystem.name() == tool.name() && folder.starts_with(&unit.folder);
            let mut outer: Vec<&mut Unit> = units.iter_mut().filter(is_outer).collect();
            let paths: Vec<&Path> = outer.iter().map(|unit| unit.path.as_path()).collect();
            let details = found_by.take_if(|(name, _)| *name == tool.name()).and_then(|(_, details)| details);
            match tool.detect(Candidate { folder: &here, outer: &paths, details, is_last_resort: false })? {
                Detected::Nothing => {}
                Detected::Unit(details) => units.push(new_unit(root, &folder, tool, details)),
                Detected::Member(index) => {
                    let member = folder.strip_prefix(&outer[index].folder).map(Path::to_owned);
                    outer[index].members.extend(member);
                }
            }
        }
    }
    Ok(units)
}

/// Whether a folder holds another project that a unit has copied in.
fn is_dependency(root: &Path, folder: &Path, units: &[Unit], registry: &Registry) -> bool {
    let is_in_vendor_folder = |unit: &Unit| {
        let names = unit.ecosystem.conventions().vendor_folders;
        names.iter().any(|name| folder.starts_with(unit.folder.as_path().join(name)))
    };
    let is_repository =
        |above: &Path| !above.as_os_str().is_empty() && root.join(above).join(".git").exists();
    units.iter().any(is_in_vendor_folder)
        && (folder.ancestors().any(is_repository)
            || registry
                .all()
                .any(|tool| tool.conventions().is_vendored && tool.has_manifest(&root.join(folder))))
}

fn are_rivals(one: &Unit, other: &Unit) -> bool {
    let is_shared = |name: &str| one.ecosystem.has_language(name) && other.ecosystem.has_language(name);
    one.folder == other.folder && LANGUAGES.iter().any(|language| is_shared(language.name()))
}
