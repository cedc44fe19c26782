//! The build tools of contracts, C and Java: the manifest that shows each, and the folders that are not its sources.

use std::fs;
use std::path::{Path, PathBuf};

use super::Kind;

const HARDHAT: &[&str] = &[
    "hardhat.config.ts",
    "hardhat.config.js",
    "hardhat.config.cjs",
    "hardhat.config.mjs",
    "hardhat.config.cts",
];

fn text(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap_or_default()
}

/// Empty if the folder's `package.json` has none.
pub fn test_script(folder: &Path) -> String {
    let manifest: serde_json::Value =
        serde_json::from_str(text(folder, "package.json").trim_start_matches('\u{feff}')).unwrap_or_default();
    manifest["scripts"]["test"].as_str().unwrap_or_default().to_owned()
}

/// What the manifests in a folder call for. Of Foundry and Hardhat, the one with Solidity tests is taken first.
pub fn kinds(folder: &Path, has_tests: impl Fn(&Kind) -> bool) -> Vec<Kind> {
    let holds = |name: &str| folder.join(name).is_file();
    let is_hardhat = HARDHAT.iter().any(|name| holds(name));
    let is_foundry = holds("foundry.toml") && (!is_hardhat || has_tests(&Kind::Foundry));
    let found = [
        (is_foundry, Kind::Foundry),
        (is_hardhat && !is_foundry, Kind::Hardhat),
        (text(folder, "package.json").contains("\"@ton/blueprint\":"), Kind::Blueprint),
        (text(folder, "CMakeLists.txt").to_lowercase().contains("cmake_minimum_required"), Kind::CMake),
        (holds("pom.xml"), Kind::Maven),
    ];
    found.into_iter().filter_map(|(is_found, kind)| is_found.then_some(kind)).collect()
}

/// Whether the manifest above takes in the project in `inside` as a part of its own.
pub fn takes_in(above: &Path, inside: &Path) -> bool {
    let first = inside.iter().next().unwrap_or_default().to_string_lossy();
    let holds = |name: &str| above.join(inside).join(name).is_file();
    (holds("pom.xml") && text(above, "pom.xml").contains(&format!("<module>{first}")))
        || (holds("CMakeLists.txt")
            && text(above, "CMakeLists.txt").contains(&format!("add_subdirectory({first}")))
}

/// Whether a script beside contracts is there to wrap, deploy or build them.
pub fn serves_contracts(script: &Path) -> bool {
    let first = script.iter().next().unwrap_or_default().to_string_lossy();
    [
        "compilables",
        "deploy",
        "ignition",
        "lib",
        "script",
        "tasks",
        "typechain",
        "typechain-types",
        "wrappers",
    ]
    .contains(&&*first)
        || script.iter().count() == 1
}

impl Kind {
    pub(super) fn is_of_tooling(&self) -> bool {
        self.is_of_contracts() || matches!(self, Self::CMake | Self::Maven)
    }

    pub(super) fn is_of_contracts(&self) -> bool {
        matches!(self, Self::Foundry | Self::Hardhat | Self::Blueprint)
    }

    /// The folders at the top of a unit that hold other projects, or scripts.
    pub(super) fn foreign_folders(&self) -> &'static [&'static str] {
        match self {
            Self::Foundry | Self::Hardhat => &["dependencies", "lib", "script"],
            Self::CMake => &["3rdparty", "deps", "extern", "external", "thirdparty"],
            _ => &[],
        }
    }

    /// What a build has written into a unit, which no mirror starts from.
    pub(super) fn products(&self, folder: &Path) -> Vec<PathBuf> {
        let names: Vec<PathBuf> = match self {
            Self::Foundry => {
                let manifest =
                    text(folder, "foundry.toml").parse::<toml_edit::DocumentMut>().unwrap_or_default();
                let set = |key: &str| manifest.get("profile")?.get("default")?.get(key)?.as_str();
                vec![set("out").unwrap_or("out").into(), set("cache_path").unwrap_or("cache").into()]
            }
            Self::Hardhat => vec!["artifacts".into(), "cache".into()],
            Self::Maven => {
                let children = fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path());
                let modules = children.filter(|child| !child.is_symlink() && child.join("pom.xml").is_file());
                modules.flat_map(|module| self.products(&module)).chain(["target".into()]).collect()
            }
            Self::CMake => {
                let children = fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path());
                let nested = fs::read_dir(folder.join("build"))
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|child| child.path());
                children.chain(nested).filter(|child| child.join("CMakeCache.txt").exists()).collect()
            }
            _ => Vec::new(),
        };
        names.iter().map(|name| super::normalize(&folder.join(name))).collect()
    }
}
