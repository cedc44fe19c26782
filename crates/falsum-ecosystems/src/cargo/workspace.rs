//! A Cargo workspace as its manifests describe it, and the source files of its libraries and programs.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Edition, MetadataCommand, TargetKind};
use falsum_core::{Error, Result, normalize, resolve};
use falsum_mutate::rust::module_files;
use falsum_sandbox::{Tree, at_path};

/// Cargo's own folders for what is not the product, and the usual name of a module of tests.
const OTHER_TARGETS: &[&str] = &["benches", "examples", "test", "tests"];

#[derive(Debug)]
pub struct Workspace {
    pub packages: Vec<Package>,
    pub build_folder: PathBuf,
    /// The manifest says which members `cargo test` is for.
    pub has_default_members: bool,
}

/// Paths are relative to the workspace's root.
#[derive(Debug)]
pub struct Package {
    pub folder: PathBuf,
    pub crates: Vec<Crate>,
    /// As the manifest names them.
    pub dev_dependencies: Vec<String>,
}

#[derive(Debug)]
pub struct Crate {
    pub root: PathBuf,
    /// A library or a program, as against a test, an example or a build script.
    pub is_product: bool,
    pub is_library: bool,
    pub is_proc_macro: bool,
    /// A benchmark that `cargo test` does not build.
    pub is_benchmark: bool,
    pub is_2024: bool,
}

impl Workspace {
    /// Gives the workspace's root too. This resolves no dependency, so it writes no lock file.
    pub fn read(package: &Path) -> Result<(PathBuf, Self)> {
        tracing::debug!(folder = %package.display(), "running `cargo metadata`");
        let metadata =
            MetadataCommand::new().current_dir(package).no_deps().exec().map_err(|error| match error {
                cargo_metadata::Error::Io(cause) => Error::ToolMissing {
                    tool: "cargo".to_owned(),
                    cause: cause.to_string(),
                    advice: "install Rust, or put cargo on PATH",
                },
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    Error::CannotJudge(format!("Cargo cannot read this project:\n{}", stderr.trim_end()))
                }
                other => Error::CannotJudge(format!("Cargo cannot read this project: {other}")),
            })?;
        let stated = metadata.workspace_root.as_std_path();
        let inside = |path: &Path| normalize(path).strip_prefix(stated).ok().map(Path::to_owned);
        let describe = |target: &cargo_metadata::Target| {
            let is = |kind| target.kind.contains(&kind);
            Some(Crate {
                root: inside(target.src_path.as_std_path())?,
                is_product: ![
                    TargetKind::Test,
                    TargetKind::Bench,
                    TargetKind::Example,
                    TargetKind::CustomBuild,
                ]
                .into_iter()
                .any(is),
                is_library: is(TargetKind::Lib),
                is_proc_macro: is(TargetKind::ProcMacro),
                is_benchmark: is(TargetKind::Bench) && !target.test,
                is_2024: target.edition >= Edition::E2024,
            })
        };
        let packages = metadata.packages.iter().filter_map(|package| {
            let for_tests = package
                .dependencies
                .iter()
                .filter(|dependency| dependency.kind == DependencyKind::Development);
            Some(Package {
                folder: inside(package.manifest_path.parent()?.as_std_path())?,
                crates: package.targets.iter().filter_map(describe).collect(),
                dev_dependencies: for_tests
                    .map(|dependency| dependency.rename.as_ref().unwrap_or(&dependency.name).clone())
                    .collect(),
            })
        });
        let manifest = fs::read_to_string(stated.join("Cargo.toml"))
            .ok()
            .and_then(|text| text.parse::<toml_edit::DocumentMut>().ok());
        let workspace = Self {
            has_default_members: manifest.is_some_and(|manifest| {
                manifest.get("workspace").is_some_and(|table| table.get("default-members").is_some())
            }),
            packages: packages.collect(),
            build_folder: metadata.target_directory.clone().into(),
        };
        Ok((stated.canonicalize().map_err(at_path(stated))?, workspace))
    }

    pub fn crates(&self) -> impl Iterator<Item = &Crate> {
        self.packages.iter().flat_map(|package| &package.crates)
    }

    /// The package whose folder holds a file most closely.
    pub fn package_of(&self, path: &Path) -> Option<&Package> {
        self.packages
            .iter()
            .filter(|package| path.starts_with(&package.folder))
            .max_by_key(|package| &package.folder)
    }

    /// Follows `mod` lines from each crate's root, then adds the files beside them that a macro may bring in.
    pub fn sources(&self, tree: &Tree) -> BTreeSet<PathBuf> {
        let files: HashSet<&Path> =
            tree.files().filter(|path| path.extension().is_some_and(|end| end == "rs")).collect();
        let mut waiting: Vec<_> =
            self.crates().map(|known| (known.root.clone(), true, known.is_product)).collect();
        let mut reached = HashSet::new();
        while let Some((path, is_root, is_product)) = waiting.pop() {
            let listed = resolve(tree.root(), &path);
            if !files.contains(listed.as_path()) || !reached.insert((listed.clone(), is_product)) {
                continue;
            }
            let text = tree.text(&listed);
            for module in module_files(&path, &text.unwrap_or_default(), is_root) {
                let owns_folder = module.candidates.len() == 1;
                waiting.extend(
                    module
                        .candidates
                        .into_iter()
                        .map(|file| (file, owns_folder, is_product && !module.test_only)),
                );
            }
        }

        let products = self.crates().filter(|known| known.is_product);
        let folders: Vec<PathBuf> =
            products.filter_map(|known| Some(resolve(tree.root(), known.root.parent()?))).collect();
        let is_beside_product = |path: &Path| {
            folders.iter().filter_map(|folder| Some((folder, path.strip_prefix(folder).ok()?))).any(
                |(folder, below)| {
                    let names_tests = below
                        .with_extension("")
                        .iter()
                        .any(|part| OTHER_TARGETS.iter().any(|name| part == *name));
                    let mut between = path.ancestors().take_while(|above| above != folder);
                    !names_tests && !between.any(|above| tree.root().join(above).join("Cargo.toml").exists())
                },
            )
        };
        let is_source = |path: &&Path| {
            let was_reached = |is_product| reached.contains(&(path.to_path_buf(), is_product));
            was_reached(true) || (!was_reached(false) && is_beside_product(path))
        };
        files.into_iter().filter(is_source).map(Path::to_owned).collect()
    }
}
