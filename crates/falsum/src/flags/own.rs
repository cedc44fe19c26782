//! The flags and arguments that one command each has to itself.

use std::num::NonZeroUsize;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use falsum_engine::plan::Choice;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Switch, fill_from_file};
use crate::values::{Parsed, Time};

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct Budgeting {
    /// Propose what fits in this time, such as 10m
    #[arg(long, value_name = "TIME")]
    pub budget: Option<Parsed<Time>>,
}

/// A proposal by name, or with `best` the first that fits.
#[derive(Clone, Copy)]
pub struct Pick(pub Option<Choice>);

impl FromStr for Pick {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let named = Choice::ALL.into_iter().find(|choice| choice.name() == text);
        let names = Choice::ALL.map(Choice::name).join(", ");
        (named.is_some() || text == "best")
            .then_some(Self(named))
            .ok_or_else(|| format!("`{text}` is not a choice; use best, {names}"))
    }
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Paging {
    /// At most this many findings [default: 10, and with --max-tokens all that fit]
    #[arg(long, value_name = "N")]
    pub limit: Option<NonZeroUsize>,
    /// Leave out the first N findings
    #[arg(long, value_name = "N")]
    pub offset: Option<usize>,
    /// Print at most this much, at four characters a token
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<usize>,
}

fill_from_file!(Paging: limit, offset, max_tokens);

#[derive(Args)]
pub struct Claim {
    /// Ids of the mutants that the test should kill; `-` reads them from standard input
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    /// Where a document or a comment says what the test expects
    #[arg(long, value_name = "FILE:LINE", requires = "quote")]
    pub requirement: Option<String>,
    /// Its words there
    #[arg(long, value_name = "TEXT", requires = "requirement", allow_hyphen_values = true)]
    pub quote: Option<String>,
    /// Check the tests with this name or glob; may be repeated [default: those that the change adds or edits]
    #[arg(long, value_name = "NAME")]
    pub test: Vec<String>,
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct Verifying {
    /// The change is all since the merge base with this commit [default: since HEAD]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// How often the test must pass on the code as it is [default: 10 to 30, and fewer if that takes minutes]
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZeroUsize>,
    /// Exit with 1 if the test only pins current behaviour
    #[arg(long, switch())]
    pub strict: Option<bool>,
}

fill_from_file!(Verifying: base, runs, strict);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Answer {
    /// Today's behaviour is intended
    Yes,
    /// It is a bug
    No,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum UserFile {
    /// falsum.toml
    Config,
    /// falsum-decisions.toml
    Decisions,
    /// The YAML files of relations
    Relations,
}
