//! Reading `mewt.toml` and `muton.toml`, and which of their rules holds for a file.

use std::fs::File;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use falsum_core::{Error, Result};
use globset::Glob;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::flags::Level;
use super::terms::Program;
use crate::config::{section, text_of};

/// It is printed as it stands, so every key is there even if it is not set.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub db: Option<String>,
    pub log: Log,
    pub targets: Option<Targets>,
    pub languages: Option<toml::Value>,
    pub test: Test,
    pub run: Option<Run>,
    pub per_target: Option<Vec<Rule>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Log {
    pub level: Level,
    pub color: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Targets {
    include: Option<Vec<String>>,
    ignore: Option<Vec<String>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Test {
    pub cmd: Option<String>,
    pub timeout: Option<NonZeroU32>,
    per_target: Option<Vec<OldRule>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub mutations: Option<Vec<String>>,
    pub comprehensive: Option<bool>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    pub glob: Glob,
    pub test: Option<Test>,
    pub run: Option<Run>,
    pub languages: Option<toml::Value>,
}

#[derive(Clone, Serialize, Deserialize)]
struct OldRule {
    glob: Glob,
    cmd: Option<String>,
    timeout: Option<NonZeroU32>,
}

/// What holds for one file.
pub struct Terms {
    pub cmd: Option<String>,
    pub timeout: Option<NonZeroU32>,
    pub mutations: Option<Vec<String>>,
    pub comprehensive: bool,
}

impl Rule {
    pub fn matches(&self, path: &str) -> bool {
        let start = if self.glob.glob().starts_with("./") { "./" } else { "" };
        self.glob.compile_matcher().is_match([start, path].concat())
    }
}

impl Config {
    pub fn nearest(program: Program, folder: &Path) -> Option<PathBuf> {
        folder.ancestors().map(|above| above.join(program.configuration())).find(|file| file.is_file())
    }

    /// Gives the keys that mean nothing too.
    pub fn load(file: &Path) -> Result<(Self, Vec<String>)> {
        let read = || {
            let text = text_of(File::open(file).map_err(|error| format!(": {error}"))?)?;
            let config: Self = section(&text)?;
            let unknown = unknown_keys(&section(&text)?, &serde_json::json!(config), "");
            Ok((config, unknown))
        };
        read().map_err(|problem: String| Error::Usage(format!("{}{problem}", file.display())))
    }

    pub fn include(&self) -> &[String] {
        self.targets.as_ref().and_then(|targets| targets.include.as_deref()).unwrap_or_default()
    }

    pub fn ignore(&self) -> &[String] {
        self.targets.as_ref().and_then(|targets| targets.ignore.as_deref()).unwrap_or_default()
    }

    /// Both forms, the newer first.
    pub fn rules(&self) -> impl Iterator<Item = Rule> {
        let old = self.test.per_target.iter().flatten().cloned().map(|OldRule { glob, cmd, timeout }| Rule {
            glob,
            test: Some(Test { cmd, timeout, per_target: None }),
            run: None,
            languages: None,
        });
        self.per_target.iter().flatten().cloned().chain(old)
    }

    /// Each section comes from the first matching rule that has it, and what that leaves out from the top.
    pub fn terms(&self, path: &str) -> Terms {
        let rules: Vec<Rule> = self.rules().filter(|rule| rule.matches(path)).collect();
        let tests = || rules.iter().find_map(|rule| rule.test.as_ref()).into_iter().chain([&self.test]);
        let runs = || rules.iter().find_map(|rule| rule.run.as_ref()).into_iter().chain(&self.run);
        Terms {
            cmd: tests().find_map(|test| test.cmd.clone()),
            timeout: tests().find_map(|test| test.timeout),
            mutations: runs().find_map(|run| run.mutations.clone()),
            comprehensive: runs().find_map(|run| run.comprehensive).unwrap_or_default(),
        }
    }
}

fn unknown_keys(given: &Value, read: &Value, place: &str) -> Vec<String> {
    match (given, read) {
        (Value::Object(given), _) => given
            .iter()
            .flat_map(|(key, given)| match read.get(key) {
                Some(read) => unknown_keys(given, read, &format!("{place}{key}.")),
                None => vec![format!("{place}{key}")],
            })
            .collect(),
        (Value::Array(given), Value::Array(read)) => {
            given.iter().zip(read).flat_map(|(given, read)| unknown_keys(given, read, place)).collect()
        }
        _ => Vec::new(),
    }
}
