//! What the sandbox of a run must allow: the user's `writable` paths, and the caches of the project's build tools.

use std::fs;
use std::path::{Path, PathBuf};

use falsum_core::ecosystem::{Registry, ToolFolders};
use falsum_core::{Error, Result, depth_in_repository, normalize};
use falsum_sandbox::Tree;

use crate::project::Surroundings;
use crate::{Access, Project};

/// More of `writable`, for paths that only this machine has. It is a list like `PATH`.
const WRITABLE: &str = "FALSUM_WRITABLE";

pub fn for_sandbox(
    project: &Project,
    tree: &Tree,
    surroundings: &Surroundings,
    state: &Path,
    access: &Access,
) -> Result<falsum_sandbox::Access> {
    let root = project.root();
    let repository = root.ancestors().nth(depth_in_repository(root).unwrap_or(0)).unwrap_or(root);
    let has_warm_builder = project.units.iter().any(|unit| unit.ecosystem.conventions().has_warm_compiler);
    let mut allowed = falsum_sandbox::Access {
        root: root.to_owned(),
        repository: repository.to_owned(),
        packages: surroundings.paths().map(Path::to_owned).collect(),
        state_folder: state.to_owned(),
        needs_copy: access.serves || has_warm_builder || project.has_own_surroundings,
        is_unconfined: access.is_unconfined,
        ..falsum_sandbox::Access::default()
    };
    let more = std::env::var_os(WRITABLE).unwrap_or_default();
    let more = std::env::split_paths(&more).filter(|path| !path.as_os_str().is_empty());
    for given in access.writable.iter().map(PathBuf::from).chain(more) {
        allowed.writable.push(writable_path(&given, &allowed)?);
    }
    add_tools(&mut allowed, tree, project.registry);
    Ok(allowed)
}

fn writable_path(given: &Path, allowed: &falsum_sandbox::Access) -> Result<PathBuf> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let in_home = given.strip_prefix("~").ok().zip(home.as_ref()).map(|(inside, home)| home.join(inside));
    let path = normalize(&in_home.unwrap_or_else(|| allowed.root.join(given)));
    let refuse = |why: String| Error::Usage(format!("`{}` cannot be `writable`: {why}", given.display()));
    let real = path
        .canonicalize()
        .map_err(|error| refuse(format!("{}: {error}; name a folder that exists", path.display())))?;
    match [Some(&allowed.root), home.as_ref()].into_iter().flatten().find(|folder| folder.starts_with(&real))
    {
        Some(folder) => {
            Err(refuse(format!("a mutant could then destroy {}; name a smaller folder", folder.display())))
        }
        None => Ok(real),
    }
}

fn add_tools(allowed: &mut falsum_sandbox::Access, tree: &Tree, registry: &Registry) {
    let Some(home) = std::env::home_dir() else { return };
    for ToolFolders { needed, optional, homes } in registry.all().map(|tool| tool.tool_folders(tree, &home)) {
        needed.iter().for_each(|folder| drop(fs::create_dir_all(folder)));
        let real = needed.iter().chain(&optional).filter_map(|path| path.canonicalize().ok());
        allowed.tool_caches.extend(real.filter(|cache| !allowed.root.starts_with(cache)));
        allowed.tool_homes.extend(homes);
    }
}
