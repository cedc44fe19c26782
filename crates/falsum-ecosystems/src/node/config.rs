//! What the manifests and lock files of a Node project say about its place, its tests and its runners.

use std::collections::BTreeSet;
use std::path::Path;

use falsum_core::ecosystem::{ConfigFile, Reference, TestConfig};
use serde_json::Value;

use crate::common::{manifest, shell};

pub const MANIFEST: &str = "package.json";
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";
/// Files that are all about the runner or the toolchain, by the start of their names.
const SETTINGS_FILES: &[&str] = &[
    ".babelrc",
    ".mocharc",
    ".node-version",
    ".nvmrc",
    ".nycrc",
    ".swcrc",
    ".taprc",
    "ava.config.",
    "babel.config.",
    "jest.config.",
    "karma.conf.",
    "vite.config.",
    "vitest.config.",
    "vitest.workspace.",
];
const RUNNERS: &[&str] =
    &["ava", "babel-jest", "jasmine", "jest", "mocha", "tap", "tape", "ts-jest", "vitest"];
/// The keys of `package.json` that hold a runner's settings.
const SETTINGS_KEYS: &[&str] = &["ava", "babel", "jest", "mocha", "nyc", "tap", "vitest"];

pub fn read(folder: &Path) -> Value {
    manifest::json(&manifest::text_of(&folder.join(MANIFEST)))
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_default()
}

/// A `package.json` that only sets the type of a folder's modules is no manifest. A broken one is, so that the user is told.
pub fn is_package(folder: &Path) -> bool {
    let is_of_package = |key: &String| {
        ["name", "scripts", "workspaces"].contains(&key.as_str()) || key.ends_with("ependencies")
    };
    has_pnpm_workspace(folder)
        || (manifest::holds(folder, &[MANIFEST])
            && read(folder).as_object().is_none_or(|keys| keys.keys().any(is_of_package)))
}

pub fn is_workspace(folder: &Path) -> bool {
    has_pnpm_workspace(folder) || !read(folder)["workspaces"].is_null()
}

fn has_pnpm_workspace(folder: &Path) -> bool {
    manifest::holds(folder, &[PNPM_WORKSPACE])
        && yaml(&manifest::text_of(&folder.join(PNPM_WORKSPACE))).get("packages").is_some()
}

/// The tables of each kind of dependency.
fn dependencies(package: &Value) -> impl Iterator<Item = &Value> {
    package
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| key.ends_with("ependencies"))
        .map(|(_, table)| table)
}

pub fn depends_on(folder: &Path, name: &str) -> bool {
    dependencies(&read(folder)).any(|table| table.get(name).is_some())
}

/// It is empty if there is none.
pub fn test_script(folder: &Path) -> String {
    read(folder)["scripts"]["test"].as_str().unwrap_or_default().to_owned()
}

pub fn config_file(path: &Path) -> Option<ConfigFile> {
    Some(match manifest::file_name(path) {
        MANIFEST => manifest::manifest_file(of_package),
        "package-lock.json" | "npm-shrinkwrap.json" => manifest::lock_file(of_npm_lock),
        "bun.lock" | "pnpm-lock.yaml" | "yarn.lock" => manifest::lock_file(of_line_lock),
        // The files that it names are the project's sources.
        name if name.starts_with("tsconfig.") => {
            ConfigFile { names_scripts: false, ..manifest::SETTINGS_FILE }
        }
        name if SETTINGS_FILES.iter().any(|start| name.starts_with(start)) => manifest::SETTINGS_FILE,
        _ => return None,
    })
}

/// The test script with those that it calls, and the settings and versions of the runners.
fn of_package(text: &str) -> TestConfig {
    manifest::extract(text, manifest::json(text), |package| {
        let scripts = called_by_test(&package["scripts"]).into_iter().map(|name| &package["scripts"][name]);
        let versions = RUNNERS.iter().flat_map(|name| dependencies(package).map(move |table| &table[name]));
        TestConfig {
            settings: manifest::settings(
                scripts.chain(SETTINGS_KEYS.iter().map(|key| &package[key])).chain(versions),
            ),
            members: manifest::strings(&package["workspaces"]).into_iter().map(str::to_owned).collect(),
        }
    })
}

/// The test script, and every script that it may call, however indirectly.
fn called_by_test(scripts: &Value) -> Vec<&str> {
    /// A quoted word may be a command itself, as for `concurrently`.
    fn words(line: &str) -> Vec<String> {
        let outer = shell::commands(line).into_iter().flatten();
        let inner = |word: String| match word.trim_matches(['"', '\'', '(', ')']) {
            inner if inner.len() < word.len() => words(inner),
            bare => bare.split([' ', ';']).map(str::to_owned).collect(),
        };
        outer.flat_map(inner).collect()
    }
    let (mut names, mut next) = (vec!["test"], 0);
    while let Some(name) = names.get(next).copied() {
        let words = words(scripts[name].as_str().unwrap_or_default());
        let is_called = |other: &&str| {
            let is_named = |word: &str| {
                word == *other
                    || word
                        .strip_suffix('*')
                        .is_some_and(|start| start.contains(':') && other.starts_with(start))
            };
            ["pre", "post"].iter().any(|start| other.strip_prefix(start) == Some(name))
                || words.iter().any(|word| is_named(word.trim_start_matches("npm:")))
        };
        let all = scripts.as_object().into_iter().flatten().map(|(other, _)| other.as_str());
        let called: Vec<&str> = all.filter(is_called).filter(|other| !names.contains(other)).collect();
        names.extend(called);
        next += 1;
    }
    names
}

fn of_npm_lock(text: &str) -> TestConfig {
    manifest::extract(text, manifest::json(text), |lock| {
        let packages =
            ["packages", "dependencies"].into_iter().filter_map(|key| lock[key].as_object()).flatten();
        let runners = packages.filter_map(|(path, package)| {
            let name = path.rsplit("node_modules/").next().filter(|name| RUNNERS.contains(name))?;
            Some(format!("{name} {}\n", package["version"]))
        });
        runners.collect::<BTreeSet<_>>().into_iter().collect::<String>().into()
    })
}

/// Each entry of these lock files starts a line with `name@version`. Yarn has a range there, and the version on the next.
fn of_line_lock(text: &str) -> TestConfig {
    let (lines, mut versions): (Vec<&str>, _) = (text.lines().map(str::trim).collect(), BTreeSet::new());
    for (line, next) in lines.iter().zip(lines.iter().skip(1).chain(&[""])) {
        // Bun has the name once more before it.
        let entry =
            line.split_once(": [").map_or(*line, |(_, rest)| rest).trim_start_matches(['"', '\'', '/']);
        if entry.split_once('@').is_some_and(|(name, _)| RUNNERS.contains(&name)) {
            versions.extend(if next.starts_with("version") {
                Some(*next)
            } else {
                entry.split(['(', ':', '"']).next()
            });
        }
    }
    Vec::from_iter(versions).join("\n").into()
}

pub fn references(file: &Path) -> Vec<Reference> {
    let Some(folder) = file.parent().filter(|_| file.ends_with(MANIFEST)) else { return Vec::new() };
    let package = read(folder);
    let sources =
        dependencies(&package).chain([&package["pnpm"], &package["resolutions"], &package["overrides"]]);
    let paths = sources
        .flat_map(manifest::strings)
        .map(|text| text.trim_start_matches("file:").trim_start_matches("link:"));
    manifest::references(folder, paths, true)
}
