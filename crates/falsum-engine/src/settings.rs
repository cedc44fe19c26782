//! What to mutate and how to judge it, after flags and the configuration file are merged.

use std::collections::HashSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use falsum_core::ecosystem::Registry;
use falsum_core::{Error, Result};
use falsum_mutate::{MutantId, Operator, Severity};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// Which mutants. Paths and globs are relative to the project's root; an empty list means no limit.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
    pub operators: Vec<Operator>,
    /// Includes redundant mutants and arid code.
    pub extras: bool,
    /// Includes the files that are otherwise mutated only when a path names them.
    pub secondary: bool,
    pub severities: Vec<Severity>,
    pub shard: Option<Shard>,
    /// Only these files. With them, a path that matches nothing is no mistake.
    pub files: Option<HashSet<String>>,
    pub ids: Option<HashSet<MutantId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u64,
    pub count: u64,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parts =
            text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match parts {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(format!("`{text}` is not a shard; write K/N with K from 1 to N, such as 2/4")),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    pub jobs: Option<usize>,
    pub fresh: bool,
    /// Takes the place of the time limit that is derived from the tests.
    pub timeout: Option<Duration>,
    pub skip_test: Vec<String>,
    pub test_cmd: Option<String>,
    pub build_cmd: Option<String>,
    pub confirm_cmd: Option<String>,
    pub plain: bool,
    pub isolate: bool,
    pub comprehensive: bool,
    pub confirm: bool,
    pub time_limit: Option<Duration>,
    pub runner_args: Vec<String>,
    pub targets: Vec<Target>,
    /// The file that the report goes to.
    pub output: Option<PathBuf>,
    /// Keeps the `GIT_*` variables from builds and tests, since in a hook they lead to the commit being made.
    #[serde(skip)]
    pub hides_git: bool,
    /// It is never stored, so no later command inherits it.
    #[serde(skip)]
    pub access: Access,
}

/// What builds and tests may do beyond their mirror.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// Absolute, from `~`, or from the project's root.
    pub writable: Vec<String>,
    pub is_unconfined: bool,
    /// They are the commands of a web app.
    pub serves: bool,
}

/// Commands for the files that match a glob.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Target {
    pub glob: String,
    pub test_cmd: String,
    pub build_cmd: Option<String>,
    pub timeout: Option<Duration>,
}

impl Settings {
    /// Takes over how the last run chose its tests, where these settings say nothing of that.
    pub(crate) fn continuing(mut self, last: Self, registry: &Registry) -> Self {
        if self.test_cmd.is_none() && self.confirm_cmd.is_none() {
            if self.runner_args.is_empty() {
                self.runner_args = last.args_for_runner(registry).to_vec();
            }
            if self.skip_test.is_empty() {
                self.skip_test = last.skip_test;
            }
            self.isolate |= last.isolate;
        }
        self
    }

    /// The arguments after `--`, unless they were meant for a command of the user's own.
    pub(crate) fn args_for_runner(&self, registry: &Registry) -> &[String] {
        let is_like_runner = |command: &String| {
            registry.conventional(|own| own.same_args_as_runner).any(|start| command.starts_with(start))
        };
        if self.test_cmd.as_ref().is_none_or(is_like_runner) { &self.runner_args } else { &[] }
    }

    /// All cores up to four, and one fewer above that.
    pub(crate) fn workers(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.unwrap_or(if cores > 4 { cores - 1 } else { cores }).max(1)
    }
}

/// Matches paths as `.gitignore` does: a folder stands for what is in it, and a bare glob for any depth.
pub fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        if pattern.is_empty() {
            return Err(Error::Usage("a glob is empty; write `**` for every file".to_owned()));
        }
        let path = pattern.trim_start_matches("./").trim_end_matches('/');
        let path = match path {
            "" | "." => "**".to_owned(),
            name if !pattern.contains('/') => format!("**/{name}"),
            path => path.to_owned(),
        };
        for text in [format!("{path}/**"), path] {
            let glob = GlobBuilder::new(&text).literal_separator(true).backslash_escape(true).build();
            set.add(
                glob.map_err(|error| Error::Usage(format!("`{pattern}` is not a glob: {}", error.kind())))?,
            );
        }
    }
    set.build().map_err(|error| Error::Usage(error.to_string()))
}
