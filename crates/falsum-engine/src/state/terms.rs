//! What the sandbox of a run must allow: the user's `writable` paths, and the caches of the project's build tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use falsum_sandbox::{Terms, Tree};

use crate::project::{Kind, Surroundings};
use crate::{Access, Error, Project, Result, depth_in_repository, normalize};

/// More of `writable`, for paths that only this machine has. It is a list like `PATH`.
const WRITABLE: &str = "FALSUM_WRITABLE";

pub fn terms(
    project: &Project,
    tree: &Tree,
    surroundings: &Surroundings,
    state: &Path,
    access: &Access,
) -> Result<Terms> {
    let root = project.root();
    let repository = root.ancestors().nth(depth_in_repository(root).unwrap_or(0)).unwrap_or(root);
    let has_warm_builder = project.units.iter().any(|unit| matches!(unit.kind, Kind::Blueprint));
    let mut terms = Terms {
        root: root.to_owned(),
        repository: repository.to_owned(),
        packages: surroundings.packages().map(Path::to_owned).collect(),
        state_folder: state.to_owned(),
        needs_copy: access.serves || has_warm_builder || project.has_own_surroundings,
        is_unconfined: access.is_unconfined,
        ..Terms::default()
    };
    let more = std::env::var_os(WRITABLE).unwrap_or_default();
    let more = std::env::split_paths(&more).filter(|path| !path.as_os_str().is_empty());
    for given in access.writable.iter().map(PathBuf::from).chain(more) {
        terms.writable.push(writable_path(&given, &terms)?);
    }
    add_tools(&mut terms, tree, project.content());
    Ok(terms)
}

fn writable_path(given: &Path, terms: &Terms) -> Result<PathBuf> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let in_home = given.strip_prefix("~").ok().zip(home.as_ref()).map(|(inside, home)| home.join(inside));
    let path = normalize(&in_home.unwrap_or_else(|| terms.root.join(given)));
    let refuse = |why: String| Error::Usage(format!("`{}` cannot be `writable`: {why}", given.display()));
    let real = path
        .canonicalize()
        .map_err(|error| refuse(format!("{}: {error}; name a folder that exists", path.display())))?;
    match [Some(&terms.root), home.as_ref()].into_iter().flatten().find(|folder| folder.starts_with(&real)) {
        Some(folder) => {
            Err(refuse(format!("a mutant could then destroy {}; name a smaller folder", folder.display())))
        }
        None => Ok(real),
    }
}

fn add_tools(terms: &mut Terms, tree: &Tree, content: &Path) {
    let Some(home) = std::env::home_dir() else { return };
    let has = |name: &str| tree.files().any(|path| path.ends_with(name));
    let chosen = |variable: &str, usual: &str| {
        std::env::var_os(variable)
            .filter(|value| !value.is_empty())
            .map_or(home.join(usual), |value| terms.root.join(value))
    };
    let (cargo, rustup) = (chosen("CARGO_HOME", ".cargo"), chosen("RUSTUP_HOME", ".rustup"));
    // A first build needs these. The others are used where a tool has made them already.
    let mut needed = Vec::new();
    let mut usual =
        [".ccache", ".cache/ccache", ".cache/sccache", ".m2/wrapper"].map(|name| home.join(name)).to_vec();
    if has("Cargo.toml") {
        needed.extend(["git", "registry"].map(|name| cargo.join(name)));
        usual.extend([".package-cache", ".package-cache-mutate"].map(|name| cargo.join(name)));
        terms.tool_homes.extend([("CARGO_HOME".to_owned(), cargo), ("RUSTUP_HOME".to_owned(), rustup)]);
    }
    if let Some([build, modules, path]) = has("go.mod").then(|| go_folders(content)).flatten() {
        needed.extend([build, modules.clone()]);
        needed.extend(std::env::split_paths(&path).next().map(|first| first.join("pkg/sumdb")));
        terms.tool_homes.extend([("GOMODCACHE".to_owned(), modules), ("GOPATH".to_owned(), path)]);
    }
    needed.extend(has("pom.xml").then(|| home.join(".m2/repository")));
    usual.extend([".svm", ".local/share/svm", ".cache/hardhat-nodejs"].map(|name| home.join(name)));
    needed.iter().for_each(|folder| drop(fs::create_dir_all(folder)));
    let real = needed.iter().chain(&usual).filter_map(|path| path.canonicalize().ok());
    terms.tool_caches.extend(real.filter(|cache| !terms.root.starts_with(cache)));
}

fn go_folders(folder: &Path) -> Option<[PathBuf; 3]> {
    let said = Command::new("go")
        .args(["env", "GOCACHE", "GOMODCACHE", "GOPATH"])
        .current_dir(folder)
        .output()
        .ok()?;
    let said = String::from_utf8(said.stdout).ok()?;
    let folders: Vec<PathBuf> =
        said.lines().map(PathBuf::from).filter(|folder| folder.is_absolute()).collect();
    folders.try_into().ok()
}
