//! The files that set up a project's tests, and the part of each that bears on how they run.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::names::mentions;

/// Files that are all about the runner or the toolchain, by the start of their names.
const RUNNER_FILES: &[&str] = &[
    ".babelrc",
    ".mocharc",
    ".node-version",
    ".nvmrc",
    ".nycrc",
    ".pytest.",
    ".python-version",
    ".swcrc",
    ".taprc",
    ".tool-versions",
    "ava.config.",
    "babel.config.",
    "foundry.toml",
    "hardhat.config.",
    "jest.config.",
    "karma.conf.",
    "nextest.toml",
    "noxfile.py",
    "pytest.ini",
    "pytest.toml",
    "remappings.txt",
    "rust-toolchain",
    "tact.config.json",
    "tsconfig.",
    "vite.config.",
    "vitest.config.",
    "vitest.workspace.",
];
const LOCK_FILES: &[&str] = &[
    "Cargo.lock",
    "Pipfile.lock",
    "bun.lock",
    "go.sum",
    "go.work.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "uv.lock",
    "yarn.lock",
];
const RUNNERS: &[&str] =
    &["ava", "babel-jest", "jasmine", "jest", "mocha", "pytest", "tap", "tape", "ts-jest", "vitest"];
const PACKAGE_KEYS: &[&str] = &["ava", "babel", "jest", "mocha", "nyc", "tap", "vitest"];
const PYTHON_FILES: &[&str] = &["Pipfile", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini"];
const PYTHON_SECTIONS: &[&str] = &["[pytest", "[testenv", "[tool.pytest", "[tool.tox", "[tool:pytest"];
const CARGO_SECTIONS: &[&str] = &["[[test]]", "[profile.dev]", "[profile.test]"];
const CARGO_KEYS: &[&str] = &["autotests", "default", "default-members", "doctest", "harness", "test"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setup {
    Whole,
    Lock,
    Package,
    Python,
    Cargo,
    Go,
}

impl Setup {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.file_name()?.to_str()? {
            "package.json" => Self::Package,
            "Cargo.toml" => Self::Cargo,
            "go.mod" | "go.work" => Self::Go,
            "config" | "config.toml" if path.parent()?.ends_with(".cargo") => Self::Whole,
            name if LOCK_FILES.contains(&name) => Self::Lock,
            name if PYTHON_FILES.contains(&name) => Self::Python,
            name if path.to_str()?.contains("requirements") && name.ends_with(".txt") => Self::Python,
            name if RUNNER_FILES.iter().any(|start| name.starts_with(start)) => Self::Whole,
            _ => return None,
        })
    }

    /// Whether a workspace has lost a member, whose tests may have been all that some code had.
    pub fn drops_members(self, old: &str, new: &str) -> bool {
        let members = |text: &str| -> BTreeSet<String> {
            let listed = match self {
                Self::Cargo => text.parse::<toml_edit::DocumentMut>().ok().and_then(|manifest| {
                    Some(
                        manifest
                            .get("workspace")?
                            .get("members")?
                            .as_array()?
                            .iter()
                            .filter_map(|member| member.as_str())
                            .collect::<Vec<_>>()
                            .join(" "),
                    )
                }),
                Self::Package => serde_json::from_str::<Value>(text)
                    .ok()
                    .map(|manifest| manifest["workspaces"].to_string().replace("null", "")),
                Self::Go => Some(
                    text.split_whitespace()
                        .filter(|word| word.starts_with("./"))
                        .collect::<Vec<_>>()
                        .join(" "),
                ),
                _ => None,
            };
            listed
                .unwrap_or_default()
                .split([' ', '"', ',', '[', ']'])
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect()
        };
        !members(old).is_subset(&members(new))
    }

    /// What must stay the same for the tests to run as they did.
    pub fn essence(self, text: &str) -> String {
        let text = text.trim_start_matches('\u{feff}');
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let sectioned = lines.clone().scan("", |section, line| {
            *section = if line.starts_with('[') { line } else { *section };
            Some((*section, line))
        });
        let is_in = |section: &str, wanted: &[&str]| wanted.iter().any(|start| section.starts_with(start));
        let kept: Vec<&str> = match self {
            Self::Package => return of_package(text),
            Self::Whole => lines.filter(|line| !line.starts_with("//")).collect(),
            Self::Lock => locked_runners(&lines.collect::<Vec<_>>()),
            Self::Go => {
                lines.filter(|line| line.starts_with("go ") || line.starts_with("toolchain ")).collect()
            }
            Self::Cargo => {
                let is_key =
                    |line: &str| CARGO_KEYS.contains(&line.split('=').next().unwrap_or_default().trim());
                let wanted =
                    sectioned.filter(|(section, line)| is_in(section, CARGO_SECTIONS) || is_key(line));
                wanted.map(|(_, line)| line).collect()
            }
            Self::Python => sectioned
                .filter_map(|(section, line)| match is_in(section, PYTHON_SECTIONS) {
                    true => Some(line),
                    false => {
                        [line].into_iter().chain(line.split(['"', '\''])).find(|part| requires_pytest(part))
                    }
                })
                .collect(),
        };
        kept.join("\n")
    }
}

fn requires_pytest(requirement: &str) -> bool {
    let rest = requirement.strip_prefix("pytest");
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '<', '=', '>', '~', '!', '[']))
}

/// Lock files put a version on the line after a package's name, or else behind it.
fn locked_runners<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut versions = BTreeSet::new();
    for (line, next) in lines.iter().zip(lines.iter().skip(1).chain(&[""])) {
        let named = line.trim_start_matches("name = ").trim_start_matches(['"', '\'', '/']);
        let named = named.rsplit("node_modules/").next().unwrap_or(named);
        let Some(rest) =
            RUNNERS.iter().filter_map(|name| named.strip_prefix(name)).min_by_key(|rest| rest.len())
        else {
            continue;
        };
        let opens = rest == "\"" || rest == "\": {" || rest.starts_with('@');
        if opens && next.trim_start_matches('"').starts_with("version") {
            versions.insert(*next);
        } else if rest.starts_with('@') {
            versions.extend(named.split(['(', ':']).next());
        }
    }
    versions.into_iter().collect()
}

/// The test script with those that it calls, the runners' settings, and their versions.
fn of_package(text: &str) -> String {
    let manifest: Value = serde_json::from_str(text).unwrap_or_default();
    let scripts = manifest["scripts"].as_object().cloned().unwrap_or_default();
    let (mut names, mut next) = (vec!["test".to_owned()], 0);
    while let Some(name) = names.get(next).cloned() {
        let line = scripts.get(&name).and_then(Value::as_str).unwrap_or_default();
        let is_called = |other: &&String| {
            [format!("pre{name}"), format!("post{name}")].contains(other)
                || line.split([' ', '"', '\'', ';']).any(|word| {
                    let word = word.trim_start_matches("npm:");
                    word == **other
                        || word
                            .strip_suffix('*')
                            .is_some_and(|start| start.contains(':') && other.starts_with(start))
                })
        };
        let called: Vec<String> =
            scripts.keys().filter(is_called).filter(|other| !names.contains(other)).cloned().collect();
        names.extend(called);
        next += 1;
    }
    let lines = names.iter().filter_map(|name| scripts.get(name));
    let versions =
        RUNNERS.iter().flat_map(|name| ["dependencies", "devDependencies"].map(|list| &manifest[list][name]));
    let values = lines.chain(PACKAGE_KEYS.iter().map(|key| &manifest[key])).chain(versions);
    json!(values.filter(|value| !value.is_null()).collect::<Vec<_>>()).to_string()
}

/// Whether settings or commands name this file, as they do a script that runs the tests.
pub fn is_named_in(settings: &str, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let tools = [("Makefile", "make"), ("justfile", "just")];
    mentions(settings, &name) || tools.iter().any(|(file, tool)| name == *file && mentions(settings, tool))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matters(name: &str, old: &str, new: &str) -> bool {
        let setup = Setup::of(Path::new(name)).unwrap();
        setup.essence(old) != setup.essence(new)
    }

    #[test]
    fn a_workspace_may_gain_members_but_not_lose_them() {
        let cases = [
            (Setup::Cargo, "[workspace]\nmembers = ['a']", "[workspace]\nmembers = ['a', 'b']"),
            (Setup::Package, "{}", r#"{"workspaces":["b"]}"#),
            (Setup::Go, "use ./a", "use (\n./a\n./b\n)"),
        ];
        for (setup, fewer, more) in cases {
            assert!(setup.drops_members(more, fewer) && !setup.drops_members(fewer, more), "{more}");
        }
    }

    #[test]
    fn only_what_bears_on_the_runner_matters() {
        let package = r#"{"version":"1.0.0","scripts":{"test":"npm run unit","unit":"vitest run","docs":"a"},
            "dependencies":{"left":"2.0"},"devDependencies":{"vitest":"^4.0"}}"#;
        let npm = "\"node_modules/left\": {\n\"version\": \"2.0\",\n\"node_modules/vitest\": {\n\"version\": \"4.0\",";
        let python = "[project]\nversion = \"1.0.0\"\ndependencies = [\"left>=2.0\", \"pytest>=4.0\"]\n[tool.pytest]\naddopts = \"run\"";
        let files = [
            ("package.json", package),
            ("package-lock.json", npm),
            ("pnpm-lock.yaml", "left@2.0:\nvitest@4.0(left@2.0):\n"),
            ("yarn.lock", "left@^2:\n  version \"2.0\"\n\"vitest@^4\":\n  version \"4.0\""),
            ("uv.lock", "name = \"left\"\nversion = \"2.0\"\nname = \"pytest\"\nversion = \"4.0\""),
            ("pyproject.toml", python),
            ("requirements-dev.txt", "left==2.0\npytest==4.0\npytest-cov==2.0"),
            (
                "Cargo.toml",
                "[package]\nversion = \"1.0.0\"\n[dependencies]\nleft = \"2.0\"\n[[test]]\nname = \"run\"",
            ),
            ("go.mod", "module a\ngo 4.0\nrequire left v2.0"),
        ];
        for (name, text) in files {
            for (old, expected) in [("1.0.0", false), ("2.0", false), ("4.0", true), ("run\"", true)] {
                let new = text.replace(old, &format!("9{old}"));
                assert_eq!(matters(name, text, &new), expected && text.contains(old), "{name}: {old}");
            }
            assert!(!matters(name, text, &format!("\u{feff}{}", text.replace('\n', "\r\n"))), "{name}");
        }
    }
}
