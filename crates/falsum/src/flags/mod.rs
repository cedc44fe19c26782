//! The command line: each command with its flags.

mod groups;
mod own;
pub mod web;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use clap::{Parser, Subcommand};

pub(crate) use self::groups::*;
pub use self::own::*;
use self::web::WebCommand;
use crate::commands::mewt::flags::Interface;
use crate::values::{Parsed, Percent};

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
    /// Run mutants with no confinement, so that they can change or delete any of your files
    #[arg(long, global = true, help_heading = "Safety")]
    pub unconfined: bool,
    /// Print each command and each decision, as `.falsum/debug.log` records them
    #[arg(long, global = true, help_heading = "Diagnosis")]
    pub verbose: bool,
    #[command(subcommand)]
    pub command: Command,
}

/// Whether `--unconfined` was given. It holds for the whole process, and no file can set it.
pub static IS_UNCONFINED: AtomicBool = AtomicBool::new(false);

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
        /// Show a run that was stopped or has failed, and not the last whole result
        #[arg(long)]
        unfinished: bool,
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
