//! The parts of a project that are built and tested on their own, as their manifests tell.

use std::fs;
use std::mem::discriminant;
use std::path::{Path, PathBuf};

use falsum_mutate::language_of;

use super::sources::{is_aside, is_for_tests};
use super::{Project, Workspace, tooling};
use crate::Result;
use crate::depth_in_repository;

const PYTHON_MANIFESTS: &[&str] =
    &["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"];
const GO_MANIFESTS: &[&str] = &["go.mod", "go.work"];
const NODE_MANIFESTS: &[&str] = &["package.json", "pnpm-workspace.yaml"];
const DEEPEST_UNIT: usize = 6;

#[derive(Debug)]
pub struct Unit {
    /// Relative to the project's root.
    pub folder: PathBuf,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Cargo(Workspace),
    /// With the folders of a workspace's packages, relative to the unit's.
    Node {
        members: Vec<PathBuf>,
    },
    Python,
    Go,
    Foundry,
    Hardhat,
    Blueprint,
    CMake,
    Maven,
    /// No manifest says how to test this code.
    Loose,
}

impl Kind {
    pub fn has_language(&self, name: &str) -> bool {
        match self {
            Self::Cargo(_) => name == "rust",
            Self::Node { .. } => name == "javascript" || name == "typescript",
            Self::Python => name == "python",
            Self::Go => name == "go",
            Self::Foundry | Self::Hardhat => name == "solidity",
            Self::Blueprint => ["func", "tact", "tolk"].contains(&name),
            Self::CMake => name == "c" || name == "cpp",
            Self::Maven => name == "java",
            Self::Loose => true,
        }
    }
}

fn holds(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).is_file())
}

fn says(file: &Path, words: &str) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.contains(words))
}

/// A `package.json` that only sets the type of a folder's modules is no manifest.
fn is_node_package(folder: &Path) -> bool {
    let keys = ["\"name\"", "\"scripts\"", "ependencies\""];
    is_node_workspace(folder) || keys.iter().any(|key| says(&folder.join("package.json"), key))
}

fn is_node_workspace(folder: &Path) -> bool {
    says(&folder.join(NODE_MANIFESTS[1]), "packages")
        || says(&folder.join(NODE_MANIFESTS[0]), "\"workspaces\"")
}

fn is_uv_workspace(folder: &Path) -> bool {
    says(&folder.join("pyproject.toml"), "[tool.uv.workspace]")
}

/// The root of the project that a folder is in, and the Cargo workspace there if it had to be read.
pub fn root_of(folder: &Path) -> Result<(PathBuf, Option<Workspace>)> {
    let repository = depth_in_repository(folder);
    let upward = || folder.ancestors().take(repository.map_or(usize::MAX, |levels| levels + 1));
    let has_manifest = |above: &&Path| {
        holds(above, &[&["Cargo.toml"], PYTHON_MANIFESTS, GO_MANIFESTS].concat())
            || is_node_package(above)
            || !tooling::kinds(above, |_| true).is_empty()
    };
    let Some(package) = upward().find(has_manifest) else {
        let holding = |name: &str| upward().find(|above| above.join(name).exists());
        return Ok((
            holding(Project::CONFIGURATION).or_else(|| holding(".falsum")).unwrap_or(folder).to_owned(),
            None,
        ));
    };
    if holds(package, &["Cargo.toml"]) {
        return Workspace::read(package).map(|(root, workspace)| (root, Some(workspace)));
    }
    let is_workspace = |above: &&Path| {
        let inside = package.strip_prefix(above).unwrap_or(package);
        tooling::takes_in(above, inside)
            || !is_for_tests(inside)
                && ((is_node_package(package) && is_node_workspace(above))
                    || (holds(package, GO_MANIFESTS) && holds(above, &["go.work"]))
                    || (holds(package, PYTHON_MANIFESTS) && is_uv_workspace(above)))
    };
    Ok((upward().find(is_workspace).unwrap_or(package).to_owned(), None))
}

/// Every unit at or below the root, the outer ones first.
pub fn below(root: &Path, mut workspace: Option<Workspace>) -> Result<Vec<Unit>> {
    let mut units: Vec<Unit> = Vec::new();
    for folder in folders(root) {
        let here = root.join(&folder);
        let is_foreign = |unit: &Unit| {
            unit.kind.foreign_folders().iter().any(|name| folder.starts_with(unit.folder.join(name)))
        };
        // Foundry's dependencies are whole repositories, most often with a package.json.
        let is_dependency = || {
            let is_whole =
                |above: &Path| !above.as_os_str().is_empty() && root.join(above).join(".git").exists();
            folder.ancestors().any(is_whole)
                || !tooling::kinds(&here, |_| true).is_empty()
                || holds(&here, NODE_MANIFESTS)
        };
        if units.iter().any(is_foreign) && is_dependency() {
            continue;
        }
        let within = |is_outer: &dyn Fn(&Kind, &Path) -> bool| {
            units.iter().rposition(|unit| {
                folder.starts_with(&unit.folder) && is_outer(&unit.kind, &root.join(&unit.folder))
            })
        };
        let mut kinds = tooling::kinds(&here, |kind| has_tests(&here, kind, DEEPEST_UNIT));
        kinds.retain(|own| {
            own.is_of_contracts() || within(&|kind, _| discriminant(kind) == discriminant(own)).is_none()
        });
        if holds(&here, &["Cargo.toml"]) && within(&|kind, _| matches!(kind, Kind::Cargo(_))).is_none() {
            let (own_root, own) =
                workspace.take().map_or_else(|| Workspace::read(&here), |read| Ok((here.clone(), read)))?;
            kinds.extend((own_root == here).then_some(Kind::Cargo(own)));
        }
        if holds(&here, GO_MANIFESTS)
            && within(&|kind, outer| matches!(kind, Kind::Go) && holds(outer, &["go.work"])).is_none()
        {
            kinds.push(Kind::Go);
        }
        let is_python = holds(&here, PYTHON_MANIFESTS)
            || holds(&here, &["requirements.txt", "requirements-dev.txt"])
                && within(&|kind, _| matches!(kind, Kind::Python)).is_none();
        if is_python
            && within(&|kind, outer| matches!(kind, Kind::Python) && is_uv_workspace(outer)).is_none()
        {
            kinds.push(Kind::Python);
        }
        if is_node_package(&here) {
            match within(&|kind, outer| matches!(kind, Kind::Node { .. }) && is_node_workspace(outer))
                .map(|index| &mut units[index])
            {
                Some(Unit { folder: outer, kind: Kind::Node { members } }) => {
                    members.extend(folder.strip_prefix(outer).map(Path::to_owned))
                }
                _ => kinds.push(Kind::Node { members: Vec::new() }),
            }
        }
        units.extend(kinds.into_iter().map(|kind| Unit { folder: folder.clone(), kind }));
    }
    // Many a manifest is there only for a tool, such as a formatter or a documentation site.
    let is_tested = |Unit { folder, kind }: &Unit| {
        let folder = root.join(folder);
        match kind {
            Kind::Cargo(_) | Kind::Go => true,
            Kind::CMake => {
                ["enable_testing", "CTest"].iter().any(|words| says(&folder.join("CMakeLists.txt"), words))
            }
            Kind::Hardhat | Kind::Blueprint => {
                has_tests(&folder, &Kind::Node { members: Vec::new() }, DEEPEST_UNIT)
                    || has_tests(&folder, kind, DEEPEST_UNIT)
            }
            Kind::Maven => {
                folders(&folder).iter().any(|module| folder.join(module).join("src/test").is_dir())
            }
            _ => has_tests(&folder, kind, DEEPEST_UNIT),
        }
    };
    if units.iter().all(|unit| unit.kind.is_of_tooling())
        && !units.iter().any(is_tested)
        && has_tests(root, &Kind::Python, 3)
    {
        units.insert(0, Unit { folder: PathBuf::new(), kind: Kind::Python });
    }
    if units.len() > 1 && units.iter().any(is_tested) {
        units.retain(is_tested);
    }
    if units.is_empty() {
        units.push(Unit { folder: PathBuf::new(), kind: Kind::Loose });
    }
    Ok(units)
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_own = |child: &fs::DirEntry| {
        let name = child.file_name().to_string_lossy().into_owned();
        child.file_type().is_ok_and(|kind| kind.is_dir())
            && !(name.starts_with('.') || ["node_modules", "target"].contains(&name.as_str()))
            && !holds(&child.path(), &["pyvenv.cfg", "CACHEDIR.TAG"])
    };
    let mut names: Vec<PathBuf> = children.filter(is_own).map(|child| child.file_name().into()).collect();
    names.sort();
    names
}

/// The folders that may hold a unit, by depth.
fn folders(root: &Path) -> Vec<PathBuf> {
    let (mut found, mut next) = (vec![PathBuf::new()], 0);
    while let Some(folder) = found.get(next).filter(|folder| folder.iter().count() < DEEPEST_UNIT).cloned() {
        let names =
            subfolders(&root.join(&folder)).into_iter().filter(|name| !is_for_tests(name) && !is_aside(name));
        found.extend(names.map(|name| folder.join(name)));
        next += 1;
    }
    found
}

fn has_tests(folder: &Path, kind: &Kind, depth: usize) -> bool {
    let is_test = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_named = |name: &str| name.contains("test") || name.contains("spec");
        let in_tests = matches!(kind, Kind::Node { .. } | Kind::Foundry)
            && is_named(&folder.file_name().unwrap_or_default().to_string_lossy());
        language_of(&path).is_some_and(|language| {
            kind.has_language(language.name())
                && (in_tests || (is_named(&name) && language.is_auxiliary(&name)))
        })
    };
    let is_own = |inner: &PathBuf| {
        !inner.ends_with("fixtures") && !kind.foreign_folders().iter().any(|name| inner.ends_with(name))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().any(|child| is_test(child.path()))
        || (depth > 1
            && subfolders(folder)
                .iter()
                .map(|name| folder.join(name))
                .filter(is_own)
                .any(|inner| has_tests(&inner, kind, depth - 1)))
}
