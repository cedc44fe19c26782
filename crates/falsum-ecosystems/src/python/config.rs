//! Reading the manifests, lock files and settings of a Python project.

use std::path::Path;

use configparser::ini::Ini;
use falsum_core::ecosystem::{ConfigFile, Reference, TestConfig};
use serde_json::Value;

use crate::common::manifest;

const PYPROJECT: &str = "pyproject.toml";
const SETTINGS_FILES: &[&str] =
    &[".pytest.ini", ".pytest.toml", ".python-version", "noxfile.py", "pytest.ini", "pytest.toml"];
/// The starts of the sections of `setup.cfg` and `tox.ini` that say how the tests run.
const TEST_SECTIONS: &[&str] = &["pytest", "testenv", "tool:pytest"];

pub fn pyproject(folder: &Path) -> Value {
    manifest::toml(&manifest::text_of(&folder.join(PYPROJECT)))
}

pub fn is_uv_workspace(folder: &Path) -> bool {
    !pyproject(folder)["tool"]["uv"]["workspace"].is_null()
}

/// The sections of an INI file, as a table of tables.
fn ini(text: &str) -> Value {
    let mut parser = Ini::new_cs();
    parser.set_multiline(true);
    // A requirement may have a marker after a semicolon.
    parser.set_inline_comment_symbols(Some(&[]));
    parser.read(text.to_owned()).map_or(Value::Null, |sections| serde_json::json!(sections))
}

/// The files at the top of a project that may hold the settings of pytest.
pub struct Settings([Value; 3]);

impl Settings {
    pub fn read(root: &Path) -> Self {
        let ini = |name: &str| ini(&manifest::text_of(&root.join(name)));
        Self([pyproject(root), ini("setup.cfg"), ini("tox.ini")])
    }

    pub fn has_pytest_section(&self) -> bool {
        let [pyproject, setup, tox] = &self.0;
        [&pyproject["tool"]["pytest"], &setup["tool:pytest"], &setup["pytest"], &tox["pytest"]]
            .iter()
            .any(|section| !section.is_null())
    }

    /// Whether a key or a value holds a word, as a dependency or a command of tox may. Comments do not count.
    pub fn mention(&self, word: &str) -> bool {
        self.0.iter().any(|file| file.to_string().contains(word))
    }
}

pub fn config_file(path: &Path) -> Option<ConfigFile> {
    Some(match manifest::file_name(path) {
        PYPROJECT | "Pipfile" => manifest::manifest_file(of_toml),
        "setup.cfg" | "tox.ini" => manifest::manifest_file(of_ini),
        "setup.py" => manifest::manifest_file(|text| pytest_requirements(text.split(['"', '\''])).into()),
        "pdm.lock" | "poetry.lock" | "uv.lock" => manifest::lock_file(of_toml_lock),
        "Pipfile.lock" => manifest::lock_file(|text| {
            manifest::extract(text, manifest::json(text), |lock| {
                manifest::settings(manifest::children(lock).map(|group| &group["pytest"]["version"])).into()
            })
        }),
        name if SETTINGS_FILES.contains(&name) => manifest::SETTINGS_FILE,
        _ if is_requirements(path) => {
            manifest::manifest_file(|text| pytest_requirements(text.lines()).into())
        }
        _ => return None,
    })
}

fn is_requirements(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "txt")
        && path.iter().rev().take(2).any(|part| part.to_string_lossy().contains("requirements"))
}

fn pytest_requirements<'a>(requirements: impl IntoIterator<Item = &'a str>) -> String {
    let is_pytest = |requirement: &&str| {
        let rest = requirement.strip_prefix("pytest");
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '<', '=', '>', '~', '!', '[']))
    };
    requirements
        .into_iter()
        .map(str::trim)
        .filter(is_pytest)
        .flat_map(|requirement| [requirement, "\n"])
        .collect()
}

fn of_toml(text: &str) -> TestConfig {
    /// Poetry and Pipenv have a key for each dependency.
    fn keyed(value: &Value) -> Vec<&Value> {
        value.get("pytest").into_iter().chain(manifest::children(value).flat_map(keyed)).collect()
    }
    manifest::extract(text, manifest::toml(text), |project| {
        let settings = manifest::settings(keyed(project).into_iter().chain([&project["tool"]["tox"]]));
        (settings + &pytest_requirements(manifest::strings(project))).into()
    })
}

fn of_ini(text: &str) -> TestConfig {
    manifest::extract(text, ini(text), |sections| {
        let mut named: Vec<_> = sections.as_object().into_iter().flatten().collect();
        named.retain(|(name, _)| TEST_SECTIONS.iter().any(|start| name.starts_with(start)));
        let entries = named.into_iter().flat_map(|(name, section)| {
            section
                .as_object()
                .into_iter()
                .flatten()
                .map(move |(key, value)| format!("{name} {key} {}\n", value.as_str().unwrap_or_default()))
        });
        let mut lines: Vec<String> = entries.collect();
        lines.extend(manifest::strings(sections).into_iter().map(|value| pytest_requirements(value.lines())));
        lines.sort();
        lines.concat().into()
    })
}

fn of_toml_lock(text: &str) -> TestConfig {
    manifest::extract(text, manifest::toml(text), |lock| {
        let pytest = manifest::children(&lock["package"]).filter(|package| package["name"] == "pytest");
        manifest::settings(pytest.map(|package| &package["version"])).into()
    })
}

pub fn references(file: &Path) -> Vec<Reference> {
    let base = file.parent().unwrap_or(file);
    if file.ends_with(PYPROJECT) {
        manifest::references(base, manifest::strings(&pyproject(base)), true)
    } else if is_requirements(file) {
        let text = manifest::text_of(file);
        manifest::references(
            base,
            text.lines().filter_map(|line| line.split_whitespace().find(|word| !word.starts_with('-'))),
            true,
        )
    } else {
        Vec::new()
    }
}
