//! Defines the subcommands and flags of `falsum web`. The doc comments here are the text of `--help`.
//!
//! Most groups of flags can be set in `falsum.toml` too, and so are part of its published schema.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, Subcommand};
use falsum_relations::catalogue::{Cost, Template};
use falsum_relations::{Api, Budget, State};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::flags::Switch;
use crate::flags::{Out, fill_from_file};
use crate::values::{Jobs, OperatorChoice, Parsed};

#[derive(Subcommand)]
pub enum WebCommand {
    /// Add [web] to falsum.toml, and make the folder of relations
    Init {
        /// Where the app answers; {port} stands for a free port
        #[arg(long, default_value = "http://127.0.0.1:3000")]
        url: String,
        /// The shell command that starts the app [default: it runs already]
        #[arg(long, value_name = "COMMAND")]
        start: Option<String>,
    },
    /// List the templates
    Templates {
        #[command(flatten)]
        out: Out,
    },
    /// Write a commented relation
    New {
        /// Such as A1 or narrow
        template: Template,
        /// The relation's id, and so its file's name [default: the template's name]
        id: Option<String>,
        /// Take the source's steps from this output of `playwright codegen`
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
    /// Show what a projection reads on a page
    Peek {
        /// A path or a URL of the app
        url: String,
        /// [default: the only one]
        #[arg(long, short, value_name = "NAME")]
        projection: Option<String>,
        /// Log in as this user first
        #[arg(long, value_name = "NAME")]
        user: Option<String>,
        #[command(flatten)]
        browser_flags: BrowserFlags,
        #[command(flatten)]
        out: Out,
    },
    /// Check the files and their seals, with no browser
    Check {
        #[command(flatten)]
        out: Out,
    },
    /// Run relations several times on the unchanged app, and record those that are stable and not vacuous
    Validate {
        #[command(flatten)]
        selection: SelectionFlags,
        #[command(flatten)]
        validation_flags: ValidationFlags,
        #[command(flatten)]
        browser_flags: BrowserFlags,
        #[command(flatten)]
        out: Out,
    },
    /// Run relations, and report their violations
    Run {
        #[command(flatten)]
        selection: SelectionFlags,
        #[command(flatten)]
        run_flags: RunFlags,
        #[command(flatten)]
        browser_flags: BrowserFlags,
        #[command(flatten)]
        out: Out,
    },
    /// Admit each relation that a mutant of the app turns into a violation
    Falsify {
        #[command(flatten)]
        selection: SelectionFlags,
        #[command(flatten)]
        search_flags: SearchFlags,
        #[command(flatten)]
        mutation_flags: MutationFlags,
        /// Try only these mutants, and say what each does
        #[arg(long, value_name = "IDS", value_delimiter = ',')]
        mutant: Vec<String>,
        #[command(flatten)]
        browser_flags: BrowserFlags,
        #[command(flatten)]
        out: Out,
    },
    /// Report on the relations themselves: what each detects, which is redundant, and what none reaches
    Report {
        #[command(flatten)]
        selection: SelectionFlags,
        #[command(flatten)]
        matrix_flags: MatrixFlags,
        #[command(flatten)]
        mutation_flags: MutationFlags,
        #[command(flatten)]
        browser_flags: BrowserFlags,
        #[command(flatten)]
        out: Out,
    },
    /// Explore the app, propose relations, and keep those that are validated
    Propose {
        /// Where to start: a path or a URL of the app
        #[arg(default_value = "/")]
        url: String,
        /// Load at most about this many pages to explore
        #[arg(long, value_name = "N", default_value = "90")]
        pages: std::num::NonZeroU32,
        /// Log in as this user first
        #[arg(long, value_name = "NAME")]
        user: Option<String>,
        #[command(flatten)]
        model_flags: ModelFlags,
        #[command(flatten)]
        search_flags: SearchFlags,
        #[command(flatten)]
        browser_flags: BrowserFlags,
        #[command(flatten)]
        out: Out,
    },
    /// Group the last violations by their likely cause
    Triage {
        /// Mark this relation's violation as a bug in the app, which makes it fail each run
        #[arg(long, value_name = "RELATION", requires = "why")]
        bug: Option<String>,
        /// What the bug is
        #[arg(long, value_name = "TEXT", requires = "bug")]
        why: Option<String>,
        #[command(flatten)]
        model_flags: ModelFlags,
        #[command(flatten)]
        out: Out,
    },
    /// Print the JSON Schema of the YAML files
    Schema,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct SelectionFlags {
    /// Ids, files or folders [default: all relations]
    #[arg(value_name = "RELATION")]
    pub only: Option<Vec<String>>,
    /// Only these cost classes: K0, K1, K2
    #[arg(long, value_name = "CLASSES", value_delimiter = ',')]
    pub cost: Option<Vec<Parsed<Cost>>>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct BrowserFlags {
    /// Show the browser's window
    #[arg(long, switch())]
    pub headed: Option<bool>,
    /// Relations at a time [default: half the cores, up to four]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<Parsed<Jobs>>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct RunFlags {
    /// Also exit with 1 on a violation in these states: proposed, validated, observed, suspect or any
    #[arg(long, value_name = "STATES", value_delimiter = ',')]
    pub fail_on: Option<Vec<Parsed<States>>>,
    /// Start no relation after this many page loads, or after this time, such as 5m
    #[arg(long, value_name = "LOADS|TIME")]
    pub budget: Option<Parsed<Budget>>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct ValidationFlags {
    /// How often each must pass [default: 3]
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZeroUsize>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct SearchFlags {
    /// Go on after the first falsifier
    #[arg(long, switch())]
    pub all: Option<bool>,
    /// Try no mutant after this many page loads, or after this time [default: 10m, and no limit with --all]
    #[arg(long, value_name = "LOADS|TIME")]
    pub budget: Option<Parsed<Budget>>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct MutationFlags {
    /// Only the mutants in these files, folders or globs
    #[arg(long, value_name = "PATH")]
    pub path: Option<Vec<String>>,
    /// Only these operators; `all` adds the mutants that the default set leaves out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub operators: Option<Vec<Parsed<OperatorChoice>>>,
    /// Ignore earlier evidence
    #[arg(long, switch())]
    pub fresh: Option<bool>,
    /// Use no switches: splice each mutant in, build, and start the app again
    #[arg(long, switch())]
    pub plain: Option<bool>,
}

#[derive(Args)]
pub struct MatrixFlags {
    /// Try this many random mutants that admitted relations reach [default: those under falsifiedBy]
    #[arg(long, value_name = "N")]
    pub sample: Option<NonZeroUsize>,
    /// The seed of the sample
    #[arg(long, value_name = "N", default_value_t = 1, requires = "sample")]
    pub seed: u64,
    /// First run the relations this often on the unchanged app, and count their violations
    #[arg(long, value_name = "N")]
    pub clean_runs: Option<NonZeroUsize>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ModelFlags {
    /// Ask the model of this name, which then sees text of the app's pages [default: none]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// anthropic or openai [default: anthropic, and openai with --model-url]
    #[arg(long, value_name = "API")]
    pub model_api: Option<Parsed<Api>>,
    /// Where that API is, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    pub model_url: Option<String>,
}

/// A state, or with `any` all of them.
#[derive(Clone)]
pub struct States(pub Vec<State>);

impl FromStr for States {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self(if text.eq_ignore_ascii_case("any") { State::ALL.to_vec() } else { vec![text.parse()?] }))
    }
}

fill_from_file!(SelectionFlags: only, cost);
fill_from_file!(BrowserFlags: headed, jobs);
fill_from_file!(RunFlags: fail_on, budget);
fill_from_file!(ValidationFlags: runs);
fill_from_file!(SearchFlags: all, budget);
fill_from_file!(MutationFlags: path, operators, fresh, plain);
fill_from_file!(ModelFlags: model, model_api, model_url);
