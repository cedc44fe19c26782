//! The groups of flags that several commands share. Each also reads its keys from `falsum.toml`, and a flag wins.

use std::path::PathBuf;

use clap::{Arg, Args, ValueEnum};
use falsum_engine::Shard;
use falsum_mutate::{Operator, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::values::{Jobs, OperatorChoice, Parsed, Percent, Status, Time};

pub trait Switch {
    /// Makes a flag that is on when given, and that `=false` turns off over the file.
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let optional = self.num_args(0..=1).require_equals(true).default_missing_value("true");
        optional.value_name("BOOL").hide_possible_values(true)
    }
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[command(next_help_heading = "What to mutate")]
#[serde(rename_all = "kebab-case")]
pub struct What {
    /// Files, folders or globs [default: all source]
    #[arg(value_name = "PATH")]
    pub paths: Option<Vec<String>>,
    /// Leave out the files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Option<Vec<String>>,
    /// Only these operators, by name or mewt slug; `all` adds redundant mutants and arid code
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub operators: Option<Vec<Parsed<OperatorChoice>>>,
    /// Only these severities: high, medium, low
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    pub severity: Option<Vec<Parsed<Severity>>>,
    /// Only part K of N, counted from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Parsed<Shard>>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[command(next_help_heading = "How to judge")]
#[serde(rename_all = "kebab-case")]
pub struct How {
    /// Workers [default: all cores up to four, and one fewer above that]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<Parsed<Jobs>>,
    /// Judge everything again, whatever is stored
    #[arg(long, switch())]
    pub fresh: Option<bool>,
    /// How long one run of tests may take [default: derived from the tests]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Parsed<Time>>,
    /// Leave out the tests with this name or glob; may be repeated
    #[arg(long, value_name = "NAME")]
    pub skip_test: Option<Vec<String>>,
    /// Judge with this shell command, and a build for each mutant
    #[arg(long, value_name = "COMMAND")]
    pub test_cmd: Option<String>,
    /// Run this before the tests; a mutant that fails it is unviable
    #[arg(long, value_name = "COMMAND")]
    pub build_cmd: Option<String>,
    /// Give each mutant a build of its own
    #[arg(long, switch())]
    pub plain: Option<bool>,
    /// Give each test a process of its own, as nextest does
    #[arg(long, switch())]
    pub isolate: Option<bool>,
    /// On the plain path, skip no mutant below a more severe survivor
    #[arg(long, switch())]
    pub comprehensive: Option<bool>,
    /// Afterwards give survivors the whole suite, and judge hangs by the clock alone
    #[arg(long, switch())]
    pub confirm: Option<bool>,
    /// The whole suite, for --confirm and `falsum test` [default: the project's own tests]
    #[arg(long, value_name = "COMMAND")]
    pub confirm_cmd: Option<String>,
    /// Exit with 1 if the score is below this [default for the gate: 85]
    #[arg(long, value_name = "PERCENT")]
    pub min_score: Option<Parsed<Percent>>,
    /// Stop after this long, keep the verdicts so far, and exit with 4
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<Parsed<Time>>,
    /// Let builds and tests write to this file or folder, which mutants may then damage; may be repeated
    #[arg(long, value_name = "PATH")]
    pub writable: Option<Vec<String>>,
    /// Arguments for the test runner or the test command
    #[arg(last = true, value_name = "ARGS")]
    pub args: Option<Vec<String>>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct When {
    /// Judge again whenever a file is saved
    #[arg(long, switch())]
    pub watch: Option<bool>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[command(next_help_heading = "The change")]
#[serde(rename_all = "kebab-case")]
pub struct Gating {
    /// Judge the index, and not the working tree
    #[arg(long, switch())]
    pub staged: Option<bool>,
    /// Judge all since the merge base with this commit [default: since HEAD]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Show the scope, and run nothing
    #[arg(long, switch())]
    pub dry_run: Option<bool>,
    /// Where the change calls for judging everything, leave that to CI
    #[arg(long, switch())]
    pub defer_full: Option<bool>,
    /// Stop after 300 s, and then let the commit through [default: true in a git hook]
    #[arg(long, switch())]
    pub hook: Option<bool>,
    /// The normal suite [default: each project's own test command]
    #[arg(long, value_name = "COMMAND")]
    pub suite_cmd: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HookAction {
    Install,
    Uninstall,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[command(next_help_heading = "Output")]
#[serde(rename_all = "kebab-case")]
pub struct Out {
    /// [default: table]
    #[arg(long)]
    pub format: Option<Format>,
    /// Write the results to this file
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Filter {
    /// Only these verdicts, or: detected, undetected, all
    #[arg(long, value_name = "VERDICTS", value_delimiter = ',')]
    pub status: Option<Vec<Parsed<Status>>>,
    /// Only this file, folder or glob; may be repeated
    #[arg(long, value_name = "PATH")]
    pub target: Option<Vec<String>>,
    /// Only mutants that start on this line
    #[arg(long, value_name = "N")]
    pub line: Option<usize>,
    /// Only these operators
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub operator: Option<Vec<Parsed<Operator>>>,
    /// Only these severities
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    pub severity: Option<Vec<Parsed<Severity>>>,
    /// At most this many, worst first
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Sampling {
    /// How many verdicts to replay [default: 20]
    #[arg(long, value_name = "N")]
    pub sample: Option<std::num::NonZeroUsize>,
    /// Picks the sample [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Workers
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<Parsed<Jobs>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Table,
    Ids,
    Json,
    Html,
    Sarif,
    Markdown,
    Junit,
}

/// Gives a group of flags `or`, which fills the unset ones from the file.
macro_rules! fill_from_file {
    ($group:ident: $($field:ident),*) => {
        impl $group {
            pub fn or(self, file: &Self) -> Self {
                Self { $($field: self.$field.or_else(|| file.$field.to_owned())),* }
            }
        }
    };
}
pub(crate) use fill_from_file;

fill_from_file!(What: paths, exclude, operators, severity, shard);
fill_from_file!(How: jobs, fresh, timeout, skip_test, test_cmd, build_cmd, plain, isolate, comprehensive, confirm, confirm_cmd, min_score, time_limit, writable, args);
fill_from_file!(Gating: staged, base, dry_run, defer_full, hook, suite_cmd);
fill_from_file!(Out: format, output);
fill_from_file!(Filter: status, target, line, operator, severity, limit);
fill_from_file!(Sampling: sample, seed, jobs);
