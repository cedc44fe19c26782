//! The command line that mewt and MuTON share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, Subcommand, ValueEnum};
use falsum_mutate::Severity;
use serde::{Deserialize, Serialize};

use super::terms::Status;

#[derive(Args)]
#[command(version, arg_required_else_help = true)]
pub struct Interface {
    /// The configuration file, in whose folder paths and commands resolve [default: the nearest one]
    #[arg(long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// The name of the campaign; it is kept in .falsum
    #[arg(long, global = true, value_name = "PATH")]
    pub db: Option<String>,
    /// How much progress to print
    #[arg(long = "log.level", global = true, ignore_case = true, value_name = "LEVEL")]
    pub level: Option<Level>,
    #[arg(long = "log.color", global = true, value_name = "on|off", value_parser = clap::builder::BoolishValueParser::new())]
    pub color: Option<bool>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a configuration file
    Init,
    /// Number the mutants of the targets, without testing them
    Mutate {
        #[command(flatten)]
        targets: Targets,
        /// List each mutant
        #[arg(long)]
        verbose: bool,
    },
    /// Mutate the targets and test their mutants; with no target, test those that are numbered
    Run {
        #[command(flatten)]
        targets: Targets,
        /// Only these slugs
        #[arg(long, value_name = "CSV", value_delimiter = ',')]
        mutations: Option<Vec<String>>,
        /// Skip no mutant on a line where a more severe one is uncaught
        #[arg(long)]
        comprehensive: bool,
        #[command(flatten)]
        testing: Testing,
    },
    /// Test these mutants again
    Test {
        #[arg(long, value_name = "CSV")]
        ids: Option<String>,
        /// Read the ids from this file; `-` is standard input
        #[arg(long, value_name = "PATH")]
        ids_file: Option<PathBuf>,
        #[command(flatten)]
        testing: Testing,
    },
    /// Show the progress and the catch rates
    Status {
        #[arg(long, default_value = "table")]
        format: Brief,
    },
    /// Show outcomes: with no filter, the uncaught ones
    Results(Results),
    /// Show mutations, mutants, targets or the configuration
    #[command(subcommand)]
    Print(Print),
    /// Drop the targets whose files have changed or gone
    Clean,
    /// Drop targets, after asking; by default those that the configuration leaves out
    Purge {
        /// A file, folder or glob
        #[arg(long, value_name = "PATH", conflicts_with = "all")]
        target: Option<String>,
        #[arg(long)]
        all: bool,
    },
}

#[derive(Subcommand)]
pub enum Print {
    /// The slugs
    Mutations {
        #[arg(long)]
        language: Option<String>,
        #[arg(long, default_value = "table")]
        format: Brief,
    },
    /// The numbered mutants
    Mutants {
        #[command(flatten)]
        filter: Filter,
        /// Only those with an outcome
        #[arg(long)]
        tested: bool,
        /// Only those without one
        #[arg(long)]
        untested: bool,
        #[arg(long, default_value = "table", value_parser = without_sarif, value_name = "table|ids|json")]
        format: Format,
    },
    /// The whole file with one mutant in it
    Mutant {
        #[arg(long)]
        id: i64,
    },
    /// The files of the campaign and of the configuration
    Targets {
        #[arg(long, default_value = "table")]
        format: Brief,
    },
    /// The configuration, with the flags applied
    Config {
        #[arg(long, default_value = "table")]
        format: Brief,
    },
}

#[derive(Args)]
pub struct Targets {
    /// Files, folders or globs [default: targets.include]
    #[arg(value_name = "TARGET")]
    pub include: Vec<String>,
    /// Leave out the paths that hold one of these texts
    #[arg(long = "ignore-targets", value_name = "CSV", value_delimiter = ',')]
    pub ignore: Option<Vec<String>>,
}

#[derive(Args)]
pub struct Testing {
    /// The test command for all targets [default: test.cmd, or else the project's own tests]
    #[arg(long = "test.cmd", value_name = "COMMAND")]
    pub cmd: Option<String>,
    /// How long one run of tests may take [default: derived from the tests]
    #[arg(long = "test.timeout", value_name = "SECS")]
    pub timeout: Option<std::num::NonZeroU32>,
    /// Has no effect; the output of a failing suite is always shown
    #[arg(long)]
    verbose: bool,
}

#[derive(Args)]
pub struct Filter {
    /// Only this file, folder or glob
    #[arg(long, value_name = "PATH")]
    pub target: Option<String>,
    /// Only mutants that touch this line
    #[arg(long, value_name = "N")]
    pub line: Option<usize>,
    /// Only these slugs
    #[arg(long, value_name = "CSV", value_delimiter = ',')]
    pub mutation_types: Option<Vec<String>>,
    /// Only these of high, medium and low
    #[arg(long, value_name = "CSV", value_delimiter = ',', value_parser = |word: &str| Severity::from_str(word.trim()))]
    pub severity: Option<Vec<Severity>>,
}

#[derive(Args)]
pub struct Results {
    #[command(flatten)]
    pub filter: Filter,
    #[arg(long)]
    pub id: Option<i64>,
    /// Every outcome
    #[arg(long)]
    pub all: bool,
    #[arg(long, ignore_case = true)]
    pub status: Option<Status>,
    #[arg(long)]
    pub language: Option<String>,
    /// Show the time and the output of each
    #[arg(long)]
    pub verbose: bool,
    #[arg(long, default_value = "table")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Brief {
    Table,
    Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Ids,
    Json,
    Sarif,
}

fn without_sarif(word: &str) -> Result<Format, String> {
    Format::from_str(word, false)
        .ok()
        .filter(|format| *format != Format::Sarif)
        .ok_or("use table, ids or json".to_owned())
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Trace,
    Debug,
    #[default]
    Info,
    Warn,
    Error,
}
