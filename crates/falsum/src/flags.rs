//! The command line. Each group of flags also reads its keys from `falsum.toml`, and a flag wins.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use falsum_engine::Shard;
use falsum_mutate::{Operator, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::commands::decide::Answer;
use crate::commands::describe::UserFile;
use crate::commands::mewt::flags::Interface;
use crate::commands::plan::{Budgeting, Pick};
use crate::commands::triage::Paging;
use crate::commands::verify::{Claim, Verifying};
use crate::commands::web::flags::WebCommand;
use crate::values::{Jobs, OperatorChoice, Parsed, Percent, Status, Time};

/// Shows whether your tests can fail: breaks the code on purpose, and reports the breaks that no test noticed.
#[derive(Parser)]
#[command(
    name = "falsum",
    version,
    after_help = "Start with `falsum run` in your project. It needs no set-up."
)]
pub struct Cli {
    /// Stop once standard input closes
    #[arg(long, hide = true)]
    pub until_eof: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Mutate, test and report. Run it again to go on after an interruption
    Run {
        #[command(flatten)]
        what: What,
        #[command(flatten)]
        how: How,
        #[command(flatten)]
        out: Out,
        #[command(flatten)]
        when: When,
    },
    /// Judge one change: the normal suite, then the mutants that it bears on
    Gate {
        #[command(flatten)]
        gating: Gating,
        #[command(flatten)]
        what: What,
        #[command(flatten)]
        how: How,
        #[command(flatten)]
        out: Out,
    },
    /// Put the gate into git's pre-commit hook, or take it out
    Hook { action: HookAction },
    /// Join the JSON reports of shards, or write one report in another format
    Merge {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Exit with 1 if the score is below this
        #[arg(long, value_name = "PERCENT")]
        min_score: Option<Parsed<Percent>>,
        #[command(flatten)]
        out: Out,
    },
    /// Show the mutants, without running anything
    List {
        #[command(flatten)]
        what: What,
        #[command(flatten)]
        out: Out,
    },
    /// Show stored verdicts
    Results {
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        out: Out,
    },
    /// Show one mutant: its diff, the tests that run it, its killer and the test's output
    Show {
        /// The mutant's id, or the start of it
        id: String,
        #[command(flatten)]
        out: Out,
    },
    /// Judge these mutants again, with the whole suite
    Test {
        /// Ids of mutants; `-` reads them from standard input
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        how: How,
        #[command(flatten)]
        out: Out,
    },
    /// Show the progress and the score so far
    Status {
        #[command(flatten)]
        out: Out,
    },
    /// Predict how long a run takes and what costs most, and propose what fits a budget
    Plan {
        #[command(flatten)]
        budgeting: Budgeting,
        /// Save the best proposal to falsum.toml, or the one of this name
        #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "best", value_name = "NAME")]
        write: Option<Pick>,
        #[command(flatten)]
        what: What,
        #[command(flatten)]
        how: How,
        #[command(flatten)]
        out: Out,
    },
    /// Turn the undetected mutants into a short ranked list of findings
    Triage {
        /// Only these files, folders or globs
        #[arg(value_name = "PATH")]
        paths: Vec<String>,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        out: Out,
    },
    /// Check a new test: it is stable, kills these mutants by an assertion, and expects what was asked for
    Verify {
        #[command(flatten)]
        claim: Claim,
        #[command(flatten)]
        verifying: Verifying,
        #[command(flatten)]
        how: How,
        #[command(flatten)]
        out: Out,
    },
    /// Record that these mutants need no test. With no id, list those that are accepted
    Accept {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Why no test is needed
        #[arg(long, value_name = "TEXT", requires = "ids", allow_hyphen_values = true)]
        why: Option<String>,
        /// Take the decision back
        #[arg(long, requires = "ids", conflicts_with = "why")]
        withdraw: bool,
        #[command(flatten)]
        out: Out,
    },
    /// Record a question for the owner about these mutants. With no id, list the questions
    Ask {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Worded such that yes means that today's behaviour is intended [default: made from the code]
        #[arg(long, value_name = "TEXT", requires = "ids", allow_hyphen_values = true)]
        question: Option<String>,
        #[command(flatten)]
        out: Out,
    },
    /// Settle the question about a mutant
    Answer {
        /// The mutant's id, or the start of it
        id: String,
        #[arg(ignore_case = true)]
        answer: Answer,
        /// What the behaviour should be, or why
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: Option<String>,
        #[command(flatten)]
        out: Out,
    },
    /// Serve coding agents by the Model Context Protocol, over standard input and output
    Mcp,
    /// Test a web app in a browser, by relations between two runs
    Web {
        #[command(subcommand)]
        command: WebCommand,
    },
    /// The commands of mewt, with Falsum's verdicts
    Mewt(Interface),
    /// The commands of MuTON, with Falsum's verdicts
    Muton(Interface),
    /// Write a commented falsum.toml, or convert a mewt.toml or muton.toml
    Init {
        /// Install the skills for coding agents instead [default: in .agents/skills, and in .claude/skills if there is a .claude]
        #[arg(long, value_name = "FOLDER")]
        skills: Option<Option<PathBuf>>,
    },
    /// Say what was detected, which path each project takes and why, and what is missing
    Doctor {
        #[command(flatten)]
        what: What,
        #[command(flatten)]
        how: How,
        #[command(flatten)]
        out: Out,
    },
    /// Print the script by which a shell completes Falsum's commands
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command into a folder
    Man { folder: Option<PathBuf> },
    /// Print the JSON Schema of a file that people write
    Schema { file: UserFile },
    /// Drop all stored verdicts and builds
    Clean,
    /// Replay a sample of verdicts with a build each, and report any that differ
    Audit {
        #[command(flatten)]
        sampling: Sampling,
        #[command(flatten)]
        out: Out,
    },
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
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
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
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    pub plain: Option<bool>,
    /// Give each test a process of its own, as nextest does
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    pub isolate: Option<bool>,
    /// On the plain path, skip no mutant below a more severe survivor
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    pub comprehensive: Option<bool>,
    /// Afterwards give survivors the whole suite, and judge hangs by the clock alone
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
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
    /// Arguments for the test runner or the test command
    #[arg(last = true, value_name = "ARGS")]
    pub args: Option<Vec<String>>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct When {
    /// Judge again whenever a file is saved
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    pub watch: Option<bool>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[command(next_help_heading = "The change")]
#[serde(rename_all = "kebab-case")]
pub struct Gating {
    /// Judge the index, and not the working tree
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    pub staged: Option<bool>,
    /// Judge all since the merge base with this commit [default: since HEAD]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Show the scope, and run nothing
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    pub dry_run: Option<bool>,
    /// Where the change calls for judging everything, leave that to CI
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    pub defer_full: Option<bool>,
    /// Stop after 300 s, and then let the commit through [default: true in a git hook]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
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
fill_from_file!(How: jobs, fresh, timeout, skip_test, test_cmd, build_cmd, plain, isolate, comprehensive, confirm, confirm_cmd, min_score, time_limit, args);
fill_from_file!(Gating: staged, base, dry_run, defer_full, hook, suite_cmd);
fill_from_file!(Out: format, output);
fill_from_file!(Filter: status, target, line, operator, severity, limit);
fill_from_file!(Sampling: sample, seed, jobs);
