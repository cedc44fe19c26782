//! The tools for mutants. Each is its arguments, whose comment describes it, and the command that they stand for.
//!
//! Accepting a mutant and answering a question are for people, so there is no tool for them. Nor does a tool take a
//! shell command.

use falsum_engine::decisions::Question;
use falsum_engine::plan::Plan;
use falsum_engine::verify::Verification;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Server;
use super::jobs::Call;
use super::replies::{self, Gated, Page, Row, Shape, Shown};
use crate::commands::decide::Listed;
use crate::report::triage;

const USUAL_TOKENS: usize = 1500;

pub trait Arguments: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const ONLY_READS: bool = false;
    /// Whether the reply waits a while for the result.
    const WAITS: bool = true;
    type Output: JsonSchema + 'static;

    fn call(self, server: &Server) -> Result<Call, String>;
}

/// A command line. What a client gives never becomes a flag.
pub struct Words(Vec<String>);

impl Words {
    pub fn new(command: &[&str]) -> Self {
        Self(command.iter().map(|word| (*word).to_owned()).collect())
    }

    pub fn flag<T: ToString>(mut self, name: &str, values: impl IntoIterator<Item = T>) -> Self {
        self.0.extend(values.into_iter().map(|value| format!("--{name}={}", value.to_string())));
        self
    }

    pub fn and(mut self, values: impl IntoIterator<Item = String>) -> Result<Self, String> {
        for value in values {
            if value.starts_with('-') || value.is_empty() {
                return Err(format!(
                    "`{value}` is no path, id or name; for a path that starts with a dash, put ./ before it"
                ));
            }
            self.0.push(value);
        }
        Ok(self)
    }

    pub fn call(self, shape: Shape) -> Result<Call, String> {
        Ok(Call { commands: vec![self.flag("format", ["json"]).0], shape })
    }
}

/// Predict how long a campaign takes, and what costs most. With a budget, propose settings that fit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlanTool {
    /// Files, folders or globs. The default is all source.
    paths: Vec<String>,
    /// A time, such as 10m.
    budget: Option<String>,
}

impl Arguments for PlanTool {
    const NAME: &str = "plan";
    type Output = Plan;

    fn call(self, _: &Server) -> Result<Call, String> {
        Words::new(&["plan"]).and(self.paths)?.flag("budget", self.budget).call(replies::whole)
    }
}

/// Start a campaign, and return at once: `poll` the job, then `triage`. It goes on from stored verdicts.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RunTool {
    /// Files, folders or globs. The default is all source.
    paths: Vec<String>,
    exclude: Vec<String>,
    /// Some of high, medium and low.
    severity: Vec<String>,
    operators: Vec<String>,
    /// Names or globs of tests to leave out.
    skip_test: Vec<String>,
    jobs: Option<u16>,
    /// Such as 10m.
    time_limit: Option<String>,
    /// Judge everything again, whatever is stored.
    fresh: Option<bool>,
}

impl Arguments for RunTool {
    const NAME: &str = "run";
    const WAITS: bool = false;
    type Output = replies::Status;

    fn call(self, server: &Server) -> Result<Call, String> {
        let what = Words::new(&["run", "--watch=false"])
            .and(self.paths)?
            .flag("exclude", self.exclude)
            .flag("severity", self.severity);
        let how =
            what.flag("operators", self.operators).flag("skip-test", self.skip_test).flag("jobs", self.jobs);
        let mut call = StatusTool {}.call(server)?;
        call.commands.insert(0, how.flag("time-limit", self.time_limit).flag("fresh", self.fresh).0);
        Ok(call)
    }
}

/// The score and the counts so far, also while a run is going on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusTool {}

impl Arguments for StatusTool {
    const NAME: &str = "status";
    const ONLY_READS: bool = true;
    type Output = replies::Status;

    fn call(self, _: &Server) -> Result<Call, String> {
        Words::new(&["status"]).call(replies::whole)
    }
}

/// Judge one change as the commit gate does: the normal suite, then the mutants that the change bears on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GateTool {
    /// Judge all since the merge base with this commit, and not since HEAD.
    base: Option<String>,
    /// Judge the index, and not the working tree.
    staged: Option<bool>,
}

impl Arguments for GateTool {
    const NAME: &str = "gate";
    type Output = Gated;

    fn call(self, _: &Server) -> Result<Call, String> {
        Words::new(&["gate"]).flag("base", self.base).flag("staged", self.staged).call(replies::gated)
    }
}

/// Stored verdicts, in source order, 20 to a page.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResultsTool {
    /// Verdicts, such as survived, or: detected, undetected, all. The default is undetected.
    status: Vec<String>,
    /// Files, folders or globs.
    paths: Vec<String>,
    line: Option<usize>,
    operators: Vec<String>,
    severity: Vec<String>,
}

impl Arguments for ResultsTool {
    const NAME: &str = "results";
    const ONLY_READS: bool = true;
    type Output = Page<Row>;

    fn call(self, _: &Server) -> Result<Call, String> {
        let status = if self.status.is_empty() { vec!["undetected".to_owned()] } else { self.status };
        let words = Words::new(&["results"])
            .flag("status", status)
            .flag("target", self.paths)
            .flag("line", self.line);
        words.flag("operator", self.operators).flag("severity", self.severity).call(replies::mutants)
    }
}

/// One mutant: its diff, the tests that run it, its killer and the test's output.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowTool {
    /// The mutant's id, or the start of it.
    id: String,
}

impl Arguments for ShowTool {
    const NAME: &str = "show";
    const ONLY_READS: bool = true;
    type Output = Shown;

    fn call(self, _: &Server) -> Result<Call, String> {
        Words::new(&["show"]).and([self.id])?.call(replies::shown)
    }
}

/// The undetected mutants as ranked findings, each with why it matters, one diff and the closest test.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TriageTool {
    /// Files, folders or globs.
    paths: Vec<String>,
    /// The `nextOffset` of the last page.
    offset: Option<usize>,
    /// The default is 1500.
    max_tokens: Option<usize>,
}

impl Arguments for TriageTool {
    const NAME: &str = "triage";
    const ONLY_READS: bool = true;
    type Output = triage::Page<'static>;

    fn call(self, _: &Server) -> Result<Call, String> {
        let words = Words::new(&["triage"]).and(self.paths)?.flag("offset", self.offset);
        words.flag("max-tokens", self.max_tokens.or(Some(USUAL_TOKENS))).call(replies::whole)
    }
}

/// Check a test that you have written and not committed: it must pass repeatedly, fail on each mutant by an assertion,
/// and leave production code alone. Without a requirement or the owner's answer, it only pins current behaviour.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyTool {
    #[schemars(length(min = 1, max = 20))]
    ids: Vec<String>,
    /// FILE:LINE of a committed document or comment that says what the test expects.
    requirement: Option<String>,
    /// Its exact words there.
    quote: Option<String>,
    /// Names of tests, in place of those that the change adds or edits.
    #[serde(default)]
    tests: Vec<String>,
    /// The commit before the change, if the test is committed.
    base: Option<String>,
}

impl Arguments for VerifyTool {
    const NAME: &str = "verify";
    type Output = Verification;

    fn call(self, _: &Server) -> Result<Call, String> {
        if !(1..=20).contains(&self.ids.len()) {
            return Err("give 1 to 20 ids".to_owned());
        }
        let words = Words::new(&["verify"])
            .and(self.ids)?
            .flag("requirement", self.requirement)
            .flag("quote", self.quote);
        words.flag("test", self.tests).flag("base", self.base).call(replies::brief)
    }
}

/// Record a question for the owner: is today's behaviour intended? Only a person answers it. With no ids, list the
/// questions and their answers.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AskTool {
    /// The mutants that it is about.
    ids: Vec<String>,
    /// In the owner's words, and such that yes means intended. The default is made from the code.
    question: Option<String>,
}

impl Arguments for AskTool {
    const NAME: &str = "ask";
    type Output = Page<Listed<Question>>;

    fn call(self, _: &Server) -> Result<Call, String> {
        if self.question.is_some() && self.ids.is_empty() {
            return Err("give the `ids` of the mutants that the question is about".to_owned());
        }
        Words::new(&["ask"]).and(self.ids)?.flag("question", self.question).call(replies::listed)
    }
}
