//! Reading manifests as data. JSON and TOML both become a JSON value, which is null if the text cannot be parsed.

use std::path::Path;

use falsum_core::ecosystem::{ConfigFile, ConfigKind, Reference, TestConfig};
use serde_json::Value;

/// A file that is all about the runner or the toolchain. Only its comments do not count.
pub const SETTINGS_FILE: ConfigFile =
    ConfigFile { kind: ConfigKind::Settings, names_scripts: true, read: without_comments };

pub const fn manifest_file(read: fn(&str) -> TestConfig) -> ConfigFile {
    ConfigFile { kind: ConfigKind::Manifest, names_scripts: true, read }
}

pub const fn lock_file(read: fn(&str) -> TestConfig) -> ConfigFile {
    ConfigFile { kind: ConfigKind::Lock, names_scripts: false, read }
}

pub fn holds(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).is_file())
}

pub fn has_file(tree: &falsum_sandbox::Tree, name: &str) -> bool {
    tree.files().any(|path| path.ends_with(name))
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A file that is missing is empty.
pub fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default())
        .trim_start_matches('\u{feff}')
        .to_owned()
}

pub fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

pub fn toml(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

/// The items of an array, or the values of a table.
pub fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|table| table.values()))
}

/// Every string in a value, however deep.
pub fn strings(value: &Value) -> Vec<&str> {
    value.as_str().into_iter().chain(children(value).flat_map(strings)).collect()
}

/// The values that are present, as the settings of a [`TestConfig`].
pub fn settings<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    values.into_iter().filter(|value| !value.is_null()).map(|value| format!("{value}\n")).collect()
}

/// Calls `read` to extract the test configuration from a parsed text. If the text cannot be parsed, all of it counts.
pub fn extract(text: &str, parsed: Value, read: impl FnOnce(&Value) -> TestConfig) -> TestConfig {
    if parsed.is_null() { text.to_owned().into() } else { read(&parsed) }
}

/// Those of the texts that are paths out of `base`. `is_package` is as in [`Reference`].
pub fn references<'a>(
    base: &Path,
    texts: impl IntoIterator<Item = &'a str>,
    is_package: bool,
) -> Vec<Reference> {
    // An absolute path that is no package is most often the system's, and far too large to follow.
    let leads_out = |path: &&Path| path.iter().any(|part| part == "..") || (is_package && path.is_absolute());
    let paths =
        texts.into_iter().map(Path::new).filter(leads_out).filter(|path| is_package || path.is_relative());
    paths.map(|path| Reference { base: base.to_owned(), path: path.to_owned(), is_package }).collect()
}

fn without_comments(text: &str) -> TestConfig {
    let is_code = |line: &&str| !(line.is_empty() || line.starts_with('#') || line.starts_with("//"));
    text.lines().map(str::trim).filter(is_code).collect::<Vec<_>>().join("\n").into()
}
